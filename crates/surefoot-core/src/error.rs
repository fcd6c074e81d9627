//! Why a call did not succeed: a stable code for programs, and the cause and next move for the agent.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::receipt::Outcome;

/// The message is already encoded, and is one line.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ToolError {
    pub outcome: Outcome,
    pub code: Code,
    pub message: String,
    /// Lines that follow the verdict, such as the candidates for an ambiguous target.
    pub details: Vec<String>,
    /// Set by [`ToolError::about`], so that a headline which has just named the control need not do so again.
    pub subject: Option<Box<Subject>>,
}

/// The two parts of a message about a control.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Subject {
    pub label: String,
    pub predicate: String,
}

macro_rules! codes {
    ($($variant:ident = $name:literal: $meaning:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
        #[ts(type = "string")]
        pub enum Code {
            $(#[doc = $meaning] #[serde(rename = $name)] $variant,)*
            /// From a newer host.
            #[serde(other, rename = "unknown")]
            Unknown,
        }

        impl Code {
            /// Each code's name and meaning, for the reference.
            pub const ALL: &[(&str, &str)] = &[$(($name, $meaning)),*];

            pub fn named(name: &str) -> Option<Self> {
                [$(Self::$variant),*].into_iter().find(|code| code.as_str() == name)
            }

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::Unknown => "unknown",
                }
            }
        }
    };
}

codes! {
    UnknownTool = "unknown_tool": "No tool has that name.",
    Unsupported = "unsupported": "surefoot lacks that tool of Playwright MCP's, the browser is too old for it, or a part of a program has no form in Playwright. The message says what to use.",
    InvalidArguments = "invalid_arguments": "An argument is missing, unknown or of the wrong shape.",
    InvalidCondition = "invalid_condition": "A condition does not parse, or could not be evaluated.",
    NotAllowed = "not_allowed": "A setting forbids it; the message names the flag.",
    OriginBlocked = "origin_blocked": "Origin policy forbids the address; the message names the rule.",
    WrongOrigin = "wrong_origin": "The secret is for another origin than that of the field, dialog or page tool.",
    SecretUnavailable = "secret_unavailable": "The secret's store is locked, or no longer has it.",
    NoBrowser = "no_browser": "No browser was found, or it did not start.",
    AwaitingConsent = "awaiting_consent": "The user's own browser has yet to accept the connection.",
    NoTab = "no_tab": "No page is open, or the tab is gone.",
    TabInUse = "tab_in_use": "Another client or task is working in the tab.",
    NotFound = "not_found": "Nothing matches the target, or there is no such file, page tool, task or receipt.",
    Ambiguous = "ambiguous": "More than one element or page tool matches.",
    Stale = "stale": "The page, element, record or page tool is no longer what the agent saw.",
    LoginChanged = "login_changed": "Another tab replaced the login of this page's site.",
    Hidden = "hidden": "The control is not shown, or cannot be reached by the pointer.",
    Covered = "covered": "Something lies over the control.",
    Disabled = "disabled": "The control is disabled.",
    ReadOnly = "read_only": "The field is read-only.",
    Unstable = "unstable": "The control kept moving.",
    WrongControl = "wrong_control": "The control does not take this kind of input.",
    NoOption = "no_option": "The list has no such option.",
    DialogOpen = "dialog_open": "A dialog must be answered first.",
    NoDialog = "no_dialog": "No dialog or file chooser is open.",
    SideEffect = "side_effect": "The script may have a side effect.",
    ScriptError = "script_error": "The script threw.",
    InvalidInput = "invalid_input": "The input breaks the page tool's or the program's schema.",
    ToolError = "tool_error": "The page tool reported an error.",
    Mismatch = "mismatch": "What was read back is not what was asked.",
    InvalidForm = "invalid_form": "The browser's validation stopped the form.",
    NothingSent = "nothing_sent": "A run's commit sent nothing, and its `success` held before, so the work was not done.",
    HeldBefore = "held_before": "The site accepted a run's commit, but its `success` held before too, so it proves nothing.",
    NavigationFailed = "navigation_failed": "The page did not load.",
    HttpError = "http_error": "The page came with an error status.",
    PageError = "page_error": "The page's own code broke: a new page shows nothing after an error, or a test met an uncaught one.",
    WriteRejected = "write_rejected": "The site turned a write down, by its status, its answer or its page.",
    WriteUnknown = "write_unknown": "A write left, and it is not known whether the site acted on it.",
    PagerWrites = "pager_writes": "A list's pager would change something, so its request was stopped.",
    Incomplete = "incomplete": "A list was not collected to its end. The file has the rows so far.",
    ExpectFailed = "expect_failed": "`expect`, or a task's `success`, does not hold.",
    GuardFailed = "guard_failed": "The task's `guard` does not hold.",
    Unsettled = "unsettled": "An equal submit may already have taken effect; `resend` overrides.",
    KeyConflict = "key_conflict": "The idempotency key was used with other arguments.",
    TaskEnded = "task_ended": "The task has already ended, or someone else has stopped it.",
    InvalidProgram = "invalid_program": "A program's file has mistakes; each is given with its line and column.",
    NotEnabled = "not_enabled": "No person has enabled the program as it is now.",
    NotFinished = "not_finished": "The run is still going on, or waits for a person.",
    Drift = "drift": "A step's control is renamed, gone or no longer the only one. The run stopped there.",
    InvalidResult = "invalid_result": "A run's result breaks its program's schema.",
    RestNotDone = "rest_not_done": "A run had committed when its page was lost, and the rest needs that page.",
    Denied = "denied": "A person did not approve it.",
    AwaitingApproval = "awaiting_approval": "A person has been asked to approve it, and has not answered yet.",
    ApprovalLapsed = "approval_lapsed": "What a person was asked about has changed, or the page gave up on it.",
    AwaitingPerson = "awaiting_person": "A person has been asked to take the tab over, and has not handed it back yet.",
    TakenOver = "taken_over": "A person has taken the tab over.",
    Halted = "halted": "A person has stopped everything, in the console.",
    DryRun = "dry_run": "A dry run came to its first possible commit.",
    PythonError = "python_error": "A Python program raised, hung, exited or could not be started.",
    Unclaimed = "unclaimed": "The fleet did not allow a commit, so it was not sent.",
    WorkerLost = "worker_lost": "A fleet's worker died or fell silent during the row.",
    NoWorker = "no_worker": "No worker of the fleet offers the program with that profile.",
    ProgramMismatch = "program_mismatch": "The fleet's workers have another version of the program enabled.",
    NoNamespace = "no_namespace": "The Temporal server has no such namespace.",
    FleetUnavailable = "fleet_unavailable": "The Temporal server cannot be reached, or turned the request down.",
    JournalUnavailable = "journal_unavailable": "The journal cannot be written, so nothing is submitted.",
    Cancelled = "cancelled": "The client cancelled the call or hung up.",
    Timeout = "timeout": "The time allowed ran out.",
    Unresponsive = "unresponsive": "The page's script is busy and does not answer.",
    Crashed = "crashed": "The tab or the browser died.",
    Disconnected = "disconnected": "The extension has left the tab. The message says why.",
    HostLost = "host_lost": "The host died during the call.",
    HostUnavailable = "host_unavailable": "The host could not be started or reached.",
    TooManyCalls = "too_many_calls": "The client has too many calls running.",
    RequestTooLarge = "request_too_large": "The request is too long, or nested too deeply.",
    BrowserError = "browser_error": "The browser refused a command.",
    BreakingChange = "breaking_change": "A page's tools changed in a way that breaks calls to the saved ones.",
    LintFailed = "lint_failed": "The check of a page's tools found faults.",
    RobotsDisallowed = "robots_disallowed": "The site's robots.txt forbids a scan of the page, or cannot be read.",
    FileError = "file_error": "A file could not be read or written.",
    InvalidConfig = "invalid_config": "A setting cannot be used; the message names its flag or file.",
    InternalError = "internal_error": "A bug in surefoot ended the call.",
}

impl ToolError {
    /// Nothing was sent.
    pub fn refused(code: Code, message: impl Into<String>) -> Self {
        Self { outcome: Outcome::Refused, code, message: message.into(), details: Vec::new(), subject: None }
    }

    /// It was sent, and the result is wrong.
    pub fn failed(code: Code, message: impl Into<String>) -> Self {
        Self { outcome: Outcome::Failed, ..Self::refused(code, message) }
    }

    /// It may have taken effect.
    pub fn uncertain(code: Code, message: impl Into<String>) -> Self {
        Self { outcome: Outcome::Uncertain, ..Self::refused(code, message) }
    }

    /// Puts a control's label before the message, which is the rest of that sentence.
    pub fn about(self, label: &str) -> Self {
        let message = format!("{label} {}", self.message);
        Self { message, subject: Some(Box::new(Subject { label: label.to_owned(), predicate: self.message })), ..self }
    }

    pub fn with_details(mut self, details: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(details);
        self
    }
}
