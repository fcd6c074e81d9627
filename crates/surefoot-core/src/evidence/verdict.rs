//! The one decision on an action: its outcome, whether it took effect, and whether an equal submit is held back.

use crate::error::Code;
use crate::receipt::{Outcome, Write, WriteState};
use crate::status::SubmitState;

#[derive(Debug, Clone, Default)]
pub struct Facts {
    /// Some input reached the page.
    pub has_sent: bool,
    /// `None` if the action was no submit, or was stopped before its submit.
    pub submit: Option<SubmitKind>,
    /// What went wrong on the page or on the way to it, leaving writes and `expect` aside.
    pub error: Option<(Outcome, Code)>,
    /// The control was read back as asked.
    pub is_read_back: bool,
    pub writes: Vec<Write>,
    pub expect: Option<Expectation>,
    /// It left work running that may still write, or followed a link that may have written.
    pub may_write_unseen: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SubmitKind {
    Ordinary,
    /// Signing in or searching, which does no harm twice.
    Harmless,
    /// What is read back is the file input, which says nothing of what the site did with the file.
    Upload,
}

/// What became of `expect`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Expectation {
    pub held_before: bool,
    pub holds: bool,
    /// It fetched something from the site. The page alone may show what it only hopes for.
    pub has_asked_site: bool,
    /// It looks for a status or an error message, so a refusal may be what was wanted.
    pub looks_for_refusal: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Verdict {
    pub outcome: Outcome,
    /// `None` for a success.
    pub cause: Option<Cause>,
    pub effect: Effect,
    pub submit_state: SubmitState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// The one among the facts.
    Error,
    ExpectFailed,
    /// With the write's index.
    Rejected(usize),
    Unknown(usize),
}

/// What the action did to the site.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Effect {
    /// It was not sent, or the site turned all of it down.
    #[default]
    Refused,
    /// It reached the page, which sent no write and left nothing running.
    NoWrite,
    /// No write was seen, but there may have been one.
    Unseen,
    Accepted,
    Unknown,
}

pub fn decide(facts: &Facts) -> Verdict {
    let first = |is_it: fn(&Write) -> bool| facts.writes.iter().position(|write| !write.is_side && is_it(write));
    let accepted = first(|write| write.state == WriteState::Accepted);
    let rejected = first(|write| write.state == WriteState::Rejected);
    let unknown = first(|write| matches!(write.state, WriteState::Pending | WriteState::Unknown) && !write.is_held());
    let proof = facts.expect.filter(|expect| expect.holds && !expect.held_before);
    let is_confirmed = proof.is_some_and(|expect| expect.has_asked_site);
    let is_refusal_wanted = proof.is_some_and(|expect| expect.looks_for_refusal);
    // An error page, or a form that the page stopped, may be just what was expected.
    let error = facts.error.filter(|(_, code)| proof.is_none() || !matches!(code, Code::HttpError | Code::InvalidForm));

    let (outcome, cause) = match (unknown, rejected, error) {
        (Some(write), ..) if !is_confirmed => (Outcome::Uncertain, Some(Cause::Unknown(write))),
        (_, Some(write), None | Some((_, Code::HttpError | Code::Mismatch))) if !is_confirmed && !is_refusal_wanted => {
            (Outcome::Failed, Some(Cause::Rejected(write)))
        }
        (.., Some((outcome, code))) => (outcome_of_fault(facts, outcome, code), Some(Cause::Error)),
        _ if facts.expect.is_some_and(|expect| !expect.holds) => (Outcome::Failed, Some(Cause::ExpectFailed)),
        _ if proof.is_some() => (Outcome::Verified, None),
        _ if facts.submit == Some(SubmitKind::Upload) && accepted.is_some() => (Outcome::Delivered, None),
        _ if facts.is_read_back => (Outcome::Verified, None),
        _ => (Outcome::Delivered, None),
    };
    let was_stopped_short = matches!(facts.error, Some((_, Code::InvalidForm | Code::NoOption)));
    let effect = match outcome {
        Outcome::Uncertain => Effect::Unknown,
        _ if accepted.is_some() || (is_confirmed && unknown.is_some()) => Effect::Accepted,
        Outcome::Refused => Effect::Refused,
        _ if rejected.is_some() || was_stopped_short => Effect::Refused,
        _ if facts.may_write_unseen => Effect::Unseen,
        _ => Effect::NoWrite,
    };
    let submit_state = match (facts.submit, effect) {
        (None | Some(SubmitKind::Harmless), _) | (_, Effect::Refused | Effect::NoWrite) => SubmitState::Settled,
        (_, Effect::Unknown) => SubmitState::Uncertain,
        // The agent reads "failed" and tries again, though the site has taken it.
        (_, Effect::Accepted) if outcome == Outcome::Failed => SubmitState::Uncertain,
        (_, Effect::Accepted | Effect::Unseen) => SubmitState::Unacknowledged,
    };
    Verdict { outcome, cause, effect, submit_state }
}

/// A fault is raised as a refusal, which promises that nothing was sent.
fn outcome_of_fault(facts: &Facts, raised_as: Outcome, code: Code) -> Outcome {
    use Code::{BrowserError, Crashed, Denied, DryRun, GuardFailed, JournalUnavailable, LoginChanged, TaskEnded};
    match (raised_as, code) {
        _ if !facts.has_sent => Outcome::Refused,
        (Outcome::Refused, Code::Unresponsive) => Outcome::Uncertain,
        (Outcome::Refused, Crashed | Code::Disconnected | BrowserError) if facts.submit.is_some() => Outcome::Uncertain,
        // Typing may have come first, but the submit itself was never sent.
        (
            Outcome::Refused,
            Code::Unsettled | GuardFailed | Denied | DryRun | LoginChanged | JournalUnavailable | TaskEnded,
        ) if facts.submit.is_none() => Outcome::Refused,
        (Outcome::Refused, _) => Outcome::Failed,
        (outcome, _) => outcome,
    }
}

#[cfg(test)]
mod tests {
    use Outcome::*;
    use SubmitState::{Settled, Unacknowledged};
    use WriteState as W;

    use super::*;

    fn submit(states: &[WriteState]) -> Facts {
        let writes = states.iter().map(|&state| Write { state, ..Write::default() }).collect();
        Facts { has_sent: true, submit: Some(SubmitKind::Ordinary), writes, ..Facts::default() }
    }

    impl Facts {
        fn with_side(mut self, state: WriteState) -> Self {
            self.writes.insert(0, Write { state, is_side: true, ..Write::default() });
            self
        }

        fn with_fault(self, outcome: Outcome, code: Code) -> Self {
            Self { error: Some((outcome, code)), ..self }
        }

        fn expecting(self, expect: Expectation) -> Self {
            Self { expect: Some(expect), ..self }
        }

        fn of_kind(self, submit: Option<SubmitKind>) -> Self {
            Self { submit, is_read_back: true, ..self }
        }
    }

    #[test]
    fn facts_give_the_outcome_the_effect_and_the_hold() {
        let fails = Expectation::default();
        let holds = Expectation { holds: true, ..fails };
        let held_before = Expectation { held_before: true, ..holds };
        let from_site = Expectation { has_asked_site: true, ..holds };
        let old_from_site = Expectation { held_before: true, ..from_site };
        let of_refusal = Expectation { looks_for_refusal: true, ..holds };
        let harmless = Some(SubmitKind::Harmless);
        let upload = Some(SubmitKind::Upload);
        let cases = [
            (submit(&[]), Delivered, Effect::NoWrite, Settled),
            (Facts { may_write_unseen: true, ..submit(&[]) }, Delivered, Effect::Unseen, Unacknowledged),
            (submit(&[W::Accepted]), Delivered, Effect::Accepted, Unacknowledged),
            (submit(&[W::Rejected]), Failed, Effect::Refused, Settled),
            (submit(&[W::Unknown]), Uncertain, Effect::Unknown, SubmitState::Uncertain),
            (submit(&[W::Accepted, W::Pending]), Uncertain, Effect::Unknown, SubmitState::Uncertain),
            (submit(&[W::Accepted, W::Rejected]), Failed, Effect::Accepted, SubmitState::Uncertain),
            // Side requests decide nothing.
            (submit(&[W::Accepted]).with_side(W::Unknown), Delivered, Effect::Accepted, Unacknowledged),
            (submit(&[W::Rejected]).with_side(W::Accepted), Failed, Effect::Refused, Settled),
            (submit(&[]).with_side(W::Pending), Delivered, Effect::NoWrite, Settled),
            // A condition proves something only if it did not hold before.
            (submit(&[]).expecting(holds), Verified, Effect::NoWrite, Settled),
            (submit(&[]).expecting(held_before), Delivered, Effect::NoWrite, Settled),
            (submit(&[]).expecting(fails), Failed, Effect::NoWrite, Settled),
            (submit(&[W::Accepted]).expecting(fails), Failed, Effect::Accepted, SubmitState::Uncertain),
            (submit(&[W::Unknown]).expecting(holds), Uncertain, Effect::Unknown, SubmitState::Uncertain),
            (submit(&[W::Unknown]).expecting(from_site), Verified, Effect::Accepted, Unacknowledged),
            (submit(&[W::Unknown]).expecting(old_from_site), Uncertain, Effect::Unknown, SubmitState::Uncertain),
            (submit(&[W::Rejected]).expecting(holds), Failed, Effect::Refused, Settled),
            (submit(&[W::Rejected]).expecting(of_refusal), Verified, Effect::Refused, Settled),
            (submit(&[]).with_fault(Failed, Code::HttpError).expecting(holds), Verified, Effect::NoWrite, Settled),
            (submit(&[]).with_fault(Failed, Code::HttpError).expecting(held_before), Failed, Effect::NoWrite, Settled),
            // A fault is weighed by how far the action had come.
            (Facts::default().with_fault(Refused, Code::Covered), Refused, Effect::Refused, Settled),
            (submit(&[]).with_fault(Refused, Code::Crashed), Uncertain, Effect::Unknown, SubmitState::Uncertain),
            (submit(&[]).with_fault(Failed, Code::InvalidForm), Failed, Effect::Refused, Settled),
            (
                submit(&[W::Accepted]).with_fault(Failed, Code::Mismatch),
                Failed,
                Effect::Accepted,
                SubmitState::Uncertain,
            ),
            (submit(&[]).of_kind(None).with_fault(Refused, Code::Unsettled), Refused, Effect::Refused, Settled),
            // Kinds of action.
            (submit(&[W::Accepted]).of_kind(None), Verified, Effect::Accepted, Settled),
            (submit(&[W::Rejected]).of_kind(None), Failed, Effect::Refused, Settled),
            (submit(&[W::Unknown]).of_kind(harmless), Uncertain, Effect::Unknown, Settled),
            (submit(&[]).of_kind(upload), Verified, Effect::NoWrite, Settled),
            (submit(&[W::Accepted]).of_kind(upload), Delivered, Effect::Accepted, Unacknowledged),
        ];
        for (facts, outcome, effect, submit_state) in cases {
            let verdict = decide(&facts);
            assert_eq!(
                (verdict.outcome, verdict.effect, verdict.submit_state),
                (outcome, effect, submit_state),
                "{facts:#?}"
            );
        }
    }

    #[test]
    fn the_cause_is_the_write_that_decided() {
        let facts = submit(&[W::Accepted, W::Rejected]).with_side(W::Rejected).with_fault(Failed, Code::HttpError);
        assert_eq!(decide(&facts).cause, Some(Cause::Rejected(2)));
    }
}
