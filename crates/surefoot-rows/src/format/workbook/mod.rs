//! Workbooks: choosing the sheet, and making rows of its cells.
//!
//! The library reads the values of each format. What it leaves out, such as hidden rows, is read beside it.

mod ods;
mod panics;
mod value;
mod xls;
mod xlsx;
mod xml;

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::ops::ControlFlow::{self, Break, Continue};

use calamine::{Data, Range, SheetType, SheetVisible};

use super::{OpenTable, Table, Visitor, first_rows, no_header};
use crate::cell::{Cell, RawRow};
use crate::columns::ColumnMatcher;
use crate::hidden::RowSet;
use crate::{Error, MAX_COLUMNS, MAX_ROW_BYTES, Options, quote, quote_all};

const MAX_UNPACKED_BYTES: u64 = 1 << 30;
/// For each part that is held whole, such as the table of texts.
const MAX_PART_BYTES: u64 = 64 << 20;
/// For the formats that cannot be read as a stream. Empty cells between others count.
const MAX_HELD_CELLS: usize = 5_000_000;

/// A row and a column, both from 0.
type Position = (u32, u32);
type CellVisitor<'a> = &'a mut dyn FnMut(Position, Cell) -> Result<ControlFlow<()>, Error>;

trait Workbook {
    fn sheets(&self) -> &[calamine::Sheet];

    fn layout(&mut self, sheet: &str) -> Result<Layout, Error>;

    /// Goes through the sheet's cells, row by row.
    fn visit(&mut self, sheet: &str, visitor: CellVisitor<'_>) -> Result<(), Error>;
}

#[derive(Clone, Default)]
struct Layout {
    /// The last row of each merged cell, by its first row and column.
    merged: HashMap<Position, u32>,
    hidden: RowSet,
}

struct Sheet {
    workbook: Box<dyn Workbook>,
    name: String,
    layout: Layout,
}

/// XLSX or ODS.
pub fn open_archive(file: File, options: &Options, matcher: &ColumnMatcher<'_>) -> Result<OpenTable, Error> {
    check_size(&file)?;
    match xml::has_part(&file, ods::CONTENT)? {
        true => open(Box::new(ods::Ods::open(&file)?), options, matcher),
        false => open(Box::new(xlsx::Xlsx::open(file)?), options, matcher),
    }
}

pub fn open_xls(file: File, options: &Options, matcher: &ColumnMatcher<'_>) -> Result<OpenTable, Error> {
    open(Box::new(xls::Xls::open(file)?), options, matcher)
}

fn open(workbook: Box<dyn Workbook>, options: &Options, matcher: &ColumnMatcher<'_>) -> Result<OpenTable, Error> {
    let mut sheet = Sheet { workbook, name: String::new(), layout: Layout::default() };
    let (name, header) = sheet.choose(options, matcher)?;
    sheet.layout = sheet.workbook.layout(&name)?;
    sheet.name.clone_from(&name);
    Ok(OpenTable { table: Box::new(sheet), header, sheet: Some(name), notes: Vec::new() })
}

/// Unpacks every part to measure it, since the sizes that an archive states may be false.
fn check_size(file: &File) -> Result<(), Error> {
    let mut archive = try_read(|| zip::ZipArchive::new(BufReader::new(file)))?;
    let mut bytes_left = MAX_UNPACKED_BYTES;
    for index in 0..archive.len() {
        let part = try_read(|| archive.by_index(index))?;
        let is_sheet = String::from_utf8_lossy(part.name_raw()).contains("worksheets/");
        let limit = if is_sheet { bytes_left } else { bytes_left.min(MAX_PART_BYTES) };
        let size = try_read(|| io::copy(&mut part.take(limit + 1), &mut io::sink()))?;
        if size > limit {
            let all = MAX_UNPACKED_BYTES >> 20;
            let one = MAX_PART_BYTES >> 20;
            let message =
                format!("it unpacks to over {all} MiB, or has over {one} MiB of texts. Save the sheet as CSV.");
            return Err(Error::new(message));
        }
        bytes_left -= size;
    }
    Ok(())
}

/// Turns the library's errors into ours, and also its panics, which a damaged file can cause.
fn try_read<T, E: Display>(read: impl FnOnce() -> Result<T, E>) -> Result<T, Error> {
    let cause = match panics::catch(read) {
        Some(Ok(value)) => return Ok(value),
        Some(Err(error)) => error.to_string(),
        None => "a value is out of range".into(),
    };
    Err(Error::new(format!(
        "it is damaged, or is not an .xlsx, .xls or .ods workbook ({}). Save it again, as .xlsx or CSV.",
        quote(&cause)
    )))
}

fn too_large_to_hold() -> Error {
    let bytes = MAX_PART_BYTES >> 20;
    Error::new(format!("it has over {MAX_HELD_CELLS} cells or {bytes} MiB, the most in this format. Save it as .xlsx."))
}

/// For a sheet that the library holds whole.
fn visit_range(
    range: &Range<Data>,
    convert: impl Fn(Position, &Data) -> Cell,
    visitor: CellVisitor<'_>,
) -> Result<(), Error> {
    let (top, left) = range.start().unwrap_or_default();
    for (row, column, value) in range.used_cells() {
        let position = (top + row as u32, left + column as u32);
        if visitor(position, convert(position, value))?.is_break() {
            break;
        }
    }
    Ok(())
}

impl Sheet {
    /// The sheet that was asked for, or else the only one that has the columns.
    fn choose(&mut self, options: &Options, matcher: &ColumnMatcher<'_>) -> Result<(String, RawRow), Error> {
        let all: Vec<_> =
            self.workbook.sheets().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).cloned().collect();
        let is_candidate = |sheet: &&calamine::Sheet| match &options.sheet {
            Some(name) => name.trim().to_lowercase() == sheet.name.trim().to_lowercase(),
            None => sheet.visible == SheetVisible::Visible,
        };
        if let Some(name) = options.sheet.as_ref().filter(|_| !all.iter().any(|sheet| is_candidate(&sheet))) {
            let names = quote_all(all.iter().map(|sheet| &*sheet.name));
            return Err(Error::new(format!("it has no sheet {}. It has {names}.", quote(name))));
        }
        let mut found = Vec::new();
        for sheet in all.iter().filter(is_candidate) {
            self.name.clone_from(&sheet.name);
            let (raw_rows, error) = first_rows(self, options);
            if let Some(error) = error {
                return Err(error);
            }
            if let Some((score, header)) = matcher.header(&raw_rows) {
                found.push((score, sheet.name.clone(), header.clone()));
            }
        }
        let fitting: Vec<&str> =
            found.iter().filter(|(_, _, header)| matcher.accepts_header(header)).map(|(_, name, _)| &**name).collect();
        if fitting.len() > 1 {
            return Err(Error::new(format!(
                "the sheets {} all have the columns. Choose one with --sheet.",
                quote_all(fitting)
            )));
        }
        let best = found.into_iter().rev().max_by_key(|(score, _, header)| (matcher.accepts_header(header), *score));
        best.map(|(_, name, header)| (name, header)).ok_or_else(|| no_header(options))
    }
}

impl Table for Sheet {
    fn visit(&mut self, visitor: Visitor<'_>) -> Result<(), Error> {
        let Self { workbook, name, layout } = self;
        let mut raw_row = RawRow { number: 0, cells: Vec::new() };
        let mut spanning: Vec<Spanning> = Vec::new();
        let mut bytes_left = MAX_ROW_BYTES;
        workbook.visit(name, &mut |position, value| {
            let number = u64::from(position.0) + 1;
            let column = position.1 as usize;
            if number < raw_row.number {
                return Err(Error::at(number, "it comes after a later row, so the file is damaged. Save it again."));
            }
            if number != raw_row.number {
                let done = std::mem::replace(&mut raw_row, RawRow { number, cells: Vec::new() });
                if pass_on(done, &spanning, visitor)?.is_break() {
                    return Ok(Break(()));
                }
                spanning.retain(|cell| cell.last_row >= number);
                bytes_left = MAX_ROW_BYTES.saturating_sub(spanning.iter().map(|cell| cell.value.text().len()).sum());
            }
            if value.is_empty() {
                return Ok(Continue(()));
            }
            let too_large = || {
                Error::at(number, format!("it is over {} KiB, or has over {MAX_COLUMNS} columns.", MAX_ROW_BYTES >> 10))
            };
            bytes_left =
                bytes_left.checked_sub(value.text().len()).filter(|_| column < MAX_COLUMNS).ok_or_else(too_large)?;
            if let Some(last) = layout.merged.get(&position)
                && raw_row.cell(column).is_empty()
            {
                spanning.push(Spanning { column, last_row: u64::from(*last) + 1, value: value.clone() });
            }
            put(&mut raw_row, column, value);
            Ok(Continue(()))
        })?;
        pass_on(raw_row, &spanning, visitor).map(drop)
    }

    fn hidden_rows(&self) -> RowSet {
        self.layout.hidden.clone()
    }
}

/// A cell that is merged downwards, which is the value of each row beside it.
struct Spanning {
    column: usize,
    last_row: u64,
    value: Cell,
}

fn pass_on(mut raw_row: RawRow, spanning: &[Spanning], visitor: Visitor<'_>) -> Result<ControlFlow<()>, Error> {
    if raw_row.cells.is_empty() {
        return Ok(Continue(()));
    }
    for cell in spanning {
        put(&mut raw_row, cell.column, cell.value.clone());
    }
    visitor(raw_row)
}

fn put(raw_row: &mut RawRow, column: usize, value: Cell) {
    raw_row.cells.resize(raw_row.cells.len().max(column + 1), Cell::Empty);
    raw_row.cells[column] = value;
}
