//! Other tests take the site's word as the truth, so it is tested too.

use serde_json::json;

use crate::support::{Site, World};

#[tokio::test]
async fn a_gate_holds_the_response_to_a_post_that_is_already_recorded() {
    let site = Site::serve(&[]).await;
    let gate = site.gate("/api/order");
    let response = tokio::spawn(reqwest::Client::new().post(site.url("/api/order?status=201")).body("one").send());
    gate.reached().await;
    assert_eq!(site.wait_for_post("/api/order").await.body, "one");
    assert!(!response.is_finished());
    gate.release();
    assert_eq!(response.await.unwrap().unwrap().status(), 201);
}

#[tokio::test]
async fn the_newest_page_answers_questions_and_posts_nothing() {
    let (site, world) = (Site::serve(&[("/a", "<title>A</title>"), ("/b", "<title>B</title>")]).await, World::new());
    let agent = world.agent().await;
    agent.open(&site.url("/a")).await;
    assert_eq!(site.ask("[document.title,\n1 + 1]").await, json!(["A", 2]));
    agent.open(&site.other_url("/b")).await;
    assert_eq!(site.ask("Promise.resolve(document.title)").await, "B");
    assert!(site.posts().is_empty());
}
