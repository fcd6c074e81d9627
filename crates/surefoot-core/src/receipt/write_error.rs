//! Why a write got no answer. In JSON it is one name, which is public and is stored.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The browser's errors that end a try before any byte of it is sent, by the start of their names.
const BEFORE_SENDING: &[&str] = &[
    "ERR_CONNECTION_REFUSED",
    "ERR_NAME_NOT_RESOLVED",
    "ERR_ADDRESS_UNREACHABLE",
    "ERR_BLOCKED_BY_CLIENT",
    "ERR_UNSAFE_PORT",
    "ERR_CERT_",
    "ERR_PROXY_CONNECTION_FAILED",
];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum WriteError {
    /// It was made after `browser_network_state_set` took the tab offline.
    Offline,
    /// The browser holds it until a person answers.
    AwaitingApproval,
    /// It was held, and never let go.
    NotApproved,
    /// The browser sent it again by itself, after its connection broke.
    ResentByBrowser,
    /// By origin policy, or by an extension.
    Blocked,
    /// The browser's name for a network error, or a few words on what cut the request off.
    Other(String),
}

impl WriteError {
    /// Whether a try that ends so has sent nothing.
    pub fn is_before_sending(&self) -> bool {
        match self {
            Self::Offline | Self::NotApproved | Self::Blocked => true,
            Self::AwaitingApproval | Self::ResentByBrowser => false,
            Self::Other(name) => BEFORE_SENDING.iter().any(|start| name.starts_with(start)),
        }
    }

    fn name(&self) -> &str {
        match self {
            Self::Offline => "OFFLINE",
            Self::AwaitingApproval => "AWAITING_APPROVAL",
            Self::NotApproved => "NOT_APPROVED",
            Self::ResentByBrowser => "RESENT_BY_BROWSER",
            Self::Blocked => "ERR_BLOCKED_BY_CLIENT",
            Self::Other(name) => name,
        }
    }
}

impl From<String> for WriteError {
    fn from(name: String) -> Self {
        [Self::Offline, Self::AwaitingApproval, Self::NotApproved, Self::ResentByBrowser, Self::Blocked]
            .into_iter()
            .find(|known| known.name() == name)
            .unwrap_or(Self::Other(name))
    }
}

impl From<WriteError> for String {
    fn from(error: WriteError) -> Self {
        error.name().to_owned()
    }
}

impl fmt::Display for WriteError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
