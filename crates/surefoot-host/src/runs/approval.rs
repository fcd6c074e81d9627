//! A run waits for a person: for the approval of a step, or for a tab that they have taken.
//!
//! The broker asks about a submit, right before it. Any other step is asked about here, before it begins.

use std::sync::Arc;
use std::time::Duration;

use surefoot_core::approval::{Level, Question};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::{Operation, Request};
use surefoot_core::standing::RunStatus;
use tokio::time::Instant;

use super::{Phase, Run, Runs, Step};
use crate::call::Caller;
use crate::draft::{Draft, Section};
use crate::person::asking::{self, Ruling};
use crate::person::questions::{Answer, Asked};
use crate::tabs::{Place, Tab};

const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

/// Whether a step comes to the broker's gate for a submit.
pub fn is_submit(request: &Request) -> bool {
    match &request.operation {
        Operation::Type(typed) => typed.submit,
        Operation::HandleDialog(answer) => answer.accept,
        other => matches!(
            other,
            Operation::Click(_) | Operation::SelectOption(_) | Operation::FileUpload(_) | Operation::PageTool(_)
        ),
    }
}

fn with_step(place: &Place, holds: impl FnOnce(&Run, &Step) -> bool) -> bool {
    let Some(run) = place.task.as_ref().and_then(|task| task.run.run()) else { return false };
    let step = run.state.lock().current.as_ref().map(|current| current.step.clone());
    step.is_some_and(|step| holds(&run, &step))
}

pub fn step_asks(place: &Place) -> bool {
    with_step(place, |_, step| step.approve.is_some())
}

pub fn is_marked_commit(place: &Place) -> bool {
    with_step(place, |_, step| step.commit == Some(true))
}

pub fn is_ending_dry_run(place: &Place) -> bool {
    with_step(place, |run, step| run.work.is_dry && step.commit != Some(false))
}

pub fn is_step_approved(caller: &Caller, place: &Place) -> bool {
    caller_run(caller, place).is_some_and(|run| run.state.lock().is_step_approved)
}

/// The run whose own call this is.
pub fn caller_run(caller: &Caller, place: &Place) -> Option<Arc<Run>> {
    place.task.as_ref()?.run.run().filter(|run| run.session.id == caller.session.id)
}

impl Runs {
    pub fn waiting_on(&self, id: u64, asked: &Asked) -> Option<Arc<Run>> {
        self.live(id).filter(|run| run.session.id == asked.client && run.phase.borrow().asks(asked))
    }
}

impl Phase {
    fn asks(&self, asked: &Asked) -> bool {
        matches!(self, Self::Waiting(Wait::Approval(question)) if question.id == asked.question.id)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Wait {
    Approval(Box<Question>),
    /// With the tab's name.
    HandBack(String),
}

impl Wait {
    /// For the run's report.
    pub(super) fn tell(&self, draft: &mut Draft) {
        match self {
            Self::Approval(question) => {
                question.lines().into_iter().for_each(|line| draft.add(Section::Result, line));
                draft.add(Section::Result, asking::how_to_answer(&question.id));
                draft.witness("question", serde_json::json!(question));
            }
            Self::HandBack(tab) => {
                draft.add(Section::Result, format!("A person has {tab}, and has yet to hand it back."))
            }
        }
    }
}

impl Run {
    pub(super) async fn ask_before(&self, step: &Step, request: Option<&Request>) -> Result<(), Fault> {
        self.state.lock().is_step_approved = false;
        let is_marked = step.commit == Some(true) && !self.work.is_dry && {
            let page = self.tab().map(|tab| tab.page.status().url).unwrap_or_default();
            let to =
                request.and_then(|request| request.arguments.get("url")?.as_str()).map(|to| self.whole_address(to));
            self.settings.approve.level([page.as_str()].into_iter().chain(to.as_deref())) >= Level::Consequential
        };
        if step.approve.is_some() && self.work.is_dry {
            let (question, _) = self.preview_patiently(step, request).await?;
            return Err(self.end_with(&question, "a person would be asked, so the dry run ends here."));
        }
        if request.is_some_and(is_submit) || !(step.approve.is_some() || is_marked) {
            return Ok(());
        }
        loop {
            let (caller, (question, basis)) = (self.caller(), self.preview_patiently(step, request).await?);
            let place = self.page().map(|tab| Place { tab, task: Some(Arc::clone(&self.task)) });
            let what = format!("r{} {} {:?}", self.id, step.label, request.map(|request| &request.arguments));
            match asking::consult(&caller, place.as_ref(), &what, basis, async |_| question).await? {
                Ruling::Approved => break,
                Ruling::Waits(waiting) if self.await_answer(&caller, &waiting.asked).await? == Answer::Denied => {
                    return Err(asking::denial());
                }
                Ruling::Waits(_) => {}
            }
        }
        self.state.lock().is_step_approved = true;
        Ok(())
    }

    /// For the broker. What was checked ahead of the step is checked again afterwards.
    pub async fn await_approval(&self, caller: &Caller<'_>, asked: &Asked) -> Result<Answer, Fault> {
        let answer = self.await_answer(caller, asked).await?;
        let step = self.state.lock().current.as_ref().map(|current| current.step.clone());
        if let Some((step, request)) = step.as_ref().and_then(|step| Some((step, step.request.as_ref()?))) {
            Box::pin(self.prepare_gate(step, request)).await?;
        }
        Ok(answer)
    }

    pub async fn await_answer(&self, caller: &Caller<'_>, asked: &Asked) -> Result<Answer, Fault> {
        let (wait, began) = (Wait::Approval(Box::new(asked.question.clone())), Instant::now());
        let answer = self.wait_for(caller, wait, asked.answered()).await;
        let answer = answer.inspect_err(|_| _ = asked.decide(Answer::Lapsed))?;
        // A day that began a moment before this wait.
        if answer == Answer::Lapsed && began.elapsed() >= LONGEST_WAIT - Duration::from_secs(60) {
            return Err(Fault::refused(Code::Denied, "nobody approved it within 24 hours."));
        }
        Ok(answer)
    }

    pub async fn await_hand_back(
        &self,
        caller: &Caller<'_>,
        tab: &Tab,
        back: impl Future<Output = ()>,
    ) -> Result<(), Fault> {
        self.wait_for(caller, Wait::HandBack(tab.name()), back).await
    }

    /// The call's time does not run meanwhile.
    async fn wait_for<T>(&self, caller: &Caller<'_>, wait: Wait, ended: impl Future<Output = T>) -> Result<T, Fault> {
        let id = self.id;
        caller.renew(LONGEST_WAIT);
        self.host.ledger.with(move |journal| journal.set_run_status(id, RunStatus::Waiting)).await?;
        self.phase.send_replace(Phase::Waiting(wait));
        let ended = tokio::select! {
            biased;
            () = self.cancel.cancelled() => Err(Fault::refused(Code::Cancelled, "the run was stopped.")),
            ended = ended => Ok(ended),
        };
        caller.renew(Duration::ZERO);
        let stored = self.host.ledger.with(move |journal| journal.set_run_status(id, RunStatus::Running)).await;
        self.phase.send_replace(Phase::Running);
        stored.and(ended)
    }

    /// Resolves once the run has heard how the question ended.
    pub async fn until_past(&self, asked: &Asked) {
        self.until(|phase| !phase.asks(asked)).await;
    }
}
