//! browser_inspect.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_browser::{
    Component, ElementFacts, Inspection, NameSource, Obstacle, Origin, Place, Rectangle, StyleNote, Styled,
};
use surefoot_core::error::ToolError;
use surefoot_core::settings::Settings;
use surefoot_core::tool::{Definition, StepValue, Tool, ToolKind};

use super::common::output_file;
use super::common::subjects::Naming;
use crate::action::broker::ReadHandler;
use crate::action::call::Call;
use crate::result::ToolResult;
use crate::services::{cookie_values, page_errors, targets};
use crate::state::tab::Tab;

const MAX_DECLARATIONS_OF_RULE: usize = 30;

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

#[async_trait]
impl ReadHandler for Inspect {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        let target = targets::resolve_even_if_hidden(tab, &self.target).await?;
        let inspection = Box::pin(tab.page.inspector.inspect(target, &tab.page.source_maps))
            .await
            .map_err(|error| tab.explain(&error))?;
        let Inspection { facts, origin, obstacles } = inspection;
        let encoder = cookie_values::encoder_if_possible(tab).await;
        let naming = Naming { encoder: &encoder, document: target.document };
        let wording = Wording { naming, page_url: tab.page.status().url, settings: call.settings, facts: &facts };

        let mut result = ToolResult::saying(call.tool(), naming.subject(&facts.subject));
        let mut lines = vec![wording.name(), wording.area()];
        lines.extend(wording.components(&origin.components).map(|components| format!("- {components}")));
        lines.extend(obstacles.iter().flat_map(|(obstacle, origin)| wording.obstacle(obstacle, origin)));
        lines.push(match origin.declarations.is_empty() {
            true => "No rule of the page's applies to it.".into(),
            false => "Its rules, the strongest first. A declaration with no note wins:".into(),
        });
        lines.extend(wording.rules(&origin.declarations, true));
        output_file::list_within(call.budget, &mut result, lines.into_iter(), "they are weaker or inherited");
        Ok(result)
    }
}

struct Wording<'a> {
    naming: Naming<'a>,
    page_url: String,
    settings: &'a Settings,
    facts: &'a ElementFacts,
}

impl Wording<'_> {
    fn name(&self) -> String {
        let ElementFacts { role, name, name_source, .. } = self.facts;
        let role = self.naming.code(role, 40);
        let source = match name_source {
            NameSource::None => return format!("- role {role}, with no accessible name"),
            NameSource::Content => "its content".into(),
            NameSource::Attribute(attribute) => format!("its {attribute}"),
            NameSource::Element(subject) => self.naming.subject(subject),
        };
        format!("- role {role}, named {} by {source}", self.naming.encoder.quote(name))
    }

    fn area(&self) -> String {
        let Some(Rectangle { x, y, width, height }) = self.facts.area else { return "- it has no box".into() };
        let [x, y, width, height] = [x, y, width, height].map(|length| (length * 10.0).round() / 10.0);
        let layout = self.facts.layout.iter().map(|(name, value)| format!("; {name}: {}", self.naming.code(value, 60)));
        format!("- box {width}x{height} at {x},{y}{}", layout.collect::<String>())
    }

    fn components(&self, components: &[Component]) -> Option<String> {
        let component = |Component { name, place }: &Component| match (name.is_empty(), place) {
            (true, Some(place)) => self.place(place),
            (false, Some(place)) => format!("{} ({})", self.naming.code(name, 60), self.place(place)),
            (_, None) => self.naming.code(name, 60),
        };
        let all: Vec<String> = components.iter().map(component).collect();
        (!all.is_empty()).then(|| format!("written in {}", all.join(", used in ")))
    }

    fn obstacle(&self, Obstacle { cause, by }: &Obstacle, origin: &Origin) -> Vec<String> {
        let is_own = by.element == self.facts.subject.element;
        let who = if is_own { "it".into() } else { self.naming.subject(by) };
        let source = self.components(&origin.components[..origin.components.len().min(1)]).filter(|_| !is_own);
        let head = format!("- {who} {cause}{}", source.map(|source| format!("; that is {source}")).unwrap_or_default());
        [head]
            .into_iter()
            .chain(self.rules(&origin.declarations, false).iter().map(|rule| format!("  {rule}")))
            .collect()
    }

    /// A line for each rule. `is_own` says that they are the inspected element's.
    fn rules(&self, declarations: &[Styled], is_own: bool) -> Vec<String> {
        let line = |rule: &[Styled]| {
            let first = &rule[0];
            let shown = rule.iter().take(MAX_DECLARATIONS_OF_RULE);
            let mut body: Vec<String> = shown.map(|styled| self.declaration(styled, first, is_own)).collect();
            body.extend((rule.len() > body.len()).then(|| format!("and {} more", rule.len() - body.len())));
            format!(
                "- {}{} {{ {} }}{}",
                if first.is_inherited { "inherited from " } else { "" },
                first.selector.as_ref().map_or("a style attribute".into(), |selector| self.naming.code(selector, 160)),
                body.join("; "),
                first.place.as_ref().map(|place| format!(" {}", self.place(place))).unwrap_or_default()
            )
        };
        declarations.chunk_by(|one, other| one.rule == other.rule).map(line).collect()
    }

    /// The rule's place is that of its `first` declaration.
    fn declaration(&self, styled: &Styled, first: &Styled, is_own: bool) -> String {
        let idle = self.facts.idle_properties.iter().find(|(name, _)| is_own && *name == styled.name);
        let note = match &styled.note {
            Some(StyleNote::Overridden) => Some("overridden".into()),
            Some(StyleNote::Invalid) => Some("invalid".into()),
            Some(StyleNote::Undefined(name)) => Some(format!("{} is not set", self.naming.code(name, 60))),
            None => idle.map(|(_, reason)| format!("no effect with {reason}")),
        };
        let place = styled.place.as_ref().filter(|place| Some(*place) != first.place.as_ref());
        let place = place.and_then(|place| match first.place.as_ref().is_some_and(|first| first.file == place.file) {
            true => (place.line > 0).then(|| format!("line {}", place.line)),
            false => Some(self.place(place)),
        });
        let notes = note.into_iter().chain(place).collect::<Vec<String>>().join(", ");
        let importance = if styled.is_important { " !important" } else { "" };
        let text = self.naming.code(&format!("{}: {}", styled.name, styled.value), 120);
        if notes.is_empty() { format!("{text}{importance}") } else { format!("{text}{importance} ({notes})") }
    }

    fn place(&self, place: &Place) -> String {
        self.naming.code(&page_errors::place_name(place, &self.page_url, self.settings), 200)
    }
}
