//! The console's emergency stop.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use surefoot_core::error::{Code, ToolError};

pub struct Halt {
    is_on: AtomicBool,
    /// Exists during a halt, so that the next host keeps to it.
    file: PathBuf,
}

impl Halt {
    pub fn open(home: &Path) -> Self {
        let file = home.join("halted");
        Self { is_on: AtomicBool::new(file.exists()), file }
    }

    pub fn is_on(&self) -> bool {
        self.is_on.load(Ordering::Relaxed)
    }

    pub fn check(&self) -> Result<(), ToolError> {
        let message = "a person has stopped everything. Only they can let work go on, in `surefoot console`.";
        if self.is_on() { Err(ToolError::refused(Code::Halted, message)) } else { Ok(()) }
    }

    /// A halt is in force even if it could not be stored.
    pub fn set(&self, is_halted: bool) -> Result<(), ToolError> {
        if self.is_on.swap(is_halted, Ordering::Relaxed) == is_halted {
            return Ok(());
        }
        let file = &self.file;
        let stored = if is_halted { std::fs::write(file, "") } else { std::fs::remove_file(file) };
        stored.map_err(|error| {
            let message =
                format!("cannot change {} ({error}), so this lasts only until the host restarts.", file.display());
            ToolError::failed(Code::FileError, message)
        })
    }
}
