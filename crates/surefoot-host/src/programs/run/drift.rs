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
        let has_others = !details.is_empty() || !error.details.is_empty();
        if has_others && is_choice_by_input(run, target.unwrap_or_default()) {
            return ToolError { code: Code::NoOption, ..error }.with_details(details);
        }
        let errors = form_errors(&snapshot.nodes, &tab.encoder()).join("; ");
        details.extend(
            (!errors.is_empty()).then(|| format!("The site may have turned down an earlier step's input: {errors}.")),
        );
    }
    run.repairs.lock().last_drift =
        Some(Drift { step: step.clone(), request, step_digest: step_digest.to_owned(), lost });
    ToolError { code: Code::Drift, ..error }.with_details(details)
}

/// If such a box is missing among others, the input is wrong and the page has not changed.
fn is_choice_by_input(run: &Run, target: &str) -> bool {
    let Ok(Target::Query(Locator::Role { role, name })) = Target::parse(target) else { return false };
    matches!(role.as_str(), "checkbox" | "radio" | "option") && run.input.values().any(|value| *value == name)
}

/// The fields that the page marks as invalid, with its alerts. None if it marks no field.
pub async fn invalid_fields(tab: &Tab) -> Vec<String> {
    let nodes = tab.page.snapshots.take().await.map(|snapshot| snapshot.nodes).unwrap_or_default();
    if nodes.iter().flat_map(Node::walk).any(is_invalid) { form_errors(&nodes, &tab.encoder()) } else { Vec::new() }
}

fn is_invalid(node: &Node) -> bool {
    node.states.iter().any(|state| state.starts_with("invalid"))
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
fn form_errors(page: &[Node], encoder: &Encoder) -> Vec<String> {
    let describe = |node: &Node| {
        if is_invalid(node) {
            return Some(format!("{} is invalid", node.label(encoder)));
        }
        let parts = (node.role == "alert").then(|| node.walk())?;
        let words: Vec<&str> = parts.map(|part| part.text.as_str()).filter(|text| !text.is_empty()).collect();
        let text = encoder.quote(&clip(&encoder.redact(&words.join(" ")), MAX_ALERT_BYTES));
        (!words.is_empty()).then(|| format!("an alert says {text}"))
    };
    page.iter().flat_map(Node::walk).filter_map(describe).take(MAX_FORM_ERRORS).collect()
}
