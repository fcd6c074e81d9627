//! browser_click and browser_hover.

use std::time::Duration;

use serde_json::Value;
use surefoot_browser::{Checked, Chord, Control, Delivery, Kind, Pointer, Problem, Purpose};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::input::{Button, Click, Hover};
use surefoot_core::target::Ref;
use tokio::time::Instant;

use super::{invalid, target};
use crate::broker::{Act, Submit};
use crate::person::asking::Stake;

/// An aim that is older than this is taken again.
const AIM_LASTS: Duration = Duration::from_millis(250);

/// A press that reached its target.
pub struct Pressed {
    pub control: Control,
    /// `None` if the control has gone.
    pub checked: Option<Checked>,
}

pub async fn click(act: &mut Act<'_>, click: &Click) -> Result<(), Fault> {
    let modifiers =
        Chord::of_modifiers(click.modifiers.iter().map(String::as_str)).map_err(|error| invalid(error.to_string()))?;
    let pointer = Pointer { button: click.button.unwrap_or_default(), is_double: click.double_click, modifiers };
    let verb = match (pointer.button, pointer.is_double) {
        (Button::Right, _) => "right-click",
        (Button::Middle, _) => "middle-click",
        (Button::Left, true) => "double-click",
        (Button::Left, false) => "click",
    };
    let target = target::resolve(act.tab(), &click.target).await?;
    let pressed = press(act, target, &pointer, Some(verb)).await?;
    let before = pressed.control.checked;
    match pressed.control.kind {
        // A menu's item may open a submenu instead.
        _ if pressed.control.line.role.starts_with("menuitem") && pressed.checked == Some(before) => Ok(()),
        Kind::Check if verb == "click" => confirm_checked(act, &pressed, |now| now != before),
        Kind::Radio if verb == "click" => confirm_checked(act, &pressed, |now| now == Checked::True),
        _ => Ok(()),
    }
}

/// Presses once. It aims again only while the page has seen nothing of the press.
pub async fn press(act: &mut Act<'_>, target: Ref, pointer: &Pointer, verb: Option<&str>) -> Result<Pressed, Fault> {
    let (had_sent, patience) = (act.has_sent(), Instant::now() + act.call.limits().action);
    let mut is_committed = false;
    loop {
        let mut action = act.ready(target, Purpose::Click).await?;
        let (control, aimed) = (action.control.clone(), Instant::now());
        if let Some(verb) = verb {
            act.describe(format!("{verb} {}", control.line.label(&act.tab().encoder())));
        }
        if !std::mem::replace(&mut is_committed, true) {
            act.stake = Stake::of(&control, control.kind == Kind::Other && pointer.button != Button::Right);
            act.commit(Submit::with(&control, &[])).await?;
            if aimed.elapsed() > AIM_LASTS {
                continue;
            }
        }
        act.send(action.click(pointer)).await?;
        let has_written = |act: &Act| !act.traffic.writes().is_empty();
        let after = act.settle(action).await;
        let (delivery, checked) =
            after.report.as_ref().map_or((Delivery::Hit, None), |report| (report.delivery, report.checked));
        match delivery {
            Delivery::Missed if Instant::now() < patience => act.unsend(had_sent),
            Delivery::Missed => {
                act.unsend(had_sent);
                // What took the press may be a layer that has just come up, which is the better thing to say.
                let cause = act.hands.prepare(target, Purpose::Click, &act.traffic).await.err();
                return Err(act.fault(&cause.unwrap_or_else(|| Problem::Moving { line: control.line }.into())));
            }
            Delivery::Unseen if !has_written(act) => {
                return Err(Fault::uncertain(
                    Code::Unresponsive,
                    "the press was sent, but was not seen to arrive. Look at the page before repeating it.",
                ));
            }
            Delivery::Hit | Delivery::Unseen => return Ok(Pressed { control, checked }),
        }
    }
}

pub fn confirm_checked(act: &mut Act, pressed: &Pressed, is_wanted: impl Fn(Checked) -> bool) -> Result<(), Fault> {
    act.set_verified(pressed.checked.is_some());
    let Some(checked) = pressed.checked else { return Ok(()) };
    let label = pressed.control.line.label(&act.tab().encoder());
    let (state, value) = match checked {
        Checked::True => ("checked", Value::from(true)),
        Checked::False => ("unchecked", false.into()),
        Checked::Mixed => ("mixed", "mixed".into()),
    };
    act.draft.witness(label.clone(), value);
    // A box that asks first has not refused.
    if is_wanted(checked) || act.tab().page.status().dialog.is_some() {
        return Ok(());
    }
    Err(Fault::failed(
        Code::Mismatch,
        format!("{label} is still {state}: the page did not take the click. It may say why."),
    ))
}

pub async fn hover(act: &mut Act<'_>, hover: &Hover) -> Result<(), Fault> {
    let target = target::resolve(act.tab(), &hover.target).await?;
    let mut action = act.ready(target, Purpose::Hover).await?;
    act.describe(format!("hover {}", action.control.line.label(&act.tab().encoder())));
    act.send(action.hover()).await?;
    act.settle(action).await;
    Ok(())
}
