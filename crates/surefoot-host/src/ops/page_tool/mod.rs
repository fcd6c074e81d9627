//! page_tool: calls the tools that a page offers through WebMCP.

pub mod listed;
mod offer;
mod outcome;

use serde_json::Value;
use surefoot_browser::{Error, Invocation, PageTool, ToolAnswer};
use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::input;
use surefoot_core::sensitive::is_sensitive;
use surefoot_core::target::Ref;
use surefoot_core::{suggest, tool_schema};
use tokio::time::Instant;

pub use self::offer::{announce, list};
use crate::broker::{Act, Submit};
use crate::person::asking::Stake;
use crate::secrets::give;
use crate::show;
use crate::tabs::Tab;

const MAX_CANDIDATES: usize = 10;

pub async fn call(act: &mut Act<'_>, asked: &input::PageTool) -> Result<(), Fault> {
    if asked.find.is_some() {
        return Err(super::invalid("name calls a tool, and find searches for one. Pass only one of them."));
    }
    let (tab, name) = (act.tab(), asked.name.as_deref().unwrap_or_default());
    let (page, input) = (&tab.page, Value::from(asked.input.clone().unwrap_or_default()));
    hide_passwords(&input, false, act);
    page.check().map_err(|error| act.fault(&error))?;
    page.tools.refresh().await;
    if namesakes(tab, name).is_empty() {
        page.tools.refresh_all().await;
    }
    let tool = fresh_tool(act, name)?;
    act.describe(format!("page tool {}", tab.encoder().inline(&tool.full_name)));
    let mut action = act.hands.prepare_tool(&tool, &act.traffic).await.map_err(|error| act.fault(&error))?;
    let mut input = input;
    let origin = async { action.true_origin().await.map_err(|error| act.fault(&error)) };
    give::fill_in(act, &mut input, origin).await?;
    let form = check_input(act, &tool, &input).await?;

    let mut sorted = input.clone();
    sorted.sort_all_objects();
    act.stake = Stake::Tool { tool: Box::new(tool.clone()), input: sorted.clone(), form };
    let redacted = tab.encoder().redact_all(&sorted);
    page.network.set_entered(texts_in(&redacted));
    let identity = tab.encoder().redact(&sorted.to_string()).into_owned();
    let mut submit = Submit::named(&tool.name, &[&tool.origin, "page tool", &tool.name, &identity]);
    // What a tool that only reads shows on the page is no refusal of it.
    submit.control.is_forms_button = tool.hints.read_only != Some(true);
    act.commit(submit).await?;
    // The browser calls by name, so the last look at the definition comes right before the call.
    page.tools.refresh().await;
    let latest = fresh_tool(act, name)?;
    if !latest.is_defined_as(&tool) {
        return Err(changed(act, &latest, "has changed its"));
    }
    let Some(invocation) = act.send(async { action.call_tool(&latest, &input) }).await? else {
        act.unsend(false);
        return Err(Fault::refused(
            Code::Stale,
            "the tool's page has been replaced by another. Call it again if you mean the new one.",
        ));
    };
    let followed = follow(act, &invocation).await;
    act.settle(action).await;
    outcome::check_read_only(act, &tool);
    followed?;
    match page.tool_calls.conclude(&invocation).await {
        Some(answer @ ToolAnswer::Unfit(_)) => {
            act.unsend(false);
            outcome::report(act, &invocation, answer)
        }
        Some(answer) => outcome::report(act, &invocation, answer),
        None if page.status().dialog.is_some() => {
            act.draft.note("the tool waits for the dialog; its result comes when that is answered");
            Ok(())
        }
        None => outcome::report_waiting_form(act, &invocation, &input).await,
    }
}

/// Waits for the tool's answer, and cancels it if the time runs out or the call is called off.
async fn follow(act: &Act<'_>, invocation: &Invocation) -> Result<(), Fault> {
    let (page, limits) = (&act.tab().page, act.call.limits());
    let deadline = (Instant::now() + limits.navigation).min(limits.deadline);
    let (code, what) = match act.call.unless_called_off(page.tool_calls.follow(invocation, deadline)).await {
        Ok(Ok(()) | Err(Error::Dialog | Error::Closed)) => return Ok(()),
        Ok(Err(Error::Unresponsive)) => {
            (Code::Timeout, "gave no answer in time (--timeout-navigation), and was told to stop")
        }
        Ok(Err(_)) => (Code::Crashed, "died with its tab"),
        Err(fault) => (fault.code, "was told to stop"),
    };
    page.tool_calls.cancel(invocation);
    Err(Fault::uncertain(
        code,
        format!("the tool {what}. It may have done part of its work: check the page before repeating it."),
    ))
}

/// After a dialog's answer: lets the tool that raised it finish.
pub async fn resume(act: &Act<'_>) -> Result<(), Fault> {
    for invocation in act.tab().page.tool_calls.waiting().iter().filter(|held| !held.waits_for_submit()) {
        follow(act, invocation).await?;
    }
    Ok(())
}

/// After any action: reports those of the calls that were `held` before it which it brought to an end.
pub async fn report_held(act: &mut Act<'_>, held: Vec<Invocation>) -> Result<(), Fault> {
    let mut result = Ok(());
    for invocation in held {
        let Some(answer) = act.tab().page.tool_calls.conclude(&invocation).await else { continue };
        outcome::check_read_only(act, &invocation.tool);
        result = result.and(outcome::report_late(act, &invocation, answer));
    }
    result
}

/// The page's tool of that name, if it is still the one that this client was told of.
fn fresh_tool(act: &Act, name: &str) -> Result<PageTool, Fault> {
    let (page, encoder) = (&act.tab().page, act.tab().encoder());
    let shown = encoder.quote(&clip(name, 200));
    let namesakes = namesakes(act.tab(), name);
    let tool = match meant(name, &namesakes)[..] {
        [tool] => tool,
        [] => {
            let tools = page.tools.list();
            let hint = suggest::hint(name, tools.iter().map(|tool| tool.full_name.as_str()));
            let advice = if tools.is_empty() {
                "It offers none; act on its controls instead."
            } else {
                "page_tool without a name lists its tools."
            };
            return Err(Fault::refused(Code::NotFound, format!("the page has no tool {shown}.{hint} {advice}")));
        }
        ref several => {
            let lines = several.iter().take(MAX_CANDIDATES).map(|tool| offer::brief(tool, true, &encoder));
            return Err(Fault::refused(
                Code::Ambiguous,
                format!("several frames have a tool {shown}. Pass one of these names."),
            )
            .with_details(lines));
        }
    };
    let is_as_seen = show::with_view(act.call, act.tab(), |view| {
        let seen = meant(name, &view.tools);
        (!seen.is_empty()).then(|| seen.iter().any(|old| old.is_defined_as(tool)))
    });
    match is_as_seen {
        Some(false) => Err(changed(act, tool, "has changed its")),
        // An advert must not be handed the input that was meant for the page around it.
        None if tool.is_third_party && name != tool.full_name => Err(changed(act, tool, "has only a third party's")),
        _ => Ok(tool.clone()),
    }
}

fn namesakes(tab: &Tab, name: &str) -> Vec<PageTool> {
    tab.page.tools.named(name.split_once('@').map_or(name, |(bare, _)| bare))
}

/// A full name means one tool. A frame's tool also answers to its bare name, unless the top document has that.
fn meant<'a>(name: &str, tools: &'a [PageTool]) -> Vec<&'a PageTool> {
    match tools.iter().find(|tool| tool.full_name == name) {
        Some(tool) => vec![tool],
        None => tools.iter().filter(|tool| tool.name == name).collect(),
    }
}

fn changed(act: &Act, tool: &PageTool, how: &str) -> Fault {
    let encoder = act.tab().encoder();
    show::with_view(act.call, act.tab(), |view| {
        view.tools.retain(|old| old.full_name != tool.full_name);
        view.tools.push(tool.clone());
    });
    let message =
        format!("the page {how} tool {}. Call it again only if you mean this one.", encoder.quote(&tool.name));
    Fault::refused(Code::Stale, message).with_details([offer::whole(tool, 2000, &encoder)])
}

/// Gives the tool's form, if it has one.
async fn check_input(act: &mut Act<'_>, tool: &PageTool, input: &Value) -> Result<Option<Ref>, Fault> {
    let tab = act.tab();
    let form_schema = tool.form.map(|_| tool_schema::for_form(&tool.schema));
    let form = match tool.form {
        Some(_) => tab.page.tool_calls.watch_form(tool, input).await.map_err(|error| act.fault(&error))?,
        None => Default::default(),
    };
    tab.hide(&form.passwords);
    let (schema, encoder) = (form_schema.as_ref().unwrap_or(&tool.schema), tab.encoder());
    if let Err(mismatch) = tool_schema::check_input(schema, input) {
        let problems = mismatch.problems.iter().map(|problem| format!("- {}", encoder.inline(problem)));
        let schema = format!("- schema: {}", clip(&encoder.json(&mismatch.schema_part), 1500));
        return Err(Fault::refused(Code::InvalidInput, "the input does not fit the tool's schema.")
            .with_details(problems.chain([schema])));
    }
    if let Some(name) = form.disabled_choices.first() {
        return Err(Fault::refused(
            Code::Disabled,
            format!("that option of {} is disabled. Choose another.", encoder.quote(name)),
        ));
    }
    let unusable = if tool.has_lost_schema {
        Some("it is too large or deep".into())
    } else {
        tool_schema::why_unchecked(schema, input)
    };
    unusable.inspect(|why| {
        act.draft.note(format!("the input was not checked, since the schema is unusable: {}", encoder.inline(why)))
    });
    Ok(form.form)
}

fn texts_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(fields) => fields.values().flat_map(texts_in).collect(),
        _ => Vec::new(),
    }
}

fn hide_passwords(value: &Value, is_secret: bool, act: &Act) {
    match value {
        // The name of a secret is none itself.
        Value::String(text) if is_secret && matches!(give::named(act.call, text), Ok(None)) => {
            act.tab().hide(std::slice::from_ref(text))
        }
        Value::Array(items) => items.iter().for_each(|item| hide_passwords(item, is_secret, act)),
        Value::Object(fields) => {
            fields.iter().for_each(|(name, field)| hide_passwords(field, is_secret || is_sensitive(name), act))
        }
        _ => {}
    }
}
