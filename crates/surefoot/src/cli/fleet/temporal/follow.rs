//! Watches a batch, and reports its rows in the file's order. It only reads and brakes: the batch does not need it.

use std::collections::BTreeSet;
use std::io;
use std::time::Duration;

use futures_util::future::try_join_all;
use surefoot_core::encode::Encoder;
use surefoot_core::fault::{Code, Fault};
use surefoot_fleet::{Batch, Brake, Server};
use surefoot_rows::Row;
use tokio::time::{Instant, sleep};

use crate::cli::each::ending::{Ending, Run};
use crate::cli::each::report::Report;
use crate::cli::each::schedule::{Brakes, Cut, Observer};

const LOOK_EVERY: Duration = Duration::from_millis(250);
const ROWS_READ_AT_ONCE: u64 = 32;
/// With no row ending for so long, it asks whether a worker is left.
const LULL: Duration = Duration::from_secs(5);
/// How long it waits for a server or for workers that are away.
const PATIENCE: Duration = Duration::from_secs(15 * 60);

pub struct Follower<'a, 'b> {
    server: &'a Server,
    brakes: &'a Brakes,
    report: &'a mut Report<'b>,
    /// The last that the batch was sent.
    brake: Option<Brake>,
    /// The rows whose question has been shown.
    asked: BTreeSet<u64>,
    /// What keeps the batch from going on, and since when.
    hindrance: Option<(Code, Instant)>,
}

impl<'a, 'b> Follower<'a, 'b> {
    pub fn new(server: &'a Server, brakes: &'a Brakes, report: &'a mut Report<'b>) -> Self {
        Self { server, brakes, report, brake: None, asked: BTreeSet::new(), hindrance: None }
    }

    pub async fn follow(
        mut self,
        mut batch: Batch,
        mut rows: impl Iterator<Item = io::Result<Row>>,
    ) -> anyhow::Result<Option<Cut>> {
        let (was_done, mut recorded, mut chunk, mut moved) = (!batch.is_open, 0, Vec::new(), Instant::now());
        loop {
            let ended = if batch.is_open { batch.tally.ended_in_order } else { batch.plan.total };
            if chunk.is_empty() {
                let count = ended.saturating_sub(recorded).min(ROWS_READ_AT_ONCE);
                chunk = rows.by_ref().take(count.try_into()?).collect::<io::Result<_>>()?;
            }
            if chunk.is_empty() && !batch.is_open {
                return Ok(cut(&batch));
            }
            let fault = if chunk.is_empty() {
                sleep(LOOK_EVERY).await;
                self.look(&mut batch, &mut moved).await.err()
            } else {
                match self.read(&batch, recorded, &chunk).await {
                    Ok(endings) => {
                        for (row, ending) in chunk.drain(..).zip(endings) {
                            let ending = Ending { is_earlier: ending.is_earlier || was_done, ..ending };
                            self.report.ended(&row, &ending);
                            self.report.record(&row, &ending)?;
                            recorded += 1;
                        }
                        None
                    }
                    Err(fault) => Some(fault),
                }
            };
            self.bear(fault).await?;
        }
    }

    /// `moved` is when a row last ended, or a worker was last seen.
    async fn look(&mut self, batch: &mut Batch, moved: &mut Instant) -> Result<(), Fault> {
        self.pass_brake_on(batch).await?;
        let before = std::mem::replace(batch, self.server.batch(&batch.id).await?);
        self.report.bar.reach(batch.tally.ended());
        for (_, text) in batch.tally.questions.iter().filter(|(index, _)| !self.asked.contains(index)) {
            self.report.bar.say(&Encoder::default().inline(text));
        }
        self.asked = batch.tally.questions.keys().copied().collect();
        if batch.is_open && batch.tally == before.tally {
            if moved.elapsed() < LULL {
                return Ok(());
            }
            self.server.slots(&batch.plan.offer).await?;
        }
        *moved = Instant::now();
        Ok(())
    }

    async fn pass_brake_on(&mut self, batch: &Batch) -> Result<(), Fault> {
        let pulled = [(Brake::Halt, &self.brakes.halt), (Brake::Drain, &self.brakes.drain)];
        let wanted = pulled.into_iter().find_map(|(brake, token)| token.is_cancelled().then_some(brake));
        if let Some(brake) = wanted.filter(|_| wanted != self.brake) {
            self.server.brake(&batch.id, brake).await?;
            self.brake = wanted;
        }
        Ok(())
    }

    async fn read(&mut self, batch: &Batch, first: u64, rows: &[Row]) -> Result<Vec<Ending>, Fault> {
        self.pass_brake_on(batch).await?;
        let server = self.server;
        let read = async |(index, Row { number, key, input }): (u64, Row)| {
            Ok(server
                .ending(batch, index, &surefoot_fleet::Row { number, key, input })
                .await?
                .map(ending)
                .unwrap_or_default())
        };
        try_join_all((first..).zip(rows.iter().cloned()).map(read)).await
    }

    /// Says once what is in the way, and gives up when it has been for too long.
    async fn bear(&mut self, fault: Option<Fault>) -> Result<(), Fault> {
        let Some(fault) = fault else {
            self.hindrance.take().inspect(|_| self.report.bar.say("It goes on."));
            return Ok(());
        };
        let since = self.hindrance.map_or_else(Instant::now, |(_, since)| since);
        if fault.code == Code::NotFound || since.elapsed() > PATIENCE {
            return Err(Fault::uncertain(Code::NotFinished, fault.message));
        }
        if self.hindrance.replace((fault.code, since)).is_none_or(|(code, _)| code != fault.code) {
            self.report.bar.say(&format!("Waiting: {}", fault.message));
        }
        sleep(LOOK_EVERY).await;
        Ok(())
    }
}

fn ending(row: surefoot_fleet::Ending) -> Ending {
    let surefoot_fleet::Ending { id, status, code, message, result, commits, worker, is_earlier } = row;
    let message = worker.map(|worker| format!("on {worker}: {message}")).unwrap_or(message);
    Ending { is_earlier, ..Run { id, status, result, code, message, commits, ended: None }.ending() }
}

fn cut(batch: &Batch) -> Option<Cut> {
    match batch.tally.cut {
        Some(surefoot_fleet::Cut::Failures) => Some(Cut::Failures),
        // One that was ended in Temporal does not say why.
        _ => (batch.tally.offered < batch.plan.total).then_some(Cut::Interrupted),
    }
}
