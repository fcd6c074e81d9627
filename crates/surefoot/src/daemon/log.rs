//! The host has no terminal, so it logs to a file of bounded size. Arguments never go in: they may hold passwords.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use crate::platform;

/// One older file of this size is kept beside it.
const MAX_BYTES: u64 = 1 << 20;

pub fn start(path: PathBuf) {
    let writer = Mutex::new(Log { path, file: None });
    let _ =
        tracing_subscriber::fmt().with_ansi(false).with_max_level(tracing::Level::INFO).with_writer(writer).try_init();
    // A panic's message may quote the text that caused it.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(at = panic.location().map(ToString::to_string), "panicked");
    }));
}

struct Log {
    path: PathBuf,
    file: Option<File>,
}

impl Log {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut file = match self.file.take() {
            Some(file) => file,
            None => platform::private_file().append(true).create(true).open(&self.path)?,
        };
        file.write_all(bytes)?;
        if file.metadata()?.len() < MAX_BYTES {
            self.file = Some(file);
            return Ok(());
        }
        drop(file);
        fs::rename(&self.path, self.path.with_extension("old.log"))
    }
}

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A full disk must not stop the host.
        let _ = self.append(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_stays_bounded_and_keeps_the_newest_lines() {
        let folder = tempfile::tempdir().unwrap();
        let mut log = Log { path: folder.path().join("host.log"), file: None };
        for _ in 0..5000 {
            log.write_all(&[b'x'; 1024]).unwrap();
        }
        log.write_all(b"newest").unwrap();
        let bytes: u64 = fs::read_dir(folder.path()).unwrap().map(|file| file.unwrap().metadata().unwrap().len()).sum();
        assert!(bytes <= 2 * MAX_BYTES);
        assert!(fs::read_to_string(&log.path).unwrap().ends_with("newest"));
    }
}
