//! The `Storage` and `DOMStorage` domains: cookies and local storage.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use surefoot_core::storage_state::SameSite;

use super::command::Done;

commands! {
    /// Without a context the browser takes the profile's cookies, even when an isolated tab's own session asks.
    GetCookies = "Storage.getCookies" {} optional { browser_context_id: Option<String> } -> Cookies;
    SetCookies = "Storage.setCookies" { cookies: Vec<Cookie> } optional { browser_context_id: Option<String> } -> Done;
    ClearCookies = "Storage.clearCookies" {} optional { browser_context_id: Option<String> } -> Done;

    GetItems = "DOMStorage.getDOMStorageItems" { storage_id: StorageId } -> Items;
    SetItem = "DOMStorage.setDOMStorageItem" { storage_id: StorageId, key: String, value: String } -> Done;
    ClearItems = "DOMStorage.clear" { storage_id: StorageId } -> Done;
}

#[derive(Deserialize)]
pub struct Cookies {
    pub cookies: Vec<Cookie>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    pub domain: String,
    pub path: String,
    /// Unix seconds. A session cookie is given with a negative number, and set with none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<f64>,
    #[serde(default)]
    pub http_only: bool,
    #[serde(default)]
    pub secure: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_site: Option<SameSite>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partition_key: Option<PartitionKey>,
}

/// Its form differs between versions of the browser, so it is handed back untouched.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PartitionKey(Value);

impl PartitionKey {
    pub fn new(top_level_site: &str, has_cross_site_ancestor: bool) -> Self {
        Self(json!({ "topLevelSite": top_level_site, "hasCrossSiteAncestor": has_cross_site_ancestor }))
    }

    pub fn top_level_site(&self) -> Option<&str> {
        self.0["topLevelSite"].as_str()
    }

    pub fn has_cross_site_ancestor(&self) -> Option<bool> {
        self.0["hasCrossSiteAncestor"].as_bool()
    }
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StorageId {
    storage_key: String,
    is_local_storage: bool,
}

impl StorageId {
    pub fn local(origin: &str) -> Self {
        Self { storage_key: format!("{origin}/"), is_local_storage: true }
    }
}

#[derive(Deserialize)]
pub struct Items {
    pub entries: Vec<(String, String)>,
}
