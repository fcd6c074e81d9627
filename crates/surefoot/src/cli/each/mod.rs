//! `surefoot run NAME --each FILE`: checks every row, then runs those that are left.

mod attachments;
pub mod checked;
pub mod flags;
mod for_console;
pub mod memory;
mod on_host;
pub mod report;
pub mod row_result;
pub mod schedule;

use std::io;
use std::ops::ControlFlow::{Break, Continue};

use anyhow::anyhow;
use clap::ArgMatches;

use self::checked::NoFleet;
use self::flags::MAX_LOCAL_PARALLEL;
use self::on_host::OnHost;
use self::report::{ProgressLine, Report};
use self::schedule::StopSignals;
use super::call::Shell;
use super::output::{Exit, Failure};
use crate::platform;

pub async fn run(mut shell: Shell, matches: &ArgMatches) -> Result<Exit, Failure> {
    let signals = StopSignals::default();
    if for_console::is_on(matches) {
        shell.config.settings = for_console::listen(signals.drain.clone())?;
        shell.config.client = "the console".into();
    }
    let link = shell.link();
    let pace = flags::pace(matches, 1);
    let is_dry = matches.get_flag("dry-run");
    if pace.parallel > MAX_LOCAL_PARALLEL {
        return Err(Failure::Usage(format!("--parallel must be at most {MAX_LOCAL_PARALLEL}, except with --fleet.")));
    }
    let (program, _, mut checked) = match checked::check(&shell, &link, matches, &mut NoFleet).await? {
        Continue(found) => found,
        Break(exit) => return Ok(exit),
    };
    let mut report = Report::new(&shell, matches, &program, &mut checked)?;
    if for_console::is_on(matches) {
        let id = report.batch_id().ok_or_else(|| {
            anyhow!("the record of this file cannot be written in surefoot's home. Check that its disk has room")
        })?;
        shell.output.print(id, &serde_json::json!({ "began": id }))?;
    }
    let bar = report.bar.clone();
    let can_be_edited = checked.can_be_edited();
    let note = checked.matched.note.clone();
    let runner = OnHost { link: &link, program: &program.name, is_dry, can_be_edited, note, bar: bar.clone() };
    let stop_reason = with_interrupts(
        &signals,
        &bar,
        schedule::run_all(checked.matched.rows.read()?, &runner, pace, &signals, &mut report),
    )
    .await;
    link.close().await;
    report.finish(stop_reason, &[], shell.output)
}

/// The first Ctrl-C lets the running rows end, and the second stops them.
pub async fn with_interrupts<T, E: Into<anyhow::Error>>(
    signals: &StopSignals,
    bar: &ProgressLine,
    work: impl Future<Output = Result<T, E>>,
) -> anyhow::Result<T> {
    let first = platform::interruption()?;
    let escalate = async {
        first.await;
        let second = platform::interruption()?;
        signals.drain.cancel();
        bar.say("Starting no more rows, and waiting for those that are running. Ctrl-C again stops them too.");
        second.await;
        let third = platform::interruption()?;
        signals.halt.cancel();
        bar.say("Stopping them.");
        third.await;
        Ok::<_, io::Error>(())
    };
    tokio::select! {
        done = work => done.map_err(Into::into),
        interrupted = escalate => interrupted.map_err(Into::into).and(Err(anyhow!("it was interrupted three times"))),
    }
}
