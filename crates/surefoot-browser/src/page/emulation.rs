//! A tab's size and media features. Unlike a client's overrides, they stay with the tab.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::frames::Frames;
use crate::Result;
use crate::cdp::Session;
use crate::cdp::emulation::{MediaFeature, SetDeviceMetrics, SetFocus, SetMedia};

/// The name under which the media type is kept among the features.
const MEDIA_TYPE: &str = "media";

pub struct Emulation {
    frames: Arc<Frames>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By their names in CSS.
    media: BTreeMap<&'static str, String>,
    /// The emulated device, which a new size keeps.
    device: SetDeviceMetrics,
}

impl State {
    fn media_command(&self) -> SetMedia {
        let features = self.media.iter().filter(|(name, _)| **name != MEDIA_TYPE);
        SetMedia {
            media: self.media.get(MEDIA_TYPE).cloned().unwrap_or_default(),
            features: features.map(|(name, value)| MediaFeature { name, value: value.clone() }).collect(),
        }
    }
}

impl Emulation {
    pub(super) fn new(frames: &Arc<Frames>) -> Self {
        Self { frames: Arc::clone(frames), state: Mutex::default() }
    }

    pub fn set_device(&self, device: SetDeviceMetrics) {
        self.frames.session.send(device.clone());
        self.state.lock().device = device;
    }

    /// Sends at once.
    pub fn resize(&self, (width, height): (u32, u32)) -> impl Future<Output = Result<()>> + use<> {
        let device = self.state.lock().device.clone();
        self.frames.session.run(SetDeviceMetrics { width, height, ..device })
    }

    /// An empty value clears a feature.
    pub fn set_media(&self, features: impl IntoIterator<Item = (&'static str, String)>) {
        let mut state = self.state.lock();
        state.media.extend(features);
        for session in self.frames.sessions() {
            session.send(state.media_command());
        }
    }

    pub(super) fn set_up_tab(&self, viewport: Option<(u32, u32)>) {
        let session = &self.frames.session;
        // A tab that is not in front then still draws, and has the focus.
        session.send(SetFocus { enabled: true });
        if let Some((width, height)) = viewport {
            session.send(SetDeviceMetrics { width, height, ..SetDeviceMetrics::default() });
        }
    }

    pub(super) fn set_up_frame(&self, session: &Session) {
        let state = self.state.lock();
        if !state.media.is_empty() {
            session.send(state.media_command());
        }
    }
}
