//! `surefoot worker`: joins this machine's host to the fleet, answers for its health, and drains when told to stop.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::routing::get;
use clap::ArgMatches;
use futures_util::future::BoxFuture;
use serde_json::json;
use surefoot_core::admin::AdminCommand;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::receipt::{ProgramSummary, Receipt};
use surefoot_fleet::Offer;
use surefoot_fleet::worker::{Host, Worker};
use tokio::net::TcpListener;
use tokio::time::timeout;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::{check_failover, connect, profile};
use crate::cli::call::Shell;
use crate::cli::output::{Exit, Failure};
use crate::cli::required;
use crate::home::Home;
use crate::link::Link;
use crate::platform;

/// For rows that were stopped to say how far they had come.
const HALT_WAIT: Duration = Duration::from_secs(20);

pub async fn run(shell: &Shell, matches: &ArgMatches) -> Result<Exit, Failure> {
    let machine = Machine { link: Link::new(shell.home.clone(), shell.config.hello(None)), home: shell.home.clone() };
    let profile = profile(None, &shell.config.settings);
    let slots = required::<u8>(matches, "slots")?;
    if !machine.holds(profile) {
        let advice = format!("Sign in with `surefoot profile login {profile} URL`, or use `surefoot profile import`.");
        return Err(
            ToolError::refused(Code::NotFound, format!("this machine has no profile {profile}. {advice}")).into()
        );
    }
    let listener = match matches.get_one::<u16>("metrics-port") {
        None => None,
        Some(port) => {
            let taken = || format!("cannot listen on port {port}. Pass another --metrics-port");
            Some(TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).await.with_context(taken)?)
        }
    };
    let server = connect(matches, matches.get_one::<String>("name").map(String::as_str)).await?;
    check_failover(&server, matches)?;
    let name = server.name().to_owned();
    let address = server.address.clone();
    let namespace = server.namespace.clone();
    let worker = Worker::new(server, machine, slots.into());
    let interruption = platform::interruption()?;
    start_log();

    let url = listener.as_ref().map(TcpListener::local_addr).transpose()?.map(|address| format!("http://{address}"));
    let mut text = format!("Worker {name} has {slots} slots, in namespace {namespace} at {address}.");
    text.extend(url.as_ref().map(|url| format!(" Metrics: {url}/metrics")));
    shell.output.print(&text, &json!({ "name": name, "slots": slots, "url": url, "text": text }))?;
    if let Some(listener) = listener {
        tokio::spawn(axum::serve(listener, probes(Arc::clone(&worker))).into_future());
    }
    let drain_time = Duration::from_secs(required::<u32>(matches, "drain-timeout")?.into());
    tokio::select! {
        drained = worker.run() => drained?,
        stuck = wind_down(&worker, interruption, drain_time) => stuck?,
    }
    tracing::info!("drained");
    Ok(Exit::Success)
}

/// It ends only with an error: a worker that has drained is not waiting for it.
async fn wind_down(worker: &Worker, first: impl Future<Output = ()>, drain_time: Duration) -> anyhow::Result<()> {
    first.await;
    let second = platform::interruption()?;
    worker.drain.cancel();
    tracing::info!("draining: running rows have {} s. Another signal hands them back now", drain_time.as_secs());
    _ = timeout(drain_time, second).await;
    let third = platform::interruption()?;
    worker.halt.cancel();
    tracing::info!("handing its rows back");
    _ = timeout(HALT_WAIT, third).await;
    bail!("the worker left before Temporal had heard how its rows ended. They go on as after a crash")
}

/// The SDK warns of much that is routine here, such as a poll that a restart of the server cut.
fn start_log() {
    let wanted = Targets::new().with_target("surefoot", Level::INFO).with_default(Level::ERROR);
    let log = tracing_subscriber::fmt()
        .with_ansi(false)
        .with_target(false)
        .with_writer(std::io::stderr)
        .finish()
        .with(wanted);
    _ = log.try_init();
}

fn probes(worker: Arc<Worker>) -> Router {
    let metrics = async |State(worker): State<Arc<Worker>>| {
        ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], worker.metrics_text())
    };
    let health = async |State(worker): State<Arc<Worker>>| match worker.why_not_ready() {
        None => (StatusCode::OK, "ok\n".to_owned()),
        Some(reason) => (StatusCode::SERVICE_UNAVAILABLE, format!("{reason}\n")),
    };
    Router::new().route("/metrics", get(metrics)).route("/healthz", get(health)).with_state(worker)
}

struct Machine {
    link: Link,
    home: Home,
}

impl Machine {
    /// The project's own and the throwaway one are made when needed. Any other is a login that someone put here.
    fn holds(&self, profile: &str) -> bool {
        matches!(profile, "default" | "isolated")
            || surefoot_host::list_profiles(self.home.path(), self.link.settings())
                .iter()
                .any(|(name, _)| name == profile)
    }

    fn offer(&self, listed: ProgramSummary) -> Option<Offer> {
        let details = listed.details.filter(|_| listed.enabled)?;
        let profile = profile(details.profile.as_deref(), self.link.settings());
        self.holds(profile).then(|| Offer { program: listed.name, hash: details.hash, profile: profile.into() })
    }
}

impl Host for Machine {
    fn admin(&self, command: AdminCommand) -> BoxFuture<'_, Receipt> {
        Box::pin(async { self.link.admin(command).await.receipt })
    }

    fn offers(&self) -> BoxFuture<'_, Result<BTreeSet<Offer>, String>> {
        Box::pin(async {
            let receipt = self.link.admin(AdminCommand::List).await.receipt;
            let listed = receipt.evidence.programs.ok_or(receipt.summary)?;
            Ok(listed.into_iter().filter_map(|program| self.offer(program)).collect())
        })
    }
}
