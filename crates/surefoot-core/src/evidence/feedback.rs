//! What the page shows after a submit. Many sites answer 200 to anything, and report a refusal only on the page.

use serde::Deserialize;
use ts_rs::TS;

use super::answer::Answer;
use super::request::all_texts;
use super::words;
use crate::receipt::WriteState;

const SUCCESS_WORDS: &str = "added created published saved sent success successful successfully updated";
const NEGATIONS: &str = "cannot could couldn fail failed never no not unable wasn";
const ERROR_WORDS: &str = "already cannot denied error exists fail failed incorrect invalid missing must not \
    required taken unable wrong";
/// What a page asks for after "please" when a form lacks something.
const DEMANDS: &str = "choose correct enter fill provide select specify";
/// This many consecutive words of a message in an answer show that the message came from the site.
const QUOTED_WORDS: usize = 4;

/// Mirrors `Feedback` in the page script. The texts are the page's.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct Feedback {
    pub messages: Vec<Message>,
    /// The fields that were marked as invalid since the submit began.
    pub marked: Vec<MarkedField>,
    /// What the fields hold, without passwords.
    pub values: Vec<String>,
    pub has_empty_password: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "FeedbackMessage")]
pub struct Message {
    pub text: String,
    pub tone: Tone,
    /// The element is meant to be noticed, as an alert or a toast is.
    pub is_announced: bool,
    pub is_in_form: bool,
    /// Its element was drawn or changed since the submit began.
    pub is_fresh: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Error,
    Warning,
    Success,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize, TS)]
pub struct MarkedField {
    pub label: String,
    pub reason: String,
}

/// A submit, with the page before and after it.
pub struct SubmitFeedback<'a> {
    pub before: &'a Feedback,
    pub after: &'a Feedback,
    pub entered: &'a [String],
    /// The bodies of the answers to its writes.
    pub answers: &'a [String],
    pub landing: Landing,
    /// A read of the action's failed, which would explain an error on the page.
    pub has_failed_read: bool,
    /// A file field is empty even after its file was turned down.
    pub is_upload: bool,
    /// The messages that turned earlier submits down, and so are not a permanent part of the page.
    pub earlier_refusals: &'a [String],
}

/// Where a submit left the tab.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Landing {
    #[default]
    SamePage,
    /// The page is the site's answer to a form, or the form's own page loaded again.
    Answer,
    Elsewhere,
}

impl Feedback {
    pub fn extend(&mut self, other: Self) {
        self.messages.extend(other.messages);
        self.marked.extend(other.marked);
        self.values.extend(other.values);
        self.has_empty_password |= other.has_empty_password;
    }
}

impl SubmitFeedback<'_> {
    /// The corrected answer for a write that looked accepted. `None` if the page shows no error.
    pub fn corrected_answer(&self) -> Option<Answer> {
        let keeps_entered = self.keeps_entered();
        let is_answer = self.landing == Landing::Answer;
        let is_explained = self.after.marked.iter().any(|field| !field.reason.is_empty());
        // A blank form for the next entry may be marked too.
        let is_back_marked = !self.after.marked.is_empty() && (keeps_entered || (is_explained && is_answer));
        let errors = self.new_errors();
        let is_sites_own = is_answer || errors.iter().any(|error| self.is_in_answer(&error.text));
        let is_back_with_error =
            !errors.is_empty() && is_sites_own && (keeps_entered || self.after.has_empty_password || self.is_upload);
        let is_announced =
            errors.iter().any(|error| error.tone == Tone::Error && (error.is_announced || keeps_entered));
        if self.after.messages.iter().any(|message| message.tone == Tone::Success && message.is_fresh) {
            return None;
        }
        let state = if errors.iter().any(|error| is_partial(&error.text)) {
            WriteState::Unknown
        } else if self.landing != Landing::Elsewhere && (is_back_marked || is_back_with_error) {
            // Elsewhere, the page of a new record may show errors about that record.
            WriteState::Rejected
        } else if is_announced && !self.has_failed_read {
            WriteState::Unknown
        } else {
            return None;
        };
        Some(Answer { state, reason: Some(self.error_lines().join("; ")) })
    }

    /// For a submit that sent no write: whether the page stopped it.
    pub fn was_stopped_by_page(&self) -> bool {
        let has_error = self.new_errors().iter().any(|error| error.is_announced || error.is_in_form);
        let is_marked = !self.after.marked.is_empty() && (self.entered.is_empty() || self.keeps_entered());
        self.landing == Landing::SamePage && (has_error || is_marked)
    }

    /// The page's errors about the submit, a line each.
    pub fn error_lines(&self) -> Vec<String> {
        let field = |MarkedField { label, reason }: &MarkedField| match reason.as_str() {
            "" => format!("{label} is marked as invalid"),
            reason => format!("{}: {reason}", label.trim_end_matches(':')),
        };
        let is_listed = |text: &str| self.after.marked.iter().any(|field| field.reason.contains(text));
        let errors =
            self.new_errors().into_iter().filter(|error| !is_listed(&error.text)).map(|error| error.text.clone());
        self.after.marked.iter().map(field).chain(errors).take(5).collect()
    }

    /// Whether the page now asks for a password: the first step of such a sign-in only looks like a refusal.
    pub fn asks_for_next_step(&self) -> bool {
        self.after.has_empty_password && !self.before.has_empty_password && self.new_errors().is_empty()
    }

    pub fn new_errors(&self) -> Vec<&Message> {
        let count =
            |feedback: &Feedback, text: &str| feedback.messages.iter().filter(|other| other.text == text).count();
        let is_new = |message: &&Message| {
            count(self.after, &message.text) > count(self.before, &message.text)
                || (message.is_fresh && self.earlier_refusals.contains(&message.text))
        };
        let is_error = |message: &&Message| match message.tone {
            Tone::Error => !is_confirmation(&message.text),
            Tone::Warning => is_error_text(&message.text) && !is_partial(&message.text),
            Tone::Success => false,
        };
        // A page may list what was just posted, in the colours of an error.
        let is_echo = |message: &&Message| {
            self.entered.iter().any(|text| words::alphanumeric(text) == words::alphanumeric(&message.text))
        };
        // A form that has emptied itself for the next entry finds its required fields missing.
        let is_reset = self.landing == Landing::SamePage && !self.entered.is_empty() && !self.keeps_entered();
        let is_about_this = |message: &&Message| !(is_echo(message) || (is_reset && message.is_in_form));
        self.after.messages.iter().filter(is_error).filter(is_new).filter(is_about_this).collect()
    }

    fn keeps_entered(&self) -> bool {
        self.entered.iter().any(|text| self.after.values.iter().any(|value| value.trim() == text.trim()))
    }

    fn is_in_answer(&self, message: &str) -> bool {
        let said = words::split(message);
        let runs: Vec<String> = said.windows(said.len().clamp(1, QUOTED_WORDS)).map(<[String]>::concat).collect();
        self.answers.iter().any(|body| {
            let body =
                words::alphanumeric(&serde_json::from_str(body).map_or_else(|_| body.clone(), |json| all_texts(&json)));
            runs.iter().any(|run| body.contains(run))
        })
    }
}

/// Whether a text speaks of something that went wrong.
pub fn is_error_text(text: &str) -> bool {
    let words = words::split(text);
    let is_demand = |two: &[String]| two[0] == "please" && words::is_in(DEMANDS, &two[1]);
    words::has_any(ERROR_WORDS, &words) || words.windows(2).any(is_demand)
}

/// "Item deleted" is often shown in the colour of an error.
fn is_confirmation(text: &str) -> bool {
    let words = words::split(text);
    let is_negated = is_error_text(text) || words::has_any(NEGATIONS, &words) || words::has_any("but t", &words);
    words.len() <= 5 && words::has_any("deleted removed cancelled canceled", &words) && !is_negated
}

/// Whether the text reports a partial success, as in "Sent, but the copy could not be saved".
fn is_partial(text: &str) -> bool {
    let words = words::split(text);
    let Some(at) = words.iter().position(|word| words::is_in(SUCCESS_WORDS, word)) else { return false };
    !words::has_any(NEGATIONS, &words[..at]) && !words::has_any("already", &words)
}

#[cfg(test)]
mod tests {
    use Tone::*;
    use WriteState::{Rejected, Unknown};

    use super::*;

    #[derive(Default)]
    struct Case {
        before: Vec<Message>,
        after: Vec<Message>,
        marked: Option<&'static str>,
        keeps_text: bool,
        answer: &'static str,
        landing: Landing,
        earlier: &'static str,
        has_failed_read: bool,
    }

    fn said(tone: Tone, text: &str) -> Vec<Message> {
        vec![Message { text: text.into(), tone, is_announced: true, is_in_form: true, is_fresh: true }]
    }

    fn state(case: Case) -> Option<WriteState> {
        let marked = case.marked.map(|reason| MarkedField { label: "Title".into(), reason: reason.into() });
        let values = Vec::from_iter(case.keeps_text.then(|| "Notes".to_owned()));
        let submit = SubmitFeedback {
            before: &Feedback { messages: case.before, ..Feedback::default() },
            after: &Feedback { messages: case.after, marked: Vec::from_iter(marked), values, ..Feedback::default() },
            entered: &["Notes".into()],
            is_upload: false,
            has_failed_read: case.has_failed_read,
            answers: &[case.answer.into()],
            landing: case.landing,
            earlier_refusals: &[case.earlier.into()],
        };
        submit.corrected_answer().map(|answer| answer.state)
    }

    #[test]
    fn the_page_overrules_a_status_only_with_an_error_of_its_own() {
        let kept = || Case { keeps_text: true, ..Case::default() };
        let new_page = || Case { landing: Landing::Answer, ..kept() };
        let taken = || said(Error, "That name is taken");
        let cases = [
            (kept(), None),
            (Case { marked: Some(""), ..kept() }, Some(Rejected)),
            (Case { marked: Some(""), keeps_text: false, ..new_page() }, None),
            (Case { marked: Some("Too long"), keeps_text: false, ..new_page() }, Some(Rejected)),
            (Case { marked: Some(""), after: said(Success, "Saved"), ..new_page() }, None),
            (Case { after: taken(), ..new_page() }, Some(Rejected)),
            (Case { after: taken(), answer: r#"{"run":"say('That name is taken')"}"#, ..kept() }, Some(Rejected)),
            (Case { after: taken(), ..kept() }, Some(Unknown)),
            (Case { after: taken(), keeps_text: false, ..new_page() }, Some(Unknown)),
            (Case { before: taken(), after: taken(), ..new_page() }, None),
            (Case { before: taken(), after: taken(), earlier: "That name is taken", ..new_page() }, Some(Rejected)),
            (Case { after: said(Error, "Sent, but no copy was kept"), ..new_page() }, Some(Unknown)),
            (Case { after: said(Error, "It could not be saved"), ..new_page() }, Some(Rejected)),
            (Case { after: said(Warning, "Restart to apply"), ..new_page() }, None),
            (Case { after: said(Warning, "Invalid address"), ..new_page() }, Some(Rejected)),
            (Case { after: said(Error, "Item deleted."), ..kept() }, None),
            (Case { after: said(Error, "Item wasn't deleted."), ..kept() }, Some(Unknown)),
            (Case { after: said(Error, "Could not load items"), has_failed_read: true, ..kept() }, None),
            (Case { after: said(Error, "Notes"), ..kept() }, None),
            (Case { after: said(Error, "Required"), marked: Some("Required"), ..Case::default() }, None),
            (Case { after: taken(), landing: Landing::Elsewhere, ..kept() }, Some(Unknown)),
            (Case { marked: Some("Required"), landing: Landing::Elsewhere, ..kept() }, None),
        ];
        for (index, (case, wanted)) in cases.into_iter().enumerate() {
            assert_eq!(state(case), wanted, "case {index}");
        }
    }
}
