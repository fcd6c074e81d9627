//! Rewrites a page's schema into one whose cost is known: one dialect, no references, only linear-time patterns.

use serde_json::{Map, Value, json};

use super::{clip, compile, resolve, size};

/// In values, as written and again with every reference expanded.
const MAX_SIZE: usize = 10_000;
const MAX_DEPTH: usize = 40;
const MAX_PATTERN_BYTES: usize = 1000;

pub struct Prepared {
    pub schema: Value,
    /// A bound on the steps that checking one value takes.
    pub cost: usize,
}

/// Only the first `max_patterns` patterns are kept.
pub fn prepare(schema: &Value, max_patterns: usize) -> Result<Prepared, String> {
    match size(schema, MAX_DEPTH) {
        None => return Err(too_deep()),
        Some(size) if size > MAX_SIZE => return Err(format!("it is too large (over {MAX_SIZE} values)")),
        Some(_) => {}
    }
    let mut rewriter = Rewriter { root: schema, open: Vec::new(), cost: 0, patterns_left: max_patterns, skipped: 0 };
    Ok(Prepared { schema: rewriter.schema(schema, 1)?, cost: rewriter.cost })
}

fn too_deep() -> String {
    format!("it nests more than {MAX_DEPTH} deep")
}

struct Rewriter<'a> {
    root: &'a Value,
    /// The schemas that enclose the current one.
    open: Vec<&'a Value>,
    cost: usize,
    patterns_left: usize,
    /// How many constraints have been left out so far.
    skipped: usize,
}

impl<'a> Rewriter<'a> {
    /// `passes` is how often the validator may visit this schema for one value.
    fn schema(&mut self, schema: &'a Value, passes: usize) -> Result<Value, String> {
        let Value::Object(keywords) = schema else { return self.copy(schema, passes) };
        if self.open.iter().any(|open| std::ptr::eq(*open, schema)) {
            return Err("its $refs form a cycle".to_owned());
        }
        if self.open.len() >= MAX_DEPTH {
            return Err(too_deep());
        }
        self.spend(passes)?;
        // These keywords go through their siblings again, which compounds when they nest.
        let looks_again = keywords.contains_key("unevaluatedProperties") || keywords.contains_key("unevaluatedItems");
        self.open.push(schema);
        let rewritten = self.keywords(keywords, if looks_again { passes * 3 } else { passes });
        self.open.pop();
        rewritten
    }

    fn keywords(&mut self, keywords: &'a Map<String, Value>, passes: usize) -> Result<Value, String> {
        let mut out = Map::new();
        let mut also = Vec::new();
        // Skipping a constraint must never refuse more input, so the keywords that depend on it are dropped too.
        let mut unsound: Vec<&str> = Vec::new();
        for (keyword, value) in keywords {
            let skipped_before = self.skipped;
            let mut name = keyword.as_str();
            let rewritten = match (name, value) {
                ("$ref", Value::String(reference)) => {
                    also.push(self.schema(self.follow(reference)?, passes)?);
                    None
                }
                ("$ref", _) => return Err("it is invalid: a $ref is not a string".to_owned()),
                ("format" | "$dynamicRef" | "$recursiveRef", _) => self.skip(),
                ("pattern", Value::String(pattern)) if !self.can_match(pattern) => self.skip(),
                ("properties" | "patternProperties" | "dependentSchemas" | "dependencies", Value::Object(schemas)) => {
                    let mut kept = Map::new();
                    for (key, schema) in schemas {
                        self.spend(key.len() / 64)?;
                        if name == "patternProperties" && !self.can_match(key) {
                            self.skip();
                            unsound.push("additionalProperties");
                        } else {
                            kept.insert(key.clone(), self.schema(schema, passes)?);
                        }
                    }
                    Some(kept.into())
                }
                ("allOf" | "anyOf" | "oneOf" | "prefixItems" | "items", Value::Array(schemas)) => {
                    name = if name == "items" { "prefixItems" } else { name };
                    Some(schemas.iter().map(|schema| self.schema(schema, passes)).collect::<Result<_, _>>()?)
                }
                ("additionalItems", _) if keywords.get("items").is_some_and(Value::is_array) => {
                    name = "items";
                    Some(self.schema(value, passes)?)
                }
                (
                    "items" | "contains" | "additionalProperties" | "propertyNames" | "not" | "if" | "then" | "else",
                    _,
                )
                | ("unevaluatedProperties" | "unevaluatedItems", _) => Some(self.schema(value, passes)?),
                // Draft 4 spelled these as flags on `minimum` and `maximum`.
                ("exclusiveMinimum", Value::Bool(is_on)) => keywords.get("minimum").filter(|_| *is_on).cloned(),
                ("exclusiveMaximum", Value::Bool(is_on)) => keywords.get("maximum").filter(|_| *is_on).cloned(),
                _ if is_constraint(name) => Some(self.copy(value, passes)?),
                _ => None,
            };
            if self.skipped > skipped_before {
                unsound.extend(["unevaluatedProperties", "unevaluatedItems"]);
                match name {
                    "not" | "if" => unsound.push(name),
                    "contains" => unsound.push("maxContains"),
                    "oneOf" => {
                        also.push(json!({ "anyOf": rewritten }));
                        continue;
                    }
                    _ => {}
                }
            }
            out.extend(rewritten.map(|value| (name.to_owned(), value)));
        }
        out.retain(|name, _| !unsound.contains(&name.as_str()));
        if out.is_empty() && also.len() == 1 {
            return Ok(also.remove(0));
        }
        if !also.is_empty()
            && let Value::Array(all) = out.entry("allOf").or_insert(json!([]))
        {
            all.append(&mut also);
        }
        Ok(out.into())
    }

    fn follow(&self, reference: &str) -> Result<&'a Value, String> {
        resolve(reference, self.root).ok_or_else(|| {
            let why = if reference.starts_with('#') { "points nowhere" } else { "is remote, and nothing is fetched" };
            format!("its $ref {} {why}", Value::from(clip(reference, 80)))
        })
    }

    fn can_match(&mut self, pattern: &str) -> bool {
        let Some(left) = self.patterns_left.checked_sub(1) else { return false };
        self.patterns_left = left;
        pattern.len() <= MAX_PATTERN_BYTES && compile(&json!({ "pattern": pattern })).is_ok()
    }

    fn skip(&mut self) -> Option<Value> {
        self.skipped += 1;
        None
    }

    fn copy(&mut self, value: &Value, passes: usize) -> Result<Value, String> {
        self.spend(size(value, MAX_DEPTH).ok_or_else(too_deep)?.saturating_mul(passes))?;
        Ok(value.clone())
    }

    fn spend(&mut self, cost: usize) -> Result<(), String> {
        self.cost = self.cost.saturating_add(cost);
        if self.cost > MAX_SIZE { Err(format!("it expands to over {MAX_SIZE} values")) } else { Ok(()) }
    }
}

/// The rest are annotations, or definitions that only a `$ref` brings in.
fn is_constraint(keyword: &str) -> bool {
    const CONSTRAINTS: &str = "type enum const required dependentRequired pattern minLength maxLength minimum maximum \
        exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems uniqueItems minContains maxContains minProperties \
        maxProperties properties patternProperties dependentSchemas allOf anyOf oneOf prefixItems";
    CONSTRAINTS.split(' ').any(|known| known == keyword)
}
