//! Which frame offers which tools, kept from the browser's events.

use std::collections::VecDeque;

use serde::Deserialize;
use serde_json::value::RawValue;
use surefoot_core::encode::clip;

use super::answer::Calls;
use super::policy::Headers;
use super::{PageTool, ToolForm, ToolHints, ToolSource};
use crate::cdp::{Event, json};
use crate::page::frames::{Frame, Frames};
use crate::page::{Page, State};

/// These two are for each document, so that an advert cannot crowd out the page around it.
const MAX_TOOLS: usize = 2000;
const MAX_DOCUMENT_SCHEMA_BYTES: usize = 2 << 20;
const MAX_SCHEMA_BYTES: usize = 100_000;
const MAX_DESCRIPTION_BYTES: usize = 2000;
const MAX_DOCUMENTS: usize = 64;

#[derive(Default)]
pub struct Tools {
    /// Frames that have left stay for a while: they can return from the back/forward cache, with no word of their tools.
    documents: VecDeque<Document>,
    /// Whether the browser has WebMCP, which only a secure page can tell.
    pub(super) is_native: Option<bool>,
    pub(super) headers: Headers,
    pub(super) calls: Calls,
}

/// The present document of one frame.
#[derive(Default)]
pub(super) struct Document {
    pub frame: String,
    /// Each with the size of its schema.
    tools: Vec<(PageTool, usize)>,
    /// Follows the `@` in its tools' full names. It is chosen once.
    label: Option<String>,
    /// As the document itself has it. The frame's is that of its address, even in a sandbox.
    pub origin: Option<String>,
    /// It has been asked since its tools last changed.
    pub is_known: bool,
    /// Of the listing that our own implementation last gave.
    pub version: Option<u64>,
    /// By the permissions policy, where the browser does not apply that.
    pub is_allowed: Option<bool>,
}

#[derive(Deserialize)]
struct Announcement {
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
    #[serde(default)]
    annotations: Annotations,
    backend_node_id: Option<u64>,
    #[serde(default)]
    stack_trace: Stack,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Annotations {
    read_only: bool,
    untrusted_content: bool,
    consequential: bool,
    autosubmit: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stack {
    call_frames: Vec<StackFrame>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StackFrame {
    url: String,
    line_number: i64,
    column_number: i64,
}

impl Page {
    /// Every frame's tools as of the last look or [`Page::refresh_tools`]: the top document's first, in the order of
    /// their registration.
    pub fn tools(&self) -> Vec<PageTool> {
        self.tools_where(|_| true)
    }

    /// The tools that have this name in their own frames.
    pub fn tools_named(&self, name: &str) -> Vec<PageTool> {
        self.tools_where(|tool| tool.name == name)
    }

    fn tools_where(&self, is_wanted: impl Fn(&PageTool) -> bool) -> Vec<PageTool> {
        let mut state = self.state.lock();
        let State { tools, frames, .. } = &mut *state;
        tools.label_frames(frames, &self.target);
        let top_origin = &frames.main().origin;
        let mut present: Vec<&Document> = tools.documents.iter().filter(|each| each.offers_tools(frames)).collect();
        present.sort_by_key(|document| document.frame != self.target);
        let mut all = Vec::new();
        for document in present {
            let is_top = document.frame == self.target;
            let origin = if is_top { top_origin.clone() } else { tools.origin_of(&document.frame, frames) };
            all.extend(document.tools.iter().filter(|(tool, _)| is_wanted(tool)).map(|(tool, _)| PageTool {
                full_name: document.label.as_ref().map_or(tool.name.clone(), |label| format!("{}@{label}", tool.name)),
                is_third_party: !is_top && (origin != *top_origin || origin == "null"),
                origin: origin.clone(),
                ..tool.clone()
            }));
        }
        all
    }
}

impl Tools {
    /// No event says that a document's tools have gone with it.
    pub fn forget_document(&mut self, frame: &str) {
        self.documents.retain(|document| document.frame != frame);
    }

    pub(super) fn get(&self, frame: &str) -> Option<&Document> {
        self.documents.iter().find(|document| document.frame == frame)
    }

    /// `None` if too many frames have one already.
    pub(super) fn document(&mut self, frame: &str, frames: &Frames) -> Option<&mut Document> {
        if self.get(frame).is_none() {
            if self.documents.len() >= MAX_DOCUMENTS {
                let has_left = |document: &Document| frames.get(&document.frame).is_none();
                let is_top = frames.get(frame).is_some_and(|frame| frame.parent.is_none());
                let spare = self.documents.iter().position(has_left);
                let spare = spare.or_else(|| self.documents.iter().position(|document| document.tools.is_empty()));
                self.documents.remove(spare.or(is_top.then_some(0))?);
            }
            self.documents.push_back(Document { frame: frame.to_owned(), ..Document::default() });
        }
        self.documents.iter_mut().find(|document| document.frame == frame)
    }

    pub(super) fn origin_of(&self, id: &str, frames: &Frames) -> String {
        match (self.get(id).and_then(|document| document.origin.clone()), frames.get(id)) {
            (Some(origin), _) => origin,
            (None, Some(frame)) if frame.url.starts_with("http") => frame.origin.clone(),
            (None, _) => "null".into(),
        }
    }

    fn label_frames(&mut self, frames: &Frames, top: &str) {
        let needs_label = |each: &Document| each.label.is_none() && each.frame != top && each.offers_tools(frames);
        while let Some(index) = self.documents.iter().position(needs_label) {
            let origin = self.origin_of(&self.documents[index].frame, frames);
            let host =
                origin.split_once("://").map(|(_, host)| host).filter(|host| !host.is_empty()).unwrap_or("frame");
            let is_taken = |label: &String| {
                self.documents
                    .iter()
                    .any(|each| each.label.as_ref() == Some(label) && frames.get(&each.frame).is_some())
            };
            let mut labels = std::iter::once(host.to_owned()).chain((2..).map(|number| format!("{host}#{number}")));
            let label = labels.find(|label| !is_taken(label));
            self.documents[index].label = label;
        }
    }
}

impl Document {
    fn offers_tools(&self, frames: &Frames) -> bool {
        let is_live = |frame: &Frame| frame.session.is_some();
        self.has_tools() && self.is_allowed != Some(false) && frames.get(&self.frame).is_some_and(is_live)
    }

    pub fn has_tools(&self) -> bool {
        !self.tools.is_empty()
    }

    pub fn tools_mut(&mut self) -> impl Iterator<Item = &mut PageTool> {
        self.tools.iter_mut().map(|(tool, _)| tool)
    }

    pub fn clear(&mut self) {
        self.tools.clear();
    }

    fn remove(&mut self, name: &str) {
        self.tools.retain(|(tool, _)| tool.name != name);
    }

    pub fn add(&mut self, mut tool: PageTool, schema: Option<&str>) {
        self.remove(&tool.name);
        let is_name = (1..=128).contains(&tool.name.len())
            && tool.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
        if !is_name || self.tools.len() >= MAX_TOOLS {
            return;
        }
        let room = MAX_DOCUMENT_SCHEMA_BYTES.saturating_sub(self.tools.iter().map(|(_, bytes)| bytes).sum());
        let kept = schema.filter(|schema| schema.len() <= MAX_SCHEMA_BYTES.min(room));
        let decoded = kept.and_then(|schema| json::decode(schema).ok());
        tool.has_lost_schema = schema.is_some() && decoded.is_none();
        tool.schema = decoded.unwrap_or_default();
        tool.description = clip(&tool.description, MAX_DESCRIPTION_BYTES).into_owned();
        tool.frame.clone_from(&self.frame);
        self.tools.push((tool, kept.map_or(0, str::len)));
    }
}

impl State {
    /// Sees each of the tab's events before anything else does.
    pub(in crate::page) fn note_for_tools(&mut self, event: &Event) -> Option<()> {
        #[derive(Deserialize)]
        struct Navigated {
            frame: Committed,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Committed {
            id: String,
            loader_id: String,
        }
        match event.method {
            "Page.frameNavigated" => {
                let Committed { id, loader_id } = event.params::<Navigated>()?.frame;
                self.tools.forget_document(&id);
                self.tools.headers.committed(&id, &loader_id);
            }
            "Network.responseReceived" if self.tools.is_native != Some(true) => self.tools.headers.received(event)?,
            _ => {}
        }
        Some(())
    }

    pub(in crate::page) fn tool_event(&mut self, name: &str, event: &Event) -> Option<()> {
        let Self { tools, frames, .. } = self;
        match name {
            "toolResponded" => tools.calls.responded(event.params()?, frames),
            "toolsAdded" | "toolsRemoved" => {
                tools.is_native.get_or_insert(true);
                for mut announced in event.params::<Announcement>()?.tools {
                    let Some(document) = tools.document(&announced.frame_id, frames) else { continue };
                    if name == "toolsRemoved" {
                        document.remove(&announced.name);
                    } else {
                        let schema = announced.input_schema.take();
                        document.add(announced.into(), schema.as_deref().map(RawValue::get));
                        document.is_known = false;
                    }
                }
            }
            _ => {}
        }
        Some(())
    }
}

impl From<Announced> for PageTool {
    fn from(announced: Announced) -> Self {
        let Annotations { read_only, untrusted_content, consequential, autosubmit } = announced.annotations;
        let from_one = |number: i64| u32::try_from(number.saturating_add(1)).unwrap_or_default();
        // Our own script is on top of the stack, and has no address.
        let caller = announced.stack_trace.call_frames.into_iter().find(|frame| !frame.url.is_empty());
        Self {
            name: announced.name,
            description: announced.description,
            // The browser spells a missing hint as false. The page's listing tells the two apart.
            hints: ToolHints {
                read_only: read_only.then_some(true),
                untrusted_content: untrusted_content.then_some(true),
                consequential: consequential.then_some(true),
            },
            form: announced.backend_node_id.map(|_| ToolForm { autosubmits: autosubmit }),
            source: caller.filter(|_| announced.backend_node_id.is_none()).map(|caller| ToolSource {
                url: clip(&caller.url, 2000).into_owned(),
                line: from_one(caller.line_number),
                column: from_one(caller.column_number),
            }),
            node: announced.backend_node_id,
            ..Self::default()
        }
    }
}
