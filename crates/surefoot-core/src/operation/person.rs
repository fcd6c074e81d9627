//! Asking a person to step in.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Bundle, Definition, Kind};

pub const PERSON: Bundle = Bundle { name: "person", summary: "Ask a person to pass a login or a captcha." };

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct AskPerson {
    /// What the person should do in the tab, such as "Sign in to the shop". Without it, the call only waits.
    pub reason: Option<String>,
}

impl AskPerson {
    pub const DEFINITION: Definition = Definition::bundled(
        &PERSON,
        Kind::Act,
        "ask_person",
        "Ask a person to take the tab over in the console, and wait until they hand it back. Call again to wait on.",
    )
    .with_command("ask-person", &["reason"], &["ask-person 'Sign in to the shop'"]);
}
