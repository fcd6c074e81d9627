//! One running browser: its process, its tabs, and the routing of its events to them.

mod attach;
mod context;
mod isolation;
mod storage;
mod visits;
mod warden;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use tokio::process::Child;
use tokio::time::timeout;

use crate::cdp::{Connection, Event, Listener, Session};
use crate::launch::{LaunchError, LaunchOptions, Process, platform};
use crate::page::connections::{Connections, HELPER_URL};
use crate::page::{self, Page};
use crate::{Error, Result};

const START_DEADLINE: Duration = Duration::from_secs(30);
const CLOSE_DEADLINE: Duration = Duration::from_secs(3);

/// Gives out numbers for tabs and documents. They outlast the browser, so that an old name never finds a new thing.
pub trait Numbers: Send + Sync {
    fn tab(&self) -> u64;
    fn document(&self) -> u64;
}

pub struct Browser {
    pub options: LaunchOptions,
    pub pid: Option<u32>,
    connection: Connection,
    root: Session,
    numbers: Arc<dyn Numbers>,
    visits: Mutex<visits::Visits>,
    warden: Mutex<warden::Warden>,
    contexts: isolation::Contexts,
    /// By isolated context.
    connections: Mutex<HashMap<Option<String>, Arc<Connections>>>,
    child: Mutex<Option<Child>>,
    targets: Mutex<Targets>,
    storage: Mutex<storage::Storage>,
    emulation: context::Emulation,
    /// Set if the browser is somebody else's. Dropping it hangs up.
    attachment: std::sync::OnceLock<tokio_util::sync::DropGuard>,
}

#[derive(Default)]
struct Targets {
    is_gone: bool,
    pages: Vec<Arc<Page>>,
    /// Every session, those of frames and workers too, with the tab that it belongs to.
    sessions: HashMap<String, Arc<Page>>,
    downloads: HashMap<String, Arc<Page>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    pub domain: String,
    #[serde(default)]
    pub http_only: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TargetInfo {
    target_id: String,
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    url: String,
    #[serde(default)]
    title: String,
    opener_id: Option<String>,
    subtype: Option<String>,
    browser_context_id: Option<String>,
    #[serde(default)]
    embedder_data: serde_json::Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TargetEvent {
    #[serde(default)]
    session_id: String,
    target_info: Option<TargetInfo>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DownloadEvent {
    guid: String,
    #[serde(default)]
    frame_id: String,
    #[serde(default)]
    suggested_filename: String,
    #[serde(default)]
    state: String,
}

impl TargetInfo {
    /// A page that we opened for a task of our own, which is no tab.
    fn is_our_own(&self) -> bool {
        self.url == storage::ERRAND_URL || self.url.starts_with(HELPER_URL)
    }
}

impl Browser {
    fn over(
        reader: platform::Reader,
        writer: platform::Writer,
        options: LaunchOptions,
        child: Option<Child>,
        numbers: Arc<dyn Numbers>,
    ) -> Arc<Self> {
        let connection = Connection::new(writer);
        let browser = Arc::new(Self {
            options,
            pid: child.as_ref().and_then(Child::id),
            root: connection.session(None),
            connection,
            numbers,
            visits: Mutex::default(),
            warden: Mutex::default(),
            contexts: Default::default(),
            connections: Mutex::default(),
            child: Mutex::new(child),
            targets: Mutex::default(),
            storage: Mutex::default(),
            emulation: Default::default(),
            attachment: Default::default(),
        });
        browser.connection.listen(reader, Arc::downgrade(&browser));
        browser
    }

    pub async fn launch(options: LaunchOptions, numbers: Arc<dyn Numbers>) -> Result<Arc<Self>, LaunchError> {
        let Process { child, reader, writer, stderr } = options.spawn().await?;
        let browser = Self::over(reader, writer, options, Some(child), numbers);

        _ = std::fs::remove_dir_all(browser.staging());
        let downloads = json!({ "behavior": "allowAndName", "downloadPath": browser.staging(), "eventsEnabled": true });
        browser.root.send("Browser.setDownloadBehavior", downloads);
        let tabs_only = json!([{ "type": "page" }]);
        browser.root.send("Target.setDiscoverTargets", json!({ "discover": true, "filter": tabs_only }));
        let attach =
            json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": tabs_only });
        if let Ok(Ok(())) = timeout(START_DEADLINE, browser.root.command("Target.setAutoAttach", attach)).await {
            return Ok(browser);
        }
        browser.close().await;
        let said = timeout(Duration::from_secs(1), stderr).await.ok().and_then(Result::ok).unwrap_or_default();
        Err(browser.options.explain_exit(&said))
    }

    pub async fn version(&self) -> Result<String> {
        #[derive(Deserialize)]
        struct Version {
            product: String,
        }
        Ok(self.root.call::<Version>("Browser.getVersion", json!({})).await?.product)
    }

    pub fn is_gone(&self) -> bool {
        self.targets.lock().is_gone
    }

    /// The open tabs, oldest first.
    pub fn pages(&self) -> Vec<Arc<Page>> {
        self.targets.lock().pages.clone()
    }

    pub async fn new_page(&self) -> Result<Arc<Page>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Created {
            target_id: String,
        }
        // A tab behind another draws no frames. Where nobody sees the windows, each tab gets its own.
        let mut params = json!({ "url": "about:blank" });
        if self.options.headless {
            params["newWindow"] = true.into();
            // Drawing the tab strip and toolbar, unseen, takes a fifth of each navigation's time.
            params["windowState"] = "fullscreen".into();
        }
        let Created { target_id } = self.root.call("Target.createTarget", params).await?;
        // The browser announces a new tab before it answers.
        self.enter(&self.page_of_target(&target_id).ok_or(Error::Closed)?).await
    }

    /// The tab that a person at the browser is looking at.
    pub async fn page_in_front(&self) -> Option<u64> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Listed {
            target_infos: Vec<TargetInfo>,
        }
        // Only a page's outer "tab" target knows, and it shares nothing with the page but its address and title.
        let listed: Listed =
            self.root.call("Target.getTargets", json!({ "filter": [{ "type": "tab" }] })).await.ok()?;
        let active = listed.target_infos.into_iter().find(|tab| tab.embedder_data["tabActive"] == true)?;
        self.pages().iter().rfind(|page| page.status().url == active.url).map(|page| page.number)
    }

    /// Every cookie of the profile.
    pub async fn cookies(&self) -> Result<Vec<Cookie>> {
        #[derive(Deserialize)]
        struct Jar {
            cookies: Vec<Cookie>,
        }
        Ok(self.root.call::<Jar>("Storage.getCookies", json!({})).await?.cookies)
    }

    /// Asks first, so that cookies reach the disk, and kills what is left at the deadline.
    pub async fn close(&self) {
        self.pages().iter().for_each(|page| page.fail_held_writes());
        self.detach();
        let Some(mut child) = self.child.lock().take() else { return };
        self.root.send("Browser.close", json!({}));
        _ = timeout(CLOSE_DEADLINE, child.wait()).await;
        self.pid.inspect(|pid| platform::kill_group(*pid));
        _ = timeout(CLOSE_DEADLINE, child.kill()).await;
    }

    fn staging(&self) -> PathBuf {
        self.options.profile.join("Surefoot Incoming")
    }

    fn connections_of(&self, context: Option<String>) -> Arc<Connections> {
        let mut all = self.connections.lock();
        Arc::clone(all.entry(context.clone()).or_insert_with(|| Connections::new(self.root.clone(), context)))
    }

    fn page_of_target(&self, target: &str) -> Option<Arc<Page>> {
        self.pages().into_iter().find(|page| page.target == target)
    }

    fn attached(&self, parent: Option<Arc<Page>>, session_id: String, info: TargetInfo) {
        let session = self.connection.session(Some(&session_id));
        let page = match (parent, info.kind.as_str()) {
            (None, "page") if info.is_our_own() => None,
            (None, "page") if info.subtype.is_none() && !info.url.starts_with("devtools:") => {
                // A tab opened with a modifier key names no opener.
                let opener = info.opener_id.and_then(|opener| self.page_of_target(&opener));
                let policy = if opener.is_none() { self.policy_for_stray() } else { Default::default() };
                let opener = opener.or_else(|| self.pages().into_iter().find(|page| page.awaits_popup()));
                let number = self.page_of_target(&info.target_id).map(|listed| listed.number);
                let opener = opener.filter(|_| number.is_none());
                let context = info.browser_context_id.and_then(|id| self.contexts.find(&id));
                let birth = page::Birth {
                    target: info.target_id,
                    url: info.url,
                    policy,
                    viewport: self.options.viewport,
                    number,
                    connections: self.connections_of(context.as_ref().map(|(_, id)| id.clone())),
                };
                let page = Page::attach(birth, session.clone(), self.root.clone(), Arc::clone(&self.numbers), opener);
                page.state.lock().isolated_context = context;
                page.state.lock().network.shares_clock = self.pid.is_some();
                self.outfit(&page);
                self.put(&page);
                Some(page)
            }
            (Some(page), "iframe") => {
                page.attach_frame(&session, &info.target_id);
                Some(page)
            }
            (Some(page), "worker") => {
                page::watch_network(&session);
                page.guard_worker(&session);
                Some(page)
            }
            (Some(page), "service_worker") => {
                page.attach_service_worker(&session);
                Some(page)
            }
            _ => None,
        };
        if page.is_some() || info.kind.ends_with("worker") {
            self.emulate(&session, &info.kind);
        }
        // Whatever it is, it waits for this.
        session.send("Runtime.runIfWaitingForDebugger", json!({}));
        self.targets.lock().sessions.extend(page.map(|page| (session_id, page)));
    }

    fn detached(&self, session_id: &str) {
        let Some(page) = self.targets.lock().sessions.remove(session_id) else { return };
        if page.session.id.as_deref() == Some(session_id) {
            let mut targets = self.targets.lock();
            targets.pages.retain(|other| other.number != page.number);
            targets.sessions.retain(|_, other| other.number != page.number);
            drop(targets);
            page.end(Error::Closed);
            self.connection.abandon(session_id, &Error::Closed);
        } else {
            page.detach_frames(session_id);
            self.connection.abandon(session_id, &Error::Replaced);
        }
    }

    fn download(&self, event: DownloadEvent, has_begun: bool) {
        if has_begun {
            let Some(page) = self.pages().into_iter().find(|page| page.has_frame(&event.frame_id)) else { return };
            // A popup that only downloads closes itself, so the news goes to the tab that opened it.
            let page = page.opener().filter(|_| page.is_blank()).unwrap_or(page);
            page.download_began(&event.guid, &event.suggested_filename);
            self.targets.lock().downloads.insert(event.guid, page);
        } else if event.state != "inProgress"
            && let Some(page) = self.targets.lock().downloads.remove(&event.guid)
        {
            let staged = (event.state == "completed").then(|| self.staging().join(&event.guid));
            tokio::task::spawn_blocking(move || page.download_ended(&event.guid, staged));
        }
    }

    fn route(&self, event: &Event) -> Option<()> {
        self.note_visit(event);
        if self
            .storage_event(event)
            .or_else(|| self.warden_event(event))
            .or_else(|| self.attachment_event(event))
            .is_some()
        {
            return Some(());
        }
        let page = event.session.and_then(|session| self.targets.lock().sessions.get(session).cloned());
        match event.method {
            "Target.attachedToTarget" => {
                let TargetEvent { session_id, target_info } = event.params()?;
                self.attached(page, session_id, target_info?);
            }
            "Target.detachedFromTarget" => self.detached(&event.params::<TargetEvent>()?.session_id),
            "Target.targetInfoChanged" => {
                let info = event.params::<TargetEvent>()?.target_info?;
                self.page_of_target(&info.target_id)?.retitle(&info.title);
            }
            "Browser.downloadWillBegin" => self.download(event.params()?, true),
            "Browser.downloadProgress" => self.download(event.params()?, false),
            _ => page?.event(event, &self.connection.session(event.session)),
        }
        Some(())
    }
}

impl Listener for Weak<Browser> {
    fn event(&self, event: &Event) {
        self.upgrade().and_then(|browser| browser.route(event));
    }

    fn closed(&self) {
        let Some(browser) = self.upgrade() else { return };
        let targets = std::mem::replace(&mut *browser.targets.lock(), Targets { is_gone: true, ..Targets::default() });
        targets.pages.iter().for_each(|page| page.end(Error::BrowserGone));
        tokio::spawn(async move { browser.close().await });
    }
}
