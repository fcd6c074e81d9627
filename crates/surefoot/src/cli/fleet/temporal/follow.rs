//! Watches a batch, and reports its rows in the file's order. It only reads, and passes on Ctrl-C: the batch does not need it.

use std::collections::BTreeSet;
use std::io;
use std::time::Duration;

use futures_util::future::try_join_all;
use surefoot_core::encode::Encoder;
use surefoot_core::error::{Code, ToolError};
use surefoot_fleet::{Batch, Server, StopMode};
use surefoot_rows::Row;
use tokio::time::{Instant, sleep};

use crate::cli::each::report::Report;
use crate::cli::each::row_result::{RowResult, Run};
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
    /// The last that the batch was sent.
    stop_mode: Option<StopMode>,
    /// The rows whose question has been shown.
    asked: BTreeSet<u64>,
    /// What keeps the batch from going on, and since when.
    obstacle: Option<(Code, Instant)>,
}

impl<'a, 'b> Follower<'a, 'b> {
    pub fn new(server: &'a Server, signals: &'a StopSignals, report: &'a mut Report<'b>) -> Self {
        Self { server, signals, report, stop_mode: None, asked: BTreeSet::new(), obstacle: None }
    }

    pub async fn follow(
        mut self,
        mut batch: Batch,
        mut rows: impl Iterator<Item = io::Result<Row>>,
    ) -> anyhow::Result<Option<StopReason>> {
        let was_done = !batch.is_open;
        let mut recorded = 0;
        let mut chunk = Vec::new();
        let mut progressed_at = Instant::now();
        loop {
            let ended = if batch.is_open { batch.progress.ended_in_order } else { batch.plan.total };
            if chunk.is_empty() {
                let count = ended.saturating_sub(recorded).min(ROWS_READ_AT_ONCE);
                chunk = rows.by_ref().take(count.try_into()?).collect::<io::Result<_>>()?;
            }
            if chunk.is_empty() && !batch.is_open {
                return Ok(stop_reason(&batch));
            }
            let error = if chunk.is_empty() {
                sleep(POLL_INTERVAL).await;
                self.poll(&mut batch, &mut progressed_at).await.err()
            } else {
                match self.read(&batch, recorded, &chunk).await {
                    Ok(row_results) => {
                        for (row, row_result) in chunk.drain(..).zip(row_results) {
                            let row_result = RowResult { is_earlier: row_result.is_earlier || was_done, ..row_result };
                            self.report.ended(&row, &row_result);
                            self.report.record(&row, &row_result)?;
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

    async fn read(&mut self, batch: &Batch, first: u64, rows: &[Row]) -> Result<Vec<RowResult>, ToolError> {
        self.forward_stop(batch).await?;
        let server = self.server;
        let read = async |(index, Row { number, key, input }): (u64, Row)| {
            Ok(server
                .row_in_batch(batch, index, &surefoot_fleet::Row { number, key, input })
                .await?
                .map(row_result)
                .unwrap_or_default())
        };
        try_join_all((first..).zip(rows.iter().cloned()).map(read)).await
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

fn row_result(row: surefoot_fleet::RowReport) -> RowResult {
    let surefoot_fleet::RowReport { id, status, code, message, result, commits, worker, is_earlier } = row;
    let message = worker.map(|worker| format!("on {worker}: {message}")).unwrap_or(message);
    RowResult { is_earlier, ..Run { id, status, result, code, message, commits, ended: None }.row_result() }
}

fn stop_reason(batch: &Batch) -> Option<StopReason> {
    match batch.progress.stop_reason {
        Some(surefoot_fleet::StopReason::Failures) => Some(StopReason::Failures),
        // One that was ended in Temporal does not say why.
        _ => (batch.progress.dispatched < batch.plan.total).then_some(StopReason::Interrupted),
    }
}
