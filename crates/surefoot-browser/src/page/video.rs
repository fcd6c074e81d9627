//! Records a tab as a video. The browser encodes it, and we copy its stream to a file as that grows.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::io::AsyncWriteExt;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use super::screen::Screen;
use super::scripts::Scripts;
use crate::cdp::Session;
use crate::cdp::network::{CloseStream, ReadStream};
use crate::cdp::page::{StartRecording, StopRecording};
use crate::script::methods;
use crate::{Error, ProtocolError, ProtocolErrorKind};

pub const MAX_VIDEO_BYTES: u64 = 256 << 20;
pub const MAX_VIDEO_TIME: Duration = Duration::from_secs(60 * 60);
const COPY_EVERY: Duration = Duration::from_secs(1);
const DRAWING_TIME: Duration = Duration::from_secs(1);
/// How long a video shows the page as it is at the end.
const LAST_LOOK: Duration = Duration::from_millis(300);
const CHUNK_BYTES: usize = 1 << 20;
const STOPPING_TIME: Duration = Duration::from_secs(10);

pub struct Video {
    scripts: Arc<Scripts>,
    screen: Arc<Screen>,
    latest: Mutex<Option<Arc<VideoRecording>>>,
}

#[derive(Debug, Clone, Copy)]
pub struct VideoFormat {
    /// The picture is scaled down to fit. `None` keeps the tab's size.
    pub size: Option<(u32, u32)>,
    pub frames_per_second: u32,
}

pub struct VideoRecording {
    pub path: PathBuf,
    began: Instant,
    stop: CancellationToken,
    state: watch::Sender<VideoState>,
}

#[derive(Debug, Clone)]
pub enum VideoState {
    Starting,
    Running,
    Saved {
        length: Duration,
        bytes: u64,
        cut_by: Option<VideoCut>,
    },
    /// There is no file.
    Failed(VideoError),
}

/// Why a video ended before it was stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VideoCut {
    Limit,
    /// Its last few seconds are lost.
    TabLost,
}

#[derive(Debug, Clone)]
pub enum VideoError {
    /// The browser is too old.
    Unsupported,
    Browser(Error),
    File(String),
}

impl Video {
    pub(super) fn new(scripts: &Arc<Scripts>, screen: &Arc<Screen>) -> Self {
        Self { scripts: Arc::clone(scripts), screen: Arc::clone(screen), latest: Mutex::default() }
    }

    /// The one that is under way.
    pub fn recording(&self) -> Option<Arc<VideoRecording>> {
        self.latest.lock().clone().filter(|recording| !recording.has_ended())
    }

    /// Starts ahead of whatever is sent next, unless an earlier video has to be finished first. `file` is the new, empty file at `path`.
    pub fn start(&self, path: PathBuf, file: std::fs::File, format: VideoFormat) -> Arc<VideoRecording> {
        let (max_width, max_height) = format.size.unzip();
        let command = StartRecording { frame_rate: format.frames_per_second, max_width, max_height };
        let session = self.scripts.frames.session.clone();
        let claim = self.screen.claim_for_video();
        let started = match self.recording() {
            None => session.call(command).boxed(),
            Some(earlier) => async move {
                earlier.finish().await;
                session.call(command).await
            }
            .boxed(),
        };
        let state = watch::Sender::new(VideoState::Starting);
        let recording = Arc::new(VideoRecording { path, began: Instant::now(), stop: CancellationToken::new(), state });
        *self.latest.lock() = Some(Arc::clone(&recording));

        let (scripts, own) = (Arc::clone(&self.scripts), Arc::clone(&recording));
        tokio::spawn(async move {
            let ending = match started.await {
                Ok(started) => {
                    own.state.send_replace(VideoState::Running);
                    let session = scripts.frames.session.clone();
                    let mut copy = StreamCopy { session, handle: started.stream, file: file.into(), bytes: 0 };
                    copy.until_end(&own, &scripts, format.frames_per_second).await
                }
                Err(Error::Protocol(ProtocolError { kind: ProtocolErrorKind::UnknownMethod, .. })) => {
                    Err(VideoError::Unsupported)
                }
                Err(error) => Err(VideoError::Browser(error)),
            };
            drop(claim);
            if ending.is_err() {
                _ = std::fs::remove_file(&own.path);
            }
            own.state.send_replace(ending.unwrap_or_else(VideoState::Failed));
        });
        recording
    }

    /// The browser keeps the last few seconds to itself until it is told to stop, so this comes before a tab closes.
    pub async fn finish(&self) {
        if let Some(recording) = self.recording() {
            recording.finish().await;
        }
    }
}

impl VideoRecording {
    /// How far into the video the present moment is.
    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    pub async fn started(&self) -> Result<(), VideoError> {
        match self.reach(|state| !matches!(state, VideoState::Starting)).await {
            VideoState::Failed(error) => Err(error),
            _ => Ok(()),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.state.borrow().has_ended()
    }

    pub fn stop(&self) {
        self.stop.cancel();
    }

    /// Stops it, and gives how it ended. It is still running if the browser takes too long.
    pub async fn finish(&self) -> VideoState {
        self.stop();
        self.reach(VideoState::has_ended).await
    }

    async fn reach(&self, is_reached: impl FnMut(&VideoState) -> bool) -> VideoState {
        let mut state = self.state.subscribe();
        _ = timeout(STOPPING_TIME, async { state.wait_for(is_reached).await.is_ok() }).await;
        self.state.borrow().clone()
    }
}

impl VideoState {
    fn has_ended(&self) -> bool {
        matches!(self, Self::Saved { .. } | Self::Failed(_))
    }
}

struct StreamCopy {
    session: Session,
    handle: String,
    file: tokio::fs::File,
    bytes: u64,
}

impl StreamCopy {
    async fn until_end(
        &mut self,
        recording: &VideoRecording,
        scripts: &Scripts,
        frames_per_second: u32,
    ) -> Result<VideoState, VideoError> {
        let mut cut_by = None;
        let mut copied = Ok(());
        while copied.is_ok() && cut_by.is_none() && timeout(COPY_EVERY, recording.stop.cancelled()).await.is_err() {
            copied = self.catch_up().await;
            cut_by =
                (self.bytes >= MAX_VIDEO_BYTES || recording.elapsed() >= MAX_VIDEO_TIME).then_some(VideoCut::Limit);
        }
        // A change reaches the encoder only a few frames after the page has made it.
        _ = timeout(DRAWING_TIME, scripts.ask_top(&methods::is_drawn())).await;
        tokio::time::sleep(LAST_LOOK + Duration::from_secs(1) / frames_per_second.max(1)).await;
        let length = recording.elapsed();
        let stopped = self.session.run(StopRecording {}).await.map_err(VideoError::Browser);
        let ended = match copied.and(stopped) {
            Ok(()) => self.catch_up().await,
            failed => failed,
        };
        self.session.send(CloseStream { handle: self.handle.clone() });
        match ended {
            Ok(()) => Ok(VideoState::Saved { length, bytes: self.bytes, cut_by }),
            // The file is made of whole fragments, so what it has by now plays.
            Err(VideoError::Browser(_)) if scripts.liveness.is_dead() && self.has_pictures() => {
                Ok(VideoState::Saved { length, bytes: self.bytes, cut_by: Some(VideoCut::TabLost) })
            }
            Err(error) => Err(error),
        }
    }

    /// The stream says that it has ended whenever it has nothing more for now.
    async fn catch_up(&mut self) -> Result<(), VideoError> {
        let failed = |error: std::io::Error| VideoError::File(error.to_string());
        loop {
            let read = self.session.call(ReadStream { handle: self.handle.clone(), size: CHUNK_BYTES });
            let bytes = read.await.map_err(VideoError::Browser)?.into_bytes();
            if bytes.is_empty() {
                return Ok(());
            }
            self.file.write_all(&bytes).await.map_err(failed)?;
            self.file.flush().await.map_err(failed)?;
            self.bytes += bytes.len() as u64;
        }
    }

    /// Until the first fragment, the file has only a header of a few dozen bytes.
    fn has_pictures(&self) -> bool {
        self.bytes > 100
    }
}
