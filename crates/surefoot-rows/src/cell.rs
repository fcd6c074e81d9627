//! A cell as its format gives it, before a schema says what it is.

use std::borrow::Cow;

use serde_json::Value;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Cell {
    #[default]
    Empty,
    Text(String),
    /// A JSON string, which is taken exactly: it may be empty, or end in a space.
    Exact(String),
    /// Stored as a number, so no decimal mark is in doubt. A text field gets `shown`.
    Number {
        value: serde_json::Number,
        shown: String,
    },
    /// A boolean, a null, a list or an object.
    Other(Value),
    /// Why the cell has no usable value. It is an error only in a column that is used.
    Invalid(String),
}

/// A row that is not blank.
#[derive(Debug, Clone)]
pub struct RawRow {
    pub number: u64,
    pub cells: Vec<Cell>,
}

impl Cell {
    /// A cell of typed text, without the invisible characters at its ends.
    pub fn typed(text: &str) -> Self {
        let text =
            text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{1a}' | '\u{200b}' | '\u{feff}'));
        match text {
            "" => Self::Empty,
            _ if text.contains('\r') => Self::Text(composed(&text.replace("\r\n", "\n").replace('\r', "\n"))),
            _ => Self::Text(composed(text)),
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::Empty
    }

    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Empty | Self::Invalid(_) | Self::Other(Value::Null) => "".into(),
            Self::Text(text) | Self::Exact(text) | Self::Number { shown: text, .. } => text.into(),
            Self::Other(value) => value.to_string().into(),
        }
    }
}

impl RawRow {
    pub fn cell(&self, index: usize) -> &Cell {
        self.cells.get(index).unwrap_or(&Cell::Empty)
    }

    pub fn filled(&self) -> impl Iterator<Item = &Cell> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }
}

/// Joins the accents and Hangul that macOS takes apart. Other text is left alone, since NFC also replaces the variant
/// ideographs in people's names.
pub fn composed(text: &str) -> String {
    let is_apart = |c: char| is_combining_mark(c) || matches!(c, '\u{1160}'..='\u{11ff}');
    if text.chars().any(is_apart) { text.nfc().collect() } else { text.to_owned() }
}

/// Replaces the full-width forms that East Asian keyboards type, and every kind of space and minus, with ASCII.
pub fn to_ascii_forms(text: &str) -> String {
    let to_ascii = |c: char| match c {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(c as u32 - 0xfee0).unwrap_or(c),
        '\u{2212}' => '-',
        '’' | '‘' | 'ʼ' | '´' => '\'',
        c if c.is_whitespace() => ' ',
        c => c,
    };
    text.trim().chars().map(to_ascii).collect()
}

/// Gives the same text for `Due date`, `due_date` and `dueDate`.
pub fn normalize_name(name: &str) -> String {
    name.nfkc().filter(|c| c.is_alphanumeric() || is_combining_mark(*c)).flat_map(char::to_lowercase).collect()
}
