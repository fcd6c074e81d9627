//! The open tabs of every profile, and the record by which the next host says which were lost.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use surefoot_browser::Page;

use super::{Tab, TabState};
use crate::files;
use crate::profile::Profile;

pub struct Tabs {
    pub veil: crate::secrets::SharedVeil,
    known: Mutex<Vec<Arc<Tab>>>,
    /// Lists the open tabs by project, so that the next host can say what was lost.
    record: PathBuf,
    /// What the last host left, by project.
    lost: BTreeMap<String, Vec<u64>>,
    /// The part of that which no client has been told of.
    untold: Mutex<BTreeMap<String, Vec<u64>>>,
}

impl Tabs {
    pub fn open(record: PathBuf) -> Self {
        let lost = std::fs::read(&record).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let lost: BTreeMap<_, _> = lost.unwrap_or_default();
        Self { veil: Default::default(), known: Mutex::default(), record, untold: Mutex::new(lost.clone()), lost }
    }

    /// A profile's open tabs, oldest first. A popup starts with its opener's lease.
    pub fn of(&self, profile: &Arc<Profile>) -> Vec<Arc<Tab>> {
        let mut known = self.known.lock();
        known.retain(|tab| tab.is_open());
        let pages = profile.running().map(|browser| browser.pages()).unwrap_or_default();
        let mut tab_of = |page: Arc<Page>| {
            let find = |page: &Arc<Page>| known.iter().find(|tab| Arc::ptr_eq(&tab.page, page)).cloned();
            if let Some(tab) = find(&page) {
                return tab;
            }
            let opener = page.opener().and_then(|opener| find(&opener));
            let opener = opener.as_ref().map(|opener| opener.state.lock());
            let state = TabState {
                refusals: Vec::new(),
                holder: opener.as_ref().and_then(|opener| opener.holder),
                session: opener.as_ref().map(|opener| opener.session.clone()).unwrap_or_default(),
                project: opener.as_ref().map(|opener| opener.project.clone()).unwrap_or_default(),
                encoder: opener.as_ref().map(|opener| opener.encoder.clone()).unwrap_or_default(),
                used_at: Instant::now(),
                login_replaced: None,
                last_fingerprint: String::new(),
                doubtful_fingerprint: None,
                guarded_dialog: false,
                is_dialog_approved: false,
                taking: opener.as_ref().and_then(|opener| opener.taking.clone()),
                plea: None,
            };
            let tab =
                Arc::new(Tab { page, veil: self.veil.clone(), profile: Arc::clone(profile), state: Mutex::new(state) });
            known.push(Arc::clone(&tab));
            tab
        };
        pages.into_iter().map(&mut tab_of).collect()
    }

    pub fn open_numbers(&self) -> Vec<u64> {
        self.known.lock().iter().filter(|tab| tab.is_open()).map(|tab| tab.page.number).collect()
    }

    /// A task's tabs stay with the client that last worked in them.
    pub fn release_task(&self, task: u64) {
        for tab in self.known.lock().iter() {
            if let Some(holder) = tab.state.lock().holder.as_mut().filter(|holder| holder.task == Some(task)) {
                holder.task = None;
            }
        }
    }

    pub fn write_record(&self) {
        let mut open = self.untold.lock().clone();
        for tab in self.known.lock().iter().filter(|tab| tab.is_open() && tab.profile.name != crate::profile::ISOLATED)
        {
            open.entry(tab.state.lock().project.clone()).or_default().push(tab.page.number);
        }
        _ = files::replace(&self.record, &serde_json::to_vec(&open).unwrap_or_default());
    }

    /// Told to the project's first client, and to each one that was using the last host.
    pub fn take_lost(&self, project: &str, is_returning: bool) -> Option<String> {
        let is_news = self.untold.lock().remove(project).is_some();
        if is_news {
            self.write_record();
        }
        let numbers = self.lost.get(project).filter(|_| is_news || is_returning)?;
        let names: Vec<String> = numbers.iter().take(10).map(|number| format!("t{number}")).collect();
        Some(format!(
            "The host has restarted. Its tabs ({}) are gone, with their refs and anything typed and not sent.",
            names.join(", ")
        ))
    }
}
