//! The declarations that bear on an element, each with how it fares and where it was written.

use std::collections::HashMap;

use super::places::Places;
use crate::cdp::Session;
use crate::cdp::css::{GetComputedStyle, GetMatchedStyles};
use crate::cdp::dom::RequestNode;
use crate::model::cascade::{self, Declaration, Rule, Standing};
use crate::{Place, Result};

const MAX_DECLARATIONS: usize = 300;

pub struct Styled {
    /// Declarations of one rule have the same number.
    pub rule: usize,
    /// `None` for a `style` attribute.
    pub selector: Option<String>,
    pub is_inherited: bool,
    pub name: String,
    pub value: String,
    pub is_important: bool,
    pub note: Option<StyleNote>,
    pub place: Option<Place>,
}

/// What a declaration's text does not show.
#[derive(PartialEq, Eq)]
pub enum StyleNote {
    Overridden,
    Invalid,
    /// It reads this custom property, which is not set.
    Undefined(String),
}

pub(super) struct Cascade {
    rules: Vec<Rule>,
    computed: HashMap<String, String>,
}

pub(super) async fn read(session: &Session, object_id: String) -> Result<Cascade> {
    let node_id = session.call(RequestNode { object_id }).await?.node_id;
    let computed = session.call(GetComputedStyle { node_id });
    let rules = session.call(GetMatchedStyles { node_id }).await?.into_rules();
    Ok(Cascade { rules, computed: computed.await?.into_values().collect() })
}

impl Cascade {
    /// With `only`, those that win for these properties.
    pub async fn declarations(&self, only: Option<&[&str]>, places: &mut Places<'_>) -> Vec<Styled> {
        let mut all = Vec::new();
        for (number, index, standing) in cascade::resolve(&self.rules).into_iter().take(MAX_DECLARATIONS) {
            let rule = &self.rules[number];
            let declaration = &rule.declarations[index];
            let is_among = |names: &[&str]| declaration.properties().iter().any(|name| names.contains(&name.as_str()));
            if only.is_some_and(|names| standing != Standing::Wins || !is_among(names)) {
                continue;
            }
            all.push(Styled {
                rule: number,
                selector: rule.selector.clone(),
                is_inherited: rule.depth > 0,
                name: declaration.name.clone(),
                value: declaration.value.clone(),
                is_important: declaration.is_important,
                note: self.note(declaration, standing),
                place: places.of_declaration(rule, declaration).await,
            });
        }
        all
    }

    fn note(&self, declaration: &Declaration, standing: Standing) -> Option<StyleNote> {
        match standing {
            Standing::Overridden => Some(StyleNote::Overridden),
            Standing::Invalid => Some(StyleNote::Invalid),
            // What follows a fallback may be part of it, and then need not be set.
            Standing::Wins => declaration
                .variables()
                .take_while(|(_, has_fallback)| !has_fallback)
                .find(|(name, _)| !self.computed.contains_key(*name))
                .map(|(name, _)| StyleNote::Undefined(name.to_owned())),
        }
    }
}
