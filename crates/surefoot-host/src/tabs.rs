//! Which tab a call means, and who holds it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Instant;

use parking_lot::Mutex;
use surefoot_browser::{Error, Page};
use surefoot_core::encode::Encoder;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::lease::{self, Claim, Holder};
use surefoot_core::target::Target;

use crate::call::Call;
use crate::client::Session;
use crate::ledger::number_in;
use crate::profile::Profile;
use crate::tasks::{self, Task};
use crate::{explain, files};

const MAX_TABS: usize = 200;

pub struct Tab {
    pub page: Arc<Page>,
    pub profile: Arc<Profile>,
    pub state: Mutex<TabState>,
}

pub struct TabState {
    pub holder: Option<Holder>,
    session: Weak<Session>,
    project: String,
    used_at: Instant,
    pub encoder: Encoder,
    /// The document that is to refuse one submit, and the tab that replaced its login.
    pub login_replaced: Option<(Option<u64>, u64)>,
    /// Of the last submit, which a dialog's OK continues.
    pub last_fingerprint: String,
    /// The last submit passed its task's guard, so a dialog that it raised needs no second check.
    pub guarded_dialog: bool,
    /// The addresses of recent pages that came by POST, each with the fingerprint of its submit.
    pub posts: Vec<(String, String)>,
}

pub struct Tabs {
    known: Mutex<Vec<Arc<Tab>>>,
    /// Lists the open tabs by project, so that the next host can say what was lost.
    record: PathBuf,
    lost: Mutex<BTreeMap<String, Vec<u64>>>,
}

/// Where a call works.
#[derive(Clone)]
pub struct Place {
    pub tab: Arc<Tab>,
    pub task: Option<Arc<Task>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// A tab that is open already.
    Existing,
    /// One is opened if there is none.
    Any,
    New,
}

impl Tab {
    pub fn name(&self) -> String {
        format!("t{}", self.page.number)
    }

    pub fn encoder(&self) -> Encoder {
        self.state.lock().encoder.clone()
    }

    pub fn hide(&self, passwords: &[String]) {
        let mut state = self.state.lock();
        passwords.iter().for_each(|password| state.encoder.hide(password));
    }

    pub fn is_open(&self) -> bool {
        self.page.status().ended.is_none()
    }

    /// How a claim would be decided.
    pub fn standing_for(&self, claimant: Holder) -> Claim {
        let state = self.state.lock();
        lease::claim(state.holder, state.session.upgrade().is_some_and(|session| session.is_connected()), claimant)
    }

    /// Takes the lease, or says who has it.
    pub fn claim(&self, call: &Call, task: Option<&Arc<Task>>) -> Result<(), Fault> {
        let claimant = holder(call, task);
        let name = self.name();
        let message = match self.standing_for(claimant) {
            Claim::Granted => {
                let mut state = self.state.lock();
                (state.holder, state.session) = (Some(claimant), Arc::downgrade(call.session));
                (state.project, state.used_at) = (call.settings.project_key(), Instant::now());
                self.page.save_downloads_in(files::output_folder(call.settings, &call.host.home));
                return Ok(());
            }
            Claim::HeldByClient => {
                format!("another client is working in {name}. Open a tab of your own with browser_tabs.")
            }
            Claim::HeldByTask(id) => {
                format!("{name} belongs to task r{id}. Pass task \"r{id}\" to work in it, or open a tab of your own.")
            }
        };
        Err(Fault::refused(Code::TabInUse, message))
    }
}

pub fn holder(call: &Call, task: Option<&Arc<Task>>) -> Holder {
    Holder { client: call.session.id, task: task.map(|task| task.id) }
}

impl Tabs {
    pub fn open(record: PathBuf) -> Self {
        let lost = std::fs::read(&record).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Self { known: Mutex::default(), record, lost: Mutex::new(lost.unwrap_or_default()) }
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
                holder: opener.as_ref().and_then(|opener| opener.holder),
                session: opener.as_ref().map(|opener| opener.session.clone()).unwrap_or_default(),
                project: opener.as_ref().map(|opener| opener.project.clone()).unwrap_or_default(),
                encoder: opener.as_ref().map(|opener| opener.encoder.clone()).unwrap_or_default(),
                used_at: Instant::now(),
                login_replaced: None,
                last_fingerprint: String::new(),
                guarded_dialog: false,
                posts: Vec::new(),
            };
            let tab = Arc::new(Tab { page, profile: Arc::clone(profile), state: Mutex::new(state) });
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
        let mut open = self.lost.lock().clone();
        for tab in self.known.lock().iter().filter(|tab| tab.is_open() && tab.profile.name != crate::profile::ISOLATED)
        {
            open.entry(tab.state.lock().project.clone()).or_default().push(tab.page.number);
        }
        _ = files::replace(&self.record, &serde_json::to_vec(&open).unwrap_or_default());
    }

    pub fn take_lost(&self, project: &str) -> Option<String> {
        let numbers = self.lost.lock().remove(project)?;
        self.write_record();
        let names: Vec<String> = numbers.iter().take(10).map(|number| format!("t{number}")).collect();
        Some(format!(
            "The host has restarted. Its tabs ({}) are gone, with their refs and anything typed and not sent.",
            names.join(", ")
        ))
    }
}

/// The profile that a call works in, and its task if that is known without a tab.
pub async fn setting(call: &Call<'_>) -> Result<(Arc<Profile>, Option<Arc<Task>>), Fault> {
    let task = match &call.request.scope.task {
        Some(id) => Some(tasks::open_task(call, id).await?),
        None => tasks::implied(call),
    };
    let profile = call.host.profile(task.as_ref().map(|task| task.profile.as_str()), call.settings, call.session)?;
    Ok((profile, task))
}

/// The tab named by `tab`, else by a ref among the arguments, else the task's or the client's current one.
pub async fn place(call: &Call<'_>, need: Need) -> Result<Place, Fault> {
    let (profile, task) = setting(call).await?;
    let mut reachable = call.host.tabs.of(&profile);
    for other in tasks::of_session(call).iter().filter(|other| other.profile != profile.name) {
        reachable.extend(call.host.tabs.of(&call.host.profile(Some(&other.profile), call.settings, call.session)?));
    }
    let named = if need == Need::New { None } else { named_tab(call, &reachable)? };
    if let Some(tab) = named {
        // A tab that one of this client's tasks holds implies that task.
        let holding = tab.state.lock().holder.and_then(|holder| holder.task);
        let own = tasks::of_session(call)
            .into_iter()
            .find(|own| Some(own.id) == holding && call.request.scope.task.is_none());
        return Ok(Place { tab, task: own.or(task) });
    }

    let slot = task.as_ref().map_or(&call.session.current, |task| &task.tab);
    let current = slot.lock().clone().filter(|tab| need != Need::New && Arc::ptr_eq(&tab.profile, &profile));
    let mut place = match current {
        Some(tab) if tab.is_open() => return Ok(Place { tab, task }),
        Some(gone) => successor(call, &gone, &reachable, need)
            .inspect_err(|_| *slot.lock() = None)?
            .map(|tab| Place { tab, task: task.clone() }),
        None => None,
    };
    if place.is_none() && need != Need::New {
        let (claimant, project) = (holder(call, task.as_ref()), call.settings.project_key());
        let is_free = |tab: &&Arc<Tab>| {
            let is_spare = need == Need::Existing || (!tab.page.is_busy() && tab.page.status().dialog.is_none());
            let is_ours = Arc::ptr_eq(&tab.profile, &profile) && tab.state.lock().project == project;
            // A client's own other tabs are open for a reason.
            let is_abandoned =
                need == Need::Existing || tab.state.lock().holder.is_none_or(|holder| holder.client != claimant.client);
            is_spare && is_ours && is_abandoned && tab.standing_for(claimant) == Claim::Granted
        };
        let inherited = reachable.iter().filter(is_free).max_by_key(|tab| tab.state.lock().used_at);
        place = inherited.map(|tab| Place { tab: Arc::clone(tab), task: task.clone() });
    }
    let place = match place {
        Some(place) => place,
        None if need == Need::Existing => {
            return Err(Fault::refused(Code::NoTab, "no page is open. Open one with browser_navigate."));
        }
        None => Place { tab: open_tab(call, &profile, reachable.len()).await?, task },
    };
    select(call, &place)?;
    call.host.tabs.write_record();
    Ok(place)
}

/// The tab that a call which names none would use.
pub fn current(call: &Call, task: Option<&Arc<Task>>, open: &[Arc<Tab>]) -> Option<Arc<Tab>> {
    let chosen = task.map_or(&call.session.current, |task| &task.tab).lock().clone().filter(|tab| tab.is_open());
    let own = open.iter().filter(|tab| tab.state.lock().holder == Some(holder(call, task)));
    chosen.or_else(|| own.max_by_key(|tab| tab.state.lock().used_at).cloned())
}

/// Takes the lease and makes it the current tab.
pub fn select(call: &Call, place: &Place) -> Result<(), Fault> {
    place.tab.claim(call, place.task.as_ref())?;
    *call.session.current.lock() = Some(Arc::clone(&place.tab));
    if let Some(task) = &place.task {
        *task.tab.lock() = Some(Arc::clone(&place.tab));
    }
    Ok(())
}

pub fn by_name(name: &str, tabs: &[Arc<Tab>]) -> Result<Arc<Tab>, Fault> {
    tabs.iter().find(|tab| Some(tab.page.number) == number_in(name, 't')).cloned().ok_or_else(|| {
        let name = Encoder::default().quote(&surefoot_core::encode::clip(name, 40));
        Fault::refused(Code::NoTab, format!("no tab {name} is open. browser_tabs lists those that are."))
    })
}

fn named_tab(call: &Call, reachable: &[Arc<Tab>]) -> Result<Option<Arc<Tab>>, Fault> {
    if let Some(name) = &call.request.scope.tab {
        return by_name(name, reachable).map(Some);
    }
    let arguments = &call.request.arguments;
    let target = arguments.get("target").or_else(|| arguments.get("fields")?.get(0)?.get("target"));
    let Some(Ok(Target::Ref(found))) = target.and_then(|target| target.as_str()).map(Target::parse) else {
        return Ok(None);
    };
    Ok(reachable.iter().find(|tab| tab.page.has_had_document(found.document)).cloned())
}

/// Says that the current tab has gone. Only a navigation goes on regardless; other calls were meant for that page.
fn successor(call: &Call, gone: &Tab, reachable: &[Arc<Tab>], need: Need) -> Result<Option<Arc<Tab>>, Fault> {
    let name = gone.name();
    let opener =
        gone.page.opener().and_then(|opener| reachable.iter().find(|tab| Arc::ptr_eq(&tab.page, &opener)).cloned());
    let is_read = call.request.definition.kind == surefoot_core::operation::Kind::Read;
    let loss = match gone.page.status().ended {
        Some(Error::BrowserGone) => {
            format!("the browser died, and {name} with it: its refs and anything typed and not sent are lost")
        }
        _ => format!("{name} has closed"),
    };
    match opener {
        Some(opener) if is_read || need == Need::Any => {
            call.session.tell(format!("{loss}; {} is the current tab again.", opener.name()));
            Ok(Some(opener))
        }
        None if need == Need::Any => {
            call.session.tell(format!("Since the last call, {loss}."));
            Ok(None)
        }
        _ => Err(Fault::refused(
            Code::NoTab,
            format!("{loss}. Open a page with browser_navigate, or choose one with browser_tabs."),
        )),
    }
}

async fn open_tab(call: &Call<'_>, profile: &Arc<Profile>, open: usize) -> Result<Arc<Tab>, Fault> {
    if open >= MAX_TABS {
        return Err(Fault::refused(
            Code::NotAllowed,
            format!("{MAX_TABS} tabs are open. Close some with browser_tabs."),
        ));
    }
    let mut is_last_try = false;
    loop {
        let browser = profile.browser(call.settings, &call.host.numbers).await?;
        match browser.new_page().await {
            Ok(page) => {
                crate::login::learn_once(profile, &browser);
                return by_name(&format!("t{}", page.number), &call.host.tabs.of(profile));
            }
            // It had died, and the news had not reached us yet.
            Err(Error::BrowserGone) if !is_last_try => is_last_try = true,
            Err(error) => return Err(explain::fault(&error, &Encoder::default())),
        }
    }
}
