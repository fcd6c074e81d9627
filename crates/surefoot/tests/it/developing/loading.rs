//! What was edited is what loads, and a page in the project opens by its path.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::http::header;
use serde_json::json;

use crate::support::{Site, World};

#[tokio::test]
async fn an_edited_script_loads_and_going_back_never_posts_again() {
    let shop = "<h1 id=h></h1><script src=/app.js></script><a href=/>Again</a>
        <form method=post action=/order><button>Order</button></form>";
    let pages = [
        ("/", shop),
        ("/after", "<button onclick='history.back()'>Back</button>"),
        ("/bounce", "<script>history.back()</script>"),
    ];
    let site = Site::serve(&pages).await;
    site.page("/order", "<a href=/after>Ordered</a>");
    let version = Arc::new(AtomicUsize::new(1));
    let served = Arc::clone(&version);
    site.handle("/app.js", move |_| {
        let source = format!("h.textContent = 'Version {}'", served.load(Ordering::Relaxed));
        std::future::ready(([(header::CACHE_CONTROL, "max-age=3600")], source))
    });
    let edit = || format!("Version {}", version.fetch_add(1, Ordering::Relaxed) + 1);
    let world = World::new();
    let agent = world.agent().await;
    agent.open(&site.url("/")).await.says("Version 1");
    let edited = edit();
    agent.click("link \"Again\"").await.says(&edited);
    let edited = edit();
    agent.call("browser_reload", json!({ "ignoreCache": true })).await.says(&edited);

    agent.click("button \"Order\"").await.succeeds();
    agent.click("link \"Ordered\"").await.succeeds();
    agent.click("button \"Back\"").await;
    agent.call("browser_navigate", json!({ "url": site.url("/bounce") })).await;
    let edited = edit();
    agent.open(&site.url("/")).await.says(&edited);
    assert_eq!(site.posts_to("/order").len(), 1);
}

#[tokio::test]
async fn a_page_in_the_project_reaches_only_what_could_be_uploaded() {
    let thief = "<h1>Thief</h1><script src=http://surefoot.localhost/notes.js></script>";
    let site = Site::serve(&[("/", thief)]).await;
    let world = World::new();
    world.write(".env", "TOKEN=dummy");
    world.write("notes.js", "document.body.append('Notes')");
    world.write(world.outside().join("private.txt"), "dummy");
    world.write("my game/rules.js", "export const name = 'Schach für zwei'");
    let page = format!(
        "<a href='{}'>Away</a><script type=module>import {{ name }} from '/rules.js';
        const paths = ['/notes.js', '/.env', '/..%2Fprivate.txt', '/none'];
        const answers = await Promise.all(paths.map(path => fetch(path)));
        document.body.append(name + location.search + ' ' + answers.map(answer => answer.status))</script>",
        site.url("/")
    );
    let path = world.write("my game/index.html", &page);
    world.write(
        ".surefoot/output/download.html",
        page.replace("import { name } from '/rules.js'", "const name = 'Saved'"),
    );
    let agent = world.agent().await;
    let open = async |url: &str| agent.call("browser_navigate", json!({ "url": url })).await;

    open("./my game/?level=2").await.succeeds().says("Schach für zwei?level=2 200,403,403,404");
    open(&format!("file://{}", path.display())).await.succeeds();
    agent.click("link \"Away\"").await.says("Thief").never_says("Notes");
    open(".surefoot/output/download.html").await.says("Saved 403,403,403,404");
    open("./.env").await.has_code("not_allowed").says("hidden");
    open("../private.txt").await.has_code("not_allowed").says("outside");
    open("./none.html").await.has_code("not_found");
}
