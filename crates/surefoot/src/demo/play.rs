//! Makes the demo's calls and checks, and keeps their transcript: as text while it runs, and as data at the end.

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde_json::Value;
use surefoot_core::receipt::{Outcome, Receipt};

use super::client::Client;

/// A reply with more lines is shown by its two ends. `--json` has all of it.
const SHOWN_HEAD: usize = 18;
const SHOWN_TAIL: usize = 4;

/// What `--json` prints.
#[derive(Serialize)]
pub struct Transcript {
    pub ok: bool,
    pub summary: String,
    steps: Vec<Step>,
}

#[derive(Serialize)]
struct Step {
    scene: &'static str,
    tool: &'static str,
    arguments: Value,
    text: String,
    receipt: Receipt,
    checks: Vec<Check>,
}

#[derive(Serialize)]
struct Check {
    name: String,
    ok: bool,
    expected: Value,
    found: Value,
}

/// Checks and look-ups are about the latest call.
pub struct Play<'a> {
    client: &'a Client,
    show: &'a dyn Fn(&str),
    scene: &'static str,
    steps: Vec<Step>,
}

impl<'a> Play<'a> {
    pub fn new(client: &'a Client, show: &'a dyn Fn(&str)) -> Self {
        Self { client, show, scene: "", steps: Vec::new() }
    }

    pub fn scene(&mut self, title: &'static str, story: &str) {
        self.scene = title;
        (self.show)(&format!("\n\n{title}\n{}\n{story}", "=".repeat(title.len())));
    }

    pub fn tell(&self, story: &str) {
        (self.show)(&format!("\n{story}"));
    }

    /// Fails unless the call has that outcome.
    pub async fn call(&mut self, tool: &'static str, arguments: Value, outcome: Outcome) -> Result<()> {
        (self.show)(&format!("\n> {tool} {arguments}"));
        let (text, receipt) = self.client.call(tool, arguments.as_object().cloned().unwrap_or_default()).await?;
        (self.show)(&excerpt(&text));
        let found = receipt.outcome;
        let verdict = receipt.headline();
        self.steps.push(Step { scene: self.scene, tool, arguments, text, receipt, checks: Vec::new() });
        // The reply's first word says it already, so it is kept and not shown.
        let is_right = self.record("the outcome", found.as_str().into(), outcome.as_str().into());
        ensure!(is_right, "{tool} should be {outcome}, and was {verdict}");
        Ok(())
    }

    pub fn check(&mut self, name: &str, found: impl Into<Value>, expected: impl Into<Value>) -> Result<()> {
        let found = found.into();
        let expected = expected.into();
        if !self.record(name, found.clone(), expected.clone()) {
            bail!("{name} should be {expected}, and was {found}");
        }
        (self.show)(&format!("  ok  {name}: {found}"));
        Ok(())
    }

    fn record(&mut self, name: &str, found: Value, expected: Value) -> bool {
        let ok = found == expected;
        if let Some(step) = self.steps.last_mut() {
            step.checks.push(Check { name: name.into(), ok, expected, found });
        }
        ok
    }

    pub fn receipt(&self) -> Result<&Receipt> {
        Ok(&self.steps.last().context("no call was made")?.receipt)
    }

    /// Finds a ref as an agent does: beside the first control that has `words`.
    pub fn ref_of(&self, words: &str) -> Result<String> {
        let text = self.steps.last().map_or("", |step| &step.text);
        let reference = |line: &str| Some(line.split_once("[ref=")?.1.split_once(']')?.0.to_owned());
        let found =
            text.lines().flat_map(|line| line.split(" | ")).filter(|part| part.contains(words)).find_map(reference);
        found.with_context(|| format!("the reply has no ref for {words}"))
    }

    pub fn end(self, played: Result<()>) -> Transcript {
        let calls = self.steps.len();
        let checks = self.steps.iter().map(|step| step.checks.len()).sum::<usize>();
        let summary = match &played {
            Ok(()) => format!("All {checks} checks of {calls} calls held."),
            Err(error) => format!("The demo failed: {error:#}"),
        };
        Transcript { ok: played.is_ok(), summary, steps: self.steps }
    }
}

fn excerpt(text: &str) -> String {
    let mut lines: Vec<String> = text.lines().map(|line| format!("  | {line}")).collect();
    if let left_out @ 2.. = lines.len().saturating_sub(SHOWN_HEAD + SHOWN_TAIL) {
        lines.splice(SHOWN_HEAD..SHOWN_HEAD + left_out, [format!("  : ({left_out} lines not shown here)")]);
    }
    lines.join("\n")
}
