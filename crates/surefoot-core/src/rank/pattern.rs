//! Search by regular expression, with an engine whose time is linear in the text.

use regex::{Regex, RegexBuilder};

use super::{Passage, Ranking};

const MAX_PATTERN_CHARS: usize = 1000;
const MAX_COMPILED_BYTES: usize = 2 << 20;
const MIN_PART_CHARS: usize = 5;

/// The passages that match `pattern`, bare or as `/pattern/flags`, in document order.
pub fn by_regex(pattern: &str, passages: &[Passage], limit: usize) -> Result<Ranking, String> {
    let regex = compile(pattern)?;
    let mut hits: Vec<usize> = (0..passages.len()).filter(|&index| regex.is_match(passages[index].text)).collect();
    let total = hits.len();
    hits.truncate(limit);
    Ok(Ranking { hits, total })
}

/// The passages that have `text` as a part of a word, for a search that found no whole one.
pub fn by_part(text: &str, passages: &[Passage], limit: usize) -> Ranking {
    let text = text.trim();
    let pattern = format!("/{}/i", regex::escape(text));
    // A sign such as a star is no word, and so is found only here.
    let has_sign = text.chars().any(|c| !c.is_alphanumeric());
    (has_sign || text.chars().count() >= MIN_PART_CHARS)
        .then(|| by_regex(&pattern, passages, limit).ok())
        .flatten()
        .unwrap_or_default()
}

pub fn compile(pattern: &str) -> Result<Regex, String> {
    let (source, flags) = between_slashes(pattern).unwrap_or((pattern, ""));
    compile_bare(source, flags)
}

pub fn compile_bare(source: &str, flags: &str) -> Result<Regex, String> {
    if source.chars().count() > MAX_PATTERN_CHARS {
        return Err(format!("the regular expression is over {MAX_PATTERN_CHARS} characters; shorten it"));
    }
    let built = RegexBuilder::new(source)
        .case_insensitive(flags.contains('i'))
        .multi_line(flags.contains('m'))
        .dot_matches_new_line(flags.contains('s'))
        .size_limit(MAX_COMPILED_BYTES)
        .nest_limit(40)
        .build();
    built.map_err(|error| match error {
        regex::Error::CompiledTooBig(_) => "the regular expression is too large; use smaller repeat counts".to_owned(),
        error => {
            let message = error.to_string();
            let cause = message.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("the regular expression is invalid: {cause}; fix it, or escape punctuation with \\")
        }
    })
}

/// The pattern and flags of `/pattern/flags`. A path such as `/api/users` is not one.
pub fn between_slashes(pattern: &str) -> Option<(&str, &str)> {
    let (source, flags) = pattern.strip_prefix('/')?.rsplit_once('/')?;
    let is_flag = |flag: char| "gimsu".contains(flag) && flags.matches(flag).count() == 1;
    (!source.is_empty() && flags.chars().all(is_flag)).then_some((source, flags))
}
