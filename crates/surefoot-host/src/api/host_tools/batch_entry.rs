//! One entry of a batch, in its long form or its short one.

use serde_json::{Map, Value};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::settings::Settings;
use surefoot_core::tool::{Definition, Tool, ToolCall};

use super::batch::Batch;
use crate::api::catalog;
use crate::result::explain::invalid;
use crate::state::task::parse_condition;

const FORMS: &str = r#"write it as {"click":"e5"}, or as {"name":"browser_click","arguments":{"target":"e5"}}."#;

/// The call, and how many times it is made.
pub fn parse(mut entry: Map<String, Value>, settings: &Settings) -> Result<(ToolCall, usize), ToolError> {
    let times = entry.shift_remove("times").map_or(Some(1), |times| usize::try_from(times.as_u64()?).ok());
    let times = times.filter(|times| *times > 0).ok_or_else(|| invalid("times must be a whole number, 1 or more."))?;
    let (name, mut arguments) = take_call(&mut entry).ok_or_else(|| invalid(FORMS))?;
    arguments.extend(entry);
    let request = ToolCall::parse(catalog::all(), &name, arguments)?;
    if let Some(why) = request.definition.refusal(settings) {
        return Err(ToolError::refused(Code::NotAllowed, why));
    }
    parse_condition("expect", request.options.expect.as_deref())?;
    if request.definition.name == Batch::DEFINITION.name {
        return Err(invalid("a batch cannot hold another. List its calls in this one."));
    }
    Ok((request, times))
}

/// Leaves in `entry` the arguments that stand beside the tool's name.
fn take_call(entry: &mut Map<String, Value>) -> Option<(String, Map<String, Value>)> {
    // `find` and `type` are also the names of arguments, which come after their tool.
    let first = entry.keys().find(|key| names_tool(key))?.clone();
    let Some(tool) = tool_called(&first) else {
        let name = entry.shift_remove(&first)?.as_str()?.to_owned();
        let arguments =
            entry.shift_remove("arguments").or_else(|| entry.shift_remove("args")).filter(|given| !given.is_null());
        return Some((name, arguments.map_or(Some(Map::new()), |given| given.as_object().cloned())?));
    };
    if first == "find" && entry.keys().any(|key| key != "find" && names_tool(key)) {
        let words = entry.shift_remove("find")?;
        let call = take_call(entry);
        entry.insert(first, words);
        return call;
    }
    Some((tool.name.to_owned(), by_name(tool, entry.shift_remove(&first)?)?))
}

fn names_tool(key: &str) -> bool {
    matches!(key, "name" | "tool") || tool_called(key).is_some()
}

fn tool_called(name: &str) -> Option<&'static Definition> {
    let is_called = |tool: &&Definition| tool.name == name || tool.step_name() == Some(name);
    catalog::all().iter().copied().find(is_called)
}

fn by_name(tool: &Definition, given: Value) -> Option<Map<String, Value>> {
    let values = match given {
        Value::Object(arguments) => return Some(arguments),
        Value::Null => Vec::new(),
        Value::Array(values) if tool.positionals.len() > 1 => values,
        Value::Array(values) if matches!(values[..], [Value::Array(_)]) => values,
        lone => vec![lone],
    };
    let schema = Value::from(tool.own_schema());
    let argument = |(name, value): (&&str, Value)| {
        let wants_list = schema["properties"][name]["type"] == "array" && !value.is_array();
        ((*name).to_owned(), if wants_list { vec![value].into() } else { value })
    };
    (values.len() <= tool.positionals.len()).then(|| tool.positionals.iter().zip(values).map(argument).collect())
}
