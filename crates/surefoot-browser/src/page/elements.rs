//! Questions about the element of one ref, which change nothing.

use std::sync::Arc;

use serde_json::Value;
use surefoot_core::snapshot::Node;
use surefoot_core::target::Ref;

use super::scripts::Scripts;
use crate::Result;
use crate::script::{Choice, Chosen, Control, ElementDescription, FieldState, Purpose, methods};

pub struct Elements {
    scripts: Arc<Scripts>,
}

impl Elements {
    pub(super) fn new(scripts: &Arc<Scripts>) -> Self {
        Self { scripts: Arc::clone(scripts) }
    }

    /// What a ref names, with no check that it can be used. A wrapper or label gives its field.
    pub async fn inspect(&self, target: Ref) -> Result<Control> {
        let mut control = self.scripts.ask_about(target, &methods::prepare(target.element, Purpose::Inspect)).await?;
        control.line.document = target.document;
        Ok(control)
    }

    pub async fn describe(&self, target: Ref) -> Result<ElementDescription> {
        self.scripts.ask_about(target, &methods::describe_element(target.element)).await
    }

    pub async fn attribute(&self, target: Ref, name: &str) -> Result<Option<String>> {
        self.scripts.ask_about(target, &methods::attribute(target.element, name)).await
    }

    /// A field's text, or whether a box is checked.
    pub async fn value(&self, target: Ref) -> Result<Value> {
        self.scripts.ask_about(target, &methods::value(target.element)).await
    }

    pub async fn field_state(&self, field: Ref) -> Result<FieldState> {
        self.scripts.ask_about(field, &methods::field_state(field.element)).await
    }

    /// The label and value of each field that is sent along with `target`, or with the focused element.
    pub async fn fields_around(&self, target: Option<Ref>) -> Result<Vec<(String, String)>> {
        let world = self.scripts.world_of_ref_or_top(target).await?;
        self.scripts.ask(&world, &methods::fields_around(target.map(|target| target.element))).await
    }

    /// The values of a select's chosen options.
    pub async fn option_values(&self, select: Ref) -> Result<Vec<String>> {
        self.scripts.ask_about(select, &methods::option_values(select.element)).await
    }

    /// In a list that the page draws itself.
    pub async fn find_option(&self, list: Ref, wanted: &str) -> Result<Node> {
        let option = self.scripts.ask_about(list, &methods::find_option(list.element, wanted)).await?;
        Ok(Node { document: list.document, ..option })
    }

    /// Whether such a list shows the options with these names as chosen.
    pub async fn choice_of(&self, list: Ref, names: &[String]) -> Result<Choice> {
        self.scripts.ask_about(list, &methods::choice_of(list.element, names)).await
    }

    /// What else it has as chosen.
    pub async fn chosen_besides(&self, list: Ref, names: &[String]) -> Result<Vec<Chosen>> {
        let mut others = self.scripts.ask_about(list, &methods::chosen_besides(list.element, names)).await?;
        for other in &mut others {
            other.line.document = list.document;
        }
        Ok(others)
    }
}
