//! The one door to a page: lease, freshness, guard, approval, journal, input, settling, read-back and verdict, in that order.
//!
//! An operation gets an [`Act`], and through it the tab's only pair of hands.

mod facts;
mod follow;
pub mod once;
mod submit;
mod verdict;
pub mod wording;

use std::sync::Arc;
use std::time::Duration;

use surefoot_browser::{Action, ActionResult, Error, InputLock, Limits, Purpose, Traffic};
use surefoot_core::condition::Condition;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::{Kind, Operation};
use surefoot_core::receipt::{Outcome, Receipt};
use surefoot_core::target::Ref;
use tokio::time::Instant;

use self::facts::Expect;
use self::follow::Follower;
pub use self::follow::redacted;
use self::once::Entered;
use self::submit::Admitted;
pub use self::submit::Submit;
use crate::call::Call;
use crate::conditions::Finding;
use crate::draft::Draft;
use crate::person::asking::{self, Ruling, Stake, Waiting};
use crate::person::holding;
use crate::show::Style;
use crate::tabs::{self, Need, Place, Tab};
use crate::{conditions, explain, login, ops};

/// Style and layout can change with no event, so a blocked control is looked at this often.
const RECHECK: Duration = Duration::from_millis(50);

/// A target that is no ref names whatever matches now, so it is looked up again if the page changes under it.
const MAX_RETARGETS: usize = 2;

/// One action on its way through the broker.
pub struct Act<'a> {
    pub call: &'a Call<'a>,
    pub place: &'a Place,
    pub hands: &'a InputLock<'a>,
    pub traffic: Arc<Traffic>,
    /// Its summary says what is being done. An operation sets the outcome to verified once it has read back.
    pub draft: Draft,
    pub style: Style,
    /// Typed text reaches the journal only once its field is known to be no password.
    pub plain_texts: Vec<String>,
    /// What was typed into fields with sensitive names, and what they made of it.
    pub sensitive_texts: Vec<String>,
    /// An operation sets it before it commits.
    pub stake: Stake,
    /// The question that keeps its submit back.
    waiting: Option<Waiting>,
    has_sent: bool,
    admitted: Option<Admitted>,
    /// The site turned the write down only to ask for the password.
    is_first_step_of_sign_in: bool,
    follower: Option<Follower>,
    /// The receipt of an earlier call with the same key.
    repeated: Option<Draft>,
    after: Option<ActionResult>,
    has_navigated: bool,
}

pub async fn run(call: &Call<'_>, need: Need) -> Result<Draft, Fault> {
    let expect = conditions::parse("expect", call.request.terms.expect.as_deref())?;
    // Before anything else: the first call's page, and even its host, may have gone.
    if let Some(first) = once::by_key(call).await? {
        return Ok(first);
    }
    ops::check_arguments(call)?;
    let place = tabs::place(call, need).await?;
    run_in(call, &place, expect.as_ref()).await
}

pub async fn run_in(call: &Call<'_>, place: &Place, expect: Option<&Condition>) -> Result<Draft, Fault> {
    let mut retries = if ops::target::has_only_queries(&call.request.arguments) { MAX_RETARGETS } else { 0 };
    loop {
        let (mut draft, waiting) = Box::pin(attempt(call, place, expect, retries > 0)).await?;
        if retries > 0 && is_stale(&draft) {
            retries -= 1;
            continue;
        }
        let Some(waiting) = waiting else { return Ok(draft) };
        match Box::pin(waiting.attend(call, place)).await {
            Ok(true) => continue,
            Ok(false) => {
                draft.witness("question", serde_json::json!(waiting.asked.question));
                draft.fail(waiting.fault());
            }
            Err(fault) => draft.fail(fault),
        }
        return Ok(draft);
    }
}

fn is_stale(draft: &Draft) -> bool {
    draft.receipt.outcome == Outcome::Refused && draft.receipt.code.as_deref() == Some(Code::Stale.as_str())
}

/// With a question, the submit was not sent, and the draft has no verdict yet.
async fn attempt(
    call: &Call<'_>,
    place: &Place,
    expect: Option<&Condition>,
    may_retry: bool,
) -> Result<(Draft, Option<Waiting>), Fault> {
    let (tab, of_step) = (&place.tab, crate::runs::gate::expectation(place));
    let expect = expect.or(of_step.as_ref());
    call.host.desk.check_halt()?;
    if call.request.definition.kind == Kind::Input {
        crate::tasks::check_not_stopped(call)?;
    }
    crate::person::admit(call, place).await?;
    crate::policy::check_tab(call, place)?;
    tab.claim(call, place.task.as_ref())?;
    let hands = call.unless_called_off(tab.page.lock_input()).await?;
    // The lease may have passed on, and the key been used, while this call stood in line.
    tab.claim(call, place.task.as_ref())?;
    if let Some(first) = once::by_key(call).await? {
        return Ok((first, None));
    }
    crate::secrets::admit(call, tab)?;
    tab.page.interception.confirm().await;
    let deed = Box::pin(crate::recorder::before(call, place)).await;
    let mut act = Act {
        call,
        place,
        hands: &hands,
        traffic: Traffic::new(&call.settings.reads),
        draft: Draft::of(Receipt::new(call.tool(), Outcome::Delivered, "")),
        style: Style::Changes,
        plain_texts: Vec::new(),
        sensitive_texts: Vec::new(),
        stake: Stake::Unknown,
        waiting: None,
        has_sent: false,
        admitted: None,
        is_first_step_of_sign_in: false,
        follower: None,
        repeated: None,
        after: None,
        has_navigated: false,
    };
    if call.session.is_person() || crate::runs::approval::is_step_approved(call, place) {
        act.traffic.approve();
    }
    let expect = match expect {
        Some(condition) => Some(Expect { condition, before: Box::pin(check_before(call, tab, condition)).await? }),
        None => None,
    };
    let performed = call.in_time(Box::pin(ops::act(&mut act))).await;
    let performed = performed.unwrap_or_else(|| Err(act.fault(&Error::Unresponsive)));
    if let Some(waiting) = act.waiting.take() {
        return Ok((Box::pin(verdict::postpone(act)).await, Some(waiting)));
    }
    if let Err(fault) = &performed
        && may_retry
        && fault.code == Code::Stale
        && !act.has_sent
    {
        let mut draft = Box::pin(verdict::postpone(act)).await;
        draft.fail(fault.clone());
        return Ok((draft, None));
    }
    if act.has_sent && (act.is_submit() || call.request.definition.kind == Kind::Input) {
        call.host.desk.questions.outdate(tab);
    }
    tab.state.lock().is_dialog_approved = act.traffic.is_approved() && tab.page.status().dialog.is_some();
    let (is_submit, has_navigated, traffic) = (act.is_submit(), act.has_navigated, Arc::clone(&act.traffic));
    let draft = Box::pin(verdict::conclude(act, performed, expect)).await;
    if let Some(deed) = deed {
        let seen =
            crate::recorder::Seen { is_submit, has_navigated, came_by_post: hands.came_by_post(), traffic: &traffic };
        Box::pin(crate::recorder::after(call, place, deed, seen, &draft)).await;
    }
    Box::pin(crate::runs::handover::after_action(place, &draft)).await;
    Ok((draft, None))
}

/// `None` for a navigation, whose `expect` is about another page than this.
async fn check_before(call: &Call<'_>, tab: &Tab, expect: &Condition) -> Result<Option<Finding>, Fault> {
    use Operation::{Back, Forward, Navigate, Reload, Tabs};
    if matches!(call.request.operation, Navigate(_) | Back(_) | Forward(_) | Reload(_) | Tabs(_)) {
        return Ok(None);
    }
    call.unless_called_off(conditions::check(expect, tab, None, Instant::now())).await.map(Some)
}

impl<'a> Act<'a> {
    pub fn tab(&self) -> &'a Tab {
        &self.place.tab
    }

    pub fn fault(&self, error: &Error) -> Fault {
        explain::fault(error, &self.tab().encoder())
    }

    pub fn describe(&mut self, what: String) {
        self.draft.receipt.summary = what;
    }

    pub fn set_verified(&mut self, is_verified: bool) {
        self.draft.receipt.outcome = if is_verified { Outcome::Verified } else { Outcome::Delivered };
    }

    pub fn is_read_back(&self) -> bool {
        self.draft.receipt.outcome == Outcome::Verified
    }

    fn is_submit(&self) -> bool {
        self.admitted.is_some()
    }

    /// Waits until the target can be used, checking each time that it is still what the agent saw.
    pub async fn ready(&self, target: Ref, purpose: Purpose) -> Result<Action<'a>, Fault> {
        let (hands, patience) = (self.hands, Instant::now() + self.call.limits().action);
        loop {
            self.call.check_wanted()?;
            match hands.prepare(target, purpose, &self.traffic).await {
                Err(Error::Problem(problem)) if problem.may_pass() && Instant::now() < patience => {
                    let changed = async {
                        tokio::join!(self.tab().page.content.next_change(RECHECK), tokio::time::sleep(RECHECK / 4)).0
                    };
                    _ = self.call.unless_called_off(changed).await?;
                }
                prepared => return prepared.map_err(|error| self.fault(&error)),
            }
        }
    }

    /// The gate for a submit. When it passes, the intent is on disk.
    pub async fn commit(&mut self, submit: Submit<'_>) -> Result<(), Fault> {
        let profile = self.tab().profile.identity();
        let fingerprint = submit::digest(&[&[profile.as_str()], &submit.identity[..]].concat());
        let retried = self.tab().state.lock().doubtful_fingerprint.clone().filter(|_| submit.control.is_retry());
        self.commit_as(retried.unwrap_or(fingerprint), submit).await
    }

    pub async fn commit_as(&mut self, fingerprint: String, submit: Submit<'_>) -> Result<(), Fault> {
        let tab = self.tab();
        let is_repeatable = crate::runs::gate::is_repeatable(self.place);
        if !is_repeatable {
            login::check(tab)?;
            self.check_task().await?;
        }
        if asking::is_needed(self) {
            Box::pin(self.check_approval(&fingerprint)).await?;
        }
        if !is_repeatable {
            crate::runs::gate::admit(self).await?;
        }
        // An action that presses several controls is one submit.
        if self.admitted.is_some() {
            return Ok(());
        }
        let admitted = Box::pin(self.survey(&fingerprint, &submit)).await?;
        if !is_repeatable {
            let is_guarded = !submit.control.is_sign_in() && !submit.control.is_search();
            match once::enter(self, is_guarded.then_some((&fingerprint, &admitted))).await? {
                Entered::First(id) => self.follower = Some(Follower::start(self, id)),
                Entered::Repeated(first) => {
                    self.repeated = Some(*first);
                    return Err(Fault::refused(Code::KeyConflict, "the key was used meanwhile."));
                }
            }
        }
        self.traffic.set_submit(&fingerprint, submit.control);
        self.admitted = Some(admitted);
        tab.state.lock().last_fingerprint = fingerprint;
        Ok(())
    }

    /// Notes how the page stands, so that what the submit brings about can be told from what was there.
    async fn survey(&self, fingerprint: &str, submit: &Submit<'_>) -> Result<Admitted, Fault> {
        let (tab, page) = (self.tab(), &self.tab().page);
        let (url, entered) = (page.status().url, page.network.entered());
        let wants_feedback = submit.control.is_meant_to_send() || submit.is_upload || !entered.texts().is_empty();
        let mut before = self.call.unless_called_off(page.submits.before(submit.element, wants_feedback)).await?;
        // Its handler differs from that of the control whose submit it repeats, which is no edit of the page.
        if submit.control.is_retry() {
            before.code = Default::default();
        }
        let mut had_success = None;
        if let Some(success) =
            self.place.task.as_ref().and_then(|task| task.unproven_success()).filter(|_| wants_feedback)
        {
            let finding = self.call.unless_called_off(conditions::check(success, tab, None, Instant::now())).await?;
            had_success = Some(finding.holds);
        }
        let content = submit.content(fingerprint, &url, &entered);
        let document = submit.element.map(|element| element.document);
        Ok(Admitted {
            document,
            before,
            url,
            entered,
            content,
            is_upload: submit.is_upload,
            wants_feedback,
            had_success,
        })
    }

    async fn check_approval(&mut self, fingerprint: &str) -> Result<(), Fault> {
        once::refuse_doubtful(self, fingerprint).await?;
        match asking::rule(self, fingerprint).await? {
            Ruling::Approved => self.traffic.approve(),
            Ruling::Waits(waiting) => return Err(self.waiting.insert(waiting).fault()),
        }
        Ok(())
    }

    async fn check_task(&mut self) -> Result<(), Fault> {
        crate::tasks::check_not_stopped(self.call)?;
        let Some(task) = &self.place.task else { return Ok(()) };
        if !self.call.host.tasks.lock().contains_key(&task.id) {
            let message = format!("task r{} was stopped while this call waited.", task.id);
            return Err(Fault::refused(Code::TaskEnded, message));
        }
        match &task.guard {
            Some(guard) => self.check_guard(guard).await,
            None => Ok(()),
        }
    }

    async fn check_guard(&mut self, guard: &Condition) -> Result<(), Fault> {
        let tab = self.tab();
        // A dialog freezes the page. The submit that raised it has just passed the guard.
        if tab.page.status().dialog.is_some() && tab.state.lock().guarded_dialog {
            return Ok(());
        }
        let finding = self.call.unless_called_off(conditions::check(guard, tab, None, Instant::now())).await?;
        finding.record(&tab.encoder(), &mut self.draft);
        tab.state.lock().guarded_dialog = finding.holds;
        let refusal = || {
            Fault::refused(
                Code::GuardFailed,
                format!("{} Put that right, or stop the task.", finding.complaint("the task's guard")),
            )
        };
        finding.holds.then_some(()).ok_or_else(refusal)
    }

    /// Sends input, unless the call has been called off. `None` if a dialog or a navigation cut the sending short.
    pub async fn send<T>(&mut self, input: impl Future<Output = Result<T, Error>>) -> Result<Option<T>, Fault> {
        self.call.check_wanted()?;
        self.call.host.desk.check_halt()?;
        let had_sent = std::mem::replace(&mut self.has_sent, true);
        match input.await {
            Ok(done) => Ok(Some(done)),
            Err(Error::Dialog | Error::Replaced | Error::Closed) => Ok(None),
            Err(error) => {
                // The page script refuses before it does anything.
                self.has_sent = had_sent || !matches!(error, Error::Problem(_));
                Err(self.fault(&error))
            }
        }
    }

    pub fn has_sent(&self) -> bool {
        self.has_sent
    }

    /// For input that the page script stopped before the page saw it.
    pub fn unsend(&mut self, had_sent: bool) {
        self.has_sent = had_sent || !self.traffic.writes().is_empty();
    }

    pub async fn settle(&mut self, mut action: Action<'_>) -> &mut ActionResult {
        let wants_lines = !crate::runs::gate::is_unread(self, &action.control);
        let limits = || Limits { wants_lines, ..self.call.limits() };
        let after = loop {
            tokio::select! {
                biased;
                after = action.settle(limits()) => break after,
                () = holding::next_held(self) => {}
            }
            if !Box::pin(holding::attend(self)).await {
                let at_once = Limits { action: Duration::ZERO, navigation: Duration::ZERO, ..limits() };
                break Box::pin(action.settle(at_once)).await;
            }
            action.renew_time();
        };
        self.has_navigated |= after.has_navigated;
        self.after.insert(after)
    }
}
