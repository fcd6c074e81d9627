//! Replies are short, and lose nothing that a decision needs.

use serde_json::json;

use super::{Stage, orders, repeated};

#[tokio::test]
async fn rows_cards_and_labels_are_one_line_each() {
    let stage = Stage::new().await;
    let page = stage
        .show(
            "<table><tr><th><th>Number<th>Qty
            <tr style='cursor: pointer'><td><input type=checkbox><td><u>INV-52</u><td><input value=3></table>
            <div><div>Total</div><div>$90</div></div><hr><dl><dt>Due<dd>Friday</dl>
            <div><span>Email</span><input></div><button class=st-emotion-cache-1x9f3a></button><button class=btn-delete></button>",
        )
        .await;
    let text = regex::Regex::new(r"ref=\w+").unwrap().replace_all(&page.text, "ref");
    for line in [
        r#"- row [ref] | checkbox [ref] | "INV-52" [ref] | textbox "Qty"? [ref]: 3"#,
        "- text: Total | $90",
        "- term: Due | Friday",
        r#"- textbox "Email"? [ref]"#,
        "- button [ref]",
        r#"- button "delete"? [ref]"#,
    ] {
        assert!(text.lines().any(|own| own.trim() == line), "no {line} in:\n{text}");
    }
}

#[tokio::test]
async fn what_a_person_sees_is_shown() {
    let stage = Stage::new().await;
    let page = "<p>Kettle <s>$40</s> $55</p>
        <table><tr style='font-weight: bold'><td>Invoice<td>Monday<tr><td>Lunch<td>Friday
          <tr><td>Report<td><span title=Unread style='display: inline-block; width: 9px; height: 9px'></span></table>
        <button style='width: 20px; height: 20px; background: #ffd700'></button>
        <a href=/skip style='position: absolute; left: -999px'>Skip</a>
        <canvas><table><tr><th>Receipt<tr><td>R-200</table></canvas>
        <div style='height: 9000px'></div><iframe loading=lazy src=/later></iframe>";
    stage.show(page).await;
    let seen = stage.agent.snapshot().await.says("~~$40~~ $55").says("row [bold]: Invoice").says("row: Lunch");
    seen.says("(Unread)").says("button \"#ffd700\"?").says("\"Skip\" [offscreen]").says("R-200").says("not loaded yet");
    stage.find("R-200").await.says("Found 1").says("not searched: 1");
    stage.read(json!({ "target": "canvas", "format": "table" })).await.says("| R-200 |");

    stage.show("<body style='margin: 0'><main style='height: 100vh; overflow: auto'><p style='height: 3000px'>Report</main>").await;
    stage.call("browser_take_screenshot", json!({ "fullPage": true })).await.says("that scroll inside the page");
}

#[tokio::test]
async fn a_new_view_is_brief_and_find_shows_the_part_that_was_asked_for() {
    let stage = Stage::new().await;
    let arrival = stage.show(&orders(300)).await.says("Order 1 ").says("more [ref=");
    assert!(arrival.text.len() < 2000, "{}", arrival.text);

    stage.site.page("/orders", &orders(300));
    let url = stage.site.url("/orders");
    let found = stage.call("browser_navigate", json!({ "url": url, "find": "Order 250|Order 7" })).await;
    let found = found.says("Order 250 | Open | button").says("Order 7 | Open | button").never_says("Order 2 |");
    assert!(found.text.len() < 1200, "{}", found.text);
    stage.call("browser_click", json!({ "target": "#close", "find": "/Closed/" })).await.says("Order 300 | Closed");
    stage.call("browser_navigate", json!({ "url": url, "find": "zebra" })).await.says("No matches").says("Order 1 ");
    stage.call("browser_click", json!({ "target": "#close", "find": "/(/" })).await.is("refused");

    let card =
        |n| format!("<div class=mail style='cursor: pointer'><div>Sender {n}</div><div>Topic {}</div></div>", n % 3);
    stage.show(&repeated(9, card)).await;
    stage.find("Sender 5").await.says("Found 1").says("\"Sender 5 Topic 2\" [ref=");
}

#[tokio::test]
async fn a_change_keeps_its_meaning() {
    let stage = Stage::new().await;
    let page = format!(
        "<h2>Balance</h2><div id=sum>5</div><hr><div id=note>Draft kept</div><hr>
        <ul aria-label='To do'><li id=task>Call Ada<li>Write<li>Read</ul><ul id=done aria-label=Done><li>Shop<li>Cook</ul>
        <ol id=many>{}</ol><button id=a onclick='sum.textContent = 7'>a</button><button id=b onclick=done.append(task)>b</button>
        <button id=c onclick=\"note.outerHTML = '<div>Mail sent</div>'\">c</button><button id=d onclick=\"many.innerHTML = ''\">d</button>",
        repeated(9, |n| format!("<li>Entry {n}"))
    );
    stage.show(&page).await;
    stage.click("#a").await.says("~ text: 7 (after \"Balance\")");
    stage.click("#b").await.says("~ listitem: Call Ada (moved from \"To do\" to \"Done\")");
    stage.click("#c").await.says("+ text: Mail sent").says("- text: Draft kept").never_says("~");
    stage.click("#d").await.says("- 9 lines went").never_says("Entry");
}

#[tokio::test]
async fn a_page_that_patches_json_is_still_waited_for_and_read() {
    let stage = Stage::new().await;
    let page = "<script>Array.prototype.toJSON = function () { return `[${this}]` }</script>
        <button onclick=\"setTimeout(() => textContent = 'Later', 200)\">Go</button>";
    stage.show(page).await;
    stage.click("button").await.says("Later");
    stage.evaluate("() => ({ list: [1, 2] })").await.says(r#"{"list":[1,2]}"#);
}

#[tokio::test]
async fn a_batch_is_written_in_short_and_tells_only_what_matters() {
    let stage = Stage::new().await;
    let boxes = repeated(48, |n| format!("<label><input type=checkbox>Label {n}</label>"));
    let page = format!(
        "<label>Name <input></label><button onclick='out.value++'>More</button><output id=out>0</output><p>Omeprazole</p>{boxes}"
    );
    stage.show(&page).await.says("Label 28, Label 29").never_says(r#"checkbox "Label 28""#);
    let batch = async |calls| stage.agent.call("batch", json!({ "calls": calls })).await;
    let calls = json!([{ "type": ["field \"Name\"", "Ana"] }, { "find": "prazole", "click": "text=More", "times": 4 }]);
    let reply = batch(calls).await.is("delivered").says("5 of 5 calls").says("Omeprazole").says(": 4");
    assert_eq!(reply.text.matches("click button").count(), 1);
    for (entry, cause) in [
        (json!({ "clack": "e1" }), "write it as"),
        (json!({ "click": "text=More", "times": 0 }), "whole number"),
        (json!({ "click": "text=More", "times": 201 }), "over 200 calls"),
        (json!({ "type": ["e1", "a", "b"] }), "write it as"),
    ] {
        batch(json!([entry])).await.is("refused").says(cause);
    }
}
