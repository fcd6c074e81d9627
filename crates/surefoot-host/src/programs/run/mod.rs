//! Runs of programs. A driver, for steps or for Python, asks for one step at a time, and each goes through the broker as
//! any call does.
//!
//! A run that is picked up after a crash is driven again from its first step. As far as its last commit, each step's
//! stored result is replayed, and nothing is sent.

mod ask;
mod conditional;
mod drift;
mod drive;
mod evaluate;
pub mod fleet;
mod gate;
mod interpret;
pub mod keys;
mod perform;
mod preview;
mod python;
pub mod repair;
pub mod report;
pub mod run_state;
pub(super) mod run_tabs;
pub mod runner;
pub mod start;
mod step_log;
mod success;
pub mod testing;
mod waiting;

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Map, Value};
use surefoot_core::condition::{Condition, Variables};
use surefoot_core::encode::Encoder;
use surefoot_core::error::ToolError;
use surefoot_core::program::proof::Baseline;
use surefoot_core::program::recovery::Progress;
use surefoot_core::receipt::{Evidence, Receipt};
use surefoot_core::settings::Settings;
use surefoot_core::tool::ToolCall;
use surefoot_journal::RunSpec;
use tokio_util::sync::CancellationToken;

use self::conditional::Skipped;
use self::fleet::Claims;
use self::repair::Repairs;
use self::run_state::{RunState, StateMachine};
use self::run_tabs::RunTabs;
use self::runner::Runner;
use self::step_log::StepLog;
use super::store::LoadedProgram;
use crate::services::conditions::Work;
use crate::state::caller::{Caller, run_stopped};
use crate::state::journal::JournalHandle;
use crate::state::session::Session;
use crate::state::submits::PendingAck;
use crate::state::task::Task;
use crate::support::digest::hex_digest;

/// A run's fixed facts, and its parts. Each part has its own lock.
pub struct Run {
    pub id: u64,
    pub settings: Settings,
    pub loaded: Arc<LoadedProgram>,
    /// Cancelled to stop the run.
    pub cancel: CancellationToken,
    runner: Arc<Runner>,
    spec: RunSpec,
    /// Checked, and with its defaults.
    input: Map<String, Value>,
    /// Hides the passwords in the input.
    input_encoder: Encoder,
    /// The client that started the run cannot say whether a reply has reached it.
    may_lose_reply: bool,
    /// A run is a client of its own, so that it outlives the one that started it.
    session: Arc<Session>,
    /// Has the leases on the run's tabs, and keeps them to the program's origins.
    task: Arc<Task>,

    state: StateMachine,
    tabs: RunTabs,
    log: Mutex<StepLog>,
    commits: Mutex<Commits>,
    repairs: Mutex<Repairs>,
    skipped: Mutex<Skipped>,
    /// The last step, if it is a click that put the next one's control away.
    closed_by: Mutex<Option<Step>>,
    /// The submits that stay unsettled until the run's end has been read.
    pending_acks: Mutex<Vec<Arc<PendingAck>>>,
    /// For the receipt that the run ends with.
    evidence: Mutex<Evidence>,
    /// Set if the run is an attempt at a fleet's row.
    claims: Option<Claims>,
}

/// How far a run has come, and what was last checked before a commit.
#[derive(Default)]
struct Commits {
    progress: Progress,
    last_checks: Option<gate::Checks>,
    /// A step's `confirm` held before its commit, so the site may have had that work already.
    has_confirm_held_before: bool,
    baseline: Baseline,
    /// `success` holds, but held before too.
    is_only_delivered: bool,
    /// What the page showed for a moment after the last commit.
    gone_texts: Vec<String>,
}

/// One step, with its values filled in.
#[derive(Clone, Default)]
pub struct Step {
    /// Such as `step 3 (line 12)`. It starts every message about the step.
    pub label: String,
    /// Its place among the program's written steps, if it has one.
    pub index: Option<usize>,
    /// `None` for a step that only has `expect` or `approve`.
    pub request: Option<ToolCall>,
    /// Its value becomes `steps.ID`.
    pub id: Option<String>,
    /// `item` and `index`, within `for_each`.
    pub locals: Variables,
    /// `None` leaves it to the broker: a submit is a possible commit.
    pub commit: Option<bool>,
    pub confirm: Option<Condition>,
    pub expect: Option<Condition>,
    /// What to tell the person who is asked. It may be empty.
    pub approve: Option<String>,
    /// The next step is a commit that answers a dialog, and this is its `confirm`. Nothing can be read once that dialog
    /// is open, so its checks come now.
    pub before_dialog: Option<Option<Condition>>,
    /// It has `if_shown`.
    pub is_conditional: bool,
    /// The next step's target, if this one is a click that may be made again.
    pub next_target: Option<String>,
}

/// What a step gave.
#[derive(Debug, Clone, Default)]
pub struct StepOutput {
    /// What was read, a page tool's output, or else `url` and `download`.
    pub value: Value,
    /// `None` if nothing was called now, as for a step before the last commit of a run that was picked up.
    pub receipt: Option<Receipt>,
}

impl Run {
    pub fn state(&self) -> RunState {
        self.state.now()
    }

    /// Of the step that is being performed, such as `step 3 (line 12)`.
    pub fn step_label(&self) -> Option<String> {
        self.log.lock().current_label.clone()
    }

    fn caller(&self) -> Caller<'_> {
        Caller::new(&self.settings, &self.session, self.cancel.clone()).with_waiter(&self.state)
    }

    fn work(&self) -> Work<'static> {
        Work::of(&self.task, None)
    }

    fn journal(&self) -> &Arc<JournalHandle> {
        &self.runner.state.journal
    }

    fn variables(&self, locals: &Variables) -> Variables {
        let input = ("input".to_owned(), self.loaded.program.input_variable(&self.input));
        let steps = ("steps".to_owned(), self.log.lock().values.clone().into());
        [input, steps].into_iter().chain(locals.clone()).collect()
    }

    fn encoder(&self) -> Encoder {
        self.tabs.current().map_or_else(|| self.input_encoder.clone(), |tab| tab.encoder())
    }

    /// Hides the passwords in the run's input, and those that its tab has met.
    fn redact(&self, text: &str) -> String {
        let own = self.input_encoder.redact(text).into_owned();
        self.task.tab.lock().as_ref().map_or(own.clone(), |tab| tab.encoder().redact(&own).into_owned())
    }

    fn redacted(&self, value: &Value) -> Value {
        self.encoder().redact_all(&self.input_encoder.redact_all(value))
    }

    /// Identifies a step in a replay. Only the input's passwords are left out of it, since those of the tab
    /// are not known after a crash.
    fn digest(&self, asked: &str) -> String {
        hex_digest(&[&self.input_encoder.redact(asked)])[..16].to_owned()
    }

    /// The stored result of what is asked, in a run that was picked up. `None` if it is to be done now.
    fn replay(&self, asked: &str) -> Result<Option<Value>, ToolError> {
        let mut log = self.log.lock();
        if self.cancel.is_cancelled() {
            return Err(log.abort(run_stopped()));
        }
        log.replay(asked)
    }

    fn has_uncertain_commit(&self) -> bool {
        self.commits.lock().progress.uncertain.is_some()
    }
}

/// Starts an error's message with the step that it is about.
fn with_step_label(label: &str, error: ToolError) -> ToolError {
    ToolError { message: format!("{label}: {}", error.message), ..error }
}
