//! Which rows of a list's next view are new. It knows a row only by its digest.
//!
//! Equal rows may be one record that is shown again, or two records that read alike. A row is left out only on
//! evidence of the first.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

#[derive(Default)]
pub struct SeenRows {
    rows: HashSet<u64>,
    /// The rows of the last view, with those that were added to it.
    latest: Vec<u64>,
    /// A digest of each whole view since the reading began or was taken up again.
    views: HashSet<u64>,
    /// One view had equal rows, so a link or a code does not identify a row of this list.
    has_equal_rows: bool,
    /// Set while pages that were read before are passed over: the last row that was read.
    resume_after: Option<u64>,
    /// Rows that were shown again and left out, beyond those with which a view overlaps the last.
    pub repeats: u64,
    /// Rows that were kept although they equal one of an earlier view.
    pub doubtful: u64,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Novelty {
    /// The view shows nothing but what the last one did.
    Unchanged,
    /// It is an earlier view again.
    Loop,
    /// For each row, whether to keep it.
    Rows(Vec<bool>),
}

impl SeenRows {
    /// `follows` says that the rows were added to the last view. `identified` says for each row whether it has a link
    /// or a code.
    pub fn admit(&mut self, digests: &[u64], identified: &[bool], follows: bool) -> Novelty {
        let overlap = if follows { 0 } else { self.overlap(digests) };
        if overlap == digests.len() {
            return Novelty::Unchanged;
        }
        if !follows {
            let mut hasher = DefaultHasher::new();
            digests.hash(&mut hasher);
            if !self.views.insert(hasher.finish()) {
                return Novelty::Loop;
            }
            self.latest.clear();
        }
        self.latest.extend(digests);
        self.has_equal_rows |= digests.iter().collect::<HashSet<_>>().len() < digests.len();
        let rows = digests.iter().zip(identified).enumerate();
        let kept =
            rows.map(|(at, (digest, is_identified))| at >= overlap && self.keeps(*digest, *is_identified)).collect();
        self.rows.extend(digests);
        Novelty::Rows(kept)
    }

    /// For a reading that is taken up again at this view. False if the view has no row that was read.
    pub fn resume(&mut self, digests: &[u64], follows: bool) -> bool {
        self.views.clear();
        if follows || (!digests.is_empty() && self.overlap(digests) > 0) {
            return true;
        }
        let is_known = digests.iter().filter(|digest| self.rows.contains(digest)).count() * 2 > digests.len();
        if is_known {
            self.resume_after = self.resume_after.or(self.latest.last().copied());
            self.latest.clear();
        }
        is_known || self.rows.is_empty()
    }

    fn keeps(&mut self, digest: u64, is_identified: bool) -> bool {
        if !self.rows.contains(&digest) {
            return true;
        }
        if self.resume_after.is_some() {
            self.resume_after.take_if(|last| *last == digest);
            return false;
        }
        let is_repeat = is_identified && !self.has_equal_rows;
        *(if is_repeat { &mut self.repeats } else { &mut self.doubtful }) += 1;
        !is_repeat
    }

    /// How many rows at the view's start are the end of the last view. One row, or a run of equal ones, may be chance.
    fn overlap(&self, digests: &[u64]) -> usize {
        let is_overlap = |count: &usize| {
            let start = &digests[..*count];
            self.latest.ends_with(start) && (*count == self.latest.len() || start.iter().any(|row| *row != start[0]))
        };
        (1..=digests.len().min(self.latest.len())).rev().find(is_overlap).unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A letter is a row, and a capital has an identifier. `+` starts a view that follows, and `>` one that resumes.
    fn collected(views: &str) -> String {
        let mut seen = SeenRows::default();
        let outcome = |view: &str| {
            let rows = view.trim_start_matches(['+', '>']);
            let digests: Vec<u64> = rows.chars().map(u64::from).collect();
            let identified: Vec<bool> = rows.chars().map(char::is_uppercase).collect();
            if view.starts_with('>') && !seen.resume(&digests, false) {
                return "unknown".into();
            }
            match seen.admit(&digests, &identified, view.starts_with('+')) {
                Novelty::Unchanged => "same".into(),
                Novelty::Loop => "loop".into(),
                Novelty::Rows(kept) => {
                    rows.chars().zip(kept).map(|(row, is_kept)| if is_kept { row } else { '_' }).collect()
                }
            }
        };
        views.split(' ').map(outcome).collect::<Vec<String>>().join(" ")
    }

    #[test]
    fn a_row_is_left_out_only_if_it_is_known_to_be_shown_again() {
        for (case, views, wanted) in [
            ("a last page that repeats", "abc de de", "abc de same"),
            ("a pager that wraps", "ab cd ab", "ab cd loop"),
            ("a last page that is filled from the one before", "abc bcd", "abc __d"),
            ("a list that is drawn again, longer", "ab abcd abcde", "ab __cd ____e"),
            ("a row that a new one pushed to the next page", "ABC CDE", "ABC _DE"),
            ("equal rows on one page", "aab", "aab"),
            ("equal rows on two pages", "abc cde", "abc cde"),
            ("equal rows in a run", "abb bbc", "abb bbc"),
            ("equal rows with one link", "AAB BC", "AAB BC"),
            ("a feed that repeats an item", "AB +BC +", "AB _C same"),
            ("going on where it stopped", "ab cd >cd ef", "ab cd same ef"),
            ("going on from the first page", "ab cd >ab cd ea", "ab cd __ __ ea"),
            ("going on in another list", "ab >xy", "ab unknown"),
        ] {
            assert_eq!(collected(views), wanted, "{case}");
        }
    }
}
