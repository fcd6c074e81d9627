//! What each step and expression of a run gave, and the replay of that in a run that was picked up.

use serde_json::{Map, Value};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::program::recovery::{StepFailure, StepResult};

const MAX_RESULTS: usize = 20_000;

#[derive(Default)]
pub struct StepLog {
    results: Vec<StepResult>,
    /// How many of the results the driver has been given. It is behind only during a replay.
    replayed: usize,
    /// How many of the results the journal has in their final form.
    pub stored: usize,
    /// The variable `steps`.
    pub values: Map<String, Value>,
    pub current_label: Option<String>,
    /// Once set, every step gets it, so a driver cannot go on past an uncertain commit, a denial or the end of a dry run.
    aborted_by: Option<ToolError>,
}

impl StepLog {
    /// `results` are replayed first.
    pub fn new(results: Vec<StepResult>, stored: usize) -> Self {
        Self { results, stored, ..Self::default() }
    }

    pub fn results(&self) -> &[StepResult] {
        &self.results
    }

    pub fn is_replaying(&self) -> bool {
        self.replayed < self.results.len()
    }

    pub fn aborted_by(&self) -> Option<ToolError> {
        self.aborted_by.clone()
    }

    /// Gives the error that every later step gets, which is the first such.
    pub fn abort(&mut self, error: ToolError) -> ToolError {
        self.aborted_by.get_or_insert(error).clone()
    }

    /// As [`StepLog::abort`], but in place of any earlier error.
    pub fn abort_with(&mut self, error: ToolError) {
        self.aborted_by = Some(error);
    }

    /// `None` if what is `asked` is to be done now.
    pub fn replay(&mut self, asked: &str) -> Result<Option<Value>, ToolError> {
        if self.results.len() >= MAX_RESULTS {
            self.abort(ToolError::failed(
                Code::NotAllowed,
                format!("the run has reached its limit of {MAX_RESULTS} steps. Split the work into several runs."),
            ));
        }
        if let Some(error) = self.aborted_by() {
            return Err(error);
        }
        let Some(stored) = self.results.get(self.replayed).cloned() else { return Ok(None) };
        self.replayed += 1;
        if stored.asked != asked {
            let message = "the commit was sent, but the later steps were not done: the program now takes other steps than it took before that commit.";
            return Err(self.abort(ToolError::failed(Code::RestNotDone, message)));
        }
        match stored.failure {
            Some(StepFailure { code, message }) => Err(ToolError::failed(code, message)),
            None => Ok(Some(stored.value)),
        }
    }

    pub fn push(&mut self, asked: String, outcome: Result<&Value, &ToolError>) {
        let failure = outcome.err().map(|error| StepFailure { code: error.code, message: error.message.clone() });
        self.results.push(StepResult { asked, value: outcome.cloned().unwrap_or_default(), failure });
        self.replayed = self.results.len();
    }

    /// Takes back the last step, which an agent is about to do by hand.
    pub fn take_back_last(&mut self) {
        self.results.pop();
        self.stored = self.stored.min(self.results.len());
    }

    /// For a driver that starts again from the first step.
    pub fn rewind(&mut self) {
        self.replayed = 0;
        self.aborted_by = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewound() -> StepLog {
        let mut log = StepLog::default();
        log.push("a".into(), Ok(&"first".into()));
        log.push("b".into(), Err(&ToolError::refused(Code::NotFound, "nothing matches.")));
        log.rewind();
        log
    }

    #[test]
    fn stored_results_are_replayed_in_order_and_then_steps_are_done_anew() {
        let mut log = rewound();
        assert_eq!(log.replay("a"), Ok(Some("first".into())));
        assert_eq!(log.replay("b"), Err(ToolError::failed(Code::NotFound, "nothing matches.")));
        assert_eq!(log.replay("c"), Ok(None));
    }

    #[test]
    fn a_program_that_goes_another_way_is_aborted() {
        let mut log = rewound();
        assert_eq!(log.replay("x").unwrap_err().code, Code::RestNotDone);
        assert_eq!(log.replay("b").unwrap_err().code, Code::RestNotDone);
    }
}
