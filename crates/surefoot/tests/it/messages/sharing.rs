//! What an agent is told when a task, another client, a policy or a person stands in its way.

use axum::http::header;
use serde_json::{Value, json};

use super::{Sheet, impatient_world};
use crate::support::{Site, World};

const PAGE: &str = r#"<h1>Post</h1><form method=post action=/posted><input id=title name=title aria-label=Title>
    <input id=pass type=password aria-label=Password><button id=send>Send</button></form>"#;

const SECRET: &str = "[secret.LOCKED]\ncommand = ['sh', '-c', 'exit 7']\norigins = ['{site}']\n";

const TASKS: &str = r##"
    task {"action":"finish"}
    task {"action":"begin"}
    task {"action":"begin","goal":"Post","save":"post"}
    task {"action":"begin","goal":"Post","origins":[]}
    task {"action":"begin","goal":"Post","origins":["ftp://a.test"]}
    task {"action":"finish","task":"r999"}
    ~ task {"action":"begin","goal":"Post","origins":["{site}"],"guard":"shows('Draft')","success":"shows('Posted')"}
    ~ browser_navigate {"url":"{site}/"}
    browser_navigate {"url":"{other}/"}
    browser_click {"target":"#send"}
    task {"action":"finish","goal":"Other"}
    task {"action":"finish","save":"no good"}
    task {"action":"finish"}
"##;

const SECRETS: &str = r##"
    ~ task {"action":"stop"}
    ~ browser_navigate {"url":"{other}/"}
    browser_type {"target":"#pass","text":"LOCKED"}
    ~ browser_navigate {"url":"{site}/"}
    browser_type {"target":"#pass","text":"LOCKED"}
"##;

const SEND: &str = r##"browser_click {"target":"#send"}"##;

#[tokio::test]
async fn tasks_other_clients_and_people() {
    let (world, site) = (impatient_world(), Site::serve(&[("/", PAGE)]).await);
    site.handle("/login", |request| {
        let cookie = format!("session={}; Path=/; HttpOnly; Max-Age=3600", request.query["as"]);
        std::future::ready(([(header::SET_COOKIE, cookie)], request.page("<h1>Welcome</h1>")))
    });
    world.write(world.home.join("config.toml"), SECRET.replace("{site}", &site.url("")));
    let blocked = site.other_url("");
    let (agent, other) = (world.agent().await, world.agent_with(&["--approve", "writes"]).await);

    let mut sheet = Sheet::new("tasks_and_clients", &world).at(&site);
    sheet.calls(&agent, TASKS).await;
    let in_task = agent.snapshot().await;
    let click_in = |tab: String| format!(r##"browser_click {{"target":"#send","tab":"{tab}"}}"##);
    sheet.calls(&other, &click_in(in_task.field("tab"))).await;
    sheet.commands(&format!("~ runs stop {}", in_task.field("task"))).await;
    sheet.calls(&agent, SEND).await;
    sheet.calls(&agent, SECRETS).await;
    sheet.calls(&other, &click_in(agent.snapshot().await.field("tab"))).await;
    sheet.commands(&format!("open {blocked} --blocked-origins {blocked}")).await;
    sheet.commands(&format!("open {blocked} --allowed-origins {{site}}")).await;

    agent.open(&site.url("/login?as=ann")).await;
    agent.open(&site.url("/")).await;
    agent.type_into("#title", "Notes").await.succeeds();
    other.open(&site.url("/login?as=bob")).await;
    sheet.calls(&agent, SEND).await;

    let mut people = Sheet::new("people", &world).at(&site);
    other.open(&site.url("/")).await;
    let asked = other.click("#send").await;
    people.answer(SEND, &asked);
    other.type_into("#title", "Changed").await.succeeds();
    people.commands(&format!("approve {}", asked.question())).await;
    let question = other.click("#send").await.question();
    people.commands(&format!("~ approve {question} --deny\napprove {question}")).await;
    people.calls(&other, SEND).await;

    people.calls(&agent, r#"ask_person {"reason":"Sign in"}"#).await;
    let tab = agent.snapshot().await.field("tab");
    let console = Console::of(&world).await;
    for request in [
        json!({ "ask": "withdraw", "id": "q999" }),
        json!({ "ask": "takeOver", "tab": "t999" }),
        json!({ "ask": "batch", "id": "none", "status": "", "text": "", "from": 0 }),
        json!({ "ask": "teach", "project": world.workspace, "name": "no good", "url": site.url("/") }),
    ] {
        let (status, body) = console.ask(&request).await;
        people.add(&format!("> the console: {request}"), &format!("[HTTP {status}]"), &body);
    }
    people.calls(&agent, &format!(r#"browser_navigate {{"url":"{}"}}"#, console.page)).await;
    for order in [json!({ "ask": "takeOver", "tab": tab }), json!({ "ask": "halt", "isHalted": true })] {
        assert_eq!(console.ask(&order).await.0, 200, "{order}");
        people.answer(&format!("browser_click, after the console's {order}"), &agent.click("#send").await);
    }
    sheet.compare();
    people.compare();
}

struct Console {
    page: String,
    token: String,
}

impl Console {
    async fn of(world: &World) -> Self {
        let links = world.cli(&["console", "--json"]).await.exits(0).json();
        let (page, token) = links["url"].as_str().unwrap().split_once("#token=").unwrap();
        Self { page: page.into(), token: token.into() }
    }

    /// The status and the body.
    async fn ask(&self, request: &Value) -> (u16, String) {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let post = client.post(format!("{}api", self.page)).bearer_auth(&self.token);
        let post = post.header("origin", self.page.trim_end_matches('/')).header("content-type", "application/json");
        let response = post.body(request.to_string()).send().await.unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    }
}
