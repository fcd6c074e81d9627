//! Every setting, defined once. Its flag, its variable, its key and its row in the reference derive from this table.

mod browser;
pub mod foreign;
mod given;
mod policy;
mod server;
mod start;
mod work;

pub use self::given::Given;
use super::Config;

pub struct Setting {
    pub name: &'static str,
    pub shape: Shape,
    pub help: &'static str,
    pub in_project: InProject,
    /// The error completes "NAME ...".
    pub apply: fn(&mut Config, &Given<'_>) -> Result<(), String>,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Switch,
    /// With what help calls the value.
    One(&'static str),
    /// With what help calls a value, and the character between values in a variable.
    Many(&'static str, char),
}

/// A project's file comes with the code, which may be anybody's.
#[derive(Clone, Copy)]
pub enum InProject {
    Allowed,
    /// What is allowed, in words and as a test of the config before and after.
    Only(&'static str, fn(&Config, &Config) -> bool),
    Refused,
}

pub struct Table(&'static [&'static [Setting]]);

pub const SETTINGS: Table =
    Table(&[start::SETTINGS, policy::SETTINGS, work::SETTINGS, browser::SETTINGS, server::SETTINGS]);

/// Switches and settings that one source may not both turn on.
pub const OPPOSITES: &[(&str, &str)] = &[
    ("headless", "headed"),
    ("isolated", "profile"),
    ("isolated", "user-data-dir"),
    ("profile", "user-data-dir"),
    ("cdp-endpoint", "isolated"),
    ("extension", "isolated"),
    ("extension", "profile"),
    ("extension", "user-data-dir"),
    ("extension", "cdp-endpoint"),
    ("cdp-endpoint", "profile"),
    ("cdp-endpoint", "user-data-dir"),
    ("device", "mobile"),
    ("sandbox", "no-sandbox"),
];

impl Table {
    pub fn iter(&self) -> impl Iterator<Item = &'static Setting> + use<> {
        self.0.iter().copied().flatten()
    }

    /// Also the flags that are only Playwright MCP's.
    pub fn with_foreign(&self) -> impl Iterator<Item = &'static Setting> + use<> {
        self.iter().chain(foreign::FLAGS)
    }
}

impl Setting {
    pub fn variable(&self) -> String {
        format!("SUREFOOT_{}", self.name.to_uppercase().replace('-', "_"))
    }

    /// The values in a variable.
    pub fn split(&self, value: String) -> Vec<String> {
        match self.shape {
            Shape::Many(_, separator) => value.split(separator).map(str::to_owned).collect(),
            Shape::Switch | Shape::One(_) => vec![value],
        }
    }
}
