//! What a page shows that may explain why a step's control is not there.

use surefoot_core::encode::{Encoder, clip};
use surefoot_core::target::{Locator, Target};
use surefoot_core::view::Node;

const MAX_OTHERS: usize = 12;
const MAX_COMPLAINTS: usize = 3;
const MAX_ALERT_BYTES: usize = 200;

/// A new name may have nothing of the old one, so the candidates that come near, in `listed`, are not enough.
pub fn others_of_role(page: &[Node], target: &str, listed: &[String], encoder: &Encoder) -> Vec<String> {
    let Ok(Target::Query(Locator::Role { role, .. })) = Target::parse(target) else { return Vec::new() };
    let main = page.iter().flat_map(Node::walk).filter(|node| matches!(node.role.as_str(), "main" | "dialog"));
    let mut lines: Vec<String> = Vec::new();
    for node in main.chain(page).flat_map(Node::walk).filter(|node| node.role == role && node.has_ref) {
        let line = format!("- {}", node.label(encoder));
        if lines.len() < MAX_OTHERS && listed.iter().chain(&lines).all(|listed| !listed.starts_with(&line)) {
            lines.push(line);
        }
    }
    lines
}

/// A site that turns a form down often answers 200, so the run notices only when the next page's control is missing.
pub fn complaints(page: &[Node], encoder: &Encoder) -> Option<String> {
    let complaint = |node: &Node| {
        if node.states.iter().any(|state| state.starts_with("invalid")) {
            return Some(format!("{} is invalid", node.label(encoder)));
        }
        let parts = (node.role == "alert").then(|| node.walk())?;
        let words: Vec<&str> = parts.map(|part| part.text.as_str()).filter(|text| !text.is_empty()).collect();
        let text = encoder.quote(&clip(&encoder.redact(&words.join(" ")), MAX_ALERT_BYTES));
        (!words.is_empty()).then(|| format!("an alert says {text}"))
    };
    let found: Vec<String> = page.iter().flat_map(Node::walk).filter_map(complaint).take(MAX_COMPLAINTS).collect();
    (!found.is_empty()).then(|| format!("The site may have turned down an earlier step's input: {}.", found.join("; ")))
}
