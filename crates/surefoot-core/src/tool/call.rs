//! Turns what a client sent into a checked call, forgiving the slips that models make.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Behavior, Definition, Tool, Tools, other_names, paths};
use crate::error::{Code, ToolError};
use crate::suggest;

/// A call whose tool exists and whose arguments have the right shape.
#[derive(Debug, Clone)]
pub struct ToolCall {
    pub definition: &'static Definition,
    /// The tool's own arguments as they were understood, without `scope`, `options` and `view`.
    pub arguments: Map<String, Value>,
    pub behavior: Behavior,
    pub scope: Scope,
    pub options: SubmitOptions,
    pub view: ViewOptions,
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
pub struct SubmitOptions {
    /// A CEL condition that must hold afterwards. It decides between verified and failed.
    pub expect: Option<String>,
    /// A repeat with the same key gets the first receipt, and nothing is sent.
    pub idempotency_key: Option<String>,
    /// The id of an unsettled receipt whose action is to be sent again on purpose.
    pub resend: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
pub struct ViewOptions {
    /// Words, or a /pattern/. The reply shows the parts of the page that match, in place of its top.
    pub find: Option<String>,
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

impl From<ArgumentError> for ToolError {
    fn from(error: ArgumentError) -> Self {
        let code = match error {
            ArgumentError::UnknownTool { .. } => Code::UnknownTool,
            ArgumentError::Unsupported { .. } => Code::Unsupported,
            ArgumentError::UnknownArgument { .. } | ArgumentError::Invalid { .. } => Code::InvalidArguments,
        };
        Self::refused(code, error.to_string())
    }
}

impl ToolCall {
    pub fn parse(tools: Tools, name: &str, arguments: Map<String, Value>) -> Result<Self, ArgumentError> {
        match tools.iter().find(|tool| tool.name == name) {
            Some(definition) => Self::new(definition, arguments),
            None => Err(other_names::explain(name).unwrap_or_else(|| ArgumentError::UnknownTool {
                name: clip(name),
                hint: suggest::hint(name, tools.iter().map(|tool| tool.name)),
            })),
        }
    }

    pub fn new(definition: &'static Definition, mut arguments: Map<String, Value>) -> Result<Self, ArgumentError> {
        (definition.normalize)(&mut arguments);
        conform(&mut arguments, &cached_schema(definition), definition.name)?;
        let invalid = |problem| ArgumentError::Invalid { tool: definition.name, problem };
        let mut take = |keys: &[&str]| -> Map<String, Value> {
            keys.iter()
                .filter(|_| definition.kind.uses_tab())
                .filter_map(|key| arguments.shift_remove_entry(*key))
                .collect()
        };
        let scope = decode(take(&["tab", "task"])).map_err(invalid)?;
        let options = decode(take(&["expect", "idempotencyKey", "resend"])).map_err(invalid)?;
        let view = decode(take(if definition.takes_find() { &["find"] } else { &[] })).map_err(invalid)?;
        let behavior = (definition.check_arguments)(arguments.clone()).map_err(invalid)?;
        Ok(Self { definition, arguments, behavior, scope, options, view })
    }

    /// A call that the host makes itself.
    pub fn of<T: Tool + Serialize>(tool: &T) -> Self {
        let mut arguments = serde_json::json!(tool).as_object().cloned().unwrap_or_default();
        arguments.retain(|_, value| !value.is_null());
        Self {
            definition: const { &T::DEFINITION },
            arguments,
            behavior: tool.behavior(),
            scope: Scope::default(),
            options: SubmitOptions::default(),
            view: ViewOptions::default(),
        }
    }

    /// The arguments as the tool's own type.
    pub fn typed<T: Tool>(&self) -> Result<T, ArgumentError> {
        decode(self.arguments.clone()).map_err(|problem| ArgumentError::Invalid { tool: self.definition.name, problem })
    }

    pub fn targets(&self) -> Vec<&str> {
        paths::texts(self.definition.targets, &self.arguments)
    }

    /// The address that the call opens, as it was given.
    pub fn address(&self) -> Option<&str> {
        self.arguments.get(self.definition.address?)?.as_str()
    }
}

/// For a tool's `normalize`.
pub fn rename_argument(arguments: &mut Map<String, Value>, other: &str, ours: &str) {
    if let Some(value) = arguments.shift_remove(other) {
        arguments.entry(ours).or_insert(value);
    }
}

pub fn decode<T: DeserializeOwned>(arguments: Map<String, Value>) -> Result<T, String> {
    serde_path_to_error::deserialize(Value::Object(arguments)).map_err(|error| {
        let problem = clip(&error.inner().to_string());
        if error.path().iter().next().is_some() { format!("{}: {problem}", error.path()) } else { problem }
    })
}

/// Deriving a schema costs more than the rest of parsing.
fn cached_schema(definition: &Definition) -> Arc<Map<String, Value>> {
    type Schemas = HashMap<&'static str, Arc<Map<String, Value>>>;
    static SCHEMAS: LazyLock<Mutex<Schemas>> = LazyLock::new(Mutex::default);
    let mut schemas = SCHEMAS.lock().unwrap_or_else(PoisonError::into_inner);
    Arc::clone(schemas.entry(definition.name).or_insert_with(|| Arc::new(definition.schema())))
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
