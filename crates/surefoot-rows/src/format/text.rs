//! Turns a file's bytes into text. A guess is acted on only where it is a safe one, since rows cannot be taken back.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{EUC_KR, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::cell::Cell;
use crate::{Problem, quote};

/// A file's lines that are not ASCII, up to this size, are what its encoding is told from.
const SAMPLE_BYTES: usize = 256 << 10;
const WINDOWS_NAMES: &[(&str, &str)] =
    &[("cp949", "euc-kr"), ("cp932", "shift_jis"), ("cp936", "gbk"), ("cp950", "big5")];

pub struct Text {
    file: File,
    pub encoding: &'static Encoding,
}

impl Text {
    /// With a note if the encoding was guessed. A byte-order mark beats `label`.
    pub fn open(mut file: File, start: &[u8], label: Option<&str>) -> Result<(Self, Option<String>), Problem> {
        let given = label.map(named).transpose()?;
        let (encoding, note) = match Encoding::for_bom(start).map(|(marked, _)| marked).or(given).or(utf_16(start)) {
            Some(known) => (known, None),
            None => guess(&sample(&mut file)?)?,
        };
        let mut text = Self { file, encoding };
        if text.opening()?.chars().take(200).filter(|c| *c == '\0').count() > 40 {
            return Err(Problem::new("it is not text. Save it as CSV UTF-8, or as .xlsx."));
        }
        Ok((text, note))
    }

    /// As UTF-8, from the start. Bytes that do not fit the encoding become U+FFFD.
    pub fn reader(&mut self) -> io::Result<impl BufRead + '_> {
        self.file.rewind()?;
        let decoder = DecodeReaderBytesBuilder::new().encoding(Some(self.encoding)).strip_bom(true).build(&self.file);
        Ok(BufReader::new(decoder))
    }

    pub fn opening(&mut self) -> io::Result<String> {
        let mut bytes = Vec::new();
        self.reader()?.take(1024).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// In place of a cell whose text has bytes that could not be decoded.
pub fn damage(text: &str, encoding: &'static Encoding) -> Option<Cell> {
    let why = || format!("{} has bytes that are not {}. Retype it, or pass --encoding.", quote(text), encoding.name());
    text.contains(char::REPLACEMENT_CHARACTER).then(|| Cell::Broken(why()))
}

fn named(label: &str) -> Result<&'static Encoding, Problem> {
    let lower = label.to_lowercase();
    let standard = WINDOWS_NAMES.iter().find(|(name, _)| *name == lower).map_or(&*lower, |(_, standard)| standard);
    Encoding::for_label_no_replacement(standard.as_bytes()).ok_or_else(|| {
        Problem::new(format!("--encoding {} is unknown. Try utf-8, cp949, windows-1252 or shift_jis.", quote(label)))
    })
}

/// Without a mark, it shows in the zero halves of separators and line ends.
fn utf_16(start: &[u8]) -> Option<&'static Encoding> {
    let count = |unit: fn(u8) -> [u8; 2]| {
        start.as_chunks::<2>().0.iter().filter(|pair| b"\n\r\t,;".iter().any(|mark| unit(*mark) == **pair)).count()
    };
    let (little, big) = (count(|mark| [mark, 0]), count(|mark| [0, mark]));
    let is_wide = start.iter().filter(|byte| **byte == 0).count() * 8 > start.len();
    (is_wide && little != big).then_some(if little > big { UTF_16LE } else { UTF_16BE })
}

/// Lines that are not ASCII. It is empty if the whole file is UTF-8.
fn sample(file: &mut File) -> io::Result<Vec<u8>> {
    file.rewind()?;
    let mut reader = BufReader::new(file);
    let (mut sample, mut line, mut is_utf_8) = (Vec::new(), Vec::new(), true);
    while reader.by_ref().take(SAMPLE_BYTES as u64).read_until(b'\n', &mut line)? > 0 {
        // A very long line comes in pieces, which may be cut inside a character.
        let cut = str::from_utf8(&line).err().filter(|error| error.error_len().is_none() && line.len() >= SAMPLE_BYTES);
        let rest = line.split_off(cut.map_or(line.len(), |error| error.valid_up_to()));
        is_utf_8 &= str::from_utf8(&line).is_ok();
        if !line.is_ascii() && sample.len() < SAMPLE_BYTES {
            sample.append(&mut line);
        }
        line = rest;
    }
    Ok(if is_utf_8 { Vec::new() } else { sample })
}

fn guess(sample: &[u8]) -> Result<(&'static Encoding, Option<String>), Problem> {
    let whole: usize = sample.utf8_chunks().map(|chunk| chunk.valid().chars().filter(|c| !c.is_ascii()).count()).sum();
    let broken = sample.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count();
    // Where it is mostly UTF-8, the damaged cells are reported one by one.
    if whole >= broken {
        return Ok((UTF_8, None));
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, false);
    let guessed = detector.guess(None, Utf8Detection::Deny);
    let (text, _) = guessed.decode_without_bom_handling(sample);
    let is_western = whole == 0 && text == WINDOWS_1252.decode_without_bom_handling(sample).0;
    // Chinese and Japanese read as Korean have ideographs all over.
    let count = |range: std::ops::RangeInclusive<char>| text.chars().filter(|c| range.contains(c)).count();
    let is_korean = guessed == EUC_KR && count('가'..='힣') > 10 * count('一'..='鿿');
    let word = text.split(|c: char| c.is_ascii() && !c.is_ascii_alphabetic() && c != ' ').find(|word| !word.is_ascii());
    let example = quote(word.unwrap_or_default().trim());
    let (encoding, name) = match (is_western, is_korean) {
        (true, _) => (WINDOWS_1252, "windows-1252"),
        (_, true) => (EUC_KR, "cp949"),
        _ => {
            let name = guessed.name().to_lowercase();
            return Err(Problem::new(format!(
                "it is not UTF-8, and its encoding is in doubt. As {name} it has {example}. If that is right, pass \
                 --encoding {name}. If not, name another, such as cp949 or windows-1252, or save it as CSV UTF-8."
            )));
        }
    };
    Ok((encoding, Some(format!("read as {name}, in which it has {example}. --encoding names another."))))
}
