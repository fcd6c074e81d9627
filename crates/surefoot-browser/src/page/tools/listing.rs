//! Keeps a tab's list of tools current: from the browser's events, and by asking documents for what no event tells.

use std::sync::Arc;

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::time::timeout;

use super::policy::PolicyHeaders;
use super::registry::Registry;
use super::{PageTool, ToolCalls};
use crate::cdp::json;
use crate::cdp::webmcp::AnnouncedTool;
use crate::model::frames::FrameTree;
use crate::model::network::{NetworkEvent, Progress, Resource};
use crate::page::World;
use crate::page::liveness::FRAME_TIMEOUT;
use crate::page::scripts::Scripts;
use crate::script::{ToolListing, methods};
use crate::{Error, Result, ToolRejection};

const MAX_FRAMES: usize = 50;
const MAX_FRAME_DEPTH: usize = 10;
const MAX_REJECTIONS: usize = 100;

pub struct Tools {
    scripts: Arc<Scripts>,
    calls: Arc<ToolCalls>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    registry: Registry,
    headers: PolicyHeaders,
}

impl Tools {
    pub(in crate::page) fn new(scripts: &Arc<Scripts>, calls: &Arc<ToolCalls>) -> Self {
        Self { scripts: Arc::clone(scripts), calls: Arc::clone(calls), state: Mutex::default() }
    }

    /// Every frame's tools as of the last snapshot or [`Tools::refresh`]: the top document's first, in the order of
    /// their registration.
    pub fn list(&self) -> Vec<PageTool> {
        self.with_registry(|registry, frames| registry.list(frames, |_| true))
    }

    /// The tools that have this name in their own frames.
    pub fn named(&self, name: &str) -> Vec<PageTool> {
        self.with_registry(|registry, frames| registry.list(frames, |tool| tool.name == name))
    }

    /// Brings the list up to date. With WebMCP in the browser, it asks nothing unless tools have been added.
    pub async fn refresh(&self) {
        self.ask_frames(Registry::needs_asking).await;
    }

    /// Also makes sure that no event is still on its way, at the price of a round trip to each frame.
    pub async fn refresh_all(&self) {
        self.ask_frames(|_, _| true).await;
    }

    /// The registrations that were rejected in the present documents.
    pub async fn rejections(&self) -> Vec<ToolRejection> {
        self.ask_frames(|_, _| true).await
    }

    pub async fn has_webmcp(&self) -> Result<bool> {
        self.scripts.ask(&self.scripts.main_world().await?, &methods::has_web_mcp()).await
    }

    pub(in crate::page) fn added(&self, tools: Vec<AnnouncedTool>) {
        self.with_registry(|registry, frames| registry.add_announced(tools, frames));
    }

    pub(in crate::page) fn removed(&self, tools: &[AnnouncedTool]) {
        self.with_registry(|registry, frames| registry.remove_announced(tools, frames));
    }

    /// No event says that a document's tools have gone with it.
    pub(in crate::page) fn forget_document(&self, frame: &str) {
        self.state.lock().registry.forget_document(frame);
    }

    pub(in crate::page) fn note_new_document(&self, frame: &str, load: &str) {
        self.forget_document(frame);
        self.state.lock().headers.note_new_document(frame, load);
    }

    pub(in crate::page) fn note_network_event(&self, event: &NetworkEvent) {
        if let Progress::Answered { resource: Resource::Document, frame, load, response } = &event.progress {
            let mut state = self.state.lock();
            if !state.registry.is_native() {
                state.headers.note_answer(frame, load, &response.headers);
            }
        }
    }

    /// The `tools` permissions policy, for a browser that does not know it. Each document from this one up must allow
    /// itself, and be allowed by its parent's header and by its `iframe` element.
    pub(in crate::page) async fn is_allowed_in(&self, frame: &str) -> Result<bool> {
        let mut frame = frame.to_owned();
        for _ in 0..MAX_FRAME_DEPTH {
            let parent = self.scripts.frames.read(|tree| tree.get(&frame).map(|frame| frame.parent.clone()));
            let parent = parent.ok_or(Error::Replaced)?;
            let origin = self.origin_of(&frame);
            if !parent.iter().chain([&frame]).all(|id| self.header_allows(id, &origin)) {
                return Ok(false);
            }
            let Some(parent) = parent else { return Ok(frame == self.scripts.frames.top) };
            let world = self.scripts.world(&parent).await?;
            self.scripts.link_frames(&world).await;
            if !self.scripts.ask(&world, &methods::delegates_tools(&frame, &origin)).await? {
                return Ok(false);
            }
            frame = parent;
        }
        Ok(false)
    }

    fn origin_of(&self, frame: &str) -> String {
        self.with_registry(|registry, frames| registry.origin_of(frame, frames))
    }

    fn header_allows(&self, frame: &str, origin: &str) -> bool {
        let own = self.origin_of(frame);
        self.state.lock().headers.allow(frame, &own, origin)
    }

    fn with_registry<R>(&self, work: impl FnOnce(&mut Registry, &FrameTree) -> R) -> R {
        let mut state = self.state.lock();
        self.scripts.frames.read(|frames| work(&mut state.registry, frames))
    }

    /// As [`Tools::with_registry`], for what was learnt from a document that may have gone since.
    fn if_current<R>(&self, world: &World, work: impl FnOnce(&mut Registry, &FrameTree) -> Option<R>) -> Result<R> {
        if !self.scripts.is_current(world) {
            return Err(Error::Replaced);
        }
        self.with_registry(work).ok_or(Error::Replaced)
    }

    async fn ask_frames(&self, is_wanted: impl Fn(&Registry, &str) -> bool) -> Vec<ToolRejection> {
        let mut frames = self.with_registry(|registry, frames| {
            frames.ids_where(|id, frame| !frame.is_between_documents() && is_wanted(registry, id))
        });
        frames.sort_by_key(|frame| (*frame != self.scripts.frames.top, frame.clone()));
        frames.truncate(MAX_FRAMES);
        let answers = join_all(frames.iter().map(|frame| timeout(FRAME_TIMEOUT, self.ask_frame(frame)))).await;
        let mut rejections = Vec::new();
        for (frame, answer) in frames.iter().zip(answers) {
            if let Ok(Ok(by_page)) = answer {
                rejections.extend(by_page);
            }
            if let Ok(Ok(by_policy)) = timeout(FRAME_TIMEOUT, self.apply_policy(frame)).await {
                rejections.extend(by_policy);
            }
        }
        rejections.truncate(MAX_REJECTIONS);
        rejections
    }

    async fn ask_frame(&self, frame: &str) -> Result<Vec<ToolRejection>> {
        let world = self.scripts.world(frame).await?;
        let version = self.with_registry(|registry, frames| registry.begin_asking(frame, frames));
        let offer = self.scripts.ask(&world, &methods::offer_tools(version.ok_or(Error::Replaced)?)).await?;
        for (number, answer) in offer.ended {
            self.calls.set_answer(number, answer.into());
        }
        let mut listing: ToolListing = offer.listing.and_then(|text| json::decode(&text).ok()).unwrap_or_default();
        let mut rejections = std::mem::take(&mut listing.rejections);
        for rejection in &mut rejections {
            rejection.origin.clone_from(&offer.origin);
        }
        self.if_current(&world, |registry, frames| {
            registry.take_listing(frame, offer.origin, offer.is_native, listing, frames)
        })?;
        Ok(rejections)
    }

    /// A browser without WebMCP knows no `tools` policy, and a frame cannot be left to apply it to itself.
    async fn apply_policy(&self, frame: &str) -> Result<Vec<ToolRejection>> {
        if !self.state.lock().registry.awaits_policy(frame) {
            return Ok(Vec::new());
        }
        let world = self.scripts.world(frame).await?;
        let is_allowed = self.is_allowed_in(frame).await?;
        self.if_current(&world, |registry, frames| registry.set_allowed(frame, is_allowed, frames))
    }
}
