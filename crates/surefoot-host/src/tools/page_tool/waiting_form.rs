//! A form's tool that has filled its form. The call stays open until the form is submitted.

use serde_json::{Map, Value};
use surefoot_browser::{FormState, FormSubmission, Invocation};
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::readback::{self, Comparison};

use crate::action::context::ActionContext;

const MAX_VALUES_SHOWN: usize = 30;

pub async fn report(cx: &mut ActionContext<'_>, invocation: &Invocation, input: &Value) -> Result<(), ToolError> {
    let page = &cx.tab.page;
    let encoder = cx.tab.encoder();
    let FormState { submit, values, secret_names, invalid, button } =
        page.tool_calls.form_state(invocation).await.map_err(|error| cx.explain(&error))?;
    if submit != FormSubmission::None {
        cx.result.note("the page has submitted the form; a later reply gives its result");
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
    cx.result.note("the form is filled and not sent");
    for (name, value) in held.iter() {
        cx.result.note(format!("{} holds {}", encoder.quote(&clip(name, 100)), shown(value)));
    }
    cx.result.add_evidence("values", held);
    for field in &invalid {
        cx.result.note(format!(
            "correct {} first: {}",
            field.label(&encoder),
            encoder.quote(&clip(&encoder.redact(&field.text), 200))
        ));
    }
    let button = button.map_or("its submit button".into(), |button| button.label(&encoder));
    cx.result.note(format!("to send it, click {button}; the tool's result comes with that"));
    cx.set_verified(true);
    match values.iter().find(|(name, held)| !is_alike(&input[name.as_str()], held)) {
        Some((name, _)) => {
            let message = format!(
                "{} does not hold {}. Correct it before the form is sent.",
                encoder.quote(&clip(name, 100)),
                shown(&safe(name, &input[name]))
            );
            Err(ToolError::failed(Code::Mismatch, message))
        }
        None => Ok(()),
    }
}

fn is_alike(asked: &Value, held: &Value) -> bool {
    match (asked, held) {
        (Value::String(asked), Value::String(held)) => readback::compare(asked, held, None) != Comparison::Different,
        (Value::Number(asked), Value::Number(held)) => asked.as_f64() == held.as_f64(),
        (Value::Array(asked), Value::Array(held)) => {
            asked.len() == held.len() && asked.iter().all(|one| held.contains(one))
        }
        _ => asked == held,
    }
}
