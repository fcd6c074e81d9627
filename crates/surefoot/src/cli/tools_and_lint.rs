//! `surefoot tools` and `surefoot lint`. The host reads the page; the files are the shell user's, so they are handled here.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::{Arg, ArgMatches, Command, ValueHint, value_parser};
use serde_json::{Map, Value, json};
use surefoot_core::contract::{self, Change};
use surefoot_core::declared_tools::DeclaredTool;
use surefoot_core::encode::Encoder;
use surefoot_core::error::Code;
use surefoot_core::lint::{Finding, Report, counted, sarif};
use surefoot_core::receipt::{Outcome, ToolEntry};

use super::call::{self, Printout, Shell};
use super::output::{Exit, Failure, note};
use crate::config::file;
use crate::wire::VERSION;

const MAX_SAVED_BYTES: u64 = 64 << 20;

/// Adds the flags that name files.
pub fn with_files(command: Command) -> Command {
    let file = |name: &'static str, help: &'static str| {
        let flag = Arg::new(name).long(name).value_name("FILE").help(help);
        flag.value_parser(value_parser!(PathBuf)).value_hint(ValueHint::FilePath)
    };
    match command.get_name() {
        "tools" => command.args([
            file("save", "Write the tools to this file, unless --against finds a breaking change."),
            file("against", "Compare with a saved file, and fail on a change that would break an agent's calls."),
        ]),
        "lint" => command.arg(file("sarif", "Also write the findings as SARIF 2.1.0; - prints only that.")),
        _ => command,
    }
}

pub async fn tools(shell: Shell, arguments: Map<String, Value>, matches: &ArgMatches) -> Result<Exit, Failure> {
    let [save, against] = ["save", "against"].map(|name| matches.get_one::<PathBuf>(name));
    let saved = against.map(|path| load(path)).transpose().map_err(|error| Failure::Usage(format!("{error:#}")))?;
    let has_url = arguments.contains_key("url");
    let finish = |printout: &mut Printout| {
        let Some(listing) = printout.receipt.evidence.tools.clone() else { return Ok(()) };
        let whole = |entry| if let ToolEntry::Whole(tool) = entry { Some(*tool) } else { None };
        let tools: Vec<DeclaredTool> = listing
            .into_iter()
            .map(whole)
            .collect::<Option<_>>()
            .context("the host's list of tools cannot be read. Run `surefoot host stop`, and try again")?;
        let mut lines = match &saved {
            Some(saved) => compare(saved, &tools, printout),
            None => tools.iter().map(DeclaredTool::describe).collect(),
        };
        match save.filter(|_| !printout.receipt.outcome.is_error()) {
            // An empty list is never saved: a broken page would overwrite the baseline, and every later comparison
            // would pass.
            Some(_) if tools.is_empty() => fail(printout, Code::NotFound, "nothing was saved"),
            Some(path) => {
                write(path, &contract::to_file(&tools))?;
                lines.push(format!("Saved to {}", path.display()));
            }
            None => {}
        }
        if tools.is_empty() {
            lines.push("`surefoot lint` says why a page has no tools.".into());
        } else if saved.is_none() && save.is_none() {
            let first = if has_url { "surefoot open URL && " } else { "" };
            lines.push(format!("To call one: {first}surefoot page-tool NAME '{{\"argument\":\"value\"}}'"));
        }
        printout.text = [vec![printout.receipt.headline()], lines].concat().join("\n");
        Ok(())
    };
    Ok(call::run_with(shell, "site_tools", arguments, finish).await?)
}

fn compare(saved: &[DeclaredTool], tools: &[DeclaredTool], printout: &mut Printout) -> Vec<String> {
    let changes = contract::compare(saved, tools);
    let mut lines = Vec::new();
    for (heading, changes) in [("Breaking:", &changes.breaking), ("Harmless:", &changes.harmless)] {
        lines.extend((!changes.is_empty()).then(|| heading.to_owned()));
        lines.extend(changes.iter().map(Change::describe));
    }
    match changes.breaking.len() {
        0 if lines.is_empty() => printout.receipt.summary += ": no change",
        0 => printout.receipt.summary += ": no breaking change",
        count => fail(printout, Code::BreakingChange, &counted(count, "breaking change")),
    }
    printout.receipt.evidence.values.insert("changes".into(), json!(changes));
    lines
}

fn fail(printout: &mut Printout, code: Code, cause: &str) {
    let receipt = &mut printout.receipt;
    receipt.outcome = Outcome::Failed;
    receipt.code = Some(code);
    receipt.summary += &format!(": {cause}");
}

pub async fn lint(mut shell: Shell, arguments: Map<String, Value>, matches: &ArgMatches) -> Result<Exit, Failure> {
    let target = matches.get_one::<PathBuf>("sarif");
    let is_printed = target.is_some_and(|path| path == Path::new("-"));
    shell.output.is_json &= !is_printed;
    let finish = |printout: &mut Printout| {
        let evidence = &printout.receipt.evidence;
        let Some(findings) = evidence.findings.clone() else {
            // Whoever reads standard output expects SARIF or nothing.
            if is_printed {
                note(&std::mem::take(&mut printout.text));
            }
            return Ok(());
        };
        let report = Report {
            errors: evidence.errors.unwrap_or_default(),
            warnings: evidence.warnings.unwrap_or_default(),
            findings,
        };
        let mut lines = vec![printout.receipt.headline()];
        lines.extend(report.findings.iter().map(Finding::describe));
        lines.extend((report.omitted() > 0).then(|| format!("- and {} more", report.omitted())));
        printout.text = lines.join("\n");
        let log = || sarif::log(&report, printout.receipt.url.as_deref().unwrap_or_default(), VERSION);
        match target {
            Some(_) if is_printed => printout.text = pretty(&log()),
            Some(path) => write(path, &log())?,
            None => {}
        }
        Ok(())
    };
    Ok(call::run_with(shell, "site_lint", arguments, finish).await?)
}

fn load(path: &Path) -> Result<Vec<DeclaredTool>> {
    let read = || {
        let text = file::load(path, MAX_SAVED_BYTES)?.context("there is no such file")?;
        contract::from_file(&text).map_err(|why| anyhow!(why))
    };
    let advice = "`surefoot tools URL --save FILE` writes one";
    read().map_err(|error| {
        anyhow!("cannot compare with {}: {}. {advice}.", path.display(), error.to_string().trim_end_matches('.'))
    })
}

/// Leaves the old content or the new, whenever the process dies.
fn write(path: &Path, json: &Value) -> Result<()> {
    let write = || {
        let text = pretty(json);
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        // A device or a pipe cannot be replaced.
        if path.exists() && !path.is_file() {
            return std::fs::write(&path, text);
        }
        path.parent().map(std::fs::create_dir_all).transpose()?;
        let draft = path.with_added_extension(format!("{}.part", std::process::id()));
        std::fs::write(&draft, text)
            .and_then(|()| std::fs::rename(&draft, &path))
            .inspect_err(|_| _ = std::fs::remove_file(&draft))
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// One value a line. The encoder's escapes are JSON's too, so a page can hide nothing from the reader of a diff.
fn pretty(json: &Value) -> String {
    let block = Encoder::default().block(&format!("{json:#}"));
    block.lines().map(|line| format!("{}\n", line.strip_prefix("> ").unwrap_or(line))).collect()
}
