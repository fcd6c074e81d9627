//! The pointer and the keys get to a control, wherever and however it is drawn.

use serde_json::json;

use super::{Bench, IMPATIENT};

#[tokio::test]
async fn a_control_is_named_by_the_words_of_its_row() {
    let bench = Bench::with(IMPATIENT).await;
    let row = |name: &str| {
        format!(
            "<div class=row><input type=checkbox><span>{name}</span><button onclick=\"note('{name}')\">Void</button></div>"
        )
    };
    let rows: String = ["Invoice 1", "Invoice 12", "Blood orange", "Orange"].map(row).concat();
    bench.show(&format!("<h1>Invoice 7</h1><div>{rows}</div>")).await;
    bench.click("button \"Void\" in \"Invoice 1\"").await.succeeds();
    bench.click("text=Void in \"Orange\"").await.succeeds();
    bench.click("checkbox in \"Invoice 12\"").await.is("verified");
    bench.click("button \"Void\" in \"Invoice\"").await.has_code("ambiguous");
    for absent in ["Invoice 2", "Invoice 7"] {
        bench.click(&format!("button \"Void\" in \"{absent}\"")).await.is("refused");
    }
    assert_eq!(bench.notes().await, json!(["Invoice 1", "Orange"]));

    // The last row with such a button is not the row that has the words.
    bench.show("<ul><li>Invoice 1 <i>void</i><li>Invoice 2 <button onclick=note(2)>Void</button></ul>").await;
    bench.click("button \"Void\" in \"Invoice 1\"").await.is("refused");
}

#[tokio::test]
async fn a_dialog_keeps_its_own_controls_within_reach_and_names_its_way_out() {
    let bench = Bench::with(IMPATIENT).await;
    let page = "<button onclick=note('page')>Save</button><button>Help</button>
        <div style='position: fixed; inset: 0; background: #0008'><div style='margin: 20%; background: white'><h2>Account</h2>
        <button>Close account</button><button onclick=note('dialog')>Save</button><button>Not now</button></div></div>";
    bench.show(page).await.says("- dialog [ref=");
    bench.click("text=Save").await.succeeds();
    bench.click("text=Help").await.has_code("covered").says("close it with button \"Not now\"");
    assert_eq!(bench.notes().await, json!(["dialog"]));
}

#[tokio::test]
async fn a_control_that_comes_on_hover_is_hovered_for() {
    let bench = Bench::new().await;
    for hidden in ["position: relative; left: -9999em", "display: none", "visibility: hidden"] {
        let rows = ["News", "Events"]
            .map(|name| format!("<tr><td>{name}<div><button onclick=note('{name}')>Delete</button></div>"));
        let style =
            format!("div {{ {hidden} }} tr:hover div {{ position: static; display: block; visibility: visible }}");
        bench.show(&format!("<style>{style}</style><h1>Posts</h1><table>{}</table>", rows.concat())).await;
        bench.click("button \"Delete\" in \"Events\"").await.succeeds();
        assert_eq!(bench.notes().await, json!(["Events"]), "{hidden}");
    }
}

#[tokio::test]
async fn the_items_of_a_diagram_are_seen_and_hit() {
    let bench = Bench::new().await;
    let node = |name: &str, x: u32| {
        format!("<g><rect x={x} y=10 width=90 height=40 /><text x={} y=35 pointer-events=none>{name}</text></g>", x + 5)
    };
    let page = format!(
        "<svg width=400 height=300>{}{}<path d='M 98 30 Q 200 260 302 30' fill=none stroke=gray stroke-width=6 /></svg>
        <div style='cursor: pointer; width: 200px; height: 200px; clip-path: polygon(0 0, 30% 0, 0 30%)'>A</div><script>
        for (const shape of document.querySelectorAll('rect, path, div')) shape.addEventListener('mousedown', () => note(shape.localName))
        </script>",
        node("source", 10),
        node("sink", 300)
    );
    let line = bench.show(&page).await.says("\"source\" [ref=").ref_of("line from source to sink");
    for target in ["text=sink", &line, "div"] {
        bench.click(target).await.succeeds();
    }
    assert_eq!(bench.notes().await, json!(["rect", "path", "div"]));
}

#[tokio::test]
async fn a_drag_holds_and_takes_offsets_and_a_key_takes_a_target() {
    let bench = Bench::new().await;
    let page = "<button id=card style='margin: 100px; width: 40px; height: 40px'>A</button><input onkeydown=note(event.key)><script>
        let timer, from;
        card.onpointerdown = ({ x, y }) => timer = setTimeout(() => from = [x, y], 250);
        onpointermove = () => clearTimeout(timer);
        onpointerup = ({ x, y }) => from && note([x - from[0], y - from[1]].map(Math.round))</script>";
    bench.show(page).await;
    let arguments = json!({ "startTarget": "#card", "endTarget": "#card", "startOffset": { "x": 10 }, "endOffset": { "x": 90, "y": -30 } });
    bench.call("browser_drag", arguments).await.succeeds();
    bench.call("browser_press_key", json!({ "target": "input", "key": "F2" })).await.succeeds();
    assert_eq!(bench.notes().await, json!([[80, -30], "F2"]));
}

#[tokio::test]
async fn a_scroll_turns_the_wheel_and_tells_no_false_end() {
    let bench = Bench::new().await;
    let feed = "<p style='height: 800px'>Post 1</p><script>addEventListener('wheel', () =>
        document.body.insertAdjacentHTML('beforeend', '<p style=height:2000px>Post 2</p>'), { once: true })</script>";
    bench.show(feed).await;
    bench.call("browser_scroll", json!({})).await.says("Post 2").never_says("100%");
    bench.call("browser_scroll", json!({ "direction": "bottom" })).await.says("scroll to 100%");
    bench.call("browser_scroll", json!({})).await.says("goes no further");

    bench.show("<p>Slide 1</p><script>onwheel = () => $('p').textContent = 'Slide 2'</script>").await;
    bench.call("browser_scroll", json!({})).await.says("Slide 2").never_says("no further");
}
