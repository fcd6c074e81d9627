//! The open tabs of every profile, and the file by which the next host says which were lost.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use surefoot_browser::Page;
use surefoot_core::encode::Encoder;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::lease::Holder;

use super::profile::Profile;
use super::tab::{SharedRedactor, Tab};
use crate::support::disk;
use crate::support::ids::number_in;

pub struct Tabs {
    pub secrets: SharedRedactor,
    known: Mutex<Vec<Arc<Tab>>>,
    /// Lists the open tabs by project, so that the next host can say what was lost.
    list_file: PathBuf,
    /// What the last host left, by project.
    lost: BTreeMap<String, Vec<u64>>,
    /// The part of that which no client has been told of.
    untold: Mutex<BTreeMap<String, Vec<u64>>>,
}

impl Tabs {
    pub fn open(list_file: PathBuf) -> Self {
        let lost = std::fs::read(&list_file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let lost: BTreeMap<_, _> = lost.unwrap_or_default();
        Self {
            secrets: SharedRedactor::default(),
            known: Mutex::default(),
            list_file,
            untold: Mutex::new(lost.clone()),
            lost,
        }
    }

    /// A profile's open tabs, oldest first.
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
            let tab = Arc::new(Tab::new(page, profile, self.secrets.clone(), opener.as_deref()));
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
            if let Some(holder) = tab.holder().filter(|holder| holder.task == Some(task)) {
                tab.set_holder(Some(Holder { task: None, ..holder }));
            }
        }
    }

    pub fn save_list(&self) {
        let mut open = self.untold.lock().clone();
        for tab in self.known.lock().iter().filter(|tab| tab.is_open() && !tab.profile.is_isolated()) {
            open.entry(tab.project()).or_default().push(tab.page.number);
        }
        _ = disk::replace(&self.list_file, &serde_json::to_vec(&open).unwrap_or_default());
    }

    /// Told to the project's first client, and to each one that was using the last host.
    pub fn take_lost(&self, project: &str, is_returning: bool) -> Option<String> {
        let is_news = self.untold.lock().remove(project).is_some();
        if is_news {
            self.save_list();
        }
        let numbers = self.lost.get(project).filter(|_| is_news || is_returning)?;
        let names: Vec<String> = numbers.iter().take(10).map(|number| format!("t{number}")).collect();
        Some(format!(
            "The host has restarted. Its tabs ({}) are gone, with their refs and anything typed and not sent.",
            names.join(", ")
        ))
    }
}

pub fn by_name(name: &str, tabs: &[Arc<Tab>]) -> Result<Arc<Tab>, ToolError> {
    tabs.iter().find(|tab| Some(tab.page.number) == number_in(name, 't')).cloned().ok_or_else(|| {
        let name = Encoder::default().quote(&surefoot_core::encode::clip(name, 40));
        ToolError::refused(Code::NoTab, format!("no tab {name} is open. browser_tabs lists those that are."))
    })
}
