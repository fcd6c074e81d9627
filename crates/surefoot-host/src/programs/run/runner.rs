//! The runs that this host has, and what they share.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use surefoot_core::approval::Question;
use tokio::time::Instant;

use super::run_state::{RunEvent, RunState};
use super::run_tabs::LeftTabs;
use super::{Run, repair};
use crate::programs::store::ProgramStore;
use crate::services::Services;
use crate::state::State;
use crate::state::gate::SubmitGate;
use crate::state::task::Actor;

/// How long runs get to record what they had sent when the host stops.
const STOPPING_TIME: Duration = Duration::from_secs(3);

const MAX_PARKED: usize = 4;

pub struct Runner {
    pub store: ProgramStore,
    pub(in crate::programs) state: State,
    pub(super) services: Services,
    /// Those that are going on, or that wait for a person.
    live: Mutex<HashMap<u64, Arc<Run>>>,
    /// Oldest first. They last only as long as the host.
    parked: Mutex<VecDeque<Arc<Run>>>,
    /// Held from looking a run up until it is live, so that only one caller picks it up.
    pub(super) starting: tokio::sync::Mutex<()>,
    pub(in crate::programs) left_tabs: LeftTabs,
}

impl Runner {
    pub fn new(state: &State, services: &Services) -> Arc<Self> {
        Arc::new(Self {
            store: ProgramStore::new(&state.home, &state.journal),
            state: state.clone(),
            services: services.clone(),
            live: Mutex::default(),
            parked: Mutex::default(),
            starting: tokio::sync::Mutex::default(),
            left_tabs: LeftTabs::default(),
        })
    }

    /// Oldest first.
    pub fn all_live(&self) -> Vec<Arc<Run>> {
        let mut live: Vec<_> = self.live.lock().values().cloned().collect();
        live.sort_by_key(|run| run.id);
        live
    }

    pub(super) fn live(&self, id: u64) -> Option<Arc<Run>> {
        self.live.lock().get(&id).cloned()
    }

    pub(super) fn parked(&self, id: u64) -> Option<Arc<Run>> {
        self.parked.lock().iter().find(|run| run.id == id).cloned()
    }

    /// The run that waits for an answer to this question.
    pub fn waiting_for(&self, question: &Question) -> Option<u64> {
        self.all_live().iter().find(|run| run.state.now().waits_for(question)).map(|run| run.id)
    }

    /// Resolves once the run has heard how the question ended.
    pub async fn until_past(&self, id: u64, question: &Question) {
        if let Some(run) = self.live(id) {
            run.state.until(|state| !state.waits_for(question)).await;
        }
    }

    /// Waits until a run has come to a state, and stops it then or at `deadline`. False if the deadline came first.
    pub async fn stop_at(&self, id: u64, deadline: Instant, has_come: impl Fn(&RunState) -> bool) -> bool {
        let Some(run) = self.live(id) else { return true };
        let is_in_time = tokio::time::timeout_at(deadline, run.state.until(has_come)).await.is_ok();
        run.cancel.cancel();
        _ = tokio::time::timeout(STOPPING_TIME, run.state.until(RunState::is_over)).await;
        is_in_time
    }

    pub fn cancel_all(&self) {
        for run in self.all_live() {
            run.cancel.cancel();
        }
    }

    /// Gives the runs a moment to record what they had sent.
    pub async fn stop_all(&self) {
        self.cancel_all();
        let live = self.all_live();
        _ = tokio::time::timeout(STOPPING_TIME, join_all(live.iter().map(|run| run.state.until(RunState::is_over))))
            .await;
    }

    pub(super) fn add_live(&self, run: &Arc<Run>) {
        self.state.tasks.insert(&run.task);
        self.live.lock().insert(run.id, Arc::clone(run));
    }

    /// From now on an agent may act in the run's task, through `gate`.
    pub(super) fn park(&self, run: &Arc<Run>, gate: Arc<dyn SubmitGate>) {
        let oldest = {
            let parked = self.parked.lock();
            let untouched = parked.iter().find(|other| !repair::has_begun(other));
            untouched.or(parked.front()).filter(|_| parked.len() >= MAX_PARKED).cloned()
        };
        if let Some(oldest) = oldest {
            self.release(&oldest, false);
        }
        run.task.set_actor(Actor::Repair(gate));
        run.task.begin_recording();
        self.live.lock().remove(&run.id);
        self.parked.lock().push_back(Arc::clone(run));
        run.state.apply(RunEvent::Park);
    }

    /// Takes a parked run away from agents. False if it was not parked.
    pub(super) fn unpark(&self, run: &Run) -> bool {
        self.parked.lock().retain(|other| other.id != run.id);
        run.task.set_actor(Actor::Run(run.session.id));
        run.state.apply(RunEvent::Resume)
    }

    /// Ends a parked run. False if there is none with that id.
    pub(super) fn give_up(&self, id: u64) -> bool {
        self.parked(id).map(|run| self.release(&run, false)).is_some()
    }

    /// The run's last step: it gives up its tabs and its task.
    pub(super) fn release(&self, run: &Run, has_succeeded: bool) {
        self.left_tabs.take_from(&run.tabs, has_succeeded);
        run.task.set_actor(Actor::Run(run.session.id));
        self.state.tasks.remove(run.id);
        self.live.lock().remove(&run.id);
        self.parked.lock().retain(|other| other.id != run.id);
        run.state.apply(RunEvent::End);
    }
}
