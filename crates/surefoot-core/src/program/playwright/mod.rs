//! A program as a test for `@playwright/test`.
//!
//! Whatever has no form there becomes a line that fails the test and names it, so that no check is lost unseen.

mod conditions;
mod locators;
mod steps;
mod text;

use serde_json::{Map, Value};

use self::text::{comment, literal, quoted};
use super::{Body, Program};
use crate::sensitive::HIDDEN;

/// Each part of it starts with a comment of one line, and is written only into a test that uses the function which it declares.
const HELPERS: &str = include_str!("helpers.ts");

pub struct Exported {
    pub source: String,
    /// What has no form in Playwright, each with its place in the program.
    pub gaps: Vec<String>,
}

/// Why something has no form in Playwright.
type Gap = String;
/// TypeScript.
type Code<T = String> = Result<T, Gap>;

/// The test's body so far.
#[derive(Default)]
struct Writer {
    lines: Vec<String>,
    gaps: Vec<String>,
}

impl Writer {
    /// `place` is such as `step 3 (line 12)`.
    fn or_failing(&mut self, place: &str, code: Code<Vec<String>>) -> Vec<String> {
        code.unwrap_or_else(|gap| {
            let gap = format!("{place}: {gap} has no form in Playwright");
            let line = format!("throw new Error({});", quoted(&format!("Write this by hand. {gap}")));
            self.gaps.push(gap);
            vec![line]
        })
    }

    fn write(&mut self, place: &str, code: Code<Vec<String>>) {
        let lines = self.or_failing(place, code);
        self.lines.extend(lines);
    }
}

/// `input` has passed the program's schema.
pub fn export(program: &Program, input: &Map<String, Value>) -> Exported {
    let mut writer = Writer::default();
    match &program.body {
        Body::Steps { steps, .. } => steps::write_all(&mut writer, program, steps),
        Body::Python(_) => writer.write("python", Err("a program in Python".into())),
    }
    if let Some(success) = &program.success {
        writer.write("success", conditions::assertions(success));
    }
    let body = writer.lines.join("\n");
    let mut start = vec!["const errors = collectErrors(page);".to_owned()];
    for (name, declaration) in [
        ("statusOf(responses", "const responses = collectResponses(page);"),
        ("writes.", "const writes = collectWrites(page);"),
        ("steps.", "const steps: Record<string, any> = {};"),
    ] {
        start.extend(body.contains(name).then(|| declaration.to_owned()));
    }
    let body = [start.join("\n"), body, "expect(errors, 'uncaught errors').toEqual([]);".to_owned()].join("\n\n");
    let helpers = HELPERS.split("\n\n").filter(|helper| {
        let name = helper.lines().nth(1).and_then(|head| head.split_once("function ")?.1.split('(').next());
        name.is_some_and(|name| body.contains(&format!("{name}(")))
    });
    let helpers: Vec<&str> = helpers.map(str::trim_end).collect();
    let locator = if helpers.iter().any(|helper| helper.contains("Locator")) { "type Locator, " } else { "" };

    let mut parts = vec![
        format!(
            "{}import {{ expect, {locator}type Page, test }} from '@playwright/test';",
            comment(&program.description)
        ),
        format!("test.use({{ baseURL: process.env.BASE_URL ?? {} }});", quoted(&program.first_origin())),
    ];
    parts.extend(input_declaration(program, input));
    parts.push(format!("test({}, async ({{ page }}) => {{\n{}\n}});", quoted(&program.name), text::indented(&body)));
    parts.extend(helpers.into_iter().map(str::to_owned));
    Exported { source: parts.join("\n\n") + "\n", gaps: writer.gaps }
}

/// A sensitive value is read from the environment, since the file is to be committed.
fn input_declaration(program: &Program, input: &Map<String, Value>) -> Option<String> {
    let Value::Object(all) = program.input_variable(&program.redact_input(input).0) else { return None };
    let field = |(name, value): (&String, &Value)| {
        let value = if super::holds_text(value, HIDDEN) {
            text::from_environment(&name.to_uppercase())
        } else {
            literal(value)
        };
        format!("  {}: {value},\n", text::key(name))
    };
    (!all.is_empty()).then(|| format!("const input = {{\n{}}};", all.iter().map(field).collect::<String>()))
}
