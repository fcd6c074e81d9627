//! Notices when one tab replaces the login that another was loaded with.
//!
//! This is a heuristic: it skips cookies that are seen to rotate, and the page script judges tokens in local storage.
//! A task's `guard` is the guarantee.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use surefoot_browser::{Browser, Cookie};
use surefoot_core::error::{Code, ToolError};
use url::Url;

use crate::state::profile::Profile;
use crate::state::tab::Tab;

/// A cookie that changes with this many actions in a row on its site changes with every response.
const ROTATING_STREAK: u32 = 3;
const LOGIN_WORDS: &[&str] = &["sess", "auth", "token", "sid", "user", "login", "logged", "jwt", "account"];
const OTHER_WORDS: &[&str] = &["csrf", "xsrf", "antiforgery", "flash", "messages", "__cf", "awsalb", "consent"];
const MAX_ROTATING: usize = 5000;

fn may_be_login(cookie: &Cookie) -> bool {
    let name = cookie.name.to_lowercase();
    let has_any = |words: &[&str]| words.iter().any(|word| name.contains(word));
    (cookie.http_only || has_any(LOGIN_WORDS)) && !has_any(OTHER_WORDS)
}

async fn read_login_cookies(browser: &Browser) -> Option<HashMap<(String, String), String>> {
    let cookies = browser.storage.cookies().await.ok()?.into_iter().filter(may_be_login);
    Some(cookies.map(|cookie| ((cookie.domain, cookie.name), cookie.value)).collect())
}

pub fn applies_to(domain: &str, url: &str) -> bool {
    let host = Url::parse(url).ok().and_then(|url| url.host_str().map(str::to_owned)).unwrap_or_default();
    host == domain.trim_start_matches('.') || (domain.starts_with('.') && host.ends_with(domain))
}

/// Reads the logins that the profile came with.
pub fn load_once(profile: &Arc<Profile>, browser: &Arc<Browser>) {
    if profile.logins.lock().values.is_none() {
        let profile = Arc::clone(profile);
        let browser = Arc::clone(browser);
        tokio::spawn(async move {
            let cookies = read_login_cookies(&browser).await;
            let mut logins = profile.logins.lock();
            logins.values = logins.values.take().or(cookies);
        });
    }
}

/// After a navigation or a write in `tab` that set the cookies `names`: warns the other tabs of that site.
pub async fn after_action(tab: &Tab, names: &[String], tabs: &[Arc<Tab>]) {
    let url = tab.page.status().url;
    tab.profile.logins.lock().streaks.retain(|(domain, name), _| names.contains(name) || !applies_to(domain, &url));
    let Some(browser) = tab.profile.running().filter(|_| !names.is_empty()) else { return };
    let Some(now) = read_login_cookies(&browser).await else { return };

    let mut logins = tab.profile.logins.lock();
    let before = logins.values.replace(now.clone()).unwrap_or_default();
    for other in tabs {
        let refreshed = other.page.network.take_refreshed_cookies();
        let url = other.page.status().url;
        let rotated = now.keys().filter(|(domain, name)| refreshed.contains(name) && applies_to(domain, &url));
        let room = MAX_ROTATING.saturating_sub(logins.rotating.len());
        logins.rotating.extend(rotated.take(room).cloned());
    }
    let keys: HashSet<_> = before.keys().chain(now.keys()).filter(|key| names.contains(&key.1)).collect();
    for key in keys.into_iter().filter(|key| before.get(*key) != now.get(*key)) {
        let streak = logins.streaks.entry(key.clone()).or_default();
        *streak += 1;
        if *streak >= ROTATING_STREAK {
            logins.rotating.insert(key.clone());
        }
        if logins.rotating.contains(key) {
            continue;
        }
        // Signing out and in again replaces a login in two steps, of which the first warns.
        let is_affected =
            |other: &&Arc<Tab>| other.page.number != tab.page.number && applies_to(&key.0, &other.page.status().url);
        let sharing = tabs.iter().filter(|other| other.page.isolated_context().is_none());
        for other in sharing.filter(is_affected).filter(|_| before.contains_key(key)) {
            other.submits.lock().login_replaced = Some((other.page.frames.document(), tab.page.number));
        }
    }
}

/// Refuses once, unless the tab has loaded another page since.
pub fn check(tab: &Tab) -> Result<(), ToolError> {
    let replaced = tab.submits.lock().login_replaced.take();
    match replaced.filter(|(document, _)| *document == tab.page.frames.document()) {
        None => Ok(()),
        Some((_, by)) => Err(refusal(&format!("t{by}"))),
    }
}

/// Refuses once for each further count of `replacements`, which the page script keeps.
pub fn check_stored(tab: &Tab, replacements: u32) -> Result<(), ToolError> {
    let seen = (tab.page.frames.document(), replacements);
    if replacements == 0 || tab.submits.lock().stored_login_refused.replace(seen) == Some(seen) {
        return Ok(());
    }
    Err(refusal("another tab"))
}

fn refusal(by: &str) -> ToolError {
    ToolError::refused(
        Code::LoginChanged,
        format!(
            "{by} replaced this site's login after this page was loaded, so it might act as another account. Reload and check who is signed in, or repeat the call to go ahead."
        ),
    )
}
