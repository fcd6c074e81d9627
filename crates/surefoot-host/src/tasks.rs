//! Open tasks: work done by hand under conditions that were fixed at its start.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use surefoot_browser::Traffic;
use surefoot_core::condition::Condition;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::receipt::Receipt;
use surefoot_core::settings::Settings;
use surefoot_core::standing::RunStatus;
use surefoot_journal::RunRecord;

use crate::call::{Call, Caller};
use crate::client::Session;
use crate::conditions;
use crate::ledger::{self, number_in};
use crate::tabs::Tab;

pub struct Task {
    pub id: u64,
    pub project: String,
    pub profile: String,
    /// The only origins that its tabs may reach. An empty list sets no limit.
    pub origins: Vec<surefoot_core::origin::Pattern>,
    pub guard: Option<Condition>,
    pub success: Option<Condition>,
    baseline: Mutex<Baseline>,
    pub tab: Mutex<Option<Arc<Tab>>>,
    /// The clients that have worked in it, the latest last.
    sessions: Mutex<Vec<Weak<Session>>>,
    /// Of its last action that sent anything, for `statusOf` in `success`.
    pub traffic: Mutex<Option<Arc<Traffic>>>,
    pub run: crate::runs::Link,
    pub trail: crate::recorder::Trail,
}

/// Whether `success` held each time that it was asked before the work. `None` until it has been asked.
#[derive(Default)]
struct Baseline {
    before_writes: Option<bool>,
    /// At the start, and before the submits that wrote nothing.
    otherwise: Option<bool>,
}

impl Task {
    /// Its `success`, until that is known to have been false before a write.
    pub fn unproven_success(&self) -> Option<&Condition> {
        self.success.as_ref().filter(|_| self.baseline.lock().before_writes != Some(false))
    }

    pub fn note_success_before(&self, has_held: bool, has_written: bool) {
        let baseline = &mut *self.baseline.lock();
        let always = if has_written { &mut baseline.before_writes } else { &mut baseline.otherwise };
        *always = Some(has_held && always.unwrap_or(true));
    }

    /// Such a `success` proves nothing of the work.
    pub fn has_success_held_before(&self) -> bool {
        let baseline = self.baseline.lock();
        baseline.before_writes.or(baseline.otherwise) == Some(true)
    }
}

/// The task in whose name a program's run acts. The run checks its conditions itself.
pub fn of_run(
    id: u64,
    settings: &Settings,
    profile: &str,
    origins: Vec<surefoot_core::origin::Pattern>,
    session: &Arc<Session>,
    run: crate::runs::Link,
) -> Arc<Task> {
    Arc::new(Task {
        id,
        project: settings.project_key(),
        profile: profile.to_owned(),
        origins,
        guard: None,
        success: None,
        baseline: Mutex::default(),
        tab: Mutex::default(),
        sessions: Mutex::new(vec![Arc::downgrade(session)]),
        traffic: Mutex::default(),
        run,
        trail: Default::default(),
    })
}

pub async fn record(call: &Caller<'_>, id: &str) -> Result<RunRecord, Fault> {
    let (project, number) = (call.settings.project_key(), number_in(id, 'r'));
    let found =
        call.host.ledger.with(move |journal| number.map_or(Ok(None), |number| journal.run(&project, number))).await?;
    found.ok_or_else(|| {
        let id = Encoder::default().quote(&clip(id, 40));
        Fault::refused(
            Code::NotFound,
            format!("this project has no task {id}. run with action \"list\" gives those it has."),
        )
    })
}

/// Finds an open task, and makes it one of this client's.
pub async fn open_task(call: &Caller<'_>, id: &str) -> Result<Arc<Task>, Fault> {
    let task = find(call, id).await?;
    join(call, &task);
    Ok(task)
}

pub fn join(call: &Caller, task: &Task) {
    let mut sessions = task.sessions.lock();
    sessions.retain(|other| other.upgrade().is_some_and(|other| other.id != call.session.id));
    sessions.push(Arc::downgrade(call.session));
    drop(sessions);
    let mut own = call.session.tasks.lock();
    if !own.contains(&task.id) {
        own.push(task.id);
    }
}

/// Finds an open task, also one that an earlier client or host began.
pub async fn find(call: &Caller<'_>, id: &str) -> Result<Arc<Task>, Fault> {
    let known = number_in(id, 'r').and_then(|number| call.host.tasks.lock().get(&number).cloned());
    let task = match known.filter(|task| task.project == call.settings.project_key()) {
        Some(task) if task.run.keeps_out(call.session) => return Err(not_a_task(task.id)),
        Some(task) => task,
        None => {
            let RunRecord { id, project, profile, origins, guard, success, status, is_program, .. } =
                record(call, id).await?;
            if is_program {
                return Err(not_a_task(id));
            }
            if !status.is_open() {
                return Err(Fault::refused(
                    Code::TaskEnded,
                    format!("task r{id} has ended ({}). Begin another, or leave task out.", status.as_str()),
                ));
            }
            let (guard, success) =
                (conditions::parse("guard", guard.as_deref())?, conditions::parse("success", success.as_deref())?);
            let task = Task {
                id,
                project,
                profile,
                origins: crate::policy::parse_origins(&origins)?,
                guard,
                success,
                baseline: Mutex::default(),
                tab: Mutex::default(),
                sessions: Mutex::default(),
                traffic: Mutex::default(),
                run: Default::default(),
                trail: Default::default(),
            };
            Arc::clone(call.host.tasks.lock().entry(id).or_insert_with(|| Arc::new(task)))
        }
    };
    Ok(task)
}

fn not_a_task(id: u64) -> Fault {
    let message = format!(
        "r{id} is a program's run, and takes no actions by hand now. run with action \"status\" says how it stands."
    );
    Fault::refused(Code::NotAllowed, message)
}

/// Gives a client back the open tasks that it had with the last host. Calls that run side by side each do so.
pub async fn resume(caller: &Caller<'_>) -> Result<(), Fault> {
    let former = caller.session.former_tasks.lock().clone();
    for id in &former {
        match open_task(caller, id).await {
            Err(fault) if fault.code == Code::JournalUnavailable => return Err(fault),
            Err(fault) if fault.code == Code::TaskEnded && former.last() == Some(id) => {
                let ended = record(caller, id).await?;
                *caller.session.stopped_task.lock() = (ended.status == RunStatus::Stopped).then_some(ended.id);
            }
            Ok(_) | Err(_) => {}
        }
    }
    caller.session.former_tasks.lock().clear();
    Ok(())
}

pub fn is_attended(caller: &Caller, id: u64) -> bool {
    let session = caller.host.tasks.lock().get(&id).and_then(|task| task.sessions.lock().last()?.upgrade());
    session.is_some_and(|session| session.is_connected())
}

pub fn of_session(call: &Call) -> Vec<Arc<Task>> {
    let (open, mut own) = (call.host.tasks.lock(), call.session.tasks.lock());
    own.retain(|id| open.get(id).is_some_and(|task| !task.run.keeps_out(call.session)));
    own.iter().filter_map(|id| open.get(id).cloned()).collect()
}

/// For a call that names no task: the one that holds the client's current tab, else its latest.
pub fn implied(call: &Call) -> Option<Arc<Task>> {
    let mut own = of_session(call);
    let holding = call.session.current.lock().as_ref().and_then(|tab| tab.state.lock().holder?.task);
    own.iter().find(|task| Some(task.id) == holding).cloned().or_else(|| own.pop())
}

pub async fn end(call: &Call<'_>, id: u64, status: RunStatus, receipt: Receipt) -> Result<(), Fault> {
    let has_ended_now =
        call.host.ledger.with(move |journal| journal.end_run(id, status, &receipt, ledger::now())).await?;
    call.host.tasks.lock().remove(&id);
    call.host.tabs.release_task(id);
    let too_late = || {
        Fault::refused(Code::TaskEnded, format!("task r{id} had already ended. run with action \"status\" says how."))
    };
    has_ended_now.then_some(()).ok_or_else(too_late)
}

/// Keeps the clients of a task that is being stopped from going on without its guard.
pub fn stop_clients(call: &Call, id: u64, is_own_doing: bool) {
    call.session.stopped_task.lock().take_if(|stopped| *stopped == id && is_own_doing);
    let task = call.host.tasks.lock().get(&id).filter(|task| !task.run.is_at_work()).cloned();
    let sessions = task.map(|task| task.sessions.lock().clone()).unwrap_or_default();
    for session in sessions.iter().filter_map(Weak::upgrade) {
        if !(is_own_doing && session.id == call.session.id) {
            *session.stopped_task.lock() = Some(id);
            session.tell(format!("Task r{id} has been stopped from outside. Ask the user before you go on."));
        }
    }
}

/// A call that names another task is that of a parallel agent on the same connection.
pub fn check_not_stopped(call: &Call) -> Result<(), Fault> {
    let Some(id) = call.session.stopped_task.lock().filter(|_| call.request.scope.task.is_none()) else {
        return Ok(());
    };
    let message = format!(
        "task r{id} has been stopped, so nothing was sent. Ask the user. If there is more to do, begin a new task, or call task with action \"stop\" to work without one."
    );
    Err(Fault::refused(Code::TaskEnded, message))
}
