//! `collect` as a step.

use std::sync::atomic::{AtomicU8, Ordering};

use super::*;

#[tokio::test]
async fn a_draft_collects_to_the_end_or_fails_and_keeps_the_last_whole_file() {
    let site = Site::serve(&[]).await;
    // 0 is a pager that leads back to the first page.
    let last_page = Arc::new(AtomicU8::new(3));
    let last = last_page.clone();
    site.handle("/orders", move |request| {
        let page = request.query.get("page").map_or(1, |page| page.parse().unwrap());
        let next = match last.load(Ordering::Relaxed) {
            0 => format!("<a href='?page={}'>Next</a>", page % 2 + 1),
            last if page < last => format!("<a href='?page={}'>Next</a>", page + 1),
            _ => String::new(),
        };
        std::future::ready(
            request.page(&format!("<h1>Page {page}</h1><table><tr><th>Order<tr><td>O-{page}</table>{next}")),
        )
    });
    let world = World::new();
    let agent = world.agent().await;
    agent
        .call("task", json!({ "action": "begin", "goal": "Export the orders", "success": "shows('Page')" }))
        .await
        .succeeds();
    agent.open(&site.url("/orders")).await;
    let mut collect = json!({ "target": "table", "next": r#"link "Next""#, "filename": "orders.csv", "maxPages": 2 });
    agent.call("browser_collect", collect.clone()).await.is("delivered");
    collect["maxPages"] = 9.into();
    agent.call("browser_collect", collect).await.is("verified");
    agent.call("task", json!({ "action": "finish", "save": "export" })).await.succeeds();
    let draft = std::fs::read_to_string(world.workspace.join(".surefoot/programs/export.yaml")).unwrap();
    assert!(draft.matches("- collect:").count() == 1 && !draft.contains("maxPages"), "{draft}");

    world.cli(&["program", "enable", "export"]).await.exits(0);
    let lines = || std::fs::read_to_string(world.workspace.join("orders.csv")).unwrap().lines().count();
    last_page.store(1, Ordering::Relaxed);
    world.run("export", json!({}), &[]).await.has_status("succeeded");
    assert_eq!(lines(), 2);
    last_page.store(0, Ordering::Relaxed);
    world.run("export", json!({}), &[]).await.says("2 rows").says("partial.csv").has_status("failed");
    assert_eq!(lines(), 2);
}
