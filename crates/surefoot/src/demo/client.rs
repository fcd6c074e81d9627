//! The demo's MCP client. It starts `surefoot mcp` and talks to it over stdio, as an agent's client does.

use std::ffi::OsString;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};
use rmcp::model::CallToolRequestParams;
use rmcp::service::RunningService;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Map, Value};
use surefoot_core::admin::{AdminCommand, ProfileCommand};
use surefoot_core::receipt::Receipt;
use surefoot_core::settings::Settings;
use tokio::process::{Child, Command};
use tokio::time::timeout;

use crate::home::{self, Home};
use crate::link::{Link, connect};
use crate::wire::{Hello, VERSION};

/// Longer than any call may take.
const ANSWER_WAIT: Duration = Duration::from_secs(60);
const EXIT_WAIT: Duration = Duration::from_secs(5);

pub struct Client {
    service: RunningService<RoleClient, ()>,
    server: Child,
    /// For bringing the tab forward, which no tool can do. `None` where there is no window.
    watcher: Option<Link>,
}

impl Client {
    pub async fn start(settings: &Settings, home: &Home, project: &Path) -> Result<Self> {
        // Marks the folder as a project, so that no config file above it applies.
        std::fs::create_dir_all(project.join(".surefoot/programs"))?;
        let mut command = Command::new(connect::this_program()?);
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"SUREFOOT_")) {
            command.env_remove(name);
        }
        // If the demo is killed, the host soon goes by itself.
        command.args(["mcp", "--idle-timeout=10000"]).args(browser_flags(settings));
        command.env(home::VARIABLE, home.path()).current_dir(project);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let mut server = command.spawn().context("cannot start `surefoot mcp`")?;
        let pipes = server.stdout.take().zip(server.stdin.take()).context("`surefoot mcp` has no pipes")?;
        let service = timeout(ANSWER_WAIT, ().serve(pipes)).await.context("`surefoot mcp` does not answer")?;
        let watcher = (settings.headless != Some(true)).then(|| Link::new(home.clone(), hello_in(project)));
        Ok(Self { service: service.context("the MCP handshake failed")?, server, watcher })
    }

    /// The reply's text and its receipt.
    pub async fn call(&self, tool: &'static str, arguments: Map<String, Value>) -> Result<(String, Receipt)> {
        let call = self.service.call_tool(CallToolRequestParams::new(tool).with_arguments(arguments));
        let result = timeout(ANSWER_WAIT, call).await.with_context(|| format!("{tool} gave no answer"))??;
        let texts: Vec<&str> = result.content.iter().filter_map(|part| Some(part.as_text()?.text.as_str())).collect();
        let receipt = result.meta.as_ref().and_then(|meta| meta.0.get("surefoot/receipt"));
        let receipt: Receipt = serde_json::from_value(receipt.context("the reply has no receipt")?.clone())?;
        if tool == "browser_navigate"
            && let Some((watcher, tab)) = self.watcher.as_ref().zip(receipt.tab.clone())
        {
            watcher.admin(AdminCommand::Profile(ProfileCommand::Raise { tab })).await;
        }
        Ok((texts.join("\n"), receipt))
    }

    /// Hangs up, which ends the server.
    pub async fn close(mut self) {
        let _ = timeout(EXIT_WAIT, self.service.cancel()).await;
        if timeout(EXIT_WAIT, self.server.wait()).await.is_err() {
            let _ = self.server.kill().await;
        }
    }
}

fn hello_in(project: &Path) -> Hello {
    // The server knows its project by its working folder, in which Unix has resolved the links.
    let workspace = project.canonicalize().ok().filter(|_| cfg!(unix)).unwrap_or_else(|| project.to_owned());
    Hello {
        version: VERSION.into(),
        settings: Settings { workspace, ..Settings::default() },
        name: None,
        label: None,
        is_script: false,
        idle_timeout: None,
        resumes: None,
    }
}

/// The settings that say how to run a browser on this machine. The user's profile and policy stay out of the demo.
fn browser_flags(settings: &Settings) -> Vec<OsString> {
    let mut flags = vec![
        format!("--no-sandbox={}", settings.no_sandbox),
        format!("--timeout-action={}", settings.timeout_action),
        format!("--timeout-navigation={}", settings.timeout_navigation),
    ];
    flags.extend(settings.headless.map(|headless| format!("--headless={headless}")));
    flags.extend(settings.viewport_size.map(|(width, height)| format!("--viewport-size={width}x{height}")));
    flags.extend(settings.browser_args.iter().map(|switch| format!("--browser-arg={switch}")));
    let executable = settings.executable_path.iter().flat_map(|path| ["--executable-path".into(), path.into()]);
    flags.into_iter().map(OsString::from).chain(executable).collect()
}
