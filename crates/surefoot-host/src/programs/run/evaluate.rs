//! A run's conditions and expressions, on its page or, after a crash, without it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use surefoot_core::condition::{Computed, Condition, Expression, Reading, Variables};
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::program::Template;
use tokio::time::Instant;

use super::{Run, Step, perform};
use crate::services::conditions::{self, Work};
use crate::state::tab::Tab;

/// Between tries, so that a condition which asks the site does not hammer it.
const PAUSE: Duration = Duration::from_millis(200);

/// What an expression can read.
#[derive(Clone, Copy)]
pub enum PageAccess<'a> {
    Page(&'a Tab),
    /// The page is gone, so its values are null. The site can be asked through this tab.
    SiteOnly(Option<&'a Tab>),
}

pub struct Evaluated {
    /// The error says why it could not be decided.
    pub value: Result<Value, String>,
    /// The cause is a reading that failed, and not what was read.
    pub is_unread: bool,
    /// It asked for something of a page that is gone.
    pub has_missed_page: bool,
    readings: Vec<(Reading, Value)>,
    /// It stopped at this `get`, for want of a tab.
    wanted_path: Option<String>,
}

pub async fn find(expression: &Expression, variables: &Variables, access: PageAccess<'_>, work: Work<'_>) -> Evaluated {
    let mut found = Evaluated {
        value: Ok(Value::Null),
        is_unread: false,
        has_missed_page: false,
        readings: Vec::new(),
        wanted_path: None,
    };
    found.value = loop {
        let reading = match expression.compute(variables, &found.readings) {
            Computed::Value(value) => break Ok(value),
            Computed::Error(cause) => break Err(cause),
            Computed::Needs(reading) => reading,
        };
        let read = match (access, &reading) {
            (PageAccess::Page(tab), _) | (PageAccess::SiteOnly(Some(tab)), Reading::Get(_)) => {
                conditions::read(&reading, tab, work).await
            }
            (PageAccess::SiteOnly(None), Reading::Get(path)) => {
                found.wanted_path = Some(path.clone());
                Err(no_page())
            }
            (PageAccess::SiteOnly(_), _) => {
                found.has_missed_page = true;
                Ok(Value::Null)
            }
        };
        match read {
            Ok(value) => found.readings.push((reading, value)),
            Err(error) => {
                found.is_unread = true;
                break Err(format!("{reading} could not be read: {}", error.message));
            }
        }
    };
    found
}

pub fn no_page() -> ToolError {
    ToolError::refused(Code::NoTab, "the run has no page yet. Start the program with a navigate step.")
}

impl Evaluated {
    pub fn holds(&self) -> bool {
        self.value == Ok(true.into())
    }

    pub fn has_asked_site(&self) -> bool {
        self.readings.iter().any(|(reading, _)| matches!(reading, Reading::Get(_)))
    }

    /// Each value that was read.
    pub fn readings(&self, encoder: &Encoder) -> Vec<String> {
        conditions::reading_lines(&self.readings, encoder)
    }

    /// The readings as items of a list.
    pub fn lines(&self, encoder: &Encoder) -> Vec<String> {
        self.readings(encoder).iter().map(|line| format!("- {line}")).collect()
    }

    pub fn require(&self, code: Code, what: &str, encoder: &Encoder) -> Result<(), ToolError> {
        let message = match &self.value {
            Ok(Value::Bool(true)) => return Ok(()),
            Ok(_) => format!("{what} does not hold."),
            Err(why) => {
                format!("{what} could not be decided: {}.", encoder.inline(&clip(why.trim_end_matches('.'), 500)))
            }
        };
        Err(ToolError::refused(code, message).with_details(self.lines(encoder)))
    }
}

/// For a step's `if` or arguments. A run that is picked up is told what it read the first time.
pub async fn evaluate(run: &Run, expression: &Expression, locals: &Variables) -> Result<Value, ToolError> {
    let variables = run.variables(locals);
    match expression.compute(&variables, &[]) {
        Computed::Value(value) => return Ok(value),
        Computed::Error(cause) => return Err(undecided(run, expression, &cause)),
        Computed::Needs(_) => {}
    }
    let asked = run.digest(expression.source());
    if let Some(value) = run.replay(&asked)? {
        return Ok(value);
    }
    let found = find_in_run(run, expression, &variables, &run.loaded.program.first_origin()).await;
    let value = match found.value {
        _ if found.has_missed_page => Err(lost_page(run)),
        value => value.map_err(|cause| undecided(run, expression, &cause)),
    };
    run.log.lock().push(asked, value.as_ref());
    value
}

pub async fn fill(run: &Run, template: &Template, locals: &Variables) -> Result<Value, ToolError> {
    let mut values = Vec::new();
    for placeholder in template.placeholders() {
        values.push(evaluate(run, placeholder, locals).await?);
    }
    filled(template, values)
}

/// As [`fill`], but what a lost page held is null.
pub(super) async fn fill_result(run: &Run, template: &Template) -> Result<Value, ToolError> {
    let variables = run.variables(&Variables::new());
    let mut values = Vec::new();
    for placeholder in template.placeholders() {
        let found = find_in_run(run, placeholder, &variables, &run.loaded.program.first_origin()).await;
        values.push(match found.value {
            Err(_) if found.has_missed_page => Value::Null,
            value => value.map_err(|cause| undecided(run, placeholder, &cause))?,
        });
    }
    filled(template, values)
}

pub(super) async fn check_expectation(run: &Run, step: &Step) -> Result<(), ToolError> {
    let Some(expect) = &step.expect else { return Ok(()) };
    let found = await_holding(run, expect, &run.variables(&step.locals), &run.loaded.program.first_origin()).await;
    if found.has_missed_page {
        return Err(lost_page(run));
    }
    let failed = |error| ToolError { outcome: surefoot_core::receipt::Outcome::Failed, ..error };
    found.require(Code::ExpectFailed, "expect", &run.encoder()).map_err(failed)
}

/// Tries again until the condition holds, for as long as a control would be waited for.
pub(super) async fn await_holding(run: &Run, condition: &Condition, variables: &Variables, origin: &str) -> Evaluated {
    let expression = condition.expression();
    let until = Instant::now() + run.caller().limits().action;
    loop {
        let found = find_in_run(run, &expression, variables, origin).await;
        let found = with_gone_texts(run, &expression, variables, found);
        let may_change = found.has_asked_site() || !(found.has_missed_page || found.readings.is_empty());
        if found.holds() || !(may_change || found.is_unread) || !run.tabs.next_change(until, &run.cancel).await {
            return found;
        }
        if found.has_asked_site() {
            tokio::time::sleep(PAUSE).await;
        }
    }
}

/// A confirmation counts though it has gone again, as one does that shows just before the page moves on.
fn with_gone_texts(run: &Run, expression: &Expression, variables: &Variables, found: Evaluated) -> Evaluated {
    let readings = conditions::with_gone(&found.readings, &run.commits.lock().gone_texts);
    match readings.filter(|_| !found.holds()) {
        Some(readings) if matches!(expression.compute(variables, &readings), Computed::Value(Value::Bool(true))) => {
            Evaluated { value: Ok(true.into()), readings, ..found }
        }
        _ => found,
    }
}

pub(super) fn lost_page(run: &Run) -> ToolError {
    if let Some(dialog) = run.tabs.current().and_then(|tab| tab.page.status().dialog) {
        let kind = dialog.kind.name();
        return ToolError::refused(Code::DialogOpen, format!("a dialog is open ({kind}). Add a handle_dialog step."));
    }
    if run.commits.lock().progress.commits.is_empty() {
        return no_page();
    }
    let message = "the commit was sent, but the later steps were not done: they need the page that the commit left, which is gone.";
    run.log.lock().abort(ToolError::failed(Code::RestNotDone, message))
}

fn undecided(run: &Run, expression: &Expression, cause: &str) -> ToolError {
    let message = format!("{}: {}.", clip(expression.source().trim(), 200), clip(cause.trim_end_matches('.'), 500));
    ToolError::failed(Code::InvalidCondition, run.encoder().inline(&message))
}

/// Without a page, paths lead to `origin`.
async fn find_in_run(run: &Run, expression: &Expression, variables: &Variables, origin: &str) -> Evaluated {
    let is_usable = |tab: &Arc<Tab>| {
        let status = tab.page.status();
        status.load_error.is_none() && !status.has_crashed && !status.is_loading
    };
    if let Some(tab) = run.tabs.page().filter(is_usable) {
        let traffic = run.task.traffic.lock().clone();
        return find(expression, variables, PageAccess::Page(&tab), Work::of(&run.task, traffic.as_deref())).await;
    }
    let found = find(expression, variables, PageAccess::SiteOnly(None), run.work()).await;
    let Some(path) = &found.wanted_path else { return found };
    match perform::tab_on_origin(run, origin, path).await {
        Ok(tab) => find(expression, variables, PageAccess::SiteOnly(Some(&tab)), run.work()).await,
        Err(error) => Evaluated { value: Err(error.message), ..found },
    }
}

fn filled(template: &Template, values: Vec<Value>) -> Result<Value, ToolError> {
    let unfit = |why: String| ToolError::refused(Code::InvalidInput, format!("{}.", Encoder::default().inline(&why)));
    template.fill(&mut values.into_iter()).map_err(unfit)
}
