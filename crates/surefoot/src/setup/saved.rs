//! A text file that is written back as its editor saved it: same encoding, line ends, rights and link.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::config::file;

/// Claude Code keeps its history in the same file.
const MAX_BYTES: u64 = 64 << 20;

pub struct Saved {
    path: PathBuf,
    /// `None` for a file that is not there yet.
    bytes: Option<Vec<u8>>,
    pub text: String,
}

impl Saved {
    pub fn read(path: &Path) -> Result<Self> {
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let text = file::load(&path, MAX_BYTES)?;
        let bytes = text.as_ref().map(|_| fs::read(&path)).transpose()?;
        Ok(Self { path, bytes, text: text.unwrap_or_default() })
    }

    /// Replaces the file in one step.
    pub fn write(&self, text: &str) -> Result<()> {
        let folder = self.path.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;
        let mut new = tempfile::NamedTempFile::new_in(folder)?;
        new.write_all(&encode_like(self.bytes.as_deref().unwrap_or_default(), text))?;
        if let Ok(old) = self.path.metadata() {
            if old.permissions().readonly() {
                bail!("it is read-only");
            }
            new.as_file().set_permissions(old.permissions())?;
        }
        new.as_file().sync_all()?;
        if fs::read(&self.path).ok() != self.bytes {
            bail!("another program changed it meanwhile. Run this again");
        }
        new.persist(&self.path)?;
        Ok(())
    }
}

fn encode_like(old: &[u8], text: &str) -> Vec<u8> {
    let has_mark = [&b"\xef\xbb\xbf"[..], b"\xff\xfe", b"\xfe\xff"].iter().any(|mark| old.starts_with(mark));
    let has_crlf = old.windows(2).any(|pair| pair == b"\r\n") || old.windows(3).any(|units| units == b"\r\0\n");
    let text = if has_crlf { text.replace('\n', "\r\n") } else { text.to_owned() };
    let text = if has_mark { format!("\u{feff}{text}") } else { text };
    match old {
        [0xff, 0xfe, ..] => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    }
}
