//! `surefoot secret`: the person's side of secrets. A value is never an argument, and is never printed.

use std::io::{IsTerminal, Read};
use std::path::PathBuf;

use anyhow::{Context, anyhow};
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use serde_json::{Value, json};
use surefoot_core::admin::AdminCommand;
use surefoot_core::origin::{self, Pattern};
use surefoot_core::secret::totp::{self, Totp};
use surefoot_core::secret::{self, MAX_VALUE_BYTES, NAME_RULE, Secret};
use surefoot_core::{suggest, text};
use surefoot_host::{SecretStore, StoredSecret};

use super::call::Shell;
use super::grammar::{switch, with_settings};
use super::output::{Exit, Failure, note};
use super::required;
use crate::config::secrets::read_file;
use crate::link::{Link, connect};

const EXAMPLES: &str = "Examples:
  surefoot secret set SHOP_PASSWORD --origin https://shop.example.com
  surefoot secret set SHOP_CODE --origin https://shop.example.com --totp
  pass show shop | surefoot secret set SHOP_PASSWORD --origin https://shop.example.com
  surefoot secret import .env SHOP_USER SHOP_PASSWORD --origin https://shop.example.com";

pub fn command() -> Command {
    Command::new("secret").about("Keep passwords that an agent can type and cannot read.").defer(complete)
}

fn complete(command: Command) -> Command {
    let name = || Arg::new("name").value_name("NAME").required(true).help("What the agent types in its place");
    let origin = || {
        let help = "Where it may be typed, such as https://example.com or https://*.example.com; may be repeated";
        Arg::new("origin").long("origin").value_name("ORIGIN").required(true).action(ArgAction::Append).help(help)
    };
    let set =
        Command::new("set").about("Keep a secret for some origins. The value comes from a prompt, or stdin.").args([
            name(),
            origin(),
            switch("totp", "The value is a seed for one-time codes"),
            // Caught here, or the usage error would print it.
            Arg::new("value").num_args(1..).hide(true),
        ]);
    let import = Command::new("import").about("Keep the secrets of a dotenv file, for some origins.").args([
        Arg::new("file")
            .value_name("FILE")
            .required(true)
            .value_parser(value_parser!(PathBuf))
            .help("NAME=value lines"),
        Arg::new("names").value_name("NAME").num_args(1..).help("Only these. Default: all"),
        origin(),
    ]);
    let list = Command::new("list").about("List the secrets' names and origins, and where each is kept.");
    let remove = Command::new("remove").about("Forget a secret.").arg(name());
    command
        .subcommand_required(true)
        .subcommands([set, import, list, remove].map(|command| command.defer(with_settings)))
        .after_help(EXAMPLES)
}

pub async fn run(shell: Shell, matches: &ArgMatches) -> Result<Exit, Failure> {
    let store = SecretStore::new(shell.home.path(), &shell.config.settings);
    let mut changes = Vec::new();
    let changed = match matches.subcommand() {
        Some(("set", own)) => set(&shell, &store, own, &mut changes),
        Some(("import", own)) => import(&shell, &store, own, &mut changes),
        Some(("remove", own)) => remove(&shell, &store, own, &mut changes),
        _ => return list(&shell, &store),
    };
    // Also after a failure, which may have come half way.
    if !tell_host(&shell).await {
        note("warning: the running host could not be told of this change. Run `surefoot host stop` to apply it.");
    }
    changed?;
    let (lines, secrets): (Vec<String>, Vec<Value>) = changes.into_iter().unzip();
    shell.output.print(&lines.join("\n"), &json!({ "secrets": secrets }))?;
    Ok(Exit::Success)
}

/// What to print of each secret that was changed.
type Changes = Vec<(String, Value)>;

fn set(shell: &Shell, store: &SecretStore, matches: &ArgMatches, changes: &mut Changes) -> Result<(), Failure> {
    let name: String = required(matches, "name")?;
    if matches.contains_id("value") || name.contains('=') {
        let message = "do not give the value as an argument, since the shell's history would keep it. Leave it out, and type it at the prompt or pipe it in.";
        return Err(Failure::Usage(message.into()));
    }
    if !secret::is_name(&name) {
        return Err(Failure::Usage(format!("a secret's name must be {NAME_RULE}, such as SHOP_PASSWORD.")));
    }
    let origins = origins(matches)?;
    let secret = Secret { value: ask(&name)?, name };
    let is_totp = is_seed(&secret, matches.get_flag("totp"))?;
    keep(shell, store, &secret, &origins, is_totp).map(|kept| changes.push(kept))
}

fn import(shell: &Shell, store: &SecretStore, matches: &ArgMatches, changes: &mut Changes) -> Result<(), Failure> {
    let (file, origins): (PathBuf, _) = (required(matches, "file")?, origins(matches)?);
    let mut secrets = read_file(&file).map_err(Failure::Usage)?;
    let wanted: Vec<&String> = matches.get_many("names").into_iter().flatten().collect();
    if let Some(missing) = wanted.iter().find(|name| secrets.iter().all(|secret| secret.name != ***name)) {
        let hint = suggest::hint(missing, secrets.iter().map(|secret| secret.name.as_str()));
        return Err(Failure::Usage(format!("{} has no value for {missing:?}.{hint}", file.display())));
    }
    secrets.retain(|secret| wanted.is_empty() || wanted.contains(&&secret.name));
    if secrets.is_empty() {
        return Err(Failure::Usage(format!("{} has no values. A line reads like NAME=value.", file.display())));
    }
    let kinds: Vec<bool> = secrets.iter().map(|secret| is_seed(secret, false)).collect::<Result<_, _>>()?;
    for (secret, is_totp) in secrets.iter().zip(kinds) {
        changes.push(keep(shell, store, secret, &origins, is_totp)?);
    }
    Ok(())
}

fn remove(shell: &Shell, store: &SecretStore, matches: &ArgMatches, changes: &mut Changes) -> Result<(), Failure> {
    let name: String = required(matches, "name")?;
    shell.home.prepare()?;
    if !store.remove(&name).map_err(anyhow::Error::msg)? {
        if shell.config.settings.secret_commands.contains_key(&name) {
            return Err(anyhow!("{name} comes from a command in your config.toml. Remove it there.").into());
        }
        let hint = suggest::hint(&name, store.list().unwrap_or_default().keys().map(String::as_str));
        return Err(anyhow!("there is no secret {name:?}.{hint} `surefoot secret list` gives the names.").into());
    }
    changes.push((format!("Removed {name}."), json!({ "name": name, "removed": true })));
    Ok(())
}

fn list(shell: &Shell, store: &SecretStore) -> Result<Exit, Failure> {
    let stored = store.list().map_err(anyhow::Error::msg)?;
    let line = |(name, stored): (&String, &StoredSecret)| {
        let kind = if stored.is_totp { "one-time codes " } else { "" };
        format!("{name}: {kind}for {} ({})", origin::listed(&stored.origins), place(stored))
    };
    let mut lines: Vec<String> = stored.iter().map(line).collect();
    let mut secrets: Vec<Value> = stored.iter().map(|(name, stored)| fields(name, stored)).collect();
    let commands = &shell.config.settings.secret_commands;
    for (name, command) in commands.iter().filter(|(name, _)| !stored.contains_key(*name)) {
        lines.push(format!("{name}: for {} (from {})", origin::listed(&command.origins), command.program));
        secrets.push(json!({ "name": name, "origins": command.origins, "totp": command.is_totp, "store": "command" }));
    }
    let is_shadowed = |name: &String| stored.contains_key(name) || commands.contains_key(name);
    for Secret { name, .. } in shell.config.settings.secrets.iter().filter(|secret| !is_shadowed(&secret.name)) {
        lines.push(format!("{name}: for any site (settings)"));
        secrets.push(json!({ "name": name, "origins": null, "totp": false, "store": "settings" }));
    }
    if lines.is_empty() {
        lines.push("There are no secrets. `surefoot secret set NAME --origin ORIGIN` keeps one.".into());
    }
    shell.output.print(&lines.join("\n"), &json!({ "secrets": secrets }))?;
    Ok(Exit::Success)
}

fn place(stored: &StoredSecret) -> &'static str {
    if stored.is_in_keychain() { "keychain" } else { "file" }
}

fn fields(name: &str, stored: &StoredSecret) -> Value {
    json!({ "name": name, "origins": stored.origins, "totp": stored.is_totp, "store": place(stored) })
}

fn origins(matches: &ArgMatches) -> Result<Vec<Pattern>, Failure> {
    let given: Vec<String> = matches.get_many("origin").into_iter().flatten().cloned().collect();
    secret::parse_origins(&given).map_err(|cause| Failure::Usage(format!("--origin {cause}.")))
}

fn ask(name: &str) -> Result<String, Failure> {
    let value = if std::io::stdin().is_terminal() {
        rpassword::prompt_password(format!("Value of {name} (not shown): ")).context("cannot read the terminal")?
    } else {
        let mut bytes = Vec::new();
        std::io::stdin().take(MAX_VALUE_BYTES as u64 * 4).read_to_end(&mut bytes).context("cannot read stdin")?;
        let text = text::decode(&bytes).map_err(|_| Failure::Usage("stdin is not text. Pipe in UTF-8.".into()))?;
        text.trim_end_matches('\n').to_owned()
    };
    if value.trim().is_empty() || value.len() > MAX_VALUE_BYTES {
        let most = MAX_VALUE_BYTES >> 10;
        return Err(Failure::Usage(format!(
            "the value is empty, or over {most} KiB. Type it at the prompt, or pipe it in."
        )));
    }
    Ok(value)
}

fn is_seed(secret: &Secret, is_declared: bool) -> Result<bool, Failure> {
    if !is_declared && !totp::is_address(&secret.value) {
        return Ok(false);
    }
    let unusable = |cause| Failure::Usage(format!("{} makes no one-time codes: {cause}.", secret.name));
    Totp::parse(&secret.value).map(|_| true).map_err(unusable)
}

fn keep(
    shell: &Shell,
    store: &SecretStore,
    secret: &Secret,
    origins: &[Pattern],
    is_totp: bool,
) -> Result<(String, Value), Failure> {
    shell.home.prepare()?;
    let Secret { name, value } = secret;
    let earlier = store.list().map_err(anyhow::Error::msg)?.remove(name);
    let (stored, place) = store.set(name, value, origins, is_totp).map_err(anyhow::Error::msg)?;
    if value.trim().chars().count() < 4 {
        note(&format!("warning: {name} is too short to be hidden where a page repeats it among other words."));
    }
    let replaced = earlier.map(|earlier| format!(" It replaces the one for {}.", origin::listed(&earlier.origins)));
    Ok((
        format!("Kept {name} for {}, {place}.{}", origin::listed(origins), replaced.unwrap_or_default()),
        fields(name, &stored),
    ))
}

/// A host reads the store only as it starts, and when it is told to.
async fn tell_host(shell: &Shell) -> bool {
    if let Ok(None) = connect::running(&shell.home).await {
        return true;
    }
    let link = Link::new(shell.home.clone(), shell.config.hello(None));
    let reply = link.admin(AdminCommand::ReloadSecrets).await;
    link.close().await;
    !reply.receipt.outcome.is_error()
}
