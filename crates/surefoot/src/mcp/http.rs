//! MCP over Streamable HTTP. Other users and web pages can reach a loopback port too, so every request is checked.

use std::io::{IsTerminal, Read, Write};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use futures_util::StreamExt;
use rmcp::model::{ClientJsonRpcMessage, Extensions};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::json;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::roots::Roots;
use super::{Server, refusal, sse};
use crate::config::Config;
use crate::home::Home;
use crate::link::Link;
use crate::loopback::{allowed_host, bearer, has_own_origin, is_token, random_token};
use crate::platform;
use crate::wire::lines::{MAX_BYTES, Message};

const BODY_WAIT: Duration = Duration::from_secs(30);
/// A model may think, or wait for its user, for much longer than the library's five minutes.
const SESSION_IDLE_TIMEOUT: Duration = Duration::from_secs(3600);
const SHORTEST_TOKEN: usize = 16;

/// A server that has its port, and has yet to answer.
pub struct BoundServer {
    pub url: String,
    listener: TcpListener,
    token: String,
    home: Home,
    config: Config,
}

/// What a request is checked against.
struct AccessRules {
    token: String,
    allowed_hosts: Vec<String>,
}

/// Cancelled when a request's response stream is dropped.
#[derive(Clone)]
struct StreamEnd(CancellationToken);

impl BoundServer {
    pub async fn new(home: Home, config: Config, port: u16) -> Result<Self> {
        let token = config.token.clone().map_or_else(|| stored_token(&home), Ok)?;
        let listener = TcpListener::bind((config.server.address.unwrap_or(Ipv4Addr::LOCALHOST.into()), port)).await;
        let listener = listener.with_context(|| format!("cannot listen on port {port} (--port 0 picks a free one)"))?;
        Ok(Self { url: format!("http://{}/mcp", listener.local_addr()?), listener, token, home, config })
    }

    /// The address and a client's config, for standard error. Only a terminal is shown the token: logs get copied.
    pub fn banner(&self) -> String {
        let (token, source) = match &self.config.token {
            Some(_) => ("TOKEN", "TOKEN is the one that you set.".into()),
            None => {
                let shown = if std::io::stderr().is_terminal() { &self.token } else { "TOKEN" };
                (shown, format!("The token is in {}.", self.home.token_file().display()))
            }
        };
        let server =
            json!({ "type": "http", "url": self.url, "headers": { "Authorization": format!("Bearer {token}") } });
        let url = &self.url;
        let entry = json!({ "mcpServers": { "surefoot": server } });
        format!("Listening on {url}\n{entry}\n{source}\nFor a client that takes only an address: {url}?token={token}")
    }

    pub async fn serve(self) -> Result<()> {
        let Self { home, config, token, .. } = self;
        let rules = Arc::new(AccessRules { token, allowed_hosts: config.server.allowed_hosts.clone() });
        let sessionless = Arc::new(Link::new(home.clone(), config.hello(None)));
        let is_shared = config.server.is_one_client;
        let server_on = move |link| {
            let roots = (!is_shared).then(|| Roots::new(home.clone(), config.clone()));
            Server { is_shared, roots, ..Server::new(link) }
        };
        let older_server_on = server_on.clone();
        let shared = sessionless.clone();
        let older = sse::router(Box::new(move || {
            let own = (!is_shared).then(|| Arc::new(shared.sibling()));
            (older_server_on(own.clone().unwrap_or_else(|| shared.clone())), own)
        }));
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(SESSION_IDLE_TIMEOUT);
        // A broken stream cancels its call, so there is no point in inviting clients to resume one.
        sessions.session_config.sse_retry = None;
        let service = StreamableHttpService::new(
            move || Ok(server_on(sessionless.clone())),
            Arc::new(sessions),
            // `admit` checks the host, for both transports.
            StreamableHttpServerConfig::default()
                .disable_allowed_hosts()
                .with_sse_retry(None)
                .with_max_request_body_bytes(MAX_BYTES),
        );
        let router = Router::new()
            .route_service("/mcp", service)
            .route_layer(middleware::from_fn(check_message))
            .route_layer(middleware::from_fn(confirm_delete))
            .merge(older)
            .fallback((StatusCode::NOT_FOUND, "The MCP endpoint is /mcp, or /sse for older clients.\n"))
            .layer(middleware::from_fn_with_state(rules, admit));
        // Without this, the end of each event stream waits for the client's delayed acknowledgement.
        let listener = self.listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        Ok(axum::serve(listener, router).await?)
    }
}

pub(super) fn is_over_http(extensions: &Extensions) -> bool {
    extensions.get::<Parts>().is_some()
}

/// Resolves when nobody is left to read the response. Over stdio it never does.
pub(super) async fn stream_closed(extensions: &Extensions) {
    match extensions.get::<Parts>().and_then(|parts| parts.extensions.get::<StreamEnd>()) {
        Some(StreamEnd(end)) => end.cancelled().await,
        None => std::future::pending().await,
    }
}

fn stored_token(home: &Home) -> Result<String> {
    home.prepare()?;
    let path = home.token_file();
    let read_or_make = || -> Result<String> {
        let mut file = platform::private_file().read(true).write(true).create(true).open(&path)?;
        // Two servers that start together must end up with one token.
        file.lock()?;
        let mut token = String::new();
        (&file).take(4096).read_to_string(&mut token)?;
        if token.is_empty() {
            token = random_token()?;
            file.write_all(token.as_bytes())?;
        }
        let token = token.trim_start_matches('\u{feff}').trim();
        ensure!(token.len() >= SHORTEST_TOKEN, "it is shorter than {SHORTEST_TOKEN} characters");
        Ok(token.to_owned())
    };
    read_or_make().with_context(|| format!("cannot use the token in {} (remove it for a new one)", path.display()))
}

async fn admit(State(rules): State<Arc<AccessRules>>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let Some(host) = allowed_host(headers, &rules.allowed_hosts) else {
        return (StatusCode::FORBIDDEN, "Host must be 127.0.0.1, localhost or one of --allowed-hosts.\n")
            .into_response();
    };
    if !has_own_origin(headers, &host) {
        return (
            StatusCode::FORBIDDEN,
            "Web pages may not call this server, and the Origin header names another site.\n",
        )
            .into_response();
    }
    let mut query = url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
    let given =
        bearer(headers).map(std::borrow::Cow::from).or_else(|| Some(query.find(|(name, _)| name == "token")?.1));
    if !given.is_some_and(|given| is_token(&given, &rules.token)) {
        let advice = "Send `Authorization: Bearer TOKEN`, or end the address in ?token=TOKEN. \
                      The token is in http-token in surefoot's home, or --token.\n";
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], advice).into_response();
    }
    next.run(request).await
}

/// The library answers the end of a session with 202, which the official Python client takes for a failure.
async fn confirm_delete(request: Request, next: Next) -> Response {
    let is_delete = request.method() == Method::DELETE;
    let response = next.run(request).await;
    if is_delete && response.status().is_success() { StatusCode::NO_CONTENT.into_response() } else { response }
}

/// Holds a message to the limits that stdio has, and watches for the end of its response.
async fn check_message(request: Request, next: Next) -> Response {
    if request.method() != Method::POST {
        return next.run(request).await;
    }
    let (mut parts, body) = request.into_parts();
    let Some((message, bytes)) = receive_in_time(body).await else { return too_slow() };
    let is_too_large = message.is_too_large();
    if let Err(unusable) = message.parse::<ClientJsonRpcMessage>() {
        let answer = refusal(&unusable);
        let status = match answer.get("result") {
            Some(_) => StatusCode::OK,
            None if is_too_large => StatusCode::PAYLOAD_TOO_LARGE,
            None => StatusCode::BAD_REQUEST,
        };
        return (status, Json(answer)).into_response();
    }

    let end = CancellationToken::new();
    parts.extensions.insert(StreamEnd(end.clone()));
    let guard = end.drop_guard();
    let response = next.run(Request::from_parts(parts, bytes.into())).await;
    response.map(|body| Body::from_stream(body.into_data_stream().inspect(move |_| _ = &guard)))
}

pub(super) async fn receive_in_time(body: Body) -> Option<(Message, Vec<u8>)> {
    tokio::time::timeout(BODY_WAIT, receive(body)).await.ok()?.ok()
}

pub(super) fn too_slow() -> Response {
    (StatusCode::REQUEST_TIMEOUT, "The request's body did not arrive whole.\n").into_response()
}

/// Reads on past the limit, keeping nothing: a client that is still sending would miss the answer.
async fn receive(body: Body) -> Result<(Message, Vec<u8>), axum::Error> {
    let mut message = Message::default();
    let mut bytes = Vec::new();
    let mut chunks = body.into_data_stream();
    while let Some(chunk) = chunks.next().await.transpose()? {
        message.push(&chunk);
        if bytes.len() <= MAX_BYTES {
            bytes.extend_from_slice(&chunk);
        }
    }
    Ok((message, bytes))
}
