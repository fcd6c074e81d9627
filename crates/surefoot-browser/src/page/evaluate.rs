//! An agent's own scripts. By default one runs under V8's side-effect check, so that it can read the page and not act.
//!
//! That check also stops harmless calls. A script that it stops is run again with `reads.js`, which answers those.

use std::collections::BTreeSet;
use std::time::Duration;

use surefoot_core::target::Ref;
use tokio::time::{Instant, timeout_at};

use super::scripts::Scripts;
use crate::cdp::Session;
use crate::cdp::runtime::{CallFunctionOn, Evaluate, Evaluated, ReleaseObjectGroup, RemoteObject, TerminateExecution};
use crate::{Error, Result, script, wording};

const RUN_TIMEOUT_MS: u64 = 5000;
const RUN_TIMEOUT: Duration = Duration::from_millis(RUN_TIMEOUT_MS);
const OBJECT_GROUP: &str = "surefoot-read";
/// How many calls of a script are searched for the one that was stopped, twice over.
const MAX_STEPS: u32 = 1 << 14;
const MAX_WORDS: usize = 500;

/// One script that only reads, in one document.
struct Reading<'a> {
    session: &'a Session,
    /// A function that runs the script on `this`.
    function: &'a str,
    deadline: Instant,
}

/// A function that runs a script which may act, on `this`.
pub fn acting_function(source: &str, max_chars: usize) -> String {
    let wrapper = as_expression(script::ACTING_WRAPPER);
    let source = as_expression(source);
    format!("function () {{ return ({wrapper})(this, {max_chars}, async () => ({source}\n)) }}")
}

fn reading_function(source: &str, max_chars: usize) -> String {
    let wrapper = as_expression(script::READING_WRAPPER);
    format!("function () {{ return ({wrapper})(this, {max_chars}, () => ({source}\n)) }}")
}

fn as_expression(source: &str) -> &str {
    source.trim().trim_end_matches(';')
}

pub async fn without_side_effects(
    scripts: &Scripts,
    source: &str,
    target: Option<Ref>,
    max_chars: usize,
) -> Result<Option<String>> {
    let source = as_expression(source);
    let function = reading_function(source, max_chars);
    scripts.liveness.check()?;
    let deadline = Instant::now() + RUN_TIMEOUT;
    match scripts.liveness.race(read(scripts, source, &function, target, deadline)).await {
        // Chromium's words for a script that it stopped vary, down to "Internal error".
        Err(Error::Protocol(_)) if Instant::now() >= deadline => Err(ran_too_long()),
        read => read,
    }
}

async fn read(
    scripts: &Scripts,
    source: &str,
    function: &str,
    target: Option<Ref>,
    deadline: Instant,
) -> Result<Option<String>> {
    let top = &scripts.frames.session;
    if target.is_none() {
        match value_of(top.call(checked(format!("({function}).call(document)"))).await?) {
            Err(Error::SideEffect(_)) => {}
            value => return value.map(RemoteObject::into_string),
        }
    }
    // The browser makes a function of its text outside the check, so a script must not be able to close that function
    // and go on. No text closes both these brackets and the function's own.
    value_of(top.call(checked(format!("void (() => [{source}\n])"))).await?)?;

    let world = scripts.world_of_ref_or_top(target).await?;
    let reading = Reading { session: &world.session, function, deadline };
    let subject = match target {
        Some(target) => world.element_in_page(target.element).await?,
        None => {
            let document = Evaluate { object_group: Some(OBJECT_GROUP), ..Evaluate::new("document") };
            object_of(value_of(top.call(document).await?)?)?
        }
    };
    let first_try = match target {
        Some(_) => reading.finish(world.session.call(checked_on(&subject, function))).await,
        None => Err(Error::SideEffect(None)),
    };
    let value = match first_try {
        Err(Error::SideEffect(_)) => reading.with_answers(&subject, source).await,
        value => value,
    };
    world.release_objects();
    world.session.send(ReleaseObjectGroup { object_group: OBJECT_GROUP });
    value.map(RemoteObject::into_string)
}

impl Reading<'_> {
    /// Runs the script again and again, until it has the answers to all its harmless calls.
    async fn with_answers(&self, subject: &str, source: &str) -> Result<RemoteObject> {
        let words: BTreeSet<&str> = source.split(|c: char| !c.is_ascii_alphanumeric()).collect();
        let words = serde_json::to_string(&Vec::from_iter(words.into_iter().take(MAX_WORDS))).unwrap_or_default();
        let set_up = format!("function () {{ return ({})(this, {words}) }}", as_expression(script::READS));
        let reads = value_of(self.session.call(unchecked_on(subject, set_up)).await?).and_then(object_of);
        let reads = reads.map_err(|_| Error::SideEffect(None))?;
        while Instant::now() < self.deadline {
            match self.round(&reads, 0).await {
                Ok(RemoteObject { object_id: Some(round), .. }) => {
                    self.session.send(unchecked_on(&round, "function () { this.answer() }"));
                }
                Err(Error::SideEffect(_)) => return Err(Error::SideEffect(self.stopped_call(&reads).await)),
                value => return value,
            }
        }
        Err(ran_too_long())
    }

    /// The three commands leave together, so the built-ins are put back even if this call is dropped.
    async fn round(&self, reads: &str, last_step: u32) -> Result<RemoteObject> {
        let restore = || self.session.send(unchecked_on(reads, "function () { this.restore() }"));
        self.session.send(unchecked_on(reads, format!("function () {{ this.install({last_step}) }}")));
        let run = format!("function () {{ return this.run({}) }}", self.function);
        let reply = self.session.call(checked_on(reads, run));
        restore();
        let value = self.finish(reply).await;
        // The order to end the script may have hit that command instead.
        if Instant::now() >= self.deadline {
            restore();
        }
        value
    }

    /// Searches for the last step that the script reaches, which has a name if it is the start of a call.
    async fn stopped_call(&self, reads: &str) -> Option<String> {
        let (mut reached, mut unreached, mut name) = (0, MAX_STEPS, None);
        while reached + 1 < unreached {
            // Most scripts are stopped at one of their first calls.
            let step = (reached * 2 + 1).min(reached.midpoint(unreached));
            match self.round(reads, step).await {
                Ok(stopped_at) => (reached, name) = (step, stopped_at.into_string()),
                Err(Error::SideEffect(_)) => unreached = step,
                Err(_) => return None,
            }
        }
        name.filter(|name| !name.is_empty() && unreached < MAX_STEPS)
    }

    /// A call of a function has no timeout of its own, so the script is ended from outside.
    async fn finish(&self, reply: impl Future<Output = Result<Evaluated>>) -> Result<RemoteObject> {
        let mut reply = std::pin::pin!(reply);
        if let Ok(evaluated) = timeout_at(self.deadline, &mut reply).await {
            return value_of(evaluated?);
        }
        self.session.send(TerminateExecution {});
        value_of(reply.await?)
    }
}

fn checked(expression: String) -> Evaluate {
    Evaluate { throw_on_side_effect: true, silent: true, timeout: Some(RUN_TIMEOUT_MS), ..Evaluate::new(expression) }
}

fn checked_on(object: &str, function: impl Into<String>) -> CallFunctionOn {
    CallFunctionOn { throw_on_side_effect: true, ..unchecked_on(object, function) }
}

fn unchecked_on(object: &str, function: impl Into<String>) -> CallFunctionOn {
    CallFunctionOn {
        silent: true,
        object_group: Some(OBJECT_GROUP),
        ..CallFunctionOn::new(object.to_owned(), function)
    }
}

fn value_of(evaluated: Evaluated) -> Result<RemoteObject> {
    match evaluated.exception_details {
        Some(thrown) if thrown.is_side_effect() => Err(Error::SideEffect(None)),
        Some(thrown) => Err(Error::Threw(thrown.message())),
        None => Ok(evaluated.result),
    }
}

fn object_of(value: RemoteObject) -> Result<String> {
    value.object_id.ok_or(Error::Replaced)
}

fn ran_too_long() -> Error {
    Error::Threw(wording::SCRIPT_RAN_TOO_LONG.into())
}
