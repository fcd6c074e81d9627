//! Gives a client a tab's lease, and with it binds the tab to that client's rules.

use std::sync::Arc;

use surefoot_browser::ClientOverrides;
use surefoot_core::encode::Encoder;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::lease::LeaseDecision;

use super::approvals::Approvals;
use super::approvals::held_writes::WriteApprovals;
use super::console::ConsoleState;
use super::halt::Halt;
use super::{origins, takeover, videos};
use crate::result::explain;
use crate::state::State;
use crate::state::caller::Caller;
use crate::state::tab::{Tab, TabContext};
use crate::state::tabs::{self, Tabs};
use crate::state::task::Task;

pub struct Leases {
    tabs: Arc<Tabs>,
    console: Arc<ConsoleState>,
    held_writes: Arc<WriteApprovals>,
}

impl Leases {
    pub fn new(state: &State, approvals: &Arc<Approvals>, console: &Arc<ConsoleState>, halt: &Arc<Halt>) -> Self {
        Self {
            tabs: Arc::clone(&state.tabs),
            console: Arc::clone(console),
            held_writes: Arc::new(WriteApprovals::new(state, approvals, halt)),
        }
    }

    /// Takes the lease, or says who has it.
    pub fn claim(&self, tab: &Tab, caller: &Caller, task: Option<&Arc<Task>>) -> Result<(), ToolError> {
        // A person needs a lease only for the task in which they teach, and only until they have taken its tab.
        if caller.session.is_person() && (task.is_none() || tab.takeover().is_some()) {
            return Ok(());
        }
        let claimant = caller.holder(task);
        let name = tab.name();
        let message = match tab.decide_lease(claimant) {
            LeaseDecision::Granted => {
                tab.grant_lease(claimant, caller.session, caller.settings.project_key());
                self.apply_rules(tab, caller, task.map(Arc::as_ref));
                return Ok(());
            }
            LeaseDecision::TakenOver => return Err(takeover::refusal(tab)),
            LeaseDecision::HeldByClient => {
                format!("another client is working in {name}. Open a tab of your own with browser_tabs.")
            }
            LeaseDecision::HeldByTask(id) => {
                format!("{name} belongs to task r{id}. Pass task \"r{id}\" to work in it, or open a tab of your own.")
            }
        };
        Err(ToolError::refused(Code::TabInUse, message))
    }

    /// Takes the lease, and makes the tab the current one.
    pub fn select(&self, caller: &Caller, TabContext { tab, task }: &TabContext) -> Result<(), ToolError> {
        self.claim(tab, caller, task.as_ref())?;
        *caller.session.current.lock() = Some(Arc::clone(tab));
        if let Some(task) = task {
            *task.tab.lock() = Some(Arc::clone(tab));
        }
        Ok(())
    }

    /// A tab of the user's own browser is only listed until it is first used. Gives its usable form.
    pub async fn enter(&self, tab: Arc<Tab>) -> Result<Arc<Tab>, ToolError> {
        let Some(browser) = tab.profile.running().filter(|_| !tab.page.is_connected()) else { return Ok(tab) };
        self.console.check_address(&tab.page.status().url)?;
        browser.connect_tab(&tab.page).await.map_err(|error| explain::browser_error(&error, &Encoder::default()))?;
        tabs::by_name(&tab.name(), &self.tabs.of(&tab.profile))
    }

    fn apply_rules(&self, tab: &Tab, caller: &Caller, task: Option<&Task>) {
        tab.page.downloads.save_in(caller.settings.output_folder());
        origins::bind(tab, caller.settings, task);
        self.held_writes.bind(tab, caller, task);
        tab.page.overrides.set(overrides_of(caller));
        videos::follow(tab, caller);
    }
}

/// What a client changes about each tab that it works in.
pub fn overrides_of(caller: &Caller) -> ClientOverrides {
    ClientOverrides {
        keeps_console: caller.settings.console_level.is_some(),
        test_id_attribute: caller.settings.test_id_attribute.clone(),
        ..caller.session.overrides.lock().clone()
    }
}
