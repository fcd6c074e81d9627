//! Any request and answer can be judged, and no text in them makes a failed write count as accepted.

use surefoot_core::credentials::redact_fields;
use surefoot_core::evidence::answer::Answer;
use surefoot_core::evidence::request::{Body, Request};
use surefoot_core::outline::outline;
use surefoot_core::receipt::WriteState;

use crate::texts;

const PAGE: &str = "https://shop.test/cart";

pub fn check(bytes: &[u8]) {
    let [path, body, answer, typed] = texts(bytes);
    let url = format!("https://shop.test/{path}");
    for method in ["GET", "POST", "DELETE", "WS"] {
        let Some(request) = Request::new(method, &url, Body::Text(body.clone())) else { return };
        let is_write = request.is_write(PAGE, &[]);
        assert!(is_write || method != "DELETE", "a DELETE is taken for a read");
        _ = (request.operation(), request.background(true), request.only_turns_page(), request.may_write_by_get());
        _ = (request.is_step_of_sign_in(), request.is_named_as_report(), request.is_plainly_analytics());
        _ = (request.matches(&typed), request.is_named_by(&typed), request.carried(std::slice::from_ref(&typed)));
        _ = (Answer::of(&request, 200, Some(&answer)), Answer::of_redirect(&request, &answer, PAGE));
        assert_eq!(Answer::of(&request, 422, Some(&answer)).state, WriteState::Rejected);
        assert_eq!(Answer::of(&request, 502, Some(&answer)).state, WriteState::Unknown);
    }
    _ = (redact_fields(&body), serde_json::from_str(&answer).map(|value| outline(&value)));
}
