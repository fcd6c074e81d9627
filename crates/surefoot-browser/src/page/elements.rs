//! Questions about the element of one ref, which change nothing.

use std::sync::Arc;

use serde_json::Value;

use surefoot_core::snapshot::Node;
use surefoot_core::target::Ref;

use super::scripts::Scripts;
use crate::Result;
use crate::script::{
    CalendarClick, Choice, Chosen, Control, ElementDescription, FieldState, ListOption, PresetField, Purpose, methods,
};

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

    /// The element's own line, even if it wraps a field.
    pub async fn line(&self, target: Ref) -> Result<Node> {
        let line = self.scripts.ask_about(target, &methods::line_of(target.element)).await?;
        Ok(Node { document: target.document, ..line })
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

    /// The other fields of `field`'s form that have a value already. Of texts, only those that were `entered`.
    pub async fn preset_fields(&self, field: Ref, entered: &[String]) -> Result<Vec<PresetField>> {
        self.scripts.ask_about(field, &methods::preset_fields(field.element, entered)).await
    }

    /// Whether a disclosure is open, a tab selected or a button pressed. `None` for any other control.
    pub async fn toggle_state(&self, target: Ref) -> Result<Option<bool>> {
        self.scripts.ask_about(target, &methods::toggle_state(target.element)).await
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

    /// Comes before a click that should open the field's list or calendar.
    pub async fn expect_popup(&self, field: Ref) -> Result<()> {
        self.scripts.ask_about(field, &methods::expect_popup(field.element)).await
    }

    /// In a list that the page draws itself.
    pub async fn find_option(&self, list: Ref, wanted: &str) -> Result<ListOption> {
        let mut option = self.scripts.ask_about(list, &methods::find_option(list.element, wanted)).await?;
        option.line.document = list.document;
        Ok(option)
    }

    pub async fn next_in_calendar(&self, field: Ref, iso_date: &str) -> Result<CalendarClick> {
        self.scripts.ask_about(field, &methods::next_in_calendar(field.element, iso_date)).await
    }

    /// Refuses if `wanted` is out of the slider's range.
    pub async fn slider_value(&self, slider: Ref, wanted: f64) -> Result<f64> {
        self.scripts.ask_about(slider, &methods::slider_value(slider.element, wanted)).await
    }

    /// Whether such a list shows the options with these names as chosen.
    pub async fn choice_of(&self, list: Ref, names: &[String]) -> Result<Choice> {
        let mut choice = self.scripts.ask_about(list, &methods::choice_of(list.element, names)).await?;
        choice.line.document = list.document;
        Ok(choice)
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
