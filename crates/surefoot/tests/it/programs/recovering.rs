//! Runs whose host is killed.

use std::collections::HashMap;

use serde_json::json;

use super::{PUBLISH, Press};
use crate::messages::Sheet;
use crate::support::{Ran, World};

#[tokio::test]
async fn each_run_is_picked_up_from_where_it_had_come() {
    let world = World::new().with("SUREFOOT_TIMEOUT_ACTION", "700").with("SUREFOOT_TIMEOUT_NAVIGATION", "35000");
    let steps = |before: &str, after: &str| PUBLISH.replace("steps:\n", &format!("steps:\n{before}")) + after;
    let onward = "  - navigate: /wait\nreturns: ${{ steps.home }} ${{ text('h1') }}";
    let programs = [
        ("early", steps("  - navigate: /wait\n", "success: shows('Published')")),
        ("late", steps("", "success: get('/posts').contains(input.title)\nreturns: [\"${{ text('h1') }}\"]")),
        ("older", steps("", "")),
        ("onward", steps("  - navigate: /\n  - read: h1\n    id: home\n", onward)),
        ("stranded", steps("", "  - click: button \"Publish\"\n")),
        ("blind", steps("", "success: text('.error') == null")),
        ("unsent", PUBLISH.replace("    confirm: get('/posts').contains(input.title)\n", "")),
    ];
    // A site for each, since a browser keeps only six connections to one.
    let (mut presses, mut cut_off) = (HashMap::new(), Vec::new());
    for (name, rest) in &programs {
        let press = Press::open().await;
        press.listed.lock().extend((*name == "older").then(|| "older".into()));
        press.site.page("/wait", "<h1>Waited</h1>");
        press.site.page("/api/publish", "");
        let gate = press.site.gate(if *name == "early" { "/wait" } else { "/api/publish" });
        world.install(name, &press.site, rest).await;
        cut_off.push((world.start_run(name, json!({ "title": name }), &["--key", "k"]), gate));
        presses.insert(*name, press);
    }
    for (_, gate) in &cut_off {
        gate.reached().await;
    }
    world.kill_host().await;
    for (command, _gate) in cut_off {
        Ran::wait(command).await.exits(4).says("host_lost");
    }
    let again = async |name: &str| world.run(name, json!({ "title": name }), &["--key", "k"]).await;

    again("early").await.exits(0);
    let late = again("late").await.exits(4).has_status("uncertain");
    for name in ["late", "onward", "stranded", "blind"] {
        presses[name].listed.lock().push(name.into());
    }
    world.cli(&["runs", "resume", &late]).await.exits(0).says("result: [null]");
    assert_eq!(again("onward").await.exits(0).json()["result"], "Home Waited");
    let stranded = again("stranded").await.exits(1).json();
    let [code, summary] = ["code", "summary"].map(|name| stranded[name].as_str().unwrap());
    let mut sheet = Sheet::new("runs_after_a_crash", &world);
    sheet.add("$ surefoot run stranded, whose host died during its commit", &format!("[{code}]"), summary);
    sheet.compare();
    again("blind").await.exits(1).says("the later steps were not done");

    let older = again("older").await.exits(4).has_status("uncertain");
    world.cli(&["settle", &older, "done"]).await.exits(0);
    again("older").await.exits(0);
    let unsent = again("unsent").await.exits(4).has_status("uncertain");
    world.run("unsent", json!({ "title": "unsent" }), &["--key", "another"]).await.exits(1).says("unsettled");
    for (name, _) in &programs {
        assert_eq!(presses[name].sent(name), 1, "{name}");
    }
    world.cli(&["settle", &unsent, "not-done"]).await.exits(0);
    again("unsent").await.exits(0);
    assert_eq!(presses["unsent"].sent("unsent"), 2);
}
