//! Reaches a running browser's DevTools WebSocket, and makes it look like the pipe.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use http_body_util::{BodyExt, Limited};
use hyper::header::{HOST, HeaderMap, HeaderName, HeaderValue};
use surefoot_core::context::{Endpoint, Private};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader, DuplexStream};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, Message};
use tokio_tungstenite::{WebSocketStream, client_async_with_config};
use tokio_util::sync::CancellationToken;
use url::{Position, Url};

use super::{MAX_MESSAGE_BYTES, tls};
use crate::launch::platform;

const REACH_TIMEOUT: Duration = Duration::from_secs(5);
/// Chrome delays the upgrade until a person has answered its prompt.
const CONSENT_TIMEOUT: Duration = Duration::from_secs(600);
const MAX_DESCRIPTION_BYTES: usize = 64 << 10;
const HOW_TO_OPEN: &str = "Turn remote debugging on at chrome://inspect/#remote-debugging, or start the browser with --remote-debugging-port.";

/// None repeats more of an address than its host and port, since the rest may be a token.
#[derive(Debug, thiserror::Error)]
pub enum AttachError {
    #[error("that browser is not open to debugging: {0} names no port. {HOW_TO_OPEN}")]
    NoPort(PathBuf),
    #[error("no browser answers at {place} ({cause}). {HOW_TO_OPEN}")]
    Unreachable { place: String, cause: String },
    #[error(
        "the browser at {place} turned the connection away with status {status}. Allow it when the browser asks, and check --cdp-endpoint and --cdp-header."
    )]
    TurnedAway { place: String, status: u16 },
    #[error("what answers at {0} does not speak the DevTools protocol over a WebSocket. Check --cdp-endpoint.")]
    NoBrowser(String),
    #[error(
        "no secure connection to {place} could be made ({cause}). Check --cdp-endpoint. To trust another authority, set SSL_CERT_FILE and run `surefoot host stop`."
    )]
    Insecure { place: String, cause: String },
}

/// The stream ends when the browser hangs up or `hang_up` is cancelled.
pub async fn connect(
    endpoint: &Endpoint,
    headers: &BTreeMap<String, Private>,
    hang_up: CancellationToken,
) -> Result<DuplexStream, AttachError> {
    let header = |(name, value): (&String, &Private)| {
        Some((HeaderName::from_bytes(name.as_bytes()).ok()?, HeaderValue::from_bytes(value.0.as_bytes()).ok()?))
    };
    let headers: HeaderMap = headers.iter().filter_map(header).collect();
    let url = match endpoint {
        Endpoint::Url(given) => Url::parse(&given.0).map_err(|_| AttachError::NoBrowser("that address".into()))?,
        Endpoint::Folder(folder) => announced_in(folder)?,
        Endpoint::Channel(channel) => announced_in(&platform::data_folder_of(channel))?,
        Endpoint::Extension => return Err(AttachError::NoBrowser("the extension".into())),
    };
    let url = if url.scheme().starts_with("http") { discover(url, &headers).await? } else { url };
    let mut request = url.as_str().into_client_request().map_err(|_| AttachError::NoBrowser(place(&url)))?;
    request.headers_mut().extend(headers);

    let upgrade = client_async_with_config(request, dial(&url).await?, Some(limits()));
    let (socket, _) = match timeout(CONSENT_TIMEOUT, upgrade).await {
        Ok(Ok(upgraded)) => upgraded,
        Ok(Err(tungstenite::Error::Http(response))) => {
            return Err(AttachError::TurnedAway { place: place(&url), status: response.status().as_u16() });
        }
        Ok(Err(_)) => return Err(AttachError::NoBrowser(place(&url))),
        Err(_) => return Err(unreachable(&url, "nobody allowed the connection in 10 minutes")),
    };
    Ok(as_pipe(socket, hang_up))
}

pub fn limits() -> WebSocketConfig {
    WebSocketConfig::default().max_message_size(Some(MAX_MESSAGE_BYTES)).max_frame_size(Some(MAX_MESSAGE_BYTES))
}

pub fn as_pipe(
    socket: WebSocketStream<impl AsyncRead + AsyncWrite + Unpin + Send + 'static>,
    hang_up: CancellationToken,
) -> DuplexStream {
    let (ours, theirs) = tokio::io::duplex(1 << 16);
    tokio::spawn(relay(socket, theirs, hang_up));
    ours
}

/// The file has the port on its first line, and the path on its second.
fn announced_in(folder: &Path) -> Result<Url, AttachError> {
    let file = folder.join("DevToolsActivePort");
    let read = || {
        file.metadata().ok().filter(|about| about.is_file() && about.len() < 1024)?;
        let text = surefoot_core::text::decode(&std::fs::read(&file).ok()?).ok()?;
        let mut lines = text.lines().map(str::trim);
        let mut url = Url::parse(&format!("ws://127.0.0.1:{}", lines.next()?.parse::<u16>().ok()?)).ok()?;
        url.set_path(lines.next().unwrap_or("/devtools/browser"));
        Some(url)
    };
    read().ok_or(AttachError::NoPort(file))
}

/// Asks an `http` address for its WebSocket's.
async fn discover(mut url: Url, headers: &HeaderMap) -> Result<Url, AttachError> {
    let stream = dial(&url).await?;
    let query = &url[Position::AfterPath..Position::AfterQuery];
    let path = format!("{}/json/version{query}", url.path().trim_end_matches('/'));
    let ask = async {
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(hyper_util::rt::TokioIo::new(stream)).await.ok()?;
        let mut request = hyper::Request::get(path)
            .header(HOST, &url[Position::BeforeHost..Position::AfterPort])
            .body(String::new())
            .ok()?;
        request.headers_mut().extend(headers.clone());
        let exchange = async move {
            let (head, body) = sender.send_request(request).await.ok()?.into_parts();
            Some((head.status.as_u16(), Limited::new(body, MAX_DESCRIPTION_BYTES).collect().await.ok()?.to_bytes()))
        };
        tokio::join!(exchange, connection).0
    };
    match timeout(REACH_TIMEOUT, ask).await.ok().flatten() {
        Some((200, body)) => {
            let described: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
            let socket = described["webSocketDebuggerUrl"].as_str().and_then(|address| Url::parse(address).ok());
            let socket = socket.filter(|socket| matches!(socket.scheme(), "ws" | "wss"));
            socket.map(|socket| no_less_secure(socket, url.clone())).ok_or_else(|| AttachError::NoBrowser(place(&url)))
        }
        // With its own switch for remote debugging, Chrome serves only the WebSocket.
        Some((404, _)) => {
            _ = url.set_scheme(if tls::is_asked_by(&url) { "wss" } else { "ws" });
            url.set_path("/devtools/browser");
            Ok(url)
        }
        Some((status, _)) => Err(AttachError::TurnedAway { place: place(&url), status }),
        None => Err(AttachError::NoBrowser(place(&url))),
    }
}

/// A browser behind a TLS proxy names its own plain address, which would get the headers in the clear.
fn no_less_secure(socket: Url, mut asked: Url) -> Url {
    if tls::is_asked_by(&socket) || !tls::is_asked_by(&asked) {
        return socket;
    }
    _ = asked.set_scheme("wss");
    asked.set_path(&format!("{}{}", asked.path().trim_end_matches('/'), socket.path()));
    asked
}

async fn dial(url: &Url) -> Result<tls::Stream, AttachError> {
    let connected = timeout(REACH_TIMEOUT, TcpStream::connect(place(url))).await;
    let stream =
        connected.map_err(|_| unreachable(url, "timed out"))?.map_err(|error| unreachable(url, error.kind()))?;
    _ = stream.set_nodelay(true);
    let secured = timeout(REACH_TIMEOUT, tls::secure(stream, url)).await.map_err(|_| unreachable(url, "timed out"))?;
    secured.map_err(|error| AttachError::Insecure { place: place(url), cause: error.to_string() })
}

fn place(url: &Url) -> String {
    format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or(80))
}

fn unreachable(url: &Url, cause: impl ToString) -> AttachError {
    AttachError::Unreachable { place: place(url), cause: cause.to_string() }
}

async fn relay(
    socket: WebSocketStream<impl AsyncRead + AsyncWrite + Unpin>,
    pipe: DuplexStream,
    hang_up: CancellationToken,
) {
    let (mut sink, mut stream) = socket.split();
    let (reader, mut writer) = tokio::io::split(pipe);
    let outward = async {
        let mut messages = BufReader::new(reader).split(0);
        while let Ok(Some(bytes)) = messages.next_segment().await {
            sink.send(Message::text(String::from_utf8(bytes).ok()?)).await.ok()?;
        }
        Some(())
    };
    let inward = async {
        while let Some(Ok(message)) = stream.next().await {
            if let Message::Text(text) = message {
                writer.write_all(text.as_bytes()).await.ok()?;
                writer.write_all(&[0]).await.ok()?;
            }
        }
        Some(())
    };
    tokio::select! {
        _ = outward => {}
        _ = inward => {}
        () = hang_up.cancelled() => {}
    }
}
