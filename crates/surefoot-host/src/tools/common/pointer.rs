//! A click on a control, and reading a box back after it.

use std::time::Duration;

use serde_json::Value;
use surefoot_browser::{Checked, Control, ControlKind, InputDelivery, Pointer, Problem, Purpose};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::target::Ref;
use surefoot_core::tool::values::Button;
use tokio::time::Instant;

use crate::action::context::ActionContext;
use crate::action::submit::{Payload, Submit};

/// An aim that is older than this is taken again.
const AIM_LASTS: Duration = Duration::from_millis(250);

/// A press that reached its target.
pub struct Pressed {
    pub control: Control,
    /// `None` if the control has gone.
    pub checked: Option<Checked>,
}

/// Presses once. It aims again only while the page has seen nothing of the press.
pub async fn press(
    cx: &mut ActionContext<'_>,
    target: Ref,
    pointer: &Pointer,
    verb: Option<&str>,
) -> Result<Pressed, ToolError> {
    let had_sent = cx.has_sent();
    let deadline = Instant::now() + cx.call.limits().action;
    let mut earlier_permit = None;
    loop {
        let mut action = cx.ready(target, Purpose::Click).await?;
        let control = action.control.clone();
        let aimed = Instant::now();
        if let Some(verb) = verb {
            cx.describe_on(verb, &control.line);
        }
        let permit = match &earlier_permit {
            Some(permit) => permit,
            None => {
                let payload =
                    Payload::of(&control, control.kind == ControlKind::Other && pointer.button != Button::Right);
                let permit =
                    earlier_permit.insert(cx.begin_submit(Submit::with(&control, &[]).sending(payload)).await?);
                if aimed.elapsed() > AIM_LASTS {
                    continue;
                }
                permit
            }
        };
        cx.send(action.click(pointer, permit)).await?;
        let has_written = |cx: &ActionContext| !cx.traffic.writes().is_empty();
        let after = cx.settle(action).await;
        let (delivery, checked) =
            after.report.as_ref().map_or((InputDelivery::Hit, None), |report| (report.delivery, report.checked));
        match delivery {
            InputDelivery::Missed if Instant::now() < deadline => cx.reset_has_sent(had_sent),
            InputDelivery::Missed => {
                cx.reset_has_sent(had_sent);
                // What took the press may be a layer that has just come up, which is the better thing to say.
                let cause = cx.input_lock.prepare(target, Purpose::Click, &cx.traffic).await.err();
                return Err(cx.explain(&cause.unwrap_or_else(|| Problem::Moving { line: control.line }.into())));
            }
            InputDelivery::Unseen if !has_written(cx) => {
                return Err(ToolError::uncertain(
                    Code::Unresponsive,
                    "the press was sent, but was not seen to arrive. Look at the page before repeating it.",
                ));
            }
            InputDelivery::Hit | InputDelivery::Unseen => return Ok(Pressed { control, checked }),
        }
    }
}

pub fn confirm_checked(
    cx: &mut ActionContext,
    pressed: &Pressed,
    is_wanted: impl Fn(Checked) -> bool,
) -> Result<(), ToolError> {
    cx.set_verified(pressed.checked.is_some());
    let Some(checked) = pressed.checked else { return Ok(()) };
    let label = pressed.control.line.label(&cx.tab.encoder());
    let (state, value) = match checked {
        Checked::True => ("checked", Value::from(true)),
        Checked::False => ("unchecked", false.into()),
        Checked::Mixed => ("mixed", "mixed".into()),
    };
    cx.result.add_evidence(label.clone(), value);
    // A checkbox that opened a dialog has not changed yet, which is no mismatch.
    if is_wanted(checked) || cx.tab.page.status().dialog.is_some() {
        return Ok(());
    }
    Err(ToolError::failed(
        Code::Mismatch,
        format!("is still {state}: the page did not take the click. It may say why."),
    )
    .about(&label))
}
