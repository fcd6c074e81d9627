//! browser_collect.

use axum::response::{IntoResponse, Redirect};
use serde_json::{Value, json};

use super::Stage;
use crate::support::Answer;

/// A table that `draw(page)` fills in place, with two rows a page.
const GRID: &str = r#"<table><thead><tr><th>Order</thead><tbody id=rows></table><script>let page = 1;
    const draw = (to) => rows.innerHTML = `<tr><td>O-${page = to}1<tr><td>O-${page}2`; draw(1);
    const post = (path, body) => fetch(path, { method: 'POST', body: JSON.stringify(body) })</script>"#;

impl Stage {
    async fn collect(&self, target: &str, next: &str, filename: &str) -> Answer {
        self.call("browser_collect", json!({ "target": target, "next": next, "filename": filename })).await
    }

    fn file(&self, name: &str) -> String {
        std::fs::read_to_string(self.world.workspace.join(name)).unwrap()
    }

    /// One field of each line, with spaces between them.
    fn field(&self, name: &str, field: &str) -> String {
        let of_line = |line| serde_json::from_str::<Value>(line).unwrap()[field].as_str().unwrap().to_owned();
        self.file(name).lines().map(of_line).collect::<Vec<_>>().join(" ")
    }
}

#[tokio::test]
async fn pages_are_collected_across_a_limit_and_the_end_of_a_session() {
    let stage = Stage::new().await;
    stage.site.page("/login", "<form><table><tr><td>Password<td><input type=password></table></form>");
    stage.site.handle("/orders", async |request| {
        let page: u8 = request.query["page"].parse().unwrap();
        if page == 3 && !request.query.contains_key("again") {
            return Redirect::to("/login").into_response();
        }
        let again = if request.query.contains_key("again") { "&again" } else { "" };
        let next = if page < 3 { format!("<a href='?page={}{again}'>Next</a>", page + 1) } else { String::new() };
        let note = if page == 3 { "<a href=/notes/1>a, \"b\"</a>" } else { "=1+1<br>x" };
        request.page(&format!("{next}<table><tr><th>Order<th>Note<tr><td>00{page}<td>{note}</table>{next}"))
    });
    let first = stage.agent.open(&stage.site.url("/orders?page=1")).await;
    stage.world.write("own.csv", "mine");
    stage.collect("table", r#"link "Next""#, "own.csv").await.has_code("not_allowed");
    assert_eq!(stage.file("own.csv"), "mine");

    let arguments = json!({ "target": "table", "next": first.ref_of("Next"), "filename": "orders.csv", "maxPages": 2 });
    stage.call("browser_collect", arguments).await.is("delivered").says("did not reach the end").says("maxPages");
    stage.collect("table", r#"link "Next""#, "orders.csv").await.has_code("incomplete").says("/login");
    stage.agent.open(&stage.site.url("/orders?page=1&again")).await;
    let whole = stage.collect("table", r#"link "Next""#, "orders.csv").await.is("verified").says("reached the end");
    assert_eq!(whole.receipt["evidence"]["value"]["rows"], 3);
    let link = stage.site.url("/notes/1");
    let lines = [
        "\u{feff}Order,Note,Note link",
        "001,\"'=1+1\nx\",",
        "002,\"'=1+1\nx\",",
        &format!(r#"003,"a, ""b""",{link}"#),
    ];
    assert_eq!(stage.file("orders.csv"), lines.join("\r\n") + "\r\n");
}

#[tokio::test]
async fn a_pager_may_read_by_post_but_never_write() {
    let stage = Stage::new().await;
    let pager = |script: &str| format!(r#"{GRID}<button onclick="{script}">Next</button>"#);
    let next = r#"button "Next""#;

    stage
        .show(&pager("post('/api/rpc', { method: 'order.search_read', params: [] }).then(() => draw(page % 3 + 1))"))
        .await;
    stage.collect("table", next, "loop.jsonl").await.has_code("incomplete").says("read already");
    assert_eq!(stage.field("loop.jsonl", "Order"), "O-11 O-12 O-21 O-22 O-31 O-32");

    stage.show(&pager("post('/api/orders', { page }).then(() => { draw(page + 1); this.disabled = page > 1 })")).await;
    stage.collect("table", next, "post.jsonl").await.is("verified").says("4 rows");

    let sent = stage.site.posts().len();
    stage.show(&pager("post('/api/seen', { upTo: page }); draw(page + 1)")).await;
    stage.collect("table", next, "script.jsonl").await.is("refused").has_code("pager_writes").says("POST /api/seen");
    stage.show(&format!("{GRID}<form method=post action=/api/step><button>Next</button></form>")).await;
    stage.collect("table", next, "form.jsonl").await.has_code("pager_writes");
    assert_eq!(stage.site.posts().len(), sent);
    stage.agent.click(next).await;
    assert_eq!(stage.site.posts_to("/api/step").len(), 1);
}

#[tokio::test]
async fn a_list_that_grows_or_reuses_its_rows_keeps_equal_ones() {
    let stage = Stage::new().await;
    let more = r#"<div id=cards><div class=card><h3>Tea</h3></div><div class=card><h3>Tea</h3></div></div><button onclick="
        cards.insertAdjacentHTML('beforeend', '<div class=card><h3>Tea</h3></div>'); this.hidden = cards.children.length > 3">Load more</button>"#;
    stage.show(more).await;
    stage.collect("#cards", r#"button "Load more""#, "cards.jsonl").await.is("verified");
    assert_eq!(stage.field("cards.jsonl", "title"), "Tea Tea Tea Tea");

    let reused = r#"<div id=view style="height:100px;overflow:auto"><div role=list style="height:1200px;position:relative"></div></div><script>
        const pool = Array.from({ length: 8 }, () => view.firstChild.appendChild(Object.assign(document.createElement('div'), { role: 'listitem' })));
        (view.onscroll = () => { for (let n = view.scrollTop / 20 | 0, end = Math.min(n + 8, 60); n < end; n++)
            Object.assign(pool[n % 8], { textContent: n / 3 | 0, style: `position:absolute;top:${n * 20}px` }) })()</script>"#;
    stage.site.page("/reused", reused);
    stage.show("<iframe src=/reused height=200></iframe>").await;
    stage.collect("role=list", "scroll", "feed.jsonl").await.is("verified");
    let wanted: Vec<String> = (0..60).map(|n| (n / 3).to_string()).collect();
    assert_eq!(stage.field("feed.jsonl", "text"), wanted.join(" "));
}
