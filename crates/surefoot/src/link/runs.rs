//! What front ends ask about programs and their runs.

use std::sync::atomic::Ordering;

use serde_json::{Map, Value, json};
use surefoot_core::admin::AdminCommand;
use surefoot_core::status::RunStatus;
use surefoot_host::Reply;
use tokio_util::sync::CancellationToken;

use super::Link;
use crate::wire::{self, CallId, ToHost};

/// When to stop following a run that has not ended.
pub struct GiveUp<'a> {
    pub while_running: &'a CancellationToken,
    /// For a person.
    pub while_waiting: &'a CancellationToken,
}

/// Its id, and whether it waits for a person.
fn open_run(reply: &Reply) -> Option<(String, bool)> {
    let run = reply.receipt.evidence.run.as_ref().filter(|run| run.status().is_open())?;
    Some((run.id().to_owned(), run.status() == RunStatus::Waiting))
}

impl Link {
    /// Waits for the run that a call is about, and says how it stands then. `tell` gets each question for a person.
    pub async fn follow_run(
        &self,
        (id, first): (CallId, impl Future<Output = Reply>),
        give_up: GiveUp<'_>,
        tell: impl Fn(&str),
    ) -> Reply {
        let mut reply = self.answered(id, first, give_up.while_running).await;
        let mut was_waiting = false;
        while let Some((run, is_waiting)) = open_run(&reply) {
            let end = if is_waiting { give_up.while_waiting } else { give_up.while_running };
            if end.is_cancelled() {
                break;
            }
            if is_waiting && !was_waiting {
                tell(&reply.body());
            }
            was_waiting = is_waiting;
            let (id, next) = self.send_admin(AdminCommand::Wait { run, past_approval: is_waiting });
            reply = self.answered(id, next, end).await;
        }
        reply
    }

    /// A call that is cancelled still says how its run stands.
    async fn answered(&self, id: CallId, reply: impl Future<Output = Reply>, end: &CancellationToken) -> Reply {
        let mut reply = std::pin::pin!(reply);
        if let Some(reply) = end.run_until_cancelled(&mut reply).await {
            return reply;
        }
        self.cancel(id);
        reply.await
    }

    /// Stops the reply's run unless it has ended, and gives its final status. `tell` gets its id first.
    pub async fn stop_run(&self, reply: Reply, tell: impl FnOnce(&str)) -> Reply {
        let Some((run, _)) = open_run(&reply) else { return reply };
        tell(&run);
        let stop = Map::from_iter([("action".into(), "stop".into()), ("id".into(), run.as_str().into())]);
        self.call("run", stop).1.await;
        self.admin(AdminCommand::Wait { run, past_approval: true }).await
    }

    /// The reply's evidence `run` says how the run stands. If it has not ended, [`AdminCommand::Wait`] keeps waiting.
    pub fn start_run(
        &self,
        program: &str,
        input: Map<String, Value>,
        key: Option<String>,
        is_dry: bool,
    ) -> (CallId, impl Future<Output = Reply> + use<'_>) {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let request = if is_dry {
            ToHost::Admin { id, command: AdminCommand::DryRun { program: program.into(), input } }
        } else {
            let arguments = json!({ "action": "start", "program": program, "input": input, "idempotencyKey": key });
            let arguments = arguments.as_object().cloned().unwrap_or_default();
            ToHost::Call { id, tool: "run".into(), arguments, spent_seconds: 0 }
        };
        (id, self.ask(id, "run".into(), wire::encode(&request)))
    }
}
