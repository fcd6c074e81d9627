//! Windows: a named pipe. Privacy rests on the access list that the user's profile folder hands down.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeServer, ServerOptions};

use super::{Reader, Writer};

const CREATE_NO_WINDOW: u32 = 0x0800_0000;
const CREATE_BREAKAWAY_FROM_JOB: u32 = 0x0100_0000;
const ERROR_PIPE_BUSY: i32 = 231;
/// All users share one set of pipe names. A random one, kept in the home, cannot be taken beforehand.
const ADDRESS_FILE: &str = "host.pipe";

pub fn make_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn private_file() -> OpenOptions {
    OpenOptions::new()
}

/// Whether `path` still names the open `file`. The host's working folder cannot be replaced here.
pub fn is_same_file(_file: &File, path: &Path) -> bool {
    path.exists()
}

pub struct Listener {
    name: String,
    address_file: PathBuf,
    waiting: NamedPipeServer,
}

impl Listener {
    /// Only the holder of the home's lock may call this. A pipe's default access list lets no other user write to it.
    pub fn bind(home: &Path) -> io::Result<Self> {
        let random = getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?;
        let name = format!(r"\\.\pipe\surefoot-{}-{random:016x}", super::fingerprint(home)?);
        let waiting = ServerOptions::new().first_pipe_instance(true).create(&name)?;
        let address_file = home.join(ADDRESS_FILE);
        let draft = address_file.with_extension("new");
        fs::write(&draft, &name)?;
        fs::rename(&draft, &address_file)?;
        Ok(Self { name, address_file, waiting })
    }

    pub async fn accept(&mut self) -> io::Result<(Reader, Writer)> {
        let connected = self.waiting.connect().await;
        let pipe = std::mem::replace(&mut self.waiting, ServerOptions::new().create(&self.name)?);
        connected?;
        let (reader, writer) = tokio::io::split(pipe);
        Ok((Box::new(reader), Box::new(writer)))
    }

    pub fn is_reachable(&self) -> bool {
        self.address_file.exists()
    }

    pub fn close(self) {
        let _ = fs::remove_file(&self.address_file);
    }
}

/// `None` if no host is listening.
pub async fn connect(home: &Path) -> io::Result<Option<(Reader, Writer)>> {
    loop {
        match fs::read_to_string(home.join(ADDRESS_FILE)).and_then(|name| ClientOptions::new().open(name)) {
            Ok(pipe) => {
                let (reader, writer) = tokio::io::split(pipe);
                return Ok(Some((Box::new(reader), Box::new(writer))));
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            // The host has yet to open the next instance. The caller holds the deadline.
            Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY) => {
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                let message =
                    "it was started by an administrator. Run `surefoot host stop` in an administrator's terminal";
                return Err(io::Error::new(error.kind(), message));
            }
            Err(error) => return Err(error),
        }
    }
}

/// Starts `surefoot host serve` so that it outlives this process and holds nothing of it open.
///
/// A child of `Command` inherits every inheritable handle, the client's pipes among them, and whoever reads those
/// would wait until the host exits. A child of `Start-Process` inherits none.
pub fn spawn_detached(program: &Path) -> io::Result<()> {
    let system = PathBuf::from(std::env::var_os("SystemRoot").unwrap_or_else(|| r"C:\Windows".into()));
    let start = |flags: u32| {
        std::process::Command::new(system.join(r"System32\WindowsPowerShell\v1.0\powershell.exe"))
            .args(["-NoProfile", "-NonInteractive", "-Command"])
            .arg("Start-Process -WindowStyle Hidden -FilePath $env:SUREFOOT_PROGRAM -ArgumentList 'host','serve'")
            .env("SUREFOOT_PROGRAM", program)
            .envs((flags & CREATE_BREAKAWAY_FROM_JOB == 0).then_some((super::IN_CLIENTS_JOB, "1")))
            .creation_flags(flags)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .status()
    };
    // Some clients keep their servers in a job that forbids leaving it.
    let status = start(CREATE_NO_WINDOW | CREATE_BREAKAWAY_FROM_JOB).or_else(|_| start(CREATE_NO_WINDOW))?;
    if status.success() { Ok(()) } else { Err(io::Error::other(format!("PowerShell ended with {status}"))) }
}

/// There is no limit on the size of a process's files here.
pub fn survive_size_limit() -> io::Result<()> {
    Ok(())
}

/// Resolves when the process is asked to end. It listens from this call on.
pub fn interruption() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    let mut close = tokio::signal::windows::ctrl_close()?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = close.recv() => {}
        }
    })
}

/// Standard input and output are never sockets here.
pub fn stdio_sockets() -> Option<(Reader, Writer)> {
    None
}
