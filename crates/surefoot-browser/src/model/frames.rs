//! A tab's frames, the document in each, and how far each has come in loading another.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use tokio::time::Instant;

use super::SessionId;
use super::frame_event::{FrameEvent, FrameInfo, NavigationKind};
use crate::NetError;

/// No event says that a navigation which the page asked for will not start, as with a `mailto:` link.
const START_GRACE: Duration = Duration::from_millis(1000);
const MAX_FORMER_DOCUMENTS: usize = 200;

#[derive(Default)]
pub struct FrameTree {
    main: String,
    main_session: SessionId,
    all: HashMap<String, Frame>,
    former_documents: VecDeque<u64>,
    /// Stands in for the main frame, so that nothing has to handle its absence.
    missing: Frame,
}

#[derive(Default)]
pub struct Frame {
    pub parent: Option<String>,
    /// It changes as the frame moves between processes.
    pub session: Option<SessionId>,
    pub url: String,
    pub origin: String,
    pub is_error_page: bool,
    /// Rises with each document, also one that comes back from the back/forward cache.
    pub generation: u64,
    /// The document's number in refs, given when our script is first called in it.
    pub document: Option<u64>,
    /// The execution context of our script in the document.
    pub context: Option<i64>,
    /// The generation that was given a secret.
    pub given_secret: Option<u64>,
    /// The parent's script knows which iframe element this frame belongs to.
    pub is_linked: bool,
    pub loading: Option<Loading>,
    /// When the present document was parsed.
    pub parsed_at: Option<Instant>,
    /// How the present document was fetched.
    pub fetch: DocumentFetch,
    /// How the next one is being fetched.
    pub next_fetch: DocumentFetch,
    /// Where the document's own markup or headers will send it, and when.
    pub refresh: Option<(String, Instant)>,
}

#[derive(Debug, Clone, Default)]
pub struct DocumentFetch {
    pub method: String,
    pub url: String,
    pub is_from_history: bool,
    pub status: Option<u16>,
    pub error: Option<NetError>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Loading {
    pub stage: Stage,
    pub since: Instant,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Requested,
    /// A history move. If the page was cached, loading stops before the page is announced.
    Restoring,
    Fetching,
    Parsing,
    /// Images and frames are still coming.
    Finishing,
}

impl Frame {
    pub fn stage(&self) -> Option<Stage> {
        self.loading
            .filter(|loading| loading.stage != Stage::Requested || self.start_deadline().is_some())
            .map(|loading| loading.stage)
    }

    /// While a navigation that was asked for may yet start: until when.
    pub fn start_deadline(&self) -> Option<Instant> {
        let requested = self.loading.filter(|loading| loading.stage == Stage::Requested)?;
        Some(requested.since + START_GRACE).filter(|deadline| *deadline > Instant::now())
    }

    /// In this state the browser delays commands until the next document has come.
    pub fn is_between_documents(&self) -> bool {
        matches!(self.stage(), Some(Stage::Restoring | Stage::Fetching))
    }

    /// Why it shows an error page.
    pub fn load_error(&self) -> Option<NetError> {
        self.fetch.error.clone().filter(|_| self.is_error_page)
    }

    /// A navigation that turns into a download ends as a good answer that is aborted.
    pub fn is_turning_into_download(&self) -> bool {
        self.next_fetch.error == Some(NetError::Aborted) && self.next_fetch.status == Some(200)
    }

    fn advance(&mut self, stage: Stage) {
        self.loading = Some(Loading { stage, since: Instant::now() });
    }

    fn describe(&mut self, info: &FrameInfo) {
        self.is_error_page = info.is_error_page;
        self.url.clone_from(&info.url);
        self.origin.clone_from(&info.origin);
    }
}

impl FrameTree {
    pub fn new(main: &str, session: &SessionId, url: &str) -> Self {
        let frame = Frame { session: Some(session.clone()), url: url.to_owned(), ..Frame::default() };
        let all = HashMap::from([(main.to_owned(), frame)]);
        Self { main: main.to_owned(), main_session: session.clone(), all, ..Self::default() }
    }

    pub fn main(&self) -> &Frame {
        self.all.get(&self.main).unwrap_or(&self.missing)
    }

    pub fn is_main(&self, id: &str) -> bool {
        self.main == id
    }

    pub fn get(&self, id: &str) -> Option<&Frame> {
        self.all.get(id)
    }

    pub fn get_mut(&mut self, id: &str) -> Option<&mut Frame> {
        self.all.get_mut(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Frame)> {
        self.all.iter()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&String, &mut Frame)> {
        self.all.iter_mut()
    }

    pub fn ids_where(&self, is_wanted: impl Fn(&str, &Frame) -> bool) -> Vec<String> {
        self.iter().filter(|(id, frame)| is_wanted(id, frame)).map(|(id, _)| id.clone()).collect()
    }

    pub fn children_of(&self, id: &str) -> Vec<String> {
        self.ids_where(|_, frame| frame.parent.as_deref() == Some(id))
    }

    /// Whether `document` is the one that is in the frame now.
    pub fn has_document(&self, id: &str, document: u64) -> bool {
        self.get(id).is_some_and(|frame| frame.document == Some(document))
    }

    pub fn has_had_document(&self, document: u64) -> bool {
        self.frame_of_document(document).is_some() || self.former_documents.contains(&document)
    }

    pub fn frame_of_document(&self, document: u64) -> Option<&String> {
        self.iter().find(|(_, frame)| frame.document == Some(document)).map(|(id, _)| id)
    }

    /// Context ids repeat between processes, so the session is needed too.
    pub fn frame_of_context(&self, session: &str, context: i64) -> Option<&String> {
        let is_it = |frame: &Frame| frame.context == Some(context) && frame.session.as_deref() == Some(session);
        self.iter().find(|(_, frame)| is_it(frame)).map(|(id, _)| id)
    }

    /// `session` is the one that reported the event. An event of an unknown frame is ignored.
    pub fn apply(&mut self, event: &FrameEvent, session: &SessionId) {
        match event {
            FrameEvent::Attached { frame, parent } => _ = self.add(frame, parent.as_deref(), session),
            FrameEvent::Detached { frame } => self.remove(frame),
            FrameEvent::NavigationRequested { frame } => self.expect_navigation(frame),
            FrameEvent::NavigationStarted { frame, kind } => self.change(frame, |frame| {
                let is_from_history = *kind == NavigationKind::History;
                frame.next_fetch = DocumentFetch { is_from_history, ..DocumentFetch::default() };
                frame.advance(match kind {
                    NavigationKind::WithinDocument => Stage::Requested,
                    NavigationKind::History => Stage::Restoring,
                    NavigationKind::NewDocument => Stage::Fetching,
                });
            }),
            FrameEvent::DocumentRequested { frame, method, url } => self.change(frame, |frame| {
                frame.next_fetch.method.clone_from(method);
                frame.next_fetch.url.clone_from(url);
                frame.advance(Stage::Fetching);
            }),
            FrameEvent::DocumentAnswered { frame, status } => {
                self.change(frame, |frame| frame.next_fetch.status = Some(*status))
            }
            FrameEvent::DocumentFailed { frame, error } => {
                self.change(frame, |frame| frame.next_fetch.error = Some(error.clone()))
            }
            FrameEvent::BecameDownload { frame } => self.change(frame, |frame| {
                if frame.stage() == Some(Stage::Requested) {
                    frame.loading = None;
                }
            }),
            FrameEvent::Navigated { info, is_restored } => self.navigated(info, *is_restored, session),
            FrameEvent::NavigatedWithinDocument { frame, url } => self.change(frame, |frame| {
                frame.url.clone_from(url);
                frame.loading = frame.loading.filter(|loading| loading.stage != Stage::Requested);
            }),
            FrameEvent::Parsed if *session != self.main_session => {}
            FrameEvent::Parsed => self.change_main(|frame| {
                if frame.stage() == Some(Stage::Parsing) {
                    frame.advance(Stage::Finishing);
                    frame.parsed_at = Some(Instant::now());
                }
            }),
            FrameEvent::StoppedLoading { frame } => self.change(frame, |frame| {
                frame.loading =
                    frame.loading.filter(|loading| matches!(loading.stage, Stage::Restoring | Stage::Requested));
                frame.parsed_at.get_or_insert_with(Instant::now);
            }),
            FrameEvent::RefreshScheduled { frame, url, delay } => {
                if let Some(at) = Instant::now().checked_add(*delay) {
                    self.change(frame, |frame| frame.refresh = Some((url.clone(), at)));
                }
            }
            FrameEvent::RefreshCleared { frame } => self.change(frame, |frame| frame.refresh = None),
            FrameEvent::LeavePromptAnswered { is_leaving: true } => self.expect_main_navigation(),
            FrameEvent::LeavePromptAnswered { is_leaving: false } => self.change_main(|frame| frame.loading = None),
        }
    }

    /// For a frame that was there before we listened. What an event has said since is newer, and stands.
    pub fn learn(&mut self, info: &FrameInfo, session: &SessionId) {
        let frame = self.add(&info.id, info.parent.as_deref(), session);
        if frame.origin.is_empty() {
            frame.describe(info);
        }
    }

    pub fn move_to(&mut self, id: &str, session: &SessionId) {
        self.replace_document(id);
        self.add(id, None, session).session = Some(session.clone());
    }

    pub fn expect_main_navigation(&mut self) {
        self.expect_navigation(&self.main.clone());
    }

    pub fn crash(&mut self) {
        self.replace_document(&self.main.clone());
        self.change_main(|frame| frame.loading = None);
    }

    /// The session's frames have gone, or have moved to another session that will announce them.
    pub fn lose_session(&mut self, session: &str) {
        for id in self.ids_where(|_, frame| frame.session.as_deref() == Some(session)) {
            self.replace_document(&id);
            self.change(&id, |frame| {
                frame.session = None;
                frame.loading = None;
            });
        }
    }

    fn change(&mut self, id: &str, change: impl FnOnce(&mut Frame)) {
        if let Some(frame) = self.all.get_mut(id) {
            change(frame);
        }
    }

    fn change_main(&mut self, change: impl FnOnce(&mut Frame)) {
        if let Some(frame) = self.all.get_mut(&self.main) {
            change(frame);
        }
    }

    fn add(&mut self, id: &str, parent: Option<&str>, session: &SessionId) -> &mut Frame {
        let frame = self.all.entry(id.to_owned()).or_default();
        if let Some(parent) = parent {
            frame.parent = Some(parent.to_owned());
        }
        frame.session.get_or_insert_with(|| session.clone());
        frame
    }

    fn remove(&mut self, id: &str) {
        if id != self.main {
            self.replace_document(id);
            self.all.remove(id);
        }
    }

    fn expect_navigation(&mut self, id: &str) {
        self.change(id, |frame| {
            if !frame.is_between_documents() {
                frame.advance(Stage::Requested);
            }
        });
    }

    fn navigated(&mut self, info: &FrameInfo, is_restored: bool, session: &SessionId) {
        self.replace_document(&info.id);
        let frame = self.add(&info.id, info.parent.as_deref(), session);
        frame.session = Some(session.clone());
        frame.fetch = std::mem::take(&mut frame.next_fetch);
        frame.describe(info);
        if is_restored {
            frame.loading = None;
            frame.parsed_at = Some(Instant::now());
        } else {
            frame.advance(Stage::Parsing);
        }
    }

    /// Forgets a frame's document, and the frames that were in it.
    fn replace_document(&mut self, id: &str) {
        for child in self.children_of(id) {
            self.remove(&child);
        }
        let Some(frame) = self.all.get_mut(id) else { return };
        frame.generation += 1;
        frame.context = None;
        frame.parsed_at = None;
        frame.refresh = None;
        self.former_documents.extend(frame.document.take());
        self.former_documents.drain(..self.former_documents.len().saturating_sub(MAX_FORMER_DOCUMENTS));
    }
}
