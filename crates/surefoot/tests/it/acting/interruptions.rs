//! Dialogs, popups and crashes.

use serde_json::json;

use super::Bench;
use crate::support::{Site, World, until};

#[tokio::test]
async fn a_dialog_is_reported_and_blocks_the_page_until_it_is_answered() {
    let bench = Bench::new().await;
    bench
        .show(
            "<button onclick=\"confirm('Really?') && post('/api/erase')\">Erase</button>
            <button onclick=\"$('h1').textContent = prompt('New name'); alert('Renamed')\">Rename</button><h1>Old</h1>
            <label><input type=checkbox onclick=\"return confirm('Sure?')\">Public</label>",
        )
        .await;
    bench.click("button \"Erase\"").await.is("delivered").says("Really?").says("browser_handle_dialog");
    bench.click("button \"Rename\"").await.is("refused").has_code("dialog_open");
    bench.answer_dialog(false).await.is("delivered");
    assert_eq!(bench.posted("/api/erase"), json!([]));
    bench.click("button \"Erase\"").await.is("delivered");
    bench.answer_dialog(true).await.is("delivered").says("POST /api/erase");

    bench.click("button \"Rename\"").await.says("New name");
    bench.call("browser_handle_dialog", json!({ "accept": true, "promptText": "Fresh" })).await.says("Renamed");
    bench.answer_dialog(true).await.says("Fresh");
    bench.click("checkbox \"Public\"").await.is("delivered").says("Sure?");
    bench.answer_dialog(true).await.says("checked");
    assert_eq!(bench.site.posts_to("/api/erase").len(), 1);
}

#[tokio::test]
async fn a_leave_page_prompt_is_reported_and_can_be_declined() {
    let bench = Bench::new().await;
    let draft = "<input><a href=/away>Away</a><script>onbeforeunload = event => event.preventDefault()</script>";
    bench.serve("/away", "<h1>Elsewhere</h1>");
    bench.show(draft).await;
    bench.click("input").await.succeeds();
    bench.type_into("input", "unsaved").await.is("verified");
    for (tool, arguments) in [
        ("browser_navigate", json!({ "url": bench.site.url("/away") })),
        ("browser_reload", json!({})),
        ("browser_click", json!({ "target": "a" })),
    ] {
        bench.call(tool, arguments).await.says("beforeunload");
        bench.answer_dialog(false).await.succeeds().says("stayed on the page");
        assert_eq!(bench.ask("$('input').value").await, "unsaved");
    }
    bench.go("/away").await.says("beforeunload");
    bench.answer_dialog(true).await.succeeds().says("Elsewhere");

    bench.show(draft).await;
    bench.click("input").await.succeeds();
    bench.call("browser_tabs", json!({ "action": "close" })).await.says("beforeunload");
    bench.answer_dialog(true).await.succeeds().says("closed");

    // Stopping the host waits for no answer.
    bench.show(draft).await;
    bench.click("a").await.says("beforeunload");
    let browser = bench.world.browser_pids().await[0];
    bench.world.cli(&["host", "stop"]).await.exits(0);
    until("the browser to end", async || !crate::support::is_alive(browser)).await;
}

#[tokio::test]
async fn a_popup_is_named_and_may_close_itself() {
    let bench = Bench::new().await;
    bench.serve("/sign-in", "<button onclick=\"opener.postMessage('Signed in', '*'); window.close()\">Allow</button>");
    bench.serve("/instant", "<script>opener.postMessage('Renewed', '*'); close()</script>");
    let page = bench
        .show(
            "<button onclick=\"window.open('{other}/sign-in', '', 'popup')\">Sign in</button><output></output>
            <button onclick=\"window.open('/instant')\">Renew</button>
            <script>onmessage = ({ data }) => $('output').value = data</script>",
        )
        .await;
    let opener = page.receipt["tab"].clone();
    let opened = bench.click("button \"Sign in\"").await.is("delivered").says("/sign-in");
    let popup = regex::Regex::new(r"New tab (t\d+)").unwrap().captures(&opened.text).unwrap()[1].to_owned();
    bench.call("browser_tabs", json!({ "action": "list" })).await.says(&popup);
    bench.call("browser_click", json!({ "target": "button \"Allow\"", "tab": popup })).await.succeeds().says("closed");
    bench.call("browser_wait_for", json!({ "text": "Signed in", "tab": opener })).await.succeeds();
    bench.click("button \"Renew\"").await.is("delivered");
    bench.call("browser_wait_for", json!({ "text": "Renewed" })).await.succeeds();
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_crash_during_a_call_is_called_a_crash_and_reloading_mends_it() {
    let bench = Bench::new().await;
    let gate = bench.site.gate("/api/slow");
    bench.show("<button onclick=\"fetch('/api/slow')\">Load</button>").await;
    let click = bench.agent.send("browser_click", json!({ "target": "button" })).await;
    gate.reached().await;
    crate::support::blog::kill_renderers(bench.world.browser_pids().await[0]);
    click.answer().await.has_code("crashed").says("Reload");
    bench.click("button").await.is("refused").has_code("crashed");
    bench.call("browser_reload", json!({})).await.succeeds().says("button \"Load\"");
}

/// The browser is started through a script that puts an old press after each move of the pointer.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_press_that_the_browser_delivers_late_does_nothing() {
    let page = r#"<button onclick="fetch('/api/pay', { method: 'POST' })">Pay</button>"#;
    let (site, world) = (Site::serve(&[("/", page)]).await, World::new());
    let press = r#"s/"id":[0-9]*/"id":900001/; s/"mouseMoved"/"mousePressed","button":"left","clickCount":1,"timestamp":'$(date +%s)'/"#;
    let release = "s/900001/900002/; s/mousePressed/mouseReleased/";
    let script =
        format!(r#"sed -u -z '/mouseMoved/{{p; {press}; p; {release}}}' <&3 | "$browser" "$@" 3<&0 </dev/null"#);
    let agent = world.agent_with_wrapped_browser(&script).await;
    agent.open(&site.url("/")).await.succeeds();
    agent.click("button").await.succeeds().says("POST /api/pay");
    assert_eq!(site.posts_to("/api/pay").len(), 1);
}

#[tokio::test]
async fn an_action_for_a_tab_that_has_closed_never_lands_in_another() {
    let page = r#"<button onclick="fetch('/api/pay', { method: 'POST' })">Pay</button>"#;
    let site = Site::serve(&[]).await;
    site.page("/closes", "<script>fetch('/api/close', { method: 'POST' }).then(() => close())</script>");
    site.page("/opens", &format!("{page}<a href=/closes target=_blank>Open</a>"));
    let world = World::new();
    let (agent, gate) = (world.agent().await, site.gate("/api/close"));
    agent.open(&site.url("/opens")).await.succeeds();
    agent.click("a").await.succeeds();
    agent.call("browser_tabs", json!({ "action": "select", "index": 1 })).await.succeeds();
    gate.release();
    for _ in 0..3 {
        agent.click(r#"button "Pay""#).await.is("refused");
    }
    assert!(site.posts_to("/api/pay").is_empty());
    until("the first tab", async || agent.snapshot().await.text.contains("Pay")).await;
    agent.click(r#"button "Pay""#).await.succeeds();
}
