//! A person's mouse and keyboard, passed on as they are: nothing is aimed, waited for or recorded.

use serde::Deserialize;
use serde_json::{Value, json};

use super::Hands;
use super::keys::{CONTROL, META};
use crate::launch::platform::IS_MAC;
use crate::{Error, Page, Result};

/// Mirrors `Input` in the console. `modifiers` and `buttons` are the protocol's bits.
#[derive(Clone, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum PersonInput {
    Mouse {
        phase: Phase,
        x: f64,
        y: f64,
        button: String,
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
}

#[derive(Clone, Copy, Deserialize)]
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
            _ => false,
        }
    }

    fn command(&self) -> (&'static str, Value) {
        match self {
            Self::Mouse { phase, x, y, button, buttons, clicks, modifiers } => {
                let kind = match phase {
                    Phase::Move => "mouseMoved",
                    Phase::Down => "mousePressed",
                    Phase::Up => "mouseReleased",
                };
                let event = json!({
                    "type": kind, "x": x, "y": y, "button": button, "buttons": buttons, "clickCount": clicks, "modifiers": modifiers,
                });
                ("Input.dispatchMouseEvent", event)
            }
            Self::Wheel { x, y, delta_x, delta_y } => {
                let event = json!({ "type": "mouseWheel", "x": x, "y": y, "deltaX": delta_x, "deltaY": delta_y });
                ("Input.dispatchMouseEvent", event)
            }
            Self::Key { is_down, key, code, key_code, text, modifiers } => {
                // The person's keyboard may be another system's than the browser's, through a tunnel.
                let modifiers = if !IS_MAC && modifiers & META != 0 { modifiers & !META | CONTROL } else { *modifiers };
                ("Input.dispatchKeyEvent", super::keys::event(*is_down, [key, code, text], *key_code, modifiers))
            }
            Self::Compose { text } => {
                let end = text.encode_utf16().count();
                ("Input.imeSetComposition", json!({ "text": text, "selectionStart": end, "selectionEnd": end }))
            }
            Self::Text { text } => ("Input.insertText", json!({ "text": text })),
            Self::Dialog { accept, text } => {
                ("Page.handleJavaScriptDialog", json!({ "accept": accept, "promptText": text }))
            }
        }
    }
}

impl Page {
    /// While it is private, what the tab sends is no action's, and is neither held nor logged.
    pub fn set_private(&self, is_private: bool) {
        self.update(|state| (state.is_private, state.network.current) = (is_private, None));
    }
}

impl Hands<'_> {
    pub async fn relay(&self, input: &PersonInput) -> Result<()> {
        let (page, (method, params)) = (self.page, input.command());
        if matches!(input, PersonInput::Dialog { .. }) {
            return page.session.command(method, params).await;
        }
        // Behind a dialog, input would queue up and land later.
        let sent = async {
            page.check()?;
            page.promptly(page.session.command(method, params)).await
        };
        sent.await.or_else(|error| if matches!(error, Error::Dialog | Error::Closed) { Ok(()) } else { Err(error) })
    }
}
