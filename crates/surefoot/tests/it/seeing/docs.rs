//! Real documentation, read as an agent reads it.

use serde_json::json;

use super::toolchain::serve_docs;
use super::{Stage, within_budget};

/// Snapshots of these pages take about 2.9 bytes a token, so this is under 4,000 tokens.
const QUESTION_BYTES: usize = 10_000;

#[tokio::test]
async fn a_question_about_a_huge_page_takes_two_calls_and_its_search_box_works() {
    // The docs' own search takes seconds on a busy machine.
    let (stage, docs) = (Stage::with(&["--timeout-action", "20000"]).await, serve_docs().await);
    let arrival = stage.agent.open(&format!("{docs}/std/vec/struct.Vec.html")).await.says("Struct Vec");
    let found = stage.find("which method removes an element without keeping order?").await;
    let best = found.text.split("\n----").next().unwrap();
    assert!(best.contains("pub fn swap_remove(&mut self, index: usize) -> T"), "{}", found.text);
    assert!(best.contains("does not preserve ordering"), "{}", found.text);
    assert!(arrival.text.len() + found.text.len() < QUESTION_BYTES, "{}\n{}", arrival.text, found.text);

    let section = stage.snapshot_of(&found.ref_of("heading.*swap_remove")).await;
    section.says("Panics if").never_says("pub fn insert");

    let opened = stage.click(&arrival.ref_of(r#"link "Search""#)).await;
    let typed = stage.agent.type_into(&opened.ref_of("searchbox"), "swap_remove_back").await.is("verified");
    // The docs wait for a pause in the typing before they load their index.
    let results = within_budget(typed).text;
    assert!(results.contains("VecDeque") && results.contains("#method.swap_remove_back"), "{results}");
}

#[tokio::test]
async fn a_book_can_be_searched_and_read() {
    let (stage, docs) = (Stage::new().await, serve_docs().await);
    within_budget(stage.agent.open(&format!("{docs}/book/ch03-02-data-types.html")).await).says("Data Types");
    stage.find("can tuples be grown after declaring them?").await.says("Tuples have a fixed length");
    stage.read(json!({ "format": "markdown" })).await.says("## Data Types").says("> ```");
    stage.read(json!({ "format": "table" })).await.says("| 8-bit | i8 | u8 |");
}
