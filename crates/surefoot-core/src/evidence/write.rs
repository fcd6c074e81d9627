//! One write, from its leaving to its ending.

use url::{Position, Url};

use super::answer::Answer;
use super::request::Request;
use crate::encode::{Encoder, clip};
use crate::receipt::{Write, WriteState};

/// Our name for the failure of a request that was made after `browser_network_state_set` took the tab offline.
pub const SET_OFFLINE: &str = "OFFLINE";
/// Stands in a write's `error` while the browser keeps it back for a person.
pub const AWAITING_APPROVAL: &str = "AWAITING_APPROVAL";
/// Our name for the failure of a write that was kept back and never let go.
pub const NOT_APPROVED: &str = "NOT_APPROVED";
/// Our name for a write that the browser sent again by itself, after its connection broke.
pub const RESENT_BY_BROWSER: &str = "RESENT_BY_BROWSER";
/// Errors that end a try before any byte of it is sent.
const BEFORE_SENDING: &[&str] = &[
    "ERR_CONNECTION_REFUSED",
    "ERR_NAME_NOT_RESOLVED",
    "ERR_ADDRESS_UNREACHABLE",
    "ERR_BLOCKED_BY_CLIENT",
    "ERR_UNSAFE_PORT",
    SET_OFFLINE,
    NOT_APPROVED,
    "ERR_CERT_",
    "ERR_PROXY_CONNECTION_FAILED",
];
const MAX_URL_BYTES: usize = 500;
const MAX_OPERATION_BYTES: usize = 200;
const MAX_REASON_BYTES: usize = 300;

impl Write {
    pub fn pending(request: &Request) -> Self {
        Self {
            method: request.method.clone(),
            url: clip(request.url.as_str(), MAX_URL_BYTES).into_owned(),
            operation: request.operation().map(|name| clip(&name, MAX_OPERATION_BYTES).into_owned()),
            ..Self::default()
        }
    }

    /// What the site said to a second try leaves the first unknown.
    pub fn conclude(&mut self, answer: Answer) {
        if !self.was_resent() {
            (self.state, self.reason) = (answer.state, answer.reason);
            self.error = None;
        }
    }

    /// `has_left` says that a try of it was seen to leave, since the browser reports only the error of its last.
    ///
    /// Does nothing once the site has answered: a body that is cut short changes no fact.
    pub fn fail(&mut self, error: &str, has_left: bool) {
        if self.status.is_none() {
            let error = if self.was_kept_back() { NOT_APPROVED } else { error };
            let never_left = !has_left && BEFORE_SENDING.iter().any(|name| error.contains(name));
            self.state = if never_left { WriteState::Rejected } else { WriteState::Unknown };
            self.error = Some(error.trim_start_matches("net::").to_owned());
        }
    }

    pub fn mark_resent(&mut self) {
        self.state = WriteState::Unknown;
        self.error = Some(RESENT_BY_BROWSER.into());
    }

    pub fn was_resent(&self) -> bool {
        self.error.as_deref() == Some(RESENT_BY_BROWSER)
    }

    pub fn is_held(&self) -> bool {
        self.error.as_deref() == Some(AWAITING_APPROVAL)
    }

    /// Whether it has not left, for want of a person's approval.
    pub fn was_kept_back(&self) -> bool {
        self.is_held() || self.error.as_deref() == Some(NOT_APPROVED)
    }

    /// As a receipt may hold it.
    pub fn redacted(mut self, encoder: &Encoder) -> Self {
        let redact = |text: &str| encoder.redact(&crate::credentials::hide_fields(text)).into_owned();
        self.url = encoder.redact(&crate::sensitive::hide_cards(&self.url)).into_owned();
        self.operation = self.operation.as_deref().map(redact);
        self.reason = self.reason.map(|reason| clip(&redact(&reason), MAX_REASON_BYTES).into_owned());
        self
    }

    /// Such as `POST /rpc party.create`: without the query, and without the origin where that is the page's.
    pub fn name(&self, page_url: &str) -> String {
        let place = Url::parse(&self.url).map_or(self.url.clone(), |url| {
            let is_own = Url::parse(page_url).is_ok_and(|page| page.origin() == url.origin());
            url[if is_own { Position::BeforePath } else { Position::BeforeHost }..Position::AfterPath].to_owned()
        });
        let operation = self.operation.as_ref().map(|name| format!(" {name}")).unwrap_or_default();
        format!("{} {}{operation}", self.method, clip(&place, 150))
    }

    /// How it ended, in a few words.
    pub fn ending(&self) -> String {
        match (self.status, &self.error, self.state) {
            (Some(status), ..) if self.was_resent() => format!("{status}, to the browser's second try"),
            (Some(status @ ..400), _, WriteState::Rejected) => format!("{status}, turned down"),
            (Some(status @ ..400), _, WriteState::Unknown) => format!("{status}, with an error"),
            (Some(status), ..) => status.to_string(),
            (_, Some(error), _) => error.clone(),
            (.., WriteState::Pending) => "no answer yet".into(),
            (.., WriteState::Accepted) => "handed to the socket".into(),
            (.., WriteState::Rejected) => "turned down".into(),
            (.., WriteState::Unknown) => "no answer".into(),
        }
    }
}

/// Those that decide the outcome.
pub fn main_writes(writes: &[Write]) -> impl Iterator<Item = &Write> {
    writes.iter().filter(|write| !write.is_side)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_rules_a_write_out_only_if_no_try_left() {
        for (error, has_left, wanted) in [
            ("net::ERR_CONNECTION_REFUSED", false, WriteState::Rejected),
            ("net::ERR_CONNECTION_REFUSED", true, WriteState::Unknown),
            ("net::ERR_CONNECTION_RESET", false, WriteState::Unknown),
            ("net::ERR_ABORTED", true, WriteState::Unknown),
        ] {
            let mut write = Write::default();
            write.fail(error, has_left);
            assert_eq!(write.state, wanted, "{error} {has_left}");
        }
    }
}
