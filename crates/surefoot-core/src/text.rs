//! Turns the bytes of a file that a person saved into text.

use encoding_rs::UTF_8;

/// Completes "cannot read FILE: ...".
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum TextError {
    #[error("line {line} is not {encoding}. Save the file as UTF-8.")]
    Malformed { line: usize, encoding: &'static str },
    #[error("line {line} has a zero byte, so the file may be UTF-16. Save the file as UTF-8.")]
    ZeroByte { line: usize },
}

/// Reads UTF-8, or the UTF-16 that a byte order mark names. The text has no mark, and its lines end in `\n`.
pub fn decode(bytes: &[u8]) -> Result<String, TextError> {
    let (text, encoding, is_malformed) = UTF_8.decode(bytes);
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    if let Some(offset) = text.find('\0') {
        return Err(TextError::ZeroByte { line: line_at(&text, offset) });
    }
    if is_malformed {
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
        return Err(TextError::Malformed { line: line_at(&text, offset), encoding: encoding.name() });
    }
    Ok(text)
}

/// The line, counted from 1, that holds the byte at `offset`.
pub fn line_at(text: impl AsRef<[u8]>, offset: usize) -> usize {
    1 + text.as_ref().iter().take(offset).filter(|byte| **byte == b'\n').count()
}

/// Text that was copied from a web page or a word processor looks right and is not. Says so, if it is true of a line.
pub fn lookalike_in(text: &str, line: usize) -> Option<String> {
    let odd = text.lines().nth(line.checked_sub(1)?)?.chars().find(|c| "\u{a0}\u{200b}\u{202f}“”‘’".contains(*c))?;
    let kind = if "“”‘’".contains(odd) { "a curly quote" } else { "a special space" };
    Some(format!("it has {kind} (U+{:04X}). Retype it with plain spaces and quotes", odd as u32))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn utf_16(text: &str) -> Vec<u8> {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    }

    #[test]
    fn a_byte_order_mark_names_the_encoding() {
        for bytes in ["a\né".into(), "\u{feff}a\r\né".into(), utf_16("\u{feff}a\ré")] {
            assert_eq!(decode(&bytes).as_deref(), Ok("a\né"));
        }
    }

    #[test]
    fn other_bytes_are_refused_with_their_line() {
        assert_eq!(decode(b"a\ncaf\xe9"), Err(TextError::Malformed { line: 2, encoding: "UTF-8" }));
        assert_eq!(decode(b"\xff\xfea\0b"), Err(TextError::Malformed { line: 1, encoding: "UTF-16LE" }));
        assert_eq!(decode(&utf_16("a\né")), Err(TextError::ZeroByte { line: 1 }));
    }
}
