//! Asks a person before something is sent.
//!
//! What is known to commit is refused before any input, and lets go of its tab. Once a person has approved, the action is
//! tried again from its start: it passes every check anew, and uses the approval only if it is still the very same. Any
//! other write is held in the browser.

pub mod allowed;
pub mod held_writes;
pub mod page_state;
pub mod questions;

use std::sync::Arc;
use std::time::Duration;

use surefoot_core::approval::{Decision, Question, fields_for_history};
use surefoot_core::encode::Encoder;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::receipt::{Outcome, Receipt};
use tokio::time::{Instant, timeout_at};

use self::allowed::AllowedOperations;
use self::page_state::PageState;
use self::questions::{Answer, PendingQuestion, Questions, Subject};
use super::console::ConsoleState;
use crate::state::State;
use crate::state::caller::{Caller, LONGEST_WAIT, Wait, Waiter};
use crate::state::journal::{JournalHandle, SENT_FIELDS};
use crate::state::numbers::Numbers;
use crate::state::tab::{Tab, TabContext};
use crate::support::digest::hex_digest;
use crate::support::ids::number_in;

const CHANGED: &str = "The page has changed since this was last asked.";

/// What a receipt names as the tool of a person's answer.
pub const TOOL: &str = "approve";

pub struct Approvals {
    pub questions: Questions,
    pub allowed: AllowedOperations,
    console: Arc<ConsoleState>,
    journal: Arc<JournalHandle>,
    numbers: Arc<Numbers>,
}

pub enum Approval {
    Granted,
    Pending(PendingApproval),
}

/// A question that an action has to wait for.
pub struct PendingApproval {
    pub asked: Arc<PendingQuestion>,
    /// An earlier call raised the question.
    pub was_asked_before: bool,
}

impl Approvals {
    pub fn new(state: &State, console: &Arc<ConsoleState>) -> Self {
        Self {
            questions: Questions::default(),
            allowed: AllowedOperations::open(&state.home),
            console: Arc::clone(console),
            journal: Arc::clone(&state.journal),
            numbers: Arc::clone(&state.numbers),
        }
    }

    /// Uses the answer for this very action, or else asks the question that `make_question` gives. `what` and the basis are what
    /// make an action the same.
    pub async fn consult(
        &self,
        caller: &Caller<'_>,
        context: Option<&TabContext>,
        what: &str,
        page: PageState,
        make_question: impl AsyncFnOnce(&PageState) -> Question,
    ) -> Result<Approval, ToolError> {
        let questions = &self.questions;
        let project = caller.settings.project_key();
        let run = context.and_then(|context| context.task.as_ref()).map(|task| format!("r{}", task.id));
        let key = hex_digest(&[&project, run.as_deref().unwrap_or_default(), what, &page.digest]);
        if let Some(asked) = questions.take(&key) {
            return match asked.answer() {
                Answer::Granted => Ok(Approval::Granted),
                Answer::Denied => Err(denial()),
                Answer::Open | Answer::Lapsed => {
                    Ok(Approval::Pending(PendingApproval { asked, was_asked_before: true }))
                }
            };
        }
        let mut question = make_question(&page).await;
        let tab = context.map(|context| Arc::clone(&context.tab));
        let mut picture = None;
        if let Some(tab) = &tab {
            picture = tab.page.screen.picture().await;
            if questions.supersede(tab, &question.action) {
                question.warnings.push(CHANGED.into());
            }
        }
        question.id = self.numbers.question();
        question.project = project;
        question.run = run.or(question.run);
        let asked = PendingQuestion::new(question, tab, Subject::Action { key, page }, caller.session.id, LONGEST_WAIT);
        *asked.picture.lock() = picture;
        questions.add(&asked);
        Ok(Approval::Pending(PendingApproval { asked, was_asked_before: false }))
    }

    /// A run waits for as long as the question lasts. A client waits briefly, and is taken to hear of the answer.
    pub async fn wait(
        &self,
        caller: &Caller<'_>,
        asked: &PendingQuestion,
        was_asked_before: bool,
    ) -> Result<Answer, ToolError> {
        if let Some(waiter) = caller.waiter {
            return wait_as_run(caller, waiter, asked).await;
        }
        let answered = timeout_at(self.console.wait_deadline(caller, was_asked_before), asked.answered());
        let answer = caller.cancellable(answered).await?.unwrap_or(Answer::Open);
        *asked.last_told.lock() = Some(answer);
        Ok(answer)
    }

    /// The browser lets nothing be read or done in a tab whose form submission it is holding.
    pub async fn await_page(&self, caller: &Caller<'_>, tab: &Tab) -> Result<(), ToolError> {
        let open = self.questions.open();
        let Some(asked) = open.iter().find(|asked| asked.is_about(tab) && asked.freezes_tab()) else { return Ok(()) };
        _ = caller.cancellable(timeout_at(self.console.wait_deadline(caller, true), asked.answered())).await?;
        if asked.answer() != Answer::Open {
            return Ok(());
        }
        let id = &asked.question.id;
        let message = format!(
            "the tab cannot be used while its form waits for approval, as {id}. {} Call again to keep waiting.",
            how_to_answer(id)
        );
        Err(ToolError::refused(Code::AwaitingApproval, message))
    }

    /// The open question with that id.
    pub fn find(&self, id: &str) -> Result<Arc<PendingQuestion>, ToolError> {
        let state = match self.questions.by_id(id.trim()).map(|asked| (asked.answer(), asked)) {
            Some((Answer::Open, asked)) => return Ok(asked),
            Some((Answer::Lapsed, _)) => return Err(lapsed(id)),
            Some((Answer::Granted, _)) => "has been approved already",
            Some((Answer::Denied, _)) => "has been denied already",
            None => "does not wait for approval",
        };
        let id = Encoder::default().inline(&surefoot_core::encode::clip(id, 40));
        Err(ToolError::refused(Code::NotFound, format!("{id} {state}. `surefoot approve` lists those that wait.")))
    }

    /// Takes a person's answer. An approval is of what was shown, so the page is read once more.
    pub async fn decide(&self, asked: &PendingQuestion, decision: Decision) -> Result<(), ToolError> {
        let is_granted = decision != Decision::Deny;
        let operation = asked.question.operation.as_ref().filter(|_| decision == Decision::Always);
        if decision == Decision::Always && operation.is_none() {
            let message = format!(
                "{} cannot be allowed for good, since it is not about a named operation. Approve it once.",
                asked.question.id
            );
            return Err(ToolError::refused(Code::NotAllowed, message));
        }
        let wanted = if is_granted { Answer::Granted } else { Answer::Denied };
        if let (true, Some(tab), Subject::Action { page, .. }) = (is_granted, &asked.tab, &asked.subject)
            && PageState::read(tab, page.scope).await.digest != page.digest
        {
            asked.decide(Answer::Lapsed);
        }
        let Question { id, action, project, profile, tab, url, run, fields, .. } = asked.question.clone();
        // Another answer may have come while the page was read.
        self.find(&id)?;
        if asked.decide(wanted) != wanted {
            return Err(lapsed(&id));
        }
        let (outcome, code, verb) = match is_granted {
            true => (Outcome::Verified, None, "approved"),
            false => (Outcome::Refused, Some(Code::Denied), "denied"),
        };
        let for_good = if operation.is_some() { " for good" } else { "" };
        let receipt = Receipt::new(TOOL, outcome, format!("a person {verb} {id}{for_good}: {action}"));
        let receipt = Receipt { code, tab, url, profile: Some(profile), ..receipt };
        let shown = serde_json::json!({ SENT_FIELDS: fields_for_history(&fields, &Encoder::default()) });
        self.journal.insert_person_action(&project, run.and_then(|run| number_in(&run, 'r')), receipt, shown).await;
        operation.map_or(Ok(()), |name| self.allowed.add(name))
    }
}

impl PendingApproval {
    pub fn error(&self) -> ToolError {
        let id = &self.asked.question.id;
        let next = "Then make the same call again; it waits for the answer.";
        ToolError::refused(
            Code::AwaitingApproval,
            format!("it needs a person's approval, as {id}. {} {next}", how_to_answer(id)),
        )
    }
}

async fn wait_as_run(caller: &Caller<'_>, waiter: &dyn Waiter, asked: &PendingQuestion) -> Result<Answer, ToolError> {
    let began = Instant::now();
    let answer =
        caller.wait_for_person(waiter, Wait::Approval(Box::new(asked.question.clone())), asked.answered()).await;
    let answer = answer.inspect_err(|_| _ = asked.decide(Answer::Lapsed))?;
    // The question's time began a moment before this wait did.
    if answer == Answer::Lapsed && began.elapsed() >= LONGEST_WAIT - Duration::from_secs(60) {
        return Err(ToolError::refused(Code::Denied, "nobody approved it within 24 hours."));
    }
    Ok(answer)
}

pub fn denial() -> ToolError {
    ToolError::refused(Code::Denied, "a person denied it. Do not try it another way; ask the user what they want.")
}

pub fn how_to_answer(id: &str) -> String {
    format!("The user answers in `surefoot console`, or with `surefoot approve {id}`.")
}

fn lapsed(id: &str) -> ToolError {
    let message =
        format!("what {id} asked about has changed or is gone, so it was not approved, and nothing was sent.");
    ToolError::refused(Code::ApprovalLapsed, message)
}
