//! The `CSS` domain: the rules that match an element, and the sheets that they are in.

use serde::Deserialize;

use super::Event;
use super::command::Done;
use super::event::Params;
use crate::model::cascade::{Declaration, Position, Rule};

commands! {
    /// It needs the `DOM` domain, and announces every sheet before it answers.
    Enable = "CSS.enable" {} -> Done;
    Disable = "CSS.disable" {} -> Done;
    GetMatchedStyles = "CSS.getMatchedStylesForNode" { node_id: u64 } -> Matched;
    GetComputedStyle = "CSS.getComputedStyleForNode" { node_id: u64 } -> Computed;
    GetSheetText = "CSS.getStyleSheetText" { style_sheet_id: String } -> SheetText;
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Sheet {
    pub style_sheet_id: String,
    #[serde(rename = "sourceURL")]
    pub url: String,
    #[serde(rename = "sourceMapURL")]
    pub map_url: String,
    pub owner_node: Option<u64>,
    /// A script made or changed it, so its lines are those of no file.
    pub is_mutable: bool,
    /// Where a `style` element's text starts in its document.
    pub start_line: f64,
}

#[derive(Deserialize)]
pub struct SheetText {
    pub text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Computed {
    computed_style: Vec<Property>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Matched {
    inline_style: Option<Style>,
    /// The weakest first.
    #[serde(rename = "matchedCSSRules")]
    matches: Vec<Match>,
    /// Of each element around it, the nearest first.
    inherited: Vec<Matched>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Match {
    rule: CssRule,
    matching_selectors: Vec<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CssRule {
    style_sheet_id: Option<String>,
    selector_list: Selectors,
    nesting_selectors: Vec<String>,
    origin: String,
    style: Style,
    media: Vec<Text>,
    container_queries: Vec<Text>,
    layers: Vec<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Selectors {
    selectors: Vec<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Text {
    text: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Style {
    css_properties: Vec<Property>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Property {
    name: String,
    value: String,
    important: bool,
    /// It is in a comment.
    disabled: bool,
    parsed_ok: Option<bool>,
    range: Option<Range>,
    longhand_properties: Vec<Property>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Range {
    start_line: u32,
    start_column: u32,
}

impl Computed {
    pub fn into_values(self) -> impl Iterator<Item = (String, String)> {
        self.computed_style.into_iter().map(|property| (property.name, property.value))
    }
}

impl Matched {
    /// The element's own rules and then those of each element around it, each time the strongest first.
    pub fn into_rules(mut self) -> Vec<Rule> {
        let around = std::mem::take(&mut self.inherited);
        let of_element = |(depth, matched): (usize, Self)| {
            let attribute = matched.inline_style.map(|style| Rule { declarations: style.written(), ..Rule::default() });
            let rules = matched.matches.into_iter().rev().map(Match::into_rule);
            attribute.into_iter().chain(rules).map(move |rule| Rule { depth, ..rule })
        };
        std::iter::once(self).chain(around).enumerate().flat_map(of_element).collect()
    }
}

impl Match {
    fn into_rule(self) -> Rule {
        let CssRule {
            style_sheet_id,
            selector_list,
            nesting_selectors,
            origin,
            style,
            media,
            container_queries,
            layers,
        } = self.rule;
        let own = self.matching_selectors.last().and_then(|index| selector_list.selectors.get(*index));
        let at = |name: &str, queries: Vec<Text>| -> Vec<String> {
            queries.into_iter().map(|query| format!("@{name} {}", query.text)).collect()
        };
        let mut parts = [at("media", media), at("container", container_queries)].concat();
        parts.extend(nesting_selectors.into_iter().rev().chain(own.map(|selector| selector.text.clone())));
        Rule {
            selector: Some(parts.join(" ")),
            sheet: style_sheet_id,
            is_browsers: origin == "user-agent",
            layers: layers.into_iter().map(|layer| layer.text).collect(),
            depth: 0,
            declarations: style.written(),
        }
    }
}

impl Style {
    /// After the declarations of the text, the browser lists what it made of them. A rule with no text has only those.
    fn written(self) -> Vec<Declaration> {
        let has_text = self.css_properties.iter().any(|property| property.range.is_some());
        let is_written = |property: &Property| !property.disabled && property.range.is_some() == has_text;
        let declaration = |property: Property| Declaration {
            value: property.value.trim_end_matches("!important").trim().to_owned(),
            name: property.name,
            is_important: property.important,
            is_valid: property.parsed_ok != Some(false),
            longhands: property.longhand_properties.into_iter().map(|longhand| longhand.name).collect(),
            position: property.range.map(|range| Position { line: range.start_line, column: range.start_column }),
        };
        self.css_properties.into_iter().filter(is_written).map(declaration).collect()
    }
}

pub(super) fn sheet_added(params: Params) -> Option<Event> {
    #[derive(Deserialize)]
    struct Added {
        header: Sheet,
    }
    params.decode().map(|Added { header }| Event::SheetAdded(header))
}
