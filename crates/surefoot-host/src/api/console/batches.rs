//! The files of rows that have been run. A row that a person has settled since is shown as they found it.

use std::collections::HashMap;
use std::io;

use surefoot_core::error::{Code, ToolError};
use surefoot_core::status::RunStatus;
use surefoot_rows::batch::{Batch, BatchRow, Batches};
use surefoot_rows::results::{Format, Results};

use super::messages::BatchPage;
use crate::state::State;
use crate::support::ids::number_in;

const MAX_LISTED: usize = 100;
const PAGE_SIZE: usize = 200;
/// After so many rows a search gives what it has, and says where to go on.
const MAX_SEARCHED: usize = 50_000;

/// The status and the message that each settled run has now, by its id.
type Settled = HashMap<String, (RunStatus, String)>;

pub async fn list(state: &State, text: String) -> Result<Vec<Batch>, ToolError> {
    let batches = Batches::of(&state.home);
    let is_wanted = move |batch: &Batch| has_words(&format!("{} {}", batch.file, batch.program), &text);
    let mut all: Vec<Batch> = blocking(move || Ok(batches.all().filter(is_wanted).take(MAX_LISTED).collect())).await?;
    for batch in &mut all {
        count_settled(state, batch).await;
    }
    Ok(all)
}

/// `status` and `text` may be empty. `from` is where an earlier page said to go on.
pub async fn page(state: &State, id: &str, status: String, text: String, from: usize) -> Result<BatchPage, ToolError> {
    let (batch, all) = open(state, id, from).await?;
    let is_wanted = move |row: &BatchRow| {
        let values = row.input.values().map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        let words: Vec<String> = values.chain(row.run.clone()).chain(row.message.clone()).collect();
        (status.is_empty() || status == row.status)
            && (text.trim() == row.row.to_string() || has_words(&words.join(" "), &text))
    };
    blocking(move || {
        let mut rows = Vec::new();
        for (searched, row) in all.enumerate() {
            if rows.len() == PAGE_SIZE || searched == MAX_SEARCHED {
                return Ok(BatchPage { batch, rows, next: Some(from + searched) });
            }
            rows.extend(Some(row).filter(&is_wanted));
        }
        Ok(BatchPage { batch, rows, next: None })
    })
    .await
}

/// The batch's results file, as CSV. It is removed when it is closed.
pub async fn results(state: &State, id: &str) -> Result<std::fs::File, ToolError> {
    let (batch, mut rows) = open(state, id, 0).await?;
    let home = state.home.to_path_buf();
    blocking(move || {
        let file = tempfile::NamedTempFile::new_in(home)?;
        let mut results = Results::create(file.path(), Format::Separated(','), batch.fields, batch.result_fields)?;
        rows.try_for_each(|row| results.write(&row.line()))?;
        Ok(file.into_file())
    })
    .await
}

async fn open(
    state: &State,
    id: &str,
    from: usize,
) -> Result<(Batch, impl Iterator<Item = BatchRow> + Send + use<>), ToolError> {
    let (batches, id) = (Batches::of(&state.home), id.to_owned());
    let (mut batch, rows) = blocking(move || Ok((batches.get(&id)?, batches.rows(&id, from)?))).await?;
    let settled = count_settled(state, &mut batch).await;
    let as_settled = move |row: BatchRow| match row.run.as_ref().and_then(|run| settled.get(run)).cloned() {
        Some((status, message)) => BatchRow { status: status.to_string(), code: None, message: Some(message), ..row },
        None => row,
    };
    Ok((batch, rows.map(as_settled)))
}

/// Moves the rows that are no longer uncertain to the counts of their present statuses.
async fn count_settled(state: &State, batch: &mut Batch) -> Settled {
    let mut settled = Settled::new();
    for id in &batch.uncertain_runs {
        let Some(number) = number_in(id, 'r') else { continue };
        let project = batch.project.clone();
        let Ok(Some(run)) = state.journal.with(move |journal| journal.run(&project, number)).await else { continue };
        if run.status != RunStatus::Uncertain && !run.status.is_open() {
            *batch.counts.entry(run.status.to_string()).or_default() += 1;
            batch.counts.entry(RunStatus::Uncertain.to_string()).and_modify(|count| *count = count.saturating_sub(1));
            settled.insert(id.clone(), (run.status, run.receipt.map(|receipt| receipt.summary).unwrap_or_default()));
        }
    }
    settled
}

fn has_words(text: &str, words: &str) -> bool {
    let text = text.to_lowercase();
    words.to_lowercase().split_whitespace().all(|word| text.contains(word))
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> Result<T, ToolError> {
    let done = tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| Err(io::Error::other(error)));
    done.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => {
            ToolError::refused(Code::NotFound, "there is no such batch. Each is kept for 30 days.")
        }
        _ => ToolError::failed(Code::FileError, format!("that batch cannot be read: {error}.")),
    })
}
