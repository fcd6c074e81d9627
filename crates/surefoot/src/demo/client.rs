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
use surefoot_core::receipt::Receipt;
use surefoot_core::settings::Settings;
use tokio::process::{Child, Command};
use tokio::time::timeout;

use crate::home::{self, Home};
use crate::link::connect;

/// Longer than any call may take.
const ANSWER_WAIT: Duration = Duration::from_secs(60);
const EXIT_WAIT: Duration = Duration::from_secs(5);

pub struct Client {
    service: RunningService<RoleClient, ()>,
    server: Child,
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
        Ok(Self { service: service.context("the MCP handshake failed")?, server })
    }

    /// The reply's text and its receipt.
    pub async fn call(&self, tool: &'static str, arguments: Map<String, Value>) -> Result<(String, Receipt)> {
        let call = self.service.call_tool(CallToolRequestParams::new(tool).with_arguments(arguments));
        let result = timeout(ANSWER_WAIT, call).await.with_context(|| format!("{tool} gave no answer"))??;
        let texts: Vec<&str> = result.content.iter().filter_map(|part| Some(part.as_text()?.text.as_str())).collect();
        let receipt = result.meta.as_ref().and_then(|meta| meta.0.get("surefoot/receipt"));
        Ok((texts.join("\n"), serde_json::from_value(receipt.context("the reply has no receipt")?.clone())?))
    }

    /// Hangs up, which ends the server.
    pub async fn close(mut self) {
        let _ = timeout(EXIT_WAIT, self.service.cancel()).await;
        if timeout(EXIT_WAIT, self.server.wait()).await.is_err() {
            let _ = self.server.kill().await;
        }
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
