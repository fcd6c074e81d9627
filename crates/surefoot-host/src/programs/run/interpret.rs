//! The driver of a program that is written as steps.

use std::sync::Arc;

use serde_json::Value;
use surefoot_core::condition::Variables;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::program::{self, Template};
use surefoot_core::secret::in_marker;
use surefoot_core::tool::{StepRole, ToolCall, paths};

use super::{Run, Step, conditional, evaluate, perform, success, with_step_label};

const MAX_ITEMS: usize = 1000;

pub async fn steps(run: &Arc<Run>, steps: &[program::Step]) -> Result<(), ToolError> {
    if run.log.lock().results().is_empty() {
        check_secrets(run, steps)?;
    }
    for (index, step) in steps.iter().enumerate() {
        let label = label_of(index, step);
        let answers_dialog = |next: &&program::Step| {
            next.tool.is_some_and(|tool| tool.step_role == StepRole::AnswersDialog) && next.commit != Some(false)
        };
        let template = Step {
            commit: step.commit,
            confirm: step.confirm.clone(),
            expect: step.expect.clone(),
            id: step.id.clone(),
            before_dialog: steps.get(index + 1).filter(answers_dialog).map(|next| next.confirm.clone()),
            next_target: steps
                .get(index + 1)
                .filter(|_| step.commit == Some(false))
                .and_then(|next| target_of(run, next)),
            index: Some(index),
            label,
            ..Step::default()
        };
        let value = match &step.for_each {
            None => match once(run, step, template).await {
                // The work is there, so a wait that was only for it does not fail the run.
                Err(error)
                    if error.code == Code::Timeout
                        && is_last_wait(&steps[index..])
                        && success::is_proven(run).await =>
                {
                    run.evidence.lock().step = None;
                    Value::Null
                }
                done => done?,
            },
            Some(list) => each(run, step, template, list).await?,
        };
        if let Some(id) = &step.id {
            run.log.lock().values.insert(id.clone(), value);
        }
    }
    Ok(())
}

/// Whether the first of these steps waits, and none of them acts.
fn is_last_wait(rest: &[program::Step]) -> bool {
    let tools = || rest.iter().filter_map(|step| step.tool);
    rest.first().and_then(|step| step.tool?.step_name()) == Some("wait_for") && tools().all(|tool| tool.is_read_only())
}

/// The first target of a step that every run does, if no page has to be read for it.
fn target_of(run: &Run, step: &program::Step) -> Option<String> {
    let tool = step.tool.filter(|tool| !tool.is_read_only() && step.only_if.is_none() && step.if_shown.is_none())?;
    let arguments = step.arguments.fill_from(&run.variables(&Variables::new()))?;
    paths::texts(tool.targets, arguments.as_object()?).first().map(|target| (*target).to_owned())
}

fn label_of(index: usize, step: &program::Step) -> String {
    format!("step {} (line {})", index + 1, step.line)
}

/// A secret that turned out to be missing after a commit would leave the work half done.
fn check_secrets(run: &Arc<Run>, steps: &[program::Step]) -> Result<(), ToolError> {
    let is_set = |name: &&str| run.runner.services.secrets.is_set(&run.settings, name);
    for (index, step) in steps
        .iter()
        .enumerate()
        .filter(|(_, step)| step.only_if.is_none() && step.if_shown.is_none() && step.for_each.is_none())
    {
        if let Some(name) = step.arguments.fixed_texts().into_iter().filter_map(in_marker).find(|name| !is_set(name)) {
            let message = format!("there is no secret {name}. A person sets it with `surefoot secret set {name}`.");
            return Err(with_step_label(&label_of(index, step), ToolError::refused(Code::NotFound, message)));
        }
    }
    Ok(())
}

async fn each(run: &Arc<Run>, written: &program::Step, step: Step, list: &Template) -> Result<Value, ToolError> {
    let items = match evaluate::fill(run, list, &Variables::new())
        .await
        .map_err(|error| with_step_label(&step.label, error))?
    {
        Value::Array(items) if items.len() <= MAX_ITEMS => items,
        Value::Null => Vec::new(),
        _ => {
            let message = format!("for_each takes a list of at most {MAX_ITEMS} items.");
            return Err(with_step_label(&step.label, ToolError::failed(Code::InvalidInput, message)));
        }
    };
    let mut values = Vec::new();
    for (index, item) in items.into_iter().enumerate() {
        let locals = Variables::from_iter([("item".into(), item), ("index".into(), index.into())]);
        let label = format!("{}, item {}", step.label, index + 1);
        values.push(once(run, written, Step { label, locals, ..step.clone() }).await?);
    }
    Ok(values.into())
}

/// A step that is skipped gives null.
async fn once(run: &Arc<Run>, written: &program::Step, step: Step) -> Result<Value, ToolError> {
    let label = step.label.clone();
    let labelled = |error| with_step_label(&label, error);
    let Some(step) = fill(run, written, step).await.map_err(labelled)? else { return Ok(Value::Null) };
    let Some(shown) = &written.if_shown else { return Ok(perform::step(run, step).await?.value) };
    let shown = evaluate::fill(run, shown, &step.locals).await.map_err(labelled)?;
    conditional::offer(run, shown.as_str().unwrap_or_default().to_owned(), step).await.map(|()| Value::Null)
}

async fn fill(run: &Arc<Run>, written: &program::Step, mut step: Step) -> Result<Option<Step>, ToolError> {
    if let Some(condition) = &written.only_if {
        match evaluate::evaluate(run, &condition.expression(), &step.locals).await? {
            Value::Bool(true) => {}
            Value::Bool(false) => return Ok(None),
            _ => {
                return Err(ToolError::failed(
                    Code::InvalidCondition,
                    "the step's if is neither true nor false. For an input that may be left out, add == true or != null.",
                ));
            }
        }
    }
    if let (Some(tool), Value::Object(arguments)) =
        (written.tool, evaluate::fill(run, &written.arguments, &step.locals).await?)
    {
        step.request = Some(ToolCall::new(tool, arguments)?);
    }
    if let Some(question) = &written.approve {
        step.approve = evaluate::fill(run, question, &step.locals).await?.as_str().map(str::to_owned);
    }
    Ok(Some(step))
}
