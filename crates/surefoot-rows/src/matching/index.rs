//! Finds the earlier rows that are worth comparing with a row, at eight bytes for each way to find one.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

/// An entry is the start of a hash, and then a row's number in so many bits.
const ROW_BITS: u32 = 26;
pub const MAX_INDEXED: usize = 1 << ROW_BITS;
/// In a longer run of equal hashes, the rows at its start that are no longer free are passed over only once.
const SHORT_RUN: usize = 8;

pub struct Index {
    entries: Vec<u64>,
    first_free: HashMap<usize, usize>,
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn entry(hash: u64, row: usize) -> u64 {
    (hash >> ROW_BITS << ROW_BITS) | row as u64
}

fn row_of(entry: &u64) -> usize {
    *entry as usize % MAX_INDEXED
}

impl Index {
    pub fn new(mut entries: Vec<u64>) -> Self {
        entries.sort_unstable();
        entries.dedup();
        entries.shrink_to_fit();
        Self { entries, first_free: HashMap::new() }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The places of the entries with this hash.
    pub fn places(&self, hash: u64) -> std::ops::Range<usize> {
        let start = self.entries.partition_point(|other| *other < entry(hash, 0));
        start..self.entries.partition_point(|other| *other <= entry(hash, MAX_INDEXED - 1))
    }

    pub fn rows(&self, hash: u64) -> impl Iterator<Item = usize> {
        self.entries[self.places(hash)].iter().map(row_of)
    }

    /// As [`Self::rows`], from the first that is free. A row that is not free never becomes so.
    pub fn rows_from_free(&mut self, hash: u64, is_free: impl Fn(usize) -> bool) -> impl Iterator<Item = usize> {
        let mut places = self.places(hash);
        if places.len() > SHORT_RUN {
            let first = self.first_free.entry(places.start).or_insert(places.start);
            while *first + 1 < places.end && !is_free(row_of(&self.entries[*first])) {
                *first += 1;
            }
            places.start = *first;
        }
        self.entries[places].iter().map(row_of)
    }
}
