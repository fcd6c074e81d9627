//! Numbers as people write them. `1.234` is two numbers, so a text is read under one decimal mark at a time.

use serde_json::Number;

use crate::Decimal;
use crate::cell::to_ascii_forms;

/// Up to here a float holds every whole number.
const MAX_EXACT: f64 = 9_007_199_254_740_992.0;

pub fn read(text: &str, mark: Decimal) -> Option<Number> {
    let text = to_ascii_forms(text);
    // Accountants put a negative amount in brackets, and their programs put the sign last.
    let negative =
        text.strip_prefix('-').or(text.strip_suffix('-')).or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
    let unsigned = negative.or(text.strip_prefix('+')).unwrap_or(&text);
    let (digits, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (point, other) = if mark == Decimal::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = digits.split_once(point).unwrap_or((digits, ""));
    let whole = ungrouped(whole, other)?;
    if !is_digits(fraction) || (whole.is_empty() && fraction.is_empty()) {
        return None;
    }
    let sign = if negative.is_some() { "-" } else { "" };
    match exponent.parse::<i16>().ok()? {
        0 if fraction.bytes().all(|digit| digit == b'0') => {
            format!("{sign}0{whole}").parse::<i64>().ok().map(Into::into)
        }
        exponent => from_float(format!("{sign}0{whole}.{fraction}0e{exponent}").parse().ok()?),
    }
}

/// A whole float becomes an integer, so that `12.0` and `12` give the same key.
pub fn from_float(value: f64) -> Option<Number> {
    if value.fract() == 0.0 && value.abs() < MAX_EXACT { Some((value as i64).into()) } else { Number::from_f64(value) }
}

/// Whether it is like `8.80123E+12`, which a spreadsheet saves for a long code that it took for a number.
pub fn has_lost_digits(text: &str) -> bool {
    let Some((mantissa, exponent)) = text.split_once("E+") else { return false };
    let Some((first, rest)) = mantissa.split_once(['.', ',']) else { return false };
    let is_cut = exponent.parse::<usize>().is_ok_and(|exponent| exponent >= 11 && rest.len() < exponent);
    first.len() == 1 && is_digits(first) && is_digits(rest) && is_cut
}

fn ungrouped(whole: &str, other_mark: char) -> Option<String> {
    let Some(separator) = whole.chars().find(|c| !c.is_ascii_digit()) else { return Some(whole.to_owned()) };
    let groups: Vec<&str> = whole.split(separator).collect();
    let [first, middle @ .., last] = groups.as_slice() else { return None };
    let are = |length: usize| middle.iter().all(|group| group.len() == length);
    // India groups by two after the first thousand.
    let is_grouped = (1..=3).contains(&first.len()) && last.len() == 3 && (are(3) || (are(2) && separator == ','));
    let digits = groups.concat();
    let is_separator = [other_mark, ' ', '\''].contains(&separator);
    (is_separator && is_grouped && !first.starts_with('0') && is_digits(&digits)).then_some(digits)
}

pub fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}
