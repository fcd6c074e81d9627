//! Which of the declarations that match an element win. The browser gives the rules in order, and leaves the rest to us.

use std::collections::{HashMap, HashSet};

/// Names, and the starts of names, of the properties that an element takes from the one around it.
const INHERITED: &str = "-- -webkit-text-fill-color accent-color border-collapse border-spacing caret-color color cursor \
    direction fill font hyphens letter-spacing line-height list-style overflow-wrap pointer-events stroke text-align \
    text-indent text-shadow text-transform text-wrap visibility white-space word-break word-spacing writing-mode";
/// For text that runs from left to right, in rows.
const LOGICAL: [(&str, &str); 6] = [
    ("inline-start", "left"),
    ("inline-end", "right"),
    ("block-start", "top"),
    ("block-end", "bottom"),
    ("inline-size", "width"),
    ("block-size", "height"),
];

#[derive(Debug, Clone, Default)]
pub struct Rule {
    /// With the queries and the rules around it. `None` for a `style` attribute.
    pub selector: Option<String>,
    pub sheet: Option<String>,
    pub is_browsers: bool,
    pub layers: Vec<String>,
    /// 0 for a rule of the element itself, 1 for one of its parent, and so on.
    pub depth: usize,
    pub declarations: Vec<Declaration>,
}

#[derive(Debug, Clone, Default)]
pub struct Declaration {
    pub name: String,
    pub value: String,
    pub is_important: bool,
    pub is_valid: bool,
    /// Empty unless it is a shorthand.
    pub longhands: Vec<String>,
    pub position: Option<Position>,
}

/// Within a sheet. Both count from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// For at least one of the properties that it sets.
    Wins,
    Overridden,
    Invalid,
}

impl Declaration {
    /// The properties that it sets, by their physical names.
    pub fn properties(&self) -> Vec<String> {
        let names = if self.longhands.is_empty() { std::slice::from_ref(&self.name) } else { &self.longhands };
        let physical = |name: &String| match name.starts_with("--") {
            true => name.clone(),
            false => LOGICAL
                .iter()
                .fold(name.to_lowercase(), |name, (logical, side)| name.replace(logical, side))
                .trim_start_matches("inset-")
                .to_owned(),
        };
        names.iter().map(physical).collect()
    }

    /// The custom properties that its value reads, each with whether it has a fallback there.
    pub fn variables(&self) -> impl Iterator<Item = (&str, bool)> {
        self.value.split("var(").skip(1).filter_map(|rest| {
            let end = rest.find([',', ')'])?;
            Some((rest[..end].trim(), rest[end..].starts_with(',')))
        })
    }
}

/// The declarations that bear on the element, by the index of their rule and their own, in the order of `rules`.
///
/// `rules` has the strongest first. Left out are the browser's own declarations, those of other elements that lose or are
/// not inherited, and the custom properties that nothing reads.
pub fn resolve(rules: &[Rule]) -> Vec<(usize, usize, Standing)> {
    let mut winners: HashMap<String, (usize, usize)> = HashMap::new();
    for (rule, index) in by_strength(rules) {
        let properties = rules[rule].declarations[index].properties();
        for property in properties.into_iter().filter(|name| rules[rule].depth == 0 || is_inherited(name)) {
            winners.entry(property).or_insert((rule, index));
        }
    }
    let mut pending: Vec<(usize, usize)> =
        winners.iter().filter(|(name, _)| !name.starts_with("--")).map(|(_, winner)| *winner).collect();
    let mut winning = HashSet::new();
    while let Some((rule, index)) = pending.pop() {
        if winning.insert((rule, index)) {
            pending.extend(rules[rule].declarations[index].variables().filter_map(|(name, _)| winners.get(name)));
        }
    }

    let standing = |(rule, index): (usize, usize)| {
        let declaration = &rules[rule].declarations[index];
        let standing = match winning.contains(&(rule, index)) {
            true => Standing::Wins,
            // A name with a prefix is meant for another browser.
            false if rules[rule].depth > 0 || declaration.name.starts_with('-') => return None,
            false if declaration.is_valid => Standing::Overridden,
            false => Standing::Invalid,
        };
        (!rules[rule].is_browsers).then_some((rule, index, standing))
    };
    indices(rules).filter_map(standing).collect()
}

fn indices(rules: &[Rule]) -> impl Iterator<Item = (usize, usize)> {
    rules.iter().enumerate().flat_map(|(rule, own)| (0..own.declarations.len()).map(move |index| (rule, index)))
}

/// The valid declarations, the strongest first.
fn by_strength(rules: &[Rule]) -> Vec<(usize, usize)> {
    let layer_of =
        |rule: &Rule| rules.iter().position(|other| other.depth == rule.depth && other.layers == rule.layers);
    let mut all: Vec<_> = indices(rules).filter(|(rule, index)| rules[*rule].declarations[*index].is_valid).collect();
    all.sort_by_cached_key(|&(at, index)| {
        let rule = &rules[at];
        // Among important declarations, the order of origins and of layers is reversed.
        let importance = rule.declarations[index].is_important.then(|| {
            let layer = if rule.layers.is_empty() { None } else { layer_of(rule) };
            (rule.is_browsers, rule.selector.is_none(), layer)
        });
        (rule.depth, std::cmp::Reverse(importance), at, std::cmp::Reverse(index))
    });
    all
}

fn is_inherited(property: &str) -> bool {
    INHERITED.split_whitespace().any(|start| property.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `KIND name: value; name: value`, where the kind is `attribute`, `own`, `browser`, `parent` or a layer's name.
    fn rule(text: &str) -> Rule {
        let (kind, body) = text.split_once(' ').unwrap();
        let declaration = |text: &str| {
            let (name, value) = text.split_once(": ").unwrap();
            let sides = ["top", "right", "bottom", "left"].iter().filter(|_| name == "margin");
            Declaration {
                name: name.into(),
                value: value.trim_end_matches('!').into(),
                is_important: value.ends_with('!'),
                is_valid: value != "bad",
                longhands: sides.map(|side| format!("margin-{side}")).collect(),
                position: None,
            }
        };
        Rule {
            selector: (kind != "attribute").then(|| kind.into()),
            is_browsers: kind == "browser",
            layers: kind.starts_with('@').then(|| kind.to_owned()).into_iter().collect(),
            depth: usize::from(kind == "parent"),
            declarations: body.split("; ").map(declaration).collect(),
            sheet: None,
        }
    }

    #[test]
    fn the_strongest_declaration_of_each_property_wins() {
        for (rules, wanted) in [
            (&["own color: a", "own color: b; top: c"][..], "a Wins, b Overridden, c Wins"),
            (&["own color: a; color: b; color: bad"], "a Overridden, b Wins, bad Invalid"),
            (&["attribute color: a", "own color: b!"], "a Overridden, b Wins"),
            (&["attribute color: a!", "@x color: b!"], "a Wins, b Overridden"),
            (&["own color: a!", "@late color: b!", "@early color: c!"], "a Overridden, b Overridden, c Wins"),
            (&["own margin-top: a", "own margin: b", "own margin-left: c"], "a Wins, b Wins, c Overridden"),
            (
                &["own inline-size: a; inset-block-start: b", "own width: c; top: d"],
                "a Wins, b Wins, c Overridden, d Overridden",
            ),
            (&["browser color: a", "parent color: b; font-size: c; width: d"], "c Wins"),
            (
                &["own color: var(--a)", "parent --a: var(--b, x); --b: red; --c: blue"],
                "var(--a) Wins, var(--b, x) Wins, red Wins",
            ),
            (&["own -moz-appearance: bad; --a: var(--a); top: var(--a)"], "var(--a) Wins, var(--a) Wins"),
        ] {
            let parsed: Vec<Rule> = rules.iter().copied().map(rule).collect();
            let said = |(rule, index, standing): (usize, usize, Standing)| {
                format!("{} {standing:?}", parsed[rule].declarations[index].value)
            };
            assert_eq!(resolve(&parsed).into_iter().map(said).collect::<Vec<_>>().join(", "), wanted, "{rules:?}");
        }
    }
}
