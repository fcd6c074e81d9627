//! What the command line asks of the host beyond its tools. No tool leads here, so no MCP client can give an order.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Each is answered with a reply, as a call is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// The project's and the home's programs, enabled or not.
    List,
    /// Its evidence `program` has `enabled`, `hash`, `input` and `result`.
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
    /// Its evidence `runs` has the run of each key that has been used, by key. At most [`MAX_KEYS`].
    Keys {
        program: String,
        keys: Vec<String>,
    },
    /// What waits for a person's approval.
    Questions,
    Approve {
        /// A question, or the run that asks one.
        id: String,
        decision: crate::approval::Decision,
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
    /// Starts a run for a fleet's worker, and answers at once.
    BeginAttempt(Box<super::fleet::Attempt>),
    /// Its evidence has the run's `claim` if that waits for a grant, and otherwise `run` and `progress`.
    FollowAttempt {
        run: String,
        attempt: String,
        word: super::fleet::Word,
    },
}

pub const MAX_KEYS: usize = 1000;
