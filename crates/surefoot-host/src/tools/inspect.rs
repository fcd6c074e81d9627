//! browser_inspect.

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_browser::{ElementFacts, Inspection, NameSource, Obstacle, Origin, Rectangle};
use surefoot_core::error::ToolError;
use surefoot_core::tool::{Definition, StepValue, Tool, ToolKind};

use super::common::origins::OriginWording;
use super::common::output_file;
use super::common::subjects::Naming;
use crate::action::call::Call;
use crate::action::handlers::ReadHandler;
use crate::result::ToolResult;
use crate::services::{cookie_values, targets};
use crate::state::tab::Tab;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Inspect {
    /// The element. It may be hidden.
    pub target: String,
}

impl Tool for Inspect {
    const DEFINITION: Definition = Definition {
        command: Some("inspect"),
        positionals: &["target"],
        examples: &["inspect e12", "inspect 'button \"Buy\"'"],
        targets: &["target"],
        step_value: StepValue::ReplyText,
        ..Definition::new::<Self>(
            "browser_inspect",
            ToolKind::Read,
            "An element's box, CSS rules and component with file:line, and what hides or covers it.",
        )
    };
}

impl ReadHandler for Inspect {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        let target = targets::resolve_even_if_hidden(tab, &self.target).await?;
        let inspection = Box::pin(tab.page.inspector.inspect(target, &tab.page.source_maps))
            .await
            .map_err(|error| tab.explain(&error))?;
        let Inspection { facts, origin, obstacles } = inspection;
        let encoder = cookie_values::encoder_if_possible(tab).await;
        let naming = Naming { encoder: &encoder, document: target.document };
        let page_url = tab.page.status().url;
        let wording = OriginWording { naming, page_url: &page_url, settings: call.settings };

        let mut result = ToolResult::saying(call.tool(), naming.subject(&facts.subject));
        let mut lines = vec![name(&facts, naming), area(&facts, naming)];
        lines.extend(wording.components(&origin.components).map(|components| format!("- {components}")));
        lines.extend(obstacles.iter().flat_map(|obstacle| obstacle_lines(obstacle, &facts, wording)));
        lines.push(match origin.declarations.is_empty() {
            true => "No rule of the page's applies to it.".into(),
            false => "Its rules, the strongest first. A declaration with no note wins:".into(),
        });
        lines
            .extend(wording.rules(&origin.declarations, &facts.idle_properties).iter().map(|rule| format!("- {rule}")));
        output_file::list_within(call.budget, &mut result, lines.into_iter(), "they are weaker or inherited");
        Ok(result)
    }
}

fn name(ElementFacts { role, name, name_source, .. }: &ElementFacts, naming: Naming) -> String {
    let role = naming.code(role, 40);
    let source = match name_source {
        NameSource::None => return format!("- role {role}, with no accessible name"),
        NameSource::Content => "its content".into(),
        NameSource::Attribute(attribute) => format!("its {attribute}"),
        NameSource::Element(subject) => naming.subject(subject),
    };
    format!("- role {role}, named {} by {source}", naming.encoder.quote(name))
}

fn area(facts: &ElementFacts, naming: Naming) -> String {
    let Some(Rectangle { x, y, width, height }) = facts.area else { return "- it has no box".into() };
    let [x, y, width, height] = [x, y, width, height].map(|length| (length * 10.0).round() / 10.0);
    let layout = facts.layout.iter().map(|(name, value)| format!("; {name}: {}", naming.code(value, 60)));
    format!("- box {width}x{height} at {x},{y}{}", layout.collect::<String>())
}

fn obstacle_lines(
    (Obstacle { cause, by }, origin): &(Obstacle, Origin),
    facts: &ElementFacts,
    wording: OriginWording,
) -> Vec<String> {
    let is_own = by.element == facts.subject.element;
    let who = if is_own { "it".into() } else { wording.naming.subject(by) };
    let source = wording.own_component(origin).filter(|_| !is_own);
    let head = format!("- {who} {cause}{}", source.map(|source| format!("; that is {source}")).unwrap_or_default());
    [head]
        .into_iter()
        .chain(wording.rules(&origin.declarations, &[]).iter().map(|rule| format!("  - {rule}")))
        .collect()
}
