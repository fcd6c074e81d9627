//! Dates and times as people write them. `01/02/2024` is two dates, so a text is read in one order at a time.

mod names;
mod spelling;

use jiff::civil::{Date, Time};

use self::spelling::{AFTERNOON, MORNING};
use crate::DateOrder;
use crate::number::is_digits;

#[derive(Debug, Clone, PartialEq)]
pub struct DateTime {
    pub date: Date,
    pub time: Time,
    /// `Z`, `+09:00` or nothing. No zone is ever assumed.
    pub offset: String,
}

pub fn read(text: &str, order: DateOrder) -> Option<DateTime> {
    let text = spelling::plain(text);
    let Some(colon) = text.find(':') else {
        return Some(DateTime { date: read_date(&text, order)?, time: Time::midnight(), offset: String::new() });
    };
    let before = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    let date = [MORNING, AFTERNOON].iter().find_map(|half| before.trim_end().strip_suffix(half)).unwrap_or(before);
    let (time, offset) = read_time(&text[date.len()..])?;
    Some(DateTime {
        date: read_date(
            date.strip_suffix(['t', ' ']).or(date.strip_suffix(['日', '일', ')']).and(Some(date)))?,
            order,
        )?,
        time,
        offset,
    })
}

/// A time of day, and its offset if it has one.
pub fn read_time(text: &str) -> Option<(Time, String)> {
    let text = spelling::plain(text).to_ascii_uppercase();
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
    let in_half = |latin: &str, before: &str| text.strip_suffix(latin).or(text.strip_prefix(before));
    let morning = in_half("AM", MORNING);
    let afternoon = in_half("PM", AFTERNOON);
    let (hour, rest) = morning.or(afternoon).unwrap_or(text).trim().split_once(':')?;
    let hour = match (hour.parse::<u8>().ok()?, morning.or(afternoon)) {
        (hour, None) => hour,
        // Japanese has "afternoon 0:30".
        (0, Some(_)) if text.starts_with(MORNING) || text.starts_with(AFTERNOON) => 12 * u8::from(afternoon.is_some()),
        (hour @ 1..=12, Some(_)) => hour % 12 + if afternoon.is_some() { 12 } else { 0 },
        _ => return None,
    };
    if !rest.bytes().all(|byte| byte.is_ascii_digit() || b":.".contains(&byte)) {
        return None;
    }
    Some((format!("{hour:02}:{rest}").parse().ok()?, offset))
}

/// Whether it would be a date, but for a year of two or three digits.
pub fn has_short_year(text: &str) -> bool {
    let text = spelling::plain(text);
    let [first, month, last] = parts_of(&text)[..] else { return false };
    let is_short = |part: &str| part.len() <= 3 && is_digits(part);
    let is_short_or_month = |part: &str| is_short(part) || names::month(part).is_some();
    is_short_or_month(first) && is_short_or_month(month) && is_short(last)
}

fn read_date(text: &str, order: DateOrder) -> Option<Date> {
    if let Some((era, rest)) = names::era(text) {
        let [year, month, day] = parts_of(rest)[..] else { return None };
        let year = if year == "元" { 1 } else { year.parse::<u8>().ok()? };
        let date = Date::new(era.year() + i16::from(year) - 1, month.parse().ok()?, day.parse().ok()?).ok()?;
        return (date >= era).then_some(date);
    }
    let (year, month, day) = match parts_of(text)[..] {
        [all] if all.len() == 8 && is_digits(all) => (&all[..4], &all[4..6], &all[6..]),
        [year, month, day] if year.len() == 4 && is_digits(year) => (year, month, day),
        [month, day, year] if names::month(month).is_some() => (year, month, day),
        [day, month, year] if names::month(month).is_some() || order == DateOrder::DayFirst => (year, month, day),
        [month, day, year] => (year, month, day),
        _ => return None,
    };
    let day = ["st", "nd", "rd", "th", "er", "º", "°"].iter().find_map(|end| day.strip_suffix(end)).unwrap_or(day);
    let month = names::month(month).or(month.parse().ok())?;
    // A two-digit year does not say which century.
    if year.len() != 4 || !is_digits(year) {
        return None;
    }
    Date::new(year.parse().ok()?, month, day.parse().ok()?).ok()
}

/// Without the day of the week, and the small words between the parts.
fn parts_of(text: &str) -> Vec<&str> {
    let parts = text.split(|c| " /-.,년월일年月日号號".contains(c)).map(|part| part.trim_end_matches('г'));
    let mut parts: Vec<&str> = parts.filter(|part| !part.is_empty() && !names::is_filler(part)).collect();
    // "mar" is a Tuesday too, so only a part too many is taken for a day of the week.
    if let [first, _, _, last] = parts[..] {
        if names::is_weekday(first) {
            parts.remove(0);
        } else if names::is_weekday(last) {
            parts.pop();
        }
    }
    parts
}
