//! Keeps the browser's cache off for a page of this machine, so that what was edited is what loads.
//!
//! With its cache off, Chromium posts a form again when the tab goes back to that form's answer. So once a tab's history
//! may hold such a page, the cache is off only while an agent opens or reloads a page.

use std::sync::Arc;

use parking_lot::Mutex;
use surefoot_core::origin::is_local;

use super::frames::Frames;
use crate::cdp::Session;
use crate::cdp::fetch::PausedRequest;
use crate::cdp::network::SetCacheDisabled;
use crate::model::network::Resource;

pub struct HttpCache {
    frames: Arc<Frames>,
    state: Mutex<State>,
}

struct State {
    is_off: bool,
    may_have_posted: bool,
}

impl HttpCache {
    /// `has_history` is true of a tab that was in use before we came.
    pub fn new(frames: &Arc<Frames>, has_history: bool) -> Self {
        Self { frames: Arc::clone(frames), state: Mutex::new(State { is_off: false, may_have_posted: has_history }) }
    }

    /// `url` is `None` for a move in the history, which is to show the page as it was.
    pub fn before_navigation(&self, url: Option<&str>) {
        self.set_off(url.is_some_and(is_local));
    }

    pub fn after_action(&self) {
        let may_have_posted = self.state.lock().may_have_posted;
        self.set_off(!may_have_posted && is_local(&self.frames.url()));
    }

    pub fn note_new_document(&self, frame: &str) {
        let is_posted = self.frames.read(|tree| tree.get(frame).is_some_and(|frame| frame.fetch.method == "POST"));
        let had_posted = {
            let mut state = self.state.lock();
            let had_posted = state.may_have_posted;
            state.may_have_posted |= is_posted;
            had_posted
        };
        if is_posted || (!had_posted && frame == self.frames.top) {
            self.after_action();
        }
    }

    /// Whether the request comes of a page's going back while the cache is off, and would post a form again.
    pub fn would_post_again(&self, paused: &PausedRequest) -> bool {
        paused.resource == Resource::Document
            && paused.request.method == "POST"
            && self.state.lock().is_off
            && self.frames.read(|tree| tree.get(&paused.frame).is_some_and(|frame| frame.next_fetch.is_from_history))
    }

    pub fn inherit(&self, opener: &Self) {
        self.set_off(is_local(&opener.frames.url()));
    }

    pub fn set_up_frame(&self, session: &Session) {
        if self.state.lock().is_off {
            session.send(SetCacheDisabled { cache_disabled: true });
        }
    }

    fn set_off(&self, is_off: bool) {
        if std::mem::replace(&mut self.state.lock().is_off, is_off) != is_off {
            for session in self.frames.sessions() {
                session.send(SetCacheDisabled { cache_disabled: is_off });
            }
        }
    }
}
