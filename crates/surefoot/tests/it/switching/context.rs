//! Context options and output files, as the site and the page see them.

use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use base64::Engine;
use serde_json::json;

use crate::support::{Agent, Received, Site, World, until};

fn sent(request: &Received, name: &str) -> String {
    request.headers.get(name).map(|value| value.to_str().unwrap().to_owned()).unwrap_or_default()
}

fn basic(pair: &str) -> String {
    format!("Basic {}", base64::engine::general_purpose::STANDARD.encode(pair))
}

#[tokio::test]
async fn one_line_brings_device_state_scripts_and_context_options() {
    let world = World::new();
    let home = r#"<meta name="viewport" content="width=device-width"><script>seen = window.early</script>
        <button onclick="fetch('/api/pressed', { method: 'POST' })">Press</button>"#;
    let site = Site::serve(&[("/", home)]).await;
    let state = json!({
        "cookies": [{ "name": "sid", "value": "from-file", "domain": "127.0.0.1", "path": "/", "expires": -1 }],
        "origins": [{ "origin": site.url(""), "localStorage": [{ "name": "cart", "value": "3" }] }],
    });
    world.write("state.json", state.to_string());
    world.write("early.js", "\u{feff}window.early = 'ran'");
    let options = json!({
        "locale": "de-DE", "timezoneId": "Asia/Tokyo", "colorScheme": "dark", "extraHTTPHeaders": { "X-Team": "blue" },
        "geolocation": { "latitude": 10, "longitude": 20 }, "permissions": ["geolocation"],
    });
    world.write("pw.json", json!({ "browser": { "contextOptions": options } }).to_string());
    world.write("out/older.bin", [0; 5000]);
    let flags = "--isolated --config pw.json --storage-state state.json --init-script early.js --mobile \
        --block-service-workers --output-dir out --output-max-size 4000 --file-paths absolute --save-session";
    let agent = Agent::start(world.command(&flags.split_whitespace().collect::<Vec<_>>())).await;

    agent.open(&site.url("/")).await;
    let first = &site.requests()[0];
    assert_eq!(["cookie", "x-team"].map(|name| sent(first, name)), ["sid=from-file", "blue"]);
    assert!(sent(first, "accept-language").starts_with("de-DE") && sent(first, "user-agent").contains("Pixel 10"));
    let facts =
        "[seen, localStorage.cart, innerWidth, devicePixelRatio, navigator.maxTouchPoints > 0, (1.5).toLocaleString(),
        new Date(0).getHours(), matchMedia('(prefers-color-scheme: dark)').matches]";
    assert_eq!(site.ask(facts).await, json!(["ran", "3", 360, 3, true, "1,5", 9, true]));
    let place =
        "new Promise((done) => navigator.geolocation.getCurrentPosition((at) => done(at.coords.longitude), done))";
    assert_eq!(site.ask(place).await, 20);
    site.ask("void navigator.serviceWorker.register('/api/worker')").await;
    agent.click("button \"Press\"").await.succeeds();
    assert_eq!(site.posts_to("/api/pressed").len(), 1);
    assert!(site.requests().iter().all(|request| request.path != "/api/worker"));
    agent.call("browser_resize", json!({ "width": 400, "height": 700 })).await.succeeds();
    agent.call("browser_emulate_media", json!({ "contrast": "more" })).await.succeeds();
    assert_eq!(site.ask(facts).await, json!(["ran", "3", 400, 3, true, "1,5", 9, true]));
    agent.call("browser_tabs", json!({ "action": "list" })).await.never_says("- 1:");

    let out = world.workspace.join("out");
    agent.call("browser_take_screenshot", json!({})).await.says(&format!("({}", out.display()));
    let mut kept: Vec<_> = out.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    kept.sort();
    assert!(kept.len() == 2 && kept[0].extension().unwrap() == "png", "{kept:?}");
    assert!(std::fs::read_to_string(kept[1].join("session.md")).unwrap().contains("click button \"Press\""));
    assert_eq!(std::fs::read_to_string(world.workspace.join("state.json")).unwrap(), state.to_string());
}

#[tokio::test]
async fn a_proxy_and_a_site_each_get_only_their_own_password() {
    let (world, site, proxy) = (World::new(), Site::serve(&[]).await, Site::serve(&[]).await);
    // It answers for the site, and so passes nothing on.
    proxy.handle("/", async |request| {
        if sent(&request, "proxy-authorization") != basic("gate:p@ss") {
            (StatusCode::PROXY_AUTHENTICATION_REQUIRED, [(header::PROXY_AUTHENTICATE, "Basic")]).into_response()
        } else if sent(&request, "authorization") != basic("member:word") {
            (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Basic")], "Members only").into_response()
        } else {
            axum::response::Html("<h1>Welcome</h1>").into_response()
        }
    });
    let credentials = json!({ "username": "member", "password": "word", "origin": site.url("") });
    world.write("pw.json", json!({ "browser": { "contextOptions": { "httpCredentials": credentials } } }).to_string());
    let server = proxy.url("").replace("//", "//gate:p%40ss@");
    let flags =
        ["--config", "pw.json", "--proxy-server", &server, "--blocked-origins", &proxy.url(""), "--caps", "config"];
    let agent = world.agent_with(&flags).await;
    agent.open(&site.url("/")).await.says("Welcome");
    agent.call("browser_navigate", json!({ "url": site.other_url("/") })).await.says("401");
    assert!(site.requests().is_empty());
    let is_stranger = |request: &&Received| sent(request, "host").starts_with("localhost");
    assert!(proxy.requests().iter().filter(is_stranger).all(|request| sent(request, "authorization").is_empty()));
    agent.call("browser_get_config", json!({})).await.succeeds().never_says("p@ss").never_says("\"word\"");
}

#[tokio::test]
async fn new_flags_take_effect_unless_another_client_is_using_the_browser() {
    let (world, site) = (World::new(), Site::serve(&[("/", "Home")]).await);
    let agent = async |name: &str| world.agent_with(&["--user-data-dir", "data", "--user-agent", name]).await;
    let first = agent("First").await;
    first.open(&site.url("/")).await;
    site.ask("localStorage.kept = 'yes'").await;
    let second = agent("Second").await;
    second.open(&site.url("/")).await.says("browser options were not applied");
    assert_eq!(site.ask("navigator.userAgent").await, "First");
    first.close().await;
    second.close().await;
    until("both to leave", async || world.status().await["clients"] == 0).await;

    let third = agent("Third").await;
    third.open(&site.url("/")).await.never_says("were not applied");
    assert_eq!(site.ask("[navigator.userAgent, localStorage.kept]").await, json!(["Third", "yes"]));
    assert!(world.workspace.join("data/Default").is_dir());

    world.write("pw.ini", "browser.contextOptions.timezoneId = Mars/Olympus");
    let lost = world.agent_with(&["--isolated", "--config", "pw.ini"]).await;
    lost.call("browser_navigate", json!({ "url": site.url("/") })).await.has_code("no_browser").says("timezone");
}
