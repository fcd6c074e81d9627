//! Watches a batch, and reports its rows in the file's order. It passes on Ctrl-C, but the batch does not need it.

use std::collections::BTreeSet;
use std::io;
use std::time::Duration;

use futures_util::future::try_join_all;
use surefoot_core::encode::Encoder;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::program::rows::{Handover, RowNote};
use surefoot_fleet::{Batch, RowReport, Server, StopMode};
use surefoot_rows::Row;
use surefoot_rows::matching::MatchedRow;
use tokio::time::{Instant, sleep};

use super::batch::for_fleet;
use super::handover::{self, Members, has_ended, run_of};
use crate::cli::each::memory::Memory;
use crate::cli::each::report::Report;
use crate::cli::each::row_result::{RowResult, RunOfRow};
use crate::cli::each::schedule::{Observer, StopReason, StopSignals};

const POLL_INTERVAL: Duration = Duration::from_millis(250);
const ROWS_READ_AT_ONCE: u64 = 32;
/// With no row ending for so long, it asks whether a worker is left.
const QUIET_TIME: Duration = Duration::from_secs(5);
/// How long it waits for a server or for workers that are away.
const OUTAGE_TIMEOUT: Duration = Duration::from_secs(15 * 60);

pub struct Follower<'a, 'b> {
    server: &'a Server,
    signals: &'a StopSignals,
    report: &'a mut Report<'b>,
    memory: Memory<'a>,
    /// For each row of the batch.
    note: RowNote,
    /// The last that the batch was sent.
    stop_mode: Option<StopMode>,
    /// The rows whose question has been shown.
    asked: BTreeSet<u64>,
    /// What keeps the batch from going on, and since when.
    obstacle: Option<(Code, Instant)>,
}

impl<'a, 'b> Follower<'a, 'b> {
    pub fn new(
        server: &'a Server,
        signals: &'a StopSignals,
        report: &'a mut Report<'b>,
        memory: Memory<'a>,
        note: RowNote,
    ) -> Self {
        Self { server, signals, report, memory, note, stop_mode: None, asked: BTreeSet::new(), obstacle: None }
    }

    /// `rows` are all of the file's. Those that are no `members` are reported as the journal has them.
    pub async fn follow(
        mut self,
        mut batch: Batch,
        members: &Members,
        can_be_edited: bool,
        rows: impl Iterator<Item = io::Result<MatchedRow>>,
    ) -> anyhow::Result<Option<StopReason>> {
        let was_done = !batch.is_open;
        let is_member = |row: &io::Result<MatchedRow>| row.as_ref().is_ok_and(|row| members.has(row));
        let mut rows = rows.peekable();
        let mut recorded = 0;
        let mut chunk = Vec::new();
        let mut progressed_at = Instant::now();
        loop {
            let ended = if batch.is_open { batch.progress.ended_in_order } else { batch.plan.total };
            if chunk.is_empty() {
                while let Some(row) = rows.next_if(|row| !is_member(row)).transpose()? {
                    self.record(&row.row, &RowResult::of_earlier(&row, can_be_edited))?;
                }
                let count = ended.saturating_sub(recorded).min(ROWS_READ_AT_ONCE);
                chunk = (0..count).map_while(|_| rows.next_if(is_member)).collect::<io::Result<_>>()?;
            }
            if chunk.is_empty() && !batch.is_open {
                return Ok(stop_reason(&batch));
            }
            let error = if chunk.is_empty() {
                sleep(POLL_INTERVAL).await;
                self.poll(&mut batch, &mut progressed_at).await.err()
            } else {
                match self.read(&batch, recorded, &chunk).await {
                    Ok(reports) => {
                        for (row, report) in chunk.drain(..).zip(reports) {
                            let row_result = row_result(&batch, &row, report, can_be_edited);
                            self.record(
                                &row.row,
                                &RowResult { is_earlier: row_result.is_earlier || was_done, ..row_result },
                            )?;
                            recorded += 1;
                        }
                        None
                    }
                    Err(error) => Some(error),
                }
            };
            self.wait_out(error).await?;
        }
    }

    fn record(&mut self, row: &Row, row_result: &RowResult) -> io::Result<()> {
        self.report.ended(row, row_result);
        self.report.record(row, row_result)
    }

    /// `moved` is when a row last ended, or a worker was last seen.
    async fn poll(&mut self, batch: &mut Batch, progressed_at: &mut Instant) -> Result<(), ToolError> {
        self.forward_stop(batch).await?;
        let before = std::mem::replace(batch, self.server.batch(&batch.id).await?);
        self.report.bar.reach(batch.progress.ended());
        for (_, text) in batch.progress.questions.iter().filter(|(index, _)| !self.asked.contains(index)) {
            self.report.bar.say(&Encoder::default().inline(text));
        }
        self.asked = batch.progress.questions.keys().copied().collect();
        if batch.is_open && batch.progress == before.progress {
            if progressed_at.elapsed() < QUIET_TIME {
                return Ok(());
            }
            self.server.slots(&batch.plan.offer).await?;
        }
        *progressed_at = Instant::now();
        Ok(())
    }

    async fn forward_stop(&mut self, batch: &Batch) -> Result<(), ToolError> {
        let modes = [(StopMode::Halt, &self.signals.halt), (StopMode::Drain, &self.signals.drain)];
        let wanted = modes.into_iter().find_map(|(stop_mode, token)| token.is_cancelled().then_some(stop_mode));
        if let Some(stop_mode) = wanted.filter(|_| wanted != self.stop_mode) {
            self.server.stop_batch(&batch.id, stop_mode).await?;
            self.stop_mode = wanted;
        }
        Ok(())
    }

    /// Asks how the rows have ended, and tells the journal. `None` for a row that has not been run.
    async fn read(
        &mut self,
        batch: &Batch,
        first: u64,
        rows: &[MatchedRow],
    ) -> Result<Vec<Option<RowReport>>, ToolError> {
        self.forward_stop(batch).await?;
        let server = self.server;
        let read = async |(index, row): (u64, Row)| server.row_in_batch(batch, index, &for_fleet(row)).await;
        let reports = try_join_all((first..).zip(rows.iter().map(|it| it.row.clone())).map(read)).await?;
        let note = |((index, matched), report): ((u64, &MatchedRow), &Option<RowReport>)| {
            let row = matched.row.clone();
            match report.clone().map(run_of) {
                Some(run) if has_ended(&run) && Members::can_have(matched) => {
                    Some(handover::note(&self.note, &batch.id, index, row, Some(run)))
                }
                None if is_only_in(batch, matched) => Some((row.key, self.note.clone())),
                _ => None,
            }
        };
        let notes = (first..).zip(rows).zip(&reports).filter(|_| !batch.plan.is_dry).filter_map(note);
        self.memory.note(notes.map(Ok)).await?;
        Ok(reports)
    }

    /// Says once what is in the way, and gives up when it has been for too long.
    async fn wait_out(&mut self, error: Option<ToolError>) -> Result<(), ToolError> {
        let Some(error) = error else {
            if self.obstacle.take().is_some() {
                self.report.bar.say("It goes on.");
            }
            return Ok(());
        };
        let since = self.obstacle.map_or_else(Instant::now, |(_, since)| since);
        if error.code == Code::NotFound || since.elapsed() > OUTAGE_TIMEOUT {
            return Err(ToolError::uncertain(Code::NotFinished, error.message));
        }
        if self.obstacle.replace((error.code, since)).is_none_or(|(code, _)| code != error.code) {
            self.report.bar.say(&format!("Waiting: {}", error.message));
        }
        sleep(POLL_INTERVAL).await;
        Ok(())
    }
}

/// Whether the journal has nothing on the row but that `batch` was given it.
fn is_only_in(batch: &Batch, row: &MatchedRow) -> bool {
    let is_given = |handover: &Handover| handover.batch == batch.id && handover.run.is_none();
    Members::can_have(row) && row.earlier.as_ref().is_none_or(|earlier| earlier.known.handover().is_some_and(is_given))
}

/// What the journal knows counts where Temporal has forgotten the row, or has not come to it.
fn row_result(batch: &Batch, row: &MatchedRow, report: Option<RowReport>, can_be_edited: bool) -> RowResult {
    let is_new = batch.plan.is_dry || is_only_in(batch, row);
    match report.map(|report| (report.is_earlier, run_of(report))) {
        Some((is_earlier, run)) if is_new || has_ended(&run) => RowResult { is_earlier, ..run.row_result() },
        None if is_new => RowResult::default(),
        _ => RowResult::of_earlier(row, can_be_edited),
    }
}

fn stop_reason(batch: &Batch) -> Option<StopReason> {
    match batch.progress.stop_reason {
        Some(surefoot_fleet::StopReason::Failures) => Some(StopReason::Failures),
        // One that was ended in Temporal does not say why.
        _ => (batch.progress.dispatched < batch.plan.total).then_some(StopReason::Interrupted),
    }
}
