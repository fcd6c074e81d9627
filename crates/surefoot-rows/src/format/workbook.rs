//! XLSX. A sheet's cells are streamed; the workbook's table of texts is the one part that is held whole.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};

use calamine::{DataRef, ExcelDateTime, ExcelDateTimeType, Reader, SheetType, SheetVisible, Xlsx};

use super::{OpenTable, Table, Visitor, first_rows, no_header};
use crate::cell::{Cell, RawRow};
use crate::columns::ColumnMatcher;
use crate::{Error, MAX_COLUMNS, MAX_ROW_BYTES, Options, number, quote, quote_all};

const MAX_UNPACKED_BYTES: u64 = 1 << 30;
/// For each part that is no sheet, such as the table of texts.
const MAX_PART_BYTES: u64 = 64 << 20;
/// The serial number of the year 10000.
const MAX_DAYS: f64 = 2_958_466.0;
const DAY_SECONDS: f64 = 86_400.0;

struct Sheet {
    workbook: Xlsx<BufReader<File>>,
    name: String,
    /// Formulas that no spreadsheet has computed, as in a file that a script wrote.
    uncomputed: HashSet<(u32, u32)>,
    /// The last row of each merged cell, by its first row and column.
    merged: HashMap<(u32, u32), u32>,
}

pub fn open(mut file: File, options: &Options, matcher: &ColumnMatcher<'_>) -> Result<OpenTable, Error> {
    check_size(&file)?;
    file.rewind()?;
    let workbook = try_read(|| Xlsx::new(BufReader::new(file)))?;
    let mut sheet = Sheet { workbook, name: String::new(), uncomputed: HashSet::new(), merged: HashMap::new() };
    let (name, header) = sheet.choose(options, matcher)?;
    sheet.name.clone_from(&name);
    sheet.find_merges_and_formulas()?;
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
    let cause = match catch_unwind(AssertUnwindSafe(read)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "a value is out of range".into(),
    };
    Err(Error::new(format!(
        "it is damaged, or is no .xlsx workbook ({}). Save it again, as .xlsx or CSV.",
        quote(&cause)
    )))
}

impl Sheet {
    /// The sheet that was asked for, or else the only one that has the columns.
    fn choose(&mut self, options: &Options, matcher: &ColumnMatcher<'_>) -> Result<(String, RawRow), Error> {
        let all: Vec<_> =
            self.workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).cloned().collect();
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

    fn find_merges_and_formulas(&mut self) -> Result<(), Error> {
        let Self { workbook, name, uncomputed, merged } = self;
        let regions = try_read(|| workbook.merge_cells_by_sheet_name(name))?;
        merged.extend(regions.iter().map(|region| (region.start, region.end.0)));
        let mut cells = try_read(|| workbook.worksheet_cells_reader(name))?;
        while let Some(cell) = try_read(|| cells.next_cell_with_formula_metadata())? {
            if cell.formula.is_some() && cell.value == DataRef::Empty {
                uncomputed.insert(cell.pos);
            }
        }
        Ok(())
    }
}

impl Table for Sheet {
    fn visit(&mut self, visitor: Visitor<'_>) -> Result<(), Error> {
        let Self { workbook, name, uncomputed, merged } = self;
        let is_1904 = workbook.has_1904_epoch();
        let mut cells = try_read(|| workbook.worksheet_cells_reader(name))?;
        let mut raw_row = RawRow { number: 0, cells: Vec::new() };
        // A cell that is merged downwards is the value of each row beside it: its column, last row and value.
        let mut spanning: Vec<(usize, u64, Cell)> = Vec::new();
        let mut bytes_left = MAX_ROW_BYTES;
        loop {
            let next = try_read(|| cells.next_cell_with_style_id())?;
            let number = next.as_ref().map_or(0, |(cell, _)| u64::from(cell.get_position().0) + 1);
            if next.is_some() && number < raw_row.number {
                return Err(Error::at(number, "it comes after a later row, so the file is damaged. Save it again."));
            }
            if number != raw_row.number {
                let mut done = std::mem::replace(&mut raw_row, RawRow { number, cells: Vec::new() });
                if !done.cells.is_empty() {
                    for (column, _, value) in &spanning {
                        put(&mut done, *column, value.clone());
                    }
                    if visitor(done)?.is_break() {
                        return Ok(());
                    }
                }
                spanning.retain(|(_, last, _)| *last >= number);
                bytes_left =
                    MAX_ROW_BYTES.saturating_sub(spanning.iter().map(|(_, _, value)| value.text().len()).sum());
            }
            let Some((cell, style)) = next else { return Ok(()) };
            let position = cell.get_position();
            let column = cell.get_position().1 as usize;
            let format = cells.styles().get(style).and_then(|style| style.number_format.as_ref());
            let value = match uncomputed.contains(&position) {
                true => {
                    Cell::Invalid("its formula was never computed. Open the file in a spreadsheet, and save it.".into())
                }
                false => convert(cell.get_value(), format.map_or("", |format| &format.format_code), is_1904),
            };
            if value.is_empty() {
                continue;
            }
            bytes_left =
                bytes_left.checked_sub(value.text().len()).filter(|_| column < MAX_COLUMNS).ok_or_else(|| {
                    Error::at(
                        number,
                        format!("it is over {} KiB, or has over {MAX_COLUMNS} columns.", MAX_ROW_BYTES >> 10),
                    )
                })?;
            if let Some(last) = merged.get(&position)
                && raw_row.cell(column).is_empty()
            {
                spanning.push((column, u64::from(*last) + 1, value.clone()));
            }
            put(&mut raw_row, column, value);
        }
    }
}

fn put(raw_row: &mut RawRow, column: usize, value: Cell) {
    raw_row.cells.resize(raw_row.cells.len().max(column + 1), Cell::Empty);
    raw_row.cells[column] = value;
}

fn convert(value: &DataRef<'_>, format: &str, is_1904: bool) -> Cell {
    match value {
        DataRef::Empty => Cell::Empty,
        DataRef::SharedString(text) => Cell::typed(text),
        DataRef::String(text) | DataRef::DurationIso(text) => Cell::typed(text),
        DataRef::DateTimeIso(text) => Cell::typed(text.strip_suffix("T00:00:00").unwrap_or(text)),
        DataRef::Bool(value) => Cell::Other((*value).into()),
        DataRef::Int(value) => number_cell(*value as f64, format),
        DataRef::Float(value) => number_cell(*value, format),
        DataRef::DateTime(date_time) => date_time_cell(date_time, is_1904),
        DataRef::Error(error) => {
            Cell::Invalid(format!("it has the error {error}. Correct the formula, or type the value."))
        }
    }
}

fn number_cell(value: f64, format: &str) -> Cell {
    // A spreadsheet keeps 15 digits. What lies beyond them is the noise of its arithmetic.
    let rounded = |value: f64| format!("{value:.14e}").parse().unwrap_or(value);
    let Some(number) = number::from_float(rounded(value)).filter(|_| value.abs() < 1e15) else {
        let why = "is beyond the 15 digits that a spreadsheet keeps. Format the column as text, and enter it again.";
        return Cell::Invalid(format!("{value:e} {why}"));
    };
    let digit_format: String = format.chars().filter(|c| !matches!(c, '\\' | '"')).collect();
    let shown = match number.as_u64() {
        _ if digit_format.ends_with('%') => format!("{}%", rounded(value * 100.0)),
        // Postcodes and telephone numbers get their leading zeros from a format such as 00000 or 000-0000.
        Some(whole) if digit_format.starts_with("00") && digit_format.chars().all(|c| "0- ".contains(c)) => {
            apply_digit_format(whole, &digit_format)
        }
        _ => rounded(value).to_string(),
    };
    Cell::Number { value: number, shown }
}

fn apply_digit_format(whole: u64, digit_format: &str) -> String {
    let mut digits = whole.to_string();
    let filled: Vec<char> =
        digit_format.chars().rev().map(|c| if c == '0' { digits.pop().unwrap_or('0') } else { c }).collect();
    digits.chars().chain(filled.into_iter().rev()).collect()
}

/// A date or time as ISO text, to the second.
fn date_time_cell(date_time: &ExcelDateTime, is_1904: bool) -> Cell {
    if !(0.0..MAX_DAYS).contains(&date_time.as_f64()) {
        return Cell::Invalid("it is formatted as a date, and is none. Change its format.".into());
    }
    let seconds = (date_time.as_f64() * DAY_SECONDS).round() as u64;
    let clock = |seconds: u64| format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    let days = seconds / DAY_SECONDS as u64;
    let rest = seconds % DAY_SECONDS as u64;
    let (year, month, day, ..) =
        ExcelDateTime::new(days as f64, ExcelDateTimeType::DateTime, is_1904).to_ymd_hms_milli();
    Cell::Text(match rest {
        _ if days == 0 || date_time.is_duration() => clock(seconds),
        0 => format!("{year:04}-{month:02}-{day:02}"),
        _ => format!("{year:04}-{month:02}-{day:02}T{}", clock(rest)),
    })
}
