//! What a fleet's commands do, in a build that has the feature.

mod batch;
mod follow;
mod handover;
mod runs;
mod worker;

use clap::ArgMatches;
use serde_json::json;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::receipt::Receipt;
use surefoot_core::settings::Settings;
use surefoot_fleet::Server;

use crate::cli::call::Shell;
use crate::cli::output::{Exit, Failure, note};

pub async fn run(shell: Shell, command: &str, matches: &ArgMatches) -> Result<Exit, Failure> {
    let ended = match command {
        "worker" => Box::pin(worker::run(&shell, matches)).await,
        "run" => Box::pin(batch::run(&shell, matches)).await,
        "runs" => Box::pin(runs::run(&shell, matches)).await,
        _ => Box::pin(runs::settle(&shell, matches)).await,
    };
    // A `ToolError` keeps its code, and its outcome gives the exit code.
    let ToolError { outcome, code, message, .. } = match ended {
        Err(Failure::Other(error)) => error.downcast()?,
        other => return other,
    };
    if shell.output.is_json {
        shell
            .output
            .print(&message, &json!({ "outcome": outcome, "code": code, "summary": message, "text": message }))?;
    } else {
        note(&format!("error: {message}"));
    }
    Ok(Exit::of(&Receipt { code: Some(code), ..Receipt::new(command, outcome, "") }))
}

async fn connect(matches: &ArgMatches, name: Option<&str>) -> Result<Server, ToolError> {
    Server::connect(matches.get_one::<String>("temporal").map(String::as_str), name).await
}

/// Clusters replicate with a delay, so after a failover a commit may be granted a second time.
fn check_failover(server: &Server, matches: &ArgMatches) -> Result<(), ToolError> {
    if !server.can_fail_over || matches.get_flag("allow-failover") {
        return Ok(());
    }
    let message = format!(
        "namespace {} is global, so a row could be sent twice after a failover. \
         Use a namespace that is not global, or accept that with --allow-failover.",
        server.namespace
    );
    Err(ToolError::refused(Code::NotAllowed, message))
}

/// The one that a program runs in, given what its own `profile` says.
fn profile<'a>(of_program: Option<&'a str>, settings: &'a Settings) -> &'a str {
    let own = if settings.isolated { Some("isolated") } else { settings.profile.as_deref() };
    of_program.or(own).unwrap_or("default")
}
