//! The `[secret.NAME]` sections of the user's config file, each of which names a command that prints a secret.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;
use surefoot_core::context::Private;
use surefoot_core::secret::{self, MAX_SECRETS, NAME_RULE, SecretCommand};
use surefoot_core::text;
use toml::Spanned;

use crate::home::expand_tilde;

pub const SECTION: &str = "secret";
const EXAMPLE: &str = "A section [secret.NAME] reads like: command = ['op', 'read', 'op://Private/Shop/password'] and origins = ['https://shop.example.com']";

#[derive(Deserialize)]
struct File {
    secret: BTreeMap<Spanned<String>, Section>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Section {
    command: Vec<String>,
    origins: Vec<String>,
    #[serde(default)]
    totp: bool,
    #[serde(default)]
    variables: Vec<String>,
}

/// `text` is all of the file at `path`.
pub fn parse(text: &str, path: &Path) -> Result<BTreeMap<String, SecretCommand>> {
    let place = |offset: usize| format!("{}, line {}", path.display(), text::line_at(text, offset));
    let file: File = toml::from_str(text).map_err(|error| {
        // The parser's words for a wrong type quote the value, which may be a password.
        let cause = error.message().trim();
        let cause = if cause.starts_with("invalid") { "that value is of the wrong kind" } else { cause };
        anyhow!("{}: {cause}. {EXAMPLE}.", place(error.span().map_or(0, |span| span.start)))
    })?;
    ensure!(file.secret.len() <= MAX_SECRETS, "{} has over {MAX_SECRETS} secrets. Remove some.", path.display());
    let checked = |(name, section): (Spanned<String>, Section)| {
        let place = place(name.span().start);
        ensure!(secret::is_name(name.get_ref()), "{place}: a secret's name must be {NAME_RULE}.");
        let origins = secret::parse_origins(&section.origins).map_err(|cause| anyhow!("{place}: origins {cause}."))?;
        let (program, arguments) =
            section.command.split_first().ok_or_else(|| anyhow!("{place}: command is empty. {EXAMPLE}."))?;
        let value_of = |name: String| std::env::var(&name).ok().map(|value| (name, Private(value)));
        let command = SecretCommand {
            program: expand_tilde(Path::new(program)).to_string_lossy().into_owned(),
            arguments: arguments.to_vec(),
            origins,
            is_totp: section.totp,
            variables: section.variables.into_iter().filter_map(value_of).collect(),
        };
        Ok((name.into_inner(), command))
    };
    file.secret.into_iter().map(checked).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_section_is_named_with_its_line_and_without_its_values() {
        for (section, wanted) in [
            ("[secret.PW]\ncommand = ['op']", "missing field `origins`"),
            ("[secret.PW]\ncommand = ['op']\norigins = []", "line 1: origins is empty"),
            ("[secret.PW]\ncommand = ['op']\norigins = ['*']", "Name the site"),
            ("[secret.PW]\ncommand = []\norigins = ['a.test']", "command is empty"),
            ("[secret.PW]\ncommand = 'echo hunter2'\norigins = ['a.test']", "line 2: that value is of the wrong kind"),
            ("[secret.'P W']\ncommand = ['op']\norigins = ['a.test']", "a secret's name must be"),
            ("[secret.PW]\nheadless = true", "line 2: unknown field `headless`"),
            ("[secret]\nPW = 'hunter2'", "wrong kind"),
        ] {
            let error = parse(section, Path::new("config.toml")).unwrap_err().to_string();
            assert!(error.contains(wanted) && !error.contains("hunter2"), "{error}");
        }
    }
}
