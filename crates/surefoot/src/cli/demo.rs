//! The `demo` command: its help, and its transcript for people or as JSON.

use anyhow::Result;
use clap::Command;
use serde_json::Value;

use super::grammar::with_settings;
use super::output::{Exit, Output};
use crate::config::Config;
use crate::demo;

const HELP: &str = "\
It uses a temporary home and profile, and the settings that say how to start the browser.
It exits with 1 if a step is wrong. --json prints every call, whole reply and check.

Examples:
  surefoot demo
  surefoot demo --headless --json";

pub fn command() -> Command {
    let about = "Play built-in pages through a real MCP client, and check each reply.";
    Command::new("demo").about(about).after_help(HELP).defer(with_settings)
}

pub async fn run(config: &Config, output: Output) -> Result<Exit> {
    let show = |text: &str| {
        if !output.is_json {
            let _ = output.print(text, &Value::Null);
        }
    };
    show(
        "An MCP client starts `surefoot mcp` and plays an agent. > is its call, | the reply, and ok a check that held.",
    );
    let transcript = demo::run(&config.settings, &show).await?;
    output.print(&format!("\n{}", transcript.summary), &serde_json::to_value(&transcript)?)?;
    Ok(if transcript.ok { Exit::Success } else { Exit::Failed })
}
