//! A person takes a tab, uses it with their own mouse and keyboard, and hands it back. Their input is not recorded here.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use surefoot_browser::{InputLock, MouseButton, PersonInput, Phase, Spot};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::receipt::{Outcome, Receipt};
use tokio::time::{Instant, timeout};

use super::approvals::Approvals;
use super::approvals::questions::Answer;
use crate::state::State;
use crate::state::activity::Activity;
use crate::state::caller::{Caller, Wait};
use crate::state::journal::JournalHandle;
use crate::state::tab::{Tab, Takeover};
use crate::state::tabs::Tabs;

/// An action that is under way ends within this.
const ACTION_WAIT: Duration = Duration::from_secs(45);
/// A page that is busy does not keep the person's input waiting for longer.
const PAGE_WAIT: Duration = Duration::from_secs(1);

pub struct Takeovers {
    tabs: Arc<Tabs>,
    journal: Arc<JournalHandle>,
    activity: Arc<Activity>,
    approvals: Arc<Approvals>,
}

impl Takeovers {
    pub fn new(state: &State, approvals: &Arc<Approvals>) -> Self {
        Self {
            tabs: Arc::clone(&state.tabs),
            journal: Arc::clone(&state.journal),
            activity: Arc::clone(&state.activity),
            approvals: Arc::clone(approvals),
        }
    }

    pub async fn take(self: &Arc<Self>, tab: Arc<Tab>) -> Arc<Takeover> {
        if let Some(takeover) = tab.takeover() {
            return takeover;
        }
        let takeover = tab.begin_takeover();
        tab.page.screen.bring_to_front();
        tab.tell(format!("A person has taken {} over. ask_person waits until they hand it back.", tab.name()));
        for question in self.approvals.questions.open().iter().filter(|question| question.is_about(&tab)) {
            question.decide(Answer::Lapsed);
        }
        tokio::spawn(Arc::clone(self).hand_back_when_left(Arc::clone(&tab), Arc::clone(&takeover)));
        // What the agent's last action sends is still that action's.
        if let Ok(_lock) = timeout(ACTION_WAIT, tab.page.lock_input()).await
            && tab.takeover().is_some()
        {
            tab.page.network.set_private(true);
        }
        self.add_to_history(&tab, format!("a person took {} over", tab.name())).await;
        takeover
    }

    pub async fn hand_back(&self, tab: &Arc<Tab>) {
        let Some(takeover) = tab.takeover() else { return };
        let mut shared = self.tabs.of(&tab.profile);
        shared.retain(|other| other.is_in(&takeover) && other.page.number != tab.page.number);
        shared.push(Arc::clone(tab));
        for tab in &shared {
            learn_passwords(tab).await;
        }
        for tab in &shared {
            tab.page.network.set_private(false);
            answer_request(tab, true);
        }
        takeover.ended.cancel();
        // A popup's notice would name a tab that the agent never saw.
        let first = shared.iter().min_by_key(|tab| tab.page.number).unwrap_or(tab);
        first.tell(format!("The person has handed {} back. Its page may have changed.", first.name()));
        self.add_to_history(first, format!("a person handed {} back", first.name())).await;
    }

    async fn hand_back_when_left(self: Arc<Self>, tab: Arc<Tab>, takeover: Arc<Takeover>) {
        let _work = self.activity.begin_work();
        let is_in_use = || {
            let is_open = self.tabs.of(&tab.profile).iter().any(|tab| tab.is_in(&takeover));
            is_open && takeover.used_at.lock().elapsed() < *takeover.idle_limit.lock()
        };
        while is_in_use() {
            if timeout(Duration::from_secs(1), takeover.ended.cancelled()).await.is_ok() {
                return;
            }
        }
        self.hand_back(&tab).await;
    }

    async fn add_to_history(&self, tab: &Tab, summary: String) {
        let receipt = Receipt::new("take_over", Outcome::Verified, summary);
        let receipt = Receipt { tab: Some(tab.name()), profile: Some(tab.profile.name.clone()), ..receipt };
        self.journal.insert_person_action(&tab.project(), tab.task_id(), receipt, serde_json::json!({})).await;
    }
}

pub fn refusal(tab: &Tab) -> ToolError {
    let message = format!("a person has taken {} over. ask_person waits until they hand it back.", tab.name());
    ToolError::refused(Code::TakenOver, message)
}

/// A run waits for its tab. A client is refused.
pub async fn await_hand_back(caller: &Caller<'_>, tab: &Tab) -> Result<(), ToolError> {
    while let Some(takeover) = tab.takeover() {
        let waiter = caller.waiter.ok_or_else(|| refusal(tab))?;
        caller.wait_for_person(waiter, Wait::HandBack(tab.name()), takeover.ended.cancelled()).await?;
    }
    // The agent has gone on, so it has no more use for an answer to its request.
    tab.takeover_request.lock().take_if(|request| !request.is_open());
    Ok(())
}

pub fn decline(tab: &Tab) {
    answer_request(tab, false);
    tab.tell(format!("A person declined to take {} over.", tab.name()));
}

/// Passes the person's input on to the page. A press that would open one of the browser's own pickers is given back as
/// its spot, for the console to show the picker.
pub async fn relay(tab: &Tab, input: &PersonInput) -> Result<Option<Spot>, ToolError> {
    let input_lock = lock_for_person(tab).await?;
    match *input {
        PersonInput::Mouse { phase: Phase::Down, button: MouseButton::Left, x, y, .. } => {
            if let Ok(Ok(Some(spot))) = timeout(PAGE_WAIT, tab.page.person.spot_at((x, y))).await
                && spot.picker.is_some()
            {
                return Ok(Some(spot));
            }
        }
        PersonInput::Go { steps: 0 } if input_lock.came_by_post() => {
            let message = "reloading would send the form that led here once more. Go back instead.";
            return Err(ToolError::refused(Code::NotAllowed, message));
        }
        _ => {}
    }
    if input.may_submit() {
        learn_passwords(tab).await;
    }
    input_lock.relay(input).await.map(|()| None).map_err(|error| tab.explain(&error))
}

/// Without files, it cancels the chooser.
pub async fn relay_files(tab: &Tab, files: &[PathBuf]) -> Result<(), ToolError> {
    let files = files.iter().map(|file| file.to_string_lossy().into_owned()).collect();
    match lock_for_person(tab).await?.relay_files(files).await.map_err(|error| tab.explain(&error))? {
        true => Ok(()),
        false => Err(ToolError::refused(Code::NoDialog, "the page no longer asks for a file. Press its button again.")),
    }
}

async fn lock_for_person(tab: &Tab) -> Result<InputLock<'_>, ToolError> {
    let not_taken =
        || ToolError::refused(Code::TabInUse, format!("{} has been handed back. Take it over again.", tab.name()));
    *tab.takeover().ok_or_else(not_taken)?.used_at.lock() = Instant::now();
    timeout(ACTION_WAIT, tab.page.lock_input()).await.map_err(|_| not_taken())
}

pub fn answer_request(tab: &Tab, is_done: bool) {
    if let Some(request) = &*tab.takeover_request.lock() {
        request.answer.send_replace(Some(is_done));
    }
}

/// So that no reply or receipt shows what the person typed into a password field.
pub async fn learn_passwords(tab: &Tab) {
    if let Ok(Ok(passwords)) = timeout(PAGE_WAIT, tab.page.content.passwords()).await {
        tab.add_passwords(&passwords);
    }
}
