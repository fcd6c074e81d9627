//! A browser that is somebody else's. Its tabs are listed from outside, and connected to one by one when they are asked
//! for. Nothing is set for the browser as a whole, and it is never closed.

use std::sync::Arc;
use std::time::Duration;

use surefoot_core::context::Endpoint;
use surefoot_core::origin::Policy;
use surefoot_core::settings::Settings;
use tokio::io::DuplexStream;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::events::is_tab;
use super::{Browser, Owner};
use crate::cdp::socket::{self, AttachError};
use crate::cdp::target::{AttachToTarget, DetachFromTarget, SetDiscoverTargets, TargetInfo};
use crate::extension::Link;
use crate::page::PageOptions;
use crate::{Disconnect, Error, LaunchOptions, Numbers, Page, Result};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);

impl Browser {
    /// Takes as long as the person at the browser takes to allow it.
    pub async fn attach(
        endpoint: &Endpoint,
        settings: &Settings,
        numbers: Arc<dyn Numbers>,
    ) -> Result<Arc<Self>, AttachError> {
        let hang_up = CancellationToken::new();
        let stream = socket::connect(endpoint, &settings.attach.headers, hang_up.clone()).await?;
        let owner = Owner::SomebodyElse { hang_up: hang_up.drop_guard(), is_through_extension: false };
        Self::visit(stream, owner, settings, numbers).await.ok_or_else(|| AttachError::NoBrowser("that address".into()))
    }

    /// `None` if the extension has gone since it connected.
    pub async fn through_extension(link: Link, settings: &Settings, numbers: Arc<dyn Numbers>) -> Option<Arc<Self>> {
        let hang_up = CancellationToken::new();
        let stream = socket::as_pipe(link.0, hang_up.clone());
        let owner = Owner::SomebodyElse { hang_up: hang_up.drop_guard(), is_through_extension: true };
        Self::visit(stream, owner, settings, numbers).await
    }

    async fn visit(
        stream: DuplexStream,
        owner: Owner,
        settings: &Settings,
        numbers: Arc<dyn Numbers>,
    ) -> Option<Arc<Self>> {
        let (reader, writer) = tokio::io::split(stream);
        let browser = Self::over(Box::new(reader), Box::new(writer), LaunchOptions::attached(settings), owner, numbers);
        timeout(ANSWER_TIMEOUT, browser.root.run(SetDiscoverTargets::pages())).await.ok()?.ok()?;
        Some(browser)
    }

    pub fn is_attached(&self) -> bool {
        matches!(self.owner, Owner::SomebodyElse { .. })
    }

    pub fn is_through_extension(&self) -> bool {
        matches!(self.owner, Owner::SomebodyElse { is_through_extension: true, .. })
    }

    /// The same tab, under the same number, ready to be read and used. The page that only listed it ends.
    pub async fn connect_tab(&self, page: &Arc<Page>) -> Result<Arc<Page>> {
        let present = || self.tabs.by_target(&page.target).ok_or(Error::Closed);
        if !present()?.is_connected() {
            let attached = self.root.run(AttachToTarget::new(&page.target));
            timeout(ANSWER_TIMEOUT, attached).await.map_err(|_| Error::Unresponsive)??;
        }
        present()
    }

    /// Gives a tab back to its owner. It stays open and listed, and its file choosers are the person's again.
    pub fn disconnect_tab(&self, page: &Page) {
        if !self.is_attached() || !page.is_connected() || page.liveness.has_ended() {
            return;
        }
        page.held_writes.fail_all();
        self.root.send(DetachFromTarget { session_id: page.session.id.to_string() });
        self.keep_only_listed(page, &Error::Closed);
    }

    /// The extension's debugger has left the tab. It stays listed, unless the extension goes on to withdraw it.
    pub(super) fn lose_tab(&self, page: &Page, cause: Disconnect) {
        let why = Error::Disconnected(cause);
        page.end(why.clone());
        self.keep_only_listed(page, &why);
    }

    fn keep_only_listed(&self, page: &Page, why: &Error) {
        self.tabs.remove_sessions_of(page);
        page.session.abandon(why);
        self.list_tab(page.target.clone(), page.frames.url(), &page.frames.title());
    }

    pub(super) fn discovered(&self, info: TargetInfo) {
        if !is_tab(&info) {
            return;
        }
        // The popup of a tab that we are connected to belongs with that tab.
        let is_opener = |page: &Page| page.popups.is_expecting() || info.opener_id.as_ref() == Some(&page.target);
        if self.tabs.find(|page| page.is_connected() && is_opener(page)).is_some() {
            self.root.send(AttachToTarget::new(&info.target_id));
        } else {
            self.list_tab(info.target_id, info.url, &info.title);
        }
    }

    /// Two calls that ask for the same tab at once get a session each. Returns whether this was the second.
    pub(super) fn drop_duplicate_session(&self, session: &str, info: &TargetInfo) -> bool {
        let is_duplicate =
            self.is_attached() && self.tabs.by_target(&info.target_id).is_some_and(|page| page.is_connected());
        if is_duplicate {
            self.root.send(DetachFromTarget { session_id: session.to_owned() });
        }
        is_duplicate
    }

    fn list_tab(&self, target: String, url: String, title: &str) {
        let page = Page::open(PageOptions {
            number: self.tabs.by_target(&target).map_or_else(|| self.numbers.tab(), |earlier| earlier.number),
            target,
            url,
            session: None,
            root: self.root.clone(),
            opener: None,
            policy: Policy::default(),
            viewport: None,
            isolated_context: None,
            connections: self.isolated_contexts.connections(None),
            numbers: Arc::clone(&self.numbers),
            is_local: false,
        });
        page.frames.set_title(title);
        self.tabs.add(&page);
    }
}

/// Somebody else's browser does not pause a new tab. If it navigates with commands unanswered, Chromium gives those to the
/// next document too, which then runs our scripts twice, or crashes.
pub(super) async fn wait_for_set_up(page: &Page) -> Result<()> {
    timeout(ANSWER_TIMEOUT, page.await_set_up()).await.map_err(|_| Error::Unresponsive)?
}
