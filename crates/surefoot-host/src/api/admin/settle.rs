//! `surefoot settle`: a person has looked on the site, and says whether uncertain work is there.

use surefoot_core::error::{Code, ToolError};
use surefoot_core::evidence::write::main_writes;
use surefoot_core::receipt::{Outcome, Receipt, Write};
use surefoot_core::status::SubmitState;

use crate::programs::run::runner::Runner;
use crate::programs::run::start;
use crate::result::{ToolResult, wording};
use crate::state::State;
use crate::state::caller::Caller;
use crate::support::ids::number_in;

/// `id` is a run's or a receipt's.
pub async fn settle(
    state: &State,
    runner: &Runner,
    caller: &Caller<'_>,
    id: &str,
    is_done: bool,
) -> Result<ToolResult, ToolError> {
    let Some(id) = number_in(id, 'a') else { return start::settle(runner, caller, id, is_done).await };
    let project = caller.settings.project_key();
    let is_followed = state.submits.is_followed(id);
    let found =
        state.journal.with(move |journal| Ok((journal.action(&project, id)?, journal.run_of_action(id)?))).await?;
    let (Some(mut stored), run) = found else {
        return Err(ToolError::refused(
            Code::NotFound,
            format!("this project has no receipt a{id}. `surefoot runs` lists what is unsettled."),
        ));
    };
    let is_held = main_writes(&stored.receipt.writes).any(Write::is_held);
    let obstacle = match (run, stored.submit_state) {
        (Some(run), _) => Some(format!("is a step of a program. Settle its run, r{}", run.row.id)),
        (_, SubmitState::Settled) => Some("is not in doubt, so there is nothing to settle".into()),
        (_, SubmitState::InFlight) => Some("has not ended yet. Wait for its reply".into()),
        _ if is_followed && is_held => {
            Some("has not been sent: it waits for your approval. `surefoot approve` shows it".into())
        }
        _ => None,
    };
    if let Some(obstacle) = obstacle {
        return Err(ToolError::refused(Code::NotAllowed, format!("a{id} {obstacle}.")));
    }
    if state.submits.is_followed(id) {
        state.submits.settled_by_person.lock().insert(id);
    }
    // A submit that is settled as done still blocks an equal one, since the agent may not know that it happened.
    let (outcome, code, finding, submit_state) = match is_done {
        true => (Outcome::Verified, None, "a person found it done", SubmitState::Uncertain),
        false => (Outcome::Failed, stored.receipt.code, "a person found it not done", SubmitState::Settled),
    };
    let summary = format!("{finding}. The first report was: {}", stored.receipt.summary);
    stored.receipt = Receipt { outcome, code, summary, ..stored.receipt };
    let receipt = stored.receipt.clone();
    state.journal.with(move |journal| journal.finish(id, &receipt, submit_state)).await?;
    let mut result = ToolResult::read("settle", format!("a{id}: {finding}"));
    result.print(wording::action_line(&stored));
    result.receipt.evidence.receipt = Some(Box::new(stored.receipt));
    Ok(result)
}
