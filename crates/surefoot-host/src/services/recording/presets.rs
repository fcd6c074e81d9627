//! Steps for what the agent found already as it needed it: an open panel, a selected tab, the boxes of a blank form.

use surefoot_core::program::record::{Entry, RecordedAction};
use surefoot_core::target::Ref;
use surefoot_core::tool::StepRole;

use super::naming::{self, Named};
use crate::state::tab::Tab;

/// The steps that come before `action`, whose first control is `named`.
pub async fn before(
    tab: &Tab,
    action: &RecordedAction,
    named: &Named,
    earlier: &[RecordedAction],
) -> Vec<RecordedAction> {
    let is_here = |other: &&RecordedAction| other.tab == action.tab && other.to == action.from && !other.has_navigated;
    let here: Vec<&RecordedAction> = earlier.iter().rev().take_while(is_here).collect();
    let mut wanted: Vec<_> =
        named.description.openers.iter().map(|opener| (*opener, "true".to_owned(), false)).collect();

    let is_filling = |other: &RecordedAction| {
        other.controls.iter().any(|control| control.entry != Entry::Toggle) && other.step.role == StepRole::Fills
    };
    let is_first_field = !here.iter().take_while(|other| !other.has_written).any(|other| is_filling(other));
    if named.description.is_field && is_first_field {
        // Only what was typed before the task began is unknown to the recording.
        let entered = if earlier.is_empty() { tab.page.network.entered().texts().to_vec() } else { Vec::new() };
        let fields = tab.page.elements.preset_fields(named.element, &entered).await.unwrap_or_default();
        wanted.extend(fields.into_iter().map(|field| (field.element, field.value, field.is_text)));
    } else if earlier.is_empty() {
        let fields = tab
            .page
            .elements
            .preset_fields(named.element, tab.page.network.entered().texts())
            .await
            .unwrap_or_default();
        wanted.extend(fields.into_iter().filter(|field| field.is_text).map(|field| (field.element, field.value, true)));
    }

    let mut steps = Vec::new();
    for (element, value, was_typed) in wanted {
        let reference = Ref { element, ..named.element }.to_string();
        let Some(other) = naming::name(tab, &reference, earlier).await.filter(|other| !other.control.is_ambiguous)
        else {
            continue;
        };
        let is_known = |step: &&RecordedAction| {
            step.controls
                .iter()
                .any(|control| (&control.role, &control.name) == (&other.control.role, &other.control.name))
        };
        if here.iter().any(is_known) {
            continue;
        }
        let mut step = action.filling_before(&other.target, other.control, &value);
        step.is_preset = !was_typed;
        step.if_shown = step.is_preset.then_some(other.target);
        steps.push(step);
    }
    steps
}
