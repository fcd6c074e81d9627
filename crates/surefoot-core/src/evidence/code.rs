//! Whether a page's own code has changed between two tries, as it does while a developer tests an edit.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use url::{Host, Url};

use super::words;

/// A digest of each piece of a page's code, by where it came from.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CodeVersion(BTreeMap<String, u64>);

impl CodeVersion {
    pub const MAX_PIECES: usize = 2000;

    /// `version` is whatever changes with the script, such as its ETag.
    pub fn add_script(&mut self, url: &Url, version: impl Hash) {
        // A bundler puts the hash of a file in its name.
        let place = words::without_tokens(&url.path().replace(['-', '_'], "."));
        self.insert(place, (url.path(), version));
    }

    pub fn add_inline(&mut self, page: &Url, sources: &[String]) {
        self.insert(
            format!("in {}", page.path()),
            sources.iter().map(|source| digest_of(source)).collect::<BTreeSet<_>>(),
        );
    }

    /// Scripts that only one try loaded say nothing, since pages load them as they need them.
    pub fn differs_from(&self, other: &Self) -> bool {
        self.0.iter().any(|(place, digest)| other.0.get(place).is_some_and(|other| other != digest))
    }

    fn insert(&mut self, place: String, version: impl Hash) {
        if self.0.len() < Self::MAX_PIECES {
            self.0.insert(place, hashed(version));
        }
    }
}

/// Only on loopback. Elsewhere new code means a deployment, which is just when a write's answer gets lost.
pub fn is_under_development(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// A digest of a script that stays the same when a server writes other tokens or data into it.
pub fn digest_of(source: &str) -> u64 {
    let holds_data = ["{\"", "[\"", "{\\\"", "[]", "{}"].iter().any(|sign| source.contains(sign));
    if !holds_data {
        return hashed(words::without_tokens(source));
    }
    let outside_strings = source.replace("\\\"", "").split('"').step_by(2).collect::<Vec<_>>().join(" ");
    let is_name = |word: &&str| word.starts_with(char::is_alphabetic) && !words::is_in("true false null", word);
    let plain = words::without_tokens(&outside_strings);
    hashed(plain.split(|c: char| !c.is_alphanumeric()).filter(is_name).collect::<BTreeSet<_>>())
}

fn hashed(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_changes_a_script_and_new_data_does_not() {
        for (before, after, is_edit) in [
            ("send('/a', 1)", "send('/a', 2)", true),
            ("list = []; send(draft)", "list = []; send(draft.trim())", true),
            ("csrf = '9f2c81d07a'", "csrf = 'b71e0c55d2'", false),
            ("posts = []", r#"posts = [{"id":1,"title":"A \"b\"","isNew":true}]"#, false),
        ] {
            assert_eq!(digest_of(before) != digest_of(after), is_edit, "{after}");
        }
    }

    #[test]
    fn only_scripts_that_both_tries_loaded_are_compared() {
        let version = |paths: &[&str]| {
            let mut version = CodeVersion::default();
            for path in paths {
                version.add_script(&Url::parse(&format!("http://localhost{path}")).unwrap(), 0);
            }
            version
        };
        assert!(!version(&["/app.js"]).differs_from(&version(&["/app.js", "/picker.js"])));
        assert!(version(&["/app-4f9a21c0.js"]).differs_from(&version(&["/app-77b0e1d3.js"])));
    }
}
