//! Runs of programs. A driver asks its [`Run`] for one step at a time, and each goes through the broker as any call does.
//!
//! A run that is picked up after a crash is driven again from its first step. As far as its last commit, it is told
//! what each step gave the first time, and nothing is sent.

pub mod approval;
mod drive;
mod evaluate;
pub mod fleet;
pub mod gate;
pub mod handover;
mod interpret;
mod leads;
mod perform;
mod preview;
mod python;
pub mod report;
pub mod start;
mod tabs;

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde_json::{Map, Value};
use surefoot_core::condition::{Condition, Variables};
use surefoot_core::encode::Encoder;
use surefoot_core::fault::Fault;
use surefoot_core::operation::Request;
use surefoot_core::program::recovery::{Note, Progress};
use surefoot_core::program::{Body, holds_text};
use surefoot_core::receipt::Receipt;
use surefoot_core::settings::Settings;
use surefoot_journal::Work;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::arrival::Parcel;
use crate::call::Call;
use crate::client::Session;
use crate::host::Shared;
use crate::profile::Profile;
use crate::programs::Loaded;
use crate::tasks::Task;

/// The host's part.
#[derive(Default)]
pub struct Runs {
    /// Those that are going on, or that wait for a person.
    live: Mutex<HashMap<u64, Arc<Run>>>,
    /// Held from looking a run up until it is live, so that only one caller picks it up.
    starting: tokio::sync::Mutex<()>,
    left_tabs: tabs::Left,
    parked: handover::Parked,
}

pub struct Run {
    pub id: u64,
    pub host: Arc<Shared>,
    pub settings: Settings,
    pub loaded: Arc<Loaded>,
    /// Checked, and with its defaults.
    pub input: Map<String, Value>,
    /// Cancelled to stop the run.
    pub cancel: CancellationToken,
    work: Work,
    /// A run is a client of its own, so that it outlives the one that started it.
    session: Arc<Session>,
    /// Holds the leases on its tabs, and keeps them to the program's origins.
    task: Arc<Task>,
    profile: Arc<Profile>,
    phase: watch::Sender<Phase>,
    state: Mutex<State>,
}

/// One step, with its values filled in.
#[derive(Clone, Default)]
pub struct Step {
    /// Such as `step 3 (line 12)`. It starts every message about the step.
    pub label: String,
    /// Its place among the program's written steps, if it has one.
    pub index: Option<usize>,
    /// `None` for a step that only has `expect` or `approve`.
    pub request: Option<Request>,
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
}

/// What a step gave.
#[derive(Debug, Clone, Default)]
pub struct Done {
    /// What was read, a page tool's output, or else `url` and `download`.
    pub value: Value,
    /// `None` if nothing was called now, as for a step before the last commit of a run that was picked up.
    pub receipt: Option<Receipt>,
}

#[derive(Debug, Clone, PartialEq)]
enum Phase {
    Running,
    Waiting(approval::Wait),
    Ended,
}

#[derive(Default)]
struct State {
    progress: Progress,
    notes: Vec<Note>,
    /// How many of the notes the driver has been given. It is behind only in a run that was picked up.
    told: usize,
    /// How many of the notes the journal has in their final form.
    stored: usize,
    /// The variable `steps`.
    steps: Map<String, Value>,
    /// Its tab shows what its steps led to.
    is_on_page: bool,
    current: Option<gate::Current>,
    foreseen: Option<gate::Foreseen>,
    /// A step's `confirm` held before its commit.
    /// The client that started it cannot say whether a reply has reached it.
    may_lose_reply: bool,
    has_idle_confirm: bool,
    /// Once set, every step gets it, so a driver cannot go on past a doubt, a denial or the end of a dry run.
    halt: Option<Fault>,
    parcels: Vec<Arc<Parcel>>,
    encoder: Encoder,
    /// A person has approved the step that is being performed, before it began.
    is_step_approved: bool,
    /// The last step, if it found no control.
    drift: Option<handover::Drift>,
    sequel: Option<handover::Sequel>,
    repairs: Vec<handover::Repair>,
    is_finished_by_hand: bool,
    /// An agent stands in for a step that says `commit: false`, and has written nothing yet.
    is_guard_waived: bool,
    /// If it is an attempt at a fleet's row.
    claims: Option<Arc<fleet::Claims>>,
    /// For its report.
    evidence: Map<String, Value>,
}

/// A task's part: the run whose task it is, if any.
#[derive(Default)]
pub struct Link(Weak<Run>);

impl Link {
    pub fn run(&self) -> Option<Arc<Run>> {
        self.0.upgrade()
    }

    pub fn is_at_work(&self) -> bool {
        self.run().is_some_and(|run| *run.phase.borrow() != Phase::Ended)
    }

    /// Whether a run is at work in the task, and this client is not that run.
    pub fn keeps_out(&self, session: &Session) -> bool {
        self.is_at_work() && self.run().is_some_and(|run| run.session.id != session.id)
    }
}

impl Runs {
    /// Oldest first.
    pub fn all_live(&self) -> Vec<Arc<Run>> {
        let mut live: Vec<_> = self.live.lock().values().cloned().collect();
        live.sort_by_key(|run| run.id);
        live
    }

    fn live(&self, id: u64) -> Option<Arc<Run>> {
        self.live.lock().get(&id).cloned()
    }
}

impl Run {
    pub fn is_waiting(&self) -> bool {
        matches!(*self.phase.borrow(), Phase::Waiting(_))
    }

    /// Such as `step 3 (line 12)`.
    pub fn step_label(&self) -> Option<String> {
        self.state.lock().current.as_ref().map(|current| current.step.label.clone())
    }

    fn variables(&self, locals: &Variables) -> Variables {
        let input = ("input".to_owned(), self.loaded.program.input_variable(&self.input));
        let steps = ("steps".to_owned(), self.state.lock().steps.clone().into());
        [input, steps].into_iter().chain(locals.clone()).collect()
    }

    /// Hides the passwords in its input, and those that its tab has met.
    pub fn redact(&self, text: &str) -> String {
        let own = self.state.lock().encoder.redact(text).into_owned();
        self.task.tab.lock().as_ref().map_or(own.clone(), |tab| tab.encoder().redact(&own).into_owned())
    }

    fn redacted(&self, value: &Value) -> Value {
        let own = self.state.lock().encoder.redact_all(value);
        self.encoder().redact_all(&own)
    }

    /// Gives the fault back, and every later step gets it too.
    fn halt(&self, fault: Fault) -> Fault {
        self.state.lock().halt.get_or_insert(fault).clone()
    }
}

/// Whether a call is a run's and `text` came from its input or a page. Such text never names a secret.
pub fn is_data(call: &Call, text: &str) -> bool {
    let Some(run) = call.host.runs.live.lock().values().find(|run| run.session.id == call.session.id).cloned() else {
        return false;
    };
    let index = run.state.lock().current.as_ref().and_then(|current| current.step.index);
    let is_written = match (&run.loaded.program.body, index) {
        (Body::Steps { steps, .. }, Some(index)) => steps[index].arguments.fixed_texts().contains(&text),
        (Body::Python(_), _) => run.loaded.python.as_ref().is_some_and(|(_, source)| source.contains(text)),
        _ => true,
    };
    !is_written || run.input.values().any(|value| holds_text(value, text))
}

/// Starts a fault's message with the step that it is about.
pub fn at(label: &str, fault: Fault) -> Fault {
    Fault { message: format!("{label}: {}", fault.message), ..fault }
}
