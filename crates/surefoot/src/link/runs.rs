//! What front ends ask about programs and their runs.

use std::sync::atomic::Ordering;

use serde_json::{Map, Value, json};
use surefoot_core::program::order::Order;
use surefoot_core::receipt::Reply;

use super::Link;
use crate::wire::{self, CallId, ToHost};

impl Link {
    pub async fn order(&self, order: Order) -> Reply {
        self.send_order(order).1.await
    }

    /// As [`Link::call`]. The MCP server uses it only to pass a person's answer on.
    pub fn send_order(&self, order: Order) -> (CallId, impl Future<Output = Reply> + use<'_>) {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        (id, self.ask(id, "run".into(), wire::encode(&ToHost::Order { id, order })))
    }

    /// Gives the host's last word on the run.
    pub async fn stop_run(&self, run: String) -> Reply {
        let stop = Map::from_iter([("action".into(), "stop".into()), ("id".into(), run.as_str().into())]);
        self.call("run", stop).1.await;
        self.order(Order::Wait { run, past_approval: true }).await
    }

    /// The reply's evidence `run` says how the run stands. If it has not ended, [`Order::Wait`] waits on.
    pub fn start_run(
        &self,
        program: &str,
        input: Map<String, Value>,
        key: Option<String>,
        is_dry: bool,
    ) -> (CallId, impl Future<Output = Reply> + use<'_>) {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let request = if is_dry {
            ToHost::Order { id, order: Order::DryRun { program: program.into(), input } }
        } else {
            let arguments = json!({ "action": "start", "program": program, "input": input, "idempotencyKey": key });
            ToHost::Call { id, tool: "run".into(), arguments: arguments.as_object().cloned().unwrap_or_default() }
        };
        (id, self.ask(id, "run".into(), wire::encode(&request)))
    }
}
