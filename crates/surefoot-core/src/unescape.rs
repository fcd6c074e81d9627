//! Decodes the escapes of addresses, scripts and HTML one at a time, so that a caller can map offsets back.

use std::ops::Range;

use htmlize::{ENTITIES, ENTITY_MAX_LENGTH};

/// Reads one escape at the start of a text. Gives what it stands for, and its length in bytes.
pub type Unescape = fn(&str) -> Option<(String, usize)>;

/// The text with one layer of escapes decoded.
pub fn decoded(mut text: &str, unescape: Unescape) -> String {
    let mut plain = String::with_capacity(text.len());
    while let Some(length) = push_next(text, unescape, &mut plain) {
        text = &text[length..];
    }
    plain
}

/// Appends the escape or plain character at the start of `text`, decoded. Gives its length in `text`.
pub fn push_next(text: &str, unescape: Unescape, out: &mut String) -> Option<usize> {
    if let Some((plain, length)) = unescape(text) {
        out.push_str(&plain);
        return Some(length);
    }
    let c = text.chars().next()?;
    out.push(c);
    Some(c.len_utf8())
}

fn hex(text: &str, range: Range<usize>) -> Option<u32> {
    let digits = text.get(range).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    u32::from_str_radix(digits, 16).ok()
}

pub fn from_address(text: &str) -> Option<(String, usize)> {
    let byte = |index: usize| Some(hex(text.get(index * 3..)?.strip_prefix('%')?, 0..2)? as u8);
    let first = byte(0)?;
    let bytes: Option<Vec<u8>> = (0..first.leading_ones().max(1) as usize).map(byte).collect();
    match bytes.and_then(|bytes| String::from_utf8(bytes).ok()) {
        Some(plain) => {
            let length = plain.len() * 3;
            Some((plain, length))
        }
        // Older pages send their forms in Latin-1.
        None => Some((char::from(first).into(), 3)),
    }
}

pub fn from_script(text: &str) -> Option<(String, usize)> {
    let (c, length) = match text.strip_prefix('\\')?.chars().next()? {
        'u' => {
            let first = hex(text, 2..6)?;
            let second = hex(text, 8..12).filter(|_| text[6..].starts_with("\\u"));
            let c = char::decode_utf16([first as u16, second.unwrap_or_default() as u16]).next()?.ok()?;
            (c, c.len_utf16() * 6)
        }
        'x' => (char::from_u32(hex(text, 2..4)?)?, 4),
        'n' => ('\n', 2),
        'r' => ('\r', 2),
        't' => ('\t', 2),
        'f' => ('\u{c}', 2),
        'b' => ('\u{8}', 2),
        c if c.is_ascii_punctuation() => (c, 2),
        _ => return None,
    };
    Some((c.into(), length))
}

pub fn from_html(text: &str) -> Option<(String, usize)> {
    let end = text.strip_prefix('&')?.bytes().take(ENTITY_MAX_LENGTH).position(|byte| byte == b';')? + 1;
    let plain = match text[..end].strip_prefix("&#") {
        Some(number) if number.starts_with(['x', 'X']) => char::from_u32(hex(number, 1..number.len())?)?.into(),
        Some(number) => char::from_u32(number.parse().ok()?)?.into(),
        // Whoever searches a page types a plain space for a non-breaking one.
        None => str::from_utf8(ENTITIES.get(&text.as_bytes()[..=end])?).ok()?.replace('\u{a0}', " "),
    };
    Some((plain, end + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_html_entity_is_decoded() {
        for (html, plain) in [
            ("it&rsquo;s 5&nbsp;&euro; &ndash; &AMP; &eacute;", "it’s 5 € – & é"),
            ("&#39;&#x1F600;&commat;", "'😀@"),
            ("&CounterClockwiseContourIntegral;&fjlig;", "∳fj"),
            ("&amp;lt;", "&lt;"),
            ("?a=1&copy=2&nothing; &; &#; &é;", "?a=1&copy=2&nothing; &; &#; &é;"),
        ] {
            assert_eq!(decoded(html, from_html), plain);
        }
    }
}
