//! Brings a disclosure, a tab or a button that stays pressed into a state.

use surefoot_browser::{Control, Pointer};
use surefoot_core::error::{Code, ToolError};

use super::pointer;
use crate::action::context::ActionContext;

pub async fn set(cx: &mut ActionContext<'_>, control: &Control, is_on: bool, wanted: bool) -> Result<(), ToolError> {
    let label = control.line.label(&cx.tab.encoder());
    let target = control.line.reference();
    let mut now = Some(is_on);
    if is_on != wanted {
        if control.line.role == "tab" && !wanted {
            return Err(ToolError::refused(
                Code::WrongControl,
                "cannot be switched off. Select another of the page's tabs instead.",
            )
            .about(&label));
        }
        pointer::press(cx, target, &Pointer::default(), None).await?;
        now = cx.tab.page.elements.toggle_state(target).await.ok().flatten();
    }
    cx.set_verified(now.is_some());
    match now {
        Some(now) if now != wanted => {
            Err(ToolError::failed(Code::Mismatch, "has not changed: the page did not take the click.").about(&label))
        }
        Some(now) => {
            cx.result.add_evidence(label, now);
            Ok(())
        }
        None => Ok(()),
    }
}
