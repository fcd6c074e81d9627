//! A person points at an element in the live picture, and tells the tab's agent about it.

use std::sync::Arc;

use serde_json::{Map, json};
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::receipt::{Outcome, Receipt};
use surefoot_core::tool::values::{ImageType, Scale};
use surefoot_core::tool::{Tool, ToolCall};

use super::messages::SpotInfo;
use crate::action::call::Call;
use crate::action::handlers::ReadHandler;
use crate::api::catalog;
use crate::api::host::Host;
use crate::result::ToolResult;
use crate::result::explain::invalid;
use crate::services::{takeover, targets};
use crate::state::caller::Caller;
use crate::state::tab::Tab;
use crate::tools::inspect::Inspect;

const TOOL: &str = "point";
const MAX_NOTE_BYTES: usize = 2000;

pub async fn spot(tab: &Tab, x: f64, y: f64) -> Result<Option<SpotInfo>, ToolError> {
    let spot = tab.page.person.spot_at((x, y)).await.map_err(|error| tab.explain(&error))?;
    Ok(spot.map(|spot| SpotInfo::of(tab, spot)))
}

/// Keeps the element's ref, picture and inspection, and the note, for the agent's next reply.
pub async fn point(
    host: &Host,
    caller: &Caller<'_>,
    tab: &Arc<Tab>,
    target: &str,
    note: &str,
) -> Result<(), ToolError> {
    let Host { state, services, .. } = host;
    if note.len() > MAX_NOTE_BYTES {
        return Err(invalid("the note is over 2,000 bytes long. Shorten it."));
    }
    if state.tasks.is_run_at_work_in(tab) {
        return Err(ToolError::refused(Code::TabInUse, "a program is at work in this tab, and reads no notes."));
    }
    let element = targets::resolve(tab, target).await?;
    let line = tab.page.elements.line(element).await.map_err(|error| tab.explain(&error))?;
    takeover::learn_passwords(tab).await;
    let encoder = tab.encoder();
    let summary = format!("a person pointed at {} in {}", line.label(&encoder), tab.name());
    let note = encoder.redact(note.trim()).into_owned();

    // The note has a line of its own, which no text of a page can start.
    let mut result = ToolResult::read(TOOL, "");
    result.note(format!("From the console, {summary}."));
    result.note(match note.as_str() {
        "" => "They wrote no note.".into(),
        note => format!("Their note: {}", encoder.quote(note)),
    });
    result.output.extend(inspect(host, caller, tab, target).await.output);
    let picture = tab.page.screenshot(Some(element), false, ImageType::Png, Scale::default(), true).await;
    result.images.extend(picture.ok().and_then(|capture| capture.inline));
    result.add_evidence("target", target);
    result.add_evidence("note", note.as_str());
    services.console.keep_pointed(tab, result);
    takeover::answer_request(tab, true);

    let url = Some(clip(&encoder.redact(&tab.page.status().url), 2000).into_owned());
    let receipt = Receipt::new(TOOL, Outcome::Verified, summary);
    let receipt = Receipt { tab: Some(tab.name()), url, profile: Some(tab.profile.name.clone()), ..receipt };
    state.journal.insert_person_action(&tab.project(), tab.task_id(), receipt, json!({ "note": note })).await;
    Ok(())
}

async fn inspect(host: &Host, caller: &Caller<'_>, tab: &Tab, target: &str) -> ToolResult {
    let arguments = Map::from_iter([("target".into(), target.into())]);
    let inspected = async {
        let request = ToolCall::parse(catalog::all(), Inspect::DEFINITION.name, arguments)?;
        let tool: Inspect = request.typed()?;
        tool.read(&Call::new(&host.state, &host.services, caller, request), tab).await
    };
    inspected
        .await
        .unwrap_or_else(|error| ToolResult::saying(TOOL, format!("It could not be inspected: {}", error.message)))
}
