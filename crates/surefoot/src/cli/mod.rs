//! The command line: it reads the arguments and hands over to the front end that they name.

mod grammar;
mod host;
pub mod output;

use std::io::IsTerminal;

use clap::ArgMatches;
use serde_json::json;

use self::output::{Exit, Failure, Output};
use crate::config::Config;
use crate::home::Home;
use crate::link::dial;
use crate::{daemon, mcp, platform};

pub async fn run() -> Exit {
    let matches = match grammar::command().try_get_matches() {
        Ok(matches) => matches,
        Err(error) => return explain(&error),
    };
    let output = Output { is_json: matches.get_flag("json") };
    dispatch(&matches, output).await.unwrap_or_else(|failure| output.fail(failure))
}

/// Prints help, the version or a usage error.
fn explain(error: &clap::Error) -> Exit {
    let is_json = std::env::args_os().take_while(|word| word != "--").any(|word| word == "--json");
    let (output, text) = (Output { is_json }, error.render().to_string());
    let _ = match (is_json, error.use_stderr()) {
        (true, true) => return output.fail(Failure::Usage(text.trim_start_matches("error: ").to_owned())),
        (true, false) => output.print(&text, &json!({ "text": text })),
        (false, _) => error.print(),
    };
    if error.use_stderr() { Exit::Usage } else { Exit::Success }
}

async fn dispatch(matches: &ArgMatches, output: Output) -> Result<Exit, Failure> {
    let home = Home::locate()?;
    let config = || Config::load(&home, &grammar::settings(matches)).map_err(Failure::Config);
    let port = |matches: &ArgMatches| matches.get_one::<u16>("port").copied();
    match matches.subcommand() {
        None if port(matches).is_none() && std::io::stdin().is_terminal() => {
            let help = grammar::command().render_help().to_string();
            output.print(&help, &json!({ "text": help }))?;
        }
        None => serve_mcp(home.clone(), config()?, port(matches)).await?,
        Some(("mcp", own)) => serve_mcp(home.clone(), config()?, port(own).or(port(matches))).await?,
        Some(("host", own)) => match own.subcommand_name() {
            Some("serve") => daemon::serve(&home).await?,
            Some("detach") => platform::spawn_detached(&dial::this_program()?)?,
            Some("stop") => host::stop(&home, output).await?,
            _ => host::status(&home, output).await?,
        },
        Some(_) => {}
    }
    Ok(Exit::Success)
}

async fn serve_mcp(home: Home, config: Config, _port: Option<u16>) -> anyhow::Result<()> {
    mcp::stdio::serve(home, config).await
}
