//! BM25 over passages, with evidence from each one's heading and neighbours.

use foldhash::HashMap;

use super::Passage;
use super::query::{Query, Scanner, terms_in};

const SATURATION: f32 = 0.9;
/// Below BM25's usual 0.75, or a page's many one-word links would outrank its prose.
const LENGTH_PENALTY: f32 = 0.4;

// What a term is worth when it is not in the passage as itself.
const AS_SYNONYM: f32 = 0.6;
const AS_PREFIX: f32 = 0.35;
const IN_HEADING: f32 = 0.6;
const IN_SECTION: f32 = 0.5;
/// In a section longer than this, one passage says less and less about another.
const CLOSE_SECTION_PASSAGES: f32 = 8.0;

const PHRASE_BONUS: f32 = 3.0;
const SPELLING_BONUS: f32 = 1.25;
const NAMED_CONTROL_BONUS: f32 = 1.2;
/// Earned in proportion to how many of the query's neighbouring words are neighbours in the passage.
const ADJACENCY_BONUS: f32 = 0.5;

pub struct Scored {
    pub index: usize,
    pub score: f32,
    /// It holds a query of several words, word for word.
    pub has_phrase: bool,
}

/// Which of the query's terms one text contains.
#[derive(Default)]
struct TermHits {
    words: u32,
    same: u64,
    synonym: u64,
    prefix: u64,
    repeated: u64,
    adjacent: u64,
    is_verbatim: bool,
}

impl TermHits {
    fn of<'a>(text: &'a str, scanner: &mut Scanner<'a>, query: &Query) -> Self {
        let mut hits = Self::default();
        let mut phrase_so_far = 0u64;
        let mut previous_places = 0u64;
        scanner.scan(text, |word_match, _| {
            hits.repeated |= hits.same & word_match.same;
            hits.same |= word_match.same;
            hits.synonym |= word_match.synonym;
            hits.prefix |= word_match.prefix;
            if !word_match.is_extra {
                hits.words += 1;
                phrase_so_far = (phrase_so_far << 1 | 1) & word_match.places;
                hits.is_verbatim |= phrase_so_far >> query.phrase_length.saturating_sub(1) != 0;
                hits.adjacent |= previous_places << 1 & word_match.places;
                previous_places = word_match.places;
            }
        });
        hits
    }

    fn terms(&self) -> u64 {
        self.same | self.synonym | self.prefix
    }

    fn strength(&self, term: usize) -> f32 {
        let kinds = [(self.same, 1.0), (self.synonym, AS_SYNONYM), (self.prefix, AS_PREFIX)];
        kinds.into_iter().find(|(terms, _)| terms >> term & 1 == 1).map_or(0.0, |(_, strength)| strength)
    }
}

#[derive(Default)]
struct Section {
    passages: u32,
    heading: TermHits,
    body: TermHits,
}

/// Every passage that matches at all, in document order.
pub fn score<'a>(query: &'a Query, passages: &[Passage<'a>], headings: &[&'a str]) -> Vec<Scored> {
    let mut scanner = Scanner::new(query);
    let mut sections: HashMap<usize, Section> = HashMap::default();
    let mut matches = Vec::new();
    let mut frequencies = vec![0.0; query.weights.len()];
    let mut words = 0.0;
    for (index, passage) in passages.iter().enumerate() {
        let hits = TermHits::of(passage.text, &mut scanner, query);
        words += f64::from(hits.words);
        let section = sections.entry(passage.section).or_insert_with(|| {
            let heading = headings.get(passage.section).copied().unwrap_or_default();
            let is_also_passage = heading == passage.text;
            let heading = TermHits::of(heading, &mut scanner, query);
            if !is_also_passage {
                for term in terms_in(heading.terms()) {
                    frequencies[term] += heading.strength(term);
                }
            }
            Section { heading, ..Section::default() }
        });
        section.passages += 1;
        section.body.same |= hits.same;
        section.body.synonym |= hits.synonym;
        if hits.terms() != 0 {
            for term in terms_in(hits.terms()) {
                frequencies[term] += hits.strength(term);
            }
            matches.push((index, hits));
        }
    }

    let count = passages.len() as f32;
    let average_words = (words as f32 / count).max(1.0);
    let rarity = |frequency: f32| (1.0 + ((count - frequency).max(0.0) + 0.5) / (frequency + 0.5)).ln();
    // A term that the page lacks cannot tell passages apart, so it gets no weight.
    let term_weight =
        |(&frequency, weight): (&f32, &f32)| if frequency > 0.0 { weight * rarity(frequency) } else { 0.0 };
    let term_weights: Vec<f32> = frequencies.iter().zip(&query.weights).map(term_weight).collect();

    let scored = matches.iter().map(|(index, hits)| {
        let passage = &passages[*index];
        let relevance = relevance(hits, &sections[&passage.section], &term_weights, average_words);
        let has_phrase = hits.is_verbatim && query.phrase_length > 1;
        Scored { index: *index, score: relevance * bonus(hits, passage, query), has_phrase }
    });
    scored.collect()
}

fn relevance(hits: &TermHits, section: &Section, term_weights: &[f32], average_words: f32) -> f32 {
    let damping = SATURATION * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * hits.words as f32 / average_words);
    let closeness = (CLOSE_SECTION_PASSAGES / section.passages as f32).min(1.0);
    let mut sum = 0.0;
    let mut covered = 0.0;
    for (term, term_weight) in term_weights.iter().enumerate() {
        // Counted to two, after which BM25 gives little more.
        let times = if hits.repeated >> term & 1 == 1 { 2.0 } else { 1.0 };
        let strength = hits.strength(term);
        let own = strength * times * (SATURATION + 1.0) / (times + damping);
        let heading = IN_HEADING * section.heading.strength(term);
        let around = heading.max(IN_SECTION * closeness * section.body.strength(term));
        sum += term_weight * (own.max(around) + 0.25 * own.min(heading));
        covered += term_weight * strength.max(around);
    }
    // A loose match of most terms should beat an exact match of one rare term.
    sum * (0.25 + covered / term_weights.iter().sum::<f32>())
}

fn bonus(hits: &TermHits, passage: &Passage, query: &Query) -> f32 {
    let pairs = query.phrase_length.saturating_sub(1);
    if !hits.is_verbatim {
        return 1.0 + ADJACENCY_BONUS * hits.adjacent.count_ones() as f32 / pairs.max(1) as f32;
    }
    let names_control = passage.is_control && hits.words as usize <= query.phrase_length + 1;
    (if pairs > 0 { PHRASE_BONUS } else { SPELLING_BONUS }) * if names_control { NAMED_CONTROL_BONUS } else { 1.0 }
}
