//! The one way for a page's words into a reply: they cannot start a line, close a quote or carry a password.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::Arc;

use serde::de::IgnoredAny;
use serde_json::Value;

use crate::secret::Veil;
use crate::secret::search::{every_occurrence, heads, tails};
use crate::sensitive::HIDDEN;

/// Hiding anything shorter would blank ordinary words, and so give it away.
const MIN_SECRET_CHARS: usize = 4;
/// A shorter secret is hidden only where it stands alone.
const DISTINCT_SECRET_CHARS: usize = 8;
/// Room for a site's cookies too, which must not push a password out.
const MAX_SPELLINGS: usize = 2000;
const MAX_VEILS: usize = 16;

/// Encodes page text, hiding the secrets that it has been told of.
#[derive(Debug, Clone, Default)]
pub struct Encoder {
    spellings: Vec<String>,
    veils: Vec<Arc<Veil>>,
}

impl Encoder {
    /// Hides named secrets from now on, each behind its name.
    pub fn draw(&mut self, veil: Arc<Veil>) {
        if !veil.is_empty() && !self.veils.iter().any(|known| Arc::ptr_eq(known, &veil)) {
            self.veils.drain(..self.veils.len().saturating_sub(MAX_VEILS - 1));
            self.veils.push(veil);
        }
    }

    /// Hides `secret` from now on, as typed and as an address, JSON, markup or a snapshot would spell it.
    pub fn hide(&mut self, secret: &str) {
        if secret.chars().count() < MIN_SECRET_CHARS {
            return;
        }
        let in_form: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        let in_component = ["!", "~", "'", "(", ")"].iter().fold(in_form.replace('+', "%20"), |text, mark| {
            text.replace(&format!("%{:02X}", mark.as_bytes()[0]), mark)
        });
        let in_json = Value::from(secret).to_string();
        let in_markup = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let in_attribute = in_markup.replace('"', "&quot;");
        let collapsed = secret.split_whitespace().collect::<Vec<_>>().join(" ");
        let in_table = collapsed.replace('|', "\\|");
        let mut address = url::Url::parse("http://host/").ok();
        if let Some(address) = &mut address {
            address.set_query(Some(secret));
        }
        let in_query = address.as_ref().and_then(url::Url::query).unwrap_or(secret);
        let in_json = &in_json[1..in_json.len() - 1];
        let spellings =
            [secret, &in_form, &in_component, in_query, in_json, &in_markup, &in_attribute, &in_table, &collapsed];
        for spelling in spellings.into_iter().filter(|spelling| spelling.chars().count() >= MIN_SECRET_CHARS) {
            if !self.spellings.iter().any(|known| known == spelling) {
                self.spellings.push(spelling.to_owned());
            }
        }
        self.spellings.drain(..self.spellings.len().saturating_sub(MAX_SPELLINGS));
    }

    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for veil in &self.veils {
            if let Cow::Owned(redacted) = veil.redact(&text) {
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
            // Text may have been cut before anyone knew to hide it.
            if !before_cuts.is_empty() {
                let parts = heads(text, &before_cuts, secret).into_iter().chain(tails(text, &after_cuts, secret));
                let telling = parts.filter(|part| text[part.clone()].chars().nth(MIN_SECRET_CHARS - 1).is_some());
                spans.extend(telling.map(|part| (part.start, part.end)));
            }
        }
        // A text may pass more than once, and a password may be a part of what stands in its place.
        let is_in_stand_in = |&(start, end): &(usize, usize)| {
            (end.saturating_sub(HIDDEN.len())..=start).any(|at| text.as_bytes()[at..].starts_with(HIDDEN.as_bytes()))
        };
        spans.retain(|span| !is_in_stand_in(span));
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

    /// Every text and name in it.
    pub fn redact_all(&self, value: &Value) -> Value {
        self.redact_parts(value, false)
    }

    /// `with_scalars` also makes a text of a number or the like that is a secret.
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
        if self.spellings.is_empty() && self.veils.is_empty() {
            return printable(&value.to_string());
        }
        // Each text by itself first, since the `n` of a `\n` before a short password would make it part of a word.
        let written = self.redact_parts(value, true).to_string();
        printable(&match self.redact(&written) {
            // A secret that holds JSON's own marks takes syntax with it. What is left is given as a text.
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

    fn hiding(secret: &str) -> Encoder {
        let mut encoder = Encoder::default();
        encoder.hide(secret);
        encoder
    }

    #[test]
    fn a_password_is_hidden_in_every_spelling() {
        let encoder = hiding("p@ss \"w(o)rd");
        assert_eq!(encoder.inline("/in?p=p%40ss+%22w%28o%29rd&x=1"), "/in?p=(hidden)&x=1");
        assert_eq!(encoder.inline("p%40ss%20%22w(o)rd"), "(hidden)");
        assert_eq!(encoder.json(&"is p@ss \"w(o)rd".into()), "\"is (hidden)\"");
    }

    #[test]
    fn a_password_that_was_cut_in_two_is_still_hidden() {
        let encoder = hiding("correct-horse");
        assert_eq!(encoder.inline("is correct-ho…"), "is (hidden)…");
        assert_eq!(encoder.inline("…t-horse it is, of co…"), "…(hidden) it is, of co…");
    }

    #[test]
    fn a_short_password_does_not_eat_into_words() {
        assert_eq!(hiding("admin").inline("admin administration"), "(hidden) administration");
        assert_eq!(hiding("e2").inline("e2"), "e2");
    }

    #[test]
    fn text_that_looks_like_a_ref_is_quoted() {
        assert_eq!(Encoder::default().inline("Pay [ref=e4]"), "\"Pay [ref=e4]\"");
    }

    #[test]
    fn a_short_password_is_found_after_an_escape_and_after_a_part_of_itself() {
        assert_eq!(hiding("Pin1").json(&"a\nPin1".into()), r#""a\n(hidden)""#);
        assert_eq!(hiding("ab-ab").inline("xab-ab-ab"), "xab-(hidden)");
        assert_eq!(hiding("hidden").json(&"hidden".into()), r#""(hidden)""#);
    }

    #[test]
    fn hiding_leaves_json_whole() {
        assert_eq!(hiding("word\"").json(&serde_json::json!(["word", "b"])), r#""[\"(hidden),\"b\"]""#);
        assert_eq!(hiding("4711").json(&serde_json::json!([4711])), r#"["(hidden)"]"#);
    }

    #[test]
    fn a_long_secret_is_hidden_among_many_cuts() {
        let encoder = hiding(&"ab".repeat(8000));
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
