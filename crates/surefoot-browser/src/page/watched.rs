//! State that can be waited on. All the parts of a tab share one signal, so a wait may span several of them.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;

#[derive(Clone, Default)]
pub struct Changes(Arc<Notify>);

/// A part's state. It is reached only through closures, so that its lock is never kept across an `await`.
pub struct Watched<T> {
    value: Mutex<T>,
    pub changes: Changes,
}

impl Changes {
    /// Resolves when `check` gives something. It runs again after every change, so it must make none.
    pub async fn until<T>(&self, mut check: impl FnMut() -> Option<T>) -> T {
        loop {
            let changed = self.0.notified();
            match check() {
                Some(found) => return found,
                None => changed.await,
            }
        }
    }

    pub async fn until_true(&self, mut check: impl FnMut() -> bool) {
        self.until(|| check().then_some(())).await
    }
}

impl<T> Watched<T> {
    pub fn new(value: T, changes: &Changes) -> Self {
        Self { value: Mutex::new(value), changes: changes.clone() }
    }

    pub fn read<R>(&self, read: impl FnOnce(&T) -> R) -> R {
        read(&self.value.lock())
    }

    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let result = change(&mut self.value.lock());
        self.changes.0.notify_waiters();
        result
    }
}
