//! From what the agent wrote to the one element that it names.

use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::target::{Ref, Target};

use crate::result::explain::{self, invalid};
use crate::state::tab::Tab;

const MAX_CANDIDATES: usize = 6;

pub fn parse(text: &str) -> Result<Target, Fault> {
    Target::parse(text).map_err(|error| invalid(format!("{error}.")))
}

pub async fn resolve(tab: &Tab, text: &str) -> Result<Ref, Fault> {
    let encoder = tab.encoder();
    let locator = match parse(text)? {
        Target::Ref(found) if tab.page.has_had_document(found.document) => return Ok(found),
        Target::Ref(found) => {
            let message =
                format!("{found} is not from a page that {} has now. Use a ref of the present page.", tab.name());
            return Err(Fault::refused(Code::Stale, message));
        }
        Target::Query(locator) => locator,
    };
    let found = tab.page.locate(&locator).await.map_err(|error| match error {
        surefoot_browser::Error::Threw(why) => invalid(format!("the target cannot be used: {}.", encoder.quote(&why))),
        error => explain::browser_error(&error, &encoder),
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
