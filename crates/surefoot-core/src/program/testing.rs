//! A program as a test: where its application is, and what input it gets.

use serde_json::{Map, Value};
use url::Url;

use super::{Body, Program, Template, fields};
use crate::origin::Pattern;

impl Program {
    /// The origins that are not on this machine.
    pub fn remote_origins(&self) -> Vec<&str> {
        let is_local = |origin: &String| {
            Pattern::parse_all(std::slice::from_ref(origin))
                .is_ok_and(|patterns| patterns.iter().all(Pattern::is_local))
        };
        self.origins.iter().filter(|origin| !is_local(origin)).map(String::as_str).collect()
    }

    /// What is given, and for each other field that has no default, the first of its `examples`.
    pub fn test_input(&self, mut given: Map<String, Value>) -> Map<String, Value> {
        for (name, field) in fields(&self.input).filter(|(_, field)| field.get("default").is_none()) {
            if let Some(example) = field["examples"].get(0) {
                given.entry(name).or_insert_with(|| example.clone());
            }
        }
        given
    }

    /// The same program with `base_url` in the place of its first origin, also where a step's address spells that out.
    pub fn moved_to(&self, base_url: &str) -> Result<Self, String> {
        let whole = if base_url.contains("://") { base_url.to_owned() } else { format!("http://{base_url}") };
        let is_origin =
            |url: &Url| url.scheme().starts_with("http") && url.as_str() == url.origin().ascii_serialization() + "/";
        let url = Url::parse(&whole).ok().filter(is_origin);
        let new = url
            .ok_or("a base URL must be an origin with no path, such as http://localhost:3000")?
            .origin()
            .ascii_serialization();
        let old = self.first_origin();
        let mut moved = self.clone();
        match moved.origins.iter_mut().find(|origin| !origin.contains('*')) {
            Some(first) => first.clone_from(&new),
            None => moved.origins.insert(0, new.clone()),
        }
        let Body::Steps { steps, .. } = &mut moved.body else { return Ok(moved) };
        for step in steps {
            let Template::Map(arguments) = &mut step.arguments else { continue };
            let start = match arguments.iter_mut().find(|(name, _)| name == "url") {
                Some((_, Template::Fixed(Value::String(text)))) => Some(text),
                Some((_, Template::Interpolated { texts, .. })) => texts.first_mut(),
                _ => None,
            };
            if let Some(start) = start
                && let Some(path) = path_under(&old, start)
            {
                *start = format!("{new}{path}");
            }
        }
        Ok(moved)
    }
}

/// The rest of an address, if it starts with `origin`.
pub(super) fn path_under<'a>(origin: &str, address: &'a str) -> Option<&'a str> {
    address
        .strip_prefix(origin.trim_end_matches('/'))
        .filter(|rest| rest.is_empty() || rest.starts_with(['/', '?', '#']))
}
