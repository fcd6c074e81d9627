//! `surefoot doctor`: tries each thing that a call depends on, and says how to fix what fails.

use std::io::Write;
use std::path::{MAIN_SEPARATOR, Path};

use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use serde_json::json;

use super::output::{Exit, Output};
use crate::config::Config;
use crate::home::{self, Home};
use crate::link::connect;
use crate::platform;
use crate::setup::check;
use crate::setup::clients::CLIENTS;
use crate::wire::{self, VERSION};

/// About what a new profile and the journal take.
const ROOM_MIB: usize = 16;

#[derive(Serialize)]
struct Check {
    name: &'static str,
    ok: bool,
    detail: String,
}

pub async fn run(home: &Home, config: Result<Config>, output: Output) -> Result<Exit> {
    let mut checks = Vec::new();
    let mut record = |name, found: Result<String>| {
        checks.push(Check { name, ok: found.is_ok(), detail: found.unwrap_or_else(|error| format!("{error:#}")) });
    };
    let system = format!("{} on {}", std::env::consts::OS, std::env::consts::ARCH);
    let fleet = if cfg!(feature = "fleet") { "with" } else { "without" };
    record("version", Ok(format!("surefoot {VERSION} for {system}, {fleet} the fleet")));
    record("home", home.prepare().and_then(|()| home.try_lock()).map(|_| home.path().display().to_string()));
    record("disk", check_disk(home));
    record("host", check_host(home).await);
    let workspace = config.as_ref().ok().map(|config| config.settings.workspace.clone());
    let extension = match &config {
        Ok(config) => super::extension::check(home, config).await,
        Err(_) => None,
    };
    match config {
        Ok(config) => {
            record("config", Ok(describe(&config)));
            record("browser", check_browser(&config, home).await);
        }
        Err(error) => {
            record("config", Err(error));
            record("browser", Err(anyhow!("not tried, since the config says how to start it")));
        }
    }
    if let Some(found) = extension {
        record("extension", found);
    }
    for found in check_clients(workspace.as_deref()).await {
        record("client", found);
    }
    let ok = checks.iter().all(|check| check.ok);
    let line =
        |check: &Check| format!("{:<6}{:<10}{}\n", if check.ok { "ok" } else { "FAIL" }, check.name, check.detail);
    let report = without_user_name(checks.iter().map(line).collect());
    output.print(&report, &json!({ "ok": ok, "checks": checks }))?;
    Ok(if ok { Exit::Success } else { Exit::Failed })
}

/// The report is meant to be pasted into a bug.
fn without_user_name(report: String) -> String {
    let Some(user_home) = std::env::home_dir().filter(|folder| folder.parent().is_some()) else { return report };
    let ends = [MAIN_SEPARATOR, ',', '\n'];
    ends.iter().fold(report, |text, end| text.replace(&format!(" {}{end}", user_home.display()), &format!(" ~{end}")))
}

/// Writes for real, since a quota does not show in a disk's free space.
fn check_disk(home: &Home) -> Result<String> {
    platform::survive_size_limit()?;
    let written = tempfile::tempfile_in(home.path())
        .and_then(|mut file| file.write_all(&vec![1; ROOM_MIB << 20]).and_then(|()| file.sync_all()));
    written.map(|()| format!("the home has room for {ROOM_MIB} MiB or more")).with_context(|| {
        format!(
            "{ROOM_MIB} MiB cannot be written in the home, and surefoot submits nothing that it cannot record there. Free some \
             space, or set {} to a folder on another disk",
            home::VARIABLE
        )
    })
}

async fn check_clients(workspace: Option<&Path>) -> Vec<Result<String>> {
    let mut found = Vec::new();
    for client in CLIENTS {
        let user_file = client.user_file();
        let project_file = workspace.zip(client.project_file).map(|(folder, file)| folder.join(file));
        let project_file = project_file.filter(|file| Some(file) != user_file.as_ref());
        for file in [user_file, project_file].into_iter().flatten() {
            let checked = check::entry_in(client, &file, workspace).await.transpose();
            let place = format!("{} in {}", client.title, file.display());
            found.extend(
                checked.map(|checked| checked.map(|command| format!("{place} starts {command}")).context(place)),
            );
        }
    }
    if found.is_empty() {
        found.push(Ok("none has surefoot in its usual config files. `surefoot setup CLIENT` adds it".into()));
    }
    found
}

fn describe(config: &Config) -> String {
    let files: Vec<String> = config.files.iter().map(|file| file.display().to_string()).collect();
    let files = if files.is_empty() { "no config file".into() } else { files.join(" and ") };
    format!("project {}, with {files}", config.settings.workspace.display())
}

async fn check_host(home: &Home) -> Result<String> {
    let Some(socket) = connect::running(home).await? else { return Ok("not running; the next call starts it".into()) };
    let pid = socket.host.pid;
    let version = socket.host.version;
    let remark =
        if wire::is_older(&version, VERSION) { "; it is replaced once no connected client has tabs in it" } else { "" };
    Ok(format!("pid {pid}, version {version}{remark}"))
}

async fn check_browser(config: &Config, home: &Home) -> Result<String> {
    if config.settings.attach.endpoint == Some(surefoot_core::context::Endpoint::Extension) {
        return Ok("your own, through the extension".into());
    }
    if config.settings.attach.endpoint.is_some() {
        return Ok("not tried, since a connection to --cdp-endpoint may ask for consent or cost money".into());
    }
    let browser = surefoot_host::check_browser(&config.settings, home.path()).await.map_err(anyhow::Error::msg)?;
    Ok(format!(
        "{} at {}, {}, sandbox {}, {}{}",
        browser.version,
        browser.executable.display(),
        if browser.headless { "headless" } else { "headed" },
        if browser.sandbox { "on" } else { "off" },
        if browser.webmcp { "WebMCP on" } else { "no WebMCP (page_tool needs a newer browser)" },
        if browser.is_snap { "; a snap, which can upload only the unhidden files in your home folder" } else { "" },
    ))
}
