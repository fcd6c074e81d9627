//! From a file's raw rows to checked rows. One pass learns the file's conventions, and the next converts every row.

use std::io::{BufWriter, Seek, Write};
use std::ops::ControlFlow::Continue;
use std::path::Path;

use serde_json::{Map, Value};

use crate::cell::{RawRow, normalize_name};
use crate::columns::{ColumnMatcher, Columns};
use crate::field::{Conventions, Field};
use crate::format::{self, OpenTable, Table};
use crate::key::{self, Keys};
use crate::{Error, InputContract, InvalidFile, MAX_ROWS, Options, Row, Rows, Spool, hidden, quote, quote_all};

const TOTALS: &[&str] = &[
    "total",
    "totals",
    "grandtotal",
    "sum",
    "summe",
    "gesamt",
    "totale",
    "totaal",
    "summa",
    "razem",
    "итого",
    "합계",
    "총계",
    "合計",
    "合计",
    "总计",
    "総計",
];

/// Errors in single rows are added to `invalid`. An error that ends the reading is returned.
pub fn read(
    path: &Path,
    options: &Options,
    contract: &InputContract<'_>,
    invalid: &mut InvalidFile,
) -> Result<Rows, Error> {
    let matcher = ColumnMatcher::new(options, contract)?;
    let OpenTable { mut table, header, sheet, mut notes } = format::open(path, options, &matcher)?;
    invalid.sheet = sheet;
    let mut columns = matcher.columns(header)?;
    for (field, _) in &mut columns.fields {
        field.is_true_by_default &= !table.names_its_values();
    }
    let left_out = hidden::left_out(&mut *table, &columns, options, invalid, &mut notes)?;

    let mut conventions = Conventions::new(options);
    let mut above = 0;
    let mut last = None;
    table.visit(&mut |raw_row| {
        if raw_row.number < columns.header.number {
            above += 1;
        } else {
            for (field, index) in &columns.fields {
                field.learn(raw_row.cell(*index), &mut conventions);
            }
            columns.learn(&raw_row);
            last = Some(raw_row);
        }
        Ok(Continue(()))
    })?;

    let converter =
        Converter { columns: &columns, conventions, contract, left_out, is_delimited: table.is_delimited() };
    let mut others = Spool::new()?;
    let (spool, total, duplicates) = converter.spool(&mut *table, options, &mut others, invalid)?;
    if let Some(error) = last.filter(|_| options.rows.is_none()).and_then(|last| total_row_error(&last, &columns)) {
        invalid.add(error);
    }
    if total == 0 && invalid.count == 0 {
        let place = if options.rows.is_some() { "among those that --rows names" } else { "below the header" };
        return Err(Error::new(format!("there is no row {place}.")));
    }

    let unused = columns.unused();
    if above > 0 {
        notes.push(format!("the header is row {}; what is above it is ignored.", columns.header.number));
    }
    if !unused.is_empty() {
        notes.push(format!("columns not used: {}.", quote_all(unused.iter().map(String::as_str))));
    }
    if duplicates > 0 {
        notes.push(format!("identical rows skipped: {duplicates}."));
    }
    Ok(Rows::spooled(spool, total, key::layout(&columns), others, notes))
}

fn total_row_error(last: &RawRow, columns: &Columns) -> Option<Error> {
    let label = last.filled().next()?.text();
    let first = columns.header.number + 1;
    let row = last.number;
    let message = format!(
        "{} looks like a row of totals. Pass --rows {first}-{} to leave it out, or --rows {first}-{row} to run it.",
        quote(&label),
        row - 1
    );
    (columns.header.number > 0 && row > first && TOTALS.contains(&&*normalize_name(&label)))
        .then(|| Error::at(row, message))
}

struct Converter<'a> {
    columns: &'a Columns,
    conventions: Conventions,
    contract: &'a InputContract<'a>,
    left_out: hidden::RowSet,
    is_delimited: bool,
}

impl Converter<'_> {
    /// Returns the file of checked rows, their number, and the number of duplicates that were skipped.
    fn spool(
        &self,
        table: &mut dyn Table,
        options: &Options,
        others: &mut Spool<Row>,
        invalid: &mut InvalidFile,
    ) -> Result<(std::fs::File, u64, u64), Error> {
        let spool_error = |error| Error::new(format!("its rows cannot be kept in the temporary folder: {error}."));
        let mut spool = BufWriter::new(tempfile::tempfile().map_err(spool_error)?);
        let mut keys = Keys::new(options.duplicates);
        let mut other_keys = Keys::new(options.duplicates);
        let mut seen = 0;
        let mut total = 0;
        let mut duplicates = 0;
        table.visit(&mut |raw_row| {
            let number = raw_row.number;
            let is_chosen = options.rows.as_ref().is_none_or(|rows| rows.has(number)) && !self.left_out.has(number);
            if number <= self.columns.header.number || self.columns.is_header_again(&raw_row) {
                return Ok(Continue(()));
            }
            if !is_chosen {
                if let Ok(Some(row)) = self.row(&raw_row, &mut other_keys) {
                    others.push(&row).map_err(spool_error)?;
                }
                return Ok(Continue(()));
            }
            seen += 1;
            if seen > MAX_ROWS {
                return Err(Error::at(number, format!("there are over {MAX_ROWS} rows. Split the file.")));
            }
            match self.row(&raw_row, &mut keys) {
                Ok(Some(row)) => {
                    total += 1;
                    serde_json::to_writer(&mut spool, &row).map_err(|error| spool_error(error.into()))?;
                    spool.write_all(b"\n").map_err(spool_error)?;
                }
                Ok(None) => duplicates += 1,
                Err(errors) => {
                    for error in errors {
                        invalid.add(error);
                    }
                }
            }
            Ok(Continue(()))
        })?;
        let mut spool = spool.into_inner().map_err(|error| spool_error(error.into_error()))?;
        spool.rewind()?;
        Ok((spool, total, duplicates))
    }

    fn row(&self, raw_row: &RawRow, keys: &mut Keys) -> Result<Option<Row>, Vec<Error>> {
        let Self { columns, conventions, contract, .. } = self;
        let number = raw_row.number;
        let width = columns.header.cells.len();
        if self.is_delimited && raw_row.cells.iter().skip(width).any(|cell| !cell.is_empty()) {
            let message = format!(
                "it has {} cells, and the header has {width}. Put a value that holds the separator in double quotes, \
                 or pass --separator.",
                raw_row.cells.len()
            );
            return Err(vec![Error::at(number, message)]);
        }
        let at = |index: usize, message: String| Error::at(number, message).in_column(&columns.name(index));
        let mut input = contract.shared.clone();
        let mut errors = Vec::new();
        for (field, index) in &columns.fields {
            if let Some(typo) = columns.typo_in(raw_row, field, *index) {
                errors.push(typo);
                continue;
            }
            match field.convert(raw_row.cell(*index), conventions) {
                Ok(value) => input.extend(value.map(|value| (field.name.clone(), value))),
                Err(why) => errors.push(at(*index, why)),
            }
        }
        if errors.is_empty() && input.len() == contract.shared.len() {
            errors.push(Error::at(number, "it has no value in any column that is used. Remove it, or pass --rows."));
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        for violation in (contract.validate)(&Value::Object(input.clone())) {
            let is_about = |field: &Field| violation.field.as_ref() == Some(&field.name);
            let sentence = format!("{}.", violation.message.trim_end_matches('.'));
            errors.push(match columns.fields.iter().find(|(field, _)| is_about(field)) {
                Some((_, index)) => at(*index, sentence),
                None => Error::at(number, sentence),
            });
        }
        let mut identity = Vec::new();
        for index in &columns.keys {
            match self.key_part(raw_row, *index, &input) {
                Ok(part) => identity.push(part),
                Err(why) => errors.push(at(*index, why)),
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        let key = keys.next(number, (contract.redact)(&input), &identity).map_err(|error| vec![error])?;
        Ok(key.map(|key| Row { number, key, input }))
    }

    /// Uses the converted value where there is one, so that another spelling of a date gives the same key.
    fn key_part(&self, raw_row: &RawRow, index: usize, input: &Map<String, Value>) -> Result<String, String> {
        let value = match self.columns.fields.iter().find(|(_, used)| *used == index) {
            Some((field, _)) => input.get(&field.name).cloned(),
            None => Field::of_any_type("").convert(raw_row.cell(index), &self.conventions)?,
        };
        match value {
            Some(Value::String(text)) if !text.is_empty() => Ok(text),
            Some(Value::String(_) | Value::Null) | None => {
                Err("it is empty, but a --key-column needs a value in every row. Fill it in.".into())
            }
            Some(other) => Ok(other.to_string()),
        }
    }
}
