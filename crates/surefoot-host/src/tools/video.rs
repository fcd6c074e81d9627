//! browser_start_video and browser_stop_video.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_browser::{VideoFormat, VideoState};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::tool::{Behavior, Definition, StepRole, TabRequirement, Tool, ToolKind, bundles};

use super::Handler;
use super::common::output_file;
use crate::action::call::Call;
use crate::action::handlers::ReadHandler;
use crate::result::ToolResult;
use crate::result::explain::invalid;
use crate::services::videos;
use crate::state::tab::Tab;

const SIDE_PIXELS: std::ops::RangeInclusive<u32> = 16..=4096;
const RATES: std::ops::RangeInclusive<u32> = 1..=60;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct StartVideo {
    /// A file in the project, ending in .mp4. Default: a new one in the output folder.
    pub filename: Option<String>,
    /// The picture is scaled down to fit this. Default: the tab's size.
    pub size: Option<VideoSize>,
    /// Frames a second, from 1 to 60. Default: 25.
    pub fps: Option<u32>,
    /// Has no effect: a video shows no pointer.
    #[serde(default)]
    pub cursor: bool,
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
pub struct VideoSize {
    /// Pixels, from 16 to 4,096.
    pub width: u32,
    /// Pixels, from 16 to 4,096.
    pub height: u32,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct StopVideo {}

impl Tool for StartVideo {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::DEVTOOLS),
        command: Some("start-video"),
        positionals: &["filename"],
        examples: &["start-video checkout.mp4"],
        step_role: StepRole::NoStep,
        ..Definition::new::<Self>("browser_start_video", ToolKind::Read, "Start a video of the tab.")
    };

    fn behavior(&self) -> Behavior {
        Behavior { tab: TabRequirement::Any, ..Behavior::default() }
    }
}

impl Tool for StopVideo {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::DEVTOOLS),
        command: Some("stop-video"),
        examples: &["stop-video"],
        ..Definition::new::<Self>("browser_stop_video", ToolKind::HostRead, "Stop the video, and name its file.")
    };
}

impl ReadHandler for StartVideo {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        let format = self.format()?;
        if call.session.videos.lock().asked.is_some() {
            return Err(ToolError::refused(Code::NotAllowed, "a video is being made. browser_stop_video ends it."));
        }
        // Playwright's videos are WebM, and prompts name their files so.
        let name = self.filename.as_deref().map(Path::new).map(|name| match name.extension() {
            Some(ending) if !ending.eq_ignore_ascii_case("webm") => name.to_owned(),
            _ => name.with_extension("mp4"),
        });
        let path = name.map(|name| output_file::with_ending(call, &name.to_string_lossy(), &["mp4"])).transpose()?;
        tab.page.check().map_err(|error| tab.explain(&error))?;
        let recording = videos::start(tab, call, path, format)?;
        if let Err(error) = recording.started().await {
            call.session.videos.lock().recordings.retain(|(_, listed)| listed.path != recording.path);
            return Err(videos::explain(&error));
        }
        call.session.videos.lock().asked = Some(format);
        let mut result =
            ToolResult::saying(call.tool(), format!("Recording {}. browser_stop_video names the file.", tab.name()));
        if self.cursor {
            result.note("cursor has no effect: a video shows no pointer.");
        }
        Ok(result)
    }
}

impl StartVideo {
    fn format(&self) -> Result<VideoFormat, ToolError> {
        let size = self.size.map(|VideoSize { width, height }| (width, height));
        if size.is_some_and(|(width, height)| !SIDE_PIXELS.contains(&width) || !SIDE_PIXELS.contains(&height)) {
            return Err(invalid("size's width and height must be from 16 to 4,096."));
        }
        let frames_per_second = self.fps.unwrap_or(videos::FRAMES_PER_SECOND);
        if !RATES.contains(&frames_per_second) {
            return Err(invalid("fps must be from 1 to 60."));
        }
        Ok(VideoFormat { size, frames_per_second })
    }
}

impl Handler for StopVideo {
    async fn run(&self, call: &Call<'_>) -> Result<ToolResult, ToolError> {
        let ended = videos::finish(call.session).await;
        let mut result = ToolResult::read(call.tool(), "video");
        match ended.as_slice() {
            [] => {
                return Err(ToolError::refused(
                    Code::NotFound,
                    "no video is being made. browser_start_video starts one.",
                ));
            }
            [(_, VideoState::Failed(error))] => return Err(videos::explain(error)),
            _ => {}
        }
        let saved = ended.iter().find(|(_, state)| !matches!(state, VideoState::Failed(_)));
        result.receipt.evidence.file = saved.map(|(path, _)| path.display().to_string());
        let lines = ended.iter().map(|(path, state)| videos::line(path, state, call.settings));
        output_file::list_within(call.budget, &mut result, lines, "they are in the output folder");
        Ok(result)
    }
}
