//! What is going on, and what waits for a person. The page asks twice a second, so nothing here waits for a page.

use futures_util::future::join_all;
use serde_json::{Value, json};
use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};

use super::history;
use crate::host::Shared;
use crate::tabs::Tab;

const MAX_DOUBTS: usize = 50;

pub async fn of(host: &Shared, is_in_view: bool) -> Result<Value, Fault> {
    if is_in_view {
        host.desk.note_presence();
    }
    let stored = host.ledger.with(|journal| {
        // A fleet's row is settled in the fleet.
        let runs = journal.uncertain_runs(crate::runs::fleet::MARK, MAX_DOUBTS)?;
        Ok((journal.doubtful_actions(MAX_DOUBTS)?, runs, journal.last_action_id()?))
    });
    // Approving and taking over need no journal.
    let (trouble, (mut actions, runs, last_action)) = match stored.await {
        Ok(stored) => (None, stored),
        Err(fault) => (Some(fault.message), Default::default()),
    };
    let tabs = host.all_tabs();
    let tabs = join_all(tabs.iter().map(|tab| describe(host, tab, is_in_view))).await;
    let followed = host.ledger.followed.lock().clone();
    actions.retain(|filed| {
        let is_asked = filed.action.receipt.code.as_deref() == Some(Code::AwaitingApproval.as_str());
        !(is_asked && followed.contains_key(&filed.action.id))
    });
    let questions = host.desk.questions.open().into_iter().map(|asked| {
        let mut question = json!(asked.question);
        (question["at"], question["hasPicture"]) = (asked.at.into(), asked.picture.lock().is_some().into());
        let client = asked.tab.as_ref().and_then(|tab| tab.client()?.label.get().cloned());
        (question["cause"], question["client"]) = (json!(asked.cause.get()), json!(client));
        question
    });
    let live = host.runs.all_live().into_iter().map(|run| {
        let (project, program) = (run.settings.project_key(), &run.loaded.program.name);
        json!({ "id": run.id, "project": project, "program": program, "step": run.step_label(), "isWaiting": run.is_waiting() })
    });
    Ok(json!({
        "pid": std::process::id(),
        "isHalted": host.desk.is_halted(),
        "trouble": trouble,
        "questions": questions.collect::<Vec<_>>(),
        "tabs": tabs.into_iter().flatten().collect::<Vec<_>>(),
        "runs": live.collect::<Vec<_>>(),
        "doubtfulActions": actions.iter().map(history::action).collect::<Vec<_>>(),
        "uncertainRuns": runs.iter().map(history::program_run).collect::<Vec<_>>(),
        "lastAction": last_action,
    }))
}

async fn describe(host: &Shared, tab: &Tab, is_in_view: bool) -> Option<Value> {
    let caption = if is_in_view { tab.page.screen.current_title().await } else { None };
    let (status, encoder) = (tab.page.status(), tab.encoder());
    let shown = |text: &str, max_bytes| clip(&encoder.redact(text), max_bytes).into_owned();
    let (task, plea) = {
        let state = tab.state.lock();
        (state.holder.and_then(|holder| holder.task), state.plea.clone().filter(|plea| plea.is_open()))
    };
    let run = task.and_then(|task| host.tasks.lock().get(&task)?.run.run());
    let client = tab.client().map(|session| session.label.get().cloned().unwrap_or_else(|| "an agent".into()));
    (!host.desk.is_console(&status.url)).then(|| {
        json!({
            "name": tab.name(),
            "title": shown(caption.as_ref().unwrap_or(&status.title), 200),
            "url": shown(&status.url, 500),
            "profile": tab.profile.name,
            "project": tab.project(),
            "holder": run.map(|run| format!("program {}", run.loaded.program.name)).or(client),
            "task": task,
            "isBusy": tab.page.is_busy(),
            "isTaken": tab.taking().is_some(),
            "isWatched": tab.page.screen.is_watched(),
            "hasCrashed": status.has_crashed,
            "dialog": status.dialog.map(|dialog| json!({ "kind": dialog.kind, "message": shown(&dialog.message, 2000) })),
            "plea": plea.map(|plea| json!({ "reason": plea.reason, "at": plea.at })),
        })
    })
}
