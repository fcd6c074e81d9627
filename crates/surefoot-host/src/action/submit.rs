//! The checks before a submit: login, guard, approval, the step's gate and the journal, in that order.

use serde_json::Value;
use surefoot_browser::{BeforeSubmit, Control, Entered, PageTool};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::evidence::code::CodeVersion;
use surefoot_core::evidence::control::Submitter;
use surefoot_core::evidence::words::{is_send_label, without_tokens};
use surefoot_core::permit::SubmitPermit;
use surefoot_core::sensitive::redact_cards;
use surefoot_core::target::Ref;
use tokio::time::Instant;

use super::context::ActionContext;
use super::{approval, at_most_once};
use crate::services::{conditions, logins};
use crate::state::State;
use crate::state::tab::Tab;
use crate::state::task::Task;
use crate::support::digest::hex_digest;

/// What a tool says of the submit that it is about to make.
pub struct Submit<'a> {
    pub control: Submitter,
    pub element: Option<Ref>,
    /// What makes two submits equal.
    pub identity: Vec<&'a str>,
    /// The identities of other inputs that may send the same. It is a repeat of one that is held back.
    pub other_ways: Vec<Vec<&'a str>>,
    /// Set for the repeat of an earlier submit, in place of `identity`.
    pub fingerprint: Option<String>,
    pub is_upload: bool,
    pub payload: Payload,
}

/// What is known of what a submit will send. It decides whether a person is asked first, and what they are shown.
pub enum Payload {
    Unknown,
    Control {
        target: Ref,
        /// Where the form goes that this input submits by POST.
        posts_to: Option<String>,
    },
    PageTool {
        tool: Box<PageTool>,
        input: Value,
        form: Option<Ref>,
    },
    /// A script that may act.
    Script(String),
    /// A reload that posts its form again.
    Repost,
}

/// A submit that has passed its checks, and how its page stood just before it.
pub(super) struct AdmittedSubmit {
    pub before: BeforeSubmit,
    /// The document that its control is in.
    pub document: Option<u64>,
    /// The address of the page that it was made on.
    pub url: String,
    pub entered: Entered,
    /// The digest of what was entered for it, if anything was.
    pub content_digest: Option<String>,
    pub is_upload: bool,
    pub is_page_tool: bool,
    /// The page's messages are worth reading afterwards.
    pub wants_feedback: bool,
    /// Whether its task's `success` held just before it, if that was asked.
    pub had_success: Option<bool>,
}

impl Payload {
    pub fn of(control: &Control, submits_its_form: bool) -> Self {
        Self::Control {
            target: control.line.reference(),
            posts_to: control.posts_to.clone().filter(|_| submits_its_form),
        }
    }
}

impl<'a> Submit<'a> {
    /// `more` tells it from other uses of the same control.
    pub fn with(control: &'a Control, more: &[&'a str]) -> Self {
        let whole = |identity: &'a str| [&[control.origin.as_str(), identity], more].concat();
        let other_ways = control.other_ways.iter().filter(|way| way.label.as_deref().is_none_or(is_send_label));
        Self {
            control: control.submitter.clone(),
            element: Some(control.line.reference()),
            identity: whole(&control.identity),
            other_ways: other_ways.map(|way| whole(&way.identity)).collect(),
            fingerprint: None,
            is_upload: false,
            payload: Payload::Unknown,
        }
    }

    /// For one that has no control on the page.
    pub fn named(label: &str, identity: &[&'a str]) -> Self {
        Self {
            control: Submitter::named(label),
            element: None,
            identity: identity.to_vec(),
            other_ways: Vec::new(),
            fingerprint: None,
            is_upload: false,
            payload: Payload::Unknown,
        }
    }

    pub fn sending(self, payload: Payload) -> Self {
        Self { payload, ..self }
    }

    fn fingerprint_in(&self, tab: &Tab) -> String {
        let retried = || tab.submits.lock().uncertain_fingerprint.clone().filter(|_| self.control.is_retry());
        self.fingerprint.clone().or_else(retried).unwrap_or_else(|| fingerprint_of(&self.identity, tab))
    }

    /// The fingerprint of an earlier submit that went one of its other ways, and whose repeat is held back.
    async fn held_other_way(&self, tab: &Tab, state: &State) -> Option<String> {
        for fingerprint in self.other_ways.iter().map(|identity| fingerprint_of(identity, tab)) {
            // If the journal cannot be read, the submit is refused when its intent is written.
            if let Ok(Some(_)) = at_most_once::blocking(state, &fingerprint).await {
                return Some(fingerprint);
            }
        }
        None
    }

    /// A digest of the entered text that the fingerprint lacks, such as chips and text from earlier pages. `None` if
    /// nothing was entered, or the control is a field.
    fn content_digest(&self, fingerprint: &str, url: &str, entered: &Entered) -> Option<String> {
        if entered.texts().is_empty() || self.control.is_field {
            return None;
        }
        let is_in_fields = |text: &&String| {
            let written = Value::from(text.as_str()).to_string();
            self.identity.iter().any(|part| part.contains(&written))
        };
        let mut rest: Vec<&str> = entered
            .texts()
            .iter()
            .filter(|text| !is_in_fields(text))
            .chain(&entered.choices)
            .map(String::as_str)
            .collect();
        rest.sort_unstable();
        rest.dedup();
        let (path, query) = url.split_once('?').unwrap_or((url, ""));
        Some(digest(&[&[fingerprint, path, &without_tokens(query)], &rest[..]].concat()))
    }
}

impl ActionContext<'_> {
    /// When this passes, the intent is on disk. Input that may submit demands the permit.
    pub async fn begin_submit(&mut self, submit: Submit<'_>) -> Result<SubmitPermit, ToolError> {
        let other_way = submit.held_other_way(self.tab, self.call.state).await;
        let repeats_other_control = other_way.is_some() || submit.control.is_retry();
        let fingerprint = other_way.unwrap_or_else(|| submit.fingerprint_in(self.tab));
        let is_repeatable =
            self.call.request.behavior.never_writes || self.is_step_that(|step| step.commit == Some(false));
        if !is_repeatable {
            logins::check(self.tab)?;
            check_task(self).await?;
        }
        if approval::is_needed(self, &submit.payload) {
            Box::pin(approval::check(self, &fingerprint, &submit.payload)).await?;
        }
        if let Some(gate) = self.gate.filter(|_| !is_repeatable) {
            gate.before_submit(self.tab, &self.call.request).await?;
        }
        // An action that presses several controls is one submit.
        if self.submit.is_none() {
            let mut admitted = Box::pin(read_page_before(self, &fingerprint, &submit)).await?;
            // Another control has another handler, which is no edit of the page.
            if repeats_other_control {
                admitted.before.code = CodeVersion::default();
            }
            if !is_repeatable {
                let is_harmless = submit.control.is_sign_in() || submit.control.is_search();
                if !is_harmless {
                    logins::check_stored(self.tab, admitted.before.login_replacements)?;
                }
                at_most_once::begin(self, (!is_harmless).then_some((&fingerprint, &admitted))).await?;
            }
            self.traffic.set_submit(&fingerprint, submit.control);
            self.submit = Some(admitted);
            self.tab.submits.lock().last_fingerprint = fingerprint;
        }
        #[expect(clippy::disallowed_methods, reason = "this is the one place that may issue a permit")]
        Ok(SubmitPermit::issue())
    }
}

/// Notes how the page stands, so that what the submit brings about can be told from what was there.
async fn read_page_before(
    cx: &ActionContext<'_>,
    fingerprint: &str,
    submit: &Submit<'_>,
) -> Result<AdmittedSubmit, ToolError> {
    let ActionContext { call, tab, .. } = cx;
    let url = tab.page.status().url;
    let entered = tab.page.network.entered();
    let wants_feedback = submit.control.is_meant_to_send() || submit.is_upload || !entered.texts().is_empty();
    let before = call.cancellable(tab.page.submits.before(submit.element, wants_feedback)).await?;
    let had_success = match cx.task().and_then(Task::unproven_success).filter(|_| wants_feedback) {
        Some(success) => {
            Some(call.cancellable(conditions::check(success, tab, cx.whole_work(), Instant::now())).await?.holds)
        }
        None => None,
    };
    Ok(AdmittedSubmit {
        document: submit.element.map(|element| element.document),
        content_digest: submit.content_digest(fingerprint, &url, &entered),
        is_upload: submit.is_upload,
        is_page_tool: matches!(submit.payload, Payload::PageTool { .. }),
        before,
        url,
        entered,
        wants_feedback,
        had_success,
    })
}

async fn check_task(cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
    cx.call.check_task_not_stopped()?;
    let Some(task) = cx.task() else { return Ok(()) };
    if cx.call.state.tasks.get(task.id).is_none() {
        return Err(ToolError::refused(
            Code::TaskEnded,
            format!("task r{} was stopped while this call waited. Ask the user before you go on.", task.id),
        ));
    }
    let Some(guard) = &task.guard else { return Ok(()) };
    let tab = cx.tab;
    // A dialog freezes the page. The submit that raised it has just passed the guard.
    if tab.page.status().dialog.is_some() && tab.submits.lock().has_passed_guard {
        return Ok(());
    }
    let check_result = cx.call.cancellable(conditions::check(guard, tab, cx.whole_work(), Instant::now())).await?;
    check_result.add_to(&tab.encoder(), &mut cx.result);
    tab.submits.lock().has_passed_guard = check_result.holds;
    if check_result.holds {
        return Ok(());
    }
    Err(ToolError::refused(
        Code::GuardFailed,
        format!("{} Put that right, or stop the task.", check_result.failure("the task's guard")),
    ))
}

fn fingerprint_of(identity: &[&str], tab: &Tab) -> String {
    digest(&[&[tab.profile.identity().as_str()], identity].concat())
}

/// Without card numbers, of which there are few enough to find one from its hash.
fn digest(parts: &[&str]) -> String {
    let hidden: Vec<_> = parts.iter().map(|part| redact_cards(part)).collect();
    hex_digest(&hidden.iter().map(AsRef::as_ref).collect::<Vec<&str>>())
}
