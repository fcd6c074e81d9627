//! A change to a program, from what an agent did in place of its steps. The rest of the file stays as it was written.

use std::ops::Range;

use serde_json::{Value, json};

use super::{Deed, Lifter, target_pointers, write};
use crate::program::{step_tool, yaml};

/// Whether a deed can be what a step now has to be. One field of a form may have been filled by any tool.
fn can_stand_for(deed: &Deed, step: &str) -> bool {
    deed.step == step
        || (step == "fill_form" && (matches!(deed.step, "type" | "select_option") || deed.tick().is_some()))
}

/// Which of the deeds did what the step was for. Of several, it is the one that wrote, or else the last.
pub fn stand_in(step: &str, deeds: &[Deed]) -> Option<usize> {
    let fits = |deed: &Deed| can_stand_for(deed, step);
    deeds.iter().position(|deed| fits(deed) && deed.has_written).or_else(|| deeds.iter().rposition(fits))
}

/// The source with `deeds` in place of the `steps`, or before them if there are none. `lost` points at the target that
/// the first of them no longer found. `None` if nothing changes, or the steps are not written under dashes.
pub fn propose(
    source: &str,
    steps: Range<usize>,
    lost: Option<&str>,
    deeds: &[Deed],
    lifter: &mut Lifter,
) -> Option<String> {
    let root = yaml::parse(source).ok()?;
    let nodes = root.get("steps")?.items()?;
    let written: Vec<Value> = nodes.get(steps.clone())?.iter().map(|node| spelled_out(node.to_json())).collect();
    let done: Vec<Value> = deeds.iter().map(|deed| lifter.step(deed)).collect();

    // For each step, what now stands in its place.
    let mut places: Vec<Vec<Value>> = vec![Vec::new(); written.len().max(1)];
    let mut next = 0;
    for (index, step) in written.iter().enumerate() {
        let Some(name) = acting_tool(step) else {
            places[index].push(step.clone());
            continue;
        };
        let is_later_step = |at: usize| written[index + 1..].iter().any(|later| is_same(later, &done[at]));
        let end = (next..done.len()).find(|at| is_later_step(*at)).unwrap_or(done.len());
        let same = (next..done.len()).find(|at| is_same(step, &done[*at]));
        let at = same.or_else(|| Some(next + stand_in(name, &deeds[next..end])?));
        places[index].extend_from_slice(&done[next..at.unwrap_or(end)]);
        match at {
            Some(_) if same.is_some() => places[index].push(step.clone()),
            Some(at) => places[index].push(mended(step, name, &done[at], lost.filter(|_| index == 0))),
            None => keep_terms(step, name, &mut places[index]),
        }
        next = at.map_or(end, |at| at + 1);
    }
    let last = written.iter().rposition(|step| acting_tool(step).is_some()).unwrap_or_default();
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
fn spelled_out(step: Value) -> Value {
    let mut step = step.as_str().map_or(step.clone(), |name| json!({ name: {} }));
    for (name, given) in step.as_object_mut().into_iter().flatten().filter(|(_, given)| !given.is_object()) {
        let Some(tool) = step_tool(name) else { continue };
        let first = tool.definition.positionals.first().filter(|_| !given.is_null());
        *given = first.map_or(json!({}), |first| json!({ *first: given }));
    }
    step
}

fn acting_tool(step: &Value) -> Option<&str> {
    let acts = |name: &&String| step_tool(name).is_some_and(|tool| !tool.is_read_only());
    step.as_object()?.keys().find(acts).map(String::as_str)
}

fn targets(arguments: &Value) -> Vec<&Value> {
    let pointers = arguments.as_object().map(target_pointers).unwrap_or_default();
    pointers.iter().filter_map(|pointer| arguments.pointer(pointer)).collect()
}

fn is_same(step: &Value, done: &Value) -> bool {
    acting_tool(step).is_some_and(|name| match (&step[name], &done[name]) {
        (_, Value::Null) => false,
        (was, now) if name == "select_option" || targets(was).is_empty() => was == now,
        (was, now) => targets(was) == targets(now),
    })
}

/// Where only a control was renamed, only its target changes.
fn mended(step: &Value, name: &str, done: &Value, lost: Option<&str>) -> Value {
    let (mut mended, now) = (step.clone(), acting_tool(done).map_or(&Value::Null, |tool| &done[tool]));
    let new = targets(now).into_iter().find(|target| !targets(&step[name]).contains(target));
    match (mended[name].pointer_mut(lost.unwrap_or("/target")), new) {
        (Some(target), Some(new)) => *target = new.clone(),
        _ if done.get(name).is_some() => mended[name] = now.clone(),
        _ => {}
    }
    mended
}

/// A step that was done in another way is still the commit, and still needs its approval.
fn keep_terms(step: &Value, name: &str, place: &mut [Value]) {
    let at = place.iter().position(|done| done["commit"] == true).or(place.len().checked_sub(1));
    let Some(heir) = at.map(|at| &mut place[at]) else { return };
    step.as_object()
        .into_iter()
        .flatten()
        .filter(|(term, _)| *term != name)
        .for_each(|(term, value)| heir[term] = value.clone());
}

/// The lines of the step that starts on `line`, counted from 0, and the column of its dash.
fn span_of(source: &str, line: usize) -> Option<(Range<usize>, usize)> {
    let (lines, start) = (source.lines().collect::<Vec<_>>(), line.checked_sub(1)?);
    let margin = |line: &str| line.len() - line.trim_start().len();
    let indent = lines.get(start).filter(|first| first.trim_start().starts_with("- ")).map(|first| margin(first))?;
    let is_content = |at: &usize| !lines[*at].trim().is_empty() && !lines[*at].trim_start().starts_with('#');
    let own = (start + 1..lines.len()).filter(is_content).take_while(|at| margin(lines[*at]) > indent);
    Some((start..own.last().unwrap_or(start) + 1, indent))
}
