//! From what the agent wrote to the one element that it names.

use serde_json::{Map, Value};
use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::target::{Ref, Target};

use crate::explain;
use crate::tabs::Tab;

const MAX_CANDIDATES: usize = 6;

pub fn parse(text: &str) -> Result<Target, Fault> {
    Target::parse(text).map_err(|error| super::invalid(format!("{error}.")))
}

/// Whether a call has targets, and none of them is a ref.
pub fn has_only_queries(arguments: &Map<String, Value>) -> bool {
    let fields = arguments.get("fields").and_then(Value::as_array).into_iter().flatten().map(|field| &field["target"]);
    let named = ["target", "startTarget", "endTarget"].into_iter().filter_map(|name| arguments.get(name));
    let targets: Vec<&str> = named.chain(fields).filter_map(Value::as_str).collect();
    !targets.is_empty() && targets.iter().all(|text| matches!(Target::parse(text), Ok(Target::Query(_))))
}

pub async fn resolve(tab: &Tab, text: &str) -> Result<Ref, Fault> {
    let encoder = tab.encoder();
    let locator = match parse(text)? {
        Target::Ref(found) if tab.page.frames.has_had_document(found.document) => return Ok(found),
        Target::Ref(found) => {
            let message =
                format!("{found} is not from a page that {} has now. Use a ref of the present page.", tab.name());
            return Err(Fault::refused(Code::Stale, message));
        }
        Target::Query(locator) => locator,
    };
    let found = tab.page.locators.locate(&locator).await.map_err(|error| match error {
        surefoot_browser::Error::Threw(why) => {
            super::invalid(format!("the target cannot be used: {}.", encoder.quote(&why)))
        }
        error => explain::fault(&error, &encoder),
    })?;
    let shown = encoder.inline(&clip(text.trim(), 120));
    let (fault, candidates) = match (found.count, found.matches.first()) {
        (1, Some(only)) => return Ok(only.line.reference()),
        (0, _) if found.near.is_empty() => (
            Fault::refused(Code::NotFound, format!("nothing matches {shown}. browser_find searches the page.")),
            Vec::new(),
        ),
        (0, _) => (
            Fault::refused(Code::NotFound, format!("nothing matches {shown}. If you mean one of these, use its ref:")),
            found.near,
        ),
        (count, _) => (
            Fault::refused(
                Code::Ambiguous,
                format!("{count} elements match {shown}. Use the ref of the one you mean:"),
            ),
            found.matches,
        ),
    };
    Err(fault.with_details(
        candidates.iter().take(MAX_CANDIDATES).map(|candidate| explain::candidate_line(candidate, &encoder)),
    ))
}

pub async fn resolve_optional(tab: &Tab, text: Option<&str>) -> Result<Option<Ref>, Fault> {
    match text.filter(|text| !text.trim().is_empty()) {
        Some(text) => resolve(tab, text).await.map(Some),
        None => Ok(None),
    }
}
