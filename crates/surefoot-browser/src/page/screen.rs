//! What a tab looks like: PDFs, and a screencast for a person who watches.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};
use ts_rs::TS;

use super::scripts::Scripts;
use crate::Result;
use crate::cdp::page::{
    AckScreencastFrame, BringToFront, CaptureScreenshot, PrintToPdf, StartScreencast, StopScreencast,
};
use crate::cdp::target::GetTargetInfo;
use crate::cdp::{self, Session};
use crate::script::methods;

const QUALITY: u8 = 75;
const MAX_SIDE: u32 = 1920;
/// A page that is frozen, or between two documents, gives no picture.
const PICTURE_TIMEOUT: Duration = Duration::from_secs(3);
const TITLE_TIMEOUT: Duration = Duration::from_millis(300);

pub struct Screen {
    scripts: Arc<Scripts>,
    root: Session,
    /// There is one while somebody watches. Only then does the browser make frames.
    feed: Mutex<Option<watch::Sender<Option<Arc<ScreencastFrame>>>>>,
    keeps_drawing: AtomicBool,
}

/// One watcher's view of a tab.
pub struct Screencast {
    screen: Arc<Screen>,
    frames: watch::Receiver<Option<Arc<ScreencastFrame>>>,
}

/// The size is the viewport's, in CSS pixels.
#[derive(Debug, Serialize, TS)]
pub struct ScreencastFrame {
    /// In base64.
    pub jpeg: String,
    pub width: f64,
    pub height: f64,
}

impl Screen {
    pub(super) fn new(scripts: &Arc<Scripts>, root: &Session) -> Self {
        Self {
            scripts: Arc::clone(scripts),
            root: root.clone(),
            feed: Mutex::default(),
            keeps_drawing: AtomicBool::new(false),
        }
    }

    pub async fn pdf(&self, deadline: Instant) -> Result<Vec<u8>> {
        let liveness = &self.scripts.liveness;
        liveness.check()?;
        Ok(liveness.race_until(deadline, self.session().call(PrintToPdf {})).await?.into_bytes()?)
    }

    /// The viewport, as a JPEG in base64.
    pub async fn picture(&self) -> Option<String> {
        let liveness = &self.scripts.liveness;
        if liveness.check().is_err() || self.scripts.frames.is_between_documents() {
            return None;
        }
        let command =
            CaptureScreenshot { format: "jpeg", quality: Some(QUALITY), clip: None, capture_beyond_viewport: false };
        Some(liveness.race_until(Instant::now() + PICTURE_TIMEOUT, self.session().call(command)).await.ok()?.data)
    }

    pub async fn view_size(&self) -> Result<(u32, u32)> {
        Ok(self.scripts.ask_top(&methods::view_size()).await?.1)
    }

    /// What a tab strip would show now. The status has the title only as of the last snapshot.
    pub async fn current_title(&self) -> Option<String> {
        let info = self.root.call(GetTargetInfo { target_id: self.scripts.frames.top.clone() });
        Some(timeout(TITLE_TIMEOUT, info).await.ok()?.ok()?.target_info.title)
    }

    /// A tab behind another draws about one frame a second, and pointer input waits for those, unless it is being filmed.
    /// So it gets a screencast that sends no frames.
    pub fn keep_drawing(&self) {
        if !self.keeps_drawing.swap(true, Ordering::Relaxed) && !self.is_watched() {
            self.session().send(StartScreencast::without_frames());
        }
    }

    /// Raises the tab and its window, which takes the keyboard from whatever has it. Only for a person who asked for that.
    pub fn bring_to_front(&self) {
        self.session().send(BringToFront {});
    }

    pub fn watch(self: &Arc<Self>) -> Screencast {
        let mut feed = self.feed.lock();
        let feed = feed.get_or_insert_with(|| {
            if self.keeps_drawing.load(Ordering::Relaxed) {
                self.session().send(StopScreencast {});
            }
            self.session().send(StartScreencast {
                format: "jpeg",
                quality: QUALITY,
                max_width: MAX_SIDE,
                max_height: MAX_SIDE,
                send_last_frame: true,
                every_nth_frame: 1,
            });
            watch::Sender::default()
        });
        let mut frames = feed.subscribe();
        frames.mark_changed();
        Screencast { screen: Arc::clone(self), frames }
    }

    pub fn is_watched(&self) -> bool {
        self.feed.lock().is_some()
    }

    pub(super) fn receive(&self, frame: cdp::page::ScreencastFrame) {
        self.session().send(AckScreencastFrame { session_id: frame.session_id });
        if let Some(feed) = &*self.feed.lock() {
            let width = frame.metadata.device_width;
            let height = frame.metadata.device_height;
            feed.send_replace(Some(Arc::new(ScreencastFrame { jpeg: frame.data, width, height })));
        }
    }

    fn session(&self) -> &Session {
        &self.scripts.frames.session
    }
}

impl Screencast {
    /// The newest frame that has not been given yet. `None` once the tab has closed.
    pub async fn next(&mut self) -> Option<Arc<ScreencastFrame>> {
        let liveness = &self.screen.scripts.liveness;
        loop {
            tokio::select! {
                changed = self.frames.changed() => changed.ok()?,
                () = liveness.changes().until_true(|| liveness.has_ended()) => return None,
            }
            if let Some(frame) = self.frames.borrow_and_update().clone() {
                return Some(frame);
            }
        }
    }
}

impl Drop for Screencast {
    fn drop(&mut self) {
        let was_last = self.screen.feed.lock().take_if(|feed| feed.receiver_count() == 1).is_some();
        if was_last {
            self.screen.session().send(StopScreencast {});
            if self.screen.keeps_drawing.load(Ordering::Relaxed) {
                self.screen.session().send(StartScreencast::without_frames());
            }
        }
    }
}
