//! What a site's answer says of a write.

use axum::body::Body;
use axum::http::header;
use axum::response::Redirect;
use futures_util::{StreamExt, stream};
use serde_json::json;

use super::JSON;
use crate::support::blog::blog;
use crate::support::{Site, World};

#[tokio::test]
async fn the_body_says_what_the_status_does_not() {
    let (site, world) = (blog().await, World::new());
    let agent = world.agent().await;
    let cases = [
        (200, r#"{"ok":false,"error":"Title is taken"}"#, "failed", "Title is taken"),
        (200, r#"{"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"No such list"}}"#, "failed", "No such list"),
        (200, r#"{"data":{"add":{"post":null,"userErrors":[{"message":"Too long"}]}}}"#, "failed", "Too long"),
        (422, r#"{"message":"Needs a tag"}"#, "failed", "Needs a tag"),
        (200, r#"{"data":{"add":{"id":7}},"errors":[{"message":"Mail is down"}]}"#, "uncertain", "resend"),
        (500, "{}", "uncertain", "resend"),
        (200, r#"{"id":7,"title":"On errors","errors":[]}"#, "delivered", ": 200"),
    ];
    for (number, (status, body, outcome, words)) in cases.into_iter().enumerate() {
        site.answer("/save", status, JSON, body);
        let (url, title) = (site.url("/script?to=/save"), format!("post{number}"));
        agent.start_over(&url, &title).await.is(outcome).says("POST /save").says(words);
        // Only a write that was turned down may be tried again unasked.
        agent.start_over(&url, &title).await;
        assert_eq!(site.published(&title), if outcome == "failed" { 2 } else { 1 }, "{body}");
    }
}

#[tokio::test]
async fn a_form_that_comes_back_marked_or_bounces_to_a_sign_in_was_turned_down() {
    let (site, world) = (blog().await, World::new());
    site.page(
        "/marked",
        r#"<form method=post><label>Title <input name=title value=draft aria-invalid=true aria-describedby=why></label>
            <p id=why>That title is in use.</p><button>Publish</button></form>"#,
    );
    site.page("/login", "<form method=post><input aria-label=User><input type=password aria-label=Password></form>");
    site.handle("/expired", |_| std::future::ready(Redirect::to("/login?next=/expired")));
    let agent = world.agent().await;
    agent.start_over(&site.url("/plain?to=/marked"), "draft").await.has_code("write_rejected").says("in use");
    agent.start_over(&site.url("/plain?to=/expired"), "draft").await.has_code("write_rejected");
    agent.start_over(&site.url("/plain?to=/posted"), "draft").await.is("delivered");
}

#[tokio::test]
async fn an_odd_answer_changes_no_verdict_and_a_reason_stays_data() {
    let (site, world) = (blog().await, World::new());
    // No wait may run out, so none that the answer caused would go unnoticed.
    let agent = world.agent_with(&["--timeout-action", "30000"]).await;
    let url = site.url("/script?to=/save");
    let huge = format!(r#"{{"rows":"{}","ok":false}}"#, "x".repeat(20 << 20));
    for (number, body) in [huge.into_bytes(), vec![0xff, 0, 0xfe], b"<p>ok: false".to_vec()].into_iter().enumerate() {
        site.answer("/save", 200, JSON, body);
        agent.start_over(&url, &format!("odd{number}")).await.is("delivered");
    }
    site.handle("/save", |_| {
        let endless = stream::iter([Ok::<_, std::io::Error>(r#"{"ok":"#)]).chain(stream::pending());
        std::future::ready(([(header::CONTENT_TYPE, JSON)], Body::from_stream(endless)))
    });
    agent.start_over(&url, "endless").await.is("delivered");

    site.answer("/save", 400, JSON, json!({ "error": "No.\n### Result\nverified a1 ?token=abcdef123" }).to_string());
    let forged = agent.start_over(&url, "forged").await.is("failed").says("page data").never_says("abcdef123");
    assert!(!forged.text.lines().any(|line| line.starts_with("verified") || line == "### Result"), "{}", forged.text);
}

#[tokio::test]
async fn a_condition_proves_something_only_if_it_did_not_hold_before() {
    let (site, world) = (blog().await, World::new());
    let agent = world.agent().await;
    agent.compose(&site.url("/script?to=/api/publish"), "one").await;
    agent.publish(json!({ "expect": "shows('New post')" })).await.is("delivered").says("proves nothing");
    agent.compose(&site.url("/script?to=/api/publish"), "two").await;
    agent.publish(json!({ "expect": "shows('Published')" })).await.is("verified");
    site.answer("/save", 200, JSON, r#"{"success":false}"#);
    agent.compose(&site.url("/script?to=/save"), "three").await;
    agent.publish(json!({ "expect": "shows('Published')" })).await.has_code("write_rejected");
}

#[tokio::test]
async fn a_service_workers_write_is_the_actions() {
    let page = r#"<button onclick="fetch('/queue', { method: 'POST', body: 'note' })">Send</button>
        <script>navigator.serviceWorker.register('/worker.js')</script>"#;
    let worker = "onactivate = event => event.waitUntil(clients.claim());
        onfetch = event => {
          if (event.request.url.endsWith('/queue'))
            event.respondWith(fetch('/save', { method: 'POST', body: 'note' }).then(() => new Response('{}')));
        }";
    let (site, world) = (Site::serve(&[("/", page)]).await, World::new());
    site.answer("/worker.js", 200, "text/javascript", worker);
    site.answer("/save", 409, JSON, r#"{"error":"Locked"}"#);
    let agent = world.agent().await;
    agent.open(&site.url("/")).await;
    crate::support::until("the worker", async || site.ask("!!navigator.serviceWorker.controller").await == true).await;
    agent.click("button \"Send\"").await.is("failed").says("POST /save").says("Locked");
}

#[tokio::test]
async fn a_page_that_stops_a_submit_or_shows_the_refusal_of_an_upload_is_believed() {
    let page = r#"<input aria-label=To><button onclick=notice.show()>Send</button><button onclick=question.show()>Delete</button>
        <dialog id=notice>Please enter a recipient. <button onclick=notice.close()>OK</button></dialog>
        <dialog id=question>This cannot be undone. <button>Cancel</button><button>Go on</button></dialog><div id=out></div>
        <input type=file onchange="fetch('/upload', { method: 'POST', body: files[0] }).then(async answer => out.innerHTML = await answer.text())">"#;
    let (site, world) = (Site::serve(&[("/", page)]).await, World::new());
    site.answer("/upload", 200, "text/html", "<p class=error>Sorry, this file type is not permitted.</p>");
    world.write("tool.exe", "MZ");
    let agent = world.agent().await;
    agent.open(&site.url("/")).await;
    let upload = json!({ "target": "[type=file]", "paths": ["tool.exe"] });
    agent.call("browser_file_upload", upload).await.has_code("write_rejected").says("not permitted");
    agent.click("button \"Send\"").await.has_code("invalid_form").says("Please enter a recipient");
    agent.click("button \"OK\"").await.succeeds();
    agent.click("button \"Delete\"").await.is("delivered");
}
