//! Checking and enabling programs, and how agents find them.

use serde_json::json;
use surefoot_host::catalog;

use super::{PUBLISH, Press};
use crate::support::World;

#[tokio::test]
async fn only_a_person_enables_and_agents_find_what_is_enabled() {
    let (world, press) = (World::new(), Press::open().await);
    let (site, agent) = (&press.site, world.agent().await);
    let (file, described) = (".surefoot/programs/publish.yaml", format!("\ndescription: Publishes one post.{PUBLISH}"));
    let start = async || agent.start_run("publish", json!({ "title": "Notes" })).await;
    world.write_program(
        "publish",
        site,
        &described.replace("input.title }}", "input.titel }}").replace("click", "clik"),
    );
    let mistakes = world.cli(&["program", "check", file]).await.exits(1);
    mistakes
        .says(&format!("{file}:7:49: input has no titel. Did you mean title?"))
        .says(&format!("{file}:8:5: there is no step"));
    world.cli(&["program", "enable", "publish"]).await.exits(3);

    world.write_program("publish", site, &described);
    start().await.has_code("not_enabled");
    for name in ["program", "enable", "approve", "settle", "order"] {
        assert!(catalog::named(name).is_none());
        agent
            .call("batch", json!({ "calls": [{ "name": "run", "arguments": { "action": name, "id": "r1" } }] }))
            .await
            .is("refused");
    }
    agent.call("toolbox", json!({})).await.never_says("publish");
    agent.open(&site.url("/")).await.never_says("publish");

    world.cli(&["program", "enable", "publish"]).await.exits(0).says("+  - navigate: /new");
    let line = "publish(title: string): Publishes one post.";
    agent.call("toolbox", json!({})).await.says(line);
    agent.call("toolbox", json!({ "name": "publish" })).await.says(r#""required":["title"]"#);
    agent.open(&site.other_url("/")).await.never_says(line);
    agent.open(&site.url("/new")).await.says(line);
    agent.open(&site.url("/")).await.never_says(line);

    // As a checkout on Windows leaves it.
    let source = std::fs::read_to_string(world.workspace.join(file)).unwrap();
    world.write(file, format!("\u{feff}{}", source.replace('\n', "\r\n")));
    start().await.succeeds();
    world.write(file, source.replace("/new", "/old"));
    start().await.has_code("not_enabled").says("has changed");
    world.cli(&["program", "list"]).await.says("changed: publish");
    world.cli(&["program", "enable", "publish"]).await.says("-  - navigate: /new\n+  - navigate: /old");
    world.cli(&["program", "disable", "publish"]).await.exits(0);
    start().await.has_code("not_enabled");
    assert_eq!(press.sent("Notes"), 1);

    world.write(world.home.join("programs/script.py"), "def main(program): pass\n");
    world.write(world.home.join("programs/script.yaml"), "surefoot: 1\norigins: example.test\npython: script.py\n");
    world.cli(&["program", "enable", "script"]).await.exits(0).says("+def main");
    world.write(world.home.join("programs/script.py"), "def main(program): return 1\n");
    agent.start_run("script", json!({})).await.has_code("not_enabled");
}
