//! What others may do to a client's task: stop it, and look at it.

use serde_json::json;

use crate::support::World;
use crate::support::blog::{TITLE, blog};

#[tokio::test]
async fn an_agent_whose_task_was_stopped_sends_nothing_until_it_says_that_it_knows() {
    let (site, world) = (blog().await, World::new());
    let agent = world.agent().await;
    let begin = json!({ "action": "begin", "goal": "Publish", "guard": "shows('Signed in as team')" });
    for is_host_lost in [false, true] {
        let id = agent.call("task", begin.clone()).await.field("task");
        agent.compose(&site.url("/script?to=/api/publish"), "notes").await;
        world.cli(&["runs", "stop", &id]).await.exits(0);
        if is_host_lost {
            world.cli(&["host", "stop"]).await.exits(0);
            agent.open(&site.url("/script?to=/api/publish")).await;
        }
        for _ in 0..2 {
            agent.publish(json!({})).await.is("refused").has_code("task_ended").says("has been stopped");
        }
        agent.type_into(TITLE, "more").await.has_code("task_ended");
        agent.snapshot().await.succeeds();
        assert!(site.posts().is_empty());
        agent.call("task", json!({ "action": "stop" })).await.succeeds();
    }
    agent.publish(json!({})).await.succeeds();

    // A task that the agent stops itself holds nothing back.
    agent.call("task", begin).await.succeeds();
    agent.call("task", json!({ "action": "stop" })).await.succeeds();
    agent.publish(json!({})).await.succeeds();
}

#[tokio::test]
async fn a_read_in_another_profiles_task_leaves_the_client_where_it_is() {
    let (site, world) = (blog().await, World::new());
    let (agent, other) = (world.agent().await, world.agent().await);
    let tab = agent.compose(&site.url("/script?to=/api/publish"), "mine").await.field("tab");
    let id = other.call("task", json!({ "action": "begin", "goal": "Look", "profile": "other" })).await.field("task");
    other.open(&site.url("/other")).await;
    agent.call("browser_read", json!({ "task": id })).await.says("Elsewhere");
    agent.snapshot().await.says("New post");
    agent.publish(json!({ "tab": tab })).await.succeeds();
    assert_eq!(site.published("mine"), 1);
    other.snapshot().await.says("Elsewhere");
}
