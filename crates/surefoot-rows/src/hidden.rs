//! Rows that a sheet hides or filters out. Whoever hid them may have meant to leave them out, or only to see less.

use std::ops::ControlFlow::Continue;
use std::ops::RangeInclusive;

use crate::columns::Columns;
use crate::format::Table;
use crate::{Error, HiddenRows, InvalidFile, Options};

const MAX_RANGES_NAMED: usize = 10;

/// Row numbers, from 1.
#[derive(Debug, Clone, Default)]
pub struct RowSet(Vec<RangeInclusive<u64>>);

/// The hidden rows that are not to run. If nobody has decided on them, that is added to `invalid`.
pub fn left_out(
    table: &mut dyn Table,
    columns: &Columns,
    options: &Options,
    invalid: &mut InvalidFile,
    notes: &mut Vec<String>,
) -> Result<RowSet, Error> {
    let hidden = table.hidden_rows();
    if hidden.0.is_empty() {
        return Ok(RowSet::default());
    }
    let mut left_out = RowSet::default();
    table.visit(&mut |raw_row| {
        let number = raw_row.number;
        let is_chosen = number > columns.header.number && options.rows.as_ref().is_none_or(|rows| rows.has(number));
        if is_chosen && hidden.has(number) && !columns.is_header_again(&raw_row) {
            left_out.add(number..=number);
        }
        Ok(Continue(()))
    })?;
    let rows = left_out.describe();
    match options.hidden_rows {
        _ if left_out.0.is_empty() => return Ok(RowSet::default()),
        Some(HiddenRows::Run) => {
            notes.push(format!("hidden rows included: {rows}."));
            return Ok(RowSet::default());
        }
        Some(HiddenRows::Skip) => notes.push(format!("hidden rows skipped: {rows}.")),
        None => invalid.add(Error::new(format!(
            "it has rows that are hidden or filtered out: {rows}. Pass --hidden-rows skip to leave them out, or \
             --hidden-rows run to run them too."
        ))),
    }
    Ok(left_out)
}

impl RowSet {
    pub fn add(&mut self, rows: RangeInclusive<u64>) {
        let at = self.0.partition_point(|range| range.start() <= rows.start());
        match at.checked_sub(1).map(|before| &mut self.0[before]) {
            Some(before) if before.end().saturating_add(1) >= *rows.start() => {
                *before = *before.start()..=*before.end().max(rows.end());
            }
            _ => self.0.insert(at, rows),
        }
    }

    pub fn has(&self, row: u64) -> bool {
        self.0.get(self.0.partition_point(|range| *range.end() < row)).is_some_and(|range| range.contains(&row))
    }

    /// Such as `3, 7-9`.
    fn describe(&self) -> String {
        let written = |range: &RangeInclusive<u64>| match (range.start(), range.end()) {
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}-{last}"),
        };
        let named: Vec<String> = self.0.iter().take(MAX_RANGES_NAMED).map(written).collect();
        match self.0.iter().skip(MAX_RANGES_NAMED).map(|range| range.end() - range.start() + 1).sum() {
            0_u64 => named.join(", "),
            more => format!("{} and {more} more", named.join(", ")),
        }
    }
}
