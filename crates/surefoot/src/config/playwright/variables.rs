//! The `PLAYWRIGHT_MCP_*` variables. Most are named after their flag.

use std::path::Path;

use anyhow::{Result, anyhow};
use surefoot_core::suggest;

use crate::config::Entry;
use crate::config::table::{Given, InProject, SETTINGS, Setting, Shape};

const PREFIX: &str = "PLAYWRIGHT_MCP_";
const RENAMED: &[(&str, &str)] = &[
    ("CDP_HEADERS", "cdp-header"),
    ("REMOTE_HEADERS", "remote-header"),
    ("SECRETS_FILE", "secrets"),
    ("WEBMCP", "no-webmcp"),
];
const MOOT: &[(&str, &str)] = &[
    ("EXTENSION_TOKEN", "it is for Playwright's extension"),
    ("PING_TIMEOUT_MS", "surefoot does not ping its clients"),
];

/// `--port` is no setting, since only the server takes it.
const PORT: &Setting = &Setting {
    name: "port",
    shape: Shape::One("PORT"),
    help: "",
    in_project: InProject::Refused,
    apply: super::keys::port,
};

/// An empty variable counts as unset. One that is unknown may be for another version, and so is only noted.
pub fn read(notes: &mut Vec<String>) -> Result<Vec<Entry>> {
    let settings = || SETTINGS.with_foreign().chain([PORT]);
    let spelling = |setting: &Setting| setting.name.to_uppercase().replace('-', "_");
    let mut given: Vec<_> = std::env::vars_os().filter(|(_, value)| !value.is_empty()).collect();
    given.sort();
    let mut entries = Vec::new();
    for (origin, value) in given {
        let Some((origin, name)) = origin.to_str().and_then(|whole| Some((whole, whole.strip_prefix(PREFIX)?))) else {
            continue;
        };
        let renamed = RENAMED.iter().find(|(variable, _)| *variable == name).map(|(_, flag)| *flag);
        let Some(setting) = settings().find(|setting| Some(setting.name) == renamed || spelling(setting) == name)
        else {
            let known: Vec<String> =
                settings().map(spelling).chain(RENAMED.iter().map(|(own, _)| (*own).into())).collect();
            let likely = suggest::closest(name, known.iter().map(String::as_str));
            let why = match MOOT.iter().find(|(variable, _)| *variable == name) {
                Some((_, why)) => format!("{why}."),
                None => format!(
                    "it is unknown.{}",
                    likely.map(|own| format!(" Did you mean {PREFIX}{own}?")).unwrap_or_default()
                ),
            };
            notes.push(format!("{origin} has no effect: {why}"));
            continue;
        };
        let mut values = setting.split(value.into_string().map_err(|_| anyhow!("{origin} must be Unicode."))?);
        if name == "WEBMCP" {
            let is_on = Given { values: &values, base: Path::new("") }.switch();
            values = vec![(!is_on.map_err(|problem| anyhow!("{origin} {problem}."))?).to_string()];
        }
        entries.push(Entry { setting, values, origin: origin.to_owned() });
    }
    Ok(entries)
}
