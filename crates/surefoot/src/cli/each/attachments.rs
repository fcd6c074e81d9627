//! The files that a row's run will give to a page, as far as its input alone decides them.

use serde_json::{Map, Value};
use surefoot_core::condition::{Evaluation, Variables};
use surefoot_core::program::{Body, Program, Step, Template};

/// The argument in which a tool takes files.
const PATHS: &str = "paths";

pub fn paths(program: &Program, input: &Map<String, Value>) -> Vec<String> {
    let Body::Steps { steps, .. } = &program.body else { return Vec::new() };
    // A step that saves a file may make the very one that a later step uploads.
    let steps = steps.iter().take_while(|step| argument(step, "filename").is_none());
    let mut paths = Vec::new();
    for (step, wanted) in steps.filter_map(|step| Some((step, argument(step, PATHS)?))) {
        let Ok(input) = program.accept(input.clone()) else { break };
        let variables = Variables::from_iter([("input".into(), program.input_variable(&input))]);
        for variables in rounds(step, variables) {
            let holds = |condition: &_| matches!(condition, Evaluation::Holds(true));
            if step.only_if.as_ref().is_none_or(|condition| holds(&condition.with(variables.clone()).evaluate(&[]))) {
                paths.extend(list(wanted, &variables).iter().filter_map(|path| Some(path.as_str()?.to_owned())));
            }
        }
    }
    paths
}

fn argument<'a>(step: &'a Step, name: &str) -> Option<&'a Template> {
    let Template::Map(arguments) = &step.arguments else { return None };
    arguments.iter().find(|(own, _)| own == name).map(|(_, value)| value)
}

/// The variables of each time that the step is taken.
fn rounds(step: &Step, variables: Variables) -> Vec<Variables> {
    let Some(items) = &step.for_each else { return vec![variables] };
    let round = |(index, item): (usize, Value)| {
        variables.clone().into_iter().chain([("item".into(), item), ("index".into(), index.into())]).collect()
    };
    list(items, &variables).into_iter().enumerate().map(round).collect()
}

/// It is empty if the list depends on a page or on an earlier step.
fn list(template: &Template, variables: &Variables) -> Vec<Value> {
    match template.fill_from(variables) {
        Some(Value::Array(items)) => items,
        _ => Vec::new(),
    }
}
