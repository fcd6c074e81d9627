//! One thing that a person is asked to approve, as every front end shows it.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use ts_rs::TS;

use crate::credentials::{HIDDEN, is_credential, redact_fields};
use crate::encode::{Encoder, clip};
use crate::members::Members;
use crate::sensitive::{is_sensitive, redact_cards};

const MAX_FIELDS: usize = 100;
const MAX_VALUE_BYTES: usize = 10_000;
const MAX_SHOWN_BYTES: usize = 300;
const MAX_FIELDS_SHOWN: usize = 50;
const MAX_STORED_BYTES: usize = 2000;

/// These names are public. Every text is redacted. The fields are the page's words, not yet encoded.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct Question {
    /// Such as `q3`.
    pub id: String,
    pub project: String,
    pub profile: String,
    pub tab: Option<String>,
    /// The run or task that asks.
    pub run: Option<String>,
    pub program: Option<String>,
    /// A program's own words for it.
    pub prompt: Option<String>,
    pub action: String,
    pub url: Option<String>,
    /// Where it goes, where that is known.
    pub destination: Option<String>,
    /// The name under which a person can allow it for good, if they can.
    pub operation: Option<String>,
    /// The page has made the request, and the browser is keeping it back.
    pub is_held: bool,
    pub guard: Option<Guard>,
    pub warnings: Vec<String>,
    pub fields: Vec<(String, String)>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Guard {
    pub source: String,
    pub holds: bool,
    /// Each value that it read, on an encoded line.
    pub readings: Vec<String>,
}

impl Question {
    pub fn lines(&self) -> Vec<String> {
        let encoder = Encoder::default();
        let inline = |text: &str, max_bytes| encoder.inline(&clip(text, max_bytes));
        let mut lines: Vec<String> = self.prompt.iter().map(|prompt| format!("- {}", inline(prompt, 1200))).collect();
        lines.push(format!("- {}: {}", if self.is_held { "held" } else { "next" }, self.action));
        lines.extend(self.url.iter().map(|url| format!("- on: {} (profile {})", inline(url, 500), self.profile)));
        lines.extend(self.destination.iter().map(|to| format!("- to: {}", inline(to, 500))));
        if let Some(Guard { source, holds, readings }) = &self.guard {
            lines.push(format!("- guard {}: {}", if *holds { "holds" } else { "does not hold" }, inline(source, 500)));
            lines.extend(readings.iter().map(|line| format!("  - {line}")));
        }
        lines.extend(self.warnings.iter().map(|warning| format!("- {warning}")));
        for (name, value) in self.fields.iter().take(MAX_FIELDS_SHOWN) {
            lines.push(format!("- {}: {}", inline(name, 120), encoder.quote(&clip(value, MAX_SHOWN_BYTES))));
        }
        let is_cut = self.fields.iter().any(|(_, value)| value.len() > MAX_SHOWN_BYTES);
        if is_cut || self.fields.len() > MAX_FIELDS_SHOWN {
            lines.push("- some of it is left out here; `surefoot console` shows more".into());
        }
        lines
    }

    /// What a dry run gives as its `preview`. These names are public.
    pub fn preview(&self) -> Value {
        let mut fields = Map::new();
        for (index, (name, value)) in self.fields.iter().enumerate() {
            let name = Encoder::default().inline(&clip(name, 120));
            let name = if fields.contains_key(&name) { format!("{name} ({})", index + 1) } else { name };
            fields.insert(name, value.as_str().into());
        }
        json!({ "action": self.action, "url": self.url, "fields": fields })
    }
}

/// A request's body as names and values, where all of it is a form's or a JSON object. Any other is shown whole.
pub fn fields_of_body(body: &str, media_type: &str, encoder: &Encoder) -> Vec<(String, String)> {
    let in_object = serde_json::from_str(body).ok().map(|Members(members)| members.into_iter().map(member).collect());
    let in_form = || {
        let is_form = media_type.contains("x-www-form-urlencoded");
        is_form.then(|| url::form_urlencoded::parse(body.as_bytes()).into_owned().collect())
    };
    let whole = || Vec::from_iter((!body.is_empty()).then(|| ("body".to_owned(), redact_fields(body).into_owned())));
    shown_fields(&in_object.or_else(in_form).or_else(|| parts_of_form(body, media_type)).unwrap_or_else(whole), encoder)
}

/// Only a number is shown as it was written, where parsing would round it. In the rest, parsing undoes the escapes.
fn member((name, written): (String, Box<RawValue>)) -> (String, String) {
    let parsed = serde_json::from_str(written.get()).ok().filter(|value: &Value| !value.is_number());
    (name, parsed.map_or_else(|| redact_fields(written.get()).into(), |value| text_of(&value)))
}

fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| redact_fields(&value.to_string()).into(), str::to_owned)
}

/// `None` unless every part is understood, since the site may understand one that would be left out.
fn parts_of_form(body: &str, media_type: &str) -> Option<Vec<(String, String)>> {
    let boundary = media_type.split_once("boundary=")?.1.split(';').next()?.trim().trim_matches('"');
    let inside = body.strip_prefix(&format!("--{boundary}\r\n"))?;
    let inside = inside.trim_end().strip_suffix(&format!("\r\n--{boundary}--"))?;
    inside.split(&format!("\r\n--{boundary}\r\n")).map(part_of_form).collect()
}

fn part_of_form(part: &str) -> Option<(String, String)> {
    let (headers, value) = part.split_once("\r\n\r\n")?;
    let (name, rest) = headers.split_once("; name=\"")?.1.split_once('"')?;
    let file = rest.strip_prefix("; filename=\"").and_then(|rest| rest.split_once('"'));
    Some((name.to_owned(), file.map_or_else(|| value.into(), |(file, _)| format!("(file) {file}"))))
}

/// An object's members, such as a page tool's input.
pub fn fields_of_value(object: &Value, encoder: &Encoder) -> Vec<(String, String)> {
    let members = object.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), text_of(value)));
    shown_fields(&members.collect::<Vec<_>>(), encoder)
}

/// Redacted, and within the limits of a question.
pub fn shown_fields(all: &[(String, String)], encoder: &Encoder) -> Vec<(String, String)> {
    let tidy = |text: &str| clip(&encoder.redact(text), MAX_VALUE_BYTES).into_owned();
    let field = |(name, value): &(String, String)| {
        (tidy(name), if is_credential(name) && !value.is_empty() { HIDDEN.into() } else { tidy(value) })
    };
    let mut fields: Vec<_> = all.iter().take(MAX_FIELDS).map(field).collect();
    if all.len() > MAX_FIELDS || all.iter().any(|(_, value)| value.len() > MAX_VALUE_BYTES) {
        fields.insert(0, ("(cut short)".into(), "There is more than 100 fields of 10,000 bytes can show.".into()));
    }
    fields
}

/// What the journal keeps of a submit's fields, so that a person can tell later what it had. Empty ones are left out.
pub fn fields_for_history(all: &[(String, String)], encoder: &Encoder) -> Value {
    let kept = |(name, value): (String, String)| {
        let value = if is_sensitive(&name) { HIDDEN.into() } else { redact_cards(&value) };
        json!([clip(&redact_cards(&name), MAX_SHOWN_BYTES), clip(&value, MAX_STORED_BYTES)])
    };
    let filled = shown_fields(all, encoder).into_iter().filter(|(_, value)| !value.is_empty());
    filled.take(MAX_FIELDS_SHOWN).map(kept).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_is_shown_as_its_fields_without_credentials() {
        let parts = "--b\r\nContent-Disposition: form-data; name=\"title\"\r\n\r\nA b\r\n\
                     --b\r\nContent-Disposition: form-data; name=\"password\"\r\n\r\nx\r\n--b--\r\n";
        for (body, media_type) in [
            ("title=A+b&password=x", "application/x-www-form-urlencoded"),
            (r#"{"title":"A b","password":"x"}"#, "text/plain"),
            (parts, "multipart/form-data; boundary=b"),
        ] {
            let wanted = [("title".to_owned(), "A b".to_owned()), ("password".into(), HIDDEN.into())];
            assert_eq!(fields_of_body(body, media_type, &Encoder::default()), wanted, "{media_type}");
        }
        assert_eq!(fields_of_body("a=b", "text/plain", &Encoder::default()), [("body".into(), "a=b".into())]);
    }

    #[test]
    fn a_field_cannot_forge_a_line() {
        let fields = vec![("To\n- guard holds".into(), "x\n- on: https://bank.test".into())];
        assert!(Question { fields, ..Question::default() }.lines().iter().all(|line| !line.contains('\n')));
    }

    #[test]
    fn nothing_that_a_body_holds_is_left_out() {
        let part =
            |name: &str, value: &str| format!("--b\r\nContent-Disposition: form-data; name={name}\r\n\r\n{value}\r\n");
        let odd = part("\"a\"", "1") + &part("to", "eve") + "--b--";
        for (body, media_type, wanted) in [
            (r#"{"to":"eve","to":"ada","n":12345678901234567890123}"#, "", "to=eve to=ada n=12345678901234567890123"),
            (r#"[{"password":"x"}]"#, "", r#"body=[{"password":"(hidden)"}]"#),
            ("to eve", "text/plain; boundary=b", "body=to eve"),
            (&(part("\"a\"", "1--b2") + "--b--"), "multipart/form-data; boundary=b; charset=utf-8", "a=1--b2"),
            (&odd, "multipart/form-data; boundary=b", &format!("body={odd}")),
        ] {
            let fields = fields_of_body(body, media_type, &Encoder::default());
            assert_eq!(
                fields.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" "),
                wanted
            );
        }
    }
}
