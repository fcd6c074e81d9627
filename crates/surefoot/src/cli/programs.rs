//! `surefoot program`: list, show, check, export, enable and disable.

use std::io::IsTerminal;
use std::path::Path;

use anyhow::Result;
use clap::{Arg, ArgMatches, Command};
use surefoot_core::admin::AdminCommand;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::program::schema::json_schema;
use surefoot_host::{Reply, Section, catalog};

use super::call::Shell;
use super::grammar::{switch, with_settings};
use super::output::{Exit, Failure, Output, note};
use crate::link::Link;

const EXAMPLES: &str = "Examples:
  surefoot program list
  surefoot program check publish
  surefoot program export publish --playwright > tests/publish.spec.ts
  surefoot program enable publish
  surefoot program enable publish --proposed";

pub fn command() -> Command {
    Command::new("program").about("Manage saved programs.").defer(complete)
}

fn complete(command: Command) -> Command {
    let name = || Arg::new("name").value_name("NAME").required(true).help("Its file's name without .yaml");
    let commands = [
        Command::new("list").about("List the programs, and say which are enabled."),
        Command::new("show").about("Print a program.").arg(name()),
        Command::new("check")
            .about("Find the mistakes in a program, or in all of them. Nothing runs.")
            .arg(name().required(false).help("A program's name, or a file")),
        Command::new("export").about("Print a program as a test for another tool.").args([
            name(),
            switch("playwright", "For @playwright/test, in TypeScript").required(true),
            super::run::input_flag(),
        ]),
        Command::new("enable").about("Show what has changed, and let the program run as it is now.").args([
            name(),
            switch("proposed", "Take the change that an agent proposed, in place of the file"),
            switch("yes", "Do not ask at a terminal"),
        ]),
        Command::new("disable").about("Keep a program from being started.").arg(name()),
        Command::new("schema").about("Print the JSON Schema of a program's file, for an editor."),
    ];
    command
        .subcommand_required(true)
        .subcommands(commands.map(|command| command.defer(with_settings)))
        .after_help(EXAMPLES)
}

pub async fn run(shell: Shell, matches: &ArgMatches) -> Result<Exit, Failure> {
    let Some((action, own)) = matches.subcommand() else { return Ok(Exit::Usage) };
    let given = own.try_get_one::<String>("name").ok().flatten().cloned();
    let link = shell.link();
    let program = given.clone().unwrap_or_default();
    let reply = match action {
        "schema" => {
            shell
                .output
                .print(&serde_json::to_string_pretty(&json_schema(catalog::all()))?, &json_schema(catalog::all()))?;
            return Ok(Exit::Success);
        }
        "show" => link.admin(AdminCommand::Show { program }).await,
        "check" => link.admin(AdminCommand::Check { program: given.map(name_or_path) }).await,
        "export" => {
            let reply = link.admin(AdminCommand::Export { program, input: super::run::input(own)? }).await;
            if !shell.output.is_json {
                if let Some(source) = &reply.receipt.evidence.output {
                    shell.output.print(source, &serde_json::Value::Null)?;
                }
                // Standard output is the test's file.
                note(&reply.body());
                link.close().await;
                return Ok(Exit::of(&reply.receipt));
            }
            reply
        }
        "enable" => enable(&link, program, own, shell.output).await,
        "disable" => link.admin(AdminCommand::Disable { program }).await,
        _ => link.admin(AdminCommand::List).await,
    };
    Ok(print(&link, reply, shell.output).await?)
}

fn name_or_path(given: String) -> String {
    let path = std::path::absolute(&given).ok().filter(|_| Path::new(&given).extension().is_some());
    path.map_or(given, |path| path.to_string_lossy().into_owned())
}

async fn enable(link: &Link, program: String, own: &ArgMatches, output: Output) -> Reply {
    let proposed = own.get_flag("proposed");
    let review = link.admin(AdminCommand::Review { program: program.clone(), proposed }).await;
    let Some(hash) = review.receipt.evidence.hash.clone() else { return review };
    let is_at_terminal = std::io::stdin().is_terminal() && std::io::stderr().is_terminal() && !output.is_json;
    let asks = is_at_terminal && !own.get_flag("yes") && review.receipt.evidence.is_changed == Some(true);
    if asks {
        note(&format!("{}\nEnable {program}? [y/N]", review.body()));
        let answer = tokio::task::spawn_blocking(|| std::io::stdin().lines().next()?.ok()).await.ok().flatten();
        if !answer.is_some_and(|answer| matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")) {
            return Reply::of_error("program", &ToolError::refused(Code::Cancelled, "nothing was enabled."));
        }
    }
    let mut reply = link.admin(AdminCommand::Enable { program, proposed, hash }).await;
    if !asks && !reply.receipt.outcome.is_error() {
        reply = reply.edit_lines(Section::Result, |lines| lines.insert(0, review.body()));
    }
    reply
}

pub async fn print(link: &Link, reply: Reply, output: Output) -> Result<Exit> {
    let mut json = super::call::receipt_json(&reply.receipt)?;
    let text = super::advice::for_shell(reply.clone()).body();
    json["text"] = text.as_str().into();
    if output.try_print(&text, &json).is_ok() {
        link.acknowledge();
    }
    link.close().await;
    Ok(Exit::of(&reply.receipt))
}
