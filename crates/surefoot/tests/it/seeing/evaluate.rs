//! browser_evaluate reads, and cannot act.

use serde_json::json;

use super::Stage;

#[tokio::test]
async fn a_script_reads_and_cannot_act_by_any_route() {
    let stage = Stage::new().await;
    stage.site.page("/frame", "<button data-id=7>Far</button>");
    let page = stage.show(
        "<title>Shop</title><button id=buy onclick='acts++'>Buy</button><iframe src='{other}/frame'></iframe><script>
        var acts = 0, cart = { items: [1, 2] }, trap = { get total() { return ++acts } }, sly = { toJSON() { return ++acts } };
        var proxy = new Proxy({}, { ownKeys() { acts++; return [] } }), later = { then(done) { acts++; done() } };
        document.cookie = 'session=s3ss10n-t0ken'; document.cookie = 'tiny=ab';
        localStorage.theme = 'dusk'; localStorage.accessToken = 'stored-t0ken'; var closest = Element.prototype.closest</script>",
    ).await;
    let reads = [
        ("document.title", r#""Shop""#),
        ("() => cart", r#"{"items":[1,2]}"#),
        ("() => document.getElementById('buy').innerText;", r#""Buy""#),
        ("() => [...document.querySelectorAll('button')].map(each => each.id)", r#"["buy"]"#),
        ("() => document.querySelector('nav')", "null"),
        ("() => {}", "undefined"),
        ("JSON.parse(JSON.stringify(buy.getBoundingClientRect())).x", "8"),
        ("[buy.matches('#buy'), buy.closest('body').localName, cart.items.length]", r#"[true,"body",2]"#),
        ("getComputedStyle(buy).getPropertyValue('display')", r#""inline-block""#),
        ("window.matchMedia('(min-width: 9px)').matches", "true"),
        ("performance.getEntriesByType('navigation').map(entry => new URL(entry.name).pathname)", r#"["/page-0"]"#),
        ("[localStorage.getItem('theme'), localStorage.getItem('accessToken')]", r#"["dusk","(hidden)"]"#),
    ];
    for (script, result) in reads {
        stage.evaluate(script).await.succeeds().says(&format!("> {result}"));
    }
    let far = page.ref_of("Far");
    stage.call("browser_evaluate", json!({ "function": "el => el.dataset.id", "target": far })).await.says(r#""7""#);

    let acts = [
        "() => buy.click()",
        "() => acts++",
        "() => trap.total",
        "() => trap",
        "() => sly",
        "() => proxy",
        "() => fetch('/api/order', { method: 'POST' })",
        "() => setTimeout(() => acts++)",
        "async () => { await 0; acts++ }",
        "() => document.title = 'Changed'",
        "() => location.href = '/elsewhere'",
        "() => buy.matches({ toString: () => acts++ }) || buy.matches({ toJSON: () => acts++ })",
        "() => buy.matches('p') || localStorage.setItem('theme', 'dawn')",
        "() => Object.assign(cart, { items: [] })",
        "0)) }, acts++, function () { ((0",
    ];
    for script in acts {
        let reply = stage.evaluate(script).await;
        assert!(reply.is_error, "{script}: {}", reply.text);
    }
    stage.evaluate("() => later").await;
    let closing = json!({ "function": "0)) }, acts++, function () { ((0", "target": "#buy" });
    stage.call("browser_evaluate", closing).await.says("SyntaxError");
    let clicking = stage.evaluate("() => buy.closest('body').querySelector('button').click()").await;
    clicking.is("refused").says("stopped at click()").says("browser_read");
    let state = "[acts, document.title, localStorage.theme, cart.items.length, Element.prototype.closest === closest]";
    assert_eq!(stage.site.ask(state).await, json!([0, "Shop", "dusk", 2, true]));
    assert!(stage.site.posts().is_empty());

    stage.evaluate("document.cookie").await.says("session=(hidden)").never_says("t0ken").never_says("tiny=ab");
    stage.evaluate("() => missing.value").await.is("failed").says("missing is not defined");
    stage.evaluate("() => {").await.is("failed").says("SyntaxError");
    stage.evaluate("() => 'x'.repeat(1e6)").await.says("was cut");
}

#[tokio::test]
async fn an_endless_script_is_stopped_and_the_page_lives_on() {
    let stage = Stage::new().await;
    stage.show("<button>Alive</button>").await;
    for target in [json!(null), json!("button")] {
        let reply =
            stage.call("browser_evaluate", json!({ "function": "() => { for (;;); }", "target": target })).await;
        reply.is("failed").says("was stopped");
        stage.agent.snapshot().await.says("Alive");
    }

    let careful = stage.world.agent_with(&["--evaluate", "off"]).await;
    careful.open(&stage.site.url("/page-0")).await;
    careful.call("browser_evaluate", json!({ "function": "1" })).await.has_code("not_allowed").says("--evaluate");
}
