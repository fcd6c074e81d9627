//! The cookies that a tab has, which in an isolated context are not the profile's.

use serde::Deserialize;
use serde_json::{Value, json};
use surefoot_core::tool::values::NewCookie;

use super::Page;
use crate::{Hands, Result};

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JarCookie {
    pub name: String,
    pub value: String,
    pub domain: String,
    pub path: String,
    /// Unix seconds, or negative for a session cookie.
    pub expires: f64,
    pub http_only: bool,
    pub secure: bool,
    pub same_site: Option<String>,
    partition_key: Option<Value>,
}

impl Page {
    /// Without this the browser takes the profile's cookies, even when a tab's own session asks.
    fn in_own_context(&self, mut params: Value) -> Value {
        if let Some((_, id)) = &self.state.lock().isolated_context {
            params["browserContextId"] = id.as_str().into();
        }
        params
    }

    pub async fn jar(&self) -> Result<Vec<JarCookie>> {
        #[derive(Deserialize)]
        struct Jar {
            cookies: Vec<JarCookie>,
        }
        Ok(self.root.call::<Jar>("Storage.getCookies", self.in_own_context(json!({}))).await?.cookies)
    }
}

impl Hands<'_> {
    /// The browser drops a cookie that breaks its rules without a word, so read it back.
    pub async fn set_cookie(&self, cookie: &NewCookie, domain: &str, path: &str) -> Result<()> {
        let NewCookie { name, value, http_only, secure, expires, same_site, .. } = cookie;
        let mut fields = json!({
            "name": name, "value": value, "domain": domain, "path": path, "httpOnly": http_only, "secure": secure,
        });
        if let Some(expires) = expires.filter(|seconds| *seconds >= 0.0) {
            fields["expires"] = expires.into();
        }
        if let Some(same_site) = same_site {
            fields["sameSite"] = json!(same_site);
        }
        self.page.root.command("Storage.setCookies", self.page.in_own_context(json!({ "cookies": [fields] }))).await
    }

    pub async fn delete_cookies(&self, cookies: &[JarCookie]) -> Result<()> {
        for JarCookie { name, domain, path, partition_key, .. } in cookies {
            let mut which = json!({ "name": name, "domain": domain, "path": path });
            if let Some(key) = partition_key {
                which["partitionKey"] = key.clone();
            }
            self.page.session.command("Network.deleteCookies", which).await?;
        }
        Ok(())
    }

    pub async fn clear_cookies(&self) -> Result<()> {
        self.page.root.command("Storage.clearCookies", self.page.in_own_context(json!({}))).await
    }
}
