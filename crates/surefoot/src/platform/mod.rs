//! All that the front ends do differently on each operating system.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io;
use std::path::Path;

use sha2::{Digest, Sha256};
use surefoot_core::machine::{Machine, System};
use tokio::io::{AsyncRead, AsyncWrite};

#[cfg(unix)]
pub use self::unix::*;
#[cfg(windows)]
pub use self::windows::*;

pub type Reader = Box<dyn AsyncRead + Send + Unpin>;
pub type Writer = Box<dyn AsyncWrite + Send + Unpin>;

/// Set for a host that could not leave the Windows job of the client that started it.
pub const IN_CLIENTS_JOB: &str = "SUREFOOT_IN_CLIENTS_JOB";

pub fn machine() -> Machine {
    Machine::new(System::THIS, std::env::home_dir(), std::env::vars_os())
}

/// A short name for a folder, the same by whichever path it is reached.
fn fingerprint(folder: &Path) -> io::Result<String> {
    let digest = Sha256::digest(folder.canonicalize()?.as_os_str().as_encoded_bytes());
    Ok(digest.iter().take(12).map(|byte| format!("{byte:02x}")).collect())
}
