//! `task finish` with `save`: writes the task as a program, which a person has yet to enable.

use std::sync::Arc;

use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::lint::counted;
use surefoot_core::program::record::{self, Header, Recorded};
use surefoot_core::program::{self, NAME_RULE};
use tokio::time::Instant;

use super::run::runner::Runner;
use super::{check_draft, store};
use crate::action::call::Call;
use crate::result::ToolResult;
use crate::result::explain::invalid;
use crate::services::recording::said_after_write;
use crate::services::{conditions, files};
use crate::state::profile;
use crate::state::task::{Task, parse_condition};
use crate::support::disk;
use crate::tools;

/// A draft that has yet to be written.
pub struct Draft<'a> {
    name: &'a str,
    recorded: Recorded,
}

/// Asked before the task ends, so that a refusal leaves it open. `proposed` is a `success` in place of the task's own.
pub async fn prepare<'a>(
    call: &Call<'_>,
    task: &Task,
    name: &'a str,
    proposed: Option<&str>,
) -> Result<Draft<'a>, ToolError> {
    if !program::is_name(name) {
        return Err(invalid(format!("save names the new program, and {NAME_RULE}.")));
    }
    let unsaved = |why: &str| ToolError::refused(Code::NotAllowed, format!("task r{} cannot be saved: {why}", task.id));
    note_late_words(call, task).await?;
    let kept = task.recording.lock().clone();
    let mut actions = kept
        .all_actions(tools::definitions())
        .ok_or_else(|| unsaved("it took over 500 actions, or its journal has lost some. Finish it without save."))?;
    let begun = call.state.tasks.row(call.settings, &format!("r{}", task.id)).await?;
    let success = proposed
        .or(begun.success.as_deref())
        .ok_or_else(|| unsaved(&format!("it has no success condition. {}", advice(task))))?;
    let tab = task.tab.lock().clone().filter(|tab| tab.is_open());
    if let Some(condition) = parse_condition("success", proposed)? {
        let tab =
            tab.as_ref().ok_or_else(|| unsaved("it has no tab to check that success in. Open its page first."))?;
        let traffic = task.traffic.lock().clone();
        let checked = conditions::check_with_gone(
            &condition,
            tab,
            conditions::Work::of(task, traffic.as_deref()),
            &kept.said,
            Instant::now(),
        );
        let found = call.cancellable(checked).await?;
        if !found.holds {
            let details = found.lines(&tab.encoder()).into_iter().map(|line| format!("- {line}"));
            return Err(
                unsaved(&format!("{} {}", found.failure("the proposed success"), advice(task))).with_details(details)
            );
        }
        let is_known_at_commit = found.needs_only(&kept.said);
        for action in &mut actions {
            action.had_success = is_known_at_commit;
        }
    }
    let encoder = tab.map(|tab| tab.encoder()).unwrap_or_default();
    let guard = begun.guard.as_deref().map(|guard| encoder.redact(guard));
    let header = Header {
        name,
        goal: &encoder.redact(&begun.goal),
        origins: if begun.origins.is_empty() { kept.origins } else { begun.origins.clone() },
        reads: call.settings.reads.clone(),
        guard: guard.as_deref(),
        success: &encoder.redact(success),
        input_names: kept.input_names,
        optional_inputs: kept.optional_inputs,
    };
    let recorded =
        record::program(header, actions).ok_or_else(|| unsaved("nothing was done in it. Finish it without save."))?;
    Ok(Draft { name, recorded })
}

/// A page may confirm a write only after that write's reply.
async fn note_late_words(call: &Call<'_>, task: &Task) -> Result<(), ToolError> {
    let has_just_written =
        task.recording.lock().actions.iter().rfind(|action| action.is_work()).is_some_and(|last| last.has_written);
    let tab = task.tab.lock().clone().filter(|_| has_just_written);
    if let Some(tab) = tab {
        let earlier = task.recording.lock().said.clone();
        let mut said = call.cancellable(said_after_write(&tab, &[])).await?;
        said.retain(|text| !earlier.contains(text));
        task.recording.lock().said = [said, earlier].concat();
    }
    Ok(())
}

/// How to save a task whose own `success` is missing or of no use.
pub fn advice(task: &Task) -> String {
    let how = "If the work is done, finish again with save and a success condition for the draft";
    suggestion(task).map_or_else(|| format!("{how}."), |success| format!("{how}, such as (from page data): {success}"))
}

fn suggestion(task: &Task) -> Option<String> {
    let kept = task.recording.lock();
    let values: Vec<String> = kept.actions.iter().flat_map(|action| action.texts()).map(str::to_owned).collect();
    // What the agent waited for after its last write is what it took for the sign.
    let after_write = kept.actions.iter().rev().take_while(|action| !action.has_written);
    let awaited = after_write.filter(|action| action.step.name == "wait_for");
    let texts = awaited.filter_map(|wait| Some(wait.arguments.get("text")?.as_str()?.to_owned()));
    let has_written = kept.actions.iter().any(|action| action.has_written);
    let said: Vec<String> = texts.filter(|_| has_written).chain(kept.said.clone()).collect();
    Some(Encoder::default().inline(&record::suggest_success(&said, &values)?))
}

/// A program of that name is never overwritten: the draft becomes a proposed change to it.
pub async fn write(
    call: &Call<'_>,
    runner: &Arc<Runner>,
    task: &Task,
    draft: &Draft<'_>,
    result: &mut ToolResult,
) -> Result<(), ToolError> {
    let Draft { name, recorded } = draft;
    let store = &runner.store;
    let settings = call.settings;
    let existing = store.path_of(settings, name);
    let path = existing.as_deref().map_or_else(|| store.path_for_new(settings, name), store::proposal_of);
    let shown = store::shown(settings, &path);
    let encoder = Encoder::default();
    disk::replace(&path, recorded.source.as_bytes()).map_err(|error| {
        ToolError::failed(Code::FileError, format!("{shown} cannot be written ({error}). The task stays open."))
    })?;
    result.note(format!("saved {} as {shown}", counted(recorded.steps, "step")));
    if !recorded.input.is_empty() {
        result.note(format!("this task's input was {}", clip(&encoder.json(&recorded.input.clone().into()), 1500)));
    }
    let is_missing = |secret: &str| !call.services.secrets.is_set(settings, secret);
    for (secret, origin) in
        recorded.secrets.iter().filter(|(secret, _)| !call.session.is_person() || is_missing(secret))
    {
        result.note(format!(
            "a password was left out: a person sets it with `surefoot secret set {secret} --origin {}`",
            encoder.inline(origin)
        ));
    }
    let warnings = task.recording.lock().warnings.clone();
    for warning in warnings {
        result.note(warning);
    }
    if !recorded.guessed_reads.is_empty() {
        result.note(format!(
            "these requests seemed only to load a screen, so it lists them under reads: {}",
            encoder.inline(&recorded.guessed_reads.join("; "))
        ));
    }
    if recorded.is_success_general {
        result.note("its success does not depend on the input, so it cannot show that the right thing was done");
    }
    if ![profile::DEFAULT, profile::ISOLATED].contains(&task.profile.as_str()) {
        result.note(format!("it runs in its caller's profile; this task's was {}", encoder.quote(&task.profile)));
    }
    Box::pin(check_draft::check(runner, call, &path, &task.profile, recorded, result)).await;
    let flag = if existing.is_some() { " --proposed" } else { "" };
    if !call.session.is_person() {
        result.note(format!("it runs once a person has read it and run `surefoot program enable {name}{flag}`"));
    }
    result.add_evidence("saved", files::shown(&path, settings));
    result.add_evidence("input", recorded.input.clone());
    Ok(())
}
