//! The open tasks, and which of them each client works in.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::receipt::Receipt;
use surefoot_core::settings::Settings;
use surefoot_core::status::RunStatus;
use surefoot_journal::RunRow;

use super::caller::Caller;
use super::journal::JournalHandle;
use super::recording::Recording;
use super::session::Session;
use super::tab::Tab;
use super::tabs::Tabs;
use super::task::Task;
use crate::support::clock;
use crate::support::ids::number_in;

pub struct Tasks {
    open: Mutex<HashMap<u64, Arc<Task>>>,
    journal: Arc<JournalHandle>,
    tabs: Arc<Tabs>,
}

impl Tasks {
    pub fn new(journal: Arc<JournalHandle>, tabs: Arc<Tabs>) -> Self {
        Self { open: Mutex::default(), journal, tabs }
    }

    pub fn get(&self, id: u64) -> Option<Arc<Task>> {
        self.open.lock().get(&id).cloned()
    }

    pub fn is_run_at_work_in(&self, tab: &Tab) -> bool {
        tab.task_id().and_then(|id| self.get(id)).is_some_and(|task| task.is_driven_by_run())
    }

    pub fn insert(&self, task: &Arc<Task>) {
        self.open.lock().insert(task.id, Arc::clone(task));
    }

    /// Its tabs stay with the client that last worked in them.
    pub fn remove(&self, id: u64) {
        self.open.lock().remove(&id);
        self.tabs.release_task(id);
    }

    /// A task or a run of the project, open or not.
    pub async fn row(&self, settings: &Settings, id: &str) -> Result<RunRow, ToolError> {
        let project = settings.project_key();
        let number = number_in(id, 'r');
        let found =
            self.journal.with(move |journal| number.map_or(Ok(None), |number| journal.run(&project, number))).await?;
        found.ok_or_else(|| {
            let id = Encoder::default().quote(&clip(id, 40));
            ToolError::refused(
                Code::NotFound,
                format!("this project has no task or run {id}. run with action \"list\" lists them."),
            )
        })
    }

    /// Finds an open task, also one that an earlier client or host began.
    pub async fn find(&self, caller: &Caller<'_>, id: &str) -> Result<Arc<Task>, ToolError> {
        let known = number_in(id, 'r').and_then(|number| self.get(number));
        if let Some(task) = known.filter(|task| task.project == caller.settings.project_key()) {
            return task.check_open_to(caller.session).map(|()| task);
        }
        let row = self.row(caller.settings, id).await?;
        let id = row.id;
        if row.is_program {
            return Err(super::task::belongs_to_run(id));
        }
        if !row.status.is_open() {
            let message = format!("task r{id} has ended ({}). Begin another, or leave task out.", row.status);
            return Err(ToolError::refused(Code::TaskEnded, message));
        }
        let task = Task::of_row(row)?;
        *task.recording.lock() = Recording::of_parts(self.journal.with(move |journal| journal.recording(id)).await?);
        Ok(Arc::clone(self.open.lock().entry(id).or_insert_with(|| Arc::new(task))))
    }

    /// Puts what the task has recorded since into the journal. Only a later host needs it there.
    pub async fn store_recording(&self, task: &Task) {
        if task.program.is_none() {
            let id = task.id;
            let parts = task.recording.lock().take_changed_parts();
            _ = self.journal.with(move |journal| journal.store_recording(id, &parts)).await;
        }
    }

    /// Finds an open task, and makes it one of this client's.
    pub async fn join(&self, caller: &Caller<'_>, id: &str) -> Result<Arc<Task>, ToolError> {
        let task = self.find(caller, id).await?;
        task.join(caller.session);
        Ok(task)
    }

    /// Gives a client back the open tasks that it had with the last host. Calls that run side by side each do so.
    pub async fn resume(&self, caller: &Caller<'_>) -> Result<(), ToolError> {
        let former = caller.session.tasks.lock().former.clone();
        for id in &former {
            match self.join(caller, id).await {
                Err(error) if error.code == Code::JournalUnavailable => return Err(error),
                Err(error) if error.code == Code::TaskEnded && former.last() == Some(id) => {
                    let ended = self.row(caller.settings, id).await?;
                    caller.session.tasks.lock().stopped = (ended.status == RunStatus::Stopped).then_some(ended.id);
                }
                Ok(_) | Err(_) => {}
            }
        }
        caller.session.tasks.lock().former.clear();
        Ok(())
    }

    pub fn of_session(&self, session: &Session) -> Vec<Arc<Task>> {
        let open = self.open.lock();
        let own = &mut session.tasks.lock().open;
        own.retain(|id| open.get(id).is_some_and(|task| task.check_open_to(session).is_ok()));
        own.iter().filter_map(|id| open.get(id).cloned()).collect()
    }

    /// For a call that names no task: the one that has the client's current tab, else its latest.
    pub fn implied(&self, session: &Session) -> Option<Arc<Task>> {
        let mut own = self.of_session(session);
        let of_tab = session.current.lock().as_ref().and_then(|tab| tab.task_id());
        own.iter().find(|task| Some(task.id) == of_tab).cloned().or_else(|| own.pop())
    }

    pub async fn end(&self, id: u64, status: RunStatus, receipt: Receipt) -> Result<(), ToolError> {
        let has_ended_now =
            self.journal.with(move |journal| journal.end_run(id, status, &receipt, clock::now())).await?;
        self.remove(id);
        if has_ended_now {
            return Ok(());
        }
        Err(ToolError::refused(
            Code::TaskEnded,
            format!("task r{id} had already ended. run with action \"status\" says how."),
        ))
    }

    /// Keeps the clients of a task that is being stopped from going on without its guard. `stopper` is spared if it
    /// stops its own work.
    pub fn stop_clients(&self, id: u64, stopper: &Session, is_own_work: bool) {
        stopper.tasks.lock().stopped.take_if(|stopped| *stopped == id && is_own_work);
        let Some(task) = self.get(id).filter(|task| !task.is_driven_by_run()) else { return };
        let sessions = task.sessions.lock().clone();
        for session in sessions.iter().filter_map(Weak::upgrade) {
            if !(is_own_work && session.id == stopper.id) {
                session.tasks.lock().stopped = Some(id);
                session.tell(format!("Task r{id} has been stopped by someone else. Ask the user before you go on."));
            }
        }
    }
}
