//! What a step is about to send, for a person: at the end of a dry run, and when it asks for approval.

use std::sync::Arc;

use serde_json::Value;
use surefoot_core::approval::{Guard, Question};
use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::Request;
use tokio::time::Instant;

use super::evaluate::{self, Eyes};
use super::perform::opens_page;
use super::{Run, Step};
use crate::ops::target;
use crate::person::asking;
use crate::person::questions::{Basis, Scope};
use crate::tabs::Tab;

const MAX_VALUE_BYTES: usize = 300;

impl Run {
    /// Its tab, while that shows what its steps led to.
    pub(super) fn page(&self) -> Option<Arc<Tab>> {
        self.tab().filter(|_| self.state.lock().is_on_page)
    }

    pub(super) async fn preview_patiently(
        &self,
        step: &Step,
        request: Option<&Request>,
    ) -> Result<(Question, Basis), Fault> {
        let Some(tab) = self.page() else {
            if request.is_some_and(|request| !opens_page(request)) {
                return Err(self.lost_page());
            }
            let mut question = Question { profile: self.profile.name.clone(), ..Question::default() };
            self.annotate(&mut question, None, step).await;
            return Ok((Question { action: self.action(request), ..question }, Basis::default()));
        };
        let until = Instant::now() + self.caller().limits().action;
        loop {
            match self.preview(&tab, request, step).await {
                Err(_) if self.pause(until).await => {}
                preview => return preview,
            }
        }
    }

    /// Fails if the step's control is not there.
    async fn preview(&self, tab: &Tab, request: Option<&Request>, step: &Step) -> Result<(Question, Basis), Fault> {
        let target = request.and_then(|request| request.arguments.get("target")?.as_str());
        let basis = Basis::read(tab, Scope::Fields(target::resolve_optional(tab, target).await?)).await;
        let mut question = asking::about(tab, &basis).await;
        question.action = self.action(request);
        if let Some(dialog) = tab.page.status().dialog {
            question.action += &format!(" to {}", tab.encoder().quote(&clip(&dialog.message, MAX_VALUE_BYTES)));
        }
        self.annotate(&mut question, Some(tab), step).await;
        Ok((question, basis))
    }

    fn action(&self, request: Option<&Request>) -> String {
        let Some(request) = request else { return "go on".into() };
        let (mut arguments, encoder) = (request.arguments.clone(), self.encoder());
        let target = arguments.shift_remove("target");
        // It may be a password that no field has shown to be one yet.
        arguments.retain(|name, _| !matches!(name.as_str(), "text" | "fields" | "promptText"));
        let parts = [
            Some(request.definition.name.trim_start_matches("browser_").to_owned()),
            target.as_ref().and_then(Value::as_str).map(|target| encoder.inline(&clip(target, MAX_VALUE_BYTES))),
            (!arguments.is_empty()).then(|| clip(&encoder.json(&arguments.into()), 2000).into_owned()),
        ];
        self.redact(&parts.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }

    pub async fn annotate_current(&self, question: &mut Question, tab: &Tab) {
        let step = self.state.lock().current.as_ref().map(|current| current.step.clone());
        self.annotate(question, Some(tab), &step.unwrap_or_default()).await;
    }

    /// Adds what the program says, and what its conditions come to now.
    async fn annotate(&self, question: &mut Question, tab: Option<&Tab>, step: &Step) {
        (question.run, question.program) = (Some(format!("r{}", self.id)), Some(self.work.program.clone()));
        let words = step.approve.as_deref().filter(|words| !words.is_empty());
        question.prompt = words.map(|words| clip(&self.redact(words), 1000).into_owned());
        let Some(tab) = tab.filter(|tab| tab.page.status().dialog.is_none()) else { return };
        let variables = self.variables(&step.locals);
        if let Some(guard) = &self.loaded.program.guard {
            let found = evaluate::find(&guard.expression(), &variables, Eyes::On(tab), None).await;
            let readings =
                found.lines(&tab.encoder()).iter().map(|line| line.trim_start_matches("- ").into()).collect();
            question.guard = Some(Guard { source: self.redact(guard.source()), holds: found.holds(), readings });
        }
        if let Some(confirm) = &step.confirm
            && evaluate::find(&confirm.expression(), &variables, Eyes::On(tab), None).await.holds()
        {
            question.warnings.push("confirm holds already: the site may have this.".into());
        }
    }

    pub(super) async fn end_dry_run(&self, tab: &Tab, request: &Request, step: &Step) -> Fault {
        let why = "this is the first possible commit, so the dry run ends here.";
        match self.preview(tab, Some(request), step).await {
            Ok((question, _)) => self.end_with(&question, why),
            Err(_) => Fault::refused(Code::DryRun, why),
        }
    }

    pub(super) fn end_with(&self, question: &Question, why: &str) -> Fault {
        self.state.lock().evidence.insert("preview".into(), question.preview());
        Fault::refused(Code::DryRun, why).with_details(question.lines())
    }
}
