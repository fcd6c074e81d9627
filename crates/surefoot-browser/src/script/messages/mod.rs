//! What the page scripts send. No struct has a default for a missing field, so a renamed one cannot go unnoticed.

mod acting;
mod describing;
mod fields;
mod inspecting;
mod lists;
mod person;
mod problem;
mod reading;
mod tools;

use serde::Deserialize;
use ts_rs::TS;

pub use self::acting::*;
pub use self::describing::*;
pub use self::fields::*;
pub use self::inspecting::*;
pub use self::lists::*;
pub use self::person::*;
pub use self::problem::*;
pub use self::reading::*;
pub use self::tools::*;

/// How a call of a method ended.
#[derive(Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum CallResult<T> {
    Ok(T),
    Refused(Box<Problem>),
    Threw(String),
    /// The call was meant for another document.
    Replaced,
}

/// What our script tells us unasked. One with a `send` has paused that send, until `resumeSend` names it.
#[derive(Deserialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum ScriptEvent {
    Leaving { shown: Vec<Shown> },
    Download,
    SocketMessage { send: Option<u64>, url: String, text: String, is_caused: bool },
    LargeBody { send: u64 },
    Thrown { json: String },
}

/// An error, as the probe saw it. The texts are the page's.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Thrown {
    pub kind: ThrownKind,
    pub message: String,
    pub stack: String,
    /// Of its document.
    pub origin: String,
    /// It is not known to come from work that would have run anyway.
    pub is_caused: bool,
    /// An action has been done in its document.
    pub is_acted_on: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum ThrownKind {
    Uncaught,
    Rejection,
    Logged,
    /// It is uncaught, and in a script of another origin.
    Hidden,
    /// Only the stack of a request that has failed. The message is its address.
    Request,
}

/// A text that a page drew during an action. It is the page's.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Shown {
    pub text: String,
    /// It stood in a status or an alert.
    pub is_announced: bool,
}
