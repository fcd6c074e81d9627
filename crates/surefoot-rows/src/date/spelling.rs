//! Brings the local spellings of a date or time to one, so that the rest reads few forms.

use crate::cell::to_ascii_forms;

/// These come before the time.
pub const MORNING: &str = "午前";
pub const AFTERNOON: &str = "午後";

const REPLACED: &[(&str, &str)] = &[
    ("오전", MORNING),
    ("上午", MORNING),
    ("오후", AFTERNOON),
    ("下午", AFTERNOON),
    ("a.m.", "am"),
    ("p.m.", "pm"),
    ("a. m.", "am"),
    ("p. m.", "pm"),
];
const NUMERALS: &str = "〇一二三四五六七八九";

/// In lower case, with ASCII digits, colons in its time, and no East Asian day of the week.
pub fn plain(text: &str) -> String {
    let lower = to_ascii_forms(text).to_lowercase();
    if lower.is_ascii() && !lower.contains(['h', 'm', 'u']) {
        return lower;
    }
    let text = REPLACED.iter().fold(without_weekday(lower), |text, (from, to)| text.replace(from, to));
    with_colons(with_digits(&text)).trim().to_owned()
}

fn without_weekday(mut text: String) -> String {
    if text.is_ascii() {
        return text;
    }
    for day in "月火水木金土日월화수목금토일一二三四五六天".chars() {
        for form in ["_曜日", "_曜", "_요일", "星期_", "周_", "週_", "(_)"] {
            if text.contains(day) {
                text = text.replace(&form.replace('_', day.encode_utf8(&mut [0; 4])), " ");
            }
        }
    }
    text.replace("( )", " ")
}

/// `二〇二四年十二月三十一日` becomes `2024年12月31日`.
fn with_digits(text: &str) -> String {
    let digit = |c: char| NUMERALS.chars().position(|numeral| numeral == c || (c == '零' && numeral == '〇'));
    let chars: Vec<char> = text.chars().collect();
    let is_digit_at = |at: Option<usize>| at.and_then(|at| digit(*chars.get(at)?)).is_some();
    let written = |(at, c): (usize, &char)| match (digit(*c), c) {
        (Some(digit), _) => digit.to_string(),
        (None, '十') => {
            let tens = if is_digit_at(at.checked_sub(1)) { "" } else { "1" };
            format!("{tens}{}", if is_digit_at(Some(at + 1)) { "" } else { "0" })
        }
        _ => c.to_string(),
    };
    chars.iter().enumerate().map(written).collect()
}

/// `14時5分`, `14시 5분`, `14h05` and `14.05 uhr` become `14:05`.
fn with_colons(text: String) -> String {
    if let Some(before) = ["uhr", "uur"].iter().find_map(|word| text.strip_suffix(word)).map(str::trim_end) {
        let (date, time) = before.rsplit_once(' ').unwrap_or(("", before));
        let minutes = if time.contains(['.', ':']) { "" } else { ":00" };
        return format!("{date} {}{minutes}", time.replace('.', ":"));
    }
    let follows_hour = |(at, _): &(usize, &str)| text[..*at].trim_end().ends_with(|c: char| c.is_ascii_digit());
    let Some((at, mark)) = text.match_indices(['時', '时', '点', '點', '시', 'h']).rfind(follows_hour) else {
        return text;
    };
    let rest = text[at + mark.len()..].replace(['半', '반'], "30");
    let parts = rest.split([' ', '分', '秒', '분', '초']).filter(|part| !part.is_empty());
    let Ok(numbers) = parts.map(str::parse).collect::<Result<Vec<u8>, _>>() else { return text };
    let before = text[..at].trim_end();
    match numbers[..] {
        [] if before.contains(':') => before.to_owned(),
        [] => format!("{before}:00"),
        [minute] => format!("{before}:{minute:02}"),
        [minute, second] => format!("{before}:{minute:02}:{second:02}"),
        _ => text,
    }
}
