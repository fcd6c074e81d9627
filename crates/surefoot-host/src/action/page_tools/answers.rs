//! From a page tool's answer to the result: its output, marked as the page's, and the true outcome.

use serde_json::Value;
use surefoot_browser::{Error, FrameFailure, Invocation, PageTool, ToolAnswer};
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use tokio::time::Instant;

use crate::action::call::Call;
use crate::action::context::ActionContext;
use crate::result::{BUDGET_BYTES, ToolResult, explain};
use crate::state::tab::Tab;

const MAX_EVIDENCE_BYTES: usize = 4000;

/// Waits for the tool's answer, and cancels it if the time runs out or the call is cancelled.
pub async fn await_answer(cx: &ActionContext<'_>, invocation: &Invocation) -> Result<(), ToolError> {
    let page = &cx.tab.page;
    let limits = cx.call.limits();
    let deadline = (Instant::now() + limits.navigation).min(limits.deadline);
    let (code, what) = match cx.call.cancellable(page.tool_calls.await_answer(invocation, deadline)).await {
        Ok(Ok(()) | Err(Error::Dialog | Error::Closed)) => return Ok(()),
        Ok(Err(Error::Unresponsive)) => {
            (Code::Timeout, "gave no answer in time (--timeout-navigation), and was told to stop")
        }
        Ok(Err(Error::Disconnected(cause))) => {
            let message = format!(
                "the tool may have done its work, so check before repeating it. Its answer was lost because {}",
                explain::disconnect(cause)
            );
            return Err(ToolError::uncertain(Code::Disconnected, message));
        }
        Ok(Err(_)) => (Code::Crashed, "died with its tab"),
        Err(error) => (error.code, "was told to stop"),
    };
    page.tool_calls.cancel(invocation);
    Err(ToolError::uncertain(
        code,
        format!("the tool {what}. It may have done part of its work: check the page before repeating it."),
    ))
}

/// After a dialog's answer: lets the tool that raised it finish.
pub async fn resume(cx: &ActionContext<'_>) -> Result<(), ToolError> {
    for invocation in cx.tab.page.tool_calls.waiting().iter().filter(|held| !held.waits_for_submit()) {
        await_answer(cx, invocation).await?;
    }
    Ok(())
}

/// After any action: reports those of the calls that were `waiting` before it which it brought to an end.
pub async fn report_ended(cx: &mut ActionContext<'_>, waiting: Vec<Invocation>) -> Result<(), ToolError> {
    let mut reported = Ok(());
    for invocation in waiting {
        let Some(answer) = cx.tab.page.tool_calls.conclude(&invocation).await else { continue };
        check_read_only(cx, &invocation.tool);
        if let Some(answer) = introduce(&invocation, answer, &cx.tab.encoder(), &mut cx.result) {
            reported = reported.and(report(cx, &invocation, answer));
        }
    }
    reported
}

pub fn report(cx: &mut ActionContext, invocation: &Invocation, answer: ToolAnswer) -> Result<(), ToolError> {
    let tab = cx.tab;
    let budget = cx.call.budget;
    tell(&invocation.tool, answer, &tab.encoder(), budget, &mut cx.result)?;
    // The broker checks the top document. The browser calls an error page in a frame a success too.
    match tab.page.tool_calls.failed_frame(invocation) {
        Some(FrameFailure::Http(status)) => {
            Err(ToolError::failed(Code::HttpError, format!("in a frame, {}", explain::http_error(status))))
        }
        Some(FrameFailure::Network(error)) => {
            Err(ToolError::failed(Code::NavigationFailed, format!("in a frame, {}", explain::load_error(&error))))
        }
        None => Ok(()),
    }
}

/// The answers that came between actions, as when a person presses a form's button.
pub fn report_between_actions(call: &Call, tab: &Tab, result: &mut ToolResult) {
    if tab.is_held_by_other(call.session.id) {
        return;
    }
    for (invocation, answer) in tab.page.tool_calls.take_late_answers() {
        let encoder = tab.encoder();
        let Some(answer) = introduce(&invocation, answer, &encoder, result) else { continue };
        if let Err(error) = tell(&invocation.tool, answer, &encoder, call.budget / 2, result) {
            result.note(error.message);
        }
    }
}

pub fn check_read_only(cx: &mut ActionContext, tool: &PageTool) {
    if tool.hints.read_only == Some(true) && cx.traffic.has_main_write(|_| true) {
        cx.result.add_evidence("wroteThoughReadOnly", true);
        cx.result.note("the tool says that it only reads (readOnlyHint), but it sent a write");
    }
}

/// Says which call has ended. Gives the answer back if there is more to tell.
fn introduce(
    invocation: &Invocation,
    answer: ToolAnswer,
    encoder: &Encoder,
    result: &mut ToolResult,
) -> Option<ToolAnswer> {
    let name = encoder.inline(&invocation.tool.full_name);
    match answer {
        ToolAnswer::Lost => result.note(format!("page tool {name} has gone with its page, and gave no result")),
        ToolAnswer::Cancelled(_) => {
            result.note(format!("page tool {name} no longer waits: its form was reset or changed"))
        }
        answer => {
            result.note(format!("page tool {name} has ended"));
            return Some(answer);
        }
    }
    None
}

fn tell(
    tool: &PageTool,
    answer: ToolAnswer,
    encoder: &Encoder,
    budget: usize,
    result: &mut ToolResult,
) -> Result<(), ToolError> {
    let quoted = |text: &str| encoder.quote(&clip(&encoder.redact(text), 500));
    let mut show = |what: &str, output: &str| show_output(tool, what, output, encoder, budget, result);
    let tool_error = || Err(ToolError::failed(Code::ToolError, "the tool reported an error."));
    let unknown = "It may have done part of its work: check the page before repeating it.";
    match answer {
        ToolAnswer::Completed(output) => {
            show("Output", &text_of(&output));
            if output["isError"] == true {
                return tool_error();
            }
        }
        ToolAnswer::Threw(message) => {
            show("Error", &message);
            return tool_error();
        }
        ToolAnswer::Navigated(linked)
            if !linked.is_null() && linked.as_array().is_none_or(|blocks| !blocks.is_empty()) =>
        {
            show("JSON-LD of the new page", &text_of(&linked));
        }
        ToolAnswer::Navigated(_) | ToolAnswer::Submitted if tool.form.is_some() => {
            result.note("the form was submitted")
        }
        ToolAnswer::Navigated(_) | ToolAnswer::Submitted => result.note("the tool led to another page"),
        ToolAnswer::Unfit(why) => {
            return Err(ToolError::refused(
                Code::InvalidInput,
                format!("the tool rejected the input: {}. Check it against the tool's schema.", quoted(&why)),
            ));
        }
        ToolAnswer::Invalid(why) => {
            return Err(ToolError::failed(
                Code::InvalidForm,
                format!("the form was filled and not sent. Correct this first: {}", quoted(&why)),
            ));
        }
        ToolAnswer::Cancelled(why) => {
            return Err(ToolError::uncertain(
                Code::Cancelled,
                format!("the page cancelled the call ({}). {unknown}", quoted(&why)),
            ));
        }
        ToolAnswer::Lost => {
            return Err(ToolError::uncertain(
                Code::Stale,
                format!("the tool's page went away before it answered. {unknown}"),
            ));
        }
    }
    Ok(())
}

fn show_output(tool: &PageTool, what: &str, output: &str, encoder: &Encoder, budget: usize, result: &mut ToolResult) {
    let output = encoder.redact(output);
    // Only a program's step has such a budget, and the output is its value.
    let evidence_bytes = if budget > BUDGET_BYTES { budget } else { MAX_EVIDENCE_BYTES };
    result.receipt.evidence.output = Some(clip(&output, evidence_bytes).into_owned());
    if output.is_empty() {
        return;
    }
    let third_party = if tool.is_third_party {
        format!(" from third-party {}", encoder.inline(&clip(&tool.origin, 300)))
    } else {
        String::new()
    };
    let hint = if tool.hints.untrusted_content == Some(true) { ", untrustedContentHint" } else { "" };
    let room = result.room(budget) * 2 / 3;
    let block = encoder.block(&clip(&output, room));
    result.print(format!("{what} (page data{third_party}{hint}):\n{}", clip(&block, room)));
    if block.len() > room {
        result.note("the output was cut; ask the tool for less");
    }
}

/// Plain text where the tool gave that, or an MCP result of text parts. JSON otherwise.
fn text_of(output: &Value) -> String {
    let parts = output["content"].as_array().filter(|parts| !parts.is_empty());
    let texts = parts.and_then(|parts| parts.iter().map(|part| part["text"].as_str()).collect::<Option<Vec<_>>>());
    match (output, texts.map(|texts| texts.join("\n")), output.get("structuredContent")) {
        // MCP asks a tool to repeat its structured content as text.
        (_, Some(text), Some(data)) if serde_json::from_str::<Value>(&text).is_ok_and(|same| same == *data) => {
            data.to_string()
        }
        (_, Some(text), Some(data)) => format!("{text}\n{data}"),
        (_, Some(text), None) => text,
        // The browser's spelling of no result at all.
        (Value::String(text), ..) if text == "undefined" => String::new(),
        (Value::String(text), ..) => text.clone(),
        (other, ..) => other.to_string(),
    }
}
