//! browser_check.

mod baseline;
mod blame;
mod findings;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use surefoot_core::error::ToolError;
use surefoot_core::tool::{Definition, StepValue, Tool, ToolKind};
use tokio::time::Instant;

use self::baseline::Baseline;
use self::blame::Blame;
use super::common::origins::OriginWording;
use super::common::subjects::Naming;
use crate::action::call::Call;
use crate::action::handlers::ReadHandler;
use crate::result::ToolResult;
use crate::result::explain::invalid;
use crate::services::{cookie_values, page_errors};
use crate::state::tab::Tab;

/// A phone's and a tablet's.
const USUAL_WIDTHS: [u32; 2] = [375, 768];
const WIDTH_PIXELS: std::ops::RangeInclusive<u32> = 200..=4000;
const MAX_WIDTHS: usize = 6;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Check {
    /// Up to 6 widths to lay the page out at, from 200 to 4,000 px. Default: 375, 768 and the tab's own.
    pub widths: Option<Vec<u32>>,
    /// A .png file in the project to compare the page with. If there is none yet, it is made.
    pub baseline: Option<String>,
}

impl Tool for Check {
    const DEFINITION: Definition = Definition {
        command: Some("check"),
        examples: &["check", "check --widths 320,1440 --baseline home.png"],
        help: "It exits with 1 if it finds a fault, or a change since the baseline.\n",
        normalize,
        step_value: StepValue::ReplyText,
        ..Definition::new::<Self>(
            "browser_check",
            ToolKind::Read,
            "Find layout and a11y faults with file:line, errors, vitals; changes since a baseline .png.",
        )
    };
}

impl ReadHandler for Check {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        let explain = |error| tab.explain(&error);
        let given = self.widths.as_deref().unwrap_or_default();
        if given.len() > MAX_WIDTHS || given.iter().any(|width| !WIDTH_PIXELS.contains(width)) {
            return Err(invalid("widths takes up to 6 numbers, each from 200 to 4,000."));
        }
        let baseline = self.baseline.as_deref().map(|name| Baseline::open(call, name)).transpose()?;

        let mut check = tab.page.begin_check().await.map_err(explain)?;
        let own = check.size.0;
        // An application may rebuild its form at another width, and lose what was typed.
        let keeps_width = given.is_empty() && has_unsent_text(tab).await;
        let mut widths = match given {
            [] if keeps_width => vec![own],
            [] => [&USUAL_WIDTHS[..], &[own]].concat(),
            given => given.to_vec(),
        };
        // The tab's own width comes first, since that needs no resize.
        widths.sort_by_key(|width| (*width != own, *width));
        widths.dedup();
        let compared = match baseline {
            Some(baseline) => Some(baseline.compare(&mut check, tab).await?),
            None => None,
        };
        check.run_axe(call.deadline()).await.map_err(explain)?;
        for width in &widths {
            check.measure_at(*width).await.map_err(explain)?;
        }
        let (document, skipped_frames) = (check.document(), check.skipped_frames);
        let documents = check.end().await.map_err(explain)?;

        tab.page.errors.hear_from_all_frames().await;
        let errors = page_errors::describe(tab, &tab.page.errors.of_page(), Instant::now(), call.settings).await;

        widths.sort_unstable();
        let encoder = cookie_values::encoder_if_possible(tab).await;
        let blame = Box::pin(Blame::find(tab, &documents)).await;
        let naming = Naming { encoder: &encoder, document };
        let page_url = tab.page.status().url;
        let wording = OriginWording { naming, page_url: &page_url, settings: call.settings };
        let report = findings::Report::of(&documents, &blame, errors, &widths, skipped_frames, wording);
        let mut result = ToolResult::saying(call.tool(), report.headline());
        result.receipt.evidence.value = Some(report.faults().into());
        if let Some(compared) = compared {
            compared.tell(call, naming, &mut result)?;
        }
        if keeps_width {
            result.note(
                "Other widths were skipped, since a resize can lose typed text. To try them, give widths, such as 375,768.",
            );
        }
        report.print(call.budget, &mut result);
        Ok(result)
    }
}

async fn has_unsent_text(tab: &Tab) -> bool {
    let entered = tab.page.network.entered();
    let fields: Vec<_> = entered.fields().collect();
    for field in fields {
        if tab.page.elements.value(field).await.is_ok_and(|value| value.as_str().is_some_and(|text| !text.is_empty())) {
            return true;
        }
    }
    false
}

/// One width needs no list.
fn normalize(arguments: &mut Map<String, Value>) {
    if let Some(width @ Value::Number(_)) = arguments.get_mut("widths") {
        *width = Value::Array(vec![width.take()]);
    }
}
