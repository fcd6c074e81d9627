//! The page scripts as Rust sees them: their bundles, their methods, and the messages that pass between us.
//!
//! These types are the one definition of each message. `typescript.rs` writes the scripts' side from them.

mod messages;
pub mod methods;
#[cfg(test)]
mod typescript;

use std::marker::PhantomData;

use serde::Serialize;

pub use self::messages::*;

pub const WORLD: &str = include_str!("../../page/dist/world.js");
pub const PROBE: &str = include_str!("../../page/dist/probe.js");
pub const WEBMCP: &str = include_str!("../../page/dist/webmcp.js");
pub const SURVEY: &str = include_str!("../../page/dist/survey.js");
pub const SOCKET_FILTER: &str = include_str!("../../page/dist/sockets.js");
pub const NO_SERVICE_WORKERS: &str = include_str!("../../page/no-service-workers.js");
/// Wraps an agent's script that may only read.
pub const READING_WRAPPER: &str = include_str!("../../page/evaluate.js");
/// Stands in for the harmless built-ins that such a script would be stopped at.
pub const READS: &str = include_str!("../../page/reads.js");
/// Wraps an agent's script that may act.
pub const ACTING_WRAPPER: &str = include_str!("../../page/script.js");

/// The function through which our script sends a [`ScriptEvent`].
pub const BINDING: &str = "surefootTell";
/// The probe makes each request that an action caused through a function with this name and the call's number.
pub const CAUSED_BY_ACTION: &str = "surefootCaused";
/// Our own script makes its requests through a function with this name.
pub const OWN_REQUEST: &str = "surefootOwn";

/// A script that joins our isolated world when a call first needs it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bundle {
    Extras,
    Inspect,
    Axe,
}

impl Bundle {
    pub fn source(self) -> &'static str {
        match self {
            Self::Extras => include_str!("../../page/dist/extras.js"),
            Self::Inspect => include_str!("../../page/dist/inspect.js"),
            Self::Axe => include_str!("../../page/dist/axe.js"),
        }
    }
}

/// A function for the page's own world, where frameworks keep their notes. It gives the [`ComponentHint`]s of `this` as JSON.
pub fn components_function() -> String {
    format!(
        "function () {{ {}; return JSON.stringify(components.of(this)) }}",
        include_str!("../../page/dist/components.js")
    )
}

/// A call of a method in our isolated world, which gives an `R`.
pub struct Call<R> {
    pub method: String,
    /// In JSON, with commas between them.
    pub arguments: String,
    /// What the document needs for the method, beside the script that every document has.
    pub bundles: &'static [Bundle],
    result: PhantomData<fn() -> R>,
}

/// A call whose first argument is a DOM node, which only the protocol can pass.
pub struct NodeCall<R>(pub Call<R>);

/// A call of a method of the survey's bundle, which is sent along with it.
pub struct SurveyCall<R>(pub Call<R>);

/// The result of a method that gives elements. They stay in the page, and the protocol gives an id for them.
pub enum ElementHandle {}

impl<R> Call<R> {
    fn new(name: &str, arguments: &[String]) -> Self {
        Self { method: camel_case(name), arguments: arguments.join(","), bundles: &[], result: PhantomData }
    }

    fn in_extras(self) -> Self {
        Self { bundles: &[Bundle::Extras], ..self }
    }

    fn in_inspect(self) -> Self {
        Self { bundles: &[Bundle::Inspect], ..self }
    }

    fn with_axe(self) -> Self {
        Self { bundles: &[Bundle::Inspect, Bundle::Axe], ..self }
    }
}

fn to_json(argument: &impl Serialize) -> String {
    serde_json::to_string(argument).unwrap_or_else(|_| "null".into())
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let mut joined = words.next().unwrap_or_default().to_owned();
    for word in words {
        let mut letters = word.chars();
        joined.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        joined.push_str(letters.as_str());
    }
    joined
}
