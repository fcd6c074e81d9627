//! Fuzzes surefoot's own parsers. `FUZZ_TARGET` picks one, and each panics where a promise is broken.

#![no_main]

mod body;
mod cdp;
mod encoder;
mod growth;
mod origin;
mod program;
mod redactor;
mod request;
mod rows;
mod stack;
mod target;

use std::sync::LazyLock;

static CHECK: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("FUZZ_TARGET").unwrap_or_default().as_str() {
    "body" => body::check,
    "cdp" => cdp::check,
    "encoder" => encoder::check,
    "growth" => growth::check,
    "ods" => rows::check_ods,
    "origin" => origin::check,
    "program" => program::check,
    "redactor" => redactor::check,
    "request" => request::check,
    "rows" | "xls" => rows::check_file,
    "stack" => stack::check,
    "table" => rows::check_round_trip,
    "target" => target::check,
    "workbook" => rows::check_sheet,
    other => panic!("FUZZ_TARGET is {other:?}, which is no folder of fuzz/seeds"),
});

libfuzzer_sys::fuzz_target!(
    // The library's hook aborts even on a panic that the product catches, as it does those of the workbook's reader.
    init: drop(std::panic::take_hook()),
    |bytes: &[u8]| CHECK(bytes)
);

/// An input is texts with `~~` between them. Those that it lacks are empty.
fn texts<const N: usize>(bytes: &[u8]) -> [String; N] {
    let whole = String::from_utf8_lossy(bytes);
    let mut parts = whole.splitn(N, "~~");
    std::array::from_fn(|_| parts.next().unwrap_or_default().to_owned())
}

#[track_caller]
fn assert_one_line(text: &str) {
    assert!(!text.contains(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{202e}')), "{text:?}");
}

fn in_form(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

fn in_json(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

fn in_markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
