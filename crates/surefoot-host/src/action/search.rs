//! Searches a page: ranks the passages of every frame, and shows the best with their headings and refs.

use surefoot_browser::{Hit, Passages};
use surefoot_core::encode::{clip, printable};
use surefoot_core::error::ToolError;
use surefoot_core::rank::{self, Passage, Ranking};
use surefoot_core::snapshot::{LineOrder, Node, Renderer};

use super::call::Call;
use super::show;
use crate::result::ToolResult;
use crate::result::explain::invalid;
use crate::state::tab::Tab;

pub const DEFAULT_HITS: usize = 8;
const MAX_QUERY_BYTES: usize = 1000;
const MAX_ALTERNATIVES: usize = 16;
const MIN_HITS_OF_ALTERNATIVE: usize = 3;
const EXCERPT_CHARS: usize = 300;
const MAX_HIT_BYTES: usize = 2400;
/// With less room than this, no further hit is begun.
const MIN_ROOM_BYTES: usize = 600;

#[derive(Clone, Copy)]
pub enum Query<'a> {
    /// A `|` parts alternatives, which are each ranked by themselves.
    Words(&'a str),
    /// Bare, or as `/pattern/i`.
    Pattern(&'a str),
}

impl<'a> Query<'a> {
    /// For an argument that takes either.
    pub fn of(text: &'a str) -> Self {
        let is_pattern =
            text.strip_prefix('/').is_some_and(|rest| rest.trim_end_matches(['i', 'm', 's', 'u', 'g']).ends_with('/'));
        if is_pattern { Self::Pattern(text) } else { Self::Words(text) }
    }

    pub fn check(self) -> Result<(), ToolError> {
        if self.text().trim().is_empty() || self.text().len() > MAX_QUERY_BYTES {
            return Err(invalid("give some words to search for, 1,000 bytes at most."));
        }
        self.rank(&Corpus::default(), 1).map(drop)
    }

    pub fn text(self) -> &'a str {
        let (Self::Words(text) | Self::Pattern(text)) = self;
        text
    }

    /// Whether it has a word in square brackets, as a snapshot writes an element's state.
    fn names_mark(self) -> bool {
        let opening = if matches!(self, Self::Pattern(_)) { r"\[" } else { "[" };
        let mut inner = self.text().split(opening).skip(1).filter_map(|rest| rest.split_once([']', '=', '\\']));
        inner.any(|(word, _)| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_lowercase()))
    }

    fn rank(self, Corpus { passages, headings, .. }: &Corpus, limit: usize) -> Result<Ranking, ToolError> {
        let words = match self {
            Self::Words(words) => words,
            Self::Pattern(pattern) => {
                return rank::by_regex(pattern, passages, limit).map_err(|cause| invalid(printable(&cause)));
            }
        };
        let alternatives: Vec<&str> =
            words.splitn(MAX_ALTERNATIVES, '|').filter(|part| !part.trim().is_empty()).collect();
        let share = (limit / alternatives.len().max(1)).max(limit.min(MIN_HITS_OF_ALTERNATIVE));
        let mut all = Ranking::default();
        for alternative in alternatives {
            let by_words = Some(rank::rank(alternative, passages, headings, share)).filter(|found| found.total > 0);
            let Ranking { mut hits, total } = by_words.unwrap_or_else(|| rank::by_part(alternative, passages, share));
            hits.retain(|hit| !all.hits.contains(hit));
            all.hits.extend(hits);
            all.total += total;
        }
        Ok(all)
    }
}

/// Prints up to `limit` hits into `result`, and returns how many there were.
pub async fn search(
    call: &Call<'_>,
    tab: &Tab,
    query: Query<'_>,
    limit: usize,
    budget: usize,
    result: &mut ToolResult,
) -> Result<usize, ToolError> {
    let explain = |error| tab.explain(&error);
    tab.add_passwords(&tab.page.content.passwords().await.map_err(explain)?);
    let documents = tab.page.content.passages().await.map_err(explain)?;
    let corpus = Corpus::of(&documents);
    let encoder = tab.encoder();
    let ranking = query.rank(&corpus, limit)?;
    let count = ranking.hits.len();
    let shown = encoder.quote(&clip(query.text(), 100));
    result.print(match count {
        0 => {
            let is_for_action = call.request.view.find.is_some();
            let advice = " Try other words; a long list may have to be scrolled to load more.";
            format!("No matches found for {shown}.{}", if is_for_action { "" } else { advice })
        }
        _ if ranking.total > count && count >= limit => {
            format!("Found {} matches for {shown}; the best {count} follow (maxResults gives more):", ranking.total)
        }
        _ => format!("Found {count} match{} for {shown}:", if count == 1 { "" } else { "es" }),
    });
    note_limits(query, &documents, result);
    let pattern = match query {
        Query::Pattern(bare) if !bare.starts_with('/') => format!("/{bare}/"),
        _ => query.text().to_owned(),
    };
    let mut groups: Vec<Group> = Vec::new();
    for (document, index) in ranking.hits.iter().map(|hit| corpus.origins[*hit]) {
        let Some(mut hit) = tab.page.content.describe_hits(document, &[index]).await.map_err(explain)?.pop() else {
            continue;
        };
        shorten(&mut hit.lines, &|text| rank::excerpt(&pattern, &encoder.redact(text), EXCERPT_CHARS));
        Group::file(&mut groups, hit);
    }
    print(call, tab, &groups, budget, result);
    Ok(count)
}

/// So that a search which did not reach everything never passes for one that found nothing.
fn note_limits(query: Query<'_>, documents: &[(u64, Passages)], result: &mut ToolResult) {
    if query.names_mark() {
        result.note("marks such as [checked] are not searched; a snapshot shows them");
    }
    if documents.iter().any(|(_, passages)| passages.is_cut) {
        result.note("the page is too long or too deeply nested to search all of it");
    }
    let frames: usize = documents.iter().map(|(_, passages)| passages.frames).sum();
    if let Some(missed @ 1..) = (frames + 1).checked_sub(documents.len()) {
        result.note(format!("frames that have not loaded or did not answer, and so were not searched: {missed}"));
    }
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
                let is_known = |line: &Node| group.hits.iter().any(|hit| hit.shows_all_of(line));
                let new: Vec<Node> = lines.into_iter().filter(|line| !is_known(line)).collect();
                group.hits.retain(|hit| !new.iter().any(|line| line.shows_all_of(hit)));
                group.hits.extend(new);
            }
            None => groups.push(Self { heading, hits: lines }),
        }
    }
}

fn print(call: &Call, tab: &Tab, groups: &[Group], budget: usize, result: &mut ToolResult) {
    let mut left: usize = groups.iter().map(|group| group.hits.len().max(1)).sum();
    for (position, group) in groups.iter().enumerate() {
        for (index, node) in group.heading.iter().chain(&group.hits).enumerate() {
            if result.room(budget) < MIN_ROOM_BYTES {
                return result.note(format!("{left} more did not fit; narrow the search"));
            }
            if position > 0 && index == 0 {
                result.print("----");
            }
            let renderer = Renderer::new(MAX_HIT_BYTES.min(result.room(budget)), LineOrder::Document);
            result.print(show::tree(call, tab, std::slice::from_ref(node), renderer).text);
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
