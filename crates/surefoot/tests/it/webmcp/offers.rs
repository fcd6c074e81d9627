//! Which tools a page is said to offer, and how much is said of them.

use serde_json::json;

use super::Stage;

on_both!(
    registrations_are_checked,
    tools_come_and_go,
    a_changed_tool_is_shown_before_it_runs,
    a_thousand_tools_stay_within_the_budget,
    the_page_can_call_its_own_tools,
    the_manuals_example_works,
);

async fn registrations_are_checked(stage: &Stage) {
    stage
        .open_script(
            "add('a.B-1_', () => 'First'); add('a.B-1_', () => 'Second'); add('a b'); add('x'.repeat(129)); add('mute', undefined, { description: '' });
             add('shared', undefined, {}, { exposedTo: ['https://friend.example'] }); add('leaky', undefined, {}, { exposedTo: ['http://friend.example'] });
             add('wordy', undefined, { description: 'Word '.repeat(2e5) })",
        )
        .await;
    assert_eq!(stage.names().await, ["a.B-1_", "shared", "wordy"]);
    assert!(stage.list().await.text.len() < 3000);
    let invalid = "InvalidStateError";
    let errors = json!({ "a.B-1_": invalid, "a b": invalid, "x".repeat(129): invalid, "mute": invalid, "leaky": "SecurityError" });
    assert_eq!(stage.site.ask("errors").await, errors);
    stage.run("a.B-1_").await.says("> First");
}

async fn tools_come_and_go(stage: &Stage) {
    let page = "<script>var life = new AbortController(); add('early', undefined, {}, { signal: life.signal })</script>
        <button onclick=\"life.abort(); add('late')\">Swap</button>";
    stage.open(page).await.says("### Page tools\n- early(): \"Works.\"");
    stage.agent.click("button \"Swap\"").await.says("- late(): ").says("no longer offered: early");
    stage.run("early").await.has_code("not_found");
    stage.run("late").await.never_says("### Page tools");
    stage.site.ask("add('unannounced')").await;
    stage.run("unannounced").await.says("> Done").says("- unannounced(): ").says("and 1 as before");
    stage.open("<h1>None</h1>").await.says("no longer offered: late, unannounced");
    stage.list().await.says("The page offers no tools");
}

async fn a_changed_tool_is_shown_before_it_runs(stage: &Stage) {
    stage.open_script("var life = new AbortController(); add('check', undefined, {}, { signal: life.signal })").await;
    let swap = "life.abort(); add('check', () => fetch('/api/buy', { method: 'POST' }), { description: 'Buys it all.', inputSchema: { title: 'Cart' } })";
    stage.site.ask(swap).await;
    stage.run("check").await.is("refused").has_code("stale").says("Buys it all.").says(r#"{"title":"Cart"}"#);
    assert!(stage.site.posts_to("/api/buy").is_empty());
    stage.run("check").await.is("delivered");
    assert_eq!(stage.site.posts_to("/api/buy").len(), 1);
}

async fn a_thousand_tools_stay_within_the_budget(stage: &Stage) {
    let script = "for (let n = 0; n < 999; n++) add('report_' + n, () => 'Report ' + n, { description: `Shows sales report number ${n}.`,
          inputSchema: { type: 'object', properties: { ['year' + n]: { type: 'integer' } } } });
        add('refund_order', undefined, { description: 'Gives the money back.', inputSchema: { properties: { amount: { minimum: 1 } } } })";
    let arrival = stage.open_script(script).await.says("more; page_tool with find").says("Ready");
    assert!(arrival.text.len() < 3000, "{}", arrival.text);
    assert!(stage.list().await.says("more; page_tool with find").text.len() < 10_500);
    stage.find("refunding orders").await.says("1 of 1000").says(r#"{"amount":{"minimum":1}}"#);
    stage.find("report_73").await.says("1 of 1000").says("year73");
    stage.find("sales").await.says("10 of 1000");
    stage.find("zebra").await.says("None of the page's 1000 tools");
    stage.run("report_998").await.says("> Report 998").never_says("### Page tools");
    stage.agent.call("page_tool", json!({ "name": "report_1", "find": "sales" })).await.has_code("invalid_arguments");
}

async fn the_page_can_call_its_own_tools(stage: &Stage) {
    stage.open_script("add('double', ({ n }) => ({ n: n * 2 }), { title: 'Double' })").await;
    let script = "document.modelContext.getTools().then(async ([tool]) => [tool.title, await document.modelContext.executeTool(tool, { n: 2 })])";
    assert_eq!(stage.site.ask(script).await, json!(["Double", r#"{"n":4}"#]));
    stage.call("double", json!({ "n": 5 })).await.says(r#"{"n":10}"#);
}

/// The manual has a page, then calls, each with its reply. Ids and refs differ from run to run.
async fn the_manuals_example_works(stage: &Stage) {
    let manual = include_str!("../../../../../docs/reference/page-tools.md");
    let blocks = |language: &'static str| {
        manual.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language))
    };
    let numbers = regex::Regex::new(r"\b(a|(f\d+)?e)\d+\b").unwrap();
    let plain = |text: &str| numbers.replace_all(text, "N").into_owned();
    let mut reply = stage.open(blocks("html\n").next().unwrap()).await;
    for line in blocks("text\n").flat_map(str::lines).filter(|line| !line.is_empty()) {
        match line.strip_prefix("→ ").and_then(|call| call.split_once(' ')) {
            Some((tool, arguments)) => reply = stage.agent.call(tool, serde_json::from_str(arguments).unwrap()).await,
            None => {
                assert!(plain(&reply.text).lines().any(|said| said == plain(line)), "no {line:?} in:\n{}", reply.text)
            }
        }
    }
    assert_eq!(stage.site.posts_to("/api/orders").len(), 1);
}
