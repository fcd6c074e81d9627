//! A tab's open dialog and file chooser.

use super::watched::{Changes, Watched};
use crate::cdp::Session;
use crate::cdp::page::HandleDialog;
use crate::{Dialog, DialogKind};

pub struct Dialogs {
    state: Watched<State>,
}

#[derive(Default)]
struct State {
    dialog: Option<Dialog>,
    chooser: Option<FileChooser>,
    last_answer: Option<(bool, Option<String>)>,
    has_stayed: bool,
    accepts_leaving: bool,
}

#[derive(Clone)]
pub(crate) struct FileChooser {
    pub frame: String,
    /// The file input.
    pub node: u64,
}

impl Dialogs {
    pub(super) fn new(changes: &Changes) -> Self {
        Self { state: Watched::new(State::default(), changes) }
    }

    /// Whether the present document's "leave this page?" is accepted without asking anybody.
    pub fn set_accepts_leaving(&self, accepts: bool) {
        self.state.update(|state| state.accepts_leaving = accepts);
    }

    /// Whether the last dialog was accepted, whoever answered it, and a prompt's text. Each answer is given once.
    pub fn take_last_answer(&self) -> Option<(bool, Option<String>)> {
        self.state
            .read(|state| state.last_answer.is_some())
            .then(|| self.state.update(|state| state.last_answer.take()))?
    }

    pub(crate) fn dialog(&self) -> Option<Dialog> {
        self.state.read(|state| state.dialog.clone())
    }

    pub(crate) fn has_dialog(&self) -> bool {
        self.state.read(|state| state.dialog.is_some())
    }

    pub(crate) fn chooser(&self) -> Option<FileChooser> {
        self.state.read(|state| state.chooser.clone())
    }

    /// Returns whether one was open.
    pub(crate) fn dismiss_chooser(&self) -> bool {
        self.state.update(|state| state.chooser.take().is_some())
    }

    /// Whether the page asked during this action whether to leave, and was told no.
    pub(crate) fn has_stayed(&self) -> bool {
        self.state.read(|state| state.has_stayed)
    }

    pub(crate) fn begin_action(&self) {
        self.state.update(|state| {
            state.has_stayed = false;
            state.chooser = None;
        });
    }

    pub(super) fn opened(&self, dialog: Dialog, session: &Session) {
        if dialog.is_leave_prompt() && self.state.read(|state| state.accepts_leaving) {
            session.send(HandleDialog { accept: true, prompt_text: None });
        } else {
            self.state.update(|state| state.dialog = Some(dialog));
        }
    }

    /// Gives the dialog that was open.
    pub(super) fn closed(&self, is_accepted: bool, answer: String) -> Option<Dialog> {
        self.state.update(|state| {
            let dialog = state.dialog.take()?;
            if dialog.is_leave_prompt() {
                state.has_stayed = !is_accepted;
            } else {
                let has_text = is_accepted && dialog.kind == DialogKind::Prompt;
                state.last_answer = Some((is_accepted, has_text.then_some(answer)));
            }
            Some(dialog)
        })
    }

    pub(super) fn chooser_opened(&self, frame: String, node: u64) {
        self.state.update(|state| state.chooser = Some(FileChooser { frame, node }));
    }

    pub(super) fn note_new_document(&self) {
        self.state.update(|state| {
            state.chooser = None;
            state.accepts_leaving = false;
        });
    }

    pub(super) fn forget_open(&self) {
        self.state.update(|state| {
            state.dialog = None;
            state.chooser = None;
        });
    }
}
