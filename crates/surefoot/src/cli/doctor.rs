//! `surefoot doctor`: tries each thing that a call depends on, and says how to fix what fails.

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::output::{Exit, Output};
use crate::config::Config;
use crate::home::Home;
use crate::link::connect;
use crate::wire::{self, VERSION};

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
    record("home", home.prepare().and_then(|()| home.try_lock()).map(|_| home.path().display().to_string()));
    record("host", check_host(home).await);
    match config {
        Ok(config) => {
            record("config", Ok(describe(&config)));
            record("browser", check_browser(&config).await);
        }
        Err(error) => {
            record("config", Err(error));
            record("browser", Err(anyhow::anyhow!("not tried, since the config says how to start it")));
        }
    }
    let ok = checks.iter().all(|check| check.ok);
    let line =
        |check: &Check| format!("{:<6}{:<9}{}\n", if check.ok { "ok" } else { "FAIL" }, check.name, check.detail);
    output.print(&checks.iter().map(line).collect::<String>(), &json!({ "ok": ok, "checks": checks }))?;
    Ok(if ok { Exit::Success } else { Exit::Failed })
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
    let remark = if wire::is_older(&version, VERSION) { "; the next call replaces it" } else { "" };
    Ok(format!("pid {pid}, version {version}{remark}"))
}

async fn check_browser(config: &Config) -> Result<String> {
    let browser = surefoot_host::check_browser(&config.settings).await.map_err(anyhow::Error::msg)?;
    Ok(format!(
        "{} at {}, {}, sandbox {}, {}",
        browser.version,
        browser.executable.display(),
        if browser.headless { "headless" } else { "headed" },
        if browser.sandbox { "on" } else { "off" },
        if browser.webmcp { "WebMCP on" } else { "no WebMCP (page_tool needs a newer browser)" },
    ))
}
