use serde_json::json;

use super::*;

/// It reads a secret back from the page before its commit, so that a step's value and the result both hold it.
const WITH_LOGIN: &str = r#"
input: { type: object, required: [title], properties: { title: { type: string }, password: { type: string }, body: { type: string } } }
steps:
  - navigate: /login
  - type: { target: textbox "Token", text: <secret>TOKEN</secret> }
  - read: { target: '#copy' }
    id: copy
  - navigate: /new
  - type: { target: textbox "Title", text: "${{ input.title }}" }
  - click: button "Save"
    commit: true
success: get('/list').contains('<' + input.title + '>')
returns: { echo: "${{ text('#out') }}", copy: "${{ steps.copy }}" }
"#;
const LOGIN: &str = r#"<script>document.cookie = 'session=cookie-of-the-login'</script>
    <label>Token <input oninput="copy.textContent = 'typed ' + value"></label><p id="copy"></p>"#;
const TOKEN: &str = "token-of-the-worker";

#[tokio::test]
async fn a_fleet_runs_a_file_as_one_machine_does_and_keeps_logins_to_itself() {
    let (store, temporal, seen) = (Store::serve().await, Temporal::start().await, &mut 0);
    store.site.page("/login", LOGIN);
    let (desk, machine) = tokio::join!(temporal.machine(&store, WITH_LOGIN), temporal.machine(&store, WITH_LOGIN));
    machine.write(".env", format!("TOKEN={TOKEN}"));
    let origin = store.site.url("");
    machine.cli(&["secret", "import", ".env", "--origin", &origin, "--secret-store=file"]).await.exits(0);
    let worker = Worker::start(&machine, &["--slots", "2", "--name", "shed"]).await;

    desk.write("rows.csv", "title,password\na,\nb,hunter-one\n");
    desk.cli(&on_fleet(&[])).await.exits(3).says("row 3 has a password");

    // Rows this long fill a page in twos, so the batch goes on as a new run twice.
    let body = "x".repeat(140 << 10);
    let table = |titles: &[&str]| {
        let lines = titles.iter().zip(1..).map(|(title, id)| format!("{id},{title},{body}\n"));
        desk.write("rows.csv", format!("id,title,body\n{}", lines.collect::<String>()));
    };
    table(&["title-a", "b", "bad", "c", "d"]);
    assert_eq!(desk.cli(&on_fleet(&["--dry-run", "--rows", "2"])).await.exits(0).json()["counts"]["ready"], 1);
    assert_eq!(results(&desk, "out.jsonl")[0]["result"]["fields"]["Title"], "title-a");
    assert!(store.site.posts().is_empty());

    let by_id = on_fleet(&["--key-column", "id"]);
    let first = desk.cli(&by_id).await.exits(1).says("2 at once").says("on shed r").json();
    assert_eq!(statuses(&desk), ["succeeded", "succeeded", "failed", "succeeded", "succeeded"]);
    assert_eq!(first["troubles"][0]["code"], "write_rejected");
    assert_eq!(store.news(seen), ["b", "c", "d", "title-a"]);
    let line = results(&desk, "out.jsonl").remove(0);
    assert_eq!(line["result"]["echo"], "title-a");
    assert!(line["result"]["copy"].as_str().unwrap().contains("typed "), "{}", line["result"]);
    let row = desk.cli(&["runs", "status", line["run"].as_str().unwrap(), "--json"]).await.exits(0).json();
    assert_eq!((&row["status"], &row["result"]), (&line["status"], &line["result"]));
    let batch = desk.cli(&["runs", "status", first["batch"].as_str().unwrap(), "--json"]).await.exits(0).json();
    assert_eq!(batch["counts"], json!({ "failed": 1, "succeeded": 4 }));

    // The corrected row runs, and the edited one that has committed does not.
    table(&["title-a", "edited", "mended", "c", "d"]);
    let again = desk.cli(&by_id).await.exits(1).json();
    assert_eq!((&again["earlier"], &again["troubles"][0]["code"]), (&json!(3), &json!("key_conflict")));
    assert_eq!(store.news(seen), ["mended"]);

    assert_eq!(worker.metric(r#"surefoot_worker_claim_seconds_count{program="save",answer="granted"}"#).await, 6);
    assert!(store.site.posts()[0].headers["cookie"].to_str().unwrap().contains("cookie-of-the-login"));
    let stored = ["title-a", TOKEN, "cookie-of-the-login", "hunter-one"].map(|text| temporal.has_stored(text));
    assert_eq!(stored, [true, false, false, false]);
    assert!(desk.browser_pids().await.is_empty());
}

#[tokio::test]
async fn what_keeps_rows_from_running_is_named() {
    let (store, temporal) = (Store::serve().await, Temporal::start().await);
    let edited = SAVE.replace("echo", "said");
    let (desk, machine) = tokio::join!(temporal.machine(&store, SAVE), temporal.machine(&store, &edited));
    store.install(&desk, "other", SAVE).await;
    desk.write("rows.csv", "title\na\n");
    let _worker = Worker::start(&machine, &[]).await;

    let refused = async |arguments: &[&str], namespace: &str, code: &str, text: &str| {
        let ran = Ran::of(desk.command(arguments).env("TEMPORAL_NAMESPACE", namespace)).await;
        let ran = ran.exits(3).says(text);
        assert_eq!(ran.json()["code"], code);
        (arguments.join(" "), ran)
    };
    // Nothing else can listen on a port that is bound.
    let unused = tokio::net::TcpSocket::new_v4().unwrap();
    unused.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let nowhere = unused.local_addr().unwrap().to_string();
    let flags = [on_fleet(&["--temporal", &nowhere]), on_fleet(&[]), on_fleet(&["--profile", "work"])];
    let refusals = tokio::join!(
        refused(&flags[0], "default", "fleet_unavailable", "no Temporal server answers"),
        refused(&["worker", "--json"], "typo", "no_namespace", "has no namespace"),
        refused(&["worker", "--profile", "work", "--json"], "default", "not_found", "has no profile work"),
        refused(&flags[1], "default", "program_mismatch", "surefoot program enable save"),
        refused(&flags[2], "default", "no_worker", "no worker holds the profile work"),
        refused(
            &["run", "other", "--each", "rows.csv", "--fleet", "--json"],
            "default",
            "no_worker",
            "offers program other"
        ),
        refused(&["runs", "stop", "fleet/0123", "--json"], "default", "not_found", "runs --fleet"),
    );
    let mut sheet = crate::messages::Sheet::new("fleet", &desk);
    for (command, ran) in <[_; 7]>::from(refusals) {
        sheet.ran(&command, &ran);
    }
    sheet.compare();
    assert!(store.site.requests().is_empty());
}

#[tokio::test]
async fn a_batch_keeps_its_rate_without_its_command_and_stops_when_told() {
    let (store, temporal) = (Store::serve().await, Temporal::start().await);
    let world = temporal.machine(&store, SAVE).await;
    let mut worker = Worker::start(&world, &[]).await;
    world.write("rows.csv", "title\nslow-1\nb\nc\n");

    let started = world.cli(&on_fleet(&["--rate", "1/h", "--detach"])).await.exits(5).json();
    let id = started["batch"].as_str().unwrap();
    store.until_stored("slow-1").await;

    // A worker that drains sees its row through.
    worker.signal("TERM");
    worker.until_health(503).await;
    store.releases.send_replace(());
    assert!(within("the worker to drain", worker.process.wait()).await.unwrap().success());
    let _next = Worker::start(&world, &[]).await;
    until("the batch to be listed", async || {
        world.cli(&["runs", "--fleet"]).await.stdout.contains(&format!("running {id}"))
    })
    .await;

    let mut attached = world.command(&on_fleet(&[])).spawn().unwrap();
    let mut said = Said::by(&mut attached);
    said.until("Attached to").await;
    let status = ["runs", "status", id, "--json"];
    until("the row to end", async || world.cli(&status).await.json()["counts"]["succeeded"] == 1).await;
    world.cli(&["runs", "stop", id]).await.exits(0).says("stopped fleet/");
    assert_eq!(Ran::wait(attached).await.exits(5).json()["stoppedBy"], "interrupted");
    assert_eq!(statuses(&world), ["succeeded", "not_run", "not_run"]);
    assert_eq!(store.news(&mut 0), ["slow-1"]);
}
