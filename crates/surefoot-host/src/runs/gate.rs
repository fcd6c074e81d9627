//! The one place where a run's commit is admitted: the guard holds, `confirm` has been asked what is there already,
//! a fleet has granted it if the run is a fleet's, and the doubt is on disk.

use std::sync::Arc;

use surefoot_browser::{Control, Kind};
use surefoot_core::condition::{Condition, Names, Variables};
use surefoot_core::evidence::verdict::Effect;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::{Operation, Request};
use surefoot_core::program::recovery::{Commit, Confirm, Doubt, Note};
use surefoot_core::sites::origin_of;
use surefoot_core::standing::Standing;
use surefoot_journal::{Release, Stored};

use super::evaluate::{self, Eyes};
use super::{Run, Step};
use crate::broker::Act;
use crate::tabs::{Place, Tab};

/// The step that is being performed.
#[derive(Clone)]
pub struct Current {
    pub step: Step,
    pub is_admitted: bool,
    asked: String,
    /// For the broker, with its variables.
    expect: Option<Condition>,
}

/// The checks that were made just before a dialog froze the page.
#[derive(Clone)]
pub struct Foreseen {
    /// Of the step that made them, among the notes.
    note: usize,
    confirm: Option<Confirm>,
}

impl Current {
    pub fn new(step: &Step, asked: &str, expect: Option<Condition>) -> Self {
        Self { step: step.clone(), is_admitted: false, asked: asked.to_owned(), expect }
    }
}

fn run_in(place: &Place) -> Option<Arc<Run>> {
    place.task.as_ref()?.run.run()
}

/// The `expect` of the step that an action in this place is.
pub fn expectation(place: &Place) -> Option<Condition> {
    run_in(place)?.state.lock().current.as_ref()?.expect.clone()
}

/// Whether a submit here is a step that says `commit: false`, and so may be repeated.
pub fn is_repeatable(place: &Place) -> bool {
    run_in(place).is_some_and(|run| run.state.lock().current.as_ref().is_some_and(|now| now.step.commit == Some(false)))
}

/// Whether the page need not be walked after this input: nobody reads a run's replies, and the step holds no other ref.
pub fn is_unread(act: &Act, control: &Control) -> bool {
    let holds_one_ref = match &act.call.request.operation {
        Operation::SelectOption(_) => control.kind == Kind::Select,
        Operation::Type(_) => control.date_parts.is_none(),
        other => matches!(
            other,
            Operation::Navigate(_) | Operation::Click(_) | Operation::PressKey(_) | Operation::PageTool(_)
        ),
    };
    holds_one_ref && act.place.task.as_ref().is_some_and(|task| task.run.is_at_work())
}

/// For the broker, before every other submit.
pub async fn admit(act: &Act<'_>) -> Result<(), Fault> {
    let Some(run) = run_in(act.place) else { return Ok(()) };
    Box::pin(run.admit(act.tab(), &act.call.request)).await
}

/// Whether an equal submit is no reason to refuse this run's: the last page of a form often looks alike for every input,
/// and a key already keeps a run from being repeated.
pub async fn is_other_work(act: &Act<'_>, equal: &Stored) -> Result<bool, Fault> {
    let (Some(run), action) = (run_in(act.place), equal.id) else { return Ok(false) };
    let Some(other) = run.host.ledger.with(move |journal| journal.run_of_action(action)).await? else {
        return Ok(false);
    };
    let has_other_input = other.work.program == run.work.program && other.work.input_hash != run.work.input_hash;
    Ok(has_other_input || (other.work.key.is_some() && equal.standing == Standing::Unacknowledged))
}

/// Whether the work in this place may have been asked for again only because its reply was lost.
pub fn may_be_blind_retry(place: &Place) -> bool {
    run_in(place).is_none_or(|run| run.work.key.is_none() && run.state.lock().may_lose_reply)
}

impl Run {
    /// What has to come before the step's call: the broker asks only about submits, and cannot see past a dialog.
    pub(super) async fn prepare_gate(&self, step: &Step, request: &Request) -> Result<(), Fault> {
        if let (Some(confirm), Some(tab)) = (&step.before_dialog, self.tab()) {
            let foreseen = self.foresee(&tab, confirm.as_ref(), &step.locals).await?;
            self.state.lock().foreseen = Some(foreseen);
        }
        if super::approval::is_submit(request) || (step.commit != Some(true) && step.confirm.is_none()) {
            return Ok(());
        }
        let tab = match self.tab().filter(|_| self.state.lock().is_on_page) {
            Some(tab) => tab,
            None if self.loaded.program.guard.is_none() && step.confirm.is_none() => {
                self.tab().ok_or_else(evaluate::no_page)?
            }
            None => self.reach(&self.loaded.program.first_origin(), "/").await?,
        };
        self.admit(&tab, request).await
    }

    async fn admit(&self, tab: &Tab, request: &Request) -> Result<(), Fault> {
        let (current, note, foreseen) = {
            let state = self.state.lock();
            (state.current.clone(), state.notes.len(), state.foreseen.clone())
        };
        let Current { step, is_admitted, asked, .. } = current
            .ok_or_else(|| Fault::refused(Code::TaskEnded, format!("run r{} takes no more actions.", self.id)))?;
        let confirm = match (tab.page.status().dialog, foreseen.filter(|foreseen| note - foreseen.note <= 1)) {
            (Some(_), Some(foreseen)) => foreseen.confirm,
            (Some(_), None) if self.loaded.program.guard.is_some() => {
                let message =
                    "the guard cannot be checked while a dialog is open. Make the step that raises it the commit.";
                return Err(Fault::refused(Code::GuardFailed, message));
            }
            (Some(_), None) => None,
            (None, _) => self.foresee(tab, step.confirm.as_ref().filter(|_| !is_admitted), &step.locals).await?.confirm,
        };
        if self.work.is_dry {
            return Err(self.end_dry_run(tab, request, &step).await);
        }
        if is_admitted {
            return Ok(());
        }
        {
            let mut state = self.state.lock();
            let commit = Commit { note, step: step.label, is_presumed: step.commit.is_none() };
            state.progress.doubt = Some(Doubt { commit, confirm: confirm.clone() });
            state.current.iter_mut().for_each(|current| current.is_admitted = true);
            // The checks of a dialog's own step are kept; otherwise its OK continues this commit.
            if !matches!(step.before_dialog, Some(Some(_))) {
                state.foreseen = Some(Foreseen { note, confirm });
            }
        }
        let next = Note { asked, value: Default::default(), failure: None };
        let admitted = async {
            self.claim(&next).await?;
            self.store_progress(Some(next)).await
        };
        admitted.await.inspect_err(|_| {
            let mut state = self.state.lock();
            state.progress.doubt = None;
            state.current.iter_mut().for_each(|current| current.is_admitted = false);
        })
    }

    /// Checks the guard, and keeps `confirm` only if its holding later would prove something.
    async fn foresee(&self, tab: &Tab, confirm: Option<&Condition>, locals: &Variables) -> Result<Foreseen, Fault> {
        let (variables, eyes) = (self.variables(locals), Eyes::On(tab));
        let is_waived = self.state.lock().is_guard_waived;
        if let Some(guard) = self.loaded.program.guard.as_ref().filter(|_| !is_waived) {
            let found = evaluate::find(&guard.expression(), &variables, eyes, None).await;
            found.require(Code::GuardFailed, "the program's guard", &tab.encoder())?;
        }
        let mut foreseen = Foreseen { note: self.state.lock().notes.len(), confirm: None };
        if let Some(confirm) = confirm {
            let before = evaluate::find(&confirm.expression(), &variables, eyes, None).await;
            self.state.lock().has_idle_confirm |= before.holds();
            let variables = variables.iter().filter(|(name, _)| *name != "input");
            foreseen.confirm = (!before.holds() && !before.is_unread).then(|| Confirm {
                source: confirm.source().to_owned(),
                variables: variables.map(|(name, value)| (name.clone(), self.redacted(value))).collect(),
                origin: origin_of(&tab.page.status().url).unwrap_or_default(),
            });
        }
        Ok(foreseen)
    }

    async fn await_confirm(&self, confirm: &Confirm) -> Option<evaluate::Found> {
        let condition = Condition::in_program(&confirm.source, &Names::any()).ok()?;
        Some(self.await_holding(&condition, &self.variables(&confirm.variables), &confirm.origin).await)
    }

    /// For the end of a run that has no `success`.
    pub(super) async fn require_last_confirm(&self) -> Result<(), Fault> {
        let Some(confirm) = self.state.lock().foreseen.clone().and_then(|last| last.confirm) else { return Ok(()) };
        let Some(found) = self.await_confirm(&confirm).await else { return Ok(()) };
        found.require(Code::ExpectFailed, "its last commit's confirm", &self.encoder())
    }

    /// Ends the doubt if the site says that the commit happened.
    pub(super) async fn ask_confirm(&self) -> bool {
        let Some(confirm) = self.state.lock().progress.doubt.as_ref().and_then(|doubt| doubt.confirm.clone()) else {
            return false;
        };
        let Some(found) = self.await_confirm(&confirm).await else { return false };
        // The page may be showing a hope.
        if !found.holds() || !found.has_asked_site() {
            return false;
        }
        let (id, progress) = (self.id, {
            let mut state = self.state.lock();
            state.progress.conclude(Effect::Accepted);
            state.progress.clone()
        });
        _ = self.host.ledger.with(move |journal| journal.store_progress(id, &progress, 0, &[], Release::All)).await;
        true
    }

    /// `next` stands in for the note of a step that has not ended.
    pub(super) async fn store_progress(&self, next: Option<Note>) -> Result<(), Fault> {
        let (progress, first, mut notes) = {
            let state = self.state.lock();
            (state.progress.clone(), state.stored, state.notes[state.stored..].to_vec())
        };
        let (id, stored) = (self.id, first + notes.len());
        notes.iter_mut().for_each(|note| note.value = self.redacted(&note.value));
        notes.extend(next);
        self.host
            .ledger
            .with(move |journal| journal.store_progress(id, &progress, first, &notes, Release::None))
            .await?;
        self.state.lock().stored = stored;
        Ok(())
    }
}
