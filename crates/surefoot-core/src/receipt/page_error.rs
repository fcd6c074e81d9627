//! What broke in a page, as a receipt has it.

use serde::{Deserialize, Serialize};

use crate::encode::Encoder;

/// An error of the page's own site, with its repeats. Its texts are the page's, and are redacted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PageError {
    pub kind: PageErrorKind,
    /// For a request: its method and path, and how it ended.
    pub message: String,
    /// The file and line in the developer's source, such as `src/cart.js:3`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    /// The text of that line, for a page on loopback.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// For a page on loopback, the developer's lines that led there, the nearest first. Each is as `at | code`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub callers: Vec<String>,
    pub count: usize,
    /// False if it came between calls, or from work that would have run anyway.
    #[serde(rename = "caused")]
    pub is_caused: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PageErrorKind {
    Uncaught,
    /// Of a promise, which nothing handled.
    Rejection,
    /// An error that was caught and passed to `console.error`, as frameworks do with a component's.
    Logged,
    Request,
}

impl PageError {
    /// `uncaught error (2 times): TypeError: cart is undefined @ src/cart.js:3 | cart.reduce(add)`
    pub fn line(&self) -> String {
        let encoder = Encoder::default();
        let when = if self.is_caused { "" } else { "meanwhile, " };
        let what = match self.kind {
            PageErrorKind::Uncaught => "uncaught error",
            PageErrorKind::Rejection => "unhandled rejection",
            PageErrorKind::Logged => "logged error",
            PageErrorKind::Request => "failed request",
        };
        let at = self.at.as_ref().map(|at| format!(" @ {}", encoder.inline(at))).unwrap_or_default();
        let code = self.code.as_ref().map(|code| format!(" | {}", encoder.inline(code))).unwrap_or_default();
        let times = if self.count > 1 { format!(" ({} times)", self.count) } else { String::new() };
        format!("{when}{what}{times}: {}{at}{code}", encoder.inline(&self.message))
    }
}
