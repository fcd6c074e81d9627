//! From a task to a program, and from a changed page to a changed program.

use axum::http::header;
use serde_json::json;

use super::{FORM, PUBLISH, Press};
use crate::support::{Site, World};

const LOGIN: &str = r#"<form method="post" action="/session"><label>User <input name="user"></label>
    <label>Password <input type="password" name="password"></label><button>Sign in</button></form>"#;

/// The rows come in the order given, and only those that match the search.
fn orders(site: &Site, customers: [&'static str; 3]) {
    site.handle("/orders", move |request| {
        let row = |customer: &&str| {
            format!(r#"<tr><td>2 min ago<td>{customer}<td><button onclick="ship('{customer}')">Ship</button>"#)
        };
        let is_found = |customer: &&&str| request.query.get("q").is_none_or(|part| customer.contains(part));
        let rows: String = customers.iter().filter(is_found).map(row).collect();
        std::future::ready(request.page(&format!(
            r#"<a href="/help">Help</a><form><input name="q" aria-label="Customer"></form><table>{rows}</table>
            <label>Carrier <select id="by"><option>Post<option>Courier</select></label><p id="out"></p>
            <script>const ship = (to) => fetch('/api/ship', {{ method: 'POST', body: `${{to}} by ${{by.value}}` }})
                .then(() => out.textContent = `Shipped to ${{to}}`)</script>"#
        )))
    });
}

#[tokio::test]
async fn a_task_becomes_a_program_that_works_for_other_input() {
    let site = Site::serve(&[("/login", LOGIN), ("/help", "<h1>Help</h1>"), ("/api/ship", "")]).await;
    site.handle("/session", async |_| ([(header::SET_COOKIE, "session=1")], axum::response::Redirect::to("/orders")));
    orders(&site, ["Ana", "Bo Li", "Bo"]);
    let world = World::new();
    let agent = world.agent().await;
    let task = async |arguments| agent.call("task", arguments).await;
    task(json!({ "action": "begin", "goal": "Ship the order of Ana", "success": "shows('Shipped to Ana')" }))
        .await
        .succeeds();
    agent.open(&site.url("/help")).await;
    let login = agent.open(&site.url("/login")).await;
    let fields = json!([{ "target": login.ref_of("User"), "value": "clerk" }, { "target": login.ref_of("Password"), "value": "correct-horse" }]);
    agent.call("browser_fill_form", json!({ "fields": fields })).await.succeeds();
    let list = agent.click(&login.ref_of("Sign in")).await.succeeds();
    agent.click(&list.ref_of("Help")).await.succeeds();
    agent.call("browser_navigate_back", json!({})).await.succeeds();
    agent.click(r#"button "No such""#).await.is("refused");
    let search = json!({ "target": agent.ref_of("textbox").await, "text": "Ana", "submit": true });
    agent.call("browser_type", search).await.succeeds();
    agent.call("browser_select_option", json!({ "target": "#by", "values": ["Courier"] })).await.succeeds();
    task(json!({ "action": "finish", "save": "ship" })).await.is("failed");
    agent.click(&agent.ref_of("Ship").await).await.succeeds();
    task(json!({ "action": "finish", "save": "../ship" })).await.is("refused");
    task(json!({ "action": "finish", "save": "ship" }))
        .await
        .is("verified")
        .says("program enable ship")
        .never_says("correct-horse");

    let draft = std::fs::read_to_string(world.workspace.join(".surefoot/programs/ship.yaml")).unwrap();
    assert_eq!(draft.replace(&site.url(""), "SITE"), include_str!("ship.yaml").replace("\r\n", "\n"));
    let input = json!({ "user": "clerk", "customer": "Bo", "carrier": "Post" });
    agent.start_run("ship", input.clone()).await.has_code("not_enabled");
    world.cli(&["program", "enable", "ship"]).await.exits(0);
    world.set_secret("SHIP_PASSWORD", "battery-staple", &site).await;
    agent.start_run("ship", input).await.is("verified").never_says("battery-staple");
    assert_eq!(site.posts_to("/session")[1].body, "user=clerk&password=battery-staple");

    // Input that reads as a secret's name is only text.
    let sly = json!({ "user": "SHIP_PASSWORD", "customer": "Bo", "carrier": "Post" });
    world.run("ship", sly, &["--dry-run"]).await.exits(0);
    assert_eq!(site.posts_to("/session")[2].body, "user=SHIP_PASSWORD&password=battery-staple");
    let shipped: Vec<String> = site.posts_to("/api/ship").into_iter().map(|post| post.body).collect();
    assert_eq!(shipped, ["Ana by Courier", "Bo by Post"]);
}

#[tokio::test]
async fn a_renamed_control_stops_the_run_and_an_agent_repairs_it() {
    let (world, press) = (World::new().with("SUREFOOT_TIMEOUT_ACTION", "800"), Press::open().await);
    let (site, agent) = (&press.site, world.agent().await);
    world
        .install("publish", site, &format!("{PUBLISH}  - navigate: /\nsuccess: get('/posts').contains(input.title)\n"))
        .await;
    let run = async |title: &str| world.run("publish", json!({ "title": title }), &["--key", title]).await;
    let click =
        async |target: &str, task: &str| agent.call("browser_click", json!({ "target": target, "task": task })).await;

    site.page(
        "/new",
        &format!("<style>button {{ position: fixed; right: 0 }}</style><button>Delete</button><main>{FORM}</main>"),
    );
    run("Moved").await.exits(0);

    site.page("/new", &FORM.replace(">Publish<", ">Release<"));
    let stopped = run("Renamed").await.exits(1).says("drift").says("step 3").says("Release").has_status("failed");
    assert_eq!(press.sent("Renamed"), 0);
    click(r#"button "Release""#, &stopped).await.succeeds();
    agent.on_run("resume", &stopped).await.is("verified").says("program enable publish --proposed");
    run("Renamed").await.exits(0);

    // Until a person has taken the change, nothing is guessed. What is committed by hand counts for the key.
    let stopped = run("Abandoned").await.exits(1).has_status("failed");
    click(r#"button "Release""#, &stopped).await.succeeds();
    agent.call("task", json!({ "action": "stop", "task": stopped })).await.succeeds();
    let enabled = world.cli(&["program", "enable", "publish", "--proposed"]).await.exits(0);
    enabled.says("-  - click: button \"Publish\"\n+  - click: { target: button \"Release\" }\n     commit: true");
    run("Abandoned").await.exits(1).says("It had committed");
    run("Repaired").await.exits(0);

    // An agent that does more than the one step has to finish by hand.
    site.page("/new", &FORM.replace(">Publish<", ">Release<").replace("Title", "Headline"));
    let stopped = run("Ahead").await.exits(1).says("step 2").has_status("failed");
    agent
        .call("browser_type", json!({ "target": r#"textbox "Headline""#, "text": "Ahead", "task": stopped }))
        .await
        .succeeds();
    agent.call("task", json!({ "action": "finish" })).await.is("failed");
    click(r#"button "Release""#, &stopped).await.succeeds();
    agent.on_run("resume", &stopped).await.is("refused").says("twice");
    agent.open(&site.url("/")).await;
    agent.call("task", json!({ "action": "finish" })).await.is("verified");
    world
        .cli(&["program", "enable", "publish", "--proposed"])
        .await
        .says(r#"+  - type: { target: textbox "Headline", text: "${{ input.title }}" }"#);
    run("Last").await.exits(0);
    for title in ["Moved", "Renamed", "Abandoned", "Repaired", "Ahead", "Last"] {
        assert_eq!(press.sent(title), 1, "{title}");
    }
}
