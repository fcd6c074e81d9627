//! task: begin, finish and stop.

use std::sync::Arc;

use surefoot_core::encode::{Encoder, clip};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::lease::Claim;
use surefoot_core::operation::work::{Task, TaskAction};
use surefoot_core::receipt::{Outcome, Receipt};
use surefoot_core::sensitive::hide_cards;
use surefoot_core::standing::{RunStatus, Standing};
use surefoot_journal::NewTask;
use tokio::time::Instant;

use super::invalid;
use crate::broker::once;
use crate::call::Call;
use crate::draft::Draft;
use crate::recorder::save;
use crate::tabs::{self, Place};
use crate::{conditions, ledger, show, tasks};

const MAX_GOAL_BYTES: usize = 2000;

pub async fn run(call: &Call<'_>, asked: &Task) -> Result<Draft, Fault> {
    if asked.save.is_some() && asked.action != TaskAction::Finish {
        return Err(invalid("save goes only with finish."));
    }
    if asked.action == TaskAction::Begin {
        return begin(call, asked).await;
    }
    let is_fixed =
        || invalid("goal, profile, tab, origins, guard and success were fixed by begin, and cannot be given again.");
    if [&asked.goal, &asked.tab, &asked.guard, &asked.success].iter().any(|given| given.is_some())
        || asked.origins.is_some()
    {
        return Err(is_fixed());
    }
    let is_meant =
        |stopped: &mut u64| asked.task.as_ref().is_none_or(|id| ledger::number_in(id, 'r') == Some(*stopped));
    let stopped = call.session.stopped_task.lock().take_if(|id| asked.action == TaskAction::Stop && is_meant(id));
    if let Some(id) = stopped {
        let mut draft = draft_for(call, id, "stop");
        draft.witness("status", RunStatus::Stopped.as_str());
        return Ok(draft);
    }
    let task = match (&asked.task, &tasks::of_session(call)[..]) {
        (Some(id), _) => tasks::open_task(call, id).await?,
        (None, [only]) => Arc::clone(only),
        (None, []) => {
            tasks::check_not_stopped(call)?;
            return Err(Fault::refused(
                Code::NotFound,
                "this client has no open task. Pass task; run with action \"list\" gives the ids.",
            ));
        }
        (None, _) => return Err(Fault::refused(Code::Ambiguous, "this client has several open tasks. Pass task.")),
    };
    // A script passes the same --profile to each of its commands.
    if asked.profile.as_ref().is_some_and(|profile| *profile != task.profile) {
        return Err(is_fixed());
    }
    if asked.action == TaskAction::Stop {
        tasks::stop_clients(call, task.id, true);
    }
    match (task.run.run(), asked.action) {
        (Some(run), action) => Box::pin(crate::runs::handover::end_by_hand(call, run, action)).await,
        (None, TaskAction::Stop) => stop(call, task.id).await,
        (None, _) => finish(call, &task, asked.save.as_deref()).await,
    }
}

fn draft_for(call: &Call, id: u64, verb: &str) -> Draft {
    Draft::of(Receipt {
        task: Some(format!("r{id}")),
        ..Receipt::new(call.tool(), Outcome::Verified, format!("{verb} task r{id}"))
    })
}

async fn begin(call: &Call<'_>, asked: &Task) -> Result<Draft, Fault> {
    let goal = asked
        .goal
        .clone()
        .filter(|goal| !goal.trim().is_empty() && goal.len() <= MAX_GOAL_BYTES && asked.task.is_none());
    let goal =
        goal.ok_or_else(|| invalid("begin needs a goal of 1 to 2,000 bytes, and gives the task's id itself."))?;
    conditions::parse("guard", asked.guard.as_deref())?;
    conditions::parse("success", asked.success.as_deref())?;
    let origins = crate::policy::parse_origins(asked.origins.as_deref().unwrap_or_default())?;
    if asked.origins.is_some() && origins.is_empty() {
        return Err(invalid("origins is empty. Name the origins that the task may reach, or leave it out."));
    }
    let profile = call.host.profile(asked.profile.as_deref(), call.settings, call.session)?;
    let is_free = |tab: &Arc<tabs::Tab>| tab.standing_for(tabs::holder(call, None)) == Claim::Granted;
    let tab = match &asked.tab {
        Some(name) => Some(
            crate::profile::attaching::entered(call.host, tabs::by_name(name, &call.host.tabs.of(&profile))?).await?,
        ),
        None => call
            .session
            .current
            .lock()
            .clone()
            .filter(|tab| Arc::ptr_eq(&tab.profile, &profile) && tab.is_open() && is_free(tab)),
    };
    tab.iter().try_for_each(|tab| tab.claim(call, None))?;

    let summary = Encoder::default().quote(&clip(&goal, 200));
    let new = NewTask {
        project: call.settings.project_key(),
        profile: profile.name.clone(),
        goal: hide_cards(&goal).into_owned(),
        origins: origins.iter().map(ToString::to_string).collect(),
        guard: asked.guard.clone(),
        success: asked.success.clone(),
    };
    let id = call.host.ledger.with(move |journal| journal.begin_task(&new, ledger::now())).await?;
    // A journal that replaced a damaged one counts from 1 again.
    call.host.tasks.lock().remove(&id);
    call.host.tabs.release_task(id);
    let task = tasks::open_task(call, &format!("r{id}")).await?;
    task.trail.begin();
    *call.session.stopped_task.lock() = None;
    let mut draft = draft_for(call, id, "begin");
    draft.receipt.summary.push_str(&format!(" {summary}"));
    draft.receipt.profile = Some(profile.name.clone());
    match tab {
        Some(tab) => {
            if let Some(success) = &task.success {
                let finding = call.unless_called_off(conditions::check(success, &tab, None, Instant::now())).await?;
                task.note_success_before(finding.holds, false);
            }
            let place = Place { tab, task: Some(task) };
            tabs::select(call, &place)?;
            show::locate(&place, &mut draft);
        }
        // Calls that name no task now mean this one.
        None => *call.session.current.lock() = None,
    }
    Ok(draft)
}

async fn finish(call: &Call<'_>, task: &Arc<tasks::Task>, save: Option<&str>) -> Result<Draft, Fault> {
    let id = task.id;
    let recorded = match save {
        Some(name) => Some((name, save::prepare(call, task, name).await?)),
        None => None,
    };
    let mut draft = draft_for(call, id, "finish");
    let tab = task.tab.lock().clone().filter(|tab| tab.is_open());
    let actions = call.host.ledger.with(move |journal| journal.actions_of(id, 1000)).await?;
    let mut doubtful: Vec<_> =
        actions.iter().filter(|action| matches!(action.standing, Standing::Doubtful | Standing::InFlight)).collect();
    // A person has found these done.
    doubtful.retain(|action| action.receipt.outcome != Outcome::Verified);
    match (&task.success, tab) {
        (Some(success), Some(tab)) => {
            let (traffic, until) =
                (task.traffic.lock().clone(), (Instant::now() + call.limits().action).min(call.deadline()));
            let finding = call.unless_called_off(conditions::check(success, &tab, traffic.as_deref(), until)).await?;
            finding.record(&tab.encoder(), &mut draft);
            show::locate(&Place { tab, task: Some(Arc::clone(task)) }, &mut draft);
            if !finding.holds {
                draft.fail(Fault::failed(
                    Code::ExpectFailed,
                    format!("{} The task stays open: go on, or stop it.", finding.complaint("success")),
                ));
                return Ok(draft);
            }
            if task.has_success_held_before() {
                draft.receipt.outcome = Outcome::Delivered;
                draft.note("success held before the work too, so it proves nothing");
            } else if finding.has_asked_site() {
                doubtful.clear();
            }
        }
        (Some(_), None) => {
            return Err(Fault::refused(
                Code::NoTab,
                format!("task r{id} has no tab to check success in. Open its page with browser_navigate first."),
            ));
        }
        (None, _) => {
            draft.receipt.outcome = Outcome::Delivered;
            draft.note("it has no success condition, so nothing was checked");
        }
    }
    if !doubtful.is_empty() {
        let lines = doubtful.iter().take(5).map(|action| format!("- {}", once::line(action)));
        let message = match recorded {
            Some(_) => {
                "these may or may not have taken effect, so nothing was saved. Check on the site. The task stays open: once the user has run `surefoot settle` on them, finish it again."
            }
            None => "it has ended, but these may or may not have taken effect. Check on the site.",
        };
        draft.fail(Fault::uncertain(Code::WriteUnknown, message).with_details(lines));
    }
    match recorded {
        Some((name, recorded)) if doubtful.is_empty() => save::write(call, task, name, &recorded, &mut draft)?,
        Some(_) => return Ok(draft),
        None => {}
    }
    let status = if doubtful.is_empty() { RunStatus::Succeeded } else { RunStatus::Uncertain };
    tasks::end(call, id, status, draft.receipt.clone()).await?;
    draft.witness("status", status.as_str());
    Ok(draft)
}

pub async fn stop(call: &Call<'_>, id: u64) -> Result<Draft, Fault> {
    let mut draft = draft_for(call, id, "stop");
    tasks::end(call, id, RunStatus::Stopped, draft.receipt.clone()).await?;
    draft.witness("status", RunStatus::Stopped.as_str());
    Ok(draft)
}
