//! `surefoot approve`.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use surefoot_core::approval::{Decision, Question};
use surefoot_core::encode::Encoder;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::receipt::WriteState;
use surefoot_core::settings::Settings;

use crate::programs::run::report;
use crate::programs::run::runner::Runner;
use crate::result::{ToolResult, wording};
use crate::services::approvals::allowed::AllowedOperations;
use crate::services::approvals::questions::{Answer, PendingQuestion, Subject};
use crate::services::approvals::{Approvals, TOOL};
use crate::state::caller::Caller;
use crate::support::ids::number_in;

const SITE_WAIT: Duration = Duration::from_secs(10);

pub fn list(approvals: &Approvals, settings: &Settings) -> ToolResult {
    let mut result = ToolResult::read(TOOL, "what waits for approval");
    let open = approvals.questions.open();
    for PendingQuestion { question, .. } in open.iter().map(Arc::as_ref) {
        let mut heading = vec![question.id.clone()];
        heading.extend(question.run.clone());
        heading.extend(question.program.iter().map(|name| format!("program {name}")));
        heading.extend((question.project != settings.project_key()).then(|| format!("in {}", question.project)));
        result.print(format!("{}\n{}", heading.join(", "), question.lines().join("\n")));
    }
    let advice = if open.is_empty() {
        "Nothing waits for approval."
    } else {
        "Run `surefoot approve ID`, and add --deny to refuse or --always to allow its operation for good."
    };
    result.print(advice);
    let allowed = approvals.allowed.reload().unwrap_or_else(|error| {
        result.note(error.message);
        Vec::new()
    });
    if !allowed.is_empty() {
        result.print("Allowed for good, until `surefoot approve --revoke NAME`:");
        for name in allowed.iter() {
            result.note(Encoder::default().inline(name));
        }
    }

    result.add_evidence("allowed", allowed);
    result.add_evidence("questions", open.iter().map(|asked| json!(asked.question)).collect::<Vec<_>>());
    result
}

/// `id` is a question's, or that of the run which asks. For this project's run, the reply is its report.
pub async fn answer(
    approvals: &Approvals,
    runner: &Runner,
    caller: &Caller<'_>,
    id: &str,
    decision: Decision,
) -> Result<ToolResult, ToolError> {
    let is_granted = decision != Decision::Deny;
    let project = caller.settings.project_key();
    let asked = match number_in(id, 'r') {
        None => approvals.find(id)?,
        Some(run) => {
            let is_its = |asked: &Arc<PendingQuestion>| {
                asked.question.project == project && asked.question.run.as_deref() == Some(id.trim())
            };
            let missing = format!("r{run} does not wait for approval. `surefoot approve` lists what does.");
            approvals
                .questions
                .open()
                .into_iter()
                .find(is_its)
                .ok_or_else(|| ToolError::refused(Code::NotFound, missing))?
        }
    };
    let run = runner.waiting_for(&asked.question).filter(|_| asked.question.project == project);
    let decided = approvals.decide(&asked, decision).await;
    if let Some(run) = run.filter(|_| asked.answer() != Answer::Open) {
        runner.until_past(run, &asked.question).await;
        return report::when_ended(runner, caller, run, false).await;
    }
    decided?;
    let Question { id, action, is_held, .. } = &asked.question;
    let mut result =
        ToolResult::read(TOOL, format!("{} {id}: {action}", if is_granted { "approved" } else { "denied" }));
    result.print(result.receipt.summary.clone());
    if is_granted && !is_held {
        result.note("it is sent with the call that waits for it, or when that call is made again");
    }
    if let Subject::Write { traffic: Some(traffic), .. } = &asked.subject {
        let mut writes = traffic.subscribe();
        let ended =
            writes.wait_for(|writes| writes.iter().all(|write| write.state != WriteState::Pending || write.is_held()));
        _ = tokio::time::timeout(SITE_WAIT, ended).await.is_ok();
        let encoder = asked.tab.as_ref().map(|tab| tab.encoder()).unwrap_or_default();
        result.receipt.url = asked.question.url.clone();
        result.receipt.writes = wording::redacted(traffic.writes(), &encoder);
        for line in wording::sent_lines(&result.receipt) {
            result.note(line);
        }
    }
    Ok(result)
}

pub fn revoke(allowed: &AllowedOperations, operation: &str) -> Result<ToolResult, ToolError> {
    allowed.remove(operation)?;
    let mut result = ToolResult::read(TOOL, "revoked");
    result.print(format!("{} needs approval again.", Encoder::default().inline(operation.trim())));
    Ok(result)
}
