//! Finds a secret, or what a cut has left of it. Pages choose both texts, so the time is linear in their lengths.

use std::ops::Range;

/// Includes overlapping occurrences. Use it only for a short `needle`, since each occurrence is compared anew.
pub fn every_occurrence<'a>(text: &'a str, needle: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let find = move |from: usize| Some(from + text.get(from..)?.find(needle)?);
    let step = needle.chars().next().map_or(1, char::len_utf8);
    std::iter::successors(find(0), move |at| find(at + step)).map(move |at| at..at + needle.len())
}

/// For each of the ascending `cuts`, the longest start of `secret` that ends there.
pub fn heads(text: &str, cuts: &[usize], secret: &str) -> Vec<Range<usize>> {
    let text = text.as_bytes();
    let secret = secret.as_bytes();
    let lengths = overlaps(|at| text[at], cuts.iter().copied(), |at| secret[at], secret.len());
    cuts.iter().zip(lengths).map(|(cut, length)| cut - length..*cut).collect()
}

/// For each of the ascending `cuts`, the longest end of `secret` that starts there.
pub fn tails(text: &str, cuts: &[usize], secret: &str) -> Vec<Range<usize>> {
    let from_end = |text: &str, at: usize| text.as_bytes()[text.len() - 1 - at];
    let mirrored = cuts.iter().rev().map(|cut| text.len() - cut);
    let lengths = overlaps(|at| from_end(text, at), mirrored, |at| from_end(secret, at), secret.len());
    cuts.iter().rev().zip(lengths).map(|(cut, length)| *cut..cut + length).collect()
}

/// Knuth, Morris and Pratt's search, which knows at each byte how much of the needle has just been seen.
fn overlaps(
    text: impl Fn(usize) -> u8,
    cuts: impl Iterator<Item = usize>,
    needle: impl Fn(usize) -> u8,
    length: usize,
) -> Vec<usize> {
    let advance = |borders: &[usize], mut matched: usize, byte: u8| {
        while matched > 0 && (matched == length || needle(matched) != byte) {
            matched = borders[matched - 1];
        }
        matched + usize::from(matched < length && needle(matched) == byte)
    };
    let mut borders = vec![0];
    let mut matched = 0;
    let mut done = 0;
    let overlap = |cut: usize| {
        if cut - done > length {
            matched = 0;
            done = cut - length;
        }
        for at in done..cut {
            matched = advance(&borders, matched, text(at));
            // The table is built only as far as the needle has matched, which in most texts is a byte or two.
            if matched > borders.len() {
                borders.push(advance(&borders, borders[matched - 2], needle(matched - 1)));
            }
        }
        done = cut;
        matched
    };
    cuts.map(overlap).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn it_finds_what_trying_every_length_finds(text in "[aaé]{0,30}", secret in "[aaé]{0,8}", step in 1..12_usize) {
            let bounds = |text: &str| (0..=text.len()).filter(|at| text.is_char_boundary(*at)).collect::<Vec<_>>();
            let (cuts, splits): (Vec<_>, _) = (bounds(&text).into_iter().step_by(step).collect(), bounds(&secret));
            let head = |cut: &usize| cut - splits.iter().rfind(|at| text[..*cut].ends_with(&secret[..**at])).unwrap()..*cut;
            let tail = |cut: &usize| {
                *cut..cut + secret.len() - splits.iter().find(|at| text[*cut..].starts_with(&secret[**at..])).unwrap()
            };
            prop_assert_eq!(heads(&text, &cuts, &secret), cuts.iter().map(head).collect::<Vec<_>>());
            prop_assert_eq!(tails(&text, &cuts, &secret), cuts.iter().rev().map(tail).collect::<Vec<_>>());
        }
    }
}
