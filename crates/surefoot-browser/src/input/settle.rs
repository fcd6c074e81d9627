//! Waits for the page to go quiet after an action, by turns asking the browser's events and the page's script.
//!
//! `model::settling` decides what the browser is waited for, and `world/settle.ts` what the page is.

use std::collections::HashMap;
use std::time::Duration;

use surefoot_core::evidence::feedback::Feedback;
use tokio::time::Instant;

use crate::model::frames::{Frame, Stage};
use crate::model::settling::{ActionClock, Activity, Wait, Writes};
use crate::page::World;
use crate::script::methods;
use crate::{ActionReport, Error, InputDelivery, Limits, Page, PageWork, Pending, Result, Snapshot, Traffic};

/// Style and layout can change with no event, so a page that shows nothing is checked this often.
const BLANK_RECHECK: Duration = Duration::from_millis(250);
/// A page of this machine whose code has broken gets only this long to show something, such as its server's message.
const BROKEN_PAGE_WAIT: Duration = Duration::from_secs(1);
/// How long a page gets to answer beyond the wait that it was given.
const ANSWER_MARGIN: Duration = Duration::from_secs(10);
/// After a write or a slow page, what follows from it gets at least this long.
const MIN_PAGE_WAIT: Duration = Duration::from_millis(300);
/// A call may fail for a document that has gone before the event comes that says so.
const EVENT_LAG: Duration = Duration::from_millis(20);

/// What followed an action.
#[derive(Debug)]
pub struct ActionResult {
    /// From the document that was acted on, if it is still there.
    pub report: Option<ActionReport>,
    /// What the page says after a submit. `None` if it was not wanted, or has to be asked for again.
    pub feedback: Option<Feedback>,
    /// The error says why none could be taken.
    pub snapshot: Result<Snapshot>,
    pub has_navigated: bool,
    /// The page asked whether to leave, and was told no.
    pub has_stayed: bool,
    /// What had not ended when the wait did.
    pub pending: Vec<Pending>,
    /// Some of that is the action's own work, which may yet write.
    pub is_still_working: bool,
}

/// One wait for one action.
pub(super) struct Settling<'a> {
    page: &'a Page,
    /// The documents that the action watches: the target's first, the top one last.
    worlds: &'a mut Vec<World>,
    traffic: &'a Traffic,
    clock: &'a mut ActionClock,
    limits: Limits,
    /// The latest of each document, by its number.
    reports: HashMap<u64, ActionReport>,
}

/// When the documents are asked for their reports.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Moment {
    /// The browser has nothing left to wait for.
    BrowserQuiet,
    /// A new page has begun to load. The browser is slow to pass events on just then, so that page is asked at once, and
    /// waits for its own load.
    NewPageLoading,
}

impl<'a> Settling<'a> {
    pub fn new(
        page: &'a Page,
        worlds: &'a mut Vec<World>,
        traffic: &'a Traffic,
        clock: &'a mut ActionClock,
        limits: Limits,
    ) -> Self {
        Self { page, worlds, traffic, clock, limits, reports: HashMap::new() }
    }

    pub async fn run(mut self) -> ActionResult {
        let page = self.page;
        let settled = self.wait_until_quiet().await;
        let had_pending_write = self.traffic.has_pending_write();
        if matches!(settled, Ok(()) | Err(Error::Closed)) {
            self.wait_for_writes().await;
        }
        let (pending, is_still_working) = self.take_pending();
        let parts = self.reports.iter_mut().map(|(document, report)| (*document, std::mem::take(&mut report.snapshot)));
        let parts = parts.collect();
        let is_report_final = settled.is_ok() && !had_pending_write && pending.is_empty();
        let feedback = self.top_report().filter(|_| is_report_final).and_then(|report| report.feedback.clone());
        let report = self.take_targets_report();
        let snapshot = match settled {
            Ok(()) => page.snapshots.complete(parts).await,
            Err(error) => Err(error),
        };
        page.downloads.mention_running();
        // A navigation within the document is input to it as well.
        page.held_writes.note_input(self.clock.generation);
        let has_navigated = page.frames.main(|top| self.clock.has_navigated(top));
        ActionResult {
            report,
            feedback,
            snapshot,
            has_navigated,
            has_stayed: page.dialogs.has_stayed(),
            pending,
            is_still_working,
        }
    }

    async fn wait_until_quiet(&mut self) -> Result<()> {
        let mut may_ask_early = true;
        // Which writes to wait for is known only once the page has said which of them it waits for.
        let mut writes = Writes::None;
        loop {
            let round_began = Instant::now();
            let moment = self.wait_for_browser(may_ask_early, writes).await?;
            writes = Writes::Awaited;
            may_ask_early &= moment != Moment::NewPageLoading;
            if self.page.frames.is_between_documents() {
                return Err(Error::Unresponsive);
            }
            let arrived_code = self.traffic.arrived_code();
            match self.collect_reports(moment).await {
                Err(Error::Replaced) if Instant::now() < self.clock.navigation_deadline(self.limits) => {
                    let Page { frames, liveness, .. } = self.page;
                    _ = liveness.wait_until(Instant::now() + EVENT_LAG, || frames.is_between_documents()).await;
                    continue;
                }
                // A page that is too busy loading to answer has the rest of its time.
                Err(Error::Unresponsive) if moment == Moment::NewPageLoading => continue,
                collected => collected?,
            }
            let now = Instant::now();
            if now > round_began + BLANK_RECHECK || self.traffic.has_pending_code() {
                self.clock.busy_at = Some(now);
            }
            // A page cannot tell that it waits for an `import()`, so its report may be from before that module ran.
            let has_new_code = moment == Moment::BrowserQuiet && self.traffic.arrived_code() != arrived_code;
            let may_run_more =
                has_new_code && now < self.page.frames.main(|top| self.clock.work_deadline(top, self.limits));
            let is_quiet =
                !may_run_more && self.top_report().is_some() && self.next_deadline(Writes::Awaited).is_none();
            if is_quiet && self.may_yet_show() {
                self.clock.blank_at = Some(now);
                _ = self.page.content.next_change(BLANK_RECHECK).await;
            } else if is_quiet || now >= self.limits.deadline {
                return Ok(());
            }
        }
    }

    async fn wait_for_browser(&self, may_ask_early: bool, writes: Writes) -> Result<Moment> {
        let Page { frames, liveness, .. } = self.page;
        loop {
            liveness.check()?;
            let Some(deadline) = self.next_deadline(writes) else { return Ok(Moment::BrowserQuiet) };
            let (stage, is_new_page) = frames.main(|top| (top.stage(), self.clock.has_navigated(top)));
            if may_ask_early && is_new_page && matches!(stage, Some(Stage::Parsing | Stage::Finishing)) {
                return Ok(Moment::NewPageLoading);
            }
            let has_moved_on = || self.next_deadline(writes) != Some(deadline) || frames.main(Frame::stage) != stage;
            _ = liveness.wait_until(deadline, has_moved_on).await;
        }
    }

    /// For those that the page ignores, and for the bodies of answers, which change nothing that it shows.
    async fn wait_for_writes(&self) {
        let ended = self.page.changes.until_true(|| !self.traffic.has_pending_write());
        _ = tokio::time::timeout_at(self.clock.navigation_deadline(self.limits), ended).await;
    }

    async fn collect_reports(&mut self, moment: Moment) -> Result<()> {
        let Page { frames, scripts, .. } = self.page;
        let top = scripts.main_world().await?;
        if self.worlds.last().is_none_or(|last| last.document != top.document) {
            self.worlds.push(top);
        }
        let until = match moment {
            Moment::NewPageLoading => Instant::now() + self.limits.load(),
            Moment::BrowserQuiet => {
                frames.main(|top| self.clock.work_deadline(top, self.limits)).max(Instant::now() + MIN_PAGE_WAIT)
            }
        };
        let live: Vec<World> = self.worlds.iter().filter(|world| scripts.is_current(world)).cloned().collect();
        self.reports.clear();
        for world in live {
            match self.ask_for_report(&world, moment, until.min(self.limits.deadline)).await {
                Ok(Some(report)) => _ = self.reports.insert(world.document, report),
                Ok(None) => {}
                Err(Error::Replaced) if world.frame != frames.top => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// The document waits for its own work, at most `until`. `None` if it is slow to load, or about to leave.
    async fn ask_for_report(&self, world: &World, moment: Moment, until: Instant) -> Result<Option<ActionReport>> {
        let Page { frames, scripts, snapshots, liveness, changes, .. } = self.page;
        scripts.link_frames(world).await;
        let timeout_ms = until.saturating_duration_since(Instant::now()).as_millis() as u64;
        let wants_lines = self.limits.wants_lines;
        // After a submit in a frame, that frame's messages count too, so those are read together later.
        let wants_feedback = self.limits.wants_feedback && self.worlds.iter().all(|world| world.frame == frames.top);
        let cached = snapshots.take_cached(world.document);
        let serial = cached.as_ref().map(|cached| cached.serial);
        let asked = async {
            match moment {
                Moment::NewPageLoading => {
                    world.call(&methods::report_once_loaded(timeout_ms, wants_lines, wants_feedback)).await
                }
                Moment::BrowserQuiet => {
                    world.call(&methods::report(timeout_ms, wants_lines, wants_feedback, serial)).await
                }
            }
        };
        // Once a navigation has begun, the browser does not pass the answer on.
        let is_leaving = || frames.read(|tree| tree.get(&world.frame).is_none_or(Frame::is_between_documents));
        let answer = liveness.race_until((until + ANSWER_MARGIN).min(self.limits.deadline), async {
            tokio::select! {
                biased;
                report = asked => report,
                () = changes.until_true(is_leaving) => Err(Error::Replaced),
            }
        });
        let Some(mut report) = answer.await? else { return Ok(None) };
        snapshots.update_cache(&mut report.snapshot, cached, world.document);
        self.traffic.note_unawaited(&world.frame, &report.unawaited_calls);
        for field in &mut report.invalid {
            field.document = world.document;
        }
        Ok(Some(report))
    }

    fn waits(&self, writes: Writes) -> Vec<Wait> {
        let popups = self.page.popups.activity();
        let downloads = self.page.downloads.activity();
        self.page.frames.read(|frames| {
            self.clock.waits(&Activity { frames, traffic: self.traffic, popups, downloads }, self.limits, writes)
        })
    }

    /// When the next wait is given up. `None` if nothing is waited for any more.
    fn next_deadline(&self, writes: Writes) -> Option<Instant> {
        self.waits(writes).into_iter().map(|wait| wait.until).filter(|until| *until > Instant::now()).min()
    }

    /// That of the top document, if it is still the one in the tab.
    fn top_report(&self) -> Option<&ActionReport> {
        let top = self.worlds.last().filter(|world| self.page.scripts.is_current(world))?;
        self.reports.get(&top.document)
    }

    /// A new page that shows nothing has not arrived yet.
    fn may_yet_show(&self) -> bool {
        let Some(report) = self.top_report().filter(|report| report.is_starting) else { return false };
        let errors = &self.page.errors;
        let is_broken = errors.has_code_stopped() && errors.is_page_local();
        let action = if is_broken { BROKEN_PAGE_WAIT.min(self.limits.action) } else { self.limits.action };
        let limits = Limits { action, ..self.limits };
        self.page.frames.main(|top| self.clock.may_yet_show(top, !report.pending.is_empty(), limits))
    }

    /// With whether any of it was waited for.
    fn take_pending(&mut self) -> (Vec<Pending>, bool) {
        let mut pending: Vec<Pending> = self.waits(Writes::All).into_iter().map(|wait| wait.what).collect();
        pending.extend(self.reports.values_mut().flat_map(|report| report.pending.drain(..)).map(Pending::InPage));
        let is_still_working = !pending.is_empty();
        let is_reading_stream = self.reports.values().any(|report| report.is_reading_stream);
        pending.extend(self.page.frames.main(|top| self.clock.upcoming(top, self.traffic, is_reading_stream)));
        pending.extend(self.reports.values_mut().flat_map(|report| report.upcoming.drain(..)).map(Pending::InPage));
        // The socket of a page that broke is its development server's, and brings no content.
        if self.page.errors.has_code_stopped() {
            pending.retain(|work| *work != Pending::InPage(PageWork::SocketContent));
        }
        (pending, is_still_working)
    }

    fn take_targets_report(&mut self) -> Option<ActionReport> {
        // A press that missed its frame was stopped by the document around it.
        let is_missed = self.reports.values().any(|report| report.delivery == InputDelivery::Missed);
        let mut report = self.reports.remove(&self.worlds.first()?.document)?;
        if is_missed && report.delivery == InputDelivery::Unseen {
            report.delivery = InputDelivery::Missed;
        }
        Some(report)
    }
}
