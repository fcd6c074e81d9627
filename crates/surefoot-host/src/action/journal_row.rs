//! An action as the journal keeps it. The agent may read back what it typed; the journal, which lasts, may not.

use serde_json::Value;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::receipt::Receipt;
use surefoot_core::sensitive::{HIDDEN, redact_cards};
use surefoot_journal::NewAction;

use super::context::ActionContext;

const MAX_STORED_TEXT_BYTES: usize = 4000;

pub fn new_action(cx: &mut ActionContext, id: u64) -> NewAction {
    cx.context.add_location(&mut cx.result.receipt);
    let request = &cx.call.request;
    let encoder = encoder(cx);
    let mut arguments = Value::from(request.arguments.clone());
    let text_names = request.definition.texts.iter().filter_map(|path| path.rsplit('/').next());
    let private_names: Vec<&str> = text_names.chain(request.definition.private_names.iter().copied()).collect();
    each_text(&mut arguments, "", &mut |name, text| {
        *text = match private_names.contains(&name) && !cx.texts.plain.contains(text) {
            true => HIDDEN.into(),
            false => clip(&redact_cards(&encoder.redact(text)), MAX_STORED_TEXT_BYTES).into_owned(),
        };
    });
    NewAction {
        id,
        project: cx.call.settings.project_key(),
        profile: cx.tab.profile.name.clone(),
        run: cx.task().map(|task| task.id),
        arguments,
        receipt: Receipt { id: Some(format!("a{id}")), ..receipt(cx) },
    }
}

pub fn receipt(cx: &ActionContext) -> Receipt {
    let mut receipt = cx.result.receipt.clone();
    let encoder = encoder(cx);
    let mut redact = |_: &str, text: &mut String| {
        *text = if cx.texts.sensitive.contains(text) {
            HIDDEN.into()
        } else {
            redact_cards(&encoder.redact(text)).into_owned()
        };
    };
    receipt.evidence.edit_as_json(|evidence| {
        for value in evidence.values_mut() {
            each_text(value, "", &mut redact);
        }
    });
    for text in receipt.url.iter_mut().chain([&mut receipt.summary]) {
        redact("", text);
    }
    receipt
}

fn encoder(cx: &ActionContext) -> Encoder {
    let mut encoder = cx.tab.encoder();
    for text in &cx.texts.sensitive {
        encoder.add_password(text);
    }
    encoder
}

/// `change` also gets the name of the nearest field that holds the text.
fn each_text(value: &mut Value, name: &str, change: &mut dyn FnMut(&str, &mut String)) {
    match value {
        Value::String(text) => change(name, text),
        Value::Array(items) => {
            for item in items {
                each_text(item, name, change);
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                each_text(field, name, change);
            }
        }
        _ => {}
    }
}
