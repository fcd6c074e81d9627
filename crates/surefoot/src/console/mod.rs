//! Serves the console from the host's process. Its port and token are kept in the home, so that an open page finds the
//! next host too.

mod orders;
mod routes;
mod rows;
mod uploads;

use std::io::Write;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use axum::serve::ListenerExt;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use surefoot_core::receipt::ConsoleLinks;
use surefoot_host::{Console, Host};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use self::orders::Orders;
use self::rows::RunningFiles;
use self::uploads::Uploads;
use crate::home::Home;
use crate::loopback::{self, random_token};
use crate::platform;

const TICKET_LASTS: Duration = Duration::from_secs(120);
const TOKEN_LENGTH: usize = 64;

/// It listens only in a home where the console has been asked for.
pub struct Server {
    home: Home,
    host: Host,
    closing: CancellationToken,
    served: tokio::sync::Mutex<Option<Arc<Served>>>,
}

#[derive(Serialize, Deserialize)]
struct Address {
    port: u16,
    token: String,
}

pub struct Served {
    address: Address,
    home: Home,
    console: Console,
    orders: Orders,
    uploads: Uploads,
    running_files: Arc<RunningFiles>,
    /// Each gives the token once. Other users can read the command line that opens a browser.
    tickets: Mutex<Vec<(String, Instant)>>,
    closing: CancellationToken,
}

impl Server {
    pub fn new(home: Home, host: Host, closing: CancellationToken) -> Self {
        Self { home, host, closing, served: Default::default() }
    }

    /// For a host that has just started.
    pub async fn resume(&self) {
        if self.home.console_file().exists() {
            _ = self.serve().await.inspect_err(|error| tracing::warn!("the console is not served: {error:#}"));
        }
    }

    pub async fn links(&self) -> Result<ConsoleLinks> {
        let served = self.serve().await?;
        let ticket = random_token()?;
        let page = format!("http://127.0.0.1:{}/", served.address.port);
        let links = ConsoleLinks {
            url: format!("{page}#token={}", served.address.token),
            ticket_url: format!("{page}#ticket={ticket}"),
        };
        let mut tickets = served.tickets.lock();
        tickets.retain(|(_, made)| made.elapsed() < TICKET_LASTS);
        tickets.push((ticket, Instant::now()));
        Ok(links)
    }

    async fn serve(&self) -> Result<Arc<Served>> {
        let mut slot = self.served.lock().await;
        if let Some(served) = &*slot {
            return Ok(Arc::clone(served));
        }
        let (listener, address) = self.listen().await?;
        let console = self.host.console(address.port);
        let closing = self.closing.clone();
        let served = Arc::new(Served {
            address,
            home: self.home.clone(),
            console,
            orders: Orders::default(),
            uploads: Uploads::new(self.home.path()),
            running_files: Arc::default(),
            tickets: Mutex::default(),
            closing: closing.clone(),
        });
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let serving = axum::serve(listener, routes::router(Arc::clone(&served)));
        tokio::spawn(serving.with_graceful_shutdown(closing.cancelled_owned()).into_future());
        Ok(Arc::clone(slot.insert(served)))
    }

    /// Whoever has taken the old port may be shown the old token, so a new port comes with a new one.
    async fn listen(&self) -> Result<(TcpListener, Address)> {
        let path = self.home.console_file();
        let stored = surefoot_host::read_bounded(&path, 4096).ok();
        let stored = stored.and_then(|bytes| serde_json::from_slice::<Address>(&bytes).ok());
        if let Some(address) = stored.filter(|address| address.port != 0 && address.token.len() == TOKEN_LENGTH)
            && address.token.bytes().all(|byte| byte.is_ascii_hexdigit())
            && let Ok(listener) = TcpListener::bind((Ipv4Addr::LOCALHOST, address.port)).await
        {
            return Ok((listener, address));
        }
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.context("cannot listen on the loopback")?;
        let address = Address { port: listener.local_addr()?.port(), token: random_token()? };
        let file = platform::private_file().write(true).create(true).truncate(true).open(&path);
        file.and_then(|mut file| file.write_all(&crate::wire::encode(&address)))
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok((listener, address))
    }
}

impl Served {
    fn redeem(&self, given: &str) -> bool {
        let is_it =
            |(ticket, made): &mut (String, Instant)| loopback::is_token(given, ticket) && made.elapsed() < TICKET_LASTS;
        self.tickets.lock().extract_if(.., is_it).count() > 0
    }
}
