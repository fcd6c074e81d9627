//! A draft replays as it was saved, on pages that say little about their controls.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect};
use serde_json::{Value, json};

use crate::support::{Agent, Site, World};

async fn begin(agent: &Agent, success: &str) {
    agent.call("task", json!({ "action": "begin", "goal": "Do the job", "success": success })).await.succeeds();
}

async fn save_and_run(world: &World, agent: &Agent, input: Value) {
    agent.call("task", json!({ "action": "finish", "save": "job" })).await.is("verified").never_says("will stop");
    println!("{}", world.cli(&["program", "enable", "job", "--json"]).await.exits(0).json()["text"]);
    agent.start_run("job", input).await.is("verified");
}

fn bodies(site: &Site, path: &str) -> Vec<String> {
    site.posts_to(path).into_iter().map(|post| post.body).collect()
}

const UNLABELLED: &str = r#"<style>.on { font-weight: bold }</style>
    <div class=field><label>Town</label><div><input class=plain></div><small>Where it goes</small></div>
    <div class=field><label>Street</label><div><input class=plain></div></div>
    <div><div role=combobox tabindex=0 aria-controls=sizes onclick="sizes.hidden = false"><b>Size</b>
      <div id=sizes role=listbox hidden onclick="size = event.target.textContent; hidden = true; event.stopPropagation()"><p role=option>Large</div></div>
    <div role=combobox tabindex=0><b>Colour</b></div></div>
    <button id=wrap onclick="this.className = 'on'">Gift wrap</button>
    <button onclick="send()">Send</button><p id=out></p>
    <script>let size;
      const send = () => fetch('/api/send', { method: 'POST', body: [...[...document.querySelectorAll('input')].map(each => each.value), size, wrap.className] })
        .then(() => out.textContent = 'Sent')</script>"#;

#[tokio::test]
async fn fields_without_labels_and_clicks_that_change_only_a_class_are_replayed() {
    let (site, world) = (Site::serve(&[("/", UNLABELLED)]).await, World::new());
    let agent = world.agent().await;
    begin(&agent, "shows('Sent')").await;
    let page = agent.open(&site.url("/")).await;
    for (field, text) in crate::support::refs_in(&page.text, "textbox").iter().zip(["Oslo", "Storgata"]) {
        agent.type_into(field, text).await.succeeds();
    }
    let choice = json!({ "target": page.ref_of("Size"), "values": ["Huge"] });
    agent.call("browser_select_option", choice).await.has_code("no_option");
    agent.click(r#"option "Large""#).await.succeeds();
    agent.click(&page.ref_of("Gift wrap")).await.says("[selected]");
    agent.click(&page.ref_of("Send")).await.succeeds();
    save_and_run(&world, &agent, json!({ "town": "Bergen", "street": "Bryggen", "size": "Large" })).await;
    assert_eq!(bodies(&site, "/api/send"), ["Oslo,Storgata,Large,on", "Bergen,Bryggen,Large,on"]);
}

const SIGN_UP: &str = r#"<form method=post><input name=name aria-label=Name value="NAME">
    <label><input type=checkbox name=agreed>I agree</label><button>Join</button></form>"#;

#[tokio::test]
async fn a_form_put_right_by_a_tick_is_sent_once_and_the_new_record_is_found() {
    let (site, world) = (Site::serve(&[]).await, World::new());
    site.handle("/join", async |request| {
        let name = request.body.trim_start_matches("name=").split('&').next().unwrap();
        match request.body.contains("agreed") {
            true => Redirect::to(&format!("/members?new={name}")).into_response(),
            false => request.page(&SIGN_UP.replace("NAME", name)).into_response(),
        }
    });
    site.handle("/members", async |request| {
        let row = |name: &str| {
            format!("<tr><td>{name}<td><button class=edit></button><button class=star onclick=\"star('{name}')\"></button>")
        };
        let new = &request.query["new"];
        request.page(&format!(
            "<style>button {{ padding: 9px }}</style><h1 onclick='list.hidden = false'>Welcome {new}</h1>
            <table id=list hidden>{}{}</table><p id=out></p>
            <script>const star = body => fetch('/api/star', {{ method: 'POST', body }}).then(() => out.textContent = 'Starred')</script>",
            row(new),
            row("Founder"),
        ))
    });
    let agent = world.agent().await;
    begin(&agent, "shows('Starred')").await;
    agent.open(&site.url("/join")).await;
    agent.type_into(r#"textbox "Name""#, "Ana").await.succeeds();
    for target in [r#"button "Join""#, r#"checkbox "I agree""#, r#"button "Join""#, r#"heading "Welcome Ana""#] {
        agent.click(target).await.succeeds();
    }
    agent.click(&crate::support::refs_in(&agent.snapshot().await.text, r#"button "star""#)[0]).await.succeeds();
    save_and_run(&world, &agent, json!({ "name": "Bruno" })).await;
    assert_eq!(bodies(&site, "/join"), ["name=Ana", "name=Ana&agreed=on", "name=Bruno&agreed=on"]);
    assert_eq!(bodies(&site, "/api/star"), ["Ana", "Bruno"]);
}

#[tokio::test]
async fn a_recorded_date_field_takes_a_files_dates() {
    let form = "<form method=post action=/book><input type=date name=day aria-label=Day><button>Book</button></form>";
    let (site, world) = (Site::serve(&[("/", form), ("/book", "Booked")]).await, World::new());
    let agent = world.agent().await;
    begin(&agent, "shows('Booked')").await;
    agent.open(&site.url("/")).await;
    agent.type_into("[name=day]", "2027-03-09").await.succeeds();
    agent.click(r#"button "Book""#).await.succeeds();
    save_and_run(&world, &agent, json!({ "day": "2027-03-10" })).await;
    world.write("days.csv", "Day\n17.03.2027\n");
    world.cli(&["run", "job", "--each", "days.csv"]).await.exits(0);
    assert_eq!(bodies(&site, "/book"), ["day=2027-03-09", "day=2027-03-10", "day=2027-03-17"]);
    assert_eq!(world.cli(&["runs", "status", "r3", "--json"]).await.exits(0).json()["status"], "succeeded");
}

const NEW_REPOSITORY: &str = r#"<form method=post action=/create><input name=name aria-label=Name>
    <label><input type=checkbox name=private>Private</label><label><input type=checkbox name=wiki checked>Wiki</label>
    <button>Create</button></form>"#;

#[tokio::test]
async fn a_box_ends_as_it_was_recorded_and_a_finished_runs_page_holds_up_no_other() {
    let created = "Created<button onclick='onbeforeunload = event => event.preventDefault()'>Edit</button>";
    let (site, world) = (Site::serve(&[("/", NEW_REPOSITORY), ("/create", created)]).await, World::new());
    let agent = world.agent().await;
    begin(&agent, "shows('Created')").await;
    agent.open(&site.url("/")).await;
    agent.type_into(r#"textbox "Name""#, "alpha").await.succeeds();
    for target in [r#"checkbox "Private""#, r#"checkbox "Wiki""#, r#"button "Create""#, r#"button "Edit""#] {
        agent.click(target).await.succeeds();
    }
    save_and_run(&world, &agent, json!({ "name": "beta" })).await;
    site.page("/", &NEW_REPOSITORY.replace(" checked", "").replace("name=private", "name=private checked"));
    agent.start_run("job", json!({ "name": "gamma" })).await.is("verified");
    assert_eq!(bodies(&site, "/create"), ["alpha", "beta", "gamma"].map(|name| format!("name={name}&private=on")));

    let refusal = "<p role=alert>That name is taken</p><input aria-label=Name aria-invalid=true>";
    site.page("/create", refusal);
    let failed = world.run("job", json!({ "name": "beta" }), &["--timeout-action", "500"]).await.exits(1);
    failed.says("The page says").says("That name is taken");
}

#[tokio::test]
async fn a_page_that_a_run_did_not_leave_still_asks_whoever_leaves_it_next() {
    let editor = "<button onclick='onbeforeunload = event => event.preventDefault()'>Edit</button>";
    let (site, world) = (Site::serve(&[("/", editor), ("/away", "Elsewhere")]).await, World::new());
    site.handle("/nothing", |_| std::future::ready(StatusCode::NO_CONTENT));
    world.install("edit", &site, "\nsteps:\n  - navigate: /\n  - click: button \"Edit\"\n").await;
    world.install("stay", &site, "\nsteps:\n  - navigate: /nothing\n").await;
    world.run("edit", json!({}), &[]).await.exits(0);
    world.run("stay", json!({}), &[]).await.exits(1).says("sent no page");

    let agent = world.agent().await;
    agent.call("browser_tabs", json!({ "action": "select", "index": 0 })).await.succeeds().says("Edit");
    agent.open(&site.url("/away")).await.says("beforeunload");
}

#[tokio::test]
async fn a_run_that_lacks_a_secret_does_not_begin() {
    let (site, world) = (Site::serve(&[("/", NEW_REPOSITORY)]).await, World::new());
    let steps = r#"
steps:
  - navigate: /
  - type: { target: textbox "Name", text: <secret>UNUSED</secret> }
    if: "false"
  - click: button "Create"
  - type: { target: textbox "Token", text: <secret>TOKEN</secret> }
"#;
    world.install("job", &site, steps).await;
    world.run("job", json!({}), &[]).await.exits(1).says("step 4").says("surefoot secret set TOKEN");
    assert!(site.posts().is_empty());
}
