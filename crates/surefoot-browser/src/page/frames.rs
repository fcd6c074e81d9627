//! A tab's frame tree, its title, and the sessions that its frames are in.

use std::sync::Arc;

use parking_lot::Mutex;
use surefoot_core::encode::clip;
use surefoot_core::origin::origin_of;

use super::watched::{Changes, Watched};
use crate::NetError;
use crate::cdp::Session;
use crate::cdp::page::GetFrameTree;
use crate::model::frames::{Frame, FrameTree};

const MAX_TITLE_BYTES: usize = 300;

pub struct Frames {
    /// The top frame's id.
    pub(crate) top: String,
    /// The top frame's session.
    pub(crate) session: Session,
    tree: Watched<FrameTree>,
    title: Mutex<String>,
}

impl Frames {
    pub(super) fn new(top: &str, url: &str, session: &Session, changes: &Changes) -> Self {
        let tree = Watched::new(FrameTree::new(top, &session.id, url), changes);
        Self { top: top.to_owned(), session: session.clone(), tree, title: Mutex::default() }
    }

    /// The number of the top document, once our script has been called in it.
    pub fn document(&self) -> Option<u64> {
        self.main(|top| top.document)
    }

    /// Whether a ref's document is, or lately was, in this tab.
    pub fn has_had_document(&self, document: u64) -> bool {
        self.read(|tree| tree.has_had_document(document))
    }

    pub fn is_blank(&self) -> bool {
        self.main(|top| matches!(top.url.as_str(), "" | "about:blank"))
    }

    pub fn origins(&self) -> Vec<String> {
        self.read(|tree| tree.iter().map(|(_, frame)| frame.origin.clone()).collect())
    }

    /// Whether one of the present documents was given a secret.
    pub fn has_secret(&self) -> bool {
        self.read(|tree| tree.iter().any(|(_, frame)| frame.given_secret == Some(frame.generation)))
    }

    pub fn note_secret_for(&self, origin: &str) {
        self.note_secret_where(|_, frame| frame.origin == origin);
    }

    pub(crate) fn note_secret_where(&self, is_meant: impl Fn(&str, &Frame) -> bool) {
        self.update(|tree| {
            for (_, frame) in tree.iter_mut().filter(|(id, frame)| is_meant(id, frame)) {
                frame.given_secret = Some(frame.generation);
            }
        });
    }

    pub(crate) fn read<R>(&self, read: impl FnOnce(&FrameTree) -> R) -> R {
        self.tree.read(read)
    }

    pub(crate) fn main<R>(&self, read: impl FnOnce(&Frame) -> R) -> R {
        self.read(|tree| read(tree.main()))
    }

    pub(crate) fn update<R>(&self, change: impl FnOnce(&mut FrameTree) -> R) -> R {
        self.tree.update(change)
    }

    pub(crate) fn url(&self) -> String {
        self.main(|top| top.url.clone())
    }

    /// Of the top document.
    pub(crate) fn generation(&self) -> u64 {
        self.main(|top| top.generation)
    }

    pub(crate) fn is_between_documents(&self) -> bool {
        self.main(Frame::is_between_documents)
    }

    /// Whether a reload would send a form again.
    pub(crate) fn came_by_post(&self) -> bool {
        self.main(|top| top.fetch.method == "POST" || top.fetch.error == Some(NetError::CacheMiss))
    }

    pub(crate) fn contains(&self, frame: &str) -> bool {
        self.read(|tree| tree.get(frame).is_some())
    }

    /// Whether a frame has a document of `origin`, or is about to.
    pub(crate) fn is_on(&self, origin: &str) -> bool {
        let is_on = |frame: &Frame| frame.origin == origin || origin_of(&frame.next_fetch.url) == origin;
        self.read(|tree| tree.iter().any(|(_, frame)| is_on(frame)))
    }

    pub(crate) fn expect_navigation(&self) {
        self.update(FrameTree::expect_main_navigation);
    }

    pub(crate) fn title(&self) -> String {
        self.title.lock().clone()
    }

    pub(crate) fn set_title(&self, title: &str) {
        *self.title.lock() = clip(title, MAX_TITLE_BYTES).into_owned();
    }

    /// Each once, the top frame's first.
    pub(crate) fn sessions(&self) -> Vec<Session> {
        let mut sessions = vec![self.session.clone()];
        self.read(|tree| {
            for id in tree.iter().filter_map(|(_, frame)| frame.session.as_ref()) {
                if sessions.iter().all(|known| known.id != *id) {
                    sessions.push(self.session.sibling(id.clone()));
                }
            }
        });
        sessions
    }

    /// Asks for the frames that the session had before we listened.
    pub(super) fn learn_existing(self: &Arc<Self>, session: &Session) {
        let frames = Arc::clone(self);
        let id = session.id.clone();
        let reply = session.call(GetFrameTree {});
        tokio::spawn(async move {
            let Ok(reply) = reply.await else { return };
            frames.update(|tree| {
                for info in reply.into_frames() {
                    tree.learn(&info, &id);
                }
            });
        });
    }
}
