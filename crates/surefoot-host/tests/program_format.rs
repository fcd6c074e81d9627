//! The reader of programs' files, with the real tools.
#![cfg(test)]

use proptest::prelude::*;
use serde_json::{Value, json};

use surefoot_core::condition::{Computed, Expression, Names, Reading};
use surefoot_core::program::{Body, Program, ProgramError, schema, yaml};
use surefoot_host::catalog;

const HEAD: &str = "surefoot: 1\norigins: [https://a.test]\ninput: { properties: { title: { type: string } } }\n";

fn parse(rest: &str) -> Result<Program, Vec<ProgramError>> {
    Program::parse("post", &format!("{HEAD}{rest}"), catalog::all())
}

#[test]
fn a_mistake_is_shown_where_it_is() {
    for (rest, expected) in [
        ("steps:\n  - clck: a", "5:5: there is no step or option clck. Did you mean click?"),
        ("steps:\n  - browser_click: a", "5:5: there is no step or option browser_click. Did you mean click?"),
        ("steps:\n  - task: begin", "5:5: there is no step"),
        ("steps:\n  - click: { targt: a }", "5:14: click has no targt. Did you mean target?"),
        ("steps:\n  - click:\n    target: a", "6:5: target is an argument"),
        ("steps:\n  - click: { target: a, commit: true }", "5:25: commit goes beside"),
        ("steps:\n  - click: { target: a, button: top }", "5:33: button must be one of left, right, middle."),
        ("steps:\n  - click: e12", "5:12: a ref lasts only"),
        ("steps:\n  - click: #save", "5:5: YAML drops what follows this #"),
        ("steps:\n  - click: button \"Café #5\"", "5:12: YAML drops what follows this #"),
        ("steps:\n  - click: # which?", "click needs target."),
        ("steps:\n  - navigate: /a/{{ input.title }}", "5:15: a value is put in with ${{ }}"),
        ("steps:\n  - click: a\n    approve: no", "6:14: approve must be true, false or a question."),
        ("steps:\n  - click: ${{ input.title }}", "5:12: a value in a target goes inside quotes"),
        ("steps:\n  - click: a\n    hover: b", "6:5: a step has one tool"),
        ("steps:\n  - click: a\n    commit: yes", "6:13: this must be true or false"),
        ("steps:\n  - click: a\n    confirm: shows('Done')", "6:14: after a crash the page is gone"),
        ("steps:\n  - read: a\n    commit: true", "6:13: this step sends nothing"),
        ("steps:\n  - type: { target: a }", "5:11: type needs text."),
        ("steps:\n  - type: { target: a, text: ${{ input.title }} }", "needs quotes"),
        ("steps:\n  - navigate: /a/${{ input.titel }}", "5:22: input has no titel. Did you mean title?"),
        ("steps:\n  - navigate: /a/${{ item }}", "5:22: unknown variable item"),
        ("steps:\n  - navigate: /a/${{ input.title", "5:15: a ${{ is not closed"),
        ("steps:\n  - navigate: /${{ steps.a }}\n  - read: b\n    id: a", "5:20: steps has no a"),
        ("steps:\n  - evaluate: f(${{ input.title }})", "5:15: a script cannot hold"),
        ("steps: [reload]\nsuccess: count(input.title) > 0", "a value in a target goes inside quotes"),
        ("steps: [reload]\nsuccess: show('a')", "5:10: unknown function show"),
        ("steps: [reload]\nsucess: 'true'", "5:1: a program has no sucess. Did you mean success?"),
        ("steps: [reload]\nsteps: [reload]", "5:1: steps is given twice."),
        ("steps: [reload]\nname: other", "5:7: the name must be that of the file, post."),
        ("steps: [reload]\nreturns: 1\nresult: { type: text }", "6:17: this is not a valid JSON Schema"),
        ("steps: [reload]\nreturns: 1\nresult: { title: string }", "6:9: this must be a JSON Schema"),
        ("steps: [reload]\npython: a.py", "4:8: a program with python cannot have steps."),
        ("steps: [reload]\nguard: !shows('a')", "is a tag to YAML"),
        ("steps:\n\t- reload", "Indent with spaces"),
        ("", "1:1: steps is missing"),
    ] {
        let found =
            parse(rest).err().unwrap_or_default().iter().map(ToString::to_string).collect::<Vec<_>>().join("\n");
        assert!(found.contains(expected), "{rest}\n{found}");
    }
    for (source, expected) in [
        ("", "empty"),
        ("surefoot: 2", "newer"),
        ("- a", "must start with"),
        ("surefoot: 1\nsteps: [reload]", "origins"),
    ] {
        assert!(Program::parse("post", source, catalog::all()).unwrap_err()[0].message.contains(expected), "{source}");
    }
}

#[test]
fn text_is_taken_as_it_was_written() {
    let source =
        "steps:\n  - fill_form: [{ target: a, value: 01234 }, { target: b, value: 1.10 }, { target: c, value: true }]";
    let Body::Steps { steps, .. } = parse(source).unwrap().body else { panic!("no steps") };
    let filled = steps[0].arguments.fill(&mut std::iter::empty()).unwrap();
    let values: Vec<&Value> = filled["fields"].as_array().unwrap().iter().map(|field| &field["value"]).collect();
    assert_eq!(values, ["01234", "1.10", "true"]);
}

#[test]
fn input_stays_text_in_a_condition() {
    let variables = json!({ "input": { "title": "a\"&.b" } });
    let compute =
        |source| Expression::parse(source, &Names::any()).unwrap().compute(variables.as_object().unwrap(), &[]);
    for source in [r#"text('link "${{ input.title }}"')"#, r#"text('link "' + input.title + '"')"#] {
        assert_eq!(compute(source), Computed::Needs(Reading::Text(r#"link "a\"&.b""#.into())));
    }
    assert_eq!(compute("get('/find?q=' + input.title)"), Computed::Needs(Reading::Get("/find?q=a%22%26.b".into())));
    assert_eq!(compute("shows('Saved ${{ input.title }}')"), Computed::Needs(Reading::Shows("Saved a\"&.b".into())));
    assert_eq!(compute(r#"'a"&xb'.matches('^${{ input.title }}$')"#), Computed::Value(false.into()));
}

#[test]
fn input_gets_its_defaults_and_keeps_its_passwords() {
    let schema = json!({ "properties": { "size": { "type": "integer", "default": 2 }, "pin": { "writeOnly": true }, "newPassword": {} } });
    let program = Program { input: schema, ..parse("steps: [reload]").unwrap() };
    let given = json!({ "size": null, "pin": "1234", "newPassword": "hunter2" });
    let (veiled, passwords) = program.redact_input(&program.accept(given.as_object().unwrap().clone()).unwrap());
    assert_eq!(Value::from(veiled), json!({ "pin": "(hidden)", "newPassword": "(hidden)", "size": 2 }));
    assert_eq!(passwords, ["1234", "hunter2"]);
}

#[test]
fn sensitive_input_is_not_stored_and_stays_in_the_key() {
    let program = Program {
        input: json!({ "properties": { "token": { "writeOnly": false } } }),
        ..parse("steps: [reload]").unwrap()
    };
    let given = json!({ "api_key": "k-1", "pin": 4711, "note": "4242 4242 4242 4242", "token": "EUR" });
    let given = given.as_object().unwrap();
    let stored = json!({ "api_key": "(hidden)", "pin": "(hidden)", "note": "(hidden)", "token": "EUR" });
    assert_eq!(Value::from(program.redact_input(given).0), stored);
    assert_eq!(&program.without_passwords(given), given);
}

#[test]
fn the_published_schema_takes_a_program_and_no_misspelling() {
    let validator = jsonschema::validator_for(&schema::json_schema(catalog::all())).unwrap();
    let fits = |rest: &str| validator.is_valid(&yaml::parse(&format!("{HEAD}{rest}")).unwrap().to_json());
    assert!(fits(
        "steps:\n- reload\n- click: a\n  commit: true\n- type: { target: a, text: 1, submit: '${{ true }}' }"
    ));
    assert!(!fits("steps: [clck: a]") && !fits("steps: [click: { targt: a }]") && !fits("steps: [reload]\nsucess: a"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
    #[test]
    fn no_file_makes_the_reader_panic(pieces in prop::collection::vec(prop::sample::select(&[
        "\n  - ", "\n    ", "click: ", "type: ", "if: ", "for_each: ", "id: ", "${{", "}}", "{ ", " }", "[", "]", "'", "\"", "é", "*a",
        "&a ", "input.title", "text(", ")", "target: ", ", ", "|\n      ", "\n---\n",
    ][..]), 0..12)) {
        _ = parse(&format!("steps:\n  - {}", pieces.concat()));
    }
}
