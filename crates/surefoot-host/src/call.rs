//! One call, from its arguments to its reply.

use std::sync::Arc;

use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Map, Value};
use surefoot_browser::Limits;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::{ArgumentError, Operation, Request, Tool};
use surefoot_core::receipt::Reply;
use surefoot_core::settings::Settings;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

use crate::arrival::Parcel;
use crate::client::{Connection, Session};
use crate::draft::{BUDGET_BYTES, Draft, Section};
use crate::host::Shared;
use crate::{greeting, ops, tasks};

/// Waiting ends here, which leaves time to read the page and answer within 45 s.
pub const WORK_DEADLINE: Duration = Duration::from_secs(38);
const ANSWER_MARGIN: Duration = Duration::from_secs(5);

/// What the steps of a batch share, and all there is to a single call.
pub struct Caller<'a> {
    pub host: &'a Arc<Shared>,
    pub settings: &'a Settings,
    pub session: &'a Arc<Session>,
    deadline: Mutex<Instant>,
    pub parcels: Mutex<Vec<Arc<Parcel>>>,
    pub cancel: CancellationToken,
}

pub struct Call<'a> {
    pub caller: &'a Caller<'a>,
    pub request: Request,
    /// Bytes for the reply.
    pub budget: usize,
    /// An action in the middle of a batch leaves its changes for the last one to show.
    pub shows_page: bool,
    /// An earlier step of the batch may have changed the page without showing it.
    pub is_blind: bool,
}

impl<'a> std::ops::Deref for Call<'a> {
    type Target = Caller<'a>;

    fn deref(&self) -> &Self::Target {
        self.caller
    }
}

pub fn limits(settings: &Settings, deadline: Instant) -> Limits {
    let within_call = |wanted: Duration| wanted.min(WORK_DEADLINE);
    Limits {
        action: within_call(settings.action_timeout()),
        navigation: within_call(settings.navigation_timeout()),
        deadline,
        wants_lines: true,
    }
}

pub fn parse(tool: &str, arguments: Map<String, Value>) -> Result<Request, Fault> {
    Request::parse(tool, arguments).map_err(|error| {
        let code = match error {
            ArgumentError::UnknownTool { .. } => Code::UnknownTool,
            ArgumentError::Unsupported { .. } => Code::Unsupported,
            _ => Code::InvalidArguments,
        };
        Fault::refused(code, error.to_string())
    })
}

impl<'a> Caller<'a> {
    pub fn new(connection: &'a Connection, cancel: CancellationToken) -> Self {
        let Connection { host, settings, session, .. } = connection;
        Self::of(host, settings, session, cancel)
    }

    pub fn of(
        host: &'a Arc<Shared>,
        settings: &'a Settings,
        session: &'a Arc<Session>,
        cancel: CancellationToken,
    ) -> Self {
        let deadline = Mutex::new(Instant::now() + WORK_DEADLINE);
        Self { host, settings, session, deadline, parcels: Mutex::default(), cancel }
    }

    /// Another client, with the time that this call has left.
    pub fn on_behalf(&self, settings: &'a Settings, session: &'a Arc<Session>) -> Self {
        Self { deadline: Mutex::new(self.deadline()), ..Self::of(self.host, settings, session, self.cancel.clone()) }
    }

    pub fn deadline(&self) -> Instant {
        *self.deadline.lock()
    }

    /// Its whole time starts again after `wait`. Only for a run, whose calls nobody waits for.
    pub fn renew(&self, wait: Duration) {
        *self.deadline.lock() = Instant::now() + wait + WORK_DEADLINE;
    }

    /// `None` if the work is not done by the last moment, wherever that has moved to meanwhile.
    pub async fn in_time<T>(&self, mut work: impl Future<Output = T> + Unpin) -> Option<T> {
        while Instant::now() < self.last_moment() {
            if let Ok(done) = timeout_at(self.last_moment().min(Instant::now() + WORK_DEADLINE), &mut work).await {
                return Some(done);
            }
        }
        None
    }

    pub async fn answer(&self, tool: &str, arguments: Map<String, Value>) -> Reply {
        let work = async {
            match parse(tool, arguments) {
                Ok(request) => {
                    let call = Call { caller: self, request, budget: BUDGET_BYTES, shows_page: true, is_blind: false };
                    match &call.request.operation {
                        Operation::Batch(batch) => Box::pin(ops::batch::run(&call, batch)).await,
                        _ => ops::perform(&call).await,
                    }
                }
                Err(fault) => Draft::fault(&surefoot_core::encode::clip(tool, 100), fault),
            }
        };
        let resumed = tasks::resume(self).await;
        // Asked first, so that this call's own writes are not among them.
        let greeting = greeting::lines(self).await;
        // Without the journal its guards are unknown. It may still open pages and read them.
        let is_read = tool == "browser_navigate"
            || Tool::named(tool).is_some_and(|tool| tool.is_read_only() && !tool.definition.runs_script(self.settings));
        let mut draft = match resumed {
            Err(fault) if !is_read => Draft::fault(&surefoot_core::encode::clip(tool, 100), fault),
            _ => work.await,
        };
        if self.cancel.is_cancelled() {
            self.session.missed_a_reply();
        } else {
            let answers = self.host.desk.questions.news(self.session.id);
            let notices = [self.host.ledger.take_notices(), greeting, self.session.take_notices(), answers].concat();
            notices.into_iter().for_each(|notice| draft.add(Section::Events, format!("- {notice}")));
        }
        ops::page_tool::listed::attach(self, &mut draft);
        draft.finish()
    }

    pub async fn poll(&self, id: &str) -> Reply {
        let arguments = Map::from_iter([("action".into(), "status".into()), ("id".into(), id.into())]);
        match parse("run", arguments) {
            Ok(request) => {
                ops::perform(&Call { caller: self, request, budget: BUDGET_BYTES, shows_page: false, is_blind: false })
                    .await
            }
            Err(fault) => Draft::fault("run", fault),
        }
        .finish()
    }

    pub fn limits(&self) -> Limits {
        limits(self.settings, self.deadline())
    }

    /// Fails if nothing more may be sent for this call.
    pub fn check_wanted(&self) -> Result<(), Fault> {
        if self.cancel.is_cancelled() {
            return Err(Fault::refused(Code::Cancelled, "the call was cancelled."));
        }
        if Instant::now() >= self.deadline() {
            return Err(out_of_time());
        }
        Ok(())
    }

    /// For work that sends nothing, and so can be dropped at any point.
    pub async fn unless_called_off<T>(&self, work: impl Future<Output = T>) -> Result<T, Fault> {
        self.check_wanted()?;
        tokio::select! {
            biased;
            done = work => Ok(done),
            () = self.cancel.cancelled() => Err(Fault::refused(Code::Cancelled, "the call was cancelled.")),
            () = tokio::time::sleep_until(self.deadline() + ANSWER_MARGIN / 2) => Err(out_of_time()),
        }
    }

    /// The last moment for anything, after which the reply is made from what is known.
    pub fn last_moment(&self) -> Instant {
        self.deadline() + ANSWER_MARGIN
    }
}

fn out_of_time() -> Fault {
    Fault::refused(Code::Timeout, "the call's 45 s ran out. Call again for what is left.")
}

impl Call<'_> {
    pub fn tool(&self) -> &'static str {
        self.request.definition.name
    }
}
