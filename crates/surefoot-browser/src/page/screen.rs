//! What a tab shows, for a person. The browser makes frames only while somebody watches.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::Page;
use crate::cdp::Event;

const QUALITY: u8 = 75;
const MAX_SIDE: u32 = 1920;
/// A page that is frozen, or between two documents, gives none.
const PICTURE_WAIT: Duration = Duration::from_secs(3);
const CAPTION_WAIT: Duration = Duration::from_millis(300);

/// The size is the viewport's, in CSS pixels.
#[derive(Debug, Serialize)]
pub struct Frame {
    /// In base64.
    pub jpeg: String,
    pub width: f64,
    pub height: f64,
}

pub(crate) type Feed = watch::Sender<Option<Arc<Frame>>>;

/// One watcher's view of a tab.
pub struct Screen {
    page: Arc<Page>,
    frames: watch::Receiver<Option<Arc<Frame>>>,
}

impl Page {
    pub fn watch(self: &Arc<Self>) -> Screen {
        let mut state = self.state.lock();
        let feed = state.screen.get_or_insert_with(|| {
            let wish = json!({
                "format": "jpeg", "quality": QUALITY, "maxWidth": MAX_SIDE, "maxHeight": MAX_SIDE, "sendLastFrame": true,
            });
            self.session.send("Page.startScreencast", wish);
            Feed::default()
        });
        let mut frames = feed.subscribe();
        frames.mark_changed();
        Screen { page: Arc::clone(self), frames }
    }

    pub fn is_watched(&self) -> bool {
        self.state.lock().screen.is_some()
    }

    /// What a tab strip would show. The status has the title only as of the last look.
    pub async fn caption(&self) -> Option<String> {
        let info = self.root.call::<Value>("Target.getTargetInfo", json!({ "targetId": self.target }));
        let info = tokio::time::timeout(CAPTION_WAIT, info).await.ok()?.ok()?;
        info["targetInfo"]["title"].as_str().map(str::to_owned)
    }

    /// The viewport, as a JPEG in base64.
    pub async fn picture(&self) -> Option<String> {
        self.check().ok().filter(|()| !self.status().is_loading)?;
        let shot =
            self.session.call::<Value>("Page.captureScreenshot", json!({ "format": "jpeg", "quality": QUALITY }));
        let shot = self.race(tokio::time::Instant::now() + PICTURE_WAIT, shot).await.ok()?;
        shot["data"].as_str().map(str::to_owned)
    }

    pub(super) fn screen_event(&self, event: &Event) -> Option<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Sent {
            data: String,
            metadata: Metadata,
            session_id: i64,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Metadata {
            device_width: f64,
            device_height: f64,
        }
        let Sent { data, metadata, session_id } = event.params()?;
        self.session.send("Page.screencastFrameAck", json!({ "sessionId": session_id }));
        let frame = Frame { jpeg: data, width: metadata.device_width, height: metadata.device_height };
        self.state.lock().screen.as_ref()?.send_replace(Some(Arc::new(frame)));
        Some(())
    }
}

impl Screen {
    /// The newest frame that has not been given yet. `None` once the tab has closed.
    pub async fn next(&mut self) -> Option<Arc<Frame>> {
        loop {
            tokio::select! {
                changed = self.frames.changed() => changed.ok()?,
                _ = self.page.until(|state| state.ended.clone()) => return None,
            }
            if let Some(frame) = self.frames.borrow_and_update().clone() {
                return Some(frame);
            }
        }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        if self.page.state.lock().screen.take_if(|feed| feed.receiver_count() == 1).is_some() {
            self.page.session.send("Page.stopScreencast", json!({}));
        }
    }
}
