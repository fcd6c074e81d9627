//! A draft has what was meant, and replays on a site that has moved on.

use axum::http::header;
use serde_json::{Value, json};

use crate::support::{Agent, Answer, Site, World};

const FORM: &str = r#"<label>Add title <input id="t"></label><label>Amount (EUR) <input type="number" id="n"></label>
    <fieldset><legend>Categories</legend><label><input type="checkbox" value="News">News</label>
        <label><input type="checkbox" value="Events">Events</label></fieldset>
    <label><input type="checkbox" name="notify" value="Notify" NOTIFY>Notify everyone</label>
    <p role="status" id="out"></p><button onclick="save()">Save</button>
    <script>const ticked = () => [...document.querySelectorAll(':checked')].map((box) => box.value);
    const save = () => fetch('/api/save', { method: 'POST', body: [t.value, n.value, ...ticked()].join() })
        .then(() => out.textContent = `Entry ${Date.now() % 1000} was saved`)</script>"#;

const WELCOME: &str = r#"<dialog id="d" aria-label="Welcome"><button onclick="fetch('/api/me', { method: 'POST' }); d.close()">Got it</button></dialog>"#;

impl Agent {
    async fn begin(&self, success: &str) {
        self.call("task", json!({ "action": "begin", "goal": "File an entry", "success": success })).await.succeeds();
    }

    async fn save(&self, more: Value) -> Answer {
        let mut arguments = json!({ "action": "finish", "save": "job" });
        arguments.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap());
        self.call("task", arguments).await
    }
}

fn saved(site: &Site) -> Vec<String> {
    site.posts_to("/api/save").into_iter().map(|post| post.body).collect()
}

fn panel(is_open: bool, inside: &str) -> String {
    let hidden = if is_open { "" } else { "hidden" };
    format!(
        r#"<button aria-expanded="{is_open}" aria-controls="p" onclick="ariaExpanded = !(p.hidden = !p.hidden)">Details</button>
        <div id="p" {hidden}>{inside}</div>"#
    )
}

#[tokio::test]
async fn a_draft_sets_states_and_meets_what_shows_only_sometimes() {
    let first = format!("{}{WELCOME}<script>d.showModal()</script>", panel(true, FORM));
    let site = Site::serve(&[("/", &first), ("/api/save", ""), ("/api/me", "")]).await;
    let world = World::new().with("SUREFOOT_TIMEOUT_ACTION", "1500");
    let agent = world.agent().await;
    agent.begin("shows('Published')").await;
    agent.open(&site.url("/")).await;
    agent.click("text=Got it").await.succeeds();
    agent.type_into(r#"textbox "Add title""#, "Spring fair").await.succeeds();
    agent.type_into("#n", "12").await.succeeds();
    agent.click(r#"checkbox "News""#).await.succeeds();
    agent.click(r#"button "Save""#).await.succeeds();
    agent.call("browser_read", json!({ "target": agent.ref_of("status").await })).await.succeeds();

    // The guess at success was wrong.
    agent.save(json!({})).await.is("failed").says("shows('was saved')");
    agent.save(json!({ "success": "shows('Published')" })).await.is("refused");
    let draft = agent.save(json!({ "success": "shows('was saved')" })).await;
    let draft = draft.is("failed").says("does not depend on the input").says("a replay reached the commit");
    assert_eq!(draft.receipt["evidence"]["input"], json!({ "title": "Spring fair", "amount": 12, "category": "News" }));
    world.cli(&["program", "enable", "job"]).await.exits(0);

    let changed = panel(false, &FORM.replace("NOTIFY", "checked"));
    site.page("/", &changed);
    let ran = world.run("job", json!({ "title": "Gala", "amount": "7.5", "category": "Events" }), &[]).await.exits(0);
    assert!(ran.json()["result"]["status"].as_str().unwrap().ends_with("was saved"));
    site.page("/", &format!("{changed}{WELCOME}<script>n.oninput = () => d.showModal()</script>"));
    world.run("job", json!({ "title": "Late", "amount": 1 }), &[]).await.exits(0);
    assert_eq!(saved(&site), ["Spring fair,12,News", "Gala,7.5,Events", "Late,1,News"]);
}

const OFFICE: &str = r#"<div id="who" hidden><label>User name <input id="u"></label><button onclick="who.hidden = true; pw.hidden = false">Next</button></div>
    <div id="pw" hidden><label>Password <input type="password" id="w"></label><button onclick="call('login', w.value).then(enter)">OK</button></div>
    <div id="app" hidden><span style="cursor: pointer" onclick="localStorage.menu = (menu.hidden = !menu.hidden) ? '' : 'open'">Parties</span>
        <div id="menu" hidden><button onclick="call('party.defaults').then(() => entry.hidden = false)">New</button></div>
        <div id="entry" hidden><label>Name <input id="nm"></label><label>Code <input maxlength="3" id="c"></label>
        <button onclick="call('party.create', nm.value + c.value).then(() => out.textContent = 'Stored ' + nm.value)">Save</button><p id="out"></p></div></div>
    <script>const call = (method, ...params) => fetch('/rpc', { method: 'POST', body: JSON.stringify({ id: 1, method, params }) });
    const enter = () => { pw.hidden = true; app.hidden = false; menu.hidden = !localStorage.menu };
    fetch('/session').then((answer) => answer.text()).then((cookie) => cookie ? enter() : who.hidden = false)</script>"#;

#[tokio::test]
async fn a_draft_signs_in_only_when_asked_to_and_outlives_its_host() {
    let site = Site::serve(&[("/", OFFICE)]).await;
    site.handle("/rpc", async |_| ([(header::SET_COOKIE, "in=1; Max-Age=9999")], r#"{"id":1,"result":[]}"#));
    site.handle("/session", async |request| request.headers.get(header::COOKIE).map_or("", |_| "yes"));
    let world = World::new();
    world.set_secret("OFFICE", "correct-horse", &site).await;
    let agent = world.agent().await;
    agent.begin("shows('Stored Ana')").await;
    agent.open(&site.url("/")).await;
    let calls = json!([
        { "type": ["#u", "clerk"] }, { "click": "text=Next" }, { "type": ["#w", "OFFICE"] }, { "click": "text=OK" },
        { "click": "text=Parties" }, { "click": "text=New" }
    ]);
    agent.call("batch", json!({ "calls": calls })).await.succeeds();
    let fields = json!([{ "target": "#nm", "value": "Ana" }, { "target": "#c", "value": "toolong" }]);
    agent.call("browser_fill_form", json!({ "fields": fields })).await.is("failed");
    agent.type_into("#c", "-A1").await.succeeds();
    agent.click("text=Save").await.succeeds();
    world.cli(&["host", "stop"]).await.exits(0);

    agent.open(&site.url("/")).await;
    agent.save(json!({})).await.is("verified").says("POST /rpc party.defaults").says("a replay reached the commit");
    world.cli(&["program", "enable", "job"]).await.exits(0);
    world.run("job", json!({ "name": "Bo", "code": "-B2" }), &[]).await.exits(0);
    world.run("job", json!({ "name": "Cy", "code": "-C3" }), &["--profile", "fresh"]).await.exits(0);
    let calls: Vec<Value> = site.posts_to("/rpc").iter().map(|post| post.json()).collect();
    let of = |method: &str| {
        calls.iter().filter(|call| call["method"] == method).map(|call| call["params"][0].clone()).collect::<Vec<_>>()
    };
    assert_eq!(of("party.create"), ["Ana-A1", "Bo-B2", "Cy-C3"]);
    assert_eq!(of("login"), ["correct-horse"; 2]);
}

#[tokio::test]
async fn saving_says_what_would_break() {
    let site = Site::serve(&[("/", FORM), ("/api/save", "")]).await;
    let world = World::new().with("SUREFOOT_TIMEOUT_ACTION", "500");
    let agent = world.agent().await;
    agent.open(&site.url("/")).await;
    agent.type_into("#t", "Typed before").await.succeeds();
    agent.begin("shows('was saved')").await;
    agent.click("text=Save").await.succeeds();
    site.page("/", &FORM.replace("Add title", "Headline"));
    agent
        .save(json!({}))
        .await
        .is("verified")
        .says("broke, and committed nothing")
        .says(r#"nothing matches textbox "Add title""#);
    assert_eq!(saved(&site), ["Typed before,"]);
}

#[tokio::test]
async fn cancelling_a_panel_that_came_unasked_is_no_commit() {
    let panel = r#"<div id="w"><h2>Set up modules</h2>
        <button onclick="fetch('/api/wizard/delete', { method: 'POST' }); w.remove()">Cancel</button></div>"#;
    let site = Site::serve(&[("/", &format!("{panel}{FORM}")), ("/api/save", "")]).await;
    let world = World::new();
    let agent = world.agent().await;
    agent.begin("shows('was saved')").await;
    agent.open(&site.url("/")).await;
    let calls = json!([{ "click": "text=Cancel" }, { "fill_form": [[{ "target": "input#t", "value": "Fair" }]] }, { "click": "text=Save" }]);
    agent.call("batch", json!({ "calls": calls })).await.succeeds();
    agent.save(json!({})).await.says("a replay reached the commit").never_says("Steps");
    world.cli(&["program", "enable", "job"]).await.exits(0).says(r#"if_shown: heading "Set up modules""#);
    site.page("/", FORM);
    world.run("job", json!({ "title": "Gala" }), &[]).await.exits(0);
    assert_eq!(saved(&site), ["Fair,", "Gala,"]);
}
