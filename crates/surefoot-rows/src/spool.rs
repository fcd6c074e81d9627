//! A list in a temporary file, so that memory does not grow with it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// All items are pushed before the first is read.
pub struct Spool<T> {
    file: BufWriter<File>,
    bytes: u64,
    items: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Spool<T> {
    pub fn new() -> io::Result<Self> {
        Ok(Self { file: BufWriter::new(tempfile::tempfile()?), bytes: 0, items: PhantomData })
    }

    /// Gives the item's offset.
    pub fn push(&mut self, item: &T) -> io::Result<u64> {
        let line = serde_json::to_string(item)? + "\n";
        self.file.write_all(line.as_bytes())?;
        let offset = self.bytes;
        self.bytes += line.len() as u64;
        Ok(offset)
    }

    /// From the first item on. Reading the spool again ends the use of this iterator.
    pub fn read(&mut self) -> io::Result<impl Iterator<Item = io::Result<T>> + use<T>> {
        self.file.rewind()?;
        let lines = BufReader::new(self.file.get_ref().try_clone()?).lines();
        Ok(lines.map(|line| Ok(serde_json::from_str(&line?)?)))
    }

    /// The item at `offset`, which ends at `next` or is the last.
    pub(crate) fn get(&mut self, offset: u64, next: Option<u64>) -> io::Result<T> {
        self.file.seek(SeekFrom::Start(offset))?;
        let mut line = vec![0; (next.unwrap_or(self.bytes) - offset) as usize];
        self.file.get_mut().read_exact(&mut line)?;
        Ok(serde_json::from_slice(&line)?)
    }
}
