//! YAML as a tree that remembers where each part was written.

use granit_parser::{Event, Marker, Parser, ScalarStyle};
use serde_json::Value;

use super::ProgramError;

const MAX_DEPTH: usize = 40;

#[derive(Debug, Clone)]
pub struct Node {
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    pub content: Content,
}

#[derive(Debug, Clone)]
pub enum Content {
    /// Only text that stands `is_plain`, without quotes, can be a number, a boolean or null.
    Scalar {
        text: String,
        is_plain: bool,
    },
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

pub fn parse(source: &str) -> Result<Node, ProgramError> {
    let (mut open, mut root): (Vec<(Node, Vec<Node>)>, Option<Node>) = (Vec::new(), None);
    for event in Parser::new_from_str(source) {
        let (event, span) = event.map_err(|error| syntax_error(source, error.marker(), &error.info()))?;
        let node = |content| Node { line: span.start.line(), column: span.start.col() + 1, content };
        let mistake = |message: &str| node(Content::List(Vec::new())).mistake(message);
        if event.tag().is_some() {
            return Err(mistake("text that starts with ! is a tag to YAML. Put it in quotes."));
        }
        let whole = match event {
            Event::SequenceStart { .. } | Event::MappingStart { .. } if open.len() >= MAX_DEPTH => {
                return Err(mistake(&format!("it nests more than {MAX_DEPTH} deep.")));
            }
            Event::SequenceStart { .. } => {
                open.push((node(Content::List(Vec::new())), Vec::new()));
                None
            }
            Event::MappingStart { .. } => {
                open.push((node(Content::Map(Vec::new())), Vec::new()));
                None
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                open.pop().map(|(node, inside)| close(node, inside)).transpose()?
            }
            Event::Scalar { style: ScalarStyle::Plain { .. }, .. } if is_cut_by_hash(source, &span.end) => {
                return Err(mistake(
                    "YAML drops what follows this #. Put the whole value in quotes, or start a comment with # and a space.",
                ));
            }
            Event::Scalar { value, style, .. } => Some(node(Content::Scalar {
                text: value.into_owned(),
                is_plain: matches!(style, ScalarStyle::Plain { .. }),
            })),
            Event::Alias { .. } | Event::UnresolvedAlias { .. } => {
                return Err(mistake("a program takes no aliases. Write the value out, or put it in quotes."));
            }
            _ => None,
        };
        match (whole, open.last_mut()) {
            (None, _) => {}
            (Some(node), Some((_, inside))) => inside.push(node),
            (Some(node), None) if root.is_none() => root = Some(node),
            (Some(node), None) if node.is_null() => {}
            (Some(node), None) => return Err(node.mistake("a file holds one program. Remove the --- above.")),
        }
    }
    root.ok_or_else(|| ProgramError {
        line: 1,
        column: 1,
        message: "the file is empty. It starts with surefoot: 1.".into(),
    })
}

/// As in `text: Invoice #7` and `click: #save`.
fn is_cut_by_hash(source: &str, end: &Marker) -> bool {
    let rest = end.byte_offset().and_then(|at| source.get(at..)).unwrap_or_default();
    let comment = rest.trim_start_matches(':').trim_start_matches([' ', '\t']).strip_prefix('#');
    comment.is_some_and(|comment| comment.starts_with(|c: char| !c.is_whitespace() && c != '#'))
}

fn close(mut node: Node, inside: Vec<Node>) -> Result<Node, ProgramError> {
    match &mut node.content {
        Content::Map(entries) => {
            let mut inside = inside.into_iter();
            let mut keys = std::collections::HashSet::new();
            while let (Some(key), Some(value)) = (inside.next(), inside.next()) {
                let Content::Scalar { text, .. } = &key.content else {
                    return Err(key.mistake("a key must be text. Inside { }, a value with ${{ }} needs quotes."));
                };
                if !keys.insert(text.clone()) {
                    return Err(key.mistake(format!("{text} is given twice. Remove one.")));
                }
                entries.push((key, value));
            }
        }
        content => *content = Content::List(inside),
    }
    Ok(node)
}

fn syntax_error(source: &str, at: &Marker, cause: &str) -> ProgramError {
    let line = source.lines().nth(at.line().saturating_sub(1)).unwrap_or_default();
    let advice = match line {
        line if line.contains('\t') => "Indent with spaces, not tabs.",
        line if line.contains("${{") => "Inside { } or [ ], a value with ${{ }} needs quotes.",
        _ => "Check the indentation, and put text that holds : # { or [ in quotes.",
    };
    ProgramError {
        line: at.line().max(1),
        column: at.col() + 1,
        message: format!("this is not YAML: {cause}. {advice}"),
    }
}

impl Node {
    pub fn mistake(&self, message: impl Into<String>) -> ProgramError {
        ProgramError { line: self.line, column: self.column, message: message.into() }
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.content, Content::Scalar { text, is_plain: true } if plain_value(text).is_null())
    }

    /// A scalar as it was written, so that `1.10` and `true` are text where text is wanted.
    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Scalar { text, .. } if !self.is_null() => Some(text),
            _ => None,
        }
    }

    /// A key's name.
    pub fn name(&self) -> &str {
        self.text().unwrap_or("null")
    }

    pub fn entries(&self) -> Option<&[(Node, Node)]> {
        if let Content::Map(entries) = &self.content { Some(entries) } else { None }
    }

    pub fn items(&self) -> Option<&[Node]> {
        if let Content::List(items) = &self.content { Some(items) } else { None }
    }

    pub fn get(&self, name: &str) -> Option<&Node> {
        self.entries()?.iter().find(|(key, _)| key.name() == name).map(|(_, value)| value)
    }

    pub fn to_json(&self) -> Value {
        match &self.content {
            Content::Scalar { text, is_plain: true } => plain_value(text),
            Content::Scalar { text, .. } => text.as_str().into(),
            Content::List(items) => items.iter().map(Self::to_json).collect(),
            Content::Map(entries) => entries.iter().map(|(key, value)| (key.name(), value.to_json())).collect(),
        }
    }
}

/// Numbers are those of JSON, so a postcode keeps its leading zero.
pub fn plain_value(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ => text.parse::<serde_json::Number>().map_or_else(|_| text.into(), Value::Number),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_is_seen_at_the_end_of_a_very_long_line() {
        let mistake = parse(&format!("a: [{}é #7\n]", "1,".repeat(100_000))).unwrap_err();
        assert_eq!((mistake.line, mistake.column), (1, 200_005));
        assert!(mistake.message.contains("drops what follows"), "{mistake}");
    }
}
