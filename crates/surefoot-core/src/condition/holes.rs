//! In a program, text that is built for a target, an address or a pattern keeps its values as text.
//!
//! Both `'/find?q=${{ input.q }}'` and `'/find?q=' + input.q` become one operation, whose operands alternate between
//! what was written and what is put in.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators as op};
use cel::parser::Parser;

use super::MAX_DEPTH;
use crate::splice::{self, Reader};

const OPERATIONS: &[(&str, Reader)] = &[
    ("@plain", Reader::Plain),
    ("@target", Reader::Target),
    ("@address", Reader::Address),
    ("@pattern", Reader::Pattern),
];

/// The node at fault, and why.
type Flaw = (u64, String);

pub fn reader_of(operation: &str) -> Option<Reader> {
    OPERATIONS.iter().find(|(name, _)| *name == operation).map(|(_, reader)| *reader)
}

pub fn rewrite(node: &mut IdedExpr, reader: Reader, depth: usize) -> Result<(), Flaw> {
    // The checker refuses it.
    if depth > MAX_DEPTH {
        return Ok(());
    }
    let is_spliced = match &node.expr {
        Expr::Literal(LiteralValue::String(text)) => text.inner().contains(splice::OPEN),
        Expr::Call(call) if call.func_name == op::CONDITIONAL => false,
        _ => matches!(reader, Reader::Target | Reader::Address),
    };
    if is_spliced {
        return splice_in(node, reader, depth);
    }
    let (function, count) = match &node.expr {
        Expr::Call(call) => (call.func_name.clone(), call.args.len() + usize::from(call.target.is_some())),
        _ => Default::default(),
    };
    children(node).into_iter().enumerate().try_for_each(|(index, child)| {
        let reader = match (function.as_str(), index) {
            ("text" | "value" | "attr" | "count", 0) => Reader::Target,
            ("get", 0) => Reader::Address,
            ("matches", index) if index + 1 == count => Reader::Pattern,
            (op::CONDITIONAL, 1..) => reader,
            _ => Reader::Plain,
        };
        rewrite(child, reader, depth + 1)
    })
}

fn splice_in(node: &mut IdedExpr, reader: Reader, depth: usize) -> Result<(), Flaw> {
    let id = node.id;
    let mut texts = vec![String::new()];
    let mut holes = Vec::new();
    flatten(std::mem::take(node), &mut texts, &mut holes)?;
    splice::check(reader, &texts).map_err(|why| (id, why))?;
    let mut texts =
        texts.into_iter().map(|text| IdedExpr { id, expr: Expr::Literal(LiteralValue::String(text.into())) });
    let mut args: Vec<IdedExpr> = texts.next().into_iter().collect();
    for (mut hole, text) in holes.into_iter().zip(texts) {
        if !matches!(hole.expr, Expr::Literal(_)) {
            rewrite(&mut hole, Reader::Plain, depth + 1)?;
        }
        args.extend([hole, text]);
    }
    let name = OPERATIONS.iter().find(|(_, other)| *other == reader).map(|(name, _)| *name).unwrap_or_default();
    *node = IdedExpr { id, expr: Expr::Call(CallExpr { func_name: name.into(), target: None, args }) };
    Ok(())
}

fn flatten(node: IdedExpr, texts: &mut Vec<String>, holes: &mut Vec<IdedExpr>) -> Result<(), Flaw> {
    let id = node.id;
    match node.expr {
        Expr::Call(call) if call.func_name == op::ADD => {
            call.args.into_iter().try_for_each(|operand| flatten(operand, texts, holes))?;
        }
        Expr::Literal(LiteralValue::String(text)) => {
            let split = splice::split(text.inner()).map_err(|why| (id, why))?;
            if let Some(last) = texts.last_mut() {
                last.push_str(split.texts[0]);
            }
            for ((_, source), text) in split.holes.iter().zip(&split.texts[1..]) {
                let parsed = Parser::new().max_recursion_depth(MAX_DEPTH as u16).parse(source);
                let mut hole = parsed.map_err(|_| (id, "syntax error inside ${{ }}".to_owned()))?;
                place_at(&mut hole, id);
                holes.push(hole);
                texts.push((*text).to_owned());
            }
        }
        expr => {
            holes.push(IdedExpr { id, expr });
            texts.push(String::new());
        }
    }
    Ok(())
}

/// So that a mistake in it is shown at the string that holds it.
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
