//! The rows that a program has been given before. They wait in a temporary file, with a few facts of each in memory.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;

use surefoot_core::program::rows::{KnownRow, Layout};

use super::index::{MAX_INDEXED, hash};
use crate::{Spool, key};

pub struct History {
    /// What every key starts with.
    pub(super) prefix: String,
    rows: Spool<KnownRow>,
    pub(super) facts: Vec<Facts>,
    /// By the hash of a row's key and of whether it is of another folder: the version that counts.
    by_key: HashMap<u64, u32>,
    /// By the hash of a row's key: that of the row that it was found to be.
    same_as: HashMap<u64, u64>,
    /// Hashes of a row's key and of key columns by which it has been identified.
    identified: HashSet<u64>,
    /// The fields of the runs that have no note.
    unnoted_fields: BTreeSet<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Facts {
    offset: u64,
    /// As in its note. Both are 0 without one.
    pub command: u32,
    pub file: u32,
    pub is_taken: bool,
    pub may_have_committed: bool,
}

impl History {
    pub fn new(prefix: &str) -> io::Result<Self> {
        Ok(Self {
            prefix: prefix.into(),
            rows: Spool::new()?,
            facts: Vec::new(),
            by_key: HashMap::new(),
            same_as: HashMap::new(),
            identified: HashSet::new(),
            unnoted_fields: BTreeSet::new(),
        })
    }

    pub fn add(&mut self, known: &KnownRow) -> io::Result<()> {
        let is_foreign = known.folder.is_some();
        let Some(key) = self.row_key(&known.key).filter(|_| !is_foreign || known.may_have_committed()) else {
            return Ok(());
        };
        if self.facts.len() == MAX_INDEXED {
            return Err(io::Error::other(format!(
                "the program has run {MAX_INDEXED} rows, the most that can be compared. Name a new batch with --key"
            )));
        }
        let (command, file) = known.note.as_ref().map_or((0, 0), |note| (note.command as u32, note.file as u32));
        let offset = self.rows.push(known)?;
        let facts =
            Facts { offset, command, file, is_taken: known.is_taken(), may_have_committed: known.may_have_committed() };
        let number = self.facts.len() as u32;
        self.facts.push(facts);
        let counting = self.by_key.entry(hash((key, is_foreign))).or_insert(number);
        let other = self.facts[*counting as usize];
        if (facts.is_taken, facts.command) >= (other.is_taken, other.command) {
            *counting = number;
        }
        match &known.note {
            None => self.unnoted_fields.extend(known.input.keys().cloned()),
            Some(note) => {
                if let Some(earlier) = note.same_as.as_deref().and_then(|earlier| self.row_key(earlier)) {
                    self.same_as.insert(key, earlier);
                    self.identified.extend(identity(earlier, &note.layout));
                }
            }
        }
        Ok(())
    }

    /// The hash of the key that its row has in a file.
    pub(super) fn row_key(&self, run_key: &str) -> Option<u64> {
        key::without_version(run_key.strip_prefix(&self.prefix)?).map(hash)
    }

    pub(super) fn with_key(&self, key: u64, is_foreign: bool) -> Option<usize> {
        self.by_key.get(&hash((key, is_foreign))).map(|number| *number as usize)
    }

    /// The row that the one with this key was found to be.
    pub(super) fn same_as(&self, key: u64) -> Option<usize> {
        let earlier = *self.same_as.get(&key)?;
        let rows = [false, true].into_iter().filter_map(|is_foreign| self.with_key(earlier, is_foreign));
        rows.into_iter().find(|row| self.facts[*row].may_have_committed)
    }

    /// Whether it has a key from the same columns as the file's rows, which are not all in its input. Then only that key
    /// can say which row it is.
    pub(super) fn is_identified(&self, known: &KnownRow, layout: &Layout) -> bool {
        let key = self.row_key(&known.key).unwrap_or_default();
        identity(key, layout).is_some_and(|wanted| {
            self.identified.contains(&wanted)
                || known.note.as_ref().is_some_and(|note| identity(key, &note.layout) == Some(wanted))
        })
    }

    /// For a run that has no note, any field may have been a column.
    pub(super) fn unnoted_layout(&self) -> Layout {
        Layout { fields: self.unnoted_fields.iter().cloned().collect(), ..Layout::default() }
    }

    pub(super) fn get(&mut self, row: usize) -> io::Result<KnownRow> {
        self.rows.get(self.facts[row].offset, self.facts.get(row + 1).map(|next| next.offset))
    }
}

fn identity(key: u64, layout: &Layout) -> Option<u64> {
    (!layout.other_keys.is_empty()).then(|| hash((key, &layout.key_fields, &layout.other_keys)))
}
