//! Reads and sets a profile's cookies and local storage as a whole.
//!
//! Only a document of an origin can reach its local storage, so a hidden tab visits each one.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures_util::future::{join_all, try_join_all};
use parking_lot::Mutex;
use surefoot_core::storage_state::{Item, OriginState, SESSION, StorageState, StoredCookie, web_origin};

use super::hidden_tab::HiddenTabs;
use crate::Result;
use crate::cdp::storage::{
    ClearCookies, ClearItems, GetCookies, GetItems, PartitionKey, SetCookies, SetItem, StorageId,
};
use crate::cdp::{self, Session};

const MAX_ORIGINS: usize = 1000;

pub struct Storage {
    root: Session,
    hidden_tabs: Arc<HiddenTabs>,
    /// Since the browser started. It cannot list the origins that have local storage.
    visited: Mutex<BTreeSet<String>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cookie {
    pub name: String,
    pub value: String,
    pub domain: String,
    pub http_only: bool,
}

impl Storage {
    pub(super) fn new(root: &Session, hidden_tabs: &Arc<HiddenTabs>) -> Self {
        Self { root: root.clone(), hidden_tabs: Arc::clone(hidden_tabs), visited: Mutex::default() }
    }

    pub async fn cookies(&self) -> Result<Vec<Cookie>> {
        let brief = |StoredCookie { name, value, domain, http_only, .. }| Cookie { name, value, domain, http_only };
        Ok(self.stored_cookies().await?.into_iter().map(brief).collect())
    }

    /// Every cookie, with all that it takes to set it again.
    pub async fn stored_cookies(&self) -> Result<Vec<StoredCookie>> {
        Ok(self.root.call(GetCookies { browser_context_id: None }).await?.cookies.into_iter().map(to_stored).collect())
    }

    /// Every cookie, and the local storage of `more_origins` and of each origin that was visited since the start.
    pub async fn export(&self, more_origins: &[String]) -> Result<StorageState> {
        let mut state = StorageState { cookies: self.stored_cookies().await?, origins: Vec::new() };
        let mut origins = self.visited.lock().clone();
        origins.extend(more_origins.iter().filter_map(|origin| web_origin(origin)));
        if origins.is_empty() {
            return Ok(state);
        }
        let tab = self.hidden_tabs.open().await?;
        for origin in origins {
            if tab.visit(&origin).await?.is_err() {
                continue;
            }
            let entries = tab.session.call(GetItems { storage_id: StorageId::local(&origin) }).await?.entries;
            let local_storage: Vec<Item> = entries.into_iter().map(|(name, value)| Item { name, value }).collect();
            if !local_storage.is_empty() {
                state.origins.push(OriginState { origin, local_storage, has_databases: false });
            }
        }
        Ok(state)
    }

    /// Adds a state to what the browser has. Gives the names of the cookies that it did not keep, such as expired ones.
    pub async fn import(&self, state: &StorageState) -> Result<Vec<String>> {
        // One by one, since a single cookie that the browser dislikes fails its whole call.
        let set = |cookie| self.root.run(SetCookies { cookies: vec![from_stored(cookie)], browser_context_id: None });
        let sent: Vec<_> = state.cookies.iter().map(set).collect();
        join_all(sent).await;
        if !state.origins.is_empty() {
            self.import_local_storage(&state.origins).await?;
        }
        let kept = self.stored_cookies().await?;
        let is_kept = |cookie: &StoredCookie| {
            let domain = cookie.domain.trim_start_matches('.');
            let has_domain = |other: &StoredCookie| other.domain.trim_start_matches('.').eq_ignore_ascii_case(domain);
            kept.iter().any(|other| other.name == cookie.name && other.value == cookie.value && has_domain(other))
        };
        Ok(state.cookies.iter().filter(|cookie| !is_kept(cookie)).map(|cookie| cookie.name.clone()).collect())
    }

    /// Removes every cookie, and the local storage of each origin that was visited since the start.
    pub async fn clear(&self) -> Result<()> {
        self.root.run(ClearCookies { browser_context_id: None }).await?;
        let origins = self.visited.lock().clone();
        if origins.is_empty() {
            return Ok(());
        }
        let tab = self.hidden_tabs.open().await?;
        for origin in origins {
            if tab.visit(&origin).await?.is_ok() {
                tab.session.run(ClearItems { storage_id: StorageId::local(&origin) }).await?;
            }
        }
        Ok(())
    }

    pub(super) fn note_visit(&self, address: &str) {
        let mut visited = self.visited.lock();
        if visited.len() < MAX_ORIGINS {
            visited.extend(web_origin(address));
        }
    }

    async fn import_local_storage(&self, origins: &[OriginState]) -> Result<()> {
        let tab = self.hidden_tabs.open().await?;
        for OriginState { origin, local_storage, .. } in origins {
            tab.visit(origin).await??;
            self.note_visit(origin);
            let set = |Item { name, value }| {
                tab.session.run(SetItem { storage_id: StorageId::local(origin), key: name, value })
            };
            let sent: Vec<_> = local_storage.iter().cloned().map(set).collect();
            try_join_all(sent).await?;
        }
        Ok(())
    }
}

fn to_stored(cookie: cdp::storage::Cookie) -> StoredCookie {
    let partition = cookie.partition_key.as_ref();
    StoredCookie {
        partition_key: partition.and_then(PartitionKey::top_level_site).map(str::to_owned),
        has_cross_site_ancestor: partition.and_then(PartitionKey::has_cross_site_ancestor),
        name: cookie.name,
        value: cookie.value,
        domain: cookie.domain,
        path: cookie.path,
        expires: cookie.expires.filter(|seconds| *seconds >= 0.0).unwrap_or(SESSION),
        http_only: cookie.http_only,
        secure: cookie.secure,
        same_site: cookie.same_site.unwrap_or_default(),
    }
}

fn from_stored(cookie: &StoredCookie) -> cdp::storage::Cookie {
    let has_cross_site_ancestor = cookie.has_cross_site_ancestor.unwrap_or(true);
    cdp::storage::Cookie {
        name: cookie.name.clone(),
        value: cookie.value.clone(),
        domain: cookie.domain.clone(),
        path: cookie.path.clone(),
        expires: Some(cookie.expires).filter(|seconds| *seconds >= 0.0),
        http_only: cookie.http_only,
        secure: cookie.secure,
        same_site: Some(cookie.same_site),
        partition_key: cookie.partition_key.as_ref().map(|site| PartitionKey::new(site, has_cross_site_ancestor)),
    }
}
