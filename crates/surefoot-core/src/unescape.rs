//! The escapes of addresses, scripts and markup.

use std::ops::Range;

/// Reads one escape at the start of a text: its character, and its length.
pub type Unescape = fn(&str) -> Option<(char, usize)>;

/// Markup's names for the characters from U+00A1 on.
const LATIN_1: &str = "iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn sup2 sup3 \
    acute micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute Acirc Atilde Auml Aring \
    AElig Ccedil Egrave Eacute Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml times \
    Oslash Ugrave Uacute Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde auml aring aelig ccedil egrave \
    eacute ecirc euml igrave iacute icirc iuml eth ntilde ograve oacute ocirc otilde ouml divide oslash ugrave uacute \
    ucirc uuml yacute thorn yuml";

/// With one layer of escapes undone.
pub fn undone(mut text: &str, unescape: Unescape) -> String {
    let mut plain = String::with_capacity(text.len());
    while let Some((c, length)) = next(text, unescape) {
        plain.push(c);
        text = &text[length..];
    }
    plain
}

/// The first character of a text, escaped or not, and its length there.
pub fn next(text: &str, unescape: Unescape) -> Option<(char, usize)> {
    unescape(text).or_else(|| text.chars().next().map(|c| (c, c.len_utf8())))
}

fn hex(text: &str, range: Range<usize>) -> Option<u32> {
    let digits = text.get(range).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    u32::from_str_radix(digits, 16).ok()
}

pub fn from_address(text: &str) -> Option<(char, usize)> {
    let byte = |index: usize| Some(hex(text.get(index * 3..)?.strip_prefix('%')?, 0..2)? as u8);
    let first = byte(0)?;
    let bytes: Option<Vec<u8>> = (0..first.leading_ones().max(1) as usize).map(byte).collect();
    let in_utf8 = bytes.and_then(|bytes| str::from_utf8(&bytes).ok()?.chars().next());
    // Older pages send their forms in Latin-1.
    Some(in_utf8.map_or((first.into(), 3), |c| (c, c.len_utf8() * 3)))
}

pub fn from_script(text: &str) -> Option<(char, usize)> {
    match text.strip_prefix('\\')?.chars().next()? {
        'u' => {
            let first = hex(text, 2..6)?;
            let second = hex(text, 8..12).filter(|_| text[6..].starts_with("\\u"));
            let c = char::decode_utf16([first as u16, second.unwrap_or_default() as u16]).next()?.ok()?;
            Some((c, c.len_utf16() * 6))
        }
        'x' => Some((char::from_u32(hex(text, 2..4)?)?, 4)),
        'n' => Some(('\n', 2)),
        'r' => Some(('\r', 2)),
        't' => Some(('\t', 2)),
        'f' => Some(('\u{c}', 2)),
        'b' => Some(('\u{8}', 2)),
        c => c.is_ascii_punctuation().then_some((c, 2)),
    }
}

pub fn from_markup(text: &str) -> Option<(char, usize)> {
    let end = text.strip_prefix('&')?.bytes().take(16).position(|byte| byte == b';')? + 1;
    let c = match &text[1..end] {
        "amp" | "AMP" => '&',
        "lt" | "LT" => '<',
        "gt" | "GT" => '>',
        "quot" | "QUOT" => '"',
        "apos" => '\'',
        "nbsp" => ' ',
        name if !name.starts_with('#') => LATIN_1.split(' ').zip('¡'..).find(|(known, _)| *known == name)?.1,
        name => match &name[1..] {
            number if number.starts_with(['x', 'X']) => char::from_u32(hex(number, 1..number.len())?)?,
            number => char::from_u32(number.parse().ok()?)?,
        },
    };
    Some((c, end + 1))
}
