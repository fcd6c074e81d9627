//! Counts clients and running work, so that the host exits only when it is idle.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

pub struct Activity(Mutex<Counts>);

struct Counts {
    clients: usize,
    work: usize,
    last_work_at: Instant,
}

/// The host is not idle while one of these lives.
pub struct WorkGuard(Arc<Activity>);

impl Activity {
    pub(super) fn new() -> Self {
        Self(Mutex::new(Counts { clients: 0, work: 0, last_work_at: Instant::now() }))
    }

    pub fn begin_work(self: &Arc<Self>) -> WorkGuard {
        self.0.lock().work += 1;
        WorkGuard(Arc::clone(self))
    }

    pub fn add_client(&self) {
        self.0.lock().clients += 1;
    }

    pub fn remove_client(&self) {
        self.0.lock().clients -= 1;
    }

    pub fn clients(&self) -> usize {
        self.0.lock().clients
    }

    pub fn running_work(&self) -> usize {
        self.0.lock().work
    }

    /// `None` while a call runs or a write is in flight.
    pub fn idle_for(&self) -> Option<Duration> {
        let counts = self.0.lock();
        (counts.work == 0).then(|| counts.last_work_at.elapsed())
    }
}

impl Drop for WorkGuard {
    fn drop(&mut self) {
        let mut counts = self.0.0.lock();
        counts.work -= 1;
        counts.last_work_at = Instant::now();
    }
}
