//! Operations on cookies and web storage.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bundles::STORAGE;
use super::{Definition, Kind, Operation};

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct ListCookies {
    /// Only those whose domain contains this.
    pub domain: Option<String>,
    /// Only those whose path starts with this.
    pub path: Option<String>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct GetCookie {
    /// The cookie's name.
    pub name: String,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SetCookie {
    /// The cookie's name.
    pub name: String,
    /// Its value.
    pub value: String,
    /// A leading dot takes in subdomains. Default: the page's host.
    pub domain: Option<String>,
    /// Default: /.
    pub path: Option<String>,
    /// Unix seconds. Default: a session cookie.
    pub expires: Option<f64>,
    /// Keep it from the page's scripts.
    #[serde(default)]
    pub http_only: bool,
    /// Send it only over HTTPS.
    #[serde(default)]
    pub secure: bool,
    /// Default: the browser's.
    pub same_site: Option<SameSite>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub enum SameSite {
    Strict,
    Lax,
    None,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct DeleteCookie {
    /// The cookie's name.
    pub name: String,
    /// Default: any.
    pub domain: Option<String>,
    /// Default: any.
    pub path: Option<String>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct ClearCookies {}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct SaveState {
    /// A file in the project, ending in .json. Default: a new one in the output folder.
    pub filename: Option<String>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct LoadState {
    /// A storage-state file in the project.
    pub filename: String,
}

macro_rules! define {
    ($($type:ident: $kind:ident $name:literal $summary:literal;)*) => {$(
        impl $type {
            pub const DEFINITION: Definition = Definition::bundled(&STORAGE, Kind::$kind, $name, $summary);
        }
    )*};
}

define! {
    ListCookies: Read "browser_cookie_list" "List the profile's cookies, with their values.";
    GetCookie: Read "browser_cookie_get" "Show the cookies of one name.";
    SetCookie: Act "browser_cookie_set" "Set a cookie, and read it back.";
    DeleteCookie: Act "browser_cookie_delete" "Delete the cookies of one name.";
    ClearCookies: Act "browser_cookie_clear" "Delete every cookie of the profile.";
    SaveState: Read "browser_storage_state" "Save cookies and local storage to a file.";
    LoadState: Act "browser_set_storage_state" "Replace cookies and local storage with a file's.";
    ListLocal: Read "browser_localstorage_list" "List the page's local storage.";
    GetLocal: Read "browser_localstorage_get" "Show one item of local storage.";
    SetLocal: Act "browser_localstorage_set" "Set an item of local storage.";
    DeleteLocal: Act "browser_localstorage_delete" "Delete an item of local storage.";
    ClearLocal: Act "browser_localstorage_clear" "Empty the page's local storage.";
    ListSession: Read "browser_sessionstorage_list" "List the page's session storage.";
    GetSession: Read "browser_sessionstorage_get" "Show one item of session storage.";
    SetSession: Act "browser_sessionstorage_set" "Set an item of session storage.";
    DeleteSession: Act "browser_sessionstorage_delete" "Delete an item of session storage.";
    ClearSession: Act "browser_sessionstorage_clear" "Empty the page's session storage.";
}

/// Named as on `window`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Area {
    #[serde(rename = "localStorage")]
    Local,
    #[serde(rename = "sessionStorage")]
    Session,
}

/// What one of the ten web storage tools asks. Without a key, it is about every item.
#[derive(Debug, Clone, Copy)]
pub struct Item<'a> {
    pub area: Area,
    pub key: Option<&'a str>,
    pub value: Option<&'a str>,
}

macro_rules! web_storage {
    ($($area:ident: $list:ident $get:ident $set:ident $delete:ident $clear:ident;)*) => {
        $(
            #[derive(Debug, Clone, Deserialize, JsonSchema)]
            pub struct $list {}

            #[derive(Debug, Clone, Deserialize, JsonSchema)]
            pub struct $get {
                /// The item's name.
                pub key: String,
            }

            #[derive(Debug, Clone, Deserialize, JsonSchema)]
            pub struct $set {
                /// The item's name.
                pub key: String,
                /// Its value.
                pub value: String,
            }

            #[derive(Debug, Clone, Deserialize, JsonSchema)]
            pub struct $delete {
                /// The item's name.
                pub key: String,
            }

            #[derive(Debug, Clone, Deserialize, JsonSchema)]
            pub struct $clear {}
        )*

        impl Operation {
            /// `None` unless it is a web storage tool.
            pub fn storage_item(&self) -> Option<Item<'_>> {
                let (area, key, value) = match self {
                    $(
                        Self::$list(_) | Self::$clear(_) => (Area::$area, None, None),
                        Self::$get($get { key }) | Self::$delete($delete { key }) => (Area::$area, Some(key), None),
                        Self::$set($set { key, value }) => (Area::$area, Some(key), Some(value)),
                    )*
                    _ => return None,
                };
                Some(Item { area, key: key.map(String::as_str), value: value.map(String::as_str) })
            }
        }
    };
}

web_storage! {
    Local: ListLocal GetLocal SetLocal DeleteLocal ClearLocal;
    Session: ListSession GetSession SetSession DeleteSession ClearSession;
}
