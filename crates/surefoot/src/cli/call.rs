//! Makes one call for a shell, and tells the host whether its reply was printed.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use base64::Engine;
use serde_json::{Map, Value};
use surefoot_core::error::Code;
use surefoot_core::receipt::{Image, Receipt};
use surefoot_core::settings::Settings;
use surefoot_host::Reply;

use super::advice;
use super::output::{Exit, Output, note};
use crate::config::Config;
use crate::home::Home;
use crate::link::Link;
use crate::{platform, wire};

/// How long an interrupted call gets to say how it ended.
const CANCEL_WAIT: Duration = Duration::from_secs(3);

/// What a command needs to reach the host and to answer.
pub struct Shell {
    pub home: Home,
    pub config: Config,
    pub output: Output,
}

/// A reply as it is about to be printed.
pub struct Printout {
    pub text: String,
    pub receipt: Receipt,
}

impl Shell {
    pub fn link(&self) -> Link {
        Link::new(self.home.clone(), self.config.hello(Some(self.config.client.clone())))
    }
}

pub async fn run(shell: Shell, tool: &str, arguments: Map<String, Value>) -> Result<Exit> {
    run_with(shell, tool, arguments, |_| Ok(())).await
}

/// For a user who has named tools and their arguments, and so is answered with those names.
pub async fn run_in_tools_words(shell: Shell, tool: &str, arguments: Map<String, Value>) -> Result<Exit> {
    perform(shell, tool, arguments, std::convert::identity, |_| Ok(())).await
}

/// `finish` may rework the reply before it is printed.
pub async fn run_with(
    shell: Shell,
    tool: &str,
    arguments: Map<String, Value>,
    finish: impl FnOnce(&mut Printout) -> Result<()>,
) -> Result<Exit> {
    perform(shell, tool, arguments, advice::for_shell, finish).await
}

async fn perform(
    Shell { home, config, output }: Shell,
    tool: &str,
    arguments: Map<String, Value>,
    reword: fn(Reply) -> Reply,
    finish: impl FnOnce(&mut Printout) -> Result<()>,
) -> Result<Exit> {
    let interruption = platform::interruption()?;
    let link = Link::new(home, config.hello(Some(config.client.clone())));
    let (id, reply) = link.call(tool, arguments);
    let mut reply = std::pin::pin!(reply);
    let (reply, is_the_hosts) = tokio::select! {
        reply = &mut reply => (reply, true),
        () = interruption => {
            link.cancel(id);
            match tokio::time::timeout(CANCEL_WAIT, reply).await {
                Ok(reply) => (reply, true),
                Err(_) => (wire::unanswered(tool, Code::Cancelled, "this call was interrupted"), false),
            }
        }
    };

    let reply = reword(reply);
    let mut printout = Printout { text: reply.text().to_owned(), receipt: reply.receipt };
    finish(&mut printout)?;
    let mut exit = Exit::of(&printout.receipt);
    let (text, json) = render(printout, &reply.images, &config.settings, &mut exit)?;
    match output.try_print(&text, &json) {
        Ok(()) if is_the_hosts => link.acknowledge(),
        Ok(()) => {}
        Err(error) => {
            link.cancel(id);
            if error.kind() != ErrorKind::BrokenPipe {
                note(&format!("error: cannot print the reply ({error}). It was {}.", json["outcome"]));
                exit = if exit == Exit::Success { Exit::Failed } else { exit };
            }
        }
    }
    link.close().await;
    Ok(exit)
}

/// For a run it also has that run's own fields, such as `id`, `status` and `result`.
pub fn receipt_json(receipt: &Receipt) -> Result<Value> {
    let mut json = serde_json::to_value(receipt)?;
    if let (Value::Object(all), Value::Object(of_run)) = (&mut json, serde_json::to_value(&receipt.evidence.run)?) {
        all.extend(of_run);
    }
    Ok(json)
}

/// A terminal cannot show a picture, so each goes to a file.
fn render(
    Printout { mut text, receipt }: Printout,
    images: &[Image],
    settings: &Settings,
    exit: &mut Exit,
) -> Result<(String, Value)> {
    let mut json = receipt_json(&receipt)?;
    let folder = settings.output_folder();
    // The host has kept a screenshot already.
    let kept = receipt.evidence.file.filter(|_| !images.is_empty()).map(Value::from);
    let mut saved = Vec::from_iter(kept);
    for (index, image) in images.iter().enumerate().skip(saved.len()) {
        match save(image, index, folder.clone()) {
            Ok(path) => {
                text += &format!("\n- saved {}", path.display());
                saved.push(Value::from(path.to_string_lossy()));
            }
            Err(error) => {
                text += &format!("\n- cannot save the picture in {} ({error}). Pass --output-dir.", folder.display());
                *exit = if *exit == Exit::Success { Exit::Failed } else { *exit };
            }
        }
    }
    json["text"] = text.as_str().into();
    if !saved.is_empty() {
        json["images"] = saved.into();
    }
    Ok((text, json))
}

fn save(image: &Image, index: usize, folder: PathBuf) -> Result<PathBuf> {
    let bytes = base64::engine::general_purpose::STANDARD.decode(&image.base64)?;
    let extension = image.mime_type.rsplit('/').next().unwrap_or_default();
    let microseconds = SystemTime::UNIX_EPOCH.elapsed()?.as_micros() + index as u128;
    surefoot_host::create_output_folder(&folder)?;
    let path = folder.join(format!("screenshot-{microseconds}.{extension}"));
    std::fs::File::create_new(&path)?.write_all(&bytes)?;
    Ok(path)
}
