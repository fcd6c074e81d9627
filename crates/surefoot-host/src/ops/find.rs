//! browser_find: ranks the passages of every frame, and shows the best with their headings and refs.

use surefoot_browser::{Hit, Passages};
use surefoot_core::encode::clip;
use surefoot_core::fault::Fault;
use surefoot_core::operation::see::Find;
use surefoot_core::rank::{self, Passage};
use surefoot_core::view::{Fit, Node, Order};

use super::{invalid, saved};
use crate::call::Call;
use crate::draft::{Draft, Section};
use crate::tabs::Tab;
use crate::{explain, show};

const DEFAULT_HITS: usize = 8;
const MAX_HITS: usize = 50;
const MAX_QUERY_BYTES: usize = 1000;
const EXCERPT_CHARS: usize = 300;
const MAX_HIT_BYTES: usize = 1600;

pub async fn run(call: &Call<'_>, tab: &Tab, find: &Find) -> Result<Draft, Fault> {
    let query = match (&find.text, &find.regex) {
        (Some(query), None) | (None, Some(query)) if !query.trim().is_empty() && query.len() <= MAX_QUERY_BYTES => {
            query
        }
        _ => return Err(invalid("give either text or regex, of 1 to 1,000 bytes.")),
    };
    let file = saved::destination(call, find.filename.as_deref())?;
    let fault = |error| explain::fault(&error, &tab.encoder());
    tab.hide(&tab.page.content.passwords().await.map_err(fault)?);
    let documents = tab.page.content.passages().await.map_err(fault)?;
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
    let mut groups: Vec<Group> = Vec::new();
    for (document, index) in ranking.hits.iter().map(|hit| origins[*hit]) {
        let Some(mut hit) = tab.page.content.describe_hits(document, &[index]).await.map_err(fault)?.pop() else {
            continue;
        };
        shorten(&mut hit.lines, &|text| rank::excerpt(&pattern, &encoder.redact(text), EXCERPT_CHARS));
        Group::file(&mut groups, hit);
    }
    print(call, tab, &groups, if file.is_some() { saved::FILE_BYTES } else { call.budget }, &mut draft);
    if let Some(path) = file {
        saved::divert(call, &path, "Matches", Section::Result, &mut draft)?;
    }
    Ok(draft)
}

/// The hits under one heading, which is then printed once.
struct Group {
    heading: Option<Node>,
    hits: Vec<Node>,
}

impl Group {
    fn file(groups: &mut Vec<Self>, Hit { heading, lines }: Hit) {
        let key = heading.as_ref().map(Node::reference);
        match groups.iter_mut().find(|group| group.heading.as_ref().map(Node::reference) == key) {
            Some(group) => {
                let new: Vec<Node> = lines.into_iter().filter(|line| !group.hits.contains(line)).collect();
                group.hits.extend(new);
            }
            None => groups.push(Self { heading, hits: lines }),
        }
    }
}

fn print(call: &Call, tab: &Tab, groups: &[Group], budget: usize, draft: &mut Draft) {
    let mut left: usize = groups.iter().map(|group| group.hits.len().max(1)).sum();
    for (place, group) in groups.iter().enumerate() {
        for (index, node) in group.heading.iter().chain(&group.hits).enumerate() {
            if draft.room(budget) < MAX_HIT_BYTES {
                return draft.note(format!("{left} more did not fit; narrow the search"));
            }
            if place > 0 && index == 0 {
                draft.add(Section::Result, "----");
            }
            let fit = Fit::new(MAX_HIT_BYTES, Order::Document);
            show::lines(call, tab, std::slice::from_ref(node), fit, Section::Result, draft);
            left -= usize::from(index > 0 || group.heading.is_none() || group.hits.is_empty());
        }
    }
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
