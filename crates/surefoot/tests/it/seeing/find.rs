//! browser_find.

use serde_json::json;

use super::{Stage, repeated};

#[tokio::test]
async fn passages_are_found_in_any_script_and_by_pattern() {
    let stage = Stage::new().await;
    stage.show(
        "<meta charset=utf-8><h2>배송 안내</h2><p>주문한 상품은 이틀 안에 배송됩니다.</p><h2>환불</h2><p>환불은 영업일 기준 칠일이 걸립니다.</p>
        <h2>退货政策</h2><p>收到商品后七天内可以申请退货。</p><h2>付款</h2><p>我们接受信用卡和转账。</p>
        <h2>Orders</h2><p>Order AB-1042 has left.</p><p hidden>Order AB-9999</p>
        <details><summary>Warranty</summary><p>Repairs are free for two years.</p></details>",
    ).await;
    stage.find("환불 기간").await.says("칠일").never_says("이틀");
    stage.find("怎么申请退货").await.says("七天内").says("退货政策").never_says("信用卡");
    let by_pattern = stage.call("browser_find", json!({ "regex": r"/ab-\d+/i" })).await;
    by_pattern.says("Found 1 match").says("AB-1042").never_says("9999");
    stage.find("repair").await.says("button \"Warranty\"").says("free for two years");
    stage.find("zeppelin").await.says("No matches");
    for arguments in [json!({ "regex": "(" }), json!({}), json!({ "text": "a", "regex": "b" })] {
        stage.call("browser_find", arguments).await.has_code("invalid_arguments");
    }

    stage.show(&format!("<pre>{0} the needle is here {0}</pre>", "hay and straw\n".repeat(2000))).await;
    stage.find("needle").await.says("the needle is here");
}

#[tokio::test]
async fn a_search_for_a_mark_says_that_marks_are_not_searched() {
    let stage = Stage::new().await;
    let note = "are not searched";
    stage.show("<ul><li class=unread>Invoice 52<li>Invoice 53</ul>").await.says("[unread]");
    stage.find("[unread]").await.says(note);
    stage.call("browser_find", json!({ "regex": r"\[unread\]" })).await.says(note);
    stage.call("browser_find", json!({ "regex": "Inv[aeiou]ice" })).await.says("Invoice 52").never_says(note);
    stage.find("Invoice [52]").await.never_says(note);
}

#[tokio::test]
async fn a_hit_comes_with_its_subject_and_the_controls_to_act_on_it() {
    let stage = Stage::new().await;
    let recipes = [("Soup", "leeks"), ("Bread", "rye flour"), ("Salad", "radishes")];
    let recipes = recipes
        .map(|(dish, part)| format!("<h2>{dish}</h2><h3>Ingredients</h3><p>Some {part}.</p><h3>Steps</h3><p>Mix.</p>"));
    stage.show(&recipes.concat()).await;
    let found = stage.find("rye").await.says("heading \"Bread\"").never_says("Ingredients");
    stage
        .snapshot_of(&found.ref_of("Bread"))
        .await
        .says("rye flour")
        .says("Steps")
        .never_says("Salad")
        .never_says("leeks");

    let card = |n| {
        format!("<div class=card><h3>Lamp {n}</h3><p>Shade of colour c{n}x</p><button value={n}>Buy</button></div>")
    };
    let script = "<script>onclick = event => fetch('/api/buy', { method: 'POST', body: event.target.value })</script>";
    stage.show(&(repeated(30, card) + script)).await;
    stage.click(&stage.find("c17x").await.says("Lamp 17").ref_of("Buy")).await;
    assert_eq!(stage.site.wait_for_post("/api/buy").await.body, "17");
}
