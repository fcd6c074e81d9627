//! What the command line and a fleet's worker ask of the host beyond its tools. No tool leads to an admin command, so no
//! MCP client can give one.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::approval::Decision;
use crate::program::fleet::{Attempt, WorkerMessage};
use crate::program::rows::RowNote;

pub const MAX_KEYS: usize = 1000;

/// Each is answered with a reply, as a call is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AdminCommand {
    /// The project's and the home's programs, enabled or not.
    List,
    /// Gives the evidence `program`.
    Show {
        program: String,
    },
    /// A program's name or a file. Without one, every program.
    Check {
        program: Option<String>,
    },
    /// What enabling would change. Its evidence has the `hash` to enable.
    Review {
        program: String,
        proposed: bool,
    },
    /// Refused if the content no longer has that hash.
    Enable {
        program: String,
        proposed: bool,
        hash: String,
    },
    Disable {
        program: String,
    },
    /// Gives the evidence `output`, which is the program as a Playwright test. It fails if some of it has no such form.
    Export {
        program: String,
        input: Map<String, Value>,
    },
    /// As `run` with `start`, but it stops before the first possible commit, and the program need not be enabled.
    DryRun {
        program: String,
        input: Map<String, Value>,
    },
    /// As `run` with `start`, once the run has ended or a call's time is over. `past_approval` waits through `waiting`.
    Wait {
        run: String,
        past_approval: bool,
    },
    /// Gives the evidence `runs_by_key`, for the keys that have been used. At most [`MAX_KEYS`].
    Keys {
        program: String,
        keys: Vec<String>,
    },
    /// Gives the evidence `known_rows`: the next page of the keys that start with `prefix`. The last page is empty.
    KnownRows {
        program: String,
        prefix: String,
        /// The folder and the key of the last row so far.
        after: (Option<String>, String),
    },
    /// Replaces the notes on the rows with these keys.
    NoteRows {
        program: String,
        notes: Vec<(String, RowNote)>,
    },
    /// What waits for a person's approval.
    Questions,
    Approve {
        /// A question, or the run that asks one.
        id: String,
        decision: Decision,
    },
    /// An operation that was allowed for good needs approval again.
    Revoke {
        operation: String,
    },
    /// A person has looked on the site, and says whether the work of a run or an action is there.
    Settle {
        id: String,
        is_done: bool,
    },
    /// Opens `url` in a new tab, and records what a person does there as the program `name`.
    Teach {
        name: String,
        url: String,
    },
    /// Starts a run for a fleet's worker, and answers at once.
    BeginAttempt(Box<Attempt>),
    /// Its evidence has the run's `claim` if that waits for a grant, and otherwise `run` and `progress`.
    FollowAttempt {
        run: String,
        attempt: String,
        message: WorkerMessage,
    },
    /// A person has changed the stored secrets.
    ReloadSecrets,
    /// About the profile that the client's settings name.
    Profile(ProfileCommand),
    /// Writes the extension out and listens for it. Gives the evidence `extension`.
    Extension {
        /// The name of a browser profile whose pairing ends.
        forget: Option<String>,
    },
}

/// Paths are absolute.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProfileCommand {
    /// Gives the evidence `profile_state`.
    Inspect,
    /// Brings the tab of this name to the front, for the person to use.
    Raise {
        tab: String,
    },
    /// With `force`, also while other clients have tabs in the profile.
    Close {
        force: bool,
    },
    Remove {
        force: bool,
    },
    Import {
        file: PathBuf,
    },
    /// `origins` are read beside those that the profile is known to have been to.
    Export {
        file: PathBuf,
        origins: Vec<String>,
    },
}

impl AdminCommand {
    /// What a receipt names as its tool, if the command fails before it says otherwise.
    pub fn tool(&self) -> &'static str {
        match self {
            Self::ReloadSecrets | Self::Profile(_) => "profile",
            Self::Extension { .. } => "extension",
            _ => "program",
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExtensionState {
    /// The one to load in the browser.
    pub folder: PathBuf,
    pub profiles: Vec<PairedProfile>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PairedProfile {
    pub name: String,
    pub connected: bool,
}
