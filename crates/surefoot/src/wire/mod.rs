//! What clients and the host say to each other: one JSON value a line.
//!
//! Any two versions may meet. The host speaks first, with [`Greeting`]. That line, `"retire"`, `"stop"`, `staying`
//! and `"closing"` are frozen. The rest may only gain optional fields, since an old client goes on using a newer host.

pub mod lines;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use surefoot_core::admin::AdminCommand;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::settings::Settings;
use surefoot_core::tool::Definition;
use surefoot_host::{Reply, catalog};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub type CallId = u64;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Greeting {
    pub version: String,
    pub pid: u32,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToHost {
    /// Comes before the first call.
    Hello(Box<Hello>),
    Call {
        id: CallId,
        tool: String,
        arguments: Map<String, Value>,
        /// The call has this much less time.
        #[serde(default)]
        spent_seconds: u64,
    },
    /// Answered like a call of `run` for this run's or receipt's status, but no model reads the reply.
    Poll {
        id: CallId,
        about: String,
    },

    /// Answered like a call, with the console's address.
    Console {
        id: CallId,
    },
    /// Answered like a call. It comes from a person: by a command, or by their answer to a client's form.
    #[serde(rename = "order")]
    Admin {
        id: CallId,
        #[serde(rename = "order")]
        command: AdminCommand,
    },
    /// Calls it off or, after its reply, says that the reply did not reach its reader.
    Cancel {
        id: CallId,
    },
    /// Every reply so far has reached its reader.
    Acknowledge,
    Status,
    /// Exit as soon as nothing is running and no client would lose its tabs: a newer version is waiting.
    Retire,
    Stop,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Hello {
    pub version: String,
    pub settings: Settings,
    /// A client with a name lasts between connections.
    pub name: Option<String>,
    /// What a person knows it by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The client is the Python package.
    #[serde(default)]
    pub is_script: bool,
    /// Milliseconds. It replaces the host's.
    pub idle_timeout: Option<u64>,
    /// Given by a client whose last host has gone: the tasks that it was working in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resumes: Option<Vec<String>>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FromHost {
    Reply {
        id: CallId,
        reply: Box<Reply>,
    },
    /// How far a call that is still running has come, in words.
    Progress {
        id: CallId,
        text: String,
    },
    Status(Value),
    /// Answers `Retire` while that would close a connected client's tabs. The newer client may use this host meanwhile.
    Staying {
        /// The default of every setting that this host knows.
        settings: Value,
    },
    /// A line that was no call could not be used.
    Error(String),
    /// The host is exiting, and has started none of the calls that it has not answered.
    Closing,
}

/// One line, with its newline.
pub fn encode(message: &impl Serialize) -> Vec<u8> {
    // Only a path that is not Unicode fails to serialise, and those are refused when the settings are read.
    let mut line = serde_json::to_vec(message).unwrap_or_default();
    line.push(b'\n');
    line
}

/// The reply to a call that was started and whose end nobody saw.
pub fn unanswered(tool: &str, code: Code, cause: &str) -> Reply {
    let advice = "It may have taken effect, and was not sent again. Check the site before repeating it.";
    let error = match catalog::named(tool).is_some_and(Definition::is_read_only) {
        true => ToolError::failed(code, format!("{cause}. Nothing was changed; call again.")),
        false => ToolError::uncertain(code, format!("{cause}. {advice}")),
    };
    Reply::of_error(tool, &error)
}

/// Compares versions such as `1.10.0` and `1.10.0-rc.1`. A malformed version is older than any valid one.
pub fn is_older(version: &str, than: &str) -> bool {
    match (semver::Version::parse(version), semver::Version::parse(than)) {
        (Ok(version), Ok(than)) => version.cmp_precedence(&than).is_lt(),
        (version, than) => version.is_err() && than.is_ok(),
    }
}

/// The name of a setting that is not at its default, and that a host with the settings `known` would ignore.
pub fn unknown_setting(settings: &Settings, known: &Value) -> Option<String> {
    fn find(given: &Value, default: &Value, known: &Value) -> Option<String> {
        // A map with keys of the user's own has none by default.
        default.as_object()?.iter().filter(|(name, default)| given[*name] != **default).find_map(|(name, default)| {
            known.get(name).map_or_else(|| Some(name.replace('_', "-")), |known| find(&given[name], default, known))
        })
    }
    find(&serde_json::to_value(settings).ok()?, &serde_json::to_value(Settings::default()).ok()?, known)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers() {
        let ascending = ["", "0.1.0", "0.9.0", "0.10.0-rc.2", "0.10.0-rc.10", "0.10.0", "1.0.0+build"];
        for (i, a) in ascending.iter().enumerate() {
            for (j, b) in ascending.iter().enumerate() {
                assert_eq!(is_older(a, b), i < j, "{a} and {b}");
            }
        }
    }
}
