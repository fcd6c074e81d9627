//! JSON Lines, as a table whose header is every name that any line has.

use std::collections::HashMap;
use std::io::{BufRead, Read};
use std::ops::ControlFlow;

use serde_json::Value;
use serde_json::value::RawValue;
use surefoot_core::members::Members;

use super::text::Text;
use super::{OpenTable, Table, Visitor, is_fence};
use crate::cell::{Cell, RawRow, composed};
use crate::{Error, MAX_COLUMNS, MAX_ROW_BYTES, number, quote};

struct JsonLines {
    text: Text,
    columns: HashMap<String, usize>,
}

pub fn open(text: Text) -> Result<OpenTable, Error> {
    let mut table = JsonLines { text, columns: HashMap::new() };
    table.visit(&mut |_| Ok(ControlFlow::Continue(())))?;
    if table.columns.is_empty() {
        return Err(Error::new("it is empty."));
    }
    let mut cells = vec![Cell::Empty; table.columns.len()];
    for (name, index) in &table.columns {
        cells[*index] = Cell::typed(name);
    }
    Ok(OpenTable { table: Box::new(table), header: RawRow { number: 0, cells }, sheet: None, notes: Vec::new() })
}

impl Table for JsonLines {
    fn names_its_values(&self) -> bool {
        true
    }

    fn visit(&mut self, visitor: Visitor<'_>) -> Result<(), Error> {
        let charset = self.text.charset;
        let mut reader = self.text.reader()?;
        let mut bytes = Vec::new();
        let mut number = 0;
        while reader.by_ref().take(MAX_ROW_BYTES as u64 + 1).read_until(b'\n', &mut bytes)? > 0 {
            if bytes.len() > MAX_ROW_BYTES {
                return Err(Error::at(number + 1, format!("it is over {} KiB.", MAX_ROW_BYTES >> 10)));
            }
            let chunk = String::from_utf8_lossy(&std::mem::take(&mut bytes)).into_owned();
            for line in chunk.trim_end_matches(['\r', '\n']).split('\r') {
                number += 1;
                let line = line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
                if line.is_empty() || is_fence(line) {
                    continue;
                }
                let mut cells = Vec::new();
                for (name, written) in parse(line, number)? {
                    let next = self.columns.len();
                    if (next >= MAX_COLUMNS && !self.columns.contains_key(&name)) || name.len() > 1024 {
                        return Err(Error::at(
                            number,
                            format!("a field's name is over 1 KiB, or there are over {MAX_COLUMNS} fields."),
                        ));
                    }
                    let index = *self.columns.entry(name).or_insert(next);
                    cells.resize(cells.len().max(index + 1), Cell::Empty);
                    cells[index] = match cells[index] {
                        Cell::Empty => charset.invalid_cell(written.get()).unwrap_or_else(|| cell(written.get())),
                        _ => Cell::Invalid("the line has this name twice. Remove one.".into()),
                    };
                }
                if visitor(RawRow { number, cells })?.is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

fn parse(line: &str, number: u64) -> Result<Vec<(String, Box<RawValue>)>, Error> {
    serde_json::from_str(line).map(|Members(members)| members).map_err(|error| {
        let cause = match line.starts_with('{') {
            true if error.is_eof() => "ends before its object does".into(),
            true => format!("is not JSON from byte {}", error.column()),
            false => "is not an object".into(),
        };
        Error::at(number, format!("{} {cause}. JSON Lines has one whole {{…}} on each line.", quote(line)))
    })
}

fn cell(written: &str) -> Cell {
    match serde_json::from_str(written) {
        Ok(Value::String(text)) => Cell::Exact(composed(&text)),
        // An integer too long for 64 bits stays text, since a float would change its digits.
        Ok(Value::Number(value)) if value.is_f64() && written != "-0" && !written.contains(['.', 'e', 'E']) => {
            Cell::Text(written.to_owned())
        }
        Ok(Value::Number(value)) => {
            let whole = value.as_f64().filter(|_| value.is_f64()).and_then(number::from_float);
            Cell::Number { value: whole.unwrap_or(value), shown: written.to_owned() }
        }
        Ok(other) => Cell::Other(other),
        Err(_) => {
            Cell::Invalid(format!("{} is out of range, nested too deeply, or has half a character.", quote(written)))
        }
    }
}
