//! The edges of the rules. That a real page raises each code is tested with a browser.

use serde_json::{Value, json};

use super::*;
use crate::declared_tools::{Annotations, DeclaredTool, Document, Form};

fn tool(name: &str, description: &str, input_schema: Value) -> DeclaredTool {
    let annotations = Some(Annotations { read_only_hint: true, ..Annotations::default() });
    DeclaredTool {
        name: name.into(),
        description: description.into(),
        annotations,
        input_schema,
        ..DeclaredTool::default()
    }
}

fn report(tools: Vec<DeclaredTool>) -> Report {
    lint(
        &ToolInventory { url: "https://a.test/?token=1".into(), tools, ..ToolInventory::default() },
        &[],
        &Encoder::default(),
    )
}

fn codes(tool: DeclaredTool) -> String {
    report(vec![tool]).findings.iter().map(|finding| finding.code.as_str()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_ban_is_flagged_and_a_statement_is_not() {
    for (description, expected) in [
        ("Finds flights. Don’t book with it.", "negative_phrasing"),
        ("Finds flights; you must not call it twice.", "negative_phrasing"),
        ("NEVER use for hotels", "negative_phrasing"),
        ("Finds flights. It does not charge the card.", ""),
        ("Lists flights that do not stop, or were never flown.", ""),
        ("Find flights", "missing_description"),
        (" … ", "missing_description"),
        ("查找航班", ""),
        (&"é".repeat(500), ""),
        (&"é".repeat(501), "long_description"),
    ] {
        assert_eq!(codes(tool("findFlights", description, Value::Null)), expected, "{description}");
    }
}

#[test]
fn a_name_needs_one_word_with_a_meaning() {
    for (name, expected) in [("tool1", "vague_name"), ("doAction", "vague_name"), ("x", "vague_name"), ("get_cart", "")]
    {
        assert_eq!(codes(tool(name, "Gives the basket.", Value::Null)), expected, "{name}");
    }
}

#[test]
fn schemas_are_read_through_references_and_nesting() {
    let with =
        |parameter: Value| json!({ "properties": { "a": parameter }, "$defs": { "d": { "description": "A." } } });
    for (schema, expected) in [
        (json!({}), ""),
        (with(json!({ "$ref": "#/$defs/d" })), ""),
        (with(json!({ "description": "é".repeat(150) })), ""),
        (with(json!({ "description": "é".repeat(151) })), "long_parameter_description"),
        (
            with(json!({ "description": "A.", "properties": { "newPassword": { "type": "string" } } })),
            "password_exposed",
        ),
        (with(json!({ "description": "A.", "properties": { "showPassword": { "type": "boolean" } } })), ""),
        (with(json!({ "$ref": "#" })), "invalid_schema"),
        (with(json!({ "$ref": "https://a.test/schema" })), "invalid_schema"),
        (json!({ "type": "string" }), "invalid_schema"),
        (json!({ "query": { "type": "string" } }), "invalid_schema"),
        (json!({ "type": "object", "required": ["query"] }), "invalid_schema"),
    ] {
        assert_eq!(codes(tool("find_flights", "Searches by date.", schema.clone())), expected, "{schema}");
    }
}

#[test]
fn errors_survive_a_flood_of_warnings() {
    let mut tools: Vec<DeclaredTool> = (0..1500).map(|n| tool(&format!("tool{n}"), "Does it.", Value::Null)).collect();
    tools.push(tool("find_flights", "", Value::Null));
    let report = report(tools);
    assert_eq!((report.errors, report.warnings, report.omitted()), (1, 1500, 501));
    assert_eq!(report.findings[0].code, "missing_description");
    assert_eq!(report.findings[0].location.url, "https://a.test/");
}

#[test]
fn forms_are_found_in_the_html_by_name_and_order() {
    let form = |name: &str| Form { name: Some(name.into()), ..Form::default() };
    let mut document = Document { forms: ["a", "made", "b", "a"].map(form).into(), ..Document::default() };
    document.number_forms("<form toolname=a>\n\n<FORM title='x > y'\n toolName = \"b\">\n<form toolname='a'>");
    assert_eq!(document.forms.iter().map(|form| form.line).collect::<Vec<_>>(), [Some(1), None, Some(3), Some(5)]);
}
