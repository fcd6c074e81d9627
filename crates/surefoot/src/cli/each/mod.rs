//! `surefoot run NAME --each FILE`: checks every row, then runs those that are left.

pub mod flags;
mod on_host;
mod report;
mod schedule;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use clap::ArgMatches;
use serde_json::{Map, Value, json};
use surefoot_core::encode::Encoder;
use surefoot_core::program::Program;
use surefoot_core::program::order::Order;
use surefoot_core::receipt::{Outcome, Reply};
use surefoot_core::settings::Settings;
use surefoot_rows::results::{Format, Results};
use surefoot_rows::{Contract, Rejection, Row, Rows, Veil};

use self::on_host::OnHost;
use self::report::{Bar, Report};
use self::schedule::{Brakes, Runner};
use super::call::{Shell, output_folder};
use super::output::{Exit, Failure, Output, note};
use super::programs;
use crate::link::Link;
use crate::platform;

/// A run's key has room for this and for the row's own part.
const MAX_PREFIX_BYTES: usize = 140;

/// `shared` is `--input`: values for every row.
pub async fn run(shell: Shell, matches: &ArgMatches, name: &str, shared: Map<String, Value>) -> Result<Exit, Failure> {
    let file = matches.get_one::<PathBuf>("each").cloned().unwrap_or_default();
    let (link, output) = (shell.link(), shell.output);
    let (is_dry, is_check) = (matches.get_flag("dry-run"), matches.get_flag("check"));
    let prefix = match matches.get_one::<String>("key") {
        None => "row:".to_owned(),
        Some(key) if (1..=MAX_PREFIX_BYTES).contains(&key.len()) => format!("{key}:row:"),
        Some(_) => return Err(Failure::Usage(format!("with --each, --key is 1 to {MAX_PREFIX_BYTES} bytes long."))),
    };
    let program = match program(&link, name, is_dry || is_check).await {
        Ok(program) => program,
        Err(reply) => return Ok(programs::print(&link, *reply, output).await?),
    };
    if program.input.is_null() {
        return Err(Failure::Usage(format!("{name} takes no input, so a row has nothing to give it.")));
    }

    let options = flags::options(matches);
    let problems_of =
        |input: &Value| program.accept(input.as_object().cloned().unwrap_or_default()).err().unwrap_or_default();
    let veil = |input: &Map<String, Value>| program.veil(input).0;
    let contract = Contract { schema: &program.input, shared: &shared, problems_of: &problems_of, veil: &veil };
    let rows = match surefoot_rows::check(&file, &options, &contract) {
        Ok(rows) => rows,
        Err(rejection) => return Ok(reject(&rejection, output)?),
    };
    rows.notes.iter().for_each(|text| note(&format!("{}: {text}", file.display())));
    if is_check {
        return match print_rows(rows, &veil, output) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(Exit::Success),
        };
    }

    let (path, format) = match matches.get_one::<(PathBuf, Format)>("results") {
        Some(given) => given.clone(),
        None => (usual_results_file(&shell.config.settings, &file, name, is_dry), Format::Separated(',')),
    };
    if path.canonicalize().is_ok_and(|results| file.canonicalize().is_ok_and(|rows| rows == results)) {
        return Err(Failure::Usage("--results names the file of rows itself. Name another.".into()));
    }
    let result_fields = program.result["properties"].as_object().filter(|_| !is_dry).into_iter().flat_map(Map::keys);
    let unwritable = || format!("cannot write {} (close it if it is open, or pass --results)", path.display());
    let results = Results::create(&path, format, rows.fields.clone(), result_fields.cloned().collect())
        .with_context(unwritable)?;

    let (bar, notes) = (Bar::new(rows.total), rows.notes.clone());
    let runner =
        OnHost { link: &link, program: name, is_dry, can_be_edited: !options.key_columns.is_empty(), bar: bar.clone() };
    let mut report = Report::new(bar.clone(), results, &veil);
    let keyed = rows.map(|row| row.map(|row| Row { key: format!("{prefix}{}", row.key), ..row }));
    let cut = drive(keyed, &runner, matches, &bar, &mut report).await;
    bar.clear();
    link.close().await;
    let cut = cut.with_context(|| format!("{} is not complete. The same command does what is left", path.display()))?;
    let (exit, text, mut json) = report.sum(cut, &path);
    json["notes"] = notes.into();
    output.print(&text, &json)?;
    Ok(exit)
}

/// The error is the reply to print.
async fn program(link: &Link, name: &str, may_be_disabled: bool) -> Result<Program, Box<Reply>> {
    let reply = link.order(Order::Show { program: name.into() }).await;
    let Some(shown) = reply.receipt.evidence.get("program") else { return Err(reply.into()) };
    let refuse = |code: &str, message: String| Box::new(Reply::error("run", Outcome::Refused, code, message));
    if shown["enabled"] != true && !may_be_disabled {
        let advice = format!("Read it, and run `surefoot program enable {name}`.");
        return Err(refuse("not_enabled", format!("program {name} is not enabled as it is now. {advice}")));
    }
    Program::parse(name, shown["source"].as_str().unwrap_or_default())
        .map_err(|_| refuse("invalid_program", format!("program {name} needs a newer surefoot than this command.")))
}

/// The first Ctrl-C lets the running rows end, and the second stops them.
async fn drive(
    rows: impl Iterator<Item = io::Result<Row>>,
    runner: &impl Runner,
    matches: &ArgMatches,
    bar: &Bar,
    report: &mut Report<'_>,
) -> anyhow::Result<Option<schedule::Cut>> {
    let (brakes, first) = (Brakes::default(), platform::interruption()?);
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
        cut = schedule::run_all(rows, runner, flags::pace(matches), &brakes, report) => Ok(cut?),
        braked = brake => braked.map_err(Into::into).and(Err(anyhow!("it was interrupted three times"))),
    }
}

fn usual_results_file(settings: &Settings, rows: &Path, program: &str, is_dry: bool) -> PathBuf {
    let folder = output_folder(settings);
    let stem = rows.file_stem().filter(|stem| *stem != "-").map_or("stdin".into(), |stem| stem.to_string_lossy());
    folder.join(format!("{stem}.{program}.{}.csv", if is_dry { "dry-run" } else { "results" }))
}

fn reject(rejection: &Rejection, output: Output) -> io::Result<Exit> {
    let text = format!("{rejection}\nNo row was run.");
    if output.is_json {
        let summary = text.lines().next();
        let Rejection { file, sheet, problems, count } = rejection;
        let json = json!({
            "outcome": Outcome::Refused, "code": "invalid_input", "summary": summary,
            "file": file, "sheet": sheet, "problems": problems, "problemCount": count, "text": text,
        });
        output.print(&text, &json)?;
    } else {
        note(&text);
    }
    Ok(Exit::Refused)
}

/// One at a time, also as JSON, since there may be a million.
fn print_rows(rows: Rows, veil: Veil<'_>, output: Output) -> io::Result<()> {
    let (mut out, encoder, total) = (io::BufWriter::new(io::stdout().lock()), Encoder::default(), rows.total);
    if output.is_json {
        write!(out, r#"{{"total":{total},"notes":{},"rows":["#, encoder.json(&json!(rows.notes)))?;
    }
    for (index, row) in rows.enumerate() {
        let Row { number, input, .. } = row?;
        let (input, comma) = (encoder.json(&veil(&input).into()), if index == 0 { "" } else { "," });
        match output.is_json {
            true => write!(out, r#"{comma}{{"row":{number},"input":{input}}}"#)?,
            false => writeln!(out, "row {number}: {input}")?,
        }
    }
    writeln!(out, "{}", if output.is_json { "]}" } else { "No problem was found, and no row was run." })?;
    out.flush()
}
