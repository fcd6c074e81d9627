//! browser_snapshot.

use surefoot_core::fault::Fault;
use surefoot_core::operation::see::Snapshot;
use surefoot_core::target::Target;
use surefoot_core::view::{Fit, Order};

use super::{invalid, saved, target};
use crate::call::Call;
use crate::draft::{Draft, Section};
use crate::explain;
use crate::show::{self, Style};
use crate::tabs::Tab;

const BYTES: std::ops::RangeInclusive<usize> = 1000..=200_000;

pub async fn run(call: &Call<'_>, tab: &Tab, snapshot: &Snapshot) -> Result<Draft, Fault> {
    if snapshot.max_bytes.is_some_and(|bytes| !BYTES.contains(&bytes)) {
        return Err(invalid("maxBytes is from 1,000 to 200,000."));
    }
    let Some(path) = saved::destination(call, snapshot.filename.as_deref())? else {
        return take(call, tab, snapshot, snapshot.max_bytes.unwrap_or(call.budget)).await;
    };
    let mut draft = take(call, tab, snapshot, snapshot.max_bytes.unwrap_or(saved::FILE_BYTES)).await?;
    saved::divert(call, &path, "Snapshot", Section::Snapshot, &mut draft)?;
    Ok(draft)
}

async fn take(call: &Call<'_>, tab: &Tab, snapshot: &Snapshot, budget: usize) -> Result<Draft, Fault> {
    let has_boxes = snapshot.boxes.unwrap_or(call.settings.snapshot_boxes);
    let max_depth = snapshot.depth.map_or(usize::MAX, |depth| depth.max(1));
    let fault = |error| explain::fault(&error, &tab.encoder());
    let mut draft = Draft::read(call.tool(), "snapshot");
    let Some(target) = target::resolve_optional(tab, snapshot.target.as_deref()).await? else {
        let mut sight = tab.page.snapshots.take().await.map_err(fault)?;
        let plain = has_boxes.then(|| sight.clone());
        if has_boxes {
            tab.page.snapshots.add_boxes(&mut sight.nodes).await;
        }
        show::page(call, tab, sight, Style::Whole { max_depth }, budget, &mut draft);
        // The next action's reply compares with this look, and has no boxes.
        plain.into_iter().for_each(|plain| show::with_view(call, tab, |view| view.sight = Some(plain)));
        return Ok(draft);
    };

    // A selector means its element alone, even where a fold happens to start there.
    let is_ref = matches!(snapshot.target.as_deref().map(Target::parse), Some(Ok(Target::Ref(_))));
    let fold = show::with_view(call, tab, |view| view.folds.get(&target).copied()).filter(|_| is_ref);
    let mut sight = tab.page.snapshots.take_of(target, fold).await.map_err(fault)?;
    if has_boxes {
        tab.page.snapshots.add_boxes(&mut sight.nodes).await;
    }
    tab.hide(&sight.passwords);
    let fit = Fit { max_depth, extent: sight.extent, ..Fit::new(draft.room(budget), Order::Document) };
    show::lines(call, tab, &sight.nodes, fit, Section::Snapshot, &mut draft);
    Ok(draft)
}
