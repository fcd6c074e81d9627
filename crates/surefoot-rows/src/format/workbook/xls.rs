//! XLS, which is held whole. Hidden rows and number formats come from its records, as [MS-XLS] describes them.
//!
//! [MS-XLS]: https://learn.microsoft.com/openspecs/office_file_formats/ms-xls

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read, Seek};

use calamine::{Reader, XlsError, XlsOptions};

use super::value::{self, Look};
use super::{
    CellVisitor, Layout, MAX_HELD_CELLS, MAX_PART_BYTES, Position, Workbook, too_large_to_hold, try_read, visit_range,
};
use crate::Error;
use crate::hidden::RowSet;

const FORMULA: u16 = 0x0006;
const END: u16 = 0x000a;
const SHEET: u16 = 0x0085;
const SEVERAL_NUMBERS: u16 = 0x00bd;
const STYLE: u16 = 0x00e0;
const SHARED_TEXT: u16 = 0x00fd;
const NUMBER: u16 = 0x0203;
const ROW: u16 = 0x0208;
const SHORT_NUMBER: u16 = 0x027e;
const FORMAT: u16 = 0x041e;
const BEGIN: u16 = 0x0809;
/// The version of Excel 97 and later.
const BIFF_8: u16 = 0x0600;
const ROW_IS_HIDDEN: u16 = 0x20;

pub struct Xls {
    values: calamine::Xls<BufReader<File>>,
    stream: Vec<u8>,
    /// Where each sheet's records start in the stream.
    starts: Vec<usize>,
    /// The number format of each style.
    formats: Vec<String>,
}

/// What the library leaves out of a sheet.
#[derive(Default)]
struct SheetRecords {
    hidden: RowSet,
    styles: HashMap<Position, u16>,
}

impl Xls {
    pub fn open(mut file: File) -> Result<Self, Error> {
        if file.metadata()?.len() > MAX_PART_BYTES {
            return Err(too_large_to_hold());
        }
        let has_password = || Error::new("it has a password. Save it without one.");
        let mut container = try_read(|| cfb::CompoundFile::open(BufReader::new(&file)))?;
        if container.is_stream("EncryptedPackage") {
            return Err(has_password());
        }
        let name = if container.is_stream("Book") && !container.is_stream("Workbook") { "Book" } else { "Workbook" };
        let mut stream = Vec::new();
        try_read(|| container.open_stream(name)?.take(MAX_PART_BYTES).read_to_end(&mut stream))?;
        drop(container);
        if records(&stream).next().and_then(|(_, data)| word(data, 0)) != Some(BIFF_8) {
            return Err(Error::new("it is damaged, or is from Excel 95 or earlier. Save it again, as .xlsx or CSV."));
        }
        file.rewind()?;
        let mut options = XlsOptions::default();
        options.max_cells = MAX_HELD_CELLS;
        let values = try_read(|| match calamine::Xls::new_with_options(BufReader::new(file), options) {
            Err(XlsError::Password) => Ok(Err(has_password())),
            Err(XlsError::CellLimitExceeded { .. }) => Ok(Err(too_large_to_hold())),
            opened => opened.map(Ok),
        })??;

        let of_kind = |wanted| records(&stream).filter(move |(kind, _)| *kind == wanted).map(|(_, data)| data);
        let starts =
            of_kind(SHEET).filter_map(|data| Some(u32::from_le_bytes(*data.first_chunk()?) as usize)).collect();
        let own: HashMap<u16, String> = of_kind(FORMAT).filter_map(format_of).collect();
        let code = |id: u16| own.get(&id).map(String::as_str).or(ssfmt::format_code_from_id(id.into()));
        let formats = of_kind(STYLE).map(|data| word(data, 2).and_then(code).unwrap_or_default().into()).collect();
        Ok(Self { values, stream, starts, formats })
    }

    fn records_of(&self, sheet: &str) -> SheetRecords {
        let start = self.sheets().iter().zip(&self.starts).find(|(listed, _)| listed.name == sheet);
        let stream = start.and_then(|(_, start)| self.stream.get(*start..)).unwrap_or_default();
        let mut found = SheetRecords::default();
        for (kind, data) in records(stream) {
            let Some((row, column)) = word(data, 0).map(u32::from).zip(word(data, 2).map(u32::from)) else { continue };
            match kind {
                ROW if word(data, 12).is_some_and(|flags| flags & ROW_IS_HIDDEN != 0) => {
                    found.hidden.add(u64::from(row) + 1..=u64::from(row) + 1);
                }
                NUMBER | SHORT_NUMBER | FORMULA | SHARED_TEXT => {
                    found.styles.extend(word(data, 4).map(|style| ((row, column), style)));
                }
                SEVERAL_NUMBERS => {
                    let styles = data[4..].chunks_exact(6).filter_map(|cell| word(cell, 0));
                    found.styles.extend((column..).map(|column| (row, column)).zip(styles));
                }
                _ => {}
            }
        }
        found
    }
}

impl Workbook for Xls {
    fn sheets(&self) -> &[calamine::Sheet] {
        self.values.sheets_metadata()
    }

    fn layout(&mut self, sheet: &str) -> Result<Layout, Error> {
        let regions = try_read(|| self.values.merge_cells_by_sheet_name(sheet))?;
        let merged = regions.iter().map(|region| (region.start, region.end.0)).collect();
        Ok(Layout { merged, hidden: self.records_of(sheet).hidden })
    }

    fn visit(&mut self, sheet: &str, visitor: CellVisitor<'_>) -> Result<(), Error> {
        let range = try_read(|| self.values.worksheet_range(sheet))?;
        let styles = self.records_of(sheet).styles;
        let format = |position| self.formats.get(usize::from(*styles.get(&position)?)).map(String::as_str);
        let look = |position| Look::Format(format(position).unwrap_or_default());
        let is_1904 = self.values.has_1904_epoch();
        visit_range(&range, |position, value| value::convert(value, look(position), is_1904), visitor)
    }
}

/// The kind and data of each record of the workbook's or a sheet's part of the stream.
fn records(mut stream: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    let mut depth = 0;
    std::iter::from_fn(move || {
        let kind = word(stream, 0)?;
        let (data, rest) = stream.get(4..)?.split_at_checked(word(stream, 2)?.into())?;
        stream = rest;
        depth += i32::from(kind == BEGIN) - i32::from(kind == END);
        (depth > 0).then_some((kind, data, depth))
    })
    // A chart has cells of its own.
    .filter_map(|(kind, data, depth)| (depth == 1).then_some((kind, data)))
}

fn word(data: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_le_bytes(*data.get(at..)?.first_chunk()?))
}

/// The format's id and its code, which is in UTF-16 or Latin-1.
fn format_of(data: &[u8]) -> Option<(u16, String)> {
    let (flags, text) = data.get(4..)?.split_first()?;
    let code = match flags & 1 {
        0 => encoding_rs::mem::decode_latin1(text),
        _ => encoding_rs::UTF_16LE.decode_without_bom_handling(text).0,
    };
    Some((word(data, 0)?, code.into_owned()))
}
