//! At most once: a repeat is refused while the first is unsettled, and never otherwise.

use std::sync::atomic::{AtomicUsize, Ordering};

use axum::http::{StatusCode, header};
use serde_json::{Value, json};

use crate::support::blog::{PUBLISH, TITLE, blog};
use crate::support::{Agent, Site, World, until};

#[tokio::test]
async fn a_reply_lost_to_a_hang_up_makes_one_post() {
    let (site, world) = (blog().await, World::new());
    for (form, to, title) in [("script", "/api/publish", "one"), ("plain", "/posted", "two")] {
        let (url, gate) = (site.url(&format!("/{form}?to={to}")), site.gate(to));
        let agent = world.agent().await;
        agent.compose(&url, title).await;
        let _lost = agent.start_publishing().await;
        gate.reached().await;
        agent.kill().await;
        world.until_clients(0).await;

        // The write is still in flight, and the first reply tells of it all the same.
        let agent = world.agent().await;
        agent.compose(&url, title).await.says("Unsettled").says(PUBLISH);
        gate.release();
        let first = agent.publish(json!({})).await.says(&format!("sent POST {to}: 200")).held_by();
        // Neither the notice nor the refusal settled it, and Enter is the same submit.
        agent.call("browser_type", json!({ "target": TITLE, "text": title, "submit": true })).await.held_by();
        assert_eq!(site.published(title), 1);

        agent.start_over(&url, &format!("{title}more")).await.succeeds();
        agent.compose(&url, title).await;
        for wrong in ["a9999", "yes"] {
            agent.publish(json!({ "resend": wrong })).await.is("refused").has_code("invalid_arguments");
        }
        agent.publish(json!({ "resend": first })).await.succeeds();
        assert_eq!(site.published(title), 2);
        agent.snapshot().await;
        agent.close().await;
    }
    world.agent().await.snapshot().await.never_says("Unsettled");
    let tokens: std::collections::HashSet<_> = site.posts().into_iter().map(|post| post.body).collect();
    assert_eq!(tokens.len(), 6, "each load has a token of its own");
}

#[tokio::test]
async fn a_cancel_stops_what_has_not_left_and_holds_what_has() {
    let (site, world) = (blog().await, World::new());
    let (agent, url) = (world.agent_with(&["--timeout-action", "30000"]).await, site.url("/script?to=/api/publish"));

    agent.compose(&url, "early").await;
    site.ask("document.querySelector('button').disabled = true").await;
    let waiting = agent.start_publishing().await;
    world.until_running(1).await;
    waiting.cancel().await;
    world.until_running(0).await;
    site.ask("document.querySelector('button').disabled = false").await;
    agent.publish(json!({})).await.succeeds();
    assert_eq!(site.published("early"), 1);

    agent.compose(&url, "late").await;
    let gate = site.gate("/api/publish");
    let call = agent.start_publishing().await;
    gate.reached().await;
    call.cancel().await;
    gate.release();
    agent.publish(json!({})).await.held_by();
    assert_eq!(site.published("late"), 1);

    // Another agent on the connection calls between the reply and the cancel, which looks like an acknowledgement.
    agent.compose(&url, "crossed").await;
    let call = agent.start_publishing().await;
    site.wait_for_posts("/api/publish", 3).await;
    world.until_running(0).await;
    agent.snapshot().await;
    call.cancel().await;
    agent.publish(json!({})).await.says("Unsettled").held_by();
    assert_eq!(site.published("crossed"), 1);
}

#[tokio::test]
async fn a_repeat_that_is_meant_goes_through() {
    let (site, world) = (blog().await, World::new());
    let (agent, url) = (world.agent().await, site.url("/script?to=/api/cart"));
    agent.compose(&url, "pear").await;
    for _ in 0..2 {
        agent.publish(json!({})).await.is("delivered").says("sent POST /api/cart: 200");
    }
    let press = json!({ "name": "browser_click", "arguments": { "target": PUBLISH } });
    for _ in 0..2 {
        agent.call("batch", json!({ "calls": [press, press, press] })).await.succeeds();
    }
    assert_eq!(site.published("pear"), 8);

    world.cli(&["open", &url]).await.exits(0);
    world.cli(&["type", TITLE, "plum"]).await.exits(0);
    for _ in 0..2 {
        world.cli(&["click", PUBLISH]).await.exits(0);
    }
    assert_eq!(site.published("plum"), 2);

    // The site's own error says that it did not act.
    for _ in 0..2 {
        let refusing = site.url("/script?to=/api/publish%3Fstatus=422");
        agent.start_over(&refusing, "fig").await.is("failed").has_code("write_rejected");
    }
    assert_eq!(site.published("fig"), 2);
}

#[tokio::test]
async fn a_gateway_error_or_a_failed_expect_stays_unsettled() {
    let (site, world) = (blog().await, World::new());
    let agent = world.agent().await;
    for (form, status) in [("script", 502), ("script", 504), ("plain", 502), ("plain", 504)] {
        let (url, title) = (site.url(&format!("/{form}?to=/api/publish%3Fstatus={status}")), format!("{form}{status}"));
        let first = agent.start_over(&url, &title).await.is("uncertain").has_code("write_unknown");
        assert_eq!(agent.start_over(&url, &title).await.held_by(), first.id());
        assert_eq!(site.published(&title), 1);
    }
    agent.compose(&site.url("/script?to=/api/publish"), "odd").await;
    agent.close().await;
    world.until_clients(0).await;
    let agent = world.agent_with(&["--timeout-action", "300"]).await;
    agent.publish(json!({ "expect": "shows('Live')" })).await.is("failed").has_code("expect_failed");
    agent.publish(json!({})).await.held_by();
    assert_eq!(site.published("odd"), 1);
    agent.call("run", json!({ "action": "list" })).await.says("/api/publish: 504");
}

#[tokio::test]
async fn a_key_gives_the_first_receipt_again() {
    let (site, world) = (blog().await, World::new());
    let agent = world.agent().await;
    agent.compose(&site.url("/script?to=/api/publish"), "keyed").await;
    let key = || json!({ "idempotencyKey": "k1" });
    let (first, twin) = tokio::join!(agent.publish(key()), agent.publish(key()));
    assert_eq!(first.clone().is("delivered").receipt, twin.receipt);
    agent.call("browser_click", json!({ "target": TITLE, "idempotencyKey": "k1" })).await.has_code("key_conflict");
    agent.publish(json!({ "idempotencyKey": "" })).await.has_code("invalid_arguments");

    world.cli(&["host", "stop"]).await.exits(0);
    assert_eq!(agent.publish(key()).await.says("Nothing was sent now").receipt, first.receipt);
    assert_eq!(site.published("keyed"), 1);
    assert!(world.browser_pids().await.is_empty());
}

/// Leaves a filled form to an agent that waits only briefly for a write's answer.
pub async fn impatient_at(world: &World, url: &str, title: &str) -> Agent {
    let agent = world.agent().await;
    agent.compose(url, title).await;
    agent.close().await;
    world.until_clients(0).await;
    world.agent_with(&["--timeout-navigation", "1500", "--timeout-action", "1500"]).await
}

async fn until_told(agent: &Agent, words: &str) {
    until(words, async || agent.call("toolbox", json!({})).await.text.contains(words)).await;
}

#[tokio::test]
async fn a_write_in_flight_at_the_cap_is_reported_when_it_ends() {
    let (site, world) = (blog().await, World::new());
    let gate = site.gate("/api/publish");
    let agent = impatient_at(&world, &site.url("/script?to=/api/publish"), "slow").await;
    let first = agent.publish(json!({})).await.is("uncertain").says("no answer yet");
    gate.release();
    until_told(&agent, &format!("{} ended: sent POST /api/publish: 200", first.id())).await;
    let status = async || agent.call("run", json!({ "action": "status", "id": first.id() })).await;
    until("the receipt to change", async || status().await.text.contains("delivered")).await;
    agent.publish(json!({})).await.held_by();
    agent.close().await;

    // The page that arrives after the reply is still known for that submit's.
    let gate = site.gate("/posted");
    let agent = impatient_at(&world, &site.url("/plain?to=/posted"), "slower").await;
    let first = agent.publish(json!({})).await.is("uncertain");
    gate.release();
    until("the page", async || agent.snapshot().await.text.contains("Thank you")).await;
    assert_eq!(agent.call("browser_reload", json!({})).await.held_by(), first.id());
    assert_eq!((site.published("slow"), site.published("slower")), (1, 1));
}

#[tokio::test]
async fn writes_that_come_late_or_by_a_queue_are_held_too() {
    let send = "fetch('/api/publish', { method: 'POST', body: 'title=late' })";
    let later = format!(
        r#"<button onclick="setTimeout(() => {send}, 600000); note.textContent = ++count > 1 ? 'Queued' : ''">Publish</button>
        <p id=note></p><script>count = 0</script>"#
    );
    // A worker's requests have no cause that the page's own script could name.
    let queued = r#"<script>const worker = new Worker('/worker.js')</script>
        <button onclick="worker.postMessage(0); fetch('/wait')">Publish</button><h1>Queue</h1>"#;
    let site = Site::serve(&[("/later", &later), ("/queued", queued)]).await;
    let script = "onmessage = () => fetch('/api/queue', { method: 'POST' }).then(() => postMessage(0)); fetch('/api/ready', { method: 'POST' })";
    // The action lasts until the worker has written, however slow the machine is.
    static WRITTEN: tokio::sync::Semaphore = tokio::sync::Semaphore::const_new(0);
    site.handle("/api/queue", |_| async { WRITTEN.add_permits(1) });
    site.handle("/wait", |_| async { WRITTEN.acquire().await.unwrap().forget() });
    site.handle("/worker.js", move |_| std::future::ready(([(header::CONTENT_TYPE, "text/javascript")], script)));
    let world = World::new();

    let agent = world.agent().await;
    agent.open(&site.url("/queued")).await;
    site.wait_for_post("/api/ready").await;
    for _ in 0..3 {
        agent.publish(json!({})).await.says("sent POST /api/queue");
    }

    agent.open(&site.url("/later")).await;
    // With its reply received, it is no repeat.
    agent.publish(json!({})).await.says("timer");
    let (gate, arguments) =
        (site.gate("/api/check"), json!({ "target": PUBLISH, "expect": "shows('Queued') && get('/api/check') != ''" }));
    let lost = agent.send("browser_click", arguments).await;
    gate.reached().await;
    lost.cancel().await;
    gate.release();
    agent.publish(json!({})).await.held_by();
}

#[tokio::test]
async fn no_move_posts_a_form_again_unasked() {
    let (site, world) = (blog().await, World::new());
    static POSTS: AtomicUsize = AtomicUsize::new(0);
    site.handle("/shaky", |request| {
        let is_first_post = !request.body.is_empty() && POSTS.fetch_add(1, Ordering::Relaxed) == 0;
        let status = if is_first_post { StatusCode::GATEWAY_TIMEOUT } else { StatusCode::OK };
        let page = request.page("<h1>Answer</h1>");
        std::future::ready((status, [(header::CACHE_CONTROL, "no-store")], page))
    });
    let agent = world.agent().await;
    let go = async |tool: &str, arguments: Value| agent.call(tool, arguments).await;

    let first = agent.start_over(&site.url("/plain?to=/shaky"), "doubt").await.is("uncertain");
    assert_eq!(go("browser_reload", json!({})).await.held_by(), first.id());
    agent.open(&site.url("/other")).await;
    go("browser_navigate_back", json!({})).await.says("ERR_CACHE_MISS").never_says("sent POST");
    assert_eq!(go("browser_reload", json!({})).await.held_by(), first.id());
    go("browser_navigate_back", json!({})).await.says("New post");
    go("browser_navigate_forward", json!({})).await.says("ERR_CACHE_MISS");
    assert_eq!(site.published("doubt"), 1);
    go("browser_reload", json!({ "resend": first.id() })).await.succeeds().says("sent POST /shaky: 200");
    assert_eq!(site.published("doubt"), 2);

    agent.start_over(&site.url("/plain?to=/posted"), "fine").await.succeeds();
    agent.open(&site.url("/other")).await;
    go("browser_navigate_back", json!({})).await.never_says("sent POST");
    assert_eq!(site.published("fine"), 1);
    agent.start_over(&site.url("/plain?to=/posted"), "again").await.succeeds();
    go("browser_reload", json!({})).await.succeeds().says("posting to");
    // The address alone is asked for by GET, and so is a reload of that.
    agent.open(&site.url("/posted")).await.never_says("sent POST");
    go("browser_reload", json!({})).await.succeeds().never_says("sent POST");
    assert_eq!(site.published("again"), 2);
}

#[tokio::test]
async fn a_dialogs_ok_is_a_submit_of_its_own_row() {
    let row = |name: &str| {
        let send = format!("fetch('/api/{name}?status=504', {{ method: 'POST' }})");
        format!(r#"<li>Draft {name} <button onclick="confirm('Sure?') && {send}">Delete {name}</button>"#)
    };
    let (site, world) = (Site::serve(&[("/", &format!("<ul>{}{}</ul>", row("a"), row("b")))]).await, World::new());
    let agent = world.agent().await;
    agent.open(&site.url("/")).await;
    let answer = async |accept: bool| agent.call("browser_handle_dialog", json!({ "accept": accept })).await;
    agent.click(r#"button "Delete a""#).await.says("Sure?");
    answer(true).await.is("uncertain");
    agent.click(r#"button "Delete a""#).await.says("Sure?");
    answer(true).await.held_by();
    answer(false).await.succeeds();
    agent.click(r#"button "Delete b""#).await;
    answer(true).await.is("uncertain");
    assert_eq!((site.posts_to("/api/a").len(), site.posts_to("/api/b").len()), (1, 1));
}
