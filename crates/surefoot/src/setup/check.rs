//! Whether a client could start surefoot from the entry in its config file.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::clients::Client;
use super::{NAME, Saved, at, parse};
use crate::link::connect;

const TRIAL_WAIT: Duration = Duration::from_secs(20);

/// The command of our entry, or `None` if the file has none. That command is never run: the file may be a project's.
pub async fn entry_in(client: &Client, file: &Path, workspace: Option<&Path>) -> Result<Option<String>> {
    // A file that does not mention us is not ours to judge.
    let Some(saved) = Saved::read(file).ok().filter(|saved| saved.text.contains(NAME)) else { return Ok(None) };
    let data = parse(client, &saved.text)?.data();
    let project = workspace.unwrap_or(Path::new("")).to_string_lossy();
    let entries = [at(&data, &["projects", &project, client.servers, NAME]), at(&data, &[client.servers, NAME])];
    let Some((entry, command)) = entries.into_iter().find_map(|entry| Some((entry, entry["command"].as_str()?))) else {
        return Ok(None);
    };
    // Only the client knows its own PATH and placeholders.
    let is_missing = Path::new(command).is_absolute() && !command.contains("${") && !Path::new(command).is_file();
    ensure!(!is_missing, "there is no program {command} any more. Run `surefoot setup {}`", client.name);
    try_starting(entry).await?;
    Ok(Some(command.to_owned()))
}

/// A client shows a server that refuses its flags only as "failed", so they are tried here.
pub async fn try_starting(entry: &Value) -> Result<()> {
    let arguments: Vec<&str> = entry["args"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    let variables = entry["env"].as_object().into_iter().flatten();
    let variables: Vec<_> = variables.filter_map(|(name, value)| Some((name, value.as_str()?))).collect();
    if arguments.iter().any(|word| word.split('=').next() == Some("--port")) {
        bail!("--port serves HTTP, and a client that starts a command needs stdio. Leave it out");
    }
    // Only the client can fill in its placeholders, and an entry of the user's own making is theirs to judge.
    let has_placeholder =
        arguments.iter().chain(variables.iter().map(|(_, value)| value)).any(|word| word.contains("${"));
    if has_placeholder || arguments.first() != Some(&"mcp") {
        return Ok(());
    }
    let mut server = tokio::process::Command::new(connect::this_program()?);
    // The file may have come with a project, so it gets to set no variable such as LD_PRELOAD.
    let is_setting = |name: &str| name.starts_with("PLAYWRIGHT_MCP_") || name.starts_with("SUREFOOT_");
    server.args(arguments).envs(variables.into_iter().filter(|(name, _)| is_setting(name)));
    if let Some(folder) = entry["cwd"].as_str().filter(|folder| Path::new(folder).is_dir()) {
        server.current_dir(folder);
    }
    let ended = tokio::time::timeout(TRIAL_WAIT, server.stdin(Stdio::null()).kill_on_drop(true).output()).await;
    let ended =
        ended.context("a trial start of surefoot with these flags did not end. Run `surefoot doctor` with them")??;
    if ended.status.success() {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&ended.stderr);
    let said = said.split("\nUsage:").next().unwrap_or_default().trim().trim_start_matches("error: ");
    bail!("surefoot would not start with these flags: {said}")
}
