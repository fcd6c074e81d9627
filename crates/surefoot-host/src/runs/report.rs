//! How a run stands, for the agent and for scripts.

use serde_json::{Map, Value, json};
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::program::order::MAX_KEYS;
use surefoot_core::program::recovery::Reached;
use surefoot_core::receipt::{Outcome, Receipt};
use surefoot_core::standing::{RunStatus, Standing};
use surefoot_journal::ProgramRun;

use super::{Phase, fleet};
use crate::arrival::Parcel;
use crate::broker::once;
use crate::call::Caller;
use crate::draft::{BUDGET_BYTES, Draft, Section};
use crate::ledger::number_in;
use crate::ops;

const MAX_ACTIONS_READ: usize = 1000;
const MAX_WRITES_LISTED: usize = 8;

pub async fn record(caller: &Caller<'_>, id: &str) -> Result<ProgramRun, Fault> {
    let (project, number) = (caller.settings.project_key(), number_in(id, 'r'));
    let found =
        caller.host.ledger.with(move |journal| number.map_or(Ok(None), |number| journal.program_run(&project, number)));
    found.await?.ok_or_else(|| {
        let id = Encoder::default().quote(&clip(id, 40));
        let advice =
            "run with action \"list\" gives those it has. To go on with a task, pass task to any browser tool.";
        Fault::refused(Code::NotFound, format!("this project has no run {id} of a program. {advice}"))
    })
}

/// Its outcome is the run's. It gives up waiting when the call's time is over, and the run goes on.
pub async fn when_ended(caller: &Caller<'_>, id: u64, past_approval: bool) -> Result<Draft, Fault> {
    if let Some(run) = caller.host.runs.live(id) {
        let has_come = |phase: &Phase| *phase == Phase::Ended || (*phase != Phase::Running && !past_approval);
        _ = caller.unless_called_off(tokio::time::timeout_at(caller.deadline(), run.until(has_come))).await;
    }
    describe(caller, id).await
}

/// Reading succeeds however the run stands.
pub async fn status(caller: &Caller<'_>, id: u64) -> Result<Draft, Fault> {
    let mut draft = describe(caller, id).await?;
    (draft.receipt.outcome, draft.receipt.code) = (Outcome::Verified, None);
    Ok(draft)
}

pub async fn by_key(caller: &Caller<'_>, program: String, keys: Vec<String>) -> Result<Draft, Fault> {
    if keys.len() > MAX_KEYS {
        return Err(ops::invalid(format!("at most {MAX_KEYS} keys can be looked up at once.")));
    }
    let project = caller.settings.project_key();
    let runs = caller.host.ledger.with(move |journal| journal.runs_by_key(&project, &program, &keys)).await?;
    let entry = |run: &ProgramRun| (run.work.key.clone().unwrap_or_default(), fields(run, &ending(run)));
    let mut draft = Draft::read("run", format!("{} runs", runs.len()));
    draft.witness("runs", runs.iter().map(entry).collect::<Map<_, _>>());
    Ok(draft)
}

fn ending(run: &ProgramRun) -> Receipt {
    let (outcome, code, summary) = match (run.record.status, &run.record.receipt) {
        (RunStatus::Running, _) => (Outcome::Uncertain, Code::NotFinished, "it has not finished yet"),
        (RunStatus::Waiting, _) => (Outcome::Uncertain, Code::NotFinished, "it waits for a person"),
        (_, Some(receipt)) => return receipt.clone(),
        (RunStatus::Uncertain, None) => (Outcome::Uncertain, Code::HostLost, "the host stopped during its commit"),
        (_, None) => (Outcome::Failed, Code::HostLost, "the host stopped during the run"),
    };
    Receipt { code: Some(code.as_str().into()), ..Receipt::new("run", outcome, summary) }
}

/// These names are public.
fn fields(run: &ProgramRun, ending: &Receipt) -> Value {
    let ProgramRun { record, work, progress, .. } = run;
    let time = |at: i64| jiff::Timestamp::from_millisecond(at).ok().map(|time| time.to_string());
    json!({
        "id": format!("r{}", record.id), "status": record.status, "program": work.program, "key": work.key,
        "result": ending.evidence.get("result"), "code": ending.code, "message": ending.summary,
        "step": ending.evidence.get("step"), "commits": progress.commits.len(), "dryRun": work.is_dry,
        "profile": record.profile, "began": time(record.began), "ended": record.ended.and_then(time),
    })
}

async fn describe(caller: &Caller<'_>, id: u64) -> Result<Draft, Fault> {
    let run = record(caller, &format!("r{id}")).await?;
    let actions = caller.host.ledger.with(move |journal| journal.actions_of(id, MAX_ACTIONS_READ)).await?;
    let mut receipt = ending(&run);
    let (mut fields, encoder) = (fields(&run, &receipt), Encoder::default());
    let cause = if receipt.summary.is_empty() { String::new() } else { format!(": {}", receipt.summary) };
    receipt.summary = format!("{} r{id}: program {}{cause}", run.record.status, run.work.program);
    receipt.profile = Some(run.record.profile.clone());
    receipt.writes = actions.iter().flat_map(|action| action.receipt.writes.clone()).collect();
    receipt.evidence.retain(|name, _| !matches!(name.as_str(), "result" | "step"));
    let details = receipt.evidence.shift_remove("details").unwrap_or_default();

    let mut draft = Draft::of(receipt);
    draft.has_verdict = false;
    draft.add(Section::Result, draft.receipt.summary.clone());
    details
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .for_each(|line| draft.add(Section::Result, line));
    if let Some(Phase::Waiting(wait)) = caller.host.runs.live(id).map(|live| live.phase.borrow().clone()) {
        wait.tell(&mut draft);
    }
    let wrote: Vec<_> = actions.iter().filter(|action| !action.receipt.writes.is_empty()).collect();
    wrote.iter().skip(wrote.len().saturating_sub(MAX_WRITES_LISTED)).for_each(|action| draft.note(once::line(action)));
    if !fields["result"].is_null() {
        let (result, room) = (encoder.json(&fields["result"]), draft.room(BUDGET_BYTES));
        draft.note(format!("result: {}", clip(&result, room)));
        if result.len() > room {
            draft.note(format!("the result was cut; `surefoot runs status r{id} --json` has all of it"));
        }
    }
    let invitation = caller.host.runs.parked.get(id).and_then(|parked| parked.invitation());
    invitation.or_else(|| advice(&run)).into_iter().for_each(|line| draft.add(Section::Result, line));
    if !run.record.status.is_open() {
        let answered = actions.iter().filter(|action| action.standing == Standing::Unacknowledged);
        caller.parcels.lock().extend(answered.map(|action| Parcel::new(action.id, true)));
    }
    fields["input"] = run.work.input;
    draft.witness("run", fields);
    Ok(draft)
}

fn advice(run: &ProgramRun) -> Option<String> {
    let id = run.record.id;
    let settle = format!("A person can check on the site, and run `surefoot settle r{id} done` or `not-done`.");
    let last = run.progress.commits.last().map_or("", |commit| &commit.step);
    Some(match (run.record.status, run.progress.reached()) {
        (RunStatus::Succeeded, _) => return None,
        (RunStatus::Running, _) => format!(
            "It goes on by itself. Do not start it again: run with action \"status\" and id \"r{id}\" says how it ends."
        ),
        (RunStatus::Waiting, _) => "It goes on by itself after that. Do not start it again.".into(),
        _ if run.work.is_dry => "This was a dry run: nothing was committed.".into(),
        _ if fleet::is_attempt(&run.work) => fleet::ADVICE.into(),
        (_, Reached::DoubtThatTheSiteCanEnd) => format!(
            "Its commit may have taken effect, and is never sent again. Resuming it asks the site once more. {settle}"
        ),
        (_, Reached::Doubt) => {
            format!("Its commit may have taken effect, and is never sent again. No confirm can tell. {settle}")
        }
        (_, Reached::NoCommit) => "Nothing was committed. Resuming it, or the same key, starts it over.".into(),
        (RunStatus::Stopped, Reached::Committed) => {
            format!("It had committed at {last}. Resuming it goes on from there.")
        }
        (_, Reached::Committed) => format!("It had committed at {last}, which is never repeated. {settle}"),
    })
}
