//! The one place where a run's commit is admitted: the guard holds, `confirm` has been asked what is there already, a
//! fleet has granted it if the run is a fleet's, and the commit is on disk as uncertain.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use serde_json::Value;
use surefoot_core::approval::Question;
use surefoot_core::condition::{Condition, Names};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::evidence::verdict::Effect;
use surefoot_core::program::recovery::{Commit, Confirm, StepResult, UncertainCommit};
use surefoot_core::sites::origin_of;
use surefoot_core::status::SubmitState;
use surefoot_core::tool::ToolCall;
use surefoot_journal::{ActionRow, Release};

use super::evaluate::{self, PageAccess};
use super::{Run, Step, fleet, perform, preview, testing};
use crate::state::gate::{StepRules, SubmitGate};
use crate::state::tab::Tab;

/// What one step hands to the broker.
pub struct StepGate {
    pub step: Step,
    pub rules: StepRules,
    run: Arc<Run>,
    /// The digest that the step's result is stored under.
    step_digest: String,
    is_admitted: AtomicBool,
}

/// The checks that were made before a step, for the commit that follows once a dialog has frozen the page.
#[derive(Clone, Default)]
pub struct Checks {
    /// The position, among the run's results, of the step that made them.
    position: usize,
    confirm: Option<Confirm>,
    has_success: bool,
}

impl StepGate {
    pub fn new(run: &Arc<Run>, step: Step, step_digest: &str) -> Self {
        let rules = StepRules {
            commit: step.commit,
            needs_approval: step.approve.is_some(),
            ends_dry_run: run.spec.is_dry && step.commit != Some(false),
            is_known_new: run.spec.key.is_some() || !run.may_lose_reply,
            ..StepRules::default()
        };
        Self {
            step,
            rules,
            run: Arc::clone(run),
            step_digest: step_digest.to_owned(),
            is_admitted: AtomicBool::new(false),
        }
    }

    pub fn is_admitted(&self) -> bool {
        self.is_admitted.load(Ordering::Relaxed)
    }

    /// Whether a commit was admitted. The next submit is admitted anew.
    pub fn take_admitted(&self) -> bool {
        self.is_admitted.swap(false, Ordering::Relaxed)
    }

    /// What has to come before the step's call: the broker asks only about submits, and cannot see past a dialog.
    pub async fn before_call(&self, request: &ToolCall) -> Result<(), ToolError> {
        let Self { run, step, .. } = self;
        let guard = run.loaded.program.guard.as_ref();
        if let Some((confirm, tab)) = step.before_dialog.as_ref().zip(run.tabs.current()) {
            let checks = check(run, &tab, guard, Some(confirm.as_ref()), step).await?;
            run.commits.lock().last_checks = Some(checks);
        }
        if request.behavior.always_submits || (step.commit != Some(true) && step.confirm.is_none()) {
            return Ok(());
        }
        let tab = match run.tabs.page() {
            Some(tab) => tab,
            None if guard.is_none() && step.confirm.is_none() => run.tabs.current().ok_or_else(evaluate::no_page)?,
            None => perform::tab_on_origin(run, &run.loaded.program.first_origin(), "/").await?,
        };
        self.admit(&tab, request, guard).await
    }

    pub async fn admit(&self, tab: &Tab, request: &ToolCall, guard: Option<&Condition>) -> Result<(), ToolError> {
        let Self { run, step, .. } = self;
        let position = run.log.lock().results().len();
        let recent_checks = run.commits.lock().last_checks.clone().filter(|checks| position - checks.position <= 1);
        let Checks { confirm, has_success, .. } = match (tab.page.status().dialog, recent_checks) {
            (Some(_), Some(checks)) => checks,
            (Some(_), None) if run.loaded.program.guard.is_some() => {
                let message = "the guard cannot be checked while a dialog is open. Put commit: true on the step that opens the dialog.";
                return Err(ToolError::refused(Code::GuardFailed, message));
            }
            (Some(_), None) => Checks::default(),
            (None, _) => check(run, tab, guard, (!self.is_admitted()).then_some(step.confirm.as_ref()), step).await?,
        };
        if run.spec.is_dry {
            return Err(preview::end_dry_run(run, tab, request, step).await);
        }
        if self.is_admitted.swap(true, Ordering::Relaxed) {
            return Ok(());
        }
        {
            let mut commits = run.commits.lock();
            let commit = Commit {
                position,
                step: step.label.clone(),
                is_presumed: step.commit.is_none(),
                had_success: has_success,
                is_unseen: false,
            };
            commits.progress.uncertain = Some(UncertainCommit { commit, confirm: confirm.clone() });
            // The checks of a dialog's own step are kept; otherwise its OK continues this commit.
            if !matches!(step.before_dialog, Some(Some(_))) {
                commits.last_checks = Some(Checks { position, confirm, has_success });
            }
        }
        let next = StepResult { asked: self.step_digest.clone(), value: Value::Null, failure: None };
        let stored = async {
            fleet::claim(run, &next).await?;
            store_progress(run, Some(next)).await
        };
        stored.await.inspect_err(|_| {
            run.commits.lock().progress.uncertain = None;
            self.take_admitted();
        })
    }
}

#[async_trait]
impl SubmitGate for StepGate {
    fn rules(&self) -> &StepRules {
        &self.rules
    }

    async fn before_submit(&self, tab: &Tab, request: &ToolCall) -> Result<(), ToolError> {
        self.admit(tab, request, self.run.loaded.program.guard.as_ref()).await
    }

    /// The last page of a form often looks alike for every input, and a key already keeps a run from being repeated.
    async fn is_other_work(&self, equal: &ActionRow) -> Result<bool, ToolError> {
        // A test is meant to be repeated.
        if testing::is_test(&self.run.spec) {
            return Ok(true);
        }
        let id = equal.id;
        let Some(other) = self.run.journal().with(move |journal| journal.run_of_action(id)).await? else {
            return Ok(false);
        };
        let own = &self.run.spec;
        let has_other_input = other.spec.program == own.program && other.spec.input_hash != own.input_hash;
        Ok(has_other_input || (other.spec.key.is_some() && equal.submit_state == SubmitState::Unacknowledged))
    }

    async fn annotate(&self, question: &mut Question, tab: &Tab) {
        preview::annotate(&self.run, question, Some(tab), &self.step).await;
    }

    /// What was checked ahead of the step is checked again after the wait.
    async fn after_answer(&self) -> Result<(), ToolError> {
        match &self.step.request {
            Some(request) => self.before_call(request).await,
            None => Ok(()),
        }
    }
}

/// Checks the guard. With `first`, which has the step's `confirm`, it also asks what holds already, since that can prove
/// nothing later.
async fn check(
    run: &Run,
    tab: &Tab,
    guard: Option<&Condition>,
    first: Option<Option<&Condition>>,
    step: &Step,
) -> Result<Checks, ToolError> {
    let variables = run.variables(&step.locals);
    if let Some(guard) = guard {
        evaluate::find(&guard.expression(), &variables, PageAccess::Page(tab), run.work()).await.require(
            Code::GuardFailed,
            "the program's guard",
            &tab.encoder(),
        )?;
    }
    let mut checks = Checks { position: run.log.lock().results().len(), ..Checks::default() };
    let Some(confirm) = first else { return Ok(checks) };
    let mut has_confirm = false;
    if let Some(confirm) = confirm {
        let before = evaluate::find(&confirm.expression(), &variables, PageAccess::Page(tab), run.work()).await;
        has_confirm = before.holds();
        run.commits.lock().has_confirm_held_before |= has_confirm;
        let variables = variables.iter().filter(|(name, _)| *name != "input");
        checks.confirm = (!before.holds() && !before.is_unread).then(|| Confirm {
            source: confirm.source().to_owned(),
            variables: variables.map(|(name, value)| (name.clone(), run.redacted(value))).collect(),
            origin: origin_of(&tab.page.status().url).unwrap_or_default(),
        });
    }
    // Where every click may commit, the site is not asked before each.
    let is_known_false = step.commit.is_none() && run.commits.lock().baseline.has_been_false;
    if let Some(success) =
        run.loaded.program.success.as_ref().filter(|success| !(is_known_false && success.asks_site()))
    {
        checks.has_success = match confirm {
            Some(confirm) if confirm.source() == success.source() => has_confirm,
            _ => evaluate::find(&success.expression(), &variables, PageAccess::Page(tab), run.work()).await.holds(),
        };
        run.commits.lock().baseline.has_been_false |= !checks.has_success;
    }
    Ok(checks)
}

async fn await_confirm(run: &Run, confirm: Option<Confirm>) -> Option<evaluate::Evaluated> {
    let confirm = confirm?;
    let condition = Condition::in_program(&confirm.source, &Names::any()).ok()?;
    Some(evaluate::await_holding(run, &condition, &run.variables(&confirm.variables), &confirm.origin).await)
}

/// For the end of a run that has no `success`.
pub async fn require_last_confirm(run: &Run) -> Result<(), ToolError> {
    let confirm = run.commits.lock().last_checks.clone().and_then(|last| last.confirm);
    let Some(found) = await_confirm(run, confirm).await else { return Ok(()) };
    found.require(Code::ExpectFailed, "the confirm condition of its last commit", &run.encoder())
}

/// Makes an uncertain commit certain, if the site says that it happened.
pub async fn ask_confirm(run: &Run) -> bool {
    let confirm = run.commits.lock().progress.uncertain.as_ref().and_then(|uncertain| uncertain.confirm.clone());
    // The page alone proves nothing, since it may show a change before the site has saved it.
    if !await_confirm(run, confirm).await.is_some_and(|found| found.holds() && found.has_asked_site()) {
        return false;
    }
    run.commits.lock().progress.conclude(Effect::Accepted);
    let id = run.id;
    let progress = run.commits.lock().progress.clone();
    _ = run.journal().with(move |journal| journal.store_progress(id, &progress, 0, &[], Release::All)).await;
    true
}

/// `next` takes the place of the result of a step that has not ended.
pub async fn store_progress(run: &Run, next: Option<StepResult>) -> Result<(), ToolError> {
    let id = run.id;
    let progress = run.commits.lock().progress.clone();
    let first = run.log.lock().stored;
    let mut results = run.log.lock().results()[first..].to_vec();
    let stored = first + results.len();
    for each in &mut results {
        each.value = run.redacted(&each.value);
    }
    results.extend(next);
    run.journal().with(move |journal| journal.store_progress(id, &progress, first, &results, Release::None)).await?;
    run.log.lock().stored = stored;
    Ok(())
}
