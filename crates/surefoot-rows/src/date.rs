//! Dates and times as people write them. `01/02/2024` is two dates, so a text is read in one order at a time.

use jiff::civil::{Date, Time};

use crate::DateOrder;
use crate::cell::to_ascii_forms;
use crate::number::is_digits;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

#[derive(Debug, Clone, PartialEq)]
pub struct DateTime {
    pub date: Date,
    pub time: Time,
    /// `Z`, `+09:00` or nothing. No zone is ever assumed.
    pub offset: String,
}

pub fn read(text: &str, order: DateOrder) -> Option<DateTime> {
    let text = to_ascii_forms(text);
    let Some(colon) = text.find(':') else {
        return Some(DateTime { date: read_date(&text, order)?, time: Time::midnight(), offset: String::new() });
    };
    let before = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    let date = ["오전 ", "오후 "].iter().find_map(|half| before.strip_suffix(half)).unwrap_or(before);
    let (time, offset) = read_time(&text[date.len()..])?;
    Some(DateTime { date: read_date(date.strip_suffix(['T', ' '])?, order)?, time, offset })
}

/// A time of day, and its offset if it has one.
pub fn read_time(text: &str) -> Option<(Time, String)> {
    let text = to_ascii_forms(text).to_ascii_uppercase();
    let (text, offset) = text.split_at(text.find(['Z', '+', '-']).unwrap_or(text.len()));
    let offset = match offset.replace(':', "") {
        plain if plain.is_empty() || plain == "Z" => plain,
        signed if signed.len() == 5 && !signed.starts_with('Z') && is_digits(&signed[1..]) => {
            if &signed[1..3] >= "24" || &signed[3..] >= "60" {
                return None;
            }
            format!("{}:{}", &signed[..3], &signed[3..])
        }
        _ => return None,
    };
    let text = text.trim();
    let in_half = |latin: &str, korean: &str| text.strip_suffix(latin).or(text.strip_prefix(korean));
    let morning = in_half("AM", "오전");
    let afternoon = in_half("PM", "오후");
    let (hour, rest) = morning.or(afternoon).unwrap_or(text).trim().split_once(':')?;
    let hour = match (hour.parse::<u8>().ok()?, morning.or(afternoon)) {
        (hour, None) => hour,
        (hour @ 1..=12, Some(_)) => hour % 12 + if afternoon.is_some() { 12 } else { 0 },
        _ => return None,
    };
    if !rest.bytes().all(|byte| byte.is_ascii_digit() || b":.".contains(&byte)) {
        return None;
    }
    Some((format!("{hour:02}:{rest}").parse().ok()?, offset))
}

fn read_date(text: &str, order: DateOrder) -> Option<Date> {
    let lower = text.to_lowercase();
    let parts: Vec<&str> = lower.split(|c| " /-.,년월일年月日".contains(c)).filter(|part| !part.is_empty()).collect();
    let named = |part: &str| MONTHS.iter().position(|month| part.len() >= 3 && month.starts_with(part));
    let (year, month, day) = match parts[..] {
        [all] if all.len() == 8 && is_digits(all) => (&all[..4], &all[4..6], &all[6..]),
        [year, month, day] if year.len() == 4 && is_digits(year) => (year, month, day),
        [month, day, year] if named(month).is_some() => (year, month, day),
        [day, month, year] if named(month).is_some() || order == DateOrder::DayFirst => (year, month, day),
        [month, day, year] => (year, month, day),
        _ => return None,
    };
    let day = ["st", "nd", "rd", "th"].iter().find_map(|suffix| day.strip_suffix(suffix)).unwrap_or(day);
    let month = named(month).map(|index| index as i8 + 1).or(month.parse().ok())?;
    // A two-digit year does not say which century.
    if year.len() != 4 || !is_digits(year) {
        return None;
    }
    Date::new(year.parse().ok()?, month, day.parse().ok()?).ok()
}
