//! A change to a program, from what an agent did in place of its steps. The rest of the file stays as it was written.

use std::ops::Range;

use serde_json::{Value, json};

use super::{Parameterizer, RecordedAction, write};
use crate::program::{step_tool, yaml};
use crate::tool::{StepRole, Tools, paths};

/// Whether an action can be what a step now has to be. One field of a form may have been filled by any tool.
fn can_replace(action: &RecordedAction, step: &str) -> bool {
    action.step.name == step
        || (step == "fill_form"
            && (action.step.role == StepRole::Fills || action.clicked().is_some_and(|control| control.state.is_some())))
}

/// Which of the actions did what the step was for. Of several, it is the one that wrote, or else the last.
pub fn replacement(step: &str, actions: &[RecordedAction]) -> Option<usize> {
    let fits = |action: &RecordedAction| can_replace(action, step);
    actions.iter().position(|action| fits(action) && action.has_written).or_else(|| actions.iter().rposition(fits))
}

/// The source with `actions` in place of the `steps`, or before them if there are none. `lost` points at the target that
/// the first of them no longer found. `None` if nothing changes, or the steps are not written under dashes.
pub fn propose(
    source: &str,
    steps: Range<usize>,
    lost: Option<&str>,
    actions: &[RecordedAction],
    parameterizer: &mut Parameterizer,
    tools: Tools,
) -> Option<String> {
    let root = yaml::parse(source).ok()?;
    let nodes = root.get("steps")?.items()?;
    let written: Vec<Value> = nodes.get(steps.clone())?.iter().map(|node| spelled_out(node.to_json(), tools)).collect();
    let done: Vec<Value> = actions.iter().map(|action| parameterizer.step(action)).collect();

    // For each step, what now stands in its place.
    let mut places: Vec<Vec<Value>> = vec![Vec::new(); written.len().max(1)];
    let mut next = 0;
    for (index, step) in written.iter().enumerate() {
        let Some(name) = acting_tool(step, tools) else {
            places[index].push(step.clone());
            continue;
        };
        let is_later_step = |at: usize| written[index + 1..].iter().any(|later| is_same(later, &done[at], tools));
        let end = (next..done.len()).find(|at| is_later_step(*at)).unwrap_or(done.len());
        let same = (next..done.len()).find(|at| is_same(step, &done[*at], tools));
        let at = same.or_else(|| Some(next + replacement(name, &actions[next..end])?));
        places[index].extend_from_slice(&done[next..at.unwrap_or(end)]);
        match at {
            Some(_) if same.is_some() => places[index].push(step.clone()),
            Some(at) => places[index].push(repaired(step, name, &done[at], lost.filter(|_| index == 0), tools)),
            None => keep_terms(step, name, &mut places[index]),
        }
        next = at.map_or(end, |at| at + 1);
    }
    let last = written.iter().rposition(|step| acting_tool(step, tools).is_some()).unwrap_or_default();
    places[last].extend_from_slice(&done[next..]);

    let mut lines: Vec<String> = source.lines().map(|line| format!("{line}\n")).collect();
    for (index, place) in places.iter().enumerate().rev() {
        if written.get(index).is_some_and(|step| place == std::slice::from_ref(step)) {
            continue;
        }
        let (mut span, indent) = span_of(source, nodes.get(steps.start + index)?.line)?;
        if written.is_empty() {
            span.end = span.start;
        }
        lines.splice(span, place.iter().map(|step| write::step(step, indent)));
    }
    Some(lines.concat()).filter(|changed| changed.trim_end() != source.trim_end())
}

/// With its arguments by name.
fn spelled_out(step: Value, tools: Tools) -> Value {
    let mut step = step.as_str().map_or(step.clone(), |name| json!({ name: {} }));
    for (name, given) in step.as_object_mut().into_iter().flatten().filter(|(_, given)| !given.is_object()) {
        let Some(tool) = step_tool(tools, name) else { continue };
        let first = tool.positionals.first().filter(|_| !given.is_null());
        *given = first.map_or(json!({}), |first| json!({ *first: given }));
    }
    step
}

fn acting_tool<'a>(step: &'a Value, tools: Tools) -> Option<&'a str> {
    let acts = |name: &&String| step_tool(tools, name).is_some_and(|tool| !tool.is_read_only());
    step.as_object()?.keys().find(acts).map(String::as_str)
}

/// Those of a step that acts.
fn targets<'a>(step: &'a Value, tools: Tools) -> Vec<&'a str> {
    let found = acting_tool(step, tools)
        .and_then(|name| Some(paths::texts(step_tool(tools, name)?.targets, step[name].as_object()?)));
    found.unwrap_or_default()
}

fn is_same(step: &Value, done: &Value, tools: Tools) -> bool {
    let Some(name) = acting_tool(step, tools).filter(|name| !done[name].is_null()) else { return false };
    let own = targets(step, tools);
    if name == "select_option" || own.is_empty() { step[name] == done[name] } else { own == targets(done, tools) }
}

/// Where only a control was renamed, only its target changes.
fn repaired(step: &Value, name: &str, done: &Value, lost: Option<&str>, tools: Tools) -> Value {
    let mut repaired = step.clone();
    let known = targets(step, tools);
    let new = targets(done, tools).into_iter().find(|target| !known.contains(target));
    match (repaired[name].pointer_mut(lost.unwrap_or("/target")), new) {
        (Some(target), Some(new)) => *target = new.into(),
        _ if done.get(name).is_some() => repaired[name] = done[name].clone(),
        _ => {}
    }
    repaired
}

/// A step that was done in another way is still the commit, and still needs its approval.
fn keep_terms(step: &Value, name: &str, place: &mut [Value]) {
    let at = place.iter().position(|done| done["commit"] == true).or(place.len().checked_sub(1));
    let Some(new_step) = at.map(|at| &mut place[at]) else { return };
    for (term, value) in step.as_object().into_iter().flatten().filter(|(term, _)| *term != name) {
        new_step[term] = value.clone();
    }
}

/// The lines of the step that starts on `line`, counted from 0, and the column of its dash.
fn span_of(source: &str, line: usize) -> Option<(Range<usize>, usize)> {
    let lines = source.lines().collect::<Vec<_>>();
    let start = line.checked_sub(1)?;
    let margin = |line: &str| line.len() - line.trim_start().len();
    let indent = lines.get(start).filter(|first| first.trim_start().starts_with("- ")).map(|first| margin(first))?;
    let is_content = |at: &usize| !lines[*at].trim().is_empty() && !lines[*at].trim_start().starts_with('#');
    let own = (start + 1..lines.len()).filter(is_content).take_while(|at| margin(lines[*at]) > indent);
    Some((start..own.last().unwrap_or(start) + 1, indent))
}
