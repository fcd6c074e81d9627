//! The `Runtime` domain: running scripts, and the objects that they give.

use serde::Deserialize;
use serde_json::Value;

use super::Event;
use super::command::Done;
use super::event::Params;

commands! {
    #[derive(Default)]
    Evaluate = "Runtime.evaluate" { expression: String }
        optional {
            context_id: Option<i64>,
            await_promise: bool,
            user_gesture: bool,
            silent: bool,
            throw_on_side_effect: bool,
            timeout: Option<u64>,
            object_group: Option<&'static str>,
        } -> Evaluated;
    #[derive(Default)]
    CallFunctionOn = "Runtime.callFunctionOn" { object_id: String, function_declaration: String }
        optional {
            await_promise: bool,
            user_gesture: bool,
            silent: bool,
            throw_on_side_effect: bool,
            return_by_value: bool,
            generate_preview: bool,
            object_group: Option<&'static str>,
        } -> Evaluated;
    GetProperties = "Runtime.getProperties" { object_id: String, own_properties: bool } -> Properties;
    ReleaseObjectGroup = "Runtime.releaseObjectGroup" { object_group: &'static str } -> Done;
    AddBinding = "Runtime.addBinding" { name: &'static str, execution_context_name: &'static str } -> Done;
    TerminateExecution = "Runtime.terminateExecution" {} -> Done;
    RunIfWaiting = "Runtime.runIfWaitingForDebugger" {} -> Done;
}

impl Evaluate {
    pub fn new(expression: impl Into<String>) -> Self {
        Self { expression: expression.into(), ..Self::default() }
    }

    /// It does nothing. A session answers in order, so its reply shows that all earlier commands are done.
    pub fn ping() -> Self {
        Self::new("0")
    }
}

impl CallFunctionOn {
    pub fn new(object_id: String, function: impl Into<String>) -> Self {
        Self { object_id, function_declaration: function.into(), ..Self::default() }
    }

    /// Gives the object itself, for the sake of its preview or its value.
    pub fn identity(object_id: String) -> Self {
        Self::new(object_id, "function () { return this }")
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Evaluated {
    pub result: RemoteObject,
    pub exception_details: Option<Exception>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RemoteObject {
    r#type: String,
    subtype: String,
    pub value: Option<Value>,
    pub object_id: Option<String>,
    description: Option<String>,
    pub preview: Option<Preview>,
}

/// The first few properties of an object. The browser bounds it, and runs no getter for it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Preview {
    subtype: String,
    pub overflow: bool,
    pub properties: Vec<PreviewProperty>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PreviewProperty {
    pub name: String,
    pub value: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Exception {
    text: String,
    pub exception: RemoteObject,
}

#[derive(Deserialize)]
pub struct Properties {
    pub result: Vec<Property>,
}

#[derive(Deserialize)]
pub struct Property {
    #[serde(default)]
    pub value: RemoteObject,
}

impl RemoteObject {
    pub fn into_string(self) -> Option<String> {
        match self.value? {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    /// The message of a thrown value, without its stack.
    pub fn message(&self) -> Option<String> {
        let text = self.description.as_deref().or_else(|| self.value.as_ref()?.as_str())?;
        Some(text.split("\n    at ").next().unwrap_or_default().to_owned())
    }

    /// The frames of an error's stack. Empty for any other value.
    pub fn stack(&self) -> Vec<crate::Place> {
        self.description.as_deref().filter(|_| self.is_error()).map(crate::Place::all_in).unwrap_or_default()
    }

    pub fn is_error(&self) -> bool {
        self.subtype == "error"
    }

    /// As a console shows it, before it is expanded.
    pub fn text(&self) -> String {
        match (&self.description, &self.value) {
            (Some(text), _) | (None, Some(Value::String(text))) => text.clone(),
            _ if self.r#type == "undefined" => self.r#type.clone(),
            (None, value) => value.as_ref().unwrap_or(&Value::Null).to_string(),
        }
    }

    /// Its id, if it is an ordinary object or an array, whose text says nothing of its content.
    pub fn expandable_id(&self) -> Option<&str> {
        let is_ordinary = self.r#type == "object" && matches!(self.subtype.as_str(), "" | "array");
        self.object_id.as_deref().filter(|_| is_ordinary)
    }

    /// Its id, if it is an object of no class.
    pub fn plain_object_id(&self) -> Option<&str> {
        self.object_id.as_deref().filter(|_| self.description.as_deref() == Some("Object"))
    }
}

impl Preview {
    pub fn is_array(&self) -> bool {
        self.subtype == "array"
    }
}

impl Exception {
    pub fn message(&self) -> String {
        self.exception.message().unwrap_or_else(|| self.text.clone())
    }

    /// Whether `throw_on_side_effect` stopped the script. V8 says so only in its message.
    pub fn is_side_effect(&self) -> bool {
        self.message().contains("Possible side-effect")
    }
}

pub(super) fn binding_called(params: Params) -> Option<Event> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Called {
        execution_context_id: i64,
        payload: String,
    }
    let Called { execution_context_id, payload } = params.decode()?;
    Some(Event::BindingCalled { context: execution_context_id, payload })
}
