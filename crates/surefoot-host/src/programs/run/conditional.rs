//! Steps with `if_shown`. A page may show a sign-in or a welcome late, so a step that was passed over is made up for
//! while the run waits for a later control. They never commit, so they are no part of what a crash replays.

use std::sync::Arc;

use surefoot_core::error::{Code, ToolError};
use surefoot_core::tool::{StepRole, ToolCall};

use super::waiting::Wait;
use super::{Run, Step, perform, with_step_label};
use crate::services::targets;

#[derive(Default)]
pub struct Skipped {
    /// Those since the last step that had a target.
    due: Vec<Conditional>,
    /// Older ones. They are tried again only when a step is stuck.
    overdue: Vec<Conditional>,
}

#[derive(Clone)]
struct Conditional {
    shown: String,
    step: Step,
}

impl Skipped {
    /// After a step has found its control. A lone field is not set late, since that could undo a later step.
    pub fn note_step_done(&mut self) {
        let due = std::mem::take(&mut self.due);
        let is_lone_field = |each: &Conditional| {
            each.step.request.as_ref().is_some_and(|request| request.definition.step_role == StepRole::Fills)
                && due.iter().filter(|other| other.shown == each.shown).count() == 1
        };
        self.overdue.extend(due.iter().filter(|each| !is_lone_field(each)).cloned());
    }
}

/// Does the step now if `shown` is on the page, and else keeps it.
pub async fn offer(run: &Arc<Run>, shown: String, step: Step) -> Result<(), ToolError> {
    if run.log.lock().is_replaying() {
        return Ok(());
    }
    run.skipped.lock().due.push(Conditional { shown, step: Step { is_conditional: true, ..step } });
    do_shown(run, |skipped| &mut skipped.due).await.map(drop)
}

/// Before a step: waits until it can be done, and does the conditional steps that show until then.
pub(super) async fn catch_up(run: &Arc<Run>, next: &ToolCall) -> Result<(), ToolError> {
    let mut wait = Wait::begin(run);
    while !run.skipped.lock().due.is_empty() {
        let is_ready = match next.targets().first() {
            Some(target) => is_shown(run, target).await,
            None => !wait.is_page_unfinished().await,
        };
        if do_shown(run, |skipped| &mut skipped.due).await? {
            wait = Wait::begin(run);
        } else if is_ready || !wait.next_change().await {
            break;
        }
    }
    Ok(())
}

/// For a step whose control is missing or covered. Returns whether anything was done.
pub(super) async fn make_up(run: &Arc<Run>) -> Result<bool, ToolError> {
    Ok(do_shown(run, |skipped| &mut skipped.overdue).await? | do_shown(run, |skipped| &mut skipped.due).await?)
}

async fn do_shown(run: &Arc<Run>, list: fn(&mut Skipped) -> &mut Vec<Conditional>) -> Result<bool, ToolError> {
    let steps = std::mem::take(list(&mut run.skipped.lock()));
    let count = steps.len();
    let mut left: Vec<Conditional> = Vec::new();
    for each in steps {
        // A form that appears just now must not be begun in its middle.
        if left.iter().any(|earlier| earlier.shown == each.shown) || !is_shown(run, &each.shown).await {
            left.push(each);
            continue;
        }
        match Box::pin(perform::unlogged(run, &each.step)).await {
            Err(error) if !matches!(error.code, Code::Hidden | Code::Disabled) && is_shown(run, &each.shown).await => {
                run.evidence.lock().step = Some(each.step.label.clone());
                return Err(with_step_label(&each.step.label, error));
            }
            Err(error) if error.outcome != surefoot_core::receipt::Outcome::Refused => {
                return Err(with_step_label(&each.step.label, error));
            }
            _ => {}
        }
    }
    let has_done_any = left.len() < count;
    list(&mut run.skipped.lock()).splice(..0, left);
    Ok(has_done_any)
}

pub(super) async fn is_shown(run: &Run, target: &str) -> bool {
    let Some(tab) = run.tabs.page() else { return false };
    targets::resolve(&tab, target).await.map_or_else(|error| error.code == Code::Ambiguous, |_| true)
}
