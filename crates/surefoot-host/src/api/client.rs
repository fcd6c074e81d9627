//! One connection to the host.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde_json::{Map, Value};
use surefoot_core::admin::AdminCommand;
use surefoot_core::encode::clip;
use surefoot_core::error::ToolError;
use surefoot_core::settings::Settings;
use surefoot_core::tool::{Tool, ToolCall};
use tokio_util::sync::CancellationToken;

use super::host::Host;
use super::{admin, catalog, greeting, host_tools, output_folder};
use crate::action::acks::Acks;
use crate::action::call::Call;
use crate::reply::Reply;
use crate::result::{BUDGET_BYTES, Event, ToolResult};
use crate::services::{attached, videos};
use crate::state::caller::Caller;
use crate::state::session::Session;
use crate::tools;
use crate::tools::navigate::Navigate;

pub struct Client {
    host: Host,
    pub(super) settings: Settings,
    pub(super) session: Arc<Session>,
    acks: Arc<Acks>,
}

impl Client {
    pub(super) fn new(host: Host, settings: Settings, session: Arc<Session>) -> Self {
        host.state.activity.add_client();
        session.overrides.lock().is_offline |= settings.context.offline;
        Self { acks: Acks::new(&host.state, Arc::clone(&session)), host, settings, session }
    }

    /// For a client whose last host has gone: it is told what was lost, and stays under its tasks' guards.
    pub fn resume(&self, tasks: Vec<String>) {
        self.session.resume(tasks);
    }

    /// Answers within 45 s, less what its request has already `spent`. Spawn it and never drop it: `cancel` is how a call is cancelled.
    ///
    /// Cancelling also counts after the reply was made, since it shows that the reply did not arrive.
    pub async fn call(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        spent: Duration,
        cancel: CancellationToken,
    ) -> Reply {
        let _work = self.host.state.activity.begin_work();
        self.session.recent_submits.lock().note_call();
        self.acks.confirm();
        self.acks.store().await;
        self.host.services.secrets.load_once(&self.settings).await;

        let began = SystemTime::now();
        let caller = Caller::new(&self.settings, &self.session, cancel.clone()).after(spent);
        let reply = self.host.reply(self.answer(&caller, tool, arguments).await, &self.settings);
        output_folder::after_call(&self.settings, &self.session, &reply, began).await;
        self.acks.watch(caller.pending_acks.into_inner(), cancel);
        reply
    }

    /// For the command line and a fleet's worker. Spawn it, as a call.
    pub async fn admin(&self, command: AdminCommand, cancel: CancellationToken) -> Reply {
        let _work = self.host.state.activity.begin_work();
        let caller = Caller::new(&self.settings, &self.session, cancel.clone());
        let tool = command.tool();
        let result = Box::pin(admin::execute(&self.host, &caller, command))
            .await
            .unwrap_or_else(|error| ToolResult::of_error(tool, error));
        self.acks.watch(caller.pending_acks.into_inner(), cancel);
        self.host.reply(result, &self.settings)
    }

    /// How a run or a receipt stands, for a program that polls. It confirms no reply and uses up no notice.
    pub async fn poll(&self, id: &str) -> Reply {
        let _work = self.host.state.activity.begin_work();
        let caller = Caller::new(&self.settings, &self.session, CancellationToken::new());
        let status = host_tools::run::status(&self.host.state, &self.host.runner, &caller, id, BUDGET_BYTES).await;
        self.host.reply(status.unwrap_or_else(|error| ToolResult::of_error("run", error)), &self.settings)
    }

    /// What a person does in the console for this client's project is done with this client's settings.
    pub fn lend_settings_to_console(&self) {
        self.host.clients.remember_for_console(&self.settings);
    }

    /// How far a long call of this client has come, in words.
    pub fn progress(&self) -> Option<String> {
        self.session.progress.lock().clone()
    }

    /// Says that every reply so far has reached its reader.
    pub fn acknowledge(&self) {
        self.acks.confirm();
        self.store_acks_soon();
    }

    /// Replies that were not yet known to have arrived now never will be.
    pub fn hang_up(&self) {
        let Self { host: Host { state, .. }, settings, session, .. } = self;
        if !self.acks.hang_up() {
            return;
        }
        self.store_acks_soon();
        state.activity.remove_client();
        if session.outlasts_connection() {
            return;
        }
        session.disconnect();
        let own = Arc::clone(session);
        self.in_background(async move { drop(videos::finish(&own).await) });
        if settings.attach.endpoint.is_some()
            && let Ok(profile) = state.profiles.get(None, settings, session)
        {
            attached::leave_tabs(state.tabs.of(&profile), session.id);
        }
        if let Some(folder) = session.isolated.get().cloned() {
            let profiles = Arc::clone(&state.profiles);
            self.in_background(async move { profiles.discard(&folder).await });
        }
    }

    async fn answer(&self, caller: &Caller<'_>, tool: &str, arguments: Map<String, Value>) -> ToolResult {
        let Host { state, services, runner, .. } = &self.host;
        let resumed = state.tasks.resume(caller).await;
        // Asked first, so that this call's own writes are not among the unsettled ones.
        let greeting = greeting::lines(state, &services.secrets, caller).await;
        let request = ToolCall::parse(catalog::all(), tool, arguments).map_err(ToolError::from);
        // Without the journal the client's guards are unknown. It may still open pages and read them.
        let is_harmless = catalog::named(tool).is_some_and(|tool| {
            tool.name == Navigate::DEFINITION.name || (tool.is_read_only() && !tool.runs_script(&self.settings))
        });
        let mut result = match if is_harmless { request } else { resumed.and(request) } {
            Ok(request) => catalog::run(&Call::new(state, services, caller, request), runner).await,
            Err(error) => ToolResult::of_error(&clip(tool, 100), error),
        };

        if caller.cancel.is_cancelled() {
            self.session.missed_a_reply();
        } else {
            let answers = services.approvals.questions.untold_answers(self.session.id);
            let notices = [state.journal.take_notices(), greeting, self.session.take_notices(), answers].concat();
            result.events.extend(notices.into_iter().map(Event::Notice));
            services.console.tell_pointed(caller, &mut result);
        }
        result.receipt.evidence.page_tools = tools::page_tool::listed_for_client(&self.settings, &self.session);
        result
    }

    fn store_acks_soon(&self) {
        let acks = Arc::clone(&self.acks);
        self.in_background(async move { acks.store().await });
    }

    /// The host is not idle until the work is done.
    fn in_background(&self, work: impl Future<Output = ()> + Send + 'static) {
        let work_guard = self.host.state.activity.begin_work();
        tokio::spawn(async move {
            work.await;
            drop(work_guard);
        });
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.hang_up();
    }
}
