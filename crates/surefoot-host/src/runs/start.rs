//! Starting a run, picking one up, stopping it and settling it.

use std::sync::Arc;

use serde_json::{Map, Value};
use surefoot_core::encode::Encoder;
use surefoot_core::evidence::verdict::Effect;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::program::recovery::{self, PickUp, Reached};
use surefoot_core::program::{self, Program};
use surefoot_core::receipt::{Outcome, Receipt};
use surefoot_core::standing::RunStatus;
use surefoot_journal::{Begun, ProgramRun, Release, Work};
use tokio::sync::watch;

use super::{Link, Phase, Run, State, drive, fleet, handover, report};
use crate::call::Caller;
use crate::client::Session;
use crate::draft::Draft;
use crate::ops::invalid;
use crate::profile::{ISOLATED, hex_digest};
use crate::programs::{self, Loaded};
use crate::{ledger, tasks};

const MAX_KEY_BYTES: usize = 200;
const MAX_LIVE: usize = 64;

type Input = Map<String, Value>;

pub async fn start(caller: &Caller<'_>, name: &str, input: Input, key: Option<String>) -> Result<Draft, Fault> {
    if key.as_ref().is_some_and(|key| key.is_empty() || key.len() > MAX_KEY_BYTES) {
        return Err(invalid(format!("a key is 1 to {MAX_KEY_BYTES} bytes long.")));
    }
    let id = begin(caller, programs::enabled(caller, name).await?, input, key, false).await?;
    report::when_ended(caller, id, false).await
}

pub async fn dry_run(caller: &Caller<'_>, name: &str, input: Input) -> Result<Draft, Fault> {
    let id = begin(caller, programs::load(caller, &programs::find(caller, name)?)?, input, None, true).await?;
    report::when_ended(caller, id, false).await
}

pub(super) fn accepted(program: &Program, input: Input) -> Result<Input, Fault> {
    program.accept(input).map_err(|problems| {
        let lines = problems.iter().map(|problem| format!("- {}", Encoder::default().inline(problem)));
        Fault::refused(
            Code::InvalidInput,
            format!("the input does not fit {}.", programs::discover::line(program).trim_end_matches('.')),
        )
        .with_details(lines)
    })
}

async fn begin(
    caller: &Caller<'_>,
    loaded: Arc<Loaded>,
    given: Input,
    key: Option<String>,
    is_dry: bool,
) -> Result<u64, Fault> {
    let program = &loaded.program;
    let input = accepted(program, given.clone())?;
    // Of what was given, so that a changed default does not turn a key away.
    let mut given: Value =
        program.without_passwords(&given).into_iter().filter(|(_, value)| !value.is_null()).collect();
    given.sort_all_objects();
    let input_hash = hex_digest(&[&given.to_string()]);
    let work = Work { program: program.name.clone(), key, input: program.veil(&input).0.into(), input_hash, is_dry };
    let profile = caller.host.profile(program.profile.as_deref(), caller.settings, caller.session)?.name.clone();

    let _turn = caller.host.runs.starting.lock().await;
    caller.check_wanted()?;
    check_room(caller, &work)?;
    let (project, new, hash, named) =
        (caller.settings.project_key(), work.clone(), loaded.hash.clone(), profile.clone());
    match caller
        .host
        .ledger
        .with(move |journal| journal.begin_program_run(&project, &named, &new, &hash, ledger::now()))
        .await?
    {
        Begun::New(id) => {
            let state = State {
                may_lose_reply: !caller.session.confirms_replies() && !caller.session.is_script(),
                ..State::default()
            };
            launch(caller, id, &profile, loaded, work, input, state).map(|()| id)
        }
        Begun::Known(known) if known.work.input_hash != work.input_hash => {
            let message =
                format!("run r{} used that key with other input. Use a new key for new work.", known.record.id);
            Err(Fault::refused(Code::KeyConflict, message))
        }
        Begun::Known(known)
            if let Some(run) = caller.host.runs.parked.get(known.record.id).filter(|run| run.has_deeds()) =>
        {
            handover::carry_on(&run, false).await.map(|()| run.id)
        }
        Begun::Known(known) if is_to_pick_up(caller, &known) => pick_up(caller, *known, loaded, input).await,
        Begun::Known(known) => Ok(known.record.id),
    }
}

pub(super) fn check_room(caller: &Caller, work: &Work) -> Result<(), Fault> {
    let (live, project) = (caller.host.runs.live.lock(), caller.settings.project_key());
    let is_equal = |run: &&Arc<Run>| run.work == *work && run.settings.project_key() == project;
    match live.values().find(is_equal) {
        Some(_) if work.key.is_some() => Ok(()),
        Some(run) if !work.is_dry => {
            let advice = "Follow that one with run and action \"status\"; to do the same twice, give each a key.";
            Err(Fault::refused(Code::Unsettled, format!("r{} is still at work on this input. {advice}", run.id)))
        }
        _ if live.len() >= MAX_LIVE => {
            Err(Fault::refused(Code::TooManyCalls, format!("{MAX_LIVE} runs are going on. Wait for some to end.")))
        }
        _ => Ok(()),
    }
}

fn is_to_pick_up(caller: &Caller, known: &ProgramRun) -> bool {
    let wanted = recovery::pick_up(known.record.status, known.progress.reached());
    wanted != PickUp::Report && !known.work.is_dry && caller.host.runs.live(known.record.id).is_none()
}

pub async fn resume(caller: &Caller<'_>, id: &str) -> Result<Draft, Fault> {
    let turn = caller.host.runs.starting.lock().await;
    let known = report::record(caller, id).await?;
    let id = known.record.id;
    fleet::refuse_attempt(&known.work, id)?;
    // With nothing done by hand, it is the program that may have been put right.
    let is_unchanged =
        |run: &Run| programs::load(caller, &run.loaded.path).is_ok_and(|now| now.hash == run.loaded.hash);
    if let Some(run) = caller.host.runs.parked.get(id).filter(|run| run.has_deeds() || is_unchanged(run)) {
        handover::carry_on(&run, false).await?;
    } else if is_to_pick_up(caller, &known) {
        if program::is_veiled(&known.work.input) {
            let advice = "Start the program again with the same key and input.";
            return Err(Fault::refused(
                Code::InvalidInput,
                format!("r{id}'s input had a password or another sensitive value, which was not kept. {advice}"),
            ));
        }
        check_room(caller, &known.work)?;
        let loaded = programs::enabled(caller, &known.work.program).await?;
        let input = accepted(&loaded.program, known.work.input.as_object().cloned().unwrap_or_default())?;
        pick_up(caller, known, loaded, input).await?;
    }
    drop(turn);
    report::when_ended(caller, id, false).await
}

/// Whether it starts over, goes on or first asks `confirm` follows from its progress.
async fn pick_up(caller: &Caller<'_>, known: ProgramRun, loaded: Arc<Loaded>, input: Input) -> Result<u64, Fault> {
    let ProgramRun { record, work, progress, .. } = known;
    let (id, hash, kept) = (record.id, loaded.hash.clone(), progress.notes_kept());
    caller.host.profile(Some(&record.profile), caller.settings, caller.session)?;
    caller.host.runs.parked.give_up(id);
    let notes = caller.host.ledger.with(move |journal| journal.reopen_run(id, &hash, kept)).await?;
    if notes.len() < kept {
        return Err(Fault::refused(
            Code::JournalUnavailable,
            format!("the journal has lost steps of r{id}. Settle it by hand."),
        ));
    }
    launch(
        caller,
        id,
        &record.profile,
        loaded,
        work,
        input,
        State { progress, stored: kept, notes, ..State::default() },
    )?;
    Ok(id)
}

pub(super) fn launch(
    caller: &Caller,
    id: u64,
    profile: &str,
    loaded: Arc<Loaded>,
    work: Work,
    input: Input,
    mut state: State,
) -> Result<(), Fault> {
    let (profile, session) =
        (caller.host.profile(Some(profile), caller.settings, caller.session)?, Session::new(false));
    if profile.name == ISOLATED {
        _ = session.isolated.set(profile.folder.clone());
    }
    let origins = crate::policy::parse_origins(&loaded.program.origins)?;
    session.tasks.lock().push(id);
    loaded.program.veil(&input).1.iter().for_each(|password| state.encoder.hide(password));
    drive::launch(
        Arc::new_cyclic(|run| Run {
            task: tasks::of_run(id, caller.settings, &profile.name, origins, &session, Link(run.clone())),
            id,
            host: Arc::clone(caller.host),
            settings: caller.settings.clone(),
            loaded,
            input,
            cancel: Default::default(),
            work,
            session,
            profile,
            phase: watch::Sender::new(Phase::Running),
            state: state.into(),
        }),
        false,
    );
    Ok(())
}

/// It stops before its next input, and records what it had sent.
pub async fn stop(caller: &Caller<'_>, id: u64) -> Result<Draft, Fault> {
    if caller.host.runs.parked.give_up(id) {
        return report::status(caller, id).await;
    }
    let Some(run) = caller.host.runs.live(id) else {
        return Err(Fault::refused(
            Code::TaskEnded,
            format!("run r{id} had already ended. run with action \"status\" says how."),
        ));
    };
    run.cancel.cancel();
    let mut draft = report::when_ended(caller, id, true).await?;
    if draft.receipt.evidence["run"]["status"] == RunStatus::Stopped.as_str() {
        (draft.receipt.outcome, draft.receipt.code) = (Outcome::Verified, None);
    }
    Ok(draft)
}

pub async fn settle(caller: &Caller<'_>, id: &str, is_done: bool) -> Result<Draft, Fault> {
    let _turn = caller.host.runs.starting.lock().await;
    let ProgramRun { record, work, mut progress, .. } = report::record(caller, id).await?;
    let id = record.id;
    fleet::refuse_attempt(&work, id)?;
    let hindrance = match (record.status, progress.reached()) {
        _ if caller.host.runs.live(id).is_some() => Some("is still going on. Stop it first"),
        (RunStatus::Succeeded, _) => Some("has succeeded, so there is nothing to settle"),
        (_, Reached::NoCommit) if !is_done => Some("reached no commit, so resuming it starts it over anyway"),
        _ => None,
    };
    if let Some(hindrance) = hindrance {
        return Err(Fault::refused(Code::NotAllowed, format!("run r{id} {hindrance}.")));
    }
    caller.host.runs.parked.give_up(id);
    let (status, receipt) = if is_done {
        progress.conclude(Effect::Accepted);
        (RunStatus::Succeeded, Receipt::new("run", Outcome::Verified, "a person found its work done"))
    } else {
        progress.take_back();
        let receipt = Receipt::new("run", Outcome::Failed, "a person found that its last commit did not take effect");
        (RunStatus::Stopped, Receipt { code: Some(Code::Cancelled.as_str().into()), ..receipt })
    };
    let ended = caller
        .host
        .ledger
        .with(move |journal| journal.end_program_run(id, status, &progress, &receipt, Release::All, ledger::now()));
    ended.await?;
    report::status(caller, id).await
}
