//! A field of the program's input, and how a cell becomes its value.

use std::collections::HashMap;

use jiff::civil::Time;
use serde_json::{Number, Value};

use crate::amount::Currencies;
use crate::cell::{Cell, normalize_name};
use crate::{DateOrder, Decimal, Options, amount, boolean, date, number, quote};

const MAX_SCHEMA_PARTS: usize = 200;
const SPREADSHEET_ERRORS: &[&str] = &["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!"];

#[derive(Debug, Clone, Default)]
pub struct Field {
    pub name: String,
    pub title: Option<String>,
    pub is_required: bool,
    /// An empty cell would then be read as the opposite of what people mean by it in a column of ticks.
    pub is_true_by_default: bool,
    /// An empty list allows any type.
    types: Vec<String>,
    format: Option<String>,
    choices: Vec<Value>,
}

/// The decimal mark, the date order and the currencies that a file uses.
pub struct Conventions {
    decimal: Convention<Decimal>,
    date_order: Convention<DateOrder>,
    /// By field.
    currencies: HashMap<String, Currencies>,
}

struct Convention<T> {
    alternatives: [T; 2],
    given: Option<T>,
    /// For each alternative, whether some cell can be read only with it.
    is_seen: [bool; 2],
}

enum Parsed<V> {
    Invalid,
    One(V),
    Ambiguous(V, V),
}

impl Field {
    pub fn all_of(schema: &Value) -> Vec<Self> {
        let parts = parts_of(schema, schema, &["allOf"]);
        let required: Vec<&Value> = parts.iter().filter_map(|part| part["required"].as_array()).flatten().collect();
        let described = parts.iter().filter_map(|part| part["properties"].as_object()).flatten();
        let only_named = required.iter().filter_map(|name| Some((name.as_str()?, &Value::Null)));
        let mut fields: Vec<Self> = Vec::new();
        for (name, property) in described.map(|(name, property)| (name.as_str(), property)).chain(only_named) {
            if fields.iter().all(|field| field.name != name) {
                let is_required = required.iter().any(|other| *other == name) && property.get("default").is_none();
                fields.push(Self { is_required, ..Self::new(name, property, schema) });
            }
        }
        fields
    }

    pub fn of_any_type(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    fn new(name: &str, property: &Value, root: &Value) -> Self {
        let parts = parts_of(property, root, &["allOf", "anyOf", "oneOf"]);
        let all = |keyword: &'static str| parts.iter().filter_map(move |part| part.get(keyword));
        let listed = |value: &Value| value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]);
        let text = |value: &Value| value.as_str().map(str::to_owned);
        Self {
            name: name.to_owned(),
            title: text(&property["title"]),
            is_required: false,
            is_true_by_default: property["default"] == true,
            types: all("type").flat_map(listed).filter_map(|kind| text(&kind)).collect(),
            format: all("format").find_map(text).filter(|format| ["date", "date-time", "time"].contains(&&**format)),
            choices: all("enum").flat_map(listed).chain(all("const").cloned()).collect(),
        }
    }

    fn takes(&self, kind: &str) -> bool {
        self.types.is_empty() || self.types.iter().any(|own| own == kind)
    }

    fn takes_numbers(&self) -> bool {
        self.takes("number") || self.takes("integer")
    }

    /// Notes what this cell shows of the file's conventions.
    pub fn learn(&self, cell: &Cell, conventions: &mut Conventions) {
        let (Cell::Text(text) | Cell::Exact(text)) = cell else { return };
        if self.format.is_some() {
            conventions.date_order.learn(|order| date::read(text, order));
        } else if self.takes_numbers() && !self.takes("string") {
            conventions.decimal.learn(|mark| amount::read(text, mark));
            conventions.currencies.entry(self.name.clone()).or_default().learn(text);
        }
    }

    /// `None` leaves the field out. The error is a sentence.
    pub fn convert(&self, cell: &Cell, conventions: &Conventions) -> Result<Option<Value>, String> {
        let is_blank = cell.text().trim().is_empty();
        match cell {
            Cell::Invalid(why) => Err(why.clone()),
            Cell::Exact(text) if self.takes("string") && self.format.is_none() => {
                Ok(Some(self.choice(text).unwrap_or_else(|| text.as_str().into())))
            }
            _ if is_blank && self.is_true_by_default => {
                Err("it is empty, which the program would take for true. Write true or false.".into())
            }
            _ if is_blank && !self.is_required => Ok(None),
            _ if is_blank => Err(format!("it is empty, but the program requires {}. Fill it in.", self.name)),
            // If the field also takes text, a number that is shown as 007 is a code and keeps its zeros.
            Cell::Number { shown, .. } if self.takes("string") && shown.parse::<Number>().is_err() => {
                self.convert_text(shown, conventions).map(Some)
            }
            Cell::Number { value, .. } if self.takes_numbers() && self.format.is_none() => {
                Ok(Some(value.clone().into()))
            }
            Cell::Other(value) if value.is_boolean() && self.takes("boolean") => Ok(Some(value.clone())),
            Cell::Other(value) if !value.is_boolean() => Ok(Some(value.clone())),
            Cell::Number { shown, .. } => self.convert_text(shown, conventions).map(Some),
            _ => self.convert_text(&cell.text(), conventions).map(Some),
        }
    }

    fn convert_text(&self, text: &str, conventions: &Conventions) -> Result<Value, String> {
        // Exports write ="007" to keep a spreadsheet from making a number of it.
        let literal =
            text.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"')).filter(|rest| !rest.contains('"'));
        let text = literal.unwrap_or(text);
        let is = |what: &str| Err(format!("{} {what}", quote(text)));
        if literal.is_none() && SPREADSHEET_ERRORS.contains(&text) {
            return is("is a spreadsheet's error. Correct the formula, or type the value.");
        }
        if literal.is_none() && !self.types.iter().any(|kind| kind == "number") && number::has_lost_digits(text) {
            return is("is a long number that a spreadsheet cut short. Format the column as text, and enter it again.");
        }
        if text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t')) {
            return is("has a control character. Remove it.");
        }
        if let Some(choice) = self.choice(text) {
            return Ok(choice);
        }
        if let Some(format) = &self.format {
            return convert_date_time(text, format, conventions).or_else(|why| is(&why));
        }
        if self.takes("string") {
            return Ok(text.into());
        }
        if self.takes_numbers() {
            if let Some(other) = conventions.currencies.get(&self.name).and_then(|seen| seen.other_than(text)) {
                let advice = "The program gets only the number, so use one currency, or remove the signs.";
                return is(&format!("is in another currency than {} in its column. {advice}", quote(other)));
            }
            match conventions.decimal.read(|mark| amount::read(text, mark)) {
                Parsed::One(number) => return Ok(number.into()),
                Parsed::Ambiguous(point, comma) => return self.choose(point, comma).or_else(|why| is(&why)),
                Parsed::Invalid => {}
            }
        }
        if let Some(value) = boolean::read(text).filter(|_| self.takes("boolean")) {
            return Ok(value.into());
        }
        match serde_json::from_str(text) {
            Ok(value @ (Value::Array(_) | Value::Object(_))) => Ok(value),
            _ if self.takes_numbers() && number::is_digits(text.trim_start_matches('-')) && text.len() > 18 => {
                is("has too many digits for a number. If it is a code, make the field a string.")
            }
            _ if self.takes_numbers() && !self.is_required && !text.contains(char::is_numeric) => {
                is("is not a number. Write one, or leave the cell empty.")
            }
            _ if self.takes_numbers() => is("is not a number. Write digits, with no unit other than a currency."),
            _ if self.takes("boolean") && boolean::is_ambiguous(text) => {
                is("means yes in some countries, and no in others. Write yes or no.")
            }
            _ if self.takes("boolean") => is("is neither true nor false. Write true, false, yes, no, 1 or 0."),
            _ if self.takes("array") => is(r#"is not a list. Write it as JSON, such as ["a", "b"]."#),
            _ => is(r#"is not an object. Write it as JSON, such as {"a": 1}."#),
        }
    }

    fn choose(&self, point: Number, comma: Number) -> Result<Value, String> {
        match (self.takes("number"), point.is_i64(), comma.is_i64()) {
            (false, true, false) => Ok(point.into()),
            (false, false, true) => Ok(comma.into()),
            _ => Err(format!("is {point} with --decimal point, and {comma} with --decimal comma. Pass one of them.")),
        }
    }

    /// The one listed value that this spells, in whatever letter case.
    fn choice(&self, text: &str) -> Option<Value> {
        let spelling = |choice: &Value| choice.as_str().map_or_else(|| choice.to_string(), str::to_owned);
        let exact = self.choices.iter().find(|choice| spelling(choice) == text);
        let mut alike = self.choices.iter().filter(|choice| spelling(choice).to_lowercase() == text.to_lowercase());
        exact.or_else(|| alike.next().filter(|_| alike.next().is_none())).cloned()
    }

    pub fn normalized_names(&self) -> Vec<String> {
        std::iter::once(&self.name)
            .chain(&self.title)
            .map(|name| normalize_name(name))
            .filter(|name| !name.is_empty())
            .collect()
    }
}

/// The error completes "TEXT ...".
fn convert_date_time(text: &str, format: &str, conventions: &Conventions) -> Result<Value, String> {
    if format == "time" {
        let (time, offset) = date::read_time(text).ok_or("is not a time. Write it as 14:30.")?;
        return Ok(format!("{time}{offset}").into());
    }
    match conventions.date_order.read(|order| date::read(text, order)) {
        Parsed::One(date_time) if format == "date-time" => {
            Ok(format!("{}T{}{}", date_time.date, date_time.time, date_time.offset).into())
        }
        Parsed::One(date_time) if date_time.time == Time::midnight() => Ok(date_time.date.to_string().into()),
        Parsed::One(_) => Err("has a time of day, and the program takes only a date. Remove the time.".into()),
        Parsed::Ambiguous(day_first, month_first) => Err(format!(
            "is {} with --date-order dmy, and {} with --date-order mdy. Pass one of them.",
            day_first.date, month_first.date
        )),
        Parsed::Invalid
            if text.split(['.', ',']).next().is_some_and(|days| days.len() == 5 && number::is_digits(days)) =>
        {
            Err("looks like a spreadsheet's count of days. Format the column as dates, and save it again.".into())
        }
        Parsed::Invalid if date::has_short_year(text) => {
            Err("does not say which century or era. Write it as 2024-01-31, with all four digits of the year.".into())
        }
        Parsed::Invalid => Err("is not a date. Write it as 2024-01-31, with all four digits of the year.".into()),
    }
}

/// A schema, and those that it refers to or combines under these keywords.
fn parts_of<'a>(schema: &'a Value, root: &'a Value, keywords: &[&str]) -> Vec<&'a Value> {
    let mut parts = vec![schema];
    for index in 0..MAX_SCHEMA_PARTS {
        let Some(part) = parts.get(index).copied() else { break };
        parts.extend(part["$ref"].as_str().and_then(|reference| root.pointer(reference.strip_prefix('#')?)));
        parts.extend(keywords.iter().filter_map(|keyword| part[keyword].as_array()).flatten());
    }
    parts
}

impl Conventions {
    pub fn new(options: &Options) -> Self {
        let marks = [Decimal::Point, Decimal::Comma];
        let orders = [DateOrder::DayFirst, DateOrder::MonthFirst];
        Self {
            decimal: Convention { alternatives: marks, given: options.decimal, is_seen: [false; 2] },
            date_order: Convention { alternatives: orders, given: options.date_order, is_seen: [false; 2] },
            currencies: HashMap::new(),
        }
    }
}

impl<T: Copy> Convention<T> {
    fn learn<V>(&mut self, read: impl Fn(T) -> Option<V>) {
        match self.alternatives.map(read) {
            [Some(_), None] => self.is_seen[0] = true,
            [None, Some(_)] => self.is_seen[1] = true,
            _ => {}
        }
    }

    fn read<V: PartialEq>(&self, read: impl Fn(T) -> Option<V>) -> Parsed<V> {
        if let Some(alternative) = self.given {
            return read(alternative).map_or(Parsed::Invalid, Parsed::One);
        }
        match (self.alternatives.map(read), self.is_seen) {
            ([None, None], _) => Parsed::Invalid,
            ([Some(value), _], [true, false]) | ([_, Some(value)], [false, true]) => Parsed::One(value),
            ([Some(one), Some(other)], _) if one != other => Parsed::Ambiguous(one, other),
            ([Some(value), _] | [_, Some(value)], _) => Parsed::One(value),
        }
    }
}
