//! `surefoot run NAME --each FILE`: checks every row, then runs those that are left.

pub mod checked;
pub mod ending;
pub mod flags;
mod on_host;
pub mod report;
pub mod schedule;

use std::io;
use std::ops::ControlFlow::{Break, Continue};

use anyhow::anyhow;
use clap::ArgMatches;

use self::flags::MAX_LOCAL_PARALLEL;
use self::on_host::OnHost;
use self::report::{Bar, Report};
use self::schedule::Brakes;
use super::call::Shell;
use super::output::{Exit, Failure};
use crate::platform;

pub async fn run(shell: Shell, matches: &ArgMatches) -> Result<Exit, Failure> {
    let (link, pace, is_dry) = (shell.link(), flags::pace(matches, 1), matches.get_flag("dry-run"));
    if pace.parallel > MAX_LOCAL_PARALLEL {
        return Err(Failure::Usage(format!("--parallel is at most {MAX_LOCAL_PARALLEL}, except with --fleet.")));
    }
    let (program, _, mut checked) = match checked::check(&link, matches, is_dry, shell.output).await? {
        Continue(found) => found,
        Break(exit) => return Ok(exit),
    };
    let mut report = Report::new(&shell, matches, &program, &checked)?;
    let (bar, brakes, can_be_edited) = (report.bar.clone(), Brakes::default(), matches.contains_id("key-column"));
    let runner = OnHost { link: &link, program: &program.name, is_dry, can_be_edited, bar: bar.clone() };
    let cut =
        with_brakes(&brakes, &bar, schedule::run_all(checked.keyed()?, &runner, pace, &brakes, &mut report)).await;
    link.close().await;
    report.finish(cut, &[], shell.output)
}

/// The first Ctrl-C lets the running rows end, and the second stops them.
pub async fn with_brakes<T, E: Into<anyhow::Error>>(
    brakes: &Brakes,
    bar: &Bar,
    work: impl Future<Output = Result<T, E>>,
) -> anyhow::Result<T> {
    let first = platform::interruption()?;
    let brake = async {
        first.await;
        let second = platform::interruption()?;
        brakes.drain.cancel();
        bar.say("Starting no more rows, and waiting for those that are running. Ctrl-C again stops them too.");
        second.await;
        let third = platform::interruption()?;
        brakes.halt.cancel();
        bar.say("Stopping them.");
        third.await;
        Ok::<_, io::Error>(())
    };
    tokio::select! {
        done = work => done.map_err(Into::into),
        braked = brake => braked.map_err(Into::into).and(Err(anyhow!("it was interrupted three times"))),
    }
}
