//! A dialog that a page has opened.

#[derive(Debug, Clone)]
pub struct Dialog {
    pub kind: DialogKind,
    pub message: String,
    /// What a prompt's field starts with.
    pub default_answer: String,
    /// Of the frame that raised it.
    pub url: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DialogKind {
    Alert,
    Confirm,
    Prompt,
    /// The page asks whether to leave it.
    BeforeUnload,
}

impl DialogKind {
    /// A kind that a later browser adds is taken for a question.
    pub(crate) fn named(name: &str) -> Self {
        [Self::Alert, Self::Prompt, Self::BeforeUnload]
            .into_iter()
            .find(|kind| kind.name() == name)
            .unwrap_or(Self::Confirm)
    }

    /// As the web platform calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Alert => "alert",
            Self::Confirm => "confirm",
            Self::Prompt => "prompt",
            Self::BeforeUnload => "beforeunload",
        }
    }
}

impl Dialog {
    pub fn is_leave_prompt(&self) -> bool {
        self.kind == DialogKind::BeforeUnload
    }
}
