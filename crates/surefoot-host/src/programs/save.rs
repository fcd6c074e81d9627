//! `task finish` with `save`: writes the task as a program, which a person has yet to enable.

use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::lint::counted;
use surefoot_core::program::record::{self, Header, Recorded};
use surefoot_core::program::{self, NAME_RULE};
use surefoot_core::settings::Settings;

use super::store::{self, ProgramStore};
use crate::action::call::Call;
use crate::result::ToolResult;
use crate::result::explain::invalid;
use crate::services::files;
use crate::state::profile;
use crate::state::task::Task;
use crate::support::disk;

/// Asked before the task ends, so that a refusal leaves it open.
pub async fn prepare(call: &Call<'_>, task: &Task, name: &str) -> Result<Recorded, ToolError> {
    if !program::is_name(name) {
        return Err(invalid(format!("save takes a name: {NAME_RULE}.")));
    }
    let unsaved = |why: &str| {
        ToolError::refused(
            Code::NotAllowed,
            format!("task r{} cannot be saved: {why}. Finish it without save.", task.id),
        )
    };
    let kept = task.recording.lock().clone();
    let begun = call.state.tasks.row(call.settings, &format!("r{}", task.id)).await?;
    let success =
        begun.success.as_deref().ok_or_else(|| unsaved("it was begun without success, so nothing can verify it"))?;
    if !kept.is_whole {
        return Err(unsaved("not all of it is known, since the host restarted or it took over 500 actions"));
    }
    let encoder = task.tab.lock().as_ref().map(|tab| tab.encoder()).unwrap_or_default();
    let guard = begun.guard.as_deref().map(|guard| encoder.redact(guard));
    let header = Header {
        name,
        goal: &encoder.redact(&begun.goal),
        profile: Some(begun.profile.as_str()).filter(|name| ![profile::DEFAULT, profile::ISOLATED].contains(name)),
        origins: if begun.origins.is_empty() { kept.origins } else { begun.origins.clone() },
        guard: guard.as_deref(),
        success: &encoder.redact(success),
    };
    record::program(header, kept.actions).ok_or_else(|| unsaved("nothing was done in it"))
}

/// A program of that name is never overwritten: the draft becomes a proposed change to it.
pub fn write(
    store: &ProgramStore,
    settings: &Settings,
    task: &Task,
    name: &str,
    recorded: &Recorded,
    result: &mut ToolResult,
) -> Result<(), ToolError> {
    let existing = store.path_of(settings, name);
    let path = existing.as_deref().map_or_else(|| store.path_for_new(settings, name), store::proposal_of);
    let shown = store::shown(settings, &path);
    let encoder = Encoder::default();
    disk::replace(&path, recorded.source.as_bytes()).map_err(|error| {
        ToolError::failed(
            Code::FileError,
            format!("success holds, but {shown} cannot be written ({error}). The task stays open."),
        )
    })?;
    result.note(format!("saved {} as {shown}", counted(recorded.steps, "step")));
    if !recorded.input.is_empty() {
        result.note(format!("this task's input was {}", clip(&encoder.json(&recorded.input.clone().into()), 1500)));
    }
    for (secret, origin) in &recorded.secrets {
        result.note(format!(
            "a password was left out: a person sets it with `surefoot secret set {secret} --origin {}`",
            encoder.inline(origin)
        ));
    }
    for warning in &task.recording.lock().warnings {
        result.note(warning);
    }
    if let Err(error) = store.load(settings, &path) {
        for mistake in error.details.iter() {
            result.note(format!("to be corrected: {mistake}"));
        }
    }
    let flag = if existing.is_some() { " --proposed" } else { "" };
    result.note(format!("it runs once a person has read it and run `surefoot program enable {name}{flag}`"));
    result.add_evidence("saved", files::shown(&path, settings));
    result.add_evidence("input", recorded.input.clone());
    Ok(())
}
