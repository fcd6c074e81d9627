//! A draft's inputs: which values become one, and each one's name and type.

use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

use super::{Control, Entry, RecordedAction};
use crate::evidence::words;
use crate::interpolation::escaped;
use crate::secret;
use crate::tool::{InputName, paths};

const MAX_NAME_CHARS: usize = 30;
/// A label with more words than this is an instruction.
const MAX_LABEL_WORDS: usize = 6;
/// A label such as "Enter your name" is about its last words.
const LEADING_WORDS: &str = "please add enter type write leave select choose pick your a an the";
/// CEL keeps these for itself.
const RESERVED: &str = "true false null in as break const continue else for function if import let loop package namespace \
    return var void while";

/// A value that the agent chose.
pub struct Given {
    /// Where it is among the arguments. `None` for a choice, whose value is in its target.
    pub pointer: Option<String>,
    /// Tells it from an equal value in another field.
    pub place: String,
    pub value: Value,
    pub name: String,
    pub schema: Value,
}

pub fn given_in(action: &RecordedAction) -> Vec<Given> {
    if action.is_preset {
        return Vec::new();
    }
    let texts = action.text_pointers().into_iter().zip(action.texts()).map(Some).chain(std::iter::repeat(None));
    let fields = action.targets().into_iter().zip(&action.controls).zip(texts);
    let mut all: Vec<Given> =
        fields.filter_map(|((target, control), text)| of_control(action, target, control, text)).collect();
    let Some((inputs, name)) = action.step.inputs else { return all };
    for (pointer, value) in paths::find(inputs, &action.arguments) {
        let control = match name {
            InputName::Control => action.controls.first().cloned().unwrap_or_default(),
            InputName::Key => Control { name: paths::last_key(&pointer), ..Control::default() },
            InputName::Word(word) => Control { name: word.to_owned(), ..Control::default() },
        };
        let mut given = Given::new(&control, format!("{} {pointer}", control.name), value.clone());
        if name == InputName::Key && identifier(&control.name) != "value" {
            given.name = identifier(&control.name);
        }
        all.extend(text_of(value).map(|_| Given { pointer: Some(pointer), ..given }));
    }
    all
}

fn of_control(action: &RecordedAction, target: &str, control: &Control, text: Option<(String, &str)>) -> Option<Given> {
    let (pointer, text) = text.unzip();
    let is_chosen =
        text.is_none_or(|text| text.eq_ignore_ascii_case("true")) && (text.is_some() || action.clicked().is_some());
    let is_by_name = !control.name.is_empty() && target.contains(&format!("\"{}\"", escaped(&control.name, '"')));
    let given = match (control.entry, &control.choice) {
        (_, Some(question)) if is_chosen && is_by_name => {
            let question = Control {
                name: singular(question, &control.role),
                field_name: control.field_name.clone(),
                ..Control::default()
            };
            Given::new(&question, target.to_owned(), control.name.clone().into())
        }
        (Entry::Tick, None)
            if control.role != "radio" && action.if_shown.is_none() && is_by_name && !target.contains("filter(") =>
        {
            Given { pointer, ..Given::new(control, target.to_owned(), text?.eq_ignore_ascii_case("true").into()) }
        }
        (Entry::Plain | Entry::User, _) => {
            text_of(&text?.into())?;
            Given { pointer, ..Given::new(control, target.to_owned(), text?.into()) }
        }
        _ => return None,
    };
    Some(if control.entry == Entry::Plain { given } else { given.with_default() })
}

impl Given {
    fn new(control: &Control, place: String, value: Value) -> Self {
        let name = name_of(control);
        let mut schema = match &value {
            Value::Bool(_) => json!({ "type": "boolean" }),
            Value::String(text) if control.takes_number && text.parse::<serde_json::Number>().is_ok() => {
                json!({ "type": "number" })
            }
            Value::String(text) if is_iso_date(text) => json!({ "type": "string", "format": "date" }),
            Value::String(_) => json!({ "type": "string" }),
            _ => json!({ "type": "number" }),
        };
        // A file's column is found by the title too.
        let label = control.name.trim_end_matches([':', '*', ' ']);
        if (1..=MAX_LABEL_WORDS).contains(&words::split(label).len())
            && words::alphanumeric(label) != words::alphanumeric(&name)
        {
            schema["title"] = label.into();
        }
        Self { pointer: None, place, value, name, schema }
    }

    /// A box has a state without being given one, and the user is the same for every row.
    fn with_default(mut self) -> Self {
        self.schema["default"] = self.value.clone();
        self
    }

    /// Whether the same value elsewhere is likely to be the same thing. Two amounts are equal by chance.
    pub fn is_telling(&self) -> bool {
        let is_words = |text: &str| text.chars().count() >= 3 && text.contains(char::is_alphabetic);
        self.value.as_str().is_some_and(is_words)
    }
}

fn name_of(control: &Control) -> String {
    let label = control.name.split(['(', ':', '*', '?']).next().unwrap_or_default();
    let all: Vec<&str> = label.split_whitespace().collect();
    let is_example = label.contains('@') || ["e.g", "yyyy"].iter().any(|sign| label.to_lowercase().contains(sign));
    let mut leading = all.iter().take_while(|word| words::is_in(LEADING_WORDS, &word.to_lowercase())).count();
    leading += usize::from(leading > 0 && all.get(leading).is_some_and(|word| word.eq_ignore_ascii_case("new")));
    let subject = all[if leading < all.len() { leading } else { 0 }..].join(" ");
    let in_form =
        control.field_name.rsplit(['[', ']', '.', '$', ':']).find(|part| !part.is_empty()).unwrap_or_default();
    let is_for_search = words::has_any("filter search", &words::split(label));
    // A label may run on into its help text.
    let first_words = all.iter().take(2).copied().collect::<Vec<_>>().join(" ");
    let candidates = [
        (subject.as_str(), all.len() <= MAX_LABEL_WORDS && !is_example),
        ("search", is_for_search),
        (first_words.as_str(), leading == 0 && !is_example && !control.takes_long_text),
        (in_form, !in_form.contains(|c: char| c.is_ascii_digit())),
        ("text", control.takes_long_text),
        (subject.as_str(), !is_example),
    ];
    let names = candidates.into_iter().filter(|(_, is_fit)| *is_fit).map(|(words, _)| identifier(words));
    names.into_iter().find(|name| name != "value").unwrap_or_else(|| "value".into())
}

/// One box of "Categories" is a category.
fn singular(question: &str, role: &str) -> String {
    let is_plural = role == "checkbox" && !["ss", "us", "is"].iter().any(|ending| question.ends_with(ending));
    match (question.strip_suffix("ies"), question.strip_suffix('s')) {
        _ if question.is_empty() => "choice".into(),
        (Some(stem), _) if is_plural => format!("{stem}y"),
        (_, Some(stem)) if is_plural => stem.into(),
        _ => question.into(),
    }
}

fn is_iso_date(text: &str) -> bool {
    text.split('-').map(str::len).eq([4, 2, 2]) && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
}

pub fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.trim().is_empty() && secret::in_marker(text).is_none() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// `stem`, or else `stem_2` and so on.
pub fn unused_name(stem: &str, is_used: impl Fn(&str) -> bool) -> String {
    let mut names = (1..).map(|number| if number == 1 { stem.to_owned() } else { format!("{stem}_{number}") });
    names.find(|name| !is_used(name)).unwrap_or_default()
}

/// `first_name` for "First name:".
pub fn identifier(label: &str) -> String {
    let letters: String =
        label.nfd().filter(|c| c.is_ascii() || !unicode_normalization::char::is_combining_mark(*c)).collect();
    let mut name = String::new();
    for word in letters.to_lowercase().split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        if name.len() + word.len() >= MAX_NAME_CHARS {
            break;
        }
        name += &format!("{}{word}", if name.is_empty() { "" } else { "_" });
    }
    match name {
        name if name.is_empty() => "value".into(),
        name if name.starts_with(|c: char| c.is_ascii_digit()) || RESERVED.split(' ').any(|word| word == name) => {
            format!("the_{name}")
        }
        name => name,
    }
}
