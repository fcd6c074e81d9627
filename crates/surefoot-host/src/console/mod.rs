//! What the console's page can ask of the host. Only that page and the command line lead here, never a tool.
//!
//! The page is built into the same binary, so these shapes are no promise. `api.ts` mirrors them.

mod history;
mod inspector;
mod overview;

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use surefoot_browser::{PersonInput, Screencast};
use surefoot_core::approval::Decision;
use surefoot_core::fault::{Code, Fault};
use surefoot_journal::Filter;

use crate::call::{self, Call, Caller};
use crate::client::Session;
use crate::draft::{BUDGET_BYTES, Draft};
use crate::host::{Host, Shared};
use crate::person::{answering, settling, takeover};
use crate::profile::attaching;
use crate::programs::manage;
use crate::tabs::{self, Tab};
use crate::{ops, secrets};

pub struct Console {
    host: Arc<Shared>,
    session: Arc<Session>,
}

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Ask {
    Overview { is_in_view: bool },
    Picture { id: String },
    Answer { id: String, decision: Decision },
    Settle { project: String, id: String, is_done: bool },
    Programs,
    Enable { project: String, name: String, is_proposed: bool, hash: String },
    TakeOver { tab: String },
    Input { tab: String, inputs: Vec<PersonInput> },
    HandBack { tab: String },
    Decline { tab: String },
    StopRun { project: String, id: String },
    Halt { is_halted: bool },
    Places,
    Receipts { filter: Filter, before: Option<u64> },
    Runs { filter: Filter, before: Option<u64> },
    Run { project: String, id: u64 },
    Tools { tab: String },
    CallTool { tab: String, name: String, input: Map<String, Value> },
}

impl Host {
    /// From now on, no tab is let onto the loopback's `port`.
    pub fn console(&self, port: u16) -> Console {
        self.0.desk.set_console_port(port);
        Console { host: Arc::clone(&self.0), session: Session::of_person() }
    }
}

impl Console {
    /// Spawn it and never drop it, as a call.
    pub async fn answer(&self, ask: Ask) -> Result<Value, Fault> {
        let host = &self.host;
        // A page that is out of sight does not keep the host from idling out.
        let _working = (!matches!(ask, Ask::Overview { is_in_view: false })).then(|| host.working());
        let done = match ask {
            Ask::Overview { is_in_view } => overview::of(host, is_in_view).await?,
            Ask::Picture { id } => json!(answering::find(host, &id)?.picture.lock().clone()),
            Ask::Answer { id, decision } => {
                json!(answering::decide(host, &*answering::find(host, &id)?, decision).await?)
            }
            Ask::Settle { project, id, is_done } => {
                self.within(&project, async |caller| settling::settle(caller, &id, is_done).await).await?
            }
            Ask::Programs => self.programs().await?,
            Ask::Enable { project, name, is_proposed, hash } => {
                self.within(&project, async |caller| manage::enable(caller, &name, is_proposed, &hash).await).await?
            }
            Ask::TakeOver { tab } => json!(takeover::take(host, self.tab(&tab).await?).await?),
            Ask::Input { tab, inputs } => json!(takeover::relay(&*self.tab(&tab).await?, &inputs).await?),
            Ask::HandBack { tab } => json!(takeover::hand_back(host, &self.tab(&tab).await?).await),
            Ask::Decline { tab } => json!(takeover::decline(&*self.tab(&tab).await?)),
            Ask::StopRun { project, id } => {
                let stop = json!({ "action": "stop", "id": id });
                self.within(&project, async |caller| Ok(ops::perform(&call_of(caller, "run", stop)?).await)).await?
            }
            Ask::Halt { is_halted } => json!(self.halt(is_halted).await?),
            Ask::Places => json!(host.ledger.with(|journal| journal.recent_places()).await?),
            Ask::Receipts { filter, before } => history::receipts(host, filter, before).await?,
            Ask::Runs { filter, before } => history::runs(host, filter, before).await?,
            Ask::Run { project, id } => history::run(host, project, id).await?,
            Ask::Tools { tab } => inspector::tools(&*self.tab(&tab).await?).await?,
            Ask::CallTool { tab, name, input } => {
                let tab = self.tab(&tab).await?;
                self.within(&tab.project(), async |caller| inspector::call(caller, tab, name, input).await).await?
            }
        };
        Ok(done)
    }

    /// The browser makes pictures of the tab for as long as this is kept.
    pub async fn watch(&self, tab: &str) -> Result<Screencast, Fault> {
        Ok(self.tab(tab).await?.page.screen.watch())
    }

    async fn tab(&self, name: &str) -> Result<Arc<Tab>, Fault> {
        let tab = tabs::by_name(name, &self.host.all_tabs());
        attaching::entered(&self.host, tab.map_err(|_| Fault::refused(Code::NoTab, "that tab has closed."))?).await
    }

    /// Gives the reply that the command line would get in that project.
    async fn within(
        &self,
        project: &str,
        work: impl AsyncFnOnce(&Caller<'_>) -> Result<Draft, Fault>,
    ) -> Result<Value, Fault> {
        let settings = self.host.desk.settings_of(project);
        let draft = work(&Caller::of(&self.host, &settings, &self.session, Default::default())).await?;
        Ok(json!(secrets::seal(&self.host, &settings, draft.finish())))
    }

    async fn programs(&self) -> Result<Value, Fault> {
        let places = self.host.ledger.with(|journal| journal.recent_places()).await?;
        let mut projects = self.host.desk.projects();
        projects.extend(places.into_iter().map(|(project, _)| project));
        projects.sort();
        projects.dedup();
        let mut all: Vec<manage::Change> = Vec::new();
        for project in projects {
            let settings = self.host.desk.settings_of(&project);
            for change in manage::changes(&Caller::of(&self.host, &settings, &self.session, Default::default())).await?
            {
                // The home's programs are every project's.
                if all.iter().all(|other| other.path != change.path) {
                    all.push(change);
                }
            }
        }
        Ok(json!(all))
    }

    async fn halt(&self, is_halted: bool) -> Result<(), Fault> {
        let (host, stored) = (&self.host, self.host.desk.set_halted(is_halted));
        if is_halted {
            host.runs.all_live().iter().for_each(|run| run.cancel.cancel());
            host.desk.questions.withdraw_all();
            host.all_tabs().iter().for_each(|tab| tab.state.lock().is_dialog_approved = false);
            host.runs.stop_all().await;
        }
        stored
    }
}

fn call_of<'a>(caller: &'a Caller<'a>, tool: &str, arguments: Value) -> Result<Call<'a>, Fault> {
    let request = call::parse(tool, arguments.as_object().cloned().unwrap_or_default())?;
    Ok(Call { caller, request, budget: BUDGET_BYTES * 10, shows_page: false, is_blind: false })
}
