//! What a person sees of the rows: a progress bar, each failure as it comes, the results file, and a summary.

use std::collections::BTreeMap;
use std::io;
use std::iter::Peekable;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use clap::ArgMatches;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Map, Value, json};
use surefoot_core::error::Code;
use surefoot_core::program::Program;
use surefoot_core::settings::Settings;
use surefoot_rows::Row;
use surefoot_rows::batch::{Batch, Batches, OpenBatch};
use surefoot_rows::matching::MatchedRow;
use surefoot_rows::results::{Format, Line, Results};

use super::checked::CheckedRows;
use super::row_result::{RowResult, Status};
use super::schedule::{Observer, StopReason};
use crate::cli::call::Shell;
use crate::cli::output::{Exit, Failure, Output, note};

const STATUSES: [Status; 7] = {
    use Status::*;
    [Succeeded, Ready, Failed, Uncertain, Stopped, Running, NotRun]
};
/// Of the rows that need a look, so many are printed. The results file has all.
const MAX_ROWS_PRINTED: usize = 100;

pub struct Report<'a> {
    pub bar: ProgressLine,
    results: Results,
    path: PathBuf,
    program: &'a Program,
    notes: Vec<String>,
    ended: u64,
    counts: BTreeMap<Status, u64>,
    earlier: u64,
    unsuccessful: Vec<Value>,
    /// The lines to come of rows that this command leaves alone.
    others: Peekable<Box<dyn Iterator<Item = io::Result<MatchedRow>>>>,
    can_be_edited: bool,
    /// For the console's history. The rows go on without it if the home cannot keep it.
    kept: Option<OpenBatch>,
}

/// It is drawn only on a terminal. What is said through it is printed anywhere.
#[derive(Clone)]
pub struct ProgressLine(ProgressBar);

impl ProgressLine {
    fn new(total: u64) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} rows, {eta} left{msg}");
        let bar = ProgressBar::new(total).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(500));
        }
        Self(bar)
    }

    pub fn say(&self, text: &str) {
        self.0.suspend(|| note(text));
    }

    /// At least so many rows have ended.
    pub fn reach(&self, count: u64) {
        self.0.set_position(count.max(self.0.position()));
    }

    fn clear(&self) {
        self.0.finish_and_clear();
    }
}

impl<'a> Report<'a> {
    /// It makes the results file anew.
    pub fn new(
        shell: &Shell,
        matches: &ArgMatches,
        program: &'a Program,
        checked: &mut CheckedRows,
    ) -> Result<Self, Failure> {
        let can_be_edited = checked.can_be_edited();
        let CheckedRows { file, total, notes, matched } = checked;
        let is_dry = matches.get_flag("dry-run");
        let (path, format) = match matches.get_one::<(PathBuf, Format)>("results") {
            Some(given) => given.clone(),
            None => (usual_file(&shell.config.settings, file, &program.name, is_dry), Format::Separated(',')),
        };
        if path.canonicalize().is_ok_and(|results| file.canonicalize().is_ok_and(|rows| rows == results)) {
            return Err(Failure::Usage("--results names the file of rows itself. Name another.".into()));
        }
        let result_fields: Vec<String> = program.result["properties"]
            .as_object()
            .filter(|_| !is_dry)
            .into_iter()
            .flat_map(Map::keys)
            .cloned()
            .collect();
        let unwritable = || format!("cannot write {} (close it if it is open, or pass --results)", path.display());
        let output = shell.config.settings.output_folder();
        if path.starts_with(&output) {
            surefoot_host::create_output_folder(&output).with_context(unwritable)?;
        }
        let results = Results::create(&path, format, matched.note.layout.fields.clone(), result_fields.clone())
            .with_context(unwritable)?;
        let batch = Batch {
            project: shell.config.settings.project_key(),
            program: program.name.clone(),
            file: file.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            is_dry,
            total: *total,
            fields: matched.note.layout.fields.clone(),
            key_fields: matched.note.layout.key_fields.clone(),
            result_fields,
            ..Batch::default()
        };
        let kept = Batches::of(shell.home.path()).begin(batch).ok();
        let bar = ProgressLine::new(*total);
        let notes = notes.clone();
        let others: Box<dyn Iterator<Item = _>> = Box::new(matched.others.read()?);
        let others = others.peekable();
        let counts = BTreeMap::new();
        let unsuccessful = Vec::new();
        Ok(Self {
            bar,
            results,
            path,
            program,
            notes,
            ended: 0,
            counts,
            earlier: 0,
            unsuccessful,
            others,
            can_be_edited,
            kept,
        })
    }

    pub fn batch_id(&self) -> Option<&str> {
        self.kept.as_ref().map(|kept| kept.batch.id.as_str())
    }

    /// Prints the summary, with `more` in its JSON.
    pub fn finish(
        mut self,
        stop_reason: anyhow::Result<Option<StopReason>>,
        more: &[(&str, Value)],
        output: Output,
    ) -> Result<Exit, Failure> {
        self.bar.clear();
        let stop_reason = stop_reason.and_then(|stop_reason| Ok(self.write_others(u64::MAX).map(|()| stop_reason)?));
        if let Some(mut kept) = self.kept.take() {
            kept.batch.has_failed_too_often = matches!(stop_reason, Ok(Some(StopReason::Failures)));
            _ = kept.end();
        }
        let incomplete = || format!("{} is not complete. The same command does what is left", self.path.display());
        let (exit, text, mut json) = self.summary(stop_reason.with_context(incomplete)?);
        for (name, value) in more.iter() {
            json[name] = value.clone();
        }
        output.print(&text, &json)?;
        Ok(exit)
    }

    /// Writes those that come before the row with this number.
    fn write_others(&mut self, number: u64) -> io::Result<()> {
        while let Some(other) = self.others.next_if(|other| other.as_ref().map_or(true, |it| it.row.number < number)) {
            let other = other?;
            self.write(&other.row, &RowResult::of_earlier(&other, self.can_be_edited))?;
        }
        Ok(())
    }

    fn write(&mut self, row: &Row, RowResult { status, run, code, message, result, .. }: &RowResult) -> io::Result<()> {
        let line = Line {
            row: row.number,
            status: &name(*status),
            run: run.as_deref(),
            code: code.map(Code::as_str),
            message: message.as_deref(),
            key: &row.key,
            input: &self.program.redact_input(&row.input).0,
            result,
        };
        if let Some(kept) = &mut self.kept {
            _ = kept.rows.write(&line);
        }
        self.results.write(&line)
    }

    fn update_kept(&mut self, RowResult { status, run, is_earlier, .. }: &RowResult) {
        let Some(kept) = &mut self.kept else { return };
        let batch = &mut kept.batch;
        *batch.counts.entry(name(*status)).or_default() += 1;
        batch.earlier = self.earlier;
        if *status == Status::Uncertain && batch.uncertain_runs.len() < MAX_ROWS_PRINTED {
            batch.uncertain_runs.extend(run.clone());
        }
        // The rows that are not run now come by the thousand in a moment.
        if (!is_earlier && *status != Status::NotRun) || batch.counts.values().sum::<u64>().is_power_of_two() {
            _ = kept.save();
        }
    }

    fn count(&self, status: Status) -> u64 {
        self.counts.get(&status).copied().unwrap_or_default()
    }

    /// The worst that happened to any row decides.
    fn summary(&self, stop_reason: Option<StopReason>) -> (Exit, String, Value) {
        let total: u64 = self.counts.values().sum();
        let left = self.count(Status::Stopped) + self.count(Status::Running) + self.count(Status::NotRun);
        let (exit, status) = match (self.count(Status::Uncertain), self.count(Status::Failed), left) {
            (1.., _, _) => (Exit::Uncertain, "uncertain"),
            (_, 1.., _) => (Exit::Failed, "failed"),
            (_, _, 1..) => (Exit::NotFinished, "stopped"),
            _ => (Exit::Success, "succeeded"),
        };
        let part = |(status, count): (&Status, &u64)| match (status, self.earlier) {
            (Status::Succeeded, earlier @ 1..) => format!("{count} succeeded ({earlier} of them earlier)"),
            _ => format!("{count} {}", name(*status).replace('_', " ")),
        };
        let parts: Vec<String> = self.counts.iter().map(part).collect();
        let mut lines = vec![format!("{total} {}: {}", if total == 1 { "row" } else { "rows" }, parts.join(", "))];
        if stop_reason == Some(StopReason::Failures) {
            lines.push("It stopped after repeated failures. Fix their cause, or raise --max-failures.".into());
        }
        if exit == Exit::Uncertain {
            lines.push("An uncertain row is not sent again. Look on the site, then run `surefoot settle RUN done` or `not-done`.".into());
        }
        if left > 0 {
            lines.push("The same command does what is left.".into());
        }
        lines.push(format!("Results: {}", self.path.display()));
        let counts: Map<String, Value> =
            STATUSES.iter().map(|status| (name(*status), self.count(*status).into())).collect();
        let text = lines.join("\n");
        let json = json!({
            "status": status,
            "total": total,
            "counts": counts,
            "earlier": self.earlier,
            "stoppedBy": stop_reason,
            "troubles": self.unsuccessful,
            "results": self.path.to_string_lossy(),
            "text": text,
            "notes": self.notes,
        });
        (exit, text, json)
    }
}

impl Observer for Report<'_> {
    fn ended(&mut self, row: &Row, row_result: &RowResult) {
        self.ended += 1;
        self.bar.reach(self.ended);
        if row_result.is_earlier {
            self.bar.0.reset_eta();
        }
        if needs_a_look(row_result) && self.unsuccessful.len() < MAX_ROWS_PRINTED {
            let run = row_result.run.as_ref().map(|run| format!(" ({run})")).unwrap_or_default();
            let message = row_result.message.as_deref().unwrap_or_default();
            self.bar.say(&format!("row {} {}{run}: {message}", row.number, name(row_result.status)));
        }
    }

    fn record(&mut self, row: &Row, row_result: &RowResult) -> io::Result<()> {
        let RowResult { status, run, code, message, .. } = row_result;
        *self.counts.entry(*status).or_default() += 1;
        self.earlier += u64::from(row_result.is_earlier && *status == Status::Succeeded);
        if needs_a_look(row_result) && self.unsuccessful.len() < MAX_ROWS_PRINTED {
            self.unsuccessful
                .push(json!({ "row": row.number, "status": status, "run": run, "code": code, "message": message }));
        }
        if let bad @ 1.. = self.count(Status::Failed) + self.count(Status::Uncertain) {
            self.bar.0.set_message(format!(", {bad} failed or uncertain"));
        }
        self.write_others(row.number)?;
        self.write(row, row_result)?;
        self.update_kept(row_result);
        Ok(())
    }
}

fn usual_file(settings: &Settings, rows: &Path, program: &str, is_dry: bool) -> PathBuf {
    let stem = rows.file_stem().filter(|stem| *stem != "-").map_or("stdin".into(), |stem| stem.to_string_lossy());
    settings.output_folder().join(format!("{stem}.{program}.{}.csv", if is_dry { "dry-run" } else { "results" }))
}

fn needs_a_look(row_result: &RowResult) -> bool {
    !matches!(row_result.status, Status::Succeeded | Status::Ready | Status::NotRun)
}

fn name(status: Status) -> String {
    json!(status).as_str().unwrap_or_default().to_owned()
}
