//! Suggests a `success` from what a page said after a commit.

use crate::evidence::feedback::is_error_text;
use crate::interpolation::escaped;

const MIN_CHARS: usize = 4;
const MAX_CHARS: usize = 100;

/// `said` has the most telling texts first, and `values` are what the task entered.
pub fn suggest_success(said: &[String], values: &[String]) -> Option<String> {
    Some(format!("shows('{}')", escaped(&lasting_words(said, values)?, '\'')))
}

/// The words of that suggestion.
pub fn lasting_words(said: &[String], values: &[String]) -> Option<String> {
    let has_value = |text: &str| values.iter().any(|value| value.chars().count() >= MIN_CHARS && text.contains(value));
    let is_news = |text: &&String| {
        let is_progress =
            text.ends_with(['…']) || text.ends_with("...") || (text.ends_with("ing") && !text.contains(' '));
        // One word alone is a button's or a heading's, unless it is such as "Saved".
        let is_label =
            !text.trim().contains(' ') && !text.trim_end_matches(['.', '!']).ends_with("ed") && !has_value(text);
        !is_progress && !is_label && !is_error_text(text)
    };
    let parts = said.iter().filter(is_news).filter_map(|text| {
        let parts = lasting_parts(text, values)
            .into_iter()
            .filter(|part| (MIN_CHARS..=MAX_CHARS).contains(&part.chars().count()));
        parts.rev().max_by_key(|part| (has_value(part), part.contains(' ')))
    });
    // A text that is only a value is also shown by a page that has not saved it.
    parts.min_by_key(|part| values.contains(part))
}

/// The sentences of a text, cut where it has a number or a time that the next run will not have.
fn lasting_parts(text: &str, values: &[String]) -> Vec<String> {
    let is_passing = |word: &&str| {
        let bare = word.trim_matches(|c: char| !c.is_alphanumeric());
        word.contains(|c: char| c.is_ascii_digit())
            && !values.iter().any(|value| value.split_whitespace().any(|own| own == bare))
    };
    let sentences = text.split_inclusive(". ").flat_map(|sentence| {
        let words: Vec<&str> = sentence.split_whitespace().collect();
        words.split(is_passing).map(|part| part.join(" ")).collect::<Vec<_>>()
    });
    sentences.collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_suggestion_has_what_every_run_will_show() {
        let values = ["R-100".to_owned(), "Ana's notes".into()];
        for (said, wanted) in [
            (&["Saving…", "Post published. View post"][..], Some("shows('Post published.')")),
            (&["Claim 17 filed for R-100 at 10:42"], Some("shows('filed for R-100 at')")),
            (&["Ana's notes", "Record saved"], Some("shows('Record saved')")),
            (&["Ana's notes"], Some(r"shows('Ana\'s notes')")),
            (&["Name is required", "12", "Stop"], None),
        ] {
            let said: Vec<String> = said.iter().map(|text| (*text).into()).collect();
            assert_eq!(super::suggest_success(&said, &values).as_deref(), wanted);
        }
    }
}
