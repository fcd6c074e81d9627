//! site_search and site_forget.

use serde_json::json;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::fault::Fault;
use surefoot_core::lint::counted;
use surefoot_core::operation::sites::{SiteForget, SiteSearch};
use surefoot_core::sites::{self, Sighting};

use super::{list_within, memory};
use crate::call::Call;
use crate::draft::{Draft, Section};
use crate::files;
use crate::ops::invalid;

const MAX_HITS: usize = 20;
const ADVICE: &str = "A site is known once a page with tools has been open, or after `surefoot sites scan URL`.";

pub async fn search(call: &Call<'_>, asked: &SiteSearch) -> Result<Draft, Fault> {
    let (pages, encoder) = (memory::all(call.host).await?, Encoder::default());
    let Some(query) = asked.query.as_deref().filter(|query| !query.trim().is_empty()) else {
        let all = sites::sightings(&pages);
        let by_site: Vec<(&str, Vec<&str>)> = all
            .chunk_by(|one, other| one.site == other.site)
            .map(|tools| (tools[0].site, tools.iter().map(|tool| tool.name).collect()))
            .collect();
        let mut draft = begin(call, format!("{} with tools", counted(by_site.len(), "site")), by_site.is_empty());
        let line =
            |(site, names): &(&str, Vec<&str>)| format!("- {site}: {}", encoder.inline(&clip(&names.join(", "), 200)));
        list_within(call, &mut draft, by_site.iter().map(line), "give a query");
        draft.witness(
            "sites",
            by_site.iter().map(|(site, names)| json!({ "site": site, "tools": names })).collect::<Vec<_>>(),
        );
        return Ok(draft);
    };
    let hits = sites::search(&pages, query, MAX_HITS);
    let mut draft = begin(call, format!("{} found", counted(hits.len(), "tool")), hits.is_empty());
    let line = |hit: &Sighting| {
        format!("- {} at {}: {}", encoder.inline(hit.name), encoder.inline(&hit.url), encoder.quote(hit.description))
    };
    list_within(call, &mut draft, hits.iter().map(line), "narrow the query");
    draft.witness("tools", json!(hits));
    Ok(draft)
}

fn begin(call: &Call, summary: String, is_empty: bool) -> Draft {
    let mut draft = Draft::read(call.tool(), summary);
    if is_empty {
        draft.add(Section::Result, format!("{}. {ADVICE}", draft.receipt.summary));
    }
    draft
}

pub async fn forget(call: &Call<'_>, asked: &SiteForget) -> Result<Draft, Fault> {
    let origin = match (&asked.url, asked.all == Some(true)) {
        (None, true) => None,
        (Some(url), false) => {
            let origin = sites::origin_of(&files::address(url, call.settings)?);
            Some(origin.ok_or_else(|| invalid("only http and https sites are remembered."))?)
        }
        _ => return Err(invalid("give either the address of a site, or all.")),
    };
    let of = origin.as_ref().map(|origin| format!(" of {origin}")).unwrap_or_default();
    let count = memory::forget(call.host, origin).await?;
    let mut draft = Draft::read(call.tool(), format!("forgot {}{of}", counted(count, "page")));
    draft.has_verdict = true;
    draft.witness("pages", count);
    Ok(draft)
}
