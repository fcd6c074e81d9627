//! Takes the project from the client's first root. Editors start their servers in a folder that says nothing.

// The newest revision of the protocol deprecates roots, and the clients that people use have them.
#![allow(deprecated)]

use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{CallToolRequestParams, InputRequest, InputRequiredResult, ListRootsRequest, ListRootsResult};
use rmcp::service::RequestContext;
use tokio::sync::OnceCell;
use url::Url;

use super::approval::takes_round_trips;
use crate::config::Config;
use crate::home::Home;
use crate::link::Link;

const ANSWER_WAIT: Duration = Duration::from_secs(3);
/// Names both the question and the state that the client brings back with its answer.
const QUESTION: &str = "roots";

pub struct Roots {
    home: Home,
    config: Config,
    asked: OnceCell<()>,
}

impl Roots {
    pub fn new(home: Home, config: Config) -> Self {
        Self { home, config, asked: OnceCell::new() }
    }

    /// Comes before each call, and asks before the first. In the newest revision that question is the call's result, and
    /// the client calls again with the answer. The error is about the config of the root's project.
    pub async fn update_project(
        &self,
        link: &Link,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> anyhow::Result<Option<InputRequiredResult>> {
        let has_roots = context.client_capabilities().is_some_and(|capabilities| capabilities.roots.is_some());
        if !has_roots || self.config.server.ignores_roots || self.asked.initialized() {
            return Ok(None);
        }
        if takes_round_trips(context) && request.request_state.as_deref() != Some(QUESTION) {
            let questions = [(QUESTION.to_owned(), InputRequest::ListRoots(ListRootsRequest::default()))];
            return Ok(Some(InputRequiredResult::new(Some(questions.into()), Some(QUESTION.into()))));
        }
        let ask = async || {
            let listed: Option<ListRootsResult> = if takes_round_trips(context) {
                let answer = request.input_responses.as_ref().and_then(|all| all.get(QUESTION));
                answer.and_then(|answer| serde_json::from_value(answer.clone()).ok())
            } else {
                tokio::time::timeout(ANSWER_WAIT, context.peer.list_roots()).await.ok().and_then(Result::ok)
            };
            let first = listed.and_then(|listed| Url::parse(&listed.roots.first()?.uri).ok()?.to_file_path().ok());
            // Through a tunnel, the root is on another machine.
            if let Some(root) = first.and_then(|root| std::path::absolute(root).ok()).filter(|root| root.is_dir()) {
                link.use_settings(self.config.reload_for(&self.home, &root)?.settings);
            }
            Ok(())
        };
        self.asked.get_or_try_init(ask).await.map(|()| None)
    }
}
