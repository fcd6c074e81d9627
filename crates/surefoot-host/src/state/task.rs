//! An open task: work under conditions that were fixed at its start. A program's run acts in a task too.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use surefoot_browser::Traffic;
use surefoot_core::condition::Condition;
use surefoot_core::encode::Encoder;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::origin::Pattern;
use surefoot_core::program::Program;

use surefoot_core::target::Target;
use surefoot_journal::RunRow;
use tokio::time::Instant;

use super::gate::SubmitGate;
use super::recording::Recording;
use super::session::Session;
use super::tab::Tab;

pub struct Task {
    pub id: u64,
    pub project: String,
    pub profile: String,
    /// Or when this host took it up.
    pub began: Instant,
    /// The only origins that its tabs may reach. An empty list sets no limit.
    pub origins: Vec<Pattern>,
    pub guard: Option<Condition>,
    pub success: Option<Condition>,
    pub tab: Mutex<Option<Arc<Tab>>>,
    /// Of its last action that sent anything, for `statusOf` in `success`.
    pub traffic: Mutex<Option<Arc<Traffic>>>,
    pub recording: Mutex<Recording>,
    /// The program, if the task is a run's.
    pub program: Option<String>,
    actor: Mutex<Actor>,
    baseline: Mutex<Baseline>,
    /// The clients that have worked in it, the latest last.
    pub(super) sessions: Mutex<Vec<Weak<Session>>>,
}

/// Who acts in a task.
#[derive(Clone)]
pub enum Actor {
    Agent,
    /// Only a run, whose session has this id.
    Run(u64),
    /// An agent does the step at which a run stopped, through that step's gate.
    Repair(Arc<dyn SubmitGate>),
}

/// Whether `success` held each time that it was asked before the work. `None` until it has been asked.
#[derive(Default)]
struct Baseline {
    before_writes: Option<bool>,
    /// At the start, and before the submits that wrote nothing.
    otherwise: Option<bool>,
}

impl Task {
    pub fn of_row(row: RunRow) -> Result<Self, ToolError> {
        Ok(Self {
            guard: parse_condition("guard", row.guard.as_deref())?,
            success: parse_condition("success", row.success.as_deref())?,
            ..Self::new(row.id, row.project, row.profile, parse_origins(&row.origins)?)
        })
    }

    /// The run checks its conditions itself.
    pub fn of_run(
        id: u64,
        project: String,
        profile: String,
        program: &Program,
        session: &Arc<Session>,
    ) -> Result<Self, ToolError> {
        session.tasks.lock().open.push(id);
        Ok(Self {
            program: Some(program.name.clone()),
            actor: Mutex::new(Actor::Run(session.id)),
            sessions: Mutex::new(vec![Arc::downgrade(session)]),
            ..Self::new(id, project, profile, parse_origins(&program.origins)?)
        })
    }

    fn new(id: u64, project: String, profile: String, origins: Vec<Pattern>) -> Self {
        Self {
            id,
            project,
            profile,
            began: Instant::now(),
            origins,
            guard: None,
            success: None,
            tab: Mutex::default(),
            traffic: Mutex::default(),
            recording: Mutex::default(),
            program: None,
            actor: Mutex::new(Actor::Agent),
            baseline: Mutex::default(),
            sessions: Mutex::default(),
        }
    }

    pub fn set_actor(&self, actor: Actor) {
        *self.actor.lock() = actor;
    }

    pub fn is_driven_by_run(&self) -> bool {
        matches!(*self.actor.lock(), Actor::Run(_))
    }

    pub fn repair_gate(&self) -> Option<Arc<dyn SubmitGate>> {
        match &*self.actor.lock() {
            Actor::Repair(gate) => Some(Arc::clone(gate)),
            Actor::Agent | Actor::Run(_) => None,
        }
    }

    /// Refuses every client but the run, while a run is at work in the task.
    pub fn check_open_to(&self, session: &Session) -> Result<(), ToolError> {
        match *self.actor.lock() {
            Actor::Run(own) if own != session.id => Err(belongs_to_run(self.id)),
            _ => Ok(()),
        }
    }

    /// Makes the task one of this client's.
    pub fn join(&self, session: &Arc<Session>) {
        let mut sessions = self.sessions.lock();
        sessions.retain(|other| other.upgrade().is_some_and(|other| other.id != session.id));
        sessions.push(Arc::downgrade(session));
        let own = &mut session.tasks.lock().open;
        if !own.contains(&self.id) {
            own.push(self.id);
        }
    }

    /// Whether the last client that worked in it is still connected.
    pub fn is_attended(&self) -> bool {
        self.sessions.lock().last().and_then(Weak::upgrade).is_some_and(|session| session.is_connected())
    }

    pub fn begin_recording(&self) {
        *self.recording.lock() = Recording::new();
    }

    /// Its `success`, until that is known to have been false before a write.
    pub fn unproven_success(&self) -> Option<&Condition> {
        self.success.as_ref().filter(|_| self.baseline.lock().before_writes != Some(false))
    }

    pub fn note_success_before(&self, has_held: bool, has_written: bool) {
        let baseline = &mut *self.baseline.lock();
        let always = if has_written { &mut baseline.before_writes } else { &mut baseline.otherwise };
        *always = Some(has_held && always.unwrap_or(true));
    }

    /// A `success` that held before the work proves nothing of it.
    pub fn has_success_held_before(&self) -> bool {
        let baseline = self.baseline.lock();
        baseline.before_writes.or(baseline.otherwise) == Some(true)
    }
}

pub(super) fn belongs_to_run(id: u64) -> ToolError {
    let message = format!(
        "r{id} is a program's run, and takes no actions by hand now. run with action \"status\" says how it stands."
    );
    ToolError::refused(Code::NotAllowed, message)
}

/// `what` names the argument in the message.
pub fn parse_condition(what: &str, source: Option<&str>) -> Result<Option<Condition>, ToolError> {
    let Some(source) = source else { return Ok(None) };
    let invalid = |cause: String| {
        ToolError::refused(Code::InvalidCondition, format!("{what}: {}", Encoder::default().inline(&cause)))
    };
    let condition = Condition::parse(source).map_err(|error| invalid(error.to_string()))?;
    for target in condition.literal_targets() {
        Target::parse(&target).map_err(|error| invalid(error.to_string()))?;
    }
    Ok(Some(condition))
}

/// The `origins` of a task or a program.
pub fn parse_origins(given: &[String]) -> Result<Vec<Pattern>, ToolError> {
    Pattern::parse_all(given).map_err(|cause| ToolError::refused(Code::InvalidArguments, format!("origins {cause}.")))
}
