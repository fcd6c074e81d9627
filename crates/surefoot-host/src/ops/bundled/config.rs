//! browser_get_config.

use serde_json::Value;
use surefoot_core::encode::Encoder;

use crate::call::Call;
use crate::draft::{Draft, Section};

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

pub fn show(call: &Call) -> Draft {
    let mut settings = serde_json::to_value(call.settings).unwrap_or_default();
    settings.as_object_mut().map(|settings| settings.shift_remove("environment"));
    let settings = without_secrets(settings);
    let mut draft = Draft::read(call.tool(), "settings");
    draft.add(Section::Result, Encoder::default().json(&settings));
    draft.witness("value", settings);
    draft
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
