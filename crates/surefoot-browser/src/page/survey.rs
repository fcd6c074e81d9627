//! Reads a page for its author's checks and for a scan. Its script is sent on demand, so other pages never pay for it.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde::de::DeserializeOwned;
use surefoot_core::declared_tools::{Barrier, Document};
use tokio::time::timeout;

use super::World;
use super::resource::{self, Wanted};
use super::scripts::Scripts;
use super::tools::Tools;
use crate::cdp::browser::SetDownloadBehavior;
use crate::cdp::page::GetResourceContent;
use crate::cdp::{Session, json};
use crate::script::{self, SurveyCall, methods};
use crate::{Error, NetError, Result};

const MAX_FRAMES: usize = 50;
/// For what the checks can do without: another frame's forms, and line numbers.
const OPTIONAL_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Survey {
    scripts: Arc<Scripts>,
    tools: Arc<Tools>,
    root: Session,
}

impl Survey {
    pub(super) fn new(scripts: &Arc<Scripts>, tools: &Arc<Tools>, root: &Session) -> Self {
        Self { scripts: Arc::clone(scripts), tools: Arc::clone(tools), root: root.clone() }
    }

    /// The top document, and then those of the frames that answer.
    pub async fn documents(&self) -> Result<Vec<Document>> {
        let frames = &self.scripts.frames;
        let top = self.document_in(&frames.top).await?;
        let others = frames.read(|tree| tree.ids_where(|id, frame| !tree.is_main(id) && !frame.is_error_page));
        let asked = others.iter().take(MAX_FRAMES).map(|frame| timeout(OPTIONAL_TIMEOUT * 2, self.document_in(frame)));
        let mut documents: Vec<Document> = join_all(asked).await.into_iter().flatten().flatten().collect();
        documents.sort_by(|one, other| one.url.cmp(&other.url));
        documents.insert(0, top);
        Ok(documents)
    }

    /// The top document's links within its own origin.
    pub async fn links(&self) -> Result<Vec<String>> {
        self.ask(&self.scripts.main_world().await?, methods::links()).await
    }

    /// For the whole browser, from now on.
    pub fn refuse_downloads(&self) {
        self.root.send(SetDownloadBehavior::deny());
    }

    /// GETs a file without cookies, by the browser's own network settings. Gives the status and the body.
    pub async fn fetch(&self, url: &str, max_bytes: usize) -> Result<Result<(u16, Vec<u8>), NetError>> {
        resource::load(&self.scripts.frames, &self.scripts.liveness, url, Wanted::PublicStart, max_bytes).await
    }

    async fn document_in(&self, frame: &str) -> Result<Document> {
        let world = self.scripts.world(frame).await?;
        let mut document = self.ask(&world, methods::survey()).await?;
        // A browser without WebMCP does not know its permissions policy.
        let is_unknown = document.barrier.is_none() && !self.scripts.ask(&world, &methods::has_web_mcp()).await?;
        if is_unknown && self.tools.is_allowed_in(frame).await.is_ok_and(|is_allowed| !is_allowed) {
            document.barrier = Some(Barrier::PermissionsPolicy);
        }
        if !document.forms.is_empty() {
            let url = document.url.split('#').next().unwrap_or_default().to_owned();
            let served = world.session.call(GetResourceContent { frame_id: frame.to_owned(), url });
            if let Ok(Ok(served)) = timeout(OPTIONAL_TIMEOUT, served).await {
                document.number_forms(&served.content);
            }
        }
        Ok(document)
    }

    async fn ask<R: DeserializeOwned>(&self, world: &World, SurveyCall(call): SurveyCall<R>) -> Result<R> {
        let expression =
            format!("{};JSON.stringify(surefootSurvey.{}({}))", script::SURVEY, call.method, call.arguments);
        let evaluated = self.scripts.liveness.race(world.session.call(world.evaluation(expression))).await;
        if !self.scripts.is_current(world) {
            return Err(Error::Replaced);
        }
        let evaluated = evaluated?;
        let thrown = evaluated.exception_details.and_then(|thrown| thrown.exception.message());
        let text = evaluated.result.into_string().ok_or_else(|| Error::Threw(thrown.unwrap_or_default()))?;
        json::decode(&text).map_err(Error::unreadable_answer)
    }
}
