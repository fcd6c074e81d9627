//! Who may act on a tab.

/// A client, and the task in whose name it acts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Holder {
    pub client: u64,
    pub task: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LeaseDecision {
    Granted,
    HeldByClient,
    HeldByTask(u64),
    /// The holder gets it back afterwards.
    TakenOver,
}

/// Decides a claim on a tab. `is_connected` says whether the present holder's client is still there.
pub fn decide(holder: Option<Holder>, is_connected: bool, claimant: Holder) -> LeaseDecision {
    match holder {
        None => LeaseDecision::Granted,
        // A task outlives its connection, and so does its hold on the tab.
        Some(Holder { task: Some(task), .. }) if claimant.task == Some(task) => LeaseDecision::Granted,
        Some(Holder { task: Some(task), .. }) => LeaseDecision::HeldByTask(task),
        Some(Holder { client, task: None }) if client == claimant.client || !is_connected => LeaseDecision::Granted,
        Some(Holder { task: None, .. }) => LeaseDecision::HeldByClient,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tab_passes_on_only_when_its_holder_is_gone() {
        let [first, second] = [1, 2].map(|client| Holder { client, task: None });
        assert_eq!(decide(Some(first), true, first), LeaseDecision::Granted);
        assert_eq!(decide(Some(first), true, second), LeaseDecision::HeldByClient);
        assert_eq!(decide(Some(first), false, second), LeaseDecision::Granted);
    }

    #[test]
    fn a_task_keeps_its_tab_across_clients() {
        let task = |client| Holder { client, task: Some(7) };
        assert_eq!(decide(Some(task(1)), false, Holder { client: 2, task: None }), LeaseDecision::HeldByTask(7));
        assert_eq!(decide(Some(task(1)), true, task(2)), LeaseDecision::Granted);
    }
}
