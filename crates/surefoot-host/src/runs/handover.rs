//! Drift: a run whose control is gone fails at that step, and keeps its tab for an agent to do the step by hand.
//!
//! What is done there passes the run's own gate, so its key still never commits twice. `resume` goes on with the next
//! step, and once the run has succeeded, what was done becomes a proposed change.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;
use surefoot_core::condition::Variables;
use surefoot_core::encode::clip;
use surefoot_core::evidence::verdict::Effect;
use surefoot_core::evidence::write::main_writes;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::work::TaskAction;
use surefoot_core::operation::{Operation, Request, Tool};
use surefoot_core::program::record::{self, Deed, Lifter, target_pointers};
use surefoot_core::program::{Body, step_name};

use super::gate::Current;
use super::{Run, Step, drive, leads, report};
use crate::call::{self, Caller};
use crate::draft::Draft;
use crate::ops::target;
use crate::tabs::Place;
use crate::{files, programs};

const MAX_PARKED: usize = 4;

/// The runs that wait for an agent, oldest first. They last only as long as the host.
#[derive(Default)]
pub struct Parked(Mutex<VecDeque<Arc<Run>>>);

/// The step at which a run stopped.
#[derive(Clone)]
pub struct Drift {
    step: Step,
    request: Request,
    asked: String,
    /// Points at the target that named nothing, or more than one thing.
    lost: Option<String>,
}

/// What becomes of that step when the run comes to it again.
pub enum Sequel {
    DoneByHand,
    /// The rest of a form is still to be filled.
    Retargeted(Box<Request>),
}

/// What was done in place of some steps.
pub struct Repair {
    steps: Range<usize>,
    lost: Option<String>,
    deeds: Vec<Deed>,
    variables: Variables,
}

impl Parked {
    pub(super) fn get(&self, id: u64) -> Option<Arc<Run>> {
        self.0.lock().iter().find(|run| run.id == id).cloned()
    }

    fn take(&self, id: u64) -> Option<Arc<Run>> {
        let mut parked = self.0.lock();
        parked.iter().position(|run| run.id == id).and_then(|index| parked.remove(index))
    }

    /// False if it was not parked.
    pub(super) fn give_up(&self, id: u64) -> bool {
        self.take(id).inspect(|run| run.let_go(false)).is_some()
    }
}

impl Run {
    /// Notes whether a step failed for want of its control, and then calls the fault drift.
    pub(super) async fn notice_drift(&self, step: &Step, asked: &str, fault: Fault) -> Fault {
        let is_missing =
            matches!(fault.code, Code::NotFound | Code::Ambiguous) && self.state.lock().progress.doubt.is_none();
        let Some(request) = step.request.clone().filter(|_| is_missing) else { return fault };
        let lost = self.lost_target(&request).await;
        if lost.is_none() && !matches!(request.operation, Operation::PageTool(_)) {
            return fault;
        }
        let arguments = Value::from(request.arguments.clone());
        let target = lost.as_ref().and_then(|lost| arguments.pointer(lost)?.as_str()).unwrap_or_default();
        let others = self.leads(target, &fault).await.unwrap_or_default();
        self.state.lock().drift = Some(Drift { step: step.clone(), request, asked: asked.to_owned(), lost });
        Fault { code: Code::Drift, ..fault }.with_details(others)
    }

    /// The look also gives the page a reader again, whose refs follow its changes.
    async fn leads(&self, target: &str, fault: &Fault) -> Option<Vec<String>> {
        let tab = self.tab()?;
        let sight = tab.page.snapshots.take().await.ok().filter(|_| fault.code == Code::NotFound)?;
        let encoder = tab.encoder();
        let mut lines = leads::others_of_role(&sight.nodes, target, &fault.details, &encoder);
        lines.extend(leads::complaints(&sight.nodes, &encoder));
        Some(lines)
    }

    async fn lost_target(&self, request: &Request) -> Option<String> {
        let (tab, arguments) = (self.tab()?, Value::from(request.arguments.clone()));
        for pointer in target_pointers(&request.arguments) {
            if target::resolve(&tab, arguments.pointer(&pointer)?.as_str()?).await.is_err() {
                return Some(pointer);
            }
        }
        None
    }

    /// Whether one of the deeds was on the control that the step names.
    async fn was_used(&self, request: &Request, deeds: &[Deed]) -> bool {
        let (Some(tab), Some(Value::String(wanted))) = (self.tab(), request.arguments.get("target")) else {
            return false;
        };
        let wanted = target::resolve(&tab, wanted).await;
        for deed in deeds.iter().filter(|deed| deed.is_submit) {
            if let Some(Value::String(used)) = deed.arguments.get("target")
                && target::resolve(&tab, used).await == wanted
            {
                return true;
            }
        }
        false
    }

    /// For a run that has failed. False if there is nothing that an agent could carry on from.
    pub(super) fn park(self: &Arc<Self>) -> bool {
        {
            let mut state = self.state.lock();
            // An agent must not be able to do in a run's name what a person has to approve.
            let can_hand_over = |drift: &Drift| {
                !self.work.is_dry
                    && drift.step.approve.is_none()
                    && Tool::named(drift.request.definition.name).is_some_and(|tool| !tool.is_read_only())
            };
            let Some(Drift { step, asked, .. }) = state.drift.clone().filter(can_hand_over) else { return false };
            state.notes.pop();
            state.stored = state.stored.min(state.notes.len());
            let commit = step.commit.filter(|commit| *commit);
            state.current = Some(Current::new(&Step { commit, before_dialog: None, ..step.clone() }, &asked, None));
            state.is_guard_waived = step.commit == Some(false);
        }
        self.task.trail.begin();
        let mut parked = self.host.runs.parked.0.lock();
        if parked.len() >= MAX_PARKED {
            let untouched = parked.iter().position(|run| !run.has_deeds());
            parked.remove(untouched.unwrap_or_default()).inspect(|oldest| oldest.let_go(false));
        }
        parked.push_back(Arc::clone(self));
        true
    }

    pub(super) fn has_deeds(&self) -> bool {
        !self.task.trail.kept().deeds.is_empty()
    }

    /// For its report.
    pub(super) fn invitation(&self) -> Option<String> {
        let (Drift { request, .. }, id, tab) = (self.state.lock().drift.clone()?, self.id, self.tab()?);
        let arguments = clip(&tab.encoder().json(&self.redacted(&request.arguments.into())), 3000).into_owned();
        Some(format!(
            "The page is left in {}. To carry on, pass task \"r{id}\" to the browser tools and do only this step, on the right control. It was: {} {arguments}\n\
             Then call run with action \"resume\" and id \"r{id}\". What you did is proposed as a change to the program.",
            tab.name(),
            request.definition.name,
        ))
    }

    /// Writes the proposed change, and says so.
    pub(super) fn propose(&self) -> Option<String> {
        let (mut repairs, name) = (std::mem::take(&mut self.state.lock().repairs), &self.loaded.program.name);
        // The last first, so that the others keep their places.
        repairs.sort_by_key(|repair| std::cmp::Reverse(repair.steps.start));
        let mut source = self.loaded.source.clone();
        for Repair { steps, lost, deeds, variables } in repairs {
            source = record::propose(&source, steps, lost.as_deref(), &deeds, &mut Lifter::knowing(name, &variables))
                .unwrap_or(source);
        }
        if source == self.loaded.source {
            return None;
        }
        let path = programs::proposal_of(&self.loaded.path);
        let shown = programs::shown(&self.caller(), &path);
        Some(match files::replace(&path, source.as_bytes()) {
            Ok(()) => format!(
                "- A change is proposed in {shown}. A person takes it with `surefoot program enable {name} --proposed`."
            ),
            Err(error) => format!("- The proposed change could not be written to {shown}: {error}."),
        })
    }
}

/// For the broker, after any action: what an agent did in a parked run counts as that run's commit if it may be one.
pub async fn after_action(place: &Place, Draft { receipt, effect, .. }: &Draft) {
    let Some(run) = place.task.as_ref().filter(|task| !task.run.is_at_work()).and_then(|task| task.run.run()) else {
        return;
    };
    let is_in_doubt = {
        let mut state = run.state.lock();
        if !state.current.as_mut().is_some_and(|current| std::mem::take(&mut current.is_admitted)) {
            return;
        }
        let is_commit_step = state.drift.as_ref().is_some_and(|drift| drift.step.commit != Some(false));
        state.is_guard_waived &= main_writes(&receipt.writes).next().is_none();
        state.progress.conclude(if *effect == Effect::Unseen && !is_commit_step { Effect::NoWrite } else { *effect });
        state.progress.doubt.is_some()
    };
    if !is_in_doubt {
        _ = run.store_progress(None).await;
    } else if let Some(run) = run.host.runs.parked.take(run.id) {
        drive::end(&run, Err(Fault::uncertain(Code::WriteUnknown, format!("done by hand, {}", receipt.summary)))).await;
    }
}

/// `task` with finish or stop, for a parked run.
pub async fn end_by_hand(caller: &Caller<'_>, run: Arc<Run>, action: TaskAction) -> Result<Draft, Fault> {
    if action == TaskAction::Stop {
        return super::start::stop(caller, run.id).await;
    }
    let from = run.state.lock().drift.as_ref().and_then(|drift| drift.step.index).unwrap_or_default();
    let can_skip = match &run.loaded.program.body {
        Body::Steps { steps, .. } => steps[from..].iter().all(|step| step.approve.is_none()),
        Body::Python(_) => false,
    };
    if !can_skip || run.loaded.program.success.is_none() {
        let message = "this program has to do its own remaining steps. Call run with action \"resume\".";
        return Err(Fault::refused(Code::NotAllowed, message));
    }
    caller.unless_called_off(drive::check_success(&run)).await?.map_err(|fault| {
        Fault::failed(fault.code, format!("{} The run's tab stays open: go on.", fault.message))
            .with_details(fault.details)
    })?;
    let turn = caller.host.runs.starting.lock().await;
    carry_on(&run, true).await?;
    drop(turn);
    report::when_ended(caller, run.id, false).await
}

/// Takes a parked run up again, with the next step or, if `is_finished`, with its success.
pub(super) async fn carry_on(run: &Arc<Run>, is_finished: bool) -> Result<(), Fault> {
    let gone = || {
        Fault::refused(
            Code::TaskEnded,
            format!("r{} no longer waits. run with action \"status\" says how it stands.", run.id),
        )
    };
    let drift = run.state.lock().drift.clone().ok_or_else(gone)?;
    let deeds = record::without_dead_ends(run.task.trail.kept().deeds);
    let (sequel, count) = if is_finished { (None, usize::MAX) } else { sequel(run, &drift, &deeds).await? };
    // Nothing is awaited from this check until it is at work, so no action by hand can come between.
    if run.own_tabs().iter().any(|tab| tab.page.is_busy()) {
        return Err(Fault::refused(Code::TabInUse, "an action in its tab has not ended yet. Wait for that reply."));
    }
    run.host.runs.parked.take(run.id).ok_or_else(gone)?;
    let variables = run.variables(&drift.step.locals);
    let mut state = run.state.lock();
    if let (Some(from), Body::Steps { steps, .. }) = (drift.step.index, &run.loaded.program.body) {
        let steps = from..from.saturating_add(count).min(steps.len());
        state.repairs.push(Repair { steps, lost: drift.lost, deeds, variables });
    }
    (state.sequel, state.is_finished_by_hand, state.told) = (sequel, is_finished, 0);
    (state.drift, state.current, state.halt, state.is_guard_waived) = (None, None, None, false);
    drop(state);
    drive::launch(Arc::clone(run), true);
    Ok(())
}

/// What becomes of the step, and how many steps the deeds replace.
async fn sequel(
    run: &Run,
    Drift { step, request, lost, .. }: &Drift,
    deeds: &[Deed],
) -> Result<(Option<Sequel>, usize), Fault> {
    let name = Tool::named(request.definition.name).and_then(step_name).unwrap_or_default();
    let (stand_in, writes) = (record::stand_in(name, deeds), deeds.iter().filter(|deed| deed.has_written).count());
    let is_steps_own = step.commit == Some(true) || (deeds.len() == 1 && stand_in.is_some());
    if writes > usize::from(is_steps_own) {
        let message = format!(
            "more was sent by hand than {} sends, so going on could send it twice. Do the rest by hand, and call task with action \"finish\".",
            step.label
        );
        return Err(Fault::refused(Code::Unsettled, message));
    }
    if let (Some(at), Some(lost), "fill_form", 0) = (stand_in, lost, name, writes) {
        let (mut arguments, done) = (Value::from(request.arguments.clone()), Value::from(deeds[at].arguments.clone()));
        let known: Vec<Value> = target_pointers(&request.arguments)
            .iter()
            .filter_map(|pointer| arguments.pointer(pointer).cloned())
            .collect();
        let new = target_pointers(&deeds[at].arguments)
            .iter()
            .filter_map(|pointer| done.pointer(pointer))
            .find(|target| !known.contains(target));
        if let (Some(slot), Some(new)) = (arguments.pointer_mut(lost), new) {
            *slot = new.clone();
            let request = call::parse(request.definition.name, arguments.as_object().cloned().unwrap_or_default())?;
            return Ok((Some(Sequel::Retargeted(Box::new(request))), 1));
        }
    }
    // What was done may only have cleared the way, as opening a menu does.
    let is_found_now =
        lost.is_some() && run.lost_target(request).await.is_none() && !run.was_used(request, deeds).await;
    let is_commit_missing = step.commit == Some(true) && deeds.iter().all(|deed| !deed.is_submit);
    let is_to_retry = writes == 0 && (deeds.is_empty() || is_found_now || is_commit_missing);
    Ok(if is_to_retry { (None, 0) } else { (Some(Sequel::DoneByHand), 1) })
}
