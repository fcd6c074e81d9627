//! Values as TypeScript writes them. A program's text stays text in all of them.

use std::fmt::Write;

use serde_json::Value;

/// Stands for a value while a target is parsed. It is one word, which any part of a target may hold.
const HOLE: &str = "surefoothole";

/// A text with the expressions that go into it.
#[derive(Default)]
pub struct Holes(Vec<String>);

impl Holes {
    /// Joins the texts, with a word in the place of each expression.
    pub fn mark(texts: &[impl AsRef<str>], expressions: Vec<String>) -> (String, Self) {
        let mut marked = String::new();
        for (index, text) in texts.iter().enumerate() {
            marked.push_str(text.as_ref());
            if index < expressions.len() {
                _ = write!(marked, "{HOLE}{index}x");
            }
        }
        (marked, Self(expressions))
    }

    /// Any part of the marked text, as a string.
    pub fn fill(&self, marked: &str) -> String {
        let mut parts = marked.split(HOLE);
        let mut filled = escaped(parts.next().unwrap_or_default(), '`');
        let mut has_hole = false;
        for part in parts {
            match part.split_once('x').and_then(|(index, rest)| Some((self.0.get(index.parse::<usize>().ok()?)?, rest)))
            {
                Some((expression, rest)) => {
                    has_hole = true;
                    _ = write!(filled, "${{{expression}}}{}", escaped(rest, '`'));
                }
                None => _ = write!(filled, "{HOLE}{}", escaped(part, '`')),
            }
        }
        if has_hole { format!("`{filled}`") } else { quoted(marked) }
    }
}

fn escaped(text: &str, quote: char) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        match c {
            '\n' => escaped.push_str("\\n"),
            c if c == quote || c == '\\' || (c == '$' && quote == '`') => escaped.extend(['\\', c]),
            c if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}') => {
                _ = write!(escaped, "\\u{:04x}", u32::from(c))
            }
            c => escaped.push(c),
        }
    }
    escaped
}

pub fn quoted(text: &str) -> String {
    format!("'{}'", escaped(text, '\''))
}

pub fn literal(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::String(text) => quoted(text),
        Value::Array(items) => format!("[{}]", joined(items.iter().map(literal).collect())),
        Value::Object(fields) => {
            format!(
                "{{ {} }}",
                joined(fields.iter().map(|(name, field)| format!("{}: {}", key(name), literal(field))).collect())
            )
        }
        other => other.to_string(),
    }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

pub fn key(name: &str) -> String {
    if is_identifier(name) { name.to_owned() } else { quoted(name) }
}

pub fn member(owner: &str, name: &str) -> String {
    if is_identifier(name) { format!("{owner}.{name}") } else { format!("{owner}[{}]", quoted(name)) }
}

pub fn from_environment(name: &str) -> String {
    format!("{}!", member("process.env", name))
}

/// With its line's end, or nothing for no text.
pub fn comment(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    if words.is_empty() { String::new() } else { format!("// {}\n", words.join(" ")) }
}

pub fn indented(code: &str) -> String {
    let line = |line: &str| if line.is_empty() { String::new() } else { format!("  {line}") };
    code.lines().map(line).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_never_becomes_code() {
        assert_eq!(quoted("it's \\ \n\u{2028}"), r"'it\'s \\ \n\u2028'");
        let (marked, holes) = Holes::mark(&["`${a}` ", " surefoothole9x"], vec!["input.b".into()]);
        assert_eq!(holes.fill(&marked), r"`\`\${a}\` ${input.b} surefoothole9x`");
        assert_eq!(comment("a\u{2028}b()\nc"), "// a b() c\n");
    }
}
