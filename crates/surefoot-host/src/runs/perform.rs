//! One step of a run.

use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::{Value, json};
use surefoot_browser::TabEvent;
use surefoot_core::evidence::verdict::Effect;
use surefoot_core::evidence::write::main_writes;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::navigate::TabsAction;
use surefoot_core::operation::{Operation, Request, Tool};
use surefoot_core::program::recovery::Note;
use surefoot_core::program::step_name;
use surefoot_core::receipt::{Outcome, Receipt, Reply};
use tokio::time::Instant;

use super::gate::Current;
use super::handover::Sequel;
use super::{Done, Run, Step, at};
use crate::call::{Call, Caller};
use crate::draft::{BUDGET_BYTES, Draft};
use crate::profile::hex_digest;
use crate::{ops, show};

const MAX_NOTES: usize = 20_000;
/// For a step that gives a value, which no model has to read.
const VALUE_BYTES: usize = 1 << 20;
const RECHECK: Duration = Duration::from_millis(100);
const MAX_DETAILS: usize = 12;

impl Run {
    /// After an error the driver may go on, unless the run has been halted: then every step gives that fault.
    pub async fn perform(&self, step: Step) -> Result<Done, Fault> {
        let asked = match &step.request {
            Some(request) => format!("{} {}", request.definition.name, Value::from(request.arguments.clone())),
            None => String::new(),
        };
        let asked = self.digest(&asked);
        let done = match self.recall(&asked).map_err(|fault| at(&step.label, fault))? {
            Some(value) => Done { value, receipt: None },
            None => {
                let mut step = step.clone();
                let sequel = self.state.lock().sequel.take();
                self.state.lock().drift = None;
                match sequel {
                    Some(Sequel::DoneByHand) => step.request = None,
                    Some(Sequel::Retargeted(request)) => step.request = Some(*request),
                    None => {}
                }
                let done = match Box::pin(self.perform_now(&step, &asked)).await {
                    Err(fault) => Err(at(&step.label, self.notice_drift(&step, &asked, fault).await)),
                    done => done,
                };
                self.finish_step(&step, asked, done).await?
            }
        };
        step.id.iter().for_each(|id| self.set_value(id, done.value.clone()));
        Ok(done)
    }

    pub fn set_value(&self, id: &str, value: Value) {
        self.state.lock().steps.insert(id.to_owned(), value);
    }

    /// Of the run's own passwords only, since those of its tab are not known again after a crash.
    pub(super) fn digest(&self, asked: &str) -> String {
        hex_digest(&[&self.state.lock().encoder.redact(asked)])[..16].to_owned()
    }

    /// What was asked gave this before the run was cut off. `None` if it is to be done now.
    pub(super) fn recall(&self, asked: &str) -> Result<Option<Value>, Fault> {
        let mut state = self.state.lock();
        if self.cancel.is_cancelled() {
            state.halt.get_or_insert_with(|| Fault::refused(Code::Cancelled, "the run was stopped."));
        }
        if state.notes.len() >= MAX_NOTES {
            state.halt.get_or_insert_with(|| {
                Fault::failed(Code::NotAllowed, format!("a run has at most {MAX_NOTES} steps."))
            });
        }
        if let Some(halt) = &state.halt {
            return Err(halt.clone());
        }
        let Some(note) = state.notes.get(state.told).cloned() else { return Ok(None) };
        state.told += 1;
        if note.asked != asked {
            let message =
                "committed, the rest not done: the program no longer asks for what it did before that commit.";
            return Err(state.halt.insert(Fault::failed(Code::RestNotDone, message)).clone());
        }
        match note.failure.as_deref().map(|failure| failure.split_once(' ').unwrap_or_default()) {
            Some((code, message)) => Err(Fault::failed(Code::named(code).unwrap_or(Code::ExpectFailed), message)),
            None => Ok(Some(note.value)),
        }
    }

    pub(super) fn note(&self, asked: String, result: Result<&Value, &Fault>) {
        let failure = result.err().map(|fault| format!("{} {}", fault.code.as_str(), fault.message));
        let mut state = self.state.lock();
        state.notes.push(Note { asked, value: result.cloned().unwrap_or_default(), failure });
        state.told = state.notes.len();
    }

    async fn finish_step(&self, step: &Step, asked: String, done: Result<Done, Fault>) -> Result<Done, Fault> {
        self.note(asked, done.as_ref().map(|done| &done.value));
        let current = self.state.lock().current.take();
        if current.is_some_and(|current| current.is_admitted) {
            // If this is lost, the journal keeps the doubt.
            _ = self.store_progress(None).await;
        }
        let Err(fault) = &done else { return done };
        let mut state = self.state.lock();
        state.evidence.insert("step".into(), step.label.as_str().into());
        if state.progress.doubt.is_some()
            || matches!(fault.code, Code::DryRun | Code::Denied | Code::Cancelled | Code::RestNotDone)
        {
            state.halt = Some(fault.clone());
        }
        done
    }

    async fn perform_now(&self, step: &Step, asked: &str) -> Result<Done, Fault> {
        let request = step.request.as_ref().map(|request| self.placed(request)).transpose()?;
        Box::pin(self.ask_before(step, request.as_ref())).await?;
        let Some(request) = request else {
            return self.check_expectation(step).await.map(|()| Done::default());
        };
        self.find_tab(&request).await?;
        let is_read = Tool::named(request.definition.name).is_some_and(Tool::is_read_only);
        // The broker knows more, such as that an error page was expected. It cannot know the step's own value.
        let is_for_broker = !is_read && step.id.is_none();
        let expect =
            step.expect.as_ref().filter(|_| is_for_broker).map(|expect| expect.with(self.variables(&step.locals)));
        self.state.lock().current = Some(Current::new(step, asked, expect));
        self.prepare_gate(step, &request).await?;

        let (mut reply, effect) = self.call_patiently(&request).await;
        self.state.lock().is_on_page |= opens_page(&request);
        let fault = fault_in(&reply);
        self.conclude(&reply.receipt, effect, fault, step).await?;
        self.await_download(&mut reply.receipt).await?;
        let value = value_of(&request, &reply)?;
        if !is_for_broker {
            step.id.iter().for_each(|id| self.set_value(id, value.clone()));
            self.check_expectation(step).await?;
        }
        Ok(Done { value, receipt: Some(reply.receipt) })
    }

    /// Refuses what a step cannot be, and gives a path its origin and a tab's index its tab.
    fn placed(&self, request: &Request) -> Result<Request, Fault> {
        if Tool::named(request.definition.name).and_then(step_name).is_none() {
            return Err(ops::invalid(format!("{} is no step of a program.", request.definition.name)));
        }
        let mut request = Request { terms: Default::default(), ..request.clone() };
        request.scope.task = None;
        match &mut request.operation {
            Operation::Navigate(navigate) => navigate.url = self.whole_address(&navigate.url),
            Operation::Tabs(tabs) => {
                tabs.url = tabs.url.as_deref().map(|url| self.whole_address(url));
                request.scope.tab = tabs.index.map(|index| self.tab_at(index)).transpose()?.or(request.scope.tab);
            }
            _ => {}
        }
        if let Some(name) =
            request.scope.tab.as_ref().filter(|name| !self.own_tabs().iter().any(|tab| tab.name() == **name))
        {
            let name = surefoot_core::encode::Encoder::default().quote(name);
            return Err(Fault::refused(Code::NoTab, format!("this run has no tab {name}.")));
        }
        Ok(request)
    }

    pub(super) fn caller(&self) -> Caller<'_> {
        Caller::of(&self.host, &self.settings, &self.session, self.cancel.clone())
    }

    /// Nobody reads the reply, so it shows no page.
    pub(super) async fn call(&self, request: &Request) -> Draft {
        let caller = self.caller();
        *caller.parcels.lock() = std::mem::take(&mut self.state.lock().parcels);
        let gives_value =
            matches!(request.operation, Operation::Read(_) | Operation::Evaluate(_) | Operation::PageTool(_));
        let budget = if gives_value { VALUE_BYTES } else { BUDGET_BYTES };
        let call = Call { caller: &caller, request: request.clone(), budget, shows_page: false, is_blind: true };
        let draft = Box::pin(ops::perform(&call)).await;
        let mut parcels = std::mem::take(&mut *caller.parcels.lock());
        parcels.retain(|parcel| parcel.is_held.load(Ordering::Relaxed));
        self.host.ledger.travelling.lock().extend(parcels.iter().map(|parcel| parcel.id));
        self.state.lock().parcels = parcels;
        draft
    }

    /// A run is quicker than a page, so a control that is not there yet is waited for.
    async fn call_patiently(&self, request: &Request) -> (Reply, Effect) {
        let patience = Instant::now() + self.caller().limits().action;
        let mut has_looked = false;
        loop {
            let draft = self.call(request).await;
            let (Receipt { code, outcome, writes, .. }, effect) = (&draft.receipt, draft.effect);
            let may_pass = matches!(
                code.as_deref().and_then(Code::named),
                Some(Code::NotFound | Code::Ambiguous | Code::Stale | Code::NoOption)
            );
            let is_harmless = main_writes(writes).next().is_none()
                && match outcome {
                    Outcome::Refused => true,
                    // The fields before the missing one are filled again.
                    Outcome::Failed => {
                        matches!(request.operation, Operation::FillForm(_))
                            && self.state.lock().progress.doubt.is_none()
                    }
                    _ => false,
                };
            if !may_pass || !is_harmless || !self.pause(patience).await {
                return (draft.finish(), effect);
            }
            // Some closed shadow roots are found only by a walk.
            if let Some(tab) = self.tab().filter(|_| !std::mem::replace(&mut has_looked, true)) {
                _ = tab.page.snapshots.take().await;
            }
        }
    }

    /// Until the page changes. False if there is no point in waiting any more.
    pub(super) async fn pause(&self, until: Instant) -> bool {
        let Some(tab) = self.tab().filter(|_| Instant::now() < until && !self.cancel.is_cancelled()) else {
            return false;
        };
        tokio::join!(tab.page.content.next_change(RECHECK), tokio::time::sleep(RECHECK / 5)).0.is_ok()
    }

    /// Decides what became of the step's commit. A write whose answer was lost is no fault once the site confirms it.
    async fn conclude(
        &self,
        receipt: &Receipt,
        effect: Effect,
        fault: Option<Fault>,
        step: &Step,
    ) -> Result<(), Fault> {
        let is_in_doubt = {
            let mut state = self.state.lock();
            state.progress.conclude(effect);
            state.progress.doubt.is_some()
        };
        if effect == Effect::Unknown && is_in_doubt && self.ask_confirm().await && receipt.outcome == Outcome::Uncertain
        {
            return self.check_expectation(step).await;
        }
        fault.map_or(Ok(()), Err)
    }

    /// The broker waits for a download only briefly.
    async fn await_download(&self, receipt: &mut Receipt) -> Result<(), Fault> {
        let (Some(download), Some(tab)) = (receipt.evidence.get_mut("download"), self.tab()) else { return Ok(()) };
        let until = Instant::now() + self.settings.navigation_timeout();
        while download.is_null() && Instant::now() < until && !self.cancel.is_cancelled() {
            tokio::time::sleep(RECHECK / 5).await;
            for event in tab.page.take_events() {
                if let TabEvent::Download(news) = event {
                    *download = show::download_evidence(&news.state, &self.settings);
                }
            }
        }
        let message =
            "its download was cut short, could not be saved (--output-dir) or took too long (--timeout-navigation).";
        if download.is_string() { Ok(()) } else { Err(Fault::failed(Code::FileError, message)) }
    }
}

/// Whether it can follow a lost page.
pub(super) fn opens_page(request: &Request) -> bool {
    match &request.operation {
        Operation::Navigate(_) => true,
        Operation::Tabs(tabs) => tabs.action == TabsAction::New,
        _ => false,
    }
}

fn fault_in(Reply { receipt, text, .. }: &Reply) -> Option<Fault> {
    let code = receipt.code.as_deref().and_then(Code::named).unwrap_or(Code::BrowserError);
    let details = text.lines().skip(2).take_while(|line| !line.starts_with("### ")).take(MAX_DETAILS);
    let details = details.map(|line| surefoot_core::encode::clip(line, 600).into_owned()).collect();
    receipt.outcome.is_error().then(|| Fault {
        outcome: receipt.outcome,
        code,
        message: receipt.summary.clone(),
        details,
    })
}

fn value_of(request: &Request, Reply { receipt, text, .. }: &Reply) -> Result<Value, Fault> {
    let evidence = |name: &str| receipt.evidence.get(name).cloned().unwrap_or_default();
    let too_long = || Fault::failed(Code::RequestTooLarge, format!("its value is over {} MiB.", VALUE_BYTES >> 20));
    Ok(match (&request.operation, receipt.evidence.get("output")) {
        (Operation::Read(_), _) if receipt.evidence.contains_key("nextOffset") => return Err(too_long()),
        (Operation::Evaluate(_), _) if !receipt.evidence.contains_key("value") => return Err(too_long()),
        (Operation::Read(_) | Operation::Evaluate(_), _) => evidence("value"),
        (Operation::Snapshot(_) | Operation::Find(_), _) => text.as_str().into(),
        (_, Some(Value::String(output))) => serde_json::from_str(output).unwrap_or_else(|_| output.as_str().into()),
        _ => json!({ "url": receipt.url, "download": evidence("download") }),
    })
}
