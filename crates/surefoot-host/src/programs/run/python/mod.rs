//! The driver of a program that is written in Python. Its process asks for one step at a time.

mod process;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use surefoot_core::condition::{Condition, Expression, Names, Variables};
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::program::{Template, step_tool};
use surefoot_core::receipt::{Outcome, Receipt};
use surefoot_core::tool::{Definition, ToolCall};

use self::process::Process;
use super::{Run, Step, StepOutput, evaluate, perform, with_step_label};
use crate::result::explain::invalid;
use crate::tools;

const MAX_TRACE_LINES: usize = 20;

#[derive(Deserialize)]
struct Message {
    /// In the program's own file.
    line: Option<u64>,
    request: Request,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    /// Read apart, so that a term of the wrong type is an error that the program can see.
    Step(Value),
    Value {
        expression: String,
        item: Value,
    },
    Returns {
        expressions: BTreeMap<String, String>,
    },
    Result(Value),
    /// Why the file cannot serve as a program.
    Unusable(String),
    Raised {
        summary: String,
        trace: String,
        is_last_step: bool,
    },
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StepRequest {
    tool: Option<String>,
    arguments: Map<String, Value>,
    id: Option<String>,
    commit: Option<bool>,
    confirm: Option<String>,
    expect: Option<String>,
    approve: Option<String>,
    item: Value,
}

/// Gives what the program's `main` returned. What it printed goes into the run's evidence.
pub async fn drive(run: &Arc<Run>) -> Result<Value, ToolError> {
    let (file, source) = run.loaded.python.as_ref().ok_or_else(|| invalid("the program names no Python file."))?;
    let name = run.encoder().inline(&file.file_name().unwrap_or_default().to_string_lossy());
    let start = json!({
        "id": format!("r{}", run.id), "file": file.to_string_lossy(), "source": source,
        "input": run.loaded.program.input_variable(&run.input),
    });
    let mut process = Process::spawn(&run.settings, run.cancel.clone())?;
    let result = serve_requests(run, &name, start, &mut process).await;
    let printed = run.redact(&process.end().await);
    if printed.is_empty() {
        return result;
    }
    run.evidence.lock().values.insert("printed".into(), printed.as_str().into());
    result.map_err(|error| match error.code {
        Code::PythonError => error.with_details(["It printed:".into()]).with_details(last_lines(run, &printed)),
        _ => error,
    })
}

async fn serve_requests(run: &Arc<Run>, name: &str, start: Value, process: &mut Process) -> Result<Value, ToolError> {
    process.begin(start).await.map_err(|error| with_step_label(name, error))?;
    let mut last_error = None;
    let mut has_returned = false;
    loop {
        let line = process.receive().await.map_err(|error| with_step_label(name, error))?;
        let Message { line, request } = serde_json::from_str(&line).map_err(|error| {
            let cause = run.encoder().inline(&clip(&error.to_string(), 200));
            ToolError::failed(
                Code::PythonError,
                format!("{name} sent surefoot a request that cannot be read ({cause})."),
            )
        })?;
        let label = line.map_or(name.to_owned(), |line| format!("{name} line {line}"));
        let done = match request {
            Request::Result(result) => {
                process.let_exit().await;
                return Ok(result);
            }
            Request::Unusable(cause) => {
                process.let_exit().await;
                let cause = run.encoder().inline(&clip(&cause, 1000));
                return Err(with_step_label(name, ToolError::failed(Code::PythonError, cause)));
            }
            Request::Raised { summary, trace, is_last_step } => {
                process.let_exit().await;
                let message = format!("{name} raised {}", run.encoder().inline(&summary));
                let raised = || ToolError::failed(Code::PythonError, message).with_details(last_lines(run, &trace));
                return Err(last_error.filter(|_| is_last_step).unwrap_or_else(raised));
            }
            Request::Returns { expressions } => {
                has_returned = true;
                returns(run, expressions).await.map_err(|error| with_step_label(&label, error))
            }
            // What `returns` read is not kept, so a run that was picked up could go another way after it.
            _ if has_returned => Err(with_step_label(&label, invalid("returns() must be the program's last call."))),
            Request::Value { expression, item } => {
                value(run, &expression, item).await.map_err(|error| with_step_label(&label, error))
            }
            Request::Step(asked) => match step(label.clone(), asked) {
                Ok(step) => perform::step(run, step).await,
                Err(error) => Err(with_step_label(&label, error)),
            },
        };
        // No `except` can take a run past an uncertain commit, a denial or the end of a dry run.
        if let Err(error) = &done
            && run.log.lock().aborted_by().is_some()
        {
            return Err(error.clone());
        }
        last_error = done.as_ref().err().cloned();
        process.send(&reply(done)).await.map_err(|error| with_step_label(name, error))?;
    }
}

fn step(label: String, asked: Value) -> Result<Step, ToolError> {
    let StepRequest { tool, arguments, id, commit, confirm, expect, approve, item } = serde_json::from_value(asked)
        .map_err(|_| invalid("commit takes True or False, and id, confirm, expect and approve take text."))?;
    if ["idempotencyKey", "resend", "task"].iter().any(|term| arguments.contains_key(*term)) {
        return Err(invalid("a step takes no idempotency_key, resend or task. Give the run a key instead."));
    }
    let tool = tool.as_deref().map(step_definition).transpose()?;
    if (commit == Some(true) || confirm.is_some()) && tool.is_some_and(Definition::is_read_only) {
        return Err(invalid("this step sends nothing, so it cannot commit. Leave commit and confirm out."));
    }

    let condition =
        |source: Option<String>| source.map(|source| Condition::in_program(&source, &Names::any())).transpose();
    let confirm = condition(confirm).map_err(unparsed)?;
    if confirm.as_ref().is_some_and(|confirm| commit == Some(false) || !confirm.asks_site()) {
        return Err(invalid("confirm goes with a commit, and has to ask the site with get(path)."));
    }
    Ok(Step {
        request: tool.map(|tool| ToolCall::new(tool, arguments)).transpose()?,
        confirm,
        expect: condition(expect).map_err(unparsed)?,
        locals: locals(item),
        label,
        id,
        commit,
        approve,
        ..Step::default()
    })
}

async fn value(run: &Arc<Run>, source: &str, item: Value) -> Result<StepOutput, ToolError> {
    let expression = Expression::parse(source, &Names::any()).map_err(unparsed)?;
    Ok(StepOutput { value: evaluate::evaluate(run, &expression, &locals(item)).await?, receipt: None })
}

async fn returns(run: &Arc<Run>, sources: BTreeMap<String, String>) -> Result<StepOutput, ToolError> {
    let field =
        |(name, source): (String, String)| Ok((name, Template::Whole(Expression::parse(&source, &Names::any())?)));
    let fields = sources.into_iter().map(field).collect::<Result<_, surefoot_core::condition::ConditionError>>();
    Ok(StepOutput {
        value: evaluate::fill_result(run, &Template::Map(fields.map_err(unparsed)?)).await?,
        receipt: None,
    })
}

fn locals(item: Value) -> Variables {
    Variables::from_iter([("item".into(), item)])
}

fn unparsed(error: impl std::fmt::Display) -> ToolError {
    let cause = surefoot_core::encode::Encoder::default().inline(&clip(&error.to_string(), 500));
    ToolError::refused(Code::InvalidCondition, cause)
}

fn reply(done: Result<StepOutput, ToolError>) -> Value {
    match done {
        Ok(StepOutput { value, receipt }) => {
            let receipt = receipt.unwrap_or_else(|| Receipt::new("run", Outcome::Delivered, "nothing was sent now"));
            json!({ "text": receipt.headline(), "receipt": receipt, "value": value })
        }
        Err(error) => {
            let receipt = Receipt::of_error("run", &error);
            json!({ "text": ([vec![receipt.headline()], error.details].concat().join("\n")), "receipt": receipt, "value": null })
        }
    }
}

fn last_lines(run: &Arc<Run>, text: &str) -> Vec<String> {
    let block = run.encoder().block(&run.redact(text));
    let lines: Vec<&str> = block.lines().collect();
    lines[lines.len().saturating_sub(MAX_TRACE_LINES)..].iter().map(|line| clip(line, 300).into_owned()).collect()
}

/// `name` is a step's or its tool's.
fn step_definition(name: &str) -> Result<&'static Definition, ToolError> {
    let found = step_tool(tools::definitions(), name.trim_start_matches("browser_"));
    found.ok_or_else(|| {
        invalid(format!("{} cannot be a step of a program.", Encoder::default().inline(&clip(name, 100))))
    })
}
