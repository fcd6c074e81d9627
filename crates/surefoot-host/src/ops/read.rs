//! browser_read.

use serde_json::Value;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::see::Read;

use super::{invalid, target};
use crate::call::Call;
use crate::draft::{Draft, Section};
use crate::explain;
use crate::tabs::Tab;

const MAX_OFFSET: usize = 10_000_000;

pub async fn run(call: &Call<'_>, tab: &Tab, read: &Read) -> Result<Draft, Fault> {
    let fault = |error| explain::fault(&error, &tab.encoder());
    let offset = read.offset.unwrap_or_default();
    if offset > MAX_OFFSET {
        return Err(invalid("offset is at most 10,000,000."));
    }
    let mut draft = Draft::read(call.tool(), "read");
    let target = match target::resolve_optional(tab, read.target.as_deref()).await {
        // That nothing matches is an answer.
        Err(missing) if missing.code == Code::NotFound => {
            absent(&mut draft, &missing.message);
            missing.details.into_iter().for_each(|line| draft.add(Section::Result, line));
            return Ok(draft);
        }
        target => target?,
    };
    tab.hide(&tab.page.content.passwords().await.map_err(fault)?);
    let encoder = tab.encoder();
    let (content, lack) = match (&read.attribute, target) {
        (Some(name), Some(target)) => (
            tab.page.elements.attribute(target, name).await.map_err(fault)?,
            format!("the element has no attribute {}.", encoder.quote(&clip(name, 100))),
        ),
        (Some(_), None) => return Err(invalid("attribute needs a target.")),
        (None, _) => {
            // The page script counts in UTF-16 units, of which a character may be two.
            let content =
                tab.page.content.read(target, read.format.unwrap_or_default(), (offset + call.budget) * 2).await;
            (content.map_err(fault)?, "there is no table there.".into())
        }
    };
    match content {
        Some(content) => quote_from(&mut draft, &encoder.redact(&content), offset, call.budget, &encoder),
        None => absent(&mut draft, &lack),
    }
    Ok(draft)
}

fn absent(draft: &mut Draft, why: &str) {
    draft.receipt.summary = "absent".into();
    draft.witness("value", Value::Null);
    draft.add(Section::Result, format!("absent: {why}"));
}

/// As much as fits, from the character at `offset`, and how to get the rest.
fn quote_from(draft: &mut Draft, content: &str, offset: usize, budget: usize, encoder: &Encoder) {
    let rest = &content[content.char_indices().nth(offset).map_or(content.len(), |(at, _)| at)..];
    let room = draft.room(budget);
    let mut end = rest.floor_char_boundary(room);
    // Quoting makes it longer.
    while encoder.block(&rest[..end]).len() > room {
        end = rest.floor_char_boundary(end * 9 / 10);
    }
    if end < rest.len() {
        end = rest[..end].rfind('\n').filter(|at| *at > end / 2).map_or(end, |at| at + 1);
    }
    let part = &rest[..end];
    draft.witness("value", part);
    let shown = match part {
        "" if offset > 0 => format!("empty: the content ends at offset {}.", content.chars().count()),
        "" => "empty".into(),
        part => encoder.block(part),
    };
    draft.add(Section::Result, shown);
    if end < rest.len() {
        let next = offset + part.chars().count();
        draft.witness("nextOffset", next);
        draft.note(format!("There is more: read again with offset {next}, or use browser_find."));
    }
}
