//! A condition as Playwright's assertions, and any expression as TypeScript.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, Expr, LiteralValue, operators as op};

use super::Code;
use super::locators::locator;
use super::text::{Holes, member, quoted};
use crate::condition::{Condition, Expression, syntax_of};
use crate::interpolation::Syntax;

/// One for each side of an `&&`. Each waits until it holds.
pub fn assertions(condition: &Condition) -> Code<Vec<String>> {
    let mut lines = Vec::new();
    let expression = condition.expression();
    let mut left = vec![expression.tree()];
    while let Some(node) = left.pop() {
        match as_call(node) {
            Some((op::LOGICAL_AND, None, sides)) => left.extend(sides.iter().rev()),
            _ => lines.push(assertion(node, true).map_err(|gap| in_source(&gap, &expression))?),
        }
    }
    Ok(lines)
}

pub fn expression(expression: &Expression) -> Code {
    value(expression.tree()).map_err(|gap| in_source(&gap, expression))
}

/// Texts with an expression between each two.
pub fn interpolated(syntax: Syntax, texts: &[impl AsRef<str>], values: Vec<String>) -> Code<(String, Holes)> {
    let starts_with_value = texts.first().is_some_and(|first| first.as_ref().is_empty());
    let escaped = |(index, value): (usize, String)| match syntax {
        Syntax::Address if index > 0 || !starts_with_value => Ok(format!("encodeURIComponent({value})")),
        Syntax::Pattern => Err("a value in a pattern".to_owned()),
        _ => Ok(value),
    };
    Ok(Holes::mark(texts, values.into_iter().enumerate().map(escaped).collect::<Code<_>>()?))
}

fn in_source(gap: &str, expression: &Expression) -> String {
    format!("{gap}, in `{}`,", expression.source().trim())
}

fn as_call(node: &IdedExpr) -> Option<(&str, Option<&IdedExpr>, &[IdedExpr])> {
    let Expr::Call(CallExpr { func_name, target, args }) = &node.expr else { return None };
    Some((func_name, target.as_deref(), args))
}

fn as_text(node: &IdedExpr) -> Option<&str> {
    let Expr::Literal(LiteralValue::String(text)) = &node.expr else { return None };
    Some(text.inner())
}

fn assertion(node: &IdedExpr, is_wanted: bool) -> Code {
    let not = |is_wanted: bool| if is_wanted { "" } else { ".not" };
    let polled = |subject: &IdedExpr| {
        let subject = value(subject)?;
        let is_async = if subject.contains("await ") { "async " } else { "" };
        Code::Ok(format!("expect.poll({is_async}() => {subject})"))
    };
    let (subject, check, is_wanted) = match as_call(node) {
        Some((op::LOGICAL_NOT, None, [inner])) => return assertion(inner, !is_wanted),
        Some(("shows", None, [text])) => {
            let check = format!("toContainText({}, {{ useInnerText: true }})", value(text)?);
            ("expect(page.locator('body'))".to_owned(), check, is_wanted)
        }
        Some((sign @ (op::EQUALS | op::NOT_EQUALS), None, [left, right])) => {
            let (subject, check) = match of_element(left, right)? {
                Some(found) => found,
                None => (polled(left)?, format!("toEqual({})", value(right)?)),
            };
            (subject, check, is_wanted == (sign == op::EQUALS))
        }
        Some(("contains", Some(whole), [part])) => match as_call(whole) {
            Some(("text", None, [element])) => {
                let check = format!("toContainText({}, {{ useInnerText: true }})", value(part)?);
                (format!("expect({})", target(element)?), check, is_wanted)
            }
            _ => (polled(whole)?, format!("toContain({})", value(part)?), is_wanted),
        },
        _ => return Ok(format!("await {}.toBe({is_wanted});", polled(node)?)),
    };
    Ok(format!("await {subject}{}.{check};", not(is_wanted)))
}

/// The assertion that says a reading equals `wanted`, where Playwright has one.
fn of_element(reading: &IdedExpr, wanted: &IdedExpr) -> Code<Option<(String, String)>> {
    let is_null = matches!(wanted.expr, Expr::Literal(LiteralValue::Null));
    let is_boolean = matches!(wanted.expr, Expr::Literal(LiteralValue::Boolean(_)));
    let wanted = value(wanted)?;
    let (element, check) = match as_call(reading) {
        Some(("text" | "value", None, [element])) if is_null => (element, "toHaveCount(0)".to_owned()),
        Some(("text", None, [element])) => (element, format!("toHaveText({wanted}, {{ useInnerText: true }})")),
        Some(("value", None, [element])) if is_boolean => (element, format!("toBeChecked({{ checked: {wanted} }})")),
        Some(("value", None, [element])) if wanted.starts_with(['\'', '`']) => {
            (element, format!("toHaveValue({wanted})"))
        }
        Some(("attr", None, [element, name])) if !is_null => {
            (element, format!("toHaveAttribute({}, {wanted})", value(name)?))
        }
        Some(("count", None, [element])) => {
            return Ok(Some((
                format!("expect({}.filter({{ visible: true }}))", target(element)?),
                format!("toHaveCount({wanted})"),
            )));
        }
        _ => return Ok(None),
    };
    Ok(Some((format!("expect({})", target(element)?), check)))
}

/// A text that the parser has made into one operation, whose operands are texts and values by turns.
fn parts(node: &IdedExpr) -> Option<Code<(String, Holes)>> {
    let (operation, _, operands) = as_call(node)?;
    let syntax = syntax_of(operation)?;
    let texts: Vec<&str> = operands.iter().step_by(2).filter_map(as_text).collect();
    let values = operands.iter().skip(1).step_by(2).map(value).collect::<Code<_>>();
    Some(values.and_then(|values| interpolated(syntax, &texts, values)))
}

fn target(node: &IdedExpr) -> Code {
    let (marked, holes) = match as_text(node) {
        Some(text) => (text.to_owned(), Holes::default()),
        None => parts(node).ok_or("a target that is computed")??,
    };
    locator(&marked, &holes)
}

fn value(node: &IdedExpr) -> Code {
    if let Some(parts) = parts(node) {
        return parts.map(|(marked, holes)| holes.fill(&marked));
    }
    Ok(match &node.expr {
        Expr::Literal(LiteralValue::String(text)) => quoted(text.inner()),
        Expr::Literal(LiteralValue::Boolean(holds)) => holds.inner().to_string(),
        Expr::Literal(LiteralValue::Int(number)) => number.inner().to_string(),
        Expr::Literal(LiteralValue::UInt(number)) => number.inner().to_string(),
        Expr::Literal(LiteralValue::Double(number)) => number.inner().to_string(),
        Expr::Literal(LiteralValue::Null) => "null".into(),
        Expr::Ident(name) if name == "url" => "page.url()".into(),
        Expr::Ident(name) if name == "title" => "(await page.title())".into(),
        Expr::Ident(name) => name.clone(),
        Expr::Select(select) if select.test => format!("({} in {})", quoted(&select.field), value(&select.operand)?),
        Expr::Select(select) => member(&value(&select.operand)?, &select.field),
        Expr::List(list) => format!("[{}]", list.elements.iter().map(value).collect::<Code<Vec<_>>>()?.join(", ")),
        Expr::Call(call) => reading(call).unwrap_or_else(|| operation(call))?,
        Expr::Comprehension(_) => return Err("a loop".into()),
        _ => return Err("a map or bytes".into()),
    })
}

/// `None` for a call that reads nothing of the page.
fn reading(call: &CallExpr) -> Option<Code> {
    let of = |element, method: &str| Ok(format!("(await {}.{method})", target(element)?));
    Some(match (call.func_name.as_str(), call.args.as_slice()) {
        ("errors", []) => Ok("errors".into()),
        ("shows", [text]) => value(text)
            .map(|text| format!(r"(await page.locator('body').innerText()).replace(/\s+/g, ' ').includes({text})")),
        ("text", [element]) => of(element, "innerText()"),
        ("value", [element]) => of(element, "inputValue()"),
        ("count", [element]) => of(element, "filter({ visible: true }).count()"),
        ("attr", [element, name]) => value(name).and_then(|name| of(element, &format!("getAttribute({name})"))),
        ("get", [path]) => value(path).map(|path| format!("(await getBody(page, {path}))")),
        ("statusOf", [request]) => match as_text(request).and_then(|text| text.trim().split_once(" /")) {
            Some((method, path)) if !path.contains([' ', '*', '?']) => {
                Ok(format!("statusOf(responses, {})", quoted(&format!("{} /{path}", method.to_uppercase()))))
            }
            _ => Err("a statusOf that is more or less than a method and a path".into()),
        },
        _ => return None,
    })
}

fn operation(call: &CallExpr) -> Code {
    let nodes = || call.target.as_deref().into_iter().chain(&call.args);
    let operands = nodes().map(value).collect::<Code<Vec<_>>>()?;
    let operands: Vec<&str> = operands.iter().map(String::as_str).collect();
    let has_list = nodes().any(|node| matches!(node.expr, Expr::List(_)));
    Ok(match (call.func_name.as_str(), operands.as_slice()) {
        (op::EQUALS, [a, b]) if has_list => format!("(JSON.stringify({a}) === JSON.stringify({b}))"),
        (op::NOT_EQUALS, [a, b]) if has_list => format!("(JSON.stringify({a}) !== JSON.stringify({b}))"),
        (op::EQUALS, [a, b]) => format!("({a} === {b})"),
        (op::NOT_EQUALS, [a, b]) => format!("({a} !== {b})"),
        (op::LOGICAL_NOT, [a]) => format!("!{a}"),
        (op::NEGATE, [a]) => format!("(-{a})"),
        (op::CONDITIONAL, [test, a, b]) => format!("({test} ? {a} : {b})"),
        (op::INDEX, [a, b]) => format!("{a}[{b}]"),
        (op::IN, [a, b]) if has_list => format!("{b}.includes({a})"),
        // Division is left out, since CEL's drops the remainder of whole numbers.
        (
            sign @ (op::LOGICAL_AND
            | op::LOGICAL_OR
            | op::LESS
            | op::LESS_EQUALS
            | op::GREATER
            | op::GREATER_EQUALS
            | op::ADD
            | op::SUBSTRACT
            | op::MULTIPLY),
            [a, b],
        ) if !has_list => format!("({a} {} {b})", sign.trim_matches('_')),
        ("size", [a]) => format!("{a}.length"),
        ("int" | "uint", [a]) => format!("Math.trunc(Number({a}))"),
        ("double", [a]) => format!("Number({a})"),
        ("string", [a]) => format!("String({a})"),
        ("contains", [a, b]) => format!("{a}.includes({b})"),
        ("matches", [a, b]) if !b.contains("(?") => format!("new RegExp({b}).test({a})"),
        ("lowerAscii", [a]) => format!("{a}.toLowerCase()"),
        ("upperAscii", [a]) => format!("{a}.toUpperCase()"),
        ("replace", [a, old, new]) => format!("{a}.split({old}).join({new})"),
        (method @ ("startsWith" | "endsWith" | "trim" | "substring" | "split"), [a, rest @ ..]) => {
            format!("{a}.{method}({})", rest.join(", "))
        }
        (name, _) => return Err(name.trim_matches(['_', '@']).to_owned()),
    })
}
