//! browser_get_config.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use surefoot_core::encode::Encoder;
use surefoot_core::error::ToolError;
use surefoot_core::tool::{Definition, Tool, ToolKind, bundles};

use super::Handler;
use crate::action::call::Call;
use crate::result::ToolResult;

/// The settings whose texts are shown. Any other text may be a password or hold one, as a proxy's address can.
const PLAIN: &[&str] = &[
    "workspace",
    "files_folder",
    "project",
    "profile",
    "executable_path",
    "evaluate",
    "output_dir",
    "caps",
    "reads",
    "allowed_origins",
    "blocked_origins",
    "approve",
    "tools",
    "test_id_attribute",
    "console_level",
    "snapshot_mode",
    "image_responses",
    "redact_url_params",
    "secret_store",
    "secrets_file",
    "user_data_dir",
    "storage_state",
    "init_scripts",
    "user_agent",
    "locale",
    "timezone",
    "permissions",
    "proxy_server",
    "proxy_bypass",
];
const SET: &str = "(set)";

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct GetConfig {}

impl Tool for GetConfig {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::CONFIG),
        ..Definition::new::<Self>("browser_get_config", ToolKind::HostRead, "The settings in effect, without secrets.")
    };
}

impl Handler for GetConfig {
    async fn run(&self, call: &Call<'_>) -> Result<ToolResult, ToolError> {
        let mut settings = serde_json::to_value(call.settings).unwrap_or_default();
        settings.as_object_mut().map(|settings| settings.shift_remove("environment"));
        let settings = without_secrets(settings);
        let mut result = ToolResult::read(call.tool(), "settings");
        result.print(Encoder::default().json(&settings));
        result.receipt.evidence.value = Some(settings);
        Ok(result)
    }
}

/// Names come out as flags spell them.
fn without_secrets(value: Value) -> Value {
    match value {
        Value::String(_) => SET.into(),
        Value::Array(items) => items.into_iter().map(without_secrets).collect(),
        Value::Object(fields) => {
            let show = |(name, value): (String, Value)| {
                let value = match value {
                    // A header may have any name, a setting's too.
                    Value::Object(headers) if name == "headers" => {
                        headers.into_iter().map(|(name, _)| (name, SET)).collect()
                    }
                    value if PLAIN.contains(&name.as_str()) => value,
                    value => without_secrets(value),
                };
                (name.replace('_', "-"), value)
            };
            fields.into_iter().map(show).collect()
        }
        plain => plain,
    }
}
