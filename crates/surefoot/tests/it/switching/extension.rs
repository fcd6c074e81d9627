//! The user's everyday browser, through our extension.

use axum::http::header;
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;

use super::person::Person;
use crate::support::{Agent, Answer, Site, World, until, within};

const EXTENSION: &[&str] = &["--extension"];

const SHOP: &str = r#"<title>Shop</title><a href="/bill">Bill</a><a href="/note" target="_blank">Note</a>
    <label>Scan <input type="file" onchange="fetch('/api/scan', { method: 'POST', body: files[0] })"></label>
    <iframe src="FRAME"></iframe>
    <script>document.modelContext.registerTool({ name: 'order', description: 'Orders it',
        execute: () => fetch('/api/order', { method: 'POST' }).then(() => 'Ordered') })</script>"#;
const PAY: &str = r#"<title>Pay</title><button onclick="fetch('/api/pay', { method: 'POST' })">Pay</button>"#;

const LIKE: &str = r#"<button onclick="fetch('/api/like', { method: 'POST', body: location.pathname }).catch(() => fetch('/failed'))">Like</button>"#;

async fn tabs(agent: &Agent) -> Answer {
    agent.call("browser_tabs", json!({ "action": "list" })).await
}

async fn select_first_tab(agent: &Agent) {
    agent.call("browser_tabs", json!({ "action": "select", "index": 0 })).await.succeeds();
}

#[tokio::test]
async fn the_agent_works_in_tabs_of_its_own_and_sees_another_only_while_it_is_shared() {
    let world = World::new();
    let site = Site::serve(&[("/pay", PAY), ("/note", "<title>Note</title>"), ("/mail", "<h1>Private</h1>")]).await;
    site.page("/shop", &SHOP.replace("FRAME", &site.other_url("/pay")));
    site.handle("/bill", async |_| ([(header::CONTENT_DISPOSITION, "attachment; filename=bill.txt")], "12.50"));
    let agent = world.agent_with(EXTENSION).await;
    tabs(&agent).await.has_code("no_browser").says("surefoot extension");
    let person = Person::paired(&world, "home", &[]).await;
    person.browser.open(&site.url("/mail")).await;
    tabs(&agent).await.succeeds().never_says("/mail");
    agent.snapshot().await.has_code("no_tab").says("share");

    person.chooses("Share this tab").await;
    person.reads("can see 1 tab").await;
    assert_eq!(agent.snapshot().await.says("Private").receipt["profile"], "extension:home");
    person.chooses("Stop sharing this tab").await;
    person.reads("can see 0 tabs").await;
    until("the tab to be gone", async || !tabs(&agent).await.text.contains("/mail")).await;
    agent.snapshot().await.never_says("Private");

    agent.open(&site.url("/shop")).await.succeeds();
    agent.call("browser_start_video", json!({ "filename": "pay.mp4" })).await.succeeds();
    agent.click(r#"button "Pay""#).await.says("POST").says("/api/pay");
    agent.call("browser_stop_video", json!({})).await.succeeds().says("(pay.mp4)");
    agent.call("page_tool", json!({ "name": "order" })).await.succeeds().says("Ordered");
    world.write("scan.txt", "A receipt");
    agent.call("browser_file_upload", json!({ "target": "input", "paths": ["scan.txt"] })).await.succeeds();
    assert_eq!(site.wait_for_post("/api/scan").await.body, "A receipt");
    agent.click(r#"link "Bill""#).await.says(".surefoot/output/bill.txt");
    for copy in [world.workspace.join(".surefoot/output"), person.browser.folder.join("Downloads")] {
        assert_eq!(std::fs::read_to_string(copy.join("bill.txt")).unwrap(), "12.50");
    }
    agent.click(r#"link "Note""#).await.succeeds();
    tabs(&agent).await.says("/note");
    let layout = "chrome.tabs.query({}).then(all => all.filter(tab => tab.active || tab.groupId > 0)
        .map(tab => new URL(tab.url).pathname + (tab.groupId > 0 ? ' in group' : '')).sort().join())";
    let wanted = "/mail,/note in group,/shop in group";
    until("the person's tab to be in front", async || person.in_menu(layout).await == wanted).await;

    let isolated = json!({ "action": "new", "url": site.url("/note"), "isolatedContext": "guest" });
    agent.call("browser_tabs", isolated).await.has_code("not_allowed").says("cannot make an isolated context");
    person.chooses("Disconnect").await;
    person.reads("No agent can use").await;
    agent.call("browser_navigate", json!({ "url": site.url("/shop") })).await.is("refused").says("disconnected");
    person.chooses("Allow agents again").await;
    person.reads("An agent is connected").await;
    agent.open(&site.url("/shop")).await.succeeds();
    assert_eq!(site.posts().len(), 3);
}

#[tokio::test]
async fn either_side_may_restart_and_nothing_is_sent_twice_or_unapproved() {
    let world = World::new();
    let site = Site::serve(&[("/pay", PAY)]).await;
    let person = Person::paired(&world, "home", &[]).await;
    let agent = world.agent_with(EXTENSION).await;
    agent.open(&site.url("/pay")).await.succeeds();
    let gate = site.gate("/api/pay");
    let click = agent.send("browser_click", json!({ "target": "button" })).await;
    gate.reached().await;
    person.restart_worker().await;
    click.answer().await.is("uncertain").says("connection to the extension ended");
    gate.release();
    select_first_tab(&agent).await;
    agent.click("button").await.is("refused").says("resend");
    agent.close().await;

    let agent = world.agent_with(&["--extension", "--approve", "writes"]).await;
    let open_post = async |number: usize| {
        site.page(&format!("/post/{number}"), &LIKE.replace(">Like<", &format!(">Like post {number}<")));
        agent.open(&site.url(&format!("/post/{number}"))).await.succeeds();
    };
    for (count, is_host) in [(1, false), (2, true)] {
        open_post(count).await;
        agent.click("button").await.says("kept back POST /api/like");
        if is_host {
            world.kill_host().await
        } else {
            person.restart_worker().await
        }
        let failures = || site.requests().iter().filter(|request| request.path == "/failed").count();
        until("the held write to fail", async || failures() == count).await;
        tabs(&agent).await.succeeds();
    }
    assert!(site.posts_to("/api/like").is_empty());
    open_post(3).await;
    let held = agent.click("button").await;
    world.cli(&["approve", &held.question()]).await.exits(0).says("sent POST /api/like: 200");
    assert_eq!((site.posts_to("/api/pay").len(), site.posts_to("/api/like").len()), (1, 1));
}

#[tokio::test]
async fn another_extensions_frame_is_named_as_the_cause() {
    let world = World::new();
    let manifest = json!({
        "manifest_version": 3, "name": "Passwords", "version": "1",
        "content_scripts": [{ "matches": ["<all_urls>"], "js": ["offer.js"] }],
        "web_accessible_resources": [{ "resources": ["offer.html"], "matches": ["<all_urls>"] }],
    });
    let other = world.outside().join("passwords");
    world.write(other.join("manifest.json"), manifest.to_string());
    world.write(other.join("offer.html"), "Save this password?");
    let offer = "addEventListener('offer', () => document.body.append(
        Object.assign(document.createElement('iframe'), { src: chrome.runtime.getURL('offer.html') })))";
    world.write(other.join("offer.js"), offer);
    let site = Site::serve(&[("/pay", PAY)]).await;
    let _person = Person::paired(&world, "home", &[other.to_str().unwrap()]).await;
    let agent = world.agent_with(EXTENSION).await;
    agent.open(&site.url("/pay")).await.succeeds();
    let gate = site.gate("/api/pay");
    let click = agent.send("browser_click", json!({ "target": "button" })).await;
    gate.reached().await;
    site.ask("dispatchEvent(new Event('offer'))").await;
    click.answer().await.is("uncertain").says("password manager");
    gate.release();

    site.ask("document.querySelector('iframe').remove()").await;
    let select = json!({ "action": "select", "index": 0 });
    until("the tab", async || agent.call("browser_tabs", select.clone()).await.text.contains("button")).await;
    agent.click("button").await.is("refused").says("resend");
    assert_eq!(site.posts_to("/api/pay").len(), 1);
    agent.close().await;

    // The browser sends what was paused, and nothing can stop that.
    site.page("/like", LIKE);
    let agent = world.agent_with(&["--extension", "--approve", "writes"]).await;
    agent.open(&site.url("/like")).await;
    let held = agent.click("button").await.says("kept back POST /api/like");
    site.ask("dispatchEvent(new Event('offer'))").await;
    site.wait_for_post("/api/like").await;
    let status = async || agent.call("run", json!({ "action": "status", "id": held.id() })).await;
    until("the receipt to say so", async || status().await.text.contains("the extension left the tab")).await;
    status().await.says("uncertain");
}

#[tokio::test]
async fn several_browser_profiles_are_told_apart_by_name() {
    let (world, site) = (World::new(), Site::serve(&[("/", "<h1>Home</h1>")]).await);
    let _home = Person::paired(&world, "home", &[]).await;
    let work = Person::with_extension(&world, "work", &[]).await;
    work.pair("home").await;
    work.reads("Another browser profile has that name").await;
    work.pair("work").await;
    work.reads("Paired as").await;
    world.cli(&["extension"]).await.exits(0).says("home is paired.\nwork is paired.");
    world.cli(&["doctor"]).await.says("extension home is paired. work is paired.");
    world.cli(&["--extension", "tabs", "list"]).await.exits(3).says("home, work").says("--extension-profile");
    let opened = world.cli(&["--extension", "--extension-profile", "work", "open", &site.url("/"), "--json"]).await;
    assert_eq!(opened.exits(0).json()["profile"], "extension:work");
    work.reads("can see 1 tab").await;

    world.cli(&["extension", "--forget", "work"]).await.exits(0);
    work.reads("Pair this browser profile once").await;
    world.cli(&["--extension", "tabs", "list"]).await.exits(0);
}

#[tokio::test]
async fn neither_side_talks_to_one_that_lacks_its_token() {
    let world = World::new();
    let person = Person::paired(&world, "home", &[]).await;
    let file = world.home.join("extension/host.json");
    let mut address: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    let (port, token) = (address["port"].as_u64().unwrap() as u16, address["extensionToken"].as_str().unwrap());
    for (origin, token) in [("chrome-extension://other", "guess"), ("http://127.0.0.1", token)] {
        let mut request = format!("ws://127.0.0.1:{port}/{token}").into_client_request().unwrap();
        request.headers_mut().insert("origin", origin.parse().unwrap());
        let stream = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
        let refusal = tokio_tungstenite::client_async(request, stream).await.unwrap_err();
        assert!(refusal.to_string().contains("403"), "{refusal}");
    }

    // Another process has the port of a host that died.
    world.kill_host().await;
    let stranger = TcpListener::bind("127.0.0.1:0").await.unwrap();
    address["port"] = stranger.local_addr().unwrap().port().into();
    address["hostToken"] = "only in the file".into();
    world.write(&file, address.to_string());
    let (stream, _) = within("the extension", stranger.accept()).await.unwrap();
    let mut socket = tokio_tungstenite::accept_async(stream).await.unwrap();
    socket.next().await;
    let command = json!({ "id": 1, "method": "Target.createTarget", "params": { "url": "about:blank" } });
    for message in [json!({ "hostToken": "guess", "verdict": "paired" }), command] {
        socket.send(message.to_string().into()).await.unwrap();
    }
    assert!(within("its answer", socket.next()).await.unwrap().unwrap().is_close());
    person.reads("No agent is connected").await;
}
