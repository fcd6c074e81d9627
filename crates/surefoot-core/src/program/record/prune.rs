//! Drops what an agent did that led nowhere. A step that may have left something behind is always kept: one too many
//! costs a moment, and one too few breaks the program.

use super::conditional::is_closing_label;
use super::{Control, Entry, RecordedAction};
use crate::tool::StepRole;

/// Drops each submit that was turned down, with the putting away of its complaint.
pub(super) fn without_refused(mut actions: Vec<RecordedAction>) -> Vec<RecordedAction> {
    let mut is_complaining = false;
    actions.retain(|action| {
        is_complaining = action.was_refused || (is_complaining && is_passing(action) && !action.has_written);
        !is_complaining
    });
    actions
}

pub fn without_dead_ends(actions: Vec<RecordedAction>) -> Vec<RecordedAction> {
    let actions = without_refused(actions);
    let mut kept: Vec<RecordedAction> = Vec::new();
    let idle: Vec<bool> = (0..actions.len()).map(|at| did_nothing(&actions[at], &actions[at + 1..])).collect();
    for (action, did_nothing) in actions.into_iter().zip(idle) {
        // How many at the end left nothing behind but the page that they led to.
        let lasting = kept
            .iter()
            .rposition(|earlier| earlier.tab != action.tab || !leaves_no_trace(earlier))
            .map_or(0, |at| at + 1);
        let left_from = (lasting..kept.len()).find(|at| is_navigation(&kept[*at]) && kept[*at].from == action.to);
        match (action.step.name, left_from) {
            _ if did_nothing => continue,
            ("navigate", _) => kept.truncate(lasting),
            // It is back where it was.
            (_, Some(at)) if is_navigation(&action) && leaves_no_trace(&action) => {
                let from = kept[at].from.clone();
                kept.truncate(at);
                if !kept.is_empty() {
                    continue;
                }
                let RecordedAction { step, arguments, .. } = RecordedAction::navigation(&from, action.tab);
                kept.push(RecordedAction { step, arguments, controls: Vec::new(), is_submit: false, ..action });
                continue;
            }
            _ if action.is_filling() => drop_overwritten(&mut kept, &action),
            _ if (action.has_written || action.if_shown.is_some()) && !action.was_sent_back => {
                drop_rejected_tries(&mut kept, &action)
            }
            _ => {}
        }
        kept.push(action);
    }
    kept
}

fn did_nothing(action: &RecordedAction, later: &[RecordedAction]) -> bool {
    let selects_tab =
        action.step.name == "tabs" && action.arguments.get("action").is_some_and(|action| action == "select");
    // A click that showed nothing may have chosen something that only a style marks. It is known to have missed only if
    // it had to be made again.
    let mut on_this_page = later.iter().take_while(|next| next.tab == action.tab && next.from == action.from);
    let misses = action.had_no_effect
        && action.step.name == "click"
        && on_this_page.any(|next| is_repeat(action, next) && !next.had_no_effect);
    selects_tab || (!action.has_written && (misses || (action.step.name == "scroll" && action.had_no_effect)))
}

fn is_repeat(action: &RecordedAction, again: &RecordedAction) -> bool {
    action.from == again.from && action.step.name == again.step.name && action.arguments == again.arguments
}

fn is_navigation(action: &RecordedAction) -> bool {
    let follows_link = action.step.name == "click" && action.controls.iter().all(|control| control.role == "link");
    action.step.role == StepRole::Navigates || (follows_link && action.from != action.to)
}

fn leaves_no_trace(action: &RecordedAction) -> bool {
    // An address with a query can sign in, or choose a shop or a language.
    let may_choose =
        action.has_set_cookie && action.arguments.get("url").is_some_and(|url| url.to_string().contains('?'));
    let only_views = action.step.role == StepRole::Views;
    (is_navigation(action) || action.is_filling() || only_views) && !action.has_written && !may_choose
}

/// A field that is filled again with nothing sent in between keeps only its last value.
fn drop_overwritten(kept: &mut Vec<RecordedAction>, action: &RecordedAction) {
    if action.controls.iter().any(|control| control.is_ambiguous) {
        return;
    }
    let since = kept
        .iter()
        .rposition(|earlier| earlier.tab != action.tab || !(earlier.is_filling() || enters_field(earlier)))
        .map_or(0, |at| at + 1);
    let again = action.targets();
    let is_overwritten = |target: &str, control: &Control| {
        let is_same_question = |new: &Control| {
            new.role == "radio"
                && new.choice.is_some()
                && (&new.role, &new.choice, &new.field_name) == (&control.role, &control.choice, &control.field_name)
        };
        // A panel that is closed again was opened for what came between.
        control.entry != Entry::Toggle && (again.contains(&target) || action.controls.iter().any(is_same_question))
    };
    let mut earlier = kept.split_off(since);
    for each in earlier.iter_mut().filter(|each| each.is_filling() && !each.is_preset && !action.is_preset) {
        let gone: Vec<bool> = each
            .targets()
            .into_iter()
            .zip(&each.controls)
            .map(|(target, control)| is_overwritten(target, control))
            .collect();
        each.retain_fields(|place| gone.get(place) != Some(&true));
    }
    kept.extend(earlier.into_iter().filter(|each| !each.controls.is_empty()));
}

fn enters_field(action: &RecordedAction) -> bool {
    let is_field = |control: &Control| ["textbox", "searchbox", "spinbutton", "combobox"].contains(&&*control.role);
    action.clicked().is_some_and(is_field) && !action.has_written && !action.has_navigated
}

/// What could as well have been done before a form was first sent.
fn corrects(action: &RecordedAction) -> bool {
    action.is_filling() || (is_passing(action) && !action.has_written && !action.has_navigated)
}

/// What only looks at the site's complaint, or puts it away.
fn is_passing(action: &RecordedAction) -> bool {
    let closes = |control: &Control| {
        control.is_in_dialog
            && control.has_gone
            && (is_closing_label(&control.name) || control.name.eq_ignore_ascii_case("ok"))
    };
    action.step.role == StepRole::Views || action.read.is_some() || action.clicked().is_some_and(closes)
}

/// A form that the site sent back, and that was corrected and sent again, is filled once and sent once.
fn drop_rejected_tries(kept: &mut Vec<RecordedAction>, action: &RecordedAction) {
    let is_first_try = |earlier: &RecordedAction| earlier.was_sent_back && is_repeat(earlier, action);
    while let Some(at) = kept.iter().rposition(|earlier| !corrects(earlier)).filter(|at| is_first_try(&kept[*at])) {
        for correction in kept.split_off(at).into_iter().skip(1).filter(|later| !is_passing(later)) {
            if correction.is_filling() {
                drop_overwritten(kept, &correction);
            }
            kept.push(correction);
        }
    }
}
