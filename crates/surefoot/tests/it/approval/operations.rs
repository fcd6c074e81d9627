//! Writes that are no plain request of a click's, and operations that need no question.

use super::WRITES;
use crate::support::{RawSite, Site, World, until};

#[tokio::test]
async fn a_socket_message_that_an_action_causes_waits() {
    let socket = RawSite::echoing().await;
    let page = format!(
        r#"<button onclick="socket.send('delete 7')">Delete</button>
        <script>socket = new WebSocket('ws://127.0.0.1:{}'); socket.onopen = () => socket.send('hello')</script>"#,
        socket.port
    );
    let (site, world) = (Site::serve(&[("/", &page)]).await, World::new());
    let agent = world.agent_with(WRITES).await;
    agent.open(&site.url("/")).await;
    until("the greeting", async || socket.stored() == ["hello"]).await;
    let denied = agent.click("button \"Delete\"").await;
    let id = denied.id().to_owned();
    world.cli(&["approve", &denied.question(), "--deny"]).await.exits(0);
    until("the denial", async || world.cli(&["runs", "status", &id]).await.stdout.contains("not approved")).await;
    let asked = agent.click("button \"Delete\"").await.question();
    assert_eq!(socket.stored(), ["hello"]);
    world.cli(&["approve", &asked]).await.exits(0);
    until("the message", async || socket.stored() == ["hello", "delete 7"]).await;
    site.ask("socket.send('ping')").await;
    until("the heartbeat", async || socket.stored().len() == 3).await;
}

#[tokio::test]
async fn a_background_sync_waits_once_it_carries_a_change() {
    let page = r#"<input id=note aria-label=Note><script>
        const sync = () => fetch('/api/sync', { method: 'POST', body: JSON.stringify({ note: note.value }) }).then(() => setTimeout(sync, 50));
        sync();</script>"#;
    let (site, world) = (Site::serve(&[("/", page)]).await, World::new());
    let agent = world.agent_with(WRITES).await;
    agent.open(&site.url("/")).await;
    site.wait_for_posts("/api/sync", 3).await;
    agent.type_into("textbox \"Note\"", "Private").await;
    world.next_question().await;
    assert!(site.posts().iter().all(|post| !post.body.contains("Private")));
}

#[tokio::test]
async fn a_read_asks_nothing_and_an_operation_can_be_allowed_for_good() {
    let button = |method: &str| {
        format!(
            r#"<button onclick="fetch('/api/rpc', {{ method: 'POST', body: JSON.stringify({{ id: 1, method: '{method}', params: [] }}) }})">{method}</button>"#
        )
    };
    let page = ["party.read", "view.remember", "party.delete"].map(button).concat();
    let (site, world) = (Site::serve(&[("/", &page)]).await, World::new());
    let agent = world.agent_with(WRITES).await;
    agent.open(&site.url("/")).await;
    agent.click("text=party.read").await.succeeds();
    let asked = agent.click("text=view.remember").await.question();
    world.cli(&["approve", &asked, "--always"]).await.exits(0).says("view.remember");
    until("the agent to be told", async || agent.snapshot().await.text.contains("view.remember: 200")).await;
    agent.snapshot().await;

    world.cli(&["host", "stop"]).await.exits(0);
    agent.open(&site.url("/")).await;
    agent.click("text=view.remember").await.succeeds();
    let asked = agent.click("text=party.delete").await.question();
    world.cli(&["approve", &asked, "--deny"]).await.exits(0);
    assert_eq!(site.posts().len(), 3);

    let name = format!("POST {} view.remember", site.url("/api/rpc"));
    world.cli(&["approve"]).await.says(&name);
    world.cli(&["approve", "--revoke", &name]).await.exits(0);
    agent.click("text=view.remember").await.question();
}

#[tokio::test]
async fn a_broken_list_of_allowed_operations_is_named() {
    let world = World::new();
    std::fs::create_dir_all(&world.home).unwrap();
    std::fs::write(world.home.join("allowed-operations.json"), r#"["POST http://a.test/x",]"#).unwrap();
    world.cli(&["approve"]).await.exits(0).says("allowed-operations.json: trailing comma");
}
