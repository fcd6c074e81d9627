//! A workbook's value as a cell.

use calamine::{Data, ExcelDateTime, ExcelDateTimeType};
use jiff::SignedDuration;
use ssfmt::{FormatOptions, NumberFormat};

use crate::cell::Cell;
use crate::{Decimal, amount, number};

pub const UNCOMPUTED: &str = "its formula was never computed. Open the file in a spreadsheet, and save it.";
/// The serial number of the year 10000.
const MAX_DAYS: f64 = 2_958_466.0;
const DAY_SECONDS: f64 = 86_400.0;
/// As in a spreadsheet.
const MAX_FORMAT_CHARS: usize = 255;

/// How a sheet shows a value.
#[derive(Clone, Copy)]
pub enum Look<'a> {
    /// By a code such as `"INV-"00000`.
    Format(&'a str),
    /// As the text that the file has beside the value.
    Text(&'a str),
}

pub fn convert(value: &Data, look: Look<'_>, is_1904: bool) -> Cell {
    match value {
        Data::Empty => Cell::Empty,
        Data::String(text) => Cell::typed(look.of_text(text).as_ref().unwrap_or(text)),
        Data::DurationIso(text) => match text.parse::<SignedDuration>().map(|time| time.as_secs_f64().round()) {
            Ok(seconds) if seconds >= 0.0 => Cell::Text(clock(seconds as u64)),
            _ => Cell::typed(text),
        },
        Data::DateTimeIso(text) => Cell::typed(text.strip_suffix("T00:00:00").unwrap_or(text)),
        Data::Bool(value) => Cell::Other((*value).into()),
        Data::Int(value) => number_cell(*value as f64, look),
        Data::Float(value) => number_cell(*value, look),
        Data::DateTime(date_time) => date_time_cell(date_time, is_1904),
        Data::Error(error) => {
            Cell::Invalid(format!("it has the error {error}. Correct the formula, or type the value."))
        }
    }
}

impl Look<'_> {
    fn of_number(self, value: f64) -> Option<String> {
        match self {
            Self::Format("" | "General" | "@") => None,
            Self::Format(code) => with_library(code, || formatted(value, code)),
            Self::Text(text) => Some(text.to_owned()),
        }
    }

    /// `None` unless a format such as `"INV-"@` adds something to the text.
    fn of_text(self, text: &str) -> Option<String> {
        match self {
            Self::Format(code) if code.contains('@') && code != "@" && !text.trim().is_empty() => {
                // The library looks for the text's format only in the fourth section.
                let for_text = format!("0;0;0;{}", code.rsplit(';').next().unwrap_or_default());
                with_library(code, || {
                    Some(NumberFormat::parse(&for_text).ok()?.format_text(text, &FormatOptions::default()))
                })
                .filter(|shown| shown.contains(text))
            }
            _ => None,
        }
    }

    /// `[$THB-41E]` names one, and `[$-41E]` only a language.
    fn names_currency(self) -> bool {
        matches!(self, Self::Format(code) if code.split("[$").skip(1).any(|rest| !rest.starts_with('-')))
    }

    /// Postcodes and telephone numbers get their leading zeros from a format such as `00000` or `000 000`.
    fn is_padded(self) -> bool {
        matches!(self, Self::Format(code) if code.starts_with("00") && !code.contains(['.', ',', 'E']))
    }
}

/// The library takes the slash of `0000"/"00` for a fraction's, and drops the number of `"ID "General`. So the code is
/// spelled another way for it.
fn formatted(value: f64, code: &str) -> Option<String> {
    const STAND_IN: &str = "\u{e000}";
    let general = if value.fract() == 0.0 { "0" } else { "0.##########" };
    let protect = |(index, part): (usize, &str)| match index % 2 {
        0 => part.replace("General", general).replace("\\/", &format!("\"{STAND_IN}\"")),
        _ => part.replace('/', STAND_IN),
    };
    let code = code.split('"').enumerate().map(protect).collect::<Vec<_>>().join("\"");
    Some(ssfmt::format_default(value, &code).ok()?.replace(STAND_IN, "/"))
}

/// A damaged format can make the library panic.
fn with_library(code: &str, format: impl FnOnce() -> Option<String>) -> Option<String> {
    let is_sane = code.chars().count() <= MAX_FORMAT_CHARS;
    is_sane.then(|| super::panics::catch(format).flatten()).flatten()
}

fn number_cell(value: f64, look: Look<'_>) -> Cell {
    // A spreadsheet keeps 15 digits. What lies beyond them is the noise of its arithmetic.
    let rounded = |value: f64| format!("{value:.14e}").parse().unwrap_or(value);
    let Some(number) = number::from_float(rounded(value)).filter(|_| value.abs() < 1e15) else {
        let why = "is beyond the 15 digits that a spreadsheet keeps. Format the column as text, and enter it again.";
        return Cell::Invalid(format!("{value:e} {why}"));
    };
    let shown = match look.of_number(rounded(value)).as_deref().map(str::trim) {
        Some(shown) if shown.ends_with('%') => format!("{}%", rounded(value * 100.0)),
        Some(_) if look.names_currency() => rounded(value).to_string(),
        Some(shown) if look.is_padded() || is_code(shown, value) => shown.to_owned(),
        _ => rounded(value).to_string(),
    };
    Cell::Number { value: number, shown }
}

/// Whether the sheet shows more than an amount. An amount's marks depend on who opens the file, and its rounding
/// loses digits, so its value is the better text.
fn is_code(shown: &str, value: f64) -> bool {
    // Accounting formats pad with spaces, and show zero as a dash. A column that is too narrow shows only `#`.
    if !shown.contains(char::is_alphanumeric)
        || (value == 0.0 && !shown.contains(char::is_numeric) && shown.contains('-'))
    {
        return false;
    }
    let digits = shown.trim_start_matches(|c: char| !c.is_ascii_digit()).as_bytes();
    let has_leading_zero = matches!(digits, [b'0', second, ..] if second.is_ascii_digit());
    let amount = [Decimal::Point, Decimal::Comma].into_iter().find_map(|mark| amount::read(shown, mark)?.as_f64());
    // The dash of `EUR-1234` is no sign.
    has_leading_zero || amount.is_none_or(|amount| amount < 0.0 && value > 0.0)
}

fn clock(seconds: u64) -> String {
    format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// A date or time as ISO text, to the second.
fn date_time_cell(date_time: &ExcelDateTime, is_1904: bool) -> Cell {
    if !(0.0..MAX_DAYS).contains(&date_time.as_f64()) {
        return Cell::Invalid("it is formatted as a date, but is not one. Change its format.".into());
    }
    let seconds = (date_time.as_f64() * DAY_SECONDS).round() as u64;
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
