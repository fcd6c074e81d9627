//! What a client is told when the host, its home or the browser cannot be used.

use serde_json::json;

use super::Sheet;
use crate::support::{Site, StandIn, World};

#[tokio::test]
async fn a_host_or_a_browser_that_cannot_be_used() {
    let (world, site) = (World::new(), Site::serve(&[]).await);
    let mut sheet = Sheet::new("host", &world).at(&site);

    let (host, agent) = (StandIn::listen(&world), world.agent().await);
    for tool in ["browser_click", "browser_snapshot"] {
        let call = agent.send(tool, json!({})).await;
        drop(host.accept().await);
        sheet.answer(&format!("{tool}, during which the host dies"), &call.answer().await);
    }
    let call = agent.send("browser_click", json!({})).await;
    let (mut client, _, asked) = host.accept().await;
    client.send(json!({ "reply": { "id": asked["id"], "reply": "of another version" } })).await;
    sheet.answer("browser_click, whose reply cannot be read", &call.answer().await);
    drop((client, host));
    agent.close().await;

    // The site stands for a browser whose prompt nobody answers.
    let _prompt = site.gate("/devtools/browser/any");
    let endpoint = site.url("/devtools/browser/any").replace("http:", "ws:");
    sheet.commands(&format!("open about:blank --cdp-endpoint {endpoint} --cdp-timeout 50")).await;
    sheet.commands("open about:blank --executable-path ./nowhere").await;
    sheet.commands("open about:blank --extension").await;

    let busy = world.agent_with(&["--cdp-endpoint", &endpoint]).await;
    let mut waiting = Vec::new();
    for _ in 0..256 {
        waiting.push(busy.send("browser_navigate", json!({ "url": "about:blank" })).await);
    }
    world.until_running(256).await;
    sheet.answer("toolbox, while 256 calls wait", &busy.call("toolbox", json!({})).await);
    world.kill_host().await;
    sheet.compare();
}

#[tokio::test]
async fn a_home_that_cannot_be_used() {
    let mut world = World::new();
    world.write(world.home.join("journal.sqlite/file"), "");
    let mut sheet = Sheet::new("journal", &world);
    sheet.commands("runs\n~ host stop").await;
    sheet.compare();

    world.home = world.write("a file", "");
    let mut sheet = Sheet::new("home", &world);
    sheet.answer("browser_snapshot, where the home is a file", &world.agent().await.snapshot().await);
    sheet.compare();
}
