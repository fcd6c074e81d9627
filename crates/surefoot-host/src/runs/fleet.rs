//! A run that is one attempt at a fleet's row. It stops at each possible commit until its worker brings a grant, and
//! it is never picked up here: another machine may have gone on with the row.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::json;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::program::fleet::{Attempt, Checkpoint, Claim, Word};
use surefoot_core::program::recovery::Note;
use surefoot_journal::{Begun, Work};
use tokio::sync::{Notify, oneshot, watch};

use super::{Phase, Run, State, report, start};
use crate::call::Caller;
use crate::draft::Draft;
use crate::{ledger, programs};

/// Starts such a run's `input_hash`, which a digest never does.
pub const MARK: &str = "fleet:";
/// It leaves a step's call the time to send the commit and see what came of it.
const GRANT_WAIT: Duration = Duration::from_secs(20);
/// A worker asks about its run at least once in a call's time. After this, it is gone.
const SILENCE: Duration = Duration::from_secs(90);

pub const ADVICE: &str = "It was one attempt at a fleet's row. The fleet's results say how that row stands.";

/// A run's part.
#[derive(Default)]
pub struct Claims {
    open: watch::Sender<Option<Claim>>,
    answer: Mutex<Option<oneshot::Sender<Result<(), String>>>>,
    /// How many of the run's notes the fleet has in their final form.
    shared: Mutex<usize>,
    worker_asked: Notify,
}

pub fn is_attempt(work: &Work) -> bool {
    work.input_hash.starts_with(MARK)
}

pub fn refuse_attempt(work: &Work, id: u64) -> Result<(), Fault> {
    match is_attempt(work) {
        true => Err(Fault::refused(Code::NotAllowed, format!("r{id} cannot be resumed or settled here. {ADVICE}"))),
        false => Ok(()),
    }
}

pub async fn begin(caller: &Caller<'_>, attempt: Attempt) -> Result<Draft, Fault> {
    caller.host.desk.check_halt()?;
    let Attempt { id: attempt, program: name, hash, input, is_dry, checkpoint } = attempt;
    let (loaded, Checkpoint { progress, notes }) = (programs::enabled(caller, &name).await?, checkpoint);
    if loaded.hash != hash {
        return Err(Fault::refused(Code::NotEnabled, format!("another version of program {name} is enabled here.")));
    }
    if notes.len() != progress.notes_kept() {
        return Err(Fault::refused(Code::RestNotDone, "the fleet's record of the row lacks steps. Settle it by hand."));
    }
    let input = start::accepted(&loaded.program, input)?;
    let (veiled, input_hash) = (loaded.program.veil(&input).0.into(), format!("{MARK}{attempt}"));
    let work = Work { program: name, key: None, input: veiled, input_hash, is_dry };
    let profile = caller.host.profile(loaded.program.profile.as_deref(), caller.settings, caller.session)?.name.clone();

    let turn = caller.host.runs.starting.lock().await;
    caller.check_wanted()?;
    start::check_room(caller, &work)?;
    let (project, new, named) = (caller.settings.project_key(), work.clone(), profile.clone());
    let begun =
        caller.host.ledger.with(move |journal| journal.begin_program_run(&project, &named, &new, &hash, ledger::now()));
    let Begun::New(id) = begun.await? else {
        return Err(Fault::refused(Code::JournalUnavailable, "the journal took no new run."));
    };
    let claims = Arc::new(Claims { shared: notes.len().into(), ..Claims::default() });
    let state = State { progress, notes, claims: Some(Arc::clone(&claims)), ..State::default() };
    start::launch(caller, id, &profile, loaded, work, input, state)?;
    caller.host.runs.live(id).into_iter().for_each(|run| drop(tokio::spawn(stop_if_left(run, Arc::clone(&claims)))));
    drop(turn);
    report::status(caller, id).await
}

/// Or a run that waits for approval would hold its tab for a day after its worker died.
async fn stop_if_left(run: Arc<Run>, claims: Arc<Claims>) {
    let silence = async { while tokio::time::timeout(SILENCE, claims.worker_asked.notified()).await.is_ok() {} };
    tokio::select! {
        () = silence => run.cancel.cancel(),
        () = run.until(|phase| *phase == Phase::Ended) => {}
    }
}

/// Takes the worker's word, and answers once the run has something for the worker, or the call's time is over.
pub async fn follow(caller: &Caller<'_>, id: &str, attempt: &str, word: Word) -> Result<Draft, Fault> {
    let known = report::record(caller, id).await?;
    // A journal that was replaced gives its numbers out again.
    if known.work.input_hash.strip_prefix(MARK) != Some(attempt) {
        return Err(Fault::refused(Code::NotFound, format!("run {id} is no longer that attempt.")));
    }
    if let Some(run) = caller.host.runs.live(known.record.id)
        && let Some(claims) = run.claims()
    {
        let is_news = |phase: &Phase| match phase {
            Phase::Running => word == Word::AwaitApproval,
            Phase::Waiting(_) => !matches!(word, Word::AwaitApproval | Word::Stop),
            Phase::Ended => true,
        };
        claims.hear(&run, &word);
        let mut open = claims.open.subscribe();
        let news = async {
            tokio::select! {
                () = run.until(is_news) => None,
                claim = open.wait_for(Option::is_some), if word != Word::Stop => claim.ok()?.clone(),
            }
        };
        if let Ok(Ok(Some(claim))) = caller.unless_called_off(tokio::time::timeout_at(caller.deadline(), news)).await {
            let mut draft = Draft::read("run", format!("{id} claims a commit"));
            draft.witness("claim", json!(claim));
            return Ok(draft);
        }
    }
    let is_live = caller.host.runs.live(known.record.id).is_some();
    let mut draft = report::status(caller, known.record.id).await?;
    // Read after the status, so that it is final if that says the run has ended.
    let stored = report::record(caller, id).await?;
    if !is_live && stored.record.status.is_open() {
        return Err(Fault::uncertain(Code::JournalUnavailable, format!("the end of {id} was not stored.")));
    }
    draft.witness("progress", json!(stored.progress));
    Ok(draft)
}

impl Claims {
    fn hear(&self, run: &Run, word: &Word) {
        self.worker_asked.notify_one();
        let is_open = |note: usize| self.open.borrow().as_ref().is_some_and(|it| it.progress.notes_kept() == note + 1);
        match word {
            Word::Grant(note) if is_open(*note) => self.close(Ok(())),
            Word::Refuse(reason) => self.close(Err(reason.clone())),
            Word::Stop => run.cancel.cancel(),
            Word::Grant(_) | Word::Nothing | Word::AwaitApproval => {}
        }
    }

    fn close(&self, answer: Result<(), String>) {
        self.open.send_replace(None);
        self.answer.lock().take().map(|waiting| waiting.send(answer));
    }
}

impl Run {
    fn claims(&self) -> Option<Arc<Claims>> {
        self.state.lock().claims.clone()
    }

    /// For the commit that is the run's doubt, whose step is `next`. A run that is no fleet's needs no claim.
    pub(super) async fn claim(&self, next: &Note) -> Result<(), Fault> {
        let Some(claims) = self.claims() else { return Ok(()) };
        let first = *claims.shared.lock();
        let (progress, mut notes) = {
            let state = self.state.lock();
            (state.progress.clone(), state.notes.get(first..).unwrap_or_default().to_vec())
        };
        for note in &mut notes {
            note.value = self.redacted(&note.value);
            note.failure = note.failure.as_deref().map(|failure| self.redact(failure));
        }
        let shared = first + notes.len();
        notes.push(next.clone());
        let (answer, answered) = oneshot::channel();
        *claims.answer.lock() = Some(answer);
        claims.open.send_replace(Some(Claim { progress, first, notes }));
        let unclaimed = |why: &str| Fault::refused(Code::Unclaimed, format!("its commit was not sent: {why}."));
        let granted = tokio::select! {
            biased;
            () = self.cancel.cancelled() => Err(Fault::refused(Code::Cancelled, "the run was stopped.")),
            // Before the answer, so that a host that wakes from a pause does not act on an old grant.
            () = tokio::time::sleep(GRANT_WAIT) => Err(unclaimed("no grant came from the fleet in time")),
            answer = answered => answer.unwrap_or_else(|_| Err("its claim was dropped".into())).map_err(|why| unclaimed(&why)),
        };
        claims.open.send_replace(None);
        granted.map(|()| *claims.shared.lock() = shared).map_err(|fault| self.halt(fault))
    }
}
