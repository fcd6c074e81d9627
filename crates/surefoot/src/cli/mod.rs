//! The command line: it reads the arguments and hands over to the front end that they name.

mod advice;
mod call;
mod check;
mod demo;
mod doctor;
mod each;
mod extension;
mod fleet;
mod grammar;
mod host;
mod junit;
mod output;
mod person;
mod profile;
mod programs;
mod reference;
mod run;
mod secret;
mod setup;
mod sites;
mod surplus;
mod test;
mod tools;
mod tools_and_lint;

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::ArgMatches;
use clap_complete::Shell;
use serde_json::{Map, Value, json};

use self::output::{Exit, Failure, Output, note};
use crate::config::Config;
use crate::home::Home;
use crate::link::connect;
use crate::{daemon, mcp, platform};

pub async fn run() -> Exit {
    let matches = match grammar::parse(std::env::args_os()) {
        Ok(matches) => matches,
        Err(error) => return explain(&error),
    };
    let output = Output { is_json: matches.get_flag("json") };
    dispatch(&matches, output).await.unwrap_or_else(|failure| output.fail(failure))
}

/// Prints help, the version or a usage error.
fn explain(error: &clap::Error) -> Exit {
    let is_json = std::env::args_os().take_while(|word| word != "--").any(|word| word == "--json");
    let output = Output { is_json };
    let text = error.render().to_string();
    let _ = match (is_json, error.use_stderr()) {
        (true, true) => return output.fail(Failure::Usage(text.trim_start_matches("error: ").to_owned())),
        (true, false) => output.print(&text, &json!({ "text": text })),
        (false, _) => error.print(),
    };
    if error.use_stderr() { Exit::Usage } else { Exit::Success }
}

async fn dispatch(matches: &ArgMatches, output: Output) -> Result<Exit, Failure> {
    let home = Home::locate()?;
    let tell = |config: &Config| {
        for text in &config.notes {
            note(&format!("note: {text}"));
        }
    };
    let load = || Config::load(&home, &grammar::settings(matches)).inspect(tell);
    let config = || load().map_err(Failure::Config);
    let shell = || Ok::<_, Failure>(call::Shell { home: home.clone(), config: config()?, output });
    let port = |matches: &ArgMatches| matches.get_one::<u16>("port").copied();
    match matches.subcommand() {
        None if port(matches).is_none() && std::io::stdin().is_terminal() && config()?.server.port.is_none() => {
            let help = grammar::command().render_help().to_string();
            output.print(&help, &json!({ "text": help }))?;
        }
        None => serve_mcp(home.clone(), config()?, port(matches), output).await?,
        Some(("mcp", own)) => serve_mcp(home.clone(), config()?, port(own).or(port(matches)), output).await?,
        Some(_) if port(matches).is_some() => return Err(Failure::Usage("--port goes only with mcp.".into())),
        Some(("host", own)) => match own.subcommand_name() {
            Some("serve") => daemon::serve(&home).await?,
            Some("detach") => platform::spawn_detached(&connect::this_program()?)?,
            Some("stop") => host::stop(&home, output).await?,
            _ => host::status(&home, output).await?,
        },
        Some(("install-browser", _)) => {
            let advice =
                "surefoot installs no browser: it uses your Chrome, Chromium or Edge. `surefoot doctor` finds it.";
            return Err(Failure::Usage(advice.into()));
        }
        Some(("doctor", _)) => return Ok(doctor::run(&home, load(), output).await?),
        Some(("setup", own)) => return setup::run(own, &config()?.settings.workspace, output).await,
        Some(("demo", _)) => return Ok(demo::run(&config()?, output).await?),
        Some(("completions", own)) => {
            let mut script = Vec::new();
            clap_complete::generate(required::<Shell>(own, "shell")?, &mut grammar::command(), "surefoot", &mut script);
            let script = String::from_utf8(script)?;
            output.print(&script, &json!({ "text": script }))?;
        }
        Some(("reference", own)) => reference::write(&required::<PathBuf>(own, "folder")?)?,
        Some(("profile", own)) => return profile::run(shell()?, own).await,
        Some(("extension", own)) => return extension::run(shell()?, own).await,
        Some(("secret", own)) => return secret::run(shell()?, own).await,
        Some(("sites", own)) => return Ok(sites::run(shell()?, own).await?),
        Some(("program", own)) => return programs::run(shell()?, own).await,
        Some((command, own)) if fleet::is_fleet_command(command, own) => {
            return fleet::run(shell()?, command, own).await;
        }
        Some(("run", own)) => return run::run(shell()?, own).await,
        Some(("test", own)) => return test::run(shell()?, own).await,
        Some(("console", _)) => return person::console(shell()?).await,
        Some(("teach", own)) => return person::teach(shell()?, own).await,
        Some(("approve", own)) => return person::approve(shell()?, own).await,
        Some(("settle", own)) => return person::settle(shell()?, own).await,
        Some((command, own)) => {
            let (tool, arguments) = match tools::by_command(command) {
                Some(tool) => (tool.name.to_owned(), tools::arguments(tool, own)),
                None => (required(own, "tool")?, raw_arguments(own)?),
            };
            return match command {
                "tools" => tools_and_lint::tools(shell()?, arguments, own).await,
                "lint" => tools_and_lint::lint(shell()?, arguments, own).await,
                "check" => Ok(check::run(shell()?, &tool, arguments).await?),
                "call" | "batch" => Ok(call::run_in_tools_words(shell()?, &tool, arguments).await?),
                _ => Ok(call::run(shell()?, &tool, arguments).await?),
            };
        }
    }
    Ok(Exit::Success)
}

fn required<T: Clone + Send + Sync + 'static>(matches: &ArgMatches, name: &str) -> Result<T, Failure> {
    matches.get_one(name).cloned().ok_or_else(|| Failure::Usage(format!("{name} is missing.")))
}

fn raw_arguments(matches: &ArgMatches) -> Result<Map<String, Value>, Failure> {
    match matches.get_one("arguments") {
        None => Ok(Map::new()),
        Some(Value::Object(arguments)) => Ok(arguments.clone()),
        Some(_) => Err(Failure::Usage(r#"the arguments must be a JSON object, such as {"target":"e12"}."#.into())),
    }
}

async fn serve_mcp(home: Home, config: Config, port: Option<u16>, output: Output) -> anyhow::Result<()> {
    let Some(port) = port.or(config.server.port) else { return mcp::stdio::serve(home, config).await };
    let interruption = platform::interruption()?;
    let server = mcp::http::BoundServer::new(home, config, port).await?;
    note(&server.banner());
    if output.is_json {
        output.print(&server.url, &json!({ "url": server.url }))?;
    }
    tokio::select! {
        served = server.serve() => served,
        () = interruption => Ok(()),
    }
}
