//! One running browser, as a composition of parts. `events.rs` routes its events to them and to its tabs.

mod attach;
mod context_options;
mod events;
mod front_tabs;
mod hidden_tab;
mod isolation;
mod session_cookies;
mod storage;
mod tabs;
mod visits;
mod workers;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use surefoot_core::origin::Policy;
use tokio::process::Child;
use tokio::time::timeout;
use tokio_util::sync::DropGuard;

use self::context_options::ContextOptions;
use self::front_tabs::FrontTabs;
use self::hidden_tab::HiddenTabs;
pub use self::isolation::IsolatedContexts;
pub use self::storage::{Cookie, Storage};
use self::tabs::Tabs;
pub use self::visits::Visits;
use self::workers::WorkerInterceptor;
use crate::cdp::browser::{Close, GetVersion, SetDownloadBehavior};
use crate::cdp::target::{CreateTarget, GetTargets, SetAutoAttach, SetDiscoverTargets, TargetKind, WindowState, only};
use crate::cdp::{Connection, Session};
use crate::launch::{LaunchError, LaunchOptions, Process, platform};
use crate::{Error, Numbers, Page, Result};

const START_TIMEOUT: Duration = Duration::from_secs(30);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Browser {
    pub options: LaunchOptions,
    /// Set if we started it.
    pub pid: Option<u32>,
    pub storage: Storage,
    pub visits: Visits,
    pub isolated_contexts: IsolatedContexts,
    tabs: Arc<Tabs>,
    front_tabs: FrontTabs,
    hidden_tabs: Arc<HiddenTabs>,
    context_options: ContextOptions,
    workers: WorkerInterceptor,
    root: Session,
    numbers: Arc<dyn Numbers>,
    owner: Owner,
}

enum Owner {
    /// The process, until it is closed.
    Us(Box<Mutex<Option<Child>>>),
    /// Dropping the guard hangs up.
    SomebodyElse { hang_up: DropGuard, is_through_extension: bool },
}

impl Browser {
    pub async fn launch(options: LaunchOptions, numbers: Arc<dyn Numbers>) -> Result<Arc<Self>, LaunchError> {
        let Process { child, reader, writer, stderr, drops_session_cookies } = options.spawn().await?;
        let browser = Self::over(reader, writer, options, Owner::Us(Box::new(Mutex::new(Some(child)))), numbers);

        let staging = staging_folder(&browser.options);
        _ = std::fs::remove_dir_all(&staging);
        browser.root.send(SetDownloadBehavior::save_in(&staging, None));
        browser.root.send(SetDiscoverTargets::pages());
        if let Ok(Ok(())) = timeout(START_TIMEOUT, browser.root.run(SetAutoAttach::to(&[TargetKind::Page]))).await {
            if drops_session_cookies {
                browser.keep_session_cookies().await;
            }
            return Ok(browser);
        }
        browser.close().await;
        let said = timeout(Duration::from_secs(1), stderr).await.ok().and_then(Result::ok).unwrap_or_default();
        Err(browser.options.explain_exit(&said))
    }

    fn over(
        reader: platform::Reader,
        writer: platform::Writer,
        options: LaunchOptions,
        owner: Owner,
        numbers: Arc<dyn Numbers>,
    ) -> Arc<Self> {
        let connection = Connection::new(writer);
        let root = connection.root();
        let pid = match &owner {
            Owner::Us(child) => child.lock().as_ref().and_then(Child::id),
            Owner::SomebodyElse { .. } => None,
        };
        let tabs = Arc::new(Tabs::default());
        let hidden_tabs = Arc::new(HiddenTabs::new(&root));
        let browser = Arc::new(Self {
            storage: Storage::new(&root, &hidden_tabs),
            // A browser that we did not start has no folder of ours to record them in.
            visits: Visits::new(options.profile.clone(), pid.is_some()),
            isolated_contexts: IsolatedContexts::new(&root, &tabs, &options),
            context_options: ContextOptions::new(&options),
            workers: WorkerInterceptor::new(&root, &tabs, pid.is_some()),
            options,
            pid,
            tabs,
            front_tabs: FrontTabs::default(),
            hidden_tabs,
            root,
            numbers,
            owner,
        });
        connection.listen(reader, Arc::downgrade(&browser));
        browser
    }

    pub async fn version(&self) -> Result<String> {
        Ok(self.root.call(GetVersion {}).await?.product)
    }

    pub fn is_gone(&self) -> bool {
        self.tabs.is_gone()
    }

    /// The open tabs, oldest first.
    pub fn pages(&self) -> Vec<Arc<Page>> {
        self.tabs.all()
    }

    /// Comes before the first tab. `scripts` are the texts of the context's init scripts.
    pub async fn set_context(&self, scripts: Vec<String>) -> Result<()> {
        self.context_options.set_up_browser(&self.root, &self.hidden_tabs, scripts).await
    }

    /// Binds a tab, and the popups and workers that it starts. In effect once its interception is confirmed.
    pub fn set_policy(&self, page: &Page, policy: Policy) {
        if *page.interception.policy() != policy {
            page.interception.set_policy(Arc::new(policy));
            self.workers.note_policy_of(page);
        }
    }

    pub async fn new_page(&self) -> Result<Arc<Page>> {
        let mut tab = CreateTarget { url: "about:blank", ..CreateTarget::default() };
        if self.options.headless {
            // A tab behind another draws no frames. Where nobody sees the windows, each tab gets its own.
            tab.new_window = true;
            // Drawing the tab strip and toolbar, unseen, takes a fifth of each navigation's time.
            tab.window_state = Some(WindowState::Fullscreen);
        }
        self.create(tab, None).await
    }

    pub async fn new_isolated_page(&self, context_name: &str) -> Result<Arc<Page>> {
        let (id, _in_use) = self.isolated_contexts.get_or_create(context_name).await?;
        let browser_context_id = Some(id);
        let tab = CreateTarget { url: "about:blank", browser_context_id, new_window: true, ..Default::default() };
        self.create(tab, Some(context_name)).await
    }

    /// The tab that a person at the browser is looking at.
    pub async fn page_in_front(&self) -> Option<u64> {
        // Only a page's outer "tab" target knows, and it shares nothing with the page but its address and title.
        let tabs = self.root.call(GetTargets { filter: only(&[TargetKind::Tab]) }).await.ok()?.target_infos;
        let in_front = tabs.into_iter().find(|tab| tab.is_in_front())?;
        // Our extension does name the page.
        let by_address = || self.pages().into_iter().rfind(|page| page.frames.url() == in_front.url);
        self.tabs.by_target(&in_front.target_id).or_else(by_address).map(|page| page.number)
    }

    /// Asks first, so that cookies reach the disk, and kills what is left after a while. Somebody else's browser is
    /// only disconnected from: it then drops our sessions, and all that was set through them.
    pub async fn close(&self) {
        for page in self.pages() {
            page.held_writes.fail_all();
        }
        let pages = self.pages();
        _ = timeout(CLOSE_TIMEOUT, futures_util::future::join_all(pages.iter().map(|page| page.video.finish()))).await;
        let child = match &self.owner {
            Owner::Us(child) => child.lock().take(),
            Owner::SomebodyElse { hang_up, .. } => return hang_up.token().cancel(),
        };
        let Some(mut child) = child else { return };
        self.root.send(Close {});
        _ = timeout(CLOSE_TIMEOUT, child.wait()).await;
        if let Some(pid) = self.pid {
            platform::kill_group(pid);
        }
        _ = timeout(CLOSE_TIMEOUT, child.kill()).await;
    }

    fn has_own_windows(&self) -> bool {
        !self.options.headless && !self.is_attached()
    }

    async fn create(&self, mut tab: CreateTarget, context_name: Option<&str>) -> Result<Arc<Page>> {
        // Where there are windows, a person may be typing in one.
        tab.background = !self.options.headless;
        if self.has_own_windows() {
            self.front_tabs.open(&self.root, context_name, tab.browser_context_id.clone()).await?;
            tab.new_window = false;
        }
        let target = self.root.call(tab).await?.target_id;
        // The browser announces a new tab before it answers.
        let page = self.connect_tab(&self.tabs.by_target(&target).ok_or(Error::Closed)?).await?;
        if self.is_attached() {
            attach::wait_for_set_up(&page).await?;
        }
        Ok(page)
    }
}

/// Where downloads arrive.
fn staging_folder(options: &LaunchOptions) -> PathBuf {
    options.profile.join("Surefoot Incoming")
}
