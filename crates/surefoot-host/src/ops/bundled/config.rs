//! browser_get_config.

use serde_json::Value;
use surefoot_core::encode::Encoder;

use crate::call::Call;
use crate::draft::{Draft, Section};

/// The settings whose texts are shown. Any other text may be a password or hold one, as a proxy's address can.
const PLAIN: &[&str] = &[
    "workspace",
    "project",
    "profile",
    "executable_path",
    "evaluate",
    "output_dir",
    "caps",
    "reads",
    "allowed_origins",
    "blocked_origins",
    "tools",
    "test_id_attribute",
    "console_level",
    "snapshot_mode",
    "image_responses",
];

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
        Value::String(_) => "(set)".into(),
        Value::Array(items) => items.into_iter().map(without_secrets).collect(),
        Value::Object(fields) => {
            let show = |(name, value): (String, Value)| {
                (name.replace('_', "-"), if PLAIN.contains(&name.as_str()) { value } else { without_secrets(value) })
            };
            fields.into_iter().map(show).collect()
        }
        plain => plain,
    }
}
