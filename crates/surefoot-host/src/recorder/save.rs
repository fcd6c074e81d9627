//! `task finish` with `save`: writes the task as a program, which a person has yet to enable.

use surefoot_core::encode::{Encoder, clip};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::lint::counted;
use surefoot_core::program::record::{self, Recorded, Terms};
use surefoot_core::program::{self, NAME_RULE};

use crate::call::Call;
use crate::draft::Draft;
use crate::ops::invalid;
use crate::tasks::{self, Task};
use crate::{files, profile, programs};

/// Asked before the task ends, so that a refusal leaves it open.
pub async fn prepare(call: &Call<'_>, task: &Task, name: &str) -> Result<Recorded, Fault> {
    if !program::is_name(name) {
        return Err(invalid(format!("save takes a name: {NAME_RULE}.")));
    }
    let unsaved = |why: &str| {
        Fault::refused(Code::NotAllowed, format!("task r{} cannot be saved: {why}. Finish it without save.", task.id))
    };
    let (kept, begun) = (task.trail.kept(), tasks::record(call, &format!("r{}", task.id)).await?);
    let success =
        begun.success.as_deref().ok_or_else(|| unsaved("it was begun without success, so nothing can verify it"))?;
    if !kept.is_whole {
        return Err(unsaved("not all of it is known, since the host restarted or it took over 500 actions"));
    }
    let encoder = task.tab.lock().as_ref().map(|tab| tab.encoder()).unwrap_or_default();
    let guard = begun.guard.as_deref().map(|guard| encoder.redact(guard));
    let terms = Terms {
        name,
        goal: &encoder.redact(&begun.goal),
        profile: Some(begun.profile.as_str()).filter(|name| ![profile::DEFAULT, profile::ISOLATED].contains(name)),
        origins: if begun.origins.is_empty() { kept.origins } else { begun.origins.clone() },
        guard: guard.as_deref(),
        success: &encoder.redact(success),
    };
    record::draft(terms, kept.deeds).ok_or_else(|| unsaved("nothing was done in it"))
}

/// A program of that name is never overwritten: the draft becomes a proposed change to it.
pub fn write(call: &Call, task: &Task, name: &str, recorded: &Recorded, draft: &mut Draft) -> Result<(), Fault> {
    let existing = programs::path_of(call, name);
    let path = existing.as_deref().map_or_else(|| programs::path_for_new(call, name), programs::proposal_of);
    let (shown, encoder) = (programs::shown(call, &path), Encoder::default());
    files::replace(&path, recorded.source.as_bytes()).map_err(|error| {
        Fault::failed(
            Code::FileError,
            format!("success holds, but {shown} cannot be written ({error}). The task stays open."),
        )
    })?;
    draft.note(format!("saved {} as {shown}", counted(recorded.steps, "step")));
    if !recorded.input.is_empty() {
        draft.note(format!("this task's input was {}", clip(&encoder.json(&recorded.input.clone().into()), 1500)));
    }
    for (secret, origin) in &recorded.secrets {
        draft.note(format!(
            "a password was left out: a person sets it with `surefoot secret set {secret} --origin {}`",
            encoder.inline(origin)
        ));
    }
    task.trail.kept().warnings.iter().for_each(|warning| draft.note(warning));
    if let Err(fault) = programs::load(call, &path) {
        fault.details.iter().for_each(|mistake| draft.note(format!("to be corrected: {mistake}")));
    }
    let flag = if existing.is_some() { " --proposed" } else { "" };
    draft.note(format!("it runs once a person has read it and run `surefoot program enable {name}{flag}`"));
    draft.witness("saved", files::shown(&path, call.settings));
    draft.witness("input", recorded.input.clone());
    Ok(())
}
