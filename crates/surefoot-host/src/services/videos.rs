//! Records the tabs that a client acts in, while it wants videos. Each tab has a file of its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::join_all;
use surefoot_browser::{
    MAX_VIDEO_BYTES, MAX_VIDEO_TIME, VideoCut, VideoError, VideoFormat, VideoRecording, VideoState,
    create_output_folder,
};
use surefoot_core::encode::Encoder;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::settings::Settings;

use super::files;
use crate::result::explain;
use crate::state::caller::Caller;
use crate::state::session::Session;
use crate::state::tab::Tab;

pub const FRAMES_PER_SECOND: u32 = 25;
/// How many videos a client's list keeps. Older ones that have ended stay on disk.
const MAX_LISTED: usize = 200;

/// For a tab that the client is about to act in. Another client's video of it ends here.
pub fn follow(tab: &Tab, caller: &Caller) {
    let (is_listed, format) = {
        let videos = caller.session.videos.lock();
        let standing = caller
            .settings
            .save_video
            .map(|size| VideoFormat { size: Some(size), frames_per_second: FRAMES_PER_SECOND });
        let is_listed = videos.recordings.iter().any(|(number, _)| *number == tab.page.number);
        if let Some(running) = tab.page.video.recording()
            && !videos.recordings.iter().any(|(_, own)| Arc::ptr_eq(own, &running))
        {
            running.stop();
        }
        (is_listed, videos.asked.or(standing).filter(|_| !videos.is_unsupported))
    };
    let Some(format) = format.filter(|_| !is_listed) else { return };
    let started = start(tab, caller, None, format);
    let session = Arc::clone(caller.session);
    tokio::spawn(async move {
        let error = match started {
            Err(error) => error,
            Ok(recording) => {
                let Err(error) = recording.started().await else { return };
                session.videos.lock().is_unsupported = matches!(error, VideoError::Unsupported);
                explain(&error)
            }
        };
        session.tell(format!("No video is being saved: {}", error.message));
    });
}

/// Without a `path`, the file is a new one in the output folder.
pub fn start(
    tab: &Tab,
    caller: &Caller,
    path: Option<PathBuf>,
    format: VideoFormat,
) -> Result<Arc<VideoRecording>, ToolError> {
    let settings = caller.settings;
    let path = path.unwrap_or_else(|| files::unnamed(settings, &format!("video-{}", tab.name()), "mp4"));
    let file = create(&path, settings).map_err(|error| explain(&VideoError::File(error.to_string())))?;
    let recording = tab.page.video.start(path, file, format);
    let recordings = &mut caller.session.videos.lock().recordings;
    if recordings.len() >= MAX_LISTED
        && let Some(oldest) = recordings.iter().position(|(_, recording)| recording.has_ended())
    {
        recordings.remove(oldest);
    }
    recordings.push((tab.page.number, Arc::clone(&recording)));
    Ok(recording)
}

/// A link in the file's place is replaced, not followed.
fn create(path: &Path, settings: &Settings) -> std::io::Result<std::fs::File> {
    let output = settings.output_folder();
    if path.starts_with(&output) || path.starts_with(files::resolved(&output)) {
        create_output_folder(&output)?;
    }
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    if files::is_output(path, settings) {
        _ = std::fs::remove_file(path);
    }
    std::fs::File::create_new(path)
}

/// Stops all of a client's videos, and gives each one's file and how it ended.
pub async fn finish(session: &Session) -> Vec<(PathBuf, VideoState)> {
    let recordings = {
        let mut videos = session.videos.lock();
        videos.asked = None;
        std::mem::take(&mut videos.recordings)
    };
    let states = join_all(recordings.iter().map(|(_, recording)| recording.finish())).await;
    recordings.iter().map(|(_, recording)| recording.path.clone()).zip(states).collect()
}

/// What to say of a video that has been stopped, as an item of a list.
pub fn line(path: &Path, state: &VideoState, settings: &Settings) -> String {
    let link = |title: &str| format!("- [{title}]({})", Encoder::default().inline(&files::shown(path, settings)));
    match state {
        VideoState::Starting | VideoState::Running => link("Video") + ": the browser has yet to write its end",
        VideoState::Failed(error) => format!("- A video is lost: {}", explain(error).message),
        VideoState::Saved { length, bytes, cut_by } => {
            let link = link(&format!("Video, {:.1} s, {} KB", length.as_secs_f64(), bytes.div_ceil(1000)));
            match cut_by {
                None => link,
                Some(VideoCut::TabLost) => link + ": its tab closed first, so its last seconds are missing",
                Some(VideoCut::Limit) => format!(
                    "{link}: it ended at the limit of {} minutes or {} MiB",
                    MAX_VIDEO_TIME.as_secs() / 60,
                    MAX_VIDEO_BYTES >> 20
                ),
            }
        }
    }
}

pub fn explain(error: &VideoError) -> ToolError {
    match error {
        VideoError::Unsupported => ToolError::refused(
            Code::Unsupported,
            "this browser is too old to record a video. Update it (Chromium 156 can), or use browser_take_screenshot.",
        ),
        VideoError::Browser(error) => explain::browser_error(error, &Encoder::default()),
        VideoError::File(why) => ToolError::failed(
            Code::FileError,
            format!("the video's file could not be written: {why}. Name another file, or see --output-dir."),
        ),
    }
}
