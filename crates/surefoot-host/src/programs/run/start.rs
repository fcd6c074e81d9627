//! Starting a run, picking one up, stopping it and settling it.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Map, Value};
use surefoot_core::encode::Encoder;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::evidence::verdict::Effect;
use surefoot_core::program::recovery::{self, PickUp, Progress, Reached};
use surefoot_core::program::{self, Program};
use surefoot_core::receipt::{Outcome, Receipt};
use surefoot_core::settings::Settings;
use surefoot_core::status::RunStatus;
use surefoot_journal::{ProgramRun, Release, RunSpec, RunStart};
use tokio_util::sync::CancellationToken;

use super::drive::{self, Begin};
use super::fleet::{self, Claims};
use super::run_state::StateMachine;
use super::run_tabs::RunTabs;
use super::runner::Runner;
use super::step_log::StepLog;
use super::{Commits, Run, keys, repair, report, testing};
use crate::programs::discover;
use crate::programs::store::LoadedProgram;
use crate::result::ToolResult;
use crate::result::explain::invalid;
use crate::state::caller::Caller;
use crate::state::session::Session;
use crate::state::task::Task;
use crate::support::clock;
use crate::support::digest::hex_digest;

const MAX_KEY_BYTES: usize = 200;
const MAX_LIVE: usize = 64;

type Input = Map<String, Value>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Real,
    Dry,
    Test,
}

/// What a run starts with.
pub(super) struct NewRun {
    pub id: u64,
    pub profile: String,
    pub loaded: Arc<LoadedProgram>,
    pub spec: RunSpec,
    pub input: Input,
    /// With `log`, how far an earlier host or machine had come.
    pub progress: Progress,
    pub log: StepLog,
    pub may_lose_reply: bool,
    pub claims: Option<Claims>,
}

pub async fn start(
    runner: &Arc<Runner>,
    caller: &Caller<'_>,
    name: &str,
    input: Input,
    key: Option<String>,
) -> Result<ToolResult, ToolError> {
    if key.as_ref().is_some_and(|key| key.is_empty() || key.len() > MAX_KEY_BYTES) {
        return Err(invalid(format!("a key must be 1 to {MAX_KEY_BYTES} bytes long.")));
    }
    let id = begin(runner, caller, runner.store.enabled(caller.settings, name).await?, input, key, Kind::Real).await?;
    report::when_ended(runner, caller, id, false).await
}

pub async fn dry_run(
    runner: &Arc<Runner>,
    caller: &Caller<'_>,
    name: &str,
    input: Input,
) -> Result<ToolResult, ToolError> {
    let id = begin(
        runner,
        caller,
        runner.store.load(caller.settings, &runner.store.find(caller.settings, name)?)?,
        input,
        None,
        Kind::Dry,
    )
    .await?;
    report::when_ended(runner, caller, id, false).await
}

pub(super) fn accepted(program: &Program, input: Input) -> Result<Input, ToolError> {
    program.accept(input).map_err(|problems| {
        let lines = problems.iter().map(|problem| format!("- {}", Encoder::default().inline(&problem.message)));
        ToolError::refused(
            Code::InvalidInput,
            format!("the input does not fit {}.", discover::line(program).trim_end_matches('.')),
        )
        .with_details(lines)
    })
}

pub(in crate::programs) async fn begin(
    runner: &Arc<Runner>,
    caller: &Caller<'_>,
    loaded: Arc<LoadedProgram>,
    given: Input,
    key: Option<String>,
    kind: Kind,
) -> Result<u64, ToolError> {
    let program = &loaded.program;
    let input = accepted(program, given.clone())?;
    // The input is hashed without its defaults, so that a changed default does not make the key conflict.
    let mut given: Value =
        program.without_passwords(&given).into_iter().filter(|(_, value)| !value.is_null()).collect();
    given.sort_all_objects();
    let input_hash = match kind {
        // No test is a repeat of another.
        Kind::Test => format!("{}{}-{}", testing::HASH_PREFIX, clock::now(), caller.session.id),
        Kind::Real | Kind::Dry => hex_digest(&[&given.to_string()]),
    };
    let spec = RunSpec {
        program: program.name.clone(),
        key,
        input: program.redact_input(&input).0.into(),
        input_hash,
        is_dry: kind == Kind::Dry,
    };
    let profile = runner.state.profiles.get(program.profile.as_deref(), caller.settings, caller.session)?.name.clone();

    let _turn = runner.starting.lock().await;
    caller.check_cancelled()?;
    check_room(runner, caller.settings, &spec)?;
    keys::check(runner, caller.settings, program, &spec).await?;
    let project = caller.settings.project_key();
    let new = spec.clone();
    let hash = loaded.hash.clone();
    let named = profile.clone();
    match runner
        .state
        .journal
        .with(move |journal| journal.begin_program_run(&project, &named, &new, &hash, clock::now()))
        .await?
    {
        RunStart::New(id) => {
            let may_lose_reply =
                kind != Kind::Test && !caller.session.confirms_replies() && !caller.session.is_script();
            let new = NewRun {
                id,
                profile,
                loaded,
                spec,
                input,
                progress: Progress::default(),
                log: StepLog::default(),
                may_lose_reply,
                claims: None,
            };
            launch(runner, caller, new).map(|_| id)
        }
        RunStart::Existing(known) if known.spec.input_hash != spec.input_hash => {
            let message = format!("run r{} used that key with other input. Use a new key for new work.", known.row.id);
            Err(ToolError::refused(Code::KeyConflict, message))
        }
        RunStart::Existing(known)
            if let Some(run) = runner.parked(known.row.id).filter(|run| repair::has_begun(run)) =>
        {
            repair::resume(&run, Begin::AfterRepair).await.map(|()| run.id)
        }
        RunStart::Existing(known) if is_to_pick_up(runner, &known) => {
            pick_up(runner, caller, *known, loaded, input).await
        }
        RunStart::Existing(known) => Ok(known.row.id),
    }
}

pub(super) fn check_room(runner: &Runner, settings: &Settings, spec: &RunSpec) -> Result<(), ToolError> {
    let live = runner.all_live();
    let project = settings.project_key();
    let is_equal = |run: &&Arc<Run>| run.spec == *spec && run.settings.project_key() == project;
    match live.iter().find(is_equal) {
        Some(_) if spec.key.is_some() => Ok(()),
        Some(run) if !spec.is_dry => {
            let advice =
                "run with action \"status\" says how it stands. To do the same twice, give each run its own key.";
            Err(ToolError::refused(Code::Unsettled, format!("r{} is still at work on this input. {advice}", run.id)))
        }
        _ if live.len() >= MAX_LIVE => {
            Err(ToolError::refused(Code::TooManyCalls, format!("{MAX_LIVE} runs are going on. Wait for some to end.")))
        }
        _ => Ok(()),
    }
}

fn is_to_pick_up(runner: &Runner, known: &ProgramRun) -> bool {
    let wanted = recovery::pick_up(known.row.status, known.progress.reached());
    wanted != PickUp::Report && !known.spec.is_dry && runner.live(known.row.id).is_none()
}

pub async fn resume(runner: &Arc<Runner>, caller: &Caller<'_>, id: &str) -> Result<ToolResult, ToolError> {
    let turn = runner.starting.lock().await;
    let known = report::find(runner, caller, id).await?;
    let id = known.row.id;
    fleet::refuse_attempt(&known.spec, id)?;
    if testing::is_test(&known.spec) {
        return Err(ToolError::refused(Code::NotAllowed, format!("r{id} cannot be resumed. {}", testing::ADVICE)));
    }
    // With nothing done by hand, it is the program that may have been put right.
    let is_unchanged =
        |run: &Run| runner.store.load(caller.settings, &run.loaded.path).is_ok_and(|now| now.hash == run.loaded.hash);
    if let Some(run) = runner.parked(id).filter(|run| repair::has_begun(run) || is_unchanged(run)) {
        repair::resume(&run, Begin::AfterRepair).await?;
    } else if is_to_pick_up(runner, &known) {
        if program::is_redacted(&known.spec.input) {
            let advice = "Start the program again with the same key and input.";
            return Err(ToolError::refused(
                Code::InvalidInput,
                format!("r{id}'s input had a password or another sensitive value, which was not kept. {advice}"),
            ));
        }
        check_room(runner, caller.settings, &known.spec)?;
        let loaded = runner.store.enabled(caller.settings, &known.spec.program).await?;
        let input = accepted(&loaded.program, known.spec.input.as_object().cloned().unwrap_or_default())?;
        pick_up(runner, caller, known, loaded, input).await?;
    }
    drop(turn);
    report::when_ended(runner, caller, id, false).await
}

/// Whether it starts over, goes on or first asks `confirm` follows from its progress.
async fn pick_up(
    runner: &Arc<Runner>,
    caller: &Caller<'_>,
    known: ProgramRun,
    loaded: Arc<LoadedProgram>,
    input: Input,
) -> Result<u64, ToolError> {
    let ProgramRun { row, spec, progress, .. } = known;
    let id = row.id;
    let hash = loaded.hash.clone();
    let kept = progress.results_kept();
    runner.state.profiles.get(Some(&row.profile), caller.settings, caller.session)?;
    runner.give_up(id);
    let results = runner.state.journal.with(move |journal| journal.reopen_run(id, &hash, kept)).await?;
    if results.len() < kept {
        return Err(ToolError::refused(
            Code::JournalUnavailable,
            format!("the journal has lost steps of r{id}. A person can check on the site, and run `surefoot settle`."),
        ));
    }
    let log = StepLog::new(results, kept);
    launch(
        runner,
        caller,
        NewRun { id, profile: row.profile, loaded, spec, input, progress, log, may_lose_reply: false, claims: None },
    )?;
    Ok(id)
}

/// The run stops before its next input, and records what it had sent.
pub async fn stop(runner: &Runner, caller: &Caller<'_>, id: u64) -> Result<ToolResult, ToolError> {
    if runner.give_up(id) {
        return report::status(runner, caller, id).await;
    }
    let Some(run) = runner.live(id) else {
        return Err(ToolError::refused(
            Code::TaskEnded,
            format!("run r{id} had already ended. run with action \"status\" says how."),
        ));
    };
    run.cancel.cancel();
    let mut result = report::when_ended(runner, caller, id, true).await?;
    if result.receipt.evidence.program_run().is_some_and(|run| run.status == RunStatus::Stopped) {
        result.receipt.outcome = Outcome::Verified;
        result.receipt.code = None;
    }
    Ok(result)
}

pub async fn settle(runner: &Runner, caller: &Caller<'_>, id: &str, is_done: bool) -> Result<ToolResult, ToolError> {
    let _turn = runner.starting.lock().await;
    let ProgramRun { row, spec, mut progress, .. } = report::find(runner, caller, id).await?;
    let id = row.id;
    fleet::refuse_attempt(&spec, id)?;
    let obstacle = match (row.status, progress.reached()) {
        _ if runner.live(id).is_some() => Some("is still going on. Stop it first"),
        (RunStatus::Succeeded, _) => Some("has succeeded, so there is nothing to settle"),
        (_, Reached::NoCommit) if !is_done => {
            Some("reached no commit, so there is nothing to settle. Resume it to start over")
        }
        _ => None,
    };
    if let Some(obstacle) = obstacle {
        return Err(ToolError::refused(Code::NotAllowed, format!("run r{id} {obstacle}.")));
    }
    runner.give_up(id);
    let (status, receipt) = if is_done {
        progress.conclude(Effect::Accepted);
        (RunStatus::Succeeded, Receipt::new("run", Outcome::Verified, "a person found its work done"))
    } else {
        progress.take_back();
        let receipt = Receipt::new("run", Outcome::Failed, "a person found that its last commit did not take effect");
        (RunStatus::Stopped, Receipt { code: Some(Code::Cancelled), ..receipt })
    };
    let ended = runner
        .state
        .journal
        .with(move |journal| journal.end_program_run(id, status, &progress, &receipt, Release::All, clock::now()));
    ended.await?;
    report::status(runner, caller, id).await
}

pub(super) fn launch(runner: &Arc<Runner>, caller: &Caller, new: NewRun) -> Result<Arc<Run>, ToolError> {
    let NewRun { id, profile, loaded, spec, input, progress, log, may_lose_reply, claims } = new;
    let program = &loaded.program;
    let profile = runner.state.profiles.get(Some(&profile), caller.settings, caller.session)?;
    let session = Session::in_profile(&profile);
    let task = Arc::new(Task::of_run(id, caller.settings.project_key(), profile.name.clone(), program, &session)?);
    let mut input_encoder = Encoder::default();
    for password in program.redact_input(&input).1 {
        input_encoder.add_password(&password);
    }
    let run = Arc::new(Run {
        state: StateMachine::new(id, &runner.state.journal),
        tabs: RunTabs::new(&runner.state.tabs, profile, &task, program.first_origin()),
        log: Mutex::new(log),
        commits: Mutex::new(Commits { progress, ..Commits::default() }),
        repairs: Mutex::default(),
        skipped: Mutex::default(),
        closed_by: Mutex::default(),
        pending_acks: Mutex::default(),
        evidence: Mutex::default(),
        settings: Settings { reads: [&caller.settings.reads[..], &program.reads].concat(), ..caller.settings.clone() },
        cancel: CancellationToken::new(),
        runner: Arc::clone(runner),
        id,
        loaded,
        spec,
        input,
        input_encoder,
        may_lose_reply,
        session,
        task,
        claims,
    });
    drive::launch(Arc::clone(&run), Begin::New);
    Ok(run)
}
