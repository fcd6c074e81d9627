//! What a program's steps and terms do.

use axum::http::{StatusCode, header};
use serde_json::json;

use super::{PUBLISH, Press};
use crate::support::{Ran, Site, World, until};
use crate::tasks::Poller;

const DESK: &str = r#"<h1>Desk</h1>
    <script>const send = (what) => fetch('/api/do', { method: 'POST', body: what }).then(() => out.textContent = what);
    document.modelContext.registerTool({ name: 'total', description: 'Adds.', execute: ({ of }) => ({ sum: of[0] + of[1] }) });
    onload = () => fetch('/me').then(() => late.innerHTML = '<input type="file" aria-label="Scan" onchange="send(this.files[0].name)">')</script>
    <button onclick="send('plain')">Pick</button><button onclick="send('odd')">Pick" &gt;&gt; nth=0 \</button>
    <button onclick="confirm('Sure?') && send('wiped')">Wipe</button>
    <a href="/report.csv">Report</a><a href="/popup" target="_blank">Terms</a><div id="late"></div><p id="out"></p>"#;

const CHORES: &str = r#"
input:
  type: object
  required: [label, account]
  properties: { label: { type: string }, account: { type: string }, tags: { type: array, default: [a, b, c] }, note: { type: string } }
result: { type: object, required: [sum], properties: { sum: { type: integer } } }
guard: get('/me?as=' + input.label).contains(input.account)
steps:
  - navigate: /desk?q=${{ input.label }}
  - click: button "${{ input.label }}"
    expect: text('#out') == 'odd'
  - click: button "Pick"
    if: input.note != null
  - page_tool: { name: total, input: { of: ["${{ index }}", 10] } }
    for_each: input.tags
    if: item != 'b'
    id: totals
    commit: false
  - file_upload: { target: "input[type=file]", paths: scan.txt }
  - click: button "Wipe"
    commit: false
  - handle_dialog: true
    commit: true
  - click: link "Report"
    commit: false
    id: report
  - click: link "Terms"
    commit: false
  - tabs: { action: select, index: 1 }
  - read: h1
    id: terms
    expect: steps.terms != null
  - tabs: close
success: text('#out') == 'wiped'
returns: { sum: "${{ steps.totals[2].sum }}", totals: "${{ steps.totals }}", file: "${{ steps.report.download }}", terms: "${{ steps.terms }}!" }
"#;

#[tokio::test]
async fn steps_and_their_terms_work_and_input_stays_text() {
    let (world, site) = (
        World::new(),
        Site::serve(&[("/desk", DESK), ("/me", "ana"), ("/popup", "<h1>Be kind</h1>"), ("/api/do", "")]).await,
    );
    site.handle("/report.csv", async |_| ([(header::CONTENT_DISPOSITION, "attachment")], "a,b"));
    world.write("scan.txt", "scanned");
    world.install("chores", &site, CHORES).await;
    let label = r#"Pick" >> nth=0 \"#;

    world
        .run("chores", json!({ "label": 7, "acount": "ana" }), &[])
        .await
        .exits(3)
        .says("Did you mean account?")
        .says("label must be string");
    let other = world.run("chores", json!({ "label": label, "account": "bob" }), &[]).await.exits(1);
    assert_eq!((&other.json()["code"], site.posts().len()), (&json!("guard_failed"), 0), "{other:#?}");

    let result =
        world.run("chores", json!({ "label": label, "account": "ana" }), &[]).await.exits(0).json()["result"].clone();
    assert_eq!(site.posts().iter().map(|post| &post.body).collect::<Vec<_>>(), ["odd", "scan.txt", "wiped"]);
    assert_eq!(
        (&result["totals"], &result["terms"]),
        (&json!([{ "sum": 10 }, null, { "sum": 12 }]), &json!("Be kind!"))
    );
    assert_eq!(std::fs::read_to_string(world.workspace.join(result["file"].as_str().unwrap())).unwrap(), "a,b");
    let asked = |path: &str, name: &str| {
        site.requests()
            .iter()
            .any(|request| request.path == path && request.query.get(name).is_some_and(|value| value == label))
    };
    assert!(asked("/desk", "q") && asked("/me", "as"));

    world.install("leave", &site, &format!("\nsteps: [navigate: '{}']", site.other_url("/elsewhere"))).await;
    world.run("leave", json!({}), &[]).await.exits(1).says("origin_blocked");
    assert!(site.requests().iter().all(|request| request.path != "/elsewhere"));
    world
        .install("count", &site, "\nresult: { type: integer }\nsteps: [navigate: /popup]\nreturns: ${{ text('h1') }}")
        .await;
    world.run("count", json!({}), &[]).await.exits(1).says("invalid_result");
}

#[tokio::test]
async fn a_key_commits_once_and_a_run_outlives_its_client() {
    let (world, press) = (World::new().with("SUREFOOT_TIMEOUT_ACTION", "1000"), Press::open().await);
    let (site, agent) = (&press.site, world.agent().await);
    world.install("publish", site, &format!("{PUBLISH}success: shows('Published')")).await;
    let title = |title: &str| json!({ "title": title });

    let racing: Vec<_> = (0..3).map(|_| world.start_run("publish", title("One"), &["--key", "k"])).collect();
    let ids: Vec<String> = futures_util::future::join_all(racing.into_iter().map(Ran::wait))
        .await
        .iter()
        .map(|ran| ran.has_status("succeeded"))
        .collect();
    assert!(ids.iter().all(|id| *id == ids[0]) && press.sent("One") == 1, "{ids:?}");
    world.run("publish", title("Two"), &["--key", "k"]).await.exits(3).says("key_conflict");
    // An agent may have lost the first reply. The command line has printed it.
    agent.start_run("publish", title("One")).await.has_code("unsettled").says("idempotencyKey");
    world.run("publish", title("One"), &[]).await.exits(0);
    assert_eq!((press.sent("One"), press.sent("Two")), (2, 0));

    // The reply of a run without a key is lost: an equal run is held back until its end has been read.
    let (gate, leaving) = (site.gate("/api/publish"), world.agent().await);
    let _lost = leaving.send("run", json!({ "action": "start", "program": "publish", "input": title("Lost") })).await;
    gate.reached().await;
    leaving.kill().await;
    let id = agent.call("run", json!({ "action": "list" })).await.receipt["evidence"]["runs"][0]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    agent.start_run("publish", title("Lost")).await.has_code("unsettled").says(&id);
    agent.call("browser_snapshot", json!({ "task": id })).await.has_code("not_allowed");
    agent.call("task", json!({ "action": "finish", "task": id })).await.has_code("not_allowed");
    let slow = world.run("publish", title("Slow"), &["--key", "slow", "--wait", "1"]).await.exits(5);
    slow.has_status("running");
    gate.release();
    until("the run to end", async || world.cli(&["runs"]).await.stdout.contains(&format!("{id} succeeded"))).await;
    agent.start_run("publish", title("Lost")).await.is("failed").has_code("unsettled");
    agent.on_run("status", &id).await.says("succeeded");
    world.run("publish", title("Slow"), &["--key", "slow"]).await.exits(0);
    assert_eq!((press.sent("Lost"), press.sent("Slow")), (1, 1));

    // A write that the site turns down is no commit. One whose answer is lost is, once the site confirms it.
    site.handle("/api/publish", async |_| StatusCode::UNPROCESSABLE_ENTITY);
    world.run("publish", title("Again"), &["--key", "again"]).await.exits(1).says("Nothing was committed");
    let listed = press.listed.clone();
    site.handle("/api/publish", move |request| {
        listed.lock().push(request.body);
        std::future::ready(StatusCode::GATEWAY_TIMEOUT)
    });
    world.run("publish", title("Again"), &["--key", "again"]).await.exits(0);
    site.handle("/api/publish", async |_| StatusCode::INTERNAL_SERVER_ERROR);
    for _ in 0..2 {
        world.run("publish", title("Broke"), &["--key", "broke"]).await.exits(4).says("surefoot settle");
    }
    assert_eq!((press.sent("Again"), press.sent("Broke")), (2, 1));
}

#[tokio::test]
async fn a_run_with_no_success_claims_no_more_than_it_saw() {
    let (world, press) = (World::new(), Press::open().await);
    let (site, title) = (&press.site, json!({ "title": "One" }));
    site.page("/ask", r#"<button onclick="confirm('Sure?') && fetch('/api/publish', { method: 'POST' })">Go</button>"#);
    world.install("ask", site, "\nsteps: [navigate: /ask, click: button]").await;
    world.run("ask", json!({}), &[]).await.exits(1).says("Sure?").says("handle_dialog");
    assert!(site.posts().is_empty());

    world.install("publish", site, PUBLISH).await;
    world.run("publish", title.clone(), &[]).await.exits(0);
    world.run("publish", title.clone(), &["--dry-run"]).await.exits(0).says("confirm is true already");
    world.run("publish", title, &[]).await.exits(0).says("confirm was true before");
    site.handle("/api/publish", async |_| StatusCode::OK);
    let dropped = world.run("publish", json!({ "title": "Dropped" }), &["--timeout-action", "1000"]).await;
    dropped.exits(1).says("confirm condition of its last commit");
}

#[tokio::test]
async fn a_person_sees_what_is_about_to_be_sent() {
    let (world, press) = (World::new(), Press::open().await);
    let (site, agent) = (&press.site, world.agent().await);
    site.page("/me", "ana");
    world.write_program("publish", site, &format!("{PUBLISH}guard: get('/me').contains('ana')"));
    let dry =
        world.run("publish", json!({ "title": "Dry" }), &["--dry-run"]).await.exits(0).says("guard holds").says("ana");
    assert_eq!(dry.json()["evidence"]["preview"]["fields"], json!({ "Title": "Dry" }));
    assert_eq!(dry.json()["evidence"]["preview"]["action"], r#"click button "Publish""#);
    agent.on_run("resume", &dry.has_status("stopped")).await.says("dry run");

    let asking = format!("{PUBLISH}    approve: Publish ${{{{ input.title }}}}?\nsuccess: shows('Published')");
    world.install("publish", site, &asking).await;
    let waiting =
        agent.start_run("publish", json!({ "title": "Asked" })).await.has_code("not_finished").says("surefoot approve");
    let id = waiting.run_field("id");
    agent.on_run("resume", id).await.says("waiting");
    world.cli(&["approve"]).await.exits(0).says("Publish Asked?").says(r#"Title: "Asked""#);
    site.ask("t.value = 'Swapped'").await;
    world.cli(&["approve", id]).await.exits(5).says("has changed").says("Swapped");
    assert!(site.posts().is_empty());
    world.cli(&["approve", id]).await.exits(0).says("succeeded");
    world.cli(&["approve", id]).await.exits(3);

    let denied = world.run("publish", json!({ "title": "Denied" }), &[]).await.exits(5).has_status("waiting");
    world.cli(&["approve", &denied, "--deny"]).await.exits(0).says("stopped");
    let stopped = agent.start_run("publish", json!({ "title": "Stopped" })).await;
    agent.on_run("stop", stopped.run_field("id")).await.succeeds().says("stopped");

    // A run's id is an MCP task's too.
    let (mut poller, polled) = (Poller::start(&world), agent.start_run("publish", json!({ "title": "Polled" })).await);
    let polled = json!(polled.run_field("id"));
    assert_eq!(poller.get(&polled).await["status"], "working");
    poller.ask("tasks/cancel", json!({ "taskId": polled })).await;
    assert_eq!(poller.get(&polled).await["status"], "cancelled");
    assert_eq!(poller.get(&json!(id)).await["result"]["isError"], false);
    assert_eq!(site.posts().iter().map(|post| &post.body).collect::<Vec<_>>(), ["Swapped"]);
}
