//! What it shows of a run that its `success` holds at the end. A condition that held before the work proves nothing.

use super::recovery::Commit;

/// What a run saw of its `success` before its submits, beyond what its commits keep.
#[derive(Debug, Clone, Default)]
pub struct Baseline {
    pub has_been_false: bool,
    /// The last step that was to commit, if it sent nothing while `success` held already.
    pub empty_commit: Option<EmptyCommit>,
}

#[derive(Debug, Clone)]
pub struct EmptyCommit {
    pub step: String,
    /// It says `commit: true`, as against having a control such as "Send".
    pub is_declared: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Proof {
    /// `success` came true during the run, or the run had nothing to commit.
    Verified,
    /// The site accepted a write, and that is all that is known.
    Delivered,
    /// The last commit may have written, and nothing says whether it did.
    Unknown,
    /// This step sent nothing.
    NotSent(String),
}

/// `asks_site` says that `success` fetches from the site. A page alone also shows what was only typed.
pub fn of(commits: &[Commit], baseline: &Baseline, asks_site: bool) -> Proof {
    let has_come_true = commits.iter().any(|commit| !commit.had_success);
    if let Some(empty) = &baseline.empty_commit {
        let is_done_anyway =
            if empty.is_declared { has_come_true && asks_site } else { !commits.is_empty() || baseline.has_been_false };
        if !is_done_anyway {
            return Proof::NotSent(empty.step.clone());
        }
    }
    match commits.iter().rfind(|commit| !commit.is_presumed) {
        Some(last) if !has_come_true && last.is_unseen => Proof::Unknown,
        Some(_) if !has_come_true => Proof::Delivered,
        _ => Proof::Verified,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn success_proves_only_what_came_true_in_this_run() {
        let new = Commit::default;
        let old = || Commit { had_success: true, ..new() };
        let unseen = || Commit { is_unseen: true, ..old() };
        let empty = |is_declared, has_been_false| Baseline {
            has_been_false,
            empty_commit: Some(EmptyCommit { step: "step 3".into(), is_declared }),
        };
        let none = Baseline::default;
        let not_sent = || Proof::NotSent("step 3".into());
        for (index, (commits, baseline, asks_site, wanted)) in [
            (vec![], none(), true, Proof::Verified),
            (vec![new()], none(), true, Proof::Verified),
            (vec![old()], none(), true, Proof::Delivered),
            (vec![new(), old()], none(), true, Proof::Verified),
            (vec![unseen()], none(), true, Proof::Unknown),
            (vec![Commit { is_presumed: true, ..unseen() }], none(), true, Proof::Verified),
            (vec![], empty(true, false), true, not_sent()),
            (vec![old()], empty(true, false), true, not_sent()),
            (vec![new()], empty(true, true), true, Proof::Verified),
            (vec![new()], empty(true, true), false, not_sent()),
            (vec![], empty(false, false), true, not_sent()),
            (vec![], empty(false, true), false, Proof::Verified),
        ]
        .into_iter()
        .enumerate()
        {
            assert_eq!(of(&commits, &baseline, asks_site), wanted, "case {index}");
        }
    }
}
