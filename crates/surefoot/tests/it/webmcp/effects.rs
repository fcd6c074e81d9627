//! What a tool does to the page is reported, also when it leaves the markup as it was.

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
        stage.run("idle").await.succeeds().never_says("### Changes");
        stage.run(tool).await.succeeds().says(change);
    }
}
