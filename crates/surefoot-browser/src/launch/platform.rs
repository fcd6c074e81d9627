//! The calls that differ between operating systems: how a pipe is passed, who has a profile, and who we are.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use surefoot_core::machine::{Machine, System};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::process::{Child, Command};

pub type Reader = Box<dyn AsyncRead + Send + Unpin>;
pub type Writer = Box<dyn AsyncWrite + Send + Unpin>;

/// This machine, with the variables of a client in place of the host's own.
pub fn machine(forwarded: &BTreeMap<String, String>) -> Machine {
    let forwarded = forwarded.iter().map(|(name, value)| (name.into(), value.into()));
    Machine::new(System::THIS, std::env::home_dir(), std::env::vars_os().chain(forwarded))
}

/// The folder in which a person's own browser keeps its data.
pub fn data_folder_of(channel: &str) -> PathBuf {
    super::places::data_folder(&machine(&BTreeMap::new()), channel).unwrap_or_default()
}

/// The variables that lead to a display, or `None` if there is none.
pub fn display(environment: &BTreeMap<String, String>) -> Option<Vec<(String, String)>> {
    let is_set = |name: &str| environment.get(name).is_some_and(|value| !value.is_empty());
    if System::THIS != System::Linux || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") {
        return Some(Vec::new());
    }
    // MCP clients strip these variables, but the user's own desktop is in a known place.
    let runtime = format!("/run/user/{}", user_id()?);
    if Path::new(&runtime).join("wayland-0").exists() {
        let found =
            [("XDG_RUNTIME_DIR", runtime.as_str()), ("WAYLAND_DISPLAY", "wayland-0"), ("XDG_SESSION_TYPE", "wayland")];
        return Some(found.map(|(name, value)| (name.to_owned(), value.to_owned())).into());
    }
    let has_x = Path::new("/tmp/.X11-unix/X0").exists() && Path::new(&runtime).exists();
    has_x.then(|| vec![("DISPLAY".to_owned(), ":0".to_owned())])
}

/// Chromium's sandbox does not start for root.
pub fn is_root() -> bool {
    user_id() == Some(0)
}

#[cfg(unix)]
fn user_id() -> Option<u32> {
    Some(rustix::process::geteuid().as_raw())
}

#[cfg(windows)]
fn user_id() -> Option<u32> {
    None
}

/// The process that has locked a profile, in words, if it is alive. Chromium itself clears the lock of one that is not.
#[cfg(unix)]
pub fn profile_owner(profile: &Path) -> Option<String> {
    let link = std::fs::read_link(profile.join("SingletonLock")).ok()?;
    let pid: u32 = link.to_str()?.rsplit_once('-')?.1.parse().ok()?;
    std::os::unix::net::UnixStream::connect(profile.join("SingletonSocket")).ok().map(|_| format!("process {pid}"))
}

/// Chromium keeps `lockfile` open, and lets nobody else write to it.
#[cfg(windows)]
pub fn profile_owner(profile: &Path) -> Option<String> {
    const ERROR_SHARING_VIOLATION: i32 = 32;
    let error = std::fs::File::options().write(true).open(profile.join("lockfile")).err()?;
    (error.raw_os_error() == Some(ERROR_SHARING_VIOLATION)).then(|| "it holds the lockfile there".into())
}

/// A profile outside the home is not covered by the home's rights.
pub fn make_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Chromium reads descriptor 3 and writes descriptor 4, and exits when they close.
#[cfg(unix)]
pub fn spawn_with_pipes(mut command: Command) -> io::Result<(Child, Reader, Writer)> {
    use command_fds::{CommandFdExt, FdMapping};
    use tokio::net::unix::pipe;

    let (their_input, our_output) = io::pipe()?;
    let (our_input, their_output) = io::pipe()?;
    let mappings = vec![
        FdMapping { parent_fd: their_input.into(), child_fd: 3 },
        FdMapping { parent_fd: their_output.into(), child_fd: 4 },
    ];
    let child = command.fd_mappings(mappings).map_err(io::Error::other)?.process_group(0).spawn()?;
    let reader = pipe::Receiver::from_owned_fd(our_input.into())?;
    let writer = pipe::Sender::from_owned_fd(our_output.into())?;
    Ok((child, Box::new(reader), Box::new(writer)))
}

#[cfg(windows)]
pub fn spawn_with_pipes(mut command: Command) -> io::Result<(Child, Reader, Writer)> {
    use std::os::windows::io::{AsRawHandle, OwnedHandle};

    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

    let (their_input, our_output) = io::pipe()?;
    let (our_input, their_output) = io::pipe()?;
    let handles = [their_input.as_raw_handle(), their_output.as_raw_handle()];
    for handle in handles {
        // SAFETY: the handle is open and ours. The standard library has no way to let a child inherit one.
        #[allow(unsafe_code)]
        if unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) } == 0 {
            return Err(io::Error::last_os_error());
        }
    }
    let child =
        command.arg(format!("--remote-debugging-io-pipes={},{}", handles[0] as usize, handles[1] as usize)).spawn()?;
    let file = |handle: OwnedHandle| tokio::fs::File::from_std(handle.into());
    Ok((child, Box::new(file(our_input.into())), Box::new(file(our_output.into()))))
}

/// Ends the browser's helpers too, which a renderer in an endless loop would outlive.
#[cfg(unix)]
pub fn kill_group(leader: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    if let Some(group) = i32::try_from(leader).ok().and_then(Pid::from_raw) {
        _ = kill_process_group(group, Signal::KILL);
    }
}

/// Chromium keeps its helpers in a job object that ends with it.
#[cfg(windows)]
pub fn kill_group(_leader: u32) {}
