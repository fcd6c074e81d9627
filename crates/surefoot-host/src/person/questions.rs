//! The questions that wait for a person, and the answers that no call has used yet. None outlives the host.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use surefoot_browser::{HeldWrite, Traffic};
use surefoot_core::approval::Question;
use surefoot_core::target::Ref;
use tokio::sync::watch;
use tokio::time::Instant;

use crate::ledger;
use crate::profile::hex_digest;
use crate::tabs::Tab;

/// How long an answer waits for the call that it is for.
const ANSWER_LASTS: Duration = Duration::from_secs(600);
const MAX_KEPT: usize = 500;

#[derive(Default)]
pub struct Questions(Mutex<Vec<Arc<Asked>>>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    Open,
    Granted,
    Denied,
    Lapsed,
}

pub struct Asked {
    pub question: Question,
    pub tab: Option<Arc<Tab>>,
    pub subject: Subject,
    /// The session that is told how it ends.
    pub client: u64,
    /// Unix milliseconds.
    pub at: i64,
    /// Of the page when it was asked, as a JPEG in base64.
    pub picture: Mutex<Option<String>>,
    /// The action that made a held write, in its receipt's words.
    pub cause: OnceLock<String>,
    /// What the client last heard of it.
    pub told: Mutex<Option<Answer>>,
    answer: watch::Sender<Answer>,
    ends: Mutex<Instant>,
}

pub enum Subject {
    /// An action that has not been sent. Only a call with this `key` can use the answer.
    Action {
        key: String,
        basis: Basis,
    },
    Write {
        write: Mutex<Option<HeldWrite>>,
        traffic: Option<Arc<Traffic>>,
    },
}

/// The state of a page that a question is about.
#[derive(Clone, Default)]
pub struct Basis {
    pub scope: Scope,
    pub document: Option<u64>,
    pub fields: Vec<(String, String)>,
    pub digest: String,
}

#[derive(Clone, Copy, Default)]
pub enum Scope {
    /// Which page it is, and no more.
    #[default]
    Page,
    /// Also the fields that go with this control, or with the focused one.
    Fields(Option<Ref>),
}

impl Basis {
    pub async fn read(tab: &Tab, scope: Scope) -> Self {
        let (page, status) = (&tab.page, tab.page.status());
        let (mut fields, mut control) = (Vec::new(), None);
        if let (Scope::Fields(target), None) = (scope, &status.dialog) {
            fields = page.elements.fields_around(target).await.unwrap_or_default();
            if let Some(target) = target {
                control = page.elements.inspect(target).await.ok().map(|control| (control.identity, control.posts_to));
            }
        }
        let (document, dialog) = (page.frames.document(), status.dialog.map(|dialog| dialog.message));
        let digest = hex_digest(&[&format!("{:?}", (page.number, document, status.url, dialog, control, &fields))]);
        Self { scope, document, fields, digest }
    }
}

impl Asked {
    pub fn new(question: Question, tab: Option<Arc<Tab>>, subject: Subject, client: u64, lasts: Duration) -> Arc<Self> {
        Arc::new(Self {
            question,
            tab,
            subject,
            client,
            at: ledger::now(),
            picture: Mutex::default(),
            cause: OnceLock::new(),
            told: Mutex::default(),
            answer: watch::Sender::new(Answer::Open),
            ends: Mutex::new(Instant::now() + lasts),
        })
    }

    pub fn answer(&self) -> Answer {
        *self.answer.borrow()
    }

    pub fn ends(&self) -> Instant {
        *self.ends.lock()
    }

    /// The first decision stands, and is given back. A held write leaves, or fails, before this returns.
    pub fn decide(&self, mut answer: Answer) -> Answer {
        if self.answer() != Answer::Open {
            return self.answer();
        }
        if let Subject::Write { write, traffic } = &self.subject {
            // What an application sends as it starts up is part of signing in to it.
            if let Some(traffic) = traffic.as_ref().filter(|traffic| answer == Answer::Granted && traffic.is_sign_in())
            {
                traffic.approve();
            }
            let write = write.lock().take();
            if answer == Answer::Granted && !write.is_some_and(HeldWrite::release) {
                answer = Answer::Lapsed;
            }
        }
        (*self.ends.lock(), *self.picture.lock()) = (Instant::now() + ANSWER_LASTS, None);
        self.answer.send_replace(answer);
        answer
    }

    /// It lapses, even if it was approved, unless that approval has let a write go.
    fn revoke(&self) {
        if self.decide(Answer::Lapsed) == Answer::Granted && !self.question.is_held {
            self.answer.send_replace(Answer::Lapsed);
        }
    }

    /// Resolves with the answer. At the end of its time, that is a lapse.
    pub async fn answered(&self) -> Answer {
        let mut answer = self.answer.subscribe();
        _ = tokio::time::timeout_at(self.ends(), answer.wait_for(|answer| *answer != Answer::Open)).await.is_ok();
        self.decide(Answer::Lapsed)
    }

    /// Such a write freezes its tab.
    pub fn holds_a_page(&self) -> bool {
        matches!(&self.subject, Subject::Write { write, .. } if write.lock().as_ref().is_some_and(|write| write.is_page))
    }

    pub fn is_about(&self, tab: &Tab) -> bool {
        self.tab.as_ref().is_some_and(|own| own.page.number == tab.page.number)
    }

    fn has_lost_its_page(&self) -> bool {
        let (Some(tab), Subject::Action { basis, .. }) = (&self.tab, &self.subject) else { return false };
        !tab.is_open() || (basis.document.is_some() && tab.page.frames.document() != basis.document)
    }

    /// What the client has not heard yet.
    fn news(&self) -> Option<String> {
        let (answer, Question { id, action, is_held, .. }) = (self.answer(), &self.question);
        self.told.lock().replace(answer).is_none_or(|told| told != answer).then(|| match (answer, is_held) {
            (Answer::Open, _) => format!("{action} has not been sent: it waits for a person's approval, as {id}."),
            (Answer::Granted, true) => format!("A person approved {id}, and {action} was sent."),
            (Answer::Granted, false) => format!("A person approved {id}: {action}. Make that call again to send it."),
            (Answer::Denied, _) => format!("A person denied {id}, so {action} was not sent."),
            (Answer::Lapsed, _) => format!("{id} has lapsed, so {action} was not sent."),
        })
    }
}

impl Questions {
    /// Oldest first.
    fn all(&self) -> Vec<Arc<Asked>> {
        let mut all = self.0.lock();
        for asked in all.iter().filter(|asked| asked.ends() <= Instant::now() || asked.has_lost_its_page()) {
            asked.decide(Answer::Lapsed);
        }
        all.retain(|asked| asked.ends() > Instant::now());
        all.clone()
    }

    pub fn open(&self) -> Vec<Arc<Asked>> {
        self.all().into_iter().filter(|asked| asked.answer() == Answer::Open).collect()
    }

    pub fn by_id(&self, id: &str) -> Option<Arc<Asked>> {
        self.all().into_iter().find(|asked| asked.question.id == id)
    }

    pub fn add(&self, asked: &Arc<Asked>) {
        let mut all = self.0.lock();
        if all.len() >= MAX_KEPT {
            let oldest = all.iter().position(|asked| asked.answer() != Answer::Open).unwrap_or_default();
            all.remove(oldest).decide(Answer::Lapsed);
        }
        all.push(Arc::clone(asked));
    }

    pub fn forget(&self, asked: &Arc<Asked>) {
        self.0.lock().retain(|other| !Arc::ptr_eq(other, asked));
    }

    /// The question about this very action. One that has been answered is given only once.
    pub fn take(&self, wanted: &str) -> Option<Arc<Asked>> {
        let is_it = |asked: &Arc<Asked>| matches!(&asked.subject, Subject::Action { key, .. } if key == wanted);
        let asked = self.all().into_iter().find(is_it)?;
        if asked.answer() != Answer::Open {
            self.forget(&asked);
        }
        Some(asked).filter(|asked| asked.answer() != Answer::Lapsed)
    }

    /// Drops the questions about actions in a tab, answered or not. Returns whether one was about such an action.
    pub fn supersede(&self, tab: &Tab, action: &str) -> bool {
        let is_old = |asked: &mut Arc<Asked>| asked.is_about(tab) && !asked.question.is_held;
        let old: Vec<_> = self.0.lock().extract_if(.., is_old).collect();
        old.iter().for_each(|asked| _ = asked.decide(Answer::Lapsed));
        old.iter().any(|asked| asked.question.action == action)
    }

    /// Those that are open lapse, and no approval that was given is used any more.
    pub fn withdraw_all(&self) {
        self.all().iter().for_each(|asked| asked.revoke());
    }

    /// Other input may have changed what an action would send, in ways that no field shows.
    pub fn outdate(&self, tab: &Tab) {
        let all = self.0.lock().clone();
        for asked in all.iter().filter(|asked| asked.is_about(tab) && !asked.question.is_held) {
            asked.revoke();
        }
    }

    pub fn of_traffic(&self, wanted: &Arc<Traffic>) -> Vec<Arc<Asked>> {
        let is_its = |asked: &Arc<Asked>| matches!(&asked.subject, Subject::Write { traffic: Some(traffic), .. } if Arc::ptr_eq(traffic, wanted));
        self.all().into_iter().filter(is_its).collect()
    }

    /// For a reply that is about to leave, so that it never tells of an approval which its own call has used.
    pub fn news(&self, client: u64) -> Vec<String> {
        self.all().iter().filter(|asked| asked.client == client).filter_map(|asked| asked.news()).take(10).collect()
    }
}
