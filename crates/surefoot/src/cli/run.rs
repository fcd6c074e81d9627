//! `surefoot run`.

use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use serde_json::{Map, Value};
use surefoot_core::fault::Code;
use surefoot_core::program::order::Order;
use surefoot_core::receipt::Reply;

use super::call::Shell;
use super::grammar::with_settings;
use super::output::{Exit, Failure, note};
use super::{each, programs, tools};
use crate::link::Link;
use crate::platform;

const EXAMPLES: &str = r#"Examples:
  surefoot run publish --input '{"title":"Launch notes"}' --key launch-notes
  surefoot run publish --input '{"title":"Launch notes"}' --dry-run
  surefoot run publish --each posts.xlsx --key-column id --parallel 2"#;

pub fn command() -> Command {
    let switch =
        |name: &'static str, help: &'static str| Arg::new(name).long(name).action(ArgAction::SetTrue).help(help);
    let run = Command::new("run").about("Run an enabled program, and wait for its end.").after_help(EXAMPLES).args([
        Arg::new("name").value_name("NAME").required(true).help("`surefoot program list` gives the names"),
        Arg::new("input").long("input").value_name("JSON").value_parser(tools::json).help("An object; - reads stdin"),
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
    run.args(each::flags::arguments()).defer(with_settings)
}

pub async fn run(shell: Shell, matches: &ArgMatches) -> Result<Exit, Failure> {
    let program = matches.get_one::<String>("name").cloned().unwrap_or_default();
    let input = match matches.get_one::<Value>("input") {
        None => Map::new(),
        Some(Value::Object(input)) => input.clone(),
        Some(_) => return Err(Failure::Usage(r#"--input takes a JSON object, such as {"title":"Notes"}."#.into())),
    };
    if matches.contains_id("each") {
        return Box::pin(each::run(shell, matches, &program, input)).await;
    }
    let (link, key) = (shell.link(), matches.get_one::<String>("key").cloned());
    let (id, first) = link.start_run(&program, input, key, matches.get_flag("dry-run"));
    let wait = matches.get_one::<u32>("wait").map(|seconds| Duration::from_secs((*seconds).into()));
    let mut reply = follow(&link, id, first, wait).await?;
    if reply.receipt.code.as_deref() == Some(Code::HostLost.as_str()) && run_of(&reply).is_none() {
        reply.text +=
            "\nThe same --key picks the run up, as `surefoot runs resume` does; `surefoot runs` gives its id.";
    }
    Ok(programs::print(&link, reply, shell.output).await?)
}

/// Its id and status.
fn run_of(reply: &Reply) -> Option<(String, &str)> {
    let run = reply.receipt.evidence.get("run")?;
    Some((run["id"].as_str()?.to_owned(), run["status"].as_str()?))
}

/// Waits for the run that the call `id` is about. Ctrl-C stops that run, and says how far it had come.
pub async fn follow(
    link: &Link,
    id: u64,
    first: impl Future<Output = Reply>,
    wait: Option<Duration>,
) -> Result<Reply, Failure> {
    let interruption = platform::interruption()?;
    let mut ending = std::pin::pin!(async {
        tokio::select! {
            () = interruption => true,
            () = tokio::time::sleep(wait.unwrap_or_default()), if wait.is_some() => false,
        }
    });
    let (mut reply, mut is_interrupted) = answered(link, id, first, ending.as_mut()).await;
    while let Some((run, status)) = run_of(&reply).filter(|(_, status)| matches!(*status, "running" | "waiting")) {
        match is_interrupted {
            Some(true) => {
                note(&format!("Stopping {run}."));
                return Ok(link.stop_run(run).await);
            }
            None if status == "running" || wait.is_some() => {
                if status == "waiting" {
                    note(reply.text.trim_start_matches("### Error\n"));
                }
                let (id, next) = link.send_order(Order::Wait { run, past_approval: status == "waiting" });
                (reply, is_interrupted) = answered(link, id, next, ending.as_mut()).await;
            }
            _ => break,
        }
    }
    Ok(reply)
}

/// If `ending` comes first, it gives what that gave too. A call that is called off still says how its run stands.
async fn answered(
    link: &Link,
    id: u64,
    reply: impl Future<Output = Reply>,
    ending: impl Future<Output = bool>,
) -> (Reply, Option<bool>) {
    let mut reply = std::pin::pin!(reply);
    tokio::select! {
        reply = &mut reply => (reply, None),
        is_interrupted = ending => {
            link.cancel(id);
            (reply.await, Some(is_interrupted))
        }
    }
}
