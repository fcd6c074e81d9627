//! What comes before any row runs: finding the program, and checking the whole file against it.

use std::io::{self, Write};
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use clap::ArgMatches;
use serde_json::{Map, Value, json};
use surefoot_core::admin::AdminCommand;
use surefoot_core::encode::Encoder;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::program::Program;
use surefoot_core::program::rows::{KnownRow, Layout};
use surefoot_core::receipt::Outcome;
use surefoot_host::{Reply, catalog};
use surefoot_rows::batch::Batches;
use surefoot_rows::matching::{Context, History, Matched, MatchedRow, match_rows};
use surefoot_rows::{InputContract, InvalidFile, RedactInput, Row};

use super::memory::Memory;
use super::{attachments, flags, for_console};
use crate::cli::call::Shell;
use crate::cli::output::{Exit, Failure, Output, note};
use crate::cli::{programs, run};
use crate::link::Link;

/// A run's key has room for this and for the row's own part.
const MAX_PREFIX_BYTES: usize = 140;
/// Of the home's batches, so many are searched for one that is still running.
const MAX_RECENT_BATCHES: usize = 500;

pub struct CheckedRows {
    pub file: PathBuf,
    pub total: u64,
    /// What was guessed, ignored or found, for a person to see.
    pub notes: Vec<String>,
    pub matched: Matched,
}

/// Where rows are run, if that is not this machine.
pub trait Fleet {
    /// Brings what is known of its rows up to date, also in the journal.
    async fn update(&mut self, memory: Memory<'_>, page: &mut [KnownRow]) -> Result<(), ToolError>;

    /// Of the batches that those rows are in.
    fn open_batches(&self) -> Vec<String>;
}

pub struct NoFleet;

impl Fleet for NoFleet {
    async fn update(&mut self, _: Memory<'_>, _: &mut [KnownRow]) -> Result<(), ToolError> {
        Ok(())
    }

    fn open_batches(&self) -> Vec<String> {
        Vec::new()
    }
}

impl CheckedRows {
    /// The keys come from some columns, so the others may have changed since a row last ran.
    pub fn can_be_edited(&self) -> bool {
        let Layout { key_fields, other_keys, .. } = &self.matched.note.layout;
        !key_fields.is_empty() || !other_keys.is_empty()
    }
}

/// Gives the program, its hash and the rows. `Break` if the command has said all that it has to.
pub async fn check(
    shell: &Shell,
    link: &Link,
    matches: &ArgMatches,
    fleet: &mut impl Fleet,
) -> Result<ControlFlow<Exit, (Program, String, CheckedRows)>, Failure> {
    let output = shell.output;
    let (is_dry, is_fleet) = (matches.get_flag("dry-run"), matches.get_flag("fleet"));
    let (name, shared) = run::name_and_input(matches)?;
    let is_check = matches.get_flag("check");
    let file = matches.get_one::<PathBuf>("each").cloned().unwrap_or_default();
    let prefix = match matches.get_one::<String>("key") {
        None => "row:".to_owned(),
        Some(key) if (1..=MAX_PREFIX_BYTES).contains(&key.len()) => format!("{key}:row:"),
        Some(_) => {
            return Err(Failure::Usage(format!("with --each, --key must be 1 to {MAX_PREFIX_BYTES} bytes long.")));
        }
    };
    // In a fleet, it is the workers that must have it enabled.
    let (program, hash) = match program(link, &name, is_dry || is_fleet || is_check).await {
        Ok(found) => found,
        Err(reply) => return Ok(Break(programs::print(link, *reply, output).await?)),
    };
    if program.input.is_null() {
        return Err(Failure::Usage(format!(
            "{name} takes no input, so it cannot use a row. Give it an input, or leave --each out."
        )));
    }
    if !is_check && !is_dry && was_edited_while_running(shell, &name, &file) {
        let message = format!(
            "{} has changed while another command is running its rows, so a corrected row could be sent twice. Stop that command or let it end, and then run this again.",
            file.display()
        );
        let refusal = Reply::of_error("run", &ToolError::refused(Code::Unsettled, message));
        return Ok(Break(programs::print(link, refusal, output).await?));
    }

    let validate =
        |input: &Value| program.accept(input.as_object().cloned().unwrap_or_default()).err().unwrap_or_default();
    let for_key = |input: &Map<String, Value>| program.without_passwords(input);
    let contract = InputContract { schema: &program.input, shared: &shared, validate: &validate, redact: &for_key };
    let mut rows = match surefoot_rows::check(&file, &flags::options(matches), &contract) {
        Ok(rows) => rows,
        Err(invalid) => return Ok(Break(reject(&invalid, output)?)),
    };

    let memory = Memory { link, program: &program.name };
    let mut history = History::new(&prefix)?;
    let add = async |mut page: Vec<KnownRow>| {
        fleet.update(memory, &mut page).await?;
        Ok(page.iter().try_for_each(|known| history.add(known))?)
    };
    memory.read(&prefix, add).await?;
    let answers = ["same-rows", "new-rows"].map(|flag| matches.get_many(flag).map(surefoot_rows::Selection::from_iter));
    let [same_rows, new_rows] = answers.each_ref().map(Option::as_ref);
    let context =
        Context { program: &program, shared: &shared, same_rows, new_rows, open_batches: &fleet.open_batches() };
    let mut invalid = InvalidFile::new(&file);
    let mut matched = match_rows(&mut rows, history, &context, &mut invalid)?;
    memory.note(matched.answers.read()?).await?;
    // A worker has files of its own.
    if !is_fleet {
        check_attachments(shell, &program, &mut matched, &mut invalid)?;
    }
    if invalid.count > 0 {
        return Ok(Break(reject(&invalid, output)?));
    }
    if !is_check && !is_dry {
        memory.note(matched.findings.read()?).await?;
    }

    let mut notes = rows.notes;
    if matched.found > 0 {
        let advice = "To send rows again on purpose, name a new batch with --key.";
        notes.push(format!(
            "rows that were sent before the command or the program changed: {}. {advice}",
            matched.found
        ));
    }
    let mut checked = CheckedRows { file, total: rows.total, notes, matched };
    for text in &checked.notes {
        note(&format!("{}: {text}", checked.file.display()));
    }
    if is_check {
        let most = if for_console::is_on(matches) { for_console::MAX_ROWS_SHOWN } else { usize::MAX };
        let shown = |input: &Map<String, Value>| {
            let with_defaults = program.accept(input.clone());
            program.redact_input(with_defaults.as_ref().unwrap_or(input)).0
        };
        return match print_rows(&mut checked, &shown, most, output) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(Break(Exit::Success)),
        };
    }
    Ok(Continue((program, hash, checked)))
}

/// The journal cannot tell of a row that the other command has yet to start.
fn was_edited_while_running(shell: &Shell, program: &str, file: &Path) -> bool {
    let saved = file.metadata().and_then(|metadata| metadata.modified()).ok();
    let Some(saved) = saved.and_then(|time| time.duration_since(UNIX_EPOCH).ok()) else { return false };
    let project = shell.config.settings.project_key();
    Batches::of(shell.home.path()).all().take(MAX_RECENT_BATCHES).any(|batch| {
        (batch.is_running && !batch.is_dry && u128::from(batch.began.unsigned_abs()) < saved.as_millis())
            && (batch.project == project && batch.program == program)
            && file.file_name().is_some_and(|name| name.to_string_lossy() == batch.file)
    })
}

/// A row that has been sent no longer needs its files.
fn check_attachments(
    shell: &Shell,
    program: &Program,
    matched: &mut Matched,
    invalid: &mut InvalidFile,
) -> io::Result<()> {
    for row in matched.rows.read()? {
        let MatchedRow { row, earlier: None } = row? else { continue };
        for path in attachments::paths(program, &row.input) {
            if let Err(error) = surefoot_host::check_upload(&path, &shell.config.settings, shell.home.path()) {
                invalid.add(surefoot_rows::Error::at(row.number, error.message));
            }
        }
    }
    Ok(())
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
fn print_rows(checked: &mut CheckedRows, redact_input: RedactInput<'_>, most: usize, output: Output) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    let encoder = Encoder::default();
    let total = checked.total;
    if output.is_json {
        write!(out, r#"{{"total":{total},"notes":{},"rows":["#, encoder.json(&json!(checked.notes)))?;
    }
    for (index, row) in checked.matched.rows.read()?.take(most).enumerate() {
        let MatchedRow { row: Row { number, input, .. }, earlier } = row?;
        let run = earlier.and_then(|earlier| Some(earlier.known.last_run()?.id.clone()));
        let run = run.map(|run| match output.is_json {
            true => format!(r#","earlier":{}"#, encoder.json(&run.into())),
            false => format!(" (earlier: {})", encoder.inline(&run)),
        });
        let run = run.unwrap_or_default();
        let input = encoder.json(&redact_input(&input).into());
        let comma = if index == 0 { "" } else { "," };
        match output.is_json {
            true => write!(out, r#"{comma}{{"row":{number},"input":{input}{run}}}"#)?,
            false => writeln!(out, "row {number}: {input}{run}")?,
        }
    }
    writeln!(out, "{}", if output.is_json { "]}" } else { "No problem was found, and no row was run." })?;
    out.flush()
}
