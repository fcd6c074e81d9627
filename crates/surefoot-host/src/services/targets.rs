//! From what the agent wrote to the one element that it names.

use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::target::{Ref, Target};

use crate::result::explain::{self, invalid};
use crate::state::tab::Tab;

pub const MAX_CANDIDATES: usize = 6;

pub fn parse(text: &str) -> Result<Target, ToolError> {
    Target::parse(text).map_err(|error| invalid(format!("{error}.")))
}

pub fn is_ref(text: &str) -> bool {
    matches!(Target::parse(text), Ok(Target::Ref(_)))
}

pub async fn resolve(tab: &Tab, text: &str) -> Result<Ref, ToolError> {
    let encoder = tab.encoder();
    let locator = match parse(text)? {
        Target::Ref(found) if tab.page.frames.has_had_document(found.document) => return Ok(found),
        Target::Ref(found) => {
            let message =
                format!("{found} is not from a page that {} has now. Use a ref of the present page.", tab.name());
            return Err(ToolError::refused(Code::Stale, message));
        }
        Target::Query(locator) => locator,
    };
    let found = tab.page.locators.locate(&locator).await.map_err(|error| match error {
        surefoot_browser::Error::Threw(why) => invalid(format!("the target cannot be used: {}.", encoder.quote(&why))),
        error => explain::browser_error(&error, &encoder),
    })?;
    let shown = encoder.inline(&clip(text.trim(), 120));
    let (error, candidates) = match (found.count, found.matches.first()) {
        (1, Some(only)) => return Ok(only.line.reference()),
        (0, _) if found.near.is_empty() => (
            ToolError::refused(Code::NotFound, format!("nothing matches {shown}. browser_find searches the page.")),
            Vec::new(),
        ),
        (0, _) => (
            ToolError::refused(Code::NotFound, format!("nothing matches {shown}."))
                .with_details(["If you mean one of these, use its ref:".to_owned()]),
            found.near,
        ),
        (count, _) => (
            ToolError::refused(
                Code::Ambiguous,
                format!("{count} elements match {shown}. Use the ref of the one you mean:"),
            ),
            found.matches,
        ),
    };
    Err(error.with_details(
        candidates.iter().take(MAX_CANDIDATES).map(|candidate| explain::candidate_line(candidate, &encoder)),
    ))
}

pub async fn resolve_optional(tab: &Tab, text: Option<&str>) -> Result<Option<Ref>, ToolError> {
    match text.filter(|text| !text.trim().is_empty()) {
        Some(text) => resolve(tab, text).await.map(Some),
        None => Ok(None),
    }
}
