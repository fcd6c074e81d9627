//! browser_read.

use serde_json::{Value, json};

use super::{Stage, repeated};

async fn value(stage: &Stage, arguments: Value) -> Value {
    stage.read(arguments).await.receipt["evidence"]["value"].clone()
}

#[tokio::test]
async fn content_is_read_in_each_format() {
    let stage = Stage::new().await;
    stage
        .show(
            "<nav>Menu</nav><main data-turn=white data-blank><article><h2>Title</h2>
          <p>Some <b>bold</b>   and <a href=/to>a link</a><span hidden> unseen</span>.</p>
          <ol start=3><li>One<ul><li>Inner</ul><li>Two</ol><pre>a\n  b</pre></article>
          <table><tr><th>Day<th colspan=2>Hours<tr><td rowspan=2>Mon<td>9<td>a|b<tr><td>13<td>17</table>
          <p id=small><i>x</i><script>0</script></p></main>",
        )
        .await;
    let text = value(&stage, json!({ "target": "article" })).await;
    assert_eq!(text, "Title\n\nSome bold and a link.\n\nOne\nInner\nTwo\n\na\n  b");
    let markdown = value(&stage, json!({ "target": "article", "format": "markdown" })).await;
    assert_eq!(
        markdown,
        "## Title\n\nSome **bold** and [a link](/to).\n\n3. One\n  - Inner\n4. Two\n\n```\na\n  b\n```"
    );
    let table = value(&stage, json!({ "format": "table" })).await;
    assert_eq!(
        table,
        "| Day | Hours |  |\n| --- | --- | --- |\n| Mon | 9 | a\\|b |\n| Mon | 13 | 17 |".replace("|  |", "| |")
    );
    assert_eq!(value(&stage, json!({ "target": "#small", "format": "html" })).await, r#"<p id="small"><i>x</i></p>"#);
    stage.read(json!({})).await.says("Title").never_says("Menu");

    assert_eq!(value(&stage, json!({ "target": "main", "attribute": "data-turn" })).await, "white");
    stage.read(json!({ "target": "main", "attribute": "data-blank" })).await.says("empty").never_says("absent");
    let absent = [
        json!({ "target": "main", "attribute": "data-score" }),
        json!({ "target": "#nothing" }),
        json!({ "target": "article", "format": "table" }),
    ];
    for arguments in absent {
        assert_eq!(stage.read(arguments).await.says("absent").receipt["evidence"]["value"], Value::Null);
    }
    stage.call("browser_read", json!({ "attribute": "id" })).await.has_code("invalid_arguments");

    stage.show("<table><tr><td>Ana<td>9<tr><td>Bo<td>13</table>").await;
    let headless = value(&stage, json!({ "format": "table" })).await;
    assert_eq!(headless, "| | |\n| --- | --- |\n| Ana | 9 |\n| Bo | 13 |");
}

#[tokio::test]
async fn offsets_read_a_long_text_exactly_once() {
    let stage = Stage::new().await;
    stage.show(&format!("<meta charset=utf-8>{}", repeated(1500, |n| format!("<div>Line {n} 서울 😀</div>")))).await;
    let (mut whole, mut offset) = (String::new(), Some(0));
    while let Some(at) = offset {
        let part = stage.read(json!({ "offset": at })).await;
        whole += part.receipt["evidence"]["value"].as_str().unwrap();
        offset = part.receipt["evidence"]["nextOffset"].as_u64();
        assert!(offset.is_none_or(|next| part.text.contains(&format!("offset {next}"))), "{}", part.text);
    }
    assert_eq!(whole, repeated(1500, |n| format!("Line {n} 서울 😀\n")).trim_end());
    stage.read(json!({ "offset": 900_000 })).await.says("the content ends at");
}
