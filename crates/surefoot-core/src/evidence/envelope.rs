//! Reads the response bodies in which a site reports an error under a successful status.
//!
//! Only the top of an answer is its envelope. A record that mentions errors is no refusal.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::answer::Answer;
use super::request::Request;
use super::words::{self, is_in};
use crate::receipt::WriteState;

// Members are compared without case or separators.
const SUCCESS_FLAGS: &str = "ok success succeeded successful issuccess";
const STATUS_MEMBERS: &str = "status result type code statuscode";
const FAILED_STATUSES: &str = "error err fail failed failure invalid denied rejected";
const SUCCEEDED_STATUSES: &str = "ok success";
const ERROR_MEMBERS: &str =
    "error errors usererrors errormessage errormessages errorcode errcode fielderrors validationerrors";
const RESULT_MEMBERS: &str = "result results data items created saved updated";
/// Most informative first.
const REASON_MEMBERS: &str = "message msg errmsg errormessage errordescription detail reason description title";
/// Members that say nothing of a result.
const OTHER_ENVELOPE_MEMBERS: &str =
    "id jsonrpc typename extensions meta field fields details timestamp requestid traceid";
const MAX_REASONS: usize = 3;
const MAX_REASON_DEPTH: usize = 5;

/// What one envelope, or all those of a batch, says about the write.
#[derive(Default)]
struct Findings {
    has_refusal: bool,
    /// The site failed while it worked, and may have done part of the write.
    has_server_error: bool,
    has_result: bool,
    reasons: Vec<String>,
}

pub fn read(request: &Request, body: &str) -> Answer {
    let sent: Value = serde_json::from_str(request.body().text()).unwrap_or_default();
    let mut findings = Findings::default();
    match serde_json::from_str(body) {
        _ if body == request.body().text() => {}
        Ok(Value::Array(batch)) if request.is_rpc() || batch.iter().all(is_bare_outcome) => {
            for one in &batch {
                findings.add_call(one);
            }
        }
        Ok(one) if request.is_rpc() || has_user_errors(&one) => findings.add_call(&one),
        Ok(Value::Object(members)) => findings.add_object(&members, &sent),
        Ok(_) => {}
        Err(_) => findings.add_xml(body),
    }
    let state = match findings {
        Findings { has_refusal: false, .. } => return Answer::ACCEPTED,
        Findings { has_server_error: false, has_result: false, .. } => WriteState::Rejected,
        Findings { .. } => WriteState::Unknown,
    };
    Answer { state, reason: joined(findings.reasons) }
}

/// The reason in an answer that has an error status. An HTML page gives none, since the browser shows it.
pub fn reason_in(body: &str) -> Option<String> {
    match serde_json::from_str(body) {
        Ok(json) => joined(reasons(&json, 0)),
        Err(_) => joined(xml_fault(body).or_else(|| is_sentence(body).then(|| body.to_owned())).into_iter().collect()),
    }
}

impl Findings {
    /// An answer of JSON-RPC or GraphQL.
    fn add_call(&mut self, answer: &Value) {
        if let Some(error) = ["error", "errors"].iter().map(|name| &answer[name]).find(|error| is_filled(error)) {
            self.has_refusal = true;
            self.has_server_error |=
                error["code"] == -32603 || error[0]["extensions"]["code"] == "INTERNAL_SERVER_ERROR";
            self.reasons.extend(reasons(error, 0));
        }
        let has_error = is_filled(&answer["error"]);
        self.has_result |= answer.get("result").is_some_and(|result| !has_error || is_filled(result));
        for payload in answer["data"].as_object().into_iter().flat_map(Map::values).filter(|payload| !payload.is_null())
        {
            let mut own = Self::default();
            if let Value::Object(members) = payload {
                own.add_object(members, &Value::Null);
            }
            self.has_result |= own.has_result || !own.has_refusal;
            self.has_refusal |= own.has_refusal;
            self.reasons.extend(own.reasons);
        }
    }

    /// Members that echo the request are the record's own data, and are ignored.
    fn add_object(&mut self, members: &Map<String, Value>, sent: &Value) {
        let own = members.iter().filter(|(name, value)| sent.get(name) != Some(value));
        let own: Vec<(String, &Value)> = own.map(|(name, value)| (words::alphanumeric(name), value)).collect();
        let having =
            |list: &'static str| own.iter().filter(move |(name, _)| is_in(list, name)).map(|(_, value)| *value);
        let has_status = |list| {
            having(STATUS_MEMBERS).any(|value| is_in(list, &words::alphanumeric(value.as_str().unwrap_or_default())))
        };
        let status_codes: Vec<u64> =
            having(STATUS_MEMBERS).filter_map(Value::as_u64).filter(|code| (400..600).contains(code)).collect();
        let lists = [SUCCESS_FLAGS, STATUS_MEMBERS, ERROR_MEMBERS, REASON_MEMBERS, OTHER_ENVELOPE_MEMBERS];
        let is_content = |name: &str| name == "title" || !lists.iter().any(|list| is_in(list, name));
        let has_content =
            members.iter().any(|(name, value)| is_content(&words::alphanumeric(name)) && is_filled(value));
        let is_record = has_content && is_filled(members.get("id").unwrap_or(&Value::Null));

        let has_false_flag = having(SUCCESS_FLAGS).any(|flag| *flag == false || *flag == 0);
        let has_success_sign = having(SUCCESS_FLAGS).any(|flag| *flag == true) || has_status(SUCCEEDED_STATUSES);
        let has_failed_status =
            has_status(FAILED_STATUSES) || (!status_codes.is_empty() && having(REASON_MEMBERS).count() > 0);
        let has_errors = having(ERROR_MEMBERS).any(is_filled);
        if !has_false_flag && (is_record || !(has_failed_status || has_errors)) {
            return;
        }
        self.has_refusal = true;
        self.has_server_error |= status_codes.iter().any(|code| *code >= 500);
        // Beside an explicit failure, `data` holds the details of the error and is no result.
        let is_explicit_failure = has_false_flag || has_failed_status;
        self.has_result |= has_success_sign
            || is_record
            || (!is_explicit_failure && (has_content || having(RESULT_MEMBERS).any(is_filled)));
        let said =
            having(ERROR_MEMBERS).chain(having(REASON_MEMBERS)).chain(having("data")).map(|value| reasons(value, 0));
        self.reasons.extend(said.into_iter().find(|found| !found.is_empty()).unwrap_or_default());
    }

    fn add_xml(&mut self, body: &str) {
        if let Some(fault) = xml_fault(body) {
            self.has_refusal = true;
            self.reasons.push(fault);
        }
    }
}

/// Whether it has only `error` or `result`, as each answer in a tRPC batch has.
fn is_bare_outcome(answer: &Value) -> bool {
    answer
        .as_object()
        .is_some_and(|members| members.len() == 1 && members.keys().all(|name| is_in("error result", name)))
}

/// A GraphQL upload is sent as a form, and is then recognised only by its answer.
fn has_user_errors(answer: &Value) -> bool {
    answer["data"].as_object().is_some_and(|data| data.values().any(|payload| is_filled(&payload["userErrors"])))
}

fn is_filled(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(is_true) => *is_true,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty() && !is_in("0 false none null ok", &text.to_lowercase()),
        Value::Array(items) => items.iter().any(is_filled),
        Value::Object(members) => members.values().any(is_filled),
    }
}

/// The human-readable messages in an error of any shape.
fn reasons(error: &Value, depth: usize) -> Vec<String> {
    match error {
        _ if depth > MAX_REASON_DEPTH => Vec::new(),
        Value::String(text) if !text.trim().is_empty() => vec![text.clone()],
        Value::Array(items) => items.iter().take(MAX_REASONS).flat_map(|item| reasons(item, depth + 1)).collect(),
        Value::Object(members) => {
            let member = |wanted: &str| members.iter().find(|(name, _)| words::alphanumeric(name) == wanted);
            let known = ["errors", "error", "json"]
                .into_iter()
                .chain(REASON_MEMBERS.split(' ').filter(|name| *name != "title"));
            let mut said = known.filter_map(member).map(|(_, value)| reasons(value, depth + 1));
            let by_field = || {
                let line = |(name, value)| Some(format!("{name}: {}", reasons(value, depth + 1).into_iter().next()?));
                let is_field = |(name, _): &(&String, &Value)| !crate::credentials::is_credential(name) || depth > 0;
                members.iter().filter(is_field).filter_map(line).take(MAX_REASONS).collect()
            };
            said.find(|found| !found.is_empty()).unwrap_or_else(by_field)
        }
        _ => Vec::new(),
    }
}

/// The text of an XML answer whose first content is a fault or an error.
fn xml_fault(body: &str) -> Option<String> {
    static FAULT: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(
            r"(?is)^<\?xml[^>]*>\s*(?:<[^/>][^>]*>\s*){0,4}<(?:[a-z0-9-]+[:_])?(?:fault|error)(?:\s[^>]*)?>(.{0,400})",
        )
        .ok()
    });
    let inside = FAULT.as_ref()?.captures(body)?.get(1)?.as_str().replace("<![CDATA[", "").replace("]]>", "");
    let mut texts = inside
        .split('<')
        .enumerate()
        .filter_map(|(index, part)| if index == 0 { Some(part) } else { Some(part.split_once('>')?.1) });
    texts.find(|text| text.contains(char::is_alphabetic)).map(str::to_owned)
}

fn is_sentence(body: &str) -> bool {
    !body.starts_with(['<', '{', '['])
        && !body.contains(|c: char| c == '\u{fffd}' || (c.is_control() && !c.is_whitespace()))
}

fn joined(mut reasons: Vec<String>) -> Option<String> {
    reasons.dedup();
    reasons.truncate(MAX_REASONS);
    let text = reasons.join("; ");
    // Redaction comes later, and finds a secret only if this leaves it whole or marks the cut.
    Some(crate::encode::clip(text.trim(), 2000).into_owned()).filter(|text| !text.is_empty())
}
