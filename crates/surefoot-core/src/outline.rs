//! The form of a JSON value without its values, as `{rows: [{id: number}]}`.

use serde_json::Value;

const MAX_DEPTH: usize = 3;
const MAX_MEMBERS: usize = 8;

/// A list is shown by its first item.
pub fn outline(value: &Value) -> String {
    at_depth(value, 0)
}

fn at_depth(value: &Value, depth: usize) -> String {
    match value {
        Value::Null => "null".into(),
        Value::Bool(_) => "boolean".into(),
        Value::Number(_) => "number".into(),
        Value::String(_) => "string".into(),
        Value::Array(_) if depth == MAX_DEPTH => "[…]".into(),
        Value::Object(_) if depth == MAX_DEPTH => "{…}".into(),
        Value::Array(items) => format!("[{}]", items.first().map(|item| at_depth(item, depth + 1)).unwrap_or_default()),
        Value::Object(members) => {
            let shown = members.iter().take(MAX_MEMBERS);
            let mut shown: Vec<_> =
                shown.map(|(name, value)| format!("{name}: {}", at_depth(value, depth + 1))).collect();
            shown.extend((members.len() > MAX_MEMBERS).then(|| "…".to_owned()));
            format!("{{{}}}", shown.join(", "))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outline_has_names_and_types_and_no_value() {
        for (json, wanted) in [
            (r#"{"rows":[{"id":7,"name":"Ada"},{}],"next":null}"#, "{rows: [{id: number, name: string}], next: null}"),
            ("[]", "[]"),
            (r#"[[[{"deep":true}]]]"#, "[[[{…}]]]"),
        ] {
            assert_eq!(outline(&serde_json::from_str(json).unwrap()), wanted);
        }
    }
}
