use serde_json::json;

use super::*;

fn booking() -> Value {
    json!({
        "type": "object", "required": ["from", "layer"], "additionalProperties": false,
        "properties": {
            "from": {"type": "string", "pattern": "^[A-Z]{3}$"},
            "seats": {"type": "integer", "minimum": 1, "maximum": 9},
            "layer": {"type": "string", "anyOf": [{"const": "sauce"}, {"const": "cheese"}], "enum": ["sauce", "cheese"]},
            "legs": {"type": "array", "items": {"$ref": "#/$defs/a%20leg"}},
        },
        "$defs": {"a leg": {"type": "object", "required": ["on"], "properties": {"on": {"type": "string", "format": "date"}}}},
    })
}

fn errors(schema: &Value, input: Value) -> Vec<String> {
    check_input(schema, &input)
        .err()
        .into_iter()
        .flat_map(|error| error.errors)
        .map(|violation| violation.message)
        .collect()
}

#[test]
fn each_error_names_its_argument_and_not_its_value() {
    for (name, value, message) in [
        ("seats", json!(10), "seats is greater than the maximum of 9"),
        ("seats", json!("2"), "seats must be integer 1..9"),
        ("from", json!("hunter2"), r#"from does not match "^[A-Z]{3}$""#),
        ("layer", json!("ham"), r#"layer must be "sauce"|"cheese""#),
        ("legs", json!([{"on": "soon"}, {}]), "legs[1].on is required"),
        ("seat", json!(1), "input takes no seat. Did you mean seats?"),
    ] {
        let mut input = json!({"from": "AMS", "layer": "sauce"});
        assert_eq!(check_input(&booking(), &input), Ok(()));
        input[name] = value;
        assert_eq!(errors(&booking(), input), [message]);
    }
}

#[test]
fn an_error_is_short_and_carries_the_relevant_part() {
    let error = check_input(&booking(), &json!({"layer": "sauce"})).unwrap_err();
    assert_eq!(error.schema_part, json!({"from": booking()["properties"]["from"]}));
    assert_eq!(errors(&booking(), json!({"legs": vec![1; 50]})).len(), MAX_ERRORS);
}

#[test]
fn an_unusable_schema_says_why_and_checks_nothing() {
    let mut doubling = json!({"$ref": "#/$defs/18", "$defs": {"0": {"type": "string"}}});
    for level in 1..=18 {
        let below = json!({"$ref": format!("#/$defs/{}", level - 1)});
        doubling["$defs"][level.to_string()] = json!({"allOf": [below, below]});
    }
    let looking_again = (0..18).fold(json!({}), |inner, _| json!({"anyOf": [inner], "unevaluatedProperties": false}));
    for (schema, cause) in [
        (json!({"type": "bogus"}), "invalid at #/type"),
        (json!({"properties": {"a": {"required": true}}}), "invalid at #/properties/a/required"),
        (json!([1]), "invalid"),
        (json!({"$ref": "https://schemas.invalid/a.json"}), "remote"),
        (json!({"$ref": "#/nothing"}), "points nowhere"),
        (json!({"anyOf": [{"$ref": "#"}]}), "cycle"),
        (json!({"enum": (0..20_000).collect::<Vec<_>>()}), "too large"),
        ((0..400).fold(json!({}), |inner, _| json!({"not": inner})), "nests more than"),
        (doubling, "expands"),
        (looking_again, "expands"),
    ] {
        let why = why_unusable(&schema).unwrap_or_default();
        assert!(why.contains(cause), "{cause}: {why}");
        assert_eq!(check_input(&schema, &json!(1)), Ok(()));
        assert!(signature(&schema, 40).chars().count() <= 40);
    }
    assert_eq!(why_unusable(&booking()), None);
}

#[test]
fn a_skipped_pattern_refuses_nothing_and_the_rest_is_checked() {
    let hard = r"^(?=a)(a+)\1$";
    let schema = json!({"properties": {"a": {"pattern": hard, "maxLength": 2}}});
    assert_eq!(errors(&schema, json!({"a": "b"})), [""; 0]);
    assert_eq!(errors(&schema, json!({"a": "bbb"})).len(), 1);
    for (schema, input) in [
        (json!({"not": {"pattern": hard}}), json!("b")),
        (json!({"if": {"pattern": hard}, "then": false}), json!("b")),
        (json!({"oneOf": [{"pattern": hard}, {"const": "b"}]}), json!("b")),
        (json!({"oneOf": [{"format": "date"}, {"format": "email"}]}), json!("2026-01-01")),
        (json!({"patternProperties": {hard: {}}, "additionalProperties": false}), json!({"aa": 1})),
    ] {
        assert_eq!((why_unusable(&schema), check_input(&schema, &input)), (None, Ok(())), "{schema}");
    }
    assert_eq!(errors(&json!({"pattern": "^(a+)+$"}), json!("a".repeat(5000) + "!")).len(), 1);
}

#[test]
fn a_long_input_is_checked_without_its_patterns() {
    let input = json!({"from": "x".repeat(100_000), "layer": "sauce", "seats": 0});
    assert_eq!(errors(&booking(), input), ["seats is less than the minimum of 1"]);
}

#[test]
fn older_dialects_are_understood() {
    for (schema, good, bad) in [
        (
            json!({"$schema": "http://json-schema.org/draft-04/schema#", "minimum": 0, "exclusiveMinimum": true}),
            json!(1),
            json!(0),
        ),
        (json!({"items": [{"type": "string"}], "additionalItems": false}), json!(["a"]), json!(["a", 1])),
        (
            json!({"$ref": "#/definitions/n", "maximum": 3, "definitions": {"n": {"type": "number"}}}),
            json!(3),
            json!("3"),
        ),
        (json!({"multipleOf": 0.01}), json!(19.99), json!(19.999)),
    ] {
        assert_eq!((errors(&schema, good).len(), errors(&schema, bad).len()), (0, 1), "{schema}");
    }
}

#[test]
fn a_signature_gives_up_detail_to_fit() {
    let whole = r#"(from: string, seats?: integer 1..9, layer: "sauce"|"cheese", legs?: {on: string date}[])"#;
    assert_eq!(signature(&booking(), 200), whole);
    assert_eq!(signature(&booking(), 80), whole.replace("{on: string date}", "object"));
    assert_eq!(signature(&booking(), 40), "(from, seats?, layer, legs?)");
    assert_eq!(signature(&booking(), 20), "(from, seats?, …)");
    assert_eq!(signature(&Value::Null, 20), "()");
    assert_eq!(
        signature(&json!({"properties": {"a\n\"": {"type": ["string", "null"]}}}), 40),
        r#"("a \""?: string|null)"#
    );
    let tree = json!({"properties": {"kids": {"type": "array", "items": {"$ref": "#"}}}});
    assert!((0..60).all(|limit| signature(&tree, limit).chars().count() <= limit));
}

#[test]
fn a_form_takes_no_other_names_and_counts_its_own_steps() {
    let odd = json!({"type": "object", "properties": {"n": {"type": "number", "minimum": 1, "multipleOf": 2}}});
    assert_eq!(errors(&for_form(&odd), json!({"n": 3})), [""; 0]);
    assert_eq!(errors(&for_form(&odd), json!({"zz": 3})), ["input takes no zz."]);
}
