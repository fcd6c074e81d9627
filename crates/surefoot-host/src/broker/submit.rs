//! What a submit is made with, and what is known of the page just before it.

use serde_json::Value;
use surefoot_browser::{BeforeSubmit, Control, Entered};
use surefoot_core::evidence::control::Submitter;
use surefoot_core::evidence::words::without_tokens;
use surefoot_core::sensitive::hide_cards;
use surefoot_core::target::Ref;

use crate::profile::hex_digest;

/// What an operation says of the submit that it is about to make.
pub struct Submit<'a> {
    pub control: Submitter,
    pub element: Option<Ref>,
    /// What makes two submits equal.
    pub identity: Vec<&'a str>,
    pub is_upload: bool,
}

/// A submit that has passed the gate.
pub struct Admitted {
    pub before: BeforeSubmit,
    /// That of its control.
    pub document: Option<u64>,
    /// The address of the page that it was made on.
    pub url: String,
    pub entered: Entered,
    /// The digest of what was entered for it, if anything was.
    pub content: Option<String>,
    pub is_upload: bool,
    /// The page's messages are worth reading afterwards.
    pub wants_feedback: bool,
    /// Whether its task's `success` held just before it, if that was asked.
    pub had_success: Option<bool>,
}

impl<'a> Submit<'a> {
    /// `more` tells it from other uses of the same control.
    pub fn with(control: &'a Control, more: &[&'a str]) -> Self {
        Self {
            control: control.submitter.clone(),
            element: Some(control.line.reference()),
            identity: [&[control.origin.as_str(), &control.identity], more].concat(),
            is_upload: false,
        }
    }

    /// For one that has no control on the page.
    pub fn named(label: &str, identity: &[&'a str]) -> Self {
        Self { control: Submitter::named(label), element: None, identity: identity.to_vec(), is_upload: false }
    }

    /// What the fields show is in the fingerprint already. Text that became a chip, or was on an earlier page, is not.
    pub fn content(&self, fingerprint: &str, url: &str, entered: &Entered) -> Option<String> {
        if entered.texts().is_empty() || self.control.is_field {
            return None;
        }
        let is_in_fields = |text: &&String| {
            let written = Value::from(text.as_str()).to_string();
            self.identity.iter().any(|part| part.contains(&written))
        };
        let mut rest: Vec<&str> = entered
            .texts()
            .iter()
            .filter(|text| !is_in_fields(text))
            .chain(&entered.choices)
            .map(String::as_str)
            .collect();
        rest.sort_unstable();
        rest.dedup();
        let (path, query) = url.split_once('?').unwrap_or((url, ""));
        Some(digest(&[&[fingerprint, path, &without_tokens(query)], &rest[..]].concat()))
    }
}

/// There are few enough card numbers to find one from its hash.
pub fn digest(parts: &[&str]) -> String {
    let hidden: Vec<_> = parts.iter().map(|part| hide_cards(part)).collect();
    hex_digest(&hidden.iter().map(AsRef::as_ref).collect::<Vec<&str>>())
}
