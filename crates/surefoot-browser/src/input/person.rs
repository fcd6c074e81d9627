//! A person's mouse and keyboard, passed on as they are: nothing is aimed, waited for or recorded.

use serde::Deserialize;
use surefoot_core::target::Ref;
use ts_rs::TS;

use super::chord::{IS_MAC, Key};
use crate::cdp::Command;
use crate::cdp::input::{CONTROL, InsertText, META, MouseButton, MouseEvent, MouseEventKind, SetComposition};
use crate::cdp::page::{GetNavigationHistory, HandleDialog, NavigateToHistoryEntry, Reload};
use crate::script::methods;
use crate::{Error, Page, Problem, Result};

/// What the console sends. `modifiers` and `buttons` are the protocol's bits.
#[derive(Clone, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum PersonInput {
    Mouse {
        phase: Phase,
        x: f64,
        y: f64,
        button: MouseButton,
        buttons: u8,
        clicks: u8,
        modifiers: u8,
    },
    Wheel {
        x: f64,
        y: f64,
        delta_x: f64,
        delta_y: f64,
    },
    Key {
        is_down: bool,
        key: String,
        code: String,
        key_code: u32,
        text: String,
        modifiers: u8,
    },
    /// What an input method has so far.
    Compose {
        text: String,
    },
    /// What was pasted, or what an input method came to.
    Text {
        text: String,
    },
    Dialog {
        accept: bool,
        text: String,
    },
    /// The answer to a [`crate::Picker`], for the element with this ref.
    Pick {
        target: String,
        value: String,
    },
    /// Through the tab's history. 0 reloads.
    Go {
        steps: isize,
    },
}

#[derive(Clone, Copy, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Move,
    Down,
    Up,
}

impl PersonInput {
    /// Whether the page may be gone after it, with what its fields held.
    pub fn may_submit(&self) -> bool {
        match self {
            Self::Mouse { phase, .. } => matches!(phase, Phase::Down),
            Self::Key { is_down, key, .. } => *is_down && matches!(key.as_str(), "Enter" | "Tab"),
            Self::Pick { .. } | Self::Go { .. } => true,
            _ => false,
        }
    }

    pub(super) async fn relay(&self, page: &Page) -> Result<()> {
        let liveness = &page.liveness;
        let sent = match self {
            // These also work while the page does not answer.
            Self::Dialog { .. } | Self::Go { .. } => return self.send(page).await,
            // Behind a dialog, input would queue up and land later.
            _ => match liveness.check() {
                Ok(()) => liveness.race(self.send(page)).await,
                Err(error) => Err(error),
            },
        };
        match sent {
            Err(Error::Dialog | Error::Closed) => Ok(()),
            sent => sent,
        }
    }

    async fn send(&self, page: &Page) -> Result<()> {
        let command = match self.clone() {
            Self::Mouse { phase, x, y, button, buttons, clicks, modifiers } => {
                let kind = match phase {
                    Phase::Move => MouseEventKind::Move,
                    Phase::Down => MouseEventKind::Press,
                    Phase::Up => MouseEventKind::Release,
                };
                let event = MouseEvent::at(kind, (x, y));
                MouseEvent { button: Some(button), buttons, click_count: clicks, modifiers, ..event }.into_any()
            }
            Self::Wheel { x, y, delta_x, delta_y } => MouseEvent::wheel((x, y), (delta_x, delta_y)).into_any(),
            Self::Key { is_down, key, code, key_code, text, modifiers } => {
                // The person's keyboard may be another system's than the browser's, through a tunnel.
                let modifiers = if !IS_MAC && modifiers & META != 0 { modifiers & !META | CONTROL } else { modifiers };
                Key { name: key, code, number: key_code, text }.event(is_down, modifiers).into_any()
            }
            Self::Compose { text } => SetComposition::new(&text).into_any(),
            Self::Text { text } => InsertText { text }.into_any(),
            Self::Dialog { accept, text } => HandleDialog { accept, prompt_text: Some(text) }.into_any(),
            Self::Pick { target, value } => {
                let target = Ref::parse(&target).ok_or(Problem::Unknown)?;
                return page.scripts.ask_about(target, &methods::answer_picker(target.element, &value)).await;
            }
            // A page that asks whether to leave holds back the answer to these two.
            Self::Go { steps: 0 } => {
                page.session.send(Reload { ignore_cache: false });
                return Ok(());
            }
            Self::Go { steps } => {
                let history = page.session.call(GetNavigationHistory {}).await?;
                let entry = history.current_index.checked_add_signed(steps).and_then(|at| history.entries.get(at));
                if let Some(entry) = entry.filter(|entry| entry.url != "about:blank") {
                    page.session.send(NavigateToHistoryEntry { entry_id: entry.id });
                }
                return Ok(());
            }
        };
        page.session.run(command).await
    }
}
