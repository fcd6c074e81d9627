//! task: begin, finish and stop.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::lease::LeaseDecision;
use surefoot_core::receipt::{Outcome, Receipt};
use surefoot_core::sensitive::redact_cards;
use surefoot_core::status::{RunStatus, SubmitState};
use surefoot_core::tool::{Definition, Tool, ToolKind};
use surefoot_journal::NewTask;
use tokio::time::Instant;

use super::HostHandler;
use crate::action::call::Call;
use crate::programs::run::runner::Runner;
use crate::programs::run::{repair, start};
use crate::programs::save;

use crate::result::explain::invalid;
use crate::result::{ToolResult, wording};
use crate::services::conditions;
use crate::state::tab::{Tab, TabContext};
use crate::state::tabs::by_name;
use crate::state::task::{Task, parse_condition, parse_origins};
use crate::state::tasks::Tasks;
use crate::support::clock;
use crate::support::ids::number_in;

const MAX_GOAL_BYTES: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TaskAction {
    Begin,
    Finish,
    Stop,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct ManageTask {
    /// begin fixes the conditions, finish checks success, and stop gives up.
    pub action: TaskAction,
    /// With begin: what the task is for.
    pub goal: Option<String>,
    /// With begin: the profile to work in.
    pub profile: Option<String>,
    /// With begin: the tab to work in. Default: the current tab, or a new one if another task has it.
    pub tab: Option<String>,
    /// With begin: the only origins that its tabs may reach, such as https://example.com or *.example.com.
    pub origins: Option<Vec<String>>,
    /// With begin: a CEL condition that must hold before every submit.
    pub guard: Option<String>,
    /// With begin: a CEL condition that must hold for finish. With save: one for the draft, in place of the task's own.
    pub success: Option<String>,
    /// With finish: a name under which the work is saved as a program, for a person to enable.
    pub save: Option<String>,
    /// With finish and stop: the task. Default: this client's only open one.
    pub task: Option<String>,
}

impl Tool for ManageTask {
    const DEFINITION: Definition = Definition {
        command: Some("task"),
        positionals: &["action"],
        examples: &["task begin --goal 'Publish the notes' --success \"shows('Published')\"", "task finish"],
        ..Definition::new::<Self>(
            "task",
            ToolKind::HostAct,
            "begin fixes a goal, a guard (checked before each submit) and success (checked by finish, whose save names a program to draft).",
        )
    };
}

impl HostHandler for ManageTask {
    async fn run(&self, call: &Call<'_>, runner: &Arc<Runner>) -> Result<ToolResult, ToolError> {
        if self.save.is_some() && self.action != TaskAction::Finish {
            return Err(invalid("save goes only with finish."));
        }
        if self.action == TaskAction::Begin {
            return begin(call, self).await;
        }
        let is_fixed = || {
            invalid("goal, profile, tab, origins, guard and success were fixed when the task began. Leave them out.")
        };
        if [&self.goal, &self.tab, &self.guard].iter().any(|given| given.is_some())
            || self.origins.is_some()
            || (self.success.is_some() && self.save.is_none())
        {
            return Err(is_fixed());
        }
        let is_meant = |stopped: &mut u64| self.task.as_ref().is_none_or(|id| number_in(id, 'r') == Some(*stopped));
        let stopped = call.session.tasks.lock().stopped.take_if(|id| self.action == TaskAction::Stop && is_meant(id));
        if let Some(id) = stopped {
            let mut result = result_for(call.tool(), id, "stop");
            result.receipt.evidence.status = Some(RunStatus::Stopped);
            return Ok(result);
        }
        let task = match (&self.task, &call.state.tasks.of_session(call.session)[..]) {
            (Some(id), _) => call.state.tasks.join(call, id).await?,
            (None, [only]) => Arc::clone(only),
            (None, []) => {
                call.check_task_not_stopped()?;
                return Err(ToolError::refused(
                    Code::NotFound,
                    "you have no open task. To end an earlier one, give its id as task. run with action \"list\" gives the ids.",
                ));
            }
            (None, _) => {
                return Err(ToolError::refused(
                    Code::Ambiguous,
                    "you have several open tasks. Give the id of the one you mean as task.",
                ));
            }
        };
        // A script passes the same --profile to each of its commands.
        if self.profile.as_ref().is_some_and(|profile| *profile != task.profile) {
            return Err(is_fixed());
        }
        if self.action == TaskAction::Stop {
            call.state.tasks.stop_clients(task.id, call.session, true);
        }
        match (task.program.is_some(), self.action) {
            (true, TaskAction::Stop) => start::stop(runner, call, task.id).await,
            (true, _) => Box::pin(repair::finish_by_hand(runner, call, task.id)).await,
            (false, TaskAction::Stop) => stop(&call.state.tasks, call.tool(), task.id).await,
            (false, _) => Box::pin(finish(call, runner, &task, self)).await,
        }
    }
}

async fn begin(call: &Call<'_>, asked: &ManageTask) -> Result<ToolResult, ToolError> {
    let goal = asked
        .goal
        .clone()
        .filter(|goal| !goal.trim().is_empty() && goal.len() <= MAX_GOAL_BYTES && asked.task.is_none());
    let goal = goal.ok_or_else(|| {
        invalid("begin needs a goal of 1 to 2,000 bytes. Leave task out: the reply gives the new id.")
    })?;
    parse_condition("guard", asked.guard.as_deref())?;
    parse_condition("success", asked.success.as_deref())?;
    let origins = parse_origins(asked.origins.as_deref().unwrap_or_default())?;
    if asked.origins.is_some() && origins.is_empty() {
        return Err(invalid("origins is empty. Name the origins that the task may reach, or leave it out."));
    }
    let profile = call.state.profiles.get(asked.profile.as_deref(), call.settings, call.session)?;
    let is_free = |tab: &Arc<Tab>| tab.decide_lease(call.holder(None)) == LeaseDecision::Granted;
    let tab = match &asked.tab {
        Some(name) => Some(call.services.leases.enter(by_name(name, &call.state.tabs.of(&profile))?).await?),
        None => call
            .session
            .current
            .lock()
            .clone()
            .filter(|tab| Arc::ptr_eq(&tab.profile, &profile) && tab.is_open() && is_free(tab)),
    };
    if let Some(tab) = &tab {
        call.services.leases.claim(tab, call, None)?;
    }

    let summary = Encoder::default().quote(&clip(&goal, 200));
    let new = NewTask {
        project: call.settings.project_key(),
        profile: profile.name.clone(),
        goal: redact_cards(&goal).into_owned(),
        origins: origins.iter().map(ToString::to_string).collect(),
        guard: asked.guard.clone(),
        success: asked.success.clone(),
    };
    let id = call.state.journal.with(move |journal| journal.begin_task(&new, clock::now())).await?;
    // A journal that replaced a damaged one counts from 1 again.
    call.state.tasks.remove(id);
    let task = call.state.tasks.join(call, &format!("r{id}")).await?;
    task.begin_recording();
    call.state.tasks.store_recording(&task).await;
    call.session.tasks.lock().stopped = None;
    let mut result = result_for(call.tool(), id, "begin");
    result.receipt.summary.push_str(&format!(" {summary}"));
    result.receipt.profile = Some(profile.name.clone());
    match tab {
        Some(tab) => {
            if let Some(success) = &task.success {
                let work = conditions::Work::of(&task, None);
                let finding = call.cancellable(conditions::check(success, &tab, work, Instant::now())).await?;
                task.note_success_before(finding.holds, false);
            }
            let context = TabContext { tab, task: Some(task) };
            call.services.leases.select(call, &context)?;
            context.add_location(&mut result.receipt);
        }
        // Calls that name no task now mean this one.
        None => *call.session.current.lock() = None,
    }
    Ok(result)
}

async fn finish(
    call: &Call<'_>,
    runner: &Arc<Runner>,
    task: &Arc<Task>,
    asked: &ManageTask,
) -> Result<ToolResult, ToolError> {
    let id = task.id;
    let mut status = RunStatus::Succeeded;
    let draft = match &asked.save {
        Some(name) => Some(save::prepare(call, task, name, asked.success.as_deref()).await?),
        None => None,
    };
    let mut result = result_for(call.tool(), id, "finish");
    let tab = task.tab.lock().clone().filter(|tab| tab.is_open());
    let actions = call.state.journal.with(move |journal| journal.actions_of(id, 1000)).await?;
    let mut uncertain: Vec<_> = actions
        .iter()
        .filter(|action| matches!(action.submit_state, SubmitState::Uncertain | SubmitState::InFlight))
        .collect();
    // A person has found these done.
    uncertain.retain(|action| action.receipt.outcome != Outcome::Verified);
    match (&task.success, tab) {
        (Some(success), Some(tab)) => {
            let traffic = task.traffic.lock().clone();
            let said = task.recording.lock().said.clone();
            // One who proposes another condition has seen this one fail.
            let patience = call.limits().action * u32::from(asked.success.is_none());
            let until = (Instant::now() + patience).min(call.deadline());
            let work = conditions::Work::of(task, traffic.as_deref());
            let finding = call.cancellable(conditions::check_with_gone(success, &tab, work, &said, until)).await?;
            finding.add_to(&tab.encoder(), &mut result);
            TabContext { tab, task: Some(Arc::clone(task)) }.add_location(&mut result.receipt);
            if !finding.holds && asked.success.is_none() {
                let message = format!("{} The task stays open: go on, or stop it.", finding.failure("success"));
                result.fail(
                    ToolError::failed(Code::ExpectFailed, message).with_details(draft.map(|_| save::advice(task))),
                );
                return Ok(result);
            }
            if !finding.holds {
                let message = format!(
                    "{} The task has failed. The draft uses the success that you gave now.",
                    finding.failure("its own success")
                );
                result.fail(ToolError::failed(Code::ExpectFailed, message));
                status = RunStatus::Failed;
            } else if task.has_success_held_before() {
                result.receipt.outcome = Outcome::Delivered;
                result.note("success was true before the work too, so it proves nothing");
            } else if finding.has_asked_site() {
                uncertain.clear();
            }
        }
        (Some(_), None) => {
            return Err(ToolError::refused(
                Code::NoTab,
                format!("task r{id} has no tab to check success in. Open its page with browser_navigate first."),
            ));
        }
        (None, _) => {
            result.receipt.outcome = Outcome::Delivered;
            if asked.success.is_none() {
                result.note("it has no success condition, so nothing was checked");
            }
        }
    }
    if !uncertain.is_empty() {
        let lines = uncertain.iter().take(5).map(|action| format!("- {}", wording::action_line(action)));
        status = RunStatus::Uncertain;
        let message = match draft {
            Some(_) => {
                "the actions below may or may not have taken effect, so nothing was saved. Check on the site. The task stays open: once the user has run `surefoot settle` on them, finish it again."
            }
            None => "it has ended, but the actions below may or may not have taken effect. Check on the site.",
        };
        result.fail(ToolError::uncertain(Code::WriteUnknown, message).with_details(lines));
    }
    match draft {
        Some(draft) if uncertain.is_empty() => save::write(call, runner, task, &draft, &mut result).await?,
        Some(_) => return Ok(result),
        None => {}
    }
    call.state.tasks.end(id, status, result.receipt.clone()).await?;
    result.receipt.evidence.status = Some(status);
    Ok(result)
}

pub async fn stop(tasks: &Tasks, tool: &str, id: u64) -> Result<ToolResult, ToolError> {
    let mut result = result_for(tool, id, "stop");
    tasks.end(id, RunStatus::Stopped, result.receipt.clone()).await?;
    result.receipt.evidence.status = Some(RunStatus::Stopped);
    Ok(result)
}

fn result_for(tool: &str, id: u64, verb: &str) -> ToolResult {
    ToolResult::of(Receipt {
        task: Some(format!("r{id}")),
        ..Receipt::new(tool, Outcome::Verified, format!("{verb} task r{id}"))
    })
}
