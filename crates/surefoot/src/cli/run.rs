//! `surefoot run`.

use std::time::Duration;

use clap::{Arg, ArgMatches, Command, value_parser};
use serde_json::{Map, Value};
use surefoot_core::error::Code;
use surefoot_host::{Reply, Section};
use tokio_util::sync::CancellationToken;

use super::call::Shell;
use super::grammar::{switch, with_settings};
use super::output::{Exit, Failure, note};
use super::{each, fleet, programs, tools};
use crate::link::Link;
use crate::link::runs::GiveUp;
use crate::platform;
use crate::wire::CallId;

const EXAMPLES: &str = r#"Examples:
  surefoot run publish --input '{"title":"Launch notes"}' --key launch-notes
  surefoot run publish --input '{"title":"Launch notes"}' --dry-run
  surefoot run publish --each posts.xlsx --key-column id --parallel 2
  surefoot run publish --each posts.xlsx --key-column id --fleet"#;

pub fn command() -> Command {
    Command::new("run").about("Run an enabled program, and wait for its end.").defer(complete)
}

fn complete(command: Command) -> Command {
    let run = command.after_help(EXAMPLES).args([
        Arg::new("name").value_name("NAME").required(true).help("`surefoot program list` gives the names"),
        input_flag(),
        Arg::new("key")
            .long("key")
            .value_name("KEY")
            .help("The same key gives the same run, which never commits twice"),
        switch("dry-run", "Stop before the first possible commit, and show it. The program need not be enabled"),
        Arg::new("wait")
            .long("wait")
            .value_name("SECONDS")
            .value_parser(value_parser!(u32).range(1..))
            .help("Wait this long at most, also for an approval. Default: until it ends or needs one"),
    ]);
    with_settings(fleet::flags::with_own(run.args(each::flags::arguments())))
}

pub fn input_flag() -> Arg {
    Arg::new("input").long("input").value_name("JSON").value_parser(tools::json).help("An object; - reads stdin")
}

pub async fn run(shell: Shell, matches: &ArgMatches) -> Result<Exit, Failure> {
    if matches.contains_id("each") {
        return Box::pin(each::run(shell, matches)).await;
    }
    let (program, input) = name_and_input(matches)?;
    let link = shell.link();
    let call = link.start_run(&program, input, matches.get_one::<String>("key").cloned(), matches.get_flag("dry-run"));
    let wait = matches.get_one::<u32>("wait").map(|seconds| Duration::from_secs((*seconds).into()));
    let mut reply = follow(&link, call, wait).await?;
    if reply.receipt.code == Some(Code::HostLost) && reply.receipt.evidence.run.is_none() {
        let advice = "To go on, repeat the command with the same --key, or run `surefoot runs resume ID`. `surefoot runs` gives the id.";
        reply = reply.edit_lines(Section::Result, |lines| lines.push(advice.into()));
    }
    Ok(programs::print(&link, reply, shell.output).await?)
}

pub fn name_and_input(matches: &ArgMatches) -> Result<(String, Map<String, Value>), Failure> {
    Ok((matches.get_one::<String>("name").cloned().unwrap_or_default(), input(matches)?))
}

pub fn input(matches: &ArgMatches) -> Result<Map<String, Value>, Failure> {
    match matches.get_one::<Value>("input") {
        None => Ok(Map::new()),
        Some(Value::Object(input)) => Ok(input.clone()),
        Some(_) => Err(Failure::Usage(r#"--input takes a JSON object, such as {"title":"Notes"}."#.into())),
    }
}

/// Waits for the run that a call is about. Ctrl-C stops that run, and says how far it had come.
pub async fn follow(
    link: &Link,
    call: (CallId, impl Future<Output = Reply>),
    wait: Option<Duration>,
) -> Result<Reply, Failure> {
    let interruption = platform::interruption()?;
    let over = CancellationToken::new();
    let give_up = GiveUp { while_running: &over, while_waiting: &over.child_token() };
    if wait.is_none() {
        give_up.while_waiting.cancel();
    }
    let mut following = std::pin::pin!(link.follow_run(call, give_up, note));
    let is_interrupted = tokio::select! {
        reply = &mut following => return Ok(reply),
        () = interruption => true,
        () = tokio::time::sleep(wait.unwrap_or_default()), if wait.is_some() => false,
    };
    over.cancel();
    let reply = following.await;
    Ok(if is_interrupted { link.stop_run(reply, |run| note(&format!("Stopping {run}."))).await } else { reply })
}
