//! What has broken in a tab: whose each error is, what caused it, and whether a reply has told of it.

use std::collections::{HashMap, HashSet, VecDeque};

use surefoot_core::receipt::{PageErrorKind, Write};
use tokio::time::Instant;

use super::network::{NetworkEvent, Progress, RequestStart, Resource};
use super::place::{Place, is_of_site};
use crate::NetError;
use crate::script::{Thrown, ThrownKind};

const MAX_ERRORS: usize = 200;
const MAX_OPEN_REQUESTS: usize = 2000;
const MAX_URL_BYTES: usize = 2000;

/// One error, with its repeats. The texts are the page's.
#[derive(Debug, Clone)]
pub struct NotedError {
    pub kind: PageErrorKind,
    /// For a request, how it ended.
    pub message: String,
    pub request: Option<Write>,
    /// Where it was thrown, or where the request was made. Frames of other sites are left out.
    pub stack: Vec<Place>,
    pub is_own: bool,
    /// The page cannot go on as it meant to: it threw, or it lacks a script.
    pub stops_code: bool,
    pub count: usize,
    /// False for what would have happened without the last action or the load.
    is_caused: bool,
    pub first_at: Instant,
    last_at: Instant,
    /// Of the top document.
    generation: u64,
    is_told: bool,
}

/// The top document as an error comes.
pub struct Top<'a> {
    pub frame: &'a str,
    pub url: &'a str,
    pub generation: u64,
}

#[derive(Default)]
pub struct ErrorLog {
    errors: VecDeque<NotedError>,
    /// Each is the error that its request would be.
    open_requests: HashMap<String, NotedError>,
    /// A repeat is counted with the first only within one action, or one pause between two.
    period_began: Option<Instant>,
    /// What replies have told of the present page.
    told: HashSet<String>,
    /// How often each error has come of the page's own accord.
    uncaused: HashMap<String, usize>,
}

impl NotedError {
    fn new(kind: PageErrorKind, top: &Top) -> Self {
        let now = Instant::now();
        Self {
            kind,
            message: String::new(),
            request: None,
            stack: Vec::new(),
            is_own: true,
            stops_code: false,
            count: 1,
            is_caused: true,
            first_at: now,
            last_at: now,
            generation: top.generation,
            is_told: false,
        }
    }

    /// Whether it follows from the action that began then.
    pub fn is_caused_since(&self, began: Instant) -> bool {
        self.is_caused && self.first_at >= began
    }

    pub fn is_uncaught(&self) -> bool {
        matches!(self.kind, PageErrorKind::Uncaught | PageErrorKind::Rejection)
    }

    pub fn is_about(&self, write: &Write) -> bool {
        let is_same =
            |own: &Write| own.method == write.method && own.url.split('?').next() == write.url.split('?').next();
        self.request.as_ref().is_some_and(is_same)
    }

    fn identity(&self) -> String {
        match &self.request {
            Some(request) => format!("{} {}", request.name(""), self.message),
            None => format!("{:?} {} {:?}", self.kind, self.message, self.stack.first()),
        }
    }
}

impl ErrorLog {
    pub fn begin_period(&mut self) {
        self.period_began = Some(Instant::now());
    }

    pub fn note_new_page(&mut self) {
        self.open_requests.clear();
        self.told.clear();
        self.uncaused.clear();
    }

    pub fn note_thrown(&mut self, thrown: Thrown, top: &Top) {
        let kind = match thrown.kind {
            ThrownKind::Uncaught | ThrownKind::Hidden => PageErrorKind::Uncaught,
            ThrownKind::Rejection => PageErrorKind::Rejection,
            ThrownKind::Logged => PageErrorKind::Logged,
            ThrownKind::Request => return self.place_request(&thrown, top),
        };
        // Another site's frame is the agent's business once the agent acts in it.
        let site = if thrown.is_acted_on && thrown.origin != "null" { &thrown.origin } else { top.url };
        let mut stack = Place::all_in(&thrown.stack);
        let has_frames = !stack.is_empty();
        stack.retain(|place| place.is_of_site(site));
        let is_own = thrown.kind != ThrownKind::Hidden
            && if has_frames { !stack.is_empty() } else { is_of_site(&thrown.origin, site) };
        self.add(NotedError {
            message: thrown.message,
            stops_code: kind != PageErrorKind::Logged,
            is_caused: thrown.is_caused,
            stack,
            is_own,
            ..NotedError::new(kind, top)
        });
    }

    fn place_request(&mut self, thrown: &Thrown, top: &Top) {
        let is_unplaced = |error: &&mut NotedError| {
            error.stack.is_empty() && error.request.as_ref().is_some_and(|request| request.url == thrown.message)
        };
        if let Some(error) = self.errors.iter_mut().rfind(is_unplaced) {
            error.stack = Place::all_in(&thrown.stack).into_iter().filter(|place| place.is_of_site(top.url)).collect();
        }
    }

    pub fn note_network_event(&mut self, event: &NetworkEvent, top: &Top) {
        let ending = match &event.progress {
            Progress::Started(start) => return self.follow(&event.request, start, top),
            Progress::Answered { response, .. } => (response.status >= 400).then(|| response.status.to_string()),
            Progress::Failed(failure) => {
                let is_called_off = failure.error == NetError::Aborted
                    || failure.error.name().starts_with(NetError::BlockedByClient.name());
                let text = failure.text.trim_start_matches("net::");
                (!is_called_off).then(|| if text.is_empty() { "blocked by the browser" } else { text }.to_owned())
            }
            Progress::Finished => None,
            Progress::Left { .. } | Progress::HeadersArrived { .. } | Progress::DataArrived { .. } => return,
        };
        if let Some((error, message)) = self.open_requests.remove(&event.request).zip(ending) {
            let is_own = error.request.as_ref().is_some_and(|request| is_of_site(&request.url, top.url));
            let stack = error.stack.iter().filter(|place| place.is_of_site(top.url)).cloned().collect();
            self.add(NotedError { message, is_own, stack, last_at: Instant::now(), ..error });
        }
    }

    fn follow(&mut self, id: &str, start: &RequestStart, top: &Top) {
        // The verdict tells of the tab's own page.
        let is_page = start.resource == Resource::Document && start.frame == top.frame;
        if is_page || start.is_incidental || self.open_requests.len() >= MAX_OPEN_REQUESTS {
            return;
        }
        let url = surefoot_core::encode::clip(&start.request.url, MAX_URL_BYTES).into_owned();
        let error = NotedError {
            request: Some(Write { method: start.request.method.clone(), url, ..Write::default() }),
            stack: start.stack.clone(),
            stops_code: start.resource == Resource::Script,
            is_caused: start.resource != Resource::Data || start.probe_call.is_some(),
            ..NotedError::new(PageErrorKind::Request, top)
        };
        self.open_requests.insert(id.to_owned(), error);
    }

    fn add(&mut self, mut error: NotedError) {
        let identity = error.identity();
        if !error.is_caused && self.uncaused.len() < MAX_ERRORS {
            *self.uncaused.entry(identity.clone()).or_default() += 1;
        }
        // The browser tells of a rejection in a task of its own, so only its history shows that it is a poll's.
        if error.kind == PageErrorKind::Rejection && self.uncaused.get(&identity).is_some_and(|count| *count > 1) {
            error.is_caused = false;
        }
        let is_same = |other: &&mut NotedError| {
            (other.is_caused, other.generation, other.is_told) == (error.is_caused, error.generation, false)
                && self.period_began.is_none_or(|began| other.first_at >= began)
                && other.message == error.message
                && other.identity() == identity
        };
        if let Some(first) = self.errors.iter_mut().rfind(is_same) {
            first.count += 1;
            first.last_at = error.last_at;
            return;
        }
        if self.errors.len() >= MAX_ERRORS {
            // Conditions ask for the uncaught ones. The first of a flood is its likeliest cause, so later ones make room.
            let is_minor = |other: &NotedError| !(other.is_own && other.is_uncaught());
            let spare = self.errors.iter().position(|other| is_minor(other) && other.is_told);
            let spare = spare.or_else(|| self.errors.iter().rposition(is_minor));
            let spare = spare.or_else(|| self.errors.iter().position(|other| other.is_told));
            self.errors.remove(spare.unwrap_or(MAX_ERRORS - 1));
        }
        self.errors.push_back(error);
    }

    /// A write's status is known before the page hears of it, so its error may come after the reply that has it.
    pub fn note_told_writes(&mut self, writes: &[Write]) {
        for error in self.open_requests.values_mut() {
            error.is_told |= writes.iter().any(|write| write.status.is_some() && error.is_about(write));
        }
    }

    /// What the action that began then has caused, and the rest of the present page's errors that are news.
    pub fn take_untold(&mut self, began: Instant, generation: u64) -> Vec<NotedError> {
        self.begin_period();
        let mut untold = Vec::new();
        for error in self.errors.iter_mut().filter(|error| !error.is_told) {
            error.is_told = true;
            let is_news = error.generation == generation
                && self.told.len() < MAX_OPEN_REQUESTS
                && self.told.insert(error.identity());
            if is_news || error.is_caused_since(began) {
                untold.push(error.clone());
            }
        }
        untold
    }

    /// The site's own, oldest first.
    pub fn own_since(&self, began: Instant) -> impl Iterator<Item = &NotedError> {
        self.errors.iter().filter(move |error| error.is_own && error.last_at >= began)
    }

    /// Those of one top document that are the site's own, oldest first.
    pub fn own_of_page(&self, generation: u64) -> impl Iterator<Item = &NotedError> {
        self.errors.iter().filter(move |error| error.is_own && error.generation == generation)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOP: Top = Top { frame: "top", url: "https://app.a.test/", generation: 1 };

    fn thrown(files: &[&str]) -> Thrown {
        Thrown {
            kind: ThrownKind::Rejection,
            message: "Error: no".into(),
            stack: files.iter().map(|file| format!("\n    at f ({file}:1:1)")).collect(),
            origin: "https://app.a.test".into(),
            is_caused: true,
            is_acted_on: false,
        }
    }

    #[test]
    fn an_error_is_the_sites_own_if_its_code_had_a_part_in_it() {
        let in_frame = || Thrown { origin: "https://b.test".into(), ..thrown(&["https://b.test/x.js"]) };
        for (index, (error, is_own)) in [
            (thrown(&["https://cdn.a.test/x.js"]), true),
            (thrown(&["https://b.test/lib.js", "https://app.a.test/x.js"]), true),
            (thrown(&["webpack-internal:///./x.js"]), true),
            (thrown(&[]), true),
            (thrown(&["https://b.test/ad.js"]), false),
            (thrown(&["chrome-extension://abc/x.js"]), false),
            (Thrown { kind: ThrownKind::Hidden, ..thrown(&[]) }, false),
            (in_frame(), false),
            (Thrown { is_acted_on: true, ..in_frame() }, true),
        ]
        .into_iter()
        .enumerate()
        {
            let mut log = ErrorLog::default();
            log.note_thrown(error, &TOP);
            assert_eq!(log.errors[0].is_own, is_own, "case {index}");
        }
    }

    #[test]
    fn what_a_poll_repeats_is_told_once_and_blamed_on_no_action() {
        let mut log = ErrorLog::default();
        let began = Instant::now();
        let mut tell = |causes: &[bool]| {
            for &is_caused in causes {
                log.note_thrown(Thrown { is_caused, ..thrown(&[]) }, &TOP);
            }
            log.take_untold(began, 1).iter().map(|error| (error.is_caused, error.count)).collect::<Vec<_>>()
        };
        assert_eq!(tell(&[false, false]), [(false, 2)]);
        assert_eq!(tell(&[false, true]), []);
    }

    #[test]
    fn a_flood_of_different_errors_keeps_its_first() {
        let mut log = ErrorLog::default();
        for number in 0..MAX_ERRORS * 2 {
            log.note_thrown(Thrown { message: number.to_string(), ..thrown(&[]) }, &TOP);
        }
        assert_eq!((log.errors.len(), log.errors[0].message.as_str()), (MAX_ERRORS, "0"));
    }
}
