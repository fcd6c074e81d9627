//! A person does a job once, and it becomes a draft. The lesson is a task in which the host acts for them, so the
//! recorder sees what it would of an agent.

mod draft;
mod gestures;

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};
use surefoot_browser::{Control, Gesture};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::program::{self, NAME_RULE};
use surefoot_core::receipt::{Outcome, Receipt};
use surefoot_core::settings::Settings;
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use super::client::Client;
use super::host::Host;
use crate::reply::Reply;
use crate::result::explain::invalid;
use crate::services::recording::Before;
use crate::state::session::{Session, SessionKind};
use crate::state::tab::{Tab, Takeover};
use crate::state::task::Task;

pub use self::draft::{Draft, DraftAnswers};

/// How often the pages are asked what the person has done.
const POLL: Duration = Duration::from_millis(40);
/// No agent waits for a lesson's tab, and its end loses the steps, so it outlasts a meeting or a night.
const IDLE_LIMIT: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_LESSONS: usize = 8;
const MAX_STEPS_SHOWN: usize = 500;

#[derive(Default)]
pub struct Lessons(Mutex<Vec<Arc<Lesson>>>);

pub struct Lesson {
    pub name: String,
    pub steps: Mutex<Vec<LessonStep>>,
    host: Host,
    client: Client,
    task: Arc<Task>,
    first_tab: Arc<Tab>,
    /// Keeps agents out of its tabs, and passes to their popups. The lesson ends with it.
    takeover: Arc<Takeover>,
    /// Each with its tab and its document.
    waiting: Mutex<VecDeque<(Arc<Tab>, u64, Gesture)>>,
    /// The field that last had the focus in each document, as it was before any typing.
    fields: Mutex<HashMap<u64, (Control, Before)>>,
    /// Each keeps the gestures in order: one while they are fetched, and one while they are done.
    fetching: tokio::sync::Mutex<()>,
    doing: tokio::sync::Mutex<()>,
}

#[derive(Clone, Serialize, TS)]
pub struct LessonStep {
    pub outcome: Outcome,
    pub summary: String,
}

impl Lessons {
    pub fn of(&self, tab: &Tab) -> Option<Arc<Lesson>> {
        self.0.lock().iter().find(|lesson| tab.is_in(&lesson.takeover)).cloned()
    }

    pub fn find(&self, tab: &Tab) -> Result<Arc<Lesson>, ToolError> {
        self.of(tab).ok_or_else(|| ToolError::refused(Code::TaskEnded, "that recording has ended. Teach it again."))
    }
}

/// Opens the page in a new tab, and records there from now on. Taking that tab brings its window forward.
pub async fn begin(host: &Host, settings: &Settings, name: &str, url: &str) -> Result<Arc<Tab>, ToolError> {
    if !program::is_name(name) {
        return Err(invalid(format!("{NAME_RULE}, such as send-reminder.")));
    }
    if host.lessons.0.lock().len() >= MAX_LESSONS {
        let message = format!("{MAX_LESSONS} recordings are going on. Save or discard one in the console.");
        return Err(ToolError::refused(Code::NotAllowed, message));
    }
    let session = Session::new(SessionKind::Person);
    _ = session.label.set("you".into());
    let client = Client::new(host.clone(), settings.clone(), Arc::clone(&session));
    let opened = async {
        succeeded(call(&client, "browser_tabs", json!({ "action": "new" })).await)?;
        succeeded(call(&client, "task", json!({ "action": "begin", "goal": name.replace(['-', '_'], " ") })).await)?;
        let arrival = call(&client, "browser_navigate", json!({ "url": url })).await;
        let tab = session.current.lock().clone();
        let task = host.state.tasks.implied(&session);
        let closed = || ToolError::refused(Code::NoTab, "the recording's tab has closed. Teach it again.");
        succeeded(arrival).and_then(|arrival| Ok((arrival, tab.zip(task).ok_or_else(closed)?)))
    };
    let (arrival, (tab, task)) = match opened.await {
        Ok(opened) => opened,
        Err(error) => {
            call(&client, "task", json!({ "action": "stop" })).await;
            let tab = session.current.lock().clone();
            if let Some(tab) = tab {
                _ = tab.page.lock_input().await.close().await;
            }
            session.disconnect();
            return Err(error);
        }
    };
    let takeover = host.services.takeovers.take(Arc::clone(&tab)).await;
    *takeover.idle_limit.lock() = IDLE_LIMIT;
    // The recorder tells a commit by its requests.
    tab.page.network.set_private(false);
    let lesson = Arc::new(Lesson {
        name: name.to_owned(),
        steps: Mutex::default(),
        host: host.clone(),
        client,
        task,
        first_tab: Arc::clone(&tab),
        takeover,
        waiting: Mutex::default(),
        fields: Mutex::default(),
        fetching: Default::default(),
        doing: Default::default(),
    });
    lesson.add_step(&arrival);
    lesson.fetch_gestures(false).await;
    host.lessons.0.lock().push(Arc::clone(&lesson));
    tokio::spawn(lesson.follow());
    Ok(tab)
}

impl Lesson {
    /// What has not been saved is discarded.
    pub async fn end(&self) {
        self.host.services.takeovers.hand_back(&self.first_tab).await;
    }

    async fn follow(self: Arc<Self>) {
        let Host { state, lessons, .. } = &self.host;
        let mut tabs = Vec::new();
        let goes_on = || !self.takeover.ended.is_cancelled() && state.tasks.get(self.task.id).is_some();
        // A new page has to be watched while the press that led to it is still being judged.
        let fetching = async {
            while goes_on() {
                tabs = self.tabs();
                self.fetch_gestures(false).await;
                tokio::time::sleep(POLL).await;
            }
        };
        let doing = async {
            while goes_on() {
                self.do_gestures().await;
                tokio::time::sleep(POLL / 2).await;
            }
        };
        tokio::join!(fetching, doing);
        self.end().await;
        for tab in tabs {
            tab.page.person.stop_taking_gestures().await;
        }
        if state.tasks.get(self.task.id).is_some() {
            call(&self.client, "task", json!({ "action": "stop" })).await;
        }
        self.client.session.disconnect();
        lessons.0.lock().retain(|other| !Arc::ptr_eq(other, &self));
    }

    fn tabs(&self) -> Vec<Arc<Tab>> {
        let mut tabs = self.host.state.tabs.of(&self.first_tab.profile);
        tabs.retain(|tab| tab.is_in(&self.takeover));
        tabs
    }

    fn add_step(&self, receipt: &Receipt) {
        let mut steps = self.steps.lock();
        if steps.len() >= MAX_STEPS_SHOWN {
            steps.remove(0);
        }
        let summary = match (receipt.tool.as_str(), &receipt.url) {
            ("browser_navigate", Some(url)) if !receipt.outcome.is_error() => format!("open {url}"),
            _ => receipt.summary.clone(),
        };
        steps.push(LessonStep { outcome: receipt.outcome, summary });
    }
}

/// The person sees each result, so no reply counts as lost.
async fn call(client: &Client, tool: &str, arguments: Value) -> Reply {
    let arguments = arguments.as_object().cloned().unwrap_or_default();
    let reply = Box::pin(client.call(tool, arguments, Duration::ZERO, CancellationToken::new())).await;
    client.acknowledge();
    reply
}

fn succeeded(Reply { receipt, .. }: Reply) -> Result<Receipt, ToolError> {
    match receipt.code.filter(|_| receipt.outcome.is_error()) {
        Some(code) => Err(ToolError::refused(code, receipt.summary)),
        None => Ok(receipt),
    }
}
