//! From a tool's answer to the reply: its output, marked as the page's, and the true outcome.

use serde_json::{Map, Value};
use surefoot_browser::{FormState, Invocation, PageTool, Submit, ToolAnswer};
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::readback::{self, Likeness};

use crate::broker::Act;
use crate::call::Call;
use crate::draft::{Draft, Section};
use crate::explain;
use crate::tabs::Tab;

const MAX_EVIDENCE_BYTES: usize = 4000;
const MAX_VALUES_SHOWN: usize = 30;

pub fn report(act: &mut Act, invocation: &Invocation, answer: ToolAnswer) -> Result<(), Fault> {
    let (tab, budget) = (act.tab(), act.call.budget);
    tell(&invocation.tool, answer, &tab.encoder(), budget, &mut act.draft)?;
    // The broker sees to the top document. The browser calls an error page in a frame a success too.
    match tab.page.tool_calls.failed_frame(invocation) {
        Some(surefoot_browser::FrameFailure::Http(status)) => {
            Err(Fault::failed(Code::HttpError, format!("in a frame, {}", explain::http_error(status))))
        }
        Some(surefoot_browser::FrameFailure::Network(name)) => {
            Err(Fault::failed(Code::NavigationFailed, format!("in a frame, {}", explain::load_error(&name))))
        }
        None => Ok(()),
    }
}

/// For a call that an earlier action began.
pub fn report_late(act: &mut Act, invocation: &Invocation, answer: ToolAnswer) -> Result<(), Fault> {
    let Some(answer) = introduce(invocation, answer, &act.tab().encoder(), &mut act.draft) else { return Ok(()) };
    report(act, invocation, answer)
}

/// The answers that came between actions, as when a person presses a form's button.
pub fn tell_answers(call: &Call, tab: &Tab, draft: &mut Draft) {
    if tab.state.lock().holder.is_some_and(|holder| holder.client != call.session.id) {
        return;
    }
    for (invocation, answer) in tab.page.tool_calls.take_late_answers() {
        let encoder = tab.encoder();
        let Some(answer) = introduce(&invocation, answer, &encoder, draft) else { continue };
        if let Err(fault) = tell(&invocation.tool, answer, &encoder, call.budget / 2, draft) {
            draft.note(fault.message);
        }
    }
}

/// Says which call has ended. Gives the answer back if there is more to tell.
fn introduce(invocation: &Invocation, answer: ToolAnswer, encoder: &Encoder, draft: &mut Draft) -> Option<ToolAnswer> {
    let name = encoder.inline(&invocation.tool.full_name);
    match answer {
        ToolAnswer::Lost => draft.note(format!("page tool {name} has gone with its page, and gave no result")),
        ToolAnswer::Cancelled(_) => {
            draft.note(format!("page tool {name} no longer waits: its form was reset or changed"))
        }
        answer => {
            draft.note(format!("page tool {name} has ended"));
            return Some(answer);
        }
    }
    None
}

fn tell(tool: &PageTool, answer: ToolAnswer, encoder: &Encoder, budget: usize, draft: &mut Draft) -> Result<(), Fault> {
    let quoted = |text: &str| encoder.quote(&clip(&encoder.redact(text), 500));
    let mut show = |what: &str, output: &str| show_output(tool, what, output, encoder, budget, draft);
    let tool_error = || Err(Fault::failed(Code::ToolError, "the tool reported an error."));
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
        ToolAnswer::Navigated(_) | ToolAnswer::Submitted if tool.form.is_some() => draft.note("the form was submitted"),
        ToolAnswer::Navigated(_) | ToolAnswer::Submitted => draft.note("the tool led to another page"),
        ToolAnswer::Unfit(why) => {
            return Err(Fault::refused(
                Code::InvalidInput,
                format!("the tool did not take the call: {}. Look at its schema again.", quoted(&why)),
            ));
        }
        ToolAnswer::Invalid(why) => {
            return Err(Fault::failed(
                Code::InvalidForm,
                format!("the form was filled and not sent. Correct this first: {}", quoted(&why)),
            ));
        }
        ToolAnswer::Cancelled(why) => {
            return Err(Fault::uncertain(
                Code::Cancelled,
                format!("the page cancelled the call ({}). {unknown}", quoted(&why)),
            ));
        }
        ToolAnswer::Lost => {
            return Err(Fault::uncertain(
                Code::Stale,
                format!("the tool's page went away before it answered. {unknown}"),
            ));
        }
    }
    Ok(())
}

fn show_output(tool: &PageTool, what: &str, output: &str, encoder: &Encoder, budget: usize, draft: &mut Draft) {
    let output = encoder.redact(output);
    // Only a program's step has such a budget, and the output is its value.
    let evidence_bytes = if budget > crate::draft::BUDGET_BYTES { budget } else { MAX_EVIDENCE_BYTES };
    draft.witness("output", clip(&output, evidence_bytes).into_owned());
    if output.is_empty() {
        return;
    }
    let third_party = if tool.is_third_party {
        format!(" from third-party {}", encoder.inline(&clip(&tool.origin, 300)))
    } else {
        String::new()
    };
    let hint = if tool.hints.untrusted_content == Some(true) { ", untrustedContentHint" } else { "" };
    let room = draft.room(budget) * 2 / 3;
    let block = encoder.block(&clip(&output, room));
    draft.add(Section::Result, format!("{what} (page data{third_party}{hint}):\n{}", clip(&block, room)));
    if block.len() > room {
        draft.note("the output was cut; ask the tool for less");
    }
}

/// Plain text where the tool gave that, or an MCP result of text parts. JSON otherwise.
fn text_of(output: &Value) -> String {
    let parts = output["content"].as_array().filter(|parts| !parts.is_empty());
    let texts = parts.and_then(|parts| parts.iter().map(|part| part["text"].as_str()).collect::<Option<Vec<_>>>());
    match (output, texts.map(|texts| texts.join("\n")), output.get("structuredContent")) {
        // MCP has a tool say it twice.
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

pub fn check_read_only(act: &mut Act, tool: &PageTool) {
    if tool.hints.read_only == Some(true) && act.traffic.has_main_write(|_| true) {
        act.draft.witness("wroteThoughReadOnly", true);
        act.draft.note("the tool has readOnlyHint, and yet it sent a write");
    }
}

/// The form is filled, and the call stays open until it is submitted.
pub async fn report_waiting_form(act: &mut Act<'_>, invocation: &Invocation, input: &Value) -> Result<(), Fault> {
    let (page, encoder) = (&act.tab().page, act.tab().encoder());
    let FormState { submit, values, secret_names, invalid, button } =
        page.tool_calls.form_state(invocation).await.map_err(|error| act.fault(&error))?;
    if submit != Submit::None {
        act.draft.note("the page has submitted the form; a later reply gives its result");
        return Ok(());
    }
    let safe = |name: &String, value: &Value| match value {
        _ if secret_names.contains(name) => "(hidden)".into(),
        Value::String(text) => clip(&encoder.redact(text), 200).into_owned().into(),
        other => other.clone(),
    };
    let shown = |value: &Value| clip(&encoder.json(value), 250).into_owned();
    let held: Map<String, Value> =
        values.iter().take(MAX_VALUES_SHOWN).map(|(name, value)| (name.clone(), safe(name, value))).collect();
    act.draft.note("the form is filled and not sent");
    held.iter().for_each(|(name, value)| {
        act.draft.note(format!("{} holds {}", encoder.quote(&clip(name, 100)), shown(value)))
    });
    act.draft.witness("values", held);
    for field in &invalid {
        act.draft.note(format!(
            "correct {} first: {}",
            field.label(&encoder),
            encoder.quote(&clip(&encoder.redact(&field.text), 200))
        ));
    }
    let button = button.map_or("its submit button".into(), |button| button.label(&encoder));
    act.draft.note(format!("to send it, click {button}; the tool's result comes with that"));
    act.set_verified(true);
    match values.iter().find(|(name, held)| !is_alike(&input[name.as_str()], held)) {
        Some((name, _)) => {
            let message = format!(
                "{} does not hold {}. Correct it before the form is sent.",
                encoder.quote(&clip(name, 100)),
                shown(&safe(name, &input[name]))
            );
            Err(Fault::failed(Code::Mismatch, message))
        }
        None => Ok(()),
    }
}

fn is_alike(asked: &Value, held: &Value) -> bool {
    match (asked, held) {
        (Value::String(asked), Value::String(held)) => readback::compare(asked, held, None) != Likeness::Different,
        (Value::Number(asked), Value::Number(held)) => asked.as_f64() == held.as_f64(),
        (Value::Array(asked), Value::Array(held)) => {
            asked.len() == held.len() && asked.iter().all(|one| held.contains(one))
        }
        _ => asked == held,
    }
}
