//! Entering text in a field, and reading it back.

use surefoot_browser::{Action, Control, ControlKind, Purpose};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::readback::Comparison;
use surefoot_core::sensitive::is_sensitive;
use surefoot_core::target::Ref;
use tokio::time::Instant;

use super::enter_secret;
use super::read_back::{compare, judge, value_after};
use crate::action::context::ActionContext;
use crate::state::tab::Tab;

const MAX_TEXT_BYTES: usize = 1_000_000;
/// Text up to this long is tried again key by key, which is all that some masks understand.
const MAX_RETYPED_CHARS: usize = 200;
/// A field this short that is given more is one box of a code, which moves the focus on by itself.
const MAX_BOX_CHARS: usize = 6;

/// As [`put_text`], but an ISO date fills all the parts of a date that is drawn in parts.
pub async fn put_value<'a>(
    cx: &mut ActionContext<'a>,
    action: Action<'a>,
    text: &str,
    append: bool,
) -> Result<(), ToolError> {
    if let Some(secret) = cx.call.secret(text)? {
        return Box::pin(enter_secret::put(cx, action, &secret, append)).await;
    }
    let values: Vec<&str> = text.split('-').collect();
    let is_iso = values.iter().map(|value| value.len()).eq([4, 2, 2]);
    let Some(parts) = action.control.date_parts.filter(|_| is_iso) else {
        return put_text(cx, action, text, append).await;
    };
    let document = action.control.line.document;
    drop(action);
    // The year and month first, since they limit the day.
    for (element, value) in parts.into_iter().zip(values) {
        let action = cx.ready(Ref { document, element }, Purpose::Edit).await?;
        put_text(cx, action, value, false).await?;
    }
    Ok(())
}

/// Enters text and reads it back.
pub async fn put_text<'a>(
    cx: &mut ActionContext<'a>,
    mut action: Action<'a>,
    text: &str,
    append: bool,
) -> Result<(), ToolError> {
    let control = action.control.clone();
    check_fit(cx.tab, &control, text)?;
    if control.is_password {
        cx.tab.add_passwords(&[text.to_owned()]);
    } else if is_sensitive(&control.line.name) {
        cx.texts.sensitive.push(text.to_owned());
    } else {
        cx.texts.plain.push(text.to_owned());
    }
    if control.kind == ControlKind::Picker {
        let wanted = cx.send(action.pick(text)).await?.unwrap_or_else(|| text.to_owned());
        let shown = value_after(cx, action).await;
        return judge(cx, &control, &wanted, shown);
    }

    let wanted = if append { format!("{}{text}", control.value) } else { text.to_owned() };
    let length = text.chars().count();
    let mut is_by_key = append
        || control.date_parts.is_some()
        || control.max_length.is_some_and(|most| most < length && most <= MAX_BOX_CHARS);
    loop {
        let deadline = Instant::now() + cx.call.limits().navigation;
        let holds_text = !action.control.value.is_empty();
        let entering = async {
            action.focus_field(text, append).await?;
            // Delete in an empty field removes a chip beside it.
            if holds_text && !append && (is_by_key || text.is_empty()) {
                action.insert("").await?;
            }
            match (is_by_key, text) {
                (_, "") => Ok(()),
                (true, _) => action.type_keys(text, deadline).await,
                (false, _) => action.insert(text).await,
            }
        };
        cx.send(entering).await?;
        let is_late = is_by_key && Instant::now() >= deadline;
        let shown = value_after(cx, action).await;
        let is_wrong = shown.as_ref().is_some_and(|shown| compare(&control, &wanted, shown) == Comparison::Different);
        if is_wrong && is_late {
            cx.result.note(
                "the time ran out, since the page is slow to take keys. Without slowly, the text is replaced at once",
            );
        }
        let is_cut = control.max_length.is_some_and(|most| most < length);
        if !is_wrong || is_by_key || is_cut || !(1..=MAX_RETYPED_CHARS).contains(&length) || text.contains('\n') {
            return judge(cx, &control, &wanted, shown);
        }
        is_by_key = true;
        action = match cx.input_lock.prepare(control.line.reference(), Purpose::Edit, &cx.traffic).await {
            Ok(action) => action,
            Err(_) => return judge(cx, &control, &wanted, shown),
        };
    }
}

pub fn check_fit(tab: &Tab, control: &Control, text: &str) -> Result<(), ToolError> {
    let advice = match control.kind {
        _ if text.len() > MAX_TEXT_BYTES => "cannot be given more than 1 MB at once",
        ControlKind::Line if text.contains(['\n', '\r']) => {
            "holds one line. Leave the line break out; submit presses Enter"
        }
        ControlKind::Line | ControlKind::Area | ControlKind::Editor | ControlKind::Picker => return Ok(()),
        _ if control.date_parts.is_some() => "takes a date as YYYY-MM-DD",
        ControlKind::File => "takes files. Use browser_file_upload",
        ControlKind::Check | ControlKind::Radio => "takes no text. Use browser_click",
        ControlKind::Select | ControlKind::Other if control.line.role == "combobox" => {
            "takes no text. Use browser_select_option"
        }
        ControlKind::Select | ControlKind::Other => {
            "takes no text. Name the field itself, or click this first if it opens one"
        }
    };
    let label = control.line.label(&tab.encoder());
    Err(ToolError::refused(Code::WrongControl, format!("{advice}.")).about(&label))
}
