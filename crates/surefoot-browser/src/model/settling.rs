//! What an action still waits for, and until when.
//!
//! The page script waits for timers, fetches and animations. This is about what only the browser knows: navigations,
//! scripts, popups, downloads, and the answers to writes.

use std::time::Duration;

use tokio::time::Instant;

use super::frames::{Frame, FrameTree, Stage};
use super::traffic::Traffic;
use crate::PageWork;

/// How long a new page gets for its own requests once it is parsed.
const LOAD_TIMEOUT: Duration = Duration::from_secs(3);
/// A page that forwards within this time is waited for.
const FORWARD_WAIT: Duration = Duration::from_millis(1500);
/// A later forward or reload than this is not even mentioned.
const FORWARD_MENTIONED_SECONDS: f64 = 30.0;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// For timers, reads and downloads.
    pub action: Duration,
    /// For a page to arrive, and for a write to be answered.
    pub navigation: Duration,
    pub deadline: Instant,
    /// Without it the page is not walked afterwards, and the snapshot has no lines.
    pub wants_lines: bool,
    /// The page's messages are to be read along with it, as after a submit.
    pub wants_feedback: bool,
}

/// What had not ended when settling did.
#[derive(Debug, Clone, PartialEq)]
pub enum Pending {
    /// One that was asked for, and has not started.
    Navigation,
    Page,
    Frame,
    /// The images and frames of a page that is parsed.
    Subresources,
    Popup,
    /// One that was asked for, and that the browser has not announced.
    PopupOrDownload,
    Download,
    /// A link asked for it, and the site has not answered.
    UnansweredDownload,
    /// A script or a style sheet.
    Code {
        url: String,
    },
    Forward {
        to: String,
    },
    Write,
    InPage(PageWork),
    /// An answer that has begun and not ended, with its request's method and path. This and the next two are only
    /// mentioned, and never waited for.
    Stream {
        request: String,
    },
    LaterForward {
        to: String,
        seconds: u64,
    },
    LaterReload {
        seconds: u64,
    },
}

/// Something that settling waits for.
pub struct Wait {
    pub what: Pending,
    /// When the wait for it is given up. That may have passed.
    pub until: Instant,
}

/// Which of an action's main writes a wait is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Writes {
    None,
    /// Those that the page will go on from.
    Awaited,
    All,
}

/// What a tab has under way.
pub struct Activity<'a> {
    pub frames: &'a FrameTree,
    pub traffic: &'a Traffic,
    pub popups: PopupActivity,
    pub downloads: DownloadActivity,
}

#[derive(Default)]
pub struct PopupActivity {
    /// Until when one that was asked for may still open.
    pub expected_until: Option<Instant>,
    /// For each that is still loading: its [`Frame::start_deadline`].
    pub loading: Vec<Option<Instant>>,
}

#[derive(Default)]
pub struct DownloadActivity {
    /// Until when one that was asked for may still be announced.
    pub expected_until: Option<Instant>,
    /// Until when the site may still answer a link's request for one.
    pub unanswered_until: Option<Instant>,
    /// When each that is running began.
    pub running: Vec<Instant>,
}

/// The times of one action, from which all its deadlines follow.
pub struct ActionClock {
    pub began: Instant,
    /// Of the top document as the action was prepared.
    pub generation: u64,
    /// When the page that it led to was last seen to show nothing.
    pub blank_at: Option<Instant>,
    /// When that page was last seen at work.
    pub busy_at: Option<Instant>,
}

impl Limits {
    /// How long a new page gets for its own requests.
    pub(crate) fn load(&self) -> Duration {
        LOAD_TIMEOUT.min(self.action)
    }
}

impl ActionClock {
    pub fn new(generation: u64) -> Self {
        Self { began: Instant::now(), generation, blank_at: None, busy_at: None }
    }

    pub fn has_navigated(&self, top: &Frame) -> bool {
        top.generation != self.generation
    }

    /// Until when a page or a write is waited for.
    pub fn navigation_deadline(&self, limits: Limits) -> Instant {
        (self.began + limits.navigation).min(limits.deadline)
    }

    /// Until when other work is waited for.
    pub fn work_deadline(&self, top: &Frame, limits: Limits) -> Instant {
        match top.parsed_at.filter(|_| self.has_navigated(top)) {
            Some(parsed) => parsed.max(self.blank_at.unwrap_or(parsed)) + limits.load(),
            None => self.began + limits.action,
        }
    }

    /// Whether a new page that shows nothing is still waited for. It gets an action's time from its last work.
    pub fn may_yet_show(&self, top: &Frame, is_working: bool, limits: Limits) -> bool {
        let Some(parsed) = top.parsed_at.filter(|_| self.has_navigated(top)) else { return false };
        let now = Instant::now();
        let last_work = if is_working { now } else { self.busy_at.unwrap_or(parsed) };
        now < (last_work + limits.action).min(self.navigation_deadline(limits))
    }

    /// What the browser is still doing for this action.
    pub fn waits(&self, activity: &Activity, limits: Limits, writes: Writes) -> Vec<Wait> {
        let Activity { frames, traffic, popups, downloads } = activity;
        let top = frames.main();
        let now = Instant::now();
        let soon = self.work_deadline(top, limits);
        let late = self.navigation_deadline(limits);
        let mut waits = Vec::new();
        let mut wait = |what, until: Instant| waits.push(Wait { what, until: until.min(limits.deadline) });

        for (id, frame) in frames.iter() {
            let is_main = frames.is_main(id);
            let is_ours = frame.loading.is_some_and(|loading| loading.since >= self.began)
                || (is_main && frame.is_between_documents());
            match frame.stage().filter(|_| is_ours) {
                None => {}
                Some(Stage::Requested) => wait(Pending::Navigation, frame.start_deadline().unwrap_or(now)),
                Some(Stage::Finishing) => wait(Pending::Subresources, soon),
                Some(_) if is_main => wait(Pending::Page, late),
                Some(_) => wait(Pending::Frame, soon),
            }
        }
        for start_deadline in &popups.loading {
            wait(Pending::Popup, start_deadline.unwrap_or(soon));
        }
        for until in [popups.expected_until, downloads.expected_until].into_iter().flatten() {
            if until > now {
                wait(Pending::PopupOrDownload, until);
            }
        }
        for _ in downloads.running.iter().filter(|began| **began >= self.began) {
            wait(Pending::Download, soon);
        }
        for url in traffic.pending_code() {
            wait(Pending::Code { url }, soon);
        }
        if downloads.unanswered_until.is_some_and(|until| until > now) {
            wait(Pending::UnansweredDownload, soon);
        }
        if let Some((to, at)) = self.refresh_of(top)
            && *to != top.url
            && top.parsed_at.is_some_and(|parsed| *at < parsed + FORWARD_WAIT)
        {
            wait(Pending::Forward { to: to.clone() }, (*at + FORWARD_WAIT).min(late));
        }
        let has_write = match writes {
            Writes::None => false,
            Writes::Awaited => traffic.has_awaited_write(),
            Writes::All => traffic.has_pending_write(),
        };
        if has_write {
            wait(Pending::Write, late);
        }
        waits
    }

    /// What is not waited for, and would make the reply look complete when it is not.
    pub fn upcoming(&self, top: &Frame, traffic: &Traffic, is_reading_stream: bool) -> Vec<Pending> {
        let streams = traffic.open_streams(is_reading_stream);
        let mut upcoming: Vec<_> =
            streams.iter().map(|open| Pending::Stream { request: open.name(&top.url) }).collect();
        if let Some((to, at)) = self.refresh_of(top) {
            let left = at.saturating_duration_since(Instant::now()).as_secs_f64().ceil();
            let seconds = left as u64;
            if left <= FORWARD_MENTIONED_SECONDS {
                upcoming.push(match *to == top.url {
                    true => Pending::LaterReload { seconds },
                    false => Pending::LaterForward { to: to.clone(), seconds },
                });
            }
        }
        upcoming
    }

    /// Only that of a page which the action led to.
    fn refresh_of<'a>(&self, top: &'a Frame) -> Option<&'a (String, Instant)> {
        top.refresh.as_ref().filter(|_| self.has_navigated(top))
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::Step::*;
    use super::super::testing::{Step, Tab};
    use super::*;

    const NEXT: &str = "https://shop.test/next";

    fn limits() -> Limits {
        let action = Duration::from_secs(5);
        let navigation = Duration::from_secs(60);
        Limits {
            action,
            navigation,
            deadline: Instant::now() + Duration::from_secs(100),
            wants_lines: true,
            wants_feedback: false,
        }
    }

    fn activity(tab: &Tab) -> Activity<'_> {
        Activity {
            frames: &tab.frames,
            traffic: &tab.traffic,
            popups: Default::default(),
            downloads: Default::default(),
        }
    }

    /// Each with the seconds for which it is waited for.
    fn waits(clock: &ActionClock, activity: &Activity, limits: Limits) -> Vec<(Pending, u64)> {
        let seconds = |until: Instant| (until - clock.began).as_secs();
        clock.waits(activity, limits, Writes::All).into_iter().map(|wait| (wait.what, seconds(wait.until))).collect()
    }

    #[test]
    fn each_kind_of_work_gets_its_own_time() {
        let code = Pending::Code { url: "https://shop.test/app.js".into() };
        type Case<'a> = (&'a [Step], Option<(Pending, u64)>);
        let cases: [Case; 14] = [
            (&[], None),
            (&[RequestNavigation], Some((Pending::Navigation, 1))),
            (&[Form("GET /next")], Some((Pending::Page, 60))),
            (&[Form("GET /next"), Navigate], Some((Pending::Page, 60))),
            (&[Navigate, Parse], Some((Pending::Subresources, 3))),
            (&[Navigate, Parse, StopLoading], None),
            (&[Navigate, StopLoading, Refresh(NEXT, 1)], Some((Pending::Forward { to: NEXT.into() }, 2))),
            (&[Navigate, StopLoading, Refresh(NEXT, 5)], None),
            (&[Refresh(NEXT, 0)], None),
            (&[Script("GET /app.js")], Some((code, 5))),
            (&[Script("GET /app.js"), Finish], None),
            (&[Caused("POST /save")], Some((Pending::Write, 60))),
            (&[Caused("POST /save"), Answer(204)], None),
            (&[Caused("GET /list")], None),
        ];
        for (steps, wanted) in cases {
            let clock = ActionClock::new(0);
            let tab = Tab::after(&[&[Act], steps].concat());
            assert_eq!(waits(&clock, &activity(&tab), limits()), Vec::from_iter(wanted), "{steps:?}");
        }
    }

    #[test]
    fn nothing_is_waited_for_past_the_deadline() {
        let clock = ActionClock::new(0);
        let limits = Limits { deadline: clock.began + Duration::from_secs(7), ..limits() };
        assert_eq!(waits(&clock, &activity(&Tab::after(&[Form("GET /next")])), limits), [(Pending::Page, 7)]);
    }

    #[test]
    fn a_write_that_the_page_ignores_delays_no_snapshot() {
        let clock = ActionClock::new(0);
        let tab = Tab::after(&[Act, Caused("POST /save")]);
        let counts =
            || [Writes::None, Writes::Awaited, Writes::All].map(|w| clock.waits(&activity(&tab), limits(), w).len());
        assert_eq!(counts(), [0, 1, 1]);
        tab.traffic.note_unawaited("main", &[0]);
        assert_eq!(counts(), [0, 0, 1]);
    }

    #[test]
    fn only_the_actions_own_popups_and_downloads_are_waited_for() {
        let earlier = Instant::now();
        let tab = Tab::after(&[]);
        let clock = ActionClock { began: earlier + Duration::from_nanos(1), ..ActionClock::new(0) };
        let activity = Activity {
            popups: PopupActivity { expected_until: Some(earlier), loading: vec![None] },
            downloads: DownloadActivity { running: vec![earlier, clock.began], ..DownloadActivity::default() },
            ..activity(&tab)
        };
        assert_eq!(waits(&clock, &activity, limits()), [(Pending::Popup, 5), (Pending::Download, 5)]);
    }

    #[test]
    fn a_late_refresh_is_mentioned_within_half_a_minute() {
        for (refresh, wanted) in [
            (Refresh(NEXT, 5), Some(Pending::LaterForward { to: NEXT.into(), seconds: 5 })),
            (Refresh(Tab::URL, 5), Some(Pending::LaterReload { seconds: 5 })),
            (Refresh(NEXT, 300), None),
        ] {
            let tab = Tab::after(&[Navigate, StopLoading, refresh]);
            assert_eq!(ActionClock::new(0).upcoming(tab.frames.main(), &tab.traffic, false), Vec::from_iter(wanted));
        }
    }

    #[test]
    fn a_blank_page_is_waited_for_while_it_works() {
        let tab = Tab::after(&[Navigate, Parse]);
        let brief = Limits { action: Duration::from_nanos(1), ..limits() };
        assert!(ActionClock::new(0).may_yet_show(tab.frames.main(), true, brief));
        assert!(!ActionClock::new(0).may_yet_show(
            tab.frames.main(),
            false,
            Limits { action: Duration::ZERO, ..brief }
        ));
        assert!(!ActionClock::new(1).may_yet_show(tab.frames.main(), true, limits()), "the action did not lead there");
    }
}
