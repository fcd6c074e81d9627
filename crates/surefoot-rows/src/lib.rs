//! Files of rows: CSV, TSV, workbooks and JSON Lines in, and a results file out. It knows no host.
//!
//! [`check`] reads the whole file before it gives the first row. The checked rows wait in a temporary file, so memory
//! stays flat, and an edit to the original cannot change what runs.

mod amount;
pub mod batch;
mod boolean;
mod cell;
mod columns;
mod date;
mod field;
mod format;
mod hidden;
mod key;
pub mod matching;
mod number;
mod options;
pub mod results;
mod spool;
mod table;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use surefoot_core::encode::{Encoder, clip, printable};
use surefoot_core::program::rows::Layout;
use surefoot_core::tool_schema::Violation;

pub use self::options::{DateOrder, Decimal, Duplicates, HiddenRows, Options, Selection};
pub use self::spool::Spool;

pub const MAX_FILE_BYTES: u64 = 256 << 20;
pub const MAX_ROWS: u64 = 1_000_000;
pub const MAX_ROW_BYTES: usize = 256 << 10;
pub const MAX_COLUMNS: usize = 16_384;
/// Further errors are only counted.
pub const MAX_ERRORS: usize = 20;

/// What the program requires of each row's input.
pub struct InputContract<'a> {
    /// The program's input schema, which says what each cell is converted to.
    pub schema: &'a Value,
    /// Values that every row shares.
    pub shared: &'a Map<String, Value>,
    /// Lists what is wrong with an input. A message that starts with a field's name is reported at that field's column.
    pub validate: &'a dyn Fn(&Value) -> Vec<Violation>,
    /// Applied before a key is made, so that a changed password does not make every row new.
    pub redact: RedactInput<'a>,
}

/// Redacts the passwords in an input.
pub type RedactInput<'a> = &'a dyn Fn(&Map<String, Value>) -> Map<String, Value>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The row's number as a spreadsheet shows it, or its line in JSON Lines.
    pub number: u64,
    /// The key depends on neither the row's position nor the file's format.
    pub key: String,
    pub input: Map<String, Value>,
}

/// The rows of a valid file, in its order.
pub struct Rows {
    pub total: u64,
    pub layout: Layout,
    /// The valid rows that are not to be run, such as those outside `--rows`.
    pub others: Spool<Row>,
    /// What was guessed or ignored, for a person to see.
    pub notes: Vec<String>,
    spool: BufReader<File>,
}

/// The errors in a file, because of which no row may run.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.describe())]
pub struct InvalidFile {
    pub file: String,
    pub sheet: Option<String>,
    pub errors: Vec<Error>,
    /// The number of errors, including those beyond [`MAX_ERRORS`].
    pub count: usize,
}

/// One mistake in a file. The field names are public: `--json` prints them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Error {
    pub row: Option<u64>,
    pub column: Option<String>,
    pub message: String,
}

/// The path `-` is standard input.
pub fn check(path: &Path, options: &Options, contract: &InputContract<'_>) -> Result<Rows, InvalidFile> {
    let mut invalid = InvalidFile::new(path);
    match table::read(path, options, contract, &mut invalid) {
        Ok(rows) if invalid.count == 0 => return Ok(rows),
        Ok(_) => {}
        Err(error) => invalid.add(error),
    }
    Err(invalid)
}

impl Iterator for Rows {
    type Item = io::Result<Row>;

    fn next(&mut self) -> Option<Self::Item> {
        Some((&mut self.spool).lines().next()?.and_then(|line| Ok(serde_json::from_str(&line)?)))
    }
}

impl Rows {
    fn spooled(spool: File, total: u64, layout: Layout, others: Spool<Row>, notes: Vec<String>) -> Self {
        Self { total, layout, others, notes, spool: BufReader::new(spool) }
    }

    /// The next row is the first again.
    pub fn rewind(&mut self) -> io::Result<()> {
        self.spool.rewind()
    }
}

impl InvalidFile {
    /// It has no errors yet.
    pub fn new(path: &Path) -> Self {
        let file = if path == Path::new("-") { "standard input".into() } else { path.display().to_string() };
        Self { file, sheet: None, errors: Vec::new(), count: 0 }
    }

    pub fn add(&mut self, error: Error) {
        self.count += 1;
        if self.errors.len() < MAX_ERRORS {
            self.errors.push(error);
        }
    }

    /// The first error, with its place.
    pub fn headline(&self) -> Option<String> {
        self.errors.first().map(|error| self.line(error))
    }

    fn line(&self, Error { row, column, message }: &Error) -> String {
        let place = [
            Some(self.file.clone()),
            self.sheet.as_deref().map(|sheet| format!("sheet {}", quote(sheet))),
            row.map(|row| format!("row {row}")),
            column.as_deref().map(|column| format!("column {}", quote(column))),
        ];
        format!("{}: {message}", place.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }

    fn describe(&self) -> String {
        let more = self.count - self.errors.len();
        let more = (more > 0).then(|| format!("and {more} more problems."));
        self.errors.iter().map(|error| self.line(error)).chain(more).collect::<Vec<_>>().join("\n")
    }
}

impl Error {
    /// A field's name may come from the file, so the whole message is made safe for a terminal.
    fn new(message: impl Into<String>) -> Self {
        Self { row: None, column: None, message: printable(&message.into()) }
    }

    pub fn at(row: u64, message: impl Into<String>) -> Self {
        Self { row: Some(row), ..Self::new(message) }
    }

    fn in_column(self, column: &str) -> Self {
        Self { column: Some(column.to_owned()), ..self }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(format!("it cannot be read: {error}."))
    }
}

/// Text from the file, quoted and made safe for a terminal.
fn quote(text: &str) -> String {
    Encoder::default().quote(&clip(text, 80))
}

fn quote_all<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let mut texts = texts.into_iter();
    let first: Vec<String> = texts.by_ref().take(12).map(quote).collect();
    first.join(", ") + if texts.next().is_some() { ", …" } else { "" }
}
