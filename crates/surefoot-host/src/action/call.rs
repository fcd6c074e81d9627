//! One call of a tool, with all that it may use.

use parking_lot::Mutex;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::tool::{ToolCall, ToolKind};

use crate::result::BUDGET_BYTES;
use crate::services::recording::{Before, Recorder};
use crate::services::secrets::give::{self, NamedSecret};
use crate::services::{Services, origins, takeover};
use crate::state::State;
use crate::state::caller::Caller;
use crate::state::gate::SubmitGate;
use crate::state::session::View;
use crate::state::tab::{Tab, TabContext};

pub struct Call<'a> {
    pub state: &'a State,
    pub services: &'a Services,
    pub caller: &'a Caller<'a>,
    pub request: ToolCall,
    /// Bytes for the reply.
    pub budget: usize,
    /// An action in the middle of a batch leaves its changes for the last one to show.
    pub shows_page: bool,
    /// A later call of the batch looks at the page, so this one shows only its messages.
    pub is_page_shown_later: bool,
    /// An earlier call of the batch or the run may have changed the page without showing it.
    pub snapshot_may_be_stale: bool,
    /// Set for a program's step.
    pub gate: Option<&'a dyn SubmitGate>,
    /// The texts among the arguments that came from a run's input or from a page. Such a text never names a secret.
    pub data_texts: Vec<String>,
    /// Set for what a person has done already, to what the recorder saw before they did.
    pub seen_before: Mutex<Option<Before>>,
}

impl<'a> std::ops::Deref for Call<'a> {
    type Target = Caller<'a>;

    fn deref(&self) -> &Self::Target {
        self.caller
    }
}

impl<'a> Call<'a> {
    pub fn new(state: &'a State, services: &'a Services, caller: &'a Caller<'a>, request: ToolCall) -> Self {
        Self {
            state,
            services,
            caller,
            request,
            budget: BUDGET_BYTES,
            shows_page: true,
            is_page_shown_later: false,
            snapshot_may_be_stale: false,
            gate: None,
            data_texts: Vec::new(),
            seen_before: Mutex::default(),
        }
    }

    pub fn tool(&self) -> &'static str {
        self.request.definition.name
    }

    /// The secret that `text` names, if all of it is a name.
    pub fn secret(&self, text: &str) -> Result<Option<NamedSecret>, ToolError> {
        if self.data_texts.iter().any(|data| data == text) {
            return Ok(None);
        }
        self.services.secrets.named(self.settings, text)
    }

    /// Gives what this client knows of the tab.
    pub fn with_view<T>(&self, tab: &Tab, use_view: impl FnOnce(&mut View) -> T) -> T {
        let mut views = self.session.views.lock();
        if !views.contains_key(&tab.page.number) {
            let open = self.state.tabs.open_numbers();
            views.retain(|number, _| open.contains(number));
        }
        use_view(views.entry(tab.page.number).or_default())
    }

    /// Refuses a client whose task someone else has stopped. A call that names a task is that of a parallel agent on the
    /// same connection.
    pub fn check_task_not_stopped(&self) -> Result<(), ToolError> {
        let Some(id) = self.session.tasks.lock().stopped.filter(|_| self.request.scope.task.is_none()) else {
            return Ok(());
        };
        let message = format!(
            "task r{id} has been stopped, so nothing was sent. Ask the user. If there is more to do, begin a new task, or call task with action \"stop\" to work without one."
        );
        Err(ToolError::refused(Code::TaskEnded, message))
    }

    /// Waits while a person has the tab, or has yet to approve its form.
    pub(super) async fn await_person(&self, tab: &Tab) -> Result<(), ToolError> {
        if !self.session.is_person() {
            takeover::await_hand_back(self, tab).await?;
        }
        if !self.request.behavior.leaves_page {
            Box::pin(self.services.approvals.await_page(self, tab)).await?;
        }
        Ok(())
    }

    /// Refuses to read or use a page that the caller could not have opened.
    pub fn check_origin(&self, context: &TabContext) -> Result<(), ToolError> {
        if self.request.behavior.leaves_page || context.tab.page.frames.is_blank() {
            return Ok(());
        }
        self.services.console.check_address(&context.tab.page.status().url)?;
        origins::check_page(context, self.settings)
    }

    pub(super) fn protect_secrets(&self, tab: &Tab) -> Result<(), ToolError> {
        self.services.secrets.hide_in(tab, self.settings);
        if self.request.definition.kind == ToolKind::Script {
            give::check_script(tab, &self.state.tabs)?;
        }
        Ok(())
    }

    /// `None` unless an agent makes the call in a task.
    pub(super) fn recorder<'b>(&'b self, context: &'b TabContext) -> Option<Recorder<'b>> {
        let task = context.task.as_deref().filter(|_| !self.is_run() && !self.cancel.is_cancelled())?;
        Some(Recorder {
            caller: self.caller,
            request: &self.request,
            tab: &context.tab,
            task,
            tasks: &self.state.tasks,
            secrets: &self.services.secrets,
        })
    }
}
