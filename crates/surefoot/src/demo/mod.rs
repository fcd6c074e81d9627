//! `surefoot demo`: plays built-in pages through a real MCP client, and checks that each reply is true.

mod client;
mod play;
mod scenes;
mod site;

use anyhow::{Context, Result, anyhow};
use surefoot_core::settings::Settings;

use self::client::Client;
use self::play::Play;
pub use self::play::Transcript;
use self::site::Site;
use crate::home::Home;
use crate::link::connect;
use crate::platform;

/// Hands the transcript's text to `show` as it grows. Leaves no process and no file behind, however it ends.
pub async fn run(settings: &Settings, show: &dyn Fn(&str)) -> Result<Transcript> {
    let interruption = platform::interruption()?;
    let scratch =
        tempfile::Builder::new().prefix("surefoot-demo-").tempdir().context("cannot make a temporary folder")?;
    let home = Home::at(scratch.path().join("home"));
    let site = Site::serve().await.context("cannot serve the demo's pages on loopback")?;
    let client = Client::start(settings, &home, &scratch.path().join("project")).await?;

    let mut play = Play::new(&client, show);
    let played = tokio::select! {
        played = scenes::all(&mut play, &site) => played,
        () = interruption => Err(anyhow!("it was interrupted")),
    };
    let transcript = play.end(played);

    client.close().await;
    connect::stop(&home).await?;
    let folder = scratch.path().display().to_string();
    scratch.close().with_context(|| format!("cannot remove {folder}"))?;
    Ok(transcript)
}
