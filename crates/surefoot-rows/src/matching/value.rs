//! What a value says about its row, whatever its type and spelling.

use serde_json::Value;
use surefoot_core::suggest;

use crate::cell::normalize_name;

/// A field with such a name, perhaps with one of the endings, holds the row's own number.
const ID_NAMES: &[&str] =
    &["", "key", "ref", "reference", "receipt", "invoice", "order", "ticket", "voucher", "transaction", "row", "sku"];
const ID_ENDINGS: &[&str] = &["", "id", "no", "nr", "number"];
const PERIOD_NAMES: &[&str] = &["period", "week", "month", "quarter", "year"];
const LONG_TEXT_CHARS: usize = 16;
/// A date that moves on by this much, or into a later month, is the next period's and no correction.
const PERIOD_DAYS: i64 = 5;

/// How well a value tells one row from others. The weakest comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Plain,
    Date,
    LongText,
    /// Of mail or of the web, or a long number such as a phone's.
    Address,
    /// Such as `E-17`, or a small number in a field such as `id`.
    Code,
    /// A code in a field such as `id` or `invoice`.
    Id,
}

pub fn kind(field: &str, value: &Value) -> Kind {
    let text = text(value);
    let name = normalize_name(field);
    let is_named_id =
        ID_NAMES.iter().filter_map(|start| name.strip_prefix(start)).any(|rest| ID_ENDINGS.contains(&rest));
    let is_word = !text.contains(char::is_whitespace);
    let digits = text.chars().filter(char::is_ascii_digit).count();
    match () {
        () if date(&text).is_some() => Kind::Date,
        () if is_named_id && !name.is_empty() => {
            if digits == text.len() && digits < 4 {
                Kind::Code
            } else {
                Kind::Id
            }
        }
        () if value.is_number() => Kind::Plain,
        () if is_word && (text.contains('@') || text.contains("://")) => Kind::Address,
        () if is_word && digits > 0 && text.contains(char::is_alphabetic) => Kind::Code,
        () if digits == text.len() && digits > 1 && text.starts_with('0') => Kind::Code,
        () if digits >= 7 && number(&text).is_none_or(|number| !number.contains('.')) => Kind::Address,
        () if text.chars().count() >= LONG_TEXT_CHARS => Kind::LongText,
        () => Kind::Plain,
    }
}

/// It is equal for all spellings of one value, such as `"12,50"` and `12.5`.
pub fn plain(value: &Value) -> String {
    let text = text(value);
    if let Some(mut parts) = date(&text) {
        parts[..3].sort_unstable();
        return format!("{parts:?}");
    }
    number(&text).unwrap_or_else(|| match normalize_name(&text).as_str() {
        "" => text,
        "true" | "yes" | "y" => "1".into(),
        "false" | "no" | "n" => "0".into(),
        word => word.into(),
    })
}

/// Whether they differ at most as a change of the field's type makes them. Two texts such as `0041` and `41` differ.
pub fn is_same(one: &Value, other: &Value) -> bool {
    let is_iso = |text: &str| text.get(4..5) == Some("-") && text.get(7..8) == Some("-");
    match (one, other) {
        _ if one == other => true,
        (Value::Number(one), Value::Number(other)) => {
            (one.is_f64() || other.is_f64()) && one.as_f64() == other.as_f64()
        }
        (Value::String(a), Value::String(b)) => {
            is_iso(a) != is_iso(b) && date(a).is_some() && plain(one) == plain(other)
        }
        _ => plain(one) == plain(other),
    }
}

/// Whether one text looks like the other with its wording or a typo put right.
pub fn is_reworded(one: &Value, other: &Value) -> bool {
    let (Some(one), Some(other)) = (one.as_str().map(normalize_name), other.as_str().map(normalize_name)) else {
        return false;
    };
    let digits = |text: &str| text.chars().filter(char::is_ascii_digit).collect::<String>();
    let shorter = one.chars().count().min(other.chars().count());
    let start = |text: &str| text.chars().take(80).collect::<String>();
    let is_typo = || {
        // A last letter that differs more often numbers a series, as in "Room A".
        one.chars().last() == other.chars().last() || one.chars().rev().nth(1) != other.chars().rev().nth(1)
    };
    shorter >= 4
        && digits(&one) == digits(&other)
        && (one.contains(&other)
            || other.contains(&one)
            || (is_typo() && suggest::edits(&start(&one), &start(&other)) * 5 <= shorter.min(10)))
}

pub fn is_next_period(field: &str, before: &Value, now: &Value) -> bool {
    let name = normalize_name(field);
    if PERIOD_NAMES.iter().any(|period| name.ends_with(period)) {
        return true;
    }
    let (before, now) = (text(before), text(now));
    let is_slashed = now.contains('/');
    let (Some(before), Some(now)) = (date(&before), date(&now)) else { return false };
    // The places of the year, the month and the day.
    let orders: &[[usize; 3]] = match (now[0] > 31, is_slashed) {
        (true, _) => &[[0, 1, 2]],
        (false, false) => &[[2, 1, 0]],
        (false, true) => &[[2, 1, 0], [2, 0, 1]],
    };
    orders.iter().any(|&[year, month, day]| {
        let months = (now[year] - before[year]) * 12 + now[month] - before[month];
        now[month] <= 12 && (months > 0 || (months == 0 && now[day] - before[day] >= PERIOD_DAYS))
    })
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned())
}

/// The numbers of a date as they are written, at least three. `2024-01` is that month's first day.
fn date(text: &str) -> Option<Vec<i64>> {
    let is_mark = |c: char| "-./: T年月日년월일".contains(c);
    let parts: Vec<&str> = text.split(is_mark).filter(|part| !part.is_empty()).take(7).collect();
    let mut numbers: Vec<i64> =
        parts.iter().map(|part| part.parse::<u16>().ok().map(i64::from)).collect::<Option<_>>()?;
    if numbers.len() == 2 && text.get(4..5) == Some("-") {
        numbers.push(1);
    }
    let is_year = |number: i64| (1900..2200).contains(&number);
    let is_day = |number: i64| (1..=31).contains(&number);
    match numbers[..] {
        [year, a, b, ..] | [a, b, year, ..] if is_year(year) && is_day(a) && is_day(b) => Some(numbers),
        _ => None,
    }
}

/// Without needless zeros and marks. A mark before exactly three digits is taken to group thousands.
fn number(text: &str) -> Option<String> {
    let (sign, rest) = text.strip_prefix('-').map_or(("", text), |rest| ("-", rest));
    if !rest.starts_with(|c: char| c.is_ascii_digit())
        || !rest.chars().all(|c| c.is_ascii_digit() || "., '".contains(c))
    {
        return None;
    }
    let (whole, fraction) = rest.rsplit_once(['.', ',']).filter(|(_, last)| last.len() != 3).unwrap_or((rest, ""));
    let whole: String = whole.chars().filter(char::is_ascii_digit).collect();
    let whole = Some(whole.trim_start_matches('0')).filter(|whole| !whole.is_empty()).unwrap_or("0");
    Some(match fraction.trim_end_matches('0') {
        "" => format!("{sign}{whole}"),
        fraction => format!("{sign}{whole}.{fraction}"),
    })
}

/// The bare numbers that a workbook may show as this code, as it shows 1234 as `INV-01234`.
pub fn numbers_of_code(code: &Value) -> Vec<String> {
    let Some(code) = code.as_str().filter(|code| code.parse::<f64>().is_err()) else { return Vec::new() };
    let groups: Vec<&str> = code.split(|c: char| !c.is_ascii_digit()).filter(|group| !group.is_empty()).collect();
    let Some(last) = groups.last() else { return Vec::new() };
    [&groups.concat(), *last].into_iter().filter_map(number).collect()
}
