//! Key names, and the events that a US keyboard sends for them.

use surefoot_core::machine::System;

use super::mac_keys;
use crate::cdp::input::{ALT, CONTROL, KeyEvent, KeyEventKind, META, SHIFT};

/// Editing shortcuts there have Meta in place of Control.
pub(super) const IS_MAC: bool = matches!(System::THIS, System::Mac);

/// Name, bit and virtual key.
const MODIFIERS: &[(&str, u8, u32)] =
    &[("Alt", ALT, 18), ("Control", CONTROL, 17), ("Meta", META, 91), ("Shift", SHIFT, 16)];
const NAMED: &[(&str, u32)] = &[
    ("Backspace", 8),
    ("Tab", 9),
    ("Enter", 13),
    ("Escape", 27),
    ("Space", 32),
    ("PageUp", 33),
    ("PageDown", 34),
    ("End", 35),
    ("Home", 36),
    ("ArrowLeft", 37),
    ("ArrowUp", 38),
    ("ArrowRight", 39),
    ("ArrowDown", 40),
    ("Insert", 45),
    ("Delete", 46),
    ("ContextMenu", 93),
];
const ALIASES: &[(&str, &str)] = &[
    ("Ctrl", "Control"),
    ("Cmd", "Meta"),
    ("Command", "Meta"),
    ("Option", "Alt"),
    ("ControlOrMeta", if IS_MAC { "Meta" } else { "Control" }),
    ("Return", "Enter"),
    ("Esc", "Escape"),
    ("Del", "Delete"),
    ("Up", "ArrowUp"),
    ("Down", "ArrowDown"),
    ("Left", "ArrowLeft"),
    ("Right", "ArrowRight"),
];
/// Plain, shifted, code and virtual key.
const PUNCTUATION: &[(char, char, &str, u32)] = &[
    (';', ':', "Semicolon", 186),
    ('=', '+', "Equal", 187),
    (',', '<', "Comma", 188),
    ('-', '_', "Minus", 189),
    ('.', '>', "Period", 190),
    ('/', '?', "Slash", 191),
    ('`', '~', "Backquote", 192),
    ('[', '{', "BracketLeft", 219),
    ('\\', '|', "Backslash", 220),
    (']', '}', "BracketRight", 221),
    ('\'', '"', "Quote", 222),
];
/// The alphabets and the currency signs end here, and symbols begin.
const LAST_KEY_CHARACTER: char = '\u{20cf}';
const SHIFTED_DIGITS: &str = ")!@#$%^&*(";

/// Modifiers, and the key that is pressed while they are down.
#[derive(Debug, Clone, Default)]
pub struct Chord {
    modifiers: u8,
    key: Option<Key>,
}

/// A chord that cannot submit anything, and so needs no permit.
pub struct HarmlessChord<'a>(pub(super) &'a Chord);

/// It has the part of the text that was not understood.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum KeyError {
    UnknownKey(String),
    UnknownModifier(String),
}

#[derive(Debug, Clone)]
pub(super) struct Key {
    pub name: String,
    pub code: String,
    /// Its virtual key code.
    pub number: u32,
    pub text: String,
}

impl Key {
    /// `None` for a character that no key of the layout types.
    fn typing(c: char) -> Option<Self> {
        let digit = c.to_digit(10).or_else(|| SHIFTED_DIGITS.find(c).map(|at| at as u32));
        let (code, number) = match (c, digit) {
            (' ', _) => ("Space".into(), 32),
            (_, Some(digit)) => (format!("Digit{digit}"), 48 + digit),
            _ if c.is_ascii_alphabetic() => (format!("Key{}", c.to_ascii_uppercase()), c.to_ascii_uppercase().into()),
            _ => PUNCTUATION.iter().find(|key| key.0 == c || key.1 == c).map(|key| (key.2.to_owned(), key.3))?,
        };
        Some(Self { name: c.into(), code, number, text: c.into() })
    }

    fn beyond_layout(c: char) -> Self {
        Self { name: c.into(), code: String::new(), number: 0, text: c.into() }
    }

    fn named(name: &str) -> Option<Self> {
        let bare =
            name.strip_prefix("Key").map(str::to_lowercase).or_else(|| Some(name.strip_prefix("Digit")?.to_owned()));
        if let [c] = bare.as_deref().unwrap_or(name).chars().collect::<Vec<_>>()[..] {
            return Self::typing(c).or_else(|| (!c.is_control()).then(|| Self::beyond_layout(c)));
        }
        let function = name
            .strip_prefix(['F', 'f'])
            .and_then(|digits| digits.parse::<u32>().ok())
            .filter(|n| (1..=12).contains(n));
        let (name, number) = match function {
            Some(n) => (format!("F{n}"), 111 + n),
            None => NAMED.iter().find(|key| key.0.eq_ignore_ascii_case(name)).map(|key| (key.0.to_owned(), key.1))?,
        };
        match name.as_str() {
            "Space" => Self::typing(' '),
            _ => Some(Self {
                text: if name == "Enter" { "\r".into() } else { String::new() },
                code: name.clone(),
                name,
                number,
            }),
        }
    }

    /// It types its text, whatever the modifiers.
    pub fn event(self, is_down: bool, modifiers: u8) -> KeyEvent {
        let Self { name: key, code, number, text } = self;
        let (r#type, text) = match is_down {
            false => (KeyEventKind::Up, String::new()),
            true if text.is_empty() => (KeyEventKind::DownWithoutText, text),
            true => (KeyEventKind::Down, text),
        };
        let commands = mac_keys::command(System::THIS, modifiers, &code).filter(|_| is_down);
        KeyEvent {
            commands: commands.into_iter().collect(),
            r#type,
            key,
            code,
            windows_virtual_key_code: number,
            text,
            modifiers,
        }
    }
}

impl Chord {
    /// Such as `Enter`, `a` or `Control+Shift+k`.
    pub fn parse(text: &str) -> Result<Self, KeyError> {
        let (modifiers, last) = match text.strip_suffix("++") {
            Some(modifiers) => (modifiers, "+"),
            None => text.rsplit_once('+').filter(|_| text != "+").unwrap_or(("", text)),
        };
        let mut chord = Self::of_modifiers(modifiers.split('+').filter(|part| !part.is_empty()))?;
        match (modifier(last), Key::named(canonical(last))) {
            (Some(bit), _) => chord.modifiers |= bit,
            (_, Some(key)) if chord.modifiers == SHIFT && key.code.starts_with("Key") => {
                chord.key = Key::named(&key.name.to_uppercase())
            }
            (_, Some(key)) => chord.key = Some(key),
            (None, None) => return Err(KeyError::UnknownKey(last.to_owned())),
        }
        Ok(chord)
    }

    pub fn of_modifiers<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<Self, KeyError> {
        let mut chord = Self::default();
        for name in names {
            chord.modifiers |= modifier(name).ok_or_else(|| KeyError::UnknownModifier(name.to_owned()))?;
        }
        Ok(chord)
    }

    /// Of the keys that type no character.
    pub(crate) fn key_names() -> impl Iterator<Item = &'static str> {
        NAMED.iter().map(|(name, _)| *name)
    }

    /// `None` for what no keyboard types with one key, such as an emoji or a composed character.
    pub(super) fn typing(c: char) -> Option<Self> {
        let is_letter = !c.is_control() && c <= LAST_KEY_CHARACTER && !is_composed(c);
        let is_shifted =
            c.is_ascii_uppercase() || SHIFTED_DIGITS.contains(c) || PUNCTUATION.iter().any(|key| key.1 == c);
        Some(Self {
            modifiers: if is_shifted { SHIFT } else { 0 },
            key: Some(Key::typing(c).or_else(|| is_letter.then(|| Key::beyond_layout(c)))?),
        })
    }

    pub fn enter() -> Self {
        Self { modifiers: 0, key: Key::named("Enter") }
    }

    pub fn escape() -> Self {
        Self { modifiers: 0, key: Key::named("Escape") }
    }

    pub(super) fn select_all() -> Self {
        Self { modifiers: if IS_MAC { META } else { CONTROL }, key: Key::named("a") }
    }

    pub(super) fn end_of_text() -> Self {
        if IS_MAC {
            Self { modifiers: META, key: Key::named("ArrowDown") }
        } else {
            Self { modifiers: CONTROL, key: Key::named("End") }
        }
    }

    pub(super) fn delete() -> Self {
        Self { modifiers: 0, key: Key::named("Delete") }
    }

    pub fn if_harmless(&self, in_text_field: bool) -> Option<HarmlessChord<'_>> {
        (!self.may_submit(in_text_field)).then_some(HarmlessChord(self))
    }

    /// Moving about and typing in a field submit nothing. Any other key may be a shortcut that does.
    fn may_submit(&self, in_text_field: bool) -> bool {
        let Some(key) = &self.key else { return false };
        // Tab, Escape, and the keys from Page Up to the arrows.
        let moves = matches!(key.number, 9 | 27 | 33..=40);
        key.name == "Enter" || !(moves || (in_text_field && self.modifiers & !SHIFT == 0))
    }

    pub fn moves_focus(&self) -> bool {
        self.key.as_ref().is_some_and(|key| key.name == "Tab")
    }

    pub fn is_enter(&self) -> bool {
        self.modifiers == 0 && self.key.as_ref().is_some_and(|key| key.name == "Enter")
    }

    pub(super) fn modifier_bits(&self) -> u8 {
        self.modifiers
    }

    /// The key alone, down and up.
    pub(super) fn strokes(&self) -> Vec<KeyEvent> {
        let Some(mut key) = self.key.clone() else { return Vec::new() };
        let is_shortcut = self.modifiers & !SHIFT != 0;
        if is_shortcut {
            key.text.clear();
        }
        vec![key.clone().event(true, self.modifiers), key.event(false, self.modifiers)]
    }

    /// The whole press, with the modifier keys around it.
    pub(super) fn events(&self) -> Vec<KeyEvent> {
        let modifier_keys =
            MODIFIERS.iter().filter(|(_, bit, _)| self.modifiers & bit != 0).map(|&(name, _, number)| Key {
                name: name.into(),
                code: format!("{name}Left"),
                number,
                text: String::new(),
            });
        let downs = modifier_keys.clone().map(|key| key.event(true, self.modifiers));
        let ups = modifier_keys.rev().map(|key| key.event(false, 0));
        downs.chain(self.strokes()).chain(ups).collect()
    }
}

/// Korean, Chinese and Japanese come through an input method, and some pages listen only for that.
pub(super) fn is_composed(c: char) -> bool {
    matches!(c, '\u{1100}'..='\u{11ff}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

fn canonical(name: &str) -> &str {
    ALIASES.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(name)).map_or(name, |(_, real)| real)
}

fn modifier(name: &str) -> Option<u8> {
    MODIFIERS.iter().find(|(known, ..)| known.eq_ignore_ascii_case(canonical(name))).map(|(_, bit, _)| *bit)
}
