//! Takes the project from the client's first root. Editors start their servers in a folder that says nothing.

// The newest revision of the protocol has no roots, and the clients that people use do.
#![allow(deprecated)]

use std::time::Duration;

use rmcp::RoleServer;
use rmcp::service::RequestContext;
use tokio::sync::OnceCell;
use url::Url;

use crate::config::Config;
use crate::home::Home;
use crate::link::Link;

const ANSWER_WAIT: Duration = Duration::from_secs(3);

pub struct Roots {
    home: Home,
    config: Config,
    asked: OnceCell<()>,
}

impl Roots {
    pub fn new(home: Home, config: Config) -> Self {
        Self { home, config, asked: OnceCell::new() }
    }

    /// Comes before each call, and asks before the first. The error is about the config of the root's project.
    pub async fn update_project(&self, link: &Link, context: &RequestContext<RoleServer>) -> anyhow::Result<()> {
        let has_roots = context.client_capabilities().is_some_and(|capabilities| capabilities.roots.is_some());
        if !has_roots || self.config.server.ignores_roots {
            return Ok(());
        }
        let ask = async || {
            let listed = tokio::time::timeout(ANSWER_WAIT, context.peer.list_roots()).await.ok().and_then(Result::ok);
            let first = listed.and_then(|listed| Url::parse(&listed.roots.first()?.uri).ok()?.to_file_path().ok());
            // Through a tunnel, the root is on another machine.
            if let Some(root) = first.and_then(|root| std::path::absolute(root).ok()).filter(|root| root.is_dir()) {
                link.use_settings(self.config.reload_for(&self.home, &root)?.settings);
            }
            Ok(())
        };
        self.asked.get_or_try_init(ask).await.copied()
    }
}
