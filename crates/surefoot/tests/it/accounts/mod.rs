//! Secrets, and logins that last.

#[cfg(unix)]
mod commands;
mod profiles;
mod secrets;
mod sensitive;
#[cfg(target_os = "linux")]
mod store;

use tokio::io::AsyncWriteExt;

use crate::support::{Agent, Ran, World, until};

/// Runs a command with `input` on its stdin.
async fn piped(world: &World, arguments: &[&str], input: &str) -> Ran {
    let mut child = world.command(arguments).spawn().unwrap();
    // A command that refuses its arguments never reads it.
    _ = child.stdin.take().unwrap().write_all(input.as_bytes()).await;
    Ran::wait(child).await
}

/// A call that crosses the news of the host's end is answered as lost, so this makes harmless ones.
pub async fn reconnect(agent: &Agent) {
    until("the next host", async || !agent.call("toolbox", serde_json::json!({})).await.is_error).await;
}

#[cfg(unix)]
fn is_private(path: &std::path::Path) -> bool {
    std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o077 == 0
}
