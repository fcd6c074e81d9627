//! What is known to commit is approved before any input.

use serde_json::json;

use super::WRITES;
use crate::support::blog::{PUBLISH, TITLE, blog};
use crate::support::{Site, World};

const TOOLS: &str = r#"<h1>Shop</h1><script>
    const offer = (name, annotations) => document.modelContext.registerTool({
        name, description: name, annotations, inputSchema: { type: 'object', properties: { item: { type: 'string' } } },
        execute: ({ item }) => fetch('/api/' + name, { method: 'POST', body: item }).then(() => 'done'),
    });
    offer('order', { consequentialHint: true });
    offer('peek', { readOnlyHint: true });
</script>"#;

#[tokio::test]
async fn an_approval_covers_one_exact_submit() {
    let (site, world) = (blog().await, World::new());
    let (agent, form) = (world.agent_with(WRITES).await, site.url("/plain?to=/posted"));
    let first = agent.start_over(&form, "One").await.is("refused").question();
    world.cli(&["approve"]).await.exits(0).says(&first).says(r#"Title: "One""#).says("/posted");
    agent.type_into(TITLE, "Two").await.succeeds();
    world.cli(&["approve", &first]).await.exits(3).says("has changed");

    let second = agent.publish(json!({})).await.question();
    world.cli(&["approve", &second]).await.exits(0);
    world.cli(&["approve", &second]).await.exits(3);
    agent.type_into(TITLE, "Three").await.says(&format!("{second} has lapsed"));
    let third = agent.publish(json!({})).await.question();
    assert!(site.posts().is_empty());

    // Enter is the same submit, and a call that asks again waits for the answer.
    let waiting = agent.send("browser_click", json!({ "target": PUBLISH })).await;
    world.cli(&["approve", &third]).await.exits(0);
    waiting.answer().await.succeeds().says("sent POST /posted").never_says("call again");
    agent.open(&form).await;
    let enter = json!({ "target": TITLE, "text": "Three", "submit": true });
    let fourth = agent.call("browser_type", enter.clone()).await.is("refused").question();
    world.cli(&["approve", &fourth, "--deny"]).await.exits(0);
    agent.call("browser_type", enter).await.is("refused").has_code("denied");
    assert_eq!((site.posts().len(), site.published("Three")), (1, 1));

    world.cli(&["open", &form, "--approve", "writes"]).await.exits(0);
    world.cli(&["click", PUBLISH, "--approve", "writes"]).await.exits(5);
    let before_restart = world.next_question().await;
    world.kill_host().await;
    assert_ne!(agent.start_over(&form, "Four").await.question(), before_restart);
    world.cli(&["approve", &before_restart]).await.exits(3);
}

#[tokio::test]
async fn the_level_and_the_origin_say_what_is_asked() {
    let (site, world) = (Site::serve(&[("/", TOOLS)]).await, World::new());
    world.write(".surefoot/config.toml", format!("approve = ['consequential', '{}=writes']", site.other_url("")));
    let agent = world.agent().await;
    let call = async |name: &str, item: &str| {
        agent.call("page_tool", json!({ "name": name, "input": { "item": item } })).await
    };
    agent.open(&site.url("/")).await;
    call("peek", "a").await.succeeds();
    let asked = call("order", "tea").await.question();
    world.cli(&["approve"]).await.says(r#"item: "tea""#);
    world.cli(&["approve", &asked]).await.exits(0);
    call("order", "tea").await.succeeds();
    call("order", "tea").await.question();

    // What a page claims of its tool widens nothing.
    agent.open(&site.other_url("/")).await;
    call("peek", "b").await.question();
    assert_eq!(site.posts().iter().map(|post| post.body.as_str()).collect::<Vec<_>>(), ["a", "tea"]);

    world.write(world.home.join("config.toml"), "approve = 'writes'");
    world.write(".surefoot/config.toml", "approve = ['example.com=off']");
    world.cli(&["approve"]).await.exits(2).says("stricter than the user's");
    world.write(".surefoot/config.toml", "");
    world.cli(&["approve", "--approve", "always"]).await.exits(2).says("writes, consequential or off");
}

#[tokio::test]
async fn a_programs_commit_waits_and_its_dialog_is_not_asked_about_again() {
    let page = r#"<button onclick="confirm('Sure?') && fetch('/api/wipe', { method: 'POST' })">Wipe</button>
        <button onclick="fetch('/api/note', { method: 'POST' })">Note</button>"#;
    let (site, world) = (Site::serve(&[("/", page)]).await, World::new().with("SUREFOOT_APPROVE", "writes"));
    let steps = "steps:\n  - navigate: /\n  - click: button \"Wipe\"\n    commit: true\n  - handle_dialog: { accept: true }\n  - click: button \"Note\"";
    world.write(".surefoot/programs/wipe.yaml", format!("surefoot: 1\norigins: [{}]\n{steps}", site.url("")));
    world.cli(&["program", "enable", "wipe"]).await.exits(0);
    world.cli(&["run", "wipe", "--dry-run"]).await.exits(0);
    world.cli(&["run", "wipe"]).await.exits(5).says(r#"next: click button "Wipe""#);
    assert!(site.posts().is_empty());
    world.cli(&["approve", &world.next_question().await]).await.exits(5).says("held: POST /api/note");
    assert_eq!(site.posts().len(), 1);
    world.cli(&["approve", &world.next_question().await]).await.exits(0).says("succeeded");
    assert_eq!((site.posts_to("/api/wipe").len(), site.posts_to("/api/note").len()), (1, 1));
}

#[tokio::test]
async fn a_question_shows_and_binds_all_that_a_form_sends() {
    let page = r#"<form id="pay" method="post" action="/paid" toolname="pay" tooldescription="Pays" toolautosubmit
            onsubmit="if (this.ask) this.sum.value = prompt('How much?')">
          <input name="sum" aria-label="Sum"><span role="switch" aria-checked="true" aria-label="Public">On</span>
          <details><input name="copy" aria-label="Copy" value="auditor"></details><button>Pay</button></form>
        <input id="to" form="pay" name="to" aria-label="To" value="landlord">"#;
    let (site, world) = (Site::serve(&[("/", page)]).await, World::new());
    let agent = world.agent_with(WRITES).await;
    agent.open(&site.url("/")).await;
    let pay = async || agent.call("page_tool", json!({ "name": "pay", "input": { "sum": "5" } })).await;
    let asked = pay().await.question();
    world.cli(&["approve"]).await.says(r#"sum: "5""#).says("landlord").says("auditor").says("Public");
    world.cli(&["approve", &asked]).await.exits(0);
    site.ask("to.value = 'stranger'").await;
    assert_ne!(pay().await.question(), asked);

    site.ask("document.forms.pay.ask = true").await;
    world.cli(&["approve", &agent.click(r#"button "Pay""#).await.question()]).await.exits(0);
    agent.click(r#"button "Pay""#).await.says("How much?");
    let held = agent.call("browser_handle_dialog", json!({ "accept": true, "promptText": "9999" })).await.question();
    world.cli(&["approve"]).await.says(r#"sum: "9999""#);
    let look = agent.send("browser_snapshot", json!({})).await;
    world.cli(&["approve", &held, "--deny"]).await.exits(0);
    look.answer().await.succeeds().says(&format!("denied {held}"));
    assert!(site.posts().is_empty());
}
