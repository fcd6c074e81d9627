//! Asks documents for what no event tells: how their tools were registered, and without WebMCP, the tools themselves.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::json;
use tokio::time::timeout;

use super::answer::Answer;
use super::{PageTool, ToolForm, ToolHints, ToolSource, ToolTrouble};
use crate::cdp::json;
use crate::page::{Page, State};
use crate::{Error, Result};

/// A stuck advert must not hold up the page around it.
const FRAME_DEADLINE: Duration = Duration::from_secs(2);
const MAX_FRAMES: usize = 50;
const MAX_TROUBLES: usize = 100;

/// Mirrors `Offer` in the page script. `listing` and the answers are the page's word.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Offer {
    origin: String,
    /// `None` where the page is not secure.
    is_native: Option<bool>,
    listing: Option<String>,
    ended: Vec<(u64, Answer)>,
}

/// Mirrors `Listing` in the page script.
#[derive(Default, Deserialize)]
struct Listing {
    version: Option<u64>,
    /// `None` if they are as they were at the version that was asked about.
    tools: Option<Vec<Listed>>,
    troubles: Vec<ToolTrouble>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Listed {
    name: String,
    description: String,
    schema: Option<String>,
    hints: ToolHints,
    form: Option<ToolForm>,
    source: Option<ToolSource>,
    is_legacy: bool,
}

impl Page {
    /// Brings [`Page::tools`] up to date. With WebMCP in the browser, it asks nothing unless tools have been added.
    pub async fn refresh_tools(&self) {
        self.ask_frames(|state, frame| {
            let document = state.tools.get(frame);
            match state.tools.is_native {
                Some(true) => document.is_some_and(|document| !document.is_known),
                Some(false) => true,
                None => document.is_none_or(|document| !document.is_known),
            }
        })
        .await;
    }

    /// Also makes sure that no news is still on its way, at the price of a round trip to each frame.
    pub async fn survey_tools(&self) {
        self.ask_frames(|_, _| true).await;
    }

    /// The registrations that were rejected in the present documents.
    pub async fn tool_troubles(&self) -> Vec<ToolTrouble> {
        self.ask_frames(|_, _| true).await
    }

    async fn ask_frames(&self, is_wanted: impl Fn(&State, &str) -> bool) -> Vec<ToolTrouble> {
        let mut frames: Vec<String> = {
            let state = self.state.lock();
            let ready = state.frames.iter().filter(|(_, frame)| !frame.is_between_documents());
            ready.filter(|(id, _)| is_wanted(&state, id)).map(|(id, _)| id.clone()).collect()
        };
        frames.sort_by_key(|frame| (*frame != self.target, frame.clone()));
        frames.truncate(MAX_FRAMES);
        let heard = join_all(frames.iter().map(|frame| timeout(FRAME_DEADLINE, self.ask_frame(frame)))).await;
        let mut troubles = Vec::new();
        for (frame, heard) in frames.iter().zip(heard) {
            troubles.extend(heard.into_iter().flatten().flatten());
            troubles.extend(timeout(FRAME_DEADLINE, self.apply_policy(frame)).await.into_iter().flatten().flatten());
        }
        troubles.truncate(MAX_TROUBLES);
        troubles
    }

    async fn ask_frame(&self, frame: &str) -> Result<Vec<ToolTrouble>> {
        let world = self.world(frame).await?;
        let version = {
            let State { tools, frames, .. } = &mut *self.state.lock();
            let document = tools.document(frame, frames).ok_or(Error::Replaced)?;
            // Now, since a tool that is added while we ask may miss the answer.
            document.is_known = true;
            document.version
        };
        let offer: Offer = self.ask(&world, "offerTools", json!([version])).await?;
        for (number, answer) in offer.ended {
            self.update(|state| state.tools.calls.get(number).map(|open| open.answer = Some(answer.into())));
        }
        let mut listing: Listing = offer.listing.and_then(|text| json::decode(&text).ok()).unwrap_or_default();
        listing.troubles.iter_mut().for_each(|trouble| trouble.origin.clone_from(&offer.origin));

        let State { tools, frames, .. } = &mut *self.state.lock();
        frames.get(frame).filter(|frame| frame.document == Some(world.document)).ok_or(Error::Replaced)?;
        // An origin trial gives WebMCP to one page and not to the next, so a no stands.
        tools.is_native = tools.is_native.filter(|is_native| !is_native).or(offer.is_native).or(tools.is_native);
        let document = tools.document(frame, frames).ok_or(Error::Replaced)?;
        document.origin = Some(offer.origin);
        match (offer.is_native, listing.tools) {
            (Some(true), Some(listed)) => {
                let mut notes: HashMap<String, Listed> =
                    listed.into_iter().map(|each| (each.name.clone(), each)).collect();
                for tool in document.tools_mut().filter(|tool| tool.form.is_none()) {
                    let Some(Listed { hints, is_legacy, source, .. }) = notes.remove(&tool.name) else { continue };
                    let denied = |given: Option<bool>| given.map(|_| false);
                    tool.is_legacy = is_legacy;
                    // The browser gives only the top of the stack, which is our own wrapper.
                    tool.source = tool.source.take().or(source);
                    tool.hints.read_only = tool.hints.read_only.or(denied(hints.read_only));
                    tool.hints.untrusted_content = tool.hints.untrusted_content.or(denied(hints.untrusted_content));
                    tool.hints.consequential = tool.hints.consequential.or(denied(hints.consequential));
                }
            }
            (Some(false), Some(listed)) => {
                document.clear();
                document.version = listing.version;
                // Until the policy has been read.
                document.is_allowed.get_or_insert(false);
                for Listed { name, description, schema, hints, form, source, is_legacy } in listed {
                    let tool = PageTool {
                        name,
                        description,
                        hints,
                        form,
                        source,
                        is_legacy,
                        is_served: true,
                        ..PageTool::default()
                    };
                    document.add(tool, schema.as_deref());
                }
            }
            _ => {}
        }
        Ok(listing.troubles)
    }

    /// The browser knows no `tools` policy if it has no WebMCP, and a frame cannot be left to apply it to itself.
    async fn apply_policy(&self, frame: &str) -> Result<Vec<ToolTrouble>> {
        let is_open = |state: &State| {
            state.tools.get(frame).is_some_and(|each| each.has_tools() && each.is_allowed == Some(false))
        };
        if !is_open(&self.state.lock()) {
            return Ok(Vec::new());
        }
        let world = self.world(frame).await?;
        let is_allowed = self.policy_allows_tools(frame).await?;
        let State { tools, frames, .. } = &mut *self.state.lock();
        frames.get(frame).filter(|frame| frame.document == Some(world.document)).ok_or(Error::Replaced)?;
        let origin = tools.origin_of(frame, frames);
        let document = tools.document(frame, frames).ok_or(Error::Replaced)?;
        document.is_allowed = Some(is_allowed);
        let rejected = document.tools_mut().filter(|tool| !is_allowed && tool.form.is_none()).map(|tool| ToolTrouble {
            tool: tool.name.clone(),
            error: "NotAllowedError".into(),
            message: "The permissions policy does not allow \"tools\" in this document.".into(),
            source: tool.source.clone(),
            origin: origin.clone(),
        });
        Ok(rejected.collect())
    }
}
