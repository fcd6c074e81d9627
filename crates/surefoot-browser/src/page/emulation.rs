//! A tab's size, device and media features. Unlike a client's overrides, they stay with the tab.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use surefoot_core::context::{Context, VERSION_MARK};

use super::frames::Frames;
use crate::Result;
use crate::cdp::emulation::{
    ClearDeviceMetrics, MediaFeature, Orientation, Scrollbars, SetDeviceMetrics, SetFocus, SetMedia, SetTouch,
};
use crate::cdp::network::{SetUserAgent, UserAgentMetadata};
use crate::cdp::{Command, Session};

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
    /// `None` leaves the size to the window.
    metrics: Option<SetDeviceMetrics>,
    /// What the tab was opened as.
    first: EmulatedDevice,
    /// What a tool has made of it since.
    chosen: Option<EmulatedDevice>,
}

/// The commands that make a tab one kind of device.
#[derive(Clone)]
pub struct EmulatedDevice {
    metrics: Option<SetDeviceMetrics>,
    pub agent: SetUserAgent,
    has_touch: bool,
}

impl EmulatedDevice {
    /// `version` is the browser's.
    pub fn of(context: &Context, size: Option<(u32, u32)>, version: &str) -> Self {
        let mobile = context.is_mobile == Some(true);
        let metrics = size.map(|(width, height)| SetDeviceMetrics {
            width,
            height,
            device_scale_factor: context.device_scale.unwrap_or(0.0),
            mobile,
            scrollbar_type: None,
            screen_width: context.screen.map(|(width, _)| width),
            screen_height: context.screen.map(|(_, height)| height),
            screen_orientation: mobile.then_some(if width > height {
                Orientation::LANDSCAPE
            } else {
                Orientation::PORTRAIT
            }),
        });
        // An empty one leaves the browser's own.
        let user_agent = context.user_agent.as_deref().unwrap_or_default().replace(VERSION_MARK, version);
        let user_agent_metadata = (!user_agent.is_empty()).then(|| client_hints(&user_agent));
        let agent = SetUserAgent { user_agent, accept_language: context.locale.clone(), user_agent_metadata };
        Self { metrics, agent, has_touch: context.has_touch == Some(true) }
    }

    fn set_up(&self, session: &Session) {
        session.send(self.agent.clone());
        session.send(SetTouch { enabled: self.has_touch });
    }
}

impl Default for EmulatedDevice {
    fn default() -> Self {
        Self::of(&Context::default(), None, "")
    }
}

/// What `navigator.userAgentData` and the `Sec-CH-UA` headers say, in step with the user agent.
fn client_hints(agent: &str) -> UserAgentMetadata {
    let systems =
        [("Android", "Android"), ("iPhone", "iOS"), ("iPad", "iOS"), ("Mac OS X", "macOS"), ("Linux", "Linux")];
    let platform = systems.iter().find(|(sign, _)| agent.contains(sign)).map_or("Windows", |(_, name)| name);
    UserAgentMetadata { platform, mobile: agent.contains("Mobile"), ..UserAgentMetadata::default() }
}

impl State {
    fn media_command(&self) -> SetMedia {
        let features = self.media.iter().filter(|(name, _)| **name != MEDIA_TYPE);
        SetMedia {
            media: self.media.get(MEDIA_TYPE).cloned().unwrap_or_default(),
            features: features.map(|(name, value)| MediaFeature { name, value: value.clone() }).collect(),
        }
    }

    /// A new size keeps the device.
    fn metrics_at(&self, (width, height): (u32, u32)) -> SetDeviceMetrics {
        SetDeviceMetrics { width, height, ..self.metrics.clone().unwrap_or_default() }
    }
}

impl Emulation {
    pub(super) fn new(frames: &Arc<Frames>) -> Self {
        Self { frames: Arc::clone(frames), state: Mutex::default() }
    }

    /// For a new tab. Its user agent and touch are set for each of its sessions, with the rest of its context.
    pub fn open_as(&self, device: EmulatedDevice) {
        if let Some(metrics) = &device.metrics {
            self.frames.session.send(metrics.clone());
        }
        let mut state = self.state.lock();
        state.metrics.clone_from(&device.metrics);
        state.first = device;
    }

    /// `None` goes back to what the tab was opened as. Sends at once.
    pub fn choose_device(&self, mut device: Option<EmulatedDevice>) -> impl Future<Output = Result<()>> + use<> {
        {
            let mut state = self.state.lock();
            if let Some(device) = &mut device {
                device.agent.accept_language.clone_from(&state.first.agent.accept_language);
            }
            let now = device.clone().unwrap_or_else(|| state.first.clone());
            for session in self.frames.sessions() {
                now.set_up(&session);
            }
            state.metrics = now.metrics;
            state.chosen = device;
        }
        self.restore_size()
    }

    /// `None` if the window decides it.
    pub fn size(&self) -> Option<(u32, u32)> {
        self.state.lock().metrics.as_ref().map(|metrics| (metrics.width, metrics.height))
    }

    /// Sends at once.
    pub fn resize(&self, size: (u32, u32)) -> impl Future<Output = Result<()>> + use<> {
        let metrics = self.state.lock().metrics_at(size);
        self.state.lock().metrics = Some(metrics);
        self.restore_size()
    }

    /// Until [`Emulation::restore_size`]. Sends at once.
    pub fn try_size(&self, size: (u32, u32), has_scrollbars: bool) -> impl Future<Output = Result<()>> + use<> {
        let scrollbar_type = (!has_scrollbars).then_some(Scrollbars::Overlay);
        self.frames.session.run(SetDeviceMetrics { scrollbar_type, ..self.state.lock().metrics_at(size) })
    }

    /// Sends at once.
    pub fn restore_size(&self) -> impl Future<Output = Result<()>> + use<> {
        let metrics = self.state.lock().metrics.clone();
        self.frames.session.run(metrics.map_or_else(|| ClearDeviceMetrics {}.into_any(), Command::into_any))
    }

    /// Chromium draws what is out of view without scrollbars, and brings them back only at a new size. Sends at once.
    pub fn restore_scrollbars(&self, view: (u32, u32)) -> impl Future<Output = Result<()>> + use<> {
        let (width, height) = self.size().unwrap_or(view);
        self.frames.session.send(self.state.lock().metrics_at((width, height + 1)));
        self.restore_size()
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
        // A tab that is not in front then still draws, and has the focus.
        self.frames.session.send(SetFocus { enabled: true });
        self.open_as(EmulatedDevice::of(&Context::default(), viewport, ""));
    }

    pub(super) fn set_up_frame(&self, session: &Session) {
        let state = self.state.lock();
        if !state.media.is_empty() {
            session.send(state.media_command());
        }
    }

    /// For the session of a frame or a worker, after its context's options, which a chosen device overrides.
    pub fn set_up_device(&self, session: &Session) {
        if let Some(device) = &self.state.lock().chosen {
            device.set_up(session);
        }
    }
}
