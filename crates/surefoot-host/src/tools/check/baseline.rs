//! The saved picture that a check compares the page with.

use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use surefoot_browser::{Check, Difference, Rectangle};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::receipt::Image;
use surefoot_core::settings::ImageResponses;

use crate::action::call::Call;
use crate::result::ToolResult;
use crate::result::explain::invalid;
use crate::services::files;
use crate::state::tab::Tab;
use crate::support::disk;
use crate::tools::common::output_file;
use crate::tools::common::subjects::Naming;

const MAX_BYTES: u64 = 32 << 20;
const MAX_SIDE: u32 = 16_384;
const MAX_PIXELS: u32 = 64_000_000;
/// A PNG's signature, and the start of the header that follows it.
const PNG_START: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";
const MAX_INLINE_BASE64: usize = 900_000;

pub enum Baseline {
    New(PathBuf),
    Saved { png: Vec<u8>, size: (u32, u32) },
}

pub enum Compared {
    /// The page's picture is to be the baseline.
    First {
        path: PathBuf,
        base64: String,
    },
    Again {
        difference: Difference,
        is_whole: bool,
    },
}

impl Baseline {
    pub fn open(call: &Call, name: &str) -> Result<Self, ToolError> {
        let path = files::within_project(name, call.settings, &call.state.home)?;
        if !path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("png")) {
            return Err(invalid("baseline must name a file that ends in .png."));
        }
        if !path.exists() {
            return output_file::with_ending(call, name, &["png"]).map(Self::New);
        }
        let png = disk::read_bounded(&path, MAX_BYTES).map_err(|why| ToolError::refused(Code::FileError, why))?;
        match size_of_png(&png).ok_or_else(no_picture)? {
            (width, height) if width.max(height) > MAX_SIDE || width * height > MAX_PIXELS => Err(invalid(
                "the baseline is over 16,384 px a side, or 64 million px in all. Name a new file to save a new one.",
            )),
            size => Ok(Self::Saved { png, size }),
        }
    }

    pub async fn compare(self, check: &mut Check<'_>, tab: &Tab) -> Result<Compared, ToolError> {
        let explain = |error| tab.explain(&error);
        match self {
            Self::New(path) => Ok(Compared::First { path, base64: check.picture(true).await.map_err(explain)?.0 }),
            Self::Saved { png, size } => {
                // A screenshot is of what is in view, unless it is asked for more.
                let is_whole = size != check.size;
                let difference = check.compare(&STANDARD.encode(png), is_whole).await.map_err(explain)?;
                Ok(Compared::Again { difference: difference.ok_or_else(no_picture)?, is_whole })
            }
        }
    }
}

impl Compared {
    pub fn tell(self, call: &Call, naming: Naming, result: &mut ToolResult) -> Result<(), ToolError> {
        let write = |path: &PathBuf, title: &str, base64: &str, result: &mut ToolResult| {
            output_file::write(call.settings, path, title, &STANDARD.decode(base64).unwrap_or_default(), result)
        };
        let (Difference { size_before, size, regions, count, picture }, is_whole) = match self {
            Self::Again { difference, is_whole } => (difference, is_whole),
            Self::First { path, base64 } => {
                result.print("Baseline: there was none, so nothing was compared. The page's picture is now saved.");
                return write(&path, "Baseline", &base64, result);
            }
        };
        result.receipt.evidence.changed_regions = Some(count);
        let scope = match is_whole {
            true if size.1 >= MAX_SIDE => "the page's top 16,384 px",
            true => "the page",
            false => "what is in view",
        };
        result.print(match count {
            0 => format!("Baseline: no region of {scope} has changed."),
            1 => format!("Baseline: 1 region of {scope} has changed."),
            _ if count > regions.len() => format!("Baseline: {count} regions of {scope} have changed. The largest:"),
            _ => format!("Baseline: {count} regions of {scope} have changed."),
        });
        if count > 0 && size != size_before {
            result.note(format!("it was {}x{} px, and is {}x{}", size_before.0, size_before.1, size.0, size.1));
        }
        for region in &regions {
            let Rectangle { x, y, width, height } = region.area;
            result.note(format!("{width}x{height} at {x},{y}: {}", naming.subject(&region.subject)));
        }
        let Some(base64) = picture else { return Ok(()) };
        write(&files::unnamed(call.settings, "difference", "png"), "The difference, in red", &base64, result)?;
        if call.settings.image_responses != ImageResponses::Omit && base64.len() <= MAX_INLINE_BASE64 {
            result.images.push(Image { mime_type: "image/png".into(), base64 });
        }
        Ok(())
    }
}

fn size_of_png(bytes: &[u8]) -> Option<(u32, u32)> {
    let (width, rest) = bytes.strip_prefix(PNG_START)?.split_first_chunk()?;
    Some((u32::from_be_bytes(*width), u32::from_be_bytes(*rest.first_chunk()?)))
}

fn no_picture() -> ToolError {
    invalid("the baseline is damaged, or is not a PNG picture. Name a new file to save a new one.")
}
