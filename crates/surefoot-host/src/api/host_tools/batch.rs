//! batch: several calls, one reply.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::receipt::{Outcome, Receipt};
use surefoot_core::settings::Settings;
use surefoot_core::tool::{Definition, StepValue, Tool, ToolCall, ToolKind};

use super::HostHandler;
use crate::action::call::Call;
use crate::api::catalog;
use crate::programs::run::runner::Runner;
use crate::result::ToolResult;
use crate::result::explain::invalid;
use crate::state::task::parse_condition;

const MAX_CALLS: usize = 50;
const MIN_STEP_BYTES: usize = 1000;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct BatchCall {
    /// Any tool but batch, listed or not.
    pub name: String,
    /// That tool's arguments.
    #[serde(default)]
    pub arguments: Map<String, Value>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Batch {
    /// At most 50 calls, run in order.
    pub calls: Vec<BatchCall>,
}

impl Tool for Batch {
    const DEFINITION: Definition = Definition {
        command: Some("batch"),
        positionals: &["calls"],
        examples: &[r#"batch '[{"name":"browser_scroll"},{"name":"browser_find","arguments":{"text":"total"}}]'"#],
        ..Definition::new::<Self>(
            "batch",
            ToolKind::HostAct,
            "Call tools in order, in one turn, across pages and dialogs. At the first error it stops and shows the page.",
        )
    };
}

#[async_trait]
impl HostHandler for Batch {
    async fn run(&self, call: &Call<'_>, runner: &Arc<Runner>) -> Result<ToolResult, ToolError> {
        let requests = self.parse_all(call.settings)?;
        let count = requests.len();
        let changes_page = |request: &ToolCall| {
            matches!(request.definition.kind, ToolKind::Act | ToolKind::Input) || request.behavior.shows_changes
        };
        let last_action = requests.iter().rposition(changes_page);
        // The calls that show something share the budget.
        let mut still_to_show =
            requests.iter().filter(|request| !changes_page(request)).count() + usize::from(last_action.is_some());
        let ends_by_looking = requests.last().is_some_and(|last| last.definition.step_value == StepValue::ReplyText);
        let mut result =
            ToolResult::of(Receipt::new(call.tool(), Outcome::Verified, format!("{count} of {count} calls")));
        let mut receipts = Vec::new();
        let mut snapshot_may_be_stale = false;
        for (index, request) in requests.into_iter().enumerate() {
            let shows_page = !changes_page(&request) || Some(index) == last_action;
            let budget = (result.room(call.budget) / still_to_show.max(1)).max(MIN_STEP_BYTES);
            still_to_show = still_to_show.saturating_sub(usize::from(shows_page));
            let inner = Call {
                budget,
                shows_page,
                is_page_shown_later: ends_by_looking,
                snapshot_may_be_stale,
                ..Call::new(call.state, call.services, call.caller, request)
            };
            let next = catalog::run(&inner, runner).await;
            snapshot_may_be_stale |= !shows_page;
            merge(&mut result.receipt, &next.receipt);
            receipts.push(next.receipt.clone());
            result.append(next);
            if result.receipt.outcome.is_error() {
                let done = if index > 0 { "; those before it were carried out" } else { "" };
                result.receipt.summary = format!("stopped at call {} of {count}{done}", index + 1);
                break;
            }
        }
        result.receipt.evidence.calls = Some(receipts);
        Ok(result)
    }
}

impl Batch {
    /// A mistake in the last call is found before the first one runs.
    fn parse_all(&self, settings: &Settings) -> Result<Vec<ToolCall>, ToolError> {
        if !(1..=MAX_CALLS).contains(&self.calls.len()) {
            return Err(invalid(format!("calls has 1 to {MAX_CALLS} entries.")));
        }
        let parse = |(index, each): (usize, &BatchCall)| {
            each.parse(settings).map_err(|error| ToolError {
                message: format!("call {}: {} Nothing was run.", index + 1, error.message),
                ..error
            })
        };
        self.calls.iter().enumerate().map(parse).collect()
    }
}

impl BatchCall {
    fn parse(&self, settings: &Settings) -> Result<ToolCall, ToolError> {
        let request = ToolCall::parse(catalog::all(), &self.name, self.arguments.clone())?;
        if let Some(why) = request.definition.refusal(settings) {
            return Err(ToolError::refused(Code::NotAllowed, why));
        }
        parse_condition("expect", request.options.expect.as_deref())?;
        if request.definition.name == Batch::DEFINITION.name {
            return Err(invalid("a batch cannot hold another. List its calls in this one."));
        }
        Ok(request)
    }
}

fn merge(batch: &mut Receipt, next: &Receipt) {
    batch.writes.extend(next.writes.iter().cloned());
    if next.outcome != Outcome::Verified {
        // "Refused" promises that nothing was sent.
        let has_sent = next.outcome == Outcome::Refused && !batch.writes.is_empty();
        batch.outcome = if has_sent { Outcome::Failed } else { next.outcome };
        batch.code = next.code;
    }
    if next.tab.is_some() {
        batch.tab = next.tab.clone();
        batch.url = next.url.clone();
        batch.profile = next.profile.clone();
        batch.task = next.task.clone();
    }
}
