//! Turns a file's bytes into text. A guessed encoding is used only where that is safe, since rows cannot be taken back.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{EUC_KR, Encoding, UTF_8, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::cell::Cell;
use crate::{Error, quote};

/// The detector is slow, so it reads only this much past the start of what is not ASCII.
const SAMPLE_BYTES: u64 = 256 << 10;
const WINDOWS_NAMES: &[(&str, &str)] =
    &[("cp949", "euc-kr"), ("cp932", "shift_jis"), ("cp936", "gbk"), ("cp950", "big5")];

pub struct Text {
    file: File,
    pub charset: Charset,
}

#[derive(Clone, Copy)]
pub struct Charset {
    encoding: &'static Encoding,
    is_guessed: bool,
}

impl Text {
    /// A byte order mark names the encoding, or else `label`, or else the detector. A guess comes with a note.
    pub fn open(mut file: File, start: &[u8], label: Option<&str>) -> Result<(Self, Option<String>), Error> {
        let given = label.map(named).transpose()?;
        let charset = match Encoding::for_bom(start).map(|(marked, _)| marked).or(given) {
            Some(encoding) => Charset { encoding, is_guessed: false },
            None => Charset { encoding: detect(&mut file)?, is_guessed: true },
        };
        let mut text = Self { file, charset };
        let opening = text.opening()?;
        if opening.trim_end_matches('\0').matches('\0').count() * 5 > opening.chars().count() {
            return Err(Error::new(
                "it is not text, or is UTF-16 without a byte order mark. Save it as CSV UTF-8 or as .xlsx, or pass \
                 --encoding utf-16le or utf-16be.",
            ));
        }
        let note = if charset.is_guessed && charset.encoding != UTF_8 { Some(text.accept_guess()?) } else { None };
        Ok((text, note))
    }

    /// As UTF-8, from the start. Bytes that do not fit the encoding become U+FFFD.
    pub fn reader(&mut self) -> io::Result<impl BufRead + '_> {
        self.file.rewind()?;
        let encoding = Some(self.charset.encoding);
        Ok(BufReader::new(DecodeReaderBytesBuilder::new().encoding(encoding).strip_bom(true).build(&self.file)))
    }

    pub fn opening(&mut self) -> io::Result<String> {
        let mut bytes = Vec::new();
        self.reader()?.take(1024).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// A note with a sample for Windows-1252 and CP949. Any other guess has to be confirmed with `--encoding`.
    fn accept_guess(&mut self) -> Result<String, Error> {
        let encoding = self.charset.encoding;
        let name = if encoding == EUC_KR { "cp949".into() } else { encoding.name().to_lowercase() };
        let example = quote(&self.first_non_ascii_words()?);
        if encoding == WINDOWS_1252 || encoding == EUC_KR {
            return Ok(format!("read as {name}, in which it has {example}. --encoding names another."));
        }
        Err(Error::new(format!(
            "it is not UTF-8, and its encoding is in doubt. As {name} it has {example}. If that is right, pass \
             --encoding {name}. If not, name another, such as cp949 or windows-1252, or save it as CSV UTF-8."
        )))
    }

    fn first_non_ascii_words(&mut self) -> io::Result<String> {
        let mut words = Vec::new();
        for byte in self.reader()?.bytes() {
            let byte = byte?;
            let is_in_words = !byte.is_ascii() || byte.is_ascii_alphabetic() || byte == b' ';
            if is_in_words && words.len() < 1024 {
                words.push(byte);
            } else if words.is_ascii() {
                words.clear();
            } else {
                break;
            }
        }
        Ok(String::from_utf8_lossy(&words).trim().to_owned())
    }
}

impl Charset {
    /// The cell to use in place of a text that was not decoded properly.
    pub fn invalid_cell(self, text: &str) -> Option<Cell> {
        let cause = if text.contains(char::REPLACEMENT_CHARACTER) {
            format!("has bytes that are not {}. Retype it, or pass --encoding.", self.encoding.name())
        } else if self.is_guessed && self.encoding == WINDOWS_1252 && is_garbled_utf_8(text) {
            "looks like UTF-8, but other bytes of the file are not UTF-8. Pass --encoding utf-8 to list those, or \
             --encoding windows-1252 if this is right."
                .to_owned()
        } else {
            return None;
        };
        Some(Cell::Invalid(format!("{} {cause}", quote(text))))
    }
}

/// Every byte is valid Windows-1252, so one stray byte in a UTF-8 file would turn each `é` into `Ã©` with no error.
fn is_garbled_utf_8(text: &str) -> bool {
    WINDOWS_1252.encode(text).0.utf8_chunks().any(|chunk| !chunk.valid().is_ascii())
}

fn named(label: &str) -> Result<&'static Encoding, Error> {
    let lower = label.to_lowercase();
    let standard = WINDOWS_NAMES.iter().find(|(name, _)| *name == lower).map_or(&*lower, |(_, standard)| standard);
    Encoding::for_label_no_replacement(standard.as_bytes()).ok_or_else(|| {
        Error::new(format!("--encoding {} is unknown. Try utf-8, cp949, windows-1252 or shift_jis.", quote(label)))
    })
}

fn detect(file: &mut File) -> io::Result<&'static Encoding> {
    file.rewind()?;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let mut has_seen_non_ascii = false;
    loop {
        let mut chunk = Vec::new();
        let is_end = file.take(SAMPLE_BYTES).read_to_end(&mut chunk)? == 0;
        let is_last = is_end || has_seen_non_ascii;
        has_seen_non_ascii = detector.feed(&chunk, is_end);
        if is_last {
            return Ok(detector.guess(None, Utf8Detection::Allow));
        }
    }
}
