//! A tab's page tools, for a person to look at and try.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde_json::{Map, Value, json};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::lint;

use crate::call::Caller;
use crate::draft::Draft;
use crate::sites::inspect;
use crate::tabs::{Place, Tab};
use crate::{broker, show};

pub async fn tools(tab: &Tab) -> Result<Value, Fault> {
    let (survey, encoder) = inspect::read(tab, true).await?;
    let offered = tab.page.tools.list().into_iter().map(|tool| {
        let name = tool.full_name.clone();
        encoder.redact_all(&json!({ "fullName": name, "offer": inspect::offer(tool) }))
    });
    let offered: Vec<Value> = offered.collect();
    let report = tokio::task::spawn_blocking(move || lint::lint(&survey, &[], &encoder)).await.unwrap_or_default();
    Ok(json!({ "tools": offered, "lint": report }))
}

/// It goes through the broker, and into the journal, as an agent's call does.
pub async fn call(caller: &Caller<'_>, tab: Arc<Tab>, name: String, input: Map<String, Value>) -> Result<Draft, Fault> {
    let task = tab.state.lock().holder.and_then(|holder| holder.task);
    let is_in_run = task.is_some_and(|id| caller.host.tasks.lock().get(&id).is_some_and(|task| task.run.is_at_work()));
    if is_in_run && tab.taking().is_none() {
        return Err(Fault::refused(Code::TabInUse, "a run is at work in this tab. Take the tab over first."));
    }
    let call = super::call_of(caller, "page_tool", json!({ "name": name, "input": input }))?;
    // The person has the definition in front of them.
    show::with_view(&call, &tab, |view| view.tools = tab.page.tools.list());
    let draft = broker::run_in(&call, &Place { tab: Arc::clone(&tab), task: None }, None).await?;
    if draft.receipt.id.is_some() {
        tab.tell(format!("From the console, a person did this in {}: {}", tab.name(), draft.receipt.verdict()));
    }
    let parcels = std::mem::take(&mut *caller.parcels.lock());
    parcels.iter().for_each(|parcel| parcel.has_arrived.store(true, Ordering::Relaxed));
    let ids: Vec<u64> = parcels.iter().map(|parcel| parcel.id).collect();
    _ = caller.host.ledger.with(move |journal| journal.acknowledge(&ids)).await;
    Ok(draft)
}
