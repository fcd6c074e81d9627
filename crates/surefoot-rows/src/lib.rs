//! Files of rows: CSV, TSV, XLSX and JSON Lines in, and a results file out. It knows no host.
//!
//! [`check`] reads the whole file before it gives the first row. The checked rows wait in a temporary file, so memory
//! stays flat, and an edit to the original cannot change what runs.

mod cell;
mod columns;
mod date;
mod field;
mod format;
mod key;
mod number;
mod options;
pub mod results;
mod table;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use surefoot_core::encode::{Encoder, clip, printable};

pub use self::options::{DateOrder, Decimal, Duplicates, Options, Selection};

pub const MAX_FILE_BYTES: u64 = 256 << 20;
pub const MAX_ROWS: u64 = 1_000_000;
pub const MAX_ROW_BYTES: usize = 256 << 10;
pub const MAX_COLUMNS: usize = 16_384;
/// Further problems are only counted.
pub const MAX_PROBLEMS: usize = 20;

/// What a row has to be.
pub struct Contract<'a> {
    /// The program's input schema, which says what each cell is converted to.
    pub schema: &'a Value,
    /// Values that every row shares.
    pub shared: &'a Map<String, Value>,
    /// What is wrong with a whole input. A problem that starts with a field's name is put down to its column.
    pub problems_of: &'a dyn Fn(&Value) -> Vec<String>,
    /// A password is no part of a key: a new one must not make every row new.
    pub veil: Veil<'a>,
}

/// Takes the passwords out of an input.
pub type Veil<'a> = &'a dyn Fn(&Map<String, Value>) -> Map<String, Value>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// As a spreadsheet counts, or the line in JSON Lines.
    pub number: u64,
    /// The same wherever the row stands, and in whichever format.
    pub key: String,
    pub input: Map<String, Value>,
}

/// The rows of a file in which nothing is wrong, in its order.
pub struct Rows {
    pub total: u64,
    /// The fields that the rows give.
    pub fields: Vec<String>,
    /// What was decided or passed over, for a person to see.
    pub notes: Vec<String>,
    spool: BufReader<File>,
}

/// Why no row may run.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.describe())]
pub struct Rejection {
    pub file: String,
    pub sheet: Option<String>,
    pub problems: Vec<Problem>,
    /// With those beyond [`MAX_PROBLEMS`].
    pub count: usize,
}

/// These names are public.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Problem {
    pub row: Option<u64>,
    pub column: Option<String>,
    pub message: String,
}

/// The path `-` is standard input.
pub fn check(path: &Path, options: &Options, contract: &Contract<'_>) -> Result<Rows, Rejection> {
    let file = if path == Path::new("-") { "standard input".into() } else { path.display().to_string() };
    let mut rejection = Rejection { file, sheet: None, problems: Vec::new(), count: 0 };
    match table::read(path, options, contract, &mut rejection) {
        Ok(rows) if rejection.count == 0 => return Ok(rows),
        Ok(_) => {}
        Err(problem) => rejection.add(problem),
    }
    Err(rejection)
}

impl Iterator for Rows {
    type Item = io::Result<Row>;

    fn next(&mut self) -> Option<Self::Item> {
        Some((&mut self.spool).lines().next()?.and_then(|line| Ok(serde_json::from_str(&line)?)))
    }
}

impl Rows {
    fn spooled(spool: File, total: u64, fields: Vec<String>, notes: Vec<String>) -> Self {
        Self { total, fields, notes, spool: BufReader::new(spool) }
    }

    /// The next row is the first again.
    pub fn rewind(&mut self) -> io::Result<()> {
        self.spool.rewind()
    }
}

impl Rejection {
    fn add(&mut self, problem: Problem) {
        self.count += 1;
        if self.problems.len() < MAX_PROBLEMS {
            self.problems.push(problem);
        }
    }

    fn describe(&self) -> String {
        let line = |Problem { row, column, message }: &Problem| {
            let place = [
                Some(self.file.clone()),
                self.sheet.as_deref().map(|sheet| format!("sheet {}", quote(sheet))),
                row.map(|row| format!("row {row}")),
                column.as_deref().map(|column| format!("column {}", quote(column))),
            ];
            format!("{}: {message}", place.into_iter().flatten().collect::<Vec<_>>().join(", "))
        };
        let more = self.count - self.problems.len();
        let more = (more > 0).then(|| format!("and {more} more problems."));
        self.problems.iter().map(line).chain(more).collect::<Vec<_>>().join("\n")
    }
}

impl Problem {
    /// A field's name may come from the file, so the whole message is made safe for a terminal.
    fn new(message: impl Into<String>) -> Self {
        Self { row: None, column: None, message: printable(&message.into()) }
    }

    fn at(row: u64, message: impl Into<String>) -> Self {
        Self { row: Some(row), ..Self::new(message) }
    }

    fn in_column(self, column: &str) -> Self {
        Self { column: Some(column.to_owned()), ..self }
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        Self::new(format!("it cannot be read: {error}."))
    }
}

/// A file's own words, made safe for a terminal.
fn quote(text: &str) -> String {
    Encoder::default().quote(&clip(text, 80))
}

fn quote_all<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let mut texts = texts.into_iter();
    let first: Vec<String> = texts.by_ref().take(12).map(quote).collect();
    first.join(", ") + if texts.next().is_some() { ", …" } else { "" }
}
