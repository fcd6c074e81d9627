//! Playwright's selectors: parts such as `text="Go"`, `role=button[name="Go"]` and XPath, chained by `>>`.

use super::scan::Scanner;
use super::{RoleQuery, Step, TargetError, TextPattern};

/// The steps of any selector, be it plain CSS.
pub fn steps(text: &str) -> Result<Vec<Step>, TargetError> {
    parts(text).into_iter().map(step).collect()
}

/// Whether it is more than one of the simple forms: a ref, `role "name"`, `text=words` or CSS.
pub fn is_chain(text: &str) -> bool {
    match (&parts(text)[..], engine(text)) {
        ([_], Some(("text", words))) => {
            whole_pattern(words).is_some() || words.starts_with(['"', '\'']) && super::unquote(words).is_some()
        }
        ([_], Some((engine, _))) => !matches!(engine, "css" | "ref" | "aria-ref"),
        ([_], None) => is_xpath(text),
        _ => true,
    }
}

/// Cuts at each `>>` outside quotes and brackets. A text that starts or ends with one is left whole.
fn parts(text: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut depth = 0usize;
    let mut quote = None;
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        // In `text=Don't (yet)`, a quote or a bracket is just a letter.
        let is_prose = matches!(engine(text[start..at].trim()), Some(("text", words)) if !words.is_empty());
        match c {
            '\\' => _ = chars.next(),
            _ if quote.is_some() => quote = quote.filter(|open| *open != c),
            '"' | '\'' | '`' if !is_prose => quote = Some(c),
            '(' | '[' if !is_prose => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            '>' if depth == 0 && text[at..].starts_with(">>") => {
                parts.push(text[start..at].trim());
                chars.next();
                start = at + 2;
            }
            _ => {}
        }
    }
    parts.push(text[start..].trim());
    if parts.contains(&"") { vec![text.trim()] } else { parts }
}

fn engine(part: &str) -> Option<(&str, &str)> {
    let (name, body) = part.split_at(part.find(|c: char| !c.is_ascii_alphanumeric() && !"-_:".contains(c))?);
    Some((name, body.strip_prefix('=')?.trim())).filter(|_| !name.is_empty())
}

fn is_xpath(part: &str) -> bool {
    part.trim_start_matches('(').starts_with("//") || part.starts_with("..") || part.starts_with("/html")
}

fn step(part: &str) -> Result<Step, TargetError> {
    let Some((engine, body)) = engine(part) else {
        return Ok(if let Some(found) = super::spelled_ref(part) {
            Step::Ref { document: found.document, element: found.element }
        } else if is_xpath(part) {
            Step::Xpath { path: part.to_owned() }
        } else if let Some(text) = super::unquote(part) {
            Step::Text { text: TextPattern::Exact { text } }
        } else if let Some((role, text)) = super::role_and_name(part) {
            Step::Role(RoleQuery { name: Some(TextPattern::Whole { text }), ..RoleQuery::new(&role) })
        } else {
            Step::Css { selector: part.to_owned() }
        });
    };
    let bad_value = |wanted: &str| TargetError::Syntax(format!("{engine}= takes {wanted}"));
    Ok(match engine {
        "css" => Step::Css { selector: body.to_owned() },
        "xpath" => Step::Xpath { path: body.to_owned() },
        "ref" | "aria-ref" => {
            let found = super::Ref::parse(body).ok_or_else(|| bad_value("a ref, such as e12"))?;
            Step::Ref { document: found.document, element: found.element }
        }
        "text" => Step::Text {
            text: whole_pattern(body).unwrap_or_else(|| match super::unquote(body) {
                Some(text) => TextPattern::Exact { text },
                None => TextPattern::of(body, false),
            }),
        },
        "id" | "data-testid" | "data-test-id" | "data-test" => {
            let text = super::unquote(body).unwrap_or_else(|| body.to_owned());
            Step::Attribute { name: engine.to_owned(), text: TextPattern::Exact { text } }
        }
        "nth" => Step::Nth { index: body.parse().map_err(|_| bad_value("a whole number"))? },
        "visible" => Step::Visible { wanted: body.parse().map_err(|_| bad_value("true or false"))? },
        "role" | "internal:role" => role(body, engine == "role")?,
        "internal:text" => Step::Text { text: flagged(&mut Scanner(body), false)? },
        "internal:label" => Step::Label { text: flagged(&mut Scanner(body), false)? },
        "internal:has-text" | "internal:has-not-text" => {
            Step::HasText { text: flagged(&mut Scanner(body), false)?, wanted: engine == "internal:has-text" }
        }
        "internal:attr" | "internal:testid" => {
            let (name, value) = body
                .strip_prefix('[')
                .and_then(|rest| rest.split_once('='))
                .ok_or_else(|| bad_value("[name=value]"))?;
            Step::Attribute { name: name.trim().to_owned(), text: flagged(&mut Scanner(value), false)? }
        }
        "internal:control" if body == "enter-frame" => Step::EnterFrame,
        _ => return Err(TargetError::unknown("kind of selector", engine)),
    })
}

fn whole_pattern(text: &str) -> Option<TextPattern> {
    let mut scanner = Scanner(text);
    scanner.pattern().filter(|_| scanner.peek().is_none())
}

/// A pattern, or a string that is exact unless an `i` follows it. That makes it a part of the text, or `is_whole`.
fn flagged(scanner: &mut Scanner, is_whole: bool) -> Result<TextPattern, TargetError> {
    if let Some(pattern) = scanner.pattern() {
        return Ok(pattern);
    }
    let text = match scanner.string()? {
        Some(text) => text,
        None => scanner.take_while(|c| c != ']').trim().to_owned(),
    };
    Ok(match scanner.name().as_str() {
        "i" if is_whole => TextPattern::Whole { text },
        flag => TextPattern::of(text, flag != "i"),
    })
}

/// `button[name="Go"][pressed]`
fn role(body: &str, is_whole: bool) -> Result<Step, TargetError> {
    let mut scanner = Scanner(body);
    let mut query = RoleQuery::new(scanner.take_while(|c| c.is_ascii_alphabetic()));
    while scanner.eat('[') {
        let option = scanner.name();
        match (option.as_str(), scanner.eat('=')) {
            ("name", true) => query.name = Some(flagged(&mut scanner, is_whole)?),
            (_, true) => query.set(&option, scanner.string()?.unwrap_or_else(|| scanner.name()))?,
            (_, false) => query.set(&option, "true".into())?,
        }
        scanner.expect(']')?;
    }
    if query.role.is_empty() || scanner.peek().is_some() {
        return Err(TargetError::Syntax("role= takes a role and its options, as in role=button[name=\"Go\"]".into()));
    }
    Ok(Step::Role(query))
}
