//! Redacts the credentials in a request. It goes by field names, since the values may never have been seen.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

pub use crate::sensitive::HIDDEN;
use crate::sensitive::{patterns, redact_cards};

/// Patterns with their replacements. Group 1 is a field's name and all up to its value. The text may be cut anywhere.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_hidden_by_their_names() {
        for (given, wanted) in [
            (
                r#"{"user":"a","newPassword": "x\"y","pin":1234}"#,
                r#"{"user":"a","newPassword": "(hidden)","pin":"(hidden)"}"#,
            ),
            (r#"{"a":{"access_token":"cut he"#, r#"{"a":{"access_token":"(hidden)""#),
            (r#"{"größe:password":"x","pin":-1.5}"#, r#"{"größe:password":"(hidden)","pin":"(hidden)"}"#),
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
