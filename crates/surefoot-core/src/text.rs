//! Turns the bytes of a file that a person saved into text, whichever editor or shell wrote it.

/// Completes "cannot read FILE: ...".
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum TextError {
    #[error("line {line} is not UTF-8. Save the file as UTF-8.")]
    NotUtf8 { line: usize },
    #[error("it is broken UTF-16. Save the file as UTF-8.")]
    BrokenUtf16,
}

/// UTF-8 or UTF-16, with or without a byte order mark. The text has no mark, and its lines end in `\n`.
pub fn decode(bytes: &[u8]) -> Result<String, TextError> {
    Ok(characters(bytes)?.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// The line, counted from 1, that holds the byte at `offset`.
pub fn line_at(text: impl AsRef<[u8]>, offset: usize) -> usize {
    1 + text.as_ref().iter().take(offset).filter(|byte| **byte == b'\n').count()
}

/// Text that was copied from a web page or a word processor looks right and is not. Says so, if it is true of a line.
pub fn lookalike_in(text: &str, line: usize) -> Option<String> {
    let odd = text.lines().nth(line.checked_sub(1)?)?.chars().find(|c| "\u{a0}\u{200b}\u{202f}“”‘’".contains(*c))?;
    Some(format!("it has U+{:04X}. Retype it with plain spaces and quotes", odd as u32))
}

/// Windows PowerShell writes UTF-16. Without a mark, it shows in the zero half of the first character.
fn characters(bytes: &[u8]) -> Result<String, TextError> {
    let unit = match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => u16::from_be_bytes,
        _ => {
            let broken = |error: std::str::Utf8Error| TextError::NotUtf8 { line: line_at(bytes, error.valid_up_to()) };
            return str::from_utf8(bytes).map(str::to_owned).map_err(broken);
        }
    };
    let (pairs, rest) = bytes.as_chunks();
    let text = String::from_utf16(&pairs.iter().map(|pair| unit(*pair)).collect::<Vec<_>>()).ok();
    text.filter(|_| rest.is_empty()).ok_or(TextError::BrokenUtf16)
}
