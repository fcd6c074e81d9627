//! Whether a field holds what was typed into it.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Likeness {
    Same,
    /// The same value, dressed by the page: a phone mask, thousands separators, capitals.
    Formatted,
    Different,
}

pub fn compare(asked: &str, shown: &str) -> Likeness {
    if asked.replace("\r\n", "\n") == shown {
        return Likeness::Same;
    }
    let is_formatted = match (number(asked), number(shown)) {
        (Some(asked), Some(shown)) => asked == shown,
        _ => lines(asked).eq(lines(shown)) || only_gained_marks(asked, shown) || has_same_digits(asked, shown),
    };
    if is_formatted { Likeness::Formatted } else { Likeness::Different }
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
    // An underscore is a mask's empty place.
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
fn number(text: &str) -> Option<String> {
    let text = text.trim();
    let start = text.find(|c: char| c.is_ascii_digit() || c == '.')?;
    let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
    let (before, body, after) = (&text[..start], text.get(start..end)?, &text[end..]);
    // A code such as USD stands apart or in capitals; `10k` and `A10` are not the number ten.
    let is_unit = |unit: &str| {
        let letters = unit.chars().filter(char::is_ascii_alphabetic).count();
        letters == 0 || (letters == 3 && unit.chars().all(|c| !c.is_ascii_lowercase()))
    };
    let is_amount = body.chars().all(|c| c.is_ascii_digit() || ".,' \u{a0}\u{202f}".contains(c));
    if !is_amount || !is_unit(before) || !is_unit(after) || before.contains(['(', '+']) {
        return None;
    }

    // The last mark is the decimal point, unless it recurs or is a comma before three digits.
    let point = body.rfind(['.', ',']).filter(|&at| {
        let mark = &body[at..=at];
        let is_grouping = mark == "," && body.len() - at == 4 && !body.contains('.') && !body.starts_with('0');
        body.matches(mark).count() == 1 && !is_grouping
    });
    let (whole, fraction) = point.map_or((body, ""), |at| (&body[..at], &body[at + 1..]));
    let groups: Vec<&str> = whole.split(|c: char| !c.is_ascii_digit()).collect();
    if (groups.len() > 1 && groups.last()?.len() != 3) || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    // Leading zeros stay: they matter in a postcode.
    let whole = if whole.is_empty() { "0".into() } else { groups.concat() };
    let sign = if before.contains(['-', '−']) { "-" } else { "" };
    Some(format!("{sign}{whole}.{}", fraction.trim_end_matches('0')))
}

#[cfg(test)]
mod tests {
    use super::Likeness::*;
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
            ("1050", "10.50", Different),
            ("1050", "10,50", Different),
            ("10.50", "1050", Different),
            ("5", "-5", Different),
            ("-5", "5", Different),
            ("10k", "10", Different),
            ("01234", "1234", Different),
            ("555", "(555) ___-____", Different),
            ("ABCDEFGHIJ", "ABCDE", Different),
            ("a.b@c.d", "ab@cd", Different),
            ("one\ntwo", "one two", Different),
            ("new", "oldnew", Different),
            ("", "old", Different),
        ] {
            assert_eq!(compare(asked, shown), wanted, "{asked:?} shown as {shown:?}");
        }
    }
}
