//! Approval for the writes that nothing foretold: the browser keeps each one back until a person has answered.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use surefoot_browser::{HeldWrite, WriteGate};
use surefoot_core::approval::{Level, Policy, Question, fields_of_body};
use surefoot_core::credentials::hide_fields;
use surefoot_core::encode::clip;
use surefoot_core::evidence::request::Request;
use surefoot_core::evidence::write::main_writes;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::receipt::Write;
use tokio::time::timeout_at;

use super::questions::{Answer, Asked, Subject};
use super::{allowed, asking};
use crate::broker::Act;
use crate::call::Call;
use crate::host::Shared;
use crate::profile::Profile;
use crate::runs::approval as of_run;
use crate::tabs::Tab;
use crate::tasks::Task;

/// A page's own time limit usually comes sooner.
const WRITE_LASTS: Duration = Duration::from_secs(300);

/// It serves a tab and its popups, for whoever holds the lease.
struct Holder {
    host: Weak<Shared>,
    profile: Weak<Profile>,
    policy: Policy,
    reads: Vec<String>,
    project: String,
    client: u64,
    run: Option<u64>,
    program: Option<String>,
}

pub fn bind(tab: &Tab, call: &Call, task: Option<&Arc<Task>>) {
    let holder = (call.settings.approve.strictest() == Level::Writes).then(|| Holder {
        host: Arc::downgrade(call.host),
        profile: Arc::downgrade(&tab.profile),
        policy: call.settings.approve.clone(),
        reads: call.settings.reads.clone(),
        project: call.settings.project_key(),
        client: call.session.id,
        run: task.map(|task| task.id),
        program: task.and_then(|task| task.run.run()).map(|run| run.loaded.program.name.clone()),
    });
    tab.page.held_writes.set_gate(holder.map(|holder| Arc::new(holder) as Arc<dyn WriteGate>));
}

impl WriteGate for Holder {
    fn needs_approval(&self, page: &str, request: &Request) -> bool {
        let destination = request.url.as_str().replacen("ws", "http", usize::from(request.method == "WS"));
        request.is_write(page, &self.reads)
            && self.policy.level([page, &destination]) == Level::Writes
            && !self.host.upgrade().is_some_and(|host| host.desk.allowed.includes(&allowed::of_request(request)))
    }

    fn hold(&self, write: HeldWrite) {
        let Some((host, profile)) = self.host.upgrade().zip(self.profile.upgrade()) else { return };
        let tab = host.tabs.of(&profile).into_iter().find(|tab| tab.page.number == write.tab);
        let Some(tab) = tab.filter(|_| !host.desk.is_halted()) else { return };
        let question = Question {
            id: host.numbers.question(),
            project: self.project.clone(),
            run: self.run.map(|run| format!("r{run}")),
            program: self.program.clone(),
            ..describe(&write, &tab)
        };
        write.mark_as_asked();
        let (given_up, traffic) = (write.abandoned(), write.traffic.clone());
        let subject = Subject::Write { write: Mutex::new(Some(write)), traffic };
        let asked = Asked::new(question, Some(Arc::clone(&tab)), subject, self.client, WRITE_LASTS);
        host.desk.questions.add(&asked);
        let working = host.working();
        tokio::spawn(async move {
            let show = async {
                *asked.picture.lock() = tab.page.screen.picture().await;
                std::future::pending().await
            };
            tokio::select! {
                _ = asked.answered() => {}
                () = given_up => { asked.decide(Answer::Lapsed); }
                () = show => {}
            }
            drop(working);
        });
    }
}

fn describe(write: &HeldWrite, tab: &Tab) -> Question {
    let (request, encoder) = (&write.raw, tab.encoder());
    let (name, url) = (Write::pending(&write.request).name(&tab.page.status().url), hide_fields(&request.url));
    let media_type = request.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("content-type"));
    let (body, media_type) = (request.post_data.as_deref(), media_type.map_or("", |(_, value)| value));
    let is_unseen = request.has_post_data && body.is_none();
    Question {
        action: encoder.inline(&clip(&name, 200)),
        operation: allowed::shown(allowed::of_request(&write.request), &encoder),
        destination: Some(crate::show::address(&url, &encoder)),
        is_held: true,
        warnings: is_unseen
            .then(|| "Its body is large or holds a file, and cannot be shown.".into())
            .into_iter()
            .collect(),
        fields: fields_of_body(body.unwrap_or_default(), media_type, &encoder),
        ..asking::placed(tab)
    }
}

/// Resolves when one of the action's main writes is being kept back.
pub fn next_held(act: &Act) -> impl Future<Output = ()> + use<> {
    let mut writes = act.traffic.subscribe();
    async move { _ = writes.wait_for(|writes| main_writes(writes).any(Write::is_held)).await.is_ok() }
}

/// Waits for the answer about such a write. False if the call has to end without one.
pub async fn attend(act: &Act<'_>) -> bool {
    let its_own = act.call.host.desk.questions.of_traffic(&act.traffic);
    its_own.iter().for_each(|asked| _ = asked.cause.set(act.draft.receipt.summary.clone()));
    let Some(asked) = its_own.iter().find(|asked| asked.answer() == Answer::Open) else { return false };
    let answer = match of_run::caller_run(act.call, act.place) {
        Some(run) => run.await_answer(act.call, asked).await,
        None => asking::wait(act.call, asked, false).await,
    };
    // Nobody is left to tell of what follows.
    if answer.is_err() {
        asked.decide(Answer::Lapsed);
    }
    asked.answer() != Answer::Open
}

/// The browser lets nothing be read or done in a tab whose form it is keeping back.
pub async fn await_page(call: &Call<'_>, tab: &Tab) -> Result<(), Fault> {
    let open = call.host.desk.questions.open();
    let Some(asked) = open.iter().find(|asked| asked.is_about(tab) && asked.holds_a_page()) else { return Ok(()) };
    _ = call.unless_called_off(timeout_at(call.host.desk.patience(call, true), asked.answered())).await?;
    let (id, advice) = (&asked.question.id, asking::how_to_answer(&asked.question.id));
    let message =
        format!("the tab stands still while its form waits for approval, as {id}. {advice} Call again to wait on.");
    if asked.answer() == Answer::Open { Err(Fault::refused(Code::AwaitingApproval, message)) } else { Ok(()) }
}

/// What the reply has to say if a write was kept back and has not left.
pub fn fault(act: &mut Act) -> Option<Fault> {
    if !main_writes(&act.traffic.writes()).any(Write::was_kept_back) {
        return None;
    }
    let its_own = act.call.host.desk.questions.of_traffic(&act.traffic);
    its_own.iter().for_each(|asked| *asked.told.lock() = Some(asked.answer()));
    let with = |answer| its_own.iter().find(|asked| asked.answer() == answer).map(|asked| &asked.question);
    if let Some(question) = with(Answer::Open) {
        act.draft.witness("question", serde_json::json!(question));
        let (id, advice) = (&question.id, asking::how_to_answer(&question.id));
        let next =
            "Do not repeat it, and leave the page open: it is sent when they approve, and a later reply says so.";
        let message = format!("its write is kept back for a person's approval, as {id}. {advice} {next}");
        return Some(Fault::uncertain(Code::AwaitingApproval, message));
    }
    if with(Answer::Denied).is_some() {
        return Some(Fault::failed(Code::Denied, "a person denied its write, which never left the browser."));
    }
    let message =
        "its write never left the browser: the page gave up on it, a person stepped in, or nobody approved it in time.";
    with(Answer::Lapsed).map(|_| Fault::failed(Code::ApprovalLapsed, message))
}
