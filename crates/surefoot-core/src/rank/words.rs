//! Cuts text into comparable words, borrowing from it so that a large page costs no allocation per word.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer runs are data, such as hashes; only their start is compared.
const MAX_WORD_CHARS: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Script {
    /// One word or identifier.
    Spaced,
    /// A run of Chinese, Japanese or Korean, where spaces do not mark where a word ends.
    Cjk,
}

/// The runs of letters and digits in `text`, as byte ranges.
pub fn runs(text: &str) -> impl Iterator<Item = (Range<usize>, Script)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let (start, script) = text[end..].char_indices().find_map(|(at, c)| Some((end + at, script_of(c)?)))?;
        let continues = |c: char| script_of(c) == Some(script) || (!c.is_ascii() && is_combining_mark(c));
        end = text[start..].find(|c| !continues(c)).map_or(text.len(), |length| start + length);
        Some((start..end, script))
    })
}

#[inline]
fn script_of(c: char) -> Option<Script> {
    if c.is_ascii() {
        (c.is_ascii_alphanumeric() || c == '_').then_some(Script::Spaced)
    } else {
        script_beyond_ascii(c)
    }
}

fn script_beyond_ascii(c: char) -> Option<Script> {
    match c {
        _ if !c.is_alphanumeric() => None,
        '\u{3005}'..='\u{30ff}' | '\u{ff66}'..='\u{ffdc}' => Some(Script::Cjk),
        _ if is_han(c) || is_hangul(c) => Some(Script::Cjk),
        _ => Some(Script::Spaced),
    }
}

pub fn is_han(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

pub fn is_hangul(c: char) -> bool {
    matches!(c, '\u{1100}'..='\u{11ff}' | '\u{3130}'..='\u{318f}' | '\u{ac00}'..='\u{d7ff}')
}

/// The words of an identifier: `swap_remove`, `swapRemove` and `HTTPServer` have two each.
pub fn parts(word: &str) -> impl Iterator<Item = &str> {
    word.split('_').flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let (part, after) = rest.split_at(first_hump(rest));
            rest = after;
            (!part.is_empty()).then_some(part)
        })
    })
}

fn first_hump(word: &str) -> usize {
    let mut previous = ' ';
    for (at, c) in word.char_indices() {
        // Two small letters must follow a run of capitals, so that `URLs` stays whole.
        let opens_word = || word[at..].chars().skip(1).take(2).filter(|c| c.is_lowercase()).count() == 2;
        if c.is_uppercase() && (previous.is_lowercase() || (previous.is_alphanumeric() && opens_word())) {
            return at;
        }
        previous = c;
    }
    word.len()
}

/// Replaces `folded` with `word` less its case, accents, width and underscores.
pub fn fold(word: &str, folded: &mut String) {
    folded.clear();
    if word.is_ascii() {
        folded.extend(word.chars().filter(|&c| c != '_').take(MAX_WORD_CHARS).map(|c| c.to_ascii_lowercase()));
        return;
    }
    for c in word.chars().take(MAX_WORD_CHARS).nfkd().flat_map(char::to_lowercase) {
        match c {
            // Only accents go: the marks of Indic scripts are vowels.
            '_' | '\u{300}'..='\u{36f}' => {}
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            'ς' => folded.push('σ'),
            _ => folded.push(c),
        }
    }
}
