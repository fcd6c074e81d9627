//! Which workers offer a program. Temporal lists the pollers of a queue, but a busy worker does not poll for attempts,
//! and a queue's name cannot be searched for. So each worker also polls a queue that never has a task, under an
//! identity that says what it offers.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use surefoot_core::encode::Encoder;
use surefoot_core::error::{Code, ToolError};
use temporalio_client::tonic::IntoRequest;
use temporalio_common::protos::temporal::api::enums::v1::TaskQueueType;
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflowservice::v1::{
    DescribeTaskQueueRequest, PollActivityTaskQueueRequest,
};
use tokio::time::Instant;

use crate::{Offer, Server};

/// The server lists a poller for minutes after its last poll, so only a recent poll shows that a worker is alive.
const ANNOUNCE_INTERVAL: Duration = Duration::from_secs(3);
const MAX_POLL_AGE: Duration = Duration::from_secs(7);
const SEARCH_TIMEOUT: Duration = Duration::from_secs(4);
const SEARCH_INTERVAL: Duration = Duration::from_millis(250);

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct WorkerInfo {
    worker: String,
    profile: String,
    hash: String,
    slots: usize,
}

fn queue(program: &str) -> Option<TaskQueue> {
    Some(TaskQueue { name: format!("surefoot/v1/workers/{program}"), ..Default::default() })
}

impl Server {
    /// Keeps this worker listed for `offer`, until the future is dropped.
    pub(crate) async fn announce(&self, offer: &Offer, slots: usize) {
        let worker = self.name().to_owned();
        let info = WorkerInfo { worker, profile: offer.profile.clone(), hash: offer.hash.clone(), slots };
        let request = PollActivityTaskQueueRequest {
            namespace: self.namespace.clone(),
            task_queue: queue(&offer.program),
            identity: serde_json::to_string(&info).unwrap_or_default(),
            ..Default::default()
        };
        let mut service = self.client.connection().workflow_service();
        loop {
            let next = Instant::now() + ANNOUNCE_INTERVAL;
            _ = tokio::time::timeout_at(next, service.poll_activity_task_queue(request.clone().into_request())).await;
            tokio::time::sleep_until(next).await;
        }
    }

    /// The total slots of the workers that make exactly this offer. If there is none, the error says what they offer.
    pub async fn slots(&self, offer: &Offer) -> Result<usize, ToolError> {
        let deadline = Instant::now() + SEARCH_TIMEOUT;
        let first = self.workers(&offer.program).await?;
        loop {
            let workers = self.workers(&offer.program).await?;
            // A poll since the first listing gives the server's time, which this machine's clock may not match.
            let server_time = workers.iter().filter(|seen| !first.contains(seen)).map(|(_, time)| *time).max();
            let now = server_time.unwrap_or_else(SystemTime::now);
            let is_alive =
                |time: &SystemTime| now.duration_since(*time).map_or(server_time.is_some(), |age| age < MAX_POLL_AGE);
            let alive: Vec<WorkerInfo> =
                workers.into_iter().filter(|(_, time)| is_alive(time)).map(|(info, _)| info).collect();
            let fitting = alive.iter().filter(|info| info.profile == offer.profile && info.hash == offer.hash);
            if let Some(slots) = fitting.map(|info| info.slots).reduce(usize::saturating_add) {
                return Ok(slots);
            }
            if Instant::now() >= deadline {
                return Err(self.no_worker_error(offer, &alive));
            }
            tokio::time::sleep(SEARCH_INTERVAL).await;
        }
    }

    async fn workers(&self, program: &str) -> Result<Vec<(WorkerInfo, SystemTime)>, ToolError> {
        let request = DescribeTaskQueueRequest {
            namespace: self.namespace.clone(),
            task_queue: queue(program),
            task_queue_type: TaskQueueType::Activity.into(),
            ..Default::default()
        };
        let mut service = self.client.connection().workflow_service();
        let answer = self.with_timeout(service.describe_task_queue(request.into_request())).await?;
        let pollers = answer.map_err(|status| self.temporal_error(&status))?.into_inner().pollers.into_iter();
        Ok(pollers
            .filter_map(|poller| {
                Some((serde_json::from_str(&poller.identity).ok()?, poller.last_access_time?.try_into().ok()?))
            })
            .collect())
    }

    fn no_worker_error(&self, Offer { program, hash, profile }: &Offer, alive: &[WorkerInfo]) -> ToolError {
        let list = |items: BTreeSet<String>| {
            items.iter().take(5).map(|item| Encoder::default().inline(item)).collect::<Vec<_>>().join(", ")
        };
        let short = |hash: &str| hash.chars().take(12).collect::<String>();
        let same_profile = alive.iter().filter(|info| info.profile == *profile);
        let others = list(same_profile.map(|info| format!("{} has {}", info.worker, short(&info.hash))).collect());
        if !others.is_empty() {
            let message = format!(
                "no worker has this version of program {program} enabled: its hash is {} here, and {others}. Give them the same file, and run `surefoot program enable {program}` there.",
                short(hash)
            );
            return ToolError::refused(Code::ProgramMismatch, message);
        }
        let message = match list(alive.iter().map(|info| info.profile.clone()).collect()) {
            profiles if profiles.is_empty() => format!(
                "no worker in namespace {} offers program {program}. On a machine that has the profile {profile}, enable the program and run `surefoot worker`.",
                self.namespace
            ),
            profiles => format!(
                "no worker holds the profile {profile} for program {program}; it is offered with: {profiles}. Pass one of those as --profile, or start `surefoot worker --profile {profile}`."
            ),
        };
        ToolError::refused(Code::NoWorker, message)
    }
}
