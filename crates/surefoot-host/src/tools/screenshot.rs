//! browser_take_screenshot.

use std::path::Path;

use base64::Engine;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::settings::ImageResponses;
use surefoot_core::tool::values::{ImageType, Scale};
use surefoot_core::tool::{Definition, Tool, ToolKind};

use super::common::output_file;
use crate::action::call::Call;
use crate::action::handlers::ReadHandler;
use crate::result::ToolResult;
use crate::result::explain::invalid;
use crate::services::{files, targets};
use crate::state::tab::Tab;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Screenshot {
    /// Only this element.
    pub target: Option<String>,
    /// The whole page, not only what is in view.
    #[serde(default)]
    pub full_page: bool,
    /// Default: from the file name, else png.
    #[serde(rename = "type")]
    pub image_type: Option<ImageType>,
    /// Save to this file in the project, and leave the picture out of the reply.
    pub filename: Option<String>,
    /// The file's pixels: css, the default, or the device's own.
    pub scale: Option<Scale>,
}

impl Tool for Screenshot {
    const DEFINITION: Definition = Definition {
        command: Some("screenshot"),
        positionals: &["target"],
        examples: &["screenshot", "screenshot --full-page --filename page.png"],
        rare_arguments: &["scale"],
        targets: &["target"],
        normalize,
        ..Definition::new::<Self>("browser_take_screenshot", ToolKind::Read, "Take a picture.")
    };
}

impl ReadHandler for Screenshot {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        let named = self
            .filename
            .as_deref()
            .map(|name| output_file::with_ending(call, name, &["png", "jpg", "jpeg", "webp"]))
            .transpose()?;
        // The ending keeps a picture from replacing a file of another kind.
        let by_name = named
            .as_deref()
            .map(|path| type_of(path).ok_or_else(|| invalid("filename must end in .png, .jpg, .jpeg or .webp.")))
            .transpose()?;
        let kind = self.image_type.or(by_name).unwrap_or(ImageType::Png);
        let target = targets::resolve_optional(tab, self.target.as_deref()).await?;
        if target.is_some() && self.full_page {
            return Err(invalid("give target or fullPage, not both."));
        }
        let is_inline = named.is_none() && call.settings.image_responses != ImageResponses::Omit;
        let capture =
            tab.page.screenshot(target, self.full_page, kind, self.scale.unwrap_or_default(), is_inline).await;
        let capture = capture.map_err(|error| tab.explain(&error))?;

        let is_named = named.is_some();
        let path = named.unwrap_or_else(|| files::unnamed(call.settings, "page", kind.as_str()));
        let shown = files::shown(&path, call.settings);
        let bytes = base64::engine::general_purpose::STANDARD.decode(&capture.original.base64).unwrap_or_default();
        let (width, height) = capture.size;
        let mut result = ToolResult::read(call.tool(), format!("screenshot of {width}x{height} px"));
        match output_file::store(call.settings, &path, &bytes) {
            Ok(()) => {
                result.print(format!(
                    "- [Screenshot, {width}x{} px]({})",
                    capture.original_height,
                    tab.encoder().inline(&shown)
                ));
                result.receipt.evidence.file = Some(path.display().to_string());
            }
            Err(error) if is_named => {
                return Err(ToolError::failed(
                    Code::FileError,
                    format!("{shown:?} could not be written: {error}. Name another file."),
                ));
            }
            Err(error) => result.note(format!("No file was kept: {error}. See --output-dir.")),
        }
        if capture.hidden_height > 0 {
            result.note(format!(
                "The picture leaves out {} px that scroll inside the page. browser_scroll brings them into view.",
                capture.hidden_height
            ));
        }
        if let Some(image) = capture.inline {
            if capture.inline_scale < 1.0 || capture.inline_height < height {
                let part = if capture.inline_height < height {
                    format!("the top {} of {height} px", capture.inline_height)
                } else {
                    "all of it".into()
                };
                result.note(format!(
                    "The picture here shows {part}, at scale {:.2}. For detail, scroll or give a target.",
                    capture.inline_scale
                ));
            }
            result.images.push(image);
        }
        Ok(result)
    }
}

fn type_of(path: &Path) -> Option<ImageType> {
    match path.extension()?.to_str()?.to_lowercase().as_str() {
        "png" => Some(ImageType::Png),
        "jpg" | "jpeg" => Some(ImageType::Jpeg),
        "webp" => Some(ImageType::Webp),
        _ => None,
    }
}

/// Models still write `raw`, from earlier versions of Playwright MCP.
fn normalize(arguments: &mut Map<String, Value>) {
    if let Some(is_raw) = arguments.get("raw").and_then(Value::as_bool) {
        arguments.shift_remove("raw");
        arguments.entry("type").or_insert(if is_raw { "png" } else { "jpeg" }.into());
    }
}
