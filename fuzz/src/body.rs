//! A person who approves a request sees all that it holds, but for its credentials.

use serde_json::json;
use surefoot_core::approval::{Question, fields_of_body};
use surefoot_core::credentials::{is_credential, redact_fields};
use surefoot_core::encode::Encoder;

use crate::{assert_one_line, in_form, texts};

const PASSWORD: &str = "Kxqz";
const FORM: &str = "application/x-www-form-urlencoded";

pub fn check(bytes: &[u8]) {
    let [first, second] = texts(bytes);
    let fields = |body: &str, media_type: &str| fields_of_body(body, media_type, &Encoder::default());
    let question = Question { fields: fields(&second, &first), ..Question::default() };
    question.lines().iter().for_each(|line| assert_one_line(line));
    let is_only_marks = second.chars().all(|c| c.is_whitespace() || "{}&".contains(c));
    assert!(is_only_marks || !question.fields.is_empty(), "nothing is shown");

    let (name, value) = (first, second);
    if is_credential(&name) || format!("{name}{value}").contains(PASSWORD) {
        return;
    }
    let wanted = [(name.clone(), value.clone()), (name.clone(), "2".into()), ("password".into(), "(hidden)".into())];
    let (in_form, in_json) = ([&name, &value].map(|text| in_form(text)), [&name, &value].map(|text| json!(text)));
    assert_eq!(fields(&format!("{0}={1}&{0}=2&password={PASSWORD}", in_form[0], in_form[1]), FORM), wanted);
    let object = format!(r#"{{{0}:{1},{0}:2,"password":"{PASSWORD}"}}"#, in_json[0], in_json[1]);
    assert_eq!(fields(&object, "application/json"), wanted);
    assert!(!format!("{:?}", fields(&format!("[{object}]"), "application/json")).contains(PASSWORD));
    if !name.contains(|c: char| c.is_control() || "\"\\".contains(c)) {
        let named = json!({ format!("{name}password"): PASSWORD }).to_string();
        assert!(!redact_fields(&named).contains(PASSWORD), "{named}");
    }
    if !name.contains(['"', '\r', '\n']) && !format!("\r\n{value}").contains("\r\n--b") {
        let part = |name: &str, value: &str| {
            format!("--b\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n")
        };
        let parts = [part(&name, &value), part(&name, "2"), part("password", PASSWORD), "--b--\r\n".into()].concat();
        assert_eq!(fields(&parts, "multipart/form-data; boundary=b; charset=utf-8"), wanted);
    }
}
