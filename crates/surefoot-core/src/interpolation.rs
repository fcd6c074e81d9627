//! `${{ }}`: puts values into text so that they stay text, whatever that text is then read as.

use std::fmt::Write;

use serde_json::Value;

pub const OPEN: &str = "${{";
const CLOSE: &str = "}}";

/// The syntax of the finished text, which decides how values are escaped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Plain,
    Target,
    Address,
    Pattern,
}

/// A text split at its placeholders. There is one more text than there are placeholders.
#[derive(Debug, PartialEq, Eq)]
pub struct Split<'a> {
    pub texts: Vec<&'a str>,
    /// Each expression, with the byte at which it starts.
    pub placeholders: Vec<(usize, &'a str)>,
}

pub fn split(text: &str) -> Result<Split<'_>, String> {
    let mut split = Split { texts: Vec::new(), placeholders: Vec::new() };
    let mut done = 0;
    while let Some(before) = text[done..].find(OPEN) {
        let start = done + before + OPEN.len();
        let length = expression_length(&text[start..]).ok_or("a ${{ is not closed with }}")?;
        split.texts.push(&text[done..done + before]);
        split.placeholders.push((start, &text[start..start + length]));
        done = start + length + CLOSE.len();
    }
    split.texts.push(&text[done..]);
    Ok(split)
}

/// The length up to the closing `}}`. Braces in strings and map literals do not count.
fn expression_length(text: &str) -> Option<usize> {
    let mut quote = None;
    let mut is_escaped = false;
    let mut depth = 0_usize;
    for (at, c) in text.char_indices() {
        match (quote, c) {
            (Some(_), _) if is_escaped => is_escaped = false,
            (Some(_), '\\') => is_escaped = true,
            (Some(open), c) if c == open => quote = None,
            (None, '"' | '\'') => quote = Some(c),
            (None, '{') => depth += 1,
            (None, '}') if depth == 0 && text[at..].starts_with(CLOSE) => return Some(at),
            (None, '}') => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}

/// Refuses a placeholder in a position where no escaping could keep a value from becoming syntax.
pub fn check(syntax: Syntax, texts: &[impl AsRef<str>]) -> Result<(), String> {
    if syntax != Syntax::Target {
        return Ok(());
    }
    let mut written = String::new();
    for text in texts.iter().take(texts.len().saturating_sub(1)) {
        written.push_str(text.as_ref());
        if TargetPosition::after(&written) == TargetPosition::Open {
            return Err(r#"a value in a target goes inside quotes, as in button "${{ input.name }}""#.into());
        }
        written.push('x');
    }
    Ok(())
}

/// The error never quotes a value.
pub fn join(syntax: Syntax, texts: &[impl AsRef<str>], values: &[Value]) -> Result<String, String> {
    let mut joined = texts.first().map(|text| text.as_ref().to_owned()).unwrap_or_default();
    for (value, text) in values.iter().zip(texts.iter().skip(1)) {
        let value = match value {
            Value::String(text) => text.clone(),
            Value::Null => return Err("a value is absent (null); give the step an if, or the input a default".into()),
            Value::Array(_) | Value::Object(_) if syntax != Syntax::Plain => {
                return Err("a list or map cannot be part of a target, address or pattern".into());
            }
            other => other.to_string(),
        };
        match syntax {
            Syntax::Plain => joined.push_str(&value),
            Syntax::Pattern => joined.push_str(&regex::escape(&value)),
            Syntax::Target => push_to_target(&mut joined, &value)?,
            // A whole address, such as a link's. The program's origins say where it may lead.
            Syntax::Address if joined.is_empty() => joined = value,
            Syntax::Address => push_to_address(&mut joined, &value)?,
        }
        joined.push_str(text.as_ref());
    }
    Ok(joined)
}

fn push_to_target(target: &mut String, value: &str) -> Result<(), String> {
    let is_word = |c: char| c.is_alphanumeric() || "-_".contains(c);
    match TargetPosition::after(target) {
        TargetPosition::Quoted(quote) => target.push_str(&escaped(value, quote)),
        TargetPosition::Bare if !value.is_empty() && value.chars().all(is_word) => target.push_str(value),
        TargetPosition::Bare | TargetPosition::Open => {
            return Err("a value outside a target's quotes may have only letters, digits, - and _".into());
        }
    }
    Ok(())
}

/// For the inside of a target's quotes. Names are compared with their white space collapsed.
pub fn escaped(text: &str, quote: char) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if c == quote || c == '\\' {
            escaped.push('\\');
        }
        escaped.push(if c.is_control() { ' ' } else { c });
    }
    escaped
}

fn push_to_address(address: &mut String, value: &str) -> Result<(), String> {
    // Browsers resolve these path segments even when they are percent-encoded.
    if matches!(value, "." | "..") && !address.contains(['?', '#']) {
        return Err("a value of . or .. cannot be part of an address's path".into());
    }
    address.push_str(&percent_encoded(value));
    Ok(())
}

pub fn percent_encoded(text: &str) -> String {
    let mut encoded = String::new();
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
            encoded.push(byte.into());
        } else {
            _ = write!(encoded, "%{byte:02X}");
        }
    }
    encoded
}

/// Where in a target the next character would stand.
#[derive(Debug, PartialEq, Eq)]
enum TargetPosition {
    Quoted(char),
    /// Within a selector, as in `#row-`.
    Bare,
    /// Where a value would decide the kind of target, or inside text that no quote closes.
    Open,
}

impl TargetPosition {
    fn after(written: &str) -> Self {
        let mut quote = None;
        let mut is_escaped = false;
        let mut part = 0;
        let is_loose_text =
            |part: &str| part.trim_start().strip_prefix("text=").is_some_and(|rest| !rest.starts_with(['"', '\'']));
        for (at, c) in written.char_indices() {
            match (quote, c) {
                _ if is_escaped => is_escaped = false,
                (_, '\\') => is_escaped = true,
                (Some(open), c) if c == open => quote = None,
                (None, '"' | '\'') if !is_loose_text(&written[part..=at]) => quote = Some(c),
                (None, '>') if written[..at].ends_with('>') => part = at + 1,
                _ => {}
            }
        }
        match quote {
            _ if is_escaped => Self::Open,
            Some(quote) => Self::Quoted(quote),
            None if written[part..].trim().is_empty() || is_loose_text(&written[part..]) => Self::Open,
            None => Self::Bare,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::target::Target;

    fn fill(syntax: Syntax, template: &str, value: &str) -> Result<String, String> {
        let texts = split(template)?.texts;
        check(syntax, &texts)?;
        join(syntax, &texts, &[value.into()])
    }

    #[test]
    fn a_placeholder_ends_at_its_own_braces() {
        let found = split("a${{ {'k': {'x': '}}'}}.k }}b${{'${{'}}").unwrap();
        assert_eq!(found.texts, ["a", "b", ""]);
        assert_eq!(found.placeholders, [(4, " {'k': {'x': '}}'}}.k "), (32, "'${{'")]);
        assert!(split("${{ input.a }").is_err());
    }

    #[test]
    fn a_value_cannot_leave_its_place_in_an_address() {
        let address = |template, value| fill(Syntax::Address, template, value);
        assert_eq!(address("/a/${{x}}?q=1", "../b?c=d#é").unwrap(), "/a/..%2Fb%3Fc%3Dd%23%C3%A9?q=1");
        assert_eq!(address("https://${{x}}.test/", "other.test/").unwrap(), "https://other.test%2F.test/");
        assert!(address("/a/${{x}}/delete", "..").is_err());
        assert_eq!(address("${{x}}", "/posts/1?a=b").unwrap(), "/posts/1?a=b");
    }

    #[test]
    fn a_value_outside_quotes_is_one_word_or_is_refused() {
        assert_eq!(fill(Syntax::Target, "#row-${{x}} a", "12").unwrap(), "#row-12 a");
        assert!(fill(Syntax::Target, "#row-${{x}} a", "1, button").is_err());
        for template in ["${{x}}", "main >> ${{x}}", "text=${{x}}", "text=It's ${{x}}", r#"link "\${{x}}""#] {
            assert!(fill(Syntax::Target, template, "e1").is_err(), "{template}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn a_value_in_quotes_is_only_ever_a_name(value in r#"a(["'\\ ]|>> |\[ref=e1\]|nth=0|é){0,8}z"#) {
            let filled = fill(Syntax::Target, r#"button "${{x}}""#, &value).unwrap();
            let Ok(Target::Query(locator)) = Target::parse(&filled) else { panic!("{filled}") };
            let json = serde_json::to_string(&locator).unwrap();
            prop_assert!(json.contains(&Value::from(value).to_string()), "{}", json);
        }
    }
}
