//! Key names, and the events that a US keyboard sends for them.

use serde_json::{Value, json};
use surefoot_core::suggest;

use crate::launch::platform::IS_MAC;

const ALT: u8 = 1;
pub(super) const CONTROL: u8 = 2;
pub(super) const META: u8 = 4;
const SHIFT: u8 = 8;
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
const SHIFTED_DIGITS: &str = ")!@#$%^&*(";
const MAC_COMMANDS: &[(&str, &str)] = &[("a", "selectAll"), ("c", "copy"), ("v", "paste"), ("x", "cut"), ("z", "undo")];

/// Modifiers, and the key that is pressed while they are held.
#[derive(Debug, Clone, Default)]
pub struct Chord {
    modifiers: u8,
    key: Option<Key>,
}

#[derive(Debug, Clone)]
struct Key {
    name: String,
    code: String,
    number: u32,
    text: String,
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

    fn named(name: &str) -> Option<Self> {
        let bare =
            name.strip_prefix("Key").map(str::to_lowercase).or_else(|| Some(name.strip_prefix("Digit")?.to_owned()));
        if let [c] = bare.as_deref().unwrap_or(name).chars().collect::<Vec<_>>()[..] {
            return Self::typing(c).or_else(|| {
                (!c.is_control()).then(|| Self { name: c.into(), code: String::new(), number: 0, text: c.into() })
            });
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

    fn event(&self, is_down: bool, modifiers: u8) -> Value {
        let text = if modifiers & !SHIFT == 0 { self.text.as_str() } else { "" };
        event(is_down, [&self.name, &self.code, text], self.number, modifiers)
    }
}

pub(super) fn event(is_down: bool, [name, code, text]: [&str; 3], number: u32, modifiers: u8) -> Value {
    let (kind, text) = match (is_down, text) {
        (false, _) => ("keyUp", ""),
        (true, "") => ("rawKeyDown", ""),
        (true, text) => ("keyDown", text),
    };
    let command = MAC_COMMANDS.iter().find(|(key, _)| IS_MAC && is_down && modifiers == META && *key == name);
    let commands: Vec<_> = command.map(|(_, command)| command).into_iter().collect();
    json!({ "type": kind, "key": name, "code": code, "windowsVirtualKeyCode": number, "text": text, "modifiers": modifiers, "commands": commands })
}

pub struct HarmlessChord<'a>(pub(super) &'a Chord);

impl Chord {
    /// Such as `Enter`, `a` or `Control+Shift+k`. The error names the part that is no key.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (held, last) = match text.strip_suffix("++") {
            Some(held) => (held, "+"),
            None => text.rsplit_once('+').filter(|_| text != "+").unwrap_or(("", text)),
        };
        let mut chord = Self::holding(held.split('+').filter(|part| !part.is_empty()))?;
        match (modifier(last), Key::named(canonical(last))) {
            (Some(bit), _) => chord.modifiers |= bit,
            (_, Some(key)) if chord.modifiers == SHIFT && key.code.starts_with("Key") => {
                chord.key = Key::named(&key.name.to_uppercase())
            }
            (_, Some(key)) => chord.key = Some(key),
            (None, None) => {
                let hint = suggest::hint(last, NAMED.iter().map(|key| key.0));
                return Err(format!(
                    "no key is called {last:?}.{hint} Keys are such as Enter, ArrowLeft, a or Control+a; browser_type enters text."
                ));
            }
        }
        Ok(chord)
    }

    pub fn holding<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<Self, String> {
        let bit = |name| {
            modifier(name).ok_or_else(|| {
                format!("{name:?} is no modifier. They are Alt, Control, ControlOrMeta, Meta and Shift.")
            })
        };
        Ok(Self { modifiers: names.into_iter().map(bit).try_fold(0, |all, bit| bit.map(|bit| all | bit))?, key: None })
    }

    pub(super) fn typing(c: char) -> Option<Self> {
        let is_shifted =
            c.is_ascii_uppercase() || SHIFTED_DIGITS.contains(c) || PUNCTUATION.iter().any(|key| key.1 == c);
        Some(Self { modifiers: if is_shifted { SHIFT } else { 0 }, key: Some(Key::typing(c)?) })
    }

    pub fn enter() -> Self {
        Self { modifiers: 0, key: Key::named("Enter") }
    }

    pub fn escape() -> Self {
        Self { modifiers: 0, key: Key::named("Escape") }
    }

    pub(super) fn delete() -> Self {
        Self { modifiers: 0, key: Key::named("Delete") }
    }

    /// Moving about and typing in a field commit nothing. Any other key may be a shortcut that does.
    pub fn if_harmless(&self, in_text_field: bool) -> Option<HarmlessChord<'_>> {
        (!self.may_submit(in_text_field)).then_some(HarmlessChord(self))
    }

    fn may_submit(&self, in_text_field: bool) -> bool {
        let Some(key) = &self.key else { return false };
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
    pub(super) fn strokes(&self) -> Vec<Value> {
        self.key.iter().flat_map(|key| [true, false].map(|is_down| key.event(is_down, self.modifiers))).collect()
    }

    /// The whole press, with the modifier keys around it.
    pub(super) fn events(&self) -> Vec<Value> {
        let held = MODIFIERS.iter().filter(|(_, bit, _)| self.modifiers & bit != 0);
        let keys: Vec<Key> = held
            .map(|&(name, _, number)| Key {
                name: name.into(),
                code: format!("{name}Left"),
                number,
                text: String::new(),
            })
            .collect();
        let downs = keys.iter().map(|key| key.event(true, self.modifiers));
        downs.chain(self.strokes()).chain(keys.iter().rev().map(|key| key.event(false, 0))).collect()
    }
}

fn canonical(name: &str) -> &str {
    ALIASES.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(name)).map_or(name, |(_, real)| real)
}

fn modifier(name: &str) -> Option<u8> {
    MODIFIERS.iter().find(|(known, ..)| known.eq_ignore_ascii_case(canonical(name))).map(|(_, bit, _)| *bit)
}
