//! Keeps the journal's list of pages with tools true, and tells a client of the ones on the site that it has reached.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use surefoot_browser::PageTool;
use surefoot_core::fault::Fault;
use surefoot_core::sites::{self, KnownPage, MAX_PAGES_PER_SITE};

use crate::call::Call;
use crate::draft::{Draft, Section};
use crate::host::Shared;
use crate::profile::ISOLATED;
use crate::tabs::{self, Tab};

const MAX_CACHED_SITES: usize = 32;
const MAX_TOLD: usize = 2000;
/// A hint is not worth waiting for a busy journal.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Memory {
    /// The journal's rows for the sites that were visited lately. The lock is held until a change is stored, and is fair,
    /// so changes keep their order and whoever asks next sees them.
    cache: Arc<tokio::sync::Mutex<HashMap<String, Vec<KnownPage>>>>,
    /// The clients that have been told of a site.
    told: Mutex<VecDeque<(u64, String)>>,
}

/// Follows every call, and does nothing unless its reply shows a new page or other tools.
pub async fn observe(call: &Call<'_>, draft: &mut Draft) {
    let has_arrived = draft.has(Section::Page);
    if !has_arrived && !draft.has(Section::PageTools) {
        return;
    }
    let Some(name) = &draft.receipt.tab else { return };
    let Ok((profile, _)) = tabs::setting(call).await else { return };
    let Some(tab) = tabs::by_name(name, &call.host.tabs.of(&profile)).ok().filter(|_| profile.name != ISOLATED) else {
        return;
    };
    let Ok(Some((origin, elsewhere))) = tokio::time::timeout(PATIENCE, learn(call.host, &tab)).await else { return };
    let (mut told, telling) = (call.host.sites.memory.told.lock(), (call.session.id, origin));
    if let Some(line) = elsewhere.filter(|_| has_arrived && !told.contains(&telling)) {
        draft.add(Section::Page, format!("- {line}"));
        told.push_front(telling);
        told.truncate(MAX_TOLD);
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
    let is_sound = status.load_error.is_none() && status.http_status.is_none_or(|code| code < 400);
    let tools = tools.iter().filter(|_| !is_gone).map(|tool| (tool.name.as_str(), tool.description.as_str()));
    KnownPage::new(&status.url, tools, &tab.encoder()).filter(|_| is_gone || is_sound)
}

/// Stores the tab's tools in the background, if they have changed. Gives its origin, and a line on the tools elsewhere.
pub async fn learn(host: &Arc<Shared>, tab: &Tab) -> Option<(String, Option<String>)> {
    let tools = own_tools(tab);
    let (origin, page) = (sites::origin_of(&tab.page.status().url)?, known_page(tab, &tools));
    let mut cache = Arc::clone(&host.sites.memory.cache).lock_owned().await;
    if !cache.contains_key(&origin) {
        let wanted = origin.clone();
        let stored = host.ledger.with(move |journal| journal.known_pages(Some(&wanted))).await.ok()?;
        if cache.len() >= MAX_CACHED_SITES {
            cache.clear();
        }
        cache.insert(origin.clone(), stored);
    }
    let pages = cache.get_mut(&origin)?;
    let names: Vec<&str> = tools.iter().map(|tool| tool.name.as_str()).collect();
    let elsewhere = sites::mention(pages, page.as_ref().map(|page| page.path.as_str()), &names, &tab.encoder());
    let was =
        |page: &KnownPage| pages.iter().find(|known| known.path == page.path).map_or(&[][..], |known| &known.tools);
    if let Some(page) = page.filter(|page| was(page) != page.tools) {
        pages.retain(|known| known.path != page.path);
        pages.splice(..0, (!page.tools.is_empty()).then(|| page.clone()));
        pages.truncate(MAX_PAGES_PER_SITE);
        let (ledger, working) = (Arc::clone(&host.ledger), host.working());
        tokio::spawn(async move {
            if ledger.with(move |journal| journal.remember_page(&page)).await.is_err() {
                cache.clear();
            }
            drop((cache, working));
        });
    }
    Some((origin, elsewhere))
}

/// For a scan, which must say so if nothing could be stored.
pub async fn store(host: &Shared, page: KnownPage) -> Result<(), Fault> {
    let mut cache = host.sites.memory.cache.lock().await;
    cache.remove(&page.origin);
    let store = move |journal: &surefoot_journal::Journal| {
        let was = journal.known_pages(Some(&page.origin))?.into_iter().find(|known| known.path == page.path);
        if was.map(|known| known.tools).unwrap_or_default() == page.tools {
            Ok(())
        } else {
            journal.remember_page(&page)
        }
    };
    host.ledger.with(store).await
}

pub async fn all(host: &Shared) -> Result<Vec<KnownPage>, Fault> {
    let _cache = host.sites.memory.cache.lock().await;
    host.ledger.with(|journal| journal.known_pages(None)).await
}

/// One site, or all. Returns how many pages it was.
pub async fn forget(host: &Shared, origin: Option<String>) -> Result<usize, Fault> {
    let mut cache = host.sites.memory.cache.lock().await;
    cache.clear();
    host.ledger.with(move |journal| journal.forget_pages(origin.as_deref())).await
}
