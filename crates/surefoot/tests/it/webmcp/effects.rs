//! How much of a page with tools is shown: an outline on arrival, and then whatever a tool changes.

use super::Stage;

#[tokio::test]
async fn changes_that_are_no_mutations_are_reported() {
    let stage = Stage::new(true).await;
    let page = "<input id=city aria-label=City><input id=gift type=checkbox aria-label=Gift>
        <select id=size aria-label=Size><option>Small<option>Large</select><p id=tip popover>Free returns</p>
        <script>add('idle'); add('city', () => { city.value = 'Oslo' }); add('gift', () => { gift.checked = true });
        add('size', () => { size.selectedIndex = 1 }); add('tip', () => tip.showPopover())</script>";
    stage.open(page).await;
    for (tool, change) in [("city", "Oslo"), ("gift", "[checked]"), ("size", "Large"), ("tip", "Free returns")] {
        for _ in 0..3 {
            stage.run("idle").await.succeeds().never_says("### Changes");
        }
        stage.run(tool).await.succeeds().says(change);
    }
}

#[tokio::test]
async fn a_page_with_tools_arrives_as_an_outline() {
    let stage = Stage::new(true).await;
    let rows: String = (1..=100).map(|n| format!("<p><a href=/item/{n}>Item {n}</a>")).collect();
    let arrival = stage.open(&format!("<h1>Shop</h1>{rows}<script>add('search')</script>")).await;
    assert!(arrival.text.len() < 2500, "{}", arrival.text);
    arrival.says("search").says("Shop").says("- more [ref=");
    stage.agent.snapshot().await.says("Item 100");
}
