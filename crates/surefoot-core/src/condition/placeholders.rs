//! In a program, text that is built for a target, an address or a pattern keeps its values as text.
//!
//! Both `'/find?q=${{ input.q }}'` and `'/find?q=' + input.q` become one operation, whose operands alternate between
//! what was written and what is put in.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators as op};
use cel::parser::Parser;

use super::MAX_DEPTH;
use crate::interpolation::{self, Syntax};

const OPERATIONS: &[(&str, Syntax)] = &[
    ("@plain", Syntax::Plain),
    ("@target", Syntax::Target),
    ("@address", Syntax::Address),
    ("@pattern", Syntax::Pattern),
];

/// The id of the offending node, and the cause.
type RewriteError = (u64, String);

pub fn syntax_of(operation: &str) -> Option<Syntax> {
    OPERATIONS.iter().find(|(name, _)| *name == operation).map(|(_, syntax)| *syntax)
}

pub fn rewrite(node: &mut IdedExpr, syntax: Syntax, depth: usize) -> Result<(), RewriteError> {
    // The checker reports an expression this deep.
    if depth > MAX_DEPTH {
        return Ok(());
    }
    let is_interpolated = match &node.expr {
        Expr::Literal(LiteralValue::String(text)) => text.inner().contains(interpolation::OPEN),
        Expr::Call(call) if call.func_name == op::CONDITIONAL => false,
        _ => matches!(syntax, Syntax::Target | Syntax::Address),
    };
    if is_interpolated {
        return interpolate(node, syntax, depth);
    }
    let (function, count) = match &node.expr {
        Expr::Call(call) => (call.func_name.clone(), call.args.len() + usize::from(call.target.is_some())),
        _ => Default::default(),
    };
    children(node).into_iter().enumerate().try_for_each(|(index, child)| {
        let syntax = match (function.as_str(), index) {
            ("text" | "value" | "attr" | "count", 0) => Syntax::Target,
            ("get", 0) => Syntax::Address,
            ("matches", index) if index + 1 == count => Syntax::Pattern,
            (op::CONDITIONAL, 1..) => syntax,
            _ => Syntax::Plain,
        };
        rewrite(child, syntax, depth + 1)
    })
}

fn interpolate(node: &mut IdedExpr, syntax: Syntax, depth: usize) -> Result<(), RewriteError> {
    let id = node.id;
    let mut texts = vec![String::new()];
    let mut placeholders = Vec::new();
    flatten(std::mem::take(node), &mut texts, &mut placeholders)?;
    interpolation::check(syntax, &texts).map_err(|why| (id, why))?;
    let mut texts =
        texts.into_iter().map(|text| IdedExpr { id, expr: Expr::Literal(LiteralValue::String(text.into())) });
    let mut args: Vec<IdedExpr> = texts.next().into_iter().collect();
    for (mut placeholder, text) in placeholders.into_iter().zip(texts) {
        if !matches!(placeholder.expr, Expr::Literal(_)) {
            rewrite(&mut placeholder, Syntax::Plain, depth + 1)?;
        }
        args.extend([placeholder, text]);
    }
    let name = OPERATIONS.iter().find(|(_, other)| *other == syntax).map(|(name, _)| *name).unwrap_or_default();
    *node = IdedExpr { id, expr: Expr::Call(CallExpr { func_name: name.into(), target: None, args }) };
    Ok(())
}

fn flatten(node: IdedExpr, texts: &mut Vec<String>, placeholders: &mut Vec<IdedExpr>) -> Result<(), RewriteError> {
    let id = node.id;
    match node.expr {
        Expr::Call(call) if call.func_name == op::ADD => {
            call.args.into_iter().try_for_each(|operand| flatten(operand, texts, placeholders))?;
        }
        Expr::Literal(LiteralValue::String(text)) => {
            let split = interpolation::split(text.inner()).map_err(|why| (id, why))?;
            if let Some(last) = texts.last_mut() {
                last.push_str(split.texts[0]);
            }
            for ((_, source), text) in split.placeholders.iter().zip(&split.texts[1..]) {
                let parsed = Parser::new().max_recursion_depth(MAX_DEPTH as u16).parse(source);
                let mut placeholder = parsed.map_err(|_| (id, "syntax error inside ${{ }}".to_owned()))?;
                place_at(&mut placeholder, id);
                placeholders.push(placeholder);
                texts.push((*text).to_owned());
            }
        }
        expr => {
            placeholders.push(IdedExpr { id, expr });
            texts.push(String::new());
        }
    }
    Ok(())
}

/// Gives every node the string's id, so that an error inside a placeholder is shown at that string.
fn place_at(node: &mut IdedExpr, id: u64) {
    node.id = id;
    for child in children(node) {
        place_at(child, id);
    }
}

fn children(node: &mut IdedExpr) -> Vec<&mut IdedExpr> {
    match &mut node.expr {
        Expr::Call(call) => call.target.as_deref_mut().into_iter().chain(&mut call.args).collect(),
        Expr::Comprehension(each) => vec![&mut each.iter_range, &mut each.loop_step],
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Select(select) => vec![&mut *select.operand],
        Expr::Map(map) => (map.entries.iter_mut())
            .flat_map(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => vec![&mut entry.key, &mut entry.value],
                EntryExpr::StructField(_) => Vec::new(),
            })
            .collect(),
        Expr::Ident(_) | Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => Vec::new(),
    }
}
