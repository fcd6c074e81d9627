//! The writes that a page makes by itself, which need no approval: those before any input, and their repeats.

use std::collections::HashSet;

use serde_json::Value;

use super::request::{Background, Body, Request};
use super::words;

const MAX_KNOWN: usize = 500;
/// Parameters that count up from one poll to the next, and are ignored in comparing polls.
const COUNTERS: &str = "id seq sequence n ref cursor since after last lastid offset t ts time timestamp now rid";

/// The signatures of one document's routine writes.
#[derive(Debug, Default)]
pub struct RoutineWrites(HashSet<String>);

impl RoutineWrites {
    /// Records a write that the page made before it was given any input.
    pub fn learn(&mut self, request: &Request) {
        if self.0.len() < MAX_KNOWN {
            self.0.extend(signature(request));
        }
    }

    /// The content has to match too, since a background sync sends an action's changes to a known address.
    pub fn includes(&self, request: &Request, entered: &[String]) -> bool {
        let is_known = signature(request).is_some_and(|signature| self.0.contains(&signature));
        is_known || (request.background(false) == Some(Background::Poll) && request.carried(entered).is_empty())
    }
}

/// `None` if the body cannot be seen.
fn signature(request: &Request) -> Option<String> {
    let text = request.body().text();
    let is_counter = |name: &str, value: &str| {
        words::is_in(COUNTERS, &words::alphanumeric(name)) && value.chars().all(|c| c.is_ascii_digit() || c == '.')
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
        let mut routine = RoutineWrites::default();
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
