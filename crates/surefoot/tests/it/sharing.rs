//! Many agents in one browser: leases, current tabs, queues, logins and profiles.

use axum::http::header;
use serde_json::json;

use crate::support::blog::{PUBLISH, TITLE, blog};
use crate::support::{Site, World, is_alive, until};

#[tokio::test]
async fn each_client_keeps_its_own_tab_until_it_leaves() {
    let (site, world) = (blog().await, World::new());
    let (first, second, url) = (world.agent().await, world.agent().await, site.url("/script?to=/api/publish"));
    let (one, two) = tokio::join!(first.compose(&url, "first"), second.compose(&url, "second"));
    let (one, two) = (one.field("tab"), two.field("tab"));
    assert_ne!(one, two);
    assert_eq!(world.browser_pids().await.len(), 1);
    first.snapshot().await.says("first").never_says("second");

    let theirs = first.ref_of("Publish").await;
    second.click(&theirs).await.is("refused").has_code("tab_in_use");
    for action in ["select", "close"] {
        second.call("browser_tabs", json!({ "action": action, "tab": one })).await.has_code("tab_in_use");
    }
    second
        .call("browser_tabs", json!({ "action": "list" }))
        .await
        .says(&format!("{one} (another client's)"))
        .says(&format!("{two} (current)"));
    // Reading takes no lease, and moves nobody's current tab.
    second.call("browser_snapshot", json!({ "tab": one })).await.says("first");
    assert_eq!(second.publish(json!({})).await.field("tab"), two);

    first.kill().await;
    world.until_clients(1).await;
    assert_eq!(world.agent().await.publish(json!({})).await.field("tab"), one);
    assert_eq!((site.published("first"), site.published("second")), (1, 1));
}

#[tokio::test]
async fn one_tab_queues_while_another_goes_on() {
    let (site, world) = (blog().await, World::new());
    let agent = world.agent().await;
    let slow = agent.compose(&site.url("/script?to=/api/slow"), "held").await.field("tab");
    let quick = agent.call("browser_tabs", json!({ "action": "new", "url": site.url("/script?to=/api/quick") })).await;
    let gate = site.gate("/api/slow");
    let publishing = agent.send("browser_click", json!({ "tab": slow, "target": PUBLISH })).await;
    gate.reached().await;
    let queued = agent.send("browser_type", json!({ "tab": slow, "target": TITLE, "text": "next" })).await;
    let called_off = agent.send("browser_click", json!({ "tab": slow, "target": PUBLISH })).await;

    // A ref implies its tab.
    agent.type_into(&quick.ref_of("Title"), "free").await.is("verified");
    assert_eq!(agent.click(&quick.ref_of("Publish")).await.succeeds().field("tab"), quick.field("tab"));
    called_off.cancel().await;
    agent.call("browser_snapshot", json!({ "tab": slow })).await.says("held").never_says("next");
    gate.release();
    publishing.answer().await.says("/api/slow: 200");
    queued.answer().await.is("verified");
    world.until_running(0).await;
    assert_eq!(["held", "free", "next"].map(|title| site.published(title)), [1, 1, 0]);
}

#[tokio::test]
async fn batch_toolbox_and_the_tab_list() {
    let (site, world) = (blog().await, World::new());
    let agent = world.agent().await;
    agent.call("toolbox", json!({})).await.says("browser_reload");
    agent.call("toolbox", json!({ "name": "browser_hover" })).await.says("target");
    agent.call("toolbox", json!({ "name": "nothing" })).await.is("refused");
    let step = |name: &str, arguments| json!({ "name": name, "arguments": arguments });
    let (open, publish) = (
        step("browser_navigate", json!({ "url": site.url("/script?to=/api/publish") })),
        step("browser_click", json!({ "target": PUBLISH })),
    );
    let typed = step("browser_type", json!({ "target": TITLE, "text": "batched" }));
    let (hover, stray) =
        (step("browser_hover", json!({ "target": PUBLISH })), step("browser_click", json!({ "target": "e9999" })));
    let batch = async |calls| agent.call("batch", json!({ "calls": calls })).await;
    batch(json!([open, step("batch", json!({ "calls": [] }))])).await.is("refused").says("Nothing was run");
    let first = batch(json!([open, typed, hover, publish])).await.is("delivered").says("Published").field("tab");
    // "Refused" would say that nothing was sent.
    batch(json!([publish, stray, publish])).await.is("failed").says("sent POST");
    assert_eq!(site.published("batched"), 2);

    let tabs = async |arguments| agent.call("browser_tabs", arguments).await;
    let second = tabs(json!({ "action": "new", "url": site.url("/other") })).await.says("Elsewhere").field("tab");
    tabs(json!({ "action": "select", "index": 0 })).await.says(&format!("{first} (current)"));
    tabs(json!({ "action": "select", "index": 7 })).await.has_code("no_tab");
    tabs(json!({ "action": "close" })).await.is("verified");
    assert_eq!(agent.snapshot().await.says("Elsewhere").field("tab"), second);
    agent.call("browser_snapshot", json!({ "tab": first })).await.has_code("no_tab");
}

fn set_cookie_at(site: &Site, path: &str) {
    site.handle(path, |request| {
        let cookie = format!("session={}; Path=/; HttpOnly; Max-Age=3600", request.query["as"]);
        std::future::ready(([(header::SET_COOKIE, cookie)], request.page("<h1>Welcome</h1>")))
    });
}

#[tokio::test]
async fn a_replaced_login_refuses_once_and_a_refreshed_one_never() {
    let (site, world) = (blog().await, World::new());
    set_cookie_at(&site, "/login");
    let (writer, other, url) = (world.agent().await, world.agent().await, site.url("/script?to=/api/publish"));
    writer.open(&site.url("/login?as=ann")).await;
    writer.compose(&url, "post").await;

    other.open(&site.url("/login?as=ann")).await;
    writer.publish(json!({})).await.succeeds();
    let tab = other.open(&site.url("/login?as=bob")).await.field("tab");
    writer.publish(json!({})).await.is("refused").has_code("login_changed").says(&tab);
    assert_eq!(site.published("post"), 1);
    writer.publish(json!({})).await.succeeds();

    // The page renews its session of its own accord, and from then on that cookie is known to rotate.
    other.open(&site.url("/other")).await;
    site.ask("fetch('/login?as=bob2').then(answer => answer.status)").await;
    writer.publish(json!({})).await.succeeds();
    other.open(&site.url("/login?as=bob3")).await;
    writer.publish(json!({})).await.succeeds();
    assert_eq!(site.published("post"), 4);
}

#[tokio::test]
async fn a_login_in_local_storage_counts_as_replaced_only_for_another_account() {
    let (site, world) = (blog().await, World::new());
    let sign_in = "<script>const [sub, iat] = location.search.slice(1).split('-');
        localStorage.access_token = `eyJhbGciOiJub25lIn0.${btoa(JSON.stringify({ sub, iat })).replace(/=/g, '')}.x`</script>Hello";
    site.page("/in", sign_in);
    let (writer, other, url) = (world.agent().await, world.agent().await, site.url("/script?to=/api/publish"));
    other.open(&site.url("/in?ann-1")).await;
    writer.compose(&url, "post").await;

    other.open(&site.url("/in?ann-2")).await;
    writer.publish(json!({})).await.succeeds();
    other.open(&site.url("/in?bob-3")).await;
    writer.publish(json!({})).await.is("refused").has_code("login_changed");
    assert_eq!(site.published("post"), 1);
    writer.publish(json!({})).await.succeeds();
}

#[tokio::test]
async fn a_profile_lasts_and_an_isolated_one_goes_with_its_client() {
    let (site, world) = (Site::serve(&[]).await, World::new());
    set_cookie_at(&site, "/login");
    site.handle("/who", |request| {
        std::future::ready(request.page(&format!("<p>Cookie: {:?}", request.headers.get("cookie"))))
    });
    let agent = world.agent_with(&["--profile", "work"]).await;
    agent.open(&site.url("/login?as=ann")).await;
    world.cli(&["host", "stop"]).await.exits(0);

    let isolated = world.agent_with(&["--isolated"]).await;
    isolated.open(&site.url("/who")).await.says("None");
    let browser = world.browser_pids().await[0];
    isolated.kill().await;
    let folder = world.home.join("profiles/isolated");
    until("the profile to go", async || !is_alive(browser) && folder.read_dir().unwrap().next().is_none()).await;
    world
        .agent_with(&["--profile", "work", "--project", "another"])
        .await
        .open(&site.url("/who"))
        .await
        .says("session=ann");
}
