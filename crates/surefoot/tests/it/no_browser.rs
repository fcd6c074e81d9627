//! Whether there is a browser to start: what `doctor` says, and what an agent is told.

use serde_json::{Value, json};

use crate::support::World;

async fn browser_check(world: &World, flags: &[&str], exit: i32) -> String {
    let report = world.cli(&[&["doctor", "--json"], flags].concat()).await.exits(exit).json();
    let is_browser = |check: &&Value| check["name"] == "browser";
    let check = report["checks"].as_array().unwrap().iter().find(is_browser).unwrap();
    assert_eq!(check["ok"], exit == 0);
    check["detail"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn doctor_reports_what_the_real_browser_can_do() {
    let world = World::new();
    let detail = browser_check(&world, &["--browser-arg=--disable-features=WebMCP"], 0).await;
    assert!(
        regex::Regex::new(r"\d+\.\d+\.\d+\.\d+ at .*, headless, .*no WebMCP").unwrap().is_match(&detail),
        "{detail}"
    );
    let detail = browser_check(&world, &[], 0).await;
    assert!(detail.ends_with("WebMCP on"), "{detail}");
    assert_eq!(world.host_pid().await, None);
}

#[tokio::test]
async fn a_missing_or_broken_browser_is_named_with_the_next_move() {
    // With timeouts of an hour, an answer within the tests' deadline is one that did not wait.
    let world = World::new().with("SUREFOOT_TIMEOUT_ACTION", "3600000").with("SUREFOOT_TIMEOUT_NAVIGATION", "3600000");
    world.write("not-a-program", "");
    let mut cases = vec![
        ("./nowhere", "there is no browser at", "Correct --executable-path"),
        ("./not-a-program", "not-a-program cannot be used", "surefoot doctor"),
    ];
    cases.extend(cfg!(unix).then_some(("false", "did not start", "surefoot doctor")));
    for (path, cause, next_move) in cases {
        let flags = ["--executable-path", path];
        let agent = world.agent_with(&flags).await;
        assert!(!agent.client.list_all_tools().await.unwrap().is_empty());
        let answer = agent.call("browser_navigate", json!({ "url": "about:blank" })).await;
        assert!(answer.is("refused").has_code("no_browser").says(cause).says(next_move).is_error);
        agent.close().await;
        let detail = browser_check(&world, &flags, 1).await;
        assert!(detail.contains(cause) && detail.contains(next_move), "{detail}");
    }
}
