//! Whether a field holds what it was given, at once and after the page has taken it in.

use surefoot_browser::{Action, Chips, Control, ControlKind, FieldState};
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::readback::{self, Comparison};
use surefoot_core::sensitive::is_sensitive;

use crate::action::context::ActionContext;
use crate::state::tab::Tab;

const MAX_SHOWN_BYTES: usize = 300;

/// A field of a form, once it has been filled.
pub struct Filled {
    pub control: Control,
    /// `None` if it could not be read.
    pub held: Option<FieldState>,
    /// The text that was typed into it, unless that was a secret or led to a choice.
    pub typed: Option<String>,
}

/// Waits for the page, and gives the field's value. `None` if the field has gone.
pub async fn value_after(cx: &mut ActionContext<'_>, action: Action<'_>) -> Option<String> {
    let page = &cx.tab.page;
    let target = action.control.line.reference();
    match cx.settle(action).await.report.as_mut()?.value.take() {
        // It may have been redrawn.
        None => page.elements.inspect(target).await.ok().map(|control| control.value),
        value => value,
    }
}

pub fn compare(control: &Control, wanted: &str, shown: &str) -> Comparison {
    match readback::compare(wanted, shown, control.decimal_mark) {
        // Leading zeros matter in a postcode, and not in a month.
        Comparison::Different
            if control.line.role == "spinbutton"
                && wanted.parse::<f64>().is_ok_and(|number| shown.parse() == Ok(number)) =>
        {
            Comparison::Formatted
        }
        Comparison::Different if control.kind == ControlKind::Editor && readback::is_drawn_part(wanted, shown) => {
            Comparison::Part
        }
        compare => compare,
    }
}

pub fn judge(cx: &mut ActionContext, control: &Control, wanted: &str, shown: Option<String>) -> Result<(), ToolError> {
    let label = control.line.label(&cx.tab.encoder());
    cx.set_verified(shown.is_some());
    let Some(shown) = shown else {
        cx.result.note(format!("{label} could not be read back, since the page moved on"));
        return Ok(());
    };
    if control.is_password {
        cx.result.add_evidence(label.clone(), "(hidden)");
        let differs = format!("holds {} characters, which are not those given.", shown.chars().count());
        return if shown == wanted { Ok(()) } else { Err(ToolError::failed(Code::Mismatch, differs).about(&label)) };
    }
    let short = shortened(cx.tab, &shown);
    cx.texts.sensitive.extend(is_sensitive(&control.line.name).then(|| short.clone()));
    cx.result.add_evidence(label.clone(), short);
    match compare(control, wanted, &shown) {
        Comparison::Same => {}
        Comparison::Formatted => cx.result.note(format!("{label} shows it as {}", quoted(cx, &shown))),
        Comparison::Part => {
            cx.set_verified(false);
            cx.result.note(format!("{label} draws only a part of the text, and that part is right"));
        }
        Comparison::Different => {
            let held = shown.chars().count();
            let given = wanted.chars().count();
            let why = match control.max_length.filter(|most| *most < given) {
                Some(1) => "It takes one character.".into(),
                Some(most) => format!("It takes at most {most} characters."),
                None if held < given && wanted.starts_with(&shown) => format!("It took {held} of {given} characters."),
                None => "The page changed or refused the value.".into(),
            };
            let shown = quoted(cx, &shown);
            let wanted = quoted(cx, wanted);
            return Err(ToolError::failed(Code::Mismatch, format!("holds {shown}, not {wanted}. {why}")).about(&label));
        }
    }
    Ok(())
}

/// Reads a field again once all have been filled and left. Returns whether it is known to hold what it was given.
pub async fn confirm(cx: &mut ActionContext<'_>, filled: &Filled, is_last: bool) -> Result<bool, ToolError> {
    let Filled { control, held, typed } = filled;
    let label = control.line.label(&cx.tab.encoder());
    let (Some(held), Ok(now)) = (held, cx.tab.page.elements.field_state(control.line.reference()).await) else {
        // A form may put away what has been answered. The last field went before it could be read.
        if is_last && typed.is_some() {
            cx.result.note(format!("{label} could not be read after it lost the focus, since the page moved on"));
        }
        return Ok(!is_last || typed.is_none());
    };
    let is_like = |text: &String| compare(control, text, &now.value) != Comparison::Different;
    let is_kept = held.checked == now.checked && (is_like(&held.value) || typed.as_ref().is_some_and(is_like));
    if !is_kept && now.chips == Chips::Renamed {
        cx.result.note(format!("{label} turned the text into a chip with other words"));
        return Ok(false);
    }
    let said = now.error.as_ref().filter(|error| !error.reason.is_empty());
    let said = said.map(|own| format!(" The page says (page data): {}", quoted(cx, &own.reason))).unwrap_or_default();
    if !is_kept {
        let message = match typed.as_ref().filter(|_| is_last || now.changed_on_leaving) {
            Some(typed) => format!(
                "after losing the focus, {label} holds {}, not {}. The page does not take that value.{said}",
                quoted(cx, &now.value),
                quoted(cx, typed)
            ),
            None if is_last => format!("{label} changed again when it lost the focus.{said}"),
            None => format!("{label} changed again while later fields were filled. Fill it once more.{said}"),
        };
        return Err(ToolError::failed(Code::Mismatch, message));
    }
    match &now.error {
        Some(error) if error.is_new => {
            return Err(ToolError::failed(Code::Mismatch, format!("the page marks {label} as invalid.{said}")));
        }
        Some(_) => cx.result.note(format!("{label} is still marked as invalid")),
        None if now.chips == Chips::Same => cx.result.note(format!("{label} shows it as a chip")),
        None if typed.is_some() && now.value != held.value && control.kind != ControlKind::Editor => {
            cx.result.note(format!("{label} shows it as {}", quoted(cx, &now.value)));
        }
        None => {}
    }
    Ok(now.error.is_none())
}

fn shortened(tab: &Tab, text: &str) -> String {
    clip(&tab.encoder().redact(text), MAX_SHOWN_BYTES).into_owned()
}

fn quoted(cx: &ActionContext, text: &str) -> String {
    cx.tab.encoder().quote(&shortened(cx.tab, text))
}
