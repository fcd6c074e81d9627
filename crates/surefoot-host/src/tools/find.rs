//! browser_find: ranks the passages of every frame, and shows the best with their headings and refs.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_browser::{Hit, Passages};
use surefoot_core::encode::clip;
use surefoot_core::error::ToolError;
use surefoot_core::rank::{self, Passage};
use surefoot_core::snapshot::{LineOrder, Node, Renderer};
use surefoot_core::tool::{Definition, StepValue, Tool, ToolKind};

use super::common::output_file;
use crate::action::broker::ReadHandler;
use crate::action::call::Call;
use crate::action::show;
use crate::result::ToolResult;
use crate::result::explain::invalid;
use crate::state::tab::Tab;

const DEFAULT_HITS: usize = 8;
const MAX_HITS: usize = 50;
const MAX_QUERY_BYTES: usize = 1000;
const EXCERPT_CHARS: usize = 300;
const MAX_HIT_BYTES: usize = 1600;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Find {
    /// Words or a question. Hits are ranked, so the wording need not be the page's.
    pub text: Option<String>,
    /// A regular expression in place of text, bare or as /pattern/i.
    pub regex: Option<String>,
    /// How many hits: 8 by default, 50 at most.
    pub max_results: Option<usize>,
    /// Save to this file in the project, in place of the reply.
    pub filename: Option<String>,
}

impl Tool for Find {
    const DEFINITION: Definition = Definition {
        command: Some("find"),
        positionals: &["text"],
        examples: &["find 'cancel my subscription'", "find --regex '/order \\d+/i'"],
        rare_arguments: &["filename"],
        step_value: StepValue::ReplyText,
        ..Definition::new::<Self>(
            "browser_find",
            ToolKind::Read,
            "Ranked search of the whole page; gives passages with refs.",
        )
    };
}

#[async_trait]
impl ReadHandler for Find {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        let query = match (&self.text, &self.regex) {
            (Some(query), None) | (None, Some(query)) if !query.trim().is_empty() && query.len() <= MAX_QUERY_BYTES => {
                query
            }
            _ => return Err(invalid("give either text or regex, of 1 to 1,000 bytes.")),
        };
        let file = output_file::destination(call, self.filename.as_deref())?;
        let explain = |error| tab.explain(&error);
        tab.add_passwords(&tab.page.content.passwords().await.map_err(explain)?);
        let documents = tab.page.content.passages().await.map_err(explain)?;
        let Corpus { passages, headings, origins } = Corpus::of(&documents);
        let limit = self.max_results.unwrap_or(DEFAULT_HITS).clamp(1, MAX_HITS);
        let encoder = tab.encoder();
        let ranking = match self.regex {
            Some(_) => rank::by_regex(query, &passages, limit).map_err(|cause| invalid(encoder.inline(&cause)))?,
            None => rank::rank(query, &passages, &headings, limit),
        };

        let count = ranking.hits.len();
        let shown = encoder.quote(&clip(query, 100));
        let mut result = ToolResult::read(call.tool(), format!("{count} matches for {shown}"));
        result.add_evidence("matches", count);
        result.print(match count {
            0 => format!(
                "No matches found for {shown}. Try other words; a long list may have to be scrolled to load more."
            ),
            _ if ranking.total > count && count == limit => {
                format!("Found {} matches for {shown}; the best {count} follow (maxResults gives more):", ranking.total)
            }
            _ => format!("Found {count} match{} for {shown}, best first:", if count == 1 { "" } else { "es" }),
        });
        if documents.iter().any(|(_, passages)| passages.is_cut) {
            result.note("the page is too long to search to its end");
        }
        let pattern =
            if self.regex.is_some() && !query.starts_with('/') { format!("/{query}/") } else { query.clone() };
        let mut groups: Vec<Group> = Vec::new();
        for (document, index) in ranking.hits.iter().map(|hit| origins[*hit]) {
            let Some(mut hit) = tab.page.content.describe_hits(document, &[index]).await.map_err(explain)?.pop() else {
                continue;
            };
            shorten(&mut hit.lines, &|text| rank::excerpt(&pattern, &encoder.redact(text), EXCERPT_CHARS));
            Group::file(&mut groups, hit);
        }
        print(call, tab, &groups, if file.is_some() { output_file::FILE_BYTES } else { call.budget }, &mut result);
        if let Some(path) = file {
            output_file::move_output(call, &path, "Matches", &mut result)?;
        }
        Ok(result)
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
                let new: Vec<Node> = lines.into_iter().filter(|line| !group.hits.contains(line)).collect();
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
            if result.room(budget) < MAX_HIT_BYTES {
                return result.note(format!("{left} more did not fit; narrow the search"));
            }
            if position > 0 && index == 0 {
                result.print("----");
            }
            let renderer = Renderer::new(MAX_HIT_BYTES, LineOrder::Document);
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
