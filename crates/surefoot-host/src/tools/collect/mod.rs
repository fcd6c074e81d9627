//! browser_collect.

mod file;
mod gather;
mod places;
mod turn;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use surefoot_browser::Traffic;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::tool::{Behavior, Definition, StepValue, Tool, ToolKind};

use self::file::Destination;
use self::gather::Ending;
use self::places::{ListTarget, Pager};
use crate::action::call::Call;
use crate::action::context::ActionContext;
use crate::action::handlers::ActionHandler;
use crate::result::explain::invalid;
use crate::services::files;
use crate::state::collection::Collection;

const DEFAULT_MAX_PAGES: u64 = 1000;
const MOST_PAGES: u64 = 100_000;
const MAX_COLUMNS_BYTES: usize = 300;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Collect {
    /// The table or list.
    pub target: String,
    /// The control that leads to more rows, or "scroll". Without it, only the rows on this page are taken.
    pub next: Option<String>,
    /// The file to write: .csv or .jsonl.
    pub filename: String,
    /// Stop after so many pages or scrolls: 1,000 by default.
    pub max_pages: Option<u64>,
}

impl Tool for Collect {
    const DEFINITION: Definition = Definition {
        command: Some("collect"),
        positionals: &["target", "filename"],
        examples: &["collect table orders.csv --next 'link \"Next\"'", "collect '#feed' posts.jsonl --next scroll"],
        targets: &["target", "next"],
        step_value: StepValue::Read,
        tidy_step: drop_low_limit,
        ..Definition::new::<Self>(
            "browser_collect",
            ToolKind::Act,
            "Save all pages of a table or list to .csv or .jsonl. next: the pager's control, or \"scroll\".",
        )
    };

    fn behavior(&self) -> Behavior {
        Behavior { never_writes: true, ..Behavior::default() }
    }
}

/// A run that stops short of the end fails, so a limit that was only for a first look must not stay in a draft.
fn drop_low_limit(arguments: &mut Map<String, Value>) {
    arguments.retain(|name, value| name != "maxPages" || value.as_u64() > Some(DEFAULT_MAX_PAGES));
}

impl ActionHandler for Collect {
    fn check(&self, call: &Call) -> Result<(), ToolError> {
        if self.max_pages.is_some_and(|pages| !(1..=MOST_PAGES).contains(&pages)) {
            return Err(invalid("maxPages must be from 1 to 100,000."));
        }
        file::path(call, &self.filename).map(drop)
    }

    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        cx.describe("collect".into());
        let list = ListTarget::find(cx, &self.target).await?;
        let pager = Pager::find(cx, self.next.as_deref(), &list).await?;
        let (destination, mut collection) = Destination::open(cx, &self.filename, pager.scrolls())?;
        let max_pages = self.max_pages.unwrap_or(DEFAULT_MAX_PAGES);
        let ending = Box::pin(gather::all(cx, list, &pager, &mut collection, max_pages)).await;
        // A page's request was no write, whatever its method, or else it never left.
        cx.traffic = Traffic::new(&cx.call.settings.reads);
        cx.call.session.progress.lock().take();

        let result = match ending {
            Ending::Stopped(error) if collection.pages == 0 => Err(error),
            ending => report(cx, &destination, &mut collection, ending),
        };
        cx.is_unrecorded = collection.is_recorded || result.is_err();
        collection.is_recorded |= result.is_ok() && cx.task().is_some();
        if collection.pages > 0 && !cx.call.is_run() {
            *cx.tab.collection.lock() = Some(collection);
        }
        result
    }
}

fn report(
    cx: &mut ActionContext<'_>,
    destination: &Destination,
    collection: &mut Collection,
    ending: Ending,
) -> Result<(), ToolError> {
    collection.has_reached_end = matches!(ending, Ending::End(_));
    destination.close(cx.call, collection)?;
    let Collection { path, rows, pages, columns, seen, has_reached_end, .. } = &*collection;
    let encoder = cx.tab.encoder();
    let shown = files::shown(path, cx.call.settings);
    let what = format!(
        "collect {} from {} into {}",
        counted(*rows, "row"),
        counted(*pages, "page"),
        Encoder::default().quote(&shown)
    );
    let evidence = &mut cx.result.receipt.evidence;
    evidence.file = Some(path.display().to_string());
    evidence.value =
        Some(json!({ "file": evidence.file, "rows": rows, "pages": pages, "reachedEnd": has_reached_end }));
    if !columns.is_empty() {
        cx.result.note(format!("columns: {}", encoder.quote(&clip(&columns.join(", "), MAX_COLUMNS_BYTES))));
    }
    if seen.repeats > 0 {
        cx.result.note(format!("left out {} that the list showed again", counted(seen.repeats, "row")));
    }
    if seen.doubtful > 0 {
        let rows = counted(seen.doubtful, "row");
        cx.result.note(format!("kept {rows} equal to an earlier one, since nothing shows that it is the same record"));
    }
    cx.set_verified(*has_reached_end);
    let error = match ending {
        Ending::End(why) => {
            cx.describe(format!("{what}. It reached the end: {why}"));
            return Ok(());
        }
        Ending::Paused(why) if !cx.call.is_run() => {
            let next = "To go on, call again with the same filename: it adds the rest, and repeats no row.";
            cx.describe(format!("{what}. It did not reach the end: {why}. {next}"));
            return Ok(());
        }
        Ending::Paused(why) => ToolError::failed(Code::Incomplete, format!("{why}.")),
        Ending::Stopped(error) => error,
    };
    cx.describe(format!("{what}. It did not reach the end"));
    // The step must not be tried again from the page that it has come to.
    let code = match error.code {
        Code::NotFound | Code::Ambiguous | Code::Stale => Code::Incomplete,
        code => code,
    };
    if code == Code::PagerWrites {
        cx.reset_has_sent(false);
    }
    Err(ToolError { code, ..error })
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
