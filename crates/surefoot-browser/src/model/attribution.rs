//! Whose a request is: the present action's, or the page's own.

use std::collections::HashSet;
use std::sync::Arc;

use surefoot_core::evidence::request::Request;
use surefoot_core::evidence::roles::WriteSource;

use super::entered::Entered;
use super::traffic::{Entry, RequestKind, TrackedRequest, Traffic};

const MAX_REMEMBERED: usize = 500;
/// As many as a tab's history has.
const MAX_FORMS: usize = 50;
const MAX_COOKIES_IN_ANSWER: usize = 50;

#[derive(Default)]
pub struct Attribution {
    /// That of the latest action, which may have ended.
    pub current: Option<Arc<Traffic>>,
    pub entered: Entered,
    /// Cookies that were set by requests which no action caused.
    pub refreshed_cookies: HashSet<String>,
    /// The endpoints that the page has written to of its own accord.
    polled: HashSet<String>,
    /// The addresses that forms were posted to, oldest first, each with the fingerprint of its submit.
    forms: Vec<(String, String)>,
}

/// Where a write goes, without what changes from one poll to the next.
fn endpoint_of(request: &Request) -> String {
    format!("{} {}", &request.url[..url::Position::AfterPath], request.operation().unwrap_or_default())
}

impl Attribution {
    /// Adds a request to the present action's traffic, if it is that action's. `is_caused` is the probe's word.
    pub(super) fn attribute(
        &mut self,
        request: Request,
        tracked: TrackedRequest,
        is_caused: bool,
        page_url: &str,
    ) -> Option<Entry> {
        let traffic = Arc::clone(self.current.as_ref()?);
        let is_closed = traffic.is_closed();
        let has_left = traffic.has_left_document();
        let kind = tracked.kind;
        let mut is_write = matches!(kind, RequestKind::Page | RequestKind::Data)
            && request.is_write(page_url, traffic.read_patterns());
        let carries_entered = is_write && self.entered.is_carried_by(&request);
        let may_be_poll = kind == RequestKind::Data && (has_left || !(is_caused || carries_entered));
        if is_write && may_be_poll {
            is_write = !self.note_uncaused_write(&request, &traffic);
        }
        let is_followed = match kind {
            RequestKind::Page | RequestKind::Code => !is_closed,
            RequestKind::Data => !is_closed && is_caused && !request.is_socket_message(),
            RequestKind::EventStream => !is_closed && !has_left,
        };
        if is_followed && !has_left && kind != RequestKind::Code && request.may_write_by_get() {
            traffic.note_possible_write_by_get();
        }
        if !is_write && !is_followed {
            return None;
        }
        let origin = is_write.then(|| WriteSource {
            is_form: kind == RequestKind::Page,
            carries_entered,
            has_entered_value: self.entered.texts().iter().any(|text| request.has_value(text)),
            is_caused: is_caused || kind == RequestKind::Page,
            is_awaited: true,
            is_third_party: request.is_third_party(page_url),
            request,
        });
        traffic.add(tracked, origin)
    }

    /// Returns whether the write is polling.
    ///
    /// A page may queue the action's work for a timer that runs anyway, so the first write to an endpoint during an
    /// action counts as the action's. One such write for each action is no sign of polling, but any other is.
    fn note_uncaused_write(&mut self, request: &Request, traffic: &Traffic) -> bool {
        if self.polled.len() >= MAX_REMEMBERED {
            self.polled.clear();
        }
        let endpoint = endpoint_of(request);
        let is_first = !traffic.is_closed() && !traffic.has_left_document() && traffic.note_uncaused(&endpoint);
        if !is_first {
            self.polled.insert(endpoint.clone());
        }
        self.polled.contains(&endpoint)
    }

    /// Whether it is a write that would do harm if it were sent twice, as analytics and polls would not.
    pub fn must_not_be_resent(&self, request: &Request, page_url: &str) -> bool {
        let Some(traffic) = &self.current else { return false };
        let is_routine = || request.background(false).is_some() || self.polled.contains(&endpoint_of(request));
        request.is_write(page_url, traffic.read_patterns()) && (!is_routine() || self.entered.is_carried_by(request))
    }

    /// What the next document sends as it loads is not the action's doing, and it polls endpoints of its own.
    pub(super) fn note_top_document_replaced(&mut self) {
        self.polled.clear();
        if let Some(traffic) = &self.current {
            traffic.note_left_document();
        }
    }

    pub(super) fn note_form_posted(&mut self, url: &str) {
        if let Some(fingerprint) = self.current.as_ref().and_then(|traffic| traffic.fingerprint()) {
            self.forms.push((url.to_owned(), fingerprint));
            self.forms.drain(..self.forms.len().saturating_sub(MAX_FORMS));
        }
    }

    /// The fingerprints of the submits that posted to `url`, newest first. A page may have changed its address since it
    /// came, so if none did, they are all candidates.
    pub fn submits_to(&self, url: &str) -> Vec<String> {
        let is_known = self.forms.iter().any(|(to, _)| to == url);
        self.forms.iter().rev().filter(|(to, _)| !is_known || to == url).map(|(_, submit)| submit.clone()).collect()
    }

    /// `set_cookie` is the answer's header, with a line for each cookie.
    pub(super) fn note_cookies(&mut self, request: &str, set_cookie: &str) {
        let lines = set_cookie.lines().take(MAX_COOKIES_IN_ANSWER);
        let names = lines.filter_map(|line| Some(line.split_once('=')?.0.trim().to_owned()));
        match self.current.as_ref().filter(|traffic| traffic.may_sign_in_by(request)) {
            Some(traffic) => traffic.note_cookies(names),
            None if self.refreshed_cookies.len() < MAX_REMEMBERED => self.refreshed_cookies.extend(names),
            None => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::Step::*;
    use super::super::testing::{Step, Tab, request};

    #[test]
    fn a_write_is_the_actions_unless_it_is_polling() {
        let cases: [(&str, &[Step], &[&str]); 11] = [
            ("before any action", &[Caused("POST /save")], &[]),
            ("caused by the input", &[Act, Caused("POST /save")], &["POST /save"]),
            ("a read", &[Act, Caused("GET /list")], &[]),
            ("a form", &[Act, Form("POST /order")], &["POST /order"]),
            ("the first with no known cause", &[Act, Uncaused("POST /save")], &["POST /save"]),
            ("the second with no known cause", &[Act, Uncaused("POST /save"), Uncaused("POST /save")], &["POST /save"]),
            (
                "one for each action",
                &[Act, Uncaused("POST /save"), Reply, Act, Uncaused("POST /save")],
                &["POST /save"],
            ),
            ("seen between actions", &[Act, Reply, Uncaused("POST /save"), Act, Uncaused("POST /save")], &[]),
            (
                "a poll that carries what was entered",
                &[Act, Reply, Uncaused("POST /save"), Act, Enter("Lovelace"), Uncaused("POST /save name=Lovelace")],
                &["POST /save"],
            ),
            ("caused, after the reply", &[Act, Reply, Caused("POST /save")], &["POST /save"]),
            ("by the next page as it loads", &[Act, Navigate, Caused("POST /save")], &[]),
        ];
        for (name, steps, wanted) in cases {
            assert_eq!(Tab::after(steps).write_names(), wanted, "{name}");
        }
    }

    #[test]
    fn only_the_reads_that_the_action_caused_are_its_own() {
        let tab = Tab::after(&[Act, Caused("GET /list"), Uncaused("GET /news"), Reply, Caused("GET /late")]);
        let reads: Vec<String> = tab.traffic.reads().iter().map(|read| read.name(Tab::URL)).collect();
        assert_eq!(reads, ["GET /list"]);
    }

    #[test]
    fn polls_and_reads_may_be_sent_twice() {
        let tab = Tab::after(&[Act, Reply, Uncaused("POST /sync"), Act, Enter("Lovelace")]);
        for (line, wanted) in
            [("POST /order", true), ("GET /order", false), ("POST /sync", false), ("POST /sync name=Lovelace", true)]
        {
            assert_eq!(tab.requests.attribution.must_not_be_resent(&request(line), Tab::URL), wanted, "{line}");
        }
    }

    #[test]
    fn only_a_page_or_a_write_may_sign_in() {
        for (start, is_actions) in
            [(Caused("POST /login"), true), (Form("GET /enter"), true), (Caused("GET /me"), false)]
        {
            let tab = Tab::after(&[Act, start, SetCookie("sid=1; Path=/")]);
            assert_eq!(tab.traffic.cookies_set() == ["sid"], is_actions);
            assert_eq!(tab.requests.attribution.refreshed_cookies.contains("sid"), !is_actions);
        }
    }
}
