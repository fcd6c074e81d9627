//! What tells the calls on one endpoint apart.

use serde_json::Value;

use super::{Calls, Request};
use crate::evidence::words;

/// Parameters that tell the calls on one endpoint apart.
const OPERATION_PARAMETERS: &[&str] = &["rest_route", "action", "_action", "_method"];
const GRAPHQL_KEYS: &str = "query variables operationName extensions id";
const MAX_NAME_BYTES: usize = 100;
const MAX_NAMES: usize = 20;

impl Request {
    pub(super) fn find_names(&mut self) {
        (self.calls, self.names) = self.graphql().or_else(|| self.json_rpc()).unwrap_or_else(|| self.named());
        self.names.retain(|name| is_name(name));
        self.names.dedup();
        self.names.truncate(MAX_NAMES);
    }

    fn batch(&self) -> &[Value] {
        self.json.as_array().map_or(std::slice::from_ref(&self.json), Vec::as_slice)
    }

    /// A document that mentions a mutation anywhere is not treated as a query, nor is one that is sent only as a hash.
    fn graphql(&self) -> Option<(Calls, Vec<String>)> {
        let is_operation = |call: &Value| {
            let has_own_keys =
                call.as_object().is_some_and(|call| call.keys().all(|key| words::is_in(GRAPHQL_KEYS, key)));
            has_own_keys && (document_of(call).is_some() || call["extensions"]["persistedQuery"].is_object())
        };
        let is_query = |call: &Value| document_of(call).is_some_and(|words| !words.contains(&"mutation"));
        let name = |call: &Value| {
            let in_document = || document_of(call)?.into_iter().find(|word| !words::is_in("query mutation", word));
            call["operationName"].as_str().or_else(in_document).map(str::to_owned)
        };
        let calls = self.batch();
        (!calls.is_empty() && calls.iter().all(is_operation)).then(|| {
            (Calls::GraphQl { only_queries: calls.iter().all(is_query) }, calls.iter().filter_map(name).collect())
        })
    }

    /// `None` for a member of a batch that is no call.
    pub(super) fn rpc_methods(&self) -> impl Iterator<Item = Option<&str>> {
        self.batch().iter().map(|call| {
            let has_own_keys = call.as_object()?.keys().all(|key| words::is_in("jsonrpc id method params", key));
            let is_call = call.get("jsonrpc").is_some() || (has_own_keys && call.get("params").is_some());
            call["method"].as_str().filter(|_| is_call)
        })
    }

    fn json_rpc(&self) -> Option<(Calls, Vec<String>)> {
        let names: Vec<String> = self.rpc_methods().map(|name| name.map(str::to_owned)).collect::<Option<_>>()?;
        (!names.is_empty()).then_some((Calls::JsonRpc, names))
    }

    fn named(&self) -> (Calls, Vec<String>) {
        let in_message = ["type", "op", "event"].iter().filter(|_| self.is_socket_message());
        let in_message = in_message.filter_map(|name| Some(self.json[name].as_str()?.to_owned()));
        let names = OPERATION_PARAMETERS.iter().filter_map(|name| self.parameter(name));
        (Calls::Parameters, names.chain(in_message).collect())
    }

    /// From the address, or else from the body in any of a form's encodings.
    pub(super) fn parameter(&self, wanted: &str) -> Option<String> {
        let text = self.body.text();
        let in_pairs = |pairs: &str| {
            url::form_urlencoded::parse(pairs.as_bytes())
                .find(|(name, _)| name == wanted)
                .map(|(_, value)| value.into_owned())
        };
        let in_body = || match &self.json {
            Value::Null if text.starts_with("--") => {
                Some(text.split_once(&format!("; name=\"{wanted}\"\r\n\r\n"))?.1.lines().next()?.to_owned())
            }
            Value::Null => in_pairs(text),
            json => json[wanted].as_str().map(str::to_owned),
        };
        self.url.query().and_then(in_pairs).or_else(in_body)
    }
}

/// Whether it looks like an identifier. Anything else may be what a person typed, which does not belong in a receipt.
fn is_name(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:$".contains(c))
}

/// The words of a call's GraphQL document, if it has one.
fn document_of(call: &Value) -> Option<Vec<&str>> {
    let mut code = call["query"]
        .as_str()?
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .peekable();
    let first = code.peek()?;
    let starts_as_one = ["query", "mutation", "{", "fragment"].iter().any(|start| first.starts_with(start));
    let words =
        code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_')).filter(|word| !word.is_empty());
    (starts_as_one && call["query"].as_str()?.contains('{')).then(|| words.collect())
}
