//! "Did you mean", shared by everything that takes a name.

/// The known name that `given` is most likely a typo for.
pub fn closest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let given: String = given.chars().take(80).collect::<String>().to_lowercase();
    known
        .into_iter()
        .map(|name| {
            let lower = name.to_lowercase();
            let is_suffix = given.len() > 2 && lower.ends_with(&given);
            (if is_suffix { 0.9 } else { strsim::normalized_damerau_levenshtein(&given, &lower) }, name)
        })
        .filter(|(similarity, _)| *similarity >= 0.6)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

/// ` Did you mean X?`, or nothing.
pub fn hint<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    closest(given, known).map(|name| format!(" Did you mean {name}?")).unwrap_or_default()
}

/// How many characters have to be added, dropped, changed or swapped to make one text the other.
pub fn edits(one: &str, other: &str) -> usize {
    strsim::osa_distance(one, other)
}
