//! What a client must know before it does anything: what is unsettled, what was lost, and which tasks are waiting.

use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::ToolError;
use surefoot_journal::{HOLD_MS, RunRow};

use crate::action::at_most_once;
use crate::services::secrets::Secrets;
use crate::state::State;
use crate::state::caller::Caller;
use crate::support::clock;

const MAX_UNSETTLED: usize = 5;
const MAX_TASKS: usize = 3;
const RUNS_SEARCHED: usize = 20;

/// Empty but for a client's first reply, and the one after a reply that it missed.
pub async fn lines(state: &State, secrets: &Secrets, caller: &Caller<'_>) -> Vec<String> {
    let session = caller.session;
    if !session.take_greeting() {
        return Vec::new();
    }
    let project = caller.settings.project_key();
    let mut lines = at_most_once::unsettled(state, project.clone(), MAX_UNSETTLED)
        .await
        .unwrap_or_else(|error| vec![error.message]);
    // As a notice, this waits for a reply that is read.
    if let Some(lost) = state.tabs.take_lost(&project, session.take_had_earlier_host()) {
        session.tell(lost);
    }
    lines.extend(secrets.load_error());
    lines.extend(left_open(state, project).await.unwrap_or_default());
    lines
}

/// The last day's tasks that no connected client is working in.
async fn left_open(state: &State, project: String) -> Result<Vec<String>, ToolError> {
    let runs = state.journal.with(move |journal| journal.runs(&project, RUNS_SEARCHED)).await?;
    let is_left = |run: &&RunRow| {
        run.status.is_open()
            && clock::now() - run.began < HOLD_MS
            && !state.tasks.get(run.id).is_some_and(|task| task.is_attended())
    };
    let line = |run: &RunRow| {
        let id = run.id;
        let goal = Encoder::default().quote(&clip(&run.goal, 100));
        format!("Task r{id} {goal} was left open. Pass task \"r{id}\" to go on with it, under its guard.")
    };
    Ok(runs.iter().filter(is_left).take(MAX_TASKS).map(line).collect())
}
