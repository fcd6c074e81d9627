//! Operations on the window around a page: its size, its media, printing it and closing it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bundles::{CONFIG, PDF, WINDOW};
use super::{Definition, Kind};

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Resize {
    /// CSS pixels, from 1 to 10,000.
    pub width: f64,
    /// CSS pixels, from 1 to 10,000.
    pub height: f64,
}

impl Resize {
    pub const DEFINITION: Definition = Definition::bundled(&WINDOW, Kind::Act, "browser_resize", "Set the tab's size.")
        .with_command("resize", &["width", "height"], &["resize 390 844"]);
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EmulateMedia {
    /// prefers-color-scheme.
    pub color_scheme: Option<ColorScheme>,
    /// prefers-reduced-motion.
    pub reduced_motion: Option<ReducedMotion>,
    /// forced-colors.
    pub forced_colors: Option<ForcedColors>,
    /// prefers-contrast.
    pub contrast: Option<Contrast>,
    /// The media type.
    pub media: Option<MediaType>,
}

macro_rules! media_values {
    ($($name:ident: $($value:ident)*;)*) => {$(
        #[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        pub enum $name {
            $($value,)*
            Default,
        }
    )*};
}

media_values! {
    ColorScheme: Light Dark;
    ReducedMotion: Reduce NoPreference;
    ForcedColors: Active None;
    Contrast: More NoPreference;
    MediaType: Screen Print;
}

impl EmulateMedia {
    pub const DEFINITION: Definition = Definition::bundled(
        &WINDOW,
        Kind::Act,
        "browser_emulate_media",
        "Set media features. What is left out stays; default clears one.",
    )
    .with_command("emulate-media", &[], &["emulate-media --color-scheme dark", "emulate-media --media default"]);

    /// What was given, under its name in CSS. An empty value clears it.
    pub fn features(&self) -> Vec<(&'static str, String)> {
        let given = [
            ("prefers-color-scheme", serde_json::json!(self.color_scheme)),
            ("prefers-reduced-motion", serde_json::json!(self.reduced_motion)),
            ("forced-colors", serde_json::json!(self.forced_colors)),
            ("prefers-contrast", serde_json::json!(self.contrast)),
            ("media", serde_json::json!(self.media)),
        ];
        given.iter().filter_map(|(name, value)| Some((*name, value.as_str()?.replace("default", "")))).collect()
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Close {}

impl Close {
    pub const DEFINITION: Definition =
        Definition::bundled(&WINDOW, Kind::Act, "browser_close", "Close all of this client's tabs.").with_command(
            "close",
            &[],
            &["close"],
        );
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct SavePdf {
    /// A file in the project, ending in .pdf. Default: a new one in the output folder.
    pub filename: Option<String>,
}

impl SavePdf {
    pub const DEFINITION: Definition =
        Definition::bundled(&PDF, Kind::Read, "browser_pdf_save", "Print to a PDF file.").with_command(
            "pdf",
            &["filename"],
            &["pdf invoice.pdf"],
        );
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct GetConfig {}

impl GetConfig {
    pub const DEFINITION: Definition =
        Definition::bundled(&CONFIG, Kind::HostRead, "browser_get_config", "The settings in effect, without secrets.");
}
