//! Redacts the credentials in a request. It goes by field names, since the values may never have been seen.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

pub use crate::sensitive::HIDDEN;
use crate::sensitive::{of_name, patterns, redact_cards};

/// A shorter value, such as `true`, is a setting whatever its name.
const MIN_STORED_CHARS: usize = 8;

/// Patterns with their replacements. Group 1 is kept: a field's name and all up to its value, or the start of a JSON
/// Web Token. The text may be cut anywhere.
static FIELDS: LazyLock<Vec<(Regex, String)>> = LazyLock::new(|| {
    let (long, short) = patterns();
    let name = |other: &str| format!("(?i-u:{other}*(?:{long}){other}*|{short})");
    let in_json = name(r#"(?u:[^"\\\r\n])"#);
    let in_form = name(r"[\w.%$\[\]-]");
    [
        (format!(r#"("{in_json}"\s*:\s*)(?:"(?:[^"\\]|\\.)*"?|-?[0-9][0-9.]*)"#), format!("\"{HIDDEN}\"")),
        (format!(r"((?:^|[?&#]){in_form}=)[^&#\r\n]+"), HIDDEN.to_owned()),
        (format!(r#"(; name="{in_json}"\r?\n\r?\n)[^\r\n]+"#), HIDDEN.to_owned()),
        (r"(://[^/:@\s]*:)[^/@\s]+@".to_owned(), format!("{HIDDEN}@")),
        (r"(?-u:(eyJ)[\w-]{8,}\.eyJ[\w.-]+)".to_owned(), HIDDEN.to_owned()),
    ]
    .into_iter()
    .filter_map(|(pattern, replacement)| Some((Regex::new(&pattern).ok()?, format!("${{1}}{replacement}"))))
    .collect()
});

pub fn is_credential(header: &str) -> bool {
    static NAME: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let (long, short) = patterns();
        Regex::new(&format!("(?i-u){long}|(^|-)({short}|key|signature)(-|$)")).ok()
    });
    !header.to_lowercase().starts_with("access-control-") && NAME.as_ref().is_none_or(|name| name.is_match(header))
}

/// Redacts card numbers and credential fields in an address, a JSON body, or a form in either encoding.
pub fn redact_fields(text: &str) -> Cow<'_, str> {
    FIELDS.iter().fold(redact_cards(text), |text, (field, replacement)| {
        match field.replace_all(&text, replacement.as_str()) {
            Cow::Owned(changed) => changed.into(),
            Cow::Borrowed(_) => text,
        }
    })
}

/// The credentials in an item of a page's storage, by its name, by the names within it if it is JSON, and by their looks.
pub fn in_stored_item(name: &str, text: &str) -> Vec<String> {
    let mut found = Vec::new();
    let mut left = vec![(of_name(name).is_some(), Value::from(text))];
    while let Some((is_named, value)) = left.pop() {
        match value {
            Value::String(text) => match serde_json::from_str(&text) {
                Ok(inner @ (Value::Object(_) | Value::Array(_) | Value::String(_))) => left.push((is_named, inner)),
                _ if is_named && text.len() >= MIN_STORED_CHARS => found.push(text),
                _ => found.extend(text.split([' ', '"']).filter(|word| is_web_token(word)).map(str::to_owned)),
            },
            Value::Array(items) => left.extend(items.into_iter().map(|item| (is_named, item))),
            Value::Object(fields) => {
                // Under a name such as `auth`, a site also keeps who is signed in.
                let is_credential = |name: &str| of_name(name).is_some() || (is_named && name == "value");
                left.extend(fields.into_iter().map(|(name, field)| (is_credential(&name), field)));
            }
            _ => {}
        }
    }
    found
}

fn is_web_token(word: &str) -> bool {
    word.starts_with("eyJ") && word.matches('.').count() >= 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_credentials_are_found_by_name_or_looks() {
        for (name, text, wanted) in [
            ("authToken", "abcdefgh", vec!["abcdefgh"]),
            ("auth", r#"{"user":"ada@a.test","refresh_token":"12345678"}"#, vec!["12345678"]),
            ("persist:root", r#"{"login":"{\"apiKey\":\"abcdefgh\"}"}"#, vec!["abcdefgh"]),
            ("me", "Bearer eyJh.eyJb.c", vec!["eyJh.eyJb.c"]),
            ("theme", "solarized", vec![]),
            ("hasToken", "true", vec![]),
        ] {
            assert_eq!(in_stored_item(name, text), wanted, "{name}");
        }
    }

    #[test]
    fn values_are_hidden_by_their_names() {
        for (given, wanted) in [
            (
                r#"{"user":"a","newPassword": "x\"y","pin":1234}"#,
                r#"{"user":"a","newPassword": "(hidden)","pin":"(hidden)"}"#,
            ),
            (r#"{"a":{"access_token":"cut he"#, r#"{"a":{"access_token":"(hidden)""#),
            (r#"{"größe:password":"x","pin":-1.5}"#, r#"{"größe:password":"(hidden)","pin":"(hidden)"}"#),
            (r#"{"jwt":"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln"}"#, r#"{"jwt":"eyJ(hidden)"}"#),
            ("http://ada:x1@a.test:80/b@c", "http://ada:(hidden)@a.test:80/b@c"),
            ("user%5Bpassword%5D=x+y&passenger=2&pw=z", "user%5Bpassword%5D=(hidden)&passenger=2&pw=(hidden)"),
            ("https://a.test/in?api_key=k#id_token=t", "https://a.test/in?api_key=(hidden)#id_token=(hidden)"),
            ("form-data; name=\"pwd\"\r\n\r\nx y\r\n--b", "form-data; name=\"pwd\"\r\n\r\n(hidden)\r\n--b"),
        ] {
            assert_eq!(redact_fields(given), wanted);
        }
        assert!(["Authorization", "Set-Cookie", "X-Api-Key", "x-auth", "X-CSRFToken"].into_iter().all(is_credential));
        assert!(
            !["Accept", "Keep-Alive", ":authority", "Access-Control-Allow-Credentials"].into_iter().any(is_credential)
        );
    }
}
