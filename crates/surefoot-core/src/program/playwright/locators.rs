//! A target as a Playwright locator.

use super::Code;
use super::text::{Holes, quoted};
use crate::target::{Locator, RoleQuery, Step, Target, TextPattern};

/// `marked` is the target, with a word for each of its `holes`.
pub fn locator(marked: &str, holes: &Holes) -> Code {
    match Target::parse(marked) {
        Ok(Target::Query(query)) => of_query(&query, "page", holes),
        Ok(Target::Ref(_)) | Err(_) => Err("its target".into()),
    }
}

fn of_query(query: &Locator, scope: &str, holes: &Holes) -> Code {
    Ok(match query {
        Locator::Role { role, name } if role == "field" => format!("fieldNamed({scope}, {})", holes.fill(name)),
        Locator::Role { role, name } if name.is_empty() => format!("{scope}.getByRole({})", quoted(role)),
        Locator::Role { role, name } => {
            format!("{scope}.getByRole({}, {{ name: {}, exact: true }})", quoted(role), holes.fill(name))
        }
        Locator::Text { text } => format!("{scope}.getByText({})", holes.fill(text)),
        Locator::Css { selector } => format!("{scope}.locator({})", holes.fill(selector)),
        Locator::InRecord { inner, words } => {
            let words: Vec<String> = words.split('|').map(|part| holes.fill(part.trim())).collect();
            let record = format!("recordWith(page, {}, {})", of_query(inner, scope, holes)?, words.join(", "));
            of_query(inner, &record, holes)?
        }
        Locator::Chain { steps } => chain(steps, holes)?,
    })
}

fn chain(steps: &[Step], holes: &Holes) -> Code {
    let calls = steps.iter().map(|step| call(step, holes)).collect::<Code<Vec<_>>>()?;
    Ok(format!("page.{}", calls.join(".")))
}

fn call(step: &Step, holes: &Holes) -> Code {
    let by = |method: &str, pattern: &TextPattern| {
        let exact = if matches!(pattern, TextPattern::Exact { .. }) { ", { exact: true }" } else { "" };
        Ok(format!("{method}({}{exact})", text(pattern, holes)?))
    };
    let not = |wanted: &bool| if *wanted { "" } else { "Not" };
    match step {
        Step::Css { selector } => Ok(format!("locator({})", holes.fill(selector))),
        Step::Xpath { path } => Ok(format!("locator({})", holes.fill(&format!("xpath={path}")))),
        Step::Role(query) => role(query, holes),
        Step::Text { text } => by("getByText", text),
        Step::Label { text } => by("getByLabel", text),
        Step::Attribute { name, text } => match name.as_str() {
            "placeholder" => by("getByPlaceholder", text),
            "alt" => by("getByAltText", text),
            "title" => by("getByTitle", text),
            _ => Err(format!("a target by the attribute {name}")),
        },
        Step::TestId { text: pattern } => Ok(format!("getByTestId({})", text(pattern, holes)?)),
        Step::Nth { index } => Ok(format!("nth({index})")),
        Step::Visible { wanted } => Ok(format!("filter({{ visible: {wanted} }})")),
        Step::HasText { text: pattern, wanted } => {
            Ok(format!("filter({{ has{}Text: {} }})", not(wanted), text(pattern, holes)?))
        }
        Step::Has { steps, wanted } => Ok(format!("filter({{ has{}: {} }})", not(wanted), chain(steps, holes)?)),
        Step::And { steps } => Ok(format!("and({})", chain(steps, holes)?)),
        Step::Or { steps } => Ok(format!("or({})", chain(steps, holes)?)),
        Step::EnterFrame => Ok("contentFrame()".into()),
        Step::Ref { .. } => Err("a ref".into()),
    }
}

fn role(query: &RoleQuery, holes: &Holes) -> Code {
    let mut options = Vec::new();
    if let Some(name) = &query.name {
        options.push(format!("name: {}", text(name, holes)?));
        options.extend(matches!(name, TextPattern::Exact { .. }).then(|| "exact: true".to_owned()));
    }
    for (state, value) in &query.states {
        if !matches!(value.as_str(), "true" | "false") && value.parse::<u8>().is_err() {
            return Err(format!("a target by that value of {state}"));
        }
        options.push(format!("{state}: {value}"));
    }
    options.extend(query.include_hidden.then(|| "includeHidden: true".to_owned()));
    let options = if options.is_empty() { String::new() } else { format!(", {{ {} }}", options.join(", ")) };
    Ok(format!("getByRole({}{options})", quoted(&query.role)))
}

fn text(pattern: &TextPattern, holes: &Holes) -> Code {
    match pattern {
        TextPattern::Part { text } | TextPattern::Exact { text } => Ok(holes.fill(text)),
        TextPattern::Whole { text } => {
            Ok(format!("new RegExp({}, 'i')", quoted(&format!("^{}$", regex::escape(text))))).and_then(|code| {
                if holes.fill(text) == quoted(text) { Ok(code) } else { Err("a value in that target".into()) }
            })
        }
        TextPattern::Pattern { source, flags } => Ok(format!("new RegExp({}, {})", holes.fill(source), quoted(flags))),
    }
}
