//! Isolated contexts: named groups of tabs with cookies and storage of their own, which never reach the disk.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use super::Browser;
use crate::{Error, Page, Result};

const MAX_CONTEXTS: usize = 20;

/// The name and the browser's id of each.
#[derive(Default)]
pub(super) struct Contexts {
    known: parking_lot::Mutex<Vec<(String, String)>>,
    /// So that two calls with a new name get the same context.
    making: tokio::sync::Mutex<()>,
}

impl Contexts {
    pub fn find(&self, id: &str) -> Option<(String, String)> {
        self.known.lock().iter().find(|(_, own)| own == id).cloned()
    }
}

impl Browser {
    /// Whether a tab can be opened in the context of this name.
    pub fn has_room_for_context(&self, name: &str) -> bool {
        let known = self.contexts.known.lock();
        known.len() < MAX_CONTEXTS || known.iter().any(|(own, _)| own == name)
    }

    pub async fn new_isolated_page(&self, name: &str) -> Result<Arc<Page>> {
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Created {
            browser_context_id: String,
            target_id: String,
        }
        let _making = self.contexts.making.lock().await;
        let known = self.contexts.known.lock().iter().find(|(own, _)| own == name).map(|(_, id)| id.clone());
        let id = match known {
            Some(id) => id,
            None => {
                let made = self.root.call::<Created>("Target.createBrowserContext", json!({ "disposeOnDetach": true }));
                let id = made.await?.browser_context_id;
                let downloads = json!({
                    "behavior": "allowAndName", "downloadPath": self.staging(), "eventsEnabled": true, "browserContextId": id,
                });
                self.root.send("Browser.setDownloadBehavior", downloads);
                self.grant_permissions(Some(&id)).await?;
                self.contexts.known.lock().push((name.to_owned(), id.clone()));
                id
            }
        };
        let params = json!({ "url": "about:blank", "browserContextId": id, "newWindow": true });
        let Created { target_id, .. } = self.root.call("Target.createTarget", params).await?;
        self.enter(&self.page_of_target(&target_id).ok_or(Error::Closed)?).await
    }

    /// Ends the contexts that have no tab, with their cookies.
    pub async fn end_empty_contexts(&self) {
        let _making = self.contexts.making.lock().await;
        let used: Vec<String> = self.pages().iter().filter_map(|page| page.isolated_context()).collect();
        for (_, id) in self.contexts.known.lock().extract_if(.., |(name, _)| !used.contains(name)) {
            self.root.send("Target.disposeBrowserContext", json!({ "browserContextId": id }));
            self.connections.lock().remove(&Some(id));
        }
    }
}

impl Page {
    /// `None` for a tab that has the profile's own cookies.
    pub fn isolated_context(&self) -> Option<String> {
        self.state.lock().isolated_context.as_ref().map(|(name, _)| name.clone())
    }
}
