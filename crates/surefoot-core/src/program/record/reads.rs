//! Which of a recording's reads are its result, and where its work ends.

use super::RecordedAction;

/// A read of the whole page, or by a script, is only a look around unless the task ends with it.
pub fn without_looks(actions: Vec<RecordedAction>) -> Vec<RecordedAction> {
    let is_look = |at: usize, action: &RecordedAction| {
        let later = &actions[at + 1..];
        let is_same = |other: &RecordedAction| (other.step, &other.arguments) == (action.step, &action.arguments);
        let is_read_again = later.iter().any(|other| is_same(other) && other.from == action.from);
        let is_vague = matches!(action.step.name, "read" | "evaluate")
            && (action.step.name == "evaluate" || action.controls.is_empty());
        action.read.is_some()
            && !action.is_submit
            && (is_read_again || (is_vague && later.iter().any(RecordedAction::is_work)))
    };
    let looks: Vec<bool> = actions.iter().enumerate().map(|(at, action)| is_look(at, action)).collect();
    actions.into_iter().zip(looks).filter(|(_, is_look)| !is_look).map(|(action, _)| action).collect()
}

/// What an agent does after `success` holds is its own checking, and names this one record.
pub fn drop_checking(actions: &mut Vec<RecordedAction>) {
    let Some(last_needed) = actions.iter().rposition(|action| action.has_written || action.read.is_some()) else {
        return;
    };
    let first_check = (last_needed + 1..actions.len()).find(|at| actions[*at].had_success);
    actions.truncate(first_check.unwrap_or(actions.len()));
}
