//! Finds the earlier row that each row of a file is, or resembles: by its key, then by equal cells, then by similar ones.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use serde_json::{Map, Value};
use surefoot_core::program::Program;
use surefoot_core::program::rows::{KnownRow, Layout};
use surefoot_core::sensitive::HIDDEN;

use super::compare::{Cells, Comparison, Likeness};
use super::history::History;
use super::index::{Index, entry, hash};
use super::value;
use crate::{Row, key};

/// For each way to find earlier rows, a row is compared with at most so many.
const MAX_COMPARED: usize = 4;
/// A file is a version of an earlier one if it lacks at most so many of its rows for each that it has.
const MAX_LEFT_PER_KEPT: u64 = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Claim {
    Free,
    Taken,
    /// Several rows of the file have its cells.
    Contested,
}

/// A row of the file, and an earlier one.
pub struct Pair {
    pub known: KnownRow,
    pub likeness: Likeness,
    /// In words. It is empty if no cell differs.
    pub changes: String,
}

pub struct Search<'a> {
    pub history: History,
    program: &'a Program,
    shared: &'a Map<String, Value>,
    layout: Layout,
    unnoted_layout: Layout,
    claims: Vec<Claim>,
    /// Each set of the file's fields that some earlier row has.
    common_fields: BTreeSet<Vec<String>>,
    equal: Index,
    similar: Index,
    /// At the place of each value in `similar`, how many rows of the file have it.
    uses: Vec<u8>,
    /// The earlier files that this one is a version of, with how many of their rows it has.
    versions: BTreeMap<u32, u64>,
}

impl<'a> Search<'a> {
    pub fn new(history: History, program: &'a Program, shared: &'a Map<String, Value>, layout: Layout) -> Self {
        Self {
            unnoted_layout: history.unnoted_layout(),
            claims: vec![Claim::Free; history.facts.len()],
            common_fields: BTreeSet::new(),
            equal: Index::new(Vec::new()),
            similar: Index::new(Vec::new()),
            uses: Vec::new(),
            versions: BTreeMap::new(),
            history,
            program,
            shared,
            layout,
        }
    }

    /// The row's own run in this project, however it ended.
    pub fn own(&self, row: &Row) -> Option<usize> {
        self.history.with_key(hash(row.key.as_str()), false)
    }

    /// False if an earlier command found that the two are different rows.
    fn may_be(&self, row: &Row, earlier: usize) -> bool {
        let checked_by = self.own(row).map_or(0, |own| self.history.facts[own].command);
        checked_by == 0 || checked_by < self.history.facts[earlier].command
    }

    pub fn by_key(&mut self, row: &Row) -> Option<usize> {
        let key = hash(row.key.as_str());
        let foreign = self.history.with_key(key, true);
        let own = self.own(row).filter(|own| self.history.facts[*own].is_taken);
        let found = own.or_else(|| self.history.same_as(key));
        for earlier in found.into_iter().chain(foreign) {
            self.claims[earlier] = Claim::Taken;
        }
        found.or(foreign.filter(|foreign| self.may_be(row, *foreign)))
    }

    /// Whether the row has used its key here, or was found to be another by an earlier command.
    pub fn is_decided(&self, row: &Row, earlier: usize) -> bool {
        self.own(row) == Some(earlier) || self.history.same_as(hash(row.key.as_str())) == Some(earlier)
    }

    /// Visits the earlier rows that may have committed, and that no row of the file has been found to be.
    fn visit_free(&mut self, mut visit: impl FnMut(&mut Self, usize, &KnownRow)) -> io::Result<()> {
        for earlier in 0..self.claims.len() {
            if self.claims[earlier] == Claim::Free && self.history.facts[earlier].may_have_committed {
                let known = self.history.get(earlier)?;
                if !self.history.is_identified(&known, &self.layout) {
                    visit(self, earlier, &known);
                }
            }
        }
        Ok(())
    }

    /// Comes after every row has been looked up by its key. False if no earlier row is left to find.
    pub fn index_equal(&mut self) -> io::Result<bool> {
        let mut entries = Vec::new();
        self.visit_free(|search, earlier, known| {
            let (cells, layout) = search.earlier_cells(known);
            let is_common = |field: &&String| cells.contains_key(*field) || layout.fields.contains(field);
            let common: Vec<String> = search.layout.fields.iter().filter(is_common).cloned().collect();
            let is_all = common.len() == search.layout.fields.len();
            let hashes = search.equal_hashes(&cells, [&common].into_iter(), is_all);
            entries.extend(hashes.into_iter().map(|hash| entry(hash, earlier)));
            search.common_fields.insert(common);
        })?;
        self.equal = Index::new(entries);
        Ok(self.equal.len() > 0)
    }

    /// Of the values in each set of fields, of those in the key columns, and of all whatever their fields are called.
    fn equal_hashes<'f>(&self, cells: &Cells, sets: impl Iterator<Item = &'f Vec<String>>, is_all: bool) -> Vec<u64> {
        let of = |fields: &Vec<String>| {
            let values: Vec<_> = fields.iter().map(|field| cells.get(field).map(value::plain)).collect();
            values.iter().any(Option::is_some).then(|| hash(values))
        };
        let unnamed = (!is_all).then(|| sum(cells));
        sets.filter_map(of).chain(unnamed).chain(of(&self.layout.key_fields)).collect()
    }

    fn equal_candidates(&mut self, cells: &Cells) -> Vec<usize> {
        let mut candidates = Vec::new();
        for hash in self.equal_hashes(cells, self.common_fields.iter(), false) {
            let rows = self.equal.rows_from_free(hash, |earlier| self.claims[earlier] == Claim::Free);
            candidates.extend(rows.take(MAX_COMPARED * 2));
        }
        candidates
    }

    /// The earlier row with the same cells, or the same key columns.
    pub fn by_cells(&mut self, row: &Row) -> io::Result<Option<usize>> {
        let cells = self.cells(row);
        let mut candidates = self.equal_candidates(&cells);
        candidates.retain(|earlier| self.may_be(row, *earlier));
        candidates.sort_by_key(|earlier| self.claims[*earlier] != Claim::Free);
        for earlier in candidates {
            if self.compare(row, &cells, earlier)?.likeness < Likeness::SameKey {
                continue;
            }
            let is_free = self.claims[earlier] == Claim::Free;
            // Under `--duplicates run`, one more copy than before is a new row.
            if is_free || !row.key.contains('-') {
                self.claims[earlier] = if is_free { Claim::Taken } else { Claim::Contested };
                return Ok(Some(earlier));
            }
        }
        Ok(None)
    }

    pub fn is_contested(&self, earlier: usize) -> bool {
        self.claims[earlier] == Claim::Contested
    }

    /// Comes after every row has been looked up by its cells. Gives the earlier file that this one is most like.
    pub fn find_versions(&mut self) -> Option<u32> {
        let mut counts = BTreeMap::<u32, (u64, u64)>::new();
        for (facts, claim) in self.history.facts.iter().zip(&self.claims).filter(|(facts, _)| facts.may_have_committed)
        {
            let (kept, left) = counts.entry(facts.file).or_default();
            *(if *claim == Claim::Free { left } else { kept }) += 1;
        }
        let versions = counts.into_iter().filter(|(_, (kept, left))| *left <= kept * MAX_LEFT_PER_KEPT);
        self.versions = versions.map(|(file, (kept, _))| (file, kept)).collect();
        self.versions.iter().max_by_key(|(_, kept)| **kept).map(|(file, _)| *file)
    }

    fn has_left_file(&self, earlier: usize) -> bool {
        self.versions.contains_key(&self.history.facts[earlier].file)
    }

    pub fn index_similar(&mut self) -> io::Result<()> {
        let mut entries = Vec::new();
        self.visit_free(|search, earlier, known| {
            let (cells, _) = search.earlier_cells(known);
            let near = search.has_left_file(earlier).then(|| near_hashes(&cells)).into_iter().flatten();
            entries.extend(cells.values().map(value_hash).chain(near).map(|hash| entry(hash, earlier)));
        })?;
        self.similar = Index::new(entries);
        self.uses = vec![0; self.similar.len()];
        Ok(())
    }

    /// Every row is counted before the first is looked up by similar cells.
    pub fn count_values(&mut self, row: &Row) {
        for hash in self.cells(row).values().map(value_hash).collect::<BTreeSet<_>>() {
            if let Some(place) = self.similar.places(hash).next() {
                self.uses[place] = self.uses[place].saturating_add(1);
            }
        }
    }

    fn is_rare(&self, value: &Value) -> bool {
        let places = self.similar.places(value_hash(value));
        places.len() == 1 && self.uses[places.start] <= 1
    }

    /// An earlier row that this one may be a correction of.
    pub fn by_similar_cells(&mut self, row: &Row) -> io::Result<Option<Pair>> {
        let cells = self.cells(row);
        let mut candidates = self.equal_candidates(&cells);
        let values = cells.values().map(value_hash).chain(cells.values().flat_map(value::numbers_of_code).map(hash));
        let values = values.filter(|hash| self.similar.places(*hash).len() <= MAX_COMPARED);
        for hash in near_hashes(&cells).into_iter().chain(values) {
            candidates.extend(self.similar.rows(hash).take(MAX_COMPARED));
        }
        let mut compared = BTreeSet::new();
        for earlier in candidates {
            if self.claims[earlier] == Claim::Free && self.may_be(row, earlier) && compared.insert(earlier) {
                let pair = self.compare(row, &cells, earlier)?;
                if pair.likeness > Likeness::Unrelated {
                    return Ok(Some(Pair { likeness: Likeness::Alike, ..pair }));
                }
            }
        }
        Ok(None)
    }

    pub fn pair(&mut self, row: &Row, earlier: usize) -> io::Result<Pair> {
        self.compare(row, &self.cells(row), earlier)
    }

    fn compare(&mut self, row: &Row, cells: &Cells, earlier: usize) -> io::Result<Pair> {
        let known = self.history.get(earlier)?;
        let (before, layout) = self.earlier_cells(&known);
        let comparison = Comparison::new((cells, &self.layout), (&before, layout));
        let changes = comparison.describe();
        let likeness = match comparison.likeness(self.has_left_file(earlier), |value| self.is_rare(value)) {
            Likeness::Same if self.has_unstored_cell(row) => Likeness::Alike,
            // Its key columns were not noted. They are most likely the ones that are named now.
            likeness
                if known.note.is_none() && !self.layout.other_keys.is_empty() && !self.has_key_of_input(&known) =>
            {
                if likeness == Likeness::Same {
                    Likeness::Alike
                } else {
                    Likeness::Unrelated
                }
            }
            likeness => likeness,
        };
        Ok(Pair { known, likeness, changes })
    }

    /// Whether a sensitive cell, which no journal has, may be all that tells it from an earlier row.
    pub fn has_unstored_cell(&self, row: &Row) -> bool {
        let (stored, for_key) = (self.program.redact_input(&row.input).0, self.program.without_passwords(&row.input));
        self.layout.fields.iter().any(|field| stored.get(field) != for_key.get(field))
    }

    fn has_key_of_input(&self, known: &KnownRow) -> bool {
        let given = known.input.clone().into_iter().filter(|(field, value)| !self.is_default(field, value)).collect();
        [known.input.clone(), given].into_iter().any(|input| known.key.contains(&key::of_input(input)))
    }

    fn is_default(&self, field: &str, value: &Value) -> bool {
        self.program.input["properties"][field].get("default") == Some(value)
    }

    fn is_cell(&self, field: &str, value: &Value) -> bool {
        !value.is_null() && value != HIDDEN && !self.shared.contains_key(field) && !self.is_default(field, value)
    }

    fn cells(&self, row: &Row) -> Cells {
        self.program
            .redact_input(&row.input)
            .0
            .into_iter()
            .filter(|(field, value)| self.is_cell(field, value))
            .collect()
    }

    fn earlier_cells<'k>(&'k self, known: &'k KnownRow) -> (Cells, &'k Layout) {
        let layout = known.note.as_ref().map_or(&self.unnoted_layout, |note| &note.layout);
        let mut cells = known.last_input().clone();
        cells.retain(|field, value| {
            self.is_cell(field, value) && (layout.fields.contains(field) || self.layout.fields.contains(field))
        });
        (cells, layout)
    }
}

fn value_hash(value: &Value) -> u64 {
    hash(value::plain(value))
}

fn sum(cells: &Cells) -> u64 {
    cells.values().map(value_hash).fold(1, u64::wrapping_add)
}

/// Two rows that differ in one cell share one of these. For a row of one cell they are of its two ends.
fn near_hashes(cells: &Cells) -> Vec<u64> {
    let all = sum(cells);
    let mut hashes = vec![all];
    match cells.values().next().filter(|_| cells.len() == 1).map(value::plain) {
        Some(only) => {
            hashes.push(hash((0, only.chars().take(4).collect::<String>())));
            hashes.push(hash((1, only.chars().rev().take(4).collect::<String>())));
        }
        None => hashes.extend(cells.values().map(|value| all.wrapping_sub(value_hash(value)))),
    }
    hashes
}
