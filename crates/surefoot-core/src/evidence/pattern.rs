//! The patterns by which a user names requests: `[METHOD] PATH-OR-URL [OPERATION]`, with `*` for anything.

use url::{Position, Url};

/// The query counts only if the pattern has one. A batch matches only if each of its operations does.
pub fn matches(pattern: &str, method: &str, url: &Url, operation: Option<&str>) -> bool {
    let (wanted_method, rest) = match pattern.trim().split_once(' ') {
        Some((first, rest)) if first.chars().all(|c| c.is_ascii_alphabetic()) => (first, rest.trim()),
        _ => (method, pattern.trim()),
    };
    let (place, wanted_operation) =
        rest.split_once(' ').map_or((rest, None), |(place, rest)| (place, Some(rest.trim())));
    let from = if place.starts_with('/') { Position::BeforePath } else { Position::BeforeScheme };
    let to = if place.contains('?') { Position::AfterQuery } else { Position::AfterPath };
    let is_wanted =
        |wanted| operation.is_some_and(|names| names == wanted || names.split(", ").all(|name| glob(wanted, name)));
    wanted_method.eq_ignore_ascii_case(method) && glob(place, &url[from..to]) && wanted_operation.is_none_or(is_wanted)
}

fn glob(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(inner) = text.strip_prefix(head).and_then(|text| text.strip_suffix(tail)) else { return false };
    middle.split('*').try_fold(inner, |left, part| Some(left.split_once(part)?.1)).is_some()
}
