//! A person takes a tab, uses it with their own mouse and keyboard, and hands it back. Their input is not recorded.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use surefoot_browser::PersonInput;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::receipt::{Outcome, Receipt};
use tokio::sync::watch;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::sync::CancellationToken;

use super::questions::Answer;
use crate::call::Call;
use crate::host::Shared;
use crate::runs::approval as of_run;
use crate::tabs::{Place, Tab};
use crate::{explain, ledger};

/// A tab that a person has forgotten goes back by itself.
const IDLE_LIMIT: Duration = Duration::from_secs(30 * 60);
/// An action that is under way ends within this.
const ACTION_WAIT: Duration = Duration::from_secs(45);
const PASSWORD_WAIT: Duration = Duration::from_secs(1);

/// A tab shares it with the popups that it opens meanwhile, as a sign-in often does.
pub struct Taking {
    used_at: Mutex<Instant>,
    ended: CancellationToken,
}

/// An agent's request that a person take its tab.
pub struct Plea {
    pub reason: String,
    /// Unix milliseconds.
    pub at: i64,
    /// Whether the person did, once they have answered.
    pub answer: watch::Sender<Option<bool>>,
}

impl Plea {
    pub fn new(reason: String) -> Arc<Self> {
        Arc::new(Self { reason, at: ledger::now(), answer: watch::Sender::new(None) })
    }

    pub fn is_open(&self) -> bool {
        self.answer.borrow().is_none()
    }
}

impl Tab {
    pub fn taking(&self) -> Option<Arc<Taking>> {
        self.state.lock().taking.clone().filter(|taking| !taking.ended.is_cancelled())
    }

    fn answer_plea(&self, is_done: bool) {
        self.state.lock().plea.iter().for_each(|plea| _ = plea.answer.send_replace(Some(is_done)));
    }

    /// So that no reply or receipt shows them later.
    async fn learn_passwords(&self) {
        if let Ok(Ok(passwords)) = timeout(PASSWORD_WAIT, self.page.content.passwords()).await {
            self.hide(&passwords);
        }
    }
}

pub fn refusal(tab: &Tab) -> Fault {
    let message = format!("a person has taken {} over. ask_person waits until they hand it back.", tab.name());
    Fault::refused(Code::TakenOver, message)
}

/// A run waits for its tab. A client is refused.
pub async fn await_return(call: &Call<'_>, place: &Place) -> Result<(), Fault> {
    let tab = &place.tab;
    while let Some(taking) = tab.taking() {
        let run = of_run::caller_run(call, place).ok_or_else(|| refusal(tab))?;
        run.await_hand_back(call, tab, taking.ended.cancelled()).await?;
    }
    // The agent has gone on, so an answer is of no more use to it.
    tab.state.lock().plea.take_if(|plea| !plea.is_open());
    Ok(())
}

pub async fn take(host: &Arc<Shared>, tab: Arc<Tab>) -> Result<(), Fault> {
    if tab.taking().is_some() {
        return Ok(());
    }
    let taking = Arc::new(Taking { used_at: Mutex::new(Instant::now()), ended: CancellationToken::new() });
    tab.state.lock().taking = Some(Arc::clone(&taking));
    tab.tell(format!("A person has taken {} over. ask_person waits until they hand it back.", tab.name()));
    for asked in host.desk.questions.open().iter().filter(|asked| asked.is_about(&tab)) {
        asked.decide(Answer::Lapsed);
    }
    tokio::spawn(hand_back_when_left(Arc::clone(host), Arc::clone(&tab), taking));
    // What the agent's last action sends is still that action's.
    if let Ok(_hands) = timeout(ACTION_WAIT, tab.page.lock_input()).await
        && tab.taking().is_some()
    {
        tab.page.network.set_private(true);
    }
    note(host, &tab, format!("a person took {} over", tab.name())).await;
    Ok(())
}

async fn hand_back_when_left(host: Arc<Shared>, tab: Arc<Tab>, taking: Arc<Taking>) {
    let _working = host.working();
    let is_in_use = || {
        let is_open = host.tabs.of(&tab.profile).iter().any(|tab| shares(tab, &taking));
        is_open && taking.used_at.lock().elapsed() < IDLE_LIMIT
    };
    while is_in_use() {
        if timeout_at(Instant::now() + Duration::from_secs(1), taking.ended.cancelled()).await.is_ok() {
            return;
        }
    }
    hand_back(&host, &tab).await;
}

fn shares(tab: &Tab, taking: &Arc<Taking>) -> bool {
    tab.state.lock().taking.as_ref().is_some_and(|own| Arc::ptr_eq(own, taking))
}

pub async fn hand_back(host: &Shared, tab: &Arc<Tab>) {
    let Some(taking) = tab.taking() else { return };
    let mut shared = host.tabs.of(&tab.profile);
    shared.retain(|other| shares(other, &taking) && other.page.number != tab.page.number);
    shared.push(Arc::clone(tab));
    for tab in &shared {
        tab.learn_passwords().await;
    }
    for tab in &shared {
        tab.page.network.set_private(false);
        tab.answer_plea(true);
    }
    taking.ended.cancel();
    // A popup's notice would name a tab that the agent never saw.
    let first = shared.iter().min_by_key(|tab| tab.page.number).unwrap_or(tab);
    first.tell(format!("The person has handed {} back. Its page may have changed.", first.name()));
    note(host, first, format!("a person handed {} back", first.name())).await;
}

pub fn decline(tab: &Tab) {
    tab.answer_plea(false);
    tab.tell(format!("A person declined to take {} over.", tab.name()));
}

pub async fn relay(tab: &Tab, inputs: &[PersonInput]) -> Result<(), Fault> {
    let not_taken =
        || Fault::refused(Code::TabInUse, format!("{} has been handed back. Take it over again.", tab.name()));
    *tab.taking().ok_or_else(not_taken)?.used_at.lock() = Instant::now();
    let hands = timeout(ACTION_WAIT, tab.page.lock_input()).await.map_err(|_| not_taken())?;
    for input in inputs {
        if input.may_submit() {
            tab.learn_passwords().await;
        }
        hands.relay(input).await.map_err(|error| explain::fault(&error, &tab.encoder()))?;
    }
    Ok(())
}

async fn note(host: &Shared, tab: &Tab, summary: String) {
    let receipt = Receipt::new("take_over", Outcome::Verified, summary);
    let receipt = Receipt { tab: Some(tab.name()), profile: Some(tab.profile.name.clone()), ..receipt };
    let run = tab.state.lock().holder.and_then(|holder| holder.task);
    super::record(host, &tab.project(), run, receipt).await;
}
