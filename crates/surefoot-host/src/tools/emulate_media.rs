//! browser_emulate_media.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use surefoot_core::error::ToolError;
use surefoot_core::tool::{Behavior, Definition, TabRequirement, Tool, ToolKind, bundles};

use crate::action::context::ActionContext;
use crate::action::handlers::ActionHandler;
use crate::result::explain::invalid;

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

impl Tool for EmulateMedia {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::WINDOW),
        command: Some("emulate-media"),
        examples: &["emulate-media --color-scheme dark", "emulate-media --media default"],
        is_playwright_default: true,
        normalize,
        ..Definition::new::<Self>(
            "browser_emulate_media",
            ToolKind::Act,
            "Set media features. What is left out stays; default clears one.",
        )
    };

    fn behavior(&self) -> Behavior {
        Behavior { tab: TabRequirement::Any, ..Behavior::default() }
    }
}

impl ActionHandler for EmulateMedia {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let features = self.features();
        if features.is_empty() {
            return Err(invalid("give colorScheme, reducedMotion, forcedColors, contrast or media."));
        }
        let show =
            |(name, value): &(&str, String)| format!("{name}: {}", if value.is_empty() { "default" } else { value });
        cx.describe(format!("emulate {}", features.iter().map(show).collect::<Vec<_>>().join(", ")));
        let mut action = cx.input_lock.prepare_page(None, &cx.traffic).await.map_err(|error| cx.explain(&error))?;
        cx.send(action.emulate_media(features)).await?;
        cx.settle(action).await;
        Ok(())
    }
}

impl EmulateMedia {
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

/// Null clears a feature. In every other tool it is the same as leaving an argument out.
fn normalize(arguments: &mut Map<String, Value>) {
    for feature in ["colorScheme", "reducedMotion", "forcedColors", "contrast", "media"] {
        if let Some(value @ Value::Null) = arguments.get_mut(feature) {
            *value = "default".into();
        }
    }
}
