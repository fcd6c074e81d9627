//! Reads and adds to what the host's journal remembers of a program's rows.

use std::io;

use serde_json::json;
use surefoot_core::admin::{AdminCommand, MAX_KEYS};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::program::rows::{KnownRow, RowNote};
use surefoot_core::receipt::{Outcome, Receipt};

use crate::link::Link;

/// The notes of one message end with the one that fills it.
const MESSAGE_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Memory<'a> {
    pub link: &'a Link,
    pub program: &'a str,
}

impl Memory<'_> {
    /// Visits the rows whose key starts with `prefix`, a page at a time.
    pub async fn read(
        self,
        prefix: &str,
        mut visit: impl AsyncFnMut(Vec<KnownRow>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut after = (None, String::new());
        loop {
            let command = AdminCommand::KnownRows { program: self.program.into(), prefix: prefix.into(), after };
            let mut receipt = self.link.admin(command).await.receipt;
            let page = receipt.evidence.known_rows.take().ok_or_else(|| refusal(receipt))?;
            let Some(last) = page.last() else { return Ok(()) };
            after = (last.folder.clone(), last.key.clone());
            visit(page).await?;
        }
    }

    /// Each note comes with its row's key.
    pub async fn note(self, notes: impl IntoIterator<Item = io::Result<(String, RowNote)>>) -> Result<(), ToolError> {
        let mut all = notes.into_iter().peekable();
        while all.peek().is_some() {
            let (mut notes, mut bytes) = (Vec::new(), 0);
            while let Some(note) = all.next_if(|_| notes.len() < MAX_KEYS && bytes < MESSAGE_BYTES) {
                let unread =
                    |error| ToolError::failed(Code::FileError, format!("cannot read the checked rows: {error}."));
                let note = note.map_err(unread)?;
                bytes += json!(note).to_string().len();
                notes.push(note);
            }
            let receipt = self.link.admin(AdminCommand::NoteRows { program: self.program.into(), notes }).await.receipt;
            if receipt.outcome != Outcome::Verified {
                return Err(refusal(receipt));
            }
        }
        Ok(())
    }
}

fn refusal(receipt: Receipt) -> ToolError {
    ToolError::refused(receipt.code.unwrap_or(Code::JournalUnavailable), receipt.summary)
}
