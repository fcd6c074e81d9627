//! What the site's answer to a write says of whether it acted.

use url::Url;

use super::request::{Request, names_sign_in};
use super::{envelope, words};
use crate::receipt::WriteState;

/// A longer body is a result, and is not read.
pub const MAX_BODY_BYTES: usize = 256_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Answer {
    pub state: WriteState,
    /// In the site's words, not yet redacted.
    pub reason: Option<String>,
}

impl Answer {
    pub const ACCEPTED: Self = Self { state: WriteState::Accepted, reason: None };

    /// `body` is all of it, or `None` if it was not read.
    pub fn of(request: &Request, status: u16, body: Option<&str>) -> Self {
        let body =
            body.filter(|body| body.len() <= MAX_BODY_BYTES).unwrap_or_default().trim_start_matches('\u{feff}').trim();
        let state = match status {
            // The site created a record, whatever errors that record mentions.
            201 if !request.is_rpc() => return Self::ACCEPTED,
            ..400 => return envelope::read(request, body),
            // 501, 505 and 511 come from a server that did not try to act.
            400..=499 | 501 | 505 | 511 => WriteState::Rejected,
            _ => WriteState::Unknown,
        };
        Self { state, reason: envelope::reason_in(body) }
    }

    /// A write that is redirected to a sign-in page, with a link back, was not carried out.
    pub fn of_redirect(request: &Request, to: &str, page_url: &str) -> Self {
        let Ok(to) = Url::parse(to) else { return Self::ACCEPTED };
        let page = Url::parse(page_url).ok();
        let leads_back = to.query_pairs().any(|(_, value)| {
            let back =
                (value.starts_with('/') || value.starts_with("http")).then(|| request.url.join(&value).ok()).flatten();
            back.is_some_and(|back| page.iter().chain([&request.url]).any(|from| from.path() == back.path()))
        });
        let own_words = words::split(&format!("{} {}", request.url.path(), request.operation().unwrap_or_default()));
        let is_account_work = names_sign_in(&own_words)
            || ["logout", "signout", "logoff"].iter().any(|name| own_words.concat().contains(name));
        if leads_back && names_sign_in(&words::split(to.path())) && !is_account_work {
            return Self { state: WriteState::Rejected, reason: Some(format!("Sign in first, at {}", to.path())) };
        }
        Self::ACCEPTED
    }
}

/// Whether an answer of this type and length could hold an envelope or a reason.
pub fn is_worth_reading(media_type: &str, length: Option<usize>) -> bool {
    let is_text = matches!(media_type, "" | "text/plain" | "text/html" | "text/javascript" | "application/javascript");
    let is_data = media_type.ends_with("xml") || (media_type.ends_with("json") && !media_type.ends_with("ndjson"));
    (is_text || is_data) && length.is_none_or(|length| (1..=MAX_BODY_BYTES).contains(&length))
}

#[cfg(test)]
mod tests {
    use WriteState::*;

    use super::super::request::tests::{PAGE, request};
    use super::*;

    const SAVE: &str = r#"POST /save {"title":"Notes"}"#;
    const RPC: &str = r#"POST /rpc {"id":1,"method":"post.create","params":[]}"#;
    const GRAPHQL: &str = r#"POST /gql {"query":"mutation { publish { id } }"}"#;

    #[test]
    fn an_answer_is_weighed_by_its_status_and_its_envelope() {
        let huge = format!(r#"{{"ok":false,"rows":"{}"}}"#, "x".repeat(MAX_BODY_BYTES));
        let deep = format!("{}{}", "[".repeat(5000), "]".repeat(5000));
        for (line, status, body, state, reason) in [
            (SAVE, 200, "{}", Accepted, ""),
            (SAVE, 422, r#"{"errors":{"title":["is taken"]}}"#, Rejected, "title: is taken"),
            (SAVE, 403, "Not yours", Rejected, "Not yours"),
            (SAVE, 404, "<!doctype html><title>Gone</title>", Rejected, ""),
            (SAVE, 207, r#"[{"error":{"json":{"message":"Name taken"}}}]"#, Rejected, "Name taken"),
            (SAVE, 200, r#"[{"result":{"data":7}}]"#, Accepted, ""),
            (SAVE, 501, "", Rejected, ""),
            (SAVE, 500, r#"{"ok":false,"message":"Mail is down"}"#, Unknown, "Mail is down"),
            (SAVE, 503, "", Unknown, ""),
            (SAVE, 504, "", Unknown, ""),
            (SAVE, 200, r#"{"ok":false,"error":"Quota exceeded"}"#, Rejected, "Quota exceeded"),
            (SAVE, 200, "\u{feff} {\"success\":false,\"data\":{\"message\":\"No\"}}", Rejected, "No"),
            (SAVE, 200, r#"{"Success":false,"Message":"No"}"#, Rejected, "No"),
            (SAVE, 200, r#"{"status":"error","message":"Too long"}"#, Rejected, "Too long"),
            (SAVE, 200, r#"{"status":"fail","data":{"title":"is missing"}}"#, Rejected, "title: is missing"),
            (SAVE, 200, r#"{"error":{"code":7,"message":"Locked"}}"#, Rejected, "Locked"),
            (SAVE, 200, r#"{"code":409,"msg":"Exists","data":null}"#, Rejected, "Exists"),
            (SAVE, 200, r#"{"code":500,"msg":"Broke"}"#, Unknown, "Broke"),
            (SAVE, 200, r#"{"errcode":40001,"errmsg":"Bad key"}"#, Rejected, "Bad key"),
            (SAVE, 200, r#"{"errors":["Row 3"],"result":{"saved":2}}"#, Unknown, "Row 3"),
            (SAVE, 200, r#"{"ok":true,"errors":["Row 3"]}"#, Unknown, "Row 3"),
            (SAVE, 200, r#"{"ok":false,"id":7,"title":"Notes"}"#, Unknown, ""),
            (SAVE, 200, r#"{"ok":true,"error":null,"errors":[]}"#, Accepted, ""),
            (SAVE, 200, r#"{"error":0,"errors":{},"errcode":0,"errmsg":"ok"}"#, Accepted, ""),
            (SAVE, 200, r#"{"id":7,"title":"Crash","error":"Disk full","status":"failed"}"#, Accepted, ""),
            (SAVE, 200, r#"{"title":"Notes","error":"Disk full"}"#, Unknown, "Disk full"),
            (SAVE, 200, r#"{"data":{"error":"Disk full"},"builds":[{"success":false}]}"#, Accepted, ""),
            (SAVE, 200, r#"[{"id":1,"error":"Disk full"}]"#, Accepted, ""),
            (SAVE, 201, r#"{"success":false}"#, Accepted, ""),
            (r#"POST /builds {"success":false}"#, 200, r#"{"success":false,"at":1}"#, Accepted, ""),
            (SAVE, 200, "<html><p class=error>{", Accepted, ""),
            (SAVE, 200, &huge, Accepted, ""),
            (SAVE, 200, &deep, Accepted, ""),
            (
                SAVE,
                200,
                "<?xml version='1.0'?><r><app_error code='a'><![CDATA[Exists]]></app_error></r>",
                Rejected,
                "Exists",
            ),
            (SAVE, 200, "<?xml version='1.0'?><bug><id>7</id><error>Disk full</error></bug>", Accepted, ""),
            (RPC, 200, r#"{"id":1,"result":{"error":"red"}}"#, Accepted, ""),
            (RPC, 200, r#"{"id":1,"error":["UserError",["Code is taken",""]]}"#, Rejected, "UserError; Code is taken"),
            (RPC, 200, r#"{"id":1,"error":{"code":-32603,"message":"Internal"}}"#, Unknown, "Internal"),
            (RPC, 200, r#"[{"id":1,"result":7},{"id":2,"error":{"message":"No"}}]"#, Unknown, "No"),
            (GRAPHQL, 200, r#"{"data":{"publish":null},"errors":[{"message":"Locked"}]}"#, Rejected, "Locked"),
            (GRAPHQL, 200, r#"{"data":{"publish":{"id":7}},"errors":[{"message":"Slow"}]}"#, Unknown, "Slow"),
            (GRAPHQL, 200, r#"{"data":{"a":{"post":null,"userErrors":[{"message":"Blank"}]}}}"#, Rejected, "Blank"),
            (GRAPHQL, 200, r#"{"data":{"a":{"post":{"id":7},"userErrors":[]}}}"#, Accepted, ""),
            (GRAPHQL, 200, r#"{"data":{"a":{"ok":true},"b":{"ok":false}}}"#, Unknown, ""),
        ] {
            let answer = Answer::of(&request(line), status, Some(body));
            let found = (answer.state, answer.reason.unwrap_or_default());
            assert_eq!(found, (state, reason.to_owned()), "{status} {}", crate::encode::clip(body, 100));
        }
    }

    #[test]
    fn a_bounce_to_a_sign_in_that_leads_back_is_a_refusal() {
        for (line, to, wanted) in [
            (SAVE, "/login?next=/posts/new", Rejected),
            (SAVE, "/users/sign_in?back=https%3A%2F%2Fapp.a.test%2Fsave", Rejected),
            (SAVE, "/login", Accepted),
            (SAVE, "/login?next=/welcome", Accepted),
            (SAVE, "/posts?from=/posts/new", Accepted),
            ("POST /logout", "/login?next=/posts/new", Accepted),
        ] {
            let answer = Answer::of_redirect(&request(line), &format!("https://app.a.test{to}"), PAGE);
            assert_eq!(answer.state, wanted, "{line} to {to}");
        }
    }
}
