//! The cookie tools.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use surefoot_browser::{Error, TabCookie};
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::tool::values::{NewCookie, SameSite};
use surefoot_core::tool::{Behavior, Definition, StepRole, TabRequirement, Tool, ToolKind, bundles};

use super::common::output_file;
use crate::action::call::Call;
use crate::action::context::ActionContext;
use crate::action::handlers::{ActionHandler, ReadHandler};
use crate::result::ToolResult;
use crate::result::explain::invalid;
use crate::services::attached;
use crate::state::tab::Tab;
use crate::support::clock;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct ListCookies {
    /// Only those whose domain contains this.
    pub domain: Option<String>,
    /// Only those whose path starts with this.
    pub path: Option<String>,
}

impl Tool for ListCookies {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::STORAGE),
        ..Definition::new::<Self>(
            "browser_cookie_list",
            ToolKind::Read,
            "List the profile's cookies, with their values.",
        )
    };

    fn behavior(&self) -> Behavior {
        Behavior { tab: TabRequirement::Any, ..Behavior::default() }
    }
}

impl ReadHandler for ListCookies {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        let domain = self.domain.as_deref().unwrap_or_default();
        let path = self.path.as_deref().unwrap_or_default();
        let cookies = matching(tab, |cookie| cookie.domain.contains(domain) && cookie.path.starts_with(path)).await?;
        show(call, tab, &cookies, |_| String::new())
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct GetCookie {
    /// The cookie's name.
    pub name: String,
}

impl Tool for GetCookie {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::STORAGE),
        ..Definition::new::<Self>("browser_cookie_get", ToolKind::Read, "Show the cookies of one name.")
    };

    fn behavior(&self) -> Behavior {
        Behavior { tab: TabRequirement::Any, ..Behavior::default() }
    }
}

impl ReadHandler for GetCookie {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        let cookies = matching(tab, |cookie| cookie.name == self.name).await?;
        show(call, tab, &cookies, |TabCookie { http_only, secure, same_site, expires, .. }| {
            let expires = if *expires < 0.0 { "session".into() } else { format!("{expires:.0}") };
            let same_site = same_site.as_deref().unwrap_or("Lax");
            format!(", httpOnly: {http_only}, secure: {secure}, sameSite: {same_site}, expires: {expires}")
        })
    }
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

impl Tool for SetCookie {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::STORAGE),
        private_names: &["value"],
        step_role: StepRole::NeverRecorded,
        ..Definition::new::<Self>("browser_cookie_set", ToolKind::Act, "Set a cookie, and read it back.")
    };

    fn behavior(&self) -> Behavior {
        Behavior { tab: TabRequirement::Any, ..Behavior::default() }
    }
}

impl ActionHandler for SetCookie {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let tab = cx.tab;
        let input_lock = cx.input_lock;
        let host = url::Url::parse(&tab.page.status().url).ok().and_then(|url| url.host_str().map(str::to_owned));
        let domain =
            self.domain.clone().or(host).ok_or_else(|| invalid("give domain, or open a page of the site first."))?;
        let path = self.path.as_deref().unwrap_or("/");
        let encoder = tab.encoder();
        cx.describe(format!(
            "set cookie {} for {}",
            encoder.quote(&clip(&self.name, 80)),
            encoder.inline(&clip(&domain, 80))
        ));
        let Self { name, value, expires, http_only, secure, same_site, .. } = self.clone();
        let cookie = NewCookie { name, value, expires, http_only, secure, same_site };
        let stored = async {
            match input_lock.set_cookie(&cookie, &domain, path).await {
                Err(Error::Protocol(_)) => Ok(()),
                stored => stored,
            }
        };
        cx.send(stored).await?;

        let is_same = |cookie: &TabCookie| {
            let is_there = cookie.domain.trim_start_matches('.').eq_ignore_ascii_case(domain.trim_start_matches('.'));
            is_there && (&cookie.name, &cookie.value, cookie.path.as_str()) == (&self.name, &self.value, path)
        };
        let is_over = self.expires.is_some_and(|at| (0.0..=clock::now() as f64 / 1000.0).contains(&at));
        if matching(tab, is_same).await?.is_empty() != is_over {
            return Err(ToolError::failed(
                Code::Mismatch,
                "the browser rejected the cookie. Check its domain and path. Its value cannot have a semicolon, and sameSite None needs secure.",
            ));
        }
        cx.set_verified(true);
        Ok(())
    }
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

impl Tool for DeleteCookie {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::STORAGE),
        step_role: StepRole::NeverRecorded,
        ..Definition::new::<Self>("browser_cookie_delete", ToolKind::Act, "Delete the cookies of one name.")
    };

    fn behavior(&self) -> Behavior {
        Behavior { tab: TabRequirement::Any, ..Behavior::default() }
    }
}

impl ActionHandler for DeleteCookie {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let is_meant = |cookie: &TabCookie| {
            let is_or_any = |given: &Option<String>, own: &String| given.as_ref().is_none_or(|given| given == own);
            cookie.name == self.name && is_or_any(&self.domain, &cookie.domain) && is_or_any(&self.path, &cookie.path)
        };
        let tab = cx.tab;
        let input_lock = cx.input_lock;
        let cookies = matching(tab, is_meant).await?;
        cx.describe(format!("delete cookie {} ({} found)", tab.encoder().quote(&clip(&self.name, 80)), cookies.len()));
        cx.send(input_lock.delete_cookies(&cookies)).await?;
        cx.set_verified(matching(tab, is_meant).await?.is_empty());
        Ok(())
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct ClearCookies {}

impl Tool for ClearCookies {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::STORAGE),
        step_role: StepRole::NeverRecorded,
        ..Definition::new::<Self>("browser_cookie_clear", ToolKind::Act, "Delete every cookie of the profile.")
    };

    fn behavior(&self) -> Behavior {
        Behavior { tab: TabRequirement::Any, ..Behavior::default() }
    }
}

impl ActionHandler for ClearCookies {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let tab = cx.tab;
        let input_lock = cx.input_lock;
        attached::refuse_sign_out(tab)?;
        cx.describe("delete every cookie".into());
        cx.send(input_lock.clear_cookies()).await?;
        cx.set_verified(matching(tab, |_| true).await?.is_empty());
        Ok(())
    }
}

async fn matching(tab: &Tab, is_wanted: impl Fn(&TabCookie) -> bool) -> Result<Vec<TabCookie>, ToolError> {
    let mut cookies = tab.page.cookies.list().await.map_err(|error| tab.explain(&error))?;
    cookies.retain(is_wanted);
    cookies.sort_by(|a, b| (&a.domain, &a.name, &a.path).cmp(&(&b.domain, &b.name, &b.path)));
    Ok(cookies)
}

fn show(
    call: &Call,
    tab: &Tab,
    cookies: &[TabCookie],
    more: fn(&TabCookie) -> String,
) -> Result<ToolResult, ToolError> {
    let encoder = tab.encoder();
    let mut result = ToolResult::read(call.tool(), format!("{} cookies", cookies.len()));
    if cookies.is_empty() {
        result.print("No cookies found");
    }
    let line = |cookie: &TabCookie| {
        let TabCookie { name, value, domain, path, .. } = cookie;
        format!("- {}", encoder.inline(&format!("{name}={value} (domain: {domain}, path: {path}{})", more(cookie))))
    };
    output_file::lines(call, None, "", cookies.iter().map(line).collect(), "Give a domain.", &mut result)?;
    result.add_evidence("cookies", json!(cookies.len()));
    Ok(result)
}
