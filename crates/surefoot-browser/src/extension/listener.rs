//! The loopback port for the extension.
//!
//! The port and two new tokens go into the extension's folder. Each side shows one of them, so no page, other extension
//! or other user can connect, and whoever takes the port after a host has died cannot drive the browser.

use std::io;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use futures_util::{SinkExt, StreamExt};
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::server::{ErrorResponse, Request, Response};
use tokio_tungstenite::tungstenite::http::StatusCode;
use tokio_tungstenite::{WebSocketStream, accept_hdr_async_with_config};

use super::files::{self, VERSION};
use crate::cdp::socket;
use crate::disk::replace_file;

const ADDRESS_FILE: &str = "host.json";
const GREETING_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_GREETINGS: usize = 64;
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Takes its address out of the folder when it is dropped.
pub struct Listener {
    folder: PathBuf,
    socket: TcpListener,
    address: Address,
    greetings: JoinSet<Option<Visitor>>,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
struct Address {
    port: u16,
    version: &'static str,
    extension_token: String,
    host_token: String,
}

/// An extension that has shown its token, and waits to hear whether it is paired.
pub struct Visitor {
    pub hello: Hello,
    socket: WebSocketStream<TcpStream>,
    host_token: String,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hello {
    /// Of the browser profile. The extension made it up.
    pub id: String,
    pub name: String,
    /// The person has just chosen that name.
    pub is_pairing: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Paired,
    /// Another browser profile has that name.
    Taken,
    /// It has to be paired anew.
    Unknown,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Welcome<'a> {
    host_token: &'a str,
    verdict: Verdict,
}

/// The connection to a paired extension.
pub struct Link(pub(crate) WebSocketStream<TcpStream>);

impl Listener {
    pub async fn bind(folder: &Path) -> io::Result<Self> {
        files::write_files(folder)?;
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let port = socket.local_addr()?.port();
        let address = Address { port, version: VERSION, extension_token: token()?, host_token: token()? };
        replace_file(&folder.join(ADDRESS_FILE), &serde_json::to_vec(&address)?)?;
        Ok(Self { folder: folder.to_owned(), socket, address, greetings: JoinSet::new() })
    }

    pub async fn next(&mut self) -> Visitor {
        loop {
            tokio::select! {
                accepted = self.socket.accept(), if self.greetings.len() < MAX_GREETINGS => match accepted {
                    Ok((stream, _)) => {
                        let greeting = timeout(GREETING_TIMEOUT, greet(stream, self.address.clone()));
                        self.greetings.spawn(async { greeting.await.ok()? });
                    }
                    Err(_) => sleep(ACCEPT_PAUSE).await,
                },
                Some(greeted) = self.greetings.join_next() => {
                    if let Ok(Some(visitor)) = greeted {
                        return visitor;
                    }
                }
            }
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        _ = replace_file(&self.folder.join(ADDRESS_FILE), b"{}");
    }
}

fn token() -> io::Result<String> {
    let mut random = [0; 32];
    getrandom::fill(&mut random).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(random))
}

// The library chose the callback's error type.
#[allow(clippy::result_large_err)]
async fn greet(stream: TcpStream, address: Address) -> Option<Visitor> {
    _ = stream.set_nodelay(true);
    let check = |request: &Request, response: Response| {
        let origin = request.headers().get("origin").map(|origin| origin.as_bytes()).unwrap_or_default();
        let shown = request.uri().path().trim_start_matches('/').as_bytes();
        if origin.starts_with(b"chrome-extension://") && shown.ct_eq(address.extension_token.as_bytes()).into() {
            return Ok(response);
        }
        let mut refusal = ErrorResponse::new(None);
        *refusal.status_mut() = StatusCode::FORBIDDEN;
        Err(refusal)
    };
    let mut socket = accept_hdr_async_with_config(stream, check, Some(socket::limits())).await.ok()?;
    let hello = serde_json::from_str(socket.next().await?.ok()?.to_text().ok()?).ok()?;
    Some(Visitor { hello, socket, host_token: address.host_token })
}

impl Visitor {
    /// Hangs up on one that is not paired.
    pub async fn answer(mut self, verdict: Verdict) -> Option<Link> {
        let welcome = serde_json::to_string(&Welcome { host_token: &self.host_token, verdict }).ok()?;
        timeout(GREETING_TIMEOUT, self.socket.send(Message::text(welcome))).await.ok()?.ok()?;
        (verdict == Verdict::Paired).then_some(Link(self.socket))
    }
}

impl Link {
    /// An extension says nothing until it is asked, so whatever has come is its end.
    pub fn is_open(&mut self) -> bool {
        futures_util::FutureExt::now_or_never(self.0.next()).is_none()
    }
}
