//! From what the agent wrote to the one element that it names.

use surefoot_browser::HiddenMatch;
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
    find(tab, text, false).await
}

/// An element that is shown still comes before one that is not.
pub async fn resolve_even_if_hidden(tab: &Tab, text: &str) -> Result<Ref, ToolError> {
    find(tab, text, true).await
}

async fn find(tab: &Tab, text: &str, takes_hidden: bool) -> Result<Ref, ToolError> {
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
        (0, _) => {
            let hidden = tab.page.locators.locate_hidden(&locator).await.unwrap_or_default();
            let message = match hidden.as_slice() {
                [only] if takes_hidden => return Ok(only.line.reference()),
                [] if found.near.is_empty() => format!("nothing matches {shown}. browser_find searches the page."),
                [] => format!("nothing matches {shown}."),
                [HiddenMatch { line, why }] => {
                    format!("{} is in the page but hidden, {}", line.label(&encoder), explain::concealed(why, &encoder))
                }
                [HiddenMatch { line, why }, ..] => format!(
                    "all that match {shown} are hidden, the first being {}, {}",
                    line.label(&encoder),
                    explain::concealed(why, &encoder)
                ),
            };
            // Beside a hidden match, only a name that is part of its name or has it all may have been meant.
            let mut near = found.near;
            if let Some(name) = hidden.first().map(|first| first.line.name.to_lowercase()) {
                let is_alike = |other: String| !other.is_empty() && (other.contains(&name) || name.contains(&other));
                near.retain(|candidate| is_alike(candidate.line.name.to_lowercase()));
            }
            let offer = (!near.is_empty()).then(|| "If you mean one of these, use its ref:".to_owned());
            (ToolError::refused(Code::NotFound, message).with_details(offer), near)
        }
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
