//! A query as a small dictionary, and the one pass over a text that looks its words up there.
//!
//! A page is searched once, so indexing it would cost more than reading it.

use std::ops::Range;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::english;
use super::words::{self, Script};

/// Terms, and places in the phrase, are bits of a `u64`. A query's words beyond these are ignored.
pub const MAX_TERMS: usize = 64;
const MAX_QUERY_CHARS: usize = 1000;
const MIN_PREFIX_CHARS: usize = 3;
/// One character of a longer Chinese or Korean word is only a hint.
const LONE_CHARACTER_WEIGHT: f32 = 0.25;

#[derive(Default)]
pub struct Query {
    /// How much each term counts.
    pub weights: Vec<f32>,
    /// How many words (or CJK characters) the query has as a phrase, stop words included.
    pub phrase_length: usize,
    stems: HashMap<String, WordMatch>,
    spellings: HashMap<String, u64>,
    prefixes: Vec<(String, u64)>,
    /// A pair of CJK characters, or one alone.
    grams: HashMap<(char, Option<char>), WordMatch>,
}

/// How one word of a text matches the query.
#[derive(Debug, Clone, Copy, Default)]
pub struct WordMatch {
    /// The terms that the word is a form of.
    pub same: u64,
    pub synonym: u64,
    pub prefix: u64,
    /// The places in the phrase that are spelled like it.
    pub places: u64,
    /// A second reading of words already seen, such as a whole identifier after its parts.
    pub is_extra: bool,
}

impl Query {
    pub fn new(text: &str) -> Self {
        let text: String = text.chars().take(MAX_QUERY_CHARS).collect();
        let query = Self::build(&text, false);
        if query.weights.is_empty() { Self::build(&text, true) } else { query }
    }

    fn build(text: &str, keeps_stop_words: bool) -> Self {
        let mut query = Self::default();
        let mut folded = String::new();
        let mut previous = "";
        for (range, script) in words::runs(text) {
            let word = &text[range];
            if script == Script::Cjk {
                query.add_cjk(word);
                continue;
            }
            for part in words::parts(word) {
                words::fold(part, &mut folded);
                *query.spellings.entry(folded.clone()).or_default() |= query.next_place();
                if keeps_stop_words || !english::is_stop_word(&folded) {
                    query.add_word(&folded, 1.0);
                }
            }
            if words::parts(word).nth(1).is_some() {
                words::fold(word, &mut folded);
                query.add_word(&folded, 1.5);
            }
            if let Some(verb) = english::phrasal_verb(previous, word) {
                query.add_word(verb, 2.0);
            }
            previous = word;
        }
        query
    }

    fn next_place(&mut self) -> u64 {
        if self.phrase_length == MAX_TERMS {
            return 0;
        }
        self.phrase_length += 1;
        1 << (self.phrase_length - 1)
    }

    fn next_term(&mut self, weight: f32) -> u64 {
        if self.weights.len() == MAX_TERMS {
            return 0;
        }
        self.weights.push(weight);
        1 << (self.weights.len() - 1)
    }

    fn add_word(&mut self, folded: &str, weight: f32) {
        let stem = english::stem(folded);
        if folded.is_empty() || self.stems.get(&*stem).is_some_and(|word_match| word_match.same != 0) {
            return;
        }
        let term = self.next_term(weight);
        self.stems.entry(stem.to_string()).or_default().same = term;
        for synonym in english::synonyms(&stem) {
            self.stems.entry(synonym.to_owned()).or_default().synonym |= term;
        }
        if folded.chars().count() >= MIN_PREFIX_CHARS && !is_number(folded) {
            self.prefixes.push((folded.to_owned(), term));
        }
    }

    fn add_cjk(&mut self, run: &str) {
        let chars: Vec<char> = run.nfkc().collect();
        for (at, &c) in chars.iter().enumerate() {
            self.grams.entry((c, None)).or_default().places |= self.next_place();
            if let Some(&next) = chars.get(at + 1) {
                self.add_gram((c, Some(next)), 1.0);
            }
            // A Korean noun of one syllable shares no pair with itself under another particle.
            let is_short_noun = at == 0 && chars.len() == 2 && words::is_hangul(c);
            if chars.len() == 1 {
                self.add_gram((c, None), 1.0);
            } else if is_short_noun || words::is_han(c) {
                self.add_gram((c, None), LONE_CHARACTER_WEIGHT);
            }
        }
    }

    fn add_gram(&mut self, gram: (char, Option<char>), weight: f32) {
        if self.grams.get(&gram).is_none_or(|word_match| word_match.same == 0) {
            self.grams.entry(gram).or_default().same = self.next_term(weight);
        }
    }

    fn word_match(&self, folded: &str) -> WordMatch {
        let mut word_match = self.stems.get(&*english::stem(folded)).copied().unwrap_or_default();
        // One word of the text must not match two terms of the query.
        if word_match.same != 0 {
            word_match.synonym = 0;
        }
        word_match.places = self.spellings.get(folded).copied().unwrap_or_default();
        for (prefix, term) in &self.prefixes {
            if folded.starts_with(prefix) {
                word_match.prefix |= term;
            }
        }
        word_match
    }

    fn match_number(&self, digits: &str) -> WordMatch {
        if self.spellings.contains_key(digits) { self.word_match(digits) } else { WordMatch::default() }
    }

    fn match_gram(&self, c: char, next: Option<char>) -> WordMatch {
        let mut word_match = self.grams.get(&(c, None)).copied().unwrap_or_default();
        word_match.same |= self.grams.get(&(c, next)).map_or(0, |pair| pair.same);
        word_match
    }
}

fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

/// Reads texts against one query, working each distinct word out only once.
pub struct Scanner<'a> {
    query: &'a Query,
    known: HashMap<&'a str, Range<usize>>,
    matches: Vec<WordMatch>,
    folded: String,
}

impl<'a> Scanner<'a> {
    pub fn new(query: &'a Query) -> Self {
        Self { query, known: HashMap::default(), matches: Vec::new(), folded: String::new() }
    }

    /// Calls `visit` for each word in order, with the bytes of `text` that it came from.
    pub fn scan(&mut self, text: &'a str, mut visit: impl FnMut(WordMatch, Range<usize>)) {
        let mut previous = "";
        for (range, script) in words::runs(text) {
            let word = &text[range.clone()];
            match script {
                Script::Cjk => self.scan_cjk(word, range.start, &mut visit),
                // Numbers seldom repeat, so remembering them would only fill the table.
                Script::Spaced if is_number(word) && word.len() < 40 => visit(self.query.match_number(word), range),
                Script::Spaced => {
                    let matches = self.matches_of(word);
                    for word_match in &self.matches[matches] {
                        visit(*word_match, range.clone());
                    }
                    if let Some(verb) = english::phrasal_verb(previous, word) {
                        visit(WordMatch { is_extra: true, ..self.query.word_match(verb) }, range);
                    }
                }
            }
            previous = word;
        }
    }

    fn scan_cjk(&self, run: &str, start: usize, visit: &mut impl FnMut(WordMatch, Range<usize>)) {
        if self.query.grams.is_empty() {
            for _ in run.chars() {
                visit(WordMatch::default(), start..start);
            }
            return;
        }
        // Normalising can only shorten a run, so these ranges are exact for ordinary text and too early otherwise.
        let mut places = run.char_indices().map(|(at, c)| start + at..start + at + c.len_utf8());
        let mut chars = run.nfkc().peekable();
        while let Some(c) = chars.next() {
            visit(self.query.match_gram(c, chars.peek().copied()), places.next().unwrap_or(start..start));
        }
    }

    fn matches_of(&mut self, word: &'a str) -> Range<usize> {
        let matches = self.known.entry(word).or_insert_with(|| {
            let first = self.matches.len();
            for part in words::parts(word) {
                words::fold(part, &mut self.folded);
                self.matches.push(self.query.word_match(&self.folded));
            }
            if self.matches.len() - first > 1 {
                words::fold(word, &mut self.folded);
                self.matches.push(WordMatch { is_extra: true, ..self.query.word_match(&self.folded) });
            }
            first..self.matches.len()
        });
        matches.clone()
    }
}

/// The indices of the set bits.
pub fn terms_in(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let term = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(term)
    })
}
