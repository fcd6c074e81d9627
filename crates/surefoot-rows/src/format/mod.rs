//! Tells a file's format, by its content first, and opens it as a table.

mod delimited;
mod json_lines;
mod text;
mod workbook;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::ControlFlow;
use std::path::Path;

use self::text::Text;
use crate::cell::RawRow;
use crate::columns::{ColumnMatcher, HEAD_ROWS};
use crate::hidden::RowSet;
use crate::{Error, MAX_FILE_BYTES, MAX_ROW_BYTES, Options};

pub type Visitor<'a> = &'a mut dyn FnMut(RawRow) -> Result<ControlFlow<()>, Error>;

pub trait Table {
    /// Goes through the rows that are not blank, from the top each time.
    fn visit(&mut self, visitor: Visitor<'_>) -> Result<(), Error>;

    /// Whether a stray separator can shift a row's cells.
    fn is_delimited(&self) -> bool {
        false
    }

    /// Whether each row names its values, so that one which it lacks was left out on purpose.
    fn names_its_values(&self) -> bool {
        false
    }

    /// The rows that are there, though a person who opens the file does not see them.
    fn hidden_rows(&self) -> RowSet {
        RowSet::default()
    }
}

pub struct OpenTable {
    pub table: Box<dyn Table>,
    pub header: RawRow,
    pub sheet: Option<String>,
    pub notes: Vec<String>,
}

pub fn open(path: &Path, options: &Options, matcher: &ColumnMatcher<'_>) -> Result<OpenTable, Error> {
    let mut file = seekable(path)?;
    if file.metadata()?.len() > MAX_FILE_BYTES {
        return Err(Error::new(format!("it is over {} MiB. Split it.", MAX_FILE_BYTES >> 20)));
    }
    let mut start = Vec::new();
    file.rewind()?;
    file.by_ref().take(4096).read_to_end(&mut start)?;
    if start.starts_with(b"PK\x03\x04") {
        return workbook::open_archive(file, options, matcher);
    }
    if start.starts_with(b"\xd0\xcf\x11\xe0") {
        return workbook::open_xls(file, options, matcher);
    }
    if options.sheet.is_some() {
        return Err(Error::new("--sheet goes only with a workbook, and this is a text file. Leave --sheet out."));
    }
    let (mut text, note) = Text::open(file, &start, options.encoding.as_deref())?;
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let opening = text.opening()?;
    // Many sites export a web page under the name of a workbook.
    if extension == "xls" && opening.trim_start().starts_with('<') {
        return Err(Error::new("it is HTML or XML, not a workbook. Open it in a spreadsheet, and save it as .xlsx."));
    }
    let is_json = opening.trim_start().starts_with('{') || ["jsonl", "ndjson", "json"].contains(&&*extension);
    let mut opened = match is_json {
        true => json_lines::open(text)?,
        false => delimited::open(text, &opening, &extension, options, matcher)?,
    };
    opened.notes.extend(note);
    Ok(opened)
}

/// A pipe can be read only once, so it is copied.
fn seekable(path: &Path) -> Result<File, Error> {
    let stream: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else if path.is_dir() {
        return Err(Error::new("it is a folder. Name a file in it."));
    } else if path.is_file() {
        return Ok(File::open(path)?);
    } else {
        Box::new(File::open(path)?)
    };
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut stream.take(MAX_FILE_BYTES + 1), &mut copy)?;
    Ok(copy)
}

/// The rows in which to look for the header, and the error that ended the reading early.
fn first_rows(table: &mut dyn Table, options: &Options) -> (Vec<RawRow>, Option<Error>) {
    let mut raw_rows = Vec::new();
    let visited = table.visit(&mut |raw_row| {
        if options.header_row.is_none_or(|row| raw_row.number >= row) {
            raw_rows.push(raw_row);
        }
        Ok(if raw_rows.len() < HEAD_ROWS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    });
    (raw_rows, visited.err())
}

fn no_header(options: &Options) -> Error {
    match options.header_row {
        Some(row) => Error::at(row, "it is empty, so it cannot be the header. Correct --header-row."),
        None => Error::new("it is empty."),
    }
}

fn too_long(row: u64) -> Error {
    Error::at(row, format!("it is over {} KiB, or has a quote that is never closed.", MAX_ROW_BYTES >> 10))
}

/// Whether the line is a Markdown code fence, as around a table that was copied from a chat.
fn is_fence(line: &str) -> bool {
    line.strip_prefix("```").is_some_and(|language| language.chars().all(char::is_alphanumeric))
}
