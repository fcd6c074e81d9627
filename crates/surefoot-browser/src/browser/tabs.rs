//! A browser's tabs, and which of them each session and each download belongs to.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::model::SessionId;
use crate::{Error, Page};

#[derive(Default)]
pub struct Tabs(Mutex<State>);

#[derive(Default)]
struct State {
    is_gone: bool,
    /// Oldest first.
    pages: Vec<Arc<Page>>,
    /// Those of frames and workers too.
    sessions: HashMap<SessionId, Arc<Page>>,
    downloads: HashMap<String, Arc<Page>>,
}

impl Tabs {
    pub fn is_gone(&self) -> bool {
        self.0.lock().is_gone
    }

    pub fn all(&self) -> Vec<Arc<Page>> {
        self.0.lock().pages.clone()
    }

    pub fn find(&self, is_wanted: impl Fn(&Page) -> bool) -> Option<Arc<Page>> {
        self.all().into_iter().find(|page| is_wanted(page))
    }

    pub fn by_target(&self, target: &str) -> Option<Arc<Page>> {
        self.find(|page| page.target == target)
    }

    pub fn by_frame(&self, frame: &str) -> Option<Arc<Page>> {
        self.find(|page| page.frames.contains(frame))
    }

    pub fn by_session(&self, session: &str) -> Option<Arc<Page>> {
        self.0.lock().sessions.get(session).cloned()
    }

    /// A tab that was listed before takes the place of its earlier form, which ends.
    pub fn add(&self, page: &Arc<Page>) {
        let earlier = {
            let pages = &mut self.0.lock().pages;
            match pages.iter_mut().find(|known| known.target == page.target) {
                Some(slot) => std::mem::replace(slot, Arc::clone(page)),
                None => return pages.push(Arc::clone(page)),
            }
        };
        page.frames.set_title(&earlier.frames.title());
        earlier.end(Error::Closed);
    }

    pub fn remove(&self, page: &Page) {
        self.0.lock().pages.retain(|other| other.number != page.number);
        self.remove_sessions_of(page);
        page.end(Error::Closed);
    }

    pub fn add_session(&self, session: SessionId, page: Arc<Page>) {
        self.0.lock().sessions.insert(session, page);
    }

    pub fn take_session(&self, session: &str) -> Option<Arc<Page>> {
        self.0.lock().sessions.remove(session)
    }

    pub fn remove_sessions_of(&self, page: &Page) {
        self.0.lock().sessions.retain(|_, other| other.number != page.number);
    }

    pub fn add_download(&self, id: String, page: Arc<Page>) {
        self.0.lock().downloads.insert(id, page);
    }

    pub fn take_download(&self, id: &str) -> Option<Arc<Page>> {
        self.0.lock().downloads.remove(id)
    }

    pub fn end_with_browser(&self, why: &Error) {
        let state = std::mem::replace(&mut *self.0.lock(), State { is_gone: true, ..State::default() });
        for page in state.pages {
            page.end(why.clone());
        }
    }
}
