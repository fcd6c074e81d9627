//! What comes before any row runs: finding the program, and checking the whole file against it.

use std::io::{self, Write};
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::PathBuf;

use clap::ArgMatches;
use serde_json::{Map, Value, json};
use surefoot_core::admin::AdminCommand;
use surefoot_core::encode::Encoder;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::program::Program;
use surefoot_core::receipt::Outcome;
use surefoot_host::{Reply, catalog};
use surefoot_rows::{InputContract, InvalidFile, RedactInput, Row, Rows};

use super::flags;
use crate::cli::output::{Exit, Failure, Output, note};
use crate::cli::{programs, run};
use crate::link::Link;

/// A run's key has room for this and for the row's own part.
const MAX_PREFIX_BYTES: usize = 140;

pub struct CheckedRows {
    pub file: PathBuf,
    pub rows: Rows,
    prefix: String,
}

impl CheckedRows {
    /// From the first on, each with its run's key.
    pub fn keyed(&mut self) -> io::Result<impl Iterator<Item = io::Result<Row>>> {
        let Self { rows, prefix, .. } = self;
        rows.rewind()?;
        Ok(rows.map(move |row| row.map(|row| Row { key: format!("{prefix}{}", row.key), ..row })))
    }
}

/// Gives the program, its hash and the rows. `Break` if the command has said all that it has to.
pub async fn check(
    link: &Link,
    matches: &ArgMatches,
    may_be_disabled: bool,
    output: Output,
) -> Result<ControlFlow<Exit, (Program, String, CheckedRows)>, Failure> {
    let (name, shared) = run::name_and_input(matches)?;
    let is_check = matches.get_flag("check");
    let file = matches.get_one::<PathBuf>("each").cloned().unwrap_or_default();
    let prefix = match matches.get_one::<String>("key") {
        None => "row:".to_owned(),
        Some(key) if (1..=MAX_PREFIX_BYTES).contains(&key.len()) => format!("{key}:row:"),
        Some(_) => return Err(Failure::Usage(format!("with --each, --key is 1 to {MAX_PREFIX_BYTES} bytes long."))),
    };
    let (program, hash) = match program(link, &name, may_be_disabled || is_check).await {
        Ok(found) => found,
        Err(reply) => return Ok(Break(programs::print(link, *reply, output).await?)),
    };
    if program.input.is_null() {
        return Err(Failure::Usage(format!("{name} takes no input, so a row has nothing to give it.")));
    }

    let validate =
        |input: &Value| program.accept(input.as_object().cloned().unwrap_or_default()).err().unwrap_or_default();
    let redact_input = |input: &Map<String, Value>| program.redact_input(input).0;
    let for_key = |input: &Map<String, Value>| program.without_passwords(input);
    let contract = InputContract { schema: &program.input, shared: &shared, validate: &validate, redact: &for_key };
    let rows = match surefoot_rows::check(&file, &flags::options(matches), &contract) {
        Ok(rows) => rows,
        Err(invalid) => return Ok(Break(reject(&invalid, output)?)),
    };
    for text in &rows.notes {
        note(&format!("{}: {text}", file.display()));
    }
    if is_check {
        return match print_rows(rows, &redact_input, output) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(Break(Exit::Success)),
        };
    }
    Ok(Continue((program, hash, CheckedRows { file, rows, prefix })))
}

/// With its hash. The error is the reply to print.
async fn program(link: &Link, name: &str, may_be_disabled: bool) -> Result<(Program, String), Box<Reply>> {
    let reply = link.admin(AdminCommand::Show { program: name.into() }).await;
    let Some(shown) = reply.receipt.evidence.program.clone() else { return Err(reply.into()) };
    let refuse = |code, message: String| Box::new(Reply::of_error("run", &ToolError::refused(code, message)));
    if !shown.enabled && !may_be_disabled {
        let advice = format!("Read it, and run `surefoot program enable {name}`.");
        return Err(refuse(Code::NotEnabled, format!("program {name} is not enabled as it is now. {advice}")));
    }
    let program = Program::parse(name, &shown.source.unwrap_or_default(), catalog::all()).map_err(|_| {
        refuse(Code::InvalidProgram, format!("program {name} needs a newer surefoot than this command."))
    })?;
    Ok((program, shown.details.map(|details| details.hash).unwrap_or_default()))
}

fn reject(invalid: &InvalidFile, output: Output) -> io::Result<Exit> {
    let text = format!("{invalid}\nNo row was run.");
    if output.is_json {
        let summary = invalid.headline();
        let InvalidFile { file, sheet, errors, count } = invalid;
        let json = json!({
            "outcome": Outcome::Refused, "code": Code::InvalidInput, "summary": summary,
            "file": file, "sheet": sheet, "problems": errors, "problemCount": count, "text": text,
        });
        output.print(&text, &json)?;
    } else {
        note(&text);
    }
    Ok(Exit::Refused)
}

/// One at a time, also as JSON, since there may be a million.
fn print_rows(rows: Rows, redact_input: RedactInput<'_>, output: Output) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    let encoder = Encoder::default();
    let total = rows.total;
    if output.is_json {
        write!(out, r#"{{"total":{total},"notes":{},"rows":["#, encoder.json(&json!(rows.notes)))?;
    }
    for (index, row) in rows.enumerate() {
        let Row { number, input, .. } = row?;
        let input = encoder.json(&redact_input(&input).into());
        let comma = if index == 0 { "" } else { "," };
        match output.is_json {
            true => write!(out, r#"{comma}{{"row":{number},"input":{input}}}"#)?,
            false => writeln!(out, "row {number}: {input}")?,
        }
    }
    writeln!(out, "{}", if output.is_json { "]}" } else { "No problem was found, and no row was run." })?;
    out.flush()
}
