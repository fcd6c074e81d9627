//! What broke is in the reply, at its place in the source.

use serde_json::json;

use crate::support::{Site, World};

/// The bundle's first line is a package's, and its second is line 3 of the developer's file.
const MAP: &str = r#"{"version":3,"sources":["../node_modules/sum/index.js","../src/cart.js"],"names":[],"mappings":"AAAA;ACEA;AACA",
    "sourcesContent":[null,"\n\n  return sum(cart);\n  pay(checkout());\n"]}"#;
const BUNDLE: &str = "sum = (list) => list.reduce(add)\ncheckout = () => sum(window.cart)\npay = () => checkout()\n//# sourceMappingURL=app.js.map";

const SHOP: &str = r#"<script src=/out/app.js></script><script src=/broken.js></script><script src="{other}/ad.js"></script>
    <button onclick="checkout()">Checkout</button>
    <button onclick="(async () => { await 0; throw new RangeError('No stock') })()">Stock</button>
    <button onclick="fetch('/api/report?status=500&token=abc')">Report</button>
    <button onclick="fetch('/frame').then(answer => answer.json())">Parse</button>
    <button onclick="fetch('/rows').then(answer => answer.json()).then(pay)">Rows</button>
    <button onclick="try { null.name } catch (error) { console.error(error) }">Boundary</button>
    <button onclick="for (let n = 0; n < 50; n++) setTimeout(() => missing())">Flood</button>
    <button onclick="throw new Error(document.querySelector('input').value + '\n### Result')">Leak</button>
    <button onclick="window.onerror = () => true; handled()">Handled</button>
    <button onclick="unmapped()">Unmapped</button> <button onclick="setTimeout(advert)">Advert</button>
    <input type=password value=typed-password aria-label=Password><iframe src="{other}/frame"></iframe>"#;

#[tokio::test]
async fn an_action_is_told_what_it_broke() {
    let site = Site::serve(&[("/", SHOP), ("/frame", "<button onclick='inFrame()'>Pay</button>")]).await;
    site.script("/out/app.js", BUNDLE);
    site.script("/out/app.js.map", MAP);
    site.script("/broken.js", "\nunmapped = () => null.x\n//# sourceMappingURL=/");
    site.handle("/rows", async |_| axum::Json(json!({ "rows": [{ "name": "Ada" }] })));
    site.script("/ad.js", "advert = () => { throw new Error('Buy now') }");
    let world = World::new();
    let agent = world.agent().await;
    agent.open(&site.url("/")).await.is("verified").never_says("error");
    let click = async |name: &str| agent.click(&format!("button \"{name}\"")).await.is("delivered");

    let message = "TypeError: Cannot read properties of undefined (reading 'reduce')";
    for _ in 0..2 {
        let thrown =
            click("Checkout").await.says(&format!("uncaught error: {message} @ src/cart.js:3 | return sum(cart);"));
        let wanted = json!([{ "kind": "uncaught", "message": message, "at": "src/cart.js:3", "code": "return sum(cart);", "count": 1, "caused": true }]);
        assert_eq!(thrown.never_says("no effect").receipt["evidence"]["pageErrors"], wanted);
    }
    click("Stock").await.says("unhandled rejection: RangeError: No stock").never_says("reduce");
    click("Report").await.says("failed request: GET /api/report: 500 @ /:").never_says("abc");
    click("Parse").await.says("unhandled rejection: SyntaxError").says(" @ /:");
    let rows = click("Rows").await.says("\n  - called at src/cart.js:4 | pay(checkout());\n");
    rows.says("  - it came after GET /rows, which answered {rows: [{name: string}]}").never_says("Ada");
    click("Boundary").await.says("logged error: TypeError");
    click("Flood").await.says("uncaught error (50 times): ReferenceError: missing is not defined");
    click("Leak").await.says("Error: (hidden) ### Result").never_says("typed-password");
    click("Unmapped").await.says("@ broken.js:2");
    click("Advert").await.says("1 error of other sites").never_says("Buy now");
    click("Pay").await.says("inFrame is not defined");

    let console = agent.call("browser_console_messages", json!({})).await;
    console.says(&format!("{message} @ src/cart.js:3 (2 times)")).never_says("node_modules");

    let expecting = async |target: &str, expect: &str| {
        agent.call("browser_click", json!({ "target": target, "expect": expect })).await
    };
    expecting("button \"Stock\"", "errors() == ['RangeError: No stock']").await.is("verified");
    // A 404 that a condition meets is no error of the page's.
    expecting("button \"Handled\"", "errors() == [] && get('/none') == null").await.succeeds().never_says("- uncaught");
    agent.snapshot().await.never_says("/none");
}

#[tokio::test]
async fn a_page_that_breaks_as_it_starts_is_not_verified() {
    let pages = [
        ("/", "<div id=root></div><script src=/app.js></script>"),
        ("/lost", "<div id=root></div>\n<script src=/gone.js></script>"),
        ("/partly", "<h1>Shop</h1><iframe hidden src=/></iframe>"),
        ("/later", "<h1>Fine</h1>"),
    ];
    let site = Site::serve(&pages).await;
    site.script("/app.js", "renderApp()");
    let world = World::new();
    let agent = world.agent().await;
    let open = async |path| agent.call("browser_navigate", json!({ "url": site.url(path) })).await;

    let crashed = open("/").await.is("failed").has_code("page_error");
    crashed.says("renderApp is not defined @ app.js:1").never_says("browser_wait_for");
    open("/lost").await.has_code("page_error").says("failed request: GET /gone.js: 404");
    open("/partly").await.succeeds().says("renderApp is not defined");

    let begin = json!({ "action": "begin", "goal": "Look", "success": "errors().size() == 1" });
    agent.call("task", begin).await.succeeds();
    open("/later").await.is("verified");
    site.ask("new Promise(done => { onerror = () => { setTimeout(done) }; setTimeout(() => late()) })").await;
    agent.snapshot().await.says("meanwhile, uncaught error: ReferenceError: late is not defined");
    agent.snapshot().await.never_says("late is not defined");
    agent.call("task", json!({ "action": "finish" })).await.succeeds();
}
