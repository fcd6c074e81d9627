//! The cookie tools.

use serde_json::json;
use surefoot_browser::{Error, TabCookie};
use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::storage::{DeleteCookie, GetCookie, ListCookies, SetCookie};

use crate::broker::Act;
use crate::call::Call;
use crate::draft::{Draft, Section};
use crate::explain;
use crate::ops::{invalid, saved};
use crate::tabs::Tab;

async fn matching(tab: &Tab, is_wanted: impl Fn(&TabCookie) -> bool) -> Result<Vec<TabCookie>, Fault> {
    let mut cookies = tab.page.cookies.list().await.map_err(|error| explain::fault(&error, &tab.encoder()))?;
    cookies.retain(is_wanted);
    cookies.sort_by(|a, b| (&a.domain, &a.name, &a.path).cmp(&(&b.domain, &b.name, &b.path)));
    Ok(cookies)
}

pub async fn list(call: &Call<'_>, tab: &Tab, asked: &ListCookies) -> Result<Draft, Fault> {
    let (domain, path) = (asked.domain.as_deref().unwrap_or_default(), asked.path.as_deref().unwrap_or_default());
    let cookies = matching(tab, |cookie| cookie.domain.contains(domain) && cookie.path.starts_with(path)).await?;
    show(call, tab, &cookies, |_| String::new())
}

pub async fn get(call: &Call<'_>, tab: &Tab, asked: &GetCookie) -> Result<Draft, Fault> {
    let cookies = matching(tab, |cookie| cookie.name == asked.name).await?;
    show(call, tab, &cookies, |TabCookie { http_only, secure, same_site, expires, .. }| {
        let expires = if *expires < 0.0 { "session".into() } else { format!("{expires:.0}") };
        let same_site = same_site.as_deref().unwrap_or("Lax");
        format!(", httpOnly: {http_only}, secure: {secure}, sameSite: {same_site}, expires: {expires}")
    })
}

fn show(call: &Call, tab: &Tab, cookies: &[TabCookie], more: fn(&TabCookie) -> String) -> Result<Draft, Fault> {
    let (encoder, mut draft) = (tab.encoder(), Draft::read(call.tool(), format!("{} cookies", cookies.len())));
    if cookies.is_empty() {
        draft.add(Section::Result, "No cookies found");
    }
    let line = |cookie: &TabCookie| {
        let TabCookie { name, value, domain, path, .. } = cookie;
        format!("- {}", encoder.inline(&format!("{name}={value} (domain: {domain}, path: {path}{})", more(cookie))))
    };
    saved::lines(call, None, "", cookies.iter().map(line).collect(), "Give a domain.", &mut draft)?;
    draft.witness("cookies", json!(cookies.len()));
    Ok(draft)
}

pub async fn set(act: &mut Act<'_>, asked: &SetCookie) -> Result<(), Fault> {
    let (tab, hands) = (act.tab(), act.hands);
    let host = url::Url::parse(&tab.page.status().url).ok().and_then(|url| url.host_str().map(str::to_owned));
    let domain =
        asked.domain.clone().or(host).ok_or_else(|| invalid("give domain, or open a page of the site first."))?;
    let path = asked.path.as_deref().unwrap_or("/");
    let encoder = tab.encoder();
    act.describe(format!(
        "set cookie {} for {}",
        encoder.quote(&clip(&asked.name, 80)),
        encoder.inline(&clip(&domain, 80))
    ));
    let stored = async {
        match hands.set_cookie(asked, &domain, path).await {
            Err(Error::Protocol { .. }) => Ok(()),
            stored => stored,
        }
    };
    act.send(stored).await?;

    let is_same = |cookie: &TabCookie| {
        let is_there = cookie.domain.trim_start_matches('.').eq_ignore_ascii_case(domain.trim_start_matches('.'));
        is_there && (&cookie.name, &cookie.value, cookie.path.as_str()) == (&asked.name, &asked.value, path)
    };
    let is_over = asked.expires.is_some_and(|at| (0.0..=crate::ledger::now() as f64 / 1000.0).contains(&at));
    if matching(tab, is_same).await?.is_empty() != is_over {
        return Err(Fault::failed(
            Code::Mismatch,
            "the browser did not take it. Check the domain and path; the value has no semicolon, and sameSite None needs secure.",
        ));
    }
    act.set_verified(true);
    Ok(())
}

pub async fn delete(act: &mut Act<'_>, asked: &DeleteCookie) -> Result<(), Fault> {
    let is_meant = |cookie: &TabCookie| {
        let is_or_any = |given: &Option<String>, own: &String| given.as_ref().is_none_or(|given| given == own);
        cookie.name == asked.name && is_or_any(&asked.domain, &cookie.domain) && is_or_any(&asked.path, &cookie.path)
    };
    let (tab, hands) = (act.tab(), act.hands);
    let cookies = matching(tab, is_meant).await?;
    act.describe(format!("delete cookie {} ({} found)", tab.encoder().quote(&clip(&asked.name, 80)), cookies.len()));
    act.send(hands.delete_cookies(&cookies)).await?;
    act.set_verified(matching(tab, is_meant).await?.is_empty());
    Ok(())
}

pub async fn clear(act: &mut Act<'_>) -> Result<(), Fault> {
    let (tab, hands) = (act.tab(), act.hands);
    crate::profile::attaching::spare_logins(tab)?;
    act.describe("delete every cookie".into());
    act.send(hands.clear_cookies()).await?;
    act.set_verified(matching(tab, |_| true).await?.is_empty());
    Ok(())
}
