//! Puts a question to the client's user, by elicitation.
//!
//! Some clients decline without showing anything, so only a filled-in form is an answer. Otherwise the question stays
//! open for the console and the command line.

use std::collections::VecDeque;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction, InputRequest,
    InputRequiredResult,
};
use rmcp::service::RequestContext;
use serde_json::{Map, Value, json};
use surefoot_core::admin::AdminCommand;
use surefoot_core::approval::{Decision, Question};
use surefoot_core::error::Code;
use surefoot_core::receipt::Write;
use surefoot_host::{Reply, Section};
use tokio::sync::oneshot;

use crate::link::Link;
use crate::loopback::{is_token, random_token};

const FIELD: &str = "approve";
/// The first revision in which a server sends no requests.
const ROUND_TRIPS_SINCE: &str = "2026-07-28";
/// How long the call waits for the form. A later answer is still passed on.
const CALL_WAIT: Duration = Duration::from_secs(20);
/// A request that is this old waits for no form, so that the approved call still has time to act.
const LAST_WAIT_ENDS: Duration = Duration::from_secs(28);
const FORM_WAIT: Duration = Duration::from_secs(3600);
const MAX_REMEMBERED: usize = 100;

/// They are the process's, since a request with no session has a server of its own.
static ASKED: Mutex<VecDeque<String>> = Mutex::new(VecDeque::new());
static PARKED: Mutex<VecDeque<(String, Pending)>> = Mutex::new(VecDeque::new());

/// A call whose reply says that it waits for an approval.
pub struct Pending {
    pub tool: String,
    pub arguments: Map<String, Value>,
    pub reply: Reply,
    pub question: Question,
}

fn remember<T>(list: &mut VecDeque<T>, item: T) {
    list.truncate(MAX_REMEMBERED);
    list.push_front(item);
}

/// The reply's question, if this client can put it and has not been given it before.
pub fn question_in(reply: &Reply, context: &RequestContext<RoleServer>) -> Option<Question> {
    let evidence = &reply.receipt.evidence;
    let of_batch = || evidence.calls.as_ref()?.last()?.evidence.question.clone();
    let question = evidence.question.clone().or_else(of_batch)?;
    let modes = context.client_capabilities()?.elicitation?;
    // The reply is kept back meanwhile, and one that tells of a write must not be.
    let may_wait = evidence.run.is_some() || reply.receipt.writes.iter().all(Write::was_kept_back);
    let mut asked = ASKED.lock();
    let is_wanted = may_wait && (modes.form.is_some() || modes.url.is_none()) && !asked.contains(&question.id);
    is_wanted.then(|| remember(&mut asked, question.id.clone())).map(|()| question)
}

fn form(question: &Question) -> Option<ElicitRequestParams> {
    let who = question.program.as_ref().map_or("the agent".into(), |name| format!("program {name}"));
    let message = format!("May {who} do this?\n{}", question.lines().join("\n"));
    let field = json!({ "type": "boolean", "title": "Approve", "description": "Yes sends it once. No refuses it." });
    let schema = json!({ "type": "object", "properties": { FIELD: field }, "required": [FIELD] });
    serde_json::from_value(json!({ "mode": "form", "message": message, "requestedSchema": schema })).ok()
}

fn answer_in(result: &ElicitResult) -> Option<bool> {
    result.content.as_ref().filter(|_| result.action == ElicitationAction::Accept)?.get(FIELD)?.as_bool()
}

pub fn takes_round_trips(context: &RequestContext<RoleServer>) -> bool {
    context.protocol_version().is_some_and(|version| version.as_str() >= ROUND_TRIPS_SINCE)
}

/// The client makes the call again, with the answer.
pub fn park(pending: Pending) -> Result<InputRequiredResult, Box<Reply>> {
    let Some((form, state)) = form(&pending.question).zip(random_token().ok()) else {
        return Err(pending.reply.into());
    };
    remember(&mut PARKED.lock(), (state.clone(), pending));
    let request = InputRequest::Elicitation(ElicitRequest::new(form));
    Ok(InputRequiredResult::new(Some([(FIELD.to_owned(), request)].into()), Some(state)))
}

/// Only once for each state.
pub fn unpark(request: &CallToolRequestParams) -> Option<(Pending, Option<bool>)> {
    let given = request.request_state.as_deref()?;
    let mut parked = PARKED.lock();
    let index = parked.iter().position(|(state, _)| is_token(given, state))?;
    let result = request.input_responses.as_ref().and_then(|all| serde_json::from_value(all.get(FIELD)?.clone()).ok());
    Some((parked.remove(index)?.1, result.as_ref().and_then(answer_in)))
}

/// For the older revisions. `spent` is how long the request has taken so far.
pub async fn ask(
    link: &Link,
    question: &Question,
    spent: Duration,
    context: &RequestContext<RoleServer>,
) -> Option<bool> {
    let form = form(question)?;
    let peer = context.peer.clone();
    let id = question.id.clone();
    let later = link.sibling();
    let (answer, answered) = oneshot::channel();
    tokio::spawn(async move {
        let result = peer.create_elicitation_with_timeout(form, Some(FORM_WAIT)).await.ok();
        if let Err(Some(is_granted)) = answer.send(result.as_ref().and_then(answer_in)) {
            later.admin(AdminCommand::Approve { id, decision: Decision::once_if(is_granted) }).await;
        }
    });
    let wait = CALL_WAIT.min(LAST_WAIT_ENDS.saturating_sub(spent));
    context.ct.run_until_cancelled(tokio::time::timeout(wait, answered)).await?.ok()?.ok()?
}

/// What follows an answer.
pub enum AfterAnswer {
    Reply(Box<Reply>),
    /// Nothing of these arguments has been sent, so the call is made with them.
    Call(Map<String, Value>),
}

impl Pending {
    /// How many calls of a batch came before the one that waits.
    fn calls_done(&self) -> usize {
        self.reply.receipt.evidence.calls.as_ref().map_or(0, |calls| calls.len().saturating_sub(1))
    }

    pub async fn pass_on(&self, link: &Link, is_granted: bool) -> AfterAnswer {
        let told = link
            .admin(AdminCommand::Approve { id: self.question.id.clone(), decision: Decision::once_if(is_granted) })
            .await;
        if told.receipt.evidence.run.is_some() {
            return AfterAnswer::Reply(told.into());
        }
        if !self.question.is_held && self.question.program.is_none() {
            let mut arguments = self.arguments.clone();
            if let Some(Value::Array(calls)) = arguments.get_mut("calls").filter(|_| self.tool == "batch") {
                calls.drain(..self.calls_done().min(calls.len()));
            }
            return AfterAnswer::Call(arguments);
        }
        let ended = match &self.reply.receipt.id {
            Some(id) => super::tasks::ended(link, id).await,
            None => None,
        };
        let ended = ended.filter(|ended| ended.receipt.code != Some(Code::AwaitingApproval));
        AfterAnswer::Reply(Box::new(ended.unwrap_or_else(|| {
            self.reply
                .clone()
                .edit_lines(Section::SinceThen, |lines| lines.extend_from_slice(told.lines(Section::Result)))
        })))
    }

    /// Makes the reply to the rest of a batch stand for all of it.
    pub fn with_calls(&self, mut reply: Reply) -> Reply {
        let done = self.calls_done();
        if let (1.., Some(first), Some(rest)) =
            (done, &self.reply.receipt.evidence.calls, &mut reply.receipt.evidence.calls)
        {
            rest.splice(..0, first[..done].iter().cloned());
            let note = format!("- calls 1 to {done} had been carried out before the approval; this counts the rest");
            reply = reply.edit_lines(Section::Result, |lines| lines.insert(0, note));
        }
        self.with_events(reply)
    }

    /// Adds the news that only the first reply had.
    pub fn with_events(&self, reply: Reply) -> Reply {
        reply.edit_lines(Section::Events, |events| {
            for event in self.reply.lines(Section::Events) {
                if !events.contains(event) {
                    events.push(event.clone());
                }
            }
        })
    }
}
