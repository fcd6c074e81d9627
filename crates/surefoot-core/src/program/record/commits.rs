//! Tells a recording's commits from the writes that only load a screen.

use url::Url;

use super::{Purpose, RecordedAction, WriteKind};
use crate::evidence::words;
use crate::tool::StepRole;

/// Clears `has_written` where it is no commit, and gives the patterns of the calls that it takes for reads.
pub fn mark(actions: &mut [RecordedAction]) -> Vec<String> {
    for at in 0..actions.len() {
        actions[at].has_written &= !opens_form(&actions[at], &actions[at + 1..]);
    }
    let is_plain_commit = |action: &RecordedAction| {
        action.has_written
            && (action.purpose == Purpose::Sending
                || action.writes.is_empty()
                || action.writes.contains(&WriteKind::Change))
    };
    let last =
        actions.iter().rposition(is_plain_commit).or_else(|| actions.iter().rposition(|action| action.has_written));
    let Some(last) = last else { return Vec::new() };
    // A commit that is nothing but such calls shows that they can write.
    let own_calls: Vec<WriteKind> = (actions.iter().enumerate())
        .filter(|(at, action)| (*at == last || is_plain_commit(action)) && !action.writes.contains(&WriteKind::Change))
        .flat_map(|(_, action)| action.writes.clone())
        .collect();
    let first_input = actions.iter().position(RecordedAction::has_input).unwrap_or_default();
    let mut reads = Vec::new();
    for (at, action) in actions.iter_mut().enumerate() {
        let is_on_field = action.step.role == StepRole::Fills;
        let only_loads = |write: &WriteKind| match write {
            WriteKind::Call(_) => at < last && !own_calls.contains(write),
            WriteKind::Message => at < last && (is_on_field || at < first_input),
            WriteKind::Change | WriteKind::Consent => false,
        };
        if action.has_written && !is_plain_commit(action) && action.writes.iter().all(only_loads) {
            action.has_written = false;
            for write in &action.writes {
                if let WriteKind::Call(pattern) = write
                    && !reads.contains(pattern)
                {
                    reads.push(pattern.clone());
                }
            }
        }
    }
    reads
}

/// A link to `/users/add` looks like one that acts. It only showed a form if that very page was then filled in, or if
/// it was left again and its address names nothing that could have been added.
fn opens_form(action: &RecordedAction, later: &[RecordedAction]) -> bool {
    let address = action.to.split('#').next().unwrap_or_default();
    let ends_in_verb =
        |part: &str| words::is_in("add create new import register upload", &words::last_part(part).to_lowercase());
    let is_forms_address = address.split(['?', '&']).any(|part| ends_in_verb(part.rsplit('=').next().unwrap_or(part)));
    let next = later.iter().find(|next| !next.is_preset).filter(|next| next.from == action.to);
    let names_nothing =
        Url::parse(address).is_ok_and(|url| url.query().is_none() && !url.path().contains(char::is_numeric));
    let is_filled_or_left =
        next.is_some_and(|next| next.has_input() || (names_nothing && next.has_navigated && next.writes.is_empty()));
    action.writes.is_empty() && action.has_navigated && is_forms_address && is_filled_or_left
}
