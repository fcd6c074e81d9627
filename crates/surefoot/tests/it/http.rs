//! MCP over Streamable HTTP: both eras, and who is turned away.

use reqwest::header::{HeaderMap, HeaderName};
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

use crate::support::{Agent, World, modern_meta, until, within};

struct Server {
    url: String,
    token: String,
    banner: String,
    _process: Child,
}

impl Server {
    async fn start(world: &World, flags: &[&str]) -> Self {
        let mut process = world.command(&[&["mcp", "--port", "0"], flags].concat()).spawn().unwrap();
        let (mut stderr, mut banner) = (BufReader::new(process.stderr.take().unwrap()), String::new());
        for _ in 0..3 {
            within("the address", stderr.read_line(&mut banner)).await.unwrap();
        }
        let url = banner.lines().next().unwrap().strip_prefix("Listening on ").unwrap().to_owned();
        let token = std::fs::read_to_string(world.home.join("http-token")).unwrap_or_default();
        Self { url, token, banner, _process: process }
    }

    async fn agent(&self, lifecycle: ClientLifecycleMode) -> Agent {
        let config = StreamableHttpClientTransportConfig::with_uri(self.url.clone()).auth_header(self.token.clone());
        let transport = StreamableHttpClientTransport::with_client(client(), config);
        Agent::over(within("the handshake", ().serve_with_lifecycle(transport, lifecycle)).await.unwrap())
    }

    /// A sessionless call. An empty value leaves a header out.
    async fn post(&self, changes: &[(&'static str, &str)], body: impl ToString) -> reqwest::Response {
        let authorization = format!("Bearer {}", self.token);
        let usual = [
            ("authorization", authorization.as_str()),
            ("accept", "application/json, text/event-stream"),
            ("content-type", "application/json"),
            ("mcp-protocol-version", "2026-07-28"),
            ("mcp-method", "tools/call"),
            ("mcp-name", "toolbox"),
        ];
        let mut headers = HeaderMap::new();
        for (name, value) in usual.iter().chain(changes) {
            match *value {
                "" => headers.remove(*name),
                value => headers.insert(HeaderName::try_from(*name).unwrap(), value.parse().unwrap()),
            };
        }
        within("a response", client().post(&self.url).headers(headers).body(body.to_string()).send()).await.unwrap()
    }
}

fn client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().build().unwrap()
}

fn toolbox(meta: Value, arguments: Value) -> Value {
    let params = json!({ "name": "toolbox", "arguments": arguments, "_meta": meta });
    json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params })
}

fn sessionless() -> ClientLifecycleMode {
    ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] }
}

#[tokio::test]
async fn each_session_is_a_client_and_sessionless_requests_share_one() {
    let world = World::new();
    let server = Server::start(&world, &[]).await;
    let mut agents = Vec::new();
    for lifecycle in [sessionless(), sessionless(), ClientLifecycleMode::Initialize, ClientLifecycleMode::Initialize] {
        let agent = server.agent(lifecycle).await;
        assert_eq!(agent.client.list_all_tools().await.unwrap()[0].name, "browser_navigate");
        agent.call("toolbox", json!({})).await.succeeds();
        agents.push(agent);
    }
    assert_eq!(world.status().await["clients"], 3);
    agents.pop().unwrap().close().await;
    until("the session's client to leave", async || world.status().await["clients"] == 2).await;
}

#[tokio::test]
async fn strangers_are_turned_away_before_anything_starts() {
    let world = World::new();
    let server = Server::start(&world, &[]).await;
    let call = toolbox(modern_meta(), json!({}));
    let (short, basic) = (format!("Bearer {}", &server.token[1..]), format!("Basic {}", server.token));
    for (header, value, status) in [
        ("authorization", "", 401),
        ("authorization", short.as_str(), 401),
        ("authorization", basic.as_str(), 401),
        ("host", "site.example", 403),
        ("host", "localhost.site.example", 403),
        ("origin", "https://site.example", 403),
        ("origin", "http://127.0.0.1:1", 403),
        ("origin", "null", 403),
    ] {
        assert_eq!(server.post(&[(header, value)], &call).await.status(), status, "{header}: {value}");
    }
    assert_eq!(client().get(&server.url).send().await.unwrap().status(), 401);
    assert_eq!(world.host_pid().await, None);
    assert_eq!(server.post(&[("origin", server.url.trim_end_matches("/mcp"))], &call).await.status(), 200);
}

#[cfg(unix)]
#[tokio::test]
async fn refusals_name_their_cause() {
    let world = World::new();
    let server = Server::start(&world, &[]).await;
    let mut sheet = crate::messages::Sheet::new("http", &world);
    let mut keep = async |request: &str, response: reqwest::Response| {
        sheet.add(&format!("> {request}"), &format!("[{}]", response.status()), &response.text().await.unwrap());
    };
    let call = toolbox(modern_meta(), json!({}));
    for (header, value) in [("authorization", ""), ("host", "site.example"), ("origin", "https://site.example")] {
        keep(&format!("POST /mcp with {header}: {value}"), server.post(&[(header, value)], &call).await).await;
    }
    for body in ["{", "[]", "{}"] {
        keep(&format!("POST /mcp {body}"), server.post(&[], body).await).await;
    }
    keep("POST /mcp with 5 MiB", server.post(&[], "x".repeat(5 << 20)).await).await;
    for path in ["/tools", "/sse", "/sse?sessionId=ended"] {
        let request = client().post(server.url.replace("/mcp", path)).bearer_auth(&server.token).body("{}");
        keep(&format!("POST {path}"), within("a response", request.send()).await.unwrap()).await;
    }
    sheet.compare();
}

#[tokio::test]
async fn the_token_is_private_lasting_and_can_be_replaced() {
    let world = World::new();
    let first = Server::start(&world, &[]).await;
    assert!(first.url.starts_with("http://127.0.0.1:") && first.token.len() == 64);
    assert!(first.banner.contains("mcpServers") && !first.banner.contains(&first.token));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&world.home.join("http-token").metadata().unwrap()) & 0o077, 0);
    assert_eq!(Server::start(&world, &[]).await.token, first.token);

    let (own, call) =
        (Server::start(&world, &["--token", "a-token-of-my-own"]).await, toolbox(modern_meta(), json!({})));
    assert_eq!(own.post(&[], &call).await.status(), 401);
    assert_eq!(own.post(&[("authorization", "bearer a-token-of-my-own")], &call).await.status(), 200);
    world.cli(&["mcp", "--port", "0", "--token", "short"]).await.exits(2).says("at least 16");
    let port = first.url.trim_end_matches("/mcp").rsplit(':').next().unwrap();
    world.cli(&["--port", port]).await.exits(1).says("--port 0");
}

#[tokio::test]
async fn requests_are_held_to_the_limits() {
    let world = World::new();
    let server = Server::start(&world, &[]).await;
    let deep = (0..70).fold(json!(1), |inner, _| json!([inner]));
    for value in [json!("x".repeat(5 << 20)), deep] {
        let answer = server.post(&[], toolbox(modern_meta(), json!({ "name": value }))).await.text().await.unwrap();
        let answer: Value = serde_json::from_str(&answer).unwrap();
        assert_eq!(answer["result"]["_meta"]["surefoot/receipt"]["code"], "request_too_large");
    }
    assert_eq!(server.post(&[], "x".repeat(5 << 20)).await.status(), 413);
    assert_eq!(server.post(&[], "{").await.status(), 400);
}

#[cfg(unix)]
#[tokio::test]
async fn a_stream_carries_progress_and_closing_it_cancels_the_call() {
    let world = World::new();
    let host = crate::support::StandIn::listen(&world);
    let server = Server::start(&world, &[]).await;
    let legacy = [("mcp-protocol-version", "2025-11-25"), ("mcp-method", ""), ("mcp-name", "")];
    let hello =
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "a", "version": "1" } });
    let opened =
        server.post(&legacy, json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello })).await;
    let session = [&legacy[..], &[("mcp-session-id", opened.headers()["mcp-session-id"].to_str().unwrap())]].concat();

    for (headers, mut meta) in [(&[][..], modern_meta()), (&session[..], json!({}))] {
        meta["progressToken"] = json!(7);
        let (mut stream, (mut client, _, call)) =
            tokio::join!(server.post(headers, toolbox(meta, json!({}))), host.accept());
        let mut events = String::new();
        while !events.contains("notifications/progress") {
            events += str::from_utf8(&within("progress", stream.chunk()).await.unwrap().unwrap()).unwrap();
        }
        drop(stream);
        assert_eq!(client.receive().await, json!({ "cancel": { "id": call["id"] } }));
    }
}
