//! One write, from its leaving to its ending.

use url::{Position, Url};

use super::answer::Answer;
use super::request::Request;
use crate::encode::{Encoder, clip};
use crate::receipt::{Write, WriteError, WriteState};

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
            self.state = answer.state;
            self.reason = answer.reason;
            self.error = None;
        }
    }

    /// `has_left` says that a try of it was seen to leave, since the browser reports only the error of its last.
    ///
    /// Does nothing once the site has answered: a body that is cut short changes no fact.
    pub fn fail(&mut self, error: WriteError, has_left: bool) {
        if self.status.is_none() {
            let error = if self.was_kept_back() { WriteError::NotApproved } else { error };
            let never_left = !has_left && error.is_before_sending();
            self.state = if never_left { WriteState::Rejected } else { WriteState::Unknown };
            self.error = Some(error);
        }
    }

    pub fn mark_resent(&mut self) {
        self.state = WriteState::Unknown;
        self.error = Some(WriteError::ResentByBrowser);
    }

    pub fn was_resent(&self) -> bool {
        self.error == Some(WriteError::ResentByBrowser)
    }

    pub fn is_held(&self) -> bool {
        self.error == Some(WriteError::AwaitingApproval)
    }

    /// Whether it has not left, for want of a person's approval.
    pub fn was_kept_back(&self) -> bool {
        self.is_held() || self.error == Some(WriteError::NotApproved)
    }

    /// As a receipt may hold it.
    pub fn redacted(mut self, encoder: &Encoder) -> Self {
        let redact = |text: &str| encoder.redact(&crate::credentials::redact_fields(text)).into_owned();
        self.url = encoder.redact(&crate::sensitive::redact_cards(&self.url)).into_owned();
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
            (_, Some(error), _) => error.to_string(),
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
            ("ERR_CONNECTION_REFUSED", false, WriteState::Rejected),
            ("ERR_CONNECTION_REFUSED", true, WriteState::Unknown),
            ("ERR_CONNECTION_RESET", false, WriteState::Unknown),
            ("ERR_ABORTED", true, WriteState::Unknown),
        ] {
            let mut write = Write::default();
            write.fail(error.to_owned().into(), has_left);
            assert_eq!(write.state, wanted, "{error} {has_left}");
        }
    }
}
