//! The questions that wait for a person, and the answers that no call has used yet. None outlives the host.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use surefoot_browser::{HeldWrite, Traffic};
use surefoot_core::approval::Question;
use tokio::sync::watch;
use tokio::time::Instant;

use super::page_state::PageState;
use crate::state::tab::Tab;
use crate::support::clock;

/// How long an answer waits for the call that it is for.
const ANSWER_LASTS: Duration = Duration::from_secs(600);
const PICK_UP_TIME: Duration = Duration::from_secs(1);
const MAX_KEPT: usize = 500;

#[derive(Default)]
pub struct Questions(Mutex<Vec<Arc<PendingQuestion>>>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    Open,
    Granted,
    Denied,
    Lapsed,
}

pub struct PendingQuestion {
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
    pub last_told: Mutex<Option<Answer>>,
    answer: watch::Sender<Answer>,
    ends: Mutex<Instant>,
}

pub enum Subject {
    /// An action that has not been sent. Only a call with this `key` can use the answer.
    Action {
        key: String,
        page: PageState,
    },
    Write {
        write: Mutex<Option<HeldWrite>>,
        traffic: Option<Arc<Traffic>>,
    },
}

impl PendingQuestion {
    pub fn new(question: Question, tab: Option<Arc<Tab>>, subject: Subject, client: u64, lasts: Duration) -> Arc<Self> {
        Arc::new(Self {
            question,
            tab,
            subject,
            client,
            at: clock::now(),
            picture: Mutex::default(),
            cause: OnceLock::new(),
            last_told: Mutex::default(),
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
        *self.ends.lock() = Instant::now() + ANSWER_LASTS;
        *self.picture.lock() = None;
        self.answer.send_replace(answer);
        answer
    }

    /// Makes the question lapse, even if it was approved, unless that approval has let a write go.
    pub fn revoke(&self) {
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

    /// Whether it is about a form's own submission, which freezes the tab while it is held.
    pub fn freezes_tab(&self) -> bool {
        matches!(&self.subject, Subject::Write { write, .. } if write.lock().as_ref().is_some_and(|write| write.is_page))
    }

    pub fn is_about(&self, tab: &Tab) -> bool {
        self.tab.as_ref().is_some_and(|own| own.page.number == tab.page.number)
    }

    fn may_have_been_let_go(&self) -> bool {
        let ended = self.tab.as_ref().and_then(|tab| tab.page.status().ended);
        matches!(ended, Some(surefoot_browser::Error::Disconnected(cause)) if cause.may_send_held_writes())
    }

    fn has_lost_its_page(&self) -> bool {
        let (Some(tab), Subject::Action { page, .. }) = (&self.tab, &self.subject) else { return false };
        !tab.is_open() || (page.document.is_some() && tab.page.frames.document() != page.document)
    }

    /// What the client has not heard yet.
    fn untold_answer(&self) -> Option<String> {
        let answer = self.answer();
        let Question { id, action, is_held, .. } = &self.question;
        self.last_told.lock().replace(answer).is_none_or(|told| told != answer).then(|| match (answer, is_held) {
            (Answer::Open, _) => format!("{action} has not been sent: it waits for a person's approval, as {id}."),
            (Answer::Granted, true) => format!("A person approved {id}, and {action} was sent."),
            (Answer::Granted, false) => format!("A person approved {id}: {action}. Make that call again to send it."),
            (Answer::Denied, _) => format!("A person denied {id}, so {action} was not sent."),
            (Answer::Lapsed, true) if self.may_have_been_let_go() => {
                format!("{id} has lapsed, but the browser may have sent {action} when the extension left the tab. Check on the site.")
            }
            (Answer::Lapsed, _) => format!("{id} has lapsed, so {action} was not sent."),
        })
    }
}

impl Questions {
    /// Oldest first.
    fn all(&self) -> Vec<Arc<PendingQuestion>> {
        let mut all = self.0.lock();
        for asked in all.iter().filter(|asked| asked.ends() <= Instant::now() || asked.has_lost_its_page()) {
            asked.decide(Answer::Lapsed);
        }
        all.retain(|asked| asked.ends() > Instant::now());
        all.clone()
    }

    pub fn open(&self) -> Vec<Arc<PendingQuestion>> {
        self.all().into_iter().filter(|asked| asked.answer() == Answer::Open).collect()
    }

    /// The approvals that no call has come for, though one that was waiting would have by now.
    pub fn unused(&self) -> Vec<Arc<PendingQuestion>> {
        let is_unused = |asked: &Arc<PendingQuestion>| {
            let is_usable = asked.answer() == Answer::Granted && !asked.question.is_held && !asked.has_lost_its_page();
            is_usable && asked.ends() + PICK_UP_TIME < Instant::now() + ANSWER_LASTS
        };
        self.all().into_iter().filter(is_unused).collect()
    }

    pub fn by_id(&self, id: &str) -> Option<Arc<PendingQuestion>> {
        self.all().into_iter().find(|asked| asked.question.id == id)
    }

    pub fn add(&self, asked: &Arc<PendingQuestion>) {
        let mut all = self.0.lock();
        if all.len() >= MAX_KEPT {
            let oldest = all.iter().position(|asked| asked.answer() != Answer::Open).unwrap_or_default();
            all.remove(oldest).decide(Answer::Lapsed);
        }
        all.push(Arc::clone(asked));
    }

    pub fn forget(&self, asked: &Arc<PendingQuestion>) {
        self.0.lock().retain(|other| !Arc::ptr_eq(other, asked));
    }

    /// The question about this very action. One that has been answered is given only once.
    pub fn take(&self, wanted: &str) -> Option<Arc<PendingQuestion>> {
        let is_it =
            |asked: &Arc<PendingQuestion>| matches!(&asked.subject, Subject::Action { key, .. } if key == wanted);
        let asked = self.all().into_iter().find(is_it)?;
        if asked.answer() != Answer::Open {
            self.forget(&asked);
        }
        Some(asked).filter(|asked| asked.answer() != Answer::Lapsed)
    }

    /// Drops the questions about actions in a tab, answered or not. Returns whether one was about such an action.
    pub fn supersede(&self, tab: &Tab, action: &str) -> bool {
        let is_old = |asked: &mut Arc<PendingQuestion>| asked.is_about(tab) && !asked.question.is_held;
        let old: Vec<_> = self.0.lock().extract_if(.., is_old).collect();
        for asked in old.iter() {
            _ = asked.decide(Answer::Lapsed);
        }
        old.iter().any(|asked| asked.question.action == action)
    }

    /// Those that are open lapse, and no approval that was given is used any more.
    pub fn withdraw_all(&self) {
        for asked in self.all().iter() {
            asked.revoke();
        }
    }

    /// Other input may have changed what an action would send, in ways that no field shows.
    pub fn expire_for_tab(&self, tab: &Tab) {
        let all = self.0.lock().clone();
        for asked in all.iter().filter(|asked| asked.is_about(tab) && !asked.question.is_held) {
            asked.revoke();
        }
    }

    pub fn of_traffic(&self, wanted: &Arc<Traffic>) -> Vec<Arc<PendingQuestion>> {
        let is_its = |asked: &Arc<PendingQuestion>| matches!(&asked.subject, Subject::Write { traffic: Some(traffic), .. } if Arc::ptr_eq(traffic, wanted));
        self.all().into_iter().filter(is_its).collect()
    }

    /// For a reply that is about to leave, so that it never tells of an approval which its own call has used.
    pub fn untold_answers(&self, client: u64) -> Vec<String> {
        self.all()
            .iter()
            .filter(|asked| asked.client == client)
            .filter_map(|asked| asked.untold_answer())
            .take(10)
            .collect()
    }
}
