//! Checks and runs a file of rows for the console. `surefoot run --each` does the work in a process of its own, so its
//! limits and messages hold, and a large workbook keeps no call waiting.

use std::collections::HashMap;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::settings::Settings;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, Command};

use super::uploads::Upload;
use crate::home::{self, Home};
use crate::link::connect::this_program;

/// The flags of `run --each` that the page may give.
const FLAGS: &str = "column date-order decimal duplicates encoding header-row hidden-rows key key-column max-failures \
                     new-rows parallel rate rows same-rows separator sheet";
const CHECK_WAIT: Duration = Duration::from_secs(600);

#[derive(Deserialize)]
pub struct RunFile {
    pub project: String,
    pub upload: String,
    program: String,
    mode: Mode,
    flags: Vec<(String, String)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Mode {
    Check,
    DryRun,
    Run,
}

/// The input of each command that is running, by its batch's id. Closing it lets the rows under way end, and starts no more.
#[derive(Default)]
pub struct RunningFiles(Mutex<HashMap<String, ChildStdin>>);

impl RunningFiles {
    /// Gives the first thing that the command prints: a check's result, a refusal, or the id of the batch that it began.
    pub async fn start(
        self: &Arc<Self>,
        home: &Home,
        settings: &Settings,
        upload: Arc<Upload>,
        order: &RunFile,
    ) -> Result<Value, ToolError> {
        let mut command = Command::new(this_program().map_err(broken)?);
        command.args(["run", "--json", "--for-console", &format!("--each={}", upload.name)]);
        command.args(match order.mode {
            Mode::Check => Some("--check"),
            Mode::DryRun => Some("--dry-run"),
            Mode::Run => None,
        });
        for (flag, value) in &order.flags {
            if !FLAGS.split(' ').any(|known| known == flag) {
                return Err(ToolError::refused(
                    Code::InvalidArguments,
                    "the console has no such option. Reload this page, and try again.",
                ));
            }
            command.arg(format!("--{flag}={value}"));
        }
        command.args(["--", &order.program]).current_dir(upload.folder.path()).env(home::VARIABLE, home.path());
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map_err(broken)?;
        let (mut input, output) =
            child.stdin.take().zip(child.stdout.take()).ok_or_else(|| broken("it has no pipes"))?;
        // The settings may hold secrets, which other users could read among the arguments.
        input.write_all(&crate::wire::encode(settings)).await.map_err(broken)?;
        let mut lines = BufReader::new(output).lines();
        let first = tokio::time::timeout(CHECK_WAIT, lines.next_line()).await;
        let first = first.ok().and_then(|line| serde_json::from_str::<Value>(&line.ok()??).ok());
        let Some(first) = first else {
            _ = child.kill().await;
            return Err(broken("it gave no answer within 10 minutes"));
        };
        let batch = first["began"].as_str().map(str::to_owned);
        self.0.lock().extend(batch.clone().map(|batch| (batch, input)));
        let running = Arc::clone(self);
        tokio::spawn(async move {
            while let Ok(Some(_)) = lines.next_line().await {}
            _ = child.wait().await;
            running.0.lock().remove(&batch.unwrap_or_default());
            drop(upload);
        });
        Ok(first)
    }

    pub fn stop(&self, batch: &str) -> Result<Value, ToolError> {
        let message = "that batch is ending already, or was started from a terminal. There, Ctrl-C stops it.";
        self.0.lock().remove(batch).map(|_| json!(null)).ok_or_else(|| ToolError::refused(Code::NotFound, message))
    }

    pub fn stop_all(&self) {
        self.0.lock().clear();
    }
}

fn broken(cause: impl std::fmt::Display) -> ToolError {
    ToolError::failed(Code::InternalError, format!("the command that runs files failed: {cause}."))
}
