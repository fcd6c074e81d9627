//! `surefoot program`: list, show, check, export, enable and disable.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value};
use similar::TextDiff;
use surefoot_core::encode::Encoder;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::lint::counted;
use surefoot_core::program::playwright::{self, Exported};
use surefoot_core::receipt::{ProgramDetails, ProgramState, ProgramSummary};
use surefoot_core::settings::Settings;
use surefoot_journal::Pin;
use ts_rs::TS;

use super::discover;
use super::run::testing;
use super::store::{LoadedProgram, ProgramStore, proposal_of, shown};
use crate::result::ToolResult;
use crate::support::digest::hex_digest;

const TOOL: &str = "program";

pub async fn list(store: &ProgramStore, settings: &Settings) -> Result<ToolResult, ToolError> {
    let all = store.all(settings);
    let advice =
        if all.is_empty() { ". Write one as .surefoot/programs/NAME.yaml, or finish a task with save." } else { "" };
    let mut result = ToolResult::saying(TOOL, counted(all.len(), "program") + advice);
    let mut listed = Vec::new();
    for (name, path) in &all {
        let (summary, line) = summarize(store, settings, name, path).await?;
        result.note(line);
        listed.push(summary);
    }
    result.receipt.evidence.programs = Some(listed);
    Ok(result)
}

pub async fn show(store: &ProgramStore, settings: &Settings, name: &str) -> Result<ToolResult, ToolError> {
    let loaded = store.load(settings, &store.find(settings, name)?)?;
    let (summary, line) = summarize(store, settings, name, &loaded.path).await?;
    let mut result = ToolResult::saying(TOOL, line);
    for (path, content) in [(&loaded.path, &loaded.source)].into_iter().chain(loaded.python.iter().map(|(a, b)| (a, b)))
    {
        result.print(format!("\n# {}\n{}", shown(settings, path), printable(content)));
    }
    result.receipt.evidence.program = Some(ProgramSummary { source: Some(loaded.source.clone()), ..summary });
    Ok(result)
}

/// `given` is a name, or a file's whole path.
pub fn check(store: &ProgramStore, settings: &Settings, given: Option<&str>) -> Result<ToolResult, ToolError> {
    let paths: Vec<PathBuf> = match given {
        Some(path) if Path::new(path).is_absolute() => vec![path.into()],
        Some(name) => vec![store.find(settings, name)?],
        None => store.all(settings).into_values().collect(),
    };
    let mut errors: Vec<ToolError> = paths.iter().filter_map(|path| store.load(settings, path).err()).collect();
    if errors.is_empty() {
        return Ok(ToolResult::saying(TOOL, format!("no mistake in {}", counted(paths.len(), "program"))));
    }
    let first = errors.remove(0);
    let others =
        errors.into_iter().flat_map(|error| if error.details.is_empty() { vec![error.message] } else { error.details });
    Err(ToolError { outcome: surefoot_core::receipt::Outcome::Failed, ..first }.with_details(others))
}

/// As a test for Playwright.
pub fn export(
    store: &ProgramStore,
    settings: &Settings,
    name: &str,
    input: Map<String, Value>,
) -> Result<ToolResult, ToolError> {
    let program = &store.load(settings, &store.find(settings, name)?)?.program;
    let Exported { source, gaps } = playwright::export(program, &testing::input_for(program, input)?);
    let mut result = ToolResult::saying(TOOL, format!("exported {name}"));
    if !gaps.is_empty() {
        let message =
            format!("the test fails until {} written by hand.", if gaps.len() == 1 { "this is" } else { "these are" });
        let lines = gaps.iter().map(|gap| format!("- {}", Encoder::default().inline(gap)));
        result.output.clear();
        result.fail(ToolError::failed(Code::Unsupported, message).with_details(lines));
    }
    result.receipt.evidence.output = Some(source);
    Ok(result)
}

pub async fn review(
    store: &ProgramStore,
    settings: &Settings,
    name: &str,
    is_proposed: bool,
) -> Result<ToolResult, ToolError> {
    let (path, loaded) = candidate(store, settings, name, is_proposed)?;
    let pin = store.pin_of(&path).await?;
    let is_same = pin.as_ref().is_some_and(|pin| pin.hash == loaded.hash);
    let mut result = ToolResult::saying(
        TOOL,
        match &pin {
            Some(_) if is_same => format!("{name} has not changed since it was enabled."),
            Some(_) => format!("{name} has changed since it was enabled:"),
            None => format!("{name} is not enabled, so all of it is new:"),
        },
    );
    for diff in diffs(settings, &loaded, pin) {
        result.print(diff);
    }
    result.receipt.evidence.hash = Some(loaded.hash.clone());
    result.receipt.evidence.is_changed = Some(!is_same);
    Ok(result)
}

/// A file with a mistake is among them only if its program was enabled, and so can no longer run.
pub async fn changes(store: &ProgramStore, settings: &Settings) -> Result<Vec<ProgramChange>, ToolError> {
    let mut changes = Vec::new();
    for (name, is_proposed) in store.all(settings).into_keys().flat_map(|name| [(name.clone(), false), (name, true)]) {
        let (path, loaded) = match candidate(store, settings, &name, is_proposed) {
            Ok(found) => found,
            Err(_) if is_proposed => continue,
            Err(error) => {
                changes.extend(broken(store, settings, name, error).await?);
                continue;
            }
        };
        let pin = store.pin_of(&path).await?;
        if pin.as_ref().is_none_or(|pin| pin.hash != loaded.hash) {
            changes.push(ProgramChange {
                path: loaded.path.to_string_lossy().into_owned(),
                project: settings.project_key(),
                name,
                description: loaded.program.description.clone(),
                origins: loaded.program.origins.clone(),
                is_proposed,
                was_enabled: pin.is_some(),
                is_python: loaded.python.is_some(),
                hash: loaded.hash.clone(),
                diffs: diffs(settings, &loaded, pin),
                mistakes: Vec::new(),
            });
        }
    }
    Ok(changes)
}

async fn broken(
    store: &ProgramStore,
    settings: &Settings,
    name: String,
    error: ToolError,
) -> Result<Option<ProgramChange>, ToolError> {
    let Some(path) = store.path_of(settings, &name) else { return Ok(None) };
    let mistakes = if error.details.is_empty() { vec![error.message] } else { error.details };
    Ok(store.pin_of(&path).await?.map(|pin| ProgramChange {
        hash: hex_digest(&[&pin.path, &mistakes.concat()]),
        path: pin.path,
        project: settings.project_key(),
        name,
        origins: pin.origins,
        was_enabled: true,
        mistakes,
        ..ProgramChange::default()
    }))
}

pub async fn enable(
    store: &ProgramStore,
    settings: &Settings,
    name: &str,
    is_proposed: bool,
    hash: &str,
) -> Result<ToolResult, ToolError> {
    let (path, loaded) = candidate(store, settings, name, is_proposed)?;
    if loaded.hash != hash {
        return Err(ToolError::refused(Code::Stale, format!("{name} changed while it was shown. Enable it again.")));
    }
    if is_proposed {
        let failure =
            |error| ToolError::failed(Code::FileError, format!("cannot replace {}: {error}.", shown(settings, &path)));
        std::fs::rename(&loaded.path, &path).map_err(failure)?;
    }
    let pin = Pin {
        path: path.to_string_lossy().into_owned(),
        hash: loaded.hash.clone(),
        origins: loaded.program.origins.clone(),
        source: loaded.source.clone(),
        python: loaded.python.as_ref().map(|(_, content)| content.clone()),
    };
    store.enable(pin).await?;
    let mut result = ToolResult::saying(
        TOOL,
        format!("enabled {name} ({}). Any edit switches it off until it is enabled again.", &hash[..12]),
    );
    let (summary, _) = summarize(store, settings, name, &path).await?;
    if summary.proposal.is_some() {
        result.note(proposal_note(name));
    }
    result.receipt.evidence.program = Some(summary);
    Ok(result)
}

pub async fn disable(store: &ProgramStore, settings: &Settings, name: &str) -> Result<ToolResult, ToolError> {
    let was_enabled = store.disable(&store.find(settings, name)?).await?;
    Ok(ToolResult::saying(
        TOOL,
        match was_enabled {
            true => format!("disabled {name}. Runs that have begun go on."),
            false => format!("{name} was not enabled."),
        },
    ))
}

/// Something that a person could enable, or has to mend.
#[derive(Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ProgramChange {
    pub path: String,
    project: String,
    name: String,
    description: String,
    origins: Vec<String>,
    is_proposed: bool,
    was_enabled: bool,
    is_python: bool,
    hash: String,
    diffs: Vec<String>,
    mistakes: Vec<String>,
}

/// The program's own path, and the content that would be enabled.
fn candidate(
    store: &ProgramStore,
    settings: &Settings,
    name: &str,
    is_proposed: bool,
) -> Result<(PathBuf, Arc<LoadedProgram>), ToolError> {
    let path = store.find(settings, name)?;
    if is_proposed && !proposal_of(&path).is_file() {
        return Err(ToolError::refused(
            Code::NotFound,
            format!("no change to {name} is proposed. Leave --proposed out."),
        ));
    }
    let loaded = store.load(settings, &if is_proposed { proposal_of(&path) } else { path.clone() })?;
    Ok((path, loaded))
}

/// One for each file that differs from what was enabled.
fn diffs(settings: &Settings, loaded: &LoadedProgram, pin: Option<Pin>) -> Vec<String> {
    let (was, was_python) = pin.map(|pin| (pin.source, pin.python.unwrap_or_default())).unwrap_or_default();
    let python = loaded.python.iter().map(|(path, content)| (path, &was_python, content));
    let files = [(&loaded.path, &was, &loaded.source)].into_iter().chain(python).filter(|(_, old, new)| old != new);
    let diff = |(path, old, new): (&PathBuf, &String, &String)| {
        let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(old, new);
        printable(
            &diff.unified_diff().missing_newline_hint(false).header("enabled", &shown(settings, path)).to_string(),
        )
    };
    files.map(diff).collect()
}

/// A file's lines, with nothing in them that could move a terminal's cursor and so hide a change.
fn printable(text: &str) -> String {
    let block = Encoder::default().block(text);
    block.lines().map(|line| line.get(2..).unwrap_or_default()).collect::<Vec<_>>().join("\n")
}

async fn summarize(
    store: &ProgramStore,
    settings: &Settings,
    name: &str,
    path: &Path,
) -> Result<(ProgramSummary, String), ToolError> {
    let loaded = store.load(settings, path).ok();
    let state = match (&loaded, store.pin_of(path).await?) {
        (None, _) => ProgramState::Invalid,
        (Some(loaded), Some(pin)) if loaded.hash == pin.hash => ProgramState::Enabled,
        (Some(_), Some(_)) => ProgramState::Changed,
        (Some(_), None) => ProgramState::Disabled,
    };
    let proposal = Some(proposal_of(path)).filter(|proposal| proposal.is_file());
    let details = loaded.as_deref().map(|LoadedProgram { program, hash, .. }| ProgramDetails {
        description: program.description.clone(),
        origins: program.origins.clone(),
        profile: program.profile.clone(),
        input: program.input.clone(),
        result: program.result.clone(),
        hash: hash.clone(),
    });
    let mut line = match &loaded {
        Some(loaded) => format!("{}: {}", state.as_str(), discover::line(&loaded.program)),
        None => format!("{}: {name}; `surefoot program check {name}` says why", state.as_str()),
    };
    if proposal.is_some() {
        line += &format!("\n  - {}", proposal_note(name));
    }
    let summary = ProgramSummary {
        name: name.to_owned(),
        path: path.to_string_lossy().into_owned(),
        state,
        enabled: state == ProgramState::Enabled,
        proposal: proposal.map(|proposal| proposal.to_string_lossy().into_owned()),
        details,
        source: None,
    };
    Ok((summary, line))
}

fn proposal_note(name: &str) -> String {
    format!("a change is proposed: `surefoot program enable {name} --proposed`")
}
