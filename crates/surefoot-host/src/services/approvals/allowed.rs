//! The operations that a person has allowed for good. They are kept in the home, where no project can add to them.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use surefoot_browser::PageTool;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::evidence::request::Request;
use surefoot_core::text;

use crate::support::disk::{self, read_bounded};

const MAX_FILE_BYTES: u64 = 2 << 20;
const MAX_NAMES: usize = 1000;
const MAX_NAME_BYTES: usize = 500;

pub struct AllowedOperations {
    file: PathBuf,
    names: Mutex<BTreeSet<String>>,
}

/// Such as `POST https://erp.example/rpc party.resources`.
pub fn of_request(request: &Request) -> String {
    let operation = request.operation().map(|name| format!(" {name}")).unwrap_or_default();
    format!("{} {}{}{operation}", request.method, request.url.origin().ascii_serialization(), request.url.path())
}

pub fn of_tool(tool: &PageTool) -> String {
    format!("TOOL {} {}", tool.origin, tool.name)
}

/// `None` for a name that cannot be shown as it is, such as one with a secret in it.
pub fn shown(name: String, encoder: &Encoder) -> Option<String> {
    (name.len() <= MAX_NAME_BYTES && encoder.inline(&name) == name).then_some(name)
}

fn read(file: &Path) -> Result<BTreeSet<String>, ToolError> {
    if !file.exists() {
        return Ok(BTreeSet::new());
    }
    let unreadable = |cause: &dyn Display| format!("cannot read {}: {cause}.", file.display());
    let text =
        read_bounded(file, MAX_FILE_BYTES).and_then(|bytes| text::decode(&bytes).map_err(|error| unreadable(&error)));
    let names = text.and_then(|text| serde_json::from_str(&text).map_err(|error| unreadable(&error)));
    names.map_err(|cause| {
        ToolError::failed(
            Code::FileError,
            format!("{cause} Until you correct or remove it, no operation is allowed for good."),
        )
    })
}

impl AllowedOperations {
    /// A file that cannot be read allows nothing.
    pub fn open(home: &Path) -> Self {
        let file = home.join("allowed-operations.json");
        Self { names: Mutex::new(read(&file).unwrap_or_default()), file }
    }

    pub fn includes(&self, name: &str) -> bool {
        self.names.lock().contains(name)
    }

    /// Reads the file again, since a person may have edited it.
    pub fn reload(&self) -> Result<Vec<String>, ToolError> {
        let names = read(&self.file);
        *self.names.lock() = names.clone().unwrap_or_default();
        names.map(Vec::from_iter)
    }

    pub fn add(&self, name: &str) -> Result<(), ToolError> {
        let mut names = read(&self.file)?;
        names.insert(name.to_owned());
        if names.len() > MAX_NAMES {
            let message = format!(
                "it was approved only once, since {MAX_NAMES} operations are allowed already. Remove some with `surefoot approve --revoke NAME`."
            );
            return Err(ToolError::failed(Code::NotAllowed, message));
        }
        self.store(names)
    }

    pub fn remove(&self, name: &str) -> Result<(), ToolError> {
        let mut names = read(&self.file)?;
        if !names.remove(name.trim()) {
            let name = Encoder::default().quote(&clip(name, MAX_NAME_BYTES));
            return Err(ToolError::refused(
                Code::NotFound,
                format!("{name} is not among the operations that are allowed for good. `surefoot approve` lists them."),
            ));
        }
        self.store(names)
    }

    fn store(&self, names: BTreeSet<String>) -> Result<(), ToolError> {
        disk::replace(&self.file, &serde_json::to_vec_pretty(&names).unwrap_or_default()).map_err(|error| {
            let file = self.file.display();
            ToolError::failed(
                Code::FileError,
                format!("cannot write {file} ({error}), so the operations that are allowed for good have not changed."),
            )
        })?;
        *self.names.lock() = names;
        Ok(())
    }
}
