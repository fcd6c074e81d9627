//! What the broker lends to a tool that acts: the tab's input lock, and the means to send input and wait for its effect.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use surefoot_browser::{Action, ActionResult, Error, InputLock, Limits, Problem, Purpose, Traffic};
use surefoot_core::error::ToolError;
use surefoot_core::receipt::{Outcome, Receipt};
use surefoot_core::snapshot::Node;
use surefoot_core::target::Ref;
use tokio::time::Instant;

use super::approval;
use super::call::Call;
use super::row_updater::RowUpdater;
use super::show::Style;
use super::submit::AdmittedSubmit;
use crate::result::ToolResult;
use crate::services::approvals::PendingApproval;
use crate::services::conditions::Work;
use crate::services::secrets::give::NamedSecret;
use crate::state::gate::{StepRules, SubmitGate};
use crate::state::tab::{Tab, TabContext};
use crate::state::task::Task;

/// Style and layout can change with no event, so a blocked control is looked at this often.
const RECHECK: Duration = Duration::from_millis(50);
/// How many of the elements around a hidden control are hovered, in case it comes on hover.
const MAX_HOVERS: usize = 3;

/// One action on its way through the broker.
pub struct ActionContext<'a> {
    pub call: &'a Call<'a>,
    pub context: &'a TabContext,
    pub tab: &'a Tab,
    pub input_lock: &'a InputLock<'a>,
    pub traffic: Arc<Traffic>,
    pub began: Instant,
    pub result: ToolResult,
    /// How the result shows the page.
    pub style: Style,
    pub texts: EnteredTexts,
    /// The tool needs no ref once its input has been sent. In a run, whose replies nobody reads, that spares a snapshot.
    pub needs_no_refs_after: bool,
    /// A task's recording is to have no step for the action, as for one that goes on with an earlier step.
    pub is_unrecorded: bool,
    pub(super) gate: Option<&'a dyn SubmitGate>,
    pub(super) progress: Progress,
    /// Set once a submit has passed its checks.
    pub(super) submit: Option<AdmittedSubmit>,
    /// Set once the intent is in the journal.
    pub(super) row_updater: Option<RowUpdater>,
    pub(super) interruption: Option<Interruption>,
}

/// What a tool has learned of the texts that it entered. Any other text is kept out of the journal.
#[derive(Default)]
pub struct EnteredTexts {
    /// Their fields are known to be no passwords.
    pub plain: Vec<String>,
    /// What was typed into fields with sensitive names, and what those made of it.
    pub sensitive: Vec<String>,
}

#[derive(Default)]
pub(super) struct Progress {
    pub has_sent: bool,
    pub has_navigated: bool,
    /// What settling found after the last input.
    pub after: Option<ActionResult>,
}

/// Why `begin_submit` stopped the tool, where the broker has more to do than report an error.
pub(super) enum Interruption {
    NeedsApproval(PendingApproval),
    /// Another call has used the idempotency key meanwhile, with this result.
    KeyUsed(Box<ToolResult>),
}

impl<'a> ActionContext<'a> {
    pub(super) fn new(
        call: &'a Call<'a>,
        context: &'a TabContext,
        input_lock: &'a InputLock<'a>,
        gate: Option<&'a dyn SubmitGate>,
    ) -> Self {
        let traffic = Traffic::new(&call.settings.reads);
        if call.session.is_person() || gate.is_some_and(|gate| gate.rules().is_approved) {
            traffic.approve();
        }
        Self {
            call,
            context,
            tab: &context.tab,
            input_lock,
            traffic,
            began: Instant::now(),
            result: ToolResult::of(Receipt::new(call.tool(), Outcome::Delivered, "")),
            style: Style::Changes,
            texts: EnteredTexts::default(),
            needs_no_refs_after: false,
            is_unrecorded: false,
            gate,
            progress: Progress::default(),
            submit: None,
            row_updater: None,
            interruption: None,
        }
    }

    pub fn task(&self) -> Option<&'a Task> {
        self.context.task.as_deref()
    }

    /// What a task's conditions are about.
    pub(super) fn whole_work(&self) -> Work<'static> {
        Work { traffic: None, began: self.task().map_or(self.began, |task| task.began) }
    }

    pub fn explain(&self, error: &Error) -> ToolError {
        self.tab.explain(error)
    }

    /// Says what is being done. The verdict starts with it.
    pub fn describe(&mut self, what: String) {
        self.result.receipt.summary = what;
        self.result.last_named = None;
    }

    /// As [`Self::describe`], for words that are followed by a control's label.
    pub fn describe_on(&mut self, words: &str, control: &Node) {
        let label = control.label(&self.tab.encoder());
        self.describe(format!("{words} {label}"));
        self.result.last_named = Some(label);
    }

    /// Says whether the control was read back as asked.
    pub fn set_verified(&mut self, is_verified: bool) {
        self.result.receipt.outcome = if is_verified { Outcome::Verified } else { Outcome::Delivered };
    }

    pub fn is_read_back(&self) -> bool {
        self.result.receipt.outcome == Outcome::Verified
    }

    pub fn has_sent(&self) -> bool {
        self.progress.has_sent
    }

    pub(super) fn is_submit(&self) -> bool {
        self.submit.is_some()
    }

    /// Whether the action is a program's step of which `holds` is true.
    pub(super) fn is_step_that(&self, holds: impl FnOnce(&StepRules) -> bool) -> bool {
        self.gate.is_some_and(|gate| holds(gate.rules()))
    }

    /// Waits until the target can be used, checking each time that it is still what the agent saw.
    pub async fn ready(&self, target: Ref, purpose: Purpose) -> Result<Action<'a>, ToolError> {
        let input_lock = self.input_lock;
        let deadline = Instant::now() + self.call.limits().action;
        let mut hovers = 0..MAX_HOVERS;
        loop {
            self.call.check_cancelled()?;
            match input_lock.prepare(target, purpose, &self.traffic).await {
                Err(Error::Problem(problem)) if problem.may_pass() && Instant::now() < deadline => {
                    if let (Problem::Hidden { .. } | Problem::OutOfReach { .. }, Some(outward)) =
                        (&*problem, hovers.next())
                    {
                        self.call.services.halt.check()?;
                        _ = input_lock.hover_around(target, outward).await;
                    }
                    let changed = async {
                        tokio::join!(self.tab.page.content.next_change(RECHECK), tokio::time::sleep(RECHECK / 4)).0
                    };
                    _ = self.call.cancellable(changed).await?;
                }
                prepared => return prepared.map_err(|error| self.explain(&error)),
            }
        }
    }

    /// Sends input, unless the call has been cancelled. `None` if a dialog or a navigation cut the sending short.
    pub async fn send<T>(&mut self, input: impl Future<Output = Result<T, Error>>) -> Result<Option<T>, ToolError> {
        self.call.check_cancelled()?;
        self.call.services.halt.check()?;
        let had_sent = std::mem::replace(&mut self.progress.has_sent, true);
        match input.await {
            Ok(done) => Ok(Some(done)),
            Err(Error::Dialog | Error::Replaced | Error::Closed) => Ok(None),
            Err(error) => {
                // The page script refuses before it does anything.
                self.progress.has_sent = had_sent || !matches!(error, Error::Problem(_));
                Err(self.explain(&error))
            }
        }
    }

    /// For input that the page script stopped before the page saw it. `had_sent` is from before that input.
    pub fn reset_has_sent(&mut self, had_sent: bool) {
        self.progress.has_sent = had_sent || !self.traffic.writes().is_empty();
    }

    /// Waits for the work that the input started.
    pub async fn settle(&mut self, mut action: Action<'_>) -> &mut ActionResult {
        self.settle_and_keep(&mut action).await
    }

    /// As [`Self::settle`], for an action that has more to do or to say.
    pub async fn settle_and_keep(&mut self, action: &mut Action<'_>) -> &mut ActionResult {
        let wants_lines = !(self.needs_no_refs_after && self.call.is_run());
        let after = self.await_quiet(action, wants_lines).await;
        self.progress.after.insert(after)
    }

    /// As [`Self::settle_and_keep`], for one of many inputs. The reply shows nothing of the page that it leads to.
    pub async fn settle_unseen(&mut self, action: &mut Action<'_>) -> ActionResult {
        self.await_quiet(action, false).await
    }

    async fn await_quiet(&mut self, action: &mut Action<'_>, wants_lines: bool) -> ActionResult {
        let wants_feedback = self.submit.as_ref().is_some_and(|submit| submit.wants_feedback);
        let limits = || Limits { wants_lines, wants_feedback, ..self.call.limits() };
        let after = loop {
            tokio::select! {
                biased;
                after = action.settle(limits()) => break after,
                () = approval::next_held_write(&self.traffic) => {}
            }
            if !Box::pin(approval::await_held_write(self)).await {
                let at_once = Limits { action: Duration::ZERO, navigation: Duration::ZERO, ..limits() };
                break Box::pin(action.settle(at_once)).await;
            }
            action.renew_time();
        };
        self.progress.has_navigated |= after.has_navigated;
        after
    }

    /// Puts the values in place of the secrets' names in a page tool's input, or in a prompt's answer.
    pub async fn fill_in_secrets(
        &self,
        input: &mut Value,
        origin: impl Future<Output = Result<String, ToolError>>,
    ) -> Result<(), ToolError> {
        let mut pending = vec![input];
        let mut wanted = Vec::new();
        while let Some(value) = pending.pop() {
            match value {
                Value::Array(items) => pending.extend(items),
                Value::Object(fields) => pending.extend(fields.values_mut()),
                Value::String(text) => wanted.extend(self.call.secret(text)?.map(|secret| (secret, text))),
                _ => {}
            }
        }
        if wanted.is_empty() {
            return Ok(());
        }
        let origin = origin.await?;
        for (secret, text) in wanted {
            *text = self.secret_value(&secret, &origin).await?;
        }
        self.tab.page.frames.note_secret_for(&origin);
        Ok(())
    }

    pub async fn secret_value(&self, secret: &NamedSecret, origin: &str) -> Result<String, ToolError> {
        self.call.services.secrets.value_for(secret, origin, self.call, &self.tab.encoder()).await
    }
}
