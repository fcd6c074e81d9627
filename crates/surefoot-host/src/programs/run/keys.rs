//! Whose keys are a project's. A project is known by its folder's path, so the keys of a folder that is gone pass to the
//! next one that has the same program for the same sites. A folder that is still there may have been copied.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::json;
use surefoot_core::admin::MAX_KEYS;
use surefoot_core::encode::Encoder;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::program::Program;
use surefoot_core::program::recovery::Reached;
use surefoot_core::program::rows::{KnownRow, RowNote};
use surefoot_core::settings::Settings;
use surefoot_journal::{ProgramRun, RunSpec, UsedKey};

use super::report;
use super::runner::Runner;
use crate::result::ToolResult;

/// A page of rows ends with the one that fills it, and has to fit in one reply.
const PAGE_BYTES: usize = 512 << 10;

/// Takes over the keys of the project's former folders. Gives the folders that it may be a copy of, in order.
async fn take_over(runner: &Runner, settings: &Settings, program: &Program) -> Result<Vec<String>, ToolError> {
    let project = settings.project_key();
    let name = program.name.clone();
    let owners = runner.state.journal.with(move |journal| journal.key_owners(&name)).await?;
    let is_listed = owners.iter().any(|(owner, origins)| *owner == project && *origins == program.origins);
    // A name sets a project apart from all others, but its own folder may have run rows before it was named.
    let is_related = |folder: &Path| match settings.project {
        Some(_) => folder == settings.workspace,
        None => folder.is_absolute(),
    };
    let is_left = |folder: &Path| {
        let there = Settings { workspace: folder.into(), ..settings.clone() };
        folder.try_exists().is_ok_and(|exists| !exists || runner.store.path_of(&there, &program.name).is_none())
            || (folder != settings.workspace && folder.canonicalize().is_ok_and(|real| real == settings.workspace))
    };
    let (left, others): (Vec<String>, Vec<String>) = owners
        .into_iter()
        .filter(|(owner, origins)| {
            *owner != project && is_related(Path::new(owner)) && are_same_sites(origins, &program.origins)
        })
        .map(|(owner, _)| owner)
        .partition(|owner| is_left(Path::new(owner)));
    if !is_listed || !left.is_empty() {
        let (name, origins) = (program.name.clone(), program.origins.clone());
        let stored = runner.state.journal.with(move |journal| {
            journal.set_key_owner(&project, &name, &origins)?;
            left.iter().try_for_each(|folder| journal.move_keys(folder, &project, &name))
        });
        stored.await?;
    }
    Ok(others)
}

/// An edit may have added a site. Two programs that share only a sign-in site are not the same.
fn are_same_sites(one: &[String], other: &[String]) -> bool {
    let site = |origin: &String| {
        let rest = origin.split_once("://").map_or(origin.as_str(), |(_, rest)| rest);
        rest.split(['/', '?', '#']).next().unwrap_or_default().to_lowercase()
    };
    let [one, other] = [one, other].map(|origins| origins.iter().map(site).collect::<BTreeSet<_>>());
    !one.is_empty() && !other.is_empty() && (one.is_subset(&other) || other.is_subset(&one))
}

/// Comes before a run with a key begins. It refuses work that another folder has done under that key.
pub async fn check(runner: &Runner, settings: &Settings, program: &Program, spec: &RunSpec) -> Result<(), ToolError> {
    let Some(key) = spec.key.clone() else { return Ok(()) };
    let others = take_over(runner, settings, program).await?;
    if others.is_empty() {
        return Ok(());
    }
    let project = settings.project_key();
    let RunSpec { program, input_hash, .. } = spec.clone();
    let found = runner.state.journal.with(move |journal| {
        let keys = [key];
        // The check of a row's file has compared it with those folders already.
        if journal.has_row_note(&project, &program, &keys[0])?
            || !journal.runs_by_key(&project, &program, &keys)?.is_empty()
        {
            return Ok(None);
        }
        let is_same_work =
            |run: &ProgramRun| run.spec.input_hash == input_hash && run.progress.reached() != Reached::NoCommit;
        let runs = others.iter().map(|folder| journal.runs_by_key(folder, &program, &keys));
        Ok(runs.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().find(is_same_work))
    });
    let Some(ProgramRun { row, .. }) = found.await? else { return Ok(()) };
    let message = format!(
        "run r{} in the folder {} has sent this input with that key. To send it from here too, use another key.",
        row.id,
        Encoder::default().quote(&row.project)
    );
    Err(ToolError::refused(Code::KeyConflict, message))
}

/// The next page of the project's own rows, and after those, of the rows of the folders that it may be a copy of.
pub async fn known_rows(
    runner: &Runner,
    settings: &Settings,
    program: String,
    prefix: String,
    (last_folder, mut after): (Option<String>, String),
) -> Result<ToolResult, ToolError> {
    let loaded = runner.store.load(settings, &runner.store.find(settings, &program)?)?;
    let others = take_over(runner, settings, &loaded.program).await?;
    let project = settings.project_key();
    let page = runner.state.journal.with(move |journal| {
        let mut page = Vec::new();
        let mut bytes = 0;
        let folders = std::iter::once(None).chain(others.into_iter().map(Some));
        for folder in folders.filter(|folder| *folder >= last_folder) {
            if folder != last_folder {
                after.clear();
            }
            journal.visit_keys(folder.as_ref().unwrap_or(&project), &program, &prefix, &after, |used| {
                let known = known_row(used, folder.clone());
                bytes += json!(known).to_string().len();
                page.push(known);
                page.len() < MAX_KEYS && bytes < PAGE_BYTES
            })?;
            if !page.is_empty() {
                break;
            }
        }
        Ok(page)
    });
    let page = page.await?;
    let mut result = ToolResult::read("run", format!("{} rows", page.len()));
    result.receipt.evidence.known_rows = Some(page);
    Ok(result)
}

fn known_row(UsedKey { key, run, note }: UsedKey, folder: Option<String>) -> KnownRow {
    let input = run.as_ref().and_then(|run| run.spec.input.as_object().cloned()).unwrap_or_default();
    let run = run.map(|run| (&report::summary(&run, &report::ending(&run))).into());
    KnownRow { key, folder, note, run, input }
}

pub async fn note_rows(
    runner: &Runner,
    settings: &Settings,
    program: String,
    notes: Vec<(String, RowNote)>,
) -> Result<ToolResult, ToolError> {
    let project = settings.project_key();
    runner.state.journal.with_retries(move |journal| journal.note_rows(&project, &program, &notes)).await?;
    Ok(ToolResult::saying("run", "Noted."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sites_are_the_same_if_one_program_has_all_of_the_others() {
        for (one, other, is_same) in [
            ("https://shop.test", "Shop.test https://cdn.test", true),
            ("https://shop.test/orders/7?ok", "https://shop.test", true),
            ("https://shop.test https://login.test", "https://staging.test https://login.test", false),
            ("http://127.0.0.1:8000", "http://127.0.0.1:8001", false),
            ("", "https://shop.test", false),
        ] {
            let [one, other] = [one, other].map(|list| list.split_whitespace().map(String::from).collect::<Vec<_>>());
            assert_eq!(are_same_sites(&one, &other), is_same, "{one:?}");
        }
    }
}
