//! batch: several calls, one reply.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use surefoot_core::error::ToolError;
use surefoot_core::receipt::{Outcome, Receipt};
use surefoot_core::settings::Settings;
use surefoot_core::tool::{Definition, StepValue, Tool, ToolCall, ToolKind};

use super::{HostHandler, batch_entry};
use crate::action::call::Call;
use crate::api::catalog;
use crate::programs::run::runner::Runner;
use crate::result::ToolResult;
use crate::result::explain::invalid;

const MAX_CALLS: usize = 50;
const MAX_CALLS_WITH_REPEATS: usize = 200;
/// A longer batch has no line for a call that went as asked and has nothing to tell.
const MAX_CALLS_LISTED: usize = 2;
const MIN_STEP_BYTES: usize = 1000;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Batch {
    /// At most 50 calls, run in order. Each is {"name": TOOL, "arguments": {…}}, or in short {"click": "e5"}: a tool's
    /// name without browser_, with its first argument, a list of its first arguments, or all of them by name. Other
    /// arguments may stand beside that. "times" repeats a call, up to 200 times in all.
    pub calls: Vec<Map<String, Value>>,
}

impl Tool for Batch {
    const DEFINITION: Definition = Definition {
        command: Some("batch"),
        positionals: &["calls"],
        examples: &[r#"batch '[{"type":["e5","kettle"]},{"click":"text=Search","find":"total"}]'"#],
        ..Definition::new::<Self>(
            "batch",
            ToolKind::HostAct,
            "Call tools in order, in one turn, across pages and dialogs. At the first error it stops and shows the page. \
             calls: [{\"click\":\"e5\"},{\"type\":[\"e6\",\"hi\"],\"submit\":true},{\"click\":\"text=Next\",\"times\":3,\"find\":\"total\"}]. \
             Give find only where you need to read.",
        )
    };
}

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
            let mut next = catalog::run(&inner, runner).await;
            next.has_headline &=
                count <= MAX_CALLS_LISTED || shows_page || next.receipt.outcome.is_error() || !next.output.is_empty();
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
            return Err(invalid(format!("calls must have 1 to {MAX_CALLS} entries.")));
        }
        let mut requests = Vec::new();
        for (index, entry) in self.calls.iter().enumerate() {
            let (request, times) = batch_entry::parse(entry.clone(), settings).map_err(|error| ToolError {
                message: format!("call {}: {} Nothing was run.", index + 1, error.message),
                ..error
            })?;
            if times > MAX_CALLS_WITH_REPEATS - requests.len() {
                return Err(invalid(format!(
                    "counting repeats, the batch has over {MAX_CALLS_WITH_REPEATS} calls. Split it, or lower times."
                )));
            }
            let mut unsearched = request.clone();
            unsearched.view.find = None;
            requests.extend(std::iter::repeat_n(unsearched, times - 1));
            requests.push(request);
        }
        Ok(requests)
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
