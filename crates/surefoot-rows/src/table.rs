//! From a file's records to checked rows. One pass learns the file's habits, and the next converts every row.

use std::io::{BufWriter, Seek, Write};
use std::ops::ControlFlow::Continue;
use std::path::Path;

use serde_json::{Map, Value};

use crate::cell::{Record, bare};
use crate::columns::{Columns, Wanted};
use crate::field::{Field, Habits};
use crate::format::{self, Opened, Table};
use crate::key::Keys;
use crate::{Contract, MAX_ROWS, Options, Problem, Rejection, Row, Rows, quote, quote_all};

const TOTALS: &[&str] = &["total", "totals", "grandtotal", "sum", "summe", "gesamt", "합계", "총계", "合計", "合计"];

/// Problems of single rows go to `rejection`. One that ends the reading is returned.
pub fn read(
    path: &Path,
    options: &Options,
    contract: &Contract<'_>,
    rejection: &mut Rejection,
) -> Result<Rows, Problem> {
    let wanted = Wanted::new(options, contract)?;
    let Opened { mut table, header, sheet, mut notes } = format::open(path, options, &wanted)?;
    rejection.sheet = sheet;
    let mut columns = wanted.columns(header)?;

    let mut habits = Habits::new(options);
    let mut above = 0;
    let mut last = None;
    table.visit(&mut |record| {
        if record.number < columns.header.number {
            above += 1;
        } else {
            for (field, index) in &columns.fields {
                field.learn(record.cell(*index), &mut habits);
            }
            columns.learn(&record);
            last = Some(record);
        }
        Ok(Continue(()))
    })?;

    let converter = Converter { columns: &columns, habits, contract, is_delimited: table.is_delimited() };
    let (spool, total, copies) = converter.spool(&mut *table, options, rejection)?;
    if let Some(problem) = last.filter(|_| options.rows.is_none()).and_then(|last| as_total(&last, &columns)) {
        rejection.add(problem);
    }
    if total == 0 && rejection.count == 0 {
        let place = if options.rows.is_some() { "among those that --rows names" } else { "below the header" };
        return Err(Problem::new(format!("there is no row {place}.")));
    }

    let unused = columns.unused();
    if above > 0 {
        notes.push(format!("the header is row {}; what is above it is ignored.", columns.header.number));
    }
    if !unused.is_empty() {
        notes.push(format!("columns not used: {}.", quote_all(unused.iter().map(String::as_str))));
    }
    if copies > 0 {
        notes.push(format!("identical rows skipped: {copies}."));
    }
    let fields = columns.fields.iter().map(|(field, _)| field.name.clone()).collect();
    Ok(Rows::spooled(spool, total, fields, notes))
}

fn as_total(last: &Record, columns: &Columns) -> Option<Problem> {
    let label = last.filled().next()?.text();
    let first = columns.header.number + 1;
    let row = last.number;
    let message = format!(
        "{} looks like a row of totals. Pass --rows {first}-{} to leave it out, or --rows {first}-{row} to run it.",
        quote(&label),
        row - 1
    );
    (columns.header.number > 0 && row > first && TOTALS.contains(&&*bare(&label))).then(|| Problem::at(row, message))
}

struct Converter<'a> {
    columns: &'a Columns,
    habits: Habits,
    contract: &'a Contract<'a>,
    is_delimited: bool,
}

impl Converter<'_> {
    /// The file of checked rows, their number, and the number of copies that were skipped.
    fn spool(
        &self,
        table: &mut dyn Table,
        options: &Options,
        rejection: &mut Rejection,
    ) -> Result<(std::fs::File, u64, u64), Problem> {
        let no_room = |error| Problem::new(format!("its rows cannot be kept in the temporary folder: {error}."));
        let mut spool = BufWriter::new(tempfile::tempfile().map_err(no_room)?);
        let mut keys = Keys::new(options.duplicates);
        let mut seen = 0;
        let mut total = 0;
        let mut copies = 0;
        table.visit(&mut |record| {
            let number = record.number;
            let is_chosen = options.rows.as_ref().is_none_or(|rows| rows.has(number));
            if number <= self.columns.header.number || !is_chosen || self.columns.is_header_again(&record) {
                return Ok(Continue(()));
            }
            seen += 1;
            if seen > MAX_ROWS {
                return Err(Problem::at(number, format!("there are over {MAX_ROWS} rows. Split the file.")));
            }
            match self.row(&record, &mut keys) {
                Ok(Some(row)) => {
                    total += 1;
                    serde_json::to_writer(&mut spool, &row).map_err(|error| no_room(error.into()))?;
                    spool.write_all(b"\n").map_err(no_room)?;
                }
                Ok(None) => copies += 1,
                Err(problems) => {
                    for problem in problems {
                        rejection.add(problem);
                    }
                }
            }
            Ok(Continue(()))
        })?;
        let mut spool = spool.into_inner().map_err(|error| no_room(error.into_error()))?;
        spool.rewind()?;
        Ok((spool, total, copies))
    }

    fn row(&self, record: &Record, keys: &mut Keys) -> Result<Option<Row>, Vec<Problem>> {
        let Self { columns, habits, contract, .. } = self;
        let number = record.number;
        let width = columns.header.cells.len();
        if self.is_delimited && record.cells.iter().skip(width).any(|cell| !cell.is_empty()) {
            let message = format!(
                "it has {} cells, and the header has {width}. Put a value that holds the separator in double quotes, \
                 or pass --separator.",
                record.cells.len()
            );
            return Err(vec![Problem::at(number, message)]);
        }
        let at = |index: usize, message: String| Problem::at(number, message).in_column(&columns.name(index));
        let mut input = contract.shared.clone();
        let mut problems = Vec::new();
        for (field, index) in &columns.fields {
            if let Some(slip) = columns.slip_in(record, field, *index) {
                problems.push(slip);
                continue;
            }
            match field.convert(record.cell(*index), habits) {
                Ok(value) => input.extend(value.map(|value| (field.name.clone(), value))),
                Err(why) => problems.push(at(*index, why)),
            }
        }
        if problems.is_empty() && input.len() == contract.shared.len() {
            problems
                .push(Problem::at(number, "it has no value in any column that is used. Remove it, or pass --rows."));
        }
        if !problems.is_empty() {
            return Err(problems);
        }
        for message in (contract.problems_of)(&Value::Object(input.clone())) {
            let is_about =
                |field: &Field| message.strip_prefix(&field.name).is_some_and(|rest| rest.starts_with([' ', '.', '[']));
            let sentence = format!("{}.", message.trim_end_matches('.'));
            problems.push(match columns.fields.iter().find(|(field, _)| is_about(field)) {
                Some((_, index)) => at(*index, sentence),
                None => Problem::at(number, sentence),
            });
        }
        let mut identity = Vec::new();
        for index in &columns.keys {
            match self.key_part(record, *index, &input) {
                Ok(part) => identity.push(part),
                Err(why) => problems.push(at(*index, why)),
            }
        }
        if !problems.is_empty() {
            return Err(problems);
        }
        let key = keys.next(number, (contract.veil)(&input), &identity).map_err(|problem| vec![problem])?;
        Ok(key.map(|key| Row { number, key, input }))
    }

    /// From the converted value where there is one, so that another way to write a date makes no other key.
    fn key_part(&self, record: &Record, index: usize, input: &Map<String, Value>) -> Result<String, String> {
        let value = match self.columns.fields.iter().find(|(_, used)| *used == index) {
            Some((field, _)) => input.get(&field.name).cloned(),
            None => Field::of_any_type("").convert(record.cell(index), &self.habits)?,
        };
        match value {
            Some(Value::String(text)) if !text.is_empty() => Ok(text),
            Some(Value::String(_) | Value::Null) | None => Err("it is empty, and --key-column names it.".into()),
            Some(other) => Ok(other.to_string()),
        }
    }
}
