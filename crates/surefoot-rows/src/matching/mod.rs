//! Which rows of a file were sent before, under whatever key. Where that cannot be told, a person is asked.

mod compare;
mod history;
mod index;
mod search;
#[cfg(test)]
mod tests;
mod value;

use std::io;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use surefoot_core::encode::printable;
use surefoot_core::program::Program;
use surefoot_core::program::rows::{KnownRow, RowNote, RowRun};

use self::compare::Likeness;
pub use self::history::History;
use self::search::{Pair, Search};
use crate::{Error, InvalidFile, Row, Rows, Selection, Spool, quote};

pub struct Context<'a> {
    pub program: &'a Program,
    /// Values that every row shares.
    pub shared: &'a Map<String, Value>,
    /// A person's answers. They count only for the rows that are in question.
    pub same_rows: Option<&'a Selection>,
    pub new_rows: Option<&'a Selection>,
    /// The fleet's batches that are known to be going on.
    pub open_batches: &'a [String],
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct MatchedRow {
    /// Its key is that of its run, with the prefix.
    pub row: Row,
    pub earlier: Option<Earlier>,
}

/// What became of a row before this command.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Earlier {
    pub known: KnownRow,
    /// The cells that differ, in words.
    pub changes: Option<String>,
    /// A sensitive cell may differ too.
    pub has_unstored_cell: bool,
}

pub struct Matched {
    pub rows: Spool<MatchedRow>,
    /// Those of the rows that are not to be run which have run before.
    pub others: Spool<MatchedRow>,
    /// The note for each row that this command sends.
    pub note: RowNote,
    /// Notes, by key, that keep a person's answers.
    pub answers: Spool<(String, RowNote)>,
    /// Notes that keep which rows were found under another key.
    pub findings: Spool<(String, RowNote)>,
    /// How many rows were found so.
    pub found: u64,
}

/// Each row that is in question, and has no answer, is added to `invalid`.
pub fn match_rows(
    rows: &mut Rows,
    history: History,
    context: &Context<'_>,
    invalid: &mut InvalidFile,
) -> io::Result<Matched> {
    let command = history.facts.iter().map(|facts| u64::from(facts.command)).max().unwrap_or_default() + 1;
    let has_history = !history.facts.is_empty();
    let mut search = Search::new(history, context.program, context.shared, rows.layout.clone());
    let mut found: Vec<Option<u32>> = Vec::new();
    let small = |earlier: usize| earlier as u32;
    if has_history {
        visit(rows, |_, row| {
            found.push(search.by_key(&row).map(small));
            Ok(())
        })?;
    }
    let has_free = found.contains(&None) && search.index_equal()?;
    if has_free {
        visit(rows, |index, row| {
            if found[index].is_none() {
                found[index] = search.by_cells(&row)?.map(small);
            }
            Ok(())
        })?;
    }
    let file = search.find_versions().map_or(command, u64::from);
    if has_free && found.contains(&None) {
        search.index_similar()?;
        visit(rows, |_, row| {
            search.count_values(&row);
            Ok(())
        })?;
    }

    let note = RowNote { command, file, layout: rows.layout.clone(), ..RowNote::default() };
    let (answers, findings) = (Spool::new()?, Spool::new()?);
    let mut matched = Matched { rows: Spool::new()?, others: Spool::new()?, note, answers, findings, found: 0 };
    let total = rows.total as usize;
    visit(rows, |index, row| {
        let key = format!("{}{}", search.history.prefix, row.key);
        let is_chosen = index < total;
        let found = found.get(index).copied().flatten().map(|earlier| earlier as usize);
        let is_decided = found.is_some_and(|earlier| search.is_decided(&row, earlier));
        let pair = match found {
            Some(earlier) => Some(search.pair(&row, earlier)?),
            None if has_free && is_chosen => search.by_similar_cells(&row)?,
            None => None,
        };
        let is_sure = is_decided || found.is_some_and(|earlier| !search.is_contested(earlier));
        let doubt = pair.as_ref().and_then(|pair| doubt(pair, is_decided, is_sure, context));
        let mut earlier = pair.map(|Pair { known, changes, .. }| {
            let changes = Some(changes).filter(|changes| !changes.is_empty());
            Earlier { known, changes, has_unstored_cell: search.has_unstored_cell(&row) }
        });
        match (doubt, &earlier) {
            (Some(doubt), _) if is_chosen => {
                earlier = matched.ask(row.number, &key, earlier, &doubt, context, invalid)?
            }
            (Some(_), _) if !is_decided => earlier = None,
            (None, Some(Earlier { known, .. })) if !is_decided => {
                matched.found += u64::from(is_chosen);
                matched.findings.push(&(key.clone(), matched.note_as(known)))?;
            }
            (_, None) if !is_chosen => {
                let own = search.own(&row).map(|own| search.history.get(own)).transpose()?;
                earlier = own.filter(|known| known.last_run().is_some()).map(|known| Earlier {
                    known,
                    changes: None,
                    has_unstored_cell: false,
                });
            }
            _ => {}
        }
        let row = MatchedRow { row: Row { key, ..row }, earlier };
        match is_chosen {
            true => matched.rows.push(&row).map(drop),
            false if row.earlier.is_some() => matched.others.push(&row).map(drop),
            false => Ok(()),
        }
    })?;
    Ok(matched)
}

/// The rows that are to be run come first.
fn visit(rows: &mut Rows, mut each: impl FnMut(usize, Row) -> io::Result<()>) -> io::Result<()> {
    rows.rewind()?;
    let others = rows.others.read()?;
    rows.chain(others).enumerate().try_for_each(|(index, row)| each(index, row?))
}

/// Why a person has to say whether the row was sent, if so.
fn doubt(pair: &Pair, is_decided: bool, is_sure: bool, context: &Context<'_>) -> Option<String> {
    let Pair { known, likeness, changes } = pair;
    let changes = if changes.is_empty() { String::new() } else { format!(": {changes}") };
    let place = known.folder.as_ref().map(|folder| format!(" from the folder {}", quote(folder))).unwrap_or_default();
    let batch = known.handover().map_or("", |handover| &handover.batch);
    if known.is_unheard() && context.open_batches.iter().all(|open| open != batch) {
        return Some(format!(
            "{} handed to {batch}{place}, and this machine does not know how it ended{changes}. Add --fleet to ask \
             Temporal. If that no longer knows, look on the site.",
            if is_decided { "it was" } else { "it may be a row that was" }
        ));
    }
    let run = known.last_run().map_or(batch, |run| &run.id);
    match () {
        () if is_decided => None,
        () if !is_sure && *likeness >= Likeness::SameKey => {
            Some(format!("{run} sent either this row or another like it."))
        }
        () if *likeness < Likeness::SameKey || known.folder.is_some() => {
            Some(format!("it may be the row that {run} sent{place}{changes}."))
        }
        () => None,
    }
}

impl MatchedRow {
    /// Whether the earlier row had this one's key, or a version of it.
    pub fn has_same_key(&self) -> bool {
        let rest = self.earlier.as_ref().and_then(|earlier| earlier.known.key.strip_prefix(&self.row.key));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}

impl Matched {
    fn note_as(&self, known: &KnownRow) -> RowNote {
        RowNote { same_as: Some(known.key.clone()), ..self.note.clone() }
    }

    /// Gives what the row is taken to be.
    fn ask(
        &mut self,
        number: u64,
        key: &str,
        mut earlier: Option<Earlier>,
        doubt: &str,
        context: &Context<'_>,
        invalid: &mut InvalidFile,
    ) -> io::Result<Option<Earlier>> {
        let [is_same, is_new] =
            [context.same_rows, context.new_rows].map(|rows| rows.is_some_and(|rows| rows.has(number)));
        match (is_same, is_new, &mut earlier) {
            (true, false, Some(Earlier { known, .. })) => {
                if known.key != key || known.folder.is_some() {
                    self.answers.push(&(key.into(), self.note_as(known)))?;
                }
                if let Some(note) = settle_as_done(known).filter(|_| known.folder.is_none()) {
                    self.answers.push(&(known.key.clone(), note))?;
                }
            }
            (false, true, _) => return self.answers.push(&(key.into(), self.note.clone())).map(|_| None),
            (true, true, _) => {
                invalid.add(Error::at(number, "both --same-rows and --new-rows name it. Take it out of one."))
            }
            _ => {
                let advice = format!("Pass --same-rows {number} if it was sent, or --new-rows {number} to send it.");
                invalid.add(Error::at(number, printable(&format!("{doubt} {advice}"))));
            }
        }
        Ok(earlier)
    }
}

/// Gives the new note of a row whose end was never heard.
fn settle_as_done(known: &mut KnownRow) -> Option<RowNote> {
    let note = known.note.as_mut()?;
    let handover = note.handover.as_mut().filter(|handover| handover.run.is_none())?;
    handover.run = Some(RowRun::succeeded_in(&handover.batch));
    Some(note.clone())
}
