//! Walks a condition's tree. The `cel` crate computes each operation; the order and the cost are decided here, because
//! its own evaluator has no budget and would let `||` absorb a reading that has merely not been made yet.

use std::sync::{Arc, LazyLock};

use cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, IdedEntryExpr, MapEntryExpr, MapExpr, SelectExpr, operators as op,
};
use cel::{Context, Env, ExecutionError, IdedExpr, Value};
use serde_json::Value as Json;

use super::{Computed, Evaluation, MAX_READINGS, Reading, Variables, check, placeholders, spelled, time};
use crate::{interpolation, unescape};

/// The work allowed in one round, roughly in bytes handled.
const BUDGET: usize = 64 << 20;
const STEP_COST: usize = 2048;
const ITEM_COST: usize = 128;
const REGEX_COST: usize = 256 << 10;
const MAX_VALUE_DEPTH: usize = 64;

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    // This fails only on a name that is declared twice; the tests call each method.
    let _ = env.add_extension(cel::extensions::strings);
    Arc::new(env)
});

enum Stop {
    Needs(Reading),
    /// As in CEL, the other side of `&&` or `||` may still decide.
    Error(String),
    OverBudget,
}

type Step<T = Value> = Result<T, Stop>;

pub fn evaluate(tree: &IdedExpr, given: &Variables, known: &[(Reading, Json)]) -> Evaluation {
    let mut evaluator = Evaluator { known, given, variables: Vec::new(), budget: BUDGET, last_absent: None };
    match to_computed(evaluator.test(tree).map(Json::from), known) {
        Computed::Value(holds) => Evaluation::Holds(holds == true),
        Computed::Needs(reading) => Evaluation::Needs(reading),
        Computed::Error(message) => Evaluation::Error(message),
    }
}

pub fn compute(tree: &IdedExpr, given: &Variables, known: &[(Reading, Json)]) -> Computed {
    let mut evaluator = Evaluator { known, given, variables: Vec::new(), budget: BUDGET, last_absent: None };
    to_computed(evaluator.value(tree).and_then(|value| to_json(&value)), known)
}

fn to_computed(step: Step<Json>, known: &[(Reading, Json)]) -> Computed {
    match step {
        Ok(value) => Computed::Value(value),
        Err(Stop::Needs(_)) if known.len() >= MAX_READINGS => {
            Computed::Error(format!("the condition needs more than {MAX_READINGS} readings; use a simpler one"))
        }
        Err(Stop::Needs(reading)) => Computed::Needs(reading),
        Err(Stop::Error(message)) => Computed::Error(message),
        Err(Stop::OverBudget) => {
            Computed::Error("the condition takes too much work; use fewer loops or read something smaller".to_owned())
        }
    }
}

struct Evaluator<'a> {
    known: &'a [(Reading, Json)],
    given: &'a Variables,
    /// A loop's result so far may be an error that a later item overrules.
    variables: Vec<(&'a str, Result<Value, String>)>,
    budget: usize,
    last_absent: Option<&'a Reading>,
}

impl<'a> Evaluator<'a> {
    fn test(&mut self, node: &'a IdedExpr) -> Step<bool> {
        match self.value(node)? {
            Value::Bool(holds) => Ok(holds),
            other => Err(self.type_error("a test for true or false", &[other])),
        }
    }

    fn value(&mut self, node: &'a IdedExpr) -> Step {
        self.spend(STEP_COST)?;
        let value = match &node.expr {
            Expr::Ident(name) => match self.variables.iter().rfind(|(known, _)| known == name) {
                Some((_, value)) => value.clone().map_err(Stop::Error)?,
                None if name == "url" => self.read(Reading::Url)?,
                None if name == "title" => self.read(Reading::Title)?,
                None => from_json(self.given.get(name).unwrap_or(&Json::Null), 0)?,
            },
            Expr::Call(call) => self.call(call)?,
            Expr::Comprehension(each) => self.repeat(each)?,
            Expr::List(list) => Value::List(Arc::new(self.values(&list.elements)?)),
            Expr::Map(map) => self.map(map)?,
            Expr::Select(SelectExpr { operand, field, test }) => {
                let operands = [self.value(operand)?];
                let select = SelectExpr { operand: Box::new(slot(0)), field: field.clone(), test: *test };
                self.compute(&format!(".{field}"), Expr::Select(select), &operands)?
            }
            other => self.compute("a literal", other.clone(), &[])?,
        };
        self.spend(weight(&value, 0))?;
        Ok(value)
    }

    fn values(&mut self, nodes: impl IntoIterator<Item = &'a IdedExpr>) -> Step<Vec<Value>> {
        nodes.into_iter().map(|node| self.value(node)).collect()
    }

    fn call(&mut self, call: &'a CallExpr) -> Step {
        match (call.func_name.as_str(), call.args.as_slice()) {
            (op::LOGICAL_AND, operands) => self.short_circuit(false, operands),
            (op::LOGICAL_OR, operands) => self.short_circuit(true, operands),
            (op::CONDITIONAL, [test, then, otherwise]) => {
                let branch = if self.test(test)? { then } else { otherwise };
                self.value(branch)
            }
            (op::NOT_STRICTLY_FALSE, [operand]) => Ok(Value::Bool(recoverable(self.test(operand))?.unwrap_or(true))),
            (name, arguments) => {
                let operands = self.values(call.target.as_deref().into_iter().chain(arguments))?;
                let is_body = call.target.as_ref().is_some_and(|target| is_call_of("get", target));
                match operands.as_slice() {
                    [Value::String(body), Value::String(words)] if is_body && name == "contains" => {
                        self.spend(body.len().saturating_mul(2))?;
                        Ok(Value::Bool(contains_unescaped(body, words)))
                    }
                    _ => self.apply(name, call.target.is_some(), &operands),
                }
            }
        }
    }

    fn short_circuit(&mut self, decisive: bool, operands: &'a [IdedExpr]) -> Step {
        let mut first_error = None;
        for operand in operands {
            match recoverable(self.test(operand))? {
                Ok(holds) if holds == decisive => return Ok(Value::Bool(decisive)),
                Ok(_) => {}
                Err(message) => first_error = first_error.or(Some(message)),
            }
        }
        first_error.map_or(Ok(Value::Bool(!decisive)), |message| Err(Stop::Error(message)))
    }

    fn apply(&mut self, name: &str, is_method: bool, operands: &[Value]) -> Step {
        if let Some(syntax) = placeholders::syntax_of(name) {
            let parts = operands.iter().map(to_json).collect::<Step<Vec<_>>>()?;
            let texts: Vec<&str> = parts.iter().step_by(2).filter_map(Json::as_str).collect();
            let values: Vec<Json> = parts.iter().skip(1).step_by(2).cloned().collect();
            return interpolation::join(syntax, &texts, &values).map(Value::from).map_err(Stop::Error);
        }
        // CEL gives a timestamp's parts in UTC. The library would use the offset that the timestamp was written with.
        if is_method
            && let [timestamp @ Value::Timestamp(_)] = operands
            && name.starts_with("get")
        {
            return self.apply(name, is_method, &[timestamp.clone(), "UTC".into()]);
        }
        let texts: Option<Vec<&str>> = operands
            .iter()
            .map(|value| if let Value::String(text) = value { Some(text.as_str()) } else { None })
            .collect();
        match (name, texts.as_deref()) {
            (_, texts) if check::is_reading(name) => {
                let reading = texts.and_then(|texts| Reading::from_call(name, texts));
                return self.read(reading.ok_or_else(|| self.type_error(name, operands))?);
            }
            ("matches", Some([text, pattern])) => {
                self.spend(REGEX_COST.saturating_add(text.len().saturating_mul(8)))?;
                let regex = crate::rank::pattern::compile_bare(pattern, "").map_err(Stop::Error)?;
                return Ok(Value::Bool(regex.is_match(text)));
            }
            (_, Some([text])) if let Some(example) = time::example_if_malformed(name, text) => {
                return Err(Stop::Error(format!("{name} failed: it takes text such as '{example}'")));
            }
            // These two can produce far more than their input, so they are charged before they run.
            ("replace", Some([text, old, new])) => self.spend(text.matches(old).count().saturating_mul(new.len()))?,
            ("split", Some([text, separator])) => {
                self.spend(text.matches(separator).count().saturating_mul(ITEM_COST))?
            }
            _ => {}
        }
        let mut slots = (0..operands.len()).map(slot);
        let target = if is_method { slots.next().map(Box::new) } else { None };
        let call = CallExpr { func_name: name.to_owned(), target, args: slots.collect() };
        self.compute(spelled(name), Expr::Call(call), operands)
    }

    fn repeat(&mut self, each: &'a ComprehensionExpr) -> Step {
        let items = match self.value(&each.iter_range)? {
            Value::List(items) => items.to_vec(),
            Value::Map(map) => {
                // Sorted, so that every round asks for readings in the same order.
                let mut keys: Vec<_> = map.map.keys().collect();
                keys.sort();
                keys.into_iter().map(Value::from).collect()
            }
            other => return Err(self.type_error("a loop", &[other])),
        };
        let start = self.value(&each.accu_init)?;
        let outer = self.variables.len();
        self.variables.push((&each.accu_var, Ok(start)));
        let result = self.fold(each, items, outer);
        self.variables.truncate(outer);
        result
    }

    fn fold(&mut self, each: &'a ComprehensionExpr, items: Vec<Value>, accumulator: usize) -> Step {
        for item in items {
            if !self.test(&each.loop_cond)? {
                break;
            }
            self.variables.push((&each.iter_var, Ok(item)));
            self.variables[accumulator].1 = recoverable(self.value(&each.loop_step))?;
            self.variables.pop();
        }
        self.value(&each.result)
    }

    fn map(&mut self, map: &'a MapExpr) -> Step {
        let mut operands = Vec::new();
        let mut entries = Vec::new();
        for entry in &map.entries {
            if let EntryExpr::MapEntry(entry) = &entry.expr {
                let pair = MapEntryExpr { key: slot(operands.len()), value: slot(operands.len() + 1), optional: false };
                entries.push(IdedEntryExpr { id: 0, expr: EntryExpr::MapEntry(pair) });
                operands.extend(self.values([&entry.key, &entry.value])?);
            }
        }
        self.compute("a map", Expr::Map(MapExpr { entries }), &operands)
    }

    fn read(&mut self, reading: Reading) -> Step {
        let Some((reading, json)) = self.known.iter().find(|(known, _)| *known == reading) else {
            return Err(Stop::Needs(reading));
        };
        if json.is_null() {
            self.last_absent = Some(reading);
        }
        from_json(json, 0)
    }

    /// Runs one operation, whose operands are `slot`s.
    fn compute(&self, name: &str, expr: Expr, operands: &[Value]) -> Step {
        let mut context = Context::with_env(Arc::clone(&ENV));
        for (index, operand) in operands.iter().enumerate() {
            context.add_variable_from_value(slot_name(index), operand.clone());
        }
        // The library's messages quote values, and what a page holds may be huge or secret.
        context.resolve(&IdedExpr { id: 0, expr }).map_err(|error| {
            let cause = match error {
                _ if operands.contains(&Value::Null) => return self.type_error(name, operands),
                ExecutionError::NoSuchKey(_) => "there is no such key; test for it with has() or in",
                ExecutionError::IndexOutOfBounds(_) => "the index is out of range; test size() first",
                ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => "division by zero",
                ExecutionError::Overflow(..) => "the number is too large",
                ExecutionError::FunctionError { .. } => "the value does not have the form or range that it needs",
                _ => return self.type_error(name, operands),
            };
            Stop::Error(format!("{name} failed: {cause}"))
        })
    }

    fn type_error(&self, name: &str, operands: &[Value]) -> Stop {
        Stop::Error(match self.last_absent {
            Some(reading) if operands.contains(&Value::Null) => {
                format!("{reading} is absent (null), so {name} cannot use it; if that is expected, test != null first")
            }
            _ => {
                let types: Vec<String> = operands.iter().map(|operand| operand.type_of().to_string()).collect();
                format!(
                    "{name} cannot take {}; compare, or convert with int(), double() or string()",
                    types.join(" and ")
                )
            }
        })
    }

    fn spend(&mut self, cost: usize) -> Step<()> {
        self.budget = self.budget.checked_sub(cost).ok_or(Stop::OverBudget)?;
        Ok(())
    }
}

fn is_call_of(function: &str, node: &IdedExpr) -> bool {
    matches!(&node.expr, Expr::Call(call) if call.func_name == function)
}

/// `get(…).contains`, which also finds words that the site has escaped. Words that are HTML or JSON syntax must match
/// unescaped, or a user's comment on the page could pass for the page's own markup.
fn contains_unescaped(body: &str, words: &str) -> bool {
    let opens_tag = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/');
    let is_syntax = words.split('<').skip(1).any(opens_tag) || ["=\"", "\":"].iter().any(|mark| words.contains(mark));
    let is_escaped = |escape: unescape::Unescape| unescape::decoded(body, escape).contains(words);
    body.contains(words) || (!is_syntax && (is_escaped(unescape::from_html) || is_escaped(unescape::from_script)))
}

/// Separates an error, which other operands may overrule, from the stops that end the round.
fn recoverable<T>(step: Step<T>) -> Step<Result<T, String>> {
    match step {
        Ok(value) => Ok(Ok(value)),
        Err(Stop::Error(message)) => Ok(Err(message)),
        Err(stop @ (Stop::Needs(_) | Stop::OverBudget)) => Err(stop),
    }
}

fn slot(index: usize) -> IdedExpr {
    IdedExpr { id: 0, expr: Expr::Ident(slot_name(index)) }
}

fn slot_name(index: usize) -> String {
    format!("operand{index}")
}

fn weight(value: &Value, depth: usize) -> usize {
    if depth > MAX_VALUE_DEPTH {
        return usize::MAX;
    }
    let inner = |value: &Value| weight(value, depth + 1);
    match value {
        Value::String(text) => ITEM_COST + text.len(),
        Value::Bytes(bytes) => ITEM_COST + bytes.len(),
        Value::List(items) => items.iter().map(inner).fold(ITEM_COST, usize::saturating_add),
        Value::Map(map) => map
            .map
            .iter()
            .flat_map(|(key, value)| [inner(&key.into()), inner(value)])
            .fold(ITEM_COST, usize::saturating_add),
        _ => ITEM_COST,
    }
}

/// Sorts the keys, since the library's maps are unordered and a replayed step must get the same value.
fn to_json(value: &Value) -> Step<Json> {
    let mut json = value
        .json()
        .map_err(|_| Stop::Error(format!("a value of type {} cannot be written as JSON", value.type_of())))?;
    json.sort_all_objects();
    Ok(json)
}

/// The library's own conversion makes whole numbers unsigned, and `count(x) - 1` would then be a type error.
fn from_json(json: &Json, depth: usize) -> Step {
    if depth > MAX_VALUE_DEPTH {
        return Err(Stop::OverBudget);
    }
    Ok(match json {
        Json::Null => Value::Null,
        Json::Bool(holds) => Value::Bool(*holds),
        Json::Number(number) => number.as_i64().map_or(Value::Float(number.as_f64().unwrap_or(f64::NAN)), Value::Int),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => items.iter().map(|item| from_json(item, depth + 1)).collect::<Step<Vec<_>>>()?.into(),
        Json::Object(fields) => {
            let fields = fields.iter().map(|(name, value)| Ok((name.clone(), from_json(value, depth + 1)?)));
            fields.collect::<Step<std::collections::HashMap<_, _>>>()?.into()
        }
    })
}
