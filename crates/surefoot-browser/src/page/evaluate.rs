//! Runs an agent's script under V8's side-effect check, so that it can read the page and not act on it.

use serde_json::{Value, json};
use surefoot_core::target::Ref;

use super::Page;
use super::script::Evaluated;
use crate::{Error, Result};

const WRAPPER: &str = include_str!("../../page/evaluate.js");
const RUN_MS: u64 = 5000;

impl Page {
    /// The result as JSON, cut at `max_chars`. `None` is `undefined`.
    pub async fn evaluate(&self, source: &str, target: Option<Ref>, max_chars: usize) -> Result<Option<String>> {
        // V8 takes this one for a side effect, and it is the first thing that anyone writes.
        let source = source.trim().trim_end_matches(';').replace("document.getElementById(", "surefootById(");
        let wrapper = WRAPPER.trim_end().trim_end_matches(';');
        let function =
            format!("function () {{ return ({wrapper})(this, {max_chars}, (surefootById) => ({source}\n)) }}");
        let mut params = json!({ "throwOnSideEffect": true, "awaitPromise": true, "silent": true });
        let run = async {
            let Some(target) = target else {
                params["expression"] = format!("({function}).call(document)").into();
                params["timeout"] = RUN_MS.into();
                return self.session.call::<Evaluated>("Runtime.evaluate", params).await;
            };
            let world = self.world_of(target.document).await?;
            let node = world.describe(&world.object("element", json!([target.element])).await?).await?;
            params["objectId"] = world.resolve(node.backend_node_id, false).await?.into();
            params["functionDeclaration"] = function.into();
            let mut call = std::pin::pin!(world.session.call("Runtime.callFunctionOn", params));
            let result = tokio::time::timeout(std::time::Duration::from_millis(RUN_MS), &mut call).await;
            if result.is_err() {
                world.session.send("Runtime.terminateExecution", json!({}));
            }
            world.release();
            match result {
                Ok(result) => result,
                Err(_) => call.await,
            }
        };
        self.check()?;
        let began = tokio::time::Instant::now();
        let evaluated = self.promptly(run).await.map_err(|error| match error {
            // Chromium's words for a script that it stopped vary, down to "Internal error".
            Error::Protocol { .. } if began.elapsed().as_millis() >= RUN_MS.into() => {
                Error::Threw("it ran for over 5 s and was stopped".into())
            }
            error => error,
        })?;
        match (evaluated.exception_details, evaluated.result.value) {
            (Some(details), _) => match details.exception.message().unwrap_or(details.text) {
                message if message.contains("Possible side-effect") => Err(Error::SideEffect),
                message => Err(Error::Threw(message)),
            },
            (None, Some(Value::String(text))) => Ok(Some(text)),
            (None, _) => Ok(None),
        }
    }
}
