//! Runs a row on this machine's host, as a run with the row's key.

use std::time::Duration;

use surefoot_core::admin::AdminCommand;
use surefoot_core::error::Code;
use surefoot_core::receipt::Outcome;
use surefoot_core::status::RunStatus;
use surefoot_host::Reply;
use surefoot_rows::Row;

use super::report::ProgressLine;
use super::row_result::{RowResult, Run, Status};
use super::schedule::{Runner, StopSignals};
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
    pub bar: ProgressLine,
}

/// A key is bound to its input, so a row that was corrected after it failed gets the next version of its key.
#[derive(Clone, Default)]
struct History {
    key_version: u32,
    run: Option<Run>,
}

impl Runner for OnHost<'_> {
    async fn run(&self, row: &Row, signals: &StopSignals) -> RowResult {
        let mut has_lost_host = false;
        let mut pick_ups = 0;
        loop {
            let mut row_result = self.attempt(row, signals).await;
            let is_lost = row_result.code == Some(Code::HostLost) && !row_result.is_earlier;
            has_lost_host |= is_lost;
            if !is_lost || pick_ups == MAX_PICK_UPS {
                // An earlier try may have sent it, and no host has said otherwise.
                if has_lost_host && row_result.run.is_none() && !self.is_dry {
                    row_result.status = Status::Uncertain;
                }
                row_result.is_exempt |= has_lost_host && !is_lost && row_result.run.is_some();
                row_result.is_earlier &= !has_lost_host;
                return row_result;
            }
            pick_ups += 1;
            tokio::time::sleep(PICK_UP_PAUSE * pick_ups).await;
        }
    }

    async fn earlier_results(&self, rows: &[Row]) -> Vec<RowResult> {
        let histories = self.histories(rows).await.unwrap_or_else(|_| vec![History::default(); rows.len()]);
        // One that would start over is among what is left.
        let row_result =
            |history: History| history.run.filter(|run| !run.starts_over()).map(Run::earlier).unwrap_or_default();
        histories.into_iter().map(row_result).collect()
    }
}

impl OnHost<'_> {
    async fn attempt(&self, row: &Row, signals: &StopSignals) -> RowResult {
        let History { key_version, run: before } = match self.histories(std::slice::from_ref(row)).await {
            Ok(mut histories) => histories.pop().unwrap_or_default(),
            Err(reply) => return result_of(&reply),
        };
        match &before {
            Some(run) if self.is_dry && !run.starts_over() => return run.clone().earlier(),
            Some(run) if run.status == RunStatus::Succeeded && !self.can_be_edited => return run.clone().earlier(),
            _ => {}
        }
        let mut reply = self.start(row, key_version, signals).await;
        if let Some(run) = before.as_ref().filter(|_| reply.receipt.code == Some(Code::KeyConflict)) {
            if !run.starts_over() {
                let message = format!("{} ran this row with other values, so it was not run again.", run.id);
                return RowResult {
                    run: Some(run.id.clone()),
                    message: Some(message),
                    is_earlier: true,
                    ..result_of(&reply)
                };
            }
            reply = self.start(row, key_version + 1, signals).await;
        }
        let before = before.as_ref();
        let now = run_in(&reply);
        RowResult {
            is_earlier: before.zip(now).is_some_and(|(before, now)| now.ended.is_some() && before.ended == now.ended),
            // Asking the site again about a run that was already uncertain is no new failure.
            is_exempt: before.is_some_and(|before| before.status == RunStatus::Uncertain),
            ..result_of(&reply)
        }
    }

    /// Gives the run's final status.
    async fn start(&self, row: &Row, key_version: u32, signals: &StopSignals) -> Reply {
        let call = self.link.start_run(self.program, row.input.clone(), Some(key(row, key_version)), self.is_dry);
        // Nobody who has pressed Ctrl-C is about to approve.
        let give_up = GiveUp { while_running: &signals.halt, while_waiting: &signals.drain };
        let tell = |question: &str| self.bar.say(&format!("row {}: {question}", row.number));
        self.link.stop_run(self.link.follow_run(call, give_up, tell).await, |_| {}).await
    }

    /// The latest run of each row.
    async fn histories(&self, rows: &[Row]) -> Result<Vec<History>, Box<Reply>> {
        let mut histories = vec![History::default(); rows.len()];
        let mut open = (0..rows.len()).collect::<Vec<_>>();
        let mut key_version = 0;
        while !open.is_empty() {
            let keys = open.iter().map(|index| key(&rows[*index], key_version)).collect();
            let reply = self.link.admin(AdminCommand::Keys { program: self.program.into(), keys }).await;
            let Some(runs) = &reply.receipt.evidence.runs_by_key else { return Err(reply.into()) };
            open.retain(|index| {
                let Some(run) = runs.get(&key(&rows[*index], key_version)).map(Run::from) else { return false };
                let may_have_next = self.can_be_edited && run.starts_over();
                histories[*index] = History { key_version, run: Some(run) };
                may_have_next
            });
            key_version += 1;
        }
        Ok(histories)
    }
}

fn key(row: &Row, key_version: u32) -> String {
    if key_version == 0 { row.key.clone() } else { format!("{}.{key_version}", row.key) }
}

fn run_in(reply: &Reply) -> Option<Run> {
    reply.receipt.evidence.program_run().map(Run::from)
}

fn result_of(reply: &Reply) -> RowResult {
    let receipt = &reply.receipt;
    if let Some(row_result) = run_in(reply).map(Run::row_result) {
        let preview = receipt.evidence.preview.as_ref().filter(|_| row_result.status == Status::Ready);
        return RowResult { result: preview.cloned().unwrap_or(row_result.result), ..row_result };
    }
    let status = match receipt.outcome {
        Outcome::Refused if receipt.code == Some(Code::Cancelled) => Status::NotRun,
        Outcome::Uncertain => Status::Uncertain,
        _ => Status::Failed,
    };
    RowResult { status, code: receipt.code, message: Some(receipt.summary.clone()), ..RowResult::default() }
}
