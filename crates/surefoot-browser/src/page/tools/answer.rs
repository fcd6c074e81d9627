//! The calls of tools that are under way, and what their tools answer.

use serde_json::Value;
use surefoot_core::encode::clip;

use super::Invocation;
use crate::cdp::json;
use crate::cdp::webmcp::{ToolEnding, ToolResponse};
use crate::model::frames::FrameTree;
use crate::script::{PolyfillAnswer, PolyfillStatus};

const MAX_OUTPUT_BYTES: usize = 200_000;
const MAX_UNCLAIMED_ANSWERS: usize = 16;
const MAX_WAITING_CALLS: usize = 8;
/// The longest escape in a JSON string, `\uXXXX`, and one more.
const MAX_ESCAPE_BYTES: usize = 7;

/// How a call ended. The texts are the page's.
#[derive(Debug, Clone, PartialEq)]
pub enum ToolAnswer {
    /// Output that is too large or deep for a value comes as the start of its text.
    Completed(Value),
    /// It led to another document, and this is that one's JSON-LD.
    Navigated(Value),
    /// Its form was submitted, and the page gave no result.
    Submitted,
    Threw(String),
    /// It never ran: the tool had gone, or its form takes no such input.
    Unfit(String),
    /// The browser's validation stopped its form.
    Invalid(String),
    Cancelled(String),
    /// Its document went away first.
    Lost,
}

#[derive(Default)]
pub(super) struct OpenCalls {
    open: Vec<OpenCall>,
    /// The page's own calls are answered here too, and ours may be before we know their ids.
    unclaimed: Vec<BrowserAnswer>,
    last_number: u64,
}

pub(super) struct OpenCall {
    pub invocation: Invocation,
    /// The browser's id for the call.
    pub id: Option<String>,
    pub answer: Option<ToolAnswer>,
    /// What stands if no answer comes.
    pub presumed: Option<ToolAnswer>,
    pub reason: Option<ReasonSource>,
    /// It has outlasted the action that made it.
    pub is_waiting: bool,
}

/// Where to find a better reason than the browser gave for a tool that threw.
pub(super) enum ReasonSource {
    /// Our script in the page noted why the form's response was rejected.
    FormRejection,
    /// The id of the thrown object.
    Object(String),
}

struct BrowserAnswer {
    id: String,
    answer: ToolAnswer,
    reason: Option<ReasonSource>,
}

impl OpenCalls {
    pub fn next_number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    /// A tab has one action at a time, so any earlier call that is not waiting is over.
    pub fn open(&mut self, invocation: Invocation) {
        self.open.retain(|call| call.is_waiting && call.invocation.tool.full_name != invocation.tool.full_name);
        self.open.drain(..self.open.len().saturating_sub(MAX_WAITING_CALLS));
        self.open.push(OpenCall {
            invocation,
            id: None,
            answer: None,
            presumed: None,
            reason: None,
            is_waiting: false,
        });
    }

    pub fn get(&self, number: u64) -> Option<&OpenCall> {
        self.open.iter().find(|call| call.invocation.number == number)
    }

    pub fn get_mut(&mut self, number: u64) -> Option<&mut OpenCall> {
        self.open.iter_mut().find(|call| call.invocation.number == number)
    }

    pub fn close(&mut self, number: u64) -> Option<OpenCall> {
        self.open.extract_if(.., |call| call.invocation.number == number).next()
    }

    pub fn waiting(&self) -> Vec<Invocation> {
        let waiting = self.open.iter().filter(|call| call.is_waiting && call.answer.is_none());
        waiting.map(|call| call.invocation.clone()).collect()
    }

    pub fn take_late_answers(&mut self) -> Vec<(Invocation, ToolAnswer)> {
        let answered = self.open.extract_if(.., |call| call.is_waiting && call.answer.is_some());
        answered.filter_map(|call| Some((call.invocation, call.answer?))).collect()
    }

    pub fn set_id(&mut self, number: u64, id: String, frames: &FrameTree) {
        let Some(call) = self.get_mut(number) else { return };
        call.id = Some(id.clone());
        if let Some(index) = self.unclaimed.iter().position(|answer| answer.id == id) {
            let answer = self.unclaimed.remove(index);
            self.claim(answer, frames);
        }
    }

    pub fn responded(&mut self, response: ToolResponse, frames: &FrameTree) {
        self.claim(response.into(), frames);
    }

    fn claim(&mut self, given: BrowserAnswer, frames: &FrameTree) {
        match self.open.iter_mut().find(|call| call.id.as_ref() == Some(&given.id)) {
            // A tool that returns and navigates is answered twice, and the first answer is its result.
            Some(OpenCall { answer: Some(_), .. }) => {}
            Some(call) => {
                call.reason = given.reason;
                call.answer = Some(match given.answer {
                    ToolAnswer::Completed(linked) if linked.is_array() && call.invocation.has_lost_document(frames) => {
                        ToolAnswer::Navigated(linked)
                    }
                    answer => answer,
                });
            }
            None => {
                self.unclaimed.drain(..self.unclaimed.len().saturating_sub(MAX_UNCLAIMED_ANSWERS));
                self.unclaimed.push(given);
            }
        }
    }
}

impl From<ToolResponse> for BrowserAnswer {
    fn from(ToolResponse { invocation: id, ending }: ToolResponse) -> Self {
        let (answer, reason) = match ending {
            ToolEnding::Completed(json) => {
                (ToolAnswer::Completed(long_string(&json).unwrap_or_else(|| output(&json))), None)
            }
            ToolEnding::Cancelled(text) => (ToolAnswer::Cancelled(bounded(&text)), None),
            ToolEnding::SubmittedWithoutResult => (ToolAnswer::Submitted, None),
            ToolEnding::LeftOrigin => (ToolAnswer::Navigated(Value::Null), None),
            ToolEnding::BadInput(text) => (ToolAnswer::Unfit(bounded(&text)), None),
            ToolEnding::InvalidForm(text) => (ToolAnswer::Invalid(bounded(&text)), None),
            ToolEnding::ResponseRejected(text) => {
                (ToolAnswer::Threw(bounded(&text)), Some(ReasonSource::FormRejection))
            }
            ToolEnding::Threw { message, object } => {
                (ToolAnswer::Threw(bounded(&message)), object.map(ReasonSource::Object))
            }
        };
        Self { id, answer, reason }
    }
}

impl From<PolyfillAnswer> for ToolAnswer {
    fn from(PolyfillAnswer { status, text }: PolyfillAnswer) -> Self {
        match status {
            PolyfillStatus::Completed => Self::Completed(output(&text)),
            PolyfillStatus::Submitted => Self::Submitted,
            PolyfillStatus::Unfit => Self::Unfit(text),
            PolyfillStatus::Invalid => Self::Invalid(text),
            PolyfillStatus::Cancelled => Self::Cancelled(text),
            PolyfillStatus::Threw => Self::Threw(text),
        }
    }
}

fn bounded(text: &str) -> String {
    clip(text, MAX_OUTPUT_BYTES).into_owned()
}

/// The value of a JSON text, or else the start of the text itself.
pub(super) fn output(text: &str) -> Value {
    let value = (text.len() <= MAX_OUTPUT_BYTES).then(|| json::decode(text).ok()).flatten();
    value.unwrap_or_else(|| bounded(text).into())
}

/// The start of a JSON string that is too long, as a string. The cut is moved back until it splits no escape.
fn long_string(json: &str) -> Option<Value> {
    if !json.starts_with('"') || json.len() <= MAX_OUTPUT_BYTES {
        return None;
    }
    let mut starts = (0..MAX_ESCAPE_BYTES).filter_map(|less| json.get(..MAX_OUTPUT_BYTES - less));
    starts.find_map(|start| json::decode(&format!("{start}…\"")).ok())
}
