//! Conditions, tasks and their history, and the tasks extension of MCP.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::once::impatient_at;
use crate::support::blog::{PUBLISH, TITLE, blog};
use crate::support::{Agent, Answer, Raw, World, modern_meta, until};

async fn begin(agent: &Agent, mut arguments: Value) -> Answer {
    (arguments["action"], arguments["goal"]) = ("begin".into(), "Publish the notes".into());
    agent.call("task", arguments).await
}

async fn run(agent: &Agent, action: &str, id: &str) -> Answer {
    agent.call("run", json!({ "action": action, "id": id })).await
}

#[tokio::test]
async fn expect_keeps_what_it_read_and_mistakes_send_nothing() {
    let (site, world) = (blog().await, World::new());
    let agent = world.agent().await;
    agent.compose(&site.url("/script?to=/api/publish"), "notes").await;
    for (mistake, words) in
        [("shows('a') &&& true", "at 1:14"), ("true && show('a')", "at 1:9"), ("titel == ''", "title")]
    {
        agent.publish(json!({ "expect": mistake })).await.is("refused").has_code("invalid_condition").says(words);
    }
    let calls = json!([
        { "name": "browser_click", "arguments": { "target": PUBLISH } },
        { "name": "browser_click", "arguments": { "target": PUBLISH, "expect": "(" } },
    ]);
    agent.call("batch", json!({ "calls": calls })).await.is("refused").says("call 2");
    assert!(site.posts().is_empty());

    let expect = "shows('Published') && text('#out') == 'Published' && value('input[name=title]') == 'notes' \
        && attr('form', 'method') == 'post' && count('button') == 1 && statusOf('POST /api/publish') == 200 \
        && get('/api/me') == '{}' && text('#none') == null && url.contains('/script')";
    let done = agent.publish(json!({ "expect": expect })).await.is("verified");
    let values: Vec<&Value> = done.receipt["evidence"].as_object().unwrap().values().collect();
    let url = site.url("/script?to=/api/publish");
    assert_eq!(json!(values), json!([true, "Published", "notes", "post", 1, 200, "{}", null, url]));
    assert_eq!(run(&agent, "status", done.id()).await.receipt["evidence"]["receipt"], done.receipt);
}

#[tokio::test]
async fn a_task_keeps_its_conditions_past_the_connection_and_the_host() {
    let (site, world) = (blog().await, World::new());
    let is_right = Arc::new(AtomicBool::new(false));
    let account = Arc::clone(&is_right);
    site.handle("/me", move |_| std::future::ready(if account.load(Ordering::Relaxed) { "team" } else { "private" }));
    let (agent, url) = (world.agent().await, site.url("/script?to=/api/publish"));
    begin(&agent, json!({ "origins": [site.url("/blog")] })).await.is("refused").says("more than an origin");
    begin(&agent, json!({ "guard": "url ==" })).await.has_code("invalid_condition").says("guard");
    let task =
        begin(&agent, json!({ "guard": "get('/me') == 'team'", "success": "shows('Published')" })).await.field("task");
    let tab = agent.compose(&url, "notes").await.field("tab");
    agent.publish(json!({})).await.is("refused").has_code("guard_failed").says("private");
    agent.call("task", json!({ "action": "finish", "success": "true" })).await.has_code("invalid_arguments");
    agent.kill().await;
    world.until_clients(0).await;

    let agent = world.agent_with(&["--timeout-action", "1000"]).await;
    agent
        .publish(json!({ "tab": tab }))
        .await
        .has_code("tab_in_use")
        .says(&format!("Task {task} \"Publish the notes\" was left open"));
    agent.publish(json!({ "task": task })).await.has_code("guard_failed");
    agent.call("task", json!({ "action": "finish" })).await.is("failed").says("stays open");

    // The agent need not know that the host was replaced: its guard still holds it.
    world.kill_host().await;
    // A call that crosses the host's death is answered as lost.
    until("the next host", async || !agent.call("toolbox", json!({})).await.never_says("left open").is_error).await;
    agent.compose(&url, "notes").await;
    agent.publish(json!({})).await.has_code("guard_failed");
    assert!(site.posts().is_empty());
    is_right.store(true, Ordering::Relaxed);
    let published = agent.publish(json!({})).await.succeeds();
    agent.call("task", json!({ "action": "finish" })).await.is("verified");
    agent.publish(json!({ "task": task })).await.has_code("task_ended");
    run(&agent, "status", &task).await.says("succeeded").says(published.id()).says("type");
    world.cli(&["runs"]).await.exits(0).says(&format!("{task} succeeded"));
    assert_eq!(site.published("notes"), 1);
}

#[tokio::test]
async fn tasks_keep_to_their_tab_and_profile_and_end_honestly() {
    let (site, world) = (blog().await, World::new());
    site.page("/login", "<script>document.cookie = 'user=ann'</script>");
    site.page("/who", "<script>document.write('Cookies: [' + document.cookie + ']')</script>");
    let agent = world.agent().await;
    let first_tab = agent.open(&site.url("/login")).await.field("tab");
    agent.call("browser_tabs", json!({ "action": "new" })).await.succeeds();
    let here = begin(&agent, json!({ "tab": first_tab })).await.field("task");
    let apart = begin(&agent, json!({ "profile": "work" })).await.field("task");
    let who = async |task: &str| agent.call("browser_navigate", json!({ "url": site.url("/who"), "task": task })).await;
    assert_eq!(who(&apart).await.says("Cookies: []").field("profile"), "work");
    assert_eq!(who(&here).await.says("[user=ann]").field("tab"), first_tab);
    begin(&agent, json!({ "profile": "../up" })).await.has_code("invalid_arguments");
    agent.call("task", json!({ "action": "finish" })).await.has_code("ambiguous");

    world.cli(&["runs", "stop", &apart]).await.exits(0);
    run(&agent, "stop", &apart).await.has_code("task_ended");
    run(&agent, "status", "r99").await.has_code("not_found");
    world.cli(&["runs", "status", &here, "--project", "another"]).await.exits(3);

    agent.start_over(&site.url("/script?to=/api/publish%3Fstatus=504"), "notes").await.is("uncertain");
    agent.call("task", json!({ "action": "finish" })).await.is("uncertain").says("504");
    let listed = world.cli(&["runs", "--json"]).await.json();
    let statuses: Vec<&Value> =
        listed["evidence"]["runs"].as_array().unwrap().iter().map(|run| &run["status"]).collect();
    assert_eq!(statuses, ["stopped", "uncertain"]);
}

/// A client of the sessionless protocol that declares the extension.
pub struct Poller(Raw, #[expect(dead_code, reason = "dropping it ends the server")] tokio::process::Child);

impl Poller {
    pub fn start(world: &World) -> Self {
        let mut server =
            world.command(&["mcp", "--timeout-navigation", "1500", "--timeout-action", "1500"]).spawn().unwrap();
        Self(Raw::of(&mut server), server)
    }

    pub async fn ask(&mut self, method: &str, mut params: Value) -> Value {
        params["_meta"] = modern_meta();
        params["_meta"]["io.modelcontextprotocol/clientCapabilities"] =
            json!({ "extensions": { "io.modelcontextprotocol/tasks": {} } });
        self.0.request(1, method, params).await;
        let mut response = self.0.receive().await;
        if response["error"].is_null() { response["result"].take() } else { response["error"].take() }
    }

    pub async fn get(&mut self, id: &Value) -> Value {
        self.ask("tasks/get", json!({ "taskId": id })).await
    }

    async fn publish(&mut self) -> Value {
        self.ask("tools/call", json!({ "name": "browser_click", "arguments": { "target": PUBLISH } })).await
    }
}

#[tokio::test]
async fn an_mcp_task_resolves_after_its_connection_and_its_host() {
    let (site, world) = (blog().await, World::new());
    let (url, gate) = (site.url("/script?to=/api/publish"), site.gate("/api/publish"));
    drop(impatient_at(&world, &url, "slow").await);
    let mut client = Poller::start(&world);
    let found = client.ask("server/discover", json!({})).await;
    assert!(found["capabilities"]["extensions"]["io.modelcontextprotocol/tasks"].is_object(), "{found}");
    let created = client.publish().await;
    assert_eq!((&created["resultType"], &created["status"]), (&json!("task"), &json!("working")), "{created}");
    let slow = &created["taskId"];

    client = Poller::start(&world);
    assert_eq!(client.ask("tasks/cancel", json!({ "taskId": slow })).await["resultType"], "complete");
    assert_eq!(client.get(slow).await["status"], "working");
    gate.release();
    until("the task to end", async || client.get(slow).await["status"] == "completed").await;
    let result = client.get(slow).await["result"].take();
    assert_eq!(
        (&result["isError"], &result["_meta"]["surefoot/receipt"]["writes"][0]["status"]),
        (&json!(false), &json!(200))
    );
    // Polling has not used up what the model must be told.
    assert!(client.ask("tools/call", json!({ "name": "toolbox" })).await.to_string().contains("Unsettled"));

    let _gate = site.gate("/api/publish");
    let typed = json!({ "name": "browser_type", "arguments": { "target": TITLE, "text": "cut" } });
    assert_eq!(client.ask("tools/call", typed).await["isError"], false);
    let cut = client.publish().await["taskId"].take();
    let begun =
        client.ask("tools/call", json!({ "name": "task", "arguments": { "action": "begin", "goal": "Wait" } })).await;
    let run = &begun["_meta"]["surefoot/receipt"]["task"];
    world.kill_host().await;

    client = Poller::start(&world);
    assert_eq!(client.get(slow).await["result"]["isError"], false);
    let lost = client.get(&cut).await;
    assert_eq!(
        (&lost["status"], &lost["result"]["_meta"]["surefoot/receipt"]["outcome"]),
        (&json!("completed"), &json!("uncertain"))
    );
    assert_eq!(client.get(run).await["status"], "working");
    client.ask("tasks/cancel", json!({ "taskId": run })).await;
    assert_eq!(client.get(run).await["status"], "cancelled");
    assert_eq!(client.get(&json!("a9999")).await["code"], -32602);
    client.0.request(2, "tasks/get", json!({ "taskId": slow, "_meta": modern_meta() })).await;
    assert_eq!(client.0.receive().await["error"]["code"], -32021);
    assert_eq!((site.published("slow"), site.published("cut")), (1, 1));
}

#[tokio::test]
async fn a_task_can_be_ended_with_its_own_profile_and_no_other() {
    let world = World::new();
    let agent = world.agent().await;
    let task = async |action: &str, profile: &str| {
        let goal = (action == "begin").then_some("Nothing");
        agent.call("task", json!({ "action": action, "profile": profile, "goal": goal })).await
    };
    task("begin", "work").await.succeeds();
    task("stop", "other").await.is("refused").says("fixed when the task began");
    task("stop", "work").await.succeeds();
}
