//! The journal's record of the rows that a fleet was given. It outlasts Temporal's own, and local runs read it too.

use std::collections::BTreeMap;
use std::io;

use clap::ArgMatches;
use futures_util::{StreamExt, TryStreamExt};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::program::rows::{Handover, KnownRow, RowNote, RowRun};
use surefoot_core::status::RunStatus;
use surefoot_fleet::{Batch, RowReport, Server};
use surefoot_rows::Row;
use surefoot_rows::matching::{Earlier, MatchedRow};

use super::connect;
use crate::cli::each::checked::Fleet;
use crate::cli::each::memory::Memory;
use crate::link::Link;

const ROWS_ASKED_AT_ONCE: usize = 32;

/// Asks Temporal about the rows whose end the journal lacks. It connects only if there is one.
pub struct Inquiry<'a> {
    matches: &'a ArgMatches,
    server: Option<Server>,
    /// `None` for one that Temporal does not know.
    batches: BTreeMap<String, Option<Batch>>,
}

impl<'a> Inquiry<'a> {
    pub fn new(matches: &'a ArgMatches) -> Self {
        Self { matches, server: None, batches: BTreeMap::new() }
    }

    pub async fn server(&mut self) -> Result<Server, ToolError> {
        Ok(match &self.server {
            Some(server) => server.clone(),
            None => self.server.insert(connect(self.matches, None).await?).clone(),
        })
    }

    /// True if the row's note has changed.
    async fn ask(&self, server: &Server, program: &str, known: &mut KnownRow) -> Result<bool, ToolError> {
        let Some(note) = known.note.as_mut() else { return Ok(false) };
        let Some(handover) = note.handover.as_mut() else { return Ok(false) };
        let batch = self.batches.get(&handover.batch).and_then(Option::as_ref);
        let is_waiting = batch.is_some_and(|batch| handover.index >= batch.progress.dispatched);
        let is_open = batch.is_some_and(|batch| batch.is_open);
        if is_waiting && is_open {
            return Ok(false);
        }
        let row = surefoot_fleet::Row { number: 0, key: known.key.clone(), input: handover.input.clone() };
        let report = server.row_with_key(program, &row).await?;
        if report.is_none() && is_waiting && handover.run.is_none() {
            note.handover = None;
            return Ok(true);
        }
        // Temporal keeps a batch for longer than its first rows.
        let of_batch = batch.filter(|batch| batch.has_succeeded()).map(|batch| RowRun::succeeded_in(&batch.id));
        let heard = report.map(run_of).or(of_batch).filter(has_ended);
        Ok(std::mem::replace(&mut handover.run, heard) != handover.run)
    }
}

impl Fleet for Inquiry<'_> {
    async fn update(&mut self, memory: Memory<'_>, page: &mut [KnownRow]) -> Result<(), ToolError> {
        let may_have_changed = |known: &KnownRow| {
            let has_succeeded = known.last_run().is_some_and(|run| run.status == RunStatus::Succeeded);
            known.folder.is_none() && known.handover().is_some() && known.is_taken() && !has_succeeded
        };
        let rows: Vec<&mut KnownRow> = page.iter_mut().filter(|known| may_have_changed(known)).collect();
        if rows.is_empty() {
            return Ok(());
        }
        let server = self.server().await?;
        for Handover { batch: id, .. } in rows.iter().filter_map(|known| known.handover()) {
            if !self.batches.contains_key(id) {
                self.batches.insert(id.clone(), find_batch(&server, id).await?);
            }
        }
        let ask = async |known: &mut KnownRow| {
            let has_changed = self.ask(&server, memory.program, known).await?;
            Ok::<_, ToolError>(known.note.clone().filter(|_| has_changed).map(|note| (known.key.clone(), note)))
        };
        let asked = futures_util::stream::iter(rows).map(&ask).buffer_unordered(ROWS_ASKED_AT_ONCE);
        let changed: Vec<_> = asked.try_collect().await?;
        memory.note(changed.into_iter().flatten().map(Ok)).await
    }

    fn open_batches(&self) -> Vec<String> {
        self.batches.values().flatten().filter(|batch| batch.is_open).map(|batch| batch.id.clone()).collect()
    }
}

pub async fn find_batch(server: &Server, id: &str) -> Result<Option<Batch>, ToolError> {
    match server.batch(id).await {
        Err(error) if error.code == Code::NotFound => Ok(None),
        found => found.map(Some),
    }
}

/// Which rows of the file a batch has.
#[derive(Clone)]
pub enum Members {
    All,
    /// Those that are left, and those that the journal has in this batch.
    Of(String),
    /// Those that have never been sent, and those that the fleet may be able to finish.
    Left,
}

impl Members {
    /// False for a row that has run on this machine, from another folder or under another key.
    pub fn can_have(MatchedRow { row, earlier }: &MatchedRow) -> bool {
        let is_own = |known: &KnownRow| known.handover().is_some() && known.folder.is_none() && known.key == row.key;
        earlier.as_ref().is_none_or(|earlier| is_own(&earlier.known))
    }

    pub fn has(&self, matched: &MatchedRow) -> bool {
        let MatchedRow { row, earlier } = matched;
        let Some(Earlier { known, .. }) = earlier else { return true };
        let Some(handover) = known.handover().filter(|_| Self::can_have(matched)) else {
            return matches!(self, Self::All);
        };
        let can_go_on = |run: &RowRun| {
            run.status != RunStatus::Succeeded && (handover.input == row.input || run.code == Some(Code::KeyConflict))
        };
        match self {
            Self::All => true,
            Self::Of(batch) if *batch == handover.batch => true,
            Self::Of(_) | Self::Left => handover.run.as_ref().is_some_and(can_go_on),
        }
    }
}

/// A row's key, and its note as a row of `batch`.
pub fn note(base: &RowNote, batch: &str, index: u64, row: Row, run: Option<RowRun>) -> (String, RowNote) {
    let handover = Handover { batch: batch.into(), index, input: row.input, run };
    (row.key, RowNote { handover: Some(handover), ..base.clone() })
}

pub fn run_of(report: RowReport) -> RowRun {
    let RowReport { id, status, code, message, result, commits, worker, .. } = report;
    let message = worker.map(|worker| format!("on {worker}: {message}")).unwrap_or(message);
    RowRun { id, status, result, code, message, commits, ended: None }
}

/// False also for a row that Temporal has forgotten.
pub fn has_ended(run: &RowRun) -> bool {
    let is_forgotten = run.status == RunStatus::Uncertain && run.code == Some(Code::NotFound);
    !run.status.is_open() && !is_forgotten
}

/// Tells the journal what a person has settled, if it knows that row.
pub async fn note_settled(link: &Link, report: &RowReport) -> anyhow::Result<()> {
    let Some((program, key)) = report.id.split_once('/').and_then(|(_, rest)| rest.split_once('/')) else {
        return Ok(());
    };
    let memory = Memory { link, program };
    let settled = |known: KnownRow| {
        let mut note = known.note.filter(|_| known.key == key && known.folder.is_none())?;
        note.handover.as_mut()?.run = Some(run_of(report.clone()));
        Some(io::Result::Ok((known.key, note)))
    };
    memory.read(key, async |page| Ok(memory.note(page.into_iter().filter_map(settled)).await?)).await
}
