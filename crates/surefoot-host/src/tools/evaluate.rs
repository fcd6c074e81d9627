//! browser_evaluate: a read by default. With `--evaluate full` nothing tells what a script will do, so each is a submit.

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_browser::Error;
use surefoot_core::credentials;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::evidence::control::Submitter;
use surefoot_core::receipt::Outcome;
use surefoot_core::settings::{self, Settings};
use surefoot_core::tool::values::{Area, Item};
use surefoot_core::tool::{Definition, StepValue, Tool, ToolKind};
use tokio::time::Instant;

use super::Handler;
use super::common::output_file;
use crate::action::broker;
use crate::action::call::Call;
use crate::action::context::ActionContext;
use crate::action::handlers::{ActionHandler, ReadHandler};
use crate::action::submit::{Payload, Submit};
use crate::result::ToolResult;
use crate::result::explain::{self, invalid};
use crate::services::{cookie_values, targets};
use crate::state::tab::Tab;

const MAX_SOURCE_BYTES: usize = 100_000;
const SYNTAX_ADVICE: &str =
    "The browser also stops await, {...object} and for…in. Object.assign({}, object) and Object.entries(object) work.";
/// Of each item that is searched for credentials.
const MAX_STORED_CHARS: usize = 1 << 20;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Evaluate {
    /// A function, which is given the target, or an expression. A side effect is refused, unless --evaluate is full.
    pub function: String,
    /// The element to pass to the function.
    pub target: Option<String>,
    /// Save to this file in the project, in place of the reply.
    pub filename: Option<String>,
}

impl Tool for Evaluate {
    const DEFINITION: Definition = Definition {
        command: Some("evaluate"),
        positionals: &["function", "target"],
        examples: &["evaluate 'document.links.length'", "evaluate 'el => el.dataset.id' e12"],
        rare_arguments: &["filename"],
        targets: &["target"],
        step_value: StepValue::Read,
        ..Definition::new::<Self>("browser_evaluate", ToolKind::Script, "Run read-only JavaScript.")
    };
}

impl Handler for Evaluate {
    async fn run(&self, call: &Call<'_>) -> Result<ToolResult, ToolError> {
        if Self::DEFINITION.runs_script(call.settings) {
            broker::perform(call, self).await
        } else {
            broker::read(call, self).await
        }
    }
}

impl ReadHandler for Evaluate {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        check(call.settings, self)?;
        let options = &call.request.options;
        if options.expect.is_some() || options.idempotency_key.is_some() || options.resend.is_some() {
            return Err(invalid(
                "leave out expect, idempotencyKey and resend: a script can only read, unless surefoot is started with --evaluate full.",
            ));
        }
        let file = output_file::destination(call, self.filename.as_deref())?;
        let max_chars = if file.is_some() { output_file::FILE_BYTES } else { call.budget * 2 };
        let target = targets::resolve_optional(tab, self.target.as_deref()).await?;
        let mut encoder = cookie_values::encoder(tab).await.map_err(|error| tab.explain(&error))?;
        if self.function.contains("Storage") {
            hide_stored_credentials(tab, &mut encoder).await;
        }
        let returned = tab.page.content.evaluate(&self.function, target, max_chars).await.map_err(|error| {
            match explain::browser_error(&error, &encoder) {
                threw if threw.code == Code::ScriptError => ToolError { outcome: Outcome::Failed, ..threw },
                stopped if stopped.code == Code::SideEffect && has_uncheckable_syntax(&self.function) => {
                    stopped.with_details([SYNTAX_ADVICE.to_owned()])
                }
                error => error,
            }
        })?;

        let mut result = ToolResult::read(call.tool(), "evaluate");
        present(call, returned.as_deref(), file.as_deref(), &encoder, &mut result)?;
        Ok(result)
    }
}

impl ActionHandler for Evaluate {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let call = cx.call;
        let tab = cx.tab;
        check(call.settings, self)?;
        let file = output_file::destination(call, self.filename.as_deref())?;
        let target = targets::resolve_optional(tab, self.target.as_deref()).await?;
        let before = cookie_values::encoder(tab).await.map_err(|error| cx.explain(&error))?;
        let mut action = cx.input_lock.prepare_page(target, &cx.traffic).await.map_err(|error| cx.explain(&error))?;
        cx.describe(format!("evaluate {}", before.quote(&clip(&before.redact(self.function.trim()), 80))));
        let origin = url::Url::parse(&tab.page.status().url).map(|url| url.origin().ascii_serialization());

        let origin = origin.unwrap_or_default();
        let identity = vec![origin.as_str(), "script", &self.function, &action.control.identity];
        let submit = Submit { control: Submitter::default(), ..Submit::named("", &identity) };
        let permit = cx.begin_submit(submit.sending(Payload::Script(self.function.clone()))).await?;

        let limits = call.limits();
        let max_chars = if file.is_some() { output_file::FILE_BYTES } else { call.budget * 2 };
        let deadline = (Instant::now() + limits.navigation).min(limits.deadline);
        let ran = async {
            match action.run_script(&self.function, target, max_chars, deadline, &permit).await {
                // What it did before it threw is still to be waited for.
                Err(threw @ Error::Threw(_)) => Ok(Err(threw)),
                ran => ran.map(Ok),
            }
        };
        let returned = cx.send(ran).await?;
        cx.settle(action).await;
        // The script may have been given a cookie, or have lost one.
        let after = cookie_values::encoder_if_possible(tab).await;
        match returned {
            Some(Ok(json)) => {
                let json = json.map(|json| before.redact(&json).into_owned());
                present(call, json.as_deref(), file.as_deref(), &after, &mut cx.result)
            }
            Some(Err(Error::Threw(message))) => {
                Err(explain::browser_error(&Error::Threw(before.redact(&message).into_owned()), &after))
            }
            _ => {
                cx.result.note("the script gave no result: it left the page, or waits for a dialog");
                Ok(())
            }
        }
    }
}

fn has_uncheckable_syntax(source: &str) -> bool {
    source.contains("await") || source.contains("...") || (source.contains("for") && source.contains(" in "))
}

/// Like the hiding of cookies, this only prevents accidents.
async fn hide_stored_credentials(tab: &Tab, encoder: &mut Encoder) {
    for area in [Area::Local, Area::Session] {
        let items = tab.page.content.storage_items(Item { area, key: None, value: None }, MAX_STORED_CHARS).await;
        for credential in items.iter().flatten().flat_map(|(name, text)| credentials::in_stored_item(name, text)) {
            encoder.add_password(&credential);
        }
    }
}

fn check(settings: &Settings, evaluate: &Evaluate) -> Result<(), ToolError> {
    if settings.evaluate == settings::Evaluate::Off {
        return Err(ToolError::refused(Code::NotAllowed, "scripts are off (--evaluate off). Use browser_read."));
    }
    if evaluate.function.len() > MAX_SOURCE_BYTES {
        return Err(invalid("function must be at most 100,000 bytes long."));
    }
    Ok(())
}

/// `returned` is JSON, which may have been cut, or `None` for `undefined`.
fn present(
    call: &Call,
    returned: Option<&str>,
    file: Option<&std::path::Path>,
    encoder: &Encoder,
    result: &mut ToolResult,
) -> Result<(), ToolError> {
    let json = returned.map_or("undefined".into(), |json| encoder.redact(json));
    let value = surefoot_browser::decode_json::<serde_json::Value>(&json).ok();
    if let Some(path) = file {
        if value.is_none() && returned.is_some() {
            result.note("the result was cut at 2,000,000 characters");
        }
        let text = value.map_or_else(|| json.into_owned(), |value| format!("{value:#}"));
        return output_file::write(call.settings, path, "Evaluation result", text.as_bytes(), result);
    }
    let room = result.room(call.budget);
    let line = value.as_ref().map_or_else(|| encoder.block(&json), |value| format!("> {}", encoder.json(value)));
    result.print(clip(&line, room));
    if line.len() > room {
        result.note("the result was cut; return less, or use browser_read");
    } else {
        result.receipt.evidence.value = Some(value.unwrap_or_default());
    }
    Ok(())
}
