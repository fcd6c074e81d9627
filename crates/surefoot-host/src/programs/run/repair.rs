//! A run that has drifted is parked: it keeps its tab for an agent to do the step by hand.
//!
//! What is done there passes the step's own gate, so the run's key still never commits twice. `resume` goes on with the
//! next step, and once the run has succeeded, what was done becomes a proposed change.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use serde_json::Value;
use surefoot_core::approval::Question;
use surefoot_core::condition::Variables;
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::evidence::verdict::Effect;
use surefoot_core::evidence::write::main_writes;
use surefoot_core::program::Body;
use surefoot_core::program::record::{self, Parameterizer, RecordedAction};
use surefoot_core::receipt::Receipt;
use surefoot_core::tool::ToolCall;
use surefoot_journal::ActionRow;

use super::drift::{self, Drift};
use super::drive::{self, Begin};
use super::gate::{self, StepGate};
use super::run_state::RunState;
use super::runner::Runner;
use super::{Run, Step, report, success};
use crate::programs::store;
use crate::result::ToolResult;
use crate::services::targets;
use crate::state::caller::Caller;
use crate::state::gate::{StepRules, SubmitGate};
use crate::state::tab::Tab;
use crate::support::disk;
use crate::tools;

#[derive(Default)]
pub struct Repairs {
    /// The last step, if it found no control.
    pub last_drift: Option<Drift>,
    resume_with: Option<ResumeWith>,
    done: Vec<Repair>,
}

/// What becomes of the step that drifted when the run comes to it again. Without one, it is tried again.
enum ResumeWith {
    /// It was done by hand.
    NextStep,
    /// The rest of a form is still to be filled.
    NewTarget(Box<ToolCall>),
}

/// What was done in place of some steps.
struct Repair {
    steps: Range<usize>,
    lost: Option<String>,
    actions: Vec<RecordedAction>,
    variables: Variables,
}

/// The gate of the step that drifted, for the agent who does it by hand.
struct RepairGate {
    run: Arc<Run>,
    inner: StepGate,
    may_commit: bool,
    /// The step says `commit: false`, and the agent has written nothing yet.
    is_guard_waived: AtomicBool,
}

#[async_trait]
impl SubmitGate for RepairGate {
    fn rules(&self) -> &StepRules {
        self.inner.rules()
    }

    async fn before_submit(&self, tab: &Tab, request: &ToolCall) -> Result<(), ToolError> {
        if self.run.state.now() != RunState::Parked {
            return Err(ToolError::refused(
                Code::TaskEnded,
                format!(
                    "run r{} takes no more actions by hand. run with action \"status\" says how it stands.",
                    self.run.id
                ),
            ));
        }
        let guard = self.run.loaded.program.guard.as_ref().filter(|_| !self.is_guard_waived.load(Ordering::Relaxed));
        self.inner.admit(tab, request, guard).await
    }

    async fn is_other_work(&self, equal: &ActionRow) -> Result<bool, ToolError> {
        self.inner.is_other_work(equal).await
    }

    async fn annotate(&self, question: &mut Question, tab: &Tab) {
        self.inner.annotate(question, tab).await;
    }

    /// What the agent did counts as the run's commit if it may be one.
    async fn after_action(&self, receipt: &Receipt, effect: Effect) {
        let run = &self.run;
        if !self.inner.take_admitted() {
            return;
        }
        run.commits.lock().baseline.empty_commit = None;
        self.is_guard_waived.fetch_and(main_writes(&receipt.writes).next().is_none(), Ordering::Relaxed);
        run.commits.lock().progress.conclude(if effect == Effect::Unseen && !self.may_commit {
            Effect::NoWrite
        } else {
            effect
        });
        if !run.has_uncertain_commit() {
            _ = gate::store_progress(run, None).await;
        } else if run.runner.unpark(run) {
            drive::end(
                run,
                Err(ToolError::uncertain(Code::WriteUnknown, format!("done by hand, {}", receipt.summary))),
            )
            .await;
        }
    }
}

/// The gate for an agent who carries on. `None` if the run that has failed cannot be handed to one.
pub(super) fn prepare(run: &Arc<Run>) -> Option<Arc<dyn SubmitGate>> {
    let Drift { step, request, step_digest, .. } = run.repairs.lock().last_drift.clone()?;
    // An agent must not be able to do in a run's name what a person has to approve.
    if run.spec.is_dry || step.approve.is_some() || request.definition.is_read_only() {
        return None;
    }
    run.log.lock().take_back_last();
    let may_commit = step.commit != Some(false);
    // What the agent does is not known to be as repeatable as the step was.
    let by_hand = Step { commit: step.commit.filter(|commit| *commit), before_dialog: None, ..step };
    Some(Arc::new(RepairGate {
        run: Arc::clone(run),
        inner: StepGate::new(run, by_hand, &step_digest),
        may_commit,
        is_guard_waived: AtomicBool::new(!may_commit),
    }))
}

/// Whether an agent has done anything in a parked run.
pub(super) fn has_begun(run: &Run) -> bool {
    !run.task.recording.lock().actions.is_empty()
}

/// Before a step is performed: changes the one that was repaired.
pub(super) fn adjust(run: &Run, step: &mut Step) {
    let mut repairs = run.repairs.lock();
    repairs.last_drift = None;
    match repairs.resume_with.take() {
        Some(ResumeWith::NextStep) => step.request = None,
        Some(ResumeWith::NewTarget(request)) => step.request = Some(*request),
        None => {}
    }
}

/// For a parked run's report.
pub(super) fn instructions(run: &Run) -> Option<String> {
    let request = run.repairs.lock().last_drift.clone()?.request;
    let id = run.id;
    let tab = run.tabs.current()?;
    let arguments = clip(&tab.encoder().json(&run.redacted(&request.arguments.into())), 3000).into_owned();
    Some(format!(
        "The page is left in {}. To carry on, pass task \"r{id}\" to the browser tools and do only this step, on the right control. It was: {} {arguments}\n\
             Then call run with action \"resume\" and id \"r{id}\". What you did is proposed as a change to the program.",
        tab.name(),
        request.definition.name,
    ))
}

/// Writes the proposed change, and says so.
pub(super) fn propose(run: &Run) -> Option<String> {
    let mut repairs = std::mem::take(&mut run.repairs.lock().done);
    let name = &run.loaded.program.name;
    // The last first, so that the others keep their places.
    repairs.sort_by_key(|repair| std::cmp::Reverse(repair.steps.start));
    let mut source = run.loaded.source.clone();
    for Repair { steps, lost, actions, variables } in repairs {
        source = record::propose(
            &source,
            steps,
            lost.as_deref(),
            &actions,
            &mut Parameterizer::for_run(name, &variables),
            tools::definitions(),
        )
        .unwrap_or(source);
    }
    if source == run.loaded.source {
        return None;
    }
    let path = store::proposal_of(&run.loaded.path);
    let shown = store::shown(&run.settings, &path);
    Some(match disk::replace(&path, source.as_bytes()) {
        Ok(()) => format!(
            "- A change is proposed in {shown}. A person takes it with `surefoot program enable {name} --proposed`."
        ),
        Err(error) => format!("- The proposed change could not be written to {shown}: {error}."),
    })
}

/// `task` with finish, for a parked run whose remaining steps an agent has done.
pub async fn finish_by_hand(runner: &Runner, caller: &Caller<'_>, id: u64) -> Result<ToolResult, ToolError> {
    let run = runner.parked(id).ok_or_else(|| not_parked(id))?;
    let from = run.repairs.lock().last_drift.as_ref().and_then(|drift| drift.step.index).unwrap_or_default();
    let can_skip = match &run.loaded.program.body {
        Body::Steps { steps, .. } => steps[from..].iter().all(|step| step.approve.is_none()),
        Body::Python(_) => false,
    };
    if !can_skip || run.loaded.program.success.is_none() {
        let message = "this program's remaining steps cannot be done by hand. Call run with action \"resume\".";
        return Err(ToolError::refused(Code::NotAllowed, message));
    }
    caller.cancellable(success::check(&run)).await?.map_err(|error| {
        ToolError::failed(error.code, format!("{} The run's tab stays open: go on.", error.message))
            .with_details(error.details)
    })?;
    let turn = runner.starting.lock().await;
    resume(&run, Begin::AtSuccess).await?;
    drop(turn);
    report::when_ended(runner, caller, id, false).await
}

/// Takes a parked run up again.
pub(super) async fn resume(run: &Arc<Run>, begin: Begin) -> Result<(), ToolError> {
    let drift = run.repairs.lock().last_drift.clone().ok_or_else(|| not_parked(run.id))?;
    let actions = record::without_dead_ends(run.task.recording.lock().actions.clone());
    let (resume_with, replaced) =
        if begin == Begin::AtSuccess { (None, usize::MAX) } else { plan_resume(run, &drift, &actions).await? };
    // Nothing is awaited from this check until the run is at work, so no action by hand can come between.
    if run.tabs.own().iter().any(|tab| tab.page.is_busy()) {
        return Err(ToolError::refused(Code::TabInUse, "an action in its tab has not ended yet. Wait for that reply."));
    }
    if !run.runner.unpark(run) {
        return Err(not_parked(run.id));
    }
    let variables = run.variables(&drift.step.locals);
    {
        let mut repairs = run.repairs.lock();
        if let (Some(from), Body::Steps { steps, .. }) = (drift.step.index, &run.loaded.program.body) {
            let steps = from..from.saturating_add(replaced).min(steps.len());
            repairs.done.push(Repair { steps, lost: drift.lost, actions, variables });
        }
        repairs.resume_with = resume_with;
        repairs.last_drift = None;
    }
    run.log.lock().rewind();
    drive::launch(Arc::clone(run), begin);
    Ok(())
}

fn not_parked(id: u64) -> ToolError {
    ToolError::refused(
        Code::TaskEnded,
        format!("r{id} no longer waits. run with action \"status\" says how it stands."),
    )
}

/// What becomes of the step that drifted, and how many steps the agent's actions replace.
async fn plan_resume(
    run: &Run,
    Drift { step, request, lost, .. }: &Drift,
    actions: &[RecordedAction],
) -> Result<(Option<ResumeWith>, usize), ToolError> {
    let replacement = record::replacement(request.definition.step_name().unwrap_or_default(), actions);
    let writes = actions.iter().filter(|action| action.has_written).count();
    let is_steps_own = step.commit == Some(true) || (actions.len() == 1 && replacement.is_some());
    if writes > usize::from(is_steps_own) {
        let message = format!(
            "you sent more by hand than {} would, so resuming could send something twice. Do the rest by hand, and call task with action \"finish\".",
            step.label
        );
        return Err(ToolError::refused(Code::Unsettled, message));
    }
    if let Some((index, lost)) =
        replacement.zip(lost.as_ref()).filter(|_| request.behavior.is_restartable && writes == 0)
    {
        let known = request.targets();
        let new = actions[index].targets().into_iter().find(|target| !known.contains(target));
        let mut arguments = Value::from(request.arguments.clone());
        if let Some((slot, new)) = arguments.pointer_mut(lost).zip(new) {
            *slot = new.into();
            let request = ToolCall::new(request.definition, arguments.as_object().cloned().unwrap_or_default())?;
            return Ok((Some(ResumeWith::NewTarget(Box::new(request))), 1));
        }
    }
    // What was done may only have cleared the way, as opening a menu does.
    let is_found_now = lost.is_some()
        && match run.tabs.current() {
            Some(tab) => drift::lost_target(&tab, request).await.is_none() && !was_used(&tab, request, actions).await,
            None => true,
        };
    let is_commit_missing = step.commit == Some(true) && actions.iter().all(|action| !action.is_submit);
    let is_to_retry = writes == 0 && (actions.is_empty() || is_found_now || is_commit_missing);
    Ok(if is_to_retry { (None, 0) } else { (Some(ResumeWith::NextStep), 1) })
}

/// Whether one of the actions was a submit on the control that the step names.
async fn was_used(tab: &Tab, request: &ToolCall, actions: &[RecordedAction]) -> bool {
    let [wanted] = request.targets()[..] else { return false };
    let wanted = targets::resolve(tab, wanted).await;
    for action in actions.iter().filter(|action| action.is_submit) {
        if let [used] = action.targets()[..]
            && targets::resolve(tab, used).await == wanted
        {
            return true;
        }
    }
    false
}
