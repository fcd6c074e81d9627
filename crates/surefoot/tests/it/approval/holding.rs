//! Any other write is kept in the browser until it is approved.

use serde_json::json;

use super::WRITES;
use crate::support::{Site, World, until};

const PAGE: &str = r#"<p id="out"></p><form id="form" method="post" action="/posted"><input name="a" value="b" aria-label="A"></form>
    <button onclick="post('/api/like', { post: 7, token: 'abcdef' })">Like</button>
    <button onclick="post('/api/slow', {}, (window.slow = new AbortController()).signal)">Slow</button>
    <button onclick="post('/api/search', { query: '{ me }' })">Search</button>
    <button onclick="post('/api/gone?status=502', {})">Gone</button>
    <button onclick="document.forms.form.submit()">By script</button>
    <script>
      const post = (to, body, signal) => fetch(to, { method: 'POST', body: JSON.stringify(body), signal })
          .then(() => out.textContent = 'Sent ' + to, () => out.textContent = 'Failed ' + to);
      post('/api/visit', {});
    </script>"#;

async fn site() -> Site {
    Site::serve(&[("/", PAGE), ("/posted", "<h1>Thanks</h1>")]).await
}

#[tokio::test]
async fn a_write_leaves_when_it_is_approved_and_never_otherwise() {
    let (site, world) = (site().await, World::new());
    let agent = world.agent_with(WRITES).await;
    agent.open(&site.url("/")).await;
    site.wait_for_post("/api/visit").await;
    agent.click(r#"button "Search""#).await.succeeds();

    let held =
        agent.click(r#"button "Like""#).await.is("uncertain").says("kept back POST /api/like").never_says("abcdef");
    let (receipt, asked) = (held.id().to_owned(), held.question());
    world.cli(&["approve"]).await.says("held: POST /api/like").says(r#"post: "7""#);
    agent.click(r#"button "Like""#).await.held_by();
    world.cli(&["approve", &asked, "--deny"]).await.exits(0);
    let status = async |id: &str| agent.call("run", json!({ "action": "status", "id": id })).await;
    until("the denial", async || status(&receipt).await.text.contains(&format!("failed {receipt}"))).await;
    agent.snapshot().await.says("Failed /api/like");
    assert!(site.posts_to("/api/like").is_empty());

    let held = agent.click(r#"button "Like""#).await;
    let receipt = held.id().to_owned();
    world.cli(&["approve", &held.question()]).await.exits(0).says("sent POST /api/like: 200");
    until("the answer", async || status(&receipt).await.text.contains(&format!("delivered {receipt}"))).await;
    assert_eq!(site.posts_to("/api/like").len(), 1);
    until("it to settle", async || status(&receipt).await.receipt["evidence"]["settled"] == true).await;

    let held = agent.click(r#"button "Gone""#).await;
    let receipt = held.id().to_owned();
    world.cli(&["approve", &held.question()]).await.exits(0).says("502");
    until("the doubt", async || status(&receipt).await.text.contains("may or may not have taken effect")).await;
    world.cli(&["settle", &receipt, "not-done"]).await.exits(0);
    world.cli(&["settle", &receipt, "done"]).await.exits(3);
    agent.click(r#"button "Gone""#).await.question();
}

#[tokio::test]
async fn an_approval_lapses_when_the_page_gives_up() {
    let (site, world) = (site().await, World::new());
    let agent = world.agent_with(WRITES).await;
    agent.open(&site.url("/")).await;
    let aborted = agent.click(r#"button "Slow""#).await.question();
    site.ask("slow.abort()").await;
    until("the lapse", async || world.questions().await.is_empty()).await;
    world.cli(&["approve", &aborted]).await.exits(3).says("nothing was sent");

    let left = agent.click(r#"button "Like""#).await.says(&format!("{aborted} has lapsed")).question();
    agent.open(&site.url("/?again")).await;
    world.cli(&["approve", &left]).await.exits(3);

    let denied = agent.click(r#"button "By script""#).await.question();
    world.cli(&["approve", &denied, "--deny"]).await.exits(0);
    agent.snapshot().await.says("By script");
    agent.click(r#"button "Slow""#).await.question();
    agent.call("browser_tabs", json!({ "action": "close" })).await.succeeds();

    agent.open(&site.url("/")).await;
    agent.type_into(r#"textbox "A""#, "c").await.succeeds();
    let form = agent.click(r#"button "By script""#).await.question();
    world.cli(&["approve", &form]).await.exits(0).says("sent POST /posted: 200");
    let own_page = format!("data:text/html,<script>fetch('{}', {{ method: 'POST' }})</script>", site.url("/api/own"));
    agent.call("browser_navigate", json!({ "url": own_page })).await;
    world.cli(&["approve", &world.next_question().await, "--deny"]).await.exits(0);
    let sent: Vec<_> =
        site.posts().into_iter().filter(|post| post.path != "/api/visit").map(|post| post.body).collect();
    assert_eq!(sent, ["a=c"]);
}

#[tokio::test]
async fn neither_a_popup_nor_a_reload_makes_a_write_routine() {
    let opener = r#"<button onclick="window.editor = window.open('/editor')">Open</button>
        <button onclick="editor.postMessage('save')">Save</button>
        <button onclick="fetch('/api/outbox', { method: 'POST', body: localStorage.outbox = 'hi' })">Send</button>
        <script>if (localStorage.outbox) fetch('/api/outbox', { method: 'POST', body: localStorage.outbox })</script>"#;
    let editor = "<script>onmessage = () => fetch('/api/save', { method: 'POST' }); fetch('/api/ready')</script>";
    let (site, world) = (Site::serve(&[("/", opener), ("/editor", editor)]).await, World::new());
    let agent = world.agent_with(WRITES).await;
    let deny = async || world.cli(&["approve", &world.next_question().await, "--deny"]).await.exits(0);
    agent.open(&site.url("/")).await;
    agent.click(r#"button "Open""#).await.succeeds();
    until("the popup", async || site.requests().iter().any(|request| request.path == "/api/ready")).await;
    agent.click(r#"button "Save""#).await;
    deny().await.says("/api/save");
    agent.click(r#"button "Send""#).await;
    deny().await;
    agent.call("browser_reload", json!({})).await;
    deny().await.says("/api/outbox");
    assert!(site.posts().is_empty());
}
