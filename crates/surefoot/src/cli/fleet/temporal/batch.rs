//! `surefoot run NAME --each FILE --fleet`: hands the rows over, or finds the batch that has them already.

use std::io;
use std::ops::ControlFlow::{Break, Continue};

use clap::ArgMatches;
use serde_json::json;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::program::Program;
use surefoot_fleet::{Batch, BatchIdHasher, MAX_INPUT_BYTES, Offer, Pace, Plan, Row, Server};

use super::follow::Follower;
use super::{connect, profile};
use crate::cli::call::Shell;
use crate::cli::each::checked::{self, CheckedRows};
use crate::cli::each::flags::{self, MAX_FLEET_PARALLEL};
use crate::cli::each::report::Report;
use crate::cli::each::schedule::StopSignals;
use crate::cli::each::with_interrupts;
use crate::cli::output::{Exit, Failure, note};
use crate::cli::required;

pub async fn run(shell: &Shell, matches: &ArgMatches) -> Result<Exit, Failure> {
    let link = shell.link();
    let is_dry = matches.get_flag("dry-run");
    // It is the workers that must have it enabled.
    let (program, hash, mut checked) = match checked::check(&link, matches, true, shell.output).await? {
        Continue(found) => found,
        Break(exit) => return Ok(exit),
    };
    link.close().await;
    let profile = profile(program.profile.as_deref(), &shell.config.settings).into();
    let offer = Offer { program: program.name.clone(), hash, profile };
    let id = identify(&program, &mut checked, BatchIdHasher::new(&offer, is_dry))?;

    let server = connect(matches, None).await?;
    let known = match server.batch(&id).await {
        Err(error) if error.code == Code::NotFound => None,
        found => Some(found?).filter(|batch| batch.is_open || (batch.has_succeeded() && !is_dry)),
    };
    let slots = if known.is_some() { 0 } else { server.slots(&offer).await? };
    let is_detached = matches.get_flag("detach") && known.as_ref().is_none_or(|batch| batch.is_open);
    // Before the rows go, so that a file that cannot be written stops nothing halfway.
    let report = (!is_detached).then(|| Report::new(shell, matches, &program, &checked)).transpose()?;
    let (batch, notice) = match known {
        Some(batch) if batch.is_open => (batch, format!("Attached to {id}, which keeps the pace that it began with.")),
        Some(batch) => (batch, format!("{id} has done all of this file.")),
        None => {
            let file = checked.file.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let plan = Plan { offer, pace: pace(matches, slots)?, is_dry, total: checked.rows.total, file };
            let batch = server.submit(&id, plan, checked.keyed()?.map(for_fleet)).await?;
            let notice = started(&server, &batch);
            (batch, notice)
        }
    };
    let Some(mut report) = report else {
        let text = format!("{notice}\nThe same command without --detach waits for it, and writes the results.");
        shell
            .output
            .print(&text, &json!({ "status": "running", "batch": id, "total": batch.plan.total, "text": text }))?;
        return Ok(Exit::NotFinished);
    };
    let bar = report.bar.clone();
    let signals = StopSignals::default();
    let following = async {
        // Only now does Ctrl-C reach the batch.
        bar.say(&notice);
        Follower::new(&server, &signals, &mut report).follow(batch, checked.keyed()?).await
    };
    let stop_reason = with_interrupts(&signals, &bar, following).await;
    if stop_reason.is_err() {
        note(&format!("{id} may still be going on. `surefoot runs stop {id}` stops it."));
    }
    report.finish(stop_reason, &[("batch", id.into())], shell.output)
}

pub fn for_fleet(row: io::Result<surefoot_rows::Row>) -> io::Result<Row> {
    row.map(|surefoot_rows::Row { number, key, input }| Row { number, key, input })
}

/// Gives the batch's id, unless a row has what Temporal must not or cannot hold.
fn identify(program: &Program, checked: &mut CheckedRows, mut hasher: BatchIdHasher) -> Result<String, Failure> {
    for row in checked.keyed()?.map(for_fleet) {
        let row = row?;
        let refuse =
            |why: String| ToolError::refused(Code::InvalidInput, format!("row {} {why} No row was run.", row.number));
        if !program.redact_input(&row.input).1.is_empty() {
            let advice = "Keep it on the workers with `surefoot secret set`, and name that secret in the program. If it only looks like one, give its field `writeOnly: false`.";
            return Err(refuse(format!(
                "has a password or another sensitive value, and Temporal stores every input. {advice}"
            ))
            .into());
        }
        if json!(row.input).to_string().len() > MAX_INPUT_BYTES {
            return Err(refuse(format!("is over {} KiB as JSON, the most for a fleet.", MAX_INPUT_BYTES >> 10)).into());
        }
        hasher.add(&row);
    }
    Ok(hasher.id())
}

fn pace(matches: &ArgMatches, slots: usize) -> Result<Pace, Failure> {
    let pace = flags::pace(matches, slots.clamp(1, MAX_FLEET_PARALLEL.into()));
    Ok(Pace {
        parallel: pace.parallel,
        interval_us: pace.interval.as_micros().try_into()?,
        max_failures: pace.max_failures,
        worker_timeout_s: required(matches, "worker-timeout")?,
    })
}

fn started(server: &Server, Batch { id, plan, .. }: &Batch) -> String {
    let retention = server.retention.map(|retention| match retention.as_secs() / 3600 {
        hours @ ..48 => format!("{hours} h"),
        hours => format!("{} days", hours / 24),
    });
    let warning =
        retention.map(|time| format!(" Temporal forgets a row {time} after it succeeds, and would then run it again."));
    format!("Started {id}, {} at once.{}", plan.pace.parallel, warning.unwrap_or_default())
}
