//! Waits for the work that an action started, with no fixed sleep, and then reads the page.
//!
//! The page script waits for timers, fetches and animations. This side waits for what only the browser knows:
//! navigations, scripts, popups, downloads, and the answers to writes.

use std::collections::HashMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use surefoot_core::view::Node;
use tokio::time::Instant;

use super::Action;
use crate::page::frames::Stage;
use crate::page::{Look, State, World};
use crate::{Download, DownloadState, Error, Event, Result, Sight};

/// How long a new page gets for its own requests once it is parsed.
const LOAD_PATIENCE: Duration = Duration::from_secs(3);
/// Style and layout can change with no event, so a page that shows nothing is looked at this often.
const BLANK_RECHECK: Duration = Duration::from_millis(250);
/// How long a page gets to answer beyond the wait that it was given.
const ANSWER_MARGIN: Duration = Duration::from_secs(10);
/// A page that forwards within this time is waited for.
const FORWARD_WAIT: Duration = Duration::from_millis(1500);
/// One that forwards or reloads later than this is left to do so unannounced.
const FORWARD_TOLD_SECONDS: f64 = 30.0;

/// Which of an action's main writes a wait is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Writes {
    None,
    /// Those that the page will go on from.
    Awaited,
    All,
}

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// For timers, reads and downloads.
    pub action: Duration,
    /// For a page to arrive, and for a write to be answered.
    pub navigation: Duration,
    pub deadline: Instant,
    /// Without it the page is not walked afterwards, and the sight has no lines.
    pub wants_lines: bool,
}

/// What followed an action.
#[derive(Debug)]
pub struct Aftermath {
    /// From the document that was acted on, if it is still there.
    pub report: Option<Report>,
    /// The error says what kept us from looking.
    pub sight: Result<Sight>,
    pub has_navigated: bool,
    /// The page asked whether to leave, and was told no.
    pub has_stayed: bool,
    /// What had not ended when the wait did. The texts hold the page's words.
    pub pending: Vec<String>,
    /// Some of that is the action's own work, which may yet write.
    pub is_at_work: bool,
}

/// Mirrors `Report` in the page script.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Report {
    pub delivery: Delivery,
    pub long_timer: Option<f64>,
    pub value: Option<String>,
    pub checked: Option<super::Checked>,
    pub invalid: Vec<Node>,
    pub flashes: Vec<String>,
    /// What the action did that no line of the page shows, in words.
    pub effects: Vec<String>,
    is_starting: bool,
    pending: Vec<String>,
    /// What is still to come, and was not waited for.
    due: Vec<String>,
    unawaited_calls: Vec<u64>,
    is_reading_stream: bool,
    look: Look,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Delivery {
    /// No input arrived, or none was watched for.
    #[default]
    Unseen,
    Hit,
    /// It would have landed elsewhere, and was stopped before the page saw it.
    Missed,
}

impl Action<'_> {
    pub async fn settle(&mut self, limits: Limits) -> Aftermath {
        let mut reports = HashMap::new();
        let settled = self.wait(limits, &mut reports).await;
        if matches!(settled, Ok(()) | Err(Error::Closed)) {
            self.wait_for_writes(limits).await;
        }
        let mut pending: Vec<String> =
            self.unfinished(&self.page.state.lock(), limits, Writes::All).into_iter().map(|(what, _)| what).collect();
        let mut looks = HashMap::new();
        for (document, report) in &mut reports {
            pending.append(&mut report.pending);
            looks.insert(*document, std::mem::take(&mut report.look));
            report.invalid.iter_mut().for_each(|field| field.document = *document);
        }
        let is_at_work = !pending.is_empty();
        pending.extend(self.still_coming(&reports));
        // A press that missed its frame was stopped by the document around it.
        let is_missed = reports.values().any(|report| report.delivery == Delivery::Missed);
        let mut report = self.worlds.first().and_then(|world| reports.remove(&world.document));
        if let Some(report) = report.as_mut().filter(|report| is_missed && report.delivery == Delivery::Unseen) {
            report.delivery = Delivery::Missed;
        }
        let sight = match settled {
            Ok(()) => self.page.look_with(looks).await,
            Err(error) => Err(error),
        };
        let (has_navigated, has_stayed) = self.page.update(|state| {
            let running: Vec<String> = state.downloads.values().map(|(name, _)| name.clone()).collect();
            running
                .into_iter()
                .for_each(|name| state.tell(Event::Download(Download { name, state: DownloadState::Running })));
            // A move within the document is input to it as well.
            state.holding.input_in = Some(self.generation);
            (state.frames.main().generation != self.generation, state.has_stayed)
        });
        Aftermath { report, sight, has_navigated, has_stayed, pending, is_at_work }
    }

    /// What is not waited for, and would make the reply look complete when it is not.
    fn still_coming(&self, reports: &HashMap<u64, Report>) -> Vec<String> {
        let state = self.page.state.lock();
        let main = state.frames.main();
        let streams = self.traffic.open_streams(reports.values().any(|report| report.is_reading_stream));
        let mut coming: Vec<String> =
            streams.iter().map(|stream| format!("more of the stream from {}", stream.name(&main.url))).collect();
        coming.extend(reports.values().flat_map(|report| report.due.clone()));
        if let Some((to, due)) = main.refresh.as_ref().filter(|_| main.generation != self.generation) {
            let seconds = due.saturating_duration_since(Instant::now()).as_secs_f64().ceil();
            let what = if *to == main.url { "a reload".into() } else { format!("a forward to {to}") };
            coming.extend((seconds <= FORWARD_TOLD_SECONDS).then(|| format!("in {seconds} s, {what}")));
        }
        coming
    }

    async fn wait(&mut self, limits: Limits, reports: &mut HashMap<u64, Report>) -> Result<()> {
        let page = self.page;
        let mut may_hurry = true;
        // Which writes to wait for is known only once the page has said which of them it waits for.
        let mut writes = Writes::None;
        loop {
            let asked = Instant::now();
            let is_early = self.wait_for_browser(limits, may_hurry, writes).await?;
            writes = Writes::Awaited;
            may_hurry &= !is_early;
            if page.status().is_loading {
                return Err(Error::Unresponsive);
            }
            match self.hear_from_pages(limits, is_early, reports).await {
                Err(Error::Replaced) if Instant::now() < limits.deadline.min(self.began + limits.navigation) => {
                    // The event that says so may still be on its way.
                    _ = page
                        .race(Instant::now() + Duration::from_millis(20), std::future::pending::<Result<()>>())
                        .await;
                    continue;
                }
                // A page that is too busy loading to answer has the rest of its time.
                Err(Error::Unresponsive) if is_early => continue,
                heard => heard?,
            }
            let is_same_page =
                self.worlds.last().is_some_and(|world| page.is_current(world) && reports.contains_key(&world.document));
            let now = Instant::now();
            if now > asked + BLANK_RECHECK || !self.traffic.pending_code().is_empty() {
                self.busy_at = Some(now);
            }
            let is_done = is_same_page
                && self.unfinished(&page.state.lock(), limits, Writes::Awaited).iter().all(|(_, due)| *due <= now);
            if is_done && self.may_yet_show(reports, limits) {
                self.blank_at = Some(now);
                _ = page.next_change(BLANK_RECHECK).await;
            } else if is_done || now >= limits.deadline {
                return Ok(());
            }
        }
    }

    /// For those that the page ignores, and for the bodies of answers, which change nothing that it shows.
    async fn wait_for_writes(&self, limits: Limits) {
        let ended = self.page.until(|_| (!self.traffic.has_pending_write(false)).then_some(()));
        _ = tokio::time::timeout_at((self.began + limits.navigation).min(limits.deadline), ended).await;
    }

    /// A new page that shows nothing has not arrived yet. It gets an action's time from its last work.
    fn may_yet_show(&self, reports: &HashMap<u64, Report>, limits: Limits) -> bool {
        let report = self.worlds.last().and_then(|world| reports.get(&world.document));
        let Some(report) = report.filter(|report| report.is_starting) else { return false };
        let state = self.page.state.lock();
        let main = state.frames.main();
        let Some(parsed) = main.parsed_at.filter(|_| main.generation != self.generation) else { return false };
        let last_work = if report.pending.is_empty() { self.busy_at.unwrap_or(parsed) } else { Instant::now() };
        Instant::now() < (last_work + limits.action).min(self.began + limits.navigation).min(limits.deadline)
    }

    /// With `may_hurry`, it returns true as soon as a new page has begun to load. The browser is slow to pass messages
    /// on just then, so that page is asked at once, and waits for its own load.
    async fn wait_for_browser(&self, limits: Limits, may_hurry: bool, writes: Writes) -> Result<bool> {
        let page = self.page;
        let next_due = |state: &State| {
            self.unfinished(state, limits, writes)
                .into_iter()
                .map(|(_, due)| due)
                .filter(|due| *due > Instant::now())
                .min()
        };
        loop {
            page.check()?;
            let Some(due) = next_due(&page.state.lock()) else { return Ok(false) };
            let (stage, generation) = {
                let state = page.state.lock();
                (state.frames.main().stage(), state.frames.main().generation)
            };
            if may_hurry && generation != self.generation && matches!(stage, Some(Stage::Parsing | Stage::Finishing)) {
                return Ok(true);
            }
            let has_moved_on = |state: &State| next_due(state) != Some(due) || state.frames.main().stage() != stage;
            _ = page.race(due, page.until(|state| has_moved_on(state).then_some(Ok(())))).await;
        }
    }

    async fn hear_from_pages(
        &mut self,
        limits: Limits,
        is_early: bool,
        reports: &mut HashMap<u64, Report>,
    ) -> Result<()> {
        let page = self.page;
        let main = page.main_world().await?;
        if self.worlds.last().is_none_or(|last| last.document != main.document) {
            self.worlds.push(main);
        }
        // After a write or a slow page, what follows from it gets its time too.
        let ends = self
            .work_due(&page.state.lock(), limits)
            .max(Instant::now() + Duration::from_millis(300))
            .min(limits.deadline);
        let ends =
            if is_early { (Instant::now() + LOAD_PATIENCE.min(limits.action)).min(limits.deadline) } else { ends };
        let live: Vec<World> = self.worlds.iter().filter(|world| page.is_current(world)).cloned().collect();
        reports.clear();
        for world in live {
            page.introduce_frames(&world).await;
            let wait = ends.saturating_duration_since(Instant::now());
            let held = page.state.lock().held_look.take().filter(|held| held.document == world.document);
            let asked = world.call::<Option<Report>>(
                if is_early { "reportOnceLoaded" } else { "report" },
                json!([wait.as_millis(), limits.wants_lines, held.as_ref().map(|held| held.serial)]),
            );
            // The browser holds the answer back once a navigation has begun.
            let leaves = page.until(|state| {
                state.frames.get(&world.frame).is_none_or(|frame| frame.is_between_documents()).then_some(())
            });
            let report = page.race((ends + ANSWER_MARGIN).min(limits.deadline), async {
                tokio::select! {
                    biased;
                    report = asked => report,
                    () = leaves => Err(Error::Replaced),
                }
            });
            match report.await {
                Ok(None) => {}
                Ok(Some(mut report)) => {
                    page.state.lock().held_look = report.look.trade_with(held, world.document);
                    self.traffic.note_unawaited(&world.frame, &report.unawaited_calls);
                    reports.insert(world.document, report);
                }
                Err(Error::Replaced) if world.frame != page.target => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Until when ordinary work is waited for.
    fn work_due(&self, state: &State, limits: Limits) -> Instant {
        let main = state.frames.main();
        match main.parsed_at.filter(|_| main.generation != self.generation) {
            Some(parsed) => parsed.max(self.blank_at.unwrap_or(parsed)) + LOAD_PATIENCE.min(limits.action),
            None => self.began + limits.action,
        }
    }

    /// What the browser is still doing for this action, each with the time at which we stop waiting for it.
    fn unfinished(&self, state: &State, limits: Limits, writes: Writes) -> Vec<(String, Instant)> {
        let (soon, late) = (self.work_due(state, limits), self.began + limits.navigation);
        let mut unfinished: Vec<(String, Instant)> = Vec::new();
        for (id, frame) in state.frames.iter() {
            let is_main = *id == self.page.target;
            let is_ours = frame.loading.is_some_and(|loading| loading.since >= self.began)
                || (is_main && frame.is_between_documents());
            unfinished.extend(match frame.stage().filter(|_| is_ours) {
                None => None,
                Some(Stage::Requested) => frame.start_due().map(|due| ("a navigation".into(), due)),
                Some(Stage::Finishing) => Some(("the page's images and frames".into(), soon)),
                Some(_) if is_main => Some(("the page".into(), late)),
                Some(_) => Some(("a frame".into(), soon)),
            });
        }
        for popup in state.popups.iter().filter_map(std::sync::Weak::upgrade) {
            let popup = popup.state.lock();
            let main = popup.frames.main();
            let is_loading = popup.obstacle().is_none() && main.stage().is_some_and(|stage| stage != Stage::Finishing);
            unfinished.extend(is_loading.then(|| ("the new tab".into(), main.start_due().unwrap_or(soon))));
        }
        let announced = [state.popup_due, state.frames.download_due].into_iter().flatten();
        unfinished.extend(announced.filter(|due| *due > Instant::now()).map(|due| ("a tab or download".into(), due)));
        unfinished.extend(
            state.downloads.values().filter(|(_, since)| *since >= self.began).map(|_| ("a download".into(), soon)),
        );
        unfinished.extend(self.traffic.pending_code().into_iter().map(|url| (url, soon)));
        let is_asked_for = state.frames.download_asked.is_some_and(|until| until > Instant::now());
        unfinished.extend(is_asked_for.then(|| ("a download that the site has not begun yet".into(), soon)));
        let main = state.frames.main();
        if let Some((to, due)) =
            main.refresh.as_ref().filter(|(to, _)| main.generation != self.generation && *to != main.url)
            && main.parsed_at.is_some_and(|parsed| *due < parsed + FORWARD_WAIT)
        {
            unfinished.push((format!("a forward to {to}"), (*due + FORWARD_WAIT).min(late)));
        }
        let has_write = writes != Writes::None && self.traffic.has_pending_write(writes == Writes::Awaited);
        unfinished.extend(has_write.then(|| ("a write".into(), late)));
        unfinished.iter_mut().for_each(|(_, due)| *due = (*due).min(limits.deadline));
        unfinished
    }
}
