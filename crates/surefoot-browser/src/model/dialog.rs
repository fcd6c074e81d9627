//! A dialog that a page has opened.

#[derive(Debug, Clone)]
pub struct Dialog {
    /// alert, confirm, prompt or beforeunload.
    pub kind: String,
    pub message: String,
    /// Of the frame that raised it.
    pub url: String,
}

impl Dialog {
    pub fn is_leave_prompt(&self) -> bool {
        self.kind == "beforeunload"
    }
}
