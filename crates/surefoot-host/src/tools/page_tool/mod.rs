//! page_tool: calls the tools that a page offers through WebMCP, or lists them.

mod list;
mod waiting_form;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use surefoot_browser::{PageTool, ToolAnswer};
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::sensitive::is_sensitive;
use surefoot_core::target::Ref;
use surefoot_core::tool::{Behavior, Definition, InputName, StepValue, Tool, ToolKind, paths};
use surefoot_core::{suggest, tool_schema};

use super::Handler;
use crate::action::broker;
use crate::action::call::Call;
use crate::action::context::ActionContext;
use crate::action::handlers::{ActionHandler, ReadHandler};
use crate::action::page_tools::{answers, offers};
use crate::action::submit::{Payload, Submit};
use crate::result::ToolResult;
use crate::result::explain::invalid;
use crate::state::tab::Tab;

pub use self::list::listed_for_client;

const MAX_CANDIDATES: usize = 10;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CallPageTool {
    /// The page's tool. Without it, the tools are listed with their schemas.
    pub name: Option<String>,
    /// The tool's input.
    pub input: Option<Map<String, Value>>,
    /// Lists only the tools that best match these words, or the one of this name.
    pub find: Option<String>,
}

impl Tool for CallPageTool {
    const DEFINITION: Definition = Definition {
        has_own_find: true,
        command: Some("page-tool"),
        positionals: &["name", "input"],
        examples: &["page-tool", r#"page-tool move_piece '{"from":"e2","to":"e4"}'"#],
        why_off: |settings| settings.no_webmcp.then_some("page tools are off (--no-webmcp). Use the page's controls."),
        help: "It calls the tools of the current tab, which `surefoot open URL` sets and `surefoot tools` lists.\n",
        secret_texts: &["input/*"],
        private_names: &["text", "value", "promptText", "headers"],
        step_value: StepValue::Output,
        step_inputs: Some((&["input/*"], InputName::Key)),
        ..Definition::new::<Self>(
            "page_tool",
            ToolKind::Input,
            "Call a tool that the page offers (WebMCP). No name: list them.",
        )
    };

    fn behavior(&self) -> Behavior {
        Behavior { always_submits: true, names_page_tool: true, ..Behavior::default() }
    }
}

impl Handler for CallPageTool {
    async fn run(&self, call: &Call<'_>) -> Result<ToolResult, ToolError> {
        if self.name.is_some() { broker::perform(call, self).await } else { broker::read(call, self).await }
    }
}

impl ReadHandler for CallPageTool {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        list::for_client(call, tab, self.find.as_deref()).await
    }
}

impl ActionHandler for CallPageTool {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        if self.find.is_some() {
            return Err(invalid("name calls a tool, and find searches for one. Pass only one of them."));
        }
        let tab = cx.tab;
        let name = self.name.as_deref().unwrap_or_default();
        let page = &tab.page;
        let input = Value::from(self.input.clone().unwrap_or_default());
        hide_passwords(&input, false, cx);
        page.check().map_err(|error| cx.explain(&error))?;
        page.tools.refresh().await;
        if same_name(tab, name).is_empty() {
            page.tools.refresh_all().await;
        }
        let tool = fresh_tool(cx, name)?;
        cx.describe(format!("page tool {}", tab.encoder().inline(&tool.full_name)));
        let mut action = cx.input_lock.prepare_tool(&tool, &cx.traffic).await.map_err(|error| cx.explain(&error))?;
        let mut input = input;
        let origin = async { action.true_origin().await.map_err(|error| cx.explain(&error)) };
        cx.fill_in_secrets(&mut input, origin).await?;
        let form = check_input(cx, &tool, &input).await?;

        let mut sorted = input.clone();
        sorted.sort_all_objects();
        let payload = Payload::PageTool { tool: Box::new(tool.clone()), input: sorted.clone(), form };
        let redacted = tab.encoder().redact_all(&sorted);
        page.network.set_entered(paths::texts_in(&redacted));
        let identity = tab.encoder().redact(&sorted.to_string()).into_owned();
        let mut submit = Submit::named(&tool.name, &[&tool.origin, "page tool", &tool.name, &identity]);
        // What a tool that only reads shows on the page is no refusal of it.
        submit.control.is_forms_button = tool.hints.read_only != Some(true);
        let permit = cx.begin_submit(submit.sending(payload)).await?;
        cx.needs_no_refs_after = true;
        // The browser calls by name, so the last look at the definition comes right before the call.
        page.tools.refresh().await;
        let latest = fresh_tool(cx, name)?;
        if !latest.is_defined_as(&tool) {
            return Err(changed(cx, &latest, "has changed its"));
        }
        let Some(invocation) = cx.send(async { action.call_tool(&latest, &input, &permit) }).await? else {
            cx.reset_has_sent(false);
            return Err(ToolError::refused(
                Code::Stale,
                "the tool's page has been replaced by another. Call it again if you mean the new one.",
            ));
        };
        let followed = answers::await_answer(cx, &invocation).await;
        cx.settle(action).await;
        answers::check_read_only(cx, &tool);
        followed?;
        match page.tool_calls.conclude(&invocation).await {
            Some(answer @ ToolAnswer::Unfit(_)) => {
                cx.reset_has_sent(false);
                answers::report(cx, &invocation, answer)
            }
            Some(answer) => answers::report(cx, &invocation, answer),
            None if page.status().dialog.is_some() => {
                cx.result.note("the tool waits for the dialog; its result comes when that is answered");
                Ok(())
            }
            None => waiting_form::report(cx, &invocation, &input).await,
        }
    }
}

/// The page's tool of that name, if it is still the one that this client was told of.
fn fresh_tool(cx: &ActionContext, name: &str) -> Result<PageTool, ToolError> {
    let page = &cx.tab.page;
    let encoder = cx.tab.encoder();
    let shown = encoder.quote(&clip(name, 200));
    let same_name = same_name(cx.tab, name);
    let tool = match meant(name, &same_name)[..] {
        [tool] => tool,
        [] => {
            let tools = page.tools.list();
            let hint = suggest::hint(name, tools.iter().map(|tool| tool.full_name.as_str()));
            let advice = if tools.is_empty() {
                "It offers none; act on its controls instead."
            } else {
                "page_tool without a name lists its tools."
            };
            return Err(ToolError::refused(Code::NotFound, format!("the page has no tool {shown}.{hint} {advice}")));
        }
        ref several => {
            let lines = several.iter().take(MAX_CANDIDATES).map(|tool| offers::brief(tool, true, &encoder));
            return Err(ToolError::refused(
                Code::Ambiguous,
                format!("several frames have a tool {shown}. Pass one of these names."),
            )
            .with_details(lines));
        }
    };
    let is_as_seen = cx.call.with_view(cx.tab, |view| {
        let seen = meant(name, &view.tools);
        (!seen.is_empty()).then(|| seen.iter().any(|old| old.is_defined_as(tool)))
    });
    match is_as_seen {
        Some(false) => Err(changed(cx, tool, "has changed its")),
        // An advert must not be handed the input that was meant for the page around it.
        None if tool.is_third_party && name != tool.full_name => Err(changed(cx, tool, "has only a third party's")),
        _ => Ok(tool.clone()),
    }
}

fn same_name(tab: &Tab, name: &str) -> Vec<PageTool> {
    tab.page.tools.named(name.split_once('@').map_or(name, |(bare, _)| bare))
}

/// A full name means one tool. A frame's tool also answers to its bare name, unless the top document has that.
fn meant<'a>(name: &str, tools: &'a [PageTool]) -> Vec<&'a PageTool> {
    match tools.iter().find(|tool| tool.full_name == name) {
        Some(tool) => vec![tool],
        None => tools.iter().filter(|tool| tool.name == name).collect(),
    }
}

fn changed(cx: &ActionContext, tool: &PageTool, how: &str) -> ToolError {
    let encoder = cx.tab.encoder();
    cx.call.with_view(cx.tab, |view| {
        view.tools.retain(|old| old.full_name != tool.full_name);
        view.tools.push(tool.clone());
    });
    let message =
        format!("the page {how} tool {}. Call it again only if you mean the one below.", encoder.quote(&tool.name));
    ToolError::refused(Code::Stale, message).with_details([offers::whole(tool, 2000, &encoder)])
}

/// Gives the tool's form, if it has one.
async fn check_input(cx: &mut ActionContext<'_>, tool: &PageTool, input: &Value) -> Result<Option<Ref>, ToolError> {
    let tab = cx.tab;
    let form_schema = tool.form.map(|_| tool_schema::for_form(&tool.schema));
    let form = match tool.form {
        Some(_) => tab.page.tool_calls.watch_form(tool, input).await.map_err(|error| cx.explain(&error))?,
        None => Default::default(),
    };
    tab.add_passwords(&form.passwords);
    let schema = form_schema.as_ref().unwrap_or(&tool.schema);
    let encoder = tab.encoder();
    if let Err(mismatch) = tool_schema::check_input(schema, input) {
        let problems = mismatch.errors.iter().map(|problem| format!("- {}", encoder.inline(&problem.message)));
        let schema = format!("- schema: {}", clip(&encoder.json(&mismatch.schema_part), 1500));
        return Err(ToolError::refused(Code::InvalidInput, "the input does not fit the tool's schema.")
            .with_details(problems.chain([schema])));
    }
    if let Some(name) = form.disabled_choices.first() {
        return Err(ToolError::refused(
            Code::Disabled,
            format!("that option of {} is disabled. Choose another.", encoder.quote(name)),
        ));
    }
    let unusable =
        if tool.has_lost_schema { Some("it is too large or deep".into()) } else { tool_schema::why_unusable(schema) };
    if let Some(why) = unusable {
        cx.result.note(format!("the input was not checked, since the schema is unusable: {}", encoder.inline(&why)));
    }
    Ok(form.form)
}

fn hide_passwords(value: &Value, is_secret: bool, cx: &ActionContext) {
    match value {
        // The name of a secret is none itself.
        Value::String(text) if is_secret && matches!(cx.call.secret(text), Ok(None)) => {
            cx.tab.add_passwords(std::slice::from_ref(text))
        }
        Value::Array(items) => {
            for item in items {
                hide_passwords(item, is_secret, cx);
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields.iter() {
                hide_passwords(field, is_secret || is_sensitive(name), cx);
            }
        }
        _ => {}
    }
}
