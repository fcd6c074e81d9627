//! The tasks extension of MCP. A task id is a receipt's or a run's id, and all that is said of it comes from the
//! journal, so it resolves on any connection and any later host.

use rmcp::ErrorData;
use rmcp::model::{CreateTaskResult, DetailedTask, Task, TaskPayload, TaskStatus};
use serde_json::Map;
use surefoot_core::error::Code;
use surefoot_core::receipt::{Outcome, Receipt, RunOrTask, WriteState};
use surefoot_core::status::RunStatus;
use surefoot_host::{Reply, Section};

use super::present;
use crate::link::Link;

/// The journal keeps everything for at least this long.
const TTL_MS: u64 = 30 * 24 * 60 * 60 * 1000;
const POLL_INTERVAL_MS: u64 = 500;

/// Whether all that a reply has to say is that its write has no answer yet, or that its run is going on.
///
/// A dialog or a notice is for the model to read now, and a task would keep it back.
pub fn is_unfinished(reply: &Reply) -> bool {
    reply.receipt.outcome == Outcome::Uncertain
        && match &reply.receipt.evidence.run {
            // That a person has to approve is for the model to pass on.
            Some(run) => run.status() == RunStatus::Running,
            None => reply.receipt.writes.iter().any(|write| write.state == WriteState::Pending && !write.is_held()),
        }
        && reply.lines(Section::Modal).is_empty()
        && reply.lines(Section::Events).is_empty()
}

/// The task that stands in for such a reply, if the journal has its receipt.
pub async fn hand_over(link: &Link, reply: &Reply) -> Option<CreateTaskResult> {
    let run = reply.receipt.evidence.run.as_ref().map(RunOrTask::id);
    Some(CreateTaskResult::new(get(link, run.or(reply.receipt.id.as_deref())?).await.ok()?.task))
}

pub async fn get(link: &Link, id: &str) -> Result<DetailedTask, ErrorData> {
    let status = checked(link.poll(id).await)?;
    let evidence = &status.receipt.evidence;
    let (began, ended, payload) = match &evidence.run {
        Some(RunOrTask::Run(run)) => (&run.began, &run.ended, of_run(&status, run.status, run.code)),
        Some(RunOrTask::Task(task)) => (&task.began, &task.ended, of_run(&status, task.status, None)),
        None => (&evidence.began, &None, late_reply(&status).map_or(Ok(TaskPayload::Working), completed)),
    };
    let payload = payload
        .map_err(|error| ErrorData::internal_error(format!("the host's answer is unreadable: {error}"), None))?;
    let began = began.as_deref().unwrap_or_default();
    let task = Task::new(id, TaskStatus::Working, began, ended.as_deref().unwrap_or(began))
        .with_status_message(status.lines(Section::Result).first().cloned().unwrap_or_default())
        .with_ttl_ms(TTL_MS)
        .with_poll_interval_ms(POLL_INTERVAL_MS);
    Ok(DetailedTask::new(task, payload))
}

/// Stops a run. A write that has left cannot be called back, so its task goes on to its true end.
pub async fn cancel(link: &Link, id: &str) -> Result<(), ErrorData> {
    if checked(link.poll(id).await)?.receipt.evidence.run.is_none() {
        return Ok(());
    }
    let arguments = Map::from_iter([("action".into(), "stop".into()), ("id".into(), id.into())]);
    let reply = link.call("run", arguments).1.await;
    let has_ended = reply.receipt.code == Some(Code::TaskEnded);
    if has_ended || reply.receipt.evidence.run.is_some() { Ok(()) } else { checked(reply).map(drop) }
}

fn checked(reply: Reply) -> Result<Reply, ErrorData> {
    match reply.receipt.code {
        None => Ok(reply),
        Some(Code::NotFound) => Err(ErrorData::invalid_params(reply.receipt.summary, None)),
        Some(_) => Err(ErrorData::internal_error(reply.receipt.summary, None)),
    }
}

fn of_run(reply: &Reply, status: RunStatus, code: Option<Code>) -> serde_json::Result<TaskPayload> {
    let outcome = match status {
        RunStatus::Running | RunStatus::Waiting => return Ok(TaskPayload::Working),
        RunStatus::Stopped => return Ok(TaskPayload::Cancelled),
        RunStatus::Succeeded => Outcome::Verified,
        RunStatus::Failed => Outcome::Failed,
        RunStatus::Uncertain => Outcome::Uncertain,
    };
    completed(reply.clone().with_receipt(Receipt { outcome, code, ..reply.receipt.clone() }))
}

/// The action's reply as it would be now. `None` while its writes have no answer.
fn late_reply(status: &Reply) -> Option<Reply> {
    let evidence = &status.receipt.evidence;
    let receipt = evidence.receipt.clone().filter(|_| evidence.is_running != Some(true))?;
    let advice = "- browser_snapshot shows the page as it is now".to_owned();
    Some(status.clone().edit_lines(Section::Result, |lines| lines.push(advice)).with_receipt(*receipt))
}

/// For an action whose writes have just been answered, which the journal hears a moment later.
pub async fn ended(link: &Link, id: &str) -> Option<Reply> {
    for _ in 0..20 {
        if let Some(reply) = late_reply(&checked(link.poll(id).await).ok()?) {
            return Some(reply);
        }
        tokio::time::sleep(std::time::Duration::from_millis(POLL_INTERVAL_MS / 5)).await;
    }
    None
}

fn completed(reply: Reply) -> serde_json::Result<TaskPayload> {
    let result = serde_json::to_value(present(reply))?;
    Ok(TaskPayload::Completed { result: serde_json::from_value(result)? })
}
