//! A tab's frames, the document in each, and how far each has come in loading another.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use tokio::time::Instant;

use crate::cdp::Session;

/// Nothing says that a navigation which the page asked for will not start, as with a `mailto:` link.
const START_GRACE: Duration = Duration::from_millis(1000);
const MAX_FORMER_DOCUMENTS: usize = 200;

#[derive(Default)]
pub struct Frames {
    main: String,
    all: HashMap<String, Frame>,
    former_documents: VecDeque<u64>,
    /// A navigation turned into a download that the browser has yet to announce.
    pub download_due: Option<Instant>,
    /// A link asked for a download, and the site has not answered: until when that is worth telling.
    pub download_asked: Option<Instant>,
    /// Stands in for the main frame, so that nothing has to handle its absence.
    missing: Frame,
}

#[derive(Default)]
pub struct Frame {
    pub parent: Option<String>,
    /// It changes as the frame moves between processes.
    pub session: Option<Session>,
    pub url: String,
    pub origin: String,
    pub is_error_page: bool,
    /// Rises with each document, also one that comes back from the back/forward cache.
    pub generation: u64,
    /// Given when the document is first looked at.
    pub document: Option<u64>,
    pub context: Option<i64>,
    /// The generation that was given a secret.
    pub given_secret: Option<u64>,
    /// The parent's script knows which element holds this frame.
    pub is_introduced: bool,
    pub loading: Option<Loading>,
    /// When the present document was parsed.
    pub parsed_at: Option<Instant>,
    /// How the present document was fetched.
    pub arrival: Arrival,
    /// How the next one is being fetched.
    pub approach: Arrival,
    /// Where the document's own markup or headers will send it, and when.
    pub refresh: Option<(String, Instant)>,
}

#[derive(Debug, Clone, Default)]
pub struct Arrival {
    pub method: String,
    pub url: String,
    pub is_from_history: bool,
    pub status: Option<u16>,
    pub error: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Loading {
    pub stage: Stage,
    pub since: Instant,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Requested,
    /// A history move. If the page was cached, loading stops before it is announced.
    Restoring,
    Fetching,
    Parsing,
    /// Images and frames are still coming.
    Finishing,
}

impl Frame {
    pub fn advance(&mut self, stage: Stage) {
        self.loading = Some(Loading { stage, since: Instant::now() });
    }

    pub fn stage(&self) -> Option<Stage> {
        self.loading
            .filter(|loading| loading.stage != Stage::Requested || self.start_due().is_some())
            .map(|loading| loading.stage)
    }

    /// While a navigation that was asked for may yet start: until when.
    pub fn start_due(&self) -> Option<Instant> {
        let requested = self.loading.filter(|loading| loading.stage == Stage::Requested)?;
        Some(requested.since + START_GRACE).filter(|due| *due > Instant::now())
    }

    /// The browser holds commands back in this state.
    pub fn is_between_documents(&self) -> bool {
        matches!(self.stage(), Some(Stage::Restoring | Stage::Fetching))
    }
}

impl Frames {
    pub fn new(main: &str, session: &Session, url: &str) -> Self {
        let frame = Frame { session: Some(session.clone()), url: url.to_owned(), ..Frame::default() };
        Self { main: main.to_owned(), all: HashMap::from([(main.to_owned(), frame)]), ..Self::default() }
    }

    pub fn main(&self) -> &Frame {
        self.all.get(&self.main).unwrap_or(&self.missing)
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

    pub fn add(&mut self, id: &str, parent: Option<&str>, session: &Session) -> &mut Frame {
        let frame = self.all.entry(id.to_owned()).or_default();
        frame.parent = parent.map(str::to_owned).or(frame.parent.take());
        frame.session.get_or_insert_with(|| session.clone());
        frame
    }

    pub fn move_to(&mut self, id: &str, session: &Session) {
        self.replace_document(id);
        self.add(id, None, session).session = Some(session.clone());
    }

    pub fn expect_navigation(&mut self, id: &str) {
        if let Some(frame) = self.get_mut(id).filter(|frame| !frame.is_between_documents()) {
            frame.advance(Stage::Requested);
        }
    }

    /// Forgets a frame's document, and the frames that were in it.
    pub fn replace_document(&mut self, id: &str) {
        let children: Vec<String> =
            self.iter().filter(|(_, frame)| frame.parent.as_deref() == Some(id)).map(|(id, _)| id.clone()).collect();
        children.iter().for_each(|child| self.remove(child));
        let Some(frame) = self.all.get_mut(id) else { return };
        frame.generation += 1;
        frame.context = None;
        frame.parsed_at = None;
        frame.refresh = None;
        self.former_documents.extend(frame.document.take());
        self.former_documents.drain(..self.former_documents.len().saturating_sub(MAX_FORMER_DOCUMENTS));
    }

    pub fn remove(&mut self, id: &str) {
        if id != self.main {
            self.replace_document(id);
            self.all.remove(id);
        }
    }

    /// Its frames have gone, or have moved to another session that will announce them.
    pub fn lose_session(&mut self, session: &str) {
        let is_lost = |frame: &Frame| frame.session.as_ref().is_some_and(|own| own.id.as_deref() == Some(session));
        let lost: Vec<String> = self.iter().filter(|(_, frame)| is_lost(frame)).map(|(id, _)| id.clone()).collect();
        for id in lost {
            self.replace_document(&id);
            if let Some(frame) = self.get_mut(&id) {
                frame.session = None;
                frame.loading = None;
            }
        }
    }

    pub fn frame_of_document(&self, document: u64) -> Option<&String> {
        self.iter().find(|(_, frame)| frame.document == Some(document)).map(|(id, _)| id)
    }

    /// The frame in which our script has this context.
    pub fn frame_of_context(&self, session: &Session, context: i64) -> Option<&String> {
        let is_in = |frame: &Frame| frame.session.as_ref().is_some_and(|own| own.id == session.id);
        self.iter().find(|(_, frame)| frame.context == Some(context) && is_in(frame)).map(|(id, _)| id)
    }

    /// The download that was awaited has begun.
    pub fn note_download(&mut self) {
        (self.download_due, self.download_asked) = (None, None);
    }

    pub fn has_had_document(&self, document: u64) -> bool {
        self.frame_of_document(document).is_some() || self.former_documents.contains(&document)
    }
}
