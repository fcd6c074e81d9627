//! What a command is, and the macro that declares one.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Its fields are the method's parameters.
pub trait Command: Serialize + 'static {
    type Reply: DeserializeOwned;

    fn method(&self) -> &'static str;

    fn into_any(self) -> AnyCommand
    where
        Self: Sized,
    {
        AnyCommand { method: self.method(), params: serde_json::to_value(&self).unwrap_or_default() }
    }
}

/// A reply that says only that the command succeeded.
#[derive(Debug, Deserialize)]
pub struct Done {}

/// A command of any type, for lists that mix them. Its reply is ignored.
#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub struct AnyCommand {
    #[serde(skip)]
    method: &'static str,
    params: Value,
}

impl Command for AnyCommand {
    type Reply = Done;

    fn method(&self) -> &'static str {
        self.method
    }
}

/// Declares each command as `Name = "Domain.method" { parameters } optional { parameters } -> Reply;`.
///
/// An optional parameter is left out while it has its type's default value, since the browser refuses a `null`.
macro_rules! commands {
    ($(
        $(#[$attribute:meta])*
        $name:ident = $method:literal { $($field:ident: $type:ty),* $(,)? }
        $(optional { $($optional:ident: $optional_type:ty),* $(,)? })?
        -> $reply:ty;
    )*) => {$(
        #[derive(Debug, Clone, serde::Serialize)]
        #[serde(rename_all = "camelCase")]
        $(#[$attribute])*
        pub struct $name {
            $(pub $field: $type,)*
            $($(
                #[serde(skip_serializing_if = "crate::cdp::command::is_default")]
                pub $optional: $optional_type,
            )*)?
        }

        impl crate::cdp::Command for $name {
            type Reply = $reply;

            fn method(&self) -> &'static str {
                $method
            }
        }
    )*};
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The protocol sends a body as text, or in base64 if it is binary.
pub fn body_bytes(data: String, is_base64: bool) -> Vec<u8> {
    if is_base64 { STANDARD.decode(data).unwrap_or_default() } else { data.into_bytes() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cdp::runtime::Evaluate;

    #[test]
    fn optional_parameters_are_left_out() {
        let command = Evaluate { await_promise: true, ..Evaluate::new("0") };
        let wanted = r#"{"expression":"0","awaitPromise":true}"#;
        assert_eq!(serde_json::to_string(&command).unwrap(), wanted);
        assert_eq!(serde_json::to_string(&command.into_any()).unwrap(), wanted);
    }
}
