//! What the console's page can ask of the host. Only that page leads here, never a tool.

mod history;
mod inspector;
mod messages;
mod overview;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};
use surefoot_browser::Screen;
use surefoot_core::encode::Encoder;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::settings::Settings;
use tokio_util::sync::CancellationToken;

use self::messages::ConsoleReply;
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

pub use self::messages::ConsoleRequest;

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
    /// Gives the type that `messages` names for the request, as JSON. Spawn it and never drop it, as a call.
    pub async fn answer(&self, request: ConsoleRequest) -> Result<Value, Fault> {
        use ConsoleRequest as Request;
        let Host { state, services, runner, .. } = &self.host;
        // A page that is out of sight does not keep the host from idling out.
        let _work = (!matches!(request, Request::Overview { is_in_view: false })).then(|| state.activity.begin_work());
        Ok(match request {
            Request::Overview { is_in_view } => {
                let overview = overview::of(&self.host, is_in_view).await;
                let mut shown = json!(overview);
                // Only the parts that come from the journal. A question shows what would be sent, as it is.
                shown["uncertainActions"] = self.redacted(overview.uncertain_actions);
                shown["uncertainRuns"] = self.redacted(overview.uncertain_runs);
                shown
            }
            Request::Picture { id } => json!(*services.approvals.find(&id)?.picture.lock()),
            Request::Answer { id, decision } => {
                json!(services.approvals.decide(&*services.approvals.find(&id)?, decision).await?)
            }
            Request::Settle { project, id, is_done } => json!(
                self.in_project(&project, async |caller| settle::settle(state, runner, caller, &id, is_done).await)
                    .await?
            ),
            Request::Programs => json!(self.program_changes().await?),
            Request::Enable { project, name, is_proposed, hash } => json!(
                self.in_project(&project, async |caller| manage::enable(
                    &runner.store,
                    caller.settings,
                    &name,
                    is_proposed,
                    &hash
                )
                .await)
                    .await?
            ),
            Request::TakeOver { tab } => json!(services.takeovers.take(self.tab(&tab).await?).await),
            Request::Input { tab, inputs } => json!(takeover::relay(&*self.tab(&tab).await?, &inputs).await?),
            Request::HandBack { tab } => json!(services.takeovers.hand_back(&self.tab(&tab).await?).await),
            Request::Decline { tab } => json!(takeover::decline(&*self.tab(&tab).await?)),
            Request::StopRun { project, id } => {
                let stop = async |caller: &Caller<'_>| {
                    Ok(host_tools::run::stop(&state.tasks, runner, caller, &id)
                        .await
                        .unwrap_or_else(|fault| ToolResult::of_error("run", fault)))
                };
                json!(self.in_project(&project, stop).await?)
            }
            Request::Halt { is_halted } => json!(self.halt(is_halted).await?),
            Request::Places => json!(state.journal.with(|journal| journal.recent_places()).await?),
            Request::Receipts { filter, before } => {
                self.redacted(history::receipts(&state.journal, filter, before).await?)
            }
            Request::Runs { filter, before } => self.redacted(history::runs(&state.journal, filter, before).await?),
            Request::Run { project, id } => self.redacted(history::run(&state.journal, project, id).await?),
            Request::Tools { tab } => {
                let tab = self.tab(&tab).await?;
                let tools = inspector::tools(&tab).await?;
                tab.encoder().redact_all(&json!(tools))
            }
            Request::CallTool { tab, name, input } => {
                let tab = self.tab(&tab).await?;
                json!(
                    self.in_project(&tab.project(), async |caller| inspector::call(
                        state, services, caller, tab, name, input
                    )
                    .await)
                        .await?
                )
            }
        })
    }

    /// The browser makes pictures of the tab for as long as this is kept.
    pub async fn watch(&self, tab: &str) -> Result<Screen, Fault> {
        Ok(self.tab(tab).await?.page.watch())
    }

    async fn tab(&self, name: &str) -> Result<Arc<Tab>, Fault> {
        let tab = by_name(name, &self.host.state.all_tabs())
            .map_err(|_| Fault::refused(Code::NoTab, "that tab has closed."))?;
        self.host.services.leases.enter(tab).await
    }

    fn settings_of(&self, project: &str) -> Settings {
        self.host.clients.settings_of(project, &self.host.state.home)
    }

    /// Does the work as the command line would in that project.
    async fn in_project(
        &self,
        project: &str,
        work: impl AsyncFnOnce(&Caller<'_>) -> Result<ToolResult, Fault>,
    ) -> Result<ConsoleReply, Fault> {
        let settings = self.settings_of(project);
        let result = work(&Caller::new(&settings, &self.session, CancellationToken::new())).await?;
        let reply = self.host.reply(result, &settings);
        Ok(ConsoleReply { details: reply.after_verdict().to_vec(), receipt: reply.receipt })
    }

    /// A secret may have been stored after a receipt that holds it.
    fn redacted(&self, history: impl Serialize) -> Value {
        let mut encoder = Encoder::default();
        encoder.draw(self.host.services.secrets.redactor.now());
        encoder.redact_all(&history::without_credentials(json!(history)))
    }

    async fn program_changes(&self) -> Result<Vec<ProgramChange>, Fault> {
        let recent = self.host.state.journal.with(|journal| journal.recent_places()).await?;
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

    async fn halt(&self, is_halted: bool) -> Result<(), Fault> {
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
