//! A run's tabs. A new one costs more than most steps, so the tab of a run that succeeded serves the next.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::sites::origin_of;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::state::profile::Profile;
use crate::state::tab::Tab;
use crate::state::tabs::Tabs;
use crate::state::task::Task;

const MAX_SPARE: usize = 16;
/// The tabs of runs that did not succeed stay open for a look.
const MAX_KEPT: usize = 4;
const RECHECK: Duration = Duration::from_millis(100);
const CLOSING_TIME: Duration = Duration::from_secs(3);

pub struct RunTabs {
    pub profile: Arc<Profile>,
    all: Arc<Tabs>,
    task: Arc<Task>,
    /// Where a path leads while the run has no page.
    first_origin: String,
    /// The current tab shows what the run's steps led to.
    is_on_page: AtomicBool,
}

/// The tabs that ended runs left, oldest first. One that a client has taken since is that client's.
#[derive(Default)]
pub struct LeftTabs {
    spare: Mutex<VecDeque<Arc<Tab>>>,
    kept: Mutex<VecDeque<Arc<Tab>>>,
}

impl RunTabs {
    pub fn new(all: &Arc<Tabs>, profile: Arc<Profile>, task: &Arc<Task>, first_origin: String) -> Self {
        Self { profile, all: Arc::clone(all), task: Arc::clone(task), first_origin, is_on_page: AtomicBool::new(false) }
    }

    /// Oldest first.
    pub fn own(&self) -> Vec<Arc<Tab>> {
        let mut own = self.all.of(&self.profile);
        own.retain(|tab| tab.task_id() == Some(self.task.id));
        own.sort_by_key(|tab| tab.page.number);
        own
    }

    /// When the current tab closes, as a popup does, the latest of the others takes its place.
    pub fn current(&self) -> Option<Arc<Tab>> {
        let current = self.task.tab.lock().clone();
        current.filter(|tab| tab.is_open()).or_else(|| {
            let latest = self.own().pop()?;
            *self.task.tab.lock() = Some(Arc::clone(&latest));
            Some(latest)
        })
    }

    /// The current tab, while it shows what the run's steps led to.
    pub fn page(&self) -> Option<Arc<Tab>> {
        self.current().filter(|_| self.is_on_page.load(Ordering::Relaxed))
    }

    pub fn set_on_page(&self, is_on_page: bool) {
        self.is_on_page.store(is_on_page, Ordering::Relaxed);
    }

    /// Until the page changes. False if there is no point in waiting any more.
    pub async fn next_change(&self, until: Instant, cancel: &CancellationToken) -> bool {
        let Some(tab) = self.current().filter(|_| Instant::now() < until && !cancel.is_cancelled()) else {
            return false;
        };
        tokio::join!(tab.page.content.next_change(RECHECK), tokio::time::sleep(RECHECK / 5)).0.is_ok()
    }

    pub fn name_at(&self, index: usize) -> Result<String, ToolError> {
        let own = self.own();
        let missing =
            || ToolError::refused(Code::NoTab, format!("there is no tab at index {index}: the run has {}.", own.len()));
        own.get(index).map(|tab| tab.name()).ok_or_else(missing)
    }

    /// A path starts at the run's page, or else at the program's first origin.
    pub fn whole_address(&self, given: &str) -> String {
        if !given.starts_with(['/', '?', '#', '.']) {
            return given.to_owned();
        }
        let page = self.page().map(|tab| tab.page.status().url).filter(|url| origin_of(url).is_some());
        joined(page.as_ref().unwrap_or(&self.first_origin), given)
    }
}

impl LeftTabs {
    pub fn take_spare(&self, profile: &Arc<Profile>) -> Option<Arc<Tab>> {
        let mut spare = self.spare.lock();
        spare.retain(|tab| is_untaken(tab));
        let index = spare.iter().rposition(|tab| Arc::ptr_eq(&tab.profile, profile) && tab.page.check().is_ok())?;
        spare.remove(index)
    }

    /// Gives up a run's leases, and closes all its tabs but the current one.
    pub fn take_from(&self, tabs: &RunTabs, has_succeeded: bool) {
        let current = tabs.current();
        let mut closing = tabs.own();
        for tab in &closing {
            tab.set_holder(None);
        }
        closing.retain(|tab| !current.as_ref().is_some_and(|current| Arc::ptr_eq(tab, current)));
        let (mut list, most) =
            if has_succeeded { (self.spare.lock(), MAX_SPARE) } else { (self.kept.lock(), MAX_KEPT) };
        list.retain(|tab| is_untaken(tab));
        list.extend(current.inspect(|tab| tab.page.dialogs.set_accepts_leaving(false)));
        let excess = list.len().saturating_sub(most);
        closing.extend(list.drain(..excess));
        for tab in closing {
            close(&tabs.all, tab);
        }
    }

    /// Closes the tab of that name, if a run left it and nobody has taken it.
    pub fn close(&self, all: &Arc<Tabs>, name: &str) {
        for list in [&self.spare, &self.kept] {
            let mut list = list.lock();
            if let Some(tab) =
                list.iter().position(|tab| tab.name() == name && is_untaken(tab)).and_then(|at| list.remove(at))
            {
                close(all, tab);
            }
        }
    }
}

fn close(all: &Arc<Tabs>, tab: Arc<Tab>) {
    let all = Arc::clone(all);
    tab.page.dialogs.set_accepts_leaving(true);
    tokio::spawn(async move {
        _ = tokio::time::timeout(CLOSING_TIME, async { tab.page.lock_input().await.close().await }).await;
        all.save_list();
    });
}

fn is_untaken(tab: &Tab) -> bool {
    tab.is_open() && tab.takeover().is_none() && tab.holder().is_none()
}

pub fn joined(base: &str, path: &str) -> String {
    Url::parse(base).and_then(|base| base.join(path)).map_or_else(|_| path.to_owned(), String::from)
}
