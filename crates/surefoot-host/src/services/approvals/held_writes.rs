//! Approval for the writes that could not be known before the input: the browser holds each one until a person has answered.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use surefoot_browser::{HeldWrite, WriteApprover};
use surefoot_core::approval::{Level, Policy, Question, fields_of_body};
use surefoot_core::credentials::redact_fields;
use surefoot_core::encode::clip;
use surefoot_core::evidence::request::Request;
use surefoot_core::receipt::Write;

use super::questions::{Answer, PendingQuestion, Subject};
use super::{Approvals, allowed, page_state};
use crate::result::wording;
use crate::services::halt::Halt;
use crate::state::State;
use crate::state::activity::Activity;
use crate::state::caller::Caller;
use crate::state::numbers::Numbers;
use crate::state::profile::Profile;
use crate::state::tab::Tab;
use crate::state::tabs::Tabs;
use crate::state::task::Task;

/// A page's own time limit usually comes sooner.
const WRITE_LASTS: Duration = Duration::from_secs(300);

pub struct WriteApprovals {
    approvals: Arc<Approvals>,
    halt: Arc<Halt>,
    tabs: Arc<Tabs>,
    numbers: Arc<Numbers>,
    activity: Arc<Activity>,
}

/// Serves a tab and its popups, for whoever has the lease. The page owns it, so it holds its owners weakly.
struct TabWriteApprover {
    held_writes: Weak<WriteApprovals>,
    profile: Weak<Profile>,
    policy: Policy,
    reads: Vec<String>,
    project: String,
    client: u64,
    run: Option<u64>,
    program: Option<String>,
}

impl WriteApprovals {
    pub fn new(state: &State, approvals: &Arc<Approvals>, halt: &Arc<Halt>) -> Self {
        Self {
            approvals: Arc::clone(approvals),
            halt: Arc::clone(halt),
            tabs: Arc::clone(&state.tabs),
            numbers: Arc::clone(&state.numbers),
            activity: Arc::clone(&state.activity),
        }
    }

    /// Makes the tab hold its writes, if the caller's policy asks about any.
    pub fn bind(self: &Arc<Self>, tab: &Tab, caller: &Caller, task: Option<&Task>) {
        let approver = (caller.settings.approve.strictest() == Level::Writes).then(|| TabWriteApprover {
            held_writes: Arc::downgrade(self),
            profile: Arc::downgrade(&tab.profile),
            policy: caller.settings.approve.clone(),
            reads: caller.settings.reads.clone(),
            project: caller.settings.project_key(),
            client: caller.session.id,
            run: task.map(|task| task.id),
            program: task.and_then(|task| task.program.clone()),
        });
        tab.page.held_writes.set_approver(approver.map(|approver| Arc::new(approver) as Arc<dyn WriteApprover>));
    }
}

impl WriteApprover for TabWriteApprover {
    fn needs_approval(&self, page: &str, request: &Request) -> bool {
        let destination = request.url.as_str().replacen("ws", "http", usize::from(request.is_socket_message()));
        request.is_write(page, &self.reads)
            && self.policy.level([page, &destination]) == Level::Writes
            && !self
                .held_writes
                .upgrade()
                .is_some_and(|held| held.approvals.allowed.includes(&allowed::of_request(request)))
    }

    fn hold(&self, write: HeldWrite) {
        let Some((held, profile)) = self.held_writes.upgrade().zip(self.profile.upgrade()) else { return };
        let tab = held.tabs.of(&profile).into_iter().find(|tab| tab.page.number == write.tab);
        let Some(tab) = tab.filter(|_| !held.halt.is_on()) else { return };
        let question = Question {
            id: held.numbers.question(),
            project: self.project.clone(),
            run: self.run.map(|run| format!("r{run}")),
            program: self.program.clone(),
            ..describe(&write, &tab)
        };
        write.mark_as_asked();
        let abandoned = write.abandoned();
        let traffic = write.traffic.clone();
        let subject = Subject::Write { write: Mutex::new(Some(write)), traffic };
        let asked = PendingQuestion::new(question, Some(Arc::clone(&tab)), subject, self.client, WRITE_LASTS);
        held.approvals.questions.add(&asked);
        let working = held.activity.begin_work();
        tokio::spawn(async move {
            let show = async {
                *asked.picture.lock() = tab.page.screen.picture().await;
                std::future::pending().await
            };
            tokio::select! {
                _ = asked.answered() => {}
                () = abandoned => { asked.decide(Answer::Lapsed); }
                () = show => {}
            }
            drop(working);
        });
    }
}

/// Fails what the tab writes from now on, until someone takes its lease.
pub fn stop_writes(tab: &Tab) {
    struct NoWrites;
    impl WriteApprover for NoWrites {
        fn needs_approval(&self, page: &str, request: &Request) -> bool {
            request.is_write(page, &[])
        }

        fn hold(&self, _: HeldWrite) {}
    }
    tab.page.held_writes.set_approver(Some(Arc::new(NoWrites)));
}

fn describe(write: &HeldWrite, tab: &Tab) -> Question {
    let request = &write.raw;
    let encoder = tab.encoder();
    let name = Write::pending(&write.request).name(&tab.page.status().url);
    let url = redact_fields(&request.url);
    let media_type = request.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("content-type"));
    let body = request.post_data.as_deref();
    let media_type = media_type.map_or("", |(_, value)| value);
    let is_unseen = request.has_post_data && body.is_none();
    Question {
        action: encoder.inline(&clip(&name, 200)),
        operation: allowed::shown(allowed::of_request(&write.request), &encoder),
        destination: Some(wording::address(&url, &encoder)),
        is_held: true,
        warnings: is_unseen
            .then(|| "Its body is large or holds a file, and cannot be shown.".into())
            .into_iter()
            .collect(),
        fields: fields_of_body(body.unwrap_or_default(), media_type, &encoder),
        ..page_state::question_in(tab)
    }
}
