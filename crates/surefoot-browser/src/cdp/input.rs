//! The `Input` domain: the mouse, the keyboard and drags.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use surefoot_core::tool::values::Button;
use ts_rs::TS;

use super::command::Done;
use super::event::Params;

/// The bits of `modifiers`.
pub const ALT: u8 = 1;
pub const CONTROL: u8 = 2;
pub const META: u8 = 4;
pub const SHIFT: u8 = 8;

commands! {
    MouseEvent = "Input.dispatchMouseEvent" { r#type: MouseEventKind, x: f64, y: f64 }
        optional {
            button: Option<MouseButton>,
            buttons: u8,
            click_count: u8,
            modifiers: u8,
            delta_x: Option<f64>,
            delta_y: Option<f64>,
        } -> Done;
    KeyEvent = "Input.dispatchKeyEvent" {
        r#type: KeyEventKind,
        key: String,
        code: String,
        windows_virtual_key_code: u32,
        text: String,
        modifiers: u8,
        commands: Vec<&'static str>,
    } -> Done;
    InsertText = "Input.insertText" { text: String } -> Done;
    SetComposition = "Input.imeSetComposition" { text: String, selection_start: usize, selection_end: usize } -> Done;
    DragEvent = "Input.dispatchDragEvent" { r#type: DragEventKind, x: f64, y: f64, data: DragData } -> Done;
    SetInterceptDrags = "Input.setInterceptDrags" { enabled: bool } -> Done;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum MouseEventKind {
    #[serde(rename = "mouseMoved")]
    Move,
    #[serde(rename = "mousePressed")]
    Press,
    #[serde(rename = "mouseReleased")]
    Release,
    #[serde(rename = "mouseWheel")]
    Wheel,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum MouseButton {
    None,
    Left,
    Middle,
    Right,
    Back,
    Forward,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum KeyEventKind {
    /// Of a key that types text.
    #[serde(rename = "keyDown")]
    Down,
    #[serde(rename = "rawKeyDown")]
    DownWithoutText,
    #[serde(rename = "keyUp")]
    Up,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum DragEventKind {
    #[serde(rename = "dragEnter")]
    Enter,
    #[serde(rename = "dragOver")]
    Over,
    #[serde(rename = "drop")]
    Drop,
    #[serde(rename = "dragCancel")]
    Cancel,
}

/// What a drag carries. The browser's own is handed back untouched.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DragData(Value);

impl MouseEvent {
    pub fn at(r#type: MouseEventKind, (x, y): (f64, f64)) -> Self {
        Self { r#type, x, y, button: None, buttons: 0, click_count: 0, modifiers: 0, delta_x: None, delta_y: None }
    }

    pub fn wheel(position: (f64, f64), (across, down): (f64, f64)) -> Self {
        Self { delta_x: Some(across), delta_y: Some(down), ..Self::at(MouseEventKind::Wheel, position) }
    }
}

impl From<Button> for MouseButton {
    fn from(button: Button) -> Self {
        match button {
            Button::Left => Self::Left,
            Button::Right => Self::Right,
            Button::Middle => Self::Middle,
        }
    }
}

/// A button's bit in `buttons`.
pub fn button_bit(button: Button) -> u8 {
    match button {
        Button::Left => 1,
        Button::Right => 2,
        Button::Middle => 4,
    }
}

impl SetComposition {
    /// With the caret at its end.
    pub fn new(text: &str) -> Self {
        let end = text.encode_utf16().count();
        Self { text: text.to_owned(), selection_start: end, selection_end: end }
    }
}

impl DragData {
    /// As if from another window. Each text comes after its media type.
    pub fn new(files: &[String], texts: &[(&str, &str)]) -> Self {
        const COPY_LINK_OR_MOVE: u8 = 1 | 2 | 16;
        let items: Vec<Value> = texts.iter().map(|(kind, text)| json!({ "mimeType": kind, "data": text })).collect();
        Self(json!({ "items": items, "files": files, "dragOperationsMask": COPY_LINK_OR_MOVE }))
    }
}

pub(super) fn intercepted_drag(params: Params) -> Option<DragData> {
    #[derive(Deserialize)]
    struct Intercepted {
        data: DragData,
    }
    params.decode().map(|Intercepted { data }| data)
}
