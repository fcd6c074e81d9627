use proptest::prelude::*;

use super::*;
use crate::declared_tools::Annotations;

fn tool(input_schema: Value) -> DeclaredTool {
    DeclaredTool { name: "book".into(), input_schema, ..DeclaredTool::default() }
}

fn taking(argument: Value) -> DeclaredTool {
    tool(json!({ "type": "object", "properties": { "a": argument } }))
}

/// Breaking codes have a `!`.
fn codes(old: &[DeclaredTool], new: &[DeclaredTool]) -> String {
    let Changes { breaking, harmless } = compare(old, new);
    let breaking = breaking.iter().map(|change| format!("!{}", change.code));
    breaking.chain(harmless.iter().map(|change| change.code.to_owned())).collect::<Vec<_>>().join(" ")
}

#[test]
fn what_narrows_one_way_is_harmless_the_other() {
    let option = |value: &str| json!({ "type": "string", "const": value, "title": value });
    let text = json!({ "type": "string" });
    let tagged =
        |tag: &str| json!({ "type": "object", "required": ["kind"], "properties": { "kind": { "const": tag } } });
    for (wide, narrow, code) in [
        (json!({ "type": "number" }), json!({ "type": "integer" }), "argument_narrowed"),
        (json!({ "type": ["string", "null"] }), text.clone(), "argument_narrowed"),
        (json!({ "anyOf": [text, { "type": "null" }] }), text.clone(), "argument_narrowed"),
        (json!({ "oneOf": [tagged("a"), tagged("b")] }), json!({ "oneOf": [tagged("b")] }), "argument_narrowed"),
        (text.clone(), json!({ "type": "string", "enum": ["x"] }), "argument_narrowed"),
        (text.clone(), json!({ "type": "string", "pattern": "^x" }), "argument_narrowed"),
        (text.clone(), json!({ "type": "string", "format": "date" }), "argument_narrowed"),
        (json!({ "maximum": 9 }), json!({ "maximum": 8 }), "argument_narrowed"),
        (json!({ "minLength": 1 }), json!({ "minLength": 2 }), "argument_narrowed"),
        (json!({ "multipleOf": 0.1 }), json!({ "multipleOf": 0.3 }), "argument_narrowed"),
        (json!({ "enum": ["x", "y"] }), json!({ "const": "x" }), "value_removed"),
        (json!({ "items": { "enum": [1, 2] } }), json!({ "items": { "enum": [2] } }), "value_removed"),
        (
            json!({ "anyOf": [option("1"), option("2")], "enum": ["1", "2"] }),
            json!({ "anyOf": [option("2")], "enum": ["2"] }),
            "value_removed",
        ),
        (
            json!({ "properties": { "b": {} } }),
            json!({ "properties": { "b": {} }, "required": ["b"] }),
            "argument_required",
        ),
    ] {
        let wide = [taking(wide)];
        let narrow = [taking(narrow)];
        assert_eq!(codes(&wide, &narrow), format!("!{code}"), "{wide:?}");
        assert_eq!(codes(&narrow, &wide), "schema_changed", "{wide:?}");
    }
}

#[test]
fn tools_arguments_and_hints_come_and_go() {
    let plain = [tool(Value::Null)];
    let one = [taking(json!({}))];
    assert_eq!((codes(&plain, &[]), codes(&[], &plain)), ("!tool_removed".into(), "tool_added".into()));
    assert_eq!((codes(&one, &plain), codes(&plain, &one)), ("!argument_removed".into(), "argument_added".into()));
    let annotations = Some(Annotations { read_only_hint: true, ..Annotations::default() });
    let reading = [DeclaredTool { annotations, ..tool(Value::Null) }];
    assert_eq!((codes(&reading, &plain), codes(&plain, &reading)), ("!hint_changed".into(), "hint_changed".into()));
    assert_eq!(codes(&plain, &[DeclaredTool { kind: DeclaredToolKind::Form, ..tool(Value::Null) }]), "!submit_changed");
    assert_eq!(codes(&one, &[taking(json!({ "$ref": "#" }))]), "!schema_unusable");
    assert_eq!(codes(&[plain[0].clone(), one[0].clone()], &[one[0].clone(), plain[0].clone()]), "");
}

#[test]
fn a_change_behind_a_reference_is_seen() {
    let with = |most: u32| {
        [tool(json!({ "properties": { "a": { "$ref": "#/$defs/n" } }, "$defs": { "n": { "maximum": most } } }))]
    };
    assert_eq!(compare(&with(9), &with(5)).breaking[0].message, "\"a\" now has maximum 5");
}

#[test]
fn the_first_format_is_read_and_written() {
    let text = r#"{"surefoot":1,"tools":[{"name":"book","origin":"https://b.test","description":"Books.","kind":"autosubmit_form","annotations":{"readOnlyHint":false,"consequentialHint":true,"untrustedContentHint":false},"inputSchema":{"properties":{},"type":"object"}}]}"#;
    assert_eq!(to_file(&from_file(text).unwrap()).to_string(), text);
    assert!(from_file(r#"{"surefoot":2}"#).unwrap_err().contains("newer"));
    assert!(from_file(r#"{"surefoot":1,"tools":[{"name":"a"}]}"#).unwrap_err().contains("tools[0]"));
}

fn schemas() -> impl Strategy<Value = Value> {
    let keywords = json!([
        { "type": "string" }, { "type": "integer" }, { "type": "number" }, { "type": ["array", "null"] },
        { "enum": [1, "a"] }, { "enum": [1, 2, null] }, { "const": 2 }, { "minimum": 2 }, { "maximum": 1 },
        { "exclusiveMinimum": 1 }, { "minLength": 2 }, { "multipleOf": 2 }, { "uniqueItems": true }, { "required": ["b"] },
    ]);
    let keyword = prop::sample::select(keywords.as_array().unwrap().clone());
    let merged = |parts: Vec<Value>| parts.iter().flat_map(|part| part.as_object().unwrap().clone()).collect::<Value>();
    prop::collection::vec(keyword.clone(), 0..3).prop_map(merged).prop_recursive(2, 6, 2, move |inner| {
        let names = prop::sample::select(vec!["anyOf", "oneOf", "items", "not", "properties", "additionalProperties"]);
        (names, inner.clone(), inner, prop::collection::vec(keyword.clone(), 0..2)).prop_map(
            move |(name, one, other, more)| {
                let value = match name {
                    "anyOf" | "oneOf" => json!([one, other]),
                    "properties" => json!({ "b": one }),
                    _ => one,
                };
                merged([more, vec![json!({ name: value })]].concat())
            },
        )
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
    #[test]
    fn a_harmless_change_refuses_no_old_input(old in schemas(), new in schemas()) {
        if compare(&[taking(old.clone())], &[taking(new.clone())]).breaking.is_empty() {
            let [was, now] = [&old, &new].map(|schema| jsonschema::validator_for(schema).unwrap());
            let inputs = json!([null, 0, 1, 2, 1.5, "a", "ab", [], [1, 1], ["a"], {}, { "b": 1 }, { "b": "a" }]);
            for input in inputs.as_array().unwrap() {
                prop_assert!(!was.is_valid(input) || now.is_valid(input), "{input} passed {old} and fails {new}");
            }
        }
    }
}
