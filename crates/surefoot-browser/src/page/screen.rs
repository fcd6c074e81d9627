//! What a tab looks like: PDFs, and a screencast for a person who watches.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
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
const PICTURE_INTERVAL: Duration = Duration::from_millis(200);

pub struct Screen {
    scripts: Arc<Scripts>,
    root: Session,
    uses: Mutex<Uses>,
}

/// What the tab's frames are wanted for. The browser gives them to one screencast or one video at a time.
#[derive(Default)]
struct Uses {
    /// There is one while somebody watches.
    feed: Option<watch::Sender<Option<Arc<ScreencastFrame>>>>,
    keeps_drawing: bool,
    videos: usize,
}

/// While it lives, the tab has no screencast.
pub(super) struct VideoClaim(Arc<Screen>);

/// One watcher's view of a tab.
pub struct Screencast {
    screen: Arc<Screen>,
    frames: watch::Receiver<Option<Arc<ScreencastFrame>>>,
    last: Option<Arc<ScreencastFrame>>,
}

/// The size is the viewport's, in CSS pixels.
#[derive(Debug, PartialEq, Serialize, TS)]
pub struct ScreencastFrame {
    /// In base64.
    pub jpeg: String,
    pub width: f64,
    pub height: f64,
}

impl Screen {
    pub(super) fn new(scripts: &Arc<Scripts>, root: &Session) -> Self {
        Self { scripts: Arc::clone(scripts), root: root.clone(), uses: Mutex::default() }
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
        self.change_uses(|uses| uses.keeps_drawing = true);
    }

    /// Raises the tab and its window, which takes the keyboard from whatever has it. Only for a person who asked for that.
    pub fn bring_to_front(&self) {
        self.session().send(BringToFront {});
    }

    pub fn watch(self: &Arc<Self>) -> Screencast {
        let mut frames = self.change_uses(|uses| uses.feed.get_or_insert_default().subscribe());
        frames.mark_changed();
        Screencast { screen: Arc::clone(self), frames, last: None }
    }

    pub fn is_watched(&self) -> bool {
        self.uses.lock().feed.is_some()
    }

    pub(super) fn claim_for_video(self: &Arc<Self>) -> VideoClaim {
        self.change_uses(|uses| uses.videos += 1);
        VideoClaim(Arc::clone(self))
    }

    fn change_uses<T>(&self, change: impl FnOnce(&mut Uses) -> T) -> T {
        let mut uses = self.uses.lock();
        let before = uses.screencast();
        let given = change(&mut uses);
        let after = uses.screencast();
        if after != before {
            if before.is_some() {
                self.session().send(StopScreencast {});
            }
            match after {
                Some(Frames::Sent) => self.session().send(StartScreencast::with_frames(QUALITY, MAX_SIDE)),
                Some(Frames::OnlyDrawn) => self.session().send(StartScreencast::without_frames()),
                None => {}
            }
        }
        given
    }

    /// What a watcher gets in place of a screencast.
    async fn next_frame_during_video(&self) -> Option<Arc<ScreencastFrame>> {
        sleep(PICTURE_INTERVAL).await;
        if self.uses.lock().videos == 0 {
            return None;
        }
        let (width, height) = self.view_size().await.ok()?;
        Some(Arc::new(ScreencastFrame { jpeg: self.picture().await?, width: width.into(), height: height.into() }))
    }

    pub(super) fn receive(&self, frame: cdp::page::ScreencastFrame) {
        self.session().send(AckScreencastFrame { session_id: frame.session_id });
        if let Some(feed) = &self.uses.lock().feed {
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
            let frame = tokio::select! {
                changed = self.frames.changed() => changed.ok().map(|()| self.frames.borrow_and_update().clone())?,
                frame = self.screen.next_frame_during_video() => frame,
                () = liveness.changes().until_true(|| liveness.has_ended()) => return None,
            };
            if frame.is_some() && frame != self.last {
                self.last.clone_from(&frame);
                return frame;
            }
        }
    }
}

impl Drop for Screencast {
    fn drop(&mut self) {
        self.screen.change_uses(|uses| uses.feed.take_if(|feed| feed.receiver_count() == 1));
    }
}

impl Drop for VideoClaim {
    fn drop(&mut self) {
        self.0.change_uses(|uses| uses.videos -= 1);
    }
}

#[derive(PartialEq)]
enum Frames {
    Sent,
    OnlyDrawn,
}

impl Uses {
    /// A video keeps the tab drawing too.
    fn screencast(&self) -> Option<Frames> {
        match self {
            Self { videos: 1.., .. } => None,
            Self { feed: Some(_), .. } => Some(Frames::Sent),
            Self { keeps_drawing, .. } => keeps_drawing.then_some(Frames::OnlyDrawn),
        }
    }
}
