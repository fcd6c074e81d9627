//! Which frame offers which tools.

use std::collections::{HashMap, VecDeque};

use serde_json::value::RawValue;
use surefoot_core::encode::clip;

use super::PageTool;
use crate::cdp::json;
use crate::cdp::webmcp::{Annotations, AnnouncedTool};
use crate::model::frames::FrameTree;
use crate::script::{ListedTool, ToolListing};
use crate::{ToolForm, ToolHints, ToolRejection, ToolSource};

/// These two are for each document, so that an advert cannot crowd out the page around it.
const MAX_TOOLS: usize = 2000;
const MAX_DOCUMENT_SCHEMA_BYTES: usize = 2 << 20;
const MAX_SCHEMA_BYTES: usize = 100_000;
const MAX_DESCRIPTION_BYTES: usize = 2000;
const MAX_DOCUMENTS: usize = 64;

#[derive(Default)]
pub struct Registry {
    /// Frames that have left stay for a while: they can return from the back/forward cache, with no word of their tools.
    documents: VecDeque<Document>,
    /// Whether the browser has WebMCP, which only a secure page can tell.
    is_native: Option<bool>,
}

/// The present document of one frame.
#[derive(Default)]
struct Document {
    frame: String,
    /// Each with the size of its schema.
    tools: Vec<(PageTool, usize)>,
    /// Follows the `@` in its tools' full names. It is chosen once.
    label: Option<String>,
    /// As the document itself has it. The frame's is that of its address, even in a sandbox.
    origin: Option<String>,
    /// It has been asked since its tools last changed.
    is_known: bool,
    /// Of the listing that the polyfill last gave.
    version: Option<u64>,
    /// By the permissions policy, where the browser does not apply that.
    is_allowed: Option<bool>,
}

impl Registry {
    pub fn is_native(&self) -> bool {
        self.is_native == Some(true)
    }

    pub fn list(&mut self, frames: &FrameTree, is_wanted: impl Fn(&PageTool) -> bool) -> Vec<PageTool> {
        self.label_frames(frames);
        let top_origin = &frames.main().origin;
        let mut present: Vec<&Document> = self.documents.iter().filter(|each| each.offers_tools(frames)).collect();
        present.sort_by_key(|document| !frames.is_main(&document.frame));
        let mut all = Vec::new();
        for document in present {
            let is_top = frames.is_main(&document.frame);
            let origin = if is_top { top_origin.clone() } else { self.origin_of(&document.frame, frames) };
            all.extend(document.tools().filter(|tool| is_wanted(tool)).map(|tool| PageTool {
                full_name: document.label.as_ref().map_or(tool.name.clone(), |label| format!("{}@{label}", tool.name)),
                is_third_party: !is_top && (origin != *top_origin || origin == "null"),
                origin: origin.clone(),
                ..tool.clone()
            }));
        }
        all
    }

    pub fn origin_of(&self, id: &str, frames: &FrameTree) -> String {
        match (self.get(id).and_then(|document| document.origin.clone()), frames.get(id)) {
            (Some(origin), _) => origin,
            (None, Some(frame)) if frame.url.starts_with("http") => frame.origin.clone(),
            (None, _) => "null".into(),
        }
    }

    pub fn forget_document(&mut self, frame: &str) {
        self.documents.retain(|document| document.frame != frame);
    }

    pub fn add_announced(&mut self, tools: Vec<AnnouncedTool>, frames: &FrameTree) {
        self.is_native.get_or_insert(true);
        for mut tool in tools {
            let Some(document) = self.get_or_add(&tool.frame_id, frames) else { continue };
            let schema = tool.input_schema.take();
            document.add(tool.into(), schema.as_deref().map(RawValue::get));
            document.is_known = false;
        }
    }

    pub fn remove_announced(&mut self, tools: &[AnnouncedTool], frames: &FrameTree) {
        self.is_native.get_or_insert(true);
        for tool in tools {
            if let Some(document) = self.get_or_add(&tool.frame_id, frames) {
                document.remove(&tool.name);
            }
        }
    }

    /// Whether a frame's document may know something that we do not.
    pub fn needs_asking(&self, frame: &str) -> bool {
        let document = self.get(frame);
        match self.is_native {
            Some(true) => document.is_some_and(|document| !document.is_known),
            Some(false) => true,
            None => document.is_none_or(|document| !document.is_known),
        }
    }

    /// Gives the version of the listing that we have. `None` if there is no room for the document.
    pub fn begin_asking(&mut self, frame: &str, frames: &FrameTree) -> Option<Option<u64>> {
        let document = self.get_or_add(frame, frames)?;
        // Before the answer, so that a tool which is added meanwhile marks the document as unknown again.
        document.is_known = true;
        Some(document.version)
    }

    /// `None` if there is no room for the document.
    pub fn take_listing(
        &mut self,
        frame: &str,
        origin: String,
        is_native: Option<bool>,
        listing: ToolListing,
        frames: &FrameTree,
    ) -> Option<()> {
        // An origin trial gives WebMCP to one page and not to the next, so once a page has lacked it, that stands.
        if self.is_native != Some(false) {
            self.is_native = is_native.or(self.is_native);
        }
        let document = self.get_or_add(frame, frames)?;
        document.origin = Some(origin);
        match (is_native, listing.tools) {
            (Some(true), Some(listed)) => document.add_notes(listed),
            (Some(false), Some(listed)) => document.replace_with_polyfilled(listed, listing.version),
            _ => {}
        }
        Some(())
    }

    /// Whether a document has tools that the permissions policy has not been found to allow.
    pub fn awaits_policy(&self, frame: &str) -> bool {
        self.get(frame).is_some_and(|document| !document.tools.is_empty() && document.is_allowed == Some(false))
    }

    /// Gives the registrations that a browser with WebMCP would have rejected.
    pub fn set_allowed(&mut self, frame: &str, is_allowed: bool, frames: &FrameTree) -> Option<Vec<ToolRejection>> {
        let origin = self.origin_of(frame, frames);
        let document = self.get_or_add(frame, frames)?;
        document.is_allowed = Some(is_allowed);
        let rejected = document.tools().filter(|tool| !is_allowed && tool.form.is_none()).map(|tool| ToolRejection {
            tool: tool.name.clone(),
            error: "NotAllowedError".into(),
            message: "The permissions policy does not allow \"tools\" in this document.".into(),
            source: tool.source.clone(),
            origin: origin.clone(),
        });
        Some(rejected.collect())
    }

    fn get(&self, frame: &str) -> Option<&Document> {
        self.documents.iter().find(|document| document.frame == frame)
    }

    /// `None` if too many frames have one already.
    fn get_or_add(&mut self, frame: &str, frames: &FrameTree) -> Option<&mut Document> {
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

    fn label_frames(&mut self, frames: &FrameTree) {
        let needs_label =
            |each: &Document| each.label.is_none() && !frames.is_main(&each.frame) && each.offers_tools(frames);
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
    fn offers_tools(&self, frames: &FrameTree) -> bool {
        let is_live = frames.get(&self.frame).is_some_and(|frame| frame.session.is_some());
        !self.tools.is_empty() && self.is_allowed != Some(false) && is_live
    }

    fn tools(&self) -> impl Iterator<Item = &PageTool> {
        self.tools.iter().map(|(tool, _)| tool)
    }

    /// Adds what the browser's events leave out of a script tool.
    fn add_notes(&mut self, listed: Vec<ListedTool>) {
        let mut notes: HashMap<String, ListedTool> = listed.into_iter().map(|each| (each.name.clone(), each)).collect();
        for (tool, _) in self.tools.iter_mut().filter(|(tool, _)| tool.form.is_none()) {
            let Some(ListedTool { hints, is_legacy, source, .. }) = notes.remove(&tool.name) else { continue };
            tool.is_legacy = is_legacy.unwrap_or_default();
            // The browser gives only the top of the stack, which is our own wrapper.
            tool.source = tool.source.take().or(source);
            // A hint that the page gave, and that the browser does not have as true, was given as false.
            let merge = |browsers: Option<bool>, pages: Option<bool>| browsers.or(pages.map(|_| false));
            let hints = hints.unwrap_or_default();
            tool.hints = ToolHints {
                read_only: merge(tool.hints.read_only, hints.read_only),
                untrusted_content: merge(tool.hints.untrusted_content, hints.untrusted_content),
                consequential: merge(tool.hints.consequential, hints.consequential),
            };
        }
    }

    fn replace_with_polyfilled(&mut self, listed: Vec<ListedTool>, version: Option<u64>) {
        self.tools.clear();
        self.version = version;
        // Until the policy has been read.
        self.is_allowed.get_or_insert(false);
        for ListedTool { name, description, schema, hints, form, source, is_legacy } in listed {
            let tool = PageTool {
                name,
                description: description.unwrap_or_default(),
                hints: hints.unwrap_or_default(),
                form,
                source,
                is_legacy: is_legacy.unwrap_or_default(),
                is_polyfilled: true,
                ..PageTool::default()
            };
            self.add(tool, schema.as_deref());
        }
    }

    fn remove(&mut self, name: &str) {
        self.tools.retain(|(tool, _)| tool.name != name);
    }

    fn add(&mut self, mut tool: PageTool, schema: Option<&str>) {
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

impl From<AnnouncedTool> for PageTool {
    fn from(announced: AnnouncedTool) -> Self {
        let Annotations { read_only, untrusted_content, consequential, autosubmit } = announced.annotations;
        let from_one = |number: i64| u32::try_from(number.saturating_add(1)).unwrap_or_default();
        // Our own script is on top of the stack, and has no address.
        let caller = announced.stack_trace.call_frames.into_iter().find(|frame| !frame.url.is_empty());
        Self {
            name: announced.name,
            description: announced.description,
            // Only the page's listing tells a hint that is false from one that is missing.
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
