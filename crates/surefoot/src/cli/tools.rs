//! A tool as a subcommand: its schema becomes arguments, and what was typed becomes the call.

use std::io::Read;

use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser, ValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint};
use serde_json::{Map, Value};
use surefoot_core::tool::Definition;
use surefoot_host::catalog;

use super::grammar::with_settings;
use crate::wire::lines::{MAX_BYTES, Message};

/// The host starts a relative path at the project's folder, but a shell's user means the working folder.
const PATH_ARGUMENTS: &[&str] = &["paths", "filename"];

/// Their arguments are built only when needed, since every start of the program comes through here.
pub fn commands() -> impl Iterator<Item = Command> {
    let command = |tool: &Definition| Some(Command::new(tool.command?).about(tool.summary));
    catalog::all().iter().copied().filter_map(command).map(|command| command.defer(complete))
}

pub fn by_command(name: &str) -> Option<&'static Definition> {
    catalog::all().iter().copied().find(|tool| tool.command == Some(name))
}

fn complete(command: Command) -> Command {
    let Some(tool) = by_command(command.get_name()) else { return command };
    let schema = tool.schema();
    let arguments = properties(&schema).map(|(name, property)| {
        let argument = argument(name, property);
        let argument = match tool.positionals.iter().position(|positional| positional == name) {
            Some(index) => positional(argument.index(index + 1), property),
            None => flag(argument.long(kebab_case(name)), property),
        };
        match (is_required(&schema, name), choices(property).contains(&"list")) {
            (true, true) => argument.default_value("list"),
            (is_required, _) => argument.required(is_required),
        }
    });
    let examples: String = tool.examples.iter().map(|example| format!("  surefoot {example}\n")).collect();
    let Definition { name, help, .. } = tool;
    let footer = format!("Examples:\n{examples}\n{help}The MCP tool is {name}. `surefoot --help` lists the settings.");
    let command = super::fleet::flags::with_own(command.args(arguments));
    with_settings(super::tools_and_lint::with_files(command).after_help(footer))
}

fn argument(name: &str, property: &Value) -> Arg {
    let argument = Arg::new(name.to_owned())
        .value_name(if takes_json(property) { "JSON".into() } else { kebab_case(name).to_uppercase() })
        .help(property["description"].as_str().unwrap_or_default().to_owned())
        .value_parser(parser(property));
    if PATH_ARGUMENTS.contains(&name) { argument.value_hint(ValueHint::FilePath) } else { argument }
}

fn positional(argument: Arg, property: &Value) -> Arg {
    let argument = argument.allow_negative_numbers(true);
    if takes_many(property) { argument.action(ArgAction::Append).num_args(1..) } else { argument }
}

fn flag(argument: Arg, property: &Value) -> Arg {
    if property["type"] == "boolean" {
        return argument.value_name(None).action(ArgAction::Set).num_args(0).default_missing_value("true");
    }
    argument.allow_negative_numbers(true).action(if takes_many(property) { ArgAction::Append } else { ArgAction::Set })
}

fn parser(property: &Value) -> ValueParser {
    let choices: Vec<String> = choices(property).into_iter().map(str::to_owned).collect();
    match property["type"].as_str().unwrap_or_default() {
        _ if takes_json(property) => ValueParser::new(json),
        _ if takes_numbers(property) => ValueParser::new(numbers),
        _ if !choices.is_empty() => PossibleValuesParser::new(choices).map(Value::from).into(),
        "boolean" => BoolishValueParser::new().map(Value::from).into(),
        "integer" => ValueParser::new(|text: &str| text.parse::<u64>().map(Value::from).or(Err("not a whole number"))),
        "number" => ValueParser::new(|text: &str| {
            text.parse::<f64>().ok().filter(|number| number.is_finite()).map(Value::from).ok_or("not a number")
        }),
        _ => clap::builder::StringValueParser::new().map(Value::from).into(),
    }
}

fn numbers(text: &str) -> Result<Value, &'static str> {
    let number = |part: &str| part.trim().parse::<u64>().or(Err("not whole numbers with commas between them"));
    text.trim().trim_matches(['[', ']']).split(',').map(number).collect()
}

/// `-` reads standard input, which spares a shell's quoting.
pub fn json(text: &str) -> Result<Value, String> {
    let mut message = Message::default();
    if text == "-" {
        let mut bytes = Vec::new();
        std::io::stdin().take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
        message.push(&bytes);
    } else {
        message.push(text.as_bytes());
    }
    message.parse().map_err(|unusable| unusable.message())
}

/// The call that was typed.
pub fn arguments(tool: &Definition, matches: &ArgMatches) -> Map<String, Value> {
    let given = |(name, property): (&String, &Value)| {
        let mut values = matches.get_many::<Value>(name)?.map(|value| match value.as_str() {
            Some(path) if PATH_ARGUMENTS.contains(&name.as_str()) => {
                std::path::absolute(path).map_or(value.clone(), |path| path.to_string_lossy().into())
            }
            _ => value.clone(),
        });
        Some((name.clone(), if takes_many(property) { values.collect() } else { values.next()? }))
    };
    properties(&tool.schema()).filter_map(given).collect()
}

pub fn properties(schema: &Map<String, Value>) -> impl Iterator<Item = (&String, &Value)> {
    schema.get("properties").and_then(Value::as_object).into_iter().flatten()
}

pub fn is_required(schema: &Map<String, Value>, name: &str) -> bool {
    schema.get("required").and_then(Value::as_array).is_some_and(|required| required.iter().any(|other| other == name))
}

pub fn choices(property: &Value) -> Vec<&str> {
    property["enum"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

fn takes_many(property: &Value) -> bool {
    property["type"] == "array" && property["items"]["type"] == "string"
}

fn takes_numbers(property: &Value) -> bool {
    property["type"] == "array" && property["items"]["type"] == "integer"
}

fn takes_json(property: &Value) -> bool {
    property["type"] == "object" || (property["type"] == "array" && !takes_many(property) && !takes_numbers(property))
}

pub fn kebab_case(name: &str) -> String {
    name.chars().flat_map(|c| c.is_uppercase().then_some('-').into_iter().chain(c.to_lowercase())).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use surefoot_core::tool::ToolCall;

    use super::*;
    use crate::cli::grammar;

    fn parse(line: &str) -> (&'static str, Map<String, Value>) {
        let words = shlex::split(&format!("surefoot {line}")).unwrap();
        let matches = grammar::command().try_get_matches_from(words).unwrap_or_else(|error| panic!("{line}: {error}"));
        let (name, own) = matches.subcommand().unwrap();
        let tool = by_command(name).unwrap();
        (tool.name, arguments(tool, own))
    }

    #[test]
    fn the_grammar_is_consistent() {
        grammar::command().debug_assert();
    }

    #[test]
    fn every_example_is_a_valid_call_of_its_tool() {
        for definition in catalog::all().iter().copied().filter(|tool| tool.command.is_some()) {
            assert!(!definition.examples.is_empty(), "{} has no example", definition.name);
            for example in definition.examples {
                let (tool, arguments) = parse(example);
                assert_eq!(tool, definition.name);
                ToolCall::parse(catalog::all(), tool, arguments).unwrap_or_else(|error| panic!("{example}: {error}"));
            }
        }
    }

    #[test]
    fn words_become_typed_arguments() {
        let here = std::env::current_dir().unwrap();
        for (line, expected) in [
            ("tabs", json!({"action": "list"})),
            ("runs", json!({"action": "list"})),
            ("type e5 -12 --submit --headless", json!({"target": "e5", "text": "-12", "submit": true})),
            ("type e5 -- --json", json!({"target": "e5", "text": "--json"})),
            ("type e5 ''", json!({"target": "e5", "text": ""})),
            ("click e1 --modifiers Alt --modifiers Shift", json!({"target": "e1", "modifiers": ["Alt", "Shift"]})),
            ("click e1 --idempotency-key 7", json!({"target": "e1", "idempotencyKey": "7"})),
            ("select e1 a,b c", json!({"target": "e1", "values": ["a,b", "c"]})),
            ("check --widths 375,768", json!({"widths": [375, 768]})),
            ("check --widths '[375, 768]'", json!({"widths": [375, 768]})),
            ("dialog false", json!({"accept": false})),
            ("wait --time 0.5", json!({"time": 0.5})),
            ("snapshot --max-bytes 900", json!({"maxBytes": 900})),
            ("page-tool go '{\"a\":[1]}'", json!({"name": "go", "input": {"a": [1]}})),
            ("task begin --profile work", json!({"action": "begin", "profile": "work"})),
            ("upload a.txt", json!({"paths": [here.join("a.txt")]})),
        ] {
            assert_eq!(Value::Object(parse(line).1), expected, "{line}");
        }
    }
}
