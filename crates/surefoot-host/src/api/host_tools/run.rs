//! run: starts programs, and gives the project's runs and receipts as the journal has them.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::evidence::write::main_writes;
use surefoot_core::receipt::{RunOrTask, TaskSummary, WriteState};
use surefoot_core::settings::Settings;
use surefoot_core::status::SubmitState;
use surefoot_core::tool::{Definition, Tool, ToolKind};
use surefoot_journal::RunRow;

use super::HostHandler;
use crate::action::at_most_once;
use crate::action::call::Call;
use crate::programs::run::runner::Runner;
use crate::programs::run::{report, start, testing};
use crate::result::explain::invalid;
use crate::result::{ToolResult, wording};
use crate::state::State;
use crate::state::caller::Caller;
use crate::state::tasks::Tasks;
use crate::support::clock;
use crate::support::ids::number_in;

const MAX_RUNS_LISTED: usize = 20;
const MAX_UNSETTLED_LISTED: usize = 12;
const MAX_ACTIONS_LISTED: usize = 50;

const HOW_TO_TEST: &str = "test needs a program, and no id or key. Write .surefoot/programs/NAME.yaml, such as: \
    { surefoot: 1, origins: ['http://localhost:3000'], steps: [navigate: /, click: button \"Save\"], success: shows('Saved') }";

const TOOL: &str = ManageRuns::DEFINITION.name;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RunAction {
    Start,
    Test,
    Status,
    Stop,
    Resume,
    List,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ManageRuns {
    /// start and test take program; status, stop and resume take id; list gives the project's runs and unsettled writes.
    pub action: RunAction,
    /// With start: an enabled program. toolbox lists them. With test: any whose origins are all loopback.
    pub program: Option<String>,
    /// With start or test: the program's input.
    pub input: Option<Map<String, Value>>,
    /// With start: a repeat with the same key gets the same run, which never commits twice.
    pub idempotency_key: Option<String>,
    /// With test: the application's origin, in the place of the program's first.
    pub base_url: Option<String>,
    /// A run, such as r7. status also takes a receipt, such as a41.
    pub id: Option<String>,
}

impl Tool for ManageRuns {
    const DEFINITION: Definition = Definition {
        command: Some("runs"),
        positionals: &["action", "id"],
        rare_arguments: &["baseUrl"],
        examples: &["runs list", "runs status r7", "runs status a41", "runs stop r7", "runs resume r7"],
        ..Definition::new::<Self>(
            "run",
            ToolKind::HostAct,
            "Start a saved program (see toolbox), or test a YAML draft on localhost; follow runs and tasks by id.",
        )
    };
}

impl HostHandler for ManageRuns {
    async fn run(&self, call: &Call<'_>, runner: &Arc<Runner>) -> Result<ToolResult, ToolError> {
        let is_for_start = self.program.is_some() || self.input.is_some() || self.idempotency_key.is_some();
        if matches!(self.action, RunAction::Start | RunAction::Test | RunAction::Resume) {
            call.services.halt.check()?;
            call.check_task_not_stopped()?;
        }
        match (self.action, self.id.as_deref()) {
            (RunAction::Test, id) => {
                let program = self.program.as_deref().filter(|_| id.is_none() && self.idempotency_key.is_none());
                let program = program.ok_or_else(|| invalid(HOW_TO_TEST))?;
                let input = self.input.clone().unwrap_or_default();
                Box::pin(testing::test(runner, call, program, input, self.base_url.as_deref())).await
            }
            _ if self.base_url.is_some() => Err(invalid("baseUrl goes only with test.")),
            (RunAction::Start, id) => {
                let program = self.program.as_deref().filter(|_| id.is_none());
                let program =
                    program.ok_or_else(|| invalid("start needs a program, and no id. toolbox lists the programs."))?;
                let input = self.input.clone().unwrap_or_default();
                Box::pin(start::start(runner, call, program, input, self.idempotency_key.clone())).await
            }
            _ if is_for_start => {
                Err(invalid("program and input go only with start or test, and idempotencyKey only with start."))
            }
            (RunAction::List, _) => list(call.state, call.settings).await,
            (_, None) => Err(invalid("status, stop and resume need an id, such as r7.")),
            (RunAction::Resume, Some(id)) => Box::pin(start::resume(runner, call, id)).await,
            (RunAction::Stop, Some(id)) => stop(&call.state.tasks, runner, call, id).await,
            (RunAction::Status, Some(id)) => status(call.state, runner, call, id, call.budget).await,
        }
    }
}

/// Of a run, a task or a receipt.
pub async fn status(
    state: &State,
    runner: &Runner,
    caller: &Caller<'_>,
    id: &str,
    budget: usize,
) -> Result<ToolResult, ToolError> {
    if let Some(action) = number_in(id, 'a') {
        return receipt(state, caller.settings, action).await;
    }
    match state.tasks.row(caller.settings, id).await? {
        run if run.is_program => report::status(runner, caller, run.id).await,
        task => task_status(state, task, budget).await,
    }
}

/// A run or a task.
pub async fn stop(tasks: &Tasks, runner: &Runner, caller: &Caller<'_>, id: &str) -> Result<ToolResult, ToolError> {
    let run = tasks.row(caller.settings, id).await?;
    // On the command line a person and an agent are the same client, so a stop there may be someone else's.
    tasks.stop_clients(run.id, caller.session, run.is_program || !caller.session.confirms_replies());
    if run.is_program {
        start::stop(runner, caller, run.id).await
    } else {
        super::task::stop(tasks, TOOL, run.id).await
    }
}

async fn list(state: &State, settings: &Settings) -> Result<ToolResult, ToolError> {
    let project = settings.project_key();
    let runs = state.journal.with(move |journal| journal.runs(&project, MAX_RUNS_LISTED)).await?;
    let mut result = ToolResult::read(TOOL, format!("{} runs", runs.len()));
    if runs.is_empty() {
        result.print("This project has no runs. run with action \"start\" runs a program, and task with action \"begin\" begins a task.");
    }
    for run in runs.iter() {
        result.note(line(run));
    }
    result.add_evidence("runs", json!(runs.iter().map(summary).collect::<Vec<_>>()));
    for line in at_most_once::unsettled(state, settings.project_key(), MAX_UNSETTLED_LISTED).await? {
        result.note(line);
    }
    Ok(result)
}

async fn task_status(state: &State, run: RunRow, budget: usize) -> Result<ToolResult, ToolError> {
    let id = run.id;
    let actions = state.journal.with(move |journal| journal.actions_of(id, MAX_ACTIONS_LISTED)).await?;
    let mut result = ToolResult::read(TOOL, line(&run));
    result.print(line(&run));
    for (name, condition) in [("guard", &run.guard), ("success", &run.success)] {
        if let Some(source) = condition {
            result.note(format!("{name}: {}", Encoder::default().quote(&clip(source, 500))));
        }
    }
    let mut room = result.room(budget);
    let fits = |line: &String| room.checked_sub(line.len() + 3).inspect(|left| room = *left).is_some();
    let latest: Vec<String> = actions.iter().rev().map(wording::action_line).take_while(fits).collect();
    if latest.len() < actions.len() || actions.len() == MAX_ACTIONS_LISTED {
        result.note(format!("only the last {} actions follow", latest.len()));
    }
    for line in latest.iter().rev() {
        result.note(line);
    }
    if let Some(receipt) = &run.receipt {
        result.note(receipt.headline());
    }
    result.receipt.task = Some(format!("r{id}"));
    result.receipt.evidence.run = Some(RunOrTask::Task(summary(&run)));
    result.add_evidence("receipts", json!(actions.iter().map(|action| &action.receipt).collect::<Vec<_>>()));
    Ok(result)
}

async fn receipt(state: &State, settings: &Settings, id: u64) -> Result<ToolResult, ToolError> {
    let project = settings.project_key();
    let missing = || {
        ToolError::refused(
            Code::NotFound,
            format!("this project has no receipt a{id}. Settled ones are kept for 30 days."),
        )
    };
    // Asked first: once it is no longer followed, its row is final.
    let is_followed = state.submits.is_followed(id);
    let stored = state.journal.with(move |journal| journal.action(&project, id)).await?.ok_or_else(missing)?;
    let mut result = ToolResult::read(TOOL, format!("receipt a{id}"));
    result.print(wording::action_line(&stored));
    result.note(if stored.submit_state.is_settled() {
        "settled"
    } else {
        "unsettled: a repeat of it may be refused, unless it passes resend"
    });
    if !stored.receipt.evidence.is_empty() {
        result.note(format!("read: {}", clip(&Encoder::default().json(&json!(stored.receipt.evidence)), 6000)));
    }

    result.add_evidence("settled", stored.submit_state.is_settled());
    let is_pending = main_writes(&stored.receipt.writes).any(|write| write.state == WriteState::Pending);
    let evidence = &mut result.receipt.evidence;
    evidence.is_running = Some(is_followed && (is_pending || stored.submit_state == SubmitState::InFlight));
    evidence.began = clock::format(stored.at);
    evidence.receipt = Some(Box::new(stored.receipt));
    Ok(result)
}

fn line(run: &RunRow) -> String {
    format!(
        "r{} {}, begun {}: {}",
        run.id,
        run.status.as_str(),
        wording::age(run.began),
        if run.is_program { format!("program {}", run.goal) } else { Encoder::default().quote(&clip(&run.goal, 150)) }
    )
}

fn summary(run: &RunRow) -> TaskSummary {
    TaskSummary {
        id: format!("r{}", run.id),
        status: run.status,
        goal: run.goal.clone(),
        program: run.is_program.then(|| run.goal.clone()),
        profile: run.profile.clone(),
        origins: run.origins.clone(),
        guard: run.guard.clone(),
        success: run.success.clone(),
        began: clock::format(run.began),
        ended: run.ended.and_then(clock::format),
    }
}
