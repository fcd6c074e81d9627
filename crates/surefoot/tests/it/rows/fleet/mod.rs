//! Rows on a fleet: Temporal's dev server, and workers that each have a home.

mod batches;
mod losses;

use std::hash::{BuildHasher, RandomState};
use std::process::Stdio;

use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, ChildStderr, Command};

use super::*;
use crate::support::{Ran, signal, until};

struct Temporal {
    process: Option<Child>,
    folder: TempDir,
    /// For gRPC. The next is for HTTP.
    port: u16,
}

impl Temporal {
    async fn start() -> Self {
        // Below the ports that the system hands out, so that they stay free during a restart.
        let draw = || 10_000 + 2 * u16::try_from(RandomState::new().hash_one(0) % 10_000).unwrap();
        let is_free = |port: u16| std::net::TcpListener::bind(("127.0.0.1", port)).is_ok();
        let port = std::iter::repeat_with(draw).find(|port| is_free(*port) && is_free(port + 1)).unwrap();
        let installed =
            Command::new(repository().join("scripts/dev/temporal.sh")).arg("install").output().await.unwrap();
        assert!(installed.status.success(), "{}", String::from_utf8_lossy(&installed.stderr));
        let mut temporal = Self { process: None, folder: tempfile::tempdir().unwrap(), port };
        temporal.revive().await;
        temporal
    }

    async fn kill(&mut self) {
        self.process.take().unwrap().kill().await.unwrap();
    }

    async fn revive(&mut self) {
        let mut command = Command::new(repository().join("scripts/dev/temporal.sh"));
        command.args(["--port", &self.port.to_string(), "--http-port", &(self.port + 1).to_string(), "--db-filename"]);
        command.arg(self.folder.path().join("temporal.db")).stdout(Stdio::null()).stderr(Stdio::null());
        let namespace = format!("http://127.0.0.1:{}/api/v1/namespaces/default", self.port + 1);
        until("Temporal to start", async || {
            // It picks its inner ports at random, and exits if one has been taken meanwhile.
            if self.process.as_mut().is_none_or(|process| process.try_wait().unwrap().is_some()) {
                self.process = Some(command.kill_on_drop(true).spawn().unwrap());
            }
            get(&namespace).await.is_some_and(|(status, _)| status == 200)
        })
        .await;
    }

    /// A machine that has the program `save` enabled, and is set up for this server.
    async fn machine(&self, store: &Store, program: &str) -> World {
        let address = format!("127.0.0.1:{}", self.port);
        let world = World::new().with("TEMPORAL_ADDRESS", &address).with("TEMPORAL_CONFIG_FILE", "/dev/null");
        store.install(&world, "save", program).await;
        world
    }

    /// Whether its database holds this text anywhere.
    fn has_stored(&self, text: &str) -> bool {
        let mut files = std::fs::read_dir(self.folder.path()).unwrap().map(|file| std::fs::read(file.unwrap().path()));
        files.any(|bytes| String::from_utf8_lossy(&bytes.unwrap_or_default()).contains(text))
    }
}

struct Worker {
    process: Child,
    url: String,
}

impl Worker {
    /// Returns once it is healthy.
    async fn start(world: &World, flags: &[&str]) -> Self {
        // The site holds some answers back until the test has done something else.
        let usual = ["worker", "--metrics-port", "0", "--json", "--timeout-navigation", "40000"];
        let mut command = world.command(&[&usual, flags].concat());
        let mut process = command.spawn().unwrap();
        let (mut log, mut said) = (Said::by(&mut process), BufReader::new(process.stdout.take().unwrap()).lines());
        // The test's own output has it, if the test fails.
        tokio::spawn(async move { while log.next().await.is_some() {} });
        let greeting = within("the worker's greeting", said.next_line()).await.unwrap().unwrap();
        let url = serde_json::from_str::<Value>(&greeting).unwrap()["url"].as_str().expect(&greeting).to_owned();
        let worker = Self { process, url };
        worker.until_health(200).await;
        worker
    }

    fn signal(&self, name: &str) {
        signal(self.process.id().unwrap(), name);
    }

    async fn until_health(&self, wanted: u16) {
        let health = format!("{}/healthz", self.url);
        until(&health, async || get(&health).await.is_some_and(|(status, _)| status == wanted)).await;
    }

    /// The sum of the metrics whose line starts so.
    async fn metric(&self, start: &str) -> u64 {
        let (_, text) = get(&format!("{}/metrics", self.url)).await.unwrap();
        let lines = text.lines().filter(|line| line.starts_with(start));
        lines.map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum()
    }
}

/// What a process writes to standard error.
struct Said(tokio::io::Lines<BufReader<ChildStderr>>);

impl Said {
    fn by(process: &mut Child) -> Self {
        Self(BufReader::new(process.stderr.take().unwrap()).lines())
    }

    async fn next(&mut self) -> Option<String> {
        self.0.next_line().await.ok()?.inspect(|line| eprintln!("{line}"))
    }

    async fn until(&mut self, text: &str) {
        within(text, async { while !self.next().await.expect(text).contains(text) {} }).await;
    }
}

async fn get(url: &str) -> Option<(u16, String)> {
    let answer = reqwest::Client::builder().no_proxy().build().unwrap().get(url).send().await.ok()?;
    Some((answer.status().as_u16(), answer.text().await.ok()?))
}

fn on_fleet<'a>(flags: &[&'a str]) -> Vec<&'a str> {
    each(&[&["--fleet"], flags].concat())
}
