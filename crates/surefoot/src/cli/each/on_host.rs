//! Runs a row on this machine's host, as a run with the row's key.

use std::time::Duration;

use serde_json::Map;
use surefoot_core::admin::AdminCommand;
use surefoot_core::error::Code;
use surefoot_core::program::rows::{KnownRow, RowNote, RowRun};
use surefoot_core::receipt::Outcome;
use surefoot_core::status::RunStatus;
use surefoot_host::Reply;
use surefoot_rows::Row;
use surefoot_rows::matching::{Earlier, MatchedRow};

use super::memory::Memory;
use super::report::ProgressLine;
use super::row_result::{RowResult, RunOfRow, Status};
use super::schedule::{Runner, StopSignals};
use crate::link::Link;
use crate::link::runs::GiveUp;
use crate::wire::CallId;

/// How often a row is picked up after its host has died.
const MAX_PICK_UPS: u32 = 5;
const PICK_UP_PAUSE: Duration = Duration::from_millis(50);

pub struct OnHost<'a> {
    pub link: &'a Link,
    pub program: &'a str,
    pub is_dry: bool,
    /// Its key comes from some columns, so the others may have changed since it last ran.
    pub can_be_edited: bool,
    /// For each row that is sent.
    pub note: RowNote,
    pub bar: ProgressLine,
}

/// A key is bound to its input, so a row that was corrected after it failed gets the next version of its key.
#[derive(Default)]
struct History {
    key_version: u32,
    run: Option<RowRun>,
}

impl Runner for OnHost<'_> {
    async fn run(&self, row: &MatchedRow, signals: &StopSignals) -> RowResult {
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

    fn earlier_result(&self, row: &MatchedRow) -> RowResult {
        RowResult::of_earlier(row, self.can_be_edited)
    }
}

impl OnHost<'_> {
    async fn attempt(&self, matched: &MatchedRow, signals: &StopSignals) -> RowResult {
        let MatchedRow { row, earlier } = matched;
        if let Some(Earlier { known, changes, .. }) = earlier {
            let has_succeeded = known.last_run().is_some_and(|run| run.status == RunStatus::Succeeded);
            let is_elsewhere = known.folder.is_some() || known.handover().is_some();
            match matched.has_same_key() {
                _ if is_elsewhere || self.is_dry || (has_succeeded && !self.can_be_edited) => {
                    return self.earlier_result(matched);
                }
                false if has_succeeded || (self.can_be_edited && changes.is_some()) => {
                    return self.earlier_result(matched);
                }
                false => return self.go_on(matched, known, signals).await,
                true => {}
            }
        }
        let History { key_version, run: before } = match self.history(row).await {
            Ok(history) => history,
            Err(reply) => return result_of(&reply),
        };
        if let Some(run) = before.clone().filter(|run| self.is_dry && !run.starts_over()) {
            return run.earlier();
        }
        let is_new = before.as_ref().is_none_or(RowRun::starts_over);
        let mut reply = self.start(row, key(row, key_version), is_new, signals).await;
        if let Some(run) = before.as_ref().filter(|_| reply.receipt.code == Some(Code::KeyConflict)) {
            match earlier {
                _ if is_new => reply = self.start(row, key(row, key_version + 1), true, signals).await,
                // Only `--input` or the schema has changed.
                Some(Earlier { known, changes: None, has_unstored_cell: false }) if known.may_have_committed() => {
                    return self.go_on(matched, known, signals).await;
                }
                _ => return RowResult::conflict(&run.id, earlier.as_ref().and_then(|it| it.changes.as_ref())),
            }
        }
        result_after(before.as_ref(), &reply)
    }

    /// Finishes the run that has the row under another key or with other input, if that can be done.
    async fn go_on(&self, matched: &MatchedRow, known: &KnownRow, signals: &StopSignals) -> RowResult {
        let mut reply = self.start(&matched.row, known.key.clone(), false, signals).await;
        if let Some(run) = known.run.as_ref().filter(|_| reply.receipt.code == Some(Code::KeyConflict)) {
            let resume = Map::from_iter([("action".into(), "resume".into()), ("id".into(), run.id.as_str().into())]);
            reply = self.follow(&matched.row, self.link.call("run", resume), signals).await;
        }
        match run_in(&reply) {
            None if reply.receipt.code != Some(Code::HostLost) => self.earlier_result(matched),
            _ => result_after(known.run.as_ref(), &reply),
        }
    }

    /// Gives the run's final status. `is_new`: the run will start from its first step.
    async fn start(&self, row: &Row, key: String, is_new: bool, signals: &StopSignals) -> Reply {
        let memory = Memory { link: self.link, program: self.program };
        if is_new
            && !self.is_dry
            && let Err(error) = memory.note([Ok((key.clone(), self.note.clone()))]).await
        {
            return Reply::of_error("run", &error);
        }
        self.follow(row, self.link.start_run(self.program, row.input.clone(), Some(key), self.is_dry), signals).await
    }

    async fn follow(&self, row: &Row, call: (CallId, impl Future<Output = Reply>), signals: &StopSignals) -> Reply {
        // Nobody who has pressed Ctrl-C is about to approve.
        let give_up = GiveUp { while_running: &signals.halt, while_waiting: &signals.drain };
        let tell = |question: &str| self.bar.say(&format!("row {}: {question}", row.number));
        self.link.stop_run(self.link.follow_run(call, give_up, tell).await, |_| {}).await
    }

    /// The row's latest run.
    async fn history(&self, row: &Row) -> Result<History, Box<Reply>> {
        let mut history = History::default();
        for key_version in 0.. {
            let keys = vec![key(row, key_version)];
            let reply = self.link.admin(AdminCommand::Keys { program: self.program.into(), keys }).await;
            let Some(runs) = &reply.receipt.evidence.runs_by_key else { return Err(reply.into()) };
            let Some(run) = runs.values().next().map(RowRun::from) else { break };
            let may_have_next = self.can_be_edited && run.starts_over();
            history = History { key_version, run: Some(run) };
            if !may_have_next {
                break;
            }
        }
        Ok(history)
    }
}

fn result_after(before: Option<&RowRun>, reply: &Reply) -> RowResult {
    let now = run_in(reply);
    RowResult {
        is_earlier: before.zip(now).is_some_and(|(before, now)| now.ended.is_some() && before.ended == now.ended),
        // Asking the site again about a run that was already uncertain is no new failure.
        is_exempt: before.is_some_and(|before| before.status == RunStatus::Uncertain),
        ..result_of(reply)
    }
}

fn key(row: &Row, key_version: u32) -> String {
    if key_version == 0 { row.key.clone() } else { format!("{}.{key_version}", row.key) }
}

fn run_in(reply: &Reply) -> Option<RowRun> {
    reply.receipt.evidence.program_run().map(RowRun::from)
}

fn result_of(reply: &Reply) -> RowResult {
    let receipt = &reply.receipt;
    if let Some(row_result) = run_in(reply).map(RowRun::row_result) {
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
