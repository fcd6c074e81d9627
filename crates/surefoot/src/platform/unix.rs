//! Linux and macOS: a Unix socket in a private folder.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::net::{UnixListener, UnixStream};
use tokio::signal::unix::{SignalKind, signal};

use super::{Reader, Writer};

/// `sun_path` holds 104 bytes on macOS and 108 on Linux.
const LONGEST_SOCKET_PATH: usize = 100;
const STICKY: u32 = 0o1000;

pub fn make_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    let metadata = fs::metadata(path)?;
    if metadata.uid() != user() {
        return Err(io::Error::other("it belongs to another user"));
    }
    if metadata.mode() & STICKY != 0 {
        return Err(io::Error::other("it is shared between users"));
    }
    if metadata.mode() & 0o077 != 0 {
        fs::set_permissions(path, Permissions::from_mode(metadata.mode() & 0o700))?;
    }
    Ok(())
}

pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}

/// Whether `path` still names the open `file`.
pub fn is_same_file(file: &File, path: &Path) -> bool {
    match (file.metadata(), fs::metadata(path)) {
        (Ok(open), Ok(named)) => (open.dev(), open.ino()) == (named.dev(), named.ino()),
        (_, Err(error)) => error.kind() != io::ErrorKind::NotFound,
        (Err(_), _) => true,
    }
}

fn user() -> u32 {
    rustix::process::geteuid().as_raw()
}

fn socket_path(home: &Path) -> io::Result<PathBuf> {
    let path = home.canonicalize()?.join("host.sock");
    if path.as_os_str().len() <= LONGEST_SOCKET_PATH {
        return Ok(path);
    }
    // Not `TMPDIR`, which clients strip. Anyone can make a name in /tmp, so the folder is checked and never mended.
    let folder = PathBuf::from(format!("/tmp/surefoot-{}", user()));
    match DirBuilder::new().mode(0o700).create(&folder) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
        _ => require_private(&folder)?,
    }
    Ok(folder.join(format!("{}.sock", super::fingerprint(home)?)))
}

fn require_private(folder: &Path) -> io::Result<()> {
    let metadata = fs::symlink_metadata(folder)?;
    if metadata.is_dir() && metadata.uid() == user() && metadata.mode() & 0o077 == 0 {
        return Ok(());
    }
    let folder = folder.display();
    Err(io::Error::other(format!("{folder} is not a private folder of yours; remove it, or use a shorter home")))
}

pub struct Listener {
    socket: UnixListener,
    path: PathBuf,
}

impl Listener {
    /// Only the holder of the home's lock may call this: it replaces what a killed host left behind.
    pub fn bind(home: &Path) -> io::Result<Self> {
        let path = socket_path(home)?;
        let _ = fs::remove_file(&path);
        Ok(Self { socket: UnixListener::bind(&path)?, path })
    }

    pub async fn accept(&mut self) -> io::Result<(Reader, Writer)> {
        Ok(halves(self.socket.accept().await?.0))
    }

    /// Cleaners of /tmp remove old sockets.
    pub fn is_reachable(&self) -> bool {
        self.path.exists()
    }

    pub fn close(self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// `None` if no host is listening.
pub async fn connect(home: &Path) -> io::Result<Option<(Reader, Writer)>> {
    use io::ErrorKind::{ConnectionRefused, ConnectionReset, NotFound, WouldBlock};
    match async { UnixStream::connect(socket_path(home)?).await }.await {
        Ok(stream) => Ok(Some(halves(stream))),
        Err(error) if matches!(error.kind(), NotFound | ConnectionRefused | ConnectionReset | WouldBlock) => Ok(None),
        Err(error) => Err(error),
    }
}

fn halves(stream: UnixStream) -> (Reader, Writer) {
    let (reader, writer) = stream.into_split();
    (Box::new(reader), Box::new(writer))
}

/// Starts `surefoot host serve` so that it outlives this process and holds nothing of it open.
///
/// This runs in a go-between that exits at once, so a client that kills its server's process tree misses the host.
pub fn spawn_detached(program: &Path) -> io::Result<()> {
    // It fails only in a process that already leads its group.
    let _ = rustix::process::setsid();
    close_fds::set_fds_cloexec(3, &[]);
    let mut command = std::process::Command::new(program);
    command.args(["host", "serve"]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command.spawn().map(drop)
}

/// From here on, a write past the file size limit fails as on a full disk, and does not end the process.
pub fn survive_size_limit() -> io::Result<()> {
    signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw())).map(drop)
}

/// Resolves when the process is asked to end. It listens from this call on.
pub fn interruption() -> io::Result<impl Future<Output = ()>> {
    survive_size_limit()?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Standard input and output without helper threads, where they are sockets, as Node makes them.
pub fn stdio_sockets() -> Option<(Reader, Writer)> {
    let socket = |fd: BorrowedFd<'_>| {
        let file = File::from(fd.try_clone_to_owned().ok()?);
        let is_socket = file.metadata().ok()?.file_type().is_socket();
        is_socket.then(|| std::os::unix::net::UnixStream::from(std::os::fd::OwnedFd::from(file)))
    };
    let register = |socket: std::os::unix::net::UnixStream| {
        socket.set_nonblocking(true).ok()?;
        UnixStream::from_std(socket).ok()
    };
    let input = socket(io::stdin().as_fd())?;
    let output = socket(io::stdout().as_fd())?;
    Some((Box::new(register(input)?), Box::new(register(output)?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fallback_folder_must_be_private_and_no_link() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("folder");
        let link = scratch.path().join("link");
        make_private_folder(&folder).unwrap();
        std::os::unix::fs::symlink(&folder, &link).unwrap();
        assert!(require_private(&folder).is_ok());
        assert!(require_private(&link).is_err());
        fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
        assert!(require_private(&folder).is_err());
    }

    #[test]
    fn a_shared_folder_is_refused_and_left_as_it_is() {
        let scratch = tempfile::tempdir().unwrap();
        fs::set_permissions(scratch.path(), Permissions::from_mode(0o1777)).unwrap();
        assert!(make_private_folder(scratch.path()).is_err());
        assert_eq!(fs::metadata(scratch.path()).unwrap().mode() & 0o7777, 0o1777);
    }
}
