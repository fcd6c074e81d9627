//! Reads and sets a browser's cookies and local storage as a whole.
//!
//! Only a document of an origin can reach its local storage. So a tab that is never listed visits each one, and every
//! request of that tab is answered here: the sites hear nothing.

use std::collections::BTreeSet;

use base64::Engine;
use serde::Deserialize;
use serde_json::{Value, json};
use surefoot_core::storage_state::{Item, OriginState, SESSION, SameSite, StorageState, StoredCookie, web_origin};

use super::Browser;
use crate::cdp::{Event, Session};
use crate::{Error, Result};

pub(super) const ERRAND_URL: &str = "about:blank#surefoot-errand";
/// It names an icon, or the browser would ask the site for one.
const STAND_IN: &str = r#"<link rel="icon" href="data:,">"#;
const MAX_ORIGINS: usize = 1000;

#[derive(Default)]
pub(super) struct Storage {
    /// The browser cannot list the origins that have local storage.
    visited: BTreeSet<String>,
    errands: BTreeSet<String>,
}

/// Closes its tab when it is dropped.
pub(super) struct Errand<'a> {
    browser: &'a Browser,
    target: String,
    pub session: Session,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JarCookie {
    name: String,
    value: String,
    domain: String,
    path: String,
    expires: Option<f64>,
    #[serde(default)]
    http_only: bool,
    #[serde(default)]
    secure: bool,
    same_site: Option<SameSite>,
    #[serde(default)]
    partition_key: Value,
}

impl Browser {
    /// Every cookie, and the local storage of `more_origins` and of each origin that was visited since the start.
    pub async fn storage_state(&self, more_origins: &[String]) -> Result<StorageState> {
        #[derive(Deserialize)]
        struct Items {
            entries: Vec<(String, String)>,
        }
        let mut state = StorageState { cookies: self.stored_cookies().await?, origins: Vec::new() };
        let mut origins = self.storage.lock().visited.clone();
        origins.extend(more_origins.iter().filter_map(|origin| web_origin(origin)));
        if origins.is_empty() {
            return Ok(state);
        }
        let errand = Errand::start(self).await?;
        for origin in origins {
            // Such as one on a port that the browser never opens.
            let Some(storage) = errand.visit(&origin).await? else { continue };
            let params = json!({ "storageId": storage });
            let Items { entries } = errand.session.call("DOMStorage.getDOMStorageItems", params).await?;
            let local_storage: Vec<Item> = entries.into_iter().map(|(name, value)| Item { name, value }).collect();
            if !local_storage.is_empty() {
                state.origins.push(OriginState { origin, local_storage, has_databases: false });
            }
        }
        Ok(state)
    }

    /// Adds a state to what the browser has. Gives the names of the cookies that it did not keep, such as expired ones.
    pub async fn add_storage_state(&self, state: &StorageState) -> Result<Vec<String>> {
        // One by one, since a single cookie that the browser dislikes fails its whole call.
        let set = |cookie| self.root.command("Storage.setCookies", json!({ "cookies": [parameters(cookie)] }));
        let sent: Vec<_> = state.cookies.iter().map(set).collect();
        futures_util::future::join_all(sent).await;
        if !state.origins.is_empty() {
            let errand = Errand::start(self).await?;
            for OriginState { origin, local_storage, .. } in &state.origins {
                let unreachable =
                    || Error::Protocol { method: "Page.navigate", message: format!("{origin} cannot be opened") };
                let storage = errand.visit(origin).await?.ok_or_else(unreachable)?;
                self.storage.lock().note_visit(origin);
                let set = |Item { name, value }: &Item| {
                    let params = json!({ "storageId": storage, "key": name, "value": value });
                    errand.session.command("DOMStorage.setDOMStorageItem", params)
                };
                let sent: Vec<_> = local_storage.iter().map(set).collect();
                futures_util::future::try_join_all(sent).await?;
            }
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
    pub async fn clear_storage_state(&self) -> Result<()> {
        self.root.command("Storage.clearCookies", json!({})).await?;
        let origins = self.storage.lock().visited.clone();
        if origins.is_empty() {
            return Ok(());
        }
        let errand = Errand::start(self).await?;
        for origin in origins {
            if let Some(storage) = errand.visit(&origin).await? {
                errand.session.command("DOMStorage.clear", json!({ "storageId": storage })).await?;
            }
        }
        Ok(())
    }

    /// Every cookie, with all that it takes to set it again.
    pub async fn stored_cookies(&self) -> Result<Vec<StoredCookie>> {
        #[derive(Deserialize)]
        struct Jar {
            cookies: Vec<JarCookie>,
        }
        let Jar { cookies } = self.root.call("Storage.getCookies", json!({})).await?;
        Ok(cookies.into_iter().map(StoredCookie::from).collect())
    }

    /// Sees each event of a session first. `Some` if nothing else has a use for it.
    pub(super) fn storage_event(&self, event: &Event) -> Option<()> {
        let session = event.session?;
        let is_errand = || self.storage.lock().errands.contains(session);
        match event.method {
            "Page.frameNavigated" => {
                let params: Value = event.params()?;
                self.storage.lock().note_visit(params["frame"]["securityOrigin"].as_str()?);
                None
            }
            "Fetch.requestPaused" if is_errand() => {
                let answer = json!({
                    "requestId": event.params::<Value>()?["requestId"],
                    "responseCode": 200,
                    "responseHeaders": [{ "name": "Content-Type", "value": "text/html" }],
                    "body": base64::engine::general_purpose::STANDARD.encode(STAND_IN),
                });
                self.connection.session(Some(session)).send("Fetch.fulfillRequest", answer);
                Some(())
            }
            _ => None,
        }
    }
}

impl Storage {
    fn note_visit(&mut self, address: &str) {
        if self.visited.len() < MAX_ORIGINS {
            self.visited.extend(web_origin(address));
        }
    }
}

impl<'a> Errand<'a> {
    pub async fn start(browser: &'a Browser) -> Result<Self> {
        let text = |reply: Value, field: &str| reply[field].as_str().map(str::to_owned).ok_or(Error::Closed);
        let params = json!({ "url": ERRAND_URL, "background": true });
        let target = text(browser.root.call("Target.createTarget", params).await?, "targetId")?;
        let params = json!({ "targetId": target, "flatten": true });
        let id = text(browser.root.call("Target.attachToTarget", params).await?, "sessionId")?;
        let errand = Self { browser, target, session: browser.connection.session(Some(&id)) };
        browser.storage.lock().errands.insert(id);
        // A service worker would answer in our place, with the site's own page.
        errand.session.send("Network.enable", json!({}));
        errand.session.send("Network.setBypassServiceWorker", json!({ "bypass": true }));
        errand.session.command("Fetch.enable", json!({})).await?;
        Ok(errand)
    }

    /// Gives the protocol's name for the origin's local storage.
    async fn visit(&self, origin: &str) -> Result<Option<Value>> {
        let url = format!("{origin}/");
        let started: Value = self.session.call("Page.navigate", json!({ "url": url })).await?;
        Ok(started["errorText"].is_null().then(|| json!({ "storageKey": url, "isLocalStorage": true })))
    }
}

impl Drop for Errand<'_> {
    fn drop(&mut self) {
        self.browser.storage.lock().errands.retain(|id| Some(id.as_str()) != self.session.id.as_deref());
        self.browser.root.send("Target.closeTarget", json!({ "targetId": self.target }));
    }
}

impl From<JarCookie> for StoredCookie {
    fn from(cookie: JarCookie) -> Self {
        Self {
            name: cookie.name,
            value: cookie.value,
            domain: cookie.domain,
            path: cookie.path,
            expires: cookie.expires.filter(|seconds| *seconds >= 0.0).unwrap_or(SESSION),
            http_only: cookie.http_only,
            secure: cookie.secure,
            same_site: cookie.same_site.unwrap_or_default(),
            partition_key: cookie.partition_key["topLevelSite"].as_str().map(str::to_owned),
            has_cross_site_ancestor: cookie.partition_key["hasCrossSiteAncestor"].as_bool(),
        }
    }
}

fn parameters(cookie: &StoredCookie) -> Value {
    let StoredCookie { name, value, domain, path, http_only, secure, same_site, .. } = cookie;
    let mut params = json!({
        "name": name, "value": value, "domain": domain, "path": path,
        "httpOnly": http_only, "secure": secure, "sameSite": same_site,
    });
    if cookie.expires >= 0.0 {
        params["expires"] = cookie.expires.into();
    }
    if let Some(site) = &cookie.partition_key {
        let has_ancestor = cookie.has_cross_site_ancestor.unwrap_or(true);
        params["partitionKey"] = json!({ "topLevelSite": site, "hasCrossSiteAncestor": has_ancestor });
    }
    params
}
