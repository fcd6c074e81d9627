//! What a page sends by itself, which no person has to approve: all that it sent before any input, and the same again.

use std::collections::HashSet;

use serde_json::Value;

use super::request::{Background, Body, Request};
use super::words;

const MAX_KNOWN: usize = 500;
/// A poll counts up in these, and stays the same poll.
const COUNTERS: &str = "id seq sequence n ref cursor since after last lastid offset t ts time timestamp now rid";

/// Of one document.
#[derive(Debug, Default)]
pub struct Routine(HashSet<String>);

impl Routine {
    /// For a write that the page made before it was given any input.
    pub fn learn(&mut self, request: &Request) {
        if self.0.len() < MAX_KNOWN {
            self.0.extend(signature(request));
        }
    }

    /// A background sync goes to a known place too, but with what an action changed.
    pub fn includes(&self, request: &Request, entered: &[String]) -> bool {
        let is_known = signature(request).is_some_and(|signature| self.0.contains(&signature));
        is_known || (request.background(false) == Some(Background::Poll) && request.carried(entered).is_empty())
    }
}

/// `None` if what it sends cannot be seen.
fn signature(request: &Request) -> Option<String> {
    let text = request.body().text();
    let is_counter = |name: &str, value: &str| {
        words::is_in(COUNTERS, &words::bare(name)) && value.chars().all(|c| c.is_ascii_digit() || c == '.')
    };
    let pairs = |pairs: &str| -> String {
        let pairs = url::form_urlencoded::parse(pairs.as_bytes()).filter(|(name, value)| !is_counter(name, value));
        pairs.map(|(name, value)| format!("{name}={value} ")).collect()
    };
    let body = match serde_json::from_str(text) {
        Ok(Value::Object(mut members)) => {
            members.retain(|name, value| !is_counter(name, &value.to_string()));
            Value::from(members).to_string()
        }
        _ => pairs(text),
    };
    let place = &request.url[..url::Position::AfterPath];
    let query = pairs(request.url.query().unwrap_or_default());
    let content = words::without_tokens(&format!("{query}{body}"));
    (*request.body() != Body::Unseen).then(|| format!("{} {place} {content}", request.method))
}

#[cfg(test)]
mod tests {
    use super::super::request::tests::request;
    use super::*;

    #[test]
    fn a_sync_is_routine_until_it_carries_a_change() {
        let mut routine = Routine::default();
        routine.learn(&request(r#"POST /sync?_=1798712804 {"seq":1,"count":0,"changes":[]}"#));
        for (line, wanted) in [
            (r#"POST /sync?_=1798712999 {"seq":9,"count":0,"changes":[]}"#, true),
            (r#"POST /sync?_=1798712999 {"seq":9,"count":1,"changes":[]}"#, false),
            (r#"POST /sync?_=1798712999 {"seq":9,"count":0,"changes":[{"done":true}]}"#, false),
            (r#"POST /other?_=1798712999 {"seq":9,"count":0,"changes":[]}"#, false),
            ("POST /heartbeat screen=edit", true),
            ("POST /heartbeat draft=Notes", false),
        ] {
            assert_eq!(routine.includes(&request(line), &["Notes".into()]), wanted, "{line}");
        }
    }
}
