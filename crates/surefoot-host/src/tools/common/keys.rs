//! A key or chord, pressed in whatever has the focus.

use surefoot_browser::{Chord, ControlKind, Error, InputDelivery};
use surefoot_core::error::ToolError;

use crate::action::context::ActionContext;
use crate::action::submit::{Payload, Submit};

/// With a `name`, the key is what the call is about, and not one step of it.
pub async fn press(cx: &mut ActionContext<'_>, chord: &Chord, name: Option<&str>) -> Result<(), ToolError> {
    let mut action = cx.input_lock.prepare_focused(&cx.traffic).await.map_err(|error| cx.explain(&error))?;
    let control = action.control.clone();
    let encoder = cx.tab.encoder();
    let had_sent = cx.has_sent();
    if let Some(name) = name {
        let name = if control.is_password && name.chars().count() == 1 { "a key".into() } else { encoder.inline(name) };
        if control.line.role == "generic" {
            cx.describe(format!("press {name}"));
        } else {
            cx.describe_on(&format!("press {name} in"), &control.line);
        }
    }
    if let Some(harmless) =
        chord.if_harmless(matches!(control.kind, ControlKind::Line | ControlKind::Area | ControlKind::Editor))
    {
        cx.send(action.press_harmless(harmless)).await?;
    } else {
        // Enter on a button, or in its form, is the same submit as a click on it.
        let key = name.filter(|_| !chord.is_enter());
        let payload = Payload::of(
            &control,
            chord.is_enter() || (control.kind == ControlKind::Other && matches!(name, Some(" " | "Space"))),
        );
        let mut submit = Submit::with(&control, key.as_slice()).sending(payload);
        // A field with no form may send what it holds all the same, as a chat box does.
        submit.control.is_forms_button |= chord.is_enter() && control.kind == ControlKind::Line;
        let permit = cx.begin_submit(submit).await?;
        cx.send(action.press(chord, &permit)).await?;
    }
    if cx.settle(action).await.report.as_ref().is_some_and(|report| report.delivery == InputDelivery::Missed) {
        cx.reset_has_sent(had_sent);
        return Err(cx.explain(&Error::from(surefoot_browser::Problem::NoFocus { line: control.line })));
    }
    if chord.moves_focus()
        && let Ok(focused) = cx.input_lock.prepare_focused(&cx.traffic).await
    {
        let label = focused.control.line.label(&encoder);
        cx.result.note(format!("the focus is on {label}"));
        cx.result.add_evidence("focus", label);
    }
    Ok(())
}
