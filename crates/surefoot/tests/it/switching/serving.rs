//! `/sse`, the token in an address, the flags of the HTTP server, and a client's roots.

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

use crate::support::{World, until, within};

const TOKEN: &str = "sixteen+letters&more";
const IN_ADDRESS: &str = "token=sixteen%2Bletters%26more";

/// A client of the older transport.
struct Older {
    stream: reqwest::Response,
    unread: String,
    endpoint: String,
}

fn client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().build().unwrap()
}

/// The server's process and origin.
async fn serve(world: &World, flags: &[&str]) -> (Child, String) {
    let mut process =
        world.command(flags).env("PLAYWRIGHT_MCP_PORT", "0").env("SUREFOOT_TOKEN", TOKEN).spawn().unwrap();
    let mut line = String::new();
    within("the address", BufReader::new(process.stderr.as_mut().unwrap()).read_line(&mut line)).await.unwrap();
    (process, line.strip_prefix("Listening on ").unwrap().trim().trim_end_matches("/mcp").to_owned())
}

impl Older {
    async fn connect(origin: &str, capabilities: Value) -> Self {
        let stream = client().get(format!("{origin}/sse?{IN_ADDRESS}")).send().await.unwrap();
        let mut older = Self { stream, unread: String::new(), endpoint: String::new() };
        older.endpoint = format!("{origin}{}", older.next_data().await);
        let info = json!({ "name": "older", "version": "1" });
        let params = json!({ "protocolVersion": "2024-11-05", "capabilities": capabilities, "clientInfo": info });
        older.post(json!({ "id": 0, "method": "initialize", "params": params })).await;
        assert_eq!(older.next().await["result"]["serverInfo"]["name"], "surefoot");
        older.post(json!({ "method": "notifications/initialized" })).await;
        older
    }

    async fn post(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        assert_eq!(client().post(&self.endpoint).body(message.to_string()).send().await.unwrap().status(), 202);
    }

    /// Calls a tool that needs no browser, and gives the server's next message.
    async fn call(&mut self) -> Value {
        self.post(json!({ "id": 1, "method": "tools/call", "params": { "name": "toolbox", "arguments": {} } })).await;
        self.next().await
    }

    async fn next(&mut self) -> Value {
        serde_json::from_str(&self.next_data().await).unwrap()
    }

    async fn next_data(&mut self) -> String {
        loop {
            while let Some(end) = self.unread.find('\n') {
                if let Some(data) = self.unread.drain(..=end).as_str().strip_prefix("data: ") {
                    return data.trim().to_owned();
                }
            }
            self.unread += &String::from_utf8_lossy(&within("an event", self.stream.chunk()).await.unwrap().unwrap());
        }
    }
}

#[tokio::test]
async fn the_older_transport_takes_the_token_in_its_address_and_ends_with_its_stream() {
    let world = World::new();
    let (_process, origin) = serve(&world, &["--host", "localhost", "--allowed-hosts", "a.test", "b.test:80"]).await;
    let mut clients = vec![Older::connect(&origin, json!({})).await, Older::connect(&origin, json!({})).await];
    for older in &mut clients {
        assert_eq!(older.call().await["result"]["isError"], false);
    }
    assert_eq!(world.status().await["clients"], 2);

    let status = async |address: &str, host: &str| {
        let request = client().post(address).header("host", host).body("{}");
        request.send().await.unwrap().status().as_u16()
    };
    let endpoint = clients[1].endpoint.clone();
    assert_eq!(status(endpoint.split('&').next().unwrap(), "localhost").await, 401);
    assert_eq!(status(&format!("{origin}/mcp?token=not-the-right-one-at-all"), "localhost").await, 401);
    assert_eq!(status(&format!("{origin}/sse?{IN_ADDRESS}"), "localhost").await, 400);
    for (host, expected) in [("a.test:9", 400), ("b.test:80", 400), ("b.test:81", 403), ("c.test", 403)] {
        assert_eq!(status(&format!("{origin}/mcp?{IN_ADDRESS}"), host).await, expected, "{host}");
    }
    clients.pop();
    until("the client to leave", async || world.status().await["clients"] == 1).await;
    until("its session to end", async || status(&endpoint, "localhost").await == 404).await;
}

#[tokio::test]
async fn a_shared_context_makes_all_sessions_one_client() {
    let world = World::new();
    let (_process, origin) = serve(&world, &["--shared-browser-context"]).await;
    let (mut first, mut second) = (Older::connect(&origin, json!({})).await, Older::connect(&origin, json!({})).await);
    first.call().await;
    second.call().await;
    assert_eq!(world.status().await["clients"], 1);
    drop(first);
    assert_eq!(second.call().await["result"]["isError"], false);
}

#[tokio::test]
async fn a_clients_root_is_its_project_unless_roots_are_ignored() {
    let world = World::new();
    let file = world.write(world.outside().join("other project/.surefoot/config.toml"), "no-sandbox = true");
    let root = url::Url::from_file_path(world.outside().join("other project")).unwrap();
    let (_process, origin) = serve(&world, &[]).await;
    let mut older = Older::connect(&origin, json!({ "roots": {} })).await;
    let question = older.call().await;
    assert_eq!(question["method"], "roots/list");
    older.post(json!({ "id": question["id"], "result": { "roots": [{ "uri": root.as_str() }] } })).await;
    let text = older.next().await["result"]["content"][0]["text"].take();
    assert!(text.as_str().unwrap().contains(&format!("{}, line 1: no-sandbox", file.display())), "{text}");

    let (_process, origin) = serve(&world, &["--ignore-roots"]).await;
    assert_eq!(Older::connect(&origin, json!({ "roots": {} })).await.call().await["result"]["isError"], false);
}
