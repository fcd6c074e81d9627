//! Reads a config file, however an editor saved it, and says where it is wrong.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use surefoot_core::secret::SecretCommand;
use surefoot_core::{suggest, text};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::table::{SETTINGS, Shape};
use super::{Entry, secret_commands};

const MAX_BYTES: u64 = 256 << 10;

#[derive(Default)]
pub struct Contents {
    pub entries: Vec<Entry>,
    pub secret_commands: BTreeMap<String, SecretCommand>,
}

/// A missing file is empty. `trusted_file` is given for a project's file: it is where a command may be named.
pub fn read(path: &Path, trusted_file: Option<&Path>) -> Result<Contents> {
    let Some(text) = load(path, MAX_BYTES).with_context(|| format!("cannot read {}", path.display()))? else {
        return Ok(Contents::default());
    };
    let place = |offset: usize| format!("{}, line {}", path.display(), text::line_at(&text, offset));
    let table = DeTable::parse(&text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        match text::lookalike_in(&text, text::line_at(&text, offset)) {
            Some(cause) => anyhow!("{}: {cause}.", place(offset)),
            None => {
                anyhow!("{}: {}. A line reads like: viewport-size = '1280x720'", place(offset), error.message().trim())
            }
        }
    })?;

    let mut pairs: Vec<_> = table.get_ref().iter().collect();
    pairs.sort_by_key(|(key, _)| key.span().start);
    let mut contents = Contents::default();
    for (key, value) in pairs {
        let place = place(key.span().start);
        let key: &str = key.get_ref();
        if key == secret_commands::SECTION {
            if let Some(trusted_file) = trusted_file {
                bail!(
                    "{place}: a project's file cannot name a secret's command. Move it to {}.",
                    trusted_file.display()
                );
            }
            contents.secret_commands = secret_commands::parse(&text, path)?;
            continue;
        }
        if value.get_ref().is_table() {
            bail!(
                "{place}: this file has no sections for settings. Remove {key:?} and put the settings at the top level."
            );
        }
        let Some(setting) = SETTINGS.iter().find(|setting| setting.name == key) else {
            let hint = suggest::hint(key, SETTINGS.iter().map(|setting| setting.name));
            bail!("{place}: there is no setting {key:?}.{hint} `surefoot --help` lists them.");
        };
        let values = match (value.get_ref(), setting.shape) {
            (DeValue::Array(items), Shape::Many(..)) => items.iter().map(scalar).collect(),
            _ => scalar(value).map(|value| vec![value]),
        };
        let wanted = if matches!(setting.shape, Shape::Many(..)) { "a list of strings" } else { "a single value" };
        let values = values.with_context(|| format!("{place}: {key} must be {wanted}."))?;
        contents.entries.push(Entry { setting, values, origin: format!("{place}: {key}") });
    }
    Ok(contents)
}

fn scalar(value: &Spanned<DeValue<'_>>) -> Option<String> {
    match value.get_ref() {
        DeValue::String(text) => Some(text.to_string()),
        DeValue::Boolean(on) => Some(on.to_string()),
        DeValue::Integer(number) => Some(i64::from_str_radix(number.as_str(), number.radix()).ok()?.to_string()),
        DeValue::Float(number) => Some(number.as_str().to_owned()),
        DeValue::Datetime(_) | DeValue::Array(_) | DeValue::Table(_) => None,
    }
}

/// The text of any file that a person may have saved, or `None` if it is missing.
pub fn load(path: &Path, max_bytes: u64) -> Result<Option<String>> {
    match path.metadata() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        Ok(metadata) if !metadata.is_file() => bail!("it is not a file"),
        _ => {}
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(max_bytes + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > max_bytes {
        bail!("it is over {} KiB", max_bytes >> 10);
    }
    Ok(Some(text::decode(&bytes)?))
}
