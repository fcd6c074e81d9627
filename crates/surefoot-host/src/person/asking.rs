//! Approval before any input, for what is known to commit.
//!
//! The broker refuses such an action and lets go of the tab. Once a person has approved, the action is tried again from
//! its start, so it passes every check anew, and uses the approval only if it is still the very same.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use surefoot_browser::{Control, PageTool};
use surefoot_core::approval::{Guard, Level, Question, fields_of_value, shown_fields};
use surefoot_core::encode::clip;
use surefoot_core::evidence::request::{Body, Request};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::Operation;
use surefoot_core::target::Ref;
use tokio::time::{Instant, timeout_at};

use super::allowed;
use super::questions::{Answer, Asked, Basis, Scope, Subject};
use crate::broker::Act;
use crate::call::{Call, Caller};
use crate::profile::hex_digest;
use crate::runs::approval as of_run;
use crate::tabs::{Place, Tab};
use crate::{conditions, show};

const QUESTION_LASTS: Duration = Duration::from_secs(24 * 60 * 60);
const CHANGED: &str = "The page has changed since this was last asked.";

/// What an operation knows of the submit that it is about to make.
#[derive(Default)]
pub enum Stake {
    #[default]
    Unknown,
    Control {
        target: Ref,
        /// Where the form goes that this input submits by POST.
        posts_to: Option<String>,
    },
    Tool {
        tool: Box<PageTool>,
        input: Value,
        form: Option<Ref>,
    },
    /// A script that may act, or a reload that posts.
    Commit,
}

impl Stake {
    pub fn of(control: &Control, submits_its_form: bool) -> Self {
        Self::Control {
            target: control.line.reference(),
            posts_to: control.posts_to.clone().filter(|_| submits_its_form),
        }
    }
}

/// How an action stands with the person.
pub enum Ruling {
    Approved,
    Waits(Waiting),
}

pub struct Waiting {
    pub asked: Arc<Asked>,
    /// An earlier call raised the question.
    pub is_again: bool,
}

/// The level from which the policy asks about it, and another address that it involves.
fn weight(stake: &Stake) -> Option<(Level, Option<&str>)> {
    match stake {
        Stake::Unknown => None,
        Stake::Control { posts_to, .. } => Some((Level::Writes, Some(posts_to.as_deref()?))),
        // It only fills the form in.
        Stake::Tool { tool, .. } if tool.form.is_some_and(|form| !form.autosubmits) => None,
        Stake::Tool { tool, .. } if tool.hints.consequential == Some(true) => {
            Some((Level::Consequential, Some(&tool.origin)))
        }
        Stake::Tool { tool, .. } => Some((Level::Writes, Some(&tool.origin))),
        Stake::Commit => Some((Level::Writes, None)),
    }
}

/// Whether this submit has to wait for a person.
pub fn is_needed(act: &Act) -> bool {
    let (policy, tab) = (&act.call.settings.approve, act.tab());
    if act.traffic.is_approved() || of_run::is_ending_dry_run(act.place) {
        return false;
    }
    if of_run::step_asks(act.place) {
        return true;
    }
    if policy.strictest() == Level::Off {
        return false;
    }
    // "Are you sure?" continues the action that raised it. The answer to a prompt is something new.
    let only_confirms = tab.page.status().dialog.is_some_and(|dialog| dialog.kind != "prompt");
    if only_confirms && tab.state.lock().is_dialog_approved {
        act.traffic.approve();
        return false;
    }
    let marked = of_run::is_marked_commit(act.place).then_some(Level::Consequential);
    if marked.is_none() && is_exempt(act) {
        return false;
    }
    let (url, (from, other)) = (tab.page.status().url, weight(&act.stake).unzip());
    let level = policy.level([url.as_str()].into_iter().chain(other.flatten()));
    marked.or(from).is_some_and(|from| level >= from)
}

/// The name under which a person could allow this submit for good.
fn operation_of(stake: &Stake) -> Option<String> {
    match stake {
        Stake::Control { posts_to, .. } => Some(allowed::of_request(&form_request(posts_to.as_ref()?)?)),
        Stake::Tool { tool, .. } => Some(allowed::of_tool(tool)),
        Stake::Unknown | Stake::Commit => None,
    }
}

fn form_request(posts_to: &str) -> Option<Request> {
    Request::new("POST", posts_to, Body::None)
}

/// A form that is spared the question here is still held in the browser, if its fields make it another operation.
fn is_exempt(act: &Act) -> bool {
    let is_allowed = operation_of(&act.stake).is_some_and(|name| act.call.host.desk.allowed.includes(&name));
    match &act.stake {
        Stake::Tool { .. } if is_allowed => {
            act.traffic.approve();
            true
        }
        Stake::Control { posts_to: Some(to), .. } => {
            is_allowed || form_request(to).is_some_and(|form| !form.is_write(to, &act.call.settings.reads))
        }
        _ => false,
    }
}

pub async fn rule(act: &Act<'_>, fingerprint: &str) -> Result<Ruling, Fault> {
    let (call, tab) = (act.call, act.tab());
    let (scope, definition) = match &act.stake {
        Stake::Control { target, .. } => (Scope::Fields(Some(*target)), None),
        Stake::Tool { tool, input, form } => {
            (form.map_or(Scope::Page, |form| Scope::Fields(Some(form))), Some((&tool.description, &tool.schema, input)))
        }
        Stake::Commit => (Scope::Page, None),
        Stake::Unknown => (Scope::Fields(None), None),
    };
    let basis = call.unless_called_off(Basis::read(tab, scope)).await?;
    let what = format!("{fingerprint} {definition:?}");
    consult(call, Some(act.place), &what, basis, async |basis| {
        let mut question = about(tab, basis).await;
        question.action = act.draft.receipt.summary.clone();
        let is_by_policy = !of_run::step_asks(act.place) && !of_run::is_marked_commit(act.place);
        question.operation =
            operation_of(&act.stake).filter(|_| is_by_policy).and_then(|name| allowed::shown(name, &tab.encoder()));
        match (&act.stake, &call.request.operation) {
            (Stake::Control { posts_to, .. }, _) => {
                question.destination = posts_to.as_ref().map(|to| show::address(to, &tab.encoder()));
            }
            (Stake::Tool { tool, input, .. }, _) => {
                question.fields.retain(|(_, value)| !value.is_empty());
                question.fields.iter_mut().for_each(|(name, _)| *name += " (in the form now)");
                question.fields.splice(..0, fields_of_value(input, &tab.encoder()));
                question.destination = tool.is_third_party.then(|| tool.origin.clone());
            }
            (_, Operation::Evaluate(script)) => {
                question.fields = shown_fields(&[("script".into(), script.function.clone())], &tab.encoder());
            }
            (_, Operation::Reload(_)) => {
                question.warnings.push("It sends the form that led to this page once more.".into());
            }
            _ => {}
        }
        add_guard(&mut question, act.place).await;
        question
    })
    .await
}

/// A question that says where it is asked, and what the fields hold.
pub async fn about(tab: &Tab, basis: &Basis) -> Question {
    if tab.page.check().is_ok() {
        tab.hide(&tab.page.content.passwords().await.unwrap_or_default());
    }
    Question { fields: shown_fields(&basis.fields, &tab.encoder()), ..placed(tab) }
}

pub fn placed(tab: &Tab) -> Question {
    let url = Some(show::address(&tab.page.status().url, &tab.encoder()));
    Question { tab: Some(tab.name()), url, profile: tab.profile.name.clone(), ..Question::default() }
}

/// The guard is what says which account is acting.
async fn add_guard(question: &mut Question, place: &Place) {
    let (tab, task) = (&place.tab, place.task.as_ref());
    if let Some(run) = task.and_then(|task| task.run.run()) {
        return run.annotate_current(question, tab).await;
    }
    if let Some(guard) = task.and_then(|task| task.guard.as_ref()).filter(|_| tab.page.check().is_ok()) {
        let finding = conditions::check(guard, tab, None, Instant::now()).await;
        let (source, readings) = (clip(guard.source(), 500).into_owned(), finding.lines(&tab.encoder()));
        question.guard = Some(Guard { source, holds: finding.holds, readings });
    }
}

/// Uses the answer for this very action, or else asks. `what` and the basis are what make it the same.
pub async fn consult(
    caller: &Caller<'_>,
    place: Option<&Place>,
    what: &str,
    basis: Basis,
    word: impl AsyncFnOnce(&Basis) -> Question,
) -> Result<Ruling, Fault> {
    let (questions, project) = (&caller.host.desk.questions, caller.settings.project_key());
    let run = place.and_then(|place| place.task.as_ref()).map(|task| format!("r{}", task.id));
    let key = hex_digest(&[&project, run.as_deref().unwrap_or_default(), what, &basis.digest]);
    if let Some(asked) = questions.take(&key) {
        return match asked.answer() {
            Answer::Granted => Ok(Ruling::Approved),
            Answer::Denied => Err(denial()),
            Answer::Open | Answer::Lapsed => Ok(Ruling::Waits(Waiting { asked, is_again: true })),
        };
    }
    let (mut question, tab) = (word(&basis).await, place.map(|place| Arc::clone(&place.tab)));
    let mut picture = None;
    if let Some(tab) = &tab {
        picture = tab.page.screen.picture().await;
        if questions.supersede(tab, &question.action) {
            question.warnings.push(CHANGED.into());
        }
    }
    (question.id, question.project, question.run) = (caller.host.numbers.question(), project, run.or(question.run));
    let asked = Asked::new(question, tab, Subject::Action { key, basis }, caller.session.id, QUESTION_LASTS);
    *asked.picture.lock() = picture;
    questions.add(&asked);
    Ok(Ruling::Waits(Waiting { asked, is_again: false }))
}

pub fn denial() -> Fault {
    Fault::refused(Code::Denied, "a person denied it. Do not try it another way; ask the user what they want.")
}

pub fn how_to_answer(id: &str) -> String {
    format!("The user answers in `surefoot console`, or with `surefoot approve {id}`.")
}

impl Waiting {
    pub fn fault(&self) -> Fault {
        let id = &self.asked.question.id;
        let next = "Then make the same call again; it waits for the answer.";
        Fault::refused(
            Code::AwaitingApproval,
            format!("it needs a person's approval, as {id}. {} {next}", how_to_answer(id)),
        )
    }

    /// Whether the action is to be tried again. A run waits for as long as the question lasts.
    pub async fn attend(&self, call: &Call<'_>, place: &Place) -> Result<bool, Fault> {
        let answer = match of_run::caller_run(call, place) {
            Some(run) => run.await_approval(call, &self.asked).await?,
            None => wait(call, &self.asked, self.is_again).await?,
        };
        if answer == Answer::Denied {
            call.host.desk.questions.forget(&self.asked);
            return Err(denial());
        }
        Ok(answer != Answer::Open)
    }
}

/// For a client's call. The client is taken to hear of the answer that this gives.
pub async fn wait(caller: &Caller<'_>, asked: &Asked, is_again: bool) -> Result<Answer, Fault> {
    let answered = timeout_at(caller.host.desk.patience(caller, is_again), asked.answered());
    let answer = caller.unless_called_off(answered).await?.unwrap_or(Answer::Open);
    *asked.told.lock() = Some(answer);
    Ok(answer)
}
