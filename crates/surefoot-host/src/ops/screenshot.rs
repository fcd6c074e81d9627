//! browser_take_screenshot.

use std::path::Path;

use base64::Engine;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::see::{ImageType, Screenshot};
use surefoot_core::settings::ImageResponses;

use super::{invalid, saved, target};
use crate::call::Call;
use crate::draft::{Draft, Section};
use crate::tabs::Tab;
use crate::{explain, files};

pub async fn run(call: &Call<'_>, tab: &Tab, screenshot: &Screenshot) -> Result<Draft, Fault> {
    let named = screenshot
        .filename
        .as_deref()
        .map(|name| saved::with_ending(call, name, &["png", "jpg", "jpeg", "webp"]))
        .transpose()?;
    // The ending keeps a picture from replacing a file of another kind.
    let by_name = named
        .as_deref()
        .map(|path| type_of(path).ok_or_else(|| invalid("filename ends in .png, .jpg, .jpeg or .webp.")))
        .transpose()?;
    let kind = screenshot.image_type.or(by_name).unwrap_or(ImageType::Png);
    let target = target::resolve_optional(tab, screenshot.target.as_deref()).await?;
    if target.is_some() && screenshot.full_page {
        return Err(invalid("give target or fullPage, not both."));
    }
    let is_inline = named.is_none() && call.settings.image_responses != ImageResponses::Omit;
    let capture = tab
        .page
        .screen
        .capture(target, screenshot.full_page, kind, screenshot.scale.unwrap_or_default(), is_inline)
        .await;
    let capture = capture.map_err(|error| explain::fault(&error, &tab.encoder()))?;

    let is_named = named.is_some();
    let path = named.unwrap_or_else(|| saved::unnamed(call, "page", kind.as_str()));
    let shown = files::shown(&path, call.settings);
    let bytes = base64::engine::general_purpose::STANDARD.decode(&capture.original.base64).unwrap_or_default();
    let (width, height) = capture.size;
    let mut draft = Draft::read(call.tool(), format!("screenshot of {width}x{height} px"));
    match saved::store(call, &path, &bytes) {
        Ok(()) => {
            draft.add(
                Section::Result,
                format!("- [Screenshot, {width}x{} px]({})", capture.original_height, tab.encoder().inline(&shown)),
            );
            draft.witness("file", path.display().to_string());
        }
        Err(error) if is_named => {
            return Err(Fault::failed(
                Code::FileError,
                format!("{shown:?} could not be written: {error}. Name another file."),
            ));
        }
        Err(error) => draft.note(format!("No file was kept: {error}. See --output-dir.")),
    }
    if let Some(image) = capture.inline {
        if capture.inline_scale < 1.0 || capture.inline_height < height {
            let part = if capture.inline_height < height {
                format!("the top {} of {height} px", capture.inline_height)
            } else {
                "all of it".into()
            };
            draft.note(format!(
                "The picture here shows {part}, at scale {:.2}. For detail, scroll or give a target.",
                capture.inline_scale
            ));
        }
        draft.images.push(image);
    }
    Ok(draft)
}

fn type_of(path: &Path) -> Option<ImageType> {
    match path.extension()?.to_str()?.to_lowercase().as_str() {
        "png" => Some(ImageType::Png),
        "jpg" | "jpeg" => Some(ImageType::Jpeg),
        "webp" => Some(ImageType::Webp),
        _ => None,
    }
}
