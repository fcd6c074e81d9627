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
use crate::cell::Record;
use crate::columns::{HEAD_ROWS, Wanted};
use crate::{MAX_FILE_BYTES, MAX_ROW_BYTES, Options, Problem};

pub type Visitor<'a> = &'a mut dyn FnMut(Record) -> Result<ControlFlow<()>, Problem>;

pub trait Table {
    /// Goes through the rows that are not blank, from the top each time.
    fn visit(&mut self, visitor: Visitor<'_>) -> Result<(), Problem>;

    /// Whether a stray separator can shift a row's cells.
    fn is_delimited(&self) -> bool {
        false
    }
}

pub struct Opened {
    pub table: Box<dyn Table>,
    pub header: Record,
    pub sheet: Option<String>,
    pub notes: Vec<String>,
}

pub fn open(path: &Path, options: &Options, wanted: &Wanted<'_>) -> Result<Opened, Problem> {
    let mut file = seekable(path)?;
    if file.metadata()?.len() > MAX_FILE_BYTES {
        return Err(Problem::new(format!("it is over {} MiB. Split it.", MAX_FILE_BYTES >> 20)));
    }
    let mut start = Vec::new();
    file.rewind()?;
    file.by_ref().take(4096).read_to_end(&mut start)?;
    if start.starts_with(b"PK\x03\x04") {
        return workbook::open(file, options, wanted);
    }
    if start.starts_with(b"\xd0\xcf\x11\xe0") {
        return Err(Problem::new("it is an old .xls workbook, or has a password. Save it as .xlsx, with none."));
    }
    if options.sheet.is_some() {
        return Err(Problem::new("--sheet goes only with a workbook, and this is text."));
    }
    let (mut text, note) = Text::open(file, &start, options.encoding.as_deref())?;
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let opening = text.opening()?;
    let is_json = opening.trim_start().starts_with('{') || ["jsonl", "ndjson", "json"].contains(&&*extension);
    let mut opened = match is_json {
        true => json_lines::open(text)?,
        false => delimited::open(text, &opening, &extension, options, wanted)?,
    };
    opened.notes.extend(note);
    Ok(opened)
}

/// A pipe can be read only once, so it is copied.
fn seekable(path: &Path) -> Result<File, Problem> {
    let stream: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else if path.is_dir() {
        return Err(Problem::new("it is a folder. Name a file in it."));
    } else if path.is_file() {
        return Ok(File::open(path)?);
    } else {
        Box::new(File::open(path)?)
    };
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut stream.take(MAX_FILE_BYTES + 1), &mut copy)?;
    Ok(copy)
}

/// The rows in which to look for the header, and the problem that cut them short.
fn head(table: &mut dyn Table, options: &Options) -> (Vec<Record>, Option<Problem>) {
    let mut records = Vec::new();
    let visited = table.visit(&mut |record| {
        if options.header_row.is_none_or(|row| record.number >= row) {
            records.push(record);
        }
        Ok(if records.len() < HEAD_ROWS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    });
    (records, visited.err())
}

fn no_header(options: &Options) -> Problem {
    match options.header_row {
        Some(row) => Problem::at(row, "--header-row names it, and it is empty."),
        None => Problem::new("it is empty."),
    }
}

fn too_long(row: u64) -> Problem {
    Problem::at(row, format!("it is over {} KiB, or has a quote that is never closed.", MAX_ROW_BYTES >> 10))
}

/// What a chat or a README puts around a table.
fn is_fence(line: &str) -> bool {
    line.strip_prefix("```").is_some_and(|language| language.chars().all(char::is_alphanumeric))
}
