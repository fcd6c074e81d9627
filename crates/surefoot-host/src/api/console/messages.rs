//! What the console's page asks, and what it is told. The page is built into the same binary, so these are no promise.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use surefoot_browser::{PersonInput, Picker, Rectangle, Spot};
use surefoot_core::approval::{Decision, Question};
use surefoot_core::declared_tools::DeclaredTool;
use surefoot_core::lint::Report;
use surefoot_core::receipt::Receipt;
use surefoot_core::status::RunStatus;
use surefoot_journal::Filter;
use surefoot_rows::batch::{Batch, BatchRow};
use ts_rs::TS;

use crate::api::teaching::{Draft, DraftAnswers, LessonStep};
use crate::programs::manage::ProgramChange;
use crate::state::tab::Tab;

#[derive(Deserialize, TS)]
#[serde(tag = "ask", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum ConsoleRequest {
    Overview { is_in_view: bool },
    Picture { id: String },
    Answer { id: String, decision: Decision },
    Withdraw { id: String },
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
    Projects,
    Batches { text: String },
    Batch { id: String, status: String, text: String, from: usize },
    Teach { project: String, name: String, url: String },
    Draft { tab: String, pointed: Option<String> },
    SaveDraft { tab: String, answers: DraftAnswers },
    Spot { tab: String, x: f64, y: f64 },
    Point { tab: String, target: String, note: String },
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
    Withdraw: (),
    Settle: ConsoleReply,
    Programs: Vec<ProgramChange>,
    Enable: ConsoleReply,
    TakeOver: (),
    Input: Option<SpotInfo>,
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
    Projects: Vec<ProjectInfo>,
    Batches: Vec<Batch>,
    Batch: Redacted<BatchPage>,
    Teach: String,
    Draft: Draft,
    SaveDraft: ConsoleReply,
    Spot: Option<SpotInfo>,
    Point: (),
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
    /// A tab is open, or the history has something.
    pub has_been_used: bool,
    /// Why the journal cannot be read.
    pub journal_error: Option<String>,
    pub questions: Vec<OpenQuestion>,
    /// Approved, and not sent until their agents call again.
    pub unused_approvals: Vec<OpenQuestion>,
    pub tabs: Vec<TabInfo>,
    pub runs: Vec<LiveRun>,
    pub uncertain_actions: Redacted<Vec<ActionInfo>>,
    pub uncertain_runs: Redacted<Vec<RunInfo>>,
    /// Differs whenever the history does.
    pub history_version: u64,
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
    /// Since its last action.
    pub idle_ms: u64,
    pub is_in_run: bool,
    pub is_taken: bool,
    pub is_watched: bool,
    pub has_crashed: bool,
    pub has_chooser: bool,
    /// How many of the things that a person pointed at its agent has yet to hear of.
    pub pointed: usize,
    pub lesson: Option<LessonInfo>,
    pub dialog: Option<DialogInfo>,
    pub takeover_request: Option<TakeoverRequestInfo>,
}

#[derive(Serialize, TS)]
pub struct LessonInfo {
    pub name: String,
    pub steps: Vec<LessonStep>,
}

/// What is at a point of a tab's picture. All its texts are the page's.
#[derive(Serialize, TS)]
pub struct SpotInfo {
    pub target: String,
    pub label: String,
    pub text: String,
    pub area: Rectangle,
    pub picker: Option<Picker>,
}

impl SpotInfo {
    pub fn of(tab: &Tab, Spot { line, area, text, picker, .. }: Spot) -> Self {
        let encoder = tab.encoder();
        let text = encoder.redact(&text).into_owned();
        Self { target: line.reference().to_string(), label: line.label(&encoder), text, area, picker }
    }
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct DialogInfo {
    pub kind: String,
    pub message: String,
    pub default_answer: String,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TakeoverRequestInfo {
    pub is_for_pointing: bool,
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
    /// What its form had, or what a person was shown.
    pub fields: Vec<(String, String)>,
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

/// A project that a client has come from, with the enabled programs that take input.
#[derive(Serialize, TS)]
pub struct ProjectInfo {
    pub project: String,
    pub programs: Vec<ProgramInfo>,
}

#[derive(Serialize, TS)]
pub struct ProgramInfo {
    pub name: String,
    pub description: String,
    pub input: Value,
}

#[derive(Serialize, TS)]
pub struct BatchPage {
    pub batch: Batch,
    pub rows: Vec<BatchRow>,
    /// Where the rows go on, if they do.
    pub next: Option<usize>,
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
