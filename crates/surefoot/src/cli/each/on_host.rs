//! Runs a row on this machine's host, as a run with the row's key.

use std::time::Duration;

use surefoot_core::admin::AdminCommand;
use surefoot_core::fault::Code;
use surefoot_core::receipt::Outcome;
use surefoot_core::standing::RunStatus;
use surefoot_host::Reply;
use surefoot_rows::Row;

use super::ending::{Ending, Run, Status};
use super::report::Bar;
use super::schedule::{Brakes, Runner};
use crate::link::Link;
use crate::link::runs::GiveUp;

/// How often a row is picked up after its host has died.
const MAX_PICK_UPS: u32 = 5;
const PICK_UP_PAUSE: Duration = Duration::from_millis(50);

pub struct OnHost<'a> {
    pub link: &'a Link,
    pub program: &'a str,
    pub is_dry: bool,
    /// Its key comes from some columns, so the others may have changed since it last ran.
    pub can_be_edited: bool,
    pub bar: Bar,
}

/// A key is bound to its input, so a row that was mended after it failed gets the next edition of its key.
#[derive(Clone, Default)]
struct History {
    edition: u32,
    run: Option<Run>,
}

impl Runner for OnHost<'_> {
    async fn run(&self, row: &Row, brakes: &Brakes) -> Ending {
        let mut has_lost_host = false;
        let mut pick_ups = 0;
        loop {
            let mut ending = self.attempt(row, brakes).await;
            let is_lost = ending.code == Some(Code::HostLost) && !ending.is_earlier;
            has_lost_host |= is_lost;
            if !is_lost || pick_ups == MAX_PICK_UPS {
                // An earlier try may have sent it, and no host has said otherwise.
                if has_lost_host && ending.run.is_none() && !self.is_dry {
                    ending.status = Status::Uncertain;
                }
                ending.is_mishap |= has_lost_host && !is_lost && ending.run.is_some();
                ending.is_earlier &= !has_lost_host;
                return ending;
            }
            pick_ups += 1;
            tokio::time::sleep(PICK_UP_PAUSE * pick_ups).await;
        }
    }

    async fn recall(&self, rows: &[Row]) -> Vec<Ending> {
        let histories = self.histories(rows).await.unwrap_or_else(|_| vec![History::default(); rows.len()]);
        // One that would start over is among what is left.
        let ending =
            |history: History| history.run.filter(|run| !run.starts_over()).map(Run::earlier).unwrap_or_default();
        histories.into_iter().map(ending).collect()
    }
}

impl OnHost<'_> {
    async fn attempt(&self, row: &Row, brakes: &Brakes) -> Ending {
        let History { edition, run: before } = match self.histories(std::slice::from_ref(row)).await {
            Ok(mut histories) => histories.pop().unwrap_or_default(),
            Err(reply) => return ending_of(&reply),
        };
        match &before {
            Some(run) if self.is_dry && !run.starts_over() => return run.clone().earlier(),
            Some(run) if run.status == RunStatus::Succeeded && !self.can_be_edited => return run.clone().earlier(),
            _ => {}
        }
        let mut reply = self.start(row, edition, brakes).await;
        if let Some(run) = before.as_ref().filter(|_| reply.receipt.code == Some(Code::KeyConflict)) {
            if !run.starts_over() {
                let message = format!("{} ran this row with other values, so it was not run again.", run.id);
                return Ending {
                    run: Some(run.id.clone()),
                    message: Some(message),
                    is_earlier: true,
                    ..ending_of(&reply)
                };
            }
            reply = self.start(row, edition + 1, brakes).await;
        }
        let (before, now) = (before.as_ref(), run_in(&reply));
        Ending {
            is_earlier: before.zip(now).is_some_and(|(before, now)| now.ended.is_some() && before.ended == now.ended),
            // Asking the site again about an old doubt is no new failure.
            is_mishap: before.is_some_and(|before| before.status == RunStatus::Uncertain),
            ..ending_of(&reply)
        }
    }

    /// The host's last word on the run.
    async fn start(&self, row: &Row, edition: u32, brakes: &Brakes) -> Reply {
        let call = self.link.start_run(self.program, row.input.clone(), Some(key(row, edition)), self.is_dry);
        // Nobody who has pressed Ctrl-C is about to approve.
        let give_up = GiveUp { while_running: &brakes.halt, while_waiting: &brakes.drain };
        let tell = |question: &str| self.bar.say(&format!("row {}: {question}", row.number));
        self.link.stop_run(self.link.follow_run(call, give_up, tell).await, |_| {}).await
    }

    /// The latest run of each row.
    async fn histories(&self, rows: &[Row]) -> Result<Vec<History>, Box<Reply>> {
        let mut histories = vec![History::default(); rows.len()];
        let (mut open, mut edition) = ((0..rows.len()).collect::<Vec<_>>(), 0);
        while !open.is_empty() {
            let keys = open.iter().map(|index| key(&rows[*index], edition)).collect();
            let reply = self.link.admin(AdminCommand::Keys { program: self.program.into(), keys }).await;
            let Some(runs) = &reply.receipt.evidence.runs_by_key else { return Err(reply.into()) };
            open.retain(|index| {
                let Some(run) = runs.get(&key(&rows[*index], edition)).map(Run::from) else { return false };
                let may_have_next = self.can_be_edited && run.starts_over();
                histories[*index] = History { edition, run: Some(run) };
                may_have_next
            });
            edition += 1;
        }
        Ok(histories)
    }
}

fn key(row: &Row, edition: u32) -> String {
    if edition == 0 { row.key.clone() } else { format!("{}.{edition}", row.key) }
}

fn run_in(reply: &Reply) -> Option<Run> {
    reply.receipt.evidence.program_run().map(Run::from)
}

fn ending_of(reply: &Reply) -> Ending {
    let receipt = &reply.receipt;
    if let Some(ending) = run_in(reply).map(Run::ending) {
        let preview = receipt.evidence.preview.as_ref().filter(|_| ending.status == Status::Ready);
        return Ending { result: preview.cloned().unwrap_or(ending.result), ..ending };
    }
    let status = match receipt.outcome {
        Outcome::Refused if receipt.code == Some(Code::Cancelled) => Status::NotRun,
        Outcome::Uncertain => Status::Uncertain,
        _ => Status::Failed,
    };
    Ending { status, code: receipt.code, message: Some(receipt.summary.clone()), ..Ending::default() }
}
