//! A tab as the host knows it.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use surefoot_browser::{Error, Page};
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::ToolError;
use surefoot_core::lease::{self, Holder, LeaseDecision};
use surefoot_core::receipt::{Receipt, VideoMoment};
use surefoot_core::secret::Redactor;
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::collection::Collection;
use super::profile::Profile;
use super::session::Session;
use super::task::Task;
use crate::result::explain;
use crate::support::clock;

pub struct Tab {
    pub page: Arc<Page>,
    pub profile: Arc<Profile>,
    pub submits: Mutex<SubmitHistory>,
    pub takeover_request: Mutex<Option<Arc<TakeoverRequest>>>,
    /// The last one that an agent made here.
    pub collection: Mutex<Option<Collection>>,
    takeover: Mutex<Option<Arc<Takeover>>>,
    lease: Mutex<Lease>,
    /// Knows the passwords that this tab has met.
    encoder: Mutex<Encoder>,
    secrets: SharedRedactor,
}

/// Who may act on a tab.
#[derive(Clone)]
struct Lease {
    holder: Option<Holder>,
    session: Weak<Session>,
    project: String,
    used_at: Instant,
}

/// What a tab's earlier submits mean for its next.
#[derive(Default)]
pub struct SubmitHistory {
    /// Set when another tab has replaced this tab's login: the document whose next submit is refused, and that tab's
    /// number.
    pub login_replaced: Option<(Option<u64>, u64)>,
    /// The document, and its count of replaced logins in local storage, for which a submit was last refused.
    pub stored_login_refused: Option<(Option<u64>, u32)>,
    /// Of the last submit, which a dialog's OK continues.
    pub last_fingerprint: String,
    /// Of the last submit that wrote, if its result is uncertain. A "Retry" button repeats that one.
    pub uncertain_fingerprint: Option<String>,
    /// The last submit passed its task's guard, so a dialog that it raised needs no second check.
    pub has_passed_guard: bool,
    /// The open dialog was raised by an action that a person had approved.
    pub is_dialog_approved: bool,
    /// The error messages that the page showed after the latest submits, newest first.
    pub refusals: Vec<String>,
}

/// A tab that a person has forgotten goes back by itself.
const IDLE_LIMIT: Duration = Duration::from_secs(30 * 60);

/// A person's use of a tab. The tab shares it with the popups that it opens meanwhile, as a sign-in often does.
pub struct Takeover {
    pub used_at: Mutex<Instant>,
    /// It ends after this long without input.
    pub idle_limit: Mutex<Duration>,
    pub ended: CancellationToken,
}

/// An agent's request that a person take its tab, or point at something there.
pub struct TakeoverRequest {
    pub reason: String,
    pub is_for_pointing: bool,
    /// Unix milliseconds.
    pub at: i64,
    /// Whether the person did, once they have answered.
    pub answer: watch::Sender<Option<bool>>,
}

impl TakeoverRequest {
    pub fn new(reason: String, is_for_pointing: bool) -> Arc<Self> {
        Arc::new(Self { reason, is_for_pointing, at: clock::now(), answer: watch::Sender::new(None) })
    }

    pub fn is_open(&self) -> bool {
        self.answer.borrow().is_none()
    }
}

/// Where a call works.
#[derive(Clone)]
pub struct TabContext {
    pub tab: Arc<Tab>,
    pub task: Option<Arc<Task>>,
}

/// The secrets that are hidden from every client. A value stays after its secret is removed, since a page may still have it.
#[derive(Clone, Default)]
pub struct SharedRedactor(Arc<Mutex<Arc<Redactor>>>);

impl SharedRedactor {
    pub fn now(&self) -> Arc<Redactor> {
        Arc::clone(&self.0.lock())
    }

    pub fn add(&self, name: &str, value: &str, is_given: bool) {
        Arc::make_mut(&mut self.0.lock()).add(name, value, is_given);
    }
}

impl Tab {
    /// A popup starts with its opener's lease, passwords and takeover.
    pub(super) fn new(page: Arc<Page>, profile: &Arc<Profile>, secrets: SharedRedactor, opener: Option<&Self>) -> Self {
        let used_at = Instant::now();
        let lease = match opener {
            Some(opener) => Lease { used_at, ..opener.lease.lock().clone() },
            None => Lease { holder: None, session: Weak::new(), project: String::new(), used_at },
        };
        Self {
            page,
            profile: Arc::clone(profile),
            submits: Mutex::default(),
            takeover_request: Mutex::default(),
            collection: Mutex::default(),
            takeover: Mutex::new(opener.and_then(Self::takeover)),
            lease: Mutex::new(lease),
            encoder: Mutex::new(opener.map(|opener| opener.encoder.lock().clone()).unwrap_or_default()),
            secrets,
        }
    }

    pub fn name(&self) -> String {
        format!("t{}", self.page.number)
    }

    pub fn is_open(&self) -> bool {
        self.page.status().ended.is_none()
    }

    pub fn encoder(&self) -> Encoder {
        let mut encoder = self.encoder.lock().clone();
        encoder.add_redactor(self.secrets.now());
        encoder
    }

    pub fn add_passwords(&self, passwords: &[String]) {
        let mut encoder = self.encoder.lock();
        for password in passwords {
            encoder.add_password(password);
        }
    }

    pub fn add_redactor(&self, redactor: Arc<Redactor>) {
        self.encoder.lock().add_redactor(redactor);
    }

    pub fn explain(&self, error: &Error) -> ToolError {
        explain::browser_error(error, &self.encoder())
    }

    pub fn holder(&self) -> Option<Holder> {
        self.lease.lock().holder
    }

    pub fn is_held_by_other(&self, client: u64) -> bool {
        self.holder().is_some_and(|holder| holder.client != client)
    }

    pub fn task_id(&self) -> Option<u64> {
        self.holder()?.task
    }

    pub fn project(&self) -> String {
        self.lease.lock().project.clone()
    }

    pub fn used_at(&self) -> Instant {
        self.lease.lock().used_at
    }

    /// The client that has the lease, while it is connected.
    pub fn client(&self) -> Option<Arc<Session>> {
        let lease = self.lease.lock();
        lease.holder.and(lease.session.upgrade()).filter(|session| session.is_connected())
    }

    pub fn tell(&self, notice: String) {
        if let Some(session) = self.client() {
            session.tell(notice);
        }
    }

    /// How a claim on the lease would be decided.
    pub fn decide_lease(&self, claimant: Holder) -> LeaseDecision {
        if self.takeover().is_some() {
            return LeaseDecision::TakenOver;
        }
        lease::decide(self.holder(), self.client().is_some(), claimant)
    }

    pub fn grant_lease(&self, holder: Holder, session: &Arc<Session>, project: String) {
        *self.lease.lock() =
            Lease { holder: Some(holder), session: Arc::downgrade(session), project, used_at: Instant::now() };
    }

    pub fn set_holder(&self, holder: Option<Holder>) {
        self.lease.lock().holder = holder;
    }

    /// The takeover that is going on.
    pub fn takeover(&self) -> Option<Arc<Takeover>> {
        self.takeover.lock().clone().filter(|takeover| !takeover.ended.is_cancelled())
    }

    /// Whether this is the takeover that is going on here. A tab shares it with its popups.
    pub fn is_in(&self, takeover: &Arc<Takeover>) -> bool {
        self.takeover().is_some_and(|own| Arc::ptr_eq(&own, takeover))
    }

    pub fn begin_takeover(&self) -> Arc<Takeover> {
        let takeover = Takeover {
            used_at: Mutex::new(Instant::now()),
            idle_limit: Mutex::new(IDLE_LIMIT),
            ended: CancellationToken::new(),
        };
        Arc::clone(self.takeover.lock().insert(Arc::new(takeover)))
    }
}

impl TabContext {
    /// Says in a receipt where it was made.
    pub fn add_location(&self, receipt: &mut Receipt) {
        receipt.tab = Some(self.tab.name());
        receipt.url = Some(clip(&self.tab.encoder().redact(&self.tab.page.status().url), 2000).into_owned());
        receipt.evidence.video = self.tab.page.video.recording().map(|video| VideoMoment {
            file: video.path.display().to_string(),
            ms: video.elapsed().as_millis() as u64,
        });
        receipt.profile = Some(self.tab.profile.name.clone());
        receipt.task = self.task.as_ref().map(|task| format!("r{}", task.id));
    }
}
