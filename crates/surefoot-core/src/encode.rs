//! Encodes all page text for replies, so that it cannot start a line, close a quote or reveal a password.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::Arc;

use serde::de::IgnoredAny;
use serde_json::Value;

use crate::secret::Redactor;
use crate::secret::search::{every_occurrence, heads, tails};
use crate::sensitive::HIDDEN;

/// Redacting anything shorter would blank ordinary words, and so reveal the password.
const MIN_SECRET_CHARS: usize = 4;
/// A shorter password is redacted only where it stands alone.
const DISTINCT_SECRET_CHARS: usize = 8;
/// Large enough that a site's cookies do not evict a password.
const MAX_SPELLINGS: usize = 2000;
const MAX_REDACTORS: usize = 16;

/// Encodes page text, and redacts the passwords and secrets that it has been given.
#[derive(Debug, Clone, Default)]
pub struct Encoder {
    spellings: Vec<String>,
    redactors: Vec<Arc<Redactor>>,
}

impl Encoder {
    /// From now on, replaces each of the redactor's secrets with its name.
    pub fn add_redactor(&mut self, redactor: Arc<Redactor>) {
        if !redactor.is_empty() && !self.redactors.iter().any(|known| Arc::ptr_eq(known, &redactor)) {
            self.redactors.drain(..self.redactors.len().saturating_sub(MAX_REDACTORS - 1));
            self.redactors.push(redactor);
        }
    }

    /// From now on, redacts `secret` as typed and as an address, JSON, HTML or a snapshot would spell it.
    pub fn add_password(&mut self, secret: &str) {
        if secret.chars().count() < MIN_SECRET_CHARS {
            return;
        }
        let in_form: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        let in_component = ["!", "~", "'", "(", ")"].iter().fold(in_form.replace('+', "%20"), |text, mark| {
            text.replace(&format!("%{:02X}", mark.as_bytes()[0]), mark)
        });
        let in_json = Value::from(secret).to_string();
        let in_html = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let in_attribute = in_html.replace('"', "&quot;");
        let collapsed = secret.split_whitespace().collect::<Vec<_>>().join(" ");
        let in_table = collapsed.replace('|', "\\|");
        let mut address = url::Url::parse("http://host/").ok();
        if let Some(address) = &mut address {
            address.set_query(Some(secret));
        }
        let in_query = address.as_ref().and_then(url::Url::query).unwrap_or(secret);
        let in_json = &in_json[1..in_json.len() - 1];
        let spellings =
            [secret, &in_form, &in_component, in_query, in_json, &in_html, &in_attribute, &in_table, &collapsed];
        for spelling in spellings.into_iter().filter(|spelling| spelling.chars().count() >= MIN_SECRET_CHARS) {
            if !self.spellings.iter().any(|known| known == spelling) {
                self.spellings.push(spelling.to_owned());
            }
        }
        self.spellings.drain(..self.spellings.len().saturating_sub(MAX_SPELLINGS));
    }

    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for redactor in &self.redactors {
            if let Cow::Owned(redacted) = redactor.redact(&text) {
                text = redacted.into();
            }
        }
        match self.redact_passwords(&text) {
            Cow::Owned(redacted) => redacted.into(),
            Cow::Borrowed(_) => text,
        }
    }

    fn redact_passwords<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let is_word = |c: Option<char>| c.is_some_and(char::is_alphanumeric);
        let marks = text.match_indices('…');
        let (before_cuts, after_cuts): (Vec<_>, Vec<_>) = marks.map(|(at, mark)| (at, at + mark.len())).unzip();
        let mut spans: Vec<(usize, usize)> = Vec::new();
        for secret in &self.spellings {
            if secret.chars().nth(DISTINCT_SECRET_CHARS - 1).is_some() {
                spans.extend(text.match_indices(secret).map(|(at, _)| (at, at + secret.len())));
            } else {
                spans.extend(every_occurrence(text, secret).map(|span| (span.start, span.end)).filter(
                    |&(start, end)| {
                        !(is_word(text[..start].chars().next_back()) || is_word(text[end..].chars().next()))
                    },
                ));
            }
            // The text may have been cut in the middle of a password, before that was known to be one.
            if !before_cuts.is_empty() {
                let parts = heads(text, &before_cuts, secret).into_iter().chain(tails(text, &after_cuts, secret));
                let long_enough = parts.filter(|part| text[part.clone()].chars().nth(MIN_SECRET_CHARS - 1).is_some());
                spans.extend(long_enough.map(|part| (part.start, part.end)));
            }
        }
        // A text may be redacted twice, and a password may be part of `HIDDEN` itself.
        let is_in_replacement = |&(start, end): &(usize, usize)| {
            (end.saturating_sub(HIDDEN.len())..=start).any(|at| text.as_bytes()[at..].starts_with(HIDDEN.as_bytes()))
        };
        spans.retain(|span| !is_in_replacement(span));
        if spans.is_empty() {
            return text.into();
        }
        spans.sort_unstable();
        let mut redacted = String::new();
        let mut done = 0;
        for (start, end) in spans {
            if start >= done {
                redacted.push_str(&text[done..start]);
                redacted.push_str(HIDDEN);
            }
            done = done.max(end);
        }
        (redacted + &text[done..]).into()
    }

    /// Redacts every string and key in a JSON value.
    pub fn redact_all(&self, value: &Value) -> Value {
        self.redact_parts(value, false)
    }

    /// `with_scalars` also redacts a number or boolean that spells a password, turning it into a string.
    fn redact_parts(&self, value: &Value, with_scalars: bool) -> Value {
        let part = |value| self.redact_parts(value, with_scalars);
        match value {
            Value::String(text) => self.redact(text).into(),
            Value::Array(items) => items.iter().map(part).collect(),
            Value::Object(fields) => fields.iter().map(|(name, field)| (self.redact(name), part(field))).collect(),
            scalar if with_scalars => match self.redact(&scalar.to_string()) {
                Cow::Owned(redacted) => redacted.into(),
                Cow::Borrowed(_) => scalar.clone(),
            },
            scalar => scalar.clone(),
        }
    }

    /// In double quotes, as a JSON string.
    pub fn quote(&self, text: &str) -> String {
        let mut quoted = String::from('"');
        for c in self.redact(text).chars() {
            if matches!(c, '"' | '\\') {
                quoted.push('\\');
            }
            push_escaped(&mut quoted, c);
        }
        quoted + "\""
    }

    /// For the end of a line: bare, unless it could be taken for more than text.
    pub fn inline(&self, text: &str) -> String {
        let is_plain = !text.is_empty()
            && !text.starts_with(['"', ' '])
            && !text.ends_with(' ')
            && !text.contains("ref=")
            && !text.chars().any(is_unprintable);
        if is_plain { self.redact(text).into_owned() } else { self.quote(text) }
    }

    /// Several lines, each behind `> `.
    pub fn block(&self, text: &str) -> String {
        let mut block = String::new();
        for line in self.redact(text).lines() {
            block.push_str(if line.is_empty() { ">" } else { "> " });
            for c in line.chars() {
                if c == '\t' { block.push(c) } else { push_escaped(&mut block, c) }
            }
            block.push('\n');
        }
        block.pop();
        block
    }

    /// JSON on one line.
    pub fn json(&self, value: &Value) -> String {
        if self.spellings.is_empty() && self.redactors.is_empty() {
            return printable(&value.to_string());
        }
        // Each string is redacted before it is escaped, since the `n` of `\n` would join a short password into a word.
        let written = self.redact_parts(value, true).to_string();
        printable(&match self.redact(&written) {
            // Redacting a password that contains JSON syntax breaks the JSON, so the rest is returned as a string.
            Cow::Owned(left) if serde_json::from_str::<IgnoredAny>(&left).is_err() => Value::from(left).to_string(),
            redacted => redacted.into_owned(),
        })
    }
}

/// On one line and safe for a terminal, with no quotes added.
pub fn printable(text: &str) -> String {
    let mut line = String::new();
    for c in text.chars() {
        push_escaped(&mut line, c);
    }
    line
}

/// What breaks a line, moves a terminal's cursor, reorders text, or hides words from a person.
fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}

fn push_escaped(out: &mut String, c: char) {
    match c {
        '\n' => out.push_str("\\n"),
        '\t' => out.push_str("\\t"),
        c if is_unprintable(c) => {
            for unit in c.encode_utf16(&mut [0; 2]) {
                _ = write!(out, "\\u{unit:04x}");
            }
        }
        c => out.push(c),
    }
}

/// At most `max_bytes` and a `…`, cut between characters.
pub fn clip(text: &str, max_bytes: usize) -> Cow<'_, str> {
    if text.len() <= max_bytes {
        text.into()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(max_bytes)]).into()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn encoder_for(secret: &str) -> Encoder {
        let mut encoder = Encoder::default();
        encoder.add_password(secret);
        encoder
    }

    #[test]
    fn a_password_is_hidden_in_every_spelling() {
        let encoder = encoder_for("p@ss \"w(o)rd");
        assert_eq!(encoder.inline("/in?p=p%40ss+%22w%28o%29rd&x=1"), "/in?p=(hidden)&x=1");
        assert_eq!(encoder.inline("p%40ss%20%22w(o)rd"), "(hidden)");
        assert_eq!(encoder.json(&"is p@ss \"w(o)rd".into()), "\"is (hidden)\"");
    }

    #[test]
    fn a_password_that_was_cut_in_two_is_still_hidden() {
        let encoder = encoder_for("correct-horse");
        assert_eq!(encoder.inline("is correct-ho…"), "is (hidden)…");
        assert_eq!(encoder.inline("…t-horse it is, of co…"), "…(hidden) it is, of co…");
    }

    #[test]
    fn a_short_password_does_not_eat_into_words() {
        assert_eq!(encoder_for("admin").inline("admin administration"), "(hidden) administration");
        assert_eq!(encoder_for("e2").inline("e2"), "e2");
    }

    #[test]
    fn text_that_looks_like_a_ref_is_quoted() {
        assert_eq!(Encoder::default().inline("Pay [ref=e4]"), "\"Pay [ref=e4]\"");
    }

    #[test]
    fn a_short_password_is_found_after_an_escape_and_after_a_part_of_itself() {
        assert_eq!(encoder_for("Pin1").json(&"a\nPin1".into()), r#""a\n(hidden)""#);
        assert_eq!(encoder_for("ab-ab").inline("xab-ab-ab"), "xab-(hidden)");
        assert_eq!(encoder_for("hidden").json(&"hidden".into()), r#""(hidden)""#);
    }

    #[test]
    fn hiding_leaves_json_whole() {
        assert_eq!(encoder_for("word\"").json(&serde_json::json!(["word", "b"])), r#""[\"(hidden),\"b\"]""#);
        assert_eq!(encoder_for("4711").json(&serde_json::json!([4711])), r#"["(hidden)"]"#);
    }

    #[test]
    fn a_long_secret_is_hidden_among_many_cuts() {
        let encoder = encoder_for(&"ab".repeat(8000));
        let cuts = "a…".repeat(50_000);
        assert!(encoder.redact(&format!("{cuts}abab…")) == format!("{cuts}(hidden)…"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn no_text_starts_a_line_or_closes_a_quote(text in "(\\PC|[\n\r\"\\\\\u{85}\u{2028}\u{1b}\u{e0041}]|### ){0,30}") {
            let encoder = Encoder::default();
            let quoted = encoder.quote(&text);
            prop_assert_eq!(&serde_json::from_str::<String>(&quoted).unwrap(), &text);
            prop_assert!(!(quoted + &encoder.inline(&text)).chars().any(is_unprintable));
            let block = encoder.block(&text);
            let mut lines = block.split(['\n', '\r', '\u{85}', '\u{2028}']);
            prop_assert!(lines.all(|line| line.is_empty() || line.starts_with('>')));
        }
    }
}
