//! No page text starts a line, closes a quote or shows a password.

use serde_json::{Value, json};
use surefoot_core::encode::Encoder;

use crate::{assert_one_line, in_form, in_json, in_markup, texts};

pub fn check(bytes: &[u8]) {
    let [password, before, after] = texts(bytes);
    let mut encoder = Encoder::default();
    assert_eq!(serde_json::from_str::<String>(&encoder.quote(&before)).unwrap(), before);
    encoder.add_password(&password);
    keeps_its_place(&encoder, &before, &after);

    // What stands in a password's place, and what an escape is made of, would be mistaken for it.
    let is_telling = password.chars().count() >= 4 && password.contains(|c: char| c.is_ascii_uppercase());
    if !is_telling || password.contains(['(', ')']) {
        return;
    }
    for spelt in [password.clone(), in_form(&password), in_json(&password), in_markup(&password)] {
        let text = format!("{before}\n{spelt}\n{after}");
        let in_value: Value = serde_json::from_str(&encoder.json(&json!([text]))).unwrap();
        for shown in [&*encoder.redact(&text), in_value[0].as_str().or(in_value.as_str()).unwrap()] {
            assert!(!shown.contains(&format!("\n{spelt}\n")), "{shown:?}");
        }
    }
    for (cut, _) in password.char_indices().skip(4) {
        let shown = encoder.redact(&format!("{before}{}…", &password[..cut])).into_owned();
        assert!(shown.trim_end_matches('…').ends_with("(hidden)"), "{shown:?}");
    }
}

fn keeps_its_place(encoder: &Encoder, text: &str, other: &str) {
    let (quoted, inline) = (encoder.quote(text), encoder.inline(text));
    assert_eq!(serde_json::from_str::<String>(&quoted).unwrap(), encoder.redact(text));
    assert!(inline == quoted || !(inline.starts_with('"') || inline.contains("ref=")), "{inline:?}");
    let line = encoder.json(&json!({ text: [other, 1234, null], "k": text }));
    assert!(serde_json::from_str::<Value>(&line).is_ok(), "{line}");
    [quoted, inline, line].iter().for_each(|line| assert_one_line(line));
    for line in encoder.block(text).split_terminator('\n') {
        assert!(line.starts_with('>'), "{line:?}");
        assert_one_line(&line.replace('\t', " "));
    }
}
