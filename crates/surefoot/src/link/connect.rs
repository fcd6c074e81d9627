//! Finds the home's host, and starts, replaces or stops it.

use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;
use surefoot_core::settings::Settings;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::time::{sleep, timeout};

use crate::home::{self, Home};
use crate::platform::{self, Reader, Writer};
use crate::wire::{self, FromHost, Greeting, ToHost, VERSION};

const ANSWER_WAIT: Duration = Duration::from_secs(10);
const START_WAIT: Duration = Duration::from_secs(20);
const STOP_WAIT: Duration = Duration::from_secs(20);
/// A new host gives way to one that is listening, which may then exit before this client reaches it.
const RESTART_INTERVAL: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_millis(1);

/// An open connection, after the host's greeting.
pub struct HostSocket {
    pub host: Greeting,
    pub incoming: Lines<BufReader<Reader>>,
    pub outgoing: Writer,
}

impl HostSocket {
    pub async fn send(&mut self, message: &ToHost) -> io::Result<()> {
        self.outgoing.write_all(&wire::encode(message)).await
    }

    /// `None` if the host exits first.
    pub async fn status(&mut self) -> Result<Option<Value>> {
        let _ = self.send(&ToHost::Status).await;
        let pid = self.host.pid;
        let line = timeout(ANSWER_WAIT, self.incoming.next_line()).await;
        let line = line.map_err(|_| anyhow!("the host does not answer. End process {pid}."))?;
        Ok(match line.ok().flatten().map(|line| serde_json::from_str(&line)) {
            Some(Ok(FromHost::Status(status))) => Some(status),
            _ => None,
        })
    }

    async fn wait_for_end(&mut self) {
        while let Ok(Some(_)) = self.incoming.next_line().await {}
    }

    /// `None` once the host has gone. One that stays gives the settings that it knows.
    async fn retire(&mut self) -> Option<Value> {
        let _ = self.send(&ToHost::Retire).await;
        while let Ok(Some(line)) = self.incoming.next_line().await {
            if let Ok(FromHost::Staying { settings }) = serde_json::from_str(&line) {
                return Some(settings);
            }
        }
        None
    }
}

/// The host that is running, if one is. Starts nothing.
pub async fn running(home: &Home) -> Result<Option<HostSocket>> {
    let greeted = async {
        let connected = platform::connect(home.path()).await.context("cannot reach the host")?;
        let Some((reader, outgoing)) = connected else { return Ok(None) };
        let mut incoming = BufReader::with_capacity(32 << 10, reader).lines();
        let Ok(Some(greeting)) = incoming.next_line().await else { return Ok(None) };
        let host = serde_json::from_str(&greeting)
            .context("another program listens on the host's socket. End it, or set SUREFOOT_HOME to another folder")?;
        Ok(Some(HostSocket { host, incoming, outgoing }))
    };
    let silence =
        || anyhow!("the host does not answer. End its process, whose id is in {}.", home.log_file().display());
    timeout(ANSWER_WAIT, greeted).await.map_err(|_| silence())?
}

/// A host of this version or a newer one. An older one serves while other clients have tabs in it, if it knows `settings`.
pub async fn running_or_started(home: &Home, settings: &Settings) -> Result<HostSocket> {
    home.prepare()?;
    let deadline = Instant::now() + START_WAIT;
    let mut started: Option<Instant> = None;
    while Instant::now() < deadline {
        match running(home).await? {
            Some(socket) if !wire::is_older(&socket.host.version, VERSION) => return Ok(socket),
            Some(mut older) => {
                let version = older.host.version.clone();
                let Ok(stays) = tokio::time::timeout_at(deadline.into(), older.retire()).await else {
                    bail!("an older host ({version}) is still busy. Call again, or run `surefoot host stop`.");
                };
                match stays.map(|known| wire::unknown_setting(settings, &known)) {
                    None => started = None,
                    Some(None) => return Ok(older),
                    Some(Some(name)) => bail!(
                        "an older host ({version}) has another client's tabs open, and does not know the setting {name}. \
                         End that client, or close its tabs with `surefoot host stop`."
                    ),
                }
            }
            None if started.is_none_or(|at| at.elapsed() > RESTART_INTERVAL) => {
                // A home that cannot be locked is reported here, where someone reads it.
                drop(home.try_lock()?);
                start(home).await.context("cannot start the host")?;
                started = Some(Instant::now());
            }
            None => sleep(POLL_INTERVAL).await,
        }
    }
    bail!("the host did not start in {} s. See {}.", START_WAIT.as_secs(), home.log_file().display())
}

async fn start(home: &Home) -> Result<()> {
    let mut command = tokio::process::Command::new(this_program()?);
    command.args(["host", "detach"]).current_dir(home.path());
    // One client's settings must not become everybody's, nor its token or a worker's keys reach a browser.
    let is_own = |name: &[u8]| name.starts_with(b"SUREFOOT_") || name.starts_with(b"TEMPORAL_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| is_own(name.as_encoded_bytes())) {
        command.env_remove(name);
    }
    command.env(home::VARIABLE, home.path()).stdin(Stdio::null()).stdout(Stdio::null());
    let status = timeout(START_WAIT, command.status()).await??;
    if status.success() { Ok(()) } else { bail!("`surefoot host detach` ended with {status}") }
}

/// The path that this program was started from, even if an upgrade has since replaced the file.
pub fn this_program() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    Ok(path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map(PathBuf::from).unwrap_or(path))
}

/// Returns once the host has exited, with its pid if one was listening.
pub async fn stop(home: &Home) -> Result<Option<u32>> {
    let mut socket = running(home).await?;
    let pid = socket.as_ref().map(|socket| socket.host.pid);
    let exited = async {
        if let Some(socket) = &mut socket {
            let _ = socket.send(&ToHost::Stop).await;
            socket.wait_for_end().await;
        }
        // Another host that listens now had to get the lock first. The old one may still greet as it exits.
        let is_successor = |socket: HostSocket| Some(socket.host.pid) != pid;
        while home.lock_file().exists() && home.try_lock()?.is_none() && !running(home).await?.is_some_and(is_successor)
        {
            sleep(POLL_INTERVAL).await;
        }
        Ok(pid)
    };
    let stuck = || anyhow!("the host did not exit. End its process, whose id is in {}.", home.log_file().display());
    timeout(STOP_WAIT, exited).await.map_err(|_| stuck())?
}
