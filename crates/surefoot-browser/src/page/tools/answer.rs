//! The calls that are under way, and what their tools answer.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use surefoot_core::encode::clip;

use super::Invocation;
use crate::cdp::json;
use crate::page::frames::Frames;
use crate::page::script::Remote;

const MAX_OUTPUT_BYTES: usize = 200_000;
const MAX_UNCLAIMED_ANSWERS: usize = 16;
const MAX_HELD_CALLS: usize = 8;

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
pub struct Calls {
    open: Vec<Open>,
    /// The page's own calls are answered here too, and ours may be before we know their ids.
    unclaimed: Vec<Responded>,
    pub(super) last_number: u64,
}

pub(super) struct Open {
    pub invocation: Invocation,
    /// The browser's name for the call.
    pub id: Option<String>,
    pub answer: Option<ToolAnswer>,
    /// What stands if no answer comes.
    pub presumed: Option<ToolAnswer>,
    /// A thrown object that the browser did not describe.
    pub thrown: Option<String>,
    /// It has outlasted the action that made it.
    pub is_held: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Responded {
    invocation_id: String,
    status: String,
    #[serde(default, deserialize_with = "bounded_output")]
    output: Value,
    #[serde(default)]
    error_text: String,
    #[serde(default)]
    exception: Remote,
}

/// From our own implementation. Mirrors `Answer` in the page script.
#[derive(Deserialize)]
pub(super) struct Answer {
    status: String,
    text: String,
}

impl Calls {
    /// A tab has one action at a time, so any call that is not held is over.
    pub(super) fn open(&mut self, invocation: Invocation) {
        self.open.retain(|open| open.is_held && open.invocation.tool.full_name != invocation.tool.full_name);
        self.open.drain(..self.open.len().saturating_sub(MAX_HELD_CALLS));
        self.open.push(Open { invocation, id: None, answer: None, presumed: None, thrown: None, is_held: false });
    }

    pub(super) fn get(&mut self, number: u64) -> Option<&mut Open> {
        self.open.iter_mut().find(|open| open.invocation.number == number)
    }

    pub(super) fn close(&mut self, number: u64) -> Option<Open> {
        self.open.extract_if(.., |open| open.invocation.number == number).next()
    }

    pub(super) fn held(&self) -> impl Iterator<Item = &Open> {
        self.open.iter().filter(|open| open.is_held)
    }

    pub(super) fn name(&mut self, number: u64, id: String, frames: &Frames) -> Option<()> {
        self.get(number)?.id = Some(id.clone());
        let index = self.unclaimed.iter().position(|responded| responded.invocation_id == id)?;
        let responded = self.unclaimed.remove(index);
        self.responded(responded, frames);
        Some(())
    }

    pub(super) fn responded(&mut self, responded: Responded, frames: &Frames) {
        match self.open.iter_mut().find(|open| open.id.as_ref() == Some(&responded.invocation_id)) {
            // A tool that returns and navigates is answered twice, and the first answer is its result.
            Some(Open { answer: Some(_), .. }) => {}
            Some(open) => {
                let exception = &responded.exception;
                let is_plain = exception.description.as_deref() == Some("Object");
                open.thrown = exception.object_id.clone().filter(|_| is_plain);
                open.answer = Some(responded.into_answer(open.invocation.has_lost_document(frames)));
            }
            None => {
                self.unclaimed.drain(..self.unclaimed.len().saturating_sub(MAX_UNCLAIMED_ANSWERS));
                self.unclaimed.push(responded);
            }
        }
    }
}

impl Responded {
    fn into_answer(self, has_navigated: bool) -> ToolAnswer {
        let said = bounded(&self.error_text);
        match self.status.as_str() {
            "Completed" if has_navigated && self.output.is_array() => ToolAnswer::Navigated(self.output),
            "Completed" => ToolAnswer::Completed(self.output),
            "Canceled" => ToolAnswer::Cancelled(said),
            // Chromium has only words for its errors, and these two come after the work was done.
            _ if said.starts_with("The site has a programming error") => ToolAnswer::Submitted,
            _ if said.starts_with("Cannot return tool results after") => ToolAnswer::Navigated(Value::Null),
            _ if said.starts_with("Input contains a parameter") || said.starts_with("Invalid value") => {
                ToolAnswer::Unfit(said)
            }
            _ => match said.strip_prefix("Form validation failed: ") {
                Some(fields) => ToolAnswer::Invalid(fields.replace(".. ", ". ").trim().to_owned()),
                None => ToolAnswer::Threw(self.exception.message().map_or(said, |message| bounded(&message))),
            },
        }
    }
}

impl From<Answer> for ToolAnswer {
    fn from(Answer { status, text }: Answer) -> Self {
        match status.as_str() {
            "completed" => Self::Completed(output(&text)),
            "submitted" => Self::Submitted,
            "unfit" => Self::Unfit(text),
            "invalid" => Self::Invalid(text),
            "cancelled" => Self::Cancelled(text),
            _ => Self::Threw(text),
        }
    }
}

fn bounded(text: &str) -> String {
    clip(text, MAX_OUTPUT_BYTES).into_owned()
}

pub(super) fn output(text: &str) -> Value {
    let value = (text.len() <= MAX_OUTPUT_BYTES).then(|| json::decode(text).ok()).flatten();
    value.unwrap_or_else(|| bounded(text).into())
}

fn bounded_output<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
    let text = <&RawValue>::deserialize(deserializer)?.get();
    // The start of a long string is still a string.
    let long_string = text.strip_prefix('"').filter(|_| text.len() > MAX_OUTPUT_BYTES).and_then(|_| {
        let starts = (0..7).filter_map(|less| text.get(..MAX_OUTPUT_BYTES - less));
        starts.map(|start| json::decode(&format!("{start}…\""))).find_map(Result::ok)
    });
    Ok(long_string.unwrap_or_else(|| output(text)))
}
