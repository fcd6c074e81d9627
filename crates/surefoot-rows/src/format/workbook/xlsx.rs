//! XLSX. A sheet's cells are streamed; the workbook's table of texts is the one part that is held whole.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufReader, Seek};

use calamine::{DataRef, Reader};
use quick_xml::events::BytesStart;

use super::value::{self, Look};
use super::{CellVisitor, Layout, Position, Workbook, try_read, xml};
use crate::Error;
use crate::cell::Cell;
use crate::hidden::RowSet;

pub struct Xlsx {
    values: calamine::Xlsx<BufReader<File>>,
    file: File,
    /// Formulas that no spreadsheet has computed, as in a file that a script wrote. [`Workbook::layout`] finds them.
    uncomputed: HashSet<Position>,
}

impl Xlsx {
    pub fn open(mut file: File) -> Result<Self, Error> {
        file.rewind()?;
        let own = BufReader::new(file.try_clone()?);
        Ok(Self { values: try_read(|| calamine::Xlsx::new(own))?, file, uncomputed: HashSet::new() })
    }

    fn hidden_rows(&self, sheet: &str) -> Result<RowSet, Error> {
        let mut hidden = RowSet::default();
        let mut number = 0_u64;
        xml::visit(&self.file, &self.part_of(sheet)?, |event| {
            let Some(row) = xml::start(event, "row") else { return };
            number = xml::attribute(row, "r").and_then(|own| own.parse().ok()).unwrap_or(number.saturating_add(1));
            let has_no_height = xml::attribute(row, "ht").is_some_and(|height| height.parse() == Ok(0.0));
            if has_no_height || matches!(xml::attribute(row, "hidden").as_deref(), Some("1" | "true")) {
                hidden.add(number..=number);
            }
        })?;
        Ok(hidden)
    }

    fn part_of(&self, sheet: &str) -> Result<String, Error> {
        let is_workbook =
            |link: &BytesStart<'_>| xml::attribute(link, "Type").is_some_and(|kind| kind.ends_with("/officeDocument"));
        let workbook = self.linked_part("", is_workbook).unwrap_or_else(|_| "xl/workbook.xml".into());
        let mut id = None;
        xml::visit(&self.file, &workbook, |event| {
            if let Some(listed) = xml::start(event, "sheet")
                && xml::attribute(listed, "name").as_deref() == Some(sheet)
            {
                id = xml::attribute(listed, "id");
            }
        })?;
        self.linked_part(&workbook, |link| xml::attribute(link, "Id") == id)
    }

    /// The part that a relationship of the part `from` leads to.
    fn linked_part(&self, from: &str, is_wanted: impl Fn(&BytesStart<'_>) -> bool) -> Result<String, Error> {
        let (folder, name) = from.split_at(from.rfind('/').map_or(0, |at| at + 1));
        let mut target = None;
        xml::visit(&self.file, &format!("{folder}_rels/{name}.rels"), |event| {
            if let Some(link) = xml::start(event, "Relationship").filter(|link| is_wanted(link)) {
                target = xml::attribute(link, "Target");
            }
        })?;
        let target = try_read(|| target.ok_or("a sheet is missing"))?;
        Ok(match target.strip_prefix('/') {
            Some(whole) => whole.to_owned(),
            None if target.starts_with(folder) => target,
            None => format!("{folder}{target}"),
        })
    }
}

impl Workbook for Xlsx {
    fn sheets(&self) -> &[calamine::Sheet] {
        self.values.sheets_metadata()
    }

    fn layout(&mut self, sheet: &str) -> Result<Layout, Error> {
        let hidden = self.hidden_rows(sheet)?;
        let regions = try_read(|| self.values.merge_cells_by_sheet_name(sheet))?;
        let values = &mut self.values;
        let mut cells = try_read(|| values.worksheet_cells_reader(sheet))?;
        while let Some(cell) = try_read(|| cells.next_cell_with_formula_metadata())? {
            if cell.formula.is_some() && cell.value == DataRef::Empty {
                self.uncomputed.insert(cell.pos);
            }
        }
        Ok(Layout { merged: regions.iter().map(|region| (region.start, region.end.0)).collect(), hidden })
    }

    fn visit(&mut self, sheet: &str, visitor: CellVisitor<'_>) -> Result<(), Error> {
        let Self { values, uncomputed, .. } = self;
        let is_1904 = values.has_1904_epoch();
        let mut cells = try_read(|| values.worksheet_cells_reader(sheet))?;
        while let Some((cell, style)) = try_read(|| cells.next_cell_with_style_id())? {
            let position = cell.get_position();
            let format = cells.styles().get(style).and_then(|style| style.number_format.as_ref());
            let value = if uncomputed.contains(&position) {
                Cell::Invalid(value::UNCOMPUTED.into())
            } else {
                let look = Look::Format(format.map_or("", |format| &format.format_code));
                value::convert(&cell.get_value().clone().into(), look, is_1904)
            };
            if visitor(position, value)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}
