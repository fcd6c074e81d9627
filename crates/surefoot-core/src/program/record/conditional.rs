//! Finds the steps that another day may not need: signing in, and putting away what a page shows unasked.

use super::{Entry, Purpose, RecordedAction, WriteKind};
use crate::evidence::words;
use crate::tool::StepRole;

const CLOSING_WORDS: &str =
    "close dismiss cancel skip later got not no schließen fermer cerrar chiudi 닫기 閉じる 关闭";
/// What may follow one of those. "Close account" does more than put something away.
const CLOSED_THINGS: &str =
    "it now thanks thank you this the dialog modal window banner popup tour guide tip all cookies";
const USER_WORDS: &str = "user username login email mail account phone id";
const MAX_USER_FIELDS: usize = 2;

pub fn mark(actions: &mut [RecordedAction]) {
    for at in 0..actions.len() {
        if is_sign_in(actions, at) {
            mark_sign_in(actions, at);
        } else if let Some(target) = dismissed(actions, at) {
            make_conditional(&mut actions[at], target);
        }
    }
}

fn make_conditional(action: &mut RecordedAction, target: String) {
    action.if_shown = Some(target);
    action.has_written = false;
}

fn has_later_write(actions: &[RecordedAction], at: usize) -> bool {
    actions[at + 1..].iter().any(|later| later.has_written)
}

fn is_sign_in(actions: &[RecordedAction], at: usize) -> bool {
    let action = &actions[at];
    let has_password = only_password(&actions[form_start(actions, at)..=at]).is_some();
    match action.purpose {
        // A visitors' book has a "Sign in" too.
        Purpose::SignIn => has_password || !action.has_written || has_later_write(actions, at),
        _ => has_password && action.has_written && action.has_set_cookie && has_later_write(actions, at),
    }
}

/// Where the filling of the form begins that the action at `at` sends.
fn form_start(actions: &[RecordedAction], at: usize) -> usize {
    let is_in_form = |action: &RecordedAction| {
        let is_on_field = action.controls.first().is_some_and(|control| control.role == "textbox");
        action.is_filling()
            || (is_on_field && action.purpose == Purpose::Other && !action.has_written && !action.has_navigated)
    };
    actions[..at].iter().rposition(|earlier| !is_in_form(earlier)).map_or(0, |before| before + 1)
}

/// The target of a form's one password. A form that sets a password asks for it twice.
fn only_password(form: &[RecordedAction]) -> Option<&str> {
    let fields = form.iter().flat_map(|action| action.targets().into_iter().zip(&action.controls));
    let mut passwords = fields.filter(|(_, control)| matches!(control.entry, Entry::Password | Entry::Secret));
    passwords.next().filter(|_| passwords.next().is_none()).map(|(target, _)| target)
}

/// The form that ends at `at`, the one before it that asked for the name, and the link that led to them.
fn mark_sign_in(actions: &mut [RecordedAction], at: usize) {
    let start = form_start(actions, at);
    let form = &mut actions[start..=at];
    let has_password = only_password(form).is_some();
    let first_field =
        || form.iter().filter(|action| !action.is_preset).find_map(|action| action.targets().first().copied());
    let Some(shown) = only_password(form).or_else(first_field).map(str::to_owned) else { return };
    for action in form {
        make_conditional(action, shown.clone());
        for control in action.controls.iter_mut().filter(|control| control.entry == Entry::Plain) {
            control.entry = Entry::User;
        }
    }
    let Some(before) =
        start.checked_sub(1).filter(|before| start < at || has_password && actions[*before].if_shown.is_none())
    else {
        return;
    };
    if has_password && asks_for_user(actions, before) {
        mark_sign_in(actions, before);
    } else if actions[before].clicked().is_some() && !actions[before].has_written && actions[before].if_shown.is_none()
    {
        actions[before].if_shown = actions[before].targets().first().map(|target| (*target).to_owned());
    }
}

fn asks_for_user(actions: &[RecordedAction], at: usize) -> bool {
    let form = &actions[form_start(actions, at)..=at];
    let fields = form.iter().filter(|action| action.step.role == StepRole::Fills).flat_map(|action| &action.controls);
    let typed: Vec<_> = fields.filter(|control| control.entry == Entry::Plain).collect();
    let is_user = |name: &str| words::has_any(USER_WORDS, &words::split(name));
    let goes_on = actions[at].controls.iter().all(|control| !words::is_write_label(&control.name));
    actions[at].is_submit && goes_on && typed.len() <= MAX_USER_FIELDS && typed.iter().any(|field| is_user(&field.name))
}

/// If the action only put a dialog, a banner or a first panel away, the target that shows whether that is there.
fn dismissed(actions: &[RecordedAction], at: usize) -> Option<String> {
    let action = &actions[at];
    let is_unasked = actions[..at]
        .iter()
        .rfind(|earlier| earlier.step.role != StepRole::Views && !earlier.is_preset)
        .is_none_or(|earlier| {
            earlier.step.role == StepRole::Navigates
                || earlier.has_navigated
                || earlier.from != earlier.to
                || earlier.if_shown.is_some()
        });
    let control = action.clicked().filter(|control| matches!(control.role.as_str(), "button" | "link" | "generic"))?;
    let is_closer = is_closing_label(&control.name);
    let only_consents = action.writes.iter().all(|write| *write == WriteKind::Consent);
    let keeps_nothing = !action.has_written || (has_later_write(actions, at) && (is_closer || only_consents));
    let is_dismissal = control.is_in_dialog || (control.has_gone && action.from == action.to);
    let overlay = control.in_overlay.clone().filter(|_| is_closer || is_unasked);
    // On the page of one record, which its address numbers, "Cancel" may be about that record.
    let is_on_start_page = url::Url::parse(&action.from)
        .is_ok_and(|url| !url[url::Position::BeforePath..].contains(char::is_numeric))
        && !actions[..at].iter().any(|earlier| earlier.has_input() && earlier.if_shown.is_none());
    let panel = control.closed_heading.clone().filter(|_| is_closer && is_unasked && is_on_start_page);
    overlay.or(panel).filter(|_| keeps_nothing && is_dismissal)
}

pub(super) fn is_closing_label(label: &str) -> bool {
    match &words::split(label)[..] {
        [] => label.trim().chars().count() == 1,
        [only] if only == "x" => true,
        [first, rest @ ..] => {
            words::is_in(CLOSING_WORDS, first) && rest.iter().all(|word| words::is_in(CLOSED_THINGS, word))
        }
    }
}
