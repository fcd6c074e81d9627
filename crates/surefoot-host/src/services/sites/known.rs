//! Keeps the journal's list of pages with tools true, and tells a client of those on the site that it has reached.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use surefoot_browser::PageTool;
use surefoot_core::error::ToolError;
use surefoot_core::sites::{self, KnownPage, MAX_PAGES_PER_SITE};

use crate::result::{PageFact, ToolResult};
use crate::state::State;
use crate::state::activity::Activity;
use crate::state::journal::JournalHandle;
use crate::state::tab::Tab;

const MAX_CACHED_SITES: usize = 32;
const MAX_TOLD: usize = 2000;
/// A hint is not worth waiting for a busy journal.
const HINT_TIMEOUT: Duration = Duration::from_millis(500);

pub struct KnownSites {
    /// The journal's rows for the sites that were visited lately. The lock is held until a change is stored, and is fair,
    /// so changes keep their order and whoever asks next sees them.
    cache: Arc<tokio::sync::Mutex<HashMap<String, Vec<KnownPage>>>>,
    /// The clients that have been told of a site.
    told: Mutex<VecDeque<(u64, String)>>,
    journal: Arc<JournalHandle>,
    activity: Arc<Activity>,
}

impl KnownSites {
    pub fn new(state: &State) -> Self {
        Self {
            cache: Arc::default(),
            told: Mutex::default(),
            journal: Arc::clone(&state.journal),
            activity: Arc::clone(&state.activity),
        }
    }

    /// Does nothing unless the result shows a new page or other tools.
    pub async fn observe(&self, tab: &Tab, client: u64, result: &mut ToolResult) {
        let has_arrived = !result.page.is_empty();
        if (!has_arrived && result.page_tools.is_empty()) || tab.profile.is_isolated() || !tab.is_open() {
            return;
        }
        let Ok(Some((origin, elsewhere))) = tokio::time::timeout(HINT_TIMEOUT, self.learn(tab)).await else { return };
        let mut told = self.told.lock();
        let key = (client, origin);
        if let Some(sentence) = elsewhere.filter(|_| has_arrived && !told.contains(&key)) {
            result.page.push(PageFact::ToolsElsewhere(sentence));
            told.push_front(key);
            told.truncate(MAX_TOLD);
        }
    }

    /// Stores the tab's tools in the background, if they have changed. Gives its origin, and a line on the tools elsewhere.
    pub async fn learn(&self, tab: &Tab) -> Option<(String, Option<String>)> {
        let tools = own_tools(tab);
        let origin = sites::origin_of(&tab.page.status().url)?;
        let page = known_page(tab, &tools);
        let mut cache = Arc::clone(&self.cache).lock_owned().await;
        if !cache.contains_key(&origin) {
            let wanted = origin.clone();
            let stored = self.journal.with(move |journal| journal.known_pages(Some(&wanted))).await.ok()?;
            if cache.len() >= MAX_CACHED_SITES {
                cache.clear();
            }
            cache.insert(origin.clone(), stored);
        }
        let pages = cache.get_mut(&origin)?;
        let names: Vec<&str> = tools.iter().map(|tool| tool.name.as_str()).collect();
        let elsewhere =
            sites::describe_other_pages(pages, page.as_ref().map(|page| page.path.as_str()), &names, &tab.encoder());
        let was =
            |page: &KnownPage| pages.iter().find(|known| known.path == page.path).map_or(&[][..], |known| &known.tools);
        if let Some(page) = page.filter(|page| was(page) != page.tools) {
            pages.retain(|known| known.path != page.path);
            pages.splice(..0, (!page.tools.is_empty()).then(|| page.clone()));
            pages.truncate(MAX_PAGES_PER_SITE);
            let handle = Arc::clone(&self.journal);
            let working = self.activity.begin_work();
            tokio::spawn(async move {
                if handle.with(move |journal| journal.remember_page(&page)).await.is_err() {
                    cache.clear();
                }
                drop((cache, working));
            });
        }
        Some((origin, elsewhere))
    }

    /// For a scan, which must say so if nothing could be stored.
    pub async fn store(&self, page: KnownPage) -> Result<(), ToolError> {
        let mut cache = self.cache.lock().await;
        cache.remove(&page.origin);
        let store = move |journal: &surefoot_journal::Journal| {
            let was = journal.known_pages(Some(&page.origin))?.into_iter().find(|known| known.path == page.path);
            if was.map(|known| known.tools).unwrap_or_default() == page.tools {
                Ok(())
            } else {
                journal.remember_page(&page)
            }
        };
        self.journal.with(store).await
    }

    pub async fn all(&self) -> Result<Vec<KnownPage>, ToolError> {
        let _cache = self.cache.lock().await;
        self.journal.with(|journal| journal.known_pages(None)).await
    }

    /// One site, or all. Returns how many pages it was.
    pub async fn forget(&self, origin: Option<String>) -> Result<usize, ToolError> {
        let mut cache = self.cache.lock().await;
        cache.clear();
        self.journal.with(move |journal| journal.forget_pages(origin.as_deref())).await
    }
}

/// A third party's frame does not speak for the site.
pub fn own_tools(tab: &Tab) -> Vec<PageTool> {
    tab.page.tools.list().into_iter().filter(|tool| !tool.is_third_party).collect()
}

pub fn known_page(tab: &Tab, tools: &[PageTool]) -> Option<KnownPage> {
    let status = tab.page.status();
    // An outage or a login wall says nothing of what the page offers.
    let is_gone = matches!(status.http_status, Some(404 | 410));
    let is_usable = status.load_error.is_none() && status.http_status.is_none_or(|code| code < 400);
    let tools = tools.iter().filter(|_| !is_gone).map(|tool| (tool.name.as_str(), tool.description.as_str()));
    KnownPage::new(&status.url, tools, &tab.encoder()).filter(|_| is_gone || is_usable)
}
