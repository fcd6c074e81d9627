//! On macOS the system, not the browser, turns a shortcut into an edit. A key event has to name the edit itself.

use surefoot_core::machine::System;

use crate::cdp::input::{ALT, CONTROL, META, SHIFT};

/// Modifiers, the key's code, and the edit.
const EDITS: &[(u8, &str, &str)] = &[
    (META, "KeyA", "selectAll"),
    (META, "KeyC", "copy"),
    (META, "KeyV", "paste"),
    (META, "KeyX", "cut"),
    (META, "KeyZ", "undo"),
    (META | SHIFT, "KeyZ", "redo"),
    (META, "KeyY", "redo"),
    (META, "Backspace", "deleteToBeginningOfLine"),
    (ALT, "Backspace", "deleteWordBackward"),
    (ALT, "Delete", "deleteWordForward"),
];
/// Modifiers, the key's code, the move, and the move with Shift.
const MOVES: &[(u8, &str, &str, &str)] = &[
    (META, "ArrowUp", "moveToBeginningOfDocument", "moveToBeginningOfDocumentAndModifySelection"),
    (META, "ArrowDown", "moveToEndOfDocument", "moveToEndOfDocumentAndModifySelection"),
    (META, "ArrowLeft", "moveToLeftEndOfLine", "moveToLeftEndOfLineAndModifySelection"),
    (META, "ArrowRight", "moveToRightEndOfLine", "moveToRightEndOfLineAndModifySelection"),
    (ALT, "ArrowLeft", "moveWordLeft", "moveWordLeftAndModifySelection"),
    (ALT, "ArrowRight", "moveWordRight", "moveWordRightAndModifySelection"),
];

/// The edit that the key makes, unless the page prevents it.
pub fn command(system: System, modifiers: u8, code: &str) -> Option<&'static str> {
    if system != System::Mac {
        return None;
    }
    let (held, code) = as_on_mac(modifiers & !SHIFT, code);
    let shift = modifiers & SHIFT;
    let edit = EDITS.iter().find(|edit| (edit.0, edit.1) == (held | shift, code)).map(|edit| edit.2);
    let motion = MOVES.iter().find(|motion| (motion.0, motion.1) == (held, code));
    edit.or(motion.map(|motion| if shift == 0 { motion.2 } else { motion.3 }))
}

/// Agents, and programs that were recorded on another system, edit with Control.
fn as_on_mac(modifiers: u8, code: &str) -> (u8, &str) {
    match (modifiers, code) {
        (CONTROL, "Home") => (META, "ArrowUp"),
        (CONTROL, "End") => (META, "ArrowDown"),
        (CONTROL, "ArrowLeft" | "ArrowRight" | "Backspace" | "Delete") => (ALT, code),
        (CONTROL, _) if code.starts_with("Key") => (META, code),
        _ => (modifiers, code),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_on_macos_does_a_shortcut_name_its_edit() {
        for (modifiers, code, wanted) in [
            (META, "KeyA", Some("selectAll")),
            (CONTROL, "KeyA", Some("selectAll")),
            (META | SHIFT, "KeyZ", Some("redo")),
            (CONTROL, "KeyY", Some("redo")),
            (META, "ArrowDown", Some("moveToEndOfDocument")),
            (CONTROL | SHIFT, "End", Some("moveToEndOfDocumentAndModifySelection")),
            (CONTROL, "Backspace", Some("deleteWordBackward")),
            (META, "Backspace", Some("deleteToBeginningOfLine")),
            (META | SHIFT, "KeyA", None),
            (CONTROL, "KeyK", None),
            (0, "KeyA", None),
        ] {
            assert_eq!(command(System::Mac, modifiers, code), wanted, "{modifiers} {code}");
            assert_eq!(command(System::Linux, modifiers, code), None);
            assert_eq!(command(System::Windows, modifiers, code), None);
        }
    }
}
