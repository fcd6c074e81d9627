//! A schema as a parameter list, which tells a model as much in a fraction of the tokens.

use serde_json::Value;

use super::{clip, resolve};

const MAX_DEPTH: usize = 6;
const MAX_STEPS: usize = 2000;
const MAX_CHOICES: usize = 12;
const MAX_WORD_CHARS: usize = 60;

/// Such as `(from: string, seats?: integer 1..9, layer: "sauce"|"cheese")`: one line of at most `max_chars` characters.
///
/// To fit, it gives up nested detail, then types, then the last parameters.
pub fn signature(schema: &Value, max_chars: usize) -> String {
    let fits = |text: &String| text.chars().count() <= max_chars;
    let parameters = |levels| {
        let mut printer = Printer { root: schema, steps: MAX_STEPS };
        printer.fields(printer.follow(schema), levels)
    };
    let mut attempts = [MAX_DEPTH, 2, 1].into_iter().map(|levels| format!("({})", parameters(levels).join(", ")));
    attempts.find(fits).unwrap_or_else(|| {
        let names = parameters(0);
        let whole = format!("({})", names.join(", "));
        if fits(&whole) {
            return whole;
        }
        let mut text = "(".to_owned();
        for name in names {
            if text.chars().count() + name.chars().count() + ", …)".chars().count() > max_chars {
                break;
            }
            text += &format!("{name}, ");
        }
        clip(&(text + "…)"), max_chars)
    })
}

pub fn type_of(schema: &Value, root: &Value) -> String {
    Printer { root, steps: MAX_STEPS }.type_of(schema, 3)
}

struct Printer<'a> {
    root: &'a Value,
    steps: usize,
}

impl<'a> Printer<'a> {
    fn follow(&self, schema: &'a Value) -> &'a Value {
        schema["$ref"].as_str().and_then(|reference| resolve(reference, self.root)).unwrap_or(schema)
    }

    fn fields(&mut self, schema: &'a Value, levels: usize) -> Vec<String> {
        let required = list(&schema["required"]);
        let mut fields = Vec::new();
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            if self.steps == 0 {
                fields.push("…".to_owned());
                break;
            }
            self.steps -= 1;
            let mark = if required.iter().take(MAX_STEPS).any(|known| known == name) { "" } else { "?" };
            let kind = if levels == 0 { String::new() } else { format!(": {}", self.type_of(property, levels)) };
            fields.push(format!("{}{mark}{kind}", word(name)));
        }
        fields
    }

    fn type_of(&mut self, schema: &'a Value, levels: usize) -> String {
        if levels == 0 || self.steps == 0 {
            return "…".to_owned();
        }
        self.steps -= 1;
        let schema = self.follow(schema);
        if let Some(value) = schema.get("const") {
            return literal(value);
        }
        if let Value::Array(values) = &schema["enum"] {
            return union(values, literal);
        }
        if let Some(options) = schema["anyOf"].as_array().or(schema["oneOf"].as_array())
            && schema.get("properties").is_none()
        {
            return union(options, |option| self.type_of(option, levels - 1));
        }
        match &schema["type"] {
            Value::String(name) => self.named(name, schema, levels),
            Value::Array(names) => union(names, |name| self.named(name.as_str().unwrap_or_default(), schema, levels)),
            _ if schema.get("properties").is_some() => self.named("object", schema, levels),
            _ => list(&schema["allOf"]).first().map_or("any".to_owned(), |first| self.type_of(first, levels - 1)),
        }
    }

    fn named(&mut self, name: &str, schema: &'a Value, levels: usize) -> String {
        match name {
            "object" if levels > 1 && schema.get("properties").is_some() => {
                format!("{{{}}}", self.fields(schema, levels - 1).join(", "))
            }
            "array" if levels > 1 && schema["items"].is_object() => {
                let item = self.type_of(&schema["items"], levels - 1);
                let needs_brackets = item.contains(['|', ' ']) && !item.starts_with('{');
                if needs_brackets { format!("({item})[]") } else { format!("{item}[]") }
            }
            "integer" | "number" => format!("{name}{}", range(schema)),
            "string" => match schema["format"].as_str() {
                Some(format) if is_plain(format) => format!("string {format}"),
                _ => name.to_owned(),
            },
            "object" | "array" | "boolean" | "null" => name.to_owned(),
            _ => "any".to_owned(),
        }
    }
}

fn range(schema: &Value) -> String {
    if let (Value::Number(least), Value::Number(most)) = (&schema["minimum"], &schema["maximum"]) {
        return format!(" {least}..{most}");
    }
    let bounds = [("minimum", ">="), ("exclusiveMinimum", ">"), ("maximum", "<="), ("exclusiveMaximum", "<")];
    bounds.iter().filter_map(|(keyword, sign)| Some(format!(" {sign}{}", schema[keyword].as_number()?))).collect()
}

fn union<'a>(options: &'a [Value], print: impl FnMut(&'a Value) -> String) -> String {
    let more = (options.len() > MAX_CHOICES).then(|| "…".to_owned());
    options.iter().take(MAX_CHOICES).map(print).chain(more).collect::<Vec<_>>().join("|")
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn literal(value: &Value) -> String {
    match value {
        Value::String(text) => Value::from(clip(text, MAX_WORD_CHARS)).to_string(),
        Value::Array(_) => "[…]".to_owned(),
        Value::Object(_) => "{…}".to_owned(),
        scalar => scalar.to_string(),
    }
}

/// A name that could be mistaken for syntax is quoted.
fn word(name: &str) -> String {
    if is_plain(name) { name.to_owned() } else { Value::from(clip(name, MAX_WORD_CHARS)).to_string() }
}

fn is_plain(name: &str) -> bool {
    (1..=MAX_WORD_CHARS).contains(&name.len()) && name.chars().all(|c| c.is_alphanumeric() || "_-$".contains(c))
}
