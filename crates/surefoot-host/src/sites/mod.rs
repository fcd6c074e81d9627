//! The tools that sites offer, beyond calling them: listing and checking a page's, and remembering where they were seen.

pub mod inspect;
mod memory;
mod scan;
mod search;
mod visit;

use surefoot_core::fault::Fault;
use surefoot_core::operation::Operation;

pub use self::memory::observe;
use crate::call::Call;
use crate::draft::{Draft, Section};

#[derive(Default)]
pub struct Sites {
    memory: memory::Memory,
    scanners: scan::Scanners,
}

pub async fn run(call: &Call<'_>) -> Result<Draft, Fault> {
    match &call.request.operation {
        Operation::SiteTools(asked) => inspect::tools(call, asked).await,
        Operation::SiteLint(asked) => inspect::lint(call, asked).await,
        Operation::SiteScan(asked) => scan::run(call, asked).await,
        Operation::SiteSearch(asked) => search::search(call, asked).await,
        Operation::SiteForget(asked) => search::forget(call, asked).await,
        _ => Err(crate::ops::invalid(format!("{} is no operation on sites.", call.tool()))),
    }
}

/// As many entries as the budget holds. The receipt's evidence has them all.
fn list_within(call: &Call, draft: &mut Draft, mut entries: impl Iterator<Item = String>, advice: &str) {
    let mut room = draft.room(call.budget);
    while let Some(entry) = entries.next() {
        let Some(left) = room.checked_sub(entry.len() + 1) else {
            return draft.note(format!("and {} more; {advice}", entries.count() + 1));
        };
        room = left;
        draft.add(Section::Result, entry);
    }
}
