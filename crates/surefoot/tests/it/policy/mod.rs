//! Origin policy. A second site keeps the record of what got through.

use std::collections::BTreeSet;

use axum::response::Redirect;
use serde_json::json;

use crate::support::{Agent, Site, World, until};

const SCRIPTS: [&str; 7] = ["page", "other-site", "popup", "worker", "nested", "shared", "service"];
const OTHER_ROUTES: &str = "beacon blank-frame-socket blank-popup-socket preflight events image script prefetch frame \
                            frame-redirect new-tab control-click download last-beacon form link";

/// The site that is worked on, and the far one.
async fn sites() -> (Site, Site) {
    let (site, far) = (Site::serve(&[]).await, Site::serve(&[]).await);
    let to = far.url("");
    site.handle("/moved", |request| std::future::ready(Redirect::temporary(&request.query["to"])));
    site.handle("/routes.js", async |_| ([("content-type", "text/javascript")], include_str!("routes.js")));
    site.page(
        "/tries",
        &format!(
            r#"<a href="/tries?name=popup&far={to}" target=_blank>Popup</a> <a href="{to}/new-tab" target=_blank>New tab</a>
            <a href="{to}/control-click">Control</a> <a href="/moved?to={to}/download" download>Download</a>
            <a href="/moved?to={to}/link">Link</a> <form method=post action="{to}/form"><button>Send</button></form>
            <script>if (top !== self) document.body.hidden = true; if (location.search) import("/routes.js")</script>"#
        ),
    );
    site.page("/plain", &format!(r#"<button onclick="fetch('{to}/write', {{ method: 'POST' }})">Write</button>"#));
    far.page("/plain", "<p>Far away");
    (site, far)
}

fn reached(far: &Site) -> BTreeSet<String> {
    far.requests().into_iter().map(|request| request.path[1..].to_owned()).collect()
}

/// Returns the codes of the two navigations that the page itself starts.
async fn try_every_route(agent: &Agent, site: &Site, far: &Site) -> [String; 2] {
    let url = site.url(&format!("/tries?name=page&far={}", far.url("")));
    let tab = agent.open(&url).await.receipt["tab"].clone();
    let popup = agent.click("link \"Popup\"").await.succeeds().text;
    let tried: BTreeSet<String> =
        site.wait_for_posts("/api/tried", SCRIPTS.len()).await.into_iter().map(|post| post.body).collect();
    assert_eq!(tried, SCRIPTS.map(String::from).into());
    agent.click("link \"New tab\"").await;
    agent.call("browser_click", json!({ "target": "link \"Control\"", "modifiers": ["ControlOrMeta"] })).await;
    agent.click("link \"Download\"").await;
    let popup = popup.rsplit("New tab ").next().unwrap().split(':').next().unwrap();
    agent.call("browser_tabs", json!({ "action": "close", "tab": popup })).await.succeeds();

    let mut codes = Vec::new();
    for target in ["button \"Send\"", "link \"Link\""] {
        agent.call("browser_navigate", json!({ "url": site.url("/tries"), "tab": tab })).await.succeeds();
        codes.push(agent.call("browser_click", json!({ "target": target, "tab": tab })).await.code().to_owned());
    }
    codes.try_into().unwrap()
}

#[tokio::test]
async fn a_blocked_site_hears_nothing_by_routes_that_reach_it_otherwise() {
    let ((site, far), world) = (sites().await, World::new());
    let bound = world.agent_with(&["--blocked-origins", &far.url("")]).await;
    bound.call("browser_navigate", json!({ "url": far.url("/plain") })).await.is("refused").has_code("origin_blocked");
    assert_eq!(try_every_route(&bound, &site, &far).await, ["origin_blocked"; 2]);

    // Another client of the same browser is not bound. It shows that each route works, and takes as long again.
    let ((free_site, free_far), free) = (sites().await, world.agent().await);
    try_every_route(&free, &free_site, &free_far).await;
    let in_scripts = SCRIPTS.iter().flat_map(|name| ["fetch", "redirect", "socket"].map(|way| format!("{name}-{way}")));
    let routes: BTreeSet<String> = in_scripts.chain(OTHER_ROUTES.split(' ').map(String::from)).collect();
    until("every route", async || reached(&free_far).is_superset(&routes)).await;
    assert_eq!(reached(&far), BTreeSet::new());

    let tab = free.open(&far.url("/plain")).await.receipt["tab"].clone();
    bound.call("browser_snapshot", json!({ "tab": tab })).await.has_code("origin_blocked").never_says("Far away");
}

#[tokio::test]
async fn a_task_is_held_to_its_origins_in_an_open_page_and_after_a_restart() {
    let ((site, far), world) = (sites().await, World::new());
    let agent = world.agent_with(&["--timeout-action", "1000"]).await;
    agent.open(&site.url("/plain")).await;
    let begin = |origins| agent.call("task", json!({ "action": "begin", "goal": "Stay", "origins": origins }));
    begin(json!([])).await.has_code("invalid_arguments");
    begin(json!([site.url("")])).await.succeeds();
    let refused = agent.click("button \"Write\"").await.says("Origin policy blocked requests to");
    assert_eq!(refused.receipt["evidence"]["blocked"], json!([far.url("")]));
    site.ask(&format!("new Promise(done => new WebSocket('{}').onclose = () => done(0))", far.url("/socket"))).await;
    agent.snapshot().await.says(&format!("blocked requests to {}", far.url("")));
    let asks_far = json!({ "key": "a", "expect": format!("get('/moved?to={}') != null", far.url("/get")) });
    agent.call("browser_press_key", asks_far).await.has_code("expect_failed");

    world.kill_host().await;
    crate::accounts::reconnect(&agent).await;
    let moved = json!({ "url": site.url(&format!("/moved?to={}", far.url("/plain"))) });
    agent
        .call("browser_navigate", moved.clone())
        .await
        .is("failed")
        .has_code("origin_blocked")
        .says("r1 may reach only");
    assert_eq!(reached(&far), BTreeSet::new());
    agent.call("task", json!({ "action": "stop" })).await.succeeds();
    agent.call("browser_navigate", moved).await.succeeds().says("Far away");
}

#[tokio::test]
async fn a_project_can_only_narrow_the_policy() {
    let world = World::new();
    world.write(world.home.join("config.toml"), "allowed-origins = '*.a.test'\nblocked-origins = 'ads.a.test'");
    for wider in ["['b.test']", "['*.a.test:*']"] {
        world.write(".surefoot/config.toml", format!("allowed-origins = {wider}"));
        world.cli(&["open", "about:blank"]).await.exits(2).says("may only be a part of the user's list");
    }
    world.write(".surefoot/config.toml", "allowed-origins = []");
    world.cli(&["open", "b.test"]).await.exits(3).says("--allowed-origins has only *.a.test");
    world.write(".surefoot/config.toml", "allowed-origins = ['www.a.test', 'ads.a.test']\nblocked-origins = []");
    world.cli(&["open", "ads.a.test"]).await.exits(3).says("it is in --blocked-origins");
    world.cli(&["open", "shop.a.test"]).await.exits(3).says("--allowed-origins has only www.a.test");
    world.cli(&["open", "a.test", "--allowed-origins", "https://a.test/x"]).await.exits(2).says("more than an origin");
}
