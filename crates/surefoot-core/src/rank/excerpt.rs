//! The part of a long passage that shows why it was found.

use std::ops::Range;

use super::query::{MAX_TERMS, Query, Scanner, terms_in};

/// The window of `text` with most of the query's terms. With its `…` at each cut, it has at most `max_chars` characters.
///
/// A query that is written `/pattern/` shows the first match.
pub fn excerpt(query: &str, text: &str, max_chars: usize) -> String {
    let length = text.chars().count();
    if length <= max_chars {
        return text.to_owned();
    }
    if max_chars < 3 {
        return "…".chars().take(max_chars).collect();
    }
    let room = max_chars - 2;
    let focus = first_match(query, text).unwrap_or_else(|| densest(query, text, room));
    // A sentence is understood from what follows its key words more than from what precedes them.
    let start = focus.start.saturating_sub(room.saturating_sub(focus.len()) / 3);
    let chars = text.chars();
    if start <= 1 {
        chars.take(room + 1).chain(['…']).collect()
    } else if start + room + 1 >= length {
        ['…'].into_iter().chain(chars.skip(length - room - 1)).collect()
    } else {
        ['…'].into_iter().chain(chars.skip(start).take(room)).chain(['…']).collect()
    }
}

/// In characters.
fn first_match(query: &str, text: &str) -> Option<Range<usize>> {
    super::pattern::between_slashes(query)?;
    let found = super::pattern::compile(query).ok()?.find(text)?;
    let start = text[..found.start()].chars().count();
    Some(start..start + found.as_str().chars().count())
}

/// The first stretch of at most `room` characters with the most distinct terms.
fn densest(query: &str, text: &str, room: usize) -> Range<usize> {
    let query = Query::new(query);
    let mut found: Vec<(Range<usize>, [u64; 2])> = Vec::new();
    let mut bytes_passed = 0;
    let mut chars_passed = 0;
    Scanner::new(&query).scan(text, |word_match, bytes| {
        let any = word_match.same | word_match.synonym | word_match.prefix;
        if any != 0 && bytes.start >= bytes_passed {
            chars_passed += text[bytes_passed..bytes.start].chars().count();
            bytes_passed = bytes.start;
            // A term as itself is in both sets, so it counts double.
            found.push((chars_passed..chars_passed + text[bytes].chars().take(room).count(), [any, word_match.same]));
        }
    });

    let mut counts = [[0usize; MAX_TERMS]; 2];
    let mut first = 0;
    let mut best = 0..0;
    let mut best_distinct = 0;
    for (place, sets) in &found {
        for (counts, terms) in counts.iter_mut().zip(*sets) {
            for term in terms_in(terms) {
                counts[term] += 1;
            }
        }
        let is_spare = |counts: &[[usize; MAX_TERMS]; 2], sets: [u64; 2]| {
            (0..2).all(|set| terms_in(sets[set]).all(|term| counts[set][term] > 1))
        };
        while place.end - found[first].0.start > room || is_spare(&counts, found[first].1) {
            for (counts, terms) in counts.iter_mut().zip(found[first].1) {
                for term in terms_in(terms) {
                    counts[term] -= 1;
                }
            }
            first += 1;
        }
        let distinct = counts.as_flattened().iter().filter(|&&count| count > 0).count();
        if distinct > best_distinct {
            best = found[first].0.start..place.end;
            best_distinct = distinct;
        }
    }
    best
}
