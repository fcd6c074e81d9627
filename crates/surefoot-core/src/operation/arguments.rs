//! Turns what a client sent into a checked request, forgiving the slips that models make.

use std::sync::{LazyLock, OnceLock};

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Definition, Kind, Operation, Tool};
use crate::suggest;

/// A call whose tool exists and whose arguments have the right shape.
#[derive(Debug, Clone)]
pub struct Request {
    pub definition: &'static Definition,
    pub operation: Operation,
    pub scope: Scope,
    pub terms: Terms,
    /// The tool's own arguments as they were understood, without `scope` and `terms`.
    pub arguments: Map<String, Value>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
pub struct Scope {
    /// The tab, such as t3. Default: the tab of the ref, else of the task, else the current one.
    pub tab: Option<String>,
    /// The task that this call belongs to, such as r7.
    pub task: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Terms {
    /// A CEL condition that must hold afterwards. It decides between verified and failed.
    pub expect: Option<String>,
    /// A repeat with the same key gets the first receipt, and nothing is sent.
    pub idempotency_key: Option<String>,
    /// The id of an unsettled receipt whose action is to be sent again on purpose.
    pub resend: Option<String>,
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ArgumentError {
    #[error("there is no tool {name:?}.{hint} toolbox lists the tools beyond the default ones.")]
    UnknownTool { name: String, hint: String },
    #[error("{name} is not supported: {why}.")]
    Unsupported { name: String, why: &'static str },
    #[error("{tool} has no argument {name:?}.{hint} It takes: {known}.")]
    UnknownArgument { tool: &'static str, name: String, hint: String, known: String },
    #[error("bad arguments for {tool}: {problem}. toolbox with name {tool:?} gives the schema.")]
    Invalid { tool: &'static str, problem: String },
}

impl ArgumentError {
    pub fn code(&self) -> &'static str {
        match self {
            Self::UnknownTool { .. } => "unknown_tool",
            Self::Unsupported { .. } => "unsupported",
            Self::UnknownArgument { .. } | Self::Invalid { .. } => "invalid_arguments",
        }
    }
}

impl Request {
    pub fn parse(name: &str, mut arguments: Map<String, Value>) -> Result<Self, ArgumentError> {
        let name = super::older::modernize(name, &mut arguments)?;
        let tool = Tool::named(name).ok_or_else(|| ArgumentError::UnknownTool {
            name: clip(name),
            hint: suggest::hint(name, Tool::all().iter().map(|tool| tool.definition.name)),
        })?;
        let definition = tool.definition;
        conform(&mut arguments, cached_schema(tool), definition.name)?;

        let invalid = |problem| ArgumentError::Invalid { tool: definition.name, problem };
        let mut take = |keys: &[&str]| -> Map<String, Value> {
            let is_shared = !matches!(definition.kind, Kind::HostRead | Kind::HostAct);
            keys.iter().filter(|_| is_shared).filter_map(|key| arguments.shift_remove_entry(*key)).collect()
        };
        let scope = decode(take(&["tab", "task"])).map_err(invalid)?;
        let terms = decode(take(&["expect", "idempotencyKey", "resend"])).map_err(invalid)?;
        let operation = (tool.decode)(arguments.clone()).map_err(invalid)?;
        Ok(Self { definition, operation, scope, terms, arguments })
    }
}

pub(super) fn decode<T: DeserializeOwned>(arguments: Map<String, Value>) -> Result<T, String> {
    serde_path_to_error::deserialize(Value::Object(arguments)).map_err(|error| {
        let problem = clip(&error.inner().to_string());
        if error.path().iter().next().is_some() { format!("{}: {problem}", error.path()) } else { problem }
    })
}

fn cached_schema(tool: &Tool) -> &'static Map<String, Value> {
    static SCHEMAS: LazyLock<Vec<OnceLock<Map<String, Value>>>> =
        LazyLock::new(|| Tool::all().iter().map(|_| OnceLock::new()).collect());
    let index = Tool::all().iter().position(|other| other.definition.name == tool.definition.name);
    SCHEMAS[index.unwrap_or_default()].get_or_init(|| tool.schema())
}

/// Renames, drops and converts what is unambiguous, and refuses an argument that the schema does not have.
fn conform(
    given: &mut Map<String, Value>,
    schema: &Map<String, Value>,
    tool: &'static str,
) -> Result<(), ArgumentError> {
    let Some(Value::Object(properties)) = schema.get("properties") else { return Ok(()) };
    given.retain(|name, value| !value.is_null() && name != "_meta");
    if properties.contains_key("target") {
        // Playwright MCP's `element` is a label for permission prompts.
        given.shift_remove("element");
        if !given.contains_key("target")
            && let Some(target) = given.shift_remove("ref").or_else(|| given.shift_remove("selector"))
        {
            given.insert("target".into(), target);
        }
    }
    for (name, value) in given.iter_mut() {
        let Some(Value::Object(property)) = properties.get(name) else {
            return Err(ArgumentError::UnknownArgument {
                tool,
                name: clip(name),
                hint: suggest::hint(name, properties.keys().map(String::as_str)),
                known: properties.keys().cloned().collect::<Vec<_>>().join(", "),
            });
        };
        convert(value, property, tool)?;
    }
    Ok(())
}

fn convert(value: &mut Value, schema: &Map<String, Value>, tool: &'static str) -> Result<(), ArgumentError> {
    let wanted = schema.get("type").and_then(Value::as_str).unwrap_or_default();
    match (wanted, &*value) {
        ("string", Value::Number(_) | Value::Bool(_)) => *value = value.to_string().into(),
        ("boolean" | "integer" | "number" | "object" | "array", Value::String(text)) => {
            match serde_json::from_str::<Value>(text) {
                Ok(parsed) if wanted != "array" || parsed.is_array() => *value = parsed,
                _ if wanted == "array" => *value = vec![value.take()].into(),
                _ => {}
            }
        }
        _ => {}
    }
    match (value, schema.get("items")) {
        (Value::Array(items), Some(Value::Object(item))) => items.iter_mut().try_for_each(|v| convert(v, item, tool)),
        (Value::Object(fields), _) => conform(fields, schema, tool),
        _ => Ok(()),
    }
}

fn clip(text: &str) -> String {
    text.chars().filter(|c| !c.is_control()).take(200).collect()
}
