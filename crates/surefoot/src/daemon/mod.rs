//! The process that holds the host: one for each home, started by whichever client needs it first.

mod connection;
mod log;

use std::fs::File;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;
use surefoot_host::Host;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::console;
use crate::home::Home;
use crate::platform::{self, Listener};
use crate::wire::VERSION;

const DEFAULT_IDLE_TIMEOUT: Duration = Duration::from_secs(3600);
/// How long a host that is exiting may keep the lock from its successor.
const LOCK_WAIT: Duration = Duration::from_secs(20);
const DISCONNECT_WAIT: Duration = Duration::from_secs(3);
const SHUTDOWN_WAIT: Duration = Duration::from_secs(10);

/// What the connections share.
struct Daemon {
    host: Host,
    console: console::Server,
    state: Mutex<State>,
    /// Notified when the host should check again whether to exit.
    changed: Notify,
    closing: CancellationToken,
}

struct State {
    /// Zero is never.
    idle_timeout: Duration,
    is_retiring: bool,
    /// Connections that have said hello.
    clients: usize,
    /// Counted from when they are read, which is before the host hears of them.
    calls: usize,
    last_needed: Instant,
}

/// Serves until there is a reason to exit. Returns at once if the home already has a host.
pub async fn serve(home: &Home) -> Result<()> {
    home.prepare()?;
    let Some(lock) = take_lock(home).await? else { return Ok(()) };
    log::start(home.log_file());
    let served = run(home, &lock).await.inspect_err(|error| tracing::error!("{error:#}"));
    // The lock goes with the process, so that whoever waits for it knows that all of this host is gone.
    std::mem::forget(lock);
    served
}

async fn take_lock(home: &Home) -> Result<Option<File>> {
    let deadline = Instant::now() + LOCK_WAIT;
    while Instant::now() < deadline {
        if let Some(lock) = home.try_lock()? {
            return Ok(Some(lock));
        }
        if platform::connect(home.path()).await?.is_some() {
            return Ok(None);
        }
        sleep(Duration::from_millis(2)).await;
    }
    bail!("another process has locked {} and does not answer. End that process", home.lock_file().display())
}

async fn run(home: &Home, lock: &File) -> Result<()> {
    let mut interruption = std::pin::pin!(platform::interruption()?);
    let mut listener = Listener::bind(home.path()).context("cannot listen for clients")?;
    tracing::info!(version = VERSION, pid = std::process::id(), "started");
    if std::env::var_os(platform::IN_CLIENTS_JOB).is_some() {
        tracing::warn!(
            "the client that started this host keeps it in a job, and may kill it and its browsers as it ends"
        );
    }
    let daemon = Arc::new(Daemon::new(home));
    daemon.console.resume().await;
    let has_home = || platform::is_same_file(lock, &home.lock_file());
    let mut connections = JoinSet::new();
    let mut next_check = Instant::now();

    let reason = loop {
        tokio::select! {
            accepted = listener.accept() => {
                match accepted {
                    Ok((reader, writer)) => drop(connections.spawn(connection::serve(daemon.clone(), reader, writer))),
                    Err(error) => {
                        tracing::warn!(%error, "cannot accept a client");
                        sleep(Duration::from_millis(100)).await;
                    }
                }
                continue;
            }
            Some(_) = connections.join_next() => continue,
            () = &mut interruption => break "a signal",
            () = daemon.closing.cancelled() => break "asked to stop",
            () = daemon.changed.notified() => {}
            () = tokio::time::sleep_until(next_check.into()) => {}
        }
        if !has_home() {
            break "its home was removed";
        }
        if let Some(reason) = daemon.reason_to_exit() {
            break reason;
        }
        if !listener.is_reachable() {
            match Listener::bind(home.path()) {
                Ok(fresh) => listener = fresh,
                Err(_) => break "clients can no longer reach it",
            }
        }
        next_check = Instant::now() + daemon.check_interval();
    };

    tracing::info!(reason, "exiting");
    // In a home that was made anew, the address is another host's.
    if has_home() {
        listener.close()
    } else {
        drop(listener)
    }
    daemon.closing.cancel();
    let _ = timeout(DISCONNECT_WAIT, async { while connections.join_next().await.is_some() {} }).await;
    timeout(SHUTDOWN_WAIT, daemon.host.shutdown()).await.context("the browsers did not close in time")
}

impl Daemon {
    fn new(home: &Home) -> Self {
        let state = State {
            idle_timeout: DEFAULT_IDLE_TIMEOUT,
            is_retiring: false,
            clients: 0,
            calls: 0,
            last_needed: Instant::now(),
        };
        let host = Host::open(home.path());
        let closing = CancellationToken::new();
        let console = console::Server::new(home.clone(), host.clone(), closing.clone());
        Self { host, console, state: Mutex::new(state), changed: Notify::new(), closing }
    }

    fn reason_to_exit(&self) -> Option<&'static str> {
        let mut state = self.state.lock();
        let idle = self.host.idle_for().filter(|_| state.calls == 0)?;
        let is_in_use = self.has_tabs_in_use(&state);
        if state.is_retiring && !is_in_use {
            return Some("a newer version is taking over");
        }
        // A person may be working in a window.
        if is_in_use || self.host.status().browsers.iter().any(|browser| browser.tabs > 0 && !browser.headless) {
            state.last_needed = Instant::now();
            return None;
        }
        let is_over = !state.idle_timeout.is_zero() && idle.min(state.last_needed.elapsed()) >= state.idle_timeout;
        is_over.then_some("idle")
    }

    /// A connected client expects its pages to be there.
    fn has_tabs_in_use(&self, state: &State) -> bool {
        state.clients > 0 && self.host.status().browsers.iter().any(|browser| browser.tabs > 0)
    }

    fn check_interval(&self) -> Duration {
        let shortest = Duration::from_millis(10);
        let longest = Duration::from_secs(2);
        match &*self.state.lock() {
            state if state.is_retiring && !self.has_tabs_in_use(state) => shortest,
            state if state.idle_timeout.is_zero() => longest,
            state => (state.idle_timeout / 8).clamp(shortest, longest),
        }
    }
}
