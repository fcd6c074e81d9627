//! The flags that decide what a file leaves ambiguous. Messages name each option by its flag.

use std::ops::RangeInclusive;
use std::str::FromStr;

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub sheet: Option<String>,
    /// A label of the Encoding Standard, or a Windows name such as `cp949`.
    pub encoding: Option<String>,
    pub separator: Option<u8>,
    pub header_row: Option<u64>,
    pub rows: Option<Selection>,
    pub hidden_rows: Option<HiddenRows>,
    pub decimal: Option<Decimal>,
    pub date_order: Option<DateOrder>,
    /// A field, and the name or letter of its column. An empty one is no column.
    pub columns: Vec<(String, String)>,
    /// Columns that identify a row, in place of its whole input.
    pub key_columns: Vec<String>,
    pub duplicates: Option<Duplicates>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decimal {
    Point,
    Comma,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// What becomes of a row that is identical to an earlier one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Duplicates {
    Skip,
    Run,
}

/// What becomes of a row that its sheet does not show.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HiddenRows {
    Skip,
    Run,
}

/// Row numbers, such as `2-40,45,50-`.
#[derive(Debug, Clone)]
pub struct Selection(Vec<RangeInclusive<u64>>);

impl Selection {
    pub fn has(&self, row: u64) -> bool {
        self.0.iter().any(|range| range.contains(&row))
    }
}

impl<'a> FromIterator<&'a Self> for Selection {
    fn from_iter<T: IntoIterator<Item = &'a Self>>(parts: T) -> Self {
        Self(parts.into_iter().flat_map(|part| part.0.clone()).collect())
    }
}

impl FromStr for Selection {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let range = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            let last = if last.trim().is_empty() { u64::MAX } else { last.trim().parse().ok()? };
            Some(first.trim().parse().ok()?..=last).filter(|range| !range.is_empty())
        };
        text.split(',').map(range).collect::<Option<_>>().map(Self).ok_or("give row numbers such as 2-40,45,50-")
    }
}
