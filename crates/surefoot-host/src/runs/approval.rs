//! `approve`: a run waits for a person, who is shown what it is about to send.

use std::time::Duration;

use serde_json::json;
use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::Request;
use surefoot_core::standing::RunStatus;
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::perform::opens_page;
use super::preview::Preview;
use super::{Phase, Run, Step, report};
use crate::call::Caller;
use crate::draft::{Draft, Section};

const PATIENCE: Duration = Duration::from_secs(24 * 60 * 60);

impl Run {
    /// An approval is of what was shown: if the fields have changed since, the person is asked again.
    pub(super) async fn ask_person(&self, step: &Step, request: Option<&Request>, question: &str) -> Result<(), Fault> {
        let mut approved = None;
        loop {
            let Preview { mut lines, fields } = self.preview_patiently(step, request).await?;
            if approved.as_ref() == Some(&fields) {
                return Ok(());
            }
            let question = Some(question).filter(|text| !text.is_empty()).unwrap_or("May it go on?");
            let changed = if approved.is_some() { "The page has changed since it was approved. " } else { "" };
            lines.insert(0, format!("- {}: {changed}{}", step.label, self.encoder().inline(&clip(question, 1000))));
            lines.truncate(60);
            if self.work.is_dry {
                self.state.lock().evidence.insert("preview".into(), fields);
                return Err(Fault::refused(Code::DryRun, "a person would be asked, so the dry run ends here.")
                    .with_details(lines));
            }
            self.await_answer(lines).await?;
            approved = Some(fields);
        }
    }

    async fn preview_patiently(&self, step: &Step, request: Option<&Request>) -> Result<Preview, Fault> {
        let tab = self.tab().filter(|_| self.state.lock().is_on_page);
        let until = Instant::now() + self.caller().limits().action;
        match (tab, request) {
            (Some(tab), Some(request)) => loop {
                match self.preview(&tab, request, step).await {
                    Err(_) if self.pause(until).await => {}
                    preview => return preview,
                }
            },
            (None, Some(request)) if !opens_page(request) => Err(self.lost_page()),
            _ => {
                let arguments = request.map(|request| self.encoder().json(&request.arguments.clone().into()));
                let lines =
                    arguments.iter().map(|arguments| format!("- next: open {}", clip(arguments, 2000))).collect();
                Ok(Preview { lines, fields: json!({}) })
            }
        }
    }

    async fn await_answer(&self, question: Vec<String>) -> Result<(), Fault> {
        let (id, (answer, answered)) = (self.id, oneshot::channel());
        self.host.ledger.with(move |journal| journal.set_run_status(id, RunStatus::Waiting)).await?;
        self.state.lock().answer = Some(answer);
        self.phase.send_replace(Phase::Waiting(question));
        let answer = tokio::select! {
            answer = tokio::time::timeout(PATIENCE, answered) => match answer {
                Ok(Ok(true)) => Ok(()),
                Ok(_) => Err(Fault::refused(Code::Denied, "a person denied it.")),
                Err(_) => Err(Fault::refused(Code::Denied, "nobody approved it within 24 hours.")),
            },
            () = self.cancel.cancelled() => Err(Fault::refused(Code::Cancelled, "the run was stopped.")),
        };
        self.phase.send_replace(Phase::Running);
        self.host.ledger.with(move |journal| journal.set_run_status(id, RunStatus::Running)).await?;
        answer
    }
}

pub fn questions(caller: &Caller) -> Draft {
    let project = caller.settings.project_key();
    let mut runs: Vec<_> =
        caller.host.runs.live.lock().values().filter(|run| run.settings.project_key() == project).cloned().collect();
    runs.sort_by_key(|run| run.id);
    let (mut draft, mut listed) = (Draft::read("run", "the runs that wait for approval"), Vec::new());
    for run in runs {
        let Phase::Waiting(question) = run.phase.borrow().clone() else { continue };
        let (id, program) = (format!("r{}", run.id), &run.work.program);
        draft.add(Section::Result, format!("{id}: program {program}\n{}", question.join("\n")));
        listed.push(json!({ "id": id, "program": program, "input": run.work.input, "question": question.join("\n") }));
    }
    let advice =
        if listed.is_empty() { "No run waits for approval." } else { "Run `surefoot approve ID`, or add --deny." };
    draft.add(Section::Result, advice);
    draft.witness("runs", listed);
    draft
}

/// Gives the run's report once it has ended, or asks again.
pub async fn answer(caller: &Caller<'_>, id: &str, is_granted: bool) -> Result<Draft, Fault> {
    let known = report::record(caller, id).await?.record;
    let waiting = caller.host.runs.live(known.id).filter(|run| matches!(*run.phase.borrow(), Phase::Waiting(_)));
    let Some((answer, run)) = waiting.and_then(|run| Some((run.state.lock().answer.take()?, run.clone()))) else {
        let message = format!("r{} does not wait for approval: it is {}.", known.id, known.status);
        return Err(Fault::refused(Code::NotFound, message));
    };
    run.phase.send_replace(Phase::Running);
    _ = answer.send(is_granted);
    report::when_ended(caller, known.id, false).await
}
