//! Finds the header, and the column of each field in it.

use surefoot_core::suggest;

use crate::cell::{RawRow, normalize_name};
use crate::field::Field;
use crate::{Error, InputContract, Options, quote, quote_all};

/// The header is among this many rows that are not blank.
pub const HEAD_ROWS: usize = 50;

/// Matches the fields of the input schema to a table's columns.
pub struct ColumnMatcher<'a> {
    fields: Vec<Field>,
    /// The schema names no field, so every column is one.
    is_open: bool,
    options: &'a Options,
    contract: &'a InputContract<'a>,
}

/// How much a row looks like the header: the fields that it names, then the cells that it fills.
pub type HeaderScore = (usize, usize);

pub struct Columns {
    pub header: RawRow,
    pub fields: Vec<(Field, usize)>,
    pub keys: Vec<usize>,
    /// Pairs of a field's column and an unused column whose name may be a typo for it. Only JSON Lines has these.
    typos: Vec<(usize, usize)>,
}

impl<'a> ColumnMatcher<'a> {
    pub fn new(options: &'a Options, contract: &'a InputContract<'a>) -> Result<Self, Error> {
        let fields = Field::all_of(contract.schema);
        let is_open = fields.is_empty();
        let names = || fields.iter().map(|field| field.name.as_str());
        if let Some((name, _)) = options.columns.iter().find(|(name, _)| !is_open && names().all(|own| own != name)) {
            let message = format!(
                "--column names {}, which is not an input of the program. Its inputs are {}.",
                quote(name),
                quote_all(names())
            );
            return Err(Error::new(message));
        }
        Ok(Self { fields, is_open, options, contract })
    }

    /// The likeliest header among a table's first rows.
    pub fn header<'r>(&self, first_rows: &'r [RawRow]) -> Option<(HeaderScore, &'r RawRow)> {
        let candidates =
            first_rows.iter().filter(|raw_row| self.options.header_row.is_none_or(|row| row == raw_row.number));
        let scored: Vec<_> = candidates.map(|raw_row| (self.score(raw_row), raw_row)).collect();
        // Among equal scores `max_by_key` takes the last, and the first is wanted.
        let best = scored.iter().rev().max_by_key(|(score, _)| *score).copied();
        // If no row names a field, take the first: the widest may be data with a stray separator.
        best.filter(|((named, _), _)| *named > 0).or(scored.first().copied())
    }

    fn score(&self, raw_row: &RawRow) -> HeaderScore {
        let names = names_in(raw_row);
        let named = self.fields.iter().filter(|field| !self.candidates(field, &names, false).is_empty());
        (named.count(), raw_row.filled().count())
    }

    /// Whether a table with this header could be the one that is meant.
    pub fn accepts_header(&self, header: &RawRow) -> bool {
        self.columns(header.clone()).is_ok()
    }

    pub fn columns(&self, header: RawRow) -> Result<Columns, Error> {
        let names = names_in(&header);
        let error = |message: String| Error { row: Some(header.number).filter(|row| *row > 0), ..Error::new(message) };
        let listed = quote_all(names.iter().map(|(name, _)| name.as_str()).filter(|name| !name.is_empty()));
        let mut fields = Vec::new();
        let mut missing = Vec::new();
        for field in self.fields_for(&names) {
            let name = &field.name;
            let is_shared = self.contract.shared.contains_key(&field.name);
            match (self.candidates(&field, &names, true).as_slice(), self.given_column(&field)) {
                ([], Some("")) | ([], None) if is_shared => {}
                ([], Some("")) if !field.is_required => {}
                ([], Some(column)) => {
                    return Err(error(format!("there is no column {} for {name}. There are {listed}.", quote(column))));
                }
                ([], None) => missing.push(field),
                (_, _) if is_shared => {
                    return Err(error(format!(
                        "{name} is both a column and in --input. Leave it out of --input, or pass --column {name}= to ignore the column."
                    )));
                }
                (&[index], _) => fields.push((field, index)),
                (&[one, other, ..], _) => {
                    let one = letters(one);
                    let other = letters(other);
                    return Err(error(format!(
                        "columns {one} and {other} could both be {name}. Choose one, as with --column {name}={one}."
                    )));
                }
            }
        }
        let is_unused = |index: &usize| fields.iter().all(|(_, used)| used != index);
        let unused = || (0..names.len()).filter(is_unused).map(|index| names[index].0.as_str());
        for Field { name, is_required, .. } in &missing {
            match suggest::closest(name, unused()).map(quote) {
                Some(alike) => {
                    let or_not = if *is_required {
                        String::new()
                    } else {
                        format!(". If not, pass --column {name}= to do without it")
                    };
                    return Err(error(format!(
                        "there is no column for {name}. If {alike} is meant, pass --column {name}={alike}{or_not}."
                    )));
                }
                None if *is_required || fields.is_empty() => {
                    return Err(error(format!(
                        "there is no column for {name} among {listed}. Rename one, pass --column {name}=COLUMN, \
                         or give one value for all rows with --input."
                    )));
                }
                None => {}
            }
        }
        if fields.is_empty() {
            return Err(error(format!(
                "none of the columns {listed} is an input of the program. Rename one, or pass --column INPUT=COLUMN."
            )));
        }
        let key = |column: &String| {
            let of_field = fields.iter().find(|(field, _)| field.name == *column).map(|(_, index)| *index);
            let unknown = || error(format!("--key-column names {}, but the columns are {listed}.", quote(column)));
            of_field.or_else(|| columns_named(column, &names).first().copied()).ok_or_else(unknown)
        };
        let keys: Vec<usize> = self.options.key_columns.iter().map(key).collect::<Result<_, _>>()?;
        let mut typos = Vec::new();
        if header.number == 0 && !self.is_open {
            let spare: Vec<usize> =
                (0..names.len()).filter(|index| is_unused(index) && !keys.contains(index)).collect();
            for (field, own) in fields.iter().filter(|(field, _)| self.given_column(field).is_none()) {
                let is_alike = |index: &&usize| suggest::closest(&field.name, [&*names[**index].0]).is_some();
                typos.extend(spare.iter().filter(is_alike).map(|other| (*own, *other)));
            }
        }
        Ok(Columns { header, fields, keys, typos })
    }

    fn fields_for(&self, names: &[(String, String)]) -> Vec<Field> {
        if !self.is_open {
            return self.fields.clone();
        }
        let given = &self.options.columns;
        let is_free =
            |name: &&String| !name.is_empty() && given.iter().all(|(field, column)| ![field, column].contains(name));
        let own = names.iter().map(|(name, _)| name).filter(is_free);
        given.iter().map(|(field, _)| field).chain(own).map(|name| Field::of_any_type(name)).collect()
    }

    fn given_column(&self, field: &Field) -> Option<&str> {
        self.options.columns.iter().rfind(|(name, _)| *name == field.name).map(|(_, column)| column.as_str())
    }

    fn candidates(&self, field: &Field, names: &[(String, String)], by_letter: bool) -> Vec<usize> {
        if let Some(column) = self.given_column(field) {
            // A single letter is not matched as a name, or a data row that holds it would pass for the header.
            let is_letter = matches!(column.as_bytes(), [b'A'..=b'Z']);
            let named = if is_letter { Vec::new() } else { columns_named(column, names) };
            let lettered = (0..names.len()).filter(|index| by_letter && letters(*index) == column);
            return if named.is_empty() { lettered.collect() } else { named };
        }
        let own_names = if self.is_open { Vec::new() } else { field.normalized_names() };
        let is_anothers = |name: &String| self.fields.iter().any(|other| other.name == *name);
        let is_match = |(name, normalized): &(String, String)| {
            *name == field.name || (own_names.contains(normalized) && !is_anothers(name))
        };
        (0..names.len()).filter(|index| is_match(&names[*index])).collect()
    }
}

impl Columns {
    /// Drops a suspected typo if this row has both names, since they then mean different things.
    pub fn learn(&mut self, raw_row: &RawRow) {
        self.typos.retain(|(own, other)| raw_row.cell(*own).is_empty() || raw_row.cell(*other).is_empty());
    }

    /// An error if this row seems to misspell the name of `field`, whose column is `index`.
    pub fn typo_in(&self, raw_row: &RawRow, field: &Field, index: usize) -> Option<Error> {
        let (_, other) = self.typos.iter().find(|(own, other)| *own == index && !raw_row.cell(*other).is_empty())?;
        let name = &field.name;
        let own = quote(&self.name(index));
        let message =
            format!("this looks like a misspelling of {own}. If so, correct it. If not, pass --column {name}={own}.");
        Some(Error::at(raw_row.number, message).in_column(&self.name(*other)))
    }

    pub fn name(&self, index: usize) -> String {
        let name = self.header.cell(index).text();
        if name.is_empty() { letters(index) } else { name.into_owned() }
    }

    pub fn unused(&self) -> Vec<String> {
        let is_used = |index: &usize| self.keys.contains(index) || self.fields.iter().any(|(_, used)| used == index);
        let named = (0..self.header.cells.len()).filter(|index| !self.header.cell(*index).is_empty());
        named.filter(|index| !is_used(index)).map(|index| self.name(index)).collect()
    }

    /// The header repeats where two exports were joined. With a single column, the same text may be a value.
    pub fn is_header_again(&self, raw_row: &RawRow) -> bool {
        self.header.filled().count() > 1 && raw_row.filled().eq(self.header.filled())
    }
}

/// Each name as written, and normalised.
fn names_in(raw_row: &RawRow) -> Vec<(String, String)> {
    raw_row.cells.iter().map(|cell| (cell.text().into_owned(), normalize_name(&cell.text()))).collect()
}

fn columns_named(column: &str, names: &[(String, String)]) -> Vec<usize> {
    let wanted = normalize_name(column);
    let exact: Vec<usize> = (0..names.len()).filter(|index| !column.is_empty() && names[*index].0 == column).collect();
    let alike = (0..names.len()).filter(|index| !wanted.is_empty() && names[*index].1 == wanted);
    if exact.is_empty() { alike.collect() } else { exact }
}

/// A column as a spreadsheet names it: A to Z, then AA.
fn letters(index: usize) -> String {
    let last = char::from(b'A' + (index % 26) as u8);
    if index < 26 { last.into() } else { format!("{}{last}", letters(index / 26 - 1)) }
}
