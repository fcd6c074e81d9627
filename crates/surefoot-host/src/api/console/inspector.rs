//! A tab's page tools, for a person to look at and try.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde_json::{Map, Value};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::lint;
use surefoot_core::tool::ToolCall;

use super::messages::{OfferedTool, PageTools};
use crate::action::broker;
use crate::action::call::Call;
use crate::result::{BUDGET_BYTES, ToolResult};
use crate::services::Services;
use crate::services::sites::survey;
use crate::state::State;
use crate::state::caller::Caller;
use crate::state::tab::{Tab, TabContext};
use crate::tools::page_tool::CallPageTool;

pub async fn tools(tab: &Tab) -> Result<PageTools, ToolError> {
    let (surveyed, encoder) = survey::read(tab, true).await?;
    let tools = tab
        .page
        .tools
        .list()
        .into_iter()
        .map(|tool| OfferedTool { full_name: tool.full_name.clone(), offer: survey::offer(tool) })
        .collect();
    let lint = tokio::task::spawn_blocking(move || lint::lint(&surveyed, &[], &encoder)).await.unwrap_or_default();
    Ok(PageTools { tools, lint })
}

/// The call goes through the broker, and into the journal, as an agent's does.
pub async fn call(
    state: &State,
    services: &Services,
    caller: &Caller<'_>,
    tab: Arc<Tab>,
    name: String,
    input: Map<String, Value>,
) -> Result<ToolResult, ToolError> {
    if state.tasks.is_run_at_work_in(&tab) && tab.takeover().is_none() {
        return Err(ToolError::refused(Code::TabInUse, "a run is at work in this tab. Take the tab over first."));
    }
    let tool = CallPageTool { name: Some(name), input: Some(input), find: None };
    let call = Call {
        budget: BUDGET_BYTES * 10,
        shows_page: false,
        ..Call::new(state, services, caller, ToolCall::of(&tool))
    };
    // The person has the definition in front of them.
    call.with_view(&tab, |view| view.tools = tab.page.tools.list());
    let result = broker::perform_in(&call, &TabContext { tab: Arc::clone(&tab), task: None }, &tool, None).await?;
    if result.receipt.id.is_some() {
        tab.tell(format!("From the console, a person did this in {}: {}", tab.name(), result.receipt.headline()));
    }
    let pending = std::mem::take(&mut *caller.pending_acks.lock());
    for ack in &pending {
        ack.has_arrived.store(true, Ordering::Relaxed);
    }
    let ids: Vec<u64> = pending.iter().map(|ack| ack.id).collect();
    _ = state.journal.with(move |journal| journal.acknowledge(&ids)).await;
    Ok(result)
}
