//! What is going on, and what waits for a person. The page asks twice a second, so nothing here waits for a page.

use futures_util::future::join_all;
use surefoot_core::encode::clip;
use surefoot_core::error::Code;
use surefoot_journal::ProjectAction;

use super::history;
use super::messages::{DialogInfo, LessonInfo, LiveRun, OpenQuestion, Overview, TabInfo, TakeoverRequestInfo};
use crate::api::host::Host;
use crate::programs::run::run_state::RunState;
use crate::programs::run::{Run, fleet};
use crate::services::approvals::questions::PendingQuestion;
use crate::state::tab::Tab;

const MAX_UNCERTAIN: usize = 50;

pub async fn of(host: &Host, is_in_view: bool) -> Overview {
    let Host { state, services, runner, .. } = host;
    if is_in_view {
        services.console.note_presence();
    }
    let stored = state.journal.with(|journal| {
        // A fleet's row is settled in the fleet.
        let runs = journal.uncertain_runs(fleet::ATTEMPT_HASH_PREFIX, MAX_UNCERTAIN)?;
        Ok((journal.uncertain_actions(MAX_UNCERTAIN)?, runs, (journal.change_count()?, journal.last_action_id()?)))
    });
    // Approving and taking over need no journal.
    let (journal_error, (mut actions, runs, (history_version, last_action))) = match stored.await {
        Ok(stored) => (None, stored),
        Err(error) => (Some(error.message), Default::default()),
    };
    let mut tabs = state.all_tabs();
    tabs.retain(|tab| !services.console.is_console(&tab.page.status().url));
    let tabs = join_all(tabs.iter().map(|tab| describe_tab(host, tab, is_in_view))).await;
    // An action whose write is held is among the questions.
    actions.retain(|ProjectAction { action, .. }| {
        !(action.receipt.code == Some(Code::AwaitingApproval) && state.submits.is_followed(action.id))
    });
    Overview {
        pid: std::process::id(),
        is_halted: services.halt.is_on(),
        has_been_used: last_action > 0 || !tabs.is_empty(),
        journal_error,
        questions: services.approvals.questions.open().iter().map(|asked| describe_question(asked)).collect(),
        unused_approvals: services.approvals.questions.unused().iter().map(|asked| describe_question(asked)).collect(),
        tabs,
        runs: runner.all_live().iter().map(|run| describe_run(run)).collect(),
        // A question is not redacted again: it shows what would be sent, as it is.
        uncertain_actions: history::redacted(&services.secrets, &actions.into_iter().map(history::action).collect()),
        uncertain_runs: history::redacted(&services.secrets, &runs.into_iter().map(history::program_run).collect()),
        history_version,
    }
}

fn describe_question(asked: &PendingQuestion) -> OpenQuestion {
    OpenQuestion {
        question: asked.question.clone(),
        at: asked.at,
        has_picture: asked.picture.lock().is_some(),
        cause: asked.cause.get().cloned(),
        client: asked.tab.as_ref().and_then(|tab| tab.client()?.label.get().cloned()),
    }
}

fn describe_run(run: &Run) -> LiveRun {
    LiveRun {
        id: run.id,
        project: run.settings.project_key(),
        program: run.loaded.program.name.clone(),
        step: run.step_label(),
        is_waiting: matches!(run.state(), RunState::Waiting(_)),
    }
}

async fn describe_tab(host: &Host, tab: &Tab, is_in_view: bool) -> TabInfo {
    let tasks = &host.state.tasks;
    let caption = if is_in_view { tab.page.screen.current_title().await } else { None };
    let status = tab.page.status();
    let encoder = tab.encoder();
    let shown = |text: &str, max_bytes| clip(&encoder.redact(text), max_bytes).into_owned();
    let program = tab.task_id().and_then(|id| tasks.get(id)?.program.clone());
    let client = tab.client().map(|session| session.label.get().cloned().unwrap_or_else(|| "an agent".into()));
    let request = tab.takeover_request.lock().clone().filter(|request| request.is_open());
    TabInfo {
        name: tab.name(),
        title: shown(caption.as_ref().unwrap_or(&status.title), 200),
        url: shown(&status.url, 500),
        profile: tab.profile.name.clone(),
        project: tab.project(),
        holder: program.map(|name| format!("program {name}")).or(client),
        task: tab.task_id(),
        is_busy: tab.page.is_busy(),
        idle_ms: tab.used_at().elapsed().as_millis() as u64,
        is_in_run: tasks.is_run_at_work_in(tab),
        has_chooser: status.has_chooser,
        pointed: host.services.console.pointed_in(tab),
        lesson: host
            .lessons
            .of(tab)
            .map(|lesson| LessonInfo { name: lesson.name.clone(), steps: lesson.steps.lock().clone() }),
        is_taken: tab.takeover().is_some(),
        is_watched: tab.page.screen.is_watched(),
        has_crashed: status.has_crashed,
        dialog: status.dialog.map(|dialog| DialogInfo {
            message: shown(&dialog.message, 2000),
            default_answer: shown(&dialog.default_answer, 2000),
            kind: dialog.kind.name().into(),
        }),
        takeover_request: request.map(|request| TakeoverRequestInfo {
            reason: request.reason.clone(),
            is_for_pointing: request.is_for_pointing,
            at: request.at,
        }),
    }
}
