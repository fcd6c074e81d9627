//! Which of an action's writes are its main ones, and which are side requests that decide nothing.

use super::control::Submitter;
use super::request::{Background, Request};
use super::words;
use crate::receipt::{Write, WriteState};

/// What is known of how a write came about.
#[derive(Debug, Clone)]
pub struct WriteSource {
    pub request: Request,
    /// The request is a form's submission, and loads a page.
    pub is_form: bool,
    pub carries_entered: bool,
    /// One of its values is exactly an entered text. For a short text, that may be chance.
    pub has_entered_value: bool,
    /// The chain of work that made it began with the action's input.
    pub is_caused: bool,
    /// The page uses the answer. This is assumed until the page script reports otherwise.
    pub is_awaited: bool,
    pub is_third_party: bool,
}

/// How surely a write is what the action was for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Never,
    /// The write is a main one only if no other ranks higher.
    Possible,
    /// The page waits for the answer, so a failure of the write is a failure of the action.
    Awaited,
    Certain,
}

/// Marks the side requests. `control` is `None` for an action that is no submit, such as typing.
pub fn assign(writes: &mut [Write], sources: &[WriteSource], control: Option<&Submitter>) {
    let ranks: Vec<Rank> = sources.iter().map(|source| rank(source, control)).collect();
    let is_report = |index: usize| sources[index].request.is_named_as_report() && !sources[index].is_form;
    let has_plain_write = (0..ranks.len()).any(|index| ranks[index] == Rank::Certain && !is_report(index));
    let best = ranks.iter().copied().max().unwrap_or(Rank::Never);
    for (index, rank) in ranks.into_iter().enumerate().take(writes.len()) {
        let is_main = match rank {
            Rank::Never => false,
            _ if has_plain_write && is_report(index) && sources[index].request.is_plainly_analytics() => false,
            Rank::Possible => best == Rank::Possible,
            // Beside a certain write, an accepted one is only a preparation, such as fetching a token.
            Rank::Awaited => best == Rank::Awaited || writes[index].state != WriteState::Accepted,
            Rank::Certain => true,
        };
        writes[index].is_side = !is_main || is_replaced(index, writes, sources, control.is_some());
    }
}

/// Whether a write is a side request whatever other writes follow.
pub fn is_background(source: &WriteSource, control: Option<&Submitter>) -> bool {
    source.request.background(!source.is_awaited).is_some() && rank(source, control) == Rank::Never
}

fn rank(source: &WriteSource, control: Option<&Submitter>) -> Rank {
    let WriteSource { request, is_form, carries_entered, has_entered_value, is_caused, is_awaited, is_third_party } =
        source;
    let background = request.background(!is_awaited);
    let Some(control) = control else {
        // Typing is no submit, but a page may save what is typed. A validation request saves nothing.
        let is_check = ["validate", "check", "verify"].iter().any(|verb| request.is_named_by(verb));
        let has_text = *carries_entered || (*has_entered_value && *is_caused);
        let saves = *is_form || (has_text && background.is_none() && !is_third_party && !is_check);
        return if saves { Rank::Certain } else { Rank::Never };
    };
    let is_own = *is_caused && !is_third_party;
    match background {
        Some(_) if is_own && request.is_named_by(&control.label) && words::split(&control.label).len() <= 3 => {
            Rank::Certain
        }
        Some(Background::Preference) if *is_form || *carries_entered => Rank::Certain,
        Some(Background::Preference) if control.is_meant_to_send() || control.is_field => Rank::Possible,
        Some(_) if *is_form && !is_third_party => Rank::Certain,
        Some(_) if *carries_entered && control.is_meant_to_send() && !is_third_party => Rank::Possible,
        // `POST /events` may be the very write of a button such as "Book".
        Some(Background::Analytics) if is_own && control.is_meant_to_send() && !request.is_plainly_analytics() => {
            Rank::Possible
        }
        Some(_) => Rank::Never,
        None if *is_form && (*carries_entered || !is_third_party) => Rank::Certain,
        None if *carries_entered && (*is_awaited || !is_third_party) => Rank::Certain,
        None if is_own && request.is_named_as_write() => Rank::Certain,
        None if is_own && *is_awaited => Rank::Awaited,
        None => Rank::Possible,
    }
}

/// Whether a later write to the same endpoint makes this one's result irrelevant.
fn is_replaced(index: usize, writes: &[Write], sources: &[WriteSource], is_submit: bool) -> bool {
    let write = &writes[index];
    let sent = &sources[index].request;
    writes.iter().zip(sources).skip(index + 1).any(|(later, source)| {
        let again = &source.request;
        let is_same_place =
            (&later.method, &later.operation, again.url.path()) == (&write.method, &write.operation, sent.url.path());
        // A page renews its login or token, and tries again.
        let is_retry = again.body() == sent.body() || matches!(write.status, Some(401 | 403 | 419));
        let was_retried = write.state == WriteState::Rejected && later.state == WriteState::Accepted && is_retry;
        // Each keystroke may save the field again, and cancel the previous save.
        let is_superseded = !is_submit && write.state != WriteState::Accepted;
        // A page tries to update a record, and creates it when there is none, or the other way round.
        let is_other_way = matches!(write.status, Some(404 | 405 | 409))
            && later.method != write.method
            && !sent.body().text().is_empty();
        (was_retried && (is_same_place || is_other_way)) || (is_same_place && is_superseded)
    })
}

#[cfg(test)]
mod tests {
    use super::super::answer::Answer;
    use super::super::request::tests::{PAGE, request};
    use super::*;

    /// Each write is its status, with `~` if the page ignores the answer, and its request. "Notes" and "5" were entered.
    fn main_ones(label: Option<&str>, lines: &[&str]) -> Vec<usize> {
        let parse = |line: &&str| {
            let (status, line) = line.split_once(' ').unwrap();
            let request = request(line);
            let code = status.trim_start_matches('~').parse().unwrap();
            let mut write = Write { status: Some(code), ..Write::pending(&request) };
            write.conclude(Answer::of(&request, code, None));
            let source = WriteSource {
                is_form: false,
                carries_entered: !request.carried(&["Notes".into()]).is_empty(),
                has_entered_value: request.has_value("5"),
                is_caused: true,
                is_awaited: !status.starts_with('~'),
                is_third_party: request.is_third_party(PAGE),
                request,
            };
            (write, source)
        };
        let (mut writes, sources): (Vec<_>, Vec<_>) = lines.iter().map(parse).unzip();
        let control = label.map(|label| Submitter { label: label.into(), ..Submitter::default() });
        assign(&mut writes, &sources, control.as_ref());
        (0..writes.len()).filter(|index| !writes[*index].is_side).collect()
    }

    #[test]
    fn main_writes_are_told_from_side_requests() {
        let cases: &[(Option<&str>, &[&str], &[usize])] = &[
            (Some("Go"), &["~503 POST /thing"], &[0]),
            (Some("Go"), &["200 POST /a Notes", "~503 POST /b"], &[0]),
            (Some("Go"), &["200 POST /a Notes", "403 POST /b"], &[0, 1]),
            (Some("Go"), &["200 POST /token", "422 POST /a Notes"], &[1]),
            (Some("Go"), &["200 POST /a", "~500 DELETE /items/7"], &[1]),
            (Some("Go"), &["200 POST /session", "501 POST /office/bus"], &[0]),
            (Some("Go"), &["200 POST /a", "500 POST https://b.test/x"], &[0]),
            (Some("Go"), &["200 POST /a", "402 POST https://pay.test/x Notes"], &[1]),
            (Some("Go"), &["200 POST https://api.a.test/a", "~500 POST /b"], &[0]),
            (Some("Details"), &["503 POST /analytics/v1"], &[]),
            (Some("Details"), &[r#"~503 POST /t {"event":"click"}"#], &[]),
            (Some("Details"), &[r#"500 PUT /users/me {"meta":{"saved_preferences":{}}}"#], &[]),
            (Some("Save"), &["500 POST /preferences"], &[0]),
            (Some("Save"), &["200 POST /a", "500 POST /preferences"], &[0]),
            (Some("Save"), &["200 POST /a Notes", "500 POST /track Notes"], &[0]),
            (Some("Create"), &["500 POST /poll Notes"], &[0]),
            (Some("Track parcel"), &["500 POST /track"], &[0]),
            (Some("Join"), &["500 POST /events"], &[0]),
            (Some("Go"), &["500 POST /analytics/reports/7/delete"], &[0]),
            (Some("Go"), &["401 POST /a Notes&t=1", "200 POST /token", "201 POST /a Notes&t=2"], &[2]),
            (Some("Go"), &["422 POST /rows/add 1", "201 POST /rows/add 2"], &[0, 1]),
            (Some("Go"), &["503 POST /a Notes", "201 POST /a Notes"], &[0, 1]),
            (Some("Book 10:00"), &["~409 POST /calendars/4/events slot=3"], &[0]),
            (Some("Turn off mail"), &["~403 PUT /preferences"], &[0]),
            (Some("Save"), &["200 POST /a Notes", r#"500 POST /events {"event":"Notes"}"#], &[0]),
            (Some("Save"), &["404 PUT /notes/5 Notes", "201 POST /notes Notes"], &[1]),
            (None, &["422 POST /a Notes", "500 POST /b"], &[0]),
            (None, &["422 POST /a Notes", "200 POST /a Notes!"], &[1]),
            (None, &["422 POST /validate Notes"], &[]),
            (None, &["422 POST /stock count=5", "500 POST /b count=55"], &[0]),
        ];
        for (label, lines, wanted) in cases {
            assert_eq!(main_ones(*label, lines), *wanted, "{label:?} {lines:?}");
        }
    }
}
