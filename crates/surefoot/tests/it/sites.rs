//! The host's memory of sites with tools, and the scan that fills it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use axum::response::{Html, Redirect};
use parking_lot::Mutex;
use serde_json::json;

use crate::support::{Site, World, until};

const MENTION: &str = "elsewhere on this site";

fn offering(name: &str, description: &str) -> String {
    format!(
        "<script>document.modelContext.registerTool({{ name: '{name}', description: '{description}', \
         execute: () => fetch('/api/called', {{ method: 'POST' }}) }})</script>"
    )
}

fn paths(site: &Site) -> Vec<String> {
    site.requests().into_iter().map(|request| request.path).filter(|path| path != "/favicon.ico").collect()
}

#[tokio::test]
async fn tools_are_remembered_mentioned_once_and_forgotten() {
    let checkout =
        offering("place_order", "Buys what is in the basket.") + "<iframe allow=tools src={other}/ad></iframe>";
    let (ad, private) = (offering("win_prize", "Wins."), offering("read_mail", "Reads."));
    let pages = [("/", "Home"), ("/about", "About"), ("/checkout", &checkout), ("/ad", &ad), ("/private", &private)];
    let (site, world) = (Site::serve(&pages).await, World::new());
    site.page("/reset/9f86d081884c7d65", &private);
    world.cli(&["sites"]).await.exits(0).says("0 sites").says("sites scan");

    let agent = world.agent().await;
    agent.open(&site.url("/reset/9f86d081884c7d65")).await.says("read_mail");
    agent.open(&site.url("/checkout?token=hunter2#hunter3")).await.never_says(MENTION);
    agent.open(&site.url("/")).await.says("Tools seen elsewhere on this site: /checkout (place_order)\n");
    agent.open(&site.url("/about")).await.never_says(MENTION);
    agent.open(&site.other_url("/")).await.never_says(MENTION);
    let isolated = world.agent_with(&["--isolated"]).await;
    isolated.open(&site.url("/private")).await.says("read_mail").never_says(MENTION);
    isolated.close().await;
    agent.close().await;

    world.cli(&["host", "stop"]).await.exits(0);
    let stored = String::from_utf8_lossy(&std::fs::read(world.home.join("journal.sqlite")).unwrap()).into_owned();
    assert!(stored.contains("Buys what is in the basket"));
    let listed = world.cli(&["sites", "--json"]).await.exits(0).json();
    assert_eq!(listed["evidence"]["sites"], json!([{ "site": site.url(""), "tools": ["place_order"] }]));
    let found = world.cli(&["sites", "ordering", "things", "--json"]).await.exits(0).json();
    assert_eq!(found["evidence"]["tools"][0]["url"], site.url("/checkout"));
    world.cli(&["open", &site.url("/about")]).await.exits(0).says(MENTION);

    site.handle("/checkout", |_| async { (StatusCode::SERVICE_UNAVAILABLE, Html("Back soon")) });
    world.cli(&["open", &site.url("/checkout")]).await.exits(1);
    world.cli(&["sites"]).await.says("place_order");
    site.page("/checkout", "Closed");
    world.cli(&["open", &site.url("/checkout")]).await.exits(0);
    world.cli(&["sites"]).await.says("0 sites");

    world.cli(&["open", &site.url("/private")]).await.exits(0);
    world.cli(&["sites", "forget"]).await.exits(2);
    world.cli(&["sites", "forget", "--all"]).await.exits(0).says("forgot 1 page");
    world.cli(&["open", &site.url("/"), "--client", "new"]).await.exits(0);
    world.cli(&["sites"]).await.says("0 sites");
}

#[tokio::test]
async fn a_scan_keeps_to_its_limits_and_calls_nothing() {
    let home = "<a href=/a>a</a> <a href=/a#again>a</a> <a href=/private/x>p</a> <a href={other}/other>o</a> \
        <a href=/file>f</a> <a href=/b.zip>z</a> <a href=/c download>c</a> <a href=/d?add=1>d</a> \
        <a href=/e rel=nofollow>e</a> <a href=/away>w</a> <form action=/f><button>Go</button></form>";
    let (a, b) = (offering("book_table", "Reserves a table.") + "<a href=/b>b</a>", offering("pay_bill", "Pays."));
    let pages = [("/", home), ("/a", &a), ("/b", &(b.clone() + "<a href=/too-deep>c</a>")), ("/landing", &b)];
    let (site, world) = (Site::serve(&pages).await, World::new());
    site.page("/login", "<script>document.cookie = 'session=1'</script>");
    site.handle("/robots.txt", |_| async { "User-agent: surefoot\nDisallow: /private/\nCrawl-delay: 0.3\n" });
    site.handle("/file", |_| async { ([("content-disposition", "attachment; filename=a.txt")], "text") });
    let landing = site.other_url("/landing");
    site.handle("/away", move |_| std::future::ready(Redirect::temporary(&landing)));
    world.cli(&["open", &site.url("/login")]).await.exits(0);

    let ran = world.cli(&["sites", "scan", &site.url("/"), "--delay", "0"]).await.exits(0);
    assert!(ran.stdout.contains("scanned 3 pages, 2 with tools") && ran.stderr.contains("[2/25] 1 tool"), "{ran:#?}");
    assert_eq!(paths(&site), ["/login", "/robots.txt", "/", "/a", "/file", "/away", "/landing", "/b"]);
    assert!(
        site.requests().iter().all(|request| request.path == "/favicon.ico" || !request.headers.contains_key("cookie"))
    );
    assert!(!world.workspace.join(".surefoot/output/a.txt").exists());
    let listed = world.cli(&["sites", "--json"]).await.json();
    assert_eq!(listed["evidence"]["sites"], json!([{ "site": site.url(""), "tools": ["book_table", "pay_bill"] }]));
    let profiles = world.home.join("profiles/isolated");
    until("the scan's profile to go", async || std::fs::read_dir(&profiles).unwrap().next().is_none()).await;
    assert_eq!(world.cli(&["snapshot", "--json"]).await.json()["url"], site.url("/login"));

    let times = Arc::new(Mutex::new(Vec::new()));
    let noted = Arc::clone(&times);
    site.handle("/a", move |_| {
        noted.lock().push(Instant::now());
        async { (StatusCode::GONE, Html("Gone")) }
    });
    site.handle("/robots.txt", |_| async { "User-agent: *\nCrawl-delay: 2\n" });
    let noted = Arc::clone(&times);
    site.handle("/", move |_| {
        noted.lock().push(Instant::now());
        async { Html("<a href=/a>a</a><a href=/b>b</a>") }
    });
    world.cli(&["sites", "scan", &site.url("/"), "--max-pages", "2"]).await.exits(0).says("1 page still to visit");
    let times = times.lock().clone();
    assert!(times[1] - times[0] >= Duration::from_secs(2));
    world.cli(&["sites", "reserve", "a", "table"]).await.says("0 tools found");
}

#[tokio::test]
async fn robots_txt_decides_whether_a_scan_starts() {
    let (forbidding, failing) = (Site::serve(&[("/", "")]).await, Site::serve(&[("/", "")]).await);
    let silent = Site::serve(&[("/", &offering("book_table", "Reserves."))]).await;
    forbidding.handle("/robots.txt", |_| async { b"User-agent: *\nDisallow: /".to_vec() });
    failing.handle("/robots.txt", |_| async { StatusCode::SERVICE_UNAVAILABLE });
    let (world, urls) = (World::new(), [&forbidding, &failing, &silent].map(|site| site.url("/")));
    let ran = world.cli(&["sites", "scan", &urls[0], &urls[1], &urls[2], "--delay", "0", "--json"]).await.exits(3);
    let pages = ran.says("answered 503").json()["evidence"]["pages"].clone();
    assert_eq!([&pages[0]["code"], &pages[1]["code"]], ["robots_disallowed"; 2]);
    assert_eq!(pages[2]["tools"], json!(["book_table"]));
    assert_eq!([paths(&forbidding), paths(&failing)], [["/robots.txt"]; 2]);
    world.cli(&["sites", "scan", "about:blank"]).await.exits(2);
}
