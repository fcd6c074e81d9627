//! What the console's page can ask of the host. Only that page leads here, never a tool.

mod history;
mod inspector;
mod messages;
mod overview;
#[cfg(test)]
mod typescript;
mod videos;

use std::collections::BTreeSet;
use std::sync::Arc;

use surefoot_browser::Screencast;

use surefoot_core::error::{Code, ToolError};
use surefoot_core::settings::Settings;
use tokio_util::sync::CancellationToken;

use self::messages::{ConsoleReply, Redacted};
use super::admin::settle;
use super::host::Host;
use super::host_tools;
use crate::programs::manage::{self, ProgramChange};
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
        let Host { state, services, runner, .. } = &self.host;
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
            Request::Input { tab, inputs } => Answer::Input(takeover::relay(&*self.tab(&tab).await?, &inputs).await?),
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
        })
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
        let reply = self.host.reply(result, &settings);
        Ok(ConsoleReply { details: reply.after_headline().to_vec(), receipt: reply.receipt })
    }

    async fn program_changes(&self) -> Result<Vec<ProgramChange>, ToolError> {
        let recent = self.host.state.journal.with(|journal| journal.recent_profiles()).await?;
        let projects: BTreeSet<String> =
            self.host.clients.projects().into_iter().chain(recent.into_iter().map(|(project, _)| project)).collect();
        let mut all: Vec<ProgramChange> = Vec::new();
        for project in projects {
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
        let stored = services.halt.set(is_halted);
        if is_halted {
            runner.cancel_all();
            services.approvals.questions.withdraw_all();
            for tab in state.all_tabs() {
                tab.submits.lock().is_dialog_approved = false;
            }
            runner.stop_all().await;
        }
        stored
    }
}
