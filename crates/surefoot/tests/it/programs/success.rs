//! What a run's `success` proves, and what a row that failed is told.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::{Site, World};

const MAIL: &str = r#"<label>To <input id="to"></label><p role="alert" id="out"></p><button onclick="send()">Send</button>
    <script>const send = () => to.value === 'odd' ? out.textContent = 'Who is that?'
        : to.value.includes('@') ? fetch('/api/send', { method: 'POST', body: to.value })
        : out.textContent = 'That address is not valid'</script>"#;

const SEND: &str = r#"
input: { type: object, required: [to], properties: { to: { type: string } } }
steps:
  - navigate: /
  - type: { target: textbox "To", text: "${{ input.to }}" }
  - click: button "Send"
    commit: true
success: get('/sent').contains('Overdue')
"#;

#[tokio::test]
async fn a_success_that_held_before_proves_nothing() {
    let (world, site) = (World::new(), Site::serve(&[("/", MAIL)]).await);
    let outbox = Arc::new(Mutex::new(""));
    let sent = Arc::clone(&outbox);
    site.handle("/api/send", move |_| {
        *outbox.lock() = "Overdue";
        std::future::ready("")
    });
    site.handle("/sent", move |_| std::future::ready(*sent.lock()));
    world.install("send", &site, SEND).await;
    let run = async |rows: &str| {
        world.write("rows.csv", rows);
        world.cli(&["run", "send", "--each", "rows.csv", "--key-column", "id", "--results", "out.jsonl"]).await;
        let lines = std::fs::read_to_string(world.workspace.join("out.jsonl")).unwrap();
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>()
    };

    let rows = run("id,to\n1,al@a.test\n2,bo@a.test\n3,odd\n4,cy\n").await;
    let endings: Vec<_> = rows.iter().map(|row| json!([row["status"], row["code"]])).collect();
    let wanted = json!([
        ["succeeded", null],
        ["succeeded", "held_before"],
        ["failed", "nothing_sent"],
        ["failed", "invalid_form"]
    ]);
    assert_eq!(Value::from(endings), wanted, "{rows:?}");
    assert!(rows[2]["message"].as_str().unwrap().contains("Who is that?"));
    assert!(rows[3]["message"].as_str().unwrap().contains("That address is not valid"));

    run("id,to\n1,al@a.test\n2,bo@a.test\n3,di@a.test\n4,cy@a.test\n").await;
    let got: Vec<String> = site.posts().into_iter().map(|post| post.body).collect();
    assert_eq!(got, ["al@a.test", "bo@a.test", "di@a.test", "cy@a.test"]);
}

#[tokio::test]
async fn a_page_that_never_finishes_loading_has_timed_out_and_not_drifted() {
    let world = World::new().with("SUREFOOT_TIMEOUT_ACTION", "300").with("SUREFOOT_TIMEOUT_NAVIGATION", "2500");
    let site = Site::serve(&[("/", r#"<p aria-busy="true">Loading</p>"#)]).await;
    world.install("send", &site, SEND).await;
    let failed = world.run("send", json!({ "to": "al@a.test" }), &[]).await.exits(1).says("still loading");
    assert_eq!(failed.json()["code"], "timeout");
}

#[tokio::test]
async fn the_tab_of_a_failed_run_saves_nothing_by_itself() {
    let saves = r#"<label>To <input id="to"></label><script>to.oninput = () => setInterval(async () => {
        if ((await fetch('/ended')).ok) fetch('/api/autosave', { method: 'POST', body: to.value }).finally(() => fetch('/tried'))
    }, 1500)</script>"#;
    let world = World::new().with("SUREFOOT_TIMEOUT_ACTION", "300");
    let site = Site::serve(&[("/", saves), ("/tried", "")]).await;
    let tried = site.gate("/tried");
    world.install("send", &site, SEND).await;
    world.run("send", json!({ "to": "al@a.test" }), &[]).await.exits(1).says("drift");
    site.page("/ended", "");
    tried.reached().await;
    assert_eq!(site.posts().len(), 0);
}

#[tokio::test]
async fn a_rows_status_and_code_say_what_became_of_it() {
    let page = r#"<label>Amount <input id="n" oninput="ariaInvalid = value > 9; why.textContent = value > 9 ? 'At most 9' : ''"></label>
        <p role="alert" id="why"></p><label><input type="checkbox">Travel</label><p id="out">Filing</p>
        <button onclick="n.value > 9 || fetch('/api/file', { method: 'POST' }).then(() => out.append(': Filed'))">File</button>"#;
    let program = r#"
input: { type: object, properties: { amount: { type: string }, kind: { type: string, default: Travel } } }
steps:
  - navigate: /
  - type: { target: textbox "Amount", text: "${{ input.amount }}" }
  - click: checkbox "${{ input.kind }}"
    commit: false
  - click: button "File"
    commit: true
  - wait_for: { textGone: Filing }
success: shows('Filed')
"#;
    let (world, site) = (World::new().with("SUREFOOT_TIMEOUT_ACTION", "500"), Site::serve(&[("/", page)]).await);
    world.install("file", &site, program).await;
    world.run("file", json!({ "amount": "1" }), &[]).await.exits(0);
    let too_much = world.run("file", json!({ "amount": "10" }), &[]).await.exits(1).json();
    assert_eq!(too_much["code"], "invalid_form");
    assert!(too_much["message"].as_str().unwrap().contains("At most 9"), "{too_much}");
    let unknown = world.run("file", json!({ "amount": "2", "kind": "Toys" }), &[]).await.exits(1).says("Travel");
    assert_eq!((unknown.json()["code"].as_str(), site.posts().len()), (Some("no_option"), 1));
}
