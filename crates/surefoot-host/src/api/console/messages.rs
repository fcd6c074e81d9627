//! What the console's page asks, and what it is told. The page is built into the same binary, so these are no promise.

use crate::programs::manage::ProgramChange;

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use surefoot_browser::PersonInput;
use surefoot_core::approval::{Decision, Question};
use surefoot_core::declared_tools::DeclaredTool;
use surefoot_core::lint::Report;
use surefoot_core::receipt::Receipt;
use surefoot_core::status::RunStatus;
use surefoot_journal::Filter;
use ts_rs::TS;

#[derive(Deserialize, TS)]
#[serde(tag = "ask", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum ConsoleRequest {
    Overview { is_in_view: bool },
    Picture { id: String },
    Answer { id: String, decision: Decision },
    Settle { project: String, id: String, is_done: bool },
    Programs,
    Enable { project: String, name: String, is_proposed: bool, hash: String },
    TakeOver { tab: String },
    Input { tab: String, inputs: Vec<PersonInput> },
    HandBack { tab: String },
    Decline { tab: String },
    StopRun { project: String, id: String },
    Halt { is_halted: bool },
    Places,
    Receipts { filter: Filter, before: Option<u64> },
    Runs { filter: Filter, before: Option<u64> },
    Run { project: String, id: u64 },
    Videos { project: String, id: u64 },
    Tools { tab: String },
    CallTool { tab: String, name: String, input: Map<String, Value> },
}

macro_rules! answers {
    ($($request:ident: $answer:ty,)*) => {
        /// A variant for each request. Only its content is sent.
        #[derive(Serialize)]
        #[serde(untagged)]
        pub enum ConsoleAnswer {
            $($request($answer),)*
        }

        /// The answer to each request.
        #[cfg(test)]
        #[derive(TS)]
        #[ts(rename_all = "camelCase")]
        #[expect(non_snake_case, dead_code, reason = "only its TypeScript form is used")]
        pub struct Answers {
            $($request: $answer,)*
        }
    };
}

answers! {
    Overview: Box<Overview>,
    Picture: Option<String>,
    Answer: (),
    Settle: ConsoleReply,
    Programs: Vec<ProgramChange>,
    Enable: ConsoleReply,
    TakeOver: (),
    Input: (),
    HandBack: (),
    Decline: (),
    StopRun: ConsoleReply,
    Halt: (),
    Places: Vec<(String, String)>,
    Receipts: Redacted<SearchPage<ActionInfo>>,
    Runs: Redacted<SearchPage<RunInfo>>,
    Run: Redacted<RunHistory>,
    Videos: Vec<(String, Option<String>)>,
    Tools: Redacted<PageTools>,
    CallTool: ConsoleReply,
}

/// A `T` that has been redacted as JSON, so that no field was missed.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Redacted<T>(Value, #[serde(skip)] PhantomData<T>);

impl<T: Serialize> Redacted<T> {
    pub fn new(shown: &T, redact: impl FnOnce(Value) -> Value) -> Self {
        Self(redact(serde_json::json!(shown)), PhantomData)
    }
}

impl<T: TS> TS for Redacted<T> {
    type WithoutGenerics = Self;
    type OptionInnerType = Self;

    fn name(config: &ts_rs::Config) -> String {
        T::name(config)
    }

    fn inline(config: &ts_rs::Config) -> String {
        T::inline(config)
    }
}

/// For a request that the command line could have made too.
#[derive(Serialize, TS)]
pub struct ConsoleReply {
    pub receipt: Receipt,
    /// The lines after the verdict.
    pub details: Vec<String>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    pub pid: u32,
    pub is_halted: bool,
    /// Why the journal cannot be read.
    pub journal_error: Option<String>,
    pub questions: Vec<OpenQuestion>,
    pub tabs: Vec<TabInfo>,
    pub runs: Vec<LiveRun>,
    pub uncertain_actions: Redacted<Vec<ActionInfo>>,
    pub uncertain_runs: Redacted<Vec<RunInfo>>,
    pub last_action: u64,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct OpenQuestion {
    #[serde(flatten)]
    pub question: Question,
    pub at: i64,
    pub has_picture: bool,
    /// The action that made a held write.
    pub cause: Option<String>,
    pub client: Option<String>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TabInfo {
    pub name: String,
    pub title: String,
    pub url: String,
    pub profile: String,
    pub project: String,
    pub holder: Option<String>,
    pub task: Option<u64>,
    pub is_busy: bool,
    pub is_taken: bool,
    pub is_watched: bool,
    pub has_crashed: bool,
    pub dialog: Option<DialogInfo>,
    pub takeover_request: Option<TakeoverRequestInfo>,
}

#[derive(Serialize, TS)]
pub struct DialogInfo {
    pub kind: String,
    pub message: String,
}

#[derive(Serialize, TS)]
pub struct TakeoverRequestInfo {
    pub reason: String,
    pub at: i64,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct LiveRun {
    pub id: u64,
    pub project: String,
    pub program: String,
    pub step: Option<String>,
    pub is_waiting: bool,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ActionInfo {
    pub project: String,
    pub at: i64,
    pub is_settled: bool,
    pub arguments: Value,
    pub receipt: Receipt,
}

/// A run or a task.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunInfo {
    pub id: u64,
    pub is_program: bool,
    pub project: String,
    pub profile: String,
    pub goal: String,
    pub guard: Option<String>,
    pub success: Option<String>,
    pub status: RunStatus,
    pub began: i64,
    pub ended: Option<i64>,
    pub receipt: Option<Receipt>,
    pub key: Option<String>,
    /// Left out of lists.
    pub input: Option<Value>,
    /// The step whose commit may have taken effect.
    pub uncertain_step: Option<String>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunHistory {
    pub run: RunInfo,
    pub is_cut: bool,
    pub actions: Vec<ActionInfo>,
}

#[derive(Serialize, TS)]
pub struct SearchPage<T> {
    pub found: Vec<T>,
    /// Where the search goes on, if it does.
    pub before: Option<u64>,
}

#[derive(Serialize, TS)]
pub struct PageTools {
    pub tools: Vec<OfferedTool>,
    pub lint: Report,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct OfferedTool {
    pub full_name: String,
    pub offer: DeclaredTool,
}
