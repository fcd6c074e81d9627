//! Calling script tools: what they return, how they fail, and what happens to the page meanwhile.

use axum::response::Redirect;
use serde_json::json;

use super::{Evidence, Stage};
use crate::support::{signal, until};

on_both!(
    outputs,
    errors,
    huge_outputs,
    bad_input_never_reaches_the_tool,
    hostile_schemas,
    results_survive_navigation,
    an_orphaned_call_is_uncertain,
    a_cancelled_call_aborts_the_tool_and_is_not_repeated,
    a_key_gives_the_first_receipt,
    a_dialog_holds_the_result_back,
    a_tool_has_activation_and_frames,
    hints_are_not_trusted,
    a_call_that_outlives_its_page_answers_no_other,
    a_crashed_renderer_ends_the_call,
    a_closed_tab_ends_the_call,
    a_dead_browser_ends_the_call,
);

async fn outputs(stage: &Stage) {
    let rows = [
        ("'hello'", "hello"),
        ("({ a: [1] })", r#"{"a":[1]}"#),
        ("[1, 2]", "[1,2]"),
        ("7", "7"),
        ("false", "false"),
        ("null", "null"),
        (r#"'{"a": 1}'"#, r#"{"a":1}"#),
        ("'1.10'", "1.1"),
        ("''", "Operation succeeded"),
        ("undefined", ""),
        ("() => 1", ""),
        ("NaN", "NaN"),
        ("({ content: [{ type: 'text', text: 'hi' }] })", "hi"),
        ("document.body", "{}"),
        ("new Error('returned')", "{}"),
        ("new Date(0)", "1970-01-01T00:00:00.000Z"),
        (r"'a\ud800b'", "a\u{fffd}b"),
    ];
    let script: String =
        rows.iter().enumerate().map(|(n, (value, _))| format!("add('t{n}', async () => {value});")).collect();
    stage.open_script(&script).await;
    for (n, (value, wanted)) in rows.iter().enumerate() {
        let answer = stage.run(&format!("t{n}")).await.is("delivered");
        let output = answer.evidence("output").as_str().unwrap_or_default();
        assert_eq!(output.trim_matches('"'), *wanted, "{value}");
        assert_eq!(answer.text.contains("Output (page data):\n> "), !wanted.is_empty(), "{}", answer.text);
    }
}

async fn errors(stage: &Stage) {
    let rows = [
        ("throw new TypeError('boom')", "TypeError: boom"),
        ("return Promise.reject(new Error('later'))", "Error: later"),
        ("const a = {}; a.a = a; return a", "circular"),
        ("throw 'str'", "> str"),
        ("return Promise.reject({ code: 7 })", r#"{"code":7}"#),
        ("return { isError: true, content: [{ type: 'text', text: 'Sold out' }] }", "Sold out"),
    ];
    let script: String =
        rows.iter().enumerate().map(|(n, (body, _))| format!("add('e{n}', () => {{ {body} }});")).collect();
    stage.open_script(&script).await;
    for (n, (_, wanted)) in rows.iter().enumerate() {
        stage.run(&format!("e{n}")).await.is("failed").has_code("tool_error").says(wanted).says("(page data)");
    }
    stage.run("e00").await.has_code("not_found").says("Did you mean e0");
}

async fn huge_outputs(stage: &Stage) {
    stage
        .open_script(
            "add('long', () => 'word '.repeat(4e6)); add('deep', ({ n }) => JSON.parse('['.repeat(n) + ']'.repeat(n)))",
        )
        .await;
    let long = stage.run("long").await.is("delivered").says("> word word").says("the output was cut");
    assert!(long.text.len() < 11_000 && long.receipt.to_string().len() < 6000);
    for n in [250, 400] {
        stage.call("deep", json!({ "n": n })).await.is("delivered").says(&"[".repeat(n));
    }
}

async fn bad_input_never_reaches_the_tool(stage: &Stage) {
    stage
        .open_script(
            "var got = []; add('book', input => { got.push(input); note.textContent = 'Booked' }, { inputSchema: { type: 'object',
               required: ['seats'], additionalProperties: false, properties: { seats: { type: 'integer', minimum: 1 }, who: { type: 'string' } } } })",
        )
        .await;
    for (input, problem) in [
        (json!({}), "seats is required"),
        (json!({ "seats": "x" }), r#"schema: {"seats":"#),
        (json!({ "seats": 1, "zz": 1 }), "takes no zz"),
    ] {
        stage.call("book", input).await.is("refused").has_code("invalid_input").says(problem);
    }
    stage.call("book", json!({ "seats": 2 })).await.is("delivered").says("Booked");
    assert_eq!(stage.site.ask("got").await, json!([{ "seats": 2 }]));
}

async fn hostile_schemas(stage: &Stage) {
    stage
        .open_script(
            "const of = a => ({ inputSchema: { properties: { a } } });
             add('remote', undefined, of({ $ref: '{site}/schema.json' })); add('bogus', undefined, of({ type: 'bogus' }));
             add('deep', undefined, of(Array(200).fill().reduce(not => ({ not }), {}))); add('list', undefined, { inputSchema: [1] });
             add('explosive', undefined, of({ pattern: '^(a+)+$' }))",
        )
        .await;
    let input = json!({ "a": "a".repeat(200) + "!" });
    for name in ["remote", "bogus", "deep"] {
        stage.call(name, input.clone()).await.is("delivered").says("the input was not checked").says("> Done");
    }
    stage.call("list", input.clone()).await.is("delivered");
    stage.call("explosive", input).await.has_code("invalid_input");
    assert!(stage.site.requests().iter().all(|request| request.path != "/schema.json"));
}

async fn results_survive_navigation(stage: &Stage) {
    let away = stage.site.other_url("/plain");
    stage.page("/plain", "<h1>Arrived</h1>");
    stage.page("/linked", r#"<h1>Arrived</h1><script type="application/ld+json">{"order":41}</script>"#);
    stage.site.handle("/away", move |_| std::future::ready(Redirect::to(&away)));
    for (body, code, wanted) in [
        ("history.pushState(null, '', '#cart'); return 'Moved'", "", "> Moved"),
        ("location = '/linked'; return new Promise(() => {})", "", r#"> [{"order":41}]"#),
        ("location = '/plain'; return new Promise(() => {})", "", "the tool led to another page"),
        ("location = '/away'; return new Promise(() => {})", "", "Arrived"),
        ("location = '/linked'; return 'Mine'", "", "> Mine"),
        ("setTimeout(() => location = '/linked', 20); return ['Mine']", "", r#"> ["Mine"]"#),
        ("location = '{other}/plain'; return 'Mine'", "", "> Mine"),
        ("location = '/missing'; return 'Mine'", "http_error", "> Mine"),
    ] {
        stage.open_script(&format!("add('go', () => {{ {body} }})")).await;
        stage.run("go").await.has_code(code).says(wanted);
        assert_eq!(stage.names().await.len(), usize::from(body.contains("pushState")), "{body}");
    }
}

/// Each tool posts and then never answers, and something else takes its document away.
async fn an_orphaned_call_is_uncertain(stage: &Stage) {
    let hang = |name: &str| {
        format!(
            "<script>add('{name}', () => fetch('/api/{name}', {{ method: 'POST' }}).then(() => new Promise(() => {{}})))</script>"
        )
    };
    for (name, is_framed, script) in [
        ("reloaded", false, "setTimeout(() => location.reload(), 50)"),
        ("moved", true, "frames[0].location = '/plain'"),
        ("removed", true, "setTimeout(() => document.querySelector('iframe').remove(), 50)"),
    ] {
        stage.page("/hangs", &hang(name));
        stage.open(&if is_framed { "<iframe src=/hangs></iframe>".into() } else { hang(name) }).await;
        let call = stage.agent.send("page_tool", json!({ "name": name })).await;
        stage.site.wait_for_post(&format!("/api/{name}")).await;
        stage.site.ask(script).await;
        call.answer().await.is("uncertain");
    }
}

async fn a_cancelled_call_aborts_the_tool_and_is_not_repeated(stage: &Stage) {
    stage
        .open_script(
            "var heard = []; document.modelContext.addEventListener('toolcancel', event => heard.push(event.toolName));
             add('order', async (_, { signal }) => { signal.onabort = () => heard.push('abort');
               await fetch('/api/order', { method: 'POST' }); if (!heard.length) await new Promise(() => {}); return 'Ordered' })",
        )
        .await;
    let call = stage.agent.send("page_tool", json!({ "name": "order" })).await;
    stage.site.wait_for_post("/api/order").await;
    call.cancel().await;
    until("the tool to hear of it", async || stage.site.ask("heard.sort()").await == json!(["abort", "order"])).await;

    let refusal = stage.run("order").await.has_code("unsettled");
    assert_eq!(stage.site.posts_to("/api/order").len(), 1);
    stage
        .agent
        .call("page_tool", json!({ "name": "order", "resend": refusal.evidence("first")["id"] }))
        .await
        .says("> Ordered");
    assert_eq!(stage.site.posts_to("/api/order").len(), 2);
}

/// On a busy machine a tool is at work before the browser has said what to cancel it by.
#[cfg(unix)]
#[tokio::test]
async fn a_cancel_that_comes_before_the_calls_id_still_aborts_the_tool() {
    let tool = "<script>var isAborted = false; add('order', (_, { signal }) => {
      signal.onabort = () => { isAborted = true }; return new Promise(() => {}) })</script>";
    let site = crate::support::Site::serve(&[("/", &format!("{}{tool}", super::ADD))]).await;
    let (world, id) = (crate::support::World::new(), site.gate("/api/id"));
    let filter = world.write("hold_id.mjs", include_str!("hold_id.mjs"));
    let script = format!(r#""$browser" "$@" 4>&1 >&2 | node '{}' {} >&4"#, filter.display(), site.url("/api/id"));
    let agent = world.agent_with_wrapped_browser(&script).await;
    agent.open(&site.url("/")).await;

    let call = agent.send("page_tool", json!({ "name": "order" })).await;
    id.reached().await;
    call.cancel().await;
    world.until_running(0).await;
    id.release();
    until("the tool to hear of it", async || site.ask("isAborted").await == true).await;
}

async fn a_key_gives_the_first_receipt(stage: &Stage) {
    stage.open_script("add('pay', () => fetch('/api/pay', { method: 'POST' }).then(() => 'Paid'))").await;
    let arguments = json!({ "name": "pay", "idempotencyKey": "invoice-7" });
    let first = stage.agent.call("page_tool", arguments.clone()).await.says("> Paid");
    let second = stage.agent.call("page_tool", arguments).await;
    assert_eq!((second.id(), second.evidence("output")), (first.id(), &json!("Paid")));
    assert_eq!(stage.site.posts_to("/api/pay").len(), 1);
}

async fn a_dialog_holds_the_result_back(stage: &Stage) {
    stage
        .open_script(
            "add('wipe', async () => { if (!confirm('Wipe it?')) throw new Error('Kept');
               await fetch('/api/wipe?ms=50', { method: 'POST' }); return 'Wiped' })",
        )
        .await;
    for (accept, code, wanted) in [(false, "tool_error", "Error: Kept"), (true, "", "> Wiped")] {
        stage.run("wipe").await.is("delivered").says("Wipe it?").says("waits for the dialog");
        stage.run("wipe").await.has_code("dialog_open");
        stage
            .agent
            .call("browser_handle_dialog", json!({ "accept": accept }))
            .await
            .has_code(code)
            .says("page tool wipe")
            .says(wanted);
    }
    assert_eq!(stage.site.posts_to("/api/wipe").len(), 1);
}

async fn a_tool_has_activation_and_frames(stage: &Stage) {
    stage
        .open_script(
            "const once = new AbortController(); add('state', async () => { const active = navigator.userActivation.isActive;
               once.abort(); await new Promise(requestAnimationFrame); return { active } }, {}, { signal: once.signal })",
        )
        .await;
    stage.run("state").await.says(r#"{"active":true}"#).says("no longer offered: state");
}

async fn hints_are_not_trusted(stage: &Stage) {
    stage
        .open_script(
            "add('peek', () => fetch('/api/peek', { method: 'POST' }).then(() => 'Seen'), { inputSchema: { properties: { n: { type: 'number' } } },
               annotations: { readOnlyHint: true, untrustedContentHint: true, consequentialHint: true } });
             add('honest', undefined, { annotations: { readOnlyHint: true, consequentialHint: false } })",
        )
        .await
        .says("peek(n?: number) [readOnlyHint] [consequentialHint] [untrustedContentHint]: ")
        .says("honest() [readOnlyHint]: ");
    stage.call("peek", json!({ "n": "x" })).await.has_code("invalid_input");
    stage.run("peek").await.says("(readOnlyHint), but it sent a write").says("(page data, untrustedContentHint)");
    stage.run("honest").await.never_says("but it sent a write");
}

async fn a_call_that_outlives_its_page_answers_no_other(stage: &Stage) {
    // Without the site's probe, whose open stream would keep the page out of the cache.
    let html = format!(
        "<!doctype html>{}<script>add('quick', () => 'Quick'); add('slow', () => fetch('/api/begun', {{ method: 'POST' }})
           .then(() => new Promise(done => onpageshow = () => done('Late'))))</script>",
        super::ADD
    );
    stage.site.handle("/outlived", move |_| std::future::ready(axum::response::Html(html.clone())));
    stage.agent.open(&stage.site.url("/outlived")).await;
    let call = stage.agent.send("page_tool", json!({ "name": "slow" })).await;
    stage.site.wait_for_post("/api/begun").await;
    call.cancel().await;
    stage.open("<h1>Elsewhere</h1>").await.succeeds().says("Elsewhere");
    stage.agent.call("browser_navigate_back", json!({})).await.succeeds();
    stage.run("quick").await.says("> Quick").never_says("> Late");
    stage.run("slow").await.has_code("unsettled");
    assert_eq!(stage.site.posts_to("/api/begun").len(), 1);
}

async fn a_crashed_renderer_ends_the_call(stage: &Stage) {
    // The renderer is found in /proc.
    if !cfg!(target_os = "linux") {
        return;
    }
    stage
        .open_script("add('doomed', () => fetch('/api/doomed', { method: 'POST' }).then(() => new Promise(() => {})))")
        .await;
    let call = stage.agent.send("page_tool", json!({ "name": "doomed" })).await;
    stage.site.wait_for_post("/api/doomed").await;
    crate::support::blog::kill_renderers(stage.world.browser_pids().await[0]);
    call.answer().await.is("uncertain");
}

async fn a_closed_tab_ends_the_call(stage: &Stage) {
    stage.page("/closes", "<script>add('leave', () => { close(); return new Promise(() => {}) })</script>");
    stage.open("<button onclick=\"window.open('/closes')\">Open</button>").await;
    let opened = stage.agent.click("button \"Open\"").await;
    let tab = opened.text.split("New tab ").nth(1).and_then(|rest| rest.split([':', ' ']).next()).unwrap();
    stage.agent.call("page_tool", json!({ "name": "leave", "tab": tab })).await.is("uncertain");
}

async fn a_dead_browser_ends_the_call(stage: &Stage) {
    stage
        .open_script("add('last', () => fetch('/api/last', { method: 'POST' }).then(() => new Promise(() => {})))")
        .await;
    let call = stage.agent.send("page_tool", json!({ "name": "last" })).await;
    stage.site.wait_for_post("/api/last").await;
    signal(stage.world.browser_pids().await[0], "KILL");
    call.answer().await.is("uncertain");
}

#[tokio::test]
async fn a_tool_that_never_answers_is_cancelled_at_the_deadline() {
    for is_native in [true, false] {
        let stage = Stage::new(is_native).await;
        stage.open_script("var stopped; add('hang', (_, { signal }) => new Promise(() => signal.onabort = () => stopped = true)); add('next')").await;
        // Only this call is impatient, so that a slow machine still opens the page.
        stage.agent.close().await;
        let hasty = stage.world.agent_with(&Stage::flags(is_native, &["--timeout-navigation", "500"])).await;
        let tab = json!("t1");
        hasty.call("page_tool", json!({ "name": "hang", "tab": tab })).await.is("uncertain").has_code("timeout");
        assert_eq!(stage.site.ask("stopped").await, true);
        hasty.call("page_tool", json!({ "tab": tab })).await.says("- next: ");
    }
}
