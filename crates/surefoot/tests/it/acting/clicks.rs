//! A click lands on its target, once, or not at all.

use serde_json::json;

use super::{Bench, IMPATIENT};

#[tokio::test]
async fn a_transparent_layer_is_named_and_gets_no_click() {
    let bench = Bench::with(IMPATIENT).await;
    bench
        .show(
            "<button onclick=note('buy')>Buy</button>
            <div id=consent style='position: fixed; inset: 0' onclick=\"note('layer'); this.remove()\"></div>",
        )
        .await;
    let refusal = bench.click("button \"Buy\"").await.is("refused").has_code("covered").says("Close");
    assert_eq!(bench.notes().await, json!([]));
    let cover = crate::support::refs_in(refusal.text.split("covered by").nth(1).unwrap(), "").remove(0);
    bench.click(&cover).await.is("delivered");
    bench.click("button \"Buy\"").await.is("delivered");
    assert_eq!(bench.notes().await, json!(["layer", "buy"]));

    // The pointer's own arrival raises this one, after the aim was taken.
    bench
        .show(
            "<button style='margin: 200px' onpointerenter='promo.hidden = false' onclick=note('buy')>Buy</button>
            <div id=promo hidden style='position: fixed; inset: 0' onpointerdown=note('promo')>Subscribe</div>",
        )
        .await;
    bench.click("button \"Buy\"").await.is("refused").has_code("covered").says("Subscribe");
    assert_eq!(bench.notes().await, json!([]));
}

#[tokio::test]
async fn sticky_bars_and_wrapped_lines_do_not_hide_a_target() {
    let bench = Bench::new().await;
    for (top, bottom) in [(30, 30), (60, 10), (10, 60)] {
        bench
            .show(&format!(
                "<header style='position: fixed; inset: 0 0 auto; height: {top}vh' onclick=note('bar')>Top</header>
                <footer style='position: fixed; inset: auto 0 0; height: {bottom}vh' onclick=note('bar')>Bottom</footer>
                <button style='margin: 3000px 0' onclick=note('far')>Far</button>"
            ))
            .await;
        bench.click("button \"Far\"").await.is("delivered");
        assert_eq!(bench.notes().await, json!(["far"]));
    }
    bench.show("<p style='width: 20ch; font: 16px/3 monospace'>aaaaaaaaaaaaaa <a href=# onclick=note('link')>bbbb cccc</a>").await;
    bench.click("link \"bbbb cccc\"").await.is("delivered");
    assert_eq!(bench.notes().await, json!(["link"]));
}

#[tokio::test]
async fn a_styled_checkbox_is_clicked_by_its_label_away_from_the_link() {
    let bench = Bench::new().await;
    for hiding in [
        "display: none",
        "visibility: hidden",
        "opacity: 0; position: absolute; width: 0",
        "position: absolute; left: -9999px",
    ] {
        let page = bench
            .show(&format!(
                "<input type=checkbox id=agree style='{hiding}' onchange=note(this.checked)>
                <label for=agree>I accept <a href=# onclick=note('link')>the terms and conditions of sale</a></label>"
            ))
            .await;
        bench.click(&page.ref_of("checkbox .I accept")).await.is("verified");
        assert_eq!(bench.notes().await, json!([true]), "{hiding}");
    }
    bench.show("<label><input type=checkbox onclick='return false'>Locked</label>").await;
    bench.click("checkbox \"Locked\"").await.is("failed").says("still unchecked");
}

#[tokio::test]
async fn controls_in_open_and_closed_shadow_roots_take_input() {
    let bench = Bench::new().await;
    let page = bench
        .show(
            "<div id=open></div><div id=closed></div>
            <div><template shadowrootmode=closed><button onclick=note('parsed')>In parsed</button></template></div>
            <script>
              for (const mode of ['open', 'closed']) $(`#${mode}`).attachShadow({ mode }).innerHTML =
                `<button onclick=note('${mode}')>In ${mode}</button><input aria-label=${mode} oninput=note(this.value)>`;
            </script>",
        )
        .await;
    for name in ["In open", "In closed", "In parsed"] {
        bench.click(&page.ref_of(name)).await.is("delivered");
    }
    bench.type_into("textbox \"closed\"", "text").await.is("verified");
    assert_eq!(bench.notes().await, json!(["open", "closed", "parsed", "text"]));
}

#[tokio::test]
async fn a_point_is_carried_through_every_frame() {
    let bench = Bench::with(&["--timeout-action", "1500"]).await;
    let decoy = "<button style='position: fixed; inset: 0; width: 100%; height: 100%; z-index: -1' onclick=\"post('/api/decoy')\">Decoy</button>";
    let frame = "style='margin: 60px 90px; border: 25px solid; padding: 15px; background: white'";
    bench.serve(
        "/inner",
        "<button style='margin: 900px 0' onclick=\"post('/api/pay', $('input').value)\">Pay</button><input aria-label=Card>",
    );
    bench.serve("/middle", &format!("{decoy}<iframe {frame} src={{site}}/inner></iframe>"));
    for (index, origin) in ["{site}", "{other}"].into_iter().enumerate() {
        bench
            .show(&format!(
                "{decoy}<div style='height: 1500px'></div><iframe {frame} width=700 height=400 src={origin}/middle></iframe>"
            ))
            .await;
        bench.type_into("textbox \"Card\"", &index.to_string()).await.is("verified");
        bench.click("button \"Pay\"").await.is("delivered").says("POST");
    }
    bench
        .ask("document.body.insertAdjacentHTML('beforeend', '<div style=\"position: fixed; inset: 0\">Wait</div>')")
        .await;
    bench.click("button \"Pay\"").await.is("refused").has_code("covered").says("Wait");
    assert_eq!(bench.posted("/api/pay"), json!(["0", "1"]));
    assert_eq!(bench.posted("/api/decoy"), json!([]));
}

#[tokio::test]
async fn a_cross_site_frame_in_a_background_tab_gets_its_click() {
    let bench = Bench::new().await;
    bench.serve("/frame", "<button onclick=\"post('/api/pay')\">Pay</button>");
    bench.serve("/front", "<h1>In front</h1>");
    let page = bench.show("<a href=/front target=_blank>Open</a><div style='height: 2000px'></div><iframe src={other}/frame></iframe>").await;
    bench.click("link \"Open\"").await.says("New tab");
    bench.call("browser_tabs", json!({ "action": "new", "url": bench.site.url("/front") })).await.succeeds();
    bench.click(&page.ref_of("Pay")).await.is("delivered");
    assert_eq!(bench.site.posts_to("/api/pay").len(), 1);
}

#[tokio::test]
async fn a_click_before_its_handler_is_reported_and_not_repeated() {
    let bench = Bench::new().await;
    bench.show("<button>Start</button><script>addEventListener('click', () => note('press'))</script>").await;
    bench.click("button \"Start\"").await.is("delivered").says("no effect seen");
    bench.ask("$('button').onclick = () => document.body.append('Started')").await;
    assert_eq!(bench.notes().await, json!(["press"]));
    bench.click("button \"Start\"").await.is("delivered").says("Started").never_says("no effect");
}

#[tokio::test]
async fn other_buttons_modifiers_and_hovering_reach_the_page() {
    let bench = Bench::new().await;
    bench
        .show(
            "<style>nav a { display: none } @media (hover: hover) and (pointer: fine) { nav:hover a { display: block } }</style>
            <button ondblclick=note('double') oncontextmenu=\"note('menu'); return false\"
              onclick=\"event.shiftKey && note('shift')\">File</button>
            <nav><button>Products</button><a href=# onclick=note('kettles')>Kettles</a></nav>
            <button onmouseenter=\"setTimeout(() => tip.hidden = false, 200)\">Help</button>
            <p id=tip role=tooltip hidden>Opens the manual</p>",
        )
        .await;
    for (name, value) in [("doubleClick", json!(true)), ("button", json!("right")), ("modifiers", json!(["Shift"]))] {
        bench.call("browser_click", json!({ "target": "button \"File\"", name: value })).await.is("delivered");
    }
    let menu = bench.call("browser_hover", json!({ "target": "button \"Products\"" })).await.is("delivered");
    bench.click(&menu.ref_of("Kettles")).await.is("delivered");
    assert_eq!(bench.notes().await, json!(["double", "menu", "shift", "kettles"]));
    bench.call("browser_hover", json!({ "target": "button \"Help\"" })).await.says("Opens the manual");
}
