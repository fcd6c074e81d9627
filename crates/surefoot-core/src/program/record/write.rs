//! YAML as a person would lay it out: a line for each step where that fits.

use serde_json::Value;

use crate::encode::Encoder;
use crate::program::yaml::plain_value;

const WIDTH: usize = 110;

pub fn program(program: &Value) -> String {
    let entries = program.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let part = |(key, value): (&String, &Value)| match value.as_array() {
        Some(steps) if key == "steps" => {
            format!("steps:\n{}", steps.iter().map(|each| step(each, 2)).collect::<String>())
        }
        _ if key == "input" => format!("input:\n{}", block(value, 2)),
        _ => entry(key, value, 0),
    };
    entries.map(part).collect()
}

/// With its dash in column `indent`.
pub fn step(step: &Value, indent: usize) -> String {
    format!("{}- {}", " ".repeat(indent), block(step, indent + 2).trim_start())
}

fn block(value: &Value, indent: usize) -> String {
    let margin = " ".repeat(indent);
    match value {
        Value::Object(fields) => fields.iter().map(|(key, value)| entry(key, value, indent)).collect(),
        Value::Array(items) => (items.iter())
            .map(|item| match format!("{margin}- {}\n", flow(item)) {
                line if line.len() > WIDTH && item.is_object() => step(item, indent),
                line => line,
            })
            .collect(),
        other => format!("{margin}{}\n", flow(other)),
    }
}

fn entry(key: &str, value: &Value, indent: usize) -> String {
    let start = format!("{}{}:", " ".repeat(indent), scalar(key, true));
    // A list of fields reads best with a line for each.
    let lists_many = |value: &Value| value.as_array().is_some_and(|items| items.len() > 1 && items[0].is_object());
    let is_tall = key == "properties" || lists_many(value) || lists_many(&value["fields"]);
    match value {
        Value::String(text) => format!("{start} {}\n", scalar(text, false)),
        Value::Object(fields) if fields.is_empty() => format!("{start} {{}}\n"),
        Value::Array(_) | Value::Object(_) if is_tall || start.len() + flow(value).len() >= WIDTH => {
            format!("{start}\n{}", block(value, indent + 2))
        }
        _ => format!("{start} {}\n", flow(value)),
    }
}

fn flow(value: &Value) -> String {
    match value {
        Value::String(text) => scalar(text, true),
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let fields: Vec<String> =
                fields.iter().map(|(key, value)| format!("{}: {}", scalar(key, true), flow(value))).collect();
            format!("{{ {} }}", fields.join(", "))
        }
        other => other.to_string(),
    }
}

pub(super) fn scalar(text: &str, is_in_flow: bool) -> String {
    let is_printable =
        |c: char| !c.is_control() && !matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}');
    // Other readers of YAML take some of these for booleans, dates or numbers.
    let is_other_value = !plain_value(text).is_string()
        || text.starts_with(|c: char| c.is_ascii_digit() || "+.".contains(c))
        || ["yes", "no", "on", "off", "y", "n"].contains(&text.to_lowercase().as_str());
    let is_syntax = text.starts_with(|c: char| c.is_whitespace() || "-?:,[]{}#&*!|>'\"%@`".contains(c))
        || text.ends_with(|c: char| c.is_whitespace() || c == ':')
        || text.contains(": ")
        || text.contains(" #")
        || (is_in_flow && text.contains([',', '[', ']', '{', '}']));
    match text {
        _ if !text.chars().all(is_printable) => Encoder::default().quote(text).replace('\u{feff}', "\\ufeff"),
        _ if !is_other_value && !is_syntax => text.to_owned(),
        _ if text.contains(['"', '\\']) => format!("'{}'", text.replace('\'', "''")),
        _ => format!("\"{text}\""),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use crate::program::yaml;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn any_text_is_read_back_as_it_was_written(text in "([-?:,#&*!|>'\"%@`~\\[\\]{} \t\n\\\\]|null|true|1|0|\\.|a|é|\u{a0}|\u{2028}|\u{feff}){0,6}") {
            let step = json!({ "type": { "text": text }, "if": text });
            let written = super::step(&step, 0);
            prop_assert_eq!(yaml::parse(&written).map(|node| node.to_json()), Ok(json!([step])), "{}", written);
        }
    }
}
