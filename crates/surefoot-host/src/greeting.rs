//! What a client must know before it does anything: what is unsettled, what was lost, and which tasks are waiting.

use std::sync::atomic::Ordering;

use surefoot_core::encode::{Encoder, clip};
use surefoot_core::fault::Fault;
use surefoot_journal::{HOLD_MS, RunRecord};

use crate::broker::once;
use crate::call::Caller;
use crate::{ledger, tasks};

const MAX_UNSETTLED: usize = 5;
const MAX_TASKS: usize = 3;
const RUNS_SEARCHED: usize = 20;

/// Empty but for a client's first reply, and the one after a reply that it missed.
pub async fn lines(caller: &Caller<'_>) -> Vec<String> {
    let session = caller.session;
    if session.is_greeted.swap(true, Ordering::Relaxed) {
        return Vec::new();
    }
    let mut lines = once::unsettled(caller, MAX_UNSETTLED).await.unwrap_or_else(|fault| vec![fault.message]);
    let is_returning = session.is_returning.swap(false, Ordering::Relaxed);
    // As a notice, it waits for a reply that is read.
    caller
        .host
        .tabs
        .take_lost(&caller.settings.project_key(), is_returning)
        .into_iter()
        .for_each(|lost| session.tell(lost));
    lines.extend(caller.host.secrets.trouble());
    lines.extend(left_open(caller).await.unwrap_or_default());
    lines
}

/// The last day's tasks that no connected client is working in.
async fn left_open(caller: &Caller<'_>) -> Result<Vec<String>, Fault> {
    let project = caller.settings.project_key();
    let runs = caller.host.ledger.with(move |journal| journal.runs(&project, RUNS_SEARCHED)).await?;
    let is_left = |run: &&RunRecord| {
        run.status.is_open() && ledger::now() - run.began < HOLD_MS && !tasks::is_attended(caller, run.id)
    };
    let line = |run: &RunRecord| {
        let (id, goal) = (run.id, Encoder::default().quote(&clip(&run.goal, 100)));
        format!("Task r{id} {goal} was left open. Pass task \"r{id}\" to go on with it, under its guard.")
    };
    Ok(runs.iter().filter(is_left).take(MAX_TASKS).map(line).collect())
}
