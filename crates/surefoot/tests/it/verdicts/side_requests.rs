//! Requests that an action makes beside its work.

use serde_json::json;

use super::JSON;
use crate::support::{Site, World};

const PAGE: &str = r#"<label>Note <input id=note></label><p id=out></p>
    <button onclick="send('/api/track?status=500', { event: 'click' }); send('/api/metrics', { event: 'click' });
      send('/api/save', { note: note.value }).then(() => out.textContent = 'Saved')">Save</button>
    <button onclick="send('/rpc', { id: 1, method: 'note.search_read', params: [] }).then(() => out.textContent = 'Listed')">Refresh</button>
    <button onclick="send('/rpc', { id: 2, method: 'note.delete', params: [7] }).then(() => out.textContent = 'Gone')">Delete</button>
    <script>const send = (to, body) => fetch(to, { method: 'POST', body: JSON.stringify(body) })</script>"#;

#[tokio::test]
async fn analytics_that_fail_or_hang_decide_nothing() {
    let (site, world) = (Site::serve(&[("/", PAGE)]).await, World::new());
    let (agent, _never) = (world.agent_with(&["--timeout-action", "30000"]).await, site.gate("/api/metrics"));
    agent.open(&site.url("/")).await;
    agent.type_into("textbox \"Note\"", "Call Ada").await.succeeds();
    let saved = agent.click("button \"Save\"").await.is("delivered");
    saved.says("sent POST /api/save: 200").says("/api/track: 500 (a side request)").never_says("still pending");
}

#[tokio::test]
async fn calls_on_one_endpoint_are_told_apart() {
    let (site, world) = (Site::serve(&[("/", PAGE)]).await, World::new());
    site.answer("/rpc", 502, JSON, "{}");
    let agent = world.agent().await;
    agent.open(&site.url("/")).await;
    for _ in 0..2 {
        agent.click("button \"Refresh\"").await.is("delivered").never_says("sent POST");
    }
    agent.click("button \"Delete\"").await.is("uncertain").says("note.delete");
    agent.click("button \"Delete\"").await.held_by();
    assert_eq!(site.posts_to("/rpc").len(), 3);
}

#[tokio::test]
async fn a_field_that_saves_a_short_value_is_judged_by_the_answer() {
    let world = World::new();
    let agent = world.agent().await;
    for (status, body, outcome) in [
        (422, "JSON.stringify({ count: +value })", "failed"),
        (504, "new URLSearchParams({ count: value })", "uncertain"),
        (422, "new FormData(form)", "failed"),
        (200, "JSON.stringify({ count: value })", "verified"),
        (500, "JSON.stringify({ id: 5, seen: 155 })", "verified"),
    ] {
        let save = format!("fetch('/api/stock?status={status}', {{ method: 'POST', body: {body} }})");
        let site =
            Site::serve(&[("/", &format!(r#"<form><input name=count aria-label=Count onchange="{save}"></form>"#))])
                .await;
        agent.open(&site.url("/")).await;
        let fields = json!({ "fields": [{ "target": "textbox \"Count\"", "value": "5" }] });
        agent.call("browser_fill_form", fields).await.is(outcome);
    }
}

#[tokio::test]
async fn the_save_of_a_field_that_is_left_is_not_blamed_on_the_next() {
    let save = "fetch('/api/stock?status=422', { method: 'POST', body: JSON.stringify({ count: value }) })";
    let page =
        format!(r#"<input aria-label=Bolts onchange="{save}"><input aria-label=Nuts oninput="value > 8 && {save}">"#);
    let (site, world) = (Site::serve(&[("/", &page)]).await, World::new());
    let agent = world.agent().await;
    agent.open(&site.url("/")).await;
    agent.type_into("textbox \"Bolts\"", "7").await.is("verified");
    agent.type_into("textbox \"Nuts\"", "8").await.is("failed").says("an earlier field");
    agent.type_into("textbox \"Nuts\"", "9").await.is("failed").never_says("an earlier field");
}
