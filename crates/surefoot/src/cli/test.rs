//! `surefoot test`: runs programs as tests, one after another, and reports on them.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Context;
use clap::{Arg, ArgMatches, Command, value_parser};
use serde_json::{Map, Value, json};
use surefoot_core::admin::AdminCommand;
use surefoot_core::error::Code;
use surefoot_core::receipt::Outcome;
use surefoot_core::status::RunStatus;
use surefoot_host::Reply;

use super::call::{Shell, receipt_json};
use super::grammar::with_settings;
use super::junit;
use super::output::{Exit, Failure};
use super::run::{follow, input, input_flag};
use crate::link::Link;

const EXAMPLES: &str = "Examples:
  surefoot test
  surefoot test checkout --base-url http://localhost:4173 --junit results.xml";

pub struct Tested {
    pub name: String,
    pub status: Status,
    pub reply: Reply,
    pub took: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Passed,
    Failed,
    /// Its site is not on this machine, and nobody named it.
    Skipped,
}

pub fn command() -> Command {
    let about = "Run programs as tests of an application on this machine, each in a new profile.";
    Command::new("test").about(about).defer(complete)
}

fn complete(command: Command) -> Command {
    let test = command.after_help(EXAMPLES).args([
        Arg::new("names").value_name("NAME").num_args(0..).help("Default: all of the project's programs"),
        Arg::new("base-url").long("base-url").value_name("URL").help("Takes the place of each program's first origin"),
        Arg::new("junit")
            .long("junit")
            .value_name("FILE")
            .value_parser(value_parser!(PathBuf))
            .help("Write the results as JUnit XML"),
        input_flag(),
    ]);
    with_settings(test)
}

pub async fn run(shell: Shell, matches: &ArgMatches) -> Result<Exit, Failure> {
    let input = input(matches)?;
    let named: Vec<String> = matches.get_many("names").unwrap_or_default().cloned().collect();
    let is_chosen = !named.is_empty();
    let link = shell.link();
    let names = if is_chosen { named } else { all_of_project(&link, &shell.config.settings.workspace).await? };

    let mut all = Vec::new();
    for name in names {
        let began = Instant::now();
        let reply = test_one(&link, &name, &input, matches.get_one("base-url")).await?;
        let status = match (reply.receipt.outcome, reply.receipt.code) {
            (Outcome::Verified | Outcome::Delivered, _) => Status::Passed,
            (Outcome::Refused, Some(Code::InvalidArguments)) => return Err(Failure::Usage(reply.receipt.summary)),
            (Outcome::Refused, Some(Code::NotAllowed)) if !is_chosen => Status::Skipped,
            _ => Status::Failed,
        };
        let is_interrupted = reply.receipt.code == Some(Code::Cancelled);
        let tested = Tested { name, status, reply, took: began.elapsed() };
        if !shell.output.is_json {
            shell.output.print(&tested.text(), &Value::Null)?;
        }
        all.push(tested);
        if is_interrupted {
            break;
        }
    }
    link.acknowledge();
    link.close().await;

    if let Some(path) = matches.get_one::<PathBuf>("junit") {
        junit::write(path, &all).with_context(|| format!("cannot write {}", path.display()))?;
    }
    let [passed, failed, skipped] =
        [Status::Passed, Status::Failed, Status::Skipped].map(|status| status.count_in(&all));
    let tests = all.iter().map(Tested::json).collect::<anyhow::Result<Vec<_>>>()?;
    let text = format!("{passed} passed, {failed} failed, {skipped} skipped");
    shell.output.print(
        &text,
        &json!({ "passed": passed, "failed": failed, "skipped": skipped, "tests": tests, "text": text }),
    )?;
    // A run of no test must not pass for a good one.
    Ok(if failed == 0 && passed > 0 { Exit::Success } else { Exit::Failed })
}

async fn all_of_project(link: &Link, workspace: &Path) -> Result<Vec<String>, Failure> {
    let listed = link.admin(AdminCommand::List).await;
    let programs = listed.receipt.evidence.programs.with_context(|| listed.receipt.summary.clone())?;
    let own = programs
        .into_iter()
        .filter(|program| Path::new(&program.path).starts_with(workspace.join(".surefoot/programs")));
    let names: Vec<String> = own.map(|program| program.name).collect();
    if names.is_empty() {
        return Err(Failure::Usage("this project has no programs. Write one as .surefoot/programs/NAME.yaml.".into()));
    }
    Ok(names)
}

async fn test_one(
    link: &Link,
    name: &str,
    input: &Map<String, Value>,
    base_url: Option<&String>,
) -> Result<Reply, Failure> {
    let arguments = json!({ "action": "test", "program": name, "input": input, "baseUrl": base_url });
    let reply = follow(link, link.call("run", arguments.as_object().cloned().unwrap_or_default()), None).await?;
    if reply.receipt.evidence.run.as_ref().is_none_or(|run| run.status() != RunStatus::Waiting) {
        return Ok(reply);
    }
    // Nobody is there to answer, and the reply says what was asked.
    link.stop_run(reply.clone(), |_| {}).await;
    Ok(reply)
}

impl Status {
    pub fn count_in(self, all: &[Tested]) -> usize {
        all.iter().filter(|tested| tested.status == self).count()
    }

    fn as_str(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
        }
    }
}

impl Tested {
    fn text(&self) -> String {
        let head = format!("{} {} ({:.1} s)", self.status.as_str(), self.name, self.took.as_secs_f64());
        let body = super::advice::for_shell(self.reply.clone()).body();
        let details = body.lines().map(|line| format!("\n  {line}")).collect::<String>();
        if self.status == Status::Passed { head } else { head + &details }
    }

    fn json(&self) -> anyhow::Result<Value> {
        let receipt = receipt_json(&self.reply.receipt)?;
        Ok(
            json!({ "name": self.name, "status": self.status.as_str(), "seconds": self.took.as_secs_f64(), "receipt": receipt }),
        )
    }
}
