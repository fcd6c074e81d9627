//! `surefoot run NAME --each FILE --fleet`: hands the rows over, or finds the batch that has them already.

use std::io;
use std::ops::ControlFlow::{Break, Continue};

use clap::ArgMatches;
use serde_json::json;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::program::Program;
use surefoot_fleet::{Batch, BatchIdHasher, MAX_INPUT_BYTES, Offer, Pace, Plan, Server};
use surefoot_rows::Row;

use super::follow::Follower;
use super::handover::{self, Inquiry, Members, find_batch};
use super::{check_failover, profile};
use crate::cli::call::Shell;
use crate::cli::each::checked::{self, CheckedRows, Fleet};
use crate::cli::each::flags::{self, MAX_FLEET_PARALLEL};
use crate::cli::each::memory::Memory;
use crate::cli::each::report::Report;
use crate::cli::each::row_result::RowResult;
use crate::cli::each::schedule::{Observer, StopSignals};
use crate::cli::each::with_interrupts;
use crate::cli::output::{Exit, Failure, note};
use crate::cli::required;

/// The rows of the file that go together, and the batch that has them already, if there is one.
struct Choice {
    members: Members,
    id: String,
    total: u64,
    known: Option<Batch>,
}

pub async fn run(shell: &Shell, matches: &ArgMatches) -> Result<Exit, Failure> {
    let link = shell.link();
    let is_dry = matches.get_flag("dry-run");
    let mut inquiry = Inquiry::new(matches);
    let (program, hash, mut checked) = match checked::check(shell, &link, matches, &mut inquiry).await? {
        Continue(found) => found,
        Break(exit) => return Ok(exit),
    };
    check_inputs(&program, &mut checked)?;
    let profile = profile(program.profile.as_deref(), &shell.config.settings).into();
    let offer = Offer { program: program.name.clone(), hash, profile };
    let server = inquiry.server().await?;
    if !is_dry {
        check_failover(&server, matches)?;
    }
    let Choice { members, id, total, known } =
        choose(&server, &offer, is_dry, inquiry.open_batches(), &mut checked).await?;
    let can_be_edited = checked.can_be_edited();
    if total == 0 {
        let mut report = Report::new(shell, matches, &program, &mut checked)?;
        for row in checked.matched.rows.read()? {
            let row = row?;
            let row_result = RowResult::of_earlier(&row, can_be_edited);
            report.ended(&row.row, &row_result);
            report.record(&row.row, &row_result)?;
        }
        return report.finish(Ok(None), &[("batch", json!(null))], shell.output);
    }

    let slots = if known.is_some() { 0 } else { server.slots(&offer).await? };
    let is_detached = matches.get_flag("detach") && known.as_ref().is_none_or(|batch| batch.is_open);
    // Before the rows go, so that a file that cannot be written stops nothing halfway.
    let report = (!is_detached).then(|| Report::new(shell, matches, &program, &mut checked)).transpose()?;
    let memory = Memory { link: &link, program: &program.name };
    let base = checked.matched.note.clone();
    let (batch, notice) = match known {
        Some(batch) if batch.is_open => (batch, format!("Attached to {id}, which keeps the pace that it began with.")),
        Some(batch) => (batch, format!("{id} has done all of this file.")),
        None => {
            let file = checked.file.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let plan = Plan { offer, pace: pace(matches, slots)?, is_dry, total, file };
            let rows = rows_of(&members, &mut checked)?.map(|row| row.map(for_fleet));
            let hand_over = async {
                let unread =
                    |error| ToolError::failed(Code::FileError, format!("cannot read the checked rows: {error}."));
                let rows = rows_of(&members, &mut checked).map_err(unread)?.take_while(|_| !is_dry);
                memory.note(rows.zip(0..).map(|(row, index)| Ok(handover::note(&base, &id, index, row?, None)))).await
            };
            let batch = server.submit(&id, plan, rows, hand_over).await?;
            let notice = format!("Started {id}, {} at once.", batch.plan.pace.parallel);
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
        let follower = Follower::new(&server, &signals, &mut report, memory, base);
        follower.follow(batch, &members, can_be_edited, checked.matched.rows.read()?).await
    };
    let stop_reason = with_interrupts(&signals, &bar, following).await;
    link.close().await;
    if stop_reason.is_err() {
        note(&format!("{id} may still be going on. `surefoot runs stop {id}` stops it."));
    }
    report.finish(stop_reason, &[("batch", id.into())], shell.output)
}

/// A batch's id comes from its rows. One that is going on may have rows that the journal has since heard to be done.
async fn choose(
    server: &Server,
    offer: &Offer,
    is_dry: bool,
    open_batches: Vec<String>,
    checked: &mut CheckedRows,
) -> Result<Choice, Failure> {
    let mut look_for = async |members: Members| -> Result<Choice, Failure> {
        let (mut hasher, mut total) = (BatchIdHasher::new(offer, is_dry), 0);
        for row in rows_of(&members, checked)? {
            hasher.add(&for_fleet(row?));
            total += 1;
        }
        let id = hasher.id();
        Ok(Choice { members, known: find_batch(server, &id).await?, id, total })
    };
    for members in std::iter::once(Members::All).chain(open_batches.into_iter().map(Members::Of)) {
        let choice = look_for(members).await?;
        if choice.known.as_ref().is_some_and(|batch| batch.is_open) {
            return Ok(choice);
        }
    }
    let left = look_for(if is_dry { Members::All } else { Members::Left }).await?;
    Ok(Choice { known: left.known.filter(|batch| batch.is_open || (batch.has_succeeded() && !is_dry)), ..left })
}

fn rows_of(members: &Members, checked: &mut CheckedRows) -> io::Result<impl Iterator<Item = io::Result<Row>> + use<>> {
    let members = members.clone();
    let rows = checked.matched.rows.read()?.filter(move |row| row.as_ref().map_or(true, |row| members.has(row)));
    Ok(rows.map(|row| Ok(row?.row)))
}

pub fn for_fleet(Row { number, key, input }: Row) -> surefoot_fleet::Row {
    surefoot_fleet::Row { number, key, input }
}

/// Refuses a row that has what Temporal must not or cannot hold.
fn check_inputs(program: &Program, checked: &mut CheckedRows) -> Result<(), Failure> {
    for row in rows_of(&Members::All, checked)? {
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
    }
    Ok(())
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
