//! What the console's page can ask of the host. Only that page leads here, never a tool.

mod batches;
mod history;
mod inspector;
mod messages;
mod overview;
mod pointing;
#[cfg(test)]
mod typescript;
mod videos;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use surefoot_browser::{PersonInput, Screencast};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::receipt::{Outcome, Receipt};
use surefoot_core::settings::Settings;
use tokio_util::sync::CancellationToken;

use self::messages::{ConsoleReply, ProgramInfo, ProjectInfo, Redacted, SpotInfo};
use super::admin::settle;
use super::host::Host;
use super::{host_tools, teaching};
use crate::programs::manage::{self, ProgramChange};
use crate::reply::Reply;
use crate::result::ToolResult;
use crate::services::takeover;
use crate::state::caller::Caller;
use crate::state::session::{Session, SessionKind};
use crate::state::tab::Tab;
use crate::state::tabs::by_name;

pub use self::messages::{ConsoleAnswer, ConsoleRequest};

pub struct Console {
    host: Host,
    session: Arc<Session>,
}

impl Host {
    /// From now on, no tab is let onto the loopback's `port`.
    pub fn console(&self, port: u16) -> Console {
        self.services.console.set_port(port);
        Console { host: self.clone(), session: Session::new(SessionKind::Person) }
    }
}

impl Console {
    /// Spawn it and never drop it, as a call.
    pub async fn answer(&self, request: ConsoleRequest) -> Result<ConsoleAnswer, ToolError> {
        use {ConsoleAnswer as Answer, ConsoleRequest as Request};
        let Host { state, services, runner, lessons, .. } = &self.host;
        // A page that is out of sight does not keep the host from idling out.
        let _work = (!matches!(request, Request::Overview { is_in_view: false })).then(|| state.activity.begin_work());
        let journal = &state.journal;
        let secrets = &services.secrets;
        Ok(match request {
            Request::Overview { is_in_view } => Answer::Overview(overview::of(&self.host, is_in_view).await.into()),
            Request::Picture { id } => Answer::Picture(services.approvals.find(&id)?.picture.lock().clone()),
            Request::Answer { id, decision } => {
                Answer::Answer(services.approvals.decide(&*services.approvals.find(&id)?, decision).await?)
            }
            Request::Withdraw { id } => {
                let unused = services.approvals.questions.unused().into_iter().find(|asked| asked.question.id == id);
                let message = "that approval has been used, or has expired. See History.";
                unused.ok_or_else(|| ToolError::refused(Code::NotFound, message))?.revoke();
                Answer::Withdraw(())
            }
            Request::Settle { project, id, is_done } => {
                let settle = async |caller: &Caller<'_>| settle::settle(state, runner, caller, &id, is_done).await;
                Answer::Settle(self.in_project(&project, settle).await?)
            }
            Request::Programs => Answer::Programs(self.program_changes().await?),
            Request::Enable { project, name, is_proposed, hash } => {
                let enable = async |caller: &Caller<'_>| {
                    manage::enable(&runner.store, caller.settings, &name, is_proposed, &hash).await
                };
                Answer::Enable(self.in_project(&project, enable).await?)
            }
            Request::TakeOver { tab } => {
                services.takeovers.take(self.tab(&tab).await?).await;
                Answer::TakeOver(())
            }
            Request::Input { tab, inputs } => Answer::Input(self.relay(&self.tab(&tab).await?, &inputs).await?),
            Request::HandBack { tab } => {
                services.takeovers.hand_back(&self.tab(&tab).await?).await;
                Answer::HandBack(())
            }
            Request::Decline { tab } => {
                takeover::decline(&*self.tab(&tab).await?);
                Answer::Decline(())
            }
            Request::StopRun { project, id } => {
                let stop = async |caller: &Caller<'_>| {
                    let stopped = host_tools::run::stop(&state.tasks, runner, caller, &id).await;
                    Ok(stopped.unwrap_or_else(|error| ToolResult::of_error("run", error)))
                };
                Answer::StopRun(self.in_project(&project, stop).await?)
            }
            Request::Halt { is_halted } => Answer::Halt(self.halt(is_halted).await?),
            Request::Places => Answer::Places(journal.with(|journal| journal.recent_profiles()).await?),
            Request::Receipts { filter, before } => {
                Answer::Receipts(history::redacted(secrets, &history::receipts(journal, filter, before).await?))
            }
            Request::Runs { filter, before } => {
                Answer::Runs(history::redacted(secrets, &history::runs(journal, filter, before).await?))
            }
            Request::Run { project, id } => {
                Answer::Run(history::redacted(secrets, &history::run(journal, project, id).await?))
            }
            Request::Videos { project, id } => {
                Answer::Videos(videos::of_run(history::run(journal, project, id).await?).await)
            }
            Request::Tools { tab } => {
                let tab = self.tab(&tab).await?;
                Answer::Tools(Redacted::new(&inspector::tools(&tab).await?, |json| tab.encoder().redact_all(&json)))
            }
            Request::CallTool { tab, name, input } => {
                let tab = self.tab(&tab).await?;
                let project = tab.project();
                let call = async |caller: &Caller<'_>| inspector::call(state, services, caller, tab, name, input).await;
                Answer::CallTool(self.in_project(&project, call).await?)
            }
            Request::Projects => Answer::Projects(self.projects().await),
            Request::Batches { text } => Answer::Batches(batches::list(state, text).await?),
            Request::Batch { id, status, text, from } => {
                Answer::Batch(history::redacted(secrets, &batches::page(state, &id, status, text, from).await?))
            }
            Request::Teach { project, name, url } => {
                let settings = self.settings_for_work(&project)?;
                Answer::Teach(Box::pin(teaching::begin(&self.host, &settings, &name, &url)).await?.name())
            }
            Request::Draft { tab, pointed } => {
                let tab = self.tab(&tab).await?;
                Answer::Draft(Box::pin(lessons.find(&tab)?.draft(&tab, pointed)).await?)
            }
            Request::SaveDraft { tab, answers } => {
                let tab = self.tab(&tab).await?;
                let lesson = lessons.find(&tab)?;
                let reply = Box::pin(lesson.save(&tab, answers)).await?;
                lesson.end().await;
                Answer::SaveDraft(ConsoleReply::from(reply))
            }
            Request::Spot { tab, x, y } => Answer::Spot(pointing::spot(&*self.tab(&tab).await?, x, y).await?),
            Request::Point { tab, target, note } => {
                let tab = self.tab(&tab).await?;
                let settings = self.settings_of(&tab.project());
                let caller = Caller::new(&settings, &self.session, CancellationToken::new());
                Answer::Point(Box::pin(pointing::point(&self.host, &caller, &tab, &target, &note)).await?)
            }
        })
    }

    /// The settings for what a person starts in a project. Defaults would lack its policies, so none are made up.
    pub fn settings_for_work(&self, project: &str) -> Result<Settings, ToolError> {
        self.host.services.halt.check()?;
        let message = "the host does not know that project's settings. Run `surefoot console` in its folder.";
        self.host.clients.known_settings(project).ok_or_else(|| ToolError::refused(Code::NotFound, message))
    }

    /// Answers the file chooser of a tab that the person has. Without files, it cancels that.
    pub async fn give_files(&self, tab: &str, files: &[PathBuf]) -> Result<(), ToolError> {
        let tab = self.tab(tab).await?;
        match self.host.lessons.of(&tab) {
            Some(lesson) => lesson.give_files(&tab, files).await,
            None => takeover::relay_files(&tab, files).await,
        }
    }

    /// A batch's results, as CSV.
    pub async fn results(&self, batch: &str) -> Result<std::fs::File, ToolError> {
        batches::results(&self.host.state, batch).await
    }

    /// Gives the picker that a press would have opened.
    async fn relay(&self, tab: &Arc<Tab>, inputs: &[PersonInput]) -> Result<Option<SpotInfo>, ToolError> {
        let mut picker = None;
        for input in inputs {
            let spot = match self.host.lessons.of(tab) {
                Some(lesson) => Box::pin(lesson.relay(tab, input)).await?,
                None => takeover::relay(tab, input).await?,
            };
            picker = spot.or(picker);
        }
        Ok(picker.map(|spot| SpotInfo::of(tab, spot)))
    }

    async fn projects(&self) -> Vec<ProjectInfo> {
        let store = &self.host.runner.store;
        let mut all = Vec::new();
        for project in BTreeSet::from_iter(self.host.clients.projects()) {
            let settings = self.settings_of(&project);
            let mut programs = Vec::new();
            for name in store.all(&settings).into_keys() {
                let Ok(loaded) = store.enabled(&settings, &name).await else { continue };
                let (description, input) = (loaded.program.description.clone(), loaded.program.input.clone());
                programs.extend((!input.is_null()).then_some(ProgramInfo { name, description, input }));
            }
            all.push(ProjectInfo { project, programs });
        }
        all
    }

    /// The browser makes pictures of the tab for as long as this is kept.
    pub async fn watch(&self, tab: &str) -> Result<Screencast, ToolError> {
        Ok(self.tab(tab).await?.page.screen.watch())
    }

    async fn tab(&self, name: &str) -> Result<Arc<Tab>, ToolError> {
        let tab = by_name(name, &self.host.state.all_tabs())
            .map_err(|_| ToolError::refused(Code::NoTab, "that tab has closed."))?;
        self.host.services.leases.enter(tab).await
    }

    fn settings_of(&self, project: &str) -> Settings {
        self.host.clients.settings_of(project, &self.host.state.home)
    }

    /// Does the work as the command line would in that project.
    async fn in_project(
        &self,
        project: &str,
        work: impl AsyncFnOnce(&Caller<'_>) -> Result<ToolResult, ToolError>,
    ) -> Result<ConsoleReply, ToolError> {
        let settings = self.settings_of(project);
        let result = work(&Caller::new(&settings, &self.session, CancellationToken::new())).await?;
        Ok(self.host.reply(result, &settings).into())
    }

    async fn program_changes(&self) -> Result<Vec<ProgramChange>, ToolError> {
        let recent = self.host.state.journal.with(|journal| journal.recent_profiles()).await?;
        let projects: BTreeSet<String> =
            self.host.clients.projects().into_iter().chain(recent.into_iter().map(|(project, _)| project)).collect();
        let mut all: Vec<ProgramChange> = Vec::new();
        // A halt is of no project.
        for project in projects.into_iter().filter(|project| !project.is_empty()) {
            for change in manage::changes(&self.host.runner.store, &self.settings_of(&project)).await? {
                // The home's programs are every project's.
                if all.iter().all(|other| other.path != change.path) {
                    all.push(change);
                }
            }
        }
        Ok(all)
    }

    async fn halt(&self, is_halted: bool) -> Result<(), ToolError> {
        let Host { state, services, runner, .. } = &self.host;
        let is_news = services.halt.is_on() != is_halted;
        let stored = services.halt.set(is_halted);
        if is_halted {
            runner.cancel_all();
            services.approvals.questions.withdraw_all();
            for tab in state.all_tabs() {
                tab.submits.lock().is_dialog_approved = false;
            }
            runner.stop_all().await;
        }
        if is_news {
            let summary = if is_halted { "a person stopped everything" } else { "a person let work go on" };
            let receipt = Receipt::new("halt", Outcome::Verified, summary);
            state.journal.insert_person_action("", None, receipt, serde_json::json!({})).await;
        }
        stored
    }
}

impl From<Reply> for ConsoleReply {
    fn from(reply: Reply) -> Self {
        Self { details: reply.after_headline().to_vec(), receipt: reply.receipt }
    }
}
