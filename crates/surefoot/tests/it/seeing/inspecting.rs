//! browser_inspect, and what an action says of a hidden target.

use serde_json::json;

use super::Stage;
use crate::support::Answer;

const SHEET: &str = ":root { --brand: tomato; --unused: 0 }
main { font-size: 20px; width: 600px }
button { color: blue; z-index: 3 }
.buy {
  color: var(--brand);
  background: var(--brnad);
  colr: red;
}
.menu { display: none }
.veil { position: absolute; inset: 0 }
.narrow { width: 40px; overflow: hidden; white-space: nowrap }";

const PAGE: &str = "<link rel=stylesheet href=/theme.css><main><button class=buy>Buy</button>
    <button aria-controls=menu>More</button><ul id=menu class=menu><li><button><b>Export</b></button></ul>
    <details><summary>Advanced</summary><label>Port <input></label></details>
    <button style='visibility: hidden'>Undo</button><button style='pointer-events: none'>Share</button>
    <label>Password <input type=password value=correct-horse></label><p class=narrow>Free shipping</p>
    <div style='margin-top: 3000px; position: relative'><button>Pay</button><div class=veil></div></div>
    <iframe src={other}/frame></iframe></main>";

async fn stage() -> Stage {
    let stage = Stage::with(&["--timeout-action", "300"]).await;
    stage.site.handle("/theme.css", async |_| ([("content-type", "text/css")], SHEET));
    stage.site.page("/frame", "<p>\n<style>\nbutton { margin: 7px }</style><button title=Zoom></button>");
    stage.show(PAGE).await;
    stage
}

async fn inspect(stage: &Stage, target: &str) -> Answer {
    stage.call("browser_inspect", json!({ "target": target })).await.succeeds()
}

#[tokio::test]
async fn an_element_is_explained_by_its_rules_and_by_what_is_in_its_way() {
    let stage = stage().await;
    inspect(&stage, "button \"Buy\"")
        .await
        .says("named \"Buy\" by its content")
        .says(".buy { color: var(--brand); background: var(--brnad) (--brnad is not set, line 6); colr: red (invalid, line 7) } theme.css:5")
        .says("button { color: blue (overridden); z-index: 3 (no effect with position: static) } theme.css:3")
        .says("inherited from :root { --brand: tomato } theme.css:1")
        .never_says("main {");
    inspect(&stage, "button \"Export\"").await.says("has display: none\n  - .menu { display: none } theme.css:9");
    inspect(&stage, "button \"Pay\"").await.says("div.veil").says("covers it").says("theme.css:10");
    inspect(&stage, ".narrow").await.says("it cuts its text").says("inherited from main { font-size: 20px }");
    inspect(&stage, "textbox \"Password\"").await.says("by label \"Password\"").never_says("correct-horse");
    inspect(&stage, "button \"Zoom\"").await.says("by its title").says("button { margin: 7px }").says("/frame:3");
    assert_eq!(stage.site.ask("scrollY").await, 0);
}

#[tokio::test]
async fn an_action_says_why_its_target_is_hidden() {
    let stage = stage().await;
    for (target, code, why) in [
        ("button \"Export\"", "not_found", "as ul#menu.menu around it has display: none. Open it with button \"More\""),
        ("getByRole('button', { name: 'Export' })", "not_found", "has display: none"),
        ("#menu button", "hidden", "has display: none"),
        ("textbox \"Port\"", "not_found", "as details around it is closed. Open it with"),
        ("text=Undo", "not_found", "as it has visibility: hidden"),
        ("button \"Share\"", "hidden", "as it has pointer-events: none"),
        ("button \"Import\"", "not_found", "nothing matches"),
    ] {
        stage.agent.click(target).await.has_code(code).says(why);
    }
}

#[tokio::test]
async fn places_are_those_in_the_source_or_have_no_line() {
    let stage = Stage::new().await;
    let script = "const { buildSync } = require('esbuild');
        buildSync({ entryPoints: ['shop.jsx'], bundle: true, jsx: 'automatic', jsxDev: true, sourcemap: 'linked', outdir: process.argv[1] })";
    let mut node = tokio::process::Command::new("node");
    node.args(["-e", script])
        .arg(stage.world.outside())
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/seeing/pages"));
    assert!(node.status().await.unwrap().success(), "run `npm ci` first");
    for (name, kind) in [
        ("shop.js", "text/javascript"),
        ("shop.css", "text/css"),
        ("shop.js.map", "text/plain"),
        ("shop.css.map", "text/plain"),
    ] {
        let body = std::fs::read(stage.world.outside().join(name)).unwrap();
        stage.site.handle(&format!("/{name}"), move |_| std::future::ready(([("content-type", kind)], body.clone())));
    }
    let page = "<link rel=stylesheet href=/shop.css><div id=root></div><script src=/shop.js></script>";
    stage.show(page).await;
    inspect(&stage, "button")
        .await
        .says("written in Buy (")
        .says("shop.jsx:6), used in Shop (")
        .says(r#"shop.jsx:13 | return <button type="button">Buy</button>;"#)
        .says("pages/shop.css:2");

    let found = stage.call("browser_check", json!({ "widths": [375] })).await.says("sticks out");
    found.says("  - @media (max-width: 400px) button { min-width: 500px } ").says("shop.css:7\n  - written in Buy (");

    for map in ["/shop.js.map", "/shop.css.map"] {
        stage.site.handle(map, async |_| "{ broken");
    }
    stage.show(page).await;
    inspect(&stage, "button").await.says("written in Buy (shop.js), used in Shop (shop.js)").says("} shop.css:3");
}
