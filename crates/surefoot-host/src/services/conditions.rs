//! Evaluates `expect`, `guard` and `success` against a tab, keeping each value that was read.

use std::time::Duration;

use serde_json::Value;
use surefoot_browser::{Error, Traffic};
use surefoot_core::condition::{Condition, Evaluation, Reading};
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::evidence::feedback::is_error_text;
use surefoot_core::evidence::words::alphanumeric;
use surefoot_core::target::Target;
use surefoot_core::tool::values::Format;
use tokio::time::Instant;

use super::{page_errors, targets};
use crate::result::ToolResult;
use crate::state::tab::Tab;
use crate::state::task::Task;

const MAX_TEXT_CHARS: usize = 200_000;
const MAX_EVIDENCE_BYTES: usize = 1000;
const MAX_SHOWN_BYTES: usize = 200;
const MAX_SHOWN_READINGS: usize = 8;
/// Between tries, so that a condition which asks the site does not hammer it.
const PAUSE: Duration = Duration::from_millis(200);

/// What a condition came to.
pub struct CheckResult {
    pub holds: bool,
    /// Why it could not be decided. Such a condition does not hold.
    pub undecided: Option<String>,
    pub has_waited: bool,
    readings: Vec<(Reading, Value)>,
}

/// The action, task or run that a condition is about.
#[derive(Clone, Copy)]
pub struct Work<'a> {
    /// For `statusOf`.
    pub traffic: Option<&'a Traffic>,
    /// For `errors`.
    pub began: Instant,
}

impl<'a> Work<'a> {
    pub fn beginning_now() -> Self {
        Self { traffic: None, began: Instant::now() }
    }

    pub fn of(task: &Task, traffic: Option<&'a Traffic>) -> Self {
        Self { traffic, began: task.began }
    }
}

/// Tries again as the page changes, until the condition holds or `until` has come.
pub async fn check(condition: &Condition, tab: &Tab, work: Work<'_>, until: Instant) -> CheckResult {
    check_with_gone(condition, tab, work, &[], until).await
}

/// If the page as it is does not meet the condition, `shows` also finds the texts that are `gone` from it.
pub async fn check_with_gone(
    condition: &Condition,
    tab: &Tab,
    work: Work<'_>,
    gone: &[String],
    until: Instant,
) -> CheckResult {
    let mut has_waited = false;
    loop {
        let mut finding = evaluate(condition, tab, work, Vec::new()).await;
        if let Some(readings) = with_gone(&finding.readings, gone).filter(|_| !finding.holds) {
            finding =
                Some(evaluate(condition, tab, work, readings).await).filter(|again| again.holds).unwrap_or(finding);
        }
        finding.has_waited = has_waited;
        if finding.holds || Instant::now() >= until || tab.page.check().is_err() {
            return finding;
        }
        has_waited = true;
        let pause = if finding.has_asked_site() { PAUSE } else { PAUSE / 10 };
        _ = tokio::join!(tab.page.content.next_change(PAUSE), tokio::time::sleep(pause));
    }
}

async fn evaluate(
    condition: &Condition,
    tab: &Tab,
    work: Work<'_>,
    mut readings: Vec<(Reading, Value)>,
) -> CheckResult {
    let (holds, undecided) = loop {
        match condition.evaluate(&readings) {
            Evaluation::Holds(holds) => break (holds, None),
            Evaluation::Error(cause) => break (false, Some(tab.encoder().inline(&clip(&cause, 400)))),
            Evaluation::Needs(reading) => match read(&reading, tab, work).await {
                Ok(value) => readings.push((reading, value)),
                Err(error) => {
                    break (
                        false,
                        Some(format!(
                            "{} could not be read: {}",
                            tab.encoder().inline(&reading.to_string()),
                            error.message
                        )),
                    );
                }
            },
        }
    };
    CheckResult { holds, undecided, has_waited: false, readings }
}

pub async fn read(reading: &Reading, tab: &Tab, work: Work<'_>) -> Result<Value, ToolError> {
    let page = &tab.page;
    let element = async |name: &str| match targets::resolve(tab, name).await {
        Err(error) if matches!(error.code, Code::NotFound | Code::Stale) => Ok(None),
        found => found.map(Some),
    };
    let value = match reading {
        Reading::Url => Ok(page.status().url.into()),
        Reading::Title => Ok(page.status().title.into()),
        Reading::Shows(text) => page.content.shows(text).await.map(Value::from),
        // A route could fake the site's answer to a guard.
        Reading::Get(_) if page.overrides.has_routes() => {
            return Err(ToolError::refused(
                Code::NotAllowed,
                "get() cannot ask the site while requests are mocked. Call browser_unroute first.",
            ));
        }
        Reading::Get(path) => page.content.get(path).await.map(Value::from),
        Reading::StatusOf(pattern) => Ok(work.traffic.and_then(|traffic| traffic.status_of(pattern)).into()),
        Reading::Errors => Ok(page_errors::uncaught_since(tab, work.began).await.into()),
        Reading::Count(name) => match targets::parse(name)? {
            Target::Query(locator) => page.locators.count(&locator).await.map(Value::from),
            Target::Ref(found) => Ok(u8::from(page.elements.inspect(found).await.is_ok()).into()),
        },
        Reading::Text(name) | Reading::Value(name) | Reading::Attr(name, _) => match (element(name).await?, reading) {
            (None, _) => Ok(Value::Null),
            (Some(found), Reading::Attr(_, attribute)) => {
                page.elements.attribute(found, attribute).await.map(Value::from)
            }
            (Some(found), Reading::Value(_)) => page.elements.value(found).await,
            (Some(found), _) => page.content.read(Some(found), Format::Text, MAX_TEXT_CHARS).await.map(Value::from),
        },
    };
    match value {
        // A ref whose element has gone is absent, like anything else that is not there.
        Err(Error::Problem(_)) => Ok(Value::Null),
        Err(Error::Replaced) if matches!(reading, Reading::Text(_) | Reading::Value(_) | Reading::Attr(..)) => {
            Ok(Value::Null)
        }
        value => value.map_err(|error| tab.explain(&error)),
    }
}

/// The readings with `shows` made true for these texts, if that changes any.
pub fn with_gone(readings: &[(Reading, Value)], gone: &[String]) -> Option<Vec<(Reading, Value)>> {
    let fold = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut changed = readings.to_vec();
    for (reading, value) in &mut changed {
        if matches!(reading, Reading::Shows(text) if gone.iter().any(|shown| fold(shown).contains(&fold(text)))) {
            *value = true.into();
        }
    }
    (changed != readings).then_some(changed)
}

pub fn reading_lines(readings: &[(Reading, Value)], encoder: &Encoder) -> Vec<String> {
    let line = |(reading, value): &(Reading, Value)| {
        let name = encoder.inline(&clip(&reading.to_string(), MAX_SHOWN_BYTES));
        format!("{name} = {}", clip(&encoder.json(value), MAX_SHOWN_BYTES))
    };
    readings.iter().take(MAX_SHOWN_READINGS).map(line).collect()
}

impl CheckResult {
    /// Only the site can say that a write whose answer was lost took effect: a page may show a change before it is saved.
    pub fn has_asked_site(&self) -> bool {
        self.readings.iter().any(|(reading, _)| matches!(reading, Reading::Get(_)))
    }

    /// Whether it read a status, a marked field, or words that speak of an error or are among the site's `site_errors`.
    pub fn looks_for_refusal(&self, site_errors: &[String]) -> bool {
        let is_error_text = |text: &str| {
            let is_related = |said: &String| {
                alphanumeric(said).contains(&alphanumeric(text)) || alphanumeric(text).contains(&alphanumeric(said))
            };
            is_error_text(text) || (!alphanumeric(text).is_empty() && site_errors.iter().any(is_related))
        };
        self.readings.iter().any(|(reading, value)| match reading {
            Reading::StatusOf(_) => value.as_u64().is_some_and(|status| status >= 400),
            Reading::Shows(text) => *value == true && is_error_text(text),
            Reading::Text(_) => value.as_str().is_some_and(is_error_text),
            Reading::Attr(_, name) => name == "aria-invalid" && *value == "true",
            Reading::Count(target) => value.as_u64() > Some(0) && (is_error_text(target) || target.contains("alert")),
            Reading::Url | Reading::Title | Reading::Value(_) | Reading::Get(_) | Reading::Errors => false,
        })
    }

    /// Whether it read only the site and these texts, and so needs no later page.
    pub fn needs_only(&self, texts: &[String]) -> bool {
        self.readings.iter().all(|(reading, _)| match reading {
            Reading::Get(_) => true,
            Reading::Shows(words) => texts.iter().any(|text| text.contains(words)),
            _ => false,
        })
    }

    /// Puts every value in the receipt, and the first few in the reply.
    pub fn add_to(&self, encoder: &Encoder, result: &mut ToolResult) {
        for (index, (reading, value)) in self.readings.iter().enumerate() {
            let cut = |max_bytes| {
                value
                    .as_str()
                    .map_or_else(|| value.clone(), |text| clip(&encoder.redact(text), max_bytes).into_owned().into())
            };
            let name = encoder.redact(&reading.to_string()).into_owned();
            if index < MAX_SHOWN_READINGS {
                result.note(format!(
                    "{} = {}",
                    encoder.inline(&clip(&name, MAX_SHOWN_BYTES)),
                    encoder.json(&cut(MAX_SHOWN_BYTES))
                ));
            }
            result.add_evidence(name, cut(MAX_EVIDENCE_BYTES));
        }
    }

    /// The first few values that were read.
    pub fn lines(&self, encoder: &Encoder) -> Vec<String> {
        reading_lines(&self.readings, encoder)
    }

    /// `expect does not hold`, and why if it could not be decided.
    pub fn failure(&self, what: &str) -> String {
        match &self.undecided {
            Some(undecided) => format!("{what} could not be decided: {}.", undecided.trim_end_matches('.')),
            None => format!("{what} does not hold."),
        }
    }
}
