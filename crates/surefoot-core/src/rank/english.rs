//! What ranking knows of English: the words that say nothing, and those that say the same.

use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

const STOP_WORDS: &str = "a about am an and any are as at be been by can could did do does for from had has have how i \
    if in into is it its me my of on or our s should so some t than that the their them then there these they this those \
    to us was we were what when where whether which who why will with would you your";

/// Each line holds words that interfaces and documentation use for one thing.
const SYNONYMS: &[&str] = &[
    "delete remove erase discard drop trash",
    "keep preserve retain maintain",
    "not no without never",
    "signin login logon",
    "signout logout logoff",
    "signup register enroll",
    "add insert append push",
    "create new make construct",
    "edit change modify update",
    "replace substitute",
    "find search lookup locate",
    "get fetch retrieve obtain",
    "show display view",
    "start begin first leading",
    "end last final trailing",
    "stop cancel abort terminate kill",
    "close dismiss exit quit",
    "send submit",
    "save store persist",
    "choose select pick",
    "settings preferences options configuration config",
    "buy purchase checkout",
    "cart basket bag",
    "price cost fee",
    "shipping delivery",
    "help support faq",
    "error failure fail",
    "item element entry",
    "method function fn",
    "argument parameter",
    "folder directory dir",
    "image picture photo",
    "size length len",
    "check test verify",
    "contain include exist present",
    "join concatenate concat combine merge",
    "split divide separate",
    "trim strip",
    "copy clone duplicate",
    "convert turn transform",
    "wait block sleep",
    "run execute launch",
    "largest biggest greatest maximum max",
    "smallest least minimum min",
    "previous back prev",
    "next continue proceed",
    "enable activate",
    "disable deactivate",
    "password passphrase passcode",
    "email mail",
    "phone telephone mobile",
];

/// Verbs that are written as one word or two.
const PHRASAL_VERBS: &[(&str, &str, &str)] = &[
    ("sign", "in", "signin"),
    ("sign", "out", "signout"),
    ("sign", "up", "signup"),
    ("log", "in", "login"),
    ("log", "on", "logon"),
    ("log", "out", "logout"),
    ("log", "off", "logoff"),
    ("check", "out", "checkout"),
    ("look", "up", "lookup"),
    ("set", "up", "setup"),
];

pub fn is_stop_word(folded: &str) -> bool {
    STOP_WORDS.split(' ').any(|word| word == folded)
}

pub fn stem(folded: &str) -> std::borrow::Cow<'_, str> {
    let is_english = folded.len() > 2 && folded.bytes().all(|byte| byte.is_ascii_lowercase());
    if is_english { Stemmer::create(Algorithm::English).stem(folded) } else { folded.into() }
}

/// The stems that mean the same as this one.
pub fn synonyms(of: &str) -> impl Iterator<Item = &'static str> {
    static GROUPS: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| {
        SYNONYMS.iter().map(|group| group.split(' ').map(|word| stem(word).into_owned()).collect()).collect()
    });
    let groups = GROUPS.iter().filter(move |group| group.iter().any(|stem| stem == of));
    groups.flatten().map(String::as_str).filter(move |stem| *stem != of)
}

/// `login` for `Log` and `in`.
pub fn phrasal_verb(verb: &str, particle: &str) -> Option<&'static str> {
    if !(2..=3).contains(&particle.len()) {
        return None;
    }
    let is_it =
        |entry: &&(&str, &str, &str)| entry.0.eq_ignore_ascii_case(verb) && entry.1.eq_ignore_ascii_case(particle);
    PHRASAL_VERBS.iter().find(is_it).map(|entry| entry.2)
}
