//! Reads the literals that locators and selectors share: names, strings and regular expressions.

use super::{TargetError, TextPattern};

/// What is left of the text. Every method skips the white space before what it reads.
#[derive(Clone, Copy)]
pub struct Scanner<'a>(pub &'a str);

impl<'a> Scanner<'a> {
    pub fn peek(&mut self) -> Option<char> {
        self.0 = self.0.trim_start();
        self.0.chars().next()
    }

    pub fn eat(&mut self, mark: char) -> bool {
        let is_next = self.peek() == Some(mark);
        if is_next {
            self.0 = &self.0[mark.len_utf8()..];
        }
        is_next
    }

    pub fn expect(&mut self, mark: char) -> Result<(), TargetError> {
        if self.eat(mark) { Ok(()) } else { Err(TargetError::Syntax(format!("a {mark} is missing"))) }
    }

    pub fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        self.peek();
        let (taken, rest) = self.0.split_at(self.0.find(|c| !belongs(c)).unwrap_or(self.0.len()));
        self.0 = rest;
        taken
    }

    /// In one spelling for all languages: `getByRole`, `get_by_role` and `GetByRole` are `getbyrole`.
    pub fn name(&mut self) -> String {
        self.take_while(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-').replace(['_', '-'], "").to_lowercase()
    }

    /// `None` if no string starts here. Python's `r"..."` and C#'s `@"..."` keep their backslashes.
    pub fn string(&mut self) -> Result<Option<String>, TargetError> {
        self.peek();
        let unprefixed = self.0.strip_prefix(['r', '@']);
        let mut chars = unprefixed.unwrap_or(self.0).chars();
        let Some(quote) = chars.next().filter(|c| matches!(c, '"' | '\'' | '`')) else { return Ok(None) };
        let mut text = String::new();
        while let Some(c) = chars.next() {
            match c {
                _ if c == quote => {
                    self.0 = chars.as_str();
                    return Ok(Some(text));
                }
                '\\' if unprefixed.is_some() => text.extend([c].into_iter().chain(chars.next())),
                '\\' => text.extend(escaped(&mut chars)),
                _ => text.push(c),
            }
        }
        Err(TargetError::Syntax("a quote is not closed".into()))
    }

    /// `None` if no `/pattern/flags` starts here.
    pub fn pattern(&mut self) -> Option<TextPattern> {
        self.peek();
        let body = self.0.strip_prefix('/')?;
        let mut is_escaped = false;
        let mut is_in_class = false;
        let end = body.find(|c| {
            let is_plain = !std::mem::replace(&mut is_escaped, false);
            is_escaped = is_plain && c == '\\';
            is_in_class = if is_plain && matches!(c, '[' | ']') { c == '[' } else { is_in_class };
            is_plain && !is_in_class && c == '/'
        })?;
        let after = &body[end + 1..];
        let (flags, rest) = after.split_at(after.find(|c| !"dgimsuvy".contains(c)).unwrap_or(after.len()));
        self.0 = rest;
        Some(TextPattern::Pattern { source: body[..end].to_owned(), flags: flags.to_owned() })
    }
}

fn escaped(chars: &mut std::str::Chars) -> Option<char> {
    match chars.next()? {
        'n' => Some('\n'),
        't' => Some('\t'),
        'r' => Some('\r'),
        'u' => {
            // JSON's reader joins the halves of a surrogate pair.
            let rest = chars.as_str();
            let (length, text) = [4, 10].into_iter().find_map(|length| {
                Some((length, serde_json::from_str::<String>(&format!("\"\\u{}\"", rest.get(..length)?)).ok()?))
            })?;
            *chars = rest[length..].chars();
            text.chars().next()
        }
        other => Some(other),
    }
}
