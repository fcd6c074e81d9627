//! A worker polls Temporal, runs every workflow, and takes attempts for the programs that its own machine offers.

mod attempt;
mod metrics;

use std::collections::{BTreeMap, BTreeSet};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::StreamExt;
use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use surefoot_core::admin::AdminCommand;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::receipt::Receipt;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::runtime::{PollerBehavior, RuntimeOptions};
use temporalio_sdk::{Runtime, WorkerOptions};
use tokio::sync::{Semaphore, watch};
use tokio_util::sync::CancellationToken;

pub(crate) use self::attempt::AttemptActivity;
use self::metrics::Metrics;
use crate::format::{PAGE_QUEUE, WORKFLOW_QUEUE};
use crate::server::causes;
use crate::workflows::{Activities, BatchWorkflow, PageWorkflow, RowWorkflow};
use crate::{Offer, Server};

/// How soon a program that was enabled, edited or disabled is noticed.
const REFRESH_INTERVAL: Duration = Duration::from_secs(3);
const MAX_OFFERS: usize = 50;
/// How long a workflow waits for the worker that has it in memory, before any other may replay it.
const STICKY_TIMEOUT: Duration = Duration::from_secs(2);
const CACHED_WORKFLOWS: usize = 200;
/// A stop reaches an attempt in the answer to a heartbeat.
const HEARTBEAT: Duration = Duration::from_secs(1);

/// The worker's own machine.
pub trait Host: Send + Sync + 'static {
    fn admin(&self, command: AdminCommand) -> BoxFuture<'_, Receipt>;

    /// The programs that are enabled, in profiles that the machine holds.
    fn offers(&self) -> BoxFuture<'_, Result<BTreeSet<Offer>, String>>;
}

pub struct Worker {
    server: Server,
    host: Box<dyn Host>,
    metrics: Metrics,
    /// Cancel this to take no further attempt, and let the running ones end.
    pub drain: CancellationToken,
    /// Cancel this to also stop the running attempts before their next step. Other workers continue them.
    pub halt: CancellationToken,
    slots: Semaphore,
}

impl Worker {
    pub fn new(server: Server, host: impl Host, slots: usize) -> Arc<Self> {
        let drain = CancellationToken::new();
        let halt = CancellationToken::new();
        let metrics = Metrics::new(slots);
        Arc::new(Self { server, host: Box::new(host), metrics, drain, halt, slots: Semaphore::new(slots) })
    }

    /// Returns once the worker has drained.
    pub async fn run(self: &Arc<Self>) -> Result<(), ToolError> {
        let options = RuntimeOptions::builder().heartbeat_interval(None).build().unwrap_or_default();
        let runtime = Runtime::from_current_tokio(options).map_err(|error| worker_error(&error))?;
        let options = WorkerOptions::new(WORKFLOW_QUEUE)
            .register_activities(Activities(self.server.clone()))
            .register_workflow::<BatchWorkflow>()
            .and_then(|options| options.register_workflow::<RowWorkflow>())
            .map_err(|error| worker_error(&error))?
            .sticky_queue_schedule_to_start_timeout(STICKY_TIMEOUT)
            // Each open poll of a worker that has frozen swallows a task.
            .workflow_task_poller_behavior(PollerBehavior::SimpleMaximum(3))
            .max_cached_workflows(CACHED_WORKFLOWS)
            .activity_task_poller_behavior(PollerBehavior::SimpleMaximum(1))
            .build();
        let pages = WorkerOptions::new(PAGE_QUEUE)
            .register_activities(Activities(self.server.clone()))
            .register_workflow::<PageWorkflow>()
            .map_err(|error| worker_error(&error))?
            .max_cached_workflows(0)
            .workflow_task_poller_behavior(PollerBehavior::SimpleMaximum(1))
            .activity_task_poller_behavior(PollerBehavior::SimpleMaximum(1))
            .build();
        let offers = watch::Sender::new(BTreeSet::new());
        let drained = CancellationToken::new();
        let attempts = async {
            // Attempts need the workflows for their claims, so the workflows stop last.
            let _then = drained.drop_guard_ref();
            self.take_attempts(&runtime, offers.subscribe()).await
        };
        let workflows = self.poll(&runtime, options, &drained);
        let pages = self.poll(&runtime, pages, &self.drain);
        tokio::select! {
            ended = futures::future::try_join3(workflows, pages, attempts) => ended.map(drop),
            () = self.refresh_offers(&offers) => Ok(()),
            () = self.watch_server() => Ok(()),
        }
    }

    /// Polls until `stop`, and then waits for the tasks that are running.
    async fn poll(&self, runtime: &Runtime, options: WorkerOptions, stop: &CancellationToken) -> Result<(), ToolError> {
        let made = temporalio_sdk::Worker::new(runtime, self.server.client.clone(), options);
        let mut worker = made.map_err(|error| worker_error(&error))?;
        let shut_down = worker.shutdown_handle();
        let mut running = Box::pin(worker.run());
        if let Some(ended) = stop.run_until_cancelled(&mut running).await {
            return ended.map_err(|error| worker_error(&error));
        }
        shut_down();
        running.await.map_err(|error| worker_error(&error))
    }

    /// Keeps one queue polled for each offer.
    async fn take_attempts(
        self: &Arc<Self>,
        runtime: &Runtime,
        mut offers: watch::Receiver<BTreeSet<Offer>>,
    ) -> Result<(), ToolError> {
        let mut stops = BTreeMap::<Offer, CancellationToken>::new();
        let mut queues = FuturesUnordered::new();
        while !(self.drain.is_cancelled() && queues.is_empty()) {
            let wanted = if self.drain.is_cancelled() { BTreeSet::new() } else { offers.borrow_and_update().clone() };
            for (_, stop) in stops.iter().filter(|(offer, _)| !wanted.contains(offer)) {
                stop.cancel();
            }
            for offer in wanted {
                if let std::collections::btree_map::Entry::Vacant(place) = stops.entry(offer.clone()) {
                    queues.push(self.serve(runtime, offer, place.insert(self.drain.child_token()).clone()));
                }
            }
            tokio::select! {
                _ = offers.changed() => {}
                Some(ended) = queues.next() => drop(stops.remove(&ended?)),
                () = self.drain.cancelled(), if queues.is_empty() => {}
            }
        }
        Ok(())
    }

    async fn serve(
        self: &Arc<Self>,
        runtime: &Runtime,
        offer: Offer,
        stop: CancellationToken,
    ) -> Result<Offer, ToolError> {
        let Offer { program, profile, hash } = &offer;
        let slots = FixedSizeSlotSupplier::new(self.metrics.slots);
        let tuner = TunerHolder::builder()
            .activity_task_slot_supplier(slots)
            .workflow_task_slot_supplier(slots)
            .local_activity_task_slot_supplier(slots)
            .nexus_task_slot_supplier(slots);
        let options = WorkerOptions::new(offer.queue())
            .register_activities(AttemptActivity(Arc::clone(self)))
            .tuner(tuner.build())
            .activity_task_poller_behavior(PollerBehavior::SimpleMaximum(self.metrics.slots.min(2)))
            .max_heartbeat_throttle_interval(HEARTBEAT)
            .build();
        tracing::info!(program, profile, hash = hash.get(..12), "offering");
        let presence = pin!(stop.run_until_cancelled(self.server.announce(&offer, self.metrics.slots)));
        let polled = async {
            let _then = stop.drop_guard_ref();
            self.poll(runtime, options, &stop).await
        };
        futures::future::join(polled, presence).await.0?;
        tracing::info!(program, profile, hash = hash.get(..12), "no longer offering");
        Ok(offer.clone())
    }

    /// A machine whose host cannot be reached offers nothing.
    async fn refresh_offers(&self, offers: &watch::Sender<BTreeSet<Offer>>) {
        let mut last_warning = None;
        loop {
            let found = self.host.offers().await;
            self.metrics.has_host.store(found.is_ok(), Ordering::Relaxed);
            let warning = match &found {
                Err(error) => Some(error.clone()),
                Ok(found) if found.is_empty() => {
                    Some("no program is offered. Run `surefoot program enable NAME`".into())
                }
                Ok(found) if found.len() > MAX_OFFERS => Some(format!("only {MAX_OFFERS} programs are offered")),
                Ok(_) => None,
            };
            if warning != last_warning {
                if let Some(warning) = &warning {
                    tracing::warn!("{warning}");
                }
                last_warning = warning;
            }
            let found: BTreeSet<Offer> = found.unwrap_or_default().into_iter().take(MAX_OFFERS).collect();
            self.metrics.programs.store(found.len(), Ordering::Relaxed);
            offers.send_replace(found);
            tokio::time::sleep(REFRESH_INTERVAL).await;
        }
    }

    async fn watch_server(&self) {
        loop {
            tokio::time::sleep(REFRESH_INTERVAL).await;
            let asked = self.server.is_global().await;
            match (self.metrics.has_server.swap(asked.is_ok(), Ordering::Relaxed), asked) {
                (true, Err(error)) => tracing::warn!("{error} Trying again."),
                (false, Ok(_)) => tracing::info!("Temporal answers again"),
                _ => {}
            }
        }
    }

    /// Why the worker takes no work. `None` if it is ready.
    pub fn why_not_ready(&self) -> Option<&'static str> {
        if self.drain.is_cancelled() {
            Some("it is draining")
        } else if !self.metrics.has_server.load(Ordering::Relaxed) {
            Some("Temporal does not answer")
        } else if !self.metrics.has_host.load(Ordering::Relaxed) {
            Some("its host does not answer")
        } else if self.metrics.programs.load(Ordering::Relaxed) == 0 {
            Some("it offers no program")
        } else {
            None
        }
    }
}

fn worker_error(error: &(dyn std::error::Error + 'static)) -> ToolError {
    ToolError::failed(Code::FleetUnavailable, format!("the worker cannot go on: {}.", causes(error)))
}
