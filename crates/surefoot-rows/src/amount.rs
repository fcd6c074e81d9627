//! Amounts as people write them: a number with its currency, a dash for no cents, or East Asian units.

use serde_json::Number;

use crate::cell::to_ascii_forms;
use crate::{Decimal, number};

/// Each currency's spellings in lower case. A sign that several share is listed under each.
const CURRENCIES: &[&str] = &[
    "€ eur euro euros",
    "$ us$ usd dollar dollars",
    "$ ca$ c$ cad",
    "$ au$ a$ aud",
    "$ hk$ hkd",
    "$ s$ sgd",
    "$ nt$ 元 twd",
    "r$ brl",
    "£ ￡ gbp",
    "chf fr. fr sfr. sfr franken",
    "kr kr. sek",
    "kr kr. nok",
    "kr kr. dkk",
    "zł pln",
    "kč czk",
    "huf",
    "lei ron",
    "₽ руб руб. rub",
    "₴ грн грн. uah",
    "₺ tl try",
    "₹ rs rs. inr",
    // The Japanese and Korean encodings have their sign in the place of the backslash.
    "¥ ￥ jp¥ 円 \\ jpy",
    "¥ ￥ cn¥ 元 rmb cny",
    "₩ ￦ 원 \\ krw",
];
/// Those who write these signs use a decimal point.
const SIGNS_WITH_POINT: &str = "¥￥円元₩￦원\\";
const UNITS: &[(&str, i32)] = &[("兆조", 12), ("億亿억", 8), ("万萬만", 4)];
const SMALL_UNITS: &[(&str, i32)] = &[("千천", 3), ("百백", 2)];

/// What a column's cells have shown of its currency.
#[derive(Default)]
pub struct Currencies {
    /// The currencies that fit every cell so far, as indexes into the table, and a cell that shows it.
    fitting: Option<(Vec<usize>, String)>,
}

pub fn read(text: &str, mark: Decimal) -> Option<Number> {
    if let Some(plain) = number::read(text, mark) {
        return Some(plain);
    }
    let mark = if text.contains(|c| SIGNS_WITH_POINT.contains(c)) { Decimal::Point } else { mark };
    let (text, _) = without_currency(text);
    // Japanese accounts mark a negative amount with a triangle.
    let text = text.replace(['▲', '△', '–', '—'], "-");
    if !text.is_ascii() {
        return in_units(&text);
    }
    let point = if mark == Decimal::Point { '.' } else { ',' };
    let whole = text.strip_suffix("--").or(text.strip_suffix('-')).and_then(|rest| rest.strip_suffix(point));
    number::read(whole.unwrap_or(&text), mark)
}

impl Currencies {
    pub fn learn(&mut self, text: &str) {
        let (_, own) = without_currency(text);
        match &mut self.fitting {
            _ if own.is_empty() => {}
            None => self.fitting = Some((own, text.to_owned())),
            Some((fitting, example)) => {
                let shared: Vec<usize> = fitting.iter().copied().filter(|index| own.contains(index)).collect();
                if !shared.is_empty() && shared.len() < fitting.len() {
                    (*fitting, *example) = (shared, text.to_owned());
                }
            }
        }
    }

    /// A cell of the column whose currency cannot be that of `text`.
    pub fn other_than(&self, text: &str) -> Option<&str> {
        let (fitting, example) = self.fitting.as_ref()?;
        let (_, own) = without_currency(text);
        (!own.is_empty() && !own.iter().any(|index| fitting.contains(index))).then_some(example)
    }
}

/// The text without the currency before or after its digits, and the currencies that are spelled so.
fn without_currency(text: &str) -> (String, Vec<usize>) {
    let text = to_ascii_forms(text).to_lowercase();
    let is_of_number = |c: char| c.is_ascii_digit() || unit(UNITS, c).or(unit(SMALL_UNITS, c)).is_some();
    let is_sign = |c: char| " +-()–—▲△,".contains(c);
    let before = text.split(is_of_number).next().unwrap_or_default().trim_matches(is_sign);
    let after = text.rsplit(is_of_number).next().unwrap_or_default();
    let after = after.trim_start_matches(|c| is_sign(c) || c == '.').trim_end_matches(is_sign);
    // The point of "$.50" belongs to the number.
    for spelling in [before, before.trim_end_matches(['.', ' ']), after] {
        let spelled = |index: &usize| CURRENCIES[*index].split(' ').any(|own| own == spelling);
        let currencies: Vec<usize> = (0..CURRENCIES.len()).filter(spelled).collect();
        if let Some((left, right)) = text.split_once(spelling).filter(|_| !currencies.is_empty()) {
            return (without_loose_sign(&format!("{}{}", left.trim(), right.trim())), currencies);
        }
    }
    (without_loose_sign(&text), Vec::new())
}

/// An accounting format puts spaces between a number and its sign.
fn without_loose_sign(text: &str) -> String {
    match text.strip_prefix(['-', '(']) {
        Some(rest) => format!("{}{}", &text[..1], rest.trim_start()),
        None => text.to_owned(),
    }
}

fn unit(units: &[(&str, i32)], c: char) -> Option<i32> {
    units.iter().find(|(spellings, _)| spellings.contains(c)).map(|(_, power)| *power)
}

/// Such as `1.5万`, `1億2,000万` and `3만 5천`.
fn in_units(text: &str) -> Option<Number> {
    let (sign, text) = text.strip_prefix('-').map_or((1.0, text), |rest| (-1.0, rest));
    // Chinese leaves the last unit out, as in 1万5 for 15,000.
    let last = text.rsplit(|c: char| !c.is_ascii()).next().unwrap_or_default().trim();
    if last.len() == 1 {
        return None;
    }
    let digits = |text: &str| number::read(text, Decimal::Point)?.as_f64().filter(|value| *value >= 0.0);
    let total = sum(text, UNITS, &|part| sum(part, SMALL_UNITS, &digits))?;
    number::from_float(format!("{:.14e}", sign * total).parse().ok()?)
}

/// Adds up parts that each end in one of the units, the largest first.
fn sum(text: &str, units: &[(&str, i32)], read_part: &dyn Fn(&str) -> Option<f64>) -> Option<f64> {
    let mut total = None;
    let mut last_power = i32::MAX;
    for part in text.trim().split_inclusive(|c| unit(units, c).is_some()) {
        let mut chars = part.chars();
        let (count, power) =
            chars.next_back().and_then(|c| unit(units, c)).map_or((part, 0), |power| (chars.as_str(), power));
        if power >= std::mem::replace(&mut last_power, power) {
            return None;
        }
        *total.get_or_insert(0.0) += read_part(count)? * 10_f64.powi(power);
    }
    total
}
