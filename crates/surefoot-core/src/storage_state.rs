//! Playwright's storage-state file: a browser's cookies, and the local storage of each origin.
//!
//! The format is Playwright's, so it has no version of ours.

use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize};
use url::Url;

use crate::encode::clip;
use crate::text;

pub const MAX_BYTES: u64 = 32 << 20;
/// The `expires` of a cookie that lasts until the browser closes.
pub const SESSION: f64 = -1.0;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object with cookies and origins")]
pub struct StorageState {
    pub cookies: Vec<StoredCookie>,
    pub origins: Vec<OriginState>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a cookie with name, value and domain")]
pub struct StoredCookie {
    pub name: String,
    pub value: String,
    /// With a dot first, it covers subdomains too.
    pub domain: String,
    #[serde(default = "root_path")]
    pub path: String,
    /// Unix seconds, or [`SESSION`].
    #[serde(default = "session", deserialize_with = "expiry")]
    pub expires: f64,
    #[serde(default)]
    pub http_only: bool,
    #[serde(default)]
    pub secure: bool,
    #[serde(default)]
    pub same_site: SameSite,
    /// The top-level site of a partitioned cookie.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partition_key: Option<String>,
    #[serde(default, rename = "_crHasCrossSiteAncestor", skip_serializing_if = "Option::is_none")]
    pub has_cross_site_ancestor: Option<bool>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SameSite {
    #[serde(alias = "strict")]
    Strict,
    #[default]
    #[serde(alias = "lax")]
    Lax,
    #[serde(alias = "none")]
    None,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object with origin and localStorage")]
pub struct OriginState {
    #[serde(deserialize_with = "origin")]
    pub origin: String,
    #[serde(default)]
    pub local_storage: Vec<Item>,
    /// The Playwright library can save IndexedDB too. It is not restored.
    #[serde(default, rename = "indexedDB", deserialize_with = "has_any", skip_serializing)]
    pub has_databases: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    pub name: String,
    pub value: String,
}

/// Completes "FILE: ...".
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum StateError {
    #[error(transparent)]
    Text(#[from] text::TextError),
    #[error("line {line}: {cause}. A storage state reads like {{\"cookies\": [], \"origins\": []}}.")]
    Shape { line: usize, cause: String },
}

impl StorageState {
    /// Comments and trailing commas are allowed.
    pub fn parse(bytes: &[u8]) -> Result<Self, StateError> {
        let text = text::decode(bytes)?;
        if text.trim_start().starts_with('[') {
            return Err(StateError::Shape { line: 1, cause: "it is a list".into() });
        }
        let parsed: Result<Option<Self>, _> = jsonc_parser::parse_to_serde_value(&text, &Default::default());
        let state = parsed.map_err(|error| {
            let line = error.line_display().max(1);
            let cause = match error.kind() {
                jsonc_parser::errors::ParseErrorKind::Custom(cause) => without_value(cause),
                kind => text::lookalike_in(&text, line).unwrap_or_else(|| kind.to_string()),
            };
            StateError::Shape { line, cause }
        })?;
        state.ok_or(StateError::Shape { line: 1, cause: "it is empty".into() })
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    /// A sentence on what the file holds that will not be restored.
    pub fn left_out(&self) -> Option<String> {
        let origin = &self.origins.iter().find(|origin| origin.has_databases)?.origin;
        Some(format!("IndexedDB data, such as that of {origin}, is not restored. Sign in again if the site asks."))
    }
}

/// `https://example.com` for any address there, and `None` for what is not on the web.
pub fn web_origin(address: &str) -> Option<String> {
    let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    Some(url.origin().ascii_serialization())
}

/// A string in the wrong place may be somebody's login, which no message may repeat.
fn without_value(cause: &str) -> String {
    match cause.strip_prefix("invalid type: string").and_then(|rest| rest.rsplit_once(", expected ")) {
        Some((_, wanted)) => format!("there is a string in place of {}", wanted.replace("f64", "a number")),
        None => clip(cause, 160).replace(char::is_control, " ").replace("unit value", "null"),
    }
}

fn root_path() -> String {
    "/".into()
}

fn session() -> f64 {
    SESSION
}

fn expiry<'de, D: Deserializer<'de>>(given: D) -> Result<f64, D::Error> {
    const YEAR_10000: f64 = 253_402_300_800.0;
    match Option::<f64>::deserialize(given)? {
        None => Ok(SESSION),
        Some(seconds) if seconds < 0.0 => Ok(SESSION),
        Some(seconds) if seconds < YEAR_10000 => Ok(seconds),
        Some(_) => Err(D::Error::custom("expires is in Unix seconds, not milliseconds, or is -1")),
    }
}

fn origin<'de, D: Deserializer<'de>>(given: D) -> Result<String, D::Error> {
    web_origin(&String::deserialize(given)?)
        .ok_or_else(|| D::Error::custom("origin must start with http:// or https://"))
}

fn has_any<'de, D: Deserializer<'de>>(given: D) -> Result<bool, D::Error> {
    Ok(!Vec::<IgnoredAny>::deserialize(given)?.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAVED: &str = r#"{
  // signed in by hand
  "cookies": [{ "name": "sid", "value": "é1", "domain": ".shop.test", "expires": 1900000000, "sameSite": "strict", "size": 5 }],
  "origins": [{ "origin": "https://shop.test/", "localStorage": [{ "name": "cart", "value": "3" },], "indexedDB": [{}] }]
}"#;

    #[test]
    fn a_state_is_read_however_it_was_saved_and_written_as_playwright_reads_it() {
        let state = StorageState::parse(SAVED.as_bytes()).unwrap();
        let marked = format!("\u{feff}{}", SAVED.replace('\n', "\r\n"));
        let wide: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(StorageState::parse(&wide).unwrap(), state);
        assert!(state.left_out().unwrap().contains("https://shop.test"));
        let written: serde_json::Value = serde_json::from_str(&state.to_json()).unwrap();
        let expected = serde_json::json!({
            "cookies": [{
                "name": "sid", "value": "é1", "domain": ".shop.test", "path": "/", "expires": 1900000000.0,
                "httpOnly": false, "secure": false, "sameSite": "Strict",
            }],
            "origins": [{ "origin": "https://shop.test", "localStorage": [{ "name": "cart", "value": "3" }] }],
        });
        assert_eq!(written, expected);
    }

    #[test]
    fn a_broken_state_names_its_line_and_cause_and_no_value() {
        for (text, message) in [
            (String::new(), "line 1: it is empty"),
            (SAVED.replace("1900000000", "1900000000000"), "line 3: expires is in Unix seconds"),
            (SAVED.replace(r#""domain": ".shop.test","#, ""), "line 3: missing field `domain`"),
            (SAVED.replace("https://shop.test/", "shop.test"), "line 4: origin must start with"),
            (SAVED.replace("\"origins\"", "“origins”"), "line 4: it has a curly quote (U+201C)"),
            (SAVED.replace("localStorage", "localstorage"), "line 4: unknown field `localstorage`"),
            ("{\n\"cookies\": \"sid=é1\"}".into(), "line 2: there is a string in place of"),
        ] {
            let said = StorageState::parse(text.as_bytes()).unwrap_err().to_string();
            assert!(said.starts_with(message) && !said.contains("é1"), "{message}: {said}");
        }
    }
}
