//! run: starts programs, and gives the project's runs and receipts as the journal has them.

use serde_json::{Value, json};
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::evidence::write::main_writes;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::work::{Run, RunAction};
use surefoot_core::receipt::WriteState;
use surefoot_journal::{RunRecord, Standing};

use super::{invalid, task};
use crate::broker::once;
use crate::call::Call;
use crate::draft::{Draft, Section};
use crate::ledger::number_in;
use crate::runs::{report, start};
use crate::tasks;

const MAX_RUNS_LISTED: usize = 20;
const MAX_UNSETTLED_LISTED: usize = 12;
const MAX_ACTIONS_LISTED: usize = 50;

pub async fn run(call: &Call<'_>, asked: &Run) -> Result<Draft, Fault> {
    let is_for_start = asked.program.is_some() || asked.input.is_some() || asked.idempotency_key.is_some();
    if matches!(asked.action, RunAction::Start | RunAction::Resume) {
        call.host.desk.check_halt()?;
        tasks::check_not_stopped(call)?;
    }
    match (asked.action, asked.id.as_deref()) {
        (RunAction::Start, id) => {
            let program = asked.program.as_deref().filter(|_| id.is_none());
            let program =
                program.ok_or_else(|| invalid("start needs a program, and no id. toolbox lists the programs."))?;
            Box::pin(start::start(
                call,
                program,
                asked.input.clone().unwrap_or_default(),
                asked.idempotency_key.clone(),
            ))
            .await
        }
        _ if is_for_start => Err(invalid("program, input and idempotencyKey go only with start.")),
        (RunAction::List, _) => list(call).await,
        (_, None) => Err(invalid("status, stop and resume need an id, such as r7.")),
        (RunAction::Resume, Some(id)) => Box::pin(start::resume(call, id)).await,
        (RunAction::Stop, Some(id)) => {
            let run = tasks::record(call, id).await?;
            // On the command line, a person and an agent are the same client.
            tasks::stop_clients(call, run.id, run.is_program || !call.session.confirms_replies());
            if run.is_program { start::stop(call, run.id).await } else { task::stop(call, run.id).await }
        }
        (RunAction::Status, Some(id)) => match number_in(id, 'a') {
            Some(action) => receipt(call, action).await,
            None => match tasks::record(call, id).await? {
                run if run.is_program => report::status(call, run.id).await,
                task => status(call, task).await,
            },
        },
    }
}

fn line(run: &RunRecord) -> String {
    format!(
        "r{} {}, begun {}: {}",
        run.id,
        run.status.as_str(),
        once::age(run.began),
        if run.is_program { format!("program {}", run.goal) } else { Encoder::default().quote(&clip(&run.goal, 150)) }
    )
}

fn time(at: i64) -> Option<String> {
    jiff::Timestamp::from_millisecond(at).ok().map(|time| time.to_string())
}

fn fields(run: &RunRecord) -> Value {
    json!({
        "id": format!("r{}", run.id), "status": run.status, "goal": run.goal, "program": run.is_program.then_some(&run.goal), "profile": run.profile,
        "origins": run.origins, "guard": run.guard, "success": run.success, "began": time(run.began), "ended": run.ended.and_then(time),
    })
}

async fn list(call: &Call<'_>) -> Result<Draft, Fault> {
    let project = call.settings.project_key();
    let runs = call.host.ledger.with(move |journal| journal.runs(&project, MAX_RUNS_LISTED)).await?;
    let mut draft = Draft::read(call.tool(), format!("{} runs", runs.len()));
    if runs.is_empty() {
        draft.add(Section::Result, "This project has no runs. task with action \"begin\" starts one.");
    }
    runs.iter().for_each(|run| draft.note(line(run)));
    draft.witness("runs", runs.iter().map(fields).collect::<Vec<_>>());
    once::unsettled(call, MAX_UNSETTLED_LISTED).await?.into_iter().for_each(|line| draft.note(line));
    Ok(draft)
}

async fn status(call: &Call<'_>, run: RunRecord) -> Result<Draft, Fault> {
    let id = run.id;
    let actions = call.host.ledger.with(move |journal| journal.actions_of(id, MAX_ACTIONS_LISTED)).await?;
    let mut draft = Draft::read(call.tool(), line(&run));
    draft.add(Section::Result, line(&run));
    for (name, condition) in [("guard", &run.guard), ("success", &run.success)] {
        condition
            .iter()
            .for_each(|source| draft.note(format!("{name}: {}", Encoder::default().quote(&clip(source, 500)))));
    }
    let mut room = draft.room(call.budget);
    let fits = |line: &String| room.checked_sub(line.len() + 3).inspect(|left| room = *left).is_some();
    let latest: Vec<String> = actions.iter().rev().map(once::line).take_while(fits).collect();
    if latest.len() < actions.len() || actions.len() == MAX_ACTIONS_LISTED {
        draft.note(format!("only the last {} actions follow", latest.len()));
    }
    latest.iter().rev().for_each(|line| draft.note(line));
    run.receipt.iter().for_each(|receipt| draft.note(receipt.verdict()));
    draft.receipt.task = Some(format!("r{id}"));
    draft.witness("run", fields(&run));
    draft.witness("receipts", json!(actions.iter().map(|action| &action.receipt).collect::<Vec<_>>()));
    Ok(draft)
}

async fn receipt(call: &Call<'_>, id: u64) -> Result<Draft, Fault> {
    let project = call.settings.project_key();
    let missing = || {
        Fault::refused(Code::NotFound, format!("this project has no receipt a{id}. Settled ones are kept for 30 days."))
    };
    // Asked first: once it is no longer followed, its row is final.
    let is_followed = call.host.ledger.followed.lock().contains_key(&id);
    let stored = call.host.ledger.with(move |journal| journal.action(&project, id)).await?.ok_or_else(missing)?;
    let mut draft = Draft::read(call.tool(), format!("receipt a{id}"));
    draft.add(Section::Result, once::line(&stored));
    draft.note(if stored.standing.is_settled() {
        "settled"
    } else {
        "unsettled: for 24 hours an equal submit needs resend"
    });
    if !stored.receipt.evidence.is_empty() {
        draft.note(format!("read: {}", clip(&Encoder::default().json(&json!(stored.receipt.evidence)), 6000)));
    }
    draft.witness("receipt", json!(stored.receipt));
    draft.witness("settled", stored.standing.is_settled());
    let is_pending = main_writes(&stored.receipt.writes).any(|write| write.state == WriteState::Pending);
    draft.witness("running", is_followed && (is_pending || stored.standing == Standing::InFlight));
    draft.witness("began", time(stored.at));
    Ok(draft)
}
