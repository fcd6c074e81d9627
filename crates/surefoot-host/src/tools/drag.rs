//! browser_drag.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use surefoot_browser::{InputDelivery, Position, Problem, Purpose};
use surefoot_core::error::ToolError;
use surefoot_core::tool::{Definition, Tool, ToolKind, bundles, rename_argument};

use crate::action::context::ActionContext;
use crate::action::handlers::ActionHandler;
use crate::action::submit::Submit;
use crate::services::targets;

#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Offset {
    /// To the right.
    pub x: f64,
    /// Downwards.
    pub y: f64,
}

impl Offset {
    fn added_to(self, (x, y): Position) -> Position {
        (x + self.x, y + self.y)
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Drag {
    /// What to drag.
    pub start_target: String,
    /// Where to let it go.
    pub end_target: String,
    /// Take hold this many pixels from the middle of startTarget.
    pub start_offset: Option<Offset>,
    /// Let go this many pixels from the middle of endTarget.
    pub end_offset: Option<Offset>,
}

impl Tool for Drag {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::MOVE),
        command: Some("drag"),
        positionals: &["startTarget", "endTarget"],
        examples: &["drag e7 'region \"Done\"'"],
        is_playwright_default: true,
        targets: &["startTarget", "endTarget"],
        normalize,
        ..Definition::new::<Self>("browser_drag", ToolKind::Input, "Drag one element onto another, or by an offset.")
    };
}

impl ActionHandler for Drag {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let tab = cx.tab;
        let encoder = cx.tab.encoder();
        let from = targets::resolve(tab, &self.start_target).await?;
        let to = targets::resolve(tab, &self.end_target).await?;
        // A drop zone may be hidden, or take no pointer input, until something is dragged.
        let zone = tab.page.elements.inspect(to).await.map_err(|error| cx.explain(&error))?;
        let source = cx.ready(from, Purpose::Click).await?.control.clone();
        cx.describe_on(&format!("drag {} to", source.line.label(&encoder)), &zone.line);
        // Cards often have no role or name, and differ only in their text.
        let mut identity = vec![source.origin.as_str(), "drag", &source.identity, &source.line.text, &zone.identity];
        let offsets: Vec<String> =
            self.start_offset.iter().chain(&self.end_offset).map(|Offset { x, y }| format!("{x},{y}")).collect();
        identity.extend(offsets.iter().map(String::as_str));
        let permit = cx.begin_submit(Submit { identity, ..Submit::with(&source, &[]) }).await?;

        let mut action = cx.ready(from, Purpose::Click).await?;
        let start = match self.start_offset {
            Some(offset) => offset.added_to(action.centre_of(from).await.map_err(|error| cx.explain(&error))?),
            None => action.aim(),
        };
        cx.call.check_cancelled()?;
        action.begin_gesture();
        let dragged = async {
            // What is dragged by an offset has moved by the time it is picked up.
            let own_centre = if from == to { Some(action.centre_of(to).await?) } else { None };
            action.pick_up(start, &permit).await?;
            let centre = match own_centre {
                Some(centre) => centre,
                None => action.centre_of(to).await?,
            };
            action.put_down(self.end_offset.unwrap_or_default().added_to(centre), &permit).await
        };
        let sent = cx.send(dragged).await;
        action.abandon_gesture(start).await;
        if cx.settle(action).await.report.as_ref().is_some_and(|report| report.delivery == InputDelivery::Missed) {
            cx.reset_has_sent(false);
            return Err(cx.explain(&Problem::Moving { line: source.line }.into()));
        }
        // The press reached the page, whatever stopped the rest.
        cx.reset_has_sent(true);
        sent.map(drop)
    }
}

fn normalize(arguments: &mut Map<String, Value>) {
    for end in ["start", "end"] {
        rename_argument(arguments, &format!("{end}Ref"), &format!("{end}Target"));
        rename_argument(arguments, &format!("{end}Selector"), &format!("{end}Target"));
        // Playwright MCP's label for permission prompts.
        arguments.shift_remove(&format!("{end}Element"));
    }
}
