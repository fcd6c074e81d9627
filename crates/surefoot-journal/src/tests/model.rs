//! Random histories, with restarts, against a list that states the rules plainly.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// A `usize` picks one of the ids issued so far, counting back from the last.
#[derive(Debug, Clone)]
enum Step {
    Admit { fingerprint: u8, key: Option<(u8, bool)>, resend: Option<usize> },
    Finish(usize, SubmitState),
    Acknowledge(usize),
    Withdraw(usize),
    Wait(i64),
    Prune,
    Reopen,
}

struct Action {
    id: u64,
    at: i64,
    fingerprint: u8,
    key: Option<(u8, bool)>,
    submit_state: SubmitState,
    resent_as: Option<u64>,
}

impl Action {
    fn seen_standing(&self) -> SubmitState {
        if self.resent_as.is_some() { SubmitState::Settled } else { self.submit_state }
    }

    fn guards(&self, now: i64) -> bool {
        self.seen_standing() == SubmitState::Uncertain
            || (!self.seen_standing().is_settled() && now - self.at < HOLD_MS)
    }
}

fn expected(actions: &[Action], new: &Action, resend: Option<u64>) -> (&'static str, u64) {
    if let Some(old) = actions.iter().find(|old| old.key.zip(new.key).is_some_and(|(a, b)| a.0 == b.0)) {
        return (if old.key == new.key { "same key" } else { "key conflict" }, old.id);
    }
    let equals = || actions.iter().filter(|old| old.fingerprint == new.fingerprint);
    if resend.is_some() && !equals().any(|old| Some(old.id) == resend) {
        return ("bad resend", 0);
    }
    match equals().rfind(|old| old.guards(new.at)) {
        Some(old) if Some(old.id) != resend => ("equal", old.id),
        _ => ("admitted", 0),
    }
}

fn step() -> impl Strategy<Value = Step> {
    let pick = || 0..5usize;
    let submit_state =
        prop::sample::select(&[SubmitState::Unacknowledged, SubmitState::Uncertain, SubmitState::Settled][..]);
    let admit = (0..2u8, prop::option::weighted(0.25, (0..3u8, any::<bool>())), prop::option::of(pick()));
    prop_oneof![
        6 => admit.prop_map(|(fingerprint, key, resend)| Step::Admit { fingerprint, key, resend }),
        5 => (pick(), submit_state).prop_map(|(pick, submit_state)| Step::Finish(pick, submit_state)),
        2 => pick().prop_map(Step::Acknowledge),
        2 => pick().prop_map(Step::Withdraw),
        2 => prop::sample::select(&[1, HOLD_MS - 1, RETENTION_MS][..]).prop_map(Step::Wait),
        1 => Just(Step::Prune),
        1 => Just(Step::Reopen),
    ]
}

fn play(steps: Vec<Step>) {
    let (folder, mut journal) = fresh();
    let mut actions: Vec<Action> = Vec::new();
    let mut now = 0;
    let mut last_id = 0u64;
    for step in steps {
        let id_of = move |pick: usize| last_id.saturating_sub(pick as u64);
        match step {
            Step::Admit { fingerprint, key: used, resend } => {
                let id = last_id + 1;
                let resend = resend.map(id_of);
                let new = Action {
                    id,
                    at: now,
                    fingerprint,
                    key: used,
                    submit_state: SubmitState::InFlight,
                    resent_as: None,
                };
                let key = used.map(|(name, hash)| key(&name.to_string(), &hash.to_string()));
                let admission =
                    brief(journal.admit(&Intent { key, resend, ..intent(id, &fingerprint.to_string()) }, now).unwrap());
                assert_eq!(admission, expected(&actions, &new, resend));
                if admission.0 == "admitted" {
                    for old in actions.iter_mut().filter(|old| Some(old.id) == resend) {
                        old.resent_as.get_or_insert(id);
                    }
                    actions.push(new);
                    last_id = id;
                }
            }
            Step::Finish(pick, submit_state) => {
                journal.finish(id_of(pick), &receipt(0), submit_state).unwrap();
                for old in actions.iter_mut().filter(|old| old.id == id_of(pick)) {
                    old.submit_state = submit_state;
                }
            }
            Step::Acknowledge(pick) => {
                journal.acknowledge(&[id_of(pick)]).unwrap();
                let waiting = actions
                    .iter_mut()
                    .filter(|old| old.id == id_of(pick) && old.submit_state == SubmitState::Unacknowledged);
                for old in waiting {
                    old.submit_state = SubmitState::Settled;
                }
            }
            Step::Withdraw(pick) => {
                journal.withdraw(id_of(pick)).unwrap();
                if let Some(at) =
                    actions.iter().position(|old| old.id == id_of(pick) && old.submit_state == SubmitState::InFlight)
                {
                    let gone = actions.remove(at);
                    for old in actions.iter_mut().filter(|old| old.resent_as == Some(gone.id)) {
                        old.resent_as = gone.resent_as;
                    }
                }
            }
            Step::Wait(time) => now += time,
            Step::Prune => {
                journal.prune(now).unwrap();
                actions.retain(|old| {
                    !old.seen_standing().is_settled()
                        || old.submit_state == SubmitState::InFlight
                        || now - old.at <= RETENTION_MS
                });
            }
            Step::Reopen => {
                drop(journal);
                journal = open(folder.path());
                for old in actions.iter_mut().filter(|old| old.submit_state == SubmitState::InFlight) {
                    old.submit_state = SubmitState::Uncertain;
                }
            }
        }
        assert_eq!(journal.last_action_id().unwrap(), last_id);
        for id in 1..=last_id {
            let submit_state = actions.iter().find(|old| old.id == id).map(Action::seen_standing);
            assert_eq!(journal.action("blog", id).unwrap().map(|stored| stored.submit_state), submit_state, "a{id}");
        }
        let listed: Vec<u64> = journal.unsettled("blog", now, 99).unwrap().iter().map(|stored| stored.id).collect();
        let guarding = actions
            .iter()
            .rev()
            .filter(|old| old.guards(now) && now - old.at < HOLD_MS && old.submit_state != SubmitState::InFlight);
        assert_eq!(listed, guarding.map(|old| old.id).collect::<Vec<_>>());
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48, max_shrink_iters: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn the_journal_agrees_with_the_model(steps in prop::collection::vec(step(), 20..80)) {
        play(steps);
    }
}
