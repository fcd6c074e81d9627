//! Drags, drops, coordinates and scripts land, and are submits like any other.

use serde_json::json;

use super::{bodies, start};

const BOARD: &str = r#"<style>div { padding: 20px } body { margin: 0 }</style>
    <button style="width: 100px; height: 40px" onclick="post('/api/pay?status=502')">Pay</button>
    <iframe src="{other}/frame" style="position: absolute; left: 200px; top: 0; border: 10px solid"></iframe>
    <div id=card draggable=true ondragstart="event.dataTransfer.setData('text/plain', 'card')">Card</div>
    <div id=plain>Plain</div> <div id=careless ondragover="event.preventDefault()">Careless</div>
    <p style="height: 2000px"></p>
    <div id=done ondragover="event.preventDefault()" ondrop="event.preventDefault(); took(event.dataTransfer)">Done</div>
    <script>const took = async data => post('/api/drop?status=502', data.getData('text/plain') || await data.files[0].text())</script>"#;
const FRAME: &str =
    r#"<body style="margin: 0"><button style="width: 50px; height: 50px" onclick="post('/api/framed')">In</button>"#;

#[tokio::test]
async fn gestures_land_at_most_once() {
    let (agent, site, world) = start(&["--caps", "vision"], &[("/", BOARD), ("/frame", FRAME)]).await;
    let click = async |x: u32, y: u32| agent.call("browser_mouse_click_xy", json!({ "x": x, "y": y })).await;
    click(230, 30).await.is("delivered").says("button \"In\"").says("/api/framed: 200");
    click(99_999, 30).await.is("refused").says("outside the viewport");

    // A point, a ref and a button let go are all the same submit.
    let first = click(20, 20).await.is("uncertain");
    click(60, 30).await.has_code("unsettled");
    agent.click("button \"Pay\"").await.has_code("unsettled").says(first.id());
    agent.call("browser_mouse_up", json!({})).await.has_code("unsettled");
    assert_eq!(site.posts_to("/api/pay").len(), 1);

    let drag = json!({ "startTarget": "#card", "endTarget": "#done" });
    agent.call("browser_drag", drag.clone()).await.is("uncertain");
    agent.call("browser_drag", drag).await.has_code("unsettled");
    world.write("notes.txt", "notes");
    let drop_on =
        async |target: &str| agent.call("browser_drop", json!({ "target": target, "paths": ["notes.txt"] })).await;
    // The browser would open a file that the page leaves to it.
    drop_on("#plain").await.is("refused").has_code("wrong_control");
    drop_on("#careless").await.is("delivered");
    agent.call("browser_tabs", json!({ "action": "list" })).await.never_says("file:").never_says("- 1:");
    drop_on("#done").await.is("uncertain");
    drop_on("#done").await.has_code("unsettled");
    assert_eq!(bodies(&site, "/api/drop"), ["card", "notes"]);
    let outside = world.write(world.outside().join("key.txt"), "key");
    agent.call("browser_drop", json!({ "target": "#done", "paths": [outside] })).await.has_code("not_allowed");
}

#[tokio::test]
async fn a_script_that_may_act_is_a_submit() {
    let (agent, site, _world) =
        start(&["--evaluate", "full"], &[("/", "<p>One</p>"), ("/next", "<h1>Next</h1>")]).await;
    let run = async |function: &str| agent.call("browser_evaluate", json!({ "function": function })).await;
    let edit = json!({ "function": "p => p.textContent = 'Two'", "target": "p", "expect": "shows('Two')" });
    agent.call("browser_evaluate", edit).await.is("verified").says("> \"Two\"").says("### Changes");
    run("async () => (await post('/api/save')).status").await.says("> 200").says("sent POST /api/save: 200");
    run("document.cookie = 'sid=0123456789', document.cookie").await.succeeds().says("sid=(hidden)");
    run("() => { throw new Error('no') }").await.is("failed").has_code("script_error");

    let doubtful = "() => void post('/api/pay?status=502')";
    let first = run(doubtful).await.is("uncertain");
    run(doubtful).await.has_code("unsettled");
    agent.call("browser_evaluate", json!({ "function": doubtful, "resend": first.id() })).await.is("uncertain");
    assert_eq!(site.posts_to("/api/pay").len(), 2);

    run("() => new Promise(() => { location = '/next' })").await.succeeds().says("heading \"Next\"");
    agent.call("task", json!({ "action": "begin", "goal": "Look", "guard": "shows('Absent')" })).await.succeeds();
    run("() => post('/api/guarded')").await.has_code("guard_failed");
    assert!(site.posts_to("/api/guarded").is_empty());
}
