//! What the tests share: a site that keeps the ground truth, a scratch world, and an agent in it.

// Each test module uses its own part of this.
#![allow(dead_code, unused_imports)]

mod agent;
pub mod blog;
mod raw;
mod site;
mod sockets;
#[cfg(unix)]
mod stand_in;
mod world;

use std::time::Duration;

pub use self::agent::{Agent, Answer, Call, refs_in};
pub use self::raw::{Raw, modern_meta};
pub use self::site::{Gate, Received, Site};
pub use self::sockets::RawSite;
#[cfg(unix)]
pub use self::stand_in::StandIn;
pub use self::world::{Ran, World, is_alive, signal};

/// Generous, since it only ever ends a test that has failed.
pub const DEADLINE: Duration = Duration::from_secs(60);

/// Fails the test if `future` takes longer than [`DEADLINE`].
pub async fn within<T>(what: &str, future: impl IntoFuture<Output = T>) -> T {
    tokio::time::timeout(DEADLINE, future).await.unwrap_or_else(|_| panic!("timed out waiting for {what}"))
}

/// Waits for something that sends no event, such as a process's end.
pub async fn until(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    within(what, async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    })
    .await;
}
