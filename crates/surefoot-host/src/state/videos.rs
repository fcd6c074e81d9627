//! The videos that one client is making.

use std::sync::Arc;

use surefoot_browser::{VideoFormat, VideoRecording};

#[derive(Default)]
pub struct Videos {
    /// Set from `browser_start_video` until `browser_stop_video`.
    pub asked: Option<VideoFormat>,
    /// Each with its tab's number, oldest first. A tab whose video has ended by itself gets no other.
    pub recordings: Vec<(u64, Arc<VideoRecording>)>,
    /// The browser has been found too old, and the client told.
    pub is_unsupported: bool,
}
