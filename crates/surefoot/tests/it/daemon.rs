//! The host's life: one for each home, started on demand, replaced, lost and stopped.

use std::os::unix::fs::PermissionsExt;

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::{Ran, Raw, Site, StandIn, World, is_alive, signal, until};

fn starts(world: &World) -> usize {
    std::fs::read_to_string(world.home.join("host.log")).unwrap().matches("started version").count()
}

async fn started(world: &World) -> u32 {
    world.cli(&["toolbox"]).await.exits(0);
    world.host_pid().await.unwrap()
}

async fn connect(world: &World) -> (Raw, Value) {
    let (reader, writer) = tokio::net::UnixStream::connect(world.home.join("host.sock")).await.unwrap().into_split();
    let mut host = Raw::new(reader, writer);
    let greeting = host.receive().await;
    (host, greeting)
}

#[tokio::test]
async fn status_and_stop_start_nothing() {
    let world = World::new();
    assert_eq!(world.cli(&["host", "status", "--json"]).await.exits(0).json().get("pid"), Some(&Value::Null));
    world.cli(&["host", "stop"]).await.exits(0).says("No host");
    assert!(!world.home.exists());
}

#[tokio::test]
async fn clients_that_start_together_get_one_host_in_a_private_home() {
    let world = World::new();
    for ran in join_all((0..8).map(|_| world.cli(&["toolbox"]))).await {
        ran.exits(0);
    }
    assert_eq!(starts(&world), 1);
    assert_eq!(world.home.metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[tokio::test]
async fn stop_returns_once_the_home_is_free_and_a_connected_client_goes_on() {
    let world = World::new();
    let agent = world.agent().await;
    agent.call("toolbox", json!({})).await.succeeds();
    let pid = world.host_pid().await.unwrap();
    assert_eq!(world.cli(&["host", "stop", "--json"]).await.exits(0).json()["pid"], pid);
    std::fs::File::open(world.home.join("host.lock")).unwrap().try_lock().unwrap();
    agent.call("toolbox", json!({})).await.succeeds();
    assert_ne!(world.host_pid().await, Some(pid));
}

#[tokio::test]
async fn a_client_that_arrives_while_a_host_exits_gets_a_new_one() {
    let world = World::new();
    let lock = StandIn::lock(&world);
    let client = world.command(&["toolbox"]).spawn().unwrap();
    // The client makes the home private just before it looks for a host.
    until("the client", async || world.home.metadata().unwrap().permissions().mode() & 0o077 == 0).await;
    drop(lock);
    Ran::wait(client).await.exits(0);
}

#[tokio::test]
async fn calls_that_race_the_idle_exit_are_all_answered() {
    let world = World::new().with("SUREFOOT_IDLE_TIMEOUT", "1");
    let agent = world.agent().await;
    for pause in 0..40 {
        agent.call("toolbox", json!({})).await.succeeds();
        tokio::time::sleep(std::time::Duration::from_millis(pause / 2)).await;
    }
    until("the idle exit", async || world.host_pid().await.is_none()).await;
}

#[tokio::test]
async fn a_connected_client_keeps_its_pages_past_the_idle_timeout() {
    let site = Site::serve(&[("/", "<h1>Still here</h1>")]).await;
    let world = World::new().with("SUREFOOT_IDLE_TIMEOUT", "50");
    let agent = world.agent().await;
    agent.open(&site.url("/")).await;
    let (host, browsers) = (world.host_pid().await.unwrap(), world.browser_pids().await);
    site.ask("new Promise(done => setTimeout(done, 500))").await;
    agent.snapshot().await.says("Still here");
    agent.close().await;
    until("the host and browser to exit", async || !is_alive(host) && !is_alive(browsers[0])).await;
}

#[tokio::test]
async fn the_host_exits_on_sigterm_and_when_its_home_is_removed() {
    let world = World::new();
    let pid = started(&world).await;
    signal(pid, "TERM");
    until("the exit", async || !is_alive(pid)).await;
    assert!(!world.home.join("host.sock").exists());

    let pid = started(&world).await;
    std::fs::remove_dir_all(&world.home).unwrap();
    let successor = started(&world).await;
    until("the exit", async || !is_alive(pid)).await;
    assert_eq!(world.host_pid().await, Some(successor));
}

#[tokio::test]
async fn a_killed_host_and_a_removed_socket_leave_nothing_in_the_way() {
    let world = World::new();
    started(&world).await;
    world.kill_host().await;
    let pid = started(&world).await;
    std::fs::remove_file(world.home.join("host.sock")).unwrap();
    assert_eq!(started(&world).await, pid);
}

#[tokio::test]
async fn a_long_home_and_a_link_to_it_reach_one_host() {
    let mut world = World::new();
    world.home = world.outside().join("a long name ".repeat(12));
    let pid = started(&world).await;
    let link = world.outside().join("short");
    std::os::unix::fs::symlink(&world.home, &link).unwrap();
    world.home = link;
    assert_eq!(world.host_pid().await, Some(pid));
}

#[tokio::test]
async fn an_unusable_home_is_named() {
    let mut world = World::new();
    world.home = world.write("a file", "");
    world.agent().await.snapshot().await.is("refused").has_code("host_unavailable").says("SUREFOOT_HOME");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_host_keeps_nothing_of_its_starter() {
    let world = World::new().with("SUREFOOT_TOKEN", "a-token-that-stays-here");
    let agent = world.agent().await;
    agent.call("toolbox", json!({})).await.succeeds();
    let process = std::path::PathBuf::from(format!("/proc/{}", world.host_pid().await.unwrap()));
    assert_eq!(process.join("cwd").read_link().unwrap(), world.home);
    for stream in ["fd/0", "fd/1", "fd/2"] {
        assert_eq!(process.join(stream).read_link().unwrap().to_str(), Some("/dev/null"));
    }
    assert!(!String::from_utf8_lossy(&std::fs::read(process.join("environ")).unwrap()).contains("stays-here"));
    let lineage = |stat: String| stat.rsplit(") ").next().unwrap().split(' ').map(String::from).collect::<Vec<_>>();
    let [host, own] = [process.join("stat"), "/proc/self/stat".into()].map(std::fs::read_to_string).map(Result::unwrap);
    let (host, own) = (lineage(host), lineage(own));
    assert_ne!(host[1], agent.pid().to_string(), "parent");
    assert_ne!(host[3], own[3], "session");
}

#[tokio::test]
async fn an_older_host_is_asked_to_retire_and_is_replaced() {
    let world = World::new();
    let older = StandIn::listen(&world);
    let command = world.command(&["toolbox"]).spawn().unwrap();
    let mut client = older.greet("0.0.9").await;
    assert_eq!(client.receive().await, "retire");
    drop((older, client));
    Ran::wait(command).await.exits(0);
    assert_eq!(world.status().await["version"], env!("CARGO_PKG_VERSION"));
}

#[tokio::test]
async fn an_older_host_that_stays_is_used_unless_it_would_ignore_a_setting() {
    let world = World::new();
    let older = StandIn::listen(&world);
    let mut known = json!(surefoot_core::settings::Settings::default());
    known["context"].as_object_mut().unwrap().remove("block_service_workers");
    let meet = async |arguments: &[&str]| {
        let command = world.command(arguments).spawn().unwrap();
        let mut client = older.greet("0.0.9").await;
        assert_eq!(client.receive().await, "retire");
        client.send(json!({ "staying": { "settings": known } })).await;
        (command, client)
    };
    let (command, mut client) = meet(&["toolbox"]).await;
    assert!(client.receive().await["hello"].is_object());
    let call = client.receive().await["call"].take();
    client.send(StandIn::reply(&call, "verified")).await;
    Ran::wait(command).await.exits(0);

    let (command, _client) = meet(&["toolbox", "--block-service-workers"]).await;
    Ran::wait(command).await.exits(3).says("does not know the setting block-service-workers");
}

#[tokio::test]
async fn a_call_has_only_the_time_that_its_request_has_left() {
    let world = World::new();
    started(&world).await;
    let (mut host, _) = connect(&world).await;
    host.send(
        json!({ "hello": { "version": "0.1.0", "settings": { "workspace": world.workspace, "headless": true } } }),
    )
    .await;
    let call =
        json!({ "id": 1, "tool": "browser_navigate", "arguments": { "url": "about:blank" }, "spent_seconds": 40 });
    let receipt = host.exchange(json!({ "call": call })).await["reply"]["reply"]["receipt"].take();
    assert_eq!((&receipt["outcome"], &receipt["code"]), (&json!("refused"), &json!("timeout")), "{receipt}");
}

#[tokio::test]
async fn a_newer_host_is_used_as_it_is() {
    let world = World::new();
    let newer = StandIn::listen(&world);
    let command = world.command(&["toolbox"]).spawn().unwrap();
    let mut client = newer.greet("999.0.0").await;
    assert!(client.receive().await["hello"].is_object());
    let call = client.receive().await["call"].take();
    client.send(json!({ "a_later_message": 1 })).await;
    client.send(StandIn::reply(&call, "verified")).await;
    Ran::wait(command).await.exits(0);
}

#[tokio::test]
async fn a_retiring_host_finishes_its_calls_and_stays_for_a_clients_tabs() {
    let (site, world) = (Site::serve(&[("/", "<h1>Arrived</h1>")]).await, World::new());
    let (gate, agent) = (site.gate("/"), world.agent().await);
    let call = agent.send("browser_navigate", json!({ "url": site.url("/") })).await;
    gate.reached().await;
    let (mut host, greeting) = connect(&world).await;
    assert_eq!(greeting["version"], env!("CARGO_PKG_VERSION"));
    assert!(host.exchange(json!("retire")).await["staying"]["settings"]["evaluate"].is_string());
    assert_eq!(host.exchange(json!("status")).await["status"]["runningCalls"], 1);
    gate.release();
    call.answer().await.succeeds().says("Arrived");
    // Each request to retire makes the host weigh it again.
    assert!(host.exchange(json!("retire")).await["staying"].is_object());
    agent.snapshot().await.says("Arrived");
    agent.close().await;
    assert_eq!(host.receive().await, "closing");
    until("the exit", async || !is_alive(greeting["pid"].as_u64().unwrap() as u32)).await;
}

#[tokio::test]
async fn a_call_whose_host_dies_is_never_sent_again() {
    let world = World::new();
    let (host, agent) = (StandIn::listen(&world), world.agent().await);
    for (tool, outcome) in [("browser_click", "uncertain"), ("browser_snapshot", "failed")] {
        let call = agent.send(tool, json!({})).await;
        assert_eq!(host.accept().await.2["tool"], tool);
        call.answer().await.is(outcome).has_code("host_lost");
    }
    drop(host);
    agent.call("toolbox", json!({})).await.succeeds();
}

#[tokio::test]
async fn a_call_that_a_closing_host_never_started_goes_to_the_next() {
    let world = World::new();
    let (host, agent) = (StandIn::listen(&world), world.agent().await);
    let call = agent.send("toolbox", json!({})).await;
    let (mut client, ..) = host.accept().await;
    drop(host);
    client.send(json!("closing")).await;
    call.answer().await.succeeds();
}

#[tokio::test]
async fn the_host_refuses_bad_lines_and_keeps_the_connection() {
    let world = World::new();
    started(&world).await;
    let (mut host, _) = connect(&world).await;
    let call = |value: &str| format!(r#"{{"call":{{"tool":"toolbox","arguments":{{"name":{value}}},"id":7}}}}"#);
    let code = |answer: Value| answer["reply"]["reply"]["receipt"]["code"].clone();
    assert_eq!(code(host.exchange(call("null")).await), "host_unavailable");
    host.send(json!({ "hello": { "version": "0.1.0", "settings": { "workspace": world.workspace } } })).await;
    assert_eq!(code(host.exchange(call(&format!("\"{}\"", "x".repeat(5 << 20)))).await), "request_too_large");
    assert_eq!(code(host.exchange(call(&("[".repeat(9999) + &"]".repeat(9999)))).await), "request_too_large");
    assert!(host.exchange("not JSON").await["error"].is_string());
    assert_eq!(host.exchange(call("null")).await["reply"]["reply"]["receipt"]["outcome"], "verified");
}
