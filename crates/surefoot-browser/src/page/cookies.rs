//! The cookies that a tab has, which in an isolated context are not the profile's.

use surefoot_core::storage_state::{SESSION, SameSite};
use surefoot_core::tool::values::{self, NewCookie};

use crate::Result;
use crate::cdp::Session;
use crate::cdp::network::DeleteCookies;
use crate::cdp::storage::{ClearCookies, Cookie, GetCookies, PartitionKey, SetCookies};

/// Changing them is input, so that goes through the tab's `InputLock`.
pub struct Cookies {
    root: Session,
    session: Session,
    context: Option<String>,
}

#[derive(Debug, Clone)]
pub struct TabCookie {
    pub name: String,
    pub value: String,
    pub domain: String,
    pub path: String,
    /// Unix seconds, or negative for a session cookie.
    pub expires: f64,
    pub http_only: bool,
    pub secure: bool,
    pub same_site: Option<String>,
    partition_key: Option<PartitionKey>,
}

impl Cookies {
    pub(super) fn new(root: &Session, session: &Session, context: Option<String>) -> Self {
        Self { root: root.clone(), session: session.clone(), context }
    }

    pub async fn list(&self) -> Result<Vec<TabCookie>> {
        let cookies = self.root.call(GetCookies { browser_context_id: self.context.clone() }).await?.cookies;
        Ok(cookies.into_iter().map(TabCookie::from).collect())
    }

    pub(crate) async fn set(&self, cookie: &NewCookie, domain: &str, path: &str) -> Result<()> {
        let cookie = Cookie {
            name: cookie.name.clone(),
            value: cookie.value.clone(),
            domain: domain.to_owned(),
            path: path.to_owned(),
            expires: cookie.expires.filter(|seconds| *seconds >= 0.0),
            http_only: cookie.http_only,
            secure: cookie.secure,
            same_site: cookie.same_site.map(|same_site| match same_site {
                values::SameSite::Strict => SameSite::Strict,
                values::SameSite::Lax => SameSite::Lax,
                values::SameSite::None => SameSite::None,
            }),
            partition_key: None,
        };
        self.root.run(SetCookies { cookies: vec![cookie], browser_context_id: self.context.clone() }).await
    }

    pub(crate) async fn delete(&self, cookies: &[TabCookie]) -> Result<()> {
        for cookie in cookies {
            let TabCookie { name, domain, path, partition_key, .. } = cookie.clone();
            self.session.run(DeleteCookies { name, domain, path, partition_key }).await?;
        }
        Ok(())
    }

    pub(crate) async fn clear(&self) -> Result<()> {
        self.root.run(ClearCookies { browser_context_id: self.context.clone() }).await
    }
}

impl From<Cookie> for TabCookie {
    fn from(cookie: Cookie) -> Self {
        let Cookie { name, value, domain, path, expires, http_only, secure, same_site, partition_key } = cookie;
        let same_site = same_site.map(|same_site| match same_site {
            SameSite::Strict => "Strict".to_owned(),
            SameSite::Lax => "Lax".to_owned(),
            SameSite::None => "None".to_owned(),
        });
        Self {
            name,
            value,
            domain,
            path,
            expires: expires.unwrap_or(SESSION),
            http_only,
            secure,
            same_site,
            partition_key,
        }
    }
}
