//! After an action or a wait, the agent is told what changed and nothing else.

use serde_json::json;

use super::{Stage, repeated};

#[tokio::test]
async fn an_action_reports_what_came_changed_and_went() {
    let stage = Stage::new().await;
    stage.site.page("/frame", "<p id=echo>Quiet</p><script>onmessage = () => echo.textContent = 'Heard'</script>");
    stage.show(
        "<h1>Posts</h1><p>Steady text</p><p role=status id=note>Draft</p><a id=old href=/edit>Edit</a><p id=place></p>
        <iframe src=/frame></iframe><button id=go>Publish</button><button>Idle</button>
        <script>go.onclick = () => {
          note.textContent = 'Published'; old.remove(); place.innerHTML = '<a href=/post>View post</a>';
          frames[0].echo.textContent = 'Heard';
        }</script>",
    ).await;
    let reply = stage.click("#go").await.never_says("Steady").never_says("Posts").never_says("### Snapshot");
    reply
        .says("\n~ status [ref=")
        .says("Published")
        .says("\n+ link \"View post\"")
        .says("\n- link \"Edit\"")
        .says("Heard");
    stage.click("button \"Idle\"").await.never_says("### Changes");
}

#[tokio::test]
async fn equal_rows_that_are_redrawn_do_not_look_like_more() {
    let stage = Stage::new().await;
    let row = "<tr><td>Printer jam<td><button>Close</button></tr>";
    let page = format!(
        "<button id=again>Again</button><button id=more>More</button><table><tbody id=rows>{row}{row}</table>
        <script>again.onclick = () => rows.innerHTML += ''; more.onclick = () => rows.innerHTML += '{row}'</script>"
    );
    stage.show(&page).await;
    stage.click("#again").await.says("\n~ row").never_says("\n+ ");
    assert_eq!(stage.click("#more").await.text.matches("\n+ row").count(), 1);
}

#[tokio::test]
async fn a_new_page_folds_the_regions_that_the_last_one_had() {
    let stage = Stage::new().await;
    for (path, cart) in [("a", 0), ("b", 1)] {
        let current = |to: &str| if to == path { "aria-current=page" } else { "" };
        let links = repeated(4, |n| format!("<a href=/topic-{n}>Topic {n}</a>"));
        stage.site.page(
            &format!("/{path}"),
            &format!(
                "<nav><a href=/a {}>Page a</a><a href=/b {}>Page b</a>{links}<input type=search></nav><main>Text of {path}</main>
            <footer>Cart {cart} <a href=/x>Terms</a><a href=/y>Jobs</a><a href=/z>Help</a></footer>",
                current("a"),
                current("b"),
            ),
        );
    }
    stage.agent.open(&stage.site.url("/a")).await.says("Topic 3");
    let next =
        stage.click("link \"Page b\"").await.says("Text of b").says("(as before)").never_says("Topic 3").says("Cart 1");
    stage.agent.type_into(&next.ref_of("searchbox"), "kettle").await.is("verified");
    stage.snapshot_of(&next.ref_of("as before")).await.says("Topic 3");
    stage.agent.snapshot().await.says("Topic 3");
    stage.site.page("/topic-3", "Third topic");
    stage.click("link \"Topic 3\"").await.says("Third topic");
}

#[tokio::test]
async fn a_wait_ends_with_its_text_or_says_that_it_did_not_come() {
    let stage = Stage::new().await;
    stage.show("<p>Steady text</p><p id=state>Loading</p><p hidden>Ready</p>").await;
    stage.call("browser_wait_for", json!({ "text": "Ready", "time": 0.2 })).await.has_code("timeout").says("not shown");
    let waiting = stage.agent.send("browser_wait_for", json!({ "text": "Export ready", "time": 30 })).await;
    stage.site.ask("state.innerHTML = 'Export <b>ready</b>'").await;
    waiting.answer().await.is("verified").says("~ paragraph: Export ready").never_says("Steady");
    stage.call("browser_wait_for", json!({ "textGone": "Loading" })).await.is("verified");

    stage.site.page("/done", "<h1>All done</h1>");
    let waiting = stage.agent.send("browser_wait_for", json!({ "text": "All done", "time": 30 })).await;
    stage.site.ask("setTimeout(() => location = '/done', 50)").await;
    waiting.answer().await.is("verified").says("/done");
    for arguments in [json!({}), json!({ "time": -1 }), json!({ "text": " " })] {
        stage.call("browser_wait_for", arguments).await.has_code("invalid_arguments");
    }
}
