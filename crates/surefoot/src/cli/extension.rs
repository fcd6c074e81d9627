//! `surefoot extension`: writes the extension out, and walks a person through loading and pairing it.

use std::time::{Duration, Instant};

use clap::{Arg, ArgMatches, Command};
use serde_json::json;
use surefoot_core::admin::{AdminCommand, ExtensionState, PairedProfile};

use super::call::Shell;
use super::grammar::with_settings;
use super::output::{Exit, Failure, note};
use super::programs;

const PAIRING_WAIT: Duration = Duration::from_secs(600);
/// For a browser that is running to notice a host which has only just begun to listen.
const CONNECTING_WAIT: Duration = Duration::from_millis(1500);
const RECHECK: Duration = Duration::from_millis(100);

pub fn command() -> Command {
    let forget = Arg::new("forget").long("forget").value_name("NAME").help("End the pairing of that browser profile");
    Command::new("extension")
        .about("Set up the extension for your everyday browser, and list the browser profiles that are paired.")
        .arg(forget)
        .defer(with_settings)
}

pub async fn run(shell: Shell, matches: &ArgMatches) -> Result<Exit, Failure> {
    let link = shell.link();
    let mut forget = matches.get_one::<String>("forget").cloned();
    let is_guiding = forget.is_none() && !shell.output.is_json;
    let began = Instant::now();
    let mut has_guided = false;
    let state = loop {
        let reply = link.admin(AdminCommand::Extension { forget: forget.take() }).await;
        let Some(state) = reply.receipt.evidence.extension.clone() else {
            return Ok(programs::print(&link, reply, shell.output).await?);
        };
        if is_guiding && !std::mem::replace(&mut has_guided, true) {
            note(&steps(&state));
        }
        let wait = match &state.profiles[..] {
            [] if is_guiding => PAIRING_WAIT,
            all if all.iter().all(|profile| profile.connected) => Duration::ZERO,
            _ => CONNECTING_WAIT,
        };
        if began.elapsed() >= wait {
            break state;
        }
        tokio::time::sleep(RECHECK).await;
    };
    link.close().await;
    shell.output.print(&summary(&state.profiles), &json!(state))?;
    Ok(if is_guiding && state.profiles.is_empty() { Exit::Failed } else { Exit::Success })
}

fn steps(ExtensionState { folder, profiles }: &ExtensionState) -> String {
    let (purpose, ending) = match profiles.is_empty() {
        true => ("To let an agent use your browser", "\nWaiting for that. Ctrl+C stops waiting."),
        false => ("To pair one more browser profile", ""),
    };
    format!(
        "{purpose}:\n\
         1. Open chrome://extensions in it, and turn on Developer mode. Leave that on.\n\
         2. Choose \"Load unpacked\", and paste this folder: {}\n\
         3. On the page that opens, name the browser profile and choose Pair.\n{ending}",
        folder.display()
    )
}

fn summary(profiles: &[PairedProfile]) -> String {
    let line = |PairedProfile { name, connected }: &PairedProfile| {
        format!("{name} is paired{}.\n", if *connected { "" } else { ", and its browser is not running" })
    };
    let advice = match profiles {
        [] => "No browser profile is paired.",
        [_] => "Add --extension to surefoot's flags to use it.",
        _ => "Add --extension --extension-profile NAME to surefoot's flags to use one.",
    };
    profiles.iter().map(line).collect::<String>() + advice
}
