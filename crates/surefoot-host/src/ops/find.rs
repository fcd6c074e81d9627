//! browser_find: ranks the passages of every frame, and shows the best with their headings and refs.

use surefoot_browser::Passages;
use surefoot_core::encode::clip;
use surefoot_core::fault::Fault;
use surefoot_core::operation::see::Find;
use surefoot_core::rank::{self, Passage};
use surefoot_core::view::{Fit, Node, Order};

use super::invalid;
use crate::call::Call;
use crate::draft::{Draft, Section};
use crate::tabs::Tab;
use crate::{explain, show};

const DEFAULT_HITS: usize = 8;
const MAX_HITS: usize = 50;
const MAX_QUERY_BYTES: usize = 1000;
const EXCERPT_CHARS: usize = 300;
const MAX_HIT_BYTES: usize = 1000;

pub async fn run(call: &Call<'_>, tab: &Tab, find: &Find) -> Result<Draft, Fault> {
    let query = match (&find.text, &find.regex) {
        (Some(query), None) | (None, Some(query)) if !query.trim().is_empty() && query.len() <= MAX_QUERY_BYTES => {
            query
        }
        _ => return Err(invalid("give either text or regex, of 1 to 1,000 bytes.")),
    };
    let fault = |error| explain::fault(&error, &tab.encoder());
    tab.hide(&tab.page.passwords().await.map_err(fault)?);
    let documents = tab.page.passages().await.map_err(fault)?;
    let Corpus { passages, headings, origins } = Corpus::of(&documents);
    let limit = find.max_results.unwrap_or(DEFAULT_HITS).clamp(1, MAX_HITS);
    let encoder = tab.encoder();
    let ranking = match find.regex {
        Some(_) => rank::by_regex(query, &passages, limit).map_err(|cause| invalid(encoder.inline(&cause)))?,
        None => rank::rank(query, &passages, &headings, limit),
    };

    let (count, shown) = (ranking.hits.len(), encoder.quote(&clip(query, 100)));
    let mut draft = Draft::read(call.tool(), format!("{count} matches for {shown}"));
    draft.witness("matches", count);
    draft.add(
        Section::Result,
        match count {
            0 => format!(
                "No matches found for {shown}. Try other words; a long list may have to be scrolled to load more."
            ),
            _ if ranking.total > count && count == limit => {
                format!("Found {} matches for {shown}; the best {count} follow (maxResults gives more):", ranking.total)
            }
            _ => format!("Found {count} match{} for {shown}, best first:", if count == 1 { "" } else { "es" }),
        },
    );
    if documents.iter().any(|(_, passages)| passages.is_cut) {
        draft.note("the page is too long to search to its end");
    }
    let pattern = if find.regex.is_some() && !query.starts_with('/') { format!("/{query}/") } else { query.clone() };
    for (place, hit) in ranking.hits.iter().enumerate() {
        let (document, index) = origins[*hit];
        let Some(hit) = tab.page.describe_hits(document, &[index]).await.map_err(fault)?.pop() else { continue };
        let mut nodes: Vec<Node> = hit.heading.into_iter().chain(hit.lines).collect();
        shorten(&mut nodes, &|text| rank::excerpt(&pattern, &encoder.redact(text), EXCERPT_CHARS));
        if draft.room(call.budget) < MAX_HIT_BYTES / 2 {
            draft.note(format!("{} more did not fit", count - place));
            break;
        }
        if place > 0 {
            draft.add(Section::Result, "----");
        }
        let fit = Fit::new(draft.room(call.budget).min(MAX_HIT_BYTES), Order::Document);
        show::lines(call, tab, &nodes, fit, Section::Result, &mut draft);
    }
    Ok(draft)
}

fn shorten(nodes: &mut [Node], excerpt: &dyn Fn(&str) -> String) {
    for node in nodes {
        if node.text.len() > EXCERPT_CHARS {
            node.text = excerpt(&node.text);
        }
        shorten(&mut node.children, excerpt);
    }
}

/// The passages of all documents as one list.
#[derive(Default)]
struct Corpus<'a> {
    passages: Vec<Passage<'a>>,
    headings: Vec<&'a str>,
    /// For each passage, its document and its index there.
    origins: Vec<(u64, usize)>,
}

impl<'a> Corpus<'a> {
    fn of(documents: &'a [(u64, Passages)]) -> Self {
        let mut corpus = Self::default();
        for (document, own) in documents {
            let first_section = corpus.headings.len();
            corpus.headings.extend(own.headings.iter().map(String::as_str));
            for (index, (text, section)) in own.texts.iter().zip(&own.sections).enumerate() {
                let is_control = own.controls.binary_search(&index).is_ok();
                corpus.passages.push(Passage { text, section: first_section + section, is_control });
                corpus.origins.push((*document, index));
            }
        }
        corpus
    }
}
