//! What a program's step adds to an action. The step hands it to the broker, which knows nothing else of runs.

use async_trait::async_trait;
use surefoot_core::approval::Question;
use surefoot_core::condition::Condition;
use surefoot_core::error::ToolError;
use surefoot_core::evidence::verdict::Effect;
use surefoot_core::receipt::Receipt;
use surefoot_core::tool::ToolCall;
use surefoot_journal::ActionRow;

use super::tab::Tab;

#[derive(Clone, Default)]
pub struct StepRules {
    /// With the step's variables.
    pub expect: Option<Condition>,
    /// As the step says: `false` may be repeated freely, and `true` is consequential.
    pub commit: Option<bool>,
    pub needs_approval: bool,
    /// A person approved the step before it began.
    pub is_approved: bool,
    /// The step's submit will end a dry run, so nobody is asked about it.
    pub ends_dry_run: bool,
    /// The run cannot be a repeat of one whose reply was lost: it has a key, or its client confirms replies.
    pub is_known_new: bool,
}

#[async_trait]
pub trait SubmitGate: Send + Sync {
    fn rules(&self) -> &StepRules;

    /// Comes before the intent of a submit that may not be repeated freely. An error stops the submit.
    async fn before_submit(&self, tab: &Tab, request: &ToolCall) -> Result<(), ToolError>;

    /// Whether an equal submit belongs to other work, and so is no reason to refuse this one.
    async fn is_other_work(&self, equal: &ActionRow) -> Result<bool, ToolError>;

    /// Adds what the program says to a question for a person.
    async fn annotate(&self, question: &mut Question, tab: &Tab);

    /// A person has answered, and the action is about to be tried again.
    async fn after_answer(&self) -> Result<(), ToolError> {
        Ok(())
    }

    async fn after_action(&self, _receipt: &Receipt, _effect: Effect) {}
}
