//! Entering text in a field, and reading it back.

use surefoot_browser::{Action, Control, ControlKind, Purpose};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::readback::Comparison;
use surefoot_core::sensitive::is_sensitive;

use tokio::time::Instant;

use super::read_back::{compare, judge, value_after};
use crate::action::context::ActionContext;
use crate::action::submit::Submit;
use crate::state::tab::Tab;

const MAX_TEXT_BYTES: usize = 1_000_000;
/// Text up to this long is tried again key by key, which is all that some masks understand.
const MAX_RETYPED_CHARS: usize = 200;
/// A field this short that is given more is one box of a code, which moves the focus on by itself.
const MAX_BOX_CHARS: usize = 6;

/// The browser takes quadratic time to insert more lines than this.
const MAX_INSERTED_LINES: usize = 200;

/// A way to get text into a field.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Insert,
    Keys,
    Paste,
    /// Line by line, with Enter. That may send, so it is a submit.
    Paragraphs,
}

impl Method {
    fn first(control: &Control, text: &str, append: bool) -> Self {
        let is_box_of_code =
            control.max_length.is_some_and(|most| most < text.chars().count() && most <= MAX_BOX_CHARS);
        if append || control.date_parts.is_some() || is_box_of_code {
            Self::Keys
        } else if control.keeps_own_text || text.lines().nth(MAX_INSERTED_LINES).is_some() {
            Self::Paste
        } else {
            Self::Insert
        }
    }

    /// What to try when the field did not take the text this way.
    fn next(self, control: &Control, text: &str) -> Option<Self> {
        let length = text.chars().count();
        let fits = control.max_length.is_none_or(|most| length <= most);
        match (self, text.contains('\n')) {
            (Self::Insert, false) if fits && (1..=MAX_RETYPED_CHARS).contains(&length) => Some(Self::Keys),
            (Self::Insert, true) if control.kind == ControlKind::Editor => Some(Self::Paste),
            (Self::Paste, true) if control.takes_paragraphs => Some(Self::Paragraphs),
            _ => None,
        }
    }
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
    let is_wrong = |shown: &Option<String>| {
        shown.as_ref().is_some_and(|shown| compare(&control, &wanted, shown) == Comparison::Different)
    };

    let mut method = Method::first(&control, text, append);
    loop {
        let deadline = Instant::now() + cx.call.limits().navigation;
        enter(cx, &mut action, text, append, method, deadline).await?;
        let is_late = method == Method::Keys && Instant::now() >= deadline;
        let mut shown = value_after(cx, action).await;
        if control.keeps_own_text
            && shown.as_ref() != Some(&wanted)
            && let Some(action) = prepare_again(cx, &control).await
        {
            shown = action.copy_all().await.ok().flatten().or(shown);
        }
        if is_wrong(&shown) && is_late {
            cx.result.note(
                "the time ran out, since the page is slow to take keys. Without slowly, the text is replaced at once",
            );
        }
        let Some(next) = method.next(&control, text).filter(|_| is_wrong(&shown)) else {
            return judge(cx, &control, &wanted, shown);
        };
        let Some(again) = prepare_again(cx, &control).await else { return judge(cx, &control, &wanted, shown) };
        (method, action) = (next, again);
    }
}

async fn prepare_again<'a>(cx: &ActionContext<'a>, control: &Control) -> Option<Action<'a>> {
    cx.input_lock.prepare(control.line.reference(), Purpose::Edit, &cx.traffic).await.ok()
}

async fn enter(
    cx: &mut ActionContext<'_>,
    action: &mut Action<'_>,
    text: &str,
    append: bool,
    method: Method,
    deadline: Instant,
) -> Result<(), ToolError> {
    let control = action.control.clone();
    let permit = match method {
        Method::Paragraphs => Some(cx.begin_submit(Submit::with(&control, &[text])).await?),
        _ => None,
    };
    // Delete in an empty field removes a chip beside it. In a part of a date it removes one digit, and the next keys
    // would go on from the rest.
    let is_cleared_first = (!control.value.is_empty() || control.keeps_own_text)
        && !append
        && (text.is_empty() || (method == Method::Keys && control.date_parts.is_none()));
    let entering = async {
        action.focus_field(text, append).await?;
        if control.keeps_own_text {
            action.select_by_keys(!append).await?;
        }
        if is_cleared_first {
            action.insert("").await?;
        }
        match (method, &permit) {
            _ if text.is_empty() => Ok(()),
            (_, Some(permit)) => action.insert_paragraphs(text, permit).await,
            (Method::Keys, _) => action.type_keys(text, deadline).await,
            (Method::Paste, _) => action.paste(text).await,
            _ => action.insert(text).await,
        }
    };
    cx.send(entering).await.map(drop)
}

pub fn check_fit(tab: &Tab, control: &Control, text: &str) -> Result<(), ToolError> {
    let advice = match control.kind {
        _ if text.len() > MAX_TEXT_BYTES => "cannot be given more than 1 MB at once",
        ControlKind::Line if text.contains(['\n', '\r']) => {
            "holds one line. Leave the line break out. To press Enter, pass submit"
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
