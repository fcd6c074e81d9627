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
pub use pattern::{by_regex, compile_bare};

/// A hit with less than this share of the best score is noise.
const FLOOR: f32 = 0.25;
/// The same, once the query has been found word for word.
const FLOOR_UNDER_PHRASE: f32 = 0.35;
const HITS_PER_SECTION: usize = 2;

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

/// The passages that best answer `query`. Equals keep their document order.
pub fn rank(query: &str, passages: &[Passage], headings: &[&str], limit: usize) -> Ranking {
    let query = query::Query::new(query);
    let mut scored = score::score(&query, passages, headings);
    let total = scored.len();
    let Some(best) = scored.iter().max_by(|a, b| a.score.total_cmp(&b.score)) else {
        return Ranking::default();
    };
    let floor = best.score * if best.has_phrase { FLOOR_UNDER_PHRASE } else { FLOOR };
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
