//! A person's answer to a question. No tool leads here.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use surefoot_core::approval::{Decision, Question};
use surefoot_core::encode::Encoder;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::receipt::{Outcome, Receipt, WriteState};

use super::questions::{Answer, Asked, Basis, Subject};
use crate::broker::wording;
use crate::call::Caller;
use crate::draft::{Draft, Section};
use crate::host::Shared;
use crate::ledger::number_in;
use crate::runs::report;

const TOOL: &str = "approve";
const SITE_WAIT: Duration = Duration::from_secs(10);

pub fn find(host: &Shared, id: &str) -> Result<Arc<Asked>, Fault> {
    let state = match host.desk.questions.by_id(id.trim()).map(|asked| (asked.answer(), asked)) {
        Some((Answer::Open, asked)) => return Ok(asked),
        Some((Answer::Lapsed, _)) => return Err(lapsed(id)),
        Some((Answer::Granted, _)) => "has been approved already",
        Some((Answer::Denied, _)) => "has been denied already",
        None => "is no open question",
    };
    let id = Encoder::default().inline(&surefoot_core::encode::clip(id, 40));
    Err(Fault::refused(Code::NotFound, format!("{id} {state}. `surefoot approve` lists those that wait.")))
}

fn lapsed(id: &str) -> Fault {
    let message =
        format!("what {id} asked about has changed or is gone, so it was not approved, and nothing was sent.");
    Fault::refused(Code::ApprovalLapsed, message)
}

/// An approval is of what was shown, so the page is read once more.
pub async fn decide(host: &Shared, asked: &Asked, decision: Decision) -> Result<(), Fault> {
    let is_granted = decision != Decision::Deny;
    let operation = asked.question.operation.as_ref().filter(|_| decision == Decision::Always);
    if decision == Decision::Always && operation.is_none() {
        let message =
            format!("{} is about no operation that can be allowed for good. Approve it once.", asked.question.id);
        return Err(Fault::refused(Code::NotAllowed, message));
    }
    let wanted = if is_granted { Answer::Granted } else { Answer::Denied };
    if let (true, Some(tab), Subject::Action { basis, .. }) = (is_granted, &asked.tab, &asked.subject)
        && Basis::read(tab, basis.scope).await.digest != basis.digest
    {
        asked.decide(Answer::Lapsed);
    }
    let Question { id, action, project, profile, tab, url, run, .. } = asked.question.clone();
    // Another answer may have come while the page was read.
    find(host, &id)?;
    if asked.decide(wanted) != wanted {
        return Err(lapsed(&id));
    }
    let (outcome, code, verb) = match is_granted {
        true => (Outcome::Verified, None, "approved"),
        false => (Outcome::Refused, Some(Code::Denied.as_str().to_owned()), "denied"),
    };
    let for_good = if operation.is_some() { " for good" } else { "" };
    let receipt = Receipt::new(TOOL, outcome, format!("a person {verb} {id}{for_good}: {action}"));
    let receipt = Receipt { code, tab, url, profile: Some(profile), ..receipt };
    super::record(host, &project, run.and_then(|run| number_in(&run, 'r')), receipt).await;
    operation.map_or(Ok(()), |name| host.desk.allowed.add(name))
}

pub fn revoke(caller: &Caller, operation: &str) -> Result<Draft, Fault> {
    caller.host.desk.allowed.remove(operation)?;
    let mut draft = Draft::read(TOOL, "revoked");
    draft.add(Section::Result, format!("{} needs approval again.", Encoder::default().inline(operation.trim())));
    Ok(draft)
}

pub fn list(caller: &Caller) -> Draft {
    let (mut draft, open) = (Draft::read(TOOL, "what waits for approval"), caller.host.desk.questions.open());
    for Asked { question, .. } in open.iter().map(Arc::as_ref) {
        let mut heading = vec![question.id.clone()];
        heading.extend(question.run.clone());
        heading.extend(question.program.iter().map(|name| format!("program {name}")));
        heading.extend((question.project != caller.settings.project_key()).then(|| format!("in {}", question.project)));
        draft.add(Section::Result, format!("{}\n{}", heading.join(", "), question.lines().join("\n")));
    }
    let advice = if open.is_empty() {
        "Nothing waits for approval."
    } else {
        "Run `surefoot approve ID`, and add --deny to refuse or --always to allow its operation for good."
    };
    draft.add(Section::Result, advice);
    let allowed = caller.host.desk.allowed.list();
    if !allowed.is_empty() {
        draft.add(Section::Result, "Allowed for good, until `surefoot approve --revoke NAME`:");
        allowed.iter().for_each(|name| draft.note(Encoder::default().inline(name)));
    }
    if let Some(fault) = caller.host.desk.allowed.file_error() {
        draft.note(fault.message);
    }
    draft.witness("allowed", allowed);
    draft.witness("questions", open.iter().map(|asked| json!(asked.question)).collect::<Vec<_>>());
    draft
}

/// `id` is a question's, or that of the run which asks. For this project's run, the reply is its report.
pub async fn answer(caller: &Caller<'_>, id: &str, decision: Decision) -> Result<Draft, Fault> {
    let is_granted = decision != Decision::Deny;
    let (host, project) = (caller.host, caller.settings.project_key());
    let asked = match number_in(id, 'r') {
        None => find(host, id)?,
        Some(run) => {
            let is_its = |asked: &Arc<Asked>| {
                asked.question.project == project && asked.question.run.as_deref() == Some(id.trim())
            };
            let missing = format!("r{run} does not wait for approval. `surefoot approve` lists what does.");
            host.desk
                .questions
                .open()
                .into_iter()
                .find(is_its)
                .ok_or_else(|| Fault::refused(Code::NotFound, missing))?
        }
    };
    let run = asked.question.run.as_deref().filter(|_| asked.question.project == project);
    let run = run.and_then(|run| host.runs.waiting_on(number_in(run, 'r')?, &asked));
    let decided = decide(host, &asked, decision).await;
    if let Some(run) = run.filter(|_| asked.answer() != Answer::Open) {
        run.until_past(&asked).await;
        return report::when_ended(caller, run.id, false).await;
    }
    decided?;
    let Question { id, action, is_held, .. } = &asked.question;
    let mut draft = Draft::read(TOOL, format!("{} {id}: {action}", if is_granted { "approved" } else { "denied" }));
    draft.add(Section::Result, draft.receipt.summary.clone());
    if is_granted && !is_held {
        draft.note("it is sent with the call that waits for it, or when that call is made again");
    }
    if let Subject::Write { traffic: Some(traffic), .. } = &asked.subject {
        let mut writes = traffic.subscribe();
        let ended =
            writes.wait_for(|writes| writes.iter().all(|write| write.state != WriteState::Pending || write.is_held()));
        _ = tokio::time::timeout(SITE_WAIT, ended).await.is_ok();
        let encoder = asked.tab.as_ref().map(|tab| tab.encoder()).unwrap_or_default();
        draft.receipt.url = asked.question.url.clone();
        draft.receipt.writes = crate::broker::redacted(traffic.writes(), &encoder);
        wording::sent_lines(&draft.receipt).into_iter().for_each(|line| draft.note(line));
    }
    Ok(draft)
}
