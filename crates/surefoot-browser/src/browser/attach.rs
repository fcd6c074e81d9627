//! A browser that is somebody else's. Its tabs are listed from outside and entered one by one, when they are asked for.
//! Nothing is set for the browser as a whole, and it is never closed.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use surefoot_core::context::Endpoint;
use surefoot_core::settings::Settings;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::{Browser, Numbers, TargetEvent, TargetInfo};
use crate::cdp::Event;
use crate::cdp::socket::{self, AttachError};
use crate::download::{self, Download, DownloadState};
use crate::page::{self, Page};
use crate::{Error, LaunchOptions, Result};

/// The session of a tab that is only listed. The browser knows none by this id, and so refuses any command for it.
const UNENTERED: &str = "unentered";
const ANSWER_DEADLINE: Duration = Duration::from_secs(10);
const WRITE_DEADLINE: Duration = Duration::from_secs(60);

impl Browser {
    /// Takes as long as the person at the browser takes to allow it.
    pub async fn attach(
        endpoint: &Endpoint,
        settings: &Settings,
        numbers: Arc<dyn Numbers>,
    ) -> Result<Arc<Self>, AttachError> {
        let hang_up = CancellationToken::new();
        let stream = socket::connect(endpoint, &settings.attach.headers, hang_up.clone()).await?;
        let (reader, writer) = tokio::io::split(stream);
        let browser = Self::over(Box::new(reader), Box::new(writer), LaunchOptions::attached(settings), None, numbers);
        _ = browser.attachment.set(hang_up.drop_guard());
        let discover = json!({ "discover": true, "filter": [{ "type": "page" }] });
        match timeout(ANSWER_DEADLINE, browser.root.command("Target.setDiscoverTargets", discover)).await {
            Ok(Ok(())) => Ok(browser),
            _ => Err(AttachError::NoBrowser("that address".into())),
        }
    }

    pub fn is_attached(&self) -> bool {
        self.attachment.get().is_some()
    }

    /// The same tab, under the same number, ready to be read and used. A listed one ends as it is replaced.
    pub async fn enter(&self, page: &Arc<Page>) -> Result<Arc<Page>> {
        let present = || self.page_of_target(&page.target).ok_or(Error::Closed);
        if !present()?.is_entered() {
            let attach =
                self.root.command("Target.attachToTarget", json!({ "targetId": page.target, "flatten": true }));
            timeout(ANSWER_DEADLINE, attach).await.map_err(|_| Error::Unresponsive)??;
        }
        present()
    }

    /// Gives a tab back to its owner. It stays open and listed, and its file choosers are the person's again.
    pub fn leave(&self, page: &Page) {
        let status = page.status();
        let is_ours = self.is_attached() && page.is_entered() && status.ended.is_none();
        let Some(session) = page.session.id.as_deref().filter(|_| is_ours) else { return };
        page.fail_held_writes();
        self.root.send("Target.detachFromTarget", json!({ "sessionId": session }));
        self.targets.lock().sessions.retain(|_, other| other.number != page.number);
        self.connection.abandon(session, &Error::Closed);
        self.list(page.target.clone(), status.url, &status.title);
    }

    /// The browser drops our sessions, and all that was set through them, with the connection.
    pub(super) fn detach(&self) {
        self.attachment.get().inspect(|guard| guard.token().cancel());
    }

    /// Adds a tab, in the place of its earlier form if there is one.
    pub(super) fn put(&self, page: &Arc<Page>) {
        let mut targets = self.targets.lock();
        let Some(slot) = targets.pages.iter_mut().find(|known| known.target == page.target) else {
            return targets.pages.push(Arc::clone(page));
        };
        let earlier = std::mem::replace(slot, Arc::clone(page));
        drop(targets);
        page.retitle(&earlier.status().title);
        earlier.end(Error::Closed);
    }

    /// Sees each event first. `Some` if nothing else has a use for it.
    pub(super) fn attachment_event(&self, event: &Event) -> Option<()> {
        self.attachment.get()?;
        match event.method {
            "Target.targetCreated" => self.discovered(event.params::<TargetEvent>()?.target_info?),
            "Target.attachedToTarget" if event.session.is_none() => {
                // Two calls asked for the same tab at once.
                let TargetEvent { session_id, target_info } = event.params()?;
                self.page_of_target(&target_info?.target_id).filter(|page| page.is_entered())?;
                self.root.send("Target.detachFromTarget", json!({ "sessionId": session_id }));
            }
            "Target.targetInfoChanged" => {
                let info = event.params::<TargetEvent>()?.target_info?;
                let page = self.page_of_target(&info.target_id).filter(|page| !page.is_entered())?;
                page.retitle(&info.title);
                page.state.lock().frames.get_mut(&page.target)?.url = info.url;
            }
            "Target.targetDestroyed" => {
                let params: Value = event.params()?;
                let page = self.page_of_target(params["targetId"].as_str()?).filter(|page| !page.is_entered())?;
                self.targets.lock().pages.retain(|other| other.number != page.number);
                page.end(Error::Closed);
            }
            "Page.downloadWillBegin" => {
                let page = self.targets.lock().sessions.get(event.session?).cloned()?;
                let name = download::safe_name(event.params::<Value>()?["suggestedFilename"].as_str()?);
                page.update(|state| {
                    state.frames.note_download();
                    state.tell(page::Event::Download(Download { name, state: DownloadState::LeftToBrowser }));
                });
                return None;
            }
            _ => return None,
        }
        Some(())
    }

    fn discovered(&self, info: TargetInfo) {
        if info.kind != "page" || info.subtype.is_some() || info.url.starts_with("devtools:") || info.is_our_own() {
            return;
        }
        // The popup of a tab that we are in belongs with that tab.
        let is_opener = |page: &Arc<Page>| page.awaits_popup() || info.opener_id.as_ref() == Some(&page.target);
        if self.pages().iter().any(|page| page.is_entered() && is_opener(page)) {
            self.root.send("Target.attachToTarget", json!({ "targetId": info.target_id, "flatten": true }));
        } else {
            self.list(info.target_id, info.url, &info.title);
        }
    }

    fn list(&self, target: String, url: String, title: &str) {
        let number = self.page_of_target(&target).map(|earlier| earlier.number);
        let connections = self.connections_of(None);
        let birth = page::Birth { target, url, policy: Default::default(), viewport: None, number, connections };
        let session = self.connection.session(Some(UNENTERED));
        let page = Page::attach(birth, session, self.root.clone(), Arc::clone(&self.numbers), None);
        page.retitle(title);
        self.put(&page);
    }
}

impl Page {
    /// False for a tab of somebody else's browser that is only listed.
    pub fn is_entered(&self) -> bool {
        self.session.id.as_deref() != Some(UNENTERED)
    }

    /// Returns once no action is under way, and the last one's writes have been answered.
    pub async fn come_to_rest(&self) {
        let rest = async {
            let _hands = self.hands.lock().await;
            self.until(|state| {
                state.network.current.iter().all(|traffic| !traffic.has_pending_write(false)).then_some(())
            })
            .await;
        };
        _ = timeout(WRITE_DEADLINE, rest).await;
    }
}
