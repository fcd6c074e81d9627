//! Opens and closes the list or calendar that belongs to a field.

use surefoot_browser::{Choice, Chord, Control, ControlKind, Pointer, Purpose};
use surefoot_core::error::ToolError;
use surefoot_core::target::Ref;

use super::{keys, pointer};
use crate::action::context::ActionContext;
use crate::state::tab::Tab;

pub async fn open(cx: &mut ActionContext<'_>, field: Ref) -> Result<(), ToolError> {
    let elements = &cx.tab.page.elements;
    let now = elements.choice_of(field, &[]).await.map_err(|error| cx.explain(&error))?;
    if !now.is_open && !now.is_inline {
        elements.expect_popup(field).await.map_err(|error| cx.explain(&error))?;
        pointer::press(cx, now.line.reference(), &Pointer::default(), None).await?;
    }
    Ok(())
}

/// One that stays open covers the rest of the form. `may_click` is for when nothing was chosen, since a click on the
/// field may hit a chip's button.
pub async fn close(cx: &mut ActionContext<'_>, control: &Control, may_click: bool) -> Result<(), ToolError> {
    let Some(choice) = if_open(cx.tab, control).await else { return Ok(()) };
    // In a dialog, Escape might close that instead.
    if !choice.in_dialog {
        keys::press(cx, &Chord::escape(), None).await?;
    } else if let Ok(mut action) = cx.input_lock.prepare(choice.line.reference(), Purpose::Blur, &cx.traffic).await {
        cx.send(action.blur_field()).await?;
        cx.settle(action).await;
    }
    if let Some(choice) = if_open(cx.tab, control).await.filter(|_| may_click && control.kind == ControlKind::Other)
        && cx.input_lock.prepare(choice.line.reference(), Purpose::Hover, &cx.traffic).await.is_ok()
    {
        pointer::press(cx, choice.line.reference(), &Pointer::default(), None).await?;
    }
    Ok(())
}

async fn if_open(tab: &Tab, control: &Control) -> Option<Choice> {
    tab.page.elements.choice_of(control.line.reference(), &[]).await.ok().filter(|choice| choice.is_open)
}
