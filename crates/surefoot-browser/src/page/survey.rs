//! Reads a page for its author's checks and for a scan. Its script is sent on demand, so other pages never pay for it.

use std::time::Duration;

use base64::Engine;
use futures_util::future::join_all;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use surefoot_core::survey::{Barrier, Document};
use tokio::time::timeout;

use super::script::Evaluated;
use super::{Page, World};
use crate::cdp::json;
use crate::{Error, Result};

const SCRIPT: &str = include_str!("../../page/dist/survey.js");
const MAX_FRAMES: usize = 50;
/// For what the checks can do without: another frame's forms, and line numbers.
const EXTRA_DEADLINE: Duration = Duration::from_secs(3);

impl Page {
    /// The top document, and then those of the frames that answer.
    pub async fn survey(&self) -> Result<Vec<Document>> {
        let top = self.survey_frame(&self.target).await?;
        let frames: Vec<String> = {
            let state = self.state.lock();
            let others = state.frames.iter().filter(|(id, frame)| **id != self.target && !frame.is_error_page);
            others.map(|(id, _)| id.clone()).take(MAX_FRAMES).collect()
        };
        let heard = join_all(frames.iter().map(|frame| timeout(EXTRA_DEADLINE * 2, self.survey_frame(frame)))).await;
        let mut documents: Vec<Document> = heard.into_iter().flatten().flatten().collect();
        documents.sort_by(|one, other| one.url.cmp(&other.url));
        documents.insert(0, top);
        Ok(documents)
    }

    /// The top document's links within its own origin.
    pub async fn links(&self) -> Result<Vec<String>> {
        self.run_survey(&self.main_world().await?, "links").await
    }

    /// For the whole browser, from now on.
    pub fn refuse_downloads(&self) {
        self.root.send("Browser.setDownloadBehavior", json!({ "behavior": "deny" }));
    }

    /// GETs a file without cookies, by the browser's own network settings. The error is the browser's name for it.
    pub async fn fetch(&self, url: &str, max_bytes: usize) -> Result<Result<(u16, Vec<u8>), String>> {
        #[derive(Deserialize)]
        struct Loaded {
            resource: Resource,
        }
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Resource {
            http_status_code: Option<u16>,
            net_error_name: String,
            stream: Option<String>,
        }
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Chunk {
            data: String,
            base64_encoded: bool,
            eof: bool,
        }
        let options = json!({ "disableCache": true, "includeCredentials": false });
        let params = json!({ "frameId": self.target, "url": url, "options": options });
        let Loaded { resource } = self.promptly(self.session.call("Network.loadNetworkResource", params)).await?;
        let (status, handle) = match (resource.http_status_code, resource.stream) {
            (Some(status), Some(handle)) => (status, handle),
            (Some(status @ 400..), None) => return Ok(Ok((status, Vec::new()))),
            _ => return Ok(Err(resource.net_error_name.trim_start_matches("net::").to_owned())),
        };
        let mut body = Vec::new();
        while body.len() < max_bytes {
            let params = json!({ "handle": handle, "size": max_bytes - body.len() });
            let Chunk { data, base64_encoded, eof } = self.promptly(self.session.call("IO.read", params)).await?;
            let is_last = eof || data.is_empty();
            body.extend(match base64_encoded {
                true => base64::engine::general_purpose::STANDARD.decode(data).unwrap_or_default(),
                false => data.into_bytes(),
            });
            if is_last {
                break;
            }
        }
        self.session.send("IO.close", json!({ "handle": handle }));
        Ok(Ok((status, body)))
    }

    async fn survey_frame(&self, frame: &str) -> Result<Document> {
        #[derive(Deserialize)]
        struct Served {
            content: String,
        }
        let world = self.world(frame).await?;
        let mut document: Document = self.run_survey(&world, "survey").await?;
        // A browser without WebMCP does not know its policy.
        let is_unknown = document.barrier.is_none() && !self.ask::<bool>(&world, "hasWebMcp", json!([])).await?;
        if is_unknown && self.policy_allows_tools(frame).await.is_ok_and(|is_allowed| !is_allowed) {
            document.barrier = Some(Barrier::PermissionsPolicy);
        }
        if !document.forms.is_empty() {
            let params = json!({ "frameId": frame, "url": document.url.split('#').next() });
            let served = timeout(EXTRA_DEADLINE, world.session.call::<Served>("Page.getResourceContent", params)).await;
            served.into_iter().flatten().for_each(|served| document.number_forms(&served.content));
        }
        Ok(document)
    }

    async fn run_survey<T: DeserializeOwned>(&self, world: &World, method: &str) -> Result<T> {
        let expression = format!("{SCRIPT};JSON.stringify(surefootSurvey.{method}())");
        let params = json!({ "expression": expression, "contextId": world.context });
        let evaluated = self.promptly(world.session.call::<Evaluated>("Runtime.evaluate", params)).await;
        if !self.is_current(world) {
            return Err(Error::Replaced);
        }
        let Evaluated { result, exception_details } = evaluated?;
        let Some(Value::String(text)) = result.value else {
            return Err(Error::Threw(
                exception_details.and_then(|thrown| thrown.exception.message()).unwrap_or_default(),
            ));
        };
        json::decode(&text).map_err(|error| Error::Protocol { method: "page script", message: error.to_string() })
    }
}
