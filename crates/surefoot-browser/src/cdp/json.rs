//! Decodes JSON that holds page text, which may have halves of surrogate pairs in it.

use serde::de::DeserializeOwned;

pub fn decode<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&without_lone_surrogates(text)))
}

fn without_lone_surrogates(text: &str) -> String {
    let unit = |escape: &str| u16::from_str_radix(escape.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut repaired = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(at) = rest.find('\\') {
        repaired.push_str(&rest[..at]);
        rest = &rest[at..];
        let (length, is_lone) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (12, false),
            (Some(0xD800..=0xDFFF), _) => (6, true),
            _ => (1 + rest[1..].chars().next().map_or(0, char::len_utf8), false),
        };
        repaired.push_str(if is_lone { "\u{fffd}" } else { &rest[..length] });
        rest = &rest[length..];
    }
    repaired + rest
}

#[cfg(test)]
mod tests {
    #[test]
    fn half_a_pair_becomes_a_replacement_character() {
        let text: String = super::decode(r#""a\ud83d \ude00 \ud83d\ude00 \\ud800 \ud800\u0041""#).unwrap();
        assert_eq!(text, "a\u{fffd} \u{fffd} 😀 \\ud800 \u{fffd}A");
    }
}
