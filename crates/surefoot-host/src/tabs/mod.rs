//! A tab as the host knows it, and the lease that says who may act on it.

mod place;
mod registry;

use std::sync::{Arc, Weak};
use std::time::Instant;

use parking_lot::Mutex;
use surefoot_browser::Page;
use surefoot_core::encode::Encoder;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::lease::{self, Claim, Holder};

pub use self::place::{Need, Place, by_name, current, place, select, setting};
pub use self::registry::Tabs;
use crate::call::Call;
use crate::client::Session;
use crate::person::takeover::{self, Plea, Taking};
use crate::profile::Profile;
use crate::tasks::Task;

pub struct Tab {
    pub page: Arc<Page>,
    pub profile: Arc<Profile>,
    veil: crate::secrets::SharedVeil,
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
    /// That of its last submit that wrote, if the site may have acted on it unseen.
    pub doubtful_fingerprint: Option<String>,
    /// The last submit passed its task's guard, so a dialog that it raised needs no second check.
    pub guarded_dialog: bool,
    /// The open dialog was raised by an action that a person had approved.
    pub is_dialog_approved: bool,
    /// The error messages that its pages showed after the latest submits, newest first.
    pub refusals: Vec<String>,
    pub taking: Option<Arc<Taking>>,
    pub plea: Option<Arc<Plea>>,
}

impl Tab {
    pub fn name(&self) -> String {
        format!("t{}", self.page.number)
    }

    pub fn encoder(&self) -> Encoder {
        let mut encoder = self.state.lock().encoder.clone();
        encoder.draw(self.veil.now());
        encoder
    }

    pub fn hide(&self, passwords: &[String]) {
        let mut state = self.state.lock();
        passwords.iter().for_each(|password| state.encoder.hide(password));
    }

    pub fn is_open(&self) -> bool {
        self.page.status().ended.is_none()
    }

    pub fn project(&self) -> String {
        self.state.lock().project.clone()
    }

    /// The client that has the lease, while it is there.
    pub fn client(&self) -> Option<Arc<Session>> {
        let state = self.state.lock();
        state.holder.and(state.session.upgrade()).filter(|session| session.is_connected())
    }

    pub fn tell(&self, notice: String) {
        self.client().inspect(|session| session.tell(notice));
    }

    /// How a claim would be decided.
    pub fn standing_for(&self, claimant: Holder) -> Claim {
        if self.taking().is_some() {
            return Claim::TakenOver;
        }
        let state = self.state.lock();
        lease::claim(state.holder, state.session.upgrade().is_some_and(|session| session.is_connected()), claimant)
    }

    /// Takes the lease, or says who has it.
    pub fn claim(&self, call: &Call, task: Option<&Arc<Task>>) -> Result<(), Fault> {
        if call.session.is_person() {
            return Ok(());
        }
        let claimant = holder(call, task);
        let name = self.name();
        let message = match self.standing_for(claimant) {
            Claim::Granted => {
                let mut state = self.state.lock();
                (state.holder, state.session) = (Some(claimant), Arc::downgrade(call.session));
                (state.project, state.used_at) = (call.settings.project_key(), Instant::now());
                self.page.downloads.save_in(call.settings.output_folder());
                crate::policy::bind(self, call.settings, task.map(Arc::as_ref));
                crate::person::holding::bind(self, call, task);
                self.page.overrides.set(crate::ops::bundled::wishes(call));
                return Ok(());
            }
            Claim::TakenOver => return Err(takeover::refusal(self)),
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
