//! browser_press_key.

use surefoot_browser::{Chord, Delivery, Error, Kind};
use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::input::PressKey;

use super::invalid;
use crate::broker::{Act, Submit};
use crate::person::asking::Stake;
use crate::show;

pub async fn press_key(act: &mut Act<'_>, key: &PressKey) -> Result<(), Fault> {
    let chord =
        Chord::parse(&key.key).map_err(|error| invalid(act.tab().encoder().inline(&clip(&error.to_string(), 300))))?;
    // A key has no ref to go stale, so the page itself must be the one that the agent saw.
    let seen = show::with_view(act.call, act.tab(), |view| view.sight.as_ref().map(|sight| sight.document));
    if seen.is_some() && seen != act.tab().page.frames.document() && !act.call.is_blind {
        return Err(Fault::refused(
            Code::Stale,
            "the page was replaced since you last looked. Press the key again if you still mean it.",
        ));
    }
    press(act, &chord, Some(&key.key)).await
}

/// With a `name`, the key is what the call is about, and not one step of it.
pub async fn press(act: &mut Act<'_>, chord: &Chord, name: Option<&str>) -> Result<(), Fault> {
    let mut action = act.hands.prepare_focused(&act.traffic).await.map_err(|error| act.fault(&error))?;
    let control = action.control.clone();
    let (encoder, had_sent) = (act.tab().encoder(), act.has_sent());
    if let Some(name) = name {
        let name = if control.is_password && name.chars().count() == 1 { "a key".into() } else { encoder.inline(name) };
        let place = if control.line.role == "generic" {
            String::new()
        } else {
            format!(" in {}", control.line.label(&encoder))
        };
        act.describe(format!("press {name}{place}"));
    }
    if chord.may_submit(matches!(control.kind, Kind::Line | Kind::Area | Kind::Editor)) {
        // Enter on a button, or in its form, is the same submit as a click on it.
        let key = name.filter(|_| !chord.is_enter());
        act.stake = Stake::of(
            &control,
            chord.is_enter() || (control.kind == Kind::Other && matches!(name, Some(" " | "Space"))),
        );
        let mut submit = Submit::with(&control, key.as_slice());
        // A field with no form may send what it holds all the same, as a chat box does.
        submit.control.is_forms_button |= chord.is_enter() && control.kind == Kind::Line;
        act.commit(submit).await?;
    }
    act.send(action.press(chord)).await?;
    if act.settle(action).await.report.as_ref().is_some_and(|report| report.delivery == Delivery::Missed) {
        act.unsend(had_sent);
        return Err(act.fault(&Error::from(surefoot_browser::Problem::NoFocus { line: control.line })));
    }
    if chord.moves_focus() {
        let focused =
            act.hands.prepare_focused(&act.traffic).await.ok().map(|action| action.control.line.label(&encoder));
        focused.iter().for_each(|label| act.draft.witness("focus", label.as_str()));
        focused.iter().for_each(|label| act.draft.note(format!("the focus is on {label}")));
    }
    Ok(())
}
