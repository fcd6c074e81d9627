//! Pages that are longer than a reply.

use regex::Regex;
use serde_json::json;

use super::{Stage, orders, repeated};
use crate::support::{Answer, refs_in};

/// The text of `first` with every fold replaced by what opening it gives.
async fn unfolded(stage: &Stage, first: Answer) -> String {
    let mut waiting: Vec<String> = first.text.lines().rev().map(String::from).collect();
    let (mut text, mut opened) = (String::new(), 0);
    while let Some(line) = waiting.pop() {
        if !line.trim_start().starts_with("- more") {
            text += &(line + "\n");
            continue;
        }
        opened += 1;
        assert!(opened < 200, "opening folds gets no further than {line}");
        let fold = refs_in(&line, "").pop().unwrap_or_else(|| panic!("no ref opens {line}"));
        waiting.extend(stage.snapshot_of(&fold).await.text.lines().rev().map(String::from));
    }
    text
}

#[track_caller]
fn counts_to(text: &str, last: usize) {
    let numbers: Vec<usize> =
        Regex::new(r"#(\d+)#").unwrap().captures_iter(text).map(|n| n[1].parse().unwrap()).collect();
    let wrong = numbers.iter().zip(1..).position(|(number, expected)| *number != expected);
    assert_eq!(wrong.map(|at| &numbers[at.saturating_sub(2)..numbers.len().min(at + 3)]), None);
    assert_eq!(numbers.len(), last);
}

#[tokio::test]
async fn opening_every_fold_reads_everything_once_and_in_order() {
    let stage = Stage::new().await;
    let chapter = |n: usize| {
        let at = |step: usize| (n - 1) * 10 + step;
        format!(
            "<section><h2>#{}#</h2><div><div>#{}# loose <b>text</b> <a href=/x>#{}#</a></div></div>
            <ul><li>#{}#<li><a href=/y>#{}#</a></ul><div class=card>#{}# <button>#{}#</button></div>
            <div class=card>#{}# <button>#{}#</button></div><table><tr><td>#{}#<td>cell</table></section>",
            at(1),
            at(2),
            at(3),
            at(4),
            at(5),
            at(6),
            at(7),
            at(8),
            at(9),
            at(10)
        )
    };
    // The first is walked whole, and the second only near the view.
    for chapters in [60, 220] {
        stage
            .show(&format!("<main>{}</main><footer>#{}#</footer>", repeated(chapters, chapter), chapters * 10 + 1))
            .await;
        stage.site.ask("scrollTo(0, document.body.scrollHeight / 2)").await;
        counts_to(&unfolded(&stage, stage.call("browser_snapshot", json!({})).await).await, chapters * 10 + 1);
    }

    stage.show(&format!("<main>{}</main>", repeated(3, chapter))).await;
    let shallow = stage.call("browser_snapshot", json!({ "depth": 1 })).await.never_says("- heading").says("  - more");
    counts_to(&unfolded(&stage, shallow).await, 30);

    let deep = "<p>#1#</p><div id=top></div><p>#4#</p><script>let at = document.querySelector('#top');
        for (let n = 0; n < 900; n++) {
          at = at.appendChild(document.createElement(n % 9 ? 'div' : 'blockquote'));
          if (n == 300) at.innerHTML = '<button>#2#</button>';
        }
        at.innerHTML = '<button>#3#</button>'</script>";
    let text = unfolded(&stage, stage.show(deep).await).await;
    counts_to(&text, 4);
    assert_eq!(refs_in(&text, "button").len(), 2, "{text}");
}

#[tokio::test]
async fn no_shape_of_page_breaks_the_budget() {
    let stage = Stage::new().await;
    let long = "가나다라 ".repeat(600);
    let pages = [
        format!("<ul><li>{}</ul>", repeated(10, |_| format!("<p>{long}</p>"))),
        format!("<table><tr>{}</table>", repeated(400, |n| format!("<td>{n} {}", "wide ".repeat(20)))),
        format!("<title>{0}</title><p>{0}</p>", "\u{1}".repeat(5000)),
        format!("{}<input autofocus>", repeated(40, |_| format!("<div role=group aria-label='{long}'>"))),
        repeated(300, |n| {
            format!("<nav aria-label='Menu {n}'><a href=/{n}>Link</a></nav><div role=alert>Alert {n}</div>")
        }),
        format!("<select>{}</select>", repeated(300, |n| format!("<option>{n} {}", "option ".repeat(30)))),
    ];
    for html in pages {
        stage.show(&format!("<meta charset=utf-8>{html}")).await;
        stage.call("browser_snapshot", json!({})).await.succeeds();
        stage.call("browser_find", json!({ "regex": ".", "maxResults": 50 })).await.succeeds();
        stage.read(json!({})).await;
    }
    stage.show(&format!("<p>{}</p>", "word ".repeat(1000))).await.says("browser_read gives all of it");
    stage.call("browser_snapshot", json!({ "maxBytes": 10 })).await.has_code("invalid_arguments");
}

#[tokio::test]
async fn ten_thousand_rows_are_folded_searched_and_acted_on() {
    let stage = Stage::new().await;
    stage.show(&orders(10_000)).await.says("Order 1 |").says("- more [ref=").says("browser_find searches");
    let larger = stage.agent.call("browser_snapshot", json!({ "target": "table", "maxBytes": 20_000 })).await;
    assert!((15_000..=20_000).contains(&larger.text.len()), "{}", larger.text.len());

    let waited = stage.call("browser_wait_for", json!({ "time": 0.1 })).await.is("verified");
    assert!(waited.text.len() < 100, "{}", waited.text);
    let closed = stage.click("#close").await.says("Order 10000").says("Closed");
    assert!(closed.text.len() < 500, "{}", closed.text);

    let shipped = stage.click(&stage.find("Order 7312").await.ref_of("Ship")).await;
    assert!(shipped.text.len() < 7000, "{}", shipped.text);
    assert_eq!(stage.site.wait_for_post("/api/ship").await.body, "7312");
    // Refs are counted from one, so the newest tells how much of the page was ever walked.
    let newest = stage.find("Order 4000").await.ref_of("Ship");
    assert!(newest.rsplit('e').next().unwrap().parse::<usize>().unwrap() < 10_000, "{newest}");
}

#[tokio::test]
async fn a_virtual_list_says_that_there_is_more_and_scrolls_to_its_end() {
    let stage = Stage::new().await;
    let page = stage.show(
        "<div id=pane style='height:200px;overflow:auto'><div id=rows role=list style='height:1200px;position:relative'></div></div>
        <script>(pane.onscroll = () => {
          const first = Math.floor(pane.scrollTop / 20);
          rows.innerHTML = Array.from({ length: Math.min(11, 60 - first) }, (_, n) => first + n).map(n =>
            `<div role=listitem aria-setsize=60 style='position:absolute;top:${n * 20}px'>Row ${n + 1}.</div>`).join('');
        })()</script>",
    ).await;
    let page = page.says("[scrollable=down]").says("[total=60]").never_says("Row 30.");
    stage.find("Row 60").await.never_says("Row 60.");
    let (pane, mut seen) = (page.ref_of("scrollable"), page.text);
    for _ in 0..7 {
        seen += &stage.call("browser_scroll", json!({ "target": pane, "direction": "down" })).await.is("verified").text;
    }
    assert!(seen.contains("scroll to 100%") && seen.contains("goes no further"), "{seen}");
    assert!((1..=60).all(|n| seen.contains(&format!("Row {n}."))), "{seen}");
}

#[tokio::test]
async fn what_is_remembered_of_a_long_page_follows_its_changes() {
    let rows: String = (0..2000).map(|row| format!("<li><b>Row {row}</b></li>")).collect();
    let page = format!(
        r#"<button onclick="out.value++">Count</button><output id="out">0</output><div id="host"></div><ul id="list">{rows}</ul>"#
    );
    let stage = Stage::new().await;
    let (site, agent) = (&stage.site, &stage.agent);
    stage.show(&page).await;
    let count = async || agent.click(r#"button "Count""#).await.succeeds();
    count().await;
    for (change, name) in [
        ("host.attachShadow({ mode: 'open' }).innerHTML = '<button>Attached</button>'", "Attached"),
        (
            "list.children[900].setHTMLUnsafe('<p><template shadowrootmode=open><button>Parsed</button></template></p>')",
            "Parsed",
        ),
    ] {
        site.ask(&format!("{change}, 0")).await;
        agent.click(&format!("button \"{name}\"")).await.succeeds();
        count().await;
    }
    site.ask("list.children[1500].role = 'alert', 0").await;
    count().await;
    site.ask("list.children[1200].scrollIntoView(), 0").await;
    let seen = agent.call("browser_snapshot", json!({ "maxBytes": 100_000 })).await;
    seen.says("Row 1199").says("Row 1230").says("alert").never_says("Row 600");
}

#[tokio::test]
async fn labels_name_the_controls_of_a_long_page_as_they_change() {
    let rows: String = (0..2000).map(|row| format!("<li><button>Row {row}</button></li>")).collect();
    let page = format!(
        r#"<label for="a" id="moving">Street</label><input id="a"><input id="b">
           <label>Town <input id="c"></label><label for="c">or city</label><ul>{rows}</ul>"#
    );
    let stage = Stage::new().await;
    let (site, agent) = (&stage.site, &stage.agent);
    stage.show(&page).await;
    let fill = async |target: &str, text: &str| {
        agent.call("browser_type", json!({ "target": target, "text": text })).await.succeeds();
    };
    fill(r#"textbox "Street""#, "first").await;
    fill(r#"textbox "Town or city""#, "third").await;
    site.ask("moving.htmlFor = 'b', 0").await;
    fill("getByLabel('Street')", "second").await;
    assert_eq!(site.ask("[a.value, b.value, c.value].join()").await, "first,second,third");
}
