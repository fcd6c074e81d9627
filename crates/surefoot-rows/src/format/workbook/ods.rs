//! ODS, which is held whole. Hidden rows, merged cells and the text that each number shows come from its XML.

use std::collections::HashMap;
use std::fs::File;
use std::io::BufReader;

use calamine::{Data, Range, Reader};
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};

use super::value::{self, Look};
use super::{
    CellVisitor, Layout, MAX_HELD_CELLS, MAX_PART_BYTES, Position, Workbook, too_large_to_hold, try_read, visit_range,
    xml,
};
use crate::Error;
use crate::cell::Cell;

pub const CONTENT: &str = "content.xml";

pub struct Ods {
    sheets: Vec<calamine::Sheet>,
    ranges: HashMap<String, Range<Data>>,
    details: HashMap<String, Details>,
}

/// What the library leaves out of a sheet.
#[derive(Default)]
struct Details {
    layout: Layout,
    /// In order. A repeated row or cell is here once, at its first place.
    shown: Vec<Shown>,
    /// The rows and columns up to the last value.
    size: (u64, u64),
}

struct Shown {
    first: Position,
    text: String,
    is_uncomputed: bool,
}

/// A place in the XML.
#[derive(Default)]
struct Scanner {
    sheets: Vec<(String, Details)>,
    /// The present row, and how often it is repeated.
    row: (u32, u32),
    /// The present cell's column, and how often it is repeated.
    column: (u32, u32),
    is_in_cell: bool,
    is_in_paragraph: bool,
    is_in_comment: bool,
    /// Of all texts, with their repeats.
    text_bytes: u64,
}

impl Ods {
    pub fn open(file: &File) -> Result<Self, Error> {
        let mut has_password = false;
        // A missing manifest is for the library to report.
        _ = xml::visit(file, "META-INF/manifest.xml", |event| {
            has_password |= xml::start(event, "encryption-data").is_some();
        });
        if has_password {
            return Err(Error::new("it has a password. Save it without one."));
        }
        let mut scanner = Scanner::default();
        xml::visit(file, CONTENT, |event| scanner.read(event))?;
        // A small file can repeat one cell a billion times, and the library would hold each.
        let cells = scanner.sheets.iter().map(|(_, sheet)| sheet.size.0.saturating_mul(sheet.size.1));
        if cells.fold(0, u64::saturating_add) > MAX_HELD_CELLS as u64 || scanner.text_bytes > MAX_PART_BYTES {
            return Err(too_large_to_hold());
        }
        let mut values = try_read(|| calamine::Ods::new(BufReader::new(file)))?;
        let details: HashMap<String, Details> = scanner.sheets.into_iter().collect();
        let mut ranges: HashMap<String, Range<Data>> = values.worksheets().into_iter().collect();
        for (name, range) in &mut ranges {
            let Some(sheet) = details.get(name).filter(|sheet| sheet.shown.iter().any(|cell| cell.is_uncomputed))
            else {
                continue;
            };
            // The library gives no value for a formula that was never computed, so its cell would be passed over.
            let (top, left) = range.start().unwrap_or_default();
            let known =
                range.used_cells().map(|(row, column, value)| ((top + row as u32, left + column as u32), value));
            let stand_in = Data::String(String::new());
            let uncomputed = sheet.shown.iter().filter(|cell| cell.is_uncomputed).map(|cell| (cell.first, &stand_in));
            let all = known.chain(uncomputed).map(|(at, value)| calamine::Cell::new(at, value.clone())).collect();
            *range = try_read(|| Range::from_sparse(all))?;
        }
        Ok(Self { sheets: values.sheets_metadata().to_vec(), ranges, details })
    }
}

impl Workbook for Ods {
    fn sheets(&self) -> &[calamine::Sheet] {
        &self.sheets
    }

    fn layout(&mut self, sheet: &str) -> Result<Layout, Error> {
        Ok(self.details.get(sheet).map(|details| details.layout.clone()).unwrap_or_default())
    }

    fn visit(&mut self, sheet: &str, visitor: CellVisitor<'_>) -> Result<(), Error> {
        let Some((range, details)) = self.ranges.get(sheet).zip(self.details.get(sheet)) else { return Ok(()) };
        let convert = |position, value: &Data| match details.shown_at(position) {
            Some(Shown { is_uncomputed: true, .. }) => Cell::Invalid(value::UNCOMPUTED.into()),
            shown => value::convert(value, Look::Text(shown.map_or("", |shown| &shown.text)), false),
        };
        visit_range(range, convert, visitor)
    }
}

impl Details {
    /// For a cell that has a value.
    fn shown_at(&self, (row, column): Position) -> Option<&Shown> {
        let last_up_to = |place| self.shown[..self.shown.partition_point(|shown| shown.first <= place)].last();
        let first_row = last_up_to((row, u32::MAX))?.first.0;
        last_up_to((first_row, column))
    }
}

impl Scanner {
    fn read(&mut self, event: &Event<'_>) {
        match event {
            Event::Start(element) if !self.is_in_comment => self.start(element),
            Event::End(element) => match element.local_name().as_ref() {
                "annotation" => self.is_in_comment = false,
                "p" => self.is_in_paragraph = false,
                "table-cell" | "covered-table-cell" => self.is_in_cell = false,
                _ => {}
            },
            Event::Text(text) => self.add_text(&text.xml10_content()),
            Event::GeneralRef(name) => match name.resolve_char_ref() {
                Ok(Some(c)) => self.add_text(c.encode_utf8(&mut [0; 4])),
                _ => self.add_text(resolve_xml_entity(&name.xml10_content()).unwrap_or_default()),
            },
            _ => {}
        }
    }

    fn start(&mut self, element: &BytesStart<'_>) {
        let has = |name| xml::attribute(element, name).is_some();
        let count = |name| xml::attribute(element, name).and_then(|count| count.parse().ok()).unwrap_or(1_u32).max(1);
        let name = element.local_name();
        if name.as_ref() == "table" {
            self.sheets.push((xml::attribute(element, "name").unwrap_or_default(), Details::default()));
            self.row = (0, 0);
        }
        let Some((_, sheet)) = self.sheets.last_mut() else { return };
        let end = |(first, count): (u32, u32)| u64::from(first) + u64::from(count);
        match name.as_ref() {
            "table-row" => {
                self.row = (self.row.0.saturating_add(self.row.1), count("number-rows-repeated"));
                self.column = (0, 0);
                if xml::attribute(element, "visibility").is_some_and(|visibility| visibility != "visible") {
                    sheet.layout.hidden.add(u64::from(self.row.0) + 1..=end(self.row));
                }
            }
            "table-cell" | "covered-table-cell" => {
                self.column = (self.column.0.saturating_add(self.column.1), count("number-columns-repeated"));
                let first = (self.row.0, self.column.0);
                if has("number-rows-spanned") {
                    sheet.layout.merged.insert(first, first.0.saturating_add(count("number-rows-spanned") - 1));
                }
                let has_value = ["value-type", "value", "string-value", "date-value", "time-value", "boolean-value"];
                let has_value = has_value.into_iter().any(has);
                self.is_in_cell = has_value || has("formula");
                if self.is_in_cell {
                    sheet.size = (end(self.row), sheet.size.1.max(end(self.column)));
                    sheet.shown.push(Shown { first, text: String::new(), is_uncomputed: !has_value });
                    self.count_bytes(
                        element.attributes_raw().len() * usize::from(has("string-value") || has("formula")),
                    );
                }
            }
            "annotation" => self.is_in_comment = true,
            "p" => {
                self.is_in_paragraph = true;
                // LibreOffice saves a formula whose result is empty with a paragraph and no value.
                if let Some(shown) = sheet.shown.last_mut().filter(|_| self.is_in_cell) {
                    shown.is_uncomputed = false;
                }
            }
            "s" => {
                self.add_text(" ");
                self.count_bytes(count("c") as usize);
            }
            _ => {}
        }
    }

    fn add_text(&mut self, text: &str) {
        let shown = self.sheets.last_mut().and_then(|(_, sheet)| sheet.shown.last_mut());
        if let Some(shown) = shown.filter(|_| self.is_in_cell && self.is_in_paragraph) {
            shown.text.push_str(text);
            self.count_bytes(text.len());
        }
    }

    fn count_bytes(&mut self, bytes: usize) {
        let repeats = u64::from(self.row.1) * u64::from(self.column.1);
        self.text_bytes = self.text_bytes.saturating_add(repeats.saturating_mul(bytes as u64));
    }
}
