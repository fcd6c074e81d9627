//! A run's tabs. A new one costs more than most steps, so the tab of a run that succeeded serves the next.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Map;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::{Operation, Request};
use surefoot_core::sites::origin_of;
use url::Url;

use super::Run;
use super::perform::opens_page;
use crate::call::{self, Call};
use crate::tabs::{self, Need, Place, Tab};

const MAX_SPARE: usize = 16;
/// The tabs of runs that did not succeed stay open for a look.
const MAX_KEPT: usize = 4;
const CLOSING_TIME: Duration = Duration::from_secs(3);

/// The tabs that ended runs left, oldest first. One that a client has taken since is that client's.
#[derive(Default)]
pub struct Left {
    spare: Mutex<VecDeque<Arc<Tab>>>,
    kept: Mutex<VecDeque<Arc<Tab>>>,
}

fn is_untaken(tab: &Tab) -> bool {
    tab.is_open() && tab.taking().is_none() && tab.state.lock().holder.is_none()
}

fn navigation(url: &str) -> Result<Request, Fault> {
    call::parse("browser_navigate", Map::from_iter([("url".into(), url.into())]))
}

impl Run {
    /// Oldest first.
    pub(super) fn own_tabs(&self) -> Vec<Arc<Tab>> {
        let mut own = self.host.tabs.of(&self.profile);
        own.retain(|tab| tab.state.lock().holder.is_some_and(|holder| holder.task == Some(self.id)));
        own.sort_by_key(|tab| tab.page.number);
        own
    }

    /// The current one. When that closes, as a popup does, it is the latest of the others.
    pub(super) fn tab(&self) -> Option<Arc<Tab>> {
        let current = self.task.tab.lock().clone();
        current.filter(|tab| tab.is_open()).or_else(|| {
            let latest = self.own_tabs().pop()?;
            *self.task.tab.lock() = Some(Arc::clone(&latest));
            Some(latest)
        })
    }

    pub(super) fn tab_at(&self, index: usize) -> Result<String, Fault> {
        let own = self.own_tabs();
        let missing =
            || Fault::refused(Code::NoTab, format!("there is no tab at index {index}: the run has {}.", own.len()));
        own.get(index).map(|tab| tab.name()).ok_or_else(missing)
    }

    /// Makes sure that the step has a tab of this run's, and never one that another client left.
    pub(super) async fn find_tab(&self, request: &Request) -> Result<(), Fault> {
        let has_tab = self.tab().is_some();
        self.state.lock().is_on_page &= has_tab;
        match &request.operation {
            Operation::Navigate(_) if !has_tab => self.open_tab(request).await.map(drop),
            _ if opens_page(request) || self.state.lock().is_on_page => Ok(()),
            _ => Err(self.lost_page()),
        }
    }

    async fn open_tab(&self, request: &Request) -> Result<Arc<Tab>, Fault> {
        let caller = self.caller();
        let call = Call { caller: &caller, request: request.clone(), budget: 0, shows_page: false, is_blind: true };
        // Going to a fragment may load nothing, and so keep what the last run left on the page.
        let loads_anew = matches!(&request.operation, Operation::Navigate(navigate) if !navigate.url.contains('#'));
        let spare = {
            let mut spare = self.host.runs.left_tabs.spare.lock();
            spare.retain(|tab| is_untaken(tab));
            let fits = |tab: &Arc<Tab>| Arc::ptr_eq(&tab.profile, &self.profile) && tab.page.check().is_ok();
            spare.iter().rposition(fits).filter(|_| loads_anew).and_then(|index| spare.remove(index))
        };
        let tab = match spare {
            Some(tab) => {
                tab.page.take_events();
                tab.page.dialogs.set_accepts_leaving(true);
                let place = Place { tab, task: Some(Arc::clone(&self.task)) };
                tabs::select(&call, &place).map(|()| place.tab)?
            }
            None => tabs::place(&call, Need::New).await?.tab,
        };
        tab.hide(&self.loaded.program.veil(&self.input).1);
        Ok(tab)
    }

    /// A tab from which `origin` can be asked with the profile's cookies. It gives up the run's page.
    pub(super) async fn reach(&self, origin: &str, path: &str) -> Result<Arc<Tab>, Fault> {
        let is_there = |tab: &Arc<Tab>| {
            let status = tab.page.status();
            let is_sound = status.load_error.is_none() && !status.is_loading && tab.page.check().is_ok();
            is_sound && origin_of(&status.url).is_some_and(|own| Some(own) == origin_of(origin))
        };
        self.state.lock().is_on_page = false;
        let mut tab = self.tab();
        // The front page may lead elsewhere, or not exist.
        for path in ["/", path] {
            if tab.as_ref().is_some_and(is_there) {
                break;
            }
            let request = navigation(&joined(origin, path))?;
            // Leaving a page could cut off the very write that is in doubt.
            if path == "/" && tab.as_ref().is_none_or(|tab| !tab.page.frames.is_blank()) {
                tab = Some(self.open_tab(&request).await?);
            }
            let current = self.state.lock().current.take();
            self.call(&request).await;
            self.state.lock().current = current;
        }
        let unreachable = || Fault::failed(Code::NavigationFailed, format!("{origin} could not be reached"));
        tab.filter(is_there).ok_or_else(unreachable)
    }

    /// A path starts at the run's page, or else at the program's first origin.
    pub(super) fn whole_address(&self, given: &str) -> String {
        if !given.starts_with(['/', '?', '#', '.']) {
            return given.to_owned();
        }
        let page = self.tab().filter(|_| self.state.lock().is_on_page).map(|tab| tab.page.status().url);
        joined(
            &page.filter(|url| origin_of(url).is_some()).unwrap_or_else(|| self.loaded.program.first_origin()),
            given,
        )
    }

    /// Gives up the run's leases, and closes all tabs but its current one.
    pub(super) fn leave_tabs(&self, has_succeeded: bool) {
        let (current, left) = (self.tab(), &self.host.runs.left_tabs);
        let mut closing = self.own_tabs();
        closing.iter().for_each(|tab| tab.state.lock().holder = None);
        closing.retain(|tab| !current.as_ref().is_some_and(|current| Arc::ptr_eq(tab, current)));
        let (mut list, most) =
            if has_succeeded { (left.spare.lock(), MAX_SPARE) } else { (left.kept.lock(), MAX_KEPT) };
        list.retain(|tab| is_untaken(tab));
        list.extend(current.inspect(|tab| tab.page.dialogs.set_accepts_leaving(false)));
        let excess = list.len().saturating_sub(most);
        closing.extend(list.drain(..excess));
        for tab in closing {
            let host = Arc::clone(&self.host);
            tab.page.dialogs.set_accepts_leaving(true);
            tokio::spawn(async move {
                _ = tokio::time::timeout(CLOSING_TIME, async { tab.page.lock_input().await.close().await }).await;
                host.tabs.write_record();
            });
        }
    }
}

fn joined(base: &str, path: &str) -> String {
    Url::parse(base).and_then(|base| base.join(path)).map_or_else(|_| path.to_owned(), String::from)
}
