//! Finds declared arguments in a call.

use serde_json::{Map, Value};

/// Each is an argument's name, or a path such as `fields/*/target`, in which `*` is any item or key.
pub type Paths = &'static [&'static str];

/// The JSON pointer to each argument that is there, in the order of `paths`.
pub fn pointers(paths: Paths, arguments: &Map<String, Value>) -> Vec<String> {
    find(paths, arguments).into_iter().map(|(pointer, _)| pointer).collect()
}

/// The values that are text.
pub fn texts(paths: Paths, arguments: &Map<String, Value>) -> Vec<&str> {
    find(paths, arguments).into_iter().filter_map(|(_, value)| value.as_str()).collect()
}

/// Each argument that is there, with its JSON pointer.
pub fn find(paths: Paths, arguments: &Map<String, Value>) -> Vec<(String, &Value)> {
    let mut all = Vec::new();
    for path in paths {
        let mut segments = path.split('/');
        let name = segments.next().unwrap_or_default();
        let mut found = Vec::from_iter(arguments.get(name).map(|value| (format!("/{name}"), value)));
        for segment in segments {
            found = found.into_iter().flat_map(|(pointer, value)| children(&pointer, value, segment)).collect();
        }
        all.extend(found);
    }
    all
}

/// Every text in a value, at any depth.
pub fn texts_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(fields) => fields.values().flat_map(texts_in).collect(),
        _ => Vec::new(),
    }
}

fn children<'a>(pointer: &str, value: &'a Value, segment: &str) -> Vec<(String, &'a Value)> {
    match value {
        Value::Array(items) if segment == "*" => {
            items.iter().enumerate().map(|(index, item)| (format!("{pointer}/{index}"), item)).collect()
        }
        Value::Object(fields) => fields
            .iter()
            .filter(|(name, _)| segment == "*" || *name == segment)
            .map(|(name, field)| (format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1")), field))
            .collect(),
        _ => Vec::new(),
    }
}

/// The key or index that a pointer ends in.
pub fn last_key(pointer: &str) -> String {
    pointer.rsplit('/').next().unwrap_or_default().replace("~1", "/").replace("~0", "~")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn paths_give_the_pointers_of_what_is_there() {
        let arguments =
            json!({ "target": "a", "fields": [{ "target": "b" }, {}, { "target": "c" }], "input": { "a/b": 1 } });
        let cases: [(Paths, &[&str]); 4] = [
            (&["target", "endTarget"], &["/target"]),
            (&["fields/*/target"], &["/fields/0/target", "/fields/2/target"]),
            (&["input/*"], &["/input/a~1b"]),
            (&["target/*"], &[]),
        ];
        for (paths, wanted) in cases {
            assert_eq!(pointers(paths, arguments.as_object().unwrap()), wanted);
        }
        assert_eq!(last_key("/input/a~1b"), "a/b");
    }
}
