//! browser_check, and emulating a phone.

use serde_json::{Value, json};

use super::Stage;
use crate::support::Answer;

const HEAD: &str = "<html lang=en><title>Shop</title><meta name=viewport content='width=device-width'>";

/// What looks like a fault to a careless check, and is meant.
const MEANT: &str = "<header style='position: fixed; top: 0'>Shop</header><h1 style='margin: 0; line-height: .9'>Tea<br>and cups</h1>
    <span style='position: absolute; width: 1px; height: 1px; overflow: hidden; white-space: nowrap'>Skip to the offers</span>
    <p style='width: 80px; overflow: hidden; white-space: nowrap; text-overflow: ellipsis'>A very long product name</p>
    <div tabindex=0 style='overflow: auto'><p style='width: 2000px'>A wide table</p></div>
    <div style='overflow: hidden; width: 90px'><p style='white-space: nowrap; translate: -20px'>Slide one, slide two, slide three</p></div>
    <p style='position: relative'><input id=q><label for=q style='position: absolute; left: 4px'>Search</label></p>
    <div style='position: absolute; background: white'><div>Newest</div><div>Cheapest</div></div><p style='margin: 0'>Twelve offers</p>
    <img src=/gone.png width=1 height=1 alt=''><div style='height: 2000px'></div>";

async fn check(stage: &Stage, arguments: Value) -> Answer {
    stage.call("browser_check", arguments).await
}

#[tokio::test]
async fn faults_are_found_at_their_widths_and_the_tab_is_left_as_it_was() {
    let stage = Stage::new().await;
    stage.show(&format!("{HEAD}{MEANT}")).await;
    check(&stage, json!({}))
        .await
        .succeeds()
        .says("at 375, 768, 1280 px")
        .never_says("Layout")
        .never_says("Broken")
        .never_says("axe");

    stage.site.handle("/gone.png", async |_| axum::http::StatusCode::NOT_FOUND);
    let faults = "<style>@media (max-width: 400px) { .new { margin-top: -34px } input { display: none } }</style>
        <p class=banner style='width: 700px'>Free <b>shipping</b></p><p>Old price</p><p class=new>New price</p>
        <button style='width: 50px; overflow: hidden; white-space: nowrap'>Proceed to checkout</button>
        <img src='/gone.png?token=tok-12345' alt=Kettle><button class=trash></button><p style='color: #ddd'>Small print</p>
        <input aria-label=Note><div style='height: 3000px'></div><iframe title=Map src={other}/map></iframe><script>startShop()</script>";
    stage.show(&format!("{HEAD}{faults}")).await;
    stage.agent.type_into("textbox \"Note\"", "Hello").await.succeeds();
    check(&stage, json!({})).await.says("at 1280 px").says("Other widths were skipped");
    let state = "[document.body.clientWidth, innerHeight, scrollY, document.activeElement.value, document.documentElement.outerHTML]";
    let before = stage.site.ask(&format!("scrollTo(0, 900), {state}")).await;
    let found = check(&stage, json!({ "widths": [375, 1280], "baseline": "shop.png" })).await.succeeds();
    for pattern in [
        r#"at 375: p.banner "Free shipping" .* sticks out 333 px"#,
        r#"at 375, 1280: button "Proceed to checkout" .* cuts off"#,
        r#"at 375: p.new "New price" .* overlaps p "Old price""#,
        r#"img "Kettle" .*: /gone.png"#,
        r#"button-name.*button.trash"#,
        r#"color-contrast.*"Small print""#,
    ] {
        stage.call("browser_inspect", json!({ "target": found.ref_of(pattern) })).await.succeeds();
    }
    found
        .says("startShop is not defined")
        .never_says("failed request")
        .says("Not checked: 1 of its frames")
        .never_says("tok-12345");
    assert_eq!(stage.site.ask(state).await, before);
    stage.show("<form><input name=children><input name=classList><input name=getAttribute></form>").await;
    check(&stage, json!({ "widths": 375 })).await.succeeds().says("has no <meta name=\"viewport\">");
    check(&stage, json!({ "widths": [0] })).await.has_code("invalid_arguments");
}

#[tokio::test]
async fn a_baseline_and_the_vitals_name_what_changed() {
    let stage = Stage::new().await;
    let page = "<h1>Tea</h1><button onclick='for (const end = Date.now() + 300; Date.now() < end; );'>Slow</button>
        <div id=advert></div><main style='height: 2000px; background: #eee'>Offers</main><p id=total>Total: 10</p>";
    stage.show(&format!("{HEAD}{page}")).await;
    // The browser counts no shift that comes soon after a resize, so the vitals come before any picture.
    stage.site.ask("advert.style.height = '400px', new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))").await;
    stage.click("button").await;
    // Of the two vitals, only the shift is counted.
    let measured = check(&stage, json!({ "widths": [1280] })).await.says("Found 1 fault at");
    measured.says("likely pushed by div#advert").says("where 200 ms is good: on button \"Slow\"");

    let compare = async |name: &str| check(&stage, json!({ "widths": [1280], "baseline": name })).await;
    compare("shots/home.png").await.succeeds().says("nothing was compared").says("(shots/home.png)");
    assert!(compare("shots/home.png").await.says("no region of the page has changed").images.is_empty());
    stage.call("browser_take_screenshot", json!({ "fullPage": true, "filename": "shot.png" })).await.succeeds();
    compare("shot.png").await.says("no region");
    stage.site.ask("total.textContent = 'Total: 99'").await;
    let changed = compare("shots/home.png").await.says("1 region").says("p#total \"Total: 99\" [ref=");
    assert_eq!(changed.images.len(), 1);

    let png = std::fs::read(stage.world.workspace.join("shots/home.png")).unwrap();
    stage.world.write("cut.png", &png[..30]);
    stage.world.write("text.png", "No picture");
    for (name, code) in [
        ("cut.png", "invalid_arguments"),
        ("text.png", "invalid_arguments"),
        ("home.jpg", "invalid_arguments"),
        ("../home.png", "not_allowed"),
    ] {
        compare(name).await.has_code(code);
    }
}

#[tokio::test]
async fn a_tab_becomes_a_phone_and_then_what_it_was() {
    let stage = Stage::with(&["--user-agent", "Kiosk/1"]).await;
    stage.show(HEAD).await;
    let device =
        "[innerWidth, devicePixelRatio, navigator.maxTouchPoints, /iPhone|Kiosk/.exec(navigator.userAgent)[0]]";
    let before = stage.site.ask(device).await;
    let resize = async |arguments: Value| stage.call("browser_resize", arguments).await;
    resize(json!({ "device": "iphone 15" })).await.is("verified");
    check(&stage, json!({ "widths": [320] })).await.succeeds();
    assert_eq!(stage.site.ask(device).await, json!([393, 3, 1, "iPhone"]));
    resize(json!({ "device": "default" })).await.succeeds();
    assert_eq!(stage.site.ask(device).await, before);
    resize(json!({ "device": "iPhon 15" })).await.has_code("invalid_arguments").says("iPhone 15");
    resize(json!({ "width": 400 })).await.has_code("invalid_arguments");
}
