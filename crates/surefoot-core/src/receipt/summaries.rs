//! How runs, programs and tools are described in a receipt's evidence. These names are public.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::declared_tools::DeclaredTool;
use crate::error::Code;
use crate::status::RunStatus;

/// Runs and tasks share their ids, and the tool that gives their status.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum RunOrTask {
    Run(RunSummary),
    Task(TaskSummary),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunSummary {
    pub id: String,
    pub status: RunStatus,
    pub program: String,
    pub key: Option<String>,
    pub result: Value,
    pub code: Option<Code>,
    pub message: String,
    /// The step that failed.
    pub step: Option<String>,
    pub commits: usize,
    pub dry_run: bool,
    pub profile: String,
    pub began: Option<String>,
    pub ended: Option<String>,
    /// Left out of lists.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<Value>,
}

/// A task, or a run as the list of both gives it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TaskSummary {
    pub id: String,
    pub status: RunStatus,
    pub goal: String,
    pub program: Option<String>,
    pub profile: String,
    pub origins: Vec<String>,
    pub guard: Option<String>,
    pub success: Option<String>,
    pub began: Option<String>,
    pub ended: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ProgramSummary {
    pub name: String,
    pub path: String,
    pub state: ProgramState,
    pub enabled: bool,
    /// The file of a proposed change.
    pub proposal: Option<String>,
    /// `None` for a file that has mistakes.
    #[serde(flatten)]
    pub details: Option<ProgramDetails>,
    /// Left out of lists.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ProgramState {
    Invalid,
    Enabled,
    Changed,
    Disabled,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ProgramDetails {
    pub description: String,
    pub origins: Vec<String>,
    pub profile: Option<String>,
    pub input: Value,
    pub result: Value,
    pub hash: String,
}

/// A page's tool, in as much detail as the tool that lists it gives.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum ToolEntry {
    Name(String),
    Whole(Box<DeclaredTool>),
    Known(KnownTool),
}

/// A tool that a site was seen to offer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KnownTool {
    pub site: String,
    pub url: String,
    pub name: String,
    pub description: String,
}

/// A page's tool as the MCP server lists it among its own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListedPageTool {
    pub name: String,
    pub description: String,
    pub schema: Map<String, Value>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ProfileState {
    /// `None` if its browser is not running.
    pub headless: Option<bool>,
    pub tabs: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ConsoleLinks {
    pub url: String,
    /// Opens the console once, so that a command line which others can read gives nothing away.
    pub ticket_url: String,
}

impl RunOrTask {
    pub fn id(&self) -> &str {
        match self {
            Self::Run(run) => &run.id,
            Self::Task(task) => &task.id,
        }
    }

    pub fn status(&self) -> RunStatus {
        match self {
            Self::Run(run) => run.status,
            Self::Task(task) => task.status,
        }
    }
}

impl ProgramState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Invalid => "invalid",
            Self::Enabled => "enabled",
            Self::Changed => "changed",
            Self::Disabled => "disabled",
        }
    }
}

impl ToolEntry {
    pub fn name(&self) -> &str {
        match self {
            Self::Name(name) => name,
            Self::Whole(tool) => &tool.name,
            Self::Known(tool) => &tool.name,
        }
    }
}
