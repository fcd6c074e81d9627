//! The tabs that a tab has asked for, and those that the present action has opened.

use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::time::Instant;

use super::frames::Frames;
use super::liveness::Liveness;
use super::watched::{Changes, Watched};
use crate::model::frames::Stage;
use crate::model::settling::PopupActivity;

/// A blocked popup is never announced, so one is waited for only this long.
const OPEN_GRACE: Duration = Duration::from_millis(1500);

pub struct Popups {
    state: Watched<State>,
}

#[derive(Default)]
struct State {
    expected_until: Option<Instant>,
    opened: Vec<Popup>,
}

#[derive(Clone)]
struct Popup {
    frames: Weak<Frames>,
    liveness: Weak<Liveness>,
}

impl Popups {
    pub(super) fn new(changes: &Changes) -> Self {
        Self { state: Watched::new(State::default(), changes) }
    }

    pub fn is_expecting(&self) -> bool {
        self.state.read(|state| state.expected_until.is_some_and(|until| until > Instant::now()))
    }

    pub fn begin_action(&self) {
        self.state.update(|state| state.opened.clear());
    }

    pub fn activity(&self) -> PopupActivity {
        let (expected_until, opened) = self.state.read(|state| (state.expected_until, state.opened.clone()));
        let loading = opened.iter().filter_map(|popup| {
            popup.liveness.upgrade()?.check().ok()?;
            popup.frames.upgrade()?.main(|top| {
                let is_loading = top.stage().is_some_and(|stage| stage != Stage::Finishing);
                is_loading.then(|| top.start_deadline())
            })
        });
        PopupActivity { expected_until, loading: loading.collect() }
    }

    pub(super) fn expect(&self) {
        self.state.update(|state| state.expected_until = Some(Instant::now() + OPEN_GRACE));
    }

    pub(super) fn add(&self, frames: &Arc<Frames>, liveness: &Arc<Liveness>) {
        self.state.update(|state| {
            state.expected_until = None;
            state.opened.retain(|popup| popup.frames.strong_count() > 0);
            state.opened.push(Popup { frames: Arc::downgrade(frames), liveness: Arc::downgrade(liveness) });
        });
    }
}
