//! How an agent names an element: a ref, a role and name, some text, CSS, or a chain as Playwright writes one.

mod calls;
#[cfg(test)]
mod chain_tests;
mod scan;
mod selector;
mod step;

use std::fmt;

use serde::Serialize;
use ts_rs::TS;

use self::scan::Scanner;
pub use self::step::{RoleQuery, Step, TextPattern};

const MAX_TARGET_BYTES: usize = 2000;

/// One element in one document. Document numbers are never reused, so a ref also implies its tab.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Ref {
    pub document: u64,
    pub element: u64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    Ref(Ref),
    Query(Locator),
}

/// A search that the page script runs in every frame.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(tag = "by", rename_all = "lowercase")]
pub enum Locator {
    Role {
        role: String,
        name: String,
    },
    Text {
        text: String,
    },
    Css {
        selector: String,
    },
    /// The match of `inner` that is in the row or card with these words.
    InRecord {
        inner: Box<Locator>,
        words: String,
    },
    #[ts(skip)]
    Chain {
        steps: Vec<Step>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum TargetError {
    #[error("a target must be a ref (e12), a role and name (button \"Go\"), text=words or CSS, of 1 to 2,000 bytes")]
    Size,
    /// The message quotes only names, which are plain ASCII.
    #[error("the target cannot be read: {0}. A ref, such as e12, always works")]
    Syntax(String),
}

impl TargetError {
    fn unknown(what: &str, name: &str) -> Self {
        Self::Syntax(format!("surefoot knows no {what} called {:?}", crate::encode::clip(name, 40)))
    }
}

impl Locator {
    fn chain(steps: Vec<Step>) -> Result<Self, TargetError> {
        if steps.last() == Some(&Step::EnterFrame) {
            return Err(TargetError::Syntax("it ends at a frame; go on to an element in it".into()));
        }
        if steps.iter().skip(1).any(|step| matches!(step, Step::Ref { .. })) {
            return Err(TargetError::Syntax("only the first part of a chain can be a ref".into()));
        }
        Ok(Self::Chain { steps })
    }
}

impl Ref {
    pub fn parse(text: &str) -> Option<Self> {
        let number = |digits: &str| digits.parse().ok().filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()));
        let (prefix, element) = text.split_once('e')?;
        let document = if prefix.is_empty() { 0 } else { number(prefix.strip_prefix('f')?)? };
        Some(Self { document, element: number(element)? })
    }
}

impl fmt::Display for Ref {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.document {
            0 => write!(f, "e{}", self.element),
            document => write!(f, "f{document}e{}", self.element),
        }
    }
}

impl Target {
    pub fn parse(text: &str) -> Result<Self, TargetError> {
        let text = text.trim();
        if text.is_empty() || text.len() > MAX_TARGET_BYTES {
            return Err(TargetError::Size);
        }
        if calls::is_chain(text) {
            return calls::steps(text).and_then(Locator::chain).map(Self::Query);
        }
        // A snapshot's line may hold anything after its colon.
        if !text.starts_with("- ") && selector::is_chain(text) {
            return selector::steps(text).and_then(Locator::chain).map(Self::Query);
        }
        if let Some(found) = spelled_ref(text) {
            return Ok(Self::Ref(found));
        }
        let css = || Locator::Css { selector: text.strip_prefix("css=").unwrap_or(text).to_owned() };
        Ok(Self::Query(in_record(text).or_else(|| by_words(text)).unwrap_or_else(css)))
    }
}

/// `text=Save`, `"Save"` or `button "Save"`.
fn by_words(text: &str) -> Option<Locator> {
    if let Some(words) = text.strip_prefix("text=") {
        return Some(Locator::Text { text: unquote(words).unwrap_or_else(|| words.to_owned()) });
    }
    // A snapshot puts a question mark after a name that it has guessed.
    let text = text.strip_suffix('?').unwrap_or(text);
    let role =
        || role_and_name(text.strip_prefix("- ").unwrap_or(text)).map(|(role, name)| Locator::Role { role, name });
    unquote(text).map(|text| Locator::Text { text }).or_else(role)
}

/// `button "Delete" in "Invoice 7"`, or just `checkbox in "Invoice 7"`.
fn in_record(text: &str) -> Option<Locator> {
    let splits = text.match_indices(" in ").map(|(at, word)| (&text[..at], &text[at + word.len()..]));
    let (control, words) = splits
        .filter(|(control, _)| !ends_inside_quotes(control))
        .find_map(|(control, rest)| Some((control, unquote(rest)?)))?;
    let is_role = control.bytes().all(|byte| byte.is_ascii_lowercase());
    let inner =
        if is_role { Locator::Role { role: control.to_owned(), name: String::new() } } else { by_words(control)? };
    Some(Locator::InRecord { inner: Box::new(inner), words })
}

fn ends_inside_quotes(text: &str) -> bool {
    text.replace(r"\\", "").replace("\\\"", "").matches('"').count() % 2 == 1
}

/// `e3`, `@e3`, `ref=e3`, `aria-ref=e3`, or a whole snapshot line that has `[ref=e3]`.
fn spelled_ref(text: &str) -> Option<Ref> {
    let bare = match after_ref_mark(text) {
        Some(rest) => rest.split_once(']')?.0,
        None => ["@", "ref=", "aria-ref="].iter().find_map(|prefix| text.strip_prefix(prefix)).unwrap_or(text),
    };
    Ref::parse(bare)
}

/// The text after the first `[ref=` outside quotes. A quoted name or value is the page's text, and may contain one.
fn after_ref_mark(mut text: &str) -> Option<&str> {
    loop {
        text = &text[text.find(['"', '\'', '['])?..];
        if let Some(rest) = text.strip_prefix("[ref=") {
            return Some(rest);
        }
        let mut scanner = Scanner(text);
        // A quote that nothing closes is just a letter.
        text = if let Ok(Some(_)) = scanner.string() { scanner.0 } else { &text[1..] };
    }
}

fn role_and_name(text: &str) -> Option<(String, String)> {
    let (role, name) = text.split_once(' ')?;
    if !role.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return None;
    }
    Some((role.to_owned(), unquote(name.trim())?))
}

fn unquote(text: &str) -> Option<String> {
    let inner = ['"', '\''].iter().find_map(|quote| text.strip_prefix(*quote)?.strip_suffix(*quote))?;
    if text.starts_with('"') {
        return Some(serde_json::from_str(text).unwrap_or_else(|_| inner.to_owned()));
    }
    Some(inner.split(r"\\").map(|part| part.replace(r"\'", "'")).collect::<Vec<_>>().join(r"\"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refs_are_taken_as_models_write_them() {
        for text in ["f2e3", "@f2e3", "ref=f2e3", "[ref=f2e3]", "aria-ref=f2e3", "- button \"Go\" [active] [ref=f2e3]"]
        {
            assert_eq!(Target::parse(text), Ok(Target::Ref(Ref { document: 2, element: 3 })), "{text}");
        }
        assert_eq!(Ref::parse("e12").map(|found| found.to_string()).as_deref(), Some("e12"));
    }

    #[test]
    fn a_ref_inside_a_name_is_only_a_name() {
        let wanted = Locator::Role { role: "button".into(), name: "Say \"hi\" [ref=e3]".into() };
        assert_eq!(Target::parse(r#"button "Say \"hi\" [ref=e3]""#), Ok(Target::Query(wanted)));
    }

    #[test]
    fn anything_else_is_css() {
        for text in ["main", "e", "ef", "e+1", "form button", "a[title=\"x y\"]", "e99999999999999999999999"] {
            assert_eq!(Target::parse(text), Ok(Target::Query(Locator::Css { selector: text.into() })));
        }
        assert_eq!(Target::parse("  "), Err(TargetError::Size));
    }

    #[test]
    fn a_line_gives_its_own_ref_whatever_its_value_is() {
        for text in
            [r#"- textbox "A" [ref=e3]: 5" nail"#, r#"- generic [ref=e3]: "[ref=e4]""#, r#"link "5" nail" [ref=e3]"#]
        {
            assert_eq!(Target::parse(text), Ok(Target::Ref(Ref { document: 0, element: 3 })), "{text}");
        }
    }

    #[test]
    fn single_quotes_hold_a_name_as_double_quotes_do() {
        for (text, name) in [(r"link 'O\'Hara \\ C:\x'", r"O'Hara \ C:\x"), ("link '[ref=e3]'", "[ref=e3]")] {
            assert_eq!(
                Target::parse(text),
                Ok(Target::Query(Locator::Role { role: "link".into(), name: name.into() }))
            );
        }
    }
}
