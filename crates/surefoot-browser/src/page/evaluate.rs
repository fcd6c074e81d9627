//! An agent's own scripts. By default one runs under V8's side-effect check, so that it can read the page and not act.

use std::time::Duration;

use surefoot_core::target::Ref;
use tokio::time::{Instant, timeout};

use super::scripts::Scripts;
use crate::cdp::runtime::{CallFunctionOn, Evaluate, Evaluated, TerminateExecution};
use crate::{Error, Result, script, wording};

const RUN_TIMEOUT_MS: u64 = 5000;
const RUN_TIMEOUT: Duration = Duration::from_millis(RUN_TIMEOUT_MS);

/// A function that runs a script which may act, on `this`.
pub fn acting_function(source: &str, max_chars: usize) -> String {
    let wrapper = as_expression(script::ACTING_WRAPPER);
    let source = as_expression(source);
    format!("function () {{ return ({wrapper})(this, {max_chars}, async () => ({source}\n)) }}")
}

fn reading_function(source: &str, max_chars: usize) -> String {
    let wrapper = as_expression(script::READING_WRAPPER);
    // V8 takes this call for a side effect, and it is the first thing that anyone writes.
    let source = as_expression(source).replace("document.getElementById(", "surefootById(");
    format!("function () {{ return ({wrapper})(this, {max_chars}, (surefootById) => ({source}\n)) }}")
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
    let function = reading_function(source, max_chars);
    scripts.liveness.check()?;
    let began = Instant::now();
    let evaluated = match target {
        Some(target) => scripts.liveness.race(on_element(scripts, target, function)).await,
        None => scripts.liveness.race(scripts.frames.session.call(on_document(&function))).await,
    };
    match evaluated {
        // Chromium's words for a script that it stopped vary, down to "Internal error".
        Err(Error::Protocol(_)) if began.elapsed() >= RUN_TIMEOUT => {
            Err(Error::Threw(wording::SCRIPT_RAN_TOO_LONG.into()))
        }
        Err(error) => Err(error),
        Ok(Evaluated { exception_details: Some(thrown), .. }) if thrown.is_side_effect() => Err(Error::SideEffect),
        Ok(Evaluated { exception_details: Some(thrown), .. }) => Err(Error::Threw(thrown.message())),
        Ok(Evaluated { result, .. }) => Ok(result.into_string()),
    }
}

fn on_document(function: &str) -> Evaluate {
    Evaluate {
        throw_on_side_effect: true,
        await_promise: true,
        silent: true,
        timeout: Some(RUN_TIMEOUT_MS),
        ..Evaluate::new(format!("({function}).call(document)"))
    }
}

/// This command has no timeout of its own, so the script is ended from outside.
async fn on_element(scripts: &Scripts, target: Ref, function: String) -> Result<Evaluated> {
    let world = scripts.world_of(target.document).await?;
    let call = CallFunctionOn::new(world.element_in_page(target.element).await?, function);
    let call = CallFunctionOn { throw_on_side_effect: true, await_promise: true, silent: true, ..call };
    let mut reply = std::pin::pin!(world.session.call(call));
    let in_time = timeout(RUN_TIMEOUT, &mut reply).await;
    if in_time.is_err() {
        world.session.send(TerminateExecution {});
    }
    world.release_objects();
    match in_time {
        Ok(evaluated) => evaluated,
        Err(_) => reply.await,
    }
}
