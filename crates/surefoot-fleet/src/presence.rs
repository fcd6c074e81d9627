//! Who offers a program. Temporal lists the pollers of a queue, but a busy worker does not poll for attempts, and a
//! queue's name cannot be searched for. So each worker also polls a queue that never has a task, under a name that
//! says what it offers.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use surefoot_core::encode::Encoder;
use surefoot_core::fault::{Code, Fault};
use temporalio_client::tonic::IntoRequest;
use temporalio_common::protos::temporal::api::enums::v1::TaskQueueType;
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflowservice::v1::{
    DescribeTaskQueueRequest, PollActivityTaskQueueRequest,
};
use tokio::time::Instant;

use crate::{Offer, Server};

/// The server lists a poller for minutes after its last poll, so only its time tells the living from the dead.
const BEAT: Duration = Duration::from_secs(3);
const FRESH: Duration = Duration::from_secs(7);
const LOOKING_TIME: Duration = Duration::from_secs(4);
const LOOK_AGAIN: Duration = Duration::from_millis(250);

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Sign {
    worker: String,
    profile: String,
    hash: String,
    slots: usize,
}

fn queue(program: &str) -> Option<TaskQueue> {
    Some(TaskQueue { name: format!("surefoot/v1/workers/{program}"), ..Default::default() })
}

impl Server {
    /// Goes on until it is dropped.
    pub(crate) async fn announce(&self, offer: &Offer, slots: usize) {
        let worker = self.name().to_owned();
        let sign = Sign { worker, profile: offer.profile.clone(), hash: offer.hash.clone(), slots };
        let request = PollActivityTaskQueueRequest {
            namespace: self.namespace.clone(),
            task_queue: queue(&offer.program),
            identity: serde_json::to_string(&sign).unwrap_or_default(),
            ..Default::default()
        };
        let mut service = self.client.connection().workflow_service();
        loop {
            let next = Instant::now() + BEAT;
            _ = tokio::time::timeout_at(next, service.poll_activity_task_queue(request.clone().into_request())).await;
            tokio::time::sleep_until(next).await;
        }
    }

    /// Of the workers that offer exactly this. If none does, it says what they offer instead.
    pub async fn slots(&self, offer: &Offer) -> Result<usize, Fault> {
        let until = Instant::now() + LOOKING_TIME;
        let first = self.signs(&offer.program).await?;
        loop {
            let signs = self.signs(&offer.program).await?;
            // A sign that has moved tells the server's time, whatever this machine's clock says.
            let moved = signs.iter().filter(|seen| !first.contains(seen)).map(|(_, time)| *time).max();
            let now = moved.unwrap_or_else(SystemTime::now);
            let is_alive = |time: &SystemTime| now.duration_since(*time).map_or(moved.is_some(), |age| age < FRESH);
            let alive: Vec<Sign> = signs.into_iter().filter(|(_, time)| is_alive(time)).map(|(sign, _)| sign).collect();
            let fitting = alive.iter().filter(|sign| sign.profile == offer.profile && sign.hash == offer.hash);
            if let Some(slots) = fitting.map(|sign| sign.slots).reduce(usize::saturating_add) {
                return Ok(slots);
            }
            if Instant::now() >= until {
                return Err(self.absence(offer, &alive));
            }
            tokio::time::sleep(LOOK_AGAIN).await;
        }
    }

    async fn signs(&self, program: &str) -> Result<Vec<(Sign, SystemTime)>, Fault> {
        let request = DescribeTaskQueueRequest {
            namespace: self.namespace.clone(),
            task_queue: queue(program),
            task_queue_type: TaskQueueType::Activity.into(),
            ..Default::default()
        };
        let mut service = self.client.connection().workflow_service();
        let answer = self.in_time(service.describe_task_queue(request.into_request())).await?;
        let pollers = answer.map_err(|status| self.trouble(&status))?.into_inner().pollers.into_iter();
        Ok(pollers
            .filter_map(|it| Some((serde_json::from_str(&it.identity).ok()?, it.last_access_time?.try_into().ok()?)))
            .collect())
    }

    fn absence(&self, Offer { program, hash, profile }: &Offer, alive: &[Sign]) -> Fault {
        let list = |items: BTreeSet<String>| {
            items.iter().take(5).map(|item| Encoder::default().inline(item)).collect::<Vec<_>>().join(", ")
        };
        let short = |hash: &str| hash.chars().take(12).collect::<String>();
        let same_profile = alive.iter().filter(|sign| sign.profile == *profile);
        let others = list(same_profile.map(|sign| format!("{} has {}", sign.worker, short(&sign.hash))).collect());
        if !others.is_empty() {
            let message = format!(
                "no worker has this version of program {program} enabled: its hash is {} here, and {others}. Give them the same file, and run `surefoot program enable {program}` there.",
                short(hash)
            );
            return Fault::refused(Code::ProgramMismatch, message);
        }
        let message = match list(alive.iter().map(|sign| sign.profile.clone()).collect()) {
            profiles if profiles.is_empty() => format!(
                "no worker in namespace {} offers program {program}. On a machine that has the profile {profile}, enable the program and run `surefoot worker`.",
                self.namespace
            ),
            profiles => format!(
                "no worker holds the profile {profile} for program {program}; it is offered with: {profiles}. Pass one of those as --profile, or start `surefoot worker --profile {profile}`."
            ),
        };
        Fault::refused(Code::NoWorker, message)
    }
}
