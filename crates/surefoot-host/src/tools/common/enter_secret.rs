//! Entering a secret in a field. No message or evidence has its value.

use surefoot_browser::{Action, Control, ControlKind};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::readback::{self, Comparison};
use surefoot_core::secret::marker;

use super::{enter_text, read_back};
use crate::action::context::ActionContext;
use crate::services::secrets::give::NamedSecret;

/// Enters a secret in a field, in place of what it holds or after it, and reads it back.
pub async fn put<'a>(
    cx: &mut ActionContext<'a>,
    mut action: Action<'a>,
    secret: &NamedSecret,
    append: bool,
) -> Result<(), ToolError> {
    let control = action.control.clone();
    let origin = action.true_origin().await.map_err(|error| cx.explain(&error))?;
    enter_text::check_fit(cx.tab, &control, "")?;
    let value = cx.secret_value(secret, &origin).await?;
    enter_text::check_fit(cx.tab, &control, &value)?;
    cx.texts.plain.extend([secret.name.clone(), marker(&secret.name)]);
    let wanted = if append { format!("{}{value}", control.value) } else { value.clone() };
    let mut is_by_key = append || control.max_length.is_some_and(|most| most < value.chars().count());
    loop {
        cx.send(action.give_secret(&value, append, is_by_key)).await?;
        let shown = read_back::value_after(cx, action).await;
        let is_wrong = shown.as_ref().is_some_and(|shown| compare(&control, &wanted, shown) == Comparison::Different);
        // Some masks, and the boxes of a code, take only one character at a time.
        if is_wrong && !is_by_key && control.kind == ControlKind::Line {
            let again = cx.input_lock.prepare(control.line.reference(), surefoot_browser::Purpose::Edit, &cx.traffic);
            if let Ok(again) = again.await {
                action = again;
                is_by_key = true;
                continue;
            }
        }
        return judge(cx, &control, secret, &wanted, shown);
    }
}

fn compare(control: &Control, wanted: &str, shown: &str) -> Comparison {
    match readback::compare(wanted, shown, control.decimal_mark) {
        _ if control.input_type == "password" && wanted != shown => Comparison::Different,
        compare => compare,
    }
}

fn judge(
    cx: &mut ActionContext,
    control: &Control,
    secret: &NamedSecret,
    wanted: &str,
    shown: Option<String>,
) -> Result<(), ToolError> {
    let label = control.line.label(&cx.tab.encoder());
    let name = &secret.name;
    cx.set_verified(shown.is_some());
    let Some(shown) = shown else {
        cx.result.note(format!("{label} could not be read back, since the page moved on"));
        return Ok(());
    };
    // What the page made of it, such as a card number in groups, gives it away just as well.
    if shown.chars().count() * 2 >= wanted.chars().count() {
        cx.call.services.secrets.redactor.add(name, &shown, true);
    }
    if compare(control, wanted, &shown) == Comparison::Different {
        let message = format!("does not hold the secret {name}: the page changed it or cut it short.");
        return Err(ToolError::failed(Code::Mismatch, message).about(&label));
    }
    cx.result.note(format!("{label} holds the secret {name}"));
    cx.result.add_evidence(label, marker(name));
    Ok(())
}
