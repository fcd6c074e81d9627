//! A client's rule for some of its tabs' requests: an answer in the site's place, or a change to their headers.

use regex::Regex;

const MAX_PATTERN_BYTES: usize = 1000;
const MAX_BODY_BYTES: usize = 1_000_000;
const MAX_HEADERS: usize = 50;

#[derive(Debug, Clone)]
pub struct Route {
    pub pattern: String,
    /// The status and body. Without them the request goes on to the site.
    pub answer: Option<(u16, String)>,
    /// Of the answer, or else of the request.
    pub headers: Vec<(String, String)>,
    pub removed_headers: Vec<String>,
    matcher: Regex,
}

impl Route {
    /// The error is a whole sentence, and holds nothing that was given. `headers` are lines such as `Name: Value`.
    pub fn new(
        pattern: &str,
        answer: Option<(u16, String)>,
        headers: &[String],
        removed_headers: Vec<String>,
    ) -> Result<Self, &'static str> {
        let is_sound =
            answer.as_ref().is_none_or(|(status, body)| (200..=599).contains(status) && body.len() <= MAX_BODY_BYTES);
        if !is_sound || headers.len() > MAX_HEADERS {
            return Err("status must be from 200 to 599, body at most 1,000,000 bytes, and headers at most 50.");
        }
        let headers: Option<Vec<_>> = headers.iter().map(|line| header(line)).collect();
        Ok(Self {
            pattern: pattern.to_owned(),
            answer,
            headers: headers.ok_or("each header must be one line, as in \"Name: Value\".")?,
            removed_headers,
            matcher: glob(pattern).ok_or("pattern must be a glob of 1 to 1,000 bytes, with its braces in pairs.")?,
        })
    }

    pub fn matches(&self, url: &str) -> bool {
        self.matcher.is_match(url)
    }

    /// With the route's own headers in place of any of their names.
    pub fn edit(&self, mut headers: Vec<(String, String)>) -> Vec<(String, String)> {
        headers.retain(|(name, _)| !self.headers.iter().any(|(new, _)| new.eq_ignore_ascii_case(name)));
        headers.extend(self.headers.iter().cloned());
        headers.retain(|(name, _)| !self.removed_headers.iter().any(|gone| gone.eq_ignore_ascii_case(name)));
        headers
    }
}

fn header(line: &str) -> Option<(String, String)> {
    let (name, value) = line.split_once(':').map(|(name, value)| (name.trim(), value.trim()))?;
    let is_token = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c));
    (is_token && !value.contains(char::is_control)).then(|| (name.to_owned(), value.to_owned()))
}

fn glob(pattern: &str) -> Option<Regex> {
    if pattern.is_empty() || pattern.len() > MAX_PATTERN_BYTES {
        return None;
    }
    let mut source = String::from("^");
    let mut depth = 0usize;
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '*' if chars.next_if_eq(&'*').is_some() => {
                // `a/**/b` also matches `a/b`.
                let is_segment = source.ends_with('/') && chars.next_if_eq(&'/').is_some();
                source += if is_segment { "(.*/)?" } else { ".*" };
            }
            '*' => source += "[^/]*",
            '{' => {
                depth += 1;
                source.push('(');
            }
            '}' => {
                depth = depth.checked_sub(1)?;
                source.push(')');
            }
            ',' if depth > 0 => source.push('|'),
            '\\' => source += &regex::escape(&chars.next().unwrap_or(c).to_string()),
            _ => source += &regex::escape(&c.to_string()),
        }
    }
    // An origin alone stands for its front page, whose address ends in a slash.
    let is_origin = pattern.contains("://") && pattern.matches('/').count() == 2;
    Regex::new(&(source + if is_origin { "/?$" } else { "$" })).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_match_whole_addresses() {
        for (pattern, url, wanted) in [
            ("**/api/users", "http://a.test/api/users", true),
            ("**/api/users", "http://a.test/api/users?page=2", false),
            ("**/api/*", "http://a.test/api/users/1", false),
            ("**/*.{png,jpg}", "http://a.test/i/x.jpg", true),
            ("http://a.test/**/x", "http://a.test/x", true),
            ("http://a.test", "http://a.test/", true),
            ("**/a?b", "http://a.test/axb", false),
        ] {
            assert_eq!(glob(pattern).unwrap().is_match(url), wanted, "{pattern} {url}");
        }
        assert!(["", "**/{a", "a}"].iter().all(|pattern| glob(pattern).is_none()));
    }
}
