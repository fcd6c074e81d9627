//! What is kept out of logs and the journal: values by the names of their fields, and card numbers by their digits.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::evidence::words;

pub const HIDDEN: &str = "(hidden)";

/// How surely a name tells that its value is a credential, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sensitivity {
    /// Sensitive only among a request's headers and fields. Elsewhere "session" or "cookie" may name a product.
    InRequests,
    Likely,
    Certain,
}

/// A hyphen stands for any way to join two words.
const NAMES: [(Sensitivity, &str); 3] = [
    (
        Sensitivity::Certain,
        "password passwd passphrase passcode pwd api-key private-key secret-key client-secret access-token",
    ),
    (Sensitivity::Likely, "secret token credential credentials access-key card-number cc-number security-code"),
    (Sensitivity::InRequests, "authorization cookie csrf xsrf session-id"),
];
/// These are parts of many other words, so they count only as whole ones.
const SHORT_NAMES: [(Sensitivity, &str); 2] =
    [(Sensitivity::Likely, "pw pin otp totp cvv cvc"), (Sensitivity::InRequests, "pass auth")];
/// After one of these words, "token" means a position in a list and is no credential.
const CURSORS: &str = "page next continuation cursor sync pagination";

/// By the words that the name ends in: `api_key` and `userPin` are sensitive, and `token_count` and `secretary` are not.
pub fn of_name(name: &str) -> Option<Sensitivity> {
    let mut words = words::split(name);
    words.pop_if(|last| last.chars().all(|c| c.is_ascii_digit()));
    if matches!(&words[..], [.., before, last] if last == "token" && words::is_in(CURSORS, before)) {
        return None;
    }
    let endings: Vec<String> = (1..=words.len().min(2)).map(|count| words[words.len() - count..].concat()).collect();
    let has_ending = |list: &str| list.split(' ').any(|known| endings.contains(&known.replace('-', "")));
    NAMES.iter().chain(&SHORT_NAMES).filter(|(_, list)| has_ending(list)).map(|(level, _)| *level).max()
}

/// Whether an input, a parameter or a field with this name is not to be stored.
pub fn is_sensitive(name: &str) -> bool {
    is_password(name) || of_name(name) >= Some(Sensitivity::Likely)
}

/// A password input is left out of a run's key. Keys are stored, so this test can never change.
pub fn is_password(name: &str) -> bool {
    ["password", "passwd", "passphrase"].iter().any(|word| name.to_lowercase().contains(word))
}

/// All the names as two regular expressions: those that count anywhere in a longer name, and those that must stand
/// alone.
pub(crate) fn patterns() -> (String, String) {
    let any_of = |lists: &[(Sensitivity, &str)]| {
        lists.iter().flat_map(|(_, list)| list.split(' ')).collect::<Vec<_>>().join("|").replace('-', "[-_]?")
    };
    (any_of(&NAMES), any_of(&SHORT_NAMES))
}

/// Whether it has the length, the issuer's digits and the check digit of a payment card.
pub fn is_card_number(text: &str) -> bool {
    static ISSUED: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(
            r"^(?-u:(4\d{3}|5[1-5]\d\d|2[2-7]\d\d|6011|6[245]\d\d|35\d\d)\d{12}(\d{3})?|3[47]\d{13}|3[068]\d{12})$",
        )
        .ok()
    });
    let digits = text.trim().replace([' ', '-'], "");
    let weighed = |(place, byte): (usize, u8)| {
        let digit = u32::from(byte - b'0') * (1 + place as u32 % 2);
        digit / 10 + digit % 10
    };
    ISSUED.as_ref().is_some_and(|issued| issued.is_match(&digits))
        && digits.bytes().rev().enumerate().map(weighed).sum::<u32>() % 10 == 0
}

/// Leaves only the last four digits of each card number, as a printed receipt does.
pub fn redact_cards(text: &str) -> Cow<'_, str> {
    static NUMBER: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?-u:\d{14,}|\d{4}[ -]\d{6}[ -]\d{4,}|\d{4,}([ -]\d{4}){2}[ -]\d{4,})").ok());
    let Some(number) = NUMBER.as_ref() else { return text.into() };
    number.replace_all(text, |found: &Captures| match &found[0] {
        card if is_card_number(card) => format!("{HIDDEN}{}", &card[card.len() - 4..]),
        other => other.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_sensitive_by_its_last_words() {
        for name in
            ["api_key", "apiKey", "APIKEY", "token", "authToken", "PIN", "pwd", "password2", "Card number", "CVC *"]
        {
            assert!(is_sensitive(name), "{name}");
        }
        for name in
            ["key", "token_count", "secretary", "pin_code", "shipping", "page_token", "session_id", "ski pass", ""]
        {
            assert!(!is_sensitive(name), "{name}");
        }
    }

    #[test]
    fn card_numbers_are_told_from_other_long_numbers() {
        for (given, wanted) in [
            ("pay 4242 4242 4242 4242 12/30", "pay (hidden)4242 12/30"),
            ("?n=5555555555554444&x=3782-822463-10005", "?n=(hidden)4444&x=(hidden)0005"),
            ("order 4242424242424241", "order 4242424242424241"),
            ("at 1798714800000 id 1000000000000008", "at 1798714800000 id 1000000000000008"),
            ("424242424242424242424242", "424242424242424242424242"),
        ] {
            assert_eq!(redact_cards(given), wanted);
        }
    }
}
