//! browser_snapshot.

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_core::error::ToolError;
use surefoot_core::snapshot::{LineOrder, Renderer};
use surefoot_core::target::Target;
use surefoot_core::tool::{Definition, StepValue, Tool, ToolKind};

use super::common::output_file;
use crate::action::call::Call;
use crate::action::handlers::ReadHandler;
use crate::action::show::{self, Style};
use crate::result::explain::invalid;
use crate::result::{ToolResult, Tree};
use crate::services::targets;
use crate::state::tab::Tab;

const BYTES: std::ops::RangeInclusive<usize> = 1000..=200_000;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    /// Show only this element, or open the fold with this ref.
    pub target: Option<String>,
    /// Fold everything below this many levels.
    pub depth: Option<usize>,
    /// The reply's size in bytes: 10,000 by default, 200,000 at most.
    pub max_bytes: Option<usize>,
    /// Save to this file in the project, in place of the reply.
    pub filename: Option<String>,
    /// Give each ref its box in the viewport, as [box=x,y,width,height].
    pub boxes: Option<bool>,
}

impl Tool for Snapshot {
    const DEFINITION: Definition = Definition {
        command: Some("snapshot"),
        positionals: &["target"],
        examples: &["snapshot", "snapshot main", "snapshot --max-bytes 50000"],
        rare_arguments: &["filename", "boxes"],
        targets: &["target"],
        step_value: StepValue::ReplyText,
        ..Definition::new::<Self>("browser_snapshot", ToolKind::Read, "Show the page with refs. target opens a fold.")
    };
}

impl ReadHandler for Snapshot {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        if self.max_bytes.is_some_and(|bytes| !BYTES.contains(&bytes)) {
            return Err(invalid("maxBytes must be from 1,000 to 200,000."));
        }
        let Some(path) = output_file::destination(call, self.filename.as_deref())? else {
            return take(call, tab, self, self.max_bytes.unwrap_or(call.budget)).await;
        };
        let mut result = take(call, tab, self, self.max_bytes.unwrap_or(output_file::FILE_BYTES)).await?;
        let text: String = result.snapshots.drain(..).map(|tree| as_file(&tree)).collect();
        output_file::write(call.settings, &path, "Snapshot", text.as_bytes(), &mut result)?;
        Ok(result)
    }
}

async fn take(call: &Call<'_>, tab: &Tab, asked: &Snapshot, budget: usize) -> Result<ToolResult, ToolError> {
    let has_boxes = asked.boxes.unwrap_or(call.settings.snapshot_boxes);
    let max_depth = asked.depth.map_or(usize::MAX, |depth| depth.max(1));
    let explain = |error| tab.explain(&error);
    let mut result = ToolResult::read(call.tool(), "snapshot");
    let Some(target) = targets::resolve_optional(tab, asked.target.as_deref()).await? else {
        let mut snapshot = tab.page.snapshots.take().await.map_err(explain)?;
        let plain = has_boxes.then(|| snapshot.clone());
        if has_boxes {
            tab.page.snapshots.add_boxes(&mut snapshot.nodes).await;
        }
        show::page(call, tab, snapshot, Style::Whole { max_depth }, budget, &mut result);
        // The next action's reply compares with this snapshot, and has no boxes.
        if let Some(plain) = plain {
            call.with_view(tab, |view| view.snapshot = Some(plain));
        }
        return Ok(result);
    };

    // A selector means its element alone, even where a fold happens to start there.
    let is_ref = matches!(asked.target.as_deref().map(Target::parse), Some(Ok(Target::Ref(_))));
    let fold = call.with_view(tab, |view| view.folds.get(&target).copied()).filter(|_| is_ref);
    let mut snapshot = tab.page.snapshots.take_of(target, fold).await.map_err(explain)?;
    if has_boxes {
        tab.page.snapshots.add_boxes(&mut snapshot.nodes).await;
    }
    tab.add_passwords(&snapshot.passwords);
    let renderer =
        Renderer { max_depth, extent: snapshot.extent, ..Renderer::new(result.room(budget), LineOrder::Document) };
    result.snapshots.push(show::tree(call, tab, &snapshot.nodes, renderer));
    Ok(result)
}

/// YAML, with the advice as comments.
fn as_file(tree: &Tree) -> String {
    tree.advice().fold(format!("{}\n", tree.text), |text, advice| format!("{text}# {advice}\n"))
}
