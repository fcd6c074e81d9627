//! Finds the mistakes in a condition that need no page, so that they are reported before anything is sent.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, SelectExpr, SourceInfo, operators as op};
use cel::parser::Parser;

use super::{ConditionError, MAX_CHARS, MAX_DEPTH, Names, Parsed, placeholders, spelled, time};
use crate::interpolation::Syntax;
use crate::suggest;

/// The type of an expression, as far as it is known before evaluation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Bool,
    Number,
    Text,
    Collection,
    Timestamp,
    Duration,
    Unknown,
}

/// A name, its parameters (`?` marks an optional one) and what it gives.
type Signature = (&'static str, &'static [&'static str], Kind);

const READINGS: &[Signature] = &[
    ("shows", &["text"], Kind::Bool),
    ("text", &["target"], Kind::Text),
    ("value", &["target"], Kind::Unknown),
    ("attr", &["target", "name"], Kind::Text),
    ("count", &["target"], Kind::Number),
    ("statusOf", &["\"POST /path\""], Kind::Number),
    ("get", &["path"], Kind::Unknown),
    ("errors", &[], Kind::Collection),
];

const FUNCTIONS: &[Signature] = &[
    ("size", &["value"], Kind::Number),
    ("int", &["value"], Kind::Number),
    ("uint", &["value"], Kind::Number),
    ("double", &["value"], Kind::Number),
    ("string", &["value"], Kind::Text),
    ("bool", &["value"], Kind::Bool),
    ("matches", &["text", "pattern"], Kind::Bool),
    ("timestamp", &["time"], Kind::Timestamp),
    ("duration", &["length"], Kind::Duration),
];

const METHODS: &[Signature] = &[
    ("contains", &["text"], Kind::Bool),
    ("startsWith", &["text"], Kind::Bool),
    ("endsWith", &["text"], Kind::Bool),
    ("matches", &["pattern"], Kind::Bool),
    ("size", &[], Kind::Number),
    ("trim", &[], Kind::Text),
    ("lowerAscii", &[], Kind::Text),
    ("upperAscii", &[], Kind::Text),
    ("substring", &["start", "end?"], Kind::Text),
    ("replace", &["old", "new"], Kind::Text),
    ("split", &["separator"], Kind::Collection),
    ("getFullYear", &["zone?"], Kind::Number),
    ("getMonth", &["zone?"], Kind::Number),
    ("getDate", &["zone?"], Kind::Number),
    ("getDayOfMonth", &["zone?"], Kind::Number),
    ("getDayOfWeek", &["zone?"], Kind::Number),
    ("getDayOfYear", &["zone?"], Kind::Number),
    ("getHours", &["zone?"], Kind::Number),
    ("getMinutes", &["zone?"], Kind::Number),
    ("getSeconds", &["zone?"], Kind::Number),
    ("getMilliseconds", &["zone?"], Kind::Number),
    // With the right arguments the parser has expanded these already.
    ("all", &["x", "condition"], Kind::Bool),
    ("exists", &["x", "condition"], Kind::Bool),
    ("exists_one", &["x", "condition"], Kind::Bool),
    ("filter", &["x", "condition"], Kind::Collection),
    ("map", &["x", "value"], Kind::Collection),
];

const EXAMPLE: &str = "Write CEL, such as shows('Saved') && url.contains('/done').";
const SIMPLIFY: &str = "Use a simpler condition.";
/// Long enough for the list of all methods.
const MAX_MESSAGE_CHARS: usize = 400;

/// The generated parser takes far more stack per bracket than a caller's thread can be assumed to have.
const PARSER_STACK_BYTES: usize = 32 << 20;

pub fn is_reading(function: &str) -> bool {
    READINGS.iter().any(|(name, ..)| *name == function)
}

/// `names` are the variables of a program. `is_test` requires the result to be true or false.
pub fn parse(source: &str, names: Option<&Names>, is_test: bool) -> Result<Parsed, ConditionError> {
    let at_start = |cause: &str, advice: &str| error_at((1, 1), cause, advice);
    if source.trim().is_empty() {
        return Err(at_start("the condition is empty", EXAMPLE));
    }
    if source.chars().count() > MAX_CHARS {
        return Err(at_start(&format!("the condition is over {MAX_CHARS} characters"), SIMPLIFY));
    }
    std::thread::scope(|scope| {
        let parser = std::thread::Builder::new().stack_size(PARSER_STACK_BYTES);
        match parser.spawn_scoped(scope, || parse_and_check(source, names, is_test)) {
            Ok(thread) => thread.join().unwrap_or_else(|_| Err(at_start("syntax error", EXAMPLE))),
            Err(error) => Err(at_start(&format!("the parser could not start ({error})"), "Try again.")),
        }
    })
}

fn parse_and_check(source: &str, names: Option<&Names>, is_test: bool) -> Result<Parsed, ConditionError> {
    let parser = Parser::new().max_recursion_depth(MAX_DEPTH as u16);
    let (mut tree, places) = parser.parse_with_source_info(source).map_err(|failure| {
        let first = failure.errors.iter().find(|error| error.pos.0 > 0).or(failure.errors.first());
        let (line, column) = first.map_or((1, 1), |error| error.pos);
        let place = (line.max(1).unsigned_abs(), column.max(1).unsigned_abs());
        if failure.errors.iter().any(|error| format!("{} {:?}", error.msg, error.source).contains("ecursion")) {
            return error_at(place, &too_deep(), SIMPLIFY);
        }
        // The parser goes on to list every token that could have come next.
        let message = first.and_then(|error| error.msg.split(" expecting ").next()).unwrap_or_default();
        let message = message.trim_start_matches("Syntax error: ").replace("input '<EOF>'", "end");
        let message = message.replace(" at '<EOF>'", "");
        let message = message.replace("mismatched", "unexpected").replace("token recognition error at:", "unexpected");
        error_at(place, &format!("syntax error: {message}"), EXAMPLE)
    })?;
    // A lone string is taken as written, so that `${{ '${{' }}` gives a literal `${{`.
    let rewrite_error = names
        .filter(|_| !matches!(tree.expr, Expr::Literal(_)))
        .and_then(|_| placeholders::rewrite(&mut tree, Syntax::Plain, 0).err());
    let given = names.map_or(&[][..], |names| &names.0);
    let variables = ["url", "title"].into_iter().chain(given.iter().map(|(name, _)| *name)).collect();
    let mut checker = Checker { source, places, given, variables, targets: Vec::new(), asks_site: false };
    if let Some((id, cause)) = rewrite_error {
        return Err(checker.at(
            &IdedExpr { id, expr: Expr::Unspecified },
            &cause,
            "A value is put in as text, and cannot change the expression.",
        ));
    }
    if is_test {
        checker.boolean(&tree, 0)?;
    } else {
        checker.kind(&tree, 1)?;
    }
    let Checker { targets: literal_targets, asks_site, .. } = checker;
    Ok(Parsed { source: source.to_owned(), tree, literal_targets, asks_site })
}

fn too_deep() -> String {
    format!("the condition nests more than {MAX_DEPTH} deep")
}

fn error_at((line, column): (usize, usize), cause: &str, advice: &str) -> ConditionError {
    let one_line =
        |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MAX_MESSAGE_CHARS).collect();
    ConditionError { cause: one_line(cause), line, column, advice: one_line(advice) }
}

struct Checker<'a> {
    source: &'a str,
    places: SourceInfo,
    given: &'a [(&'static str, Option<Vec<String>>)],
    variables: Vec<&'a str>,
    targets: Vec<String>,
    asks_site: bool,
}

impl<'a> Checker<'a> {
    fn boolean(&mut self, node: &'a IdedExpr, depth: usize) -> Result<Kind, ConditionError> {
        match self.kind(node, depth)? {
            Kind::Bool | Kind::Unknown => Ok(Kind::Bool),
            kind => {
                let cause = format!("expected true or false, found {}", kind.described());
                Err(self.at(node, &cause, "Compare it with ==, or look for text on the page with shows('Saved')."))
            }
        }
    }

    fn kind(&mut self, node: &'a IdedExpr, depth: usize) -> Result<Kind, ConditionError> {
        if depth > MAX_DEPTH {
            return Err(self.at(node, &too_deep(), SIMPLIFY));
        }
        let depth = depth + 1;
        Ok(match &node.expr {
            Expr::Literal(LiteralValue::Boolean(_)) => Kind::Bool,
            Expr::Literal(LiteralValue::String(_)) => Kind::Text,
            Expr::Literal(LiteralValue::Int(_) | LiteralValue::UInt(_) | LiteralValue::Double(_)) => Kind::Number,
            Expr::Literal(LiteralValue::Null) if depth == 1 => {
                return Err(self.at(node, "null is not a condition", EXAMPLE));
            }
            Expr::Literal(_) => Kind::Unknown,
            Expr::Ident(name) => match self.variables.iter().rposition(|known| known == name) {
                Some(0 | 1) => Kind::Text,
                Some(_) => Kind::Unknown,
                None => {
                    let hint = suggest::hint(name, self.variables.iter().copied().chain(["true", "false", "null"]));
                    let last = self.variables[self.given.len() + 1];
                    let others = &self.variables[..=self.given.len()];
                    let advice =
                        format!("{hint} The variables are {} and {last}; text goes in quotes.", others.join(", "));
                    return Err(self.at(node, &format!("unknown variable {name}"), &advice));
                }
            },
            Expr::Call(call) if call.func_name.starts_with(|c: char| c.is_ascii_alphabetic()) => {
                self.function(node, call, depth)?
            }
            Expr::Call(call) => self.operator(node, call, depth)?,
            Expr::Select(select) => match self.kind(&select.operand, depth)? {
                kind @ (Kind::Text | Kind::Number | Kind::Bool | Kind::Timestamp | Kind::Duration) => {
                    let cause = format!("{} has no field {}", kind.described(), select.field);
                    return Err(self.at(node, &cause, "Call a method, such as .size() or .contains('x')."));
                }
                Kind::Collection | Kind::Unknown => self.field(select)?,
            },
            Expr::List(list) => {
                for element in &list.elements {
                    self.kind(element, depth)?;
                }
                Kind::Collection
            }
            Expr::Map(map) => {
                for entry in &map.entries {
                    if let EntryExpr::MapEntry(entry) = &entry.expr {
                        self.kind(&entry.key, depth)?;
                        self.kind(&entry.value, depth)?;
                    }
                }
                Kind::Collection
            }
            Expr::Comprehension(each) => {
                self.kind(&each.iter_range, depth)?;
                self.variables.extend([each.iter_var.as_str(), each.accu_var.as_str()]);
                self.kind(&each.loop_step, depth)?;
                self.variables.truncate(self.variables.len() - 2);
                if matches!(each.accu_init.expr, Expr::List(_)) { Kind::Collection } else { Kind::Bool }
            }
            Expr::Struct(_) | Expr::Unspecified => return Err(self.at(node, "syntax error", EXAMPLE)),
        })
    }

    fn field(&self, SelectExpr { operand, field, .. }: &SelectExpr) -> Result<Kind, ConditionError> {
        let Expr::Ident(name) = &operand.expr else { return Ok(Kind::Unknown) };
        let index = self.variables.iter().rposition(|known| known == name).and_then(|index| index.checked_sub(2));
        match index.and_then(|index| self.given.get(index)?.1.as_ref()).filter(|known| !known.contains(field)) {
            Some(known) => {
                let hint = suggest::hint(field, known.iter().map(String::as_str));
                let all = if known.is_empty() { "nothing".to_owned() } else { known.join(", ") };
                Err(self.at(operand, &format!("{name} has no {field}"), &format!("{hint} Here it has {all}.")))
            }
            None => Ok(Kind::Unknown),
        }
    }

    fn operator(&mut self, node: &IdedExpr, call: &'a CallExpr, depth: usize) -> Result<Kind, ConditionError> {
        let name = call.func_name.as_str();
        let mut kinds = Vec::new();
        for (index, operand) in call.args.iter().enumerate() {
            let is_test =
                matches!((name, index), (op::LOGICAL_AND | op::LOGICAL_OR | op::LOGICAL_NOT, _) | (op::CONDITIONAL, 0));
            kinds.push(if is_test { self.boolean(operand, depth)? } else { self.kind(operand, depth)? });
        }
        match (name, kinds.as_slice()) {
            (op::EQUALS | op::NOT_EQUALS | op::LESS | op::LESS_EQUALS | op::GREATER | op::GREATER_EQUALS, &[a, b]) => {
                // CEL calls '3' == 3 false, which would fail an action that worked.
                if a != b && a != Kind::Unknown && b != Kind::Unknown {
                    let cause = format!("{} compares {} with {}", spelled(name), a.described(), b.described());
                    let advice = match (a, b) {
                        (Kind::Timestamp, _) | (_, Kind::Timestamp) => "Convert with timestamp().",
                        (Kind::Duration, _) | (_, Kind::Duration) => "Convert with duration().",
                        (Kind::Collection, _) | (_, Kind::Collection) => "Compare its size(), or compare it with [].",
                        _ => "Add or remove quotes, or convert with int() or double().",
                    };
                    return Err(self.at(node, &cause, advice));
                }
                Ok(Kind::Bool)
            }
            (op::IN, [_, Kind::Text]) => Err(self.at(node, "in needs a list", "For text, use .contains('x').")),
            (op::LOGICAL_AND | op::LOGICAL_OR | op::LOGICAL_NOT | op::IN, _) => Ok(Kind::Bool),
            (op::SUBSTRACT, [Kind::Timestamp, Kind::Timestamp]) => Ok(Kind::Duration),
            (op::ADD | op::SUBSTRACT, [Kind::Timestamp, Kind::Duration]) => Ok(Kind::Timestamp),
            (op::INDEX, _) => Ok(Kind::Unknown),
            (name, _) if placeholders::syntax_of(name).is_some() => Ok(Kind::Text),
            (op::CONDITIONAL, &[_, a, b]) | (_, &[a, b]) if a == b => Ok(a),
            _ => Ok(Kind::Unknown),
        }
    }

    fn function(&mut self, node: &IdedExpr, call: &'a CallExpr, depth: usize) -> Result<Kind, ConditionError> {
        let name = call.func_name.as_str();
        let (noun, tables) = match &call.target {
            Some(target) => self.kind(target, depth).map(|_| ("method", [METHODS, &[]]))?,
            None => ("function", [READINGS, FUNCTIONS]),
        };
        let Some(&(_, parameters, kind)) = tables.into_iter().flatten().find(|(known, ..)| *known == name) else {
            let names: Vec<&str> = tables.into_iter().flatten().map(|(known, ..)| *known).collect();
            let advice =
                format!("{} The {noun}s are {}.", suggest::hint(name, names.iter().copied()), names.join(", "));
            return Err(self.at(node, &format!("unknown {noun} {name}"), &advice));
        };
        self.asks_site |= name == "get";
        let usage = format!("Write {name}({}).", parameters.join(", "));
        let required = parameters.iter().filter(|parameter| !parameter.ends_with('?')).count();
        if !(required..=parameters.len()).contains(&call.args.len()) {
            return Err(self.at(node, &format!("wrong number of arguments ({}) for {name}", call.args.len()), &usage));
        }
        for (argument, parameter) in call.args.iter().zip(parameters) {
            let given = self.kind(argument, depth)?;
            if is_reading(name) && !matches!(given, Kind::Text | Kind::Unknown) {
                return Err(self.at(argument, &format!("{name} takes text, not {}", given.described()), &usage));
            }
            let Expr::Literal(LiteralValue::String(text)) = &argument.expr else { continue };
            if *parameter == "target" && !self.targets.iter().any(|target| target == text.inner()) {
                self.targets.push(text.inner().to_owned());
            }
            if *parameter == "pattern" {
                crate::rank::pattern::compile_bare(text.inner(), "")
                    .map_err(|cause| self.at(argument, &cause, "A raw string, r'\\d+', needs no double backslash."))?;
            }
            if let Some(example) = time::example_if_malformed(name, text.inner()) {
                return Err(self.at(argument, &format!("this is not a {name}"), &format!("Write it as '{example}'.")));
            }
        }
        Ok(kind)
    }

    fn at(&self, node: &IdedExpr, cause: &str, advice: &str) -> ConditionError {
        let offset = self.places.offset_for(node.id).map_or(0, |(start, _)| start as usize);
        let mut before = &self.source[..self.source.floor_char_boundary(offset)];
        // The parser places a call at its bracket.
        if let Expr::Call(call) = &node.expr {
            before = before.strip_suffix(call.func_name.as_str()).unwrap_or(before);
        }
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        error_at((before.matches('\n').count() + 1, column), cause, advice)
    }
}

impl Kind {
    fn described(self) -> &'static str {
        match self {
            Self::Bool => "true or false",
            Self::Number => "a number",
            Self::Text => "text",
            Self::Collection => "a list or map",
            Self::Timestamp => "a timestamp",
            Self::Duration => "a duration",
            Self::Unknown => "a value",
        }
    }
}
