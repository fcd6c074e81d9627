//! Reads a setting's value. Each error completes "NAME ...".

use std::path::{Path, PathBuf};

use surefoot_core::suggest;
use surefoot_core::tool::bundles::BUNDLES;

use crate::home::expand_tilde;

/// A setting's value from any source, as text.
pub struct Given<'a> {
    pub values: &'a [String],
    /// Where a relative path starts.
    pub base: &'a Path,
}

impl Given<'_> {
    pub fn text(&self) -> &str {
        self.values.last().map_or("", |value| value.trim())
    }

    pub fn wanted(&self, what: &str) -> String {
        format!("must be {what}, not {:?}", self.text())
    }

    pub fn switch(&self) -> Result<bool, String> {
        match self.text().to_lowercase().as_str() {
            "true" | "1" | "yes" | "on" => Ok(true),
            "false" | "0" | "no" | "off" => Ok(false),
            _ => Err(self.wanted("true or false")),
        }
    }

    /// One of an enum's values, as it is serialized.
    pub(super) fn choice<T: serde::de::DeserializeOwned>(&self, what: &str) -> Result<T, String> {
        serde_json::from_value(self.text().to_lowercase().into()).map_err(|_| self.wanted(what))
    }

    pub(super) fn milliseconds(&self) -> Result<u64, String> {
        self.text().parse().map_err(|_| self.wanted("a whole number of milliseconds"))
    }

    /// An hour is far beyond what a call may take, and keeps the arithmetic on deadlines from overflowing.
    pub(super) fn timeout(&self) -> Result<u64, String> {
        let milliseconds = self.milliseconds()?;
        if (1..=3_600_000).contains(&milliseconds) { Ok(milliseconds) } else { Err(self.wanted("from 1 to 3600000")) }
    }

    pub fn size(&self) -> Result<(u32, u32), String> {
        let side = |text: &str| text.trim().parse().ok().filter(|pixels| (1..=10_000).contains(pixels));
        let sides = self.text().split_once(['x', 'X', '×', ',']);
        let size = sides.and_then(|(width, height)| side(width).zip(side(height)));
        size.ok_or_else(|| self.wanted("a size such as 1280x720, at most 10000 a side"))
    }

    /// Names become folders in the home.
    pub(super) fn name(&self) -> Result<String, String> {
        let name = self.text();
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) && !name.starts_with('.');
        if is_plain && (1..=64).contains(&name.chars().count()) {
            return Ok(name.to_owned());
        }
        Err(self.wanted("1 to 64 letters, digits, '-', '_' or '.', with no '.' first"))
    }

    pub fn path(&self) -> Result<PathBuf, String> {
        if self.text().is_empty() || self.text().contains(char::is_control) {
            return Err(self.wanted("a path") + ". In a file, put a path with backslashes in single quotes");
        }
        Ok(self.base.join(expand_tilde(Path::new(self.text()))))
    }

    /// A bare name is looked for on `PATH`, as a shell would.
    pub(super) fn program(&self) -> Result<PathBuf, String> {
        let path = self.path()?;
        let search = std::env::var_os("PATH").filter(|_| !self.text().contains(std::path::is_separator));
        let mut candidates = search.iter().flat_map(std::env::split_paths).map(|folder| folder.join(self.text()));
        Ok(candidates.find(|file| file.is_absolute() && file.is_file()).unwrap_or(path))
    }

    pub(super) fn list(&self) -> Result<Vec<String>, String> {
        Ok(self.values.iter().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty()).collect())
    }

    pub(super) fn bundles(&self) -> Result<Vec<String>, String> {
        let known: Vec<&str> = BUNDLES.iter().map(|bundle| bundle.name).collect();
        let names = self.values.iter().flat_map(|value| value.split(',')).map(str::trim);
        let check = |name: &str| {
            if known.contains(&name) {
                return Ok(name.to_owned());
            }
            if name == "tracing" {
                return Err(
                    "has no bundle tracing: surefoot records no traces. Leave it out; receipts (`surefoot runs`) and \
                            the logs bundle say what happened"
                        .to_owned(),
                );
            }
            let hint = suggest::hint(name, known.iter().copied());
            Err(format!("has no bundle {name:?}.{hint} The bundles are: {}", known.join(", ")))
        };
        // Playwright MCP's names for the tools that are always there.
        let is_core = |name: &str| name.starts_with("core") || name == "tabs";
        names.filter(|name| !name.is_empty() && !is_core(name)).map(check).collect()
    }
}
