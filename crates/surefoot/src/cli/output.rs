//! How a command ends: what it prints, for people or as JSON, and its exit code.

use std::io::{self, Write};

use serde_json::{Value, json};
use surefoot_core::encode::Encoder;
use surefoot_core::error::Code;
use surefoot_core::receipt::{Outcome, Receipt};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Failed = 1,
    Usage = 2,
    Refused = 3,
    Uncertain = 4,
    NotFinished = 5,
}

impl Exit {
    pub const MEANINGS: &[(Self, &str)] = &[
        (Self::Success, "verified or delivered"),
        (Self::Failed, "failed: it was sent and the result is wrong, or the command itself broke"),
        (Self::Usage, "usage: a bad command, argument or setting"),
        (Self::Refused, "refused: nothing was sent"),
        (Self::Uncertain, "uncertain: it may have taken effect"),
        (Self::NotFinished, "not finished: the run is still going on, or a person has yet to answer"),
    ];

    pub fn of(receipt: &Receipt) -> Self {
        match (receipt.outcome, receipt.code) {
            (Outcome::Verified | Outcome::Delivered, _) => Self::Success,
            (_, Some(Code::AwaitingApproval | Code::AwaitingPerson)) => Self::NotFinished,
            // A batch that meets a bad argument may already have acted, and then is not refused.
            (Outcome::Refused, Some(Code::UnknownTool | Code::InvalidArguments)) => Self::Usage,
            (Outcome::Refused, _) => Self::Refused,
            (Outcome::Failed, _) => Self::Failed,
            (Outcome::Uncertain, Some(Code::NotFinished)) => Self::NotFinished,
            (Outcome::Uncertain, _) => Self::Uncertain,
        }
    }
}

/// Why a command could not do its work.
#[derive(Debug)]
pub enum Failure {
    Usage(String),
    Config(anyhow::Error),
    Other(anyhow::Error),
}

impl<E: Into<anyhow::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Other(error.into())
    }
}

#[derive(Clone, Copy)]
pub struct Output {
    pub is_json: bool,
}

impl Output {
    /// Prints one of the two and flushes it.
    pub fn try_print(self, text: &str, json: &Value) -> io::Result<()> {
        let mut stdout = io::stdout().lock();
        match self.is_json {
            // Evidence holds a page's words, and a terminal may be reading.
            true => writeln!(stdout, "{}", Encoder::default().json(json))?,
            false if text.is_empty() => {}
            false => writeln!(stdout, "{}", text.trim_end_matches('\n'))?,
        }
        stdout.flush()
    }

    /// A reader that has seen enough, as `head` has, is no error.
    pub fn print(self, text: &str, json: &Value) -> io::Result<()> {
        self.try_print(text, json).or_else(|error| match error.kind() {
            io::ErrorKind::BrokenPipe => Ok(()),
            _ => Err(error),
        })
    }

    /// As JSON, a failure has the fields that a receipt has, so a script reads both alike.
    pub fn fail(self, failure: Failure) -> Exit {
        let (exit, outcome, code, message) = match failure {
            Failure::Usage(message) => (Exit::Usage, Outcome::Refused, "usage", message),
            Failure::Config(error) => (Exit::Usage, Outcome::Refused, "invalid_config", format!("{error:#}")),
            Failure::Other(error) => (Exit::Failed, Outcome::Failed, "command_failed", format!("{error:#}")),
        };
        let message = message.trim_end();
        if self.is_json {
            let summary = message.split("\n\n").next().unwrap_or_default().split_whitespace().collect::<Vec<_>>();
            let json = json!({ "outcome": outcome, "code": code, "summary": summary.join(" "), "text": message });
            let _ = self.print(message, &json);
        } else {
            note(&format!("error: {message}"));
        }
        exit
    }
}

/// Writes to standard error, which may be closed.
pub fn note(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}
