//! Secrets: values that an agent uses by name and never sees.

mod decoded;
pub mod dotenv;
mod redactor;
pub(crate) mod search;
pub mod totp;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::redactor::Redactor;
use crate::context::Private;
use crate::origin::Pattern;

pub const MAX_SECRETS: usize = 500;
pub const MAX_VALUE_BYTES: usize = 16 << 10;
pub const NAME_RULE: &str = "1 to 64 ASCII letters, digits, '_', '-' or '.'";

/// A secret from a secrets file or from Playwright's config. It is bound to no origin.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Secret {
    pub name: String,
    pub value: String,
}

/// A secret that a program prints, such as a password manager's. Only the user's own config file can name one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SecretCommand {
    pub program: String,
    pub arguments: Vec<String>,
    pub origins: Vec<Pattern>,
    /// What it prints is a seed for one-time codes.
    pub is_totp: bool,
    /// The client's values of the variables that the program needs. The host may have been started without them.
    pub variables: BTreeMap<String, Private>,
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&marker(&self.name))
    }
}

pub fn is_name(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
}

/// What stands in a secret's place, as in Playwright MCP.
pub fn marker(name: &str) -> String {
    format!("<secret>{name}</secret>")
}

/// The name, if all of `text` is a [`marker`].
pub fn in_marker(text: &str) -> Option<&str> {
    text.strip_prefix("<secret>")?.strip_suffix("</secret>").filter(|name| is_name(name))
}

/// The origins that a secret may go to. One with no scheme is https, since a password sent over http is in the clear.
pub fn parse_origins(given: &[String]) -> Result<Vec<Pattern>, String> {
    let secured = |pattern: Pattern| match pattern {
        _ if pattern.is_any_host() => Err("has * for a host. Name the site".to_owned()),
        _ if pattern.has_scheme() => Ok(pattern),
        _ => Pattern::parse(&format!("https://{pattern}")),
    };
    let origins: Vec<Pattern> = Pattern::parse_all(given)?.into_iter().map(secured).collect::<Result<_, _>>()?;
    if origins.is_empty() { Err("is empty. Name the site, such as https://example.com".into()) } else { Ok(origins) }
}
