//! Ranking for `browser_find`: an agent asks in its own words and reads a few passages, not the page.

mod english;
mod excerpt;
pub(crate) mod pattern;
mod query;
mod score;
#[cfg(test)]
mod tests;
mod words;

use foldhash::{HashMap, HashSet};

pub use excerpt::excerpt;
pub use pattern::{by_part, by_regex, compile_bare};

/// A hit with less than this share of the best score is noise.
const FLOOR: f32 = 0.25;
/// The same, once the query has been found word for word.
const FLOOR_UNDER_PHRASE: f32 = 0.35;
const HITS_PER_SECTION: usize = 2;
const MAX_NAME_WORDS: usize = 2;

/// A paragraph, table row, list item, heading or control.
#[derive(Debug, Clone, Copy)]
pub struct Passage<'a> {
    pub text: &'a str,
    /// An index into the headings. One beyond them is a section without a heading.
    pub section: usize,
    pub is_control: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Ranking {
    /// Indices of passages, best first.
    pub hits: Vec<usize>,
    /// How many passages matched at all, however weakly.
    pub total: usize,
}

/// The passages that best answer `text`. Equals keep their document order.
pub fn rank(text: &str, passages: &[Passage], headings: &[&str], limit: usize) -> Ranking {
    let query = query::Query::new(text);
    let mut scored = score::score(&query, passages, headings);
    let mut total = scored.len();
    let Some(best) = scored.iter().max_by(|a, b| a.score.total_cmp(&b.score)) else {
        return Ranking::default();
    };
    let has_phrase = best.has_phrase;
    // A word or two that the page has just so is a name, and what only resembles it is noise.
    if query.phrase_length <= MAX_NAME_WORDS {
        let name = text.trim().to_lowercase();
        let is_named = |hit: &score::Scored| passages[hit.index].text.to_lowercase().contains(&name);
        if scored.iter().any(is_named) {
            scored.retain(is_named);
            total = scored.len();
        }
    }
    let floor =
        scored.iter().map(|hit| hit.score).fold(0.0, f32::max) * if has_phrase { FLOOR_UNDER_PHRASE } else { FLOOR };
    scored.retain(|hit| hit.score >= floor);
    scored.sort_by(|a, b| b.score.total_cmp(&a.score));

    // Where few sections match, as with the rows of one table, they share the whole limit.
    let sections: HashSet<usize> = scored.iter().map(|hit| passages[hit.index].section).collect();
    let share = if sections.len() <= 3 { limit } else { HITS_PER_SECTION.max(limit / sections.len()) };
    let mut taken: HashMap<usize, usize> = HashMap::default();
    let hits = scored.iter().map(|hit| hit.index).filter(|&index| {
        let count = taken.entry(passages[index].section).or_default();
        *count += 1;
        *count <= share
    });
    Ranking { hits: hits.take(limit).collect(), total }
}
