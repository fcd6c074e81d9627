//! browser_fill_form.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use surefoot_browser::{Checked, Control, ControlKind, Pointer, Purpose};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::tool::{Behavior, Definition, StepRole, Tool, ToolKind};

use super::common::read_back::{self, Filled};
use super::common::{choose, pointer, set_value, toggle};
use crate::action::context::ActionContext;
use crate::action::handlers::ActionHandler;
use crate::result::explain::invalid;
use crate::services::targets;

const MAX_FIELDS: usize = 100;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Field {
    /// A ref, role "name", text=words or CSS.
    pub target: String,
    /// Text, an option's label, an ISO date, a slider's number, or true or false for a box, a tab or a panel's button.
    pub value: String,
    /// Accepted for Playwright MCP's sake; the page's own name is used.
    #[expect(dead_code, reason = "accepted and ignored")]
    pub name: Option<String>,
    /// Accepted for Playwright MCP's sake; the control's own kind is used.
    #[serde(rename = "type")]
    pub kind: Option<String>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct FillForm {
    /// The fields, in order. It stops at the first that fails.
    pub fields: Vec<Field>,
}

impl Tool for FillForm {
    const DEFINITION: Definition = Definition {
        command: Some("fill"),
        positionals: &["fields"],
        examples: &[r#"fill '[{"target":"e5","value":"Oslo"},{"target":"e6","value":"true"}]'"#],
        targets: &["fields/*/target"],
        texts: &["fields/*/value"],
        step_role: StepRole::Fills,
        tidy_step,
        ..Definition::new::<Self>(
            "browser_fill_form",
            ToolKind::Input,
            "Set several fields of any kind and read them back: text, dropdowns, sliders, ISO dates. Boxes take true or false.",
        )
    };

    fn behavior(&self) -> Behavior {
        Behavior { is_restartable: true, ..Behavior::default() }
    }
}

impl ActionHandler for FillForm {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let count = self.fields.len();
        if !(1..=MAX_FIELDS).contains(&count) {
            return Err(invalid(format!("fields must have 1 to {MAX_FIELDS} entries.")));
        }
        let mut filled = Vec::new();
        let mut is_all_read = true;
        for (index, field) in self.fields.iter().enumerate() {
            cx.describe(format!(
                "fill field {} of {count}{}",
                index + 1,
                if index > 0 { " (those before it are filled)" } else { "" }
            ));
            filled.push(fill_field(cx, field).await?);
            is_all_read &= cx.is_read_back();
        }
        cx.describe(format!("fill {count} field{}", if count == 1 { "" } else { "s" }));
        if let Some(last) = filled.last() {
            leave(cx, &last.control).await?;
        }
        // A later field may also have reset an earlier one, as a country does a region.
        for (index, field) in filled.iter().enumerate() {
            let is_filled_again = filled[index + 1..]
                .iter()
                .any(|later| later.control.line.reference() == field.control.line.reference());
            is_all_read &= is_filled_again || read_back::confirm(cx, field, index + 1 == count).await?;
        }
        cx.set_verified(is_all_read);
        Ok(())
    }
}

/// Many pages take a field's text in only when it is left, as the next field's filling does for all but the last.
async fn leave(cx: &mut ActionContext<'_>, field: &Control) -> Result<(), ToolError> {
    if matches!(field.kind, ControlKind::Line | ControlKind::Area | ControlKind::Editor | ControlKind::Picker)
        && let Ok(mut action) = cx.input_lock.prepare(field.line.reference(), Purpose::Blur, &cx.traffic).await
    {
        cx.send(action.blur_field()).await?;
        cx.settle(action).await;
    }
    Ok(())
}

async fn fill_field(cx: &mut ActionContext<'_>, field: &Field) -> Result<Filled, ToolError> {
    let page = &cx.tab.page;
    let named = targets::resolve(cx.tab, &field.target).await?;
    let control = page.elements.inspect(named).await.map_err(|error| cx.explain(&error))?;
    let target = control.line.reference();

    let mut typed = None;
    let wanted_state = field.value.to_lowercase().parse::<bool>().ok().filter(|_| control.kind == ControlKind::Other);
    if let Some(wanted) = wanted_state
        && let Ok(Some(is_on)) = page.elements.toggle_state(target).await
    {
        cx.texts.plain.push(field.value.clone());
        toggle::set(cx, &control, is_on, wanted).await?;
        return Ok(Filled { held: None, control, typed });
    }
    match control.kind {
        ControlKind::Check | ControlKind::Radio => set_checked(cx, &control, &field.value).await?,
        ControlKind::Select => choose::choose(cx, &control, std::slice::from_ref(&field.value)).await?,
        _ if field.kind.as_deref() == Some("combobox") => {
            choose::choose(cx, &control, std::slice::from_ref(&field.value)).await?;
        }
        _ => {
            let ready = set_value::Field::prepare(cx, target, &field.value).await?;
            let is_typed = ready.takes_text() || control.date_parts.is_some();
            ready.set(cx, &field.value, false).await?;
            if is_typed && cx.call.secret(&field.value)?.is_none() && !control.is_password {
                let is_chosen = control.kind == ControlKind::Line
                    && !control.is_for_search
                    && choose::choose_if_offered(cx, &control, &field.value).await?;
                typed = (!is_chosen).then(|| field.value.clone());
            }
        }
    }
    Ok(Filled { held: page.elements.field_state(target).await.ok(), control, typed })
}

async fn set_checked(cx: &mut ActionContext<'_>, control: &Control, value: &str) -> Result<(), ToolError> {
    let label = control.line.label(&cx.tab.encoder());
    let wanted = value.to_lowercase().parse::<bool>().map_err(|_| invalid(format!("{label} takes true or false.")))?;
    cx.texts.plain.push(value.to_owned());
    if control.checked == wanted.into() {
        cx.result.add_evidence(label, wanted);
        cx.set_verified(true);
        return Ok(());
    }
    if control.kind == ControlKind::Radio && !wanted {
        return Err(
            ToolError::refused(Code::WrongControl, "cannot be unchecked. Check another of its group.").about(&label)
        );
    }
    let mut pressed = pointer::press(cx, control.line.reference(), &Pointer::default(), None).await?;
    // A box with three states may pass through another on its way.
    let is_on_its_way =
        |now| now != control.checked && now != wanted.into() && [now, control.checked].contains(&Checked::Mixed);
    if pressed.checked.is_some_and(is_on_its_way) {
        pressed = pointer::press(cx, control.line.reference(), &Pointer::default(), None).await?;
    }
    pointer::confirm_checked(cx, &pressed, |now| now == wanted.into())
}

/// A recorded field needs no name, and a type only where that says how to fill it.
fn tidy_step(arguments: &mut Map<String, Value>) {
    let fields = arguments.get_mut("fields").and_then(Value::as_array_mut).into_iter().flatten();
    for field in fields.filter_map(Value::as_object_mut) {
        field.retain(|name, value| name != "name" && (name != "type" || value == "combobox"));
        field.sort_keys();
    }
}
