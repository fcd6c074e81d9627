//! browser_select_option.

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_browser::ControlKind;
use surefoot_core::error::ToolError;
use surefoot_core::tool::{Behavior, Definition, InputName, StepRole, Tool, ToolKind};

use super::common::choose::{self, MAX_VALUES};
use crate::action::context::ActionContext;
use crate::action::handlers::ActionHandler;
use crate::result::explain::invalid;
use crate::services::targets;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct SelectOption {
    /// A select, or whatever opens a list that the page draws itself.
    pub target: String,
    /// The options' labels or values. For a nested option, those of each level.
    pub values: Vec<String>,
}

impl Tool for SelectOption {
    const DEFINITION: Definition = Definition {
        command: Some("select"),
        positionals: &["target", "values"],
        examples: &["select 'combobox \"Shipping\"' Express"],
        targets: &["target"],
        step_role: StepRole::Fills,
        step_inputs: Some((&["values/*"], InputName::Control)),
        ..Definition::new::<Self>(
            "browser_select_option",
            ToolKind::Input,
            "Choose in any dropdown or menu; it opens and searches it.",
        )
    };

    fn behavior(&self) -> Behavior {
        Behavior { always_submits: true, ..Behavior::default() }
    }
}

impl ActionHandler for SelectOption {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        if self.values.len() > MAX_VALUES {
            return Err(invalid(format!("values takes at most {MAX_VALUES} entries.")));
        }
        let target = targets::resolve(cx.tab, &self.target).await?;
        let control = cx.tab.page.elements.inspect(target).await.map_err(|error| cx.explain(&error))?;
        // A list that the page draws itself is opened and read through further refs.
        cx.needs_no_refs_after = control.kind == ControlKind::Select;
        choose::choose(cx, &control, &self.values).await
    }
}
