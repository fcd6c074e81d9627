//! `surefoot extension`: writes the extension out, and walks a person through loading and pairing it.

use std::time::{Duration, Instant};

use anyhow::anyhow;
use clap::{Arg, ArgMatches, Command};
use serde_json::json;
use surefoot_core::admin::{AdminCommand, ExtensionState, PairedProfile};
use surefoot_core::context::Endpoint;
use surefoot_host::Reply;

use super::call::Shell;
use super::grammar::with_settings;
use super::output::{Exit, Failure, Output, note};
use super::programs;
use crate::config::Config;
use crate::home::Home;
use crate::link::Link;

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
    let forget = matches.get_one::<String>("forget").cloned();
    let is_guiding = forget.is_none() && !shell.output.is_json;
    let mut has_guided = false;
    let guide = |state: &ExtensionState| {
        if is_guiding && !std::mem::replace(&mut has_guided, true) {
            note(&steps(state));
        }
        if is_guiding { PAIRING_WAIT } else { Duration::ZERO }
    };
    let state = match await_connections(&link, forget, guide).await {
        Ok(state) => state,
        Err(reply) => return Ok(programs::print(&link, *reply, shell.output).await?),
    };
    link.close().await;
    shell.output.print(&summary(&state.profiles), &json!(state))?;
    Ok(if is_guiding && state.profiles.is_empty() { Exit::Failed } else { Exit::Success })
}

/// For `doctor`. `None` where the extension is neither asked for nor set up, since trying it would start a host.
pub async fn check(home: &Home, config: &Config) -> Option<anyhow::Result<String>> {
    let is_wanted = config.settings.attach.endpoint == Some(Endpoint::Extension);
    if !is_wanted && !home.path().join("profiles/extension").exists() {
        return None;
    }
    let link = Shell { home: home.clone(), config: config.clone(), output: Output { is_json: true } }.link();
    let found = await_connections(&link, None, |_| Duration::ZERO).await;
    link.close().await;
    Some(match found {
        Ok(state) if is_wanted && !state.profiles.iter().any(|profile| profile.connected) => {
            Err(anyhow!("no paired browser is connected. Open it, or run `surefoot extension`"))
        }
        Ok(state) if is_wanted => Ok(pairings(&state.profiles).trim_end().replace('\n', " ")),
        Ok(state) => Ok(summary(&state.profiles).replace('\n', " ")),
        Err(reply) => Err(anyhow!(reply.receipt.summary)),
    })
}

/// Asks until every paired profile has had the time to connect. `pairing_wait` says how long to wait if there is none.
async fn await_connections(
    link: &Link,
    mut forget: Option<String>,
    mut pairing_wait: impl FnMut(&ExtensionState) -> Duration,
) -> Result<ExtensionState, Box<Reply>> {
    let began = Instant::now();
    loop {
        let reply = link.admin(AdminCommand::Extension { forget: forget.take() }).await;
        let Some(state) = reply.receipt.evidence.extension.clone() else { return Err(Box::new(reply)) };
        let wait = match (pairing_wait(&state), &state.profiles[..]) {
            (wait, []) => wait,
            (_, all) if all.iter().all(|profile| profile.connected) => Duration::ZERO,
            _ => CONNECTING_WAIT,
        };
        if began.elapsed() >= wait {
            return Ok(state);
        }
        tokio::time::sleep(RECHECK).await;
    }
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

fn pairings(profiles: &[PairedProfile]) -> String {
    let line = |PairedProfile { name, connected }: &PairedProfile| {
        format!("{name} is paired{}.\n", if *connected { "" } else { ", and its browser is not running" })
    };
    profiles.iter().map(line).collect()
}

fn summary(profiles: &[PairedProfile]) -> String {
    let advice = match profiles {
        [] => "No browser profile is paired.",
        [_] => "Add --extension to surefoot's flags to use it.",
        _ => "Add --extension --extension-profile NAME to surefoot's flags to use one.",
    };
    pairings(profiles) + advice
}
