//! CSV and TSV. The parser is fed a field at a time, which bounds a row's size and shows each field as it was written.

use std::io::BufRead;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::text::Text;
use super::{OpenTable, Table, Visitor, first_rows, is_fence, no_header, too_long};
use crate::cell::{Cell, RawRow};
use crate::columns::ColumnMatcher;
use crate::{Error, MAX_COLUMNS, MAX_ROW_BYTES, Options};

struct Delimited {
    text: Text,
    separator: u8,
    /// The first line is `sep=;`, which is for a spreadsheet and is no row.
    has_hint: bool,
}

/// The separator is the one under which the header names most fields.
pub fn open(
    text: Text,
    opening: &str,
    extension: &str,
    options: &Options,
    matcher: &ColumnMatcher<'_>,
) -> Result<OpenTable, Error> {
    let hint = match opening.trim_start_matches('"').to_ascii_lowercase().as_bytes() {
        [b's', b'e', b'p', b'=', separator, ..] if separator.is_ascii() && !b"\"\r\n".contains(separator) => {
            Some(*separator)
        }
        _ => None,
    };
    let usual = if ["tsv", "tab"].contains(&extension) { *b"\t,;|" } else { *b",;\t|" };
    let separators = options.separator.or(hint).map_or(usual.to_vec(), |separator| vec![separator]);
    let mut table = Delimited { text, separator: b',', has_hint: hint.is_some() };
    let mut best = None;
    let mut first_error = None;
    for separator in separators {
        table.separator = separator;
        let (raw_rows, error) = first_rows(&mut table, options);
        first_error = first_error.or(error);
        let Some((score, header)) = matcher.header(&raw_rows) else { continue };
        if best.as_ref().is_none_or(|(other, _, _)| score > *other) {
            best = Some((score, separator, header.clone()));
        }
    }
    let (_, separator, header) = best.ok_or_else(|| first_error.unwrap_or_else(|| no_header(options)))?;
    Ok(OpenTable { table: Box::new(Delimited { separator, ..table }), header, sheet: None, notes: Vec::new() })
}

impl Table for Delimited {
    fn visit(&mut self, visitor: Visitor<'_>) -> Result<(), Error> {
        let separator = self.separator;
        let charset = self.text.charset;
        let parser = ReaderBuilder::new().delimiter(separator).build();
        let mut scanner = Scanner { input: self.text.reader()?, parser, separator, row: 0, is_after_return: false };
        while let Some(fields) = scanner.next_row()? {
            let cells =
                fields.iter().map(|field| charset.invalid_cell(field).unwrap_or_else(|| Cell::typed(field))).collect();
            let raw_row = RawRow { number: scanner.row, cells };
            let is_blank = raw_row.filled().all(|cell| matches!(cell, Cell::Text(text) if is_fence(text)));
            let is_hint = self.has_hint && raw_row.number == 1;
            if !is_blank && !is_hint && visitor(raw_row)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn is_delimited(&self) -> bool {
        true
    }
}

struct Scanner<R> {
    input: R,
    parser: Reader,
    separator: u8,
    row: u64,
    is_after_return: bool,
}

impl<R: BufRead> Scanner<R> {
    fn next_row(&mut self) -> Result<Option<Vec<String>>, Error> {
        // The parser passes over empty lines, which a spreadsheet counts as rows.
        loop {
            self.skip_spaces()?;
            match self.input.fill_buf()?.first().copied() {
                None => return Ok(None),
                Some(end @ (b'\r' | b'\n')) => {
                    self.row += u64::from(end == b'\r' || !self.is_after_return);
                    self.is_after_return = end == b'\r';
                    self.input.consume(1);
                }
                Some(_) => break,
            }
        }
        self.row += 1;
        let mut fields = Vec::new();
        let mut bytes_left = MAX_ROW_BYTES;
        loop {
            let (field, is_last) = self.next_field(&mut bytes_left)?;
            fields.push(field);
            if is_last {
                return Ok(Some(fields));
            }
            if fields.len() >= MAX_COLUMNS {
                return Err(Error::at(self.row, format!("it has over {MAX_COLUMNS} columns.")));
            }
            self.skip_spaces()?;
        }
    }

    /// Skips the space after a separator, so that the quotes in `a, "b"` are seen as quotes.
    fn skip_spaces(&mut self) -> Result<(), Error> {
        while self.separator != b' ' && self.input.fill_buf()?.first() == Some(&b' ') {
            self.input.consume(1);
            self.is_after_return = false;
        }
        Ok(())
    }

    fn next_field(&mut self, bytes_left: &mut usize) -> Result<(String, bool), Error> {
        let mut written = Vec::new();
        let mut parsed = Vec::new();
        let mut output = [0; 512];
        let is_last = loop {
            let input = self.input.fill_buf()?;
            let (result, taken, given) = self.parser.read_field(input, &mut output);
            *bytes_left = bytes_left.checked_sub(taken).ok_or_else(|| too_long(self.row))?;
            written.extend(&input[..taken]);
            parsed.extend(&output[..given]);
            self.input.consume(taken);
            match result {
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
                ReadFieldResult::Field { record_end } => {
                    // At the end of the file nothing is taken. Otherwise the last byte is what ended the field.
                    self.is_after_return = taken > 0 && written.pop() == Some(b'\r');
                    break record_end;
                }
                ReadFieldResult::End => break true,
            }
        };
        let written = String::from_utf8_lossy(&written);
        let Some(opened) = written.trim_end().strip_prefix('"') else { return Ok((written.into_owned(), is_last)) };
        // The parser accepts a stray quote by joining rows or dropping the quote, so check the field as it was written.
        match opened.strip_suffix('"') {
            Some(inside) if !inside.replace("\"\"", "").contains('"') => {
                Ok((String::from_utf8_lossy(&parsed).into(), is_last))
            }
            None if opened.matches('"').count() % 2 == 1 && !opened.contains(['\r', '\n']) => {
                Ok((written.into(), is_last))
            }
            _ => Err(Error::at(
                self.row,
                format!(
                    "the quotes in {} do not pair up. Close the value's quote, and double each quote inside it.",
                    crate::quote(&written)
                ),
            )),
        }
    }
}
