//! The user's own browser. The test starts it, and surefoot reaches it through a relay that records what is said.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use axum::http::header;
use futures_util::{SinkExt, StreamExt};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::rustls::{ServerConfig, crypto};
use tokio_tungstenite::tungstenite::handshake::server::Request;

use crate::support::{Agent, Site, World, is_alive, until};

/// A browser with a data folder, downloads and tabs of its own.
pub struct Own {
    process: Child,
    pub folder: PathBuf,
    pub port: u16,
    pub path: String,
}

/// As Chrome with its own switch for remote debugging: only the WebSocket, and only after consent.
#[derive(Default)]
struct Relay {
    consent: watch::Sender<bool>,
    /// The `X-Key` header of each connection.
    connections: Mutex<Vec<String>>,
    commands: Mutex<Vec<Value>>,
}

impl Own {
    async fn start(world: &World, url: &str) -> Self {
        Self::start_with(world, "own", &[url]).await
    }

    pub async fn start_with(world: &World, name: &str, arguments: &[&str]) -> Self {
        let folder = world.outside().join(name);
        let downloads = json!({ "download": { "default_directory": folder.join("Downloads") } });
        world.write(folder.join("Default/Preferences"), downloads.to_string());
        let installed = ["chromium", "chromium-browser", "google-chrome"].map(String::from);
        let switches = "--headless --no-sandbox --no-first-run --remote-debugging-port=0 --disable-background-networking \
            --disable-component-update --disable-popup-blocking --disable-features=PreloadTopChromeWebUI";
        let process = std::env::var("SUREFOOT_EXECUTABLE_PATH").into_iter().chain(installed).find_map(|program| {
            let mut command = Command::new(program);
            command
                .args(switches.split_whitespace())
                .arg(format!("--user-data-dir={}", folder.display()))
                .args(arguments);
            command.stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn().ok()
        });
        let mut own = Self { process: process.expect("a browser"), folder, port: 0, path: String::new() };
        let announced = || std::fs::read_to_string(own.folder.join("DevToolsActivePort")).unwrap_or_default();
        until("the browser's port", async || announced().lines().count() == 2).await;
        (own.port, own.path) =
            announced().split_once('\n').map(|(port, path)| (port.parse().unwrap(), path.trim().into())).unwrap();
        own
    }

    /// Opens a tab as its user would, and gives its id.
    pub async fn open(&self, url: &str) -> Value {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let answer = client.put(format!("http://127.0.0.1:{}/json/new?{url}", self.port)).send().await.unwrap();
        serde_json::from_str::<Value>(&answer.text().await.unwrap()).unwrap()["id"].take()
    }
}

impl Drop for Own {
    fn drop(&mut self) {
        _ = Command::new("sh").args(["-c", &format!("kill -s KILL -- -{}", self.process.id())]).status();
        _ = self.process.wait();
    }
}

impl Relay {
    async fn to(own: &Own) -> (Arc<Self>, u16) {
        let (relay, listener) = (Arc::<Self>::default(), TcpListener::bind("127.0.0.1:0").await.unwrap());
        let (port, shared, upstream) =
            (listener.local_addr().unwrap().port(), relay.clone(), (own.port, own.path.clone()));
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(shared.clone().carry(stream, upstream.clone()));
            }
        });
        (relay, port)
    }

    // The library chose the callback's error type.
    #[allow(clippy::result_large_err)]
    async fn carry(self: Arc<Self>, mut stream: TcpStream, (port, path): (u16, String)) -> Option<()> {
        let mut start = [0; 9];
        stream.peek(&mut start).await.ok()?;
        if &start == b"GET /json" {
            stream.write_all(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n").await.ok()?;
            return tokio::io::copy(&mut stream, &mut tokio::io::sink()).await.ok().map(drop);
        }
        self.consent.subscribe().wait_for(|is_given| *is_given).await.ok()?;
        let note = |request: &Request, response| {
            let key = request.headers().get("x-key").map(|key| key.to_str().unwrap().to_owned());
            self.connections.lock().push(key.unwrap_or_default());
            Ok(response)
        };
        let mut near = tokio_tungstenite::accept_hdr_async(stream, note).await.ok()?;
        let onward = TcpStream::connect(("127.0.0.1", port)).await.ok()?;
        let (mut far, _) =
            tokio_tungstenite::client_async(format!("ws://127.0.0.1:{port}{path}"), onward).await.ok()?;
        loop {
            tokio::select! {
                command = near.next() => {
                    let command = command?.ok()?;
                    self.commands.lock().push(serde_json::from_str(command.to_text().ok()?).ok()?);
                    far.send(command).await.ok()?;
                }
                answer = far.next() => near.send(answer?.ok()?).await.ok()?,
            }
        }
    }

    fn count(&self, method: &str) -> usize {
        self.commands.lock().iter().filter(|command| command["method"] == method).count()
    }
}

async fn tabs(agent: &Agent) -> crate::support::Answer {
    agent.call("browser_tabs", json!({ "action": "list" })).await
}

const MAIL: &str = r#"<title>Mail</title><button onclick="fetch('/api/archive', { method: 'POST' })">Archive</button>
    <a href="/note" target="_blank">Note</a>"#;

#[tokio::test]
async fn one_connection_waits_for_consent_and_enters_only_the_tabs_that_are_used() {
    let world = World::new();
    let frozen = "<title>Frozen</title><script>fetch('/api/frozen', { method: 'POST' }); setTimeout(() => { for (;;); })</script>";
    let site = Site::serve(&[("/mail", MAIL), ("/note", "<title>Note</title>"), ("/frozen", frozen)]).await;
    let own = Own::start(&world, &site.url("/mail")).await;
    site.ask("0").await;
    let frozen = own.open(&site.other_url("/frozen")).await;
    site.wait_for_post("/api/frozen").await;
    let (relay, port) = Relay::to(&own).await;
    world.write("announced/DevToolsActivePort", format!("{port}\n/devtools/browser/any"));

    // The prompt outlasts a call, and even the server that made it.
    let flags = ["--cdp-endpoint", "announced", "--cdp-header", "X-Key: k1"];
    let impatient = world.agent_with(&[&flags[..], &["--cdp-timeout", "50"]].concat()).await;
    tabs(&impatient).await.has_code("awaiting_consent").says("waiting for consent");
    tabs(&impatient).await.has_code("awaiting_consent");
    impatient.close().await;
    relay.consent.send_replace(true);
    let agent = world.agent_with(&flags).await;
    let listed = tabs(&agent).await.succeeds().says("/frozen").says("\"Mail\"");
    assert_eq!((relay.count("Target.attachToTarget"), relay.connections.lock().clone()), (0, vec!["k1".into()]));

    let index = listed.text.lines().filter(|line| line.contains("http://")).position(|line| line.contains("/mail"));
    agent.call("browser_tabs", json!({ "action": "select", "index": index })).await.says("Archive");
    agent.click("button \"Archive\"").await.says("POST /api/archive");
    agent.click("link \"Note\"").await.succeeds();
    tabs(&agent).await.says("/note");
    agent.close().await;
    until("its tabs to be given back", async || relay.count("Target.detachFromTarget") == 2).await;

    let commands = relay.commands.lock().clone();
    assert!(commands.iter().all(|command| command["params"]["targetId"] != frozen));
    let harmless = ["setDiscoverTargets", "getTargets", "attachToTarget", "detachFromTarget", "getCookies"];
    // The page that closes idle connections is no tab, and ends with our connection.
    let is_for_browser = |command: &&Value| command["sessionId"].is_null() && command["params"]["hidden"] != true;
    for command in commands.iter().filter(is_for_browser) {
        assert!(harmless.iter().any(|name| command["method"].as_str().unwrap().ends_with(name)), "{command}");
    }

    // Its address serves no /json/version.
    let by_address = world.agent_with(&["--cdp-endpoint", &format!("http://127.0.0.1:{port}")]).await;
    tabs(&by_address).await.says("\"Mail\"").says("/note");
}

#[tokio::test]
async fn the_users_downloads_and_tabs_stay_theirs_and_the_browser_outlives_the_host() {
    let world = World::new();
    let site = Site::serve(&[("/mail", MAIL), ("/shop", r#"<a href="/bill">Bill</a>"#)]).await;
    site.handle("/bill", async |_| ([(header::CONTENT_DISPOSITION, "attachment; filename=bill.txt")], "12.50"));
    let own = Own::start(&world, &site.url("/mail")).await;
    site.ask("document.cookie = 'sid=the-users'").await;
    let agent =
        world.agent_with(&["--cdp-endpoint", &format!("http://127.0.0.1:{}", own.port), "--caps", "storage"]).await;
    tabs(&agent).await.says("\"Mail\"");

    site.ask("void (location.href = '/bill')").await;
    until("the user's download", async || own.folder.join("Downloads/bill.txt").exists()).await;
    assert_eq!(agent.open(&site.url("/shop")).await.receipt["profile"], "attached");
    assert_eq!(site.ask("document.cookie").await, "sid=the-users");
    agent.click("link \"Bill\"").await.says("to its own folder");
    agent.call("browser_cookie_clear", json!({})).await.has_code("not_allowed");
    agent.call("browser_close", json!({})).await.says("stays open");
    agent.close().await;
    world.cli(&["host", "stop"]).await.exits(0);

    assert!(is_alive(own.process.id()));
    assert!(!world.home.join("profiles/attached").exists());
    let folder = own.folder.to_str().unwrap();
    world.cli(&["--cdp-endpoint", folder, "snapshot"]).await.exits(0).says("button \"Archive\"");
    world.cli(&["--cdp-endpoint", folder, "tabs", "list"]).await.says("/shop");
    world.cli(&["--cdp-endpoint", ".", "snapshot"]).await.exits(3).says("chrome://inspect");
}

/// Serves the browser's port through TLS, with a new certificate for `localhost`. Gives the port and the certificate.
#[allow(deprecated)] // As in the product, ring is the provider.
async fn behind_tls(own: &Own) -> (u16, String) {
    let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let key = PrivateKeyDer::Pkcs8(made.signing_key.serialize_der().into());
    let config = ServerConfig::builder_with_provider(Arc::new(crypto::ring::default_provider()));
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = config.with_single_cert(vec![made.cert.der().clone()], key).unwrap();
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (port, upstream) = (listener.local_addr().unwrap().port(), own.port);
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let secured = acceptor.accept(stream);
            tokio::spawn(async move {
                let (mut near, mut far) = (secured.await?, TcpStream::connect(("127.0.0.1", upstream)).await?);
                tokio::io::copy_bidirectional(&mut near, &mut far).await
            });
        }
    });
    (port, made.cert.pem())
}

#[tokio::test]
async fn a_hosted_browser_is_reached_through_tls_only_with_a_trusted_certificate() {
    let (site, world) = (Site::serve(&[("/mail", MAIL)]).await, World::new());
    let own = Own::start(&world, "about:blank").await;
    let (port, certificate) = behind_tls(&own).await;
    let socket = format!("wss://localhost:{port}{}?token=Kxqzr", own.path);
    let untrusted = world.agent_with(&["--cdp-endpoint", &socket]).await;
    tabs(&untrusted)
        .await
        .has_code("no_browser")
        .says("no secure connection")
        .says("SSL_CERT_FILE")
        .never_says("Kxqzr");
    world.cli(&["host", "stop"]).await.exits(0);

    let file = world.write(world.outside().join("trusted.pem"), certificate);
    let world = world.with("SSL_CERT_FILE", file.to_str().unwrap());
    let other_name = world.agent_with(&["--cdp-endpoint", &socket.replace("localhost", "127.0.0.1")]).await;
    tabs(&other_name).await.has_code("no_browser").says("not valid for name");
    // The browser's own answer to /json/version names a plain ws: address.
    for endpoint in [socket, format!("https://localhost:{port}")] {
        let agent = world.agent_with(&["--cdp-endpoint", &endpoint]).await;
        agent.open(&site.url("/mail")).await.succeeds();
        agent.click("button \"Archive\"").await.says("POST /api/archive");
        agent.call("browser_file_upload", json!({ "paths": ["a.txt"] })).await.is("refused").says("hosted browser");
    }
    assert_eq!(site.posts_to("/api/archive").len(), 2);
}
