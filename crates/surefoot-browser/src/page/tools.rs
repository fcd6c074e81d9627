//! The tools that a page registers through WebMCP, and their answers.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use surefoot_core::encode::clip;

use super::script::Remote;
use super::{Page, State};
use crate::cdp::{Event, json};

const MAX_TOOLS: usize = 2000;
const MAX_DESCRIPTION_BYTES: usize = 2000;
const MAX_SCHEMA_BYTES: usize = 100_000;
const MAX_OUTPUT_BYTES: usize = 200_000;
const MAX_UNCLAIMED_ANSWERS: usize = 16;

#[derive(Debug, Clone, PartialEq)]
pub struct PageTool {
    pub name: String,
    pub description: String,
    /// `Null` if it has none, or one that is too large or deep to use.
    pub schema: Value,
    pub origin: String,
    pub(crate) frame: String,
}

#[derive(Debug, Clone)]
pub enum ToolAnswer {
    /// Output that is too large or deep for a value comes as the start of its text.
    Completed(Value),
    Failed(String),
    Cancelled,
}

#[derive(Default)]
pub struct Tools {
    /// Each with the generation of the document that registered it: no event says when they go with it.
    registered: Vec<(u64, PageTool)>,
    answers: Vec<(String, ToolAnswer)>,
}

#[derive(Deserialize)]
struct Listed {
    tools: Vec<Announced>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Announced {
    name: String,
    frame_id: String,
    #[serde(default)]
    description: String,
    input_schema: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Responded {
    invocation_id: String,
    status: String,
    output: Option<Box<RawValue>>,
    #[serde(default)]
    error_text: String,
    #[serde(default)]
    exception: Remote,
}

impl Page {
    /// The top document's tools, in the order of their registration.
    pub fn tools(&self) -> Vec<PageTool> {
        let state = self.state.lock();
        let is_current = |(generation, tool): &&(u64, PageTool)| {
            tool.frame == self.target && *generation == state.frames.main().generation
        };
        state.tools.registered.iter().filter(is_current).map(|(_, tool)| tool.clone()).collect()
    }
}

impl PageTool {
    /// Whether calling either would mean the same to the agent.
    pub fn is_defined_as(&self, other: &Self) -> bool {
        (&self.name, &self.description, &self.schema, &self.origin)
            == (&other.name, &other.description, &other.schema, &other.origin)
    }
}

impl Tools {
    /// A tool that navigates answers twice, and the first answer is its result.
    pub fn take_answer(&mut self, invocation: &str) -> Option<ToolAnswer> {
        let index = self.answers.iter().position(|(id, _)| id == invocation)?;
        Some(self.answers.remove(index).1)
    }
}

impl State {
    pub(super) fn tool_event(&mut self, name: &str, event: &Event) -> Option<()> {
        let Self { tools, frames, .. } = self;
        if name == "toolResponded" {
            let responded: Responded = event.params()?;
            tools.answers.drain(..tools.answers.len().saturating_sub(MAX_UNCLAIMED_ANSWERS));
            tools.answers.push((responded.invocation_id.clone(), answer(responded)));
            return Some(());
        }
        if name != "toolsAdded" && name != "toolsRemoved" {
            return None;
        }
        for announced in event.params::<Listed>()?.tools {
            tools.registered.retain(|(generation, tool)| {
                let is_replaced = tool.name == announced.name && tool.frame == announced.frame_id;
                !is_replaced && frames.get(&tool.frame).is_some_and(|frame| frame.generation == *generation)
            });
            if let Some(frame) =
                frames.get(&announced.frame_id).filter(|_| name == "toolsAdded" && tools.registered.len() < MAX_TOOLS)
            {
                let schema = announced.input_schema.filter(|schema| schema.get().len() <= MAX_SCHEMA_BYTES);
                let tool = PageTool {
                    name: announced.name,
                    description: clip(&announced.description, MAX_DESCRIPTION_BYTES).into_owned(),
                    schema: schema.and_then(|schema| json::decode(schema.get()).ok()).unwrap_or_default(),
                    origin: frame.origin.clone(),
                    frame: announced.frame_id,
                };
                tools.registered.push((frame.generation, tool));
            }
        }
        Some(())
    }
}

fn answer(responded: Responded) -> ToolAnswer {
    match responded.status.as_str() {
        "Completed" => {
            let text = responded.output.as_deref().map_or("null", RawValue::get);
            let value = (text.len() <= MAX_OUTPUT_BYTES).then(|| json::decode(text).ok()).flatten();
            ToolAnswer::Completed(
                value.unwrap_or_else(|| clip(text.trim_start_matches('"'), MAX_OUTPUT_BYTES).into_owned().into()),
            )
        }
        "Canceled" => ToolAnswer::Cancelled,
        _ => ToolAnswer::Failed(
            clip(&responded.exception.message().unwrap_or(responded.error_text), MAX_OUTPUT_BYTES).into_owned(),
        ),
    }
}
