//! Whether a field holds what was typed into it.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    Same,
    /// The same value, formatted by the page: a phone mask, thousands separators, capitals.
    Formatted,
    /// An editor renders only part of a long text, and that part is right.
    Part,
    Different,
}

/// Text shorter than this is drawn whole by any editor.
const MIN_PARTLY_DRAWN_LINES: usize = 20;
const MIN_PARTLY_DRAWN_CHARS: usize = 2000;
const END_CHARS: usize = 100;
const MINUS: [char; 3] = ['-', '−', '–'];

/// `decimal_mark` is that of the page's language, if it names one.
pub fn compare(asked: &str, shown: &str, decimal_mark: Option<char>) -> Comparison {
    if asked.replace("\r\n", "\n") == shown {
        return Comparison::Same;
    }
    let is_formatted = match (number(asked, decimal_mark), number(shown, decimal_mark)) {
        _ if is_completed(asked, shown) || is_same_date(asked, shown) => true,
        (Some(asked), Some(shown)) => asked == shown,
        _ if is_negative(asked) != is_negative(shown) => false,
        _ => lines(asked).eq(lines(shown)) || only_gained_marks(asked, shown) || has_same_digits(asked, shown),
    };
    if is_formatted { Comparison::Formatted } else { Comparison::Different }
}

/// Whether `shown` is what an editor draws of a long text: some of its lines, up to the caret at its end.
pub fn is_drawn_part(asked: &str, shown: &str) -> bool {
    let is_long = lines(asked).count() >= MIN_PARTLY_DRAWN_LINES || asked.len() >= MIN_PARTLY_DRAWN_CHARS;
    let joined = |text| lines(text).map(|words| words.join(" ")).collect::<Vec<_>>();
    let whole = joined(asked).join("\n");
    let drawn = joined(shown);
    let end = |text: &str| text.chars().rev().take(END_CHARS).collect::<String>();
    let mut rest = whole.as_str();
    let is_next = |line: &String| rest.split_once(line.as_str()).map(|(_, after)| rest = after).is_some();
    is_long && end(&whole) == end(&drawn.join("\n")) && drawn.iter().all(is_next)
}

/// The runs of digits in a text, without their leading zeros.
fn numbers_in(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_ascii_digit())
        .filter(|run| !run.is_empty())
        .map(|run| run.trim_start_matches('0'))
        .collect()
}

/// A time or date that gained zeros, a phone number that gained its country, or an address that gained its scheme.
fn is_completed(asked: &str, shown: &str) -> bool {
    let marks = |text: &str| text.trim().replace(|c: char| c.is_ascii_digit(), "");
    let is_time_or_date = matches!(marks(asked).as_str(), ":" | "::" | "//" | ".." | "--");
    let is_padded = is_time_or_date && marks(asked) == marks(shown) && numbers_in(asked) == numbers_in(shown);

    let digits = |text: &str| text.replace(|c: char| !c.is_ascii_digit(), "");
    let national = digits(asked);
    let whole = digits(shown);
    let country = whole.strip_suffix(national.trim_start_matches('0'));
    let is_phone =
        !format!("{asked}{shown}").contains(char::is_alphabetic) && national.len() >= 7 && !asked.contains('+');
    let has_country = is_phone && shown.trim().starts_with('+') && country.is_some_and(|code| code.len() <= 3);

    let address = shown.strip_prefix("https://").or(shown.strip_prefix("http://"));
    is_padded
        || has_country
        || address.is_some_and(|rest| !asked.is_empty() && rest.trim_end_matches('/') == asked.trim_end_matches('/'))
}

/// An ISO date in the page's own order, perhaps with the month's English name.
fn is_same_date(asked: &str, shown: &str) -> bool {
    const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    let (&[year, month, day], true) = (&numbers_in(asked)[..], asked.split('-').map(str::len).eq([4, 2, 2])) else {
        return false;
    };
    let name = month.parse().ok().and_then(|number: usize| MONTHS.get(number.checked_sub(1)?));
    let parts = numbers_in(shown);
    match name.filter(|name| shown.to_lowercase().contains(**name)) {
        Some(_) => parts == [day, year] || parts == [year, day],
        None => [[year, month, day], [day, month, year], [month, day, year]].iter().any(|order| parts == order),
    }
}

fn is_negative(text: &str) -> bool {
    let start = text.split(|c: char| c.is_ascii_digit()).next().filter(|start| start.len() < text.len());
    start.is_some_and(|start| start.trim_start().starts_with(MINUS) && start.chars().count() <= 2)
}

/// Editors turn blank lines into margins and runs of spaces into one.
fn lines(text: &str) -> impl Iterator<Item = Vec<&str>> {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>()).filter(|words| !words.is_empty())
}

/// Every character is still there, in order, and what came between is no letter, digit or line break.
fn only_gained_marks(asked: &str, shown: &str) -> bool {
    let mut wanted = asked.trim().chars().flat_map(char::to_lowercase).peekable();
    let is_whole = shown
        .chars()
        .flat_map(char::to_lowercase)
        .all(|c| wanted.next_if_eq(&c).is_some() || !(c.is_alphanumeric() || c == '\n'));
    // An underscore is an unfilled place in an input mask.
    is_whole && wanted.peek().is_none() && (asked.is_empty() || asked.contains('_') || !shown.contains('_'))
}

/// A phone, card or date whose separators the mask replaced with its own.
fn has_same_digits(asked: &str, shown: &str) -> bool {
    let digits = |text: &str| -> Option<String> {
        let is_plain = text.chars().all(|c| c.is_ascii_digit() || " -./()+".contains(c)) && !text.starts_with('-');
        is_plain.then(|| text.chars().filter(char::is_ascii_digit).collect())
    };
    let is_decimal = asked.matches('.').count() == 1;
    !is_decimal && digits(asked).is_some_and(|some| !some.is_empty() && Some(some) == digits(shown))
}

/// An amount in a canonical spelling, without its currency, unit and grouping. `None` for anything else.
fn number(text: &str, decimal_mark: Option<char>) -> Option<String> {
    let text = text.trim();
    let start = text.find(|c: char| c.is_ascii_digit() || c == '.')?;
    let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
    let before = &text[..start];
    let body = text.get(start..end)?;
    let after = &text[end..];
    // A code such as USD stands apart or in capitals; `10k` and `A10` are not the number ten.
    let is_unit = |unit: &str| {
        let letters = unit.chars().filter(char::is_ascii_alphabetic).count();
        letters == 0 || (letters == 3 && unit.chars().all(|c| !c.is_ascii_lowercase()))
    };
    let is_amount = body.chars().all(|c| c.is_ascii_digit() || ".,' \u{a0}\u{202f}".contains(c));
    // Accounts write a loss in brackets. A phone number has them around its first digits only.
    let is_bracketed = before.contains('(') && after.contains(')') && !after.contains('_');
    if !is_amount || !is_unit(before) || !is_unit(after) || before.contains('+') || before.contains('(') != is_bracketed
    {
        return None;
    }

    // The last mark is the decimal point, unless it recurs or is the language's grouping mark before three digits.
    let (decimal, grouping) = if decimal_mark == Some(',') { (',', ".") } else { ('.', ",") };
    let point = body.rfind(['.', ',']).filter(|&at| {
        let mark = &body[at..=at];
        let is_grouping =
            mark == grouping && body.len() - at == 4 && !body.contains(decimal) && !body.starts_with(['0', '.']);
        body.matches(mark).count() == 1 && !is_grouping
    });
    let (whole, fraction) = point.map_or((body, ""), |at| (&body[..at], &body[at + 1..]));
    let groups: Vec<&str> = whole.split(|c: char| !c.is_ascii_digit()).collect();
    if (groups.len() > 1 && groups.last()?.len() != 3) || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    // Leading zeros stay: they matter in a postcode.
    let whole = if whole.is_empty() { "0".into() } else { groups.concat() };
    let sign = if is_bracketed || before.contains(MINUS) || (after.contains(MINUS) && !after.contains([',', '.'])) {
        "-"
    } else {
        ""
    };
    Some(format!("{sign}{whole}.{}", fraction.trim_end_matches('0')))
}

#[cfg(test)]
mod tests {
    use super::Comparison::*;
    use super::*;

    #[test]
    fn formatting_is_told_from_change() {
        for (asked, shown, wanted) in [
            ("a\r\nb", "a\nb", Same),
            ("5550100199", "(555) 010-0199", Formatted),
            ("555-010-0199", "(555) 010 0199", Formatted),
            ("4242424242424242", "4242 4242 4242 4242", Formatted),
            ("1050", "$1,050.00", Formatted),
            ("1050.5", "1.050,50 €", Formatted),
            ("sw1a1aa", "SW1A 1AA", Formatted),
            ("one\n\ntwo", "one\ntwo", Formatted),
            ("", "(___) ___-____", Formatted),
            ("9:00", "09:00", Formatted),
            ("3/9/2027", "03/09/2027", Formatted),
            ("2027-03-09", "Mar 9, 2027", Formatted),
            ("2027-03-09", "09.03.2027", Formatted),
            ("5550100199", "+1 555 010 0199", Formatted),
            ("example.com", "https://example.com/", Formatted),
            ("9:00", "09:30", Different),
            ("2027-03-09", "Apr 9, 2027", Different),
            ("2027-03-09", "2027-09-03", Different),
            ("1050", "10.50", Different),
            ("1050", "10,50", Different),
            ("10.50", "1050", Different),
            ("5", "-5", Different),
            ("-5", "5", Different),
            ("500", "(500)", Different),
            ("500", "($500.00)", Different),
            ("500", "500-", Different),
            ("5k", "-5k", Different),
            ("-500", "(500)", Formatted),
            ("-500", "500,00- €", Formatted),
            ("500", "500,- €", Formatted),
            ("1050", "1.050", Different),
            ("10k", "10", Different),
            ("01234", "1234", Different),
            ("555", "(555) ___-____", Different),
            ("ABCDEFGHIJ", "ABCDE", Different),
            ("a.b@c.d", "ab@cd", Different),
            ("one\ntwo", "one two", Different),
            ("new", "oldnew", Different),
            ("", "old", Different),
        ] {
            assert_eq!(compare(asked, shown, None), wanted, "{asked:?} shown as {shown:?}");
        }
    }

    #[test]
    fn a_number_is_read_in_the_pages_language() {
        for (asked, shown, wanted) in [
            ("1050", "1.050", Formatted),
            ("1.050", "1.050,00 €", Formatted),
            ("1.5", "1,50", Formatted),
            ("0.125", "0,125", Formatted),
            ("1050", "1,050", Different),
            ("1.050", "1,05", Different),
        ] {
            assert_eq!(compare(asked, shown, Some(',')), wanted, "{asked:?} shown as {shown:?}");
        }
    }

    #[test]
    fn an_editor_that_draws_the_end_has_not_cut_the_text() {
        let text =
            |lines: std::ops::Range<u32>| lines.map(|line| format!("  let v{line} = {line};\n")).collect::<String>();
        assert!(is_drawn_part(&text(0..200), &text(160..200)));
        assert!(is_drawn_part(&text(0..200), &(text(0..1) + &text(160..200))));
        assert!(!is_drawn_part(&text(0..200), &text(0..40)));
        assert!(!is_drawn_part(&text(0..200), &("old\n".to_owned() + &text(160..200))));
        assert!(!is_drawn_part(&text(0..200), ""));
        assert!(!is_drawn_part(&text(0..15), &text(5..15)));
    }
}
