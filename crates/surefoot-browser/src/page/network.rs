//! Whose each request is, and how it ended.

mod events;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use surefoot_core::evidence::answer::{self, Answer};
use surefoot_core::evidence::request::{Background, Request};
use surefoot_core::evidence::roles::Origin;
use surefoot_core::receipt::{Write, WriteState};

pub use self::events::watch_network;
use super::Traffic;
use super::entered::Entered;
use super::traffic::{Kind, Logged};
use crate::cdp::Session;

const MAX_KNOWN_PLACES: usize = 500;
/// As many as a tab's history holds.
const MAX_FORMS: usize = 50;

#[derive(Default)]
pub struct Network {
    pub current: Option<Arc<Traffic>>,
    pub entered: Entered,
    pub(super) open: HashMap<String, Open>,
    /// Where the page has written of its own accord.
    polled: HashSet<String>,
    /// The addresses that forms were posted to, oldest first, each with the fingerprint of its submit.
    forms: Vec<(String, String)>,
    /// Cookies that were set by requests which no action caused.
    pub refreshed_cookies: HashSet<String>,
    /// The browser runs on this machine, so its times can be set against ours.
    pub shares_clock: bool,
}

/// A request that has not ended.
#[derive(Default)]
pub(super) struct Open {
    frame: String,
    is_document: bool,
    /// The action's traffic that it belongs to, and its place there.
    pub entry: Option<(Arc<Traffic>, usize)>,
    /// When its first try was seen to leave, in Unix seconds.
    pub left_at: Option<f64>,
    pub received_bytes: usize,
    /// The body of its answer may yet say more than its status did.
    pub has_unread_answer: bool,
}

fn header<'a>(headers: &'a HashMap<String, String>, wanted: &str) -> Option<&'a str> {
    headers.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.as_str())
}

/// Where a write goes, without what changes from one poll to the next.
fn place_of(request: &Request) -> String {
    format!("{} {}", &request.url[..url::Position::AfterPath], request.operation().unwrap_or_default())
}

impl Open {
    fn change<T>(&self, change: impl FnOnce(&mut Logged, Option<(&mut Write, &Request)>) -> T) -> Option<T> {
        self.entry.as_ref().map(|(traffic, index)| traffic.change(*index, change))
    }

    /// Returns whether it is a write whose verdict now waits for the body.
    fn answer(&mut self, status: u16, headers: &HashMap<String, String>) -> bool {
        let media_type = header(headers, "content-type").and_then(|value| value.split(';').next());
        let media_type = media_type.unwrap_or_default().trim().to_lowercase();
        let length = header(headers, "content-length").and_then(|length| length.trim().parse().ok());
        let is_shown = self.is_document && !media_type.ends_with("json") && status < 400;
        let has_body = status != 204 && !is_shown && answer::is_worth_reading(&media_type, length);
        let starts_reading = self.change(|logged, write| {
            logged.summary.status = Some(status);
            let Some((write, request)) = write.filter(|(write, _)| write.status != Some(status)) else { return false };
            write.status = Some(status);
            if !has_body {
                write.conclude(Answer::of(request, status, None));
            }
            has_body
        });
        self.has_unread_answer |= starts_reading == Some(true);
        starts_reading == Some(true)
    }

    fn redirect(&self, status: u16, to: &str, page_url: &str) {
        self.change(|logged, write| {
            (logged.summary.status, logged.is_done) = (Some(status), true);
            if let Some((write, request)) = write {
                write.status = Some(status);
                write.conclude(Answer::of_redirect(request, to, page_url));
            }
        });
    }

    fn end(&self, error: &str) {
        self.change(|logged, write| {
            logged.is_done = true;
            logged.summary.fail(error, true);
            if let Some((write, _)) = write {
                write.fail(error, self.left_at.is_some());
            }
        });
    }
}

impl Network {
    /// Changes a request's write, if it is one of an action's. Gives that action's traffic.
    pub(super) fn change_write(&self, id: &str, change: impl FnOnce(&mut Write)) -> Option<Arc<Traffic>> {
        let open = self.open.get(id)?;
        open.change(|_, write| write.map(|(write, _)| change(write)))??;
        open.entry.as_ref().map(|(traffic, _)| Arc::clone(traffic))
    }

    pub fn abandon_all(&mut self, why: &str) {
        self.open.drain().for_each(|(_, open)| open.end(why));
        self.current = None;
    }

    /// A document that has gone reports nothing more of its requests. A service worker's go on.
    pub fn document_replaced(&mut self, frame: &str, is_main: bool, service_workers: &[Session]) {
        let is_workers = |open: &Open| service_workers.iter().any(|worker| worker.id.as_deref() == Some(&open.frame));
        let is_cut_off =
            |open: &Open| if open.frame == frame { !open.is_document } else { is_main && !is_workers(open) };
        self.open
            .extract_if(|_, open| is_cut_off(open))
            .for_each(|(_, open)| open.end("the page left before the answer"));
        if is_main {
            self.polled.clear();
            if let Some(traffic) = &self.current {
                traffic.log.lock().has_left = true;
            }
        }
    }

    /// Newest first. A page may have changed its address since, so if none went to `url`, it may be any.
    pub fn submits_to(&self, url: &str) -> Vec<String> {
        let is_known = self.forms.iter().any(|(to, _)| to == url);
        self.forms.iter().rev().filter(|(to, _)| !is_known || to == url).map(|(_, submit)| submit.clone()).collect()
    }

    /// Whether the page makes this write by itself, again and again.
    pub(super) fn is_polled(&self, request: &Request) -> bool {
        self.polled.contains(&place_of(request)) && !self.entered.is_carried_by(request)
    }

    /// Notes a WebSocket message under `id`, as a write that has yet to leave if it is one of the action's.
    pub(super) fn add_message(&mut self, id: &str, message: Request, frame: &str, is_caused: bool, page_url: &str) {
        if !is_caused && message.background(false) == Some(Background::Poll) {
            return;
        }
        let logged = Logged { is_done: true, ..Logged::new(id, &message, Kind::Data) };
        if let Some(entry) = self.attribute(message, logged, is_caused, page_url) {
            self.open.insert(id.to_owned(), Open { frame: frame.to_owned(), entry: Some(entry), ..Open::default() });
        }
    }

    /// The socket has taken it, or never will.
    pub(super) fn end_message(&mut self, id: &str, is_sent: bool) {
        self.change_write(id, |write| {
            if is_sent {
                write.conclude(Answer::ACCEPTED)
            }
        });
        self.open.remove(id);
    }

    fn note_form(&mut self, url: &str) {
        let submit = self.current.as_ref().and_then(|traffic| traffic.log.lock().submit.clone());
        self.forms.extend(submit.map(|(fingerprint, _)| (url.to_owned(), fingerprint)));
        self.forms.drain(..self.forms.len().saturating_sub(MAX_FORMS));
    }

    /// Adds a request to the present action's traffic, if it is that action's.
    fn attribute(
        &mut self,
        request: Request,
        logged: Logged,
        is_caused: bool,
        page_url: &str,
    ) -> Option<(Arc<Traffic>, usize)> {
        let traffic = Arc::clone(self.current.as_ref()?);
        let (is_closed, has_left) = {
            let log = traffic.log.lock();
            (log.is_closed, log.has_left)
        };
        let kind = logged.kind;
        let mut is_write = matches!(kind, Kind::Page | Kind::Data) && request.is_write(page_url, &traffic.reads);
        let carries_entered = is_write && self.entered.is_carried_by(&request);
        if kind == Kind::Data && is_write && (has_left || !(is_caused || carries_entered)) {
            if self.polled.len() >= MAX_KNOWN_PLACES {
                self.polled.clear();
            }
            // A page may queue the action's work for a timer that runs anyway, so a first write still counts.
            let place = place_of(&request);
            let is_first = !is_closed && !has_left && traffic.log.lock().uncaused.insert(place.clone());
            // One write for each action is no sign of polling: the next submit may go the same way.
            if !is_first {
                self.polled.insert(place.clone());
            }
            is_write = !self.polled.contains(&place);
        }
        let is_wanted = match kind {
            Kind::Page | Kind::Code => !is_closed,
            Kind::Data => !is_closed && is_caused && request.method != "WS",
            Kind::EventStream => !is_closed && !has_left,
        };
        if is_wanted && !has_left && kind != Kind::Code && request.may_write_by_get() {
            traffic.log.lock().may_write_by_get = true;
        }
        let origin = is_write.then(|| Origin {
            is_form: kind == Kind::Page,
            carries_entered,
            is_caused: is_caused || kind == Kind::Page,
            is_awaited: true,
            is_third_party: request.is_third_party(page_url),
            request,
        });
        let index = (is_write || is_wanted).then(|| traffic.add(logged, origin))??;
        Some((traffic, index))
    }

    /// A service worker passes on a write of the page's. Its request takes that one's place, since only it reaches the site.
    fn take_relayed(&mut self, request: &Request) -> Option<(Arc<Traffic>, usize)> {
        let wanted = Write::pending(request);
        let is_same = |write: &Write| (&write.method, &write.url) == (&wanted.method, &wanted.url);
        let is_waiting = |open: &&mut Open| {
            let is_unsent = |write: &Write| write.state == WriteState::Pending && write.status.is_none();
            open.left_at.is_none()
                && open.change(|_, write| write.is_some_and(|(write, _)| is_same(write) && is_unsent(write)))
                    == Some(true)
        };
        self.open.values_mut().find(is_waiting)?.entry.take()
    }
}
