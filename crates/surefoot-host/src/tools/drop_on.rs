//! browser_drop.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_browser::Purpose;
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::tool::{Definition, Tool, ToolKind, bundles};

use crate::action::context::ActionContext;
use crate::action::handlers::ActionHandler;
use crate::action::submit::Submit;
use crate::result::explain::invalid;
use crate::services::{targets, uploads};

const MAX_DROPPED: usize = 100;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct DropOn {
    /// The drop zone.
    pub target: String,
    /// Files in the project's folder.
    #[serde(default)]
    pub paths: Vec<String>,
    /// Texts by media type, such as {"text/plain": "Hello"}.
    #[serde(default)]
    pub data: BTreeMap<String, String>,
}

impl Tool for DropOn {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::MOVE),
        command: Some("drop"),
        positionals: &["target", "paths"],
        examples: &["drop '#zone' report.pdf"],
        is_playwright_default: true,
        targets: &["target"],
        private_names: &["text"],
        ..Definition::new::<Self>("browser_drop", ToolKind::Input, "Drop files, or data by media type, on an element.")
    };
}

impl ActionHandler for DropOn {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        if !(1..=MAX_DROPPED).contains(&(self.paths.len() + self.data.len())) {
            return Err(invalid(format!("give paths or data, with at most {MAX_DROPPED} entries in all.")));
        }
        let mut paths = Vec::new();
        let mut names = Vec::new();
        for given in &self.paths {
            let path = uploads::uploadable(given, cx.call.settings, &cx.call.state.home)?;
            let bytes = path.metadata().map(|metadata| metadata.len()).unwrap_or_default();
            names.push(format!("{} ({bytes} bytes)", path.file_name().unwrap_or_default().display()));
            paths.push(path.display().to_string());
        }
        names.extend(self.data.keys().cloned());
        let texts: Vec<(&str, &str)> = self.data.iter().map(|(kind, text)| (kind.as_str(), text.as_str())).collect();
        let encoder = cx.tab.encoder();
        let names = names.join(", ");

        let target = targets::resolve(cx.tab, &self.target).await?;
        let zone = cx.ready(target, Purpose::Hover).await?.control.clone();
        cx.describe_on(&format!("drop {} on", encoder.quote(&clip(&names, 200))), &zone.line);
        let data = encoder.redact(&format!("{texts:?}")).into_owned();
        let identity = vec![zone.origin.as_str(), "drop", &zone.identity, &names, &data];
        let permit =
            cx.begin_submit(Submit { identity, is_upload: !paths.is_empty(), ..Submit::with(&zone, &[]) }).await?;
        let mut action = cx.ready(target, Purpose::Hover).await?;
        let is_taken = cx.send(action.drop_from_outside(&paths, &texts, &permit)).await?;
        cx.settle(action).await;
        if is_taken == Some(false) {
            cx.reset_has_sent(false);
            return Err(ToolError::refused(
                Code::WrongControl,
                "it does not accept that drop. Name the drop zone itself, or use browser_file_upload.",
            ));
        }
        Ok(())
    }
}
