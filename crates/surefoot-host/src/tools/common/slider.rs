//! Moves a slider that the page draws itself, by the keys that a person would use.

use std::cmp::Ordering;

use surefoot_browser::{Action, Chord, Error};
use surefoot_core::error::{Code, ToolError};
use tokio::time::Instant;

use crate::action::context::ActionContext;
use crate::result::explain::invalid;
use crate::state::tab::Tab;

/// From this many steps away, the key for a large step is tried.
const FAR_STEPS: f64 = 12.0;

pub async fn set<'a>(cx: &mut ActionContext<'a>, mut action: Action<'a>, text: &str) -> Result<(), ToolError> {
    let elements = &cx.tab.page.elements;
    let slider = action.control.line.reference();
    let label = action.control.line.label(&cx.tab.encoder());
    let wanted = text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
    let wanted = wanted.ok_or_else(|| invalid(format!("{label} takes a number, such as 12.5.")))?;
    cx.texts.plain.push(text.to_owned());
    let first = elements.slider_value(slider, wanted).await.map_err(|error| cx.explain(&error))?;
    action.focus().await.map_err(|error| cx.explain(&error))?;

    let deadline = Instant::now() + cx.call.limits().navigation;
    let reached = cx.send(move_to(cx.tab, &mut action, wanted, deadline)).await?;
    let nearest = reached.filter(|reached| !is_equal(*reached, wanted));
    if nearest.is_some() {
        cx.send(move_to(cx.tab, &mut action, first, Instant::now() + cx.call.limits().action)).await?;
    }
    cx.settle(action).await;
    let Ok(now) = elements.slider_value(slider, wanted).await else { return Ok(()) };
    cx.result.add_evidence(label.clone(), now);
    cx.set_verified(true);
    let problem = match nearest {
        None if is_equal(now, wanted) => return Ok(()),
        Some(nearest) if !is_equal(nearest, first) => {
            format!("has no step at {wanted}, and came as near as {nearest}. It is at {now}.")
        }
        _ => format!("is at {now}, and its keys do not bring it to {wanted}. browser_drag can move it by an offset."),
    };
    Err(ToolError::failed(Code::Mismatch, problem).about(&label))
}

/// Gives the value that it reached: `wanted`, the step just past it, or the one at which it stopped.
async fn move_to(tab: &Tab, action: &mut Action<'_>, wanted: f64, deadline: Instant) -> Result<f64, Error> {
    let slider = action.control.line.reference();
    let read = || tab.page.elements.slider_value(slider, wanted);
    let mut now = read().await?;
    // Each is learned from its key's first press.
    let (mut step, mut large_step): (Option<f64>, Option<f64>) = (None, None);
    while !is_equal(now, wanted) && Instant::now() < deadline {
        let distance = (wanted - now).abs();
        let is_far = match large_step {
            Some(large) => large > 0.0 && distance >= large,
            None => step.is_some_and(|step| distance > step * FAR_STEPS),
        };
        let key = match (is_far, wanted > now) {
            (true, true) => "PageUp",
            (true, false) => "PageDown",
            (false, true) => "ArrowUp",
            (false, false) => "ArrowDown",
        };
        if let Some(chord) = Chord::parse(key).ok().as_ref().and_then(|chord| chord.if_harmless(false)) {
            action.tap(chord).await?;
        }
        let before = std::mem::replace(&mut now, read().await?);
        let moved = (now - before).abs();
        let side = |value: f64| -> Ordering { value.total_cmp(&wanted) };
        if is_far {
            large_step = Some(moved);
        } else if moved == 0.0 || side(before) != side(now) {
            break;
        } else {
            step = Some(moved);
        }
    }
    Ok(now)
}

/// Steps such as 0.1 add up with rounding errors.
fn is_equal(one: f64, other: f64) -> bool {
    (one - other).abs() <= 1e-9 * one.abs().max(1.0)
}
