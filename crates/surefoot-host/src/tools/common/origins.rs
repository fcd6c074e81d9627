//! Says where an element and its style were written.

use surefoot_browser::{Component, Origin, Place, StyleNote, Styled};
use surefoot_core::settings::Settings;

use super::subjects::Naming;
use crate::services::page_errors::{self, MAX_CODE_BYTES};

const MAX_DECLARATIONS_OF_RULE: usize = 30;

#[derive(Clone, Copy)]
pub struct OriginWording<'a> {
    pub naming: Naming<'a>,
    pub page_url: &'a str,
    pub settings: &'a Settings,
}

impl OriginWording<'_> {
    /// Such as `written in Cart (src/Cart.jsx:8), used in App (src/App.jsx:3) | <button className="buy">`.
    pub fn components(self, components: &[Component]) -> Option<String> {
        let component = |Component { name, place }: &Component| match (name.is_empty(), place) {
            (true, Some(place)) => self.place(place),
            (false, Some(place)) => format!("{} ({})", self.naming.code(name, 60), self.place(place)),
            (_, None) => self.naming.code(name, 60),
        };
        let code = components.first()?.place.as_ref().and_then(|place| place.code.as_ref());
        let code = code.map(|code| format!(" | {}", self.naming.code(code, MAX_CODE_BYTES))).unwrap_or_default();
        let all: Vec<String> = components.iter().map(component).collect();
        Some(format!("written in {}{code}", all.join(", used in ")))
    }

    /// Only the one that wrote the element.
    pub fn own_component(self, origin: &Origin) -> Option<String> {
        self.components(origin.components.get(..1)?)
    }

    /// A line for each rule. `idle` has each property that can have no effect, with the reason.
    pub fn rules(self, declarations: &[Styled], idle: &[(String, String)]) -> Vec<String> {
        let line = |rule: &[Styled]| {
            let first = &rule[0];
            let shown = rule.iter().take(MAX_DECLARATIONS_OF_RULE);
            let mut body: Vec<String> = shown.map(|styled| self.declaration(styled, first, idle)).collect();
            body.extend((rule.len() > body.len()).then(|| format!("and {} more", rule.len() - body.len())));
            format!(
                "{}{} {{ {} }}{}",
                if first.is_inherited { "inherited from " } else { "" },
                first.selector.as_ref().map_or("a style attribute".into(), |selector| self.naming.code(selector, 160)),
                body.join("; "),
                first.place.as_ref().map(|place| format!(" {}", self.place(place))).unwrap_or_default()
            )
        };
        declarations.chunk_by(|one, other| one.rule == other.rule).map(line).collect()
    }

    /// The rule's place is that of its `first` declaration.
    fn declaration(self, styled: &Styled, first: &Styled, idle: &[(String, String)]) -> String {
        let idle = idle.iter().find(|(name, _)| *name == styled.name);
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

    fn place(self, place: &Place) -> String {
        self.naming.code(&page_errors::place_name(place, self.page_url, self.settings), 200)
    }
}
