//! Replays a new draft as far as its first commit, so that the agent who recorded it hears what would break.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use surefoot_core::error::{Code, ToolError};
use surefoot_core::program::record::Recorded;
use surefoot_core::sensitive::HIDDEN;
use surefoot_core::status::RunStatus;

use super::run::run_state::RunState;
use super::run::runner::Runner;
use super::run::{report, start};
use super::store::LoadedProgram;
use crate::result::ToolResult;
use crate::state::caller::Caller;

const MAX_DETAILS: usize = 4;
/// Kept of the call's time, to stop the run and to reply.
const ENDING_TIME: Duration = Duration::from_secs(6);

pub async fn check(
    runner: &Arc<Runner>,
    caller: &Caller<'_>,
    path: &Path,
    profile: &str,
    recorded: &Recorded,
    result: &mut ToolResult,
) {
    let (has_passed, lines) = replay(runner, caller, path, profile, recorded).await.unwrap_or_else(|error| {
        let cause = format!("the draft could not be checked: {}", error.message);
        (false, std::iter::once(cause).chain(error.details).collect())
    });
    // An agent reads the lines. The console has to know whether to warn the person who taught.
    if caller.session.is_person() {
        result.add_evidence("hasPassedReplay", has_passed);
    }
    for line in lines {
        result.note(line.trim_start_matches("- "));
    }
}

/// Whether the replay went as far as it may, and what to say of it.
async fn replay(
    runner: &Arc<Runner>,
    caller: &Caller<'_>,
    path: &Path,
    profile: &str,
    recorded: &Recorded,
) -> Result<(bool, Vec<String>), ToolError> {
    let loaded = runner.store.load(caller.settings, path)?;
    if recorded.input.values().any(|value| value.as_str().is_some_and(|text| text.contains(HIDDEN))) {
        return Err(ToolError::refused(
            Code::InvalidInput,
            "its input had a password or another sensitive value, which was lost when the host restarted.",
        ));
    }
    let mut program = (*loaded.program).clone();
    program.profile = Some(profile.to_owned());
    let LoadedProgram { path, source, hash, .. } = &*loaded;
    let in_profile = LoadedProgram {
        program: program.into(),
        path: path.clone(),
        source: source.clone(),
        python: None,
        hash: hash.clone(),
    };
    let id = start::begin(runner, caller, in_profile.into(), recorded.input.clone(), None, start::Kind::Dry).await?;
    let is_in_time = runner.stop_at(id, caller.deadline() - ENDING_TIME, |state| *state != RunState::Running).await;

    let run = report::find(runner, caller, &format!("r{id}")).await?;
    let ending = report::ending(&run);
    if let Some(tab) = &ending.tab {
        runner.left_tabs.close(&runner.state.tabs, tab);
    }
    let step = ending.evidence.step.clone().unwrap_or_else(|| "its end".into());
    let later = if recorded.commits.len() > 1 {
        let steps: Vec<String> = recorded.commits.iter().map(ToString::to_string).collect();
        format!(
            ". Steps {} commit. Where doing one twice is harmless, a person can mark it commit: false",
            steps.join(", ")
        )
    } else {
        String::new()
    };
    let has_passed = run.row.status == RunStatus::Succeeded || ending.code == Some(Code::DryRun);
    let lines = match (run.row.status, ending.code) {
        (RunStatus::Succeeded, _) => vec!["checked: a replay did all its steps".into()],
        (_, Some(Code::DryRun)) => {
            vec![format!("checked: a replay reached the commit at {step}, and stopped before it{later}")]
        }
        (_, Some(Code::Cancelled)) => {
            let cause = if is_in_time { "needed a person" } else { "ran out of this call's time" };
            vec![format!("a replay {cause} at {step}. `surefoot run {} --dry-run` checks the rest", run.spec.program)]
        }
        _ => {
            let details = ending.evidence.details.clone().unwrap_or_default().into_iter().take(MAX_DETAILS);
            let cause = format!("a replay with this task's input broke, and committed nothing: {}", ending.summary);
            std::iter::once(cause).chain(details).collect()
        }
    };
    Ok((has_passed, lines))
}
