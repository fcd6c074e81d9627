//! Operations on the host itself: tasks, their history, and the other tools.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Definition, Kind};

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Task {
    /// begin fixes the conditions, finish checks success, and stop gives up.
    pub action: TaskAction,
    /// With begin: what the task is for.
    pub goal: Option<String>,
    /// With begin: the profile to work in.
    pub profile: Option<String>,
    /// With begin: the tab to work in. Default: the current tab, or a new one if another task has it.
    pub tab: Option<String>,
    /// With begin: the only origins that its tabs may reach, such as https://example.com or *.example.com.
    pub origins: Option<Vec<String>>,
    /// With begin: a CEL condition that must hold before every submit.
    pub guard: Option<String>,
    /// With begin: a CEL condition that must hold for finish.
    pub success: Option<String>,
    /// With finish: a name under which the work is saved as a program, for a person to enable.
    pub save: Option<String>,
    /// With finish and stop: the task. Default: this client's only open one.
    pub task: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TaskAction {
    Begin,
    Finish,
    Stop,
}

impl Task {
    pub const DEFINITION: Definition = Definition {
        name: "task",
        summary: "begin fixes a goal, a guard (checked before each submit) and success (checked by finish, whose save names a program to draft).",
        kind: Kind::HostAct,
        bundle: None,
        command: Some("task"),
        positionals: &["action"],
        examples: &["task begin --goal 'Publish the notes' --success \"shows('Published')\"", "task finish"],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    /// start takes program; status, stop and resume take id; list gives the project's runs and unsettled writes.
    pub action: RunAction,
    /// With start: an enabled program. toolbox lists them.
    pub program: Option<String>,
    /// With start: the program's input.
    pub input: Option<Map<String, Value>>,
    /// With start: a repeat with the same key gets the same run, which never commits twice.
    pub idempotency_key: Option<String>,
    /// A run, such as r7. status also takes a receipt, such as a41.
    pub id: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RunAction {
    Start,
    Status,
    Stop,
    Resume,
    List,
}

impl Run {
    pub const DEFINITION: Definition = Definition {
        name: "run",
        summary: "Start a saved program (see toolbox); follow runs and tasks by id.",
        kind: Kind::HostAct,
        bundle: None,
        command: Some("runs"),
        positionals: &["action", "id"],
        examples: &["runs list", "runs status r7", "runs status a41", "runs stop r7", "runs resume r7"],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Toolbox {
    /// A bundle or a tool, to get its schemas, or a program, to get its contracts.
    pub name: Option<String>,
}

impl Toolbox {
    pub const DEFINITION: Definition = Definition {
        name: "toolbox",
        summary: "More tools (hover, drag, console...), callable through batch.",
        kind: Kind::HostRead,
        bundle: None,
        command: Some("toolbox"),
        positionals: &["name"],
        examples: &["toolbox", "toolbox move"],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Batch {
    /// At most 50 calls, run in order.
    pub calls: Vec<BatchCall>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct BatchCall {
    /// Any tool but batch, listed or not.
    pub name: String,
    /// That tool's arguments.
    #[serde(default)]
    pub arguments: Map<String, Value>,
}

impl Batch {
    pub const DEFINITION: Definition = Definition {
        name: "batch",
        summary: "Call tools in order; stops at the first error.",
        kind: Kind::HostAct,
        bundle: None,
        command: Some("batch"),
        positionals: &["calls"],
        examples: &[r#"batch '[{"name":"browser_scroll"},{"name":"browser_find","arguments":{"text":"total"}}]'"#],
    };
}
