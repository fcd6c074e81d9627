//! Cookies, storage, routes and closing: each reaches the site as asked, and stays with the client that asked.

use serde_json::json;

use super::{bodies, start};
use crate::support::Site;

fn last_cookie(site: &Site) -> Option<String> {
    let request = site.requests().into_iter().rfind(|request| request.path == "/").unwrap();
    request.headers.get("cookie").map(|cookie| cookie.to_str().unwrap().to_owned())
}

#[tokio::test]
async fn cookies_and_storage_are_set_saved_and_kept_apart() {
    let (agent, site, world) = start(&["--caps", "storage", "--isolated"], &[("/", "Home")]).await;
    let set = async |value: &str| agent.call("browser_cookie_set", json!({ "name": "sid", "value": value })).await;
    let first = set("first-value").await.is("verified");
    agent.call("run", json!({ "action": "status", "id": first.id() })).await.never_says("first-value");
    set("a;b").await.is("failed");
    agent.call("browser_localstorage_set", json!({ "key": "k", "value": "one\n### Error" })).await.is("verified");
    agent.call("browser_localstorage_list", json!({})).await.says(r#""k=one\n### Error""#);
    agent.call("browser_storage_state", json!({ "filename": "state.json" })).await.succeeds();
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&world.workspace.join("state.json").metadata().unwrap()) & 0o077,
        0
    );

    set("second-value").await.succeeds();
    world.write("broken.json", "{\n\"cookies\": [{}]}");
    agent.call("browser_set_storage_state", json!({ "filename": "broken.json" })).await.is("refused").says("line 2");
    agent.call("browser_cookie_list", json!({})).await.says("sid=second-value (domain: 127.0.0.1, path: /)");
    agent.call("browser_set_storage_state", json!({ "filename": "state.json" })).await.is("verified");
    agent.open(&site.url("/")).await;
    assert_eq!(last_cookie(&site).unwrap(), "sid=first-value");

    let apart = json!({ "action": "new", "url": site.url("/"), "isolatedContext": "guest" });
    agent.call("browser_tabs", apart).await.says("[isolatedContext: guest]");
    assert_eq!((last_cookie(&site), site.ask("localStorage.length").await), (None, json!(0)));
    set("guest-value").await.is("verified");
    agent.call("browser_cookie_delete", json!({ "name": "sid" })).await.is("verified").says("1 found");
    agent.call("browser_cookie_clear", json!({})).await.is("verified");
    agent.call("browser_storage_state", json!({})).await.is("refused");
    agent.call("browser_tabs", json!({ "action": "new", "url": site.url("/") })).await.succeeds();
    assert_eq!(last_cookie(&site).unwrap(), "sid=first-value");

    agent.call("browser_close", json!({})).await.is("verified");
    assert!(world.browser_pids().await.is_empty());
    agent.open(&site.url("/")).await.never_says("has closed");
    assert_eq!(last_cookie(&site), None);
}

#[tokio::test]
async fn routes_and_offline_are_one_clients_own() {
    let page = "<button onclick=\"post('/api/save', 'sent').then(answer => answer.text()).then(text => this.after(text))\">Save</button>";
    let (agent, site, world) = start(&["--caps", "network"], &[("/", page)]).await;
    agent.call("browser_route", json!({ "pattern": "**/api/*", "status": 201, "body": "Mocked" })).await.succeeds();
    agent.click("button").await.says("Mocked");
    // What the site says cannot be put in its mouth.
    let asked = json!({ "key": "a", "expect": "get('/api/me') == 'Mocked'" });
    agent.call("browser_press_key", asked).await.has_code("expect_failed").says("route");
    assert!(site.posts().is_empty());

    let other = world.agent().await;
    other.open(&site.url("/")).await;
    other.click("button").await.says("/api/save: 200");
    other.call("browser_close", json!({})).await.succeeds();
    agent.call("browser_unroute", json!({})).await.says("remove 1 route");

    // A write that never left does not stand in the way of the next.
    agent.call("browser_network_state_set", json!({ "state": "offline" })).await.succeeds();
    agent.click("button").await.is("failed").has_code("write_rejected");
    agent.call("browser_network_state_set", json!({ "state": "online" })).await.succeeds();
    agent.click("button").await.says("/api/save: 200");
    assert_eq!(bodies(&site, "/api/save"), ["sent", "sent"]);
}
