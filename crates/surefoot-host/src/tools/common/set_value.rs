//! Gives a value to any control that takes one, in the way that suits the control.

use surefoot_browser::{Action, Control, ControlKind, Purpose};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::target::Ref;

use super::{calendar, choose, enter_secret, enter_text, slider};
use crate::action::context::ActionContext;

pub enum Field<'a> {
    /// It has passed the checks for an edit.
    Ready(Box<Action<'a>>),
    /// It can only be set through its list or calendar.
    ReadOnly(Box<Control>),
}

impl<'a> Field<'a> {
    pub async fn prepare(cx: &ActionContext<'a>, target: Ref, text: &str) -> Result<Self, ToolError> {
        match cx.ready(target, Purpose::Edit).await {
            Ok(action) => Ok(Self::Ready(action.into())),
            Err(error) if error.code == Code::ReadOnly => match cx.tab.page.elements.inspect(target).await {
                Ok(control) if is_iso_date(text) || is_list(&control) => Ok(Self::ReadOnly(control.into())),
                _ => Err(error),
            },
            Err(error) => Err(error),
        }
    }

    pub fn control(&self) -> &Control {
        match self {
            Self::Ready(action) => &action.control,
            Self::ReadOnly(control) => control,
        }
    }

    /// Whether the value is typed into the field itself, so that no other ref is needed.
    pub fn takes_text(&self) -> bool {
        matches!(self, Self::Ready(action) if action.control.kind != ControlKind::Other && action.control.date_parts.is_none())
    }

    pub async fn set(self, cx: &mut ActionContext<'a>, text: &str, append: bool) -> Result<(), ToolError> {
        let control = self.control().clone();
        let value = [text.to_owned()];
        let action = match (self, cx.call.secret(text)?) {
            (Self::Ready(action), _) if control.kind == ControlKind::Select => {
                return choose::in_select(cx, *action, &value).await;
            }
            (Self::Ready(action), Some(secret)) => {
                return Box::pin(enter_secret::put(cx, *action, &secret, append)).await;
            }
            (Self::Ready(action), None) => Some(*action),
            (Self::ReadOnly(_), _) => None,
        };
        let is_drawn = control.kind == ControlKind::Other;
        match (action, control.date_parts.filter(|_| is_iso_date(text))) {
            (Some(action), Some(parts)) => {
                drop(action);
                set_date_parts(cx, parts.map(|element| Ref { element, ..control.line.reference() }), text).await
            }
            (Some(action), None) if is_drawn && control.line.role == "slider" => {
                Box::pin(slider::set(cx, action, text)).await
            }
            (Some(action), None) if !(is_drawn && is_list(&control)) => {
                enter_text::put_text(cx, action, text, append).await
            }
            (action, _) => {
                drop(action);
                if is_iso_date(text) {
                    Box::pin(calendar::pick_day(cx, &control, text)).await
                } else {
                    Box::pin(choose::choose(cx, &control, &value)).await
                }
            }
        }
    }
}

/// Whether it is known to be a list, or to open one.
pub fn is_list(control: &Control) -> bool {
    control.has_popup || matches!(control.line.role.as_str(), "combobox" | "listbox" | "radiogroup")
}

fn is_iso_date(text: &str) -> bool {
    text.split('-').map(str::len).eq([4, 2, 2]) && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
}

/// The year and month first, since they limit the day.
async fn set_date_parts(cx: &mut ActionContext<'_>, parts: [Ref; 3], iso_date: &str) -> Result<(), ToolError> {
    for (part, value) in parts.into_iter().zip(iso_date.split('-')) {
        let action = cx.ready(part, Purpose::Edit).await?;
        enter_text::put_text(cx, action, value, false).await?;
    }
    Ok(())
}
