//! Drift: a step's control is renamed, gone, or no longer the only one.

use std::collections::HashSet;

use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::snapshot::Node;
use surefoot_core::target::{Locator, Ref, Target};
use surefoot_core::tool::{ToolCall, paths};

use super::{Run, Step};
use crate::services::targets;
use crate::state::tab::Tab;

const MAX_OTHERS: usize = 12;
const MAX_FORM_ERRORS: usize = 3;
const MAX_ALERT_BYTES: usize = 200;

/// The step at which a run stopped.
#[derive(Clone)]
pub struct Drift {
    pub step: Step,
    pub request: ToolCall,
    /// The digest that the step's result is stored under.
    pub step_digest: String,
    /// Points at the target that named nothing, or more than one thing.
    pub lost: Option<String>,
}

/// Notes whether a step failed for want of its control, and then calls the error drift.
pub async fn notice(run: &Run, step: &Step, step_digest: &str, error: ToolError) -> ToolError {
    let is_missing = matches!(error.code, Code::NotFound | Code::Ambiguous) && !run.has_uncertain_commit();
    let Some((request, tab)) = step.request.clone().zip(run.tabs.current()).filter(|_| is_missing) else {
        return error;
    };
    let lost = lost_target(&tab, &request).await;
    if lost.is_none() && !request.behavior.names_page_tool {
        return error;
    }
    let (lost, target) = lost.unzip();
    let mut details = Vec::new();
    // The snapshot also makes the page's refs follow its changes again, which an agent who carries on needs.
    if let Ok(snapshot) = tab.page.snapshots.take().await
        && error.code == Code::NotFound
    {
        details = others_of_role(&tab, &snapshot.nodes, target.unwrap_or_default()).await;
        details.extend(form_errors(&snapshot.nodes, &tab.encoder()));
    }
    run.repairs.lock().last_drift =
        Some(Drift { step: step.clone(), request, step_digest: step_digest.to_owned(), lost });
    ToolError { code: Code::Drift, ..error }.with_details(details)
}

/// The pointer to the first target that names no one element, and that target.
pub async fn lost_target<'a>(tab: &Tab, request: &'a ToolCall) -> Option<(String, &'a str)> {
    for (pointer, target) in paths::find(request.definition.targets, &request.arguments) {
        let target = target.as_str()?;
        if targets::resolve(tab, target).await.is_err() {
            return Some((pointer, target));
        }
    }
    None
}

/// The other controls with the target's role, since a renamed one may not resemble the near matches that the error lists.
async fn others_of_role(tab: &Tab, page: &[Node], target: &str) -> Vec<String> {
    let Ok(Target::Query(locator)) = Target::parse(target) else { return Vec::new() };
    let Locator::Role { role, .. } = &locator else { return Vec::new() };
    let near = tab.page.locators.locate(&locator).await.map(|found| found.near).unwrap_or_default();
    let mut listed: HashSet<Ref> =
        near.iter().take(targets::MAX_CANDIDATES).map(|near| near.line.reference()).collect();
    let main = page.iter().flat_map(Node::walk).filter(|node| matches!(node.role.as_str(), "main" | "dialog"));
    let encoder = tab.encoder();
    main.chain(page)
        .flat_map(Node::walk)
        .filter(|node| node.role == *role && node.has_ref && listed.insert(node.reference()))
        .take(MAX_OTHERS)
        .map(|node| format!("- {}", node.label(&encoder)))
        .collect()
}

/// A site that turns a form down often answers 200, so the run notices only when the next page's control is missing.
fn form_errors(page: &[Node], encoder: &Encoder) -> Option<String> {
    let describe = |node: &Node| {
        if node.states.iter().any(|state| state.starts_with("invalid")) {
            return Some(format!("{} is invalid", node.label(encoder)));
        }
        let parts = (node.role == "alert").then(|| node.walk())?;
        let words: Vec<&str> = parts.map(|part| part.text.as_str()).filter(|text| !text.is_empty()).collect();
        let text = encoder.quote(&clip(&encoder.redact(&words.join(" ")), MAX_ALERT_BYTES));
        (!words.is_empty()).then(|| format!("an alert says {text}"))
    };
    let found: Vec<String> = page.iter().flat_map(Node::walk).filter_map(describe).take(MAX_FORM_ERRORS).collect();
    (!found.is_empty()).then(|| format!("The site may have turned down an earlier step's input: {}.", found.join("; ")))
}
