//! `surefoot setup CLIENT`: its flags, and what it says.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::{Arg, ArgMatches, Command, value_parser};
use serde_json::json;

use super::grammar::switch;
use super::output::{Exit, Failure, Output};
use crate::link::connect;
use crate::setup::clients::{CLIENTS, Client};
use crate::setup::{self, Saved, Wanted};

const HELP: &str = "\
The rest of the file stays as it was, comments too. Running it again updates the entry.

Examples:
  surefoot setup claude-code
  surefoot setup cursor --from-playwright
  surefoot setup vscode --local -- --headless --isolated";

pub fn command() -> Command {
    Command::new("setup").about("Add surefoot to an MCP client's config.").after_help(HELP).args([
        Arg::new("client")
            .value_name("CLIENT")
            .required(true)
            .value_parser(CLIENTS.iter().map(|client| client.name).collect::<Vec<_>>()),
        switch("from-playwright", "Carry over the flags and variables of the file's Playwright MCP entry"),
        switch("local", "Use the project's config file, in place of the user's"),
        switch("dry-run", "Print the entry, and change nothing"),
        Arg::new("file")
            .long("file")
            .value_name("PATH")
            .value_parser(value_parser!(PathBuf))
            .conflicts_with("local")
            .help("Use this config file"),
        Arg::new("command")
            .long("command")
            .value_name("PROGRAM")
            .help("What the client starts. Default: this program's path, or with --local its name"),
        Arg::new("flags").value_name("FLAGS").num_args(0..).last(true).help("Settings for the server"),
    ])
}

pub async fn run(matches: &ArgMatches, workspace: &Path, output: Output) -> Result<Exit, Failure> {
    let named = matches.get_one::<String>("client");
    let client = CLIENTS.iter().find(|client| named.is_some_and(|name| name == client.name));
    let client = client.ok_or_else(|| Failure::Usage("CLIENT is missing.".into()))?;
    let file = file_of(client, matches, workspace)?;
    let command = match matches.get_one::<String>("command") {
        Some(command) => command.clone(),
        // A project's file is shared with people who keep the program elsewhere.
        None if matches.get_flag("local") => setup::NAME.into(),
        // Desktop applications do not get the shell's PATH.
        None => connect::this_program()?.to_string_lossy().into_owned(),
    };
    let flags = matches.get_many::<String>("flags").into_iter().flatten().cloned().collect();
    let wanted = Wanted { command, flags, from_playwright: matches.get_flag("from-playwright"), workspace };

    let unchanged = |error: anyhow::Error| {
        let cause = format!("{error:#}");
        Failure::Config(anyhow!("{}: {}. Nothing was changed.", file.display(), cause.trim_end_matches('.')))
    };
    let saved = Saved::read(&file).map_err(unchanged)?;
    let edit = setup::edit(client, &saved.text, &wanted).map_err(unchanged)?;
    setup::check::try_starting(&edit.entry).await.map_err(unchanged)?;
    let is_different = edit.text != saved.text;
    let is_dry = matches.get_flag("dry-run");
    if is_different && !is_dry {
        saved.write(&edit.text).with_context(|| format!("cannot write {}", file.display()))?;
    }

    let place = file.display();
    let title = client.title;
    let mut text = match (is_different, is_dry) {
        (false, _) => format!("{place} already has surefoot:"),
        (true, true) => format!("This would go in {place}:"),
        (true, false) => format!("Set surefoot up in {place}. Restart {title} to use it:"),
    };
    // Variables may hold tokens, so only the command line is shown.
    let command = &edit.entry["command"];
    let arguments = &edit.entry["args"];
    text += &format!("\n  command: {command}\n  args: {arguments}");
    if let Some(name) = &edit.playwright {
        text += &format!("\nThe entry {name:?} starts Playwright MCP, whose tools have the same names. Switch it off");
        text += if wanted.from_playwright { "." } else { "; --from-playwright carries its flags over." };
    }
    let json = json!({
        "file": file.to_string_lossy(), "changed": is_different && !is_dry,
        "command": command, "args": arguments, "playwright": edit.playwright,
    });
    output.print(&text, &json)?;
    Ok(Exit::Success)
}

fn file_of(client: &Client, matches: &ArgMatches, workspace: &Path) -> Result<PathBuf, Failure> {
    let usage = |message: String| Failure::Usage(message);
    match matches.get_one::<PathBuf>("file") {
        Some(file) => Ok(std::path::absolute(file)?),
        None if matches.get_flag("local") => client
            .project_file
            .map(|file| workspace.join(file))
            .ok_or_else(|| usage(format!("{} has no config file for a project. Leave out --local.", client.title))),
        None => client.user_file().ok_or_else(|| usage("this user has no home folder. Pass --file.".into())),
    }
}
