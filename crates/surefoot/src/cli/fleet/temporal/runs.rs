//! `surefoot runs` and `surefoot settle`, for a fleet's batches and rows.

use std::time::Duration;

use clap::ArgMatches;
use serde_json::{Value, json};
use surefoot_core::encode::Encoder;
use surefoot_core::error::ToolError;
use surefoot_fleet::{Batch, RowReport, Server, StopMode, is_batch_id};
use tokio::time::{Instant, sleep};

use super::{connect, handover};
use crate::cli::call::Shell;
use crate::cli::fleet::{ID_PREFIX, id};
use crate::cli::output::{Exit, Failure};
use crate::cli::required;

const MAX_LISTED: usize = 50;
const STOP_WAIT: Duration = Duration::from_secs(40);
const POLL_INTERVAL: Duration = Duration::from_millis(250);

pub async fn run(shell: &Shell, matches: &ArgMatches) -> Result<Exit, Failure> {
    let action = required::<Value>(matches, "action")?;
    let id = id(matches);
    let action = action.as_str().unwrap_or_default();
    let obstacle = match action {
        "list" => None,
        "status" | "stop" if !id.starts_with(ID_PREFIX) => {
            Some("give the id of a batch, as `surefoot runs --fleet` lists them.")
        }
        "stop" if !is_batch_id(id) => {
            Some("one row cannot be stopped. Stop its batch, which `surefoot runs --fleet` lists.")
        }
        "status" | "stop" => None,
        _ => Some("a fleet's runs take list, status and stop. To go on with a batch, run its file again."),
    };
    if let Some(obstacle) = obstacle {
        return Err(Failure::Usage(obstacle.into()));
    }
    let server = connect(matches, None).await?;
    let mut exit = Exit::Success;
    let shown = match action {
        "list" => list(&server.batches(MAX_LISTED).await?),
        "stop" => {
            let stopped = stop(&server, id).await?;
            let (mut text, json) = batch(&stopped);
            if stopped.is_open {
                text += "\nIt has been told to stop, and will once a worker has passed that on to its rows.";
                exit = Exit::NotFinished;
            }
            (text, json)
        }
        _ if is_batch_id(id) => batch(&server.batch(id).await?),
        _ => row(&server.row(id).await?),
    };
    print(shell, shown)?;
    Ok(exit)
}

pub async fn settle(shell: &Shell, matches: &ArgMatches) -> Result<Exit, Failure> {
    let id = id(matches);
    let is_done = required::<String>(matches, "finding")? == "done";
    if !id.starts_with(ID_PREFIX) || is_batch_id(id) {
        return Err(Failure::Usage("give the id of one row, from the column `run` of its batch's results.".into()));
    }
    let report = connect(matches, None).await?.settle(id, is_done).await?;
    let link = shell.link();
    // This machine need not have the program. If it does, its next command with --fleet asks Temporal again.
    _ = handover::note_settled(&link, &report).await;
    link.close().await;
    print(shell, row(&report))?;
    Ok(Exit::Success)
}

async fn stop(server: &Server, id: &str) -> Result<Batch, ToolError> {
    server.stop_batch(id, StopMode::Halt).await?;
    let until = Instant::now() + STOP_WAIT;
    loop {
        let batch = server.batch(id).await?;
        if !batch.is_open || Instant::now() >= until {
            return Ok(batch);
        }
        sleep(POLL_INTERVAL).await;
    }
}

fn print(shell: &Shell, (text, mut json): (String, Value)) -> std::io::Result<()> {
    json["text"] = text.as_str().into();
    shell.output.print(&text, &json)
}

fn list(batches: &[Batch]) -> (String, Value) {
    let (lines, fields): (Vec<String>, Vec<Value>) = batches.iter().map(batch).unzip();
    let text = if lines.is_empty() { "The fleet has no batches.".into() } else { lines.join("\n") };
    (text, json!({ "batches": fields }))
}

/// These names are public.
fn batch(Batch { id, plan, progress, is_open, active, .. }: &Batch) -> (String, Value) {
    let has = |status: &str| progress.counts.contains_key(status);
    let status = match () {
        () if *is_open => "running",
        () if has("uncertain") => "uncertain",
        () if has("failed") => "failed",
        () if has("stopped") || progress.ended() < plan.total => "stopped",
        () => "succeeded",
    };
    let program = &plan.offer.program;
    let dry = if plan.is_dry { ", dry run" } else { "" };
    let counts: String = progress.counts.iter().map(|(status, count)| format!(", {count} {status}")).collect();
    let first = format!("{status} {id}: program {program}, {}{dry}: {} rows{counts}", plan.file, plan.total);
    let lines = std::iter::once(&first).chain(progress.questions.values()).map(|line| Encoder::default().inline(line));
    let json = json!({
        "id": id, "status": status, "program": program, "profile": plan.offer.profile, "file": plan.file,
        "dryRun": plan.is_dry, "total": plan.total, "counts": progress.counts, "stoppedBy": progress.stop_reason, "active": active,
    });
    (lines.collect::<Vec<_>>().join("\n- "), json)
}

/// These names are public.
fn row(RowReport { id, status, code, message, result, commits, worker, .. }: &RowReport) -> (String, Value) {
    let encoder = Encoder::default();
    let mut text = format!("{status} {}", encoder.inline(id));
    text.extend((!message.is_empty()).then(|| format!(": {message}")));
    text.extend(worker.as_ref().map(|worker| format!("\n- last on {worker}")));
    text.extend((!result.is_null()).then(|| format!("\n- result: {}", encoder.json(result))));
    let json = json!({
        "id": id, "status": status, "result": result, "code": code, "message": message, "commits": commits,
        "worker": worker,
    });
    (text, json)
}
