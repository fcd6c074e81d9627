//! One step of a run.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::{Value, json};
use surefoot_browser::TabEvent;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::evidence::verdict::Effect;
use surefoot_core::evidence::write::main_writes;
use surefoot_core::program::proof::EmptyCommit;
use surefoot_core::program::{Body, holds_text};
use surefoot_core::receipt::{Download, Outcome, Receipt};
use surefoot_core::sites::origin_of;
use surefoot_core::tool::{Behavior, StepRole, StepValue, SubmitOptions, TabRequirement, ToolCall, paths};
use tokio::time::Instant;

use super::conditional::{self, Skipped};
use super::gate::{self, StepGate};
use super::run_tabs::{self, RunTabs};
use super::runner::Runner;
use super::waiting::Wait;
use super::{Run, Step, StepOutput, ask, drift, evaluate, repair, testing, with_step_label};
use crate::action::call::Call;
use crate::action::{show, tab_choice};
use crate::reply::Reply;
use crate::result::{BUDGET_BYTES, ToolResult};
use crate::state::caller::run_stopped;
use crate::state::gate::SubmitGate;
use crate::state::tab::{Tab, TabContext};
use crate::tools;
use crate::tools::navigate::Navigate;

/// For a step that gives a value, which no model has to read.
const VALUE_BYTES: usize = 1 << 20;
const MAX_DETAILS: usize = 12;

const DOWNLOAD_RECHECK: Duration = Duration::from_millis(20);
/// A control that is gone for longer than this was put away, and is not being drawn anew.
const REDRAWING_TIME: Duration = Duration::from_secs(1);

/// After an error the driver may go on, unless the run has been aborted: then every step gives that error.
pub async fn step(run: &Arc<Run>, mut step: Step) -> Result<StepOutput, ToolError> {
    let asked = step
        .request
        .as_ref()
        .map(|request| format!("{} {}", request.definition.name, Value::from(request.arguments.clone())));
    let asked = run.digest(&asked.unwrap_or_default());
    let output = match run.replay(&asked).map_err(|error| with_step_label(&step.label, error))? {
        Some(value) => StepOutput { value, receipt: None },
        None => {
            repair::adjust(run, &mut step);
            perform_and_log(run, &step, asked).await?
        }
    };
    set_value(run, &step, &output.value);
    Ok(output)
}

fn set_value(run: &Run, step: &Step, value: &Value) {
    if let Some(id) = &step.id {
        run.log.lock().values.insert(id.clone(), value.clone());
    }
}

async fn perform_and_log(run: &Arc<Run>, step: &Step, asked: String) -> Result<StepOutput, ToolError> {
    if let Some(request) = &step.request {
        Box::pin(conditional::catch_up(run, request)).await?;
        Box::pin(reopen(run, request)).await?;
    }
    let mut gate = StepGate::new(run, step.clone(), &asked);
    let output = match Box::pin(perform_now(run, step, &mut gate)).await {
        // Stopping cuts a wait short, which is not the site's fault.
        Err(error) if run.cancel.is_cancelled() && is_harmless_timeout(&error, &gate) => Err(run_stopped()),
        Err(error) => Err(drift::notice(run, step, &asked, error).await),
        output => output,
    };
    let output = Box::pin(testing::with_page_errors(run, output)).await;
    let output = output.map_err(|error| with_step_label(&step.label, error));
    {
        let mut log = run.log.lock();
        log.push(asked, output.as_ref().map(|output| &output.value));
        log.current_label = None;
    }
    if gate.is_admitted() {
        // If this is lost, the journal keeps the commit as uncertain.
        _ = gate::store_progress(run, None).await;
    }
    if let Err(error) = &output {
        run.evidence.lock().step = Some(step.label.clone());
        if run.has_uncertain_commit()
            || matches!(error.code, Code::DryRun | Code::Denied | Code::Cancelled | Code::RestNotDone)
        {
            run.log.lock().abort_with(error.clone());
        }
    }
    output
}

fn is_harmless_timeout(error: &ToolError, gate: &StepGate) -> bool {
    error.code == Code::Timeout && error.outcome != Outcome::Uncertain && !gate.is_admitted()
}

/// For a step that is safe to repeat, and that no replay knows of.
pub(super) async fn unlogged(run: &Arc<Run>, step: &Step) -> Result<(), ToolError> {
    perform_now(run, step, &mut StepGate::new(run, step.clone(), "")).await.map(drop)
}

/// A click that was to open a menu closes it if the site remembers it as open. So it is made once more.
async fn reopen(run: &Arc<Run>, next: &ToolCall) -> Result<(), ToolError> {
    let Some((click, target)) = run.closed_by.lock().take().zip(next.targets().first().copied()) else { return Ok(()) };
    let until = Instant::now() + REDRAWING_TIME;
    while !conditional::is_shown(run, target).await {
        if !run.tabs.next_change(until, &run.cancel).await {
            let is_closed = !Wait::begin(run).is_page_unfinished().await;
            let click = Step { next_target: None, ..click };
            return if is_closed {
                unlogged(run, &click).await.map_err(|error| with_step_label(&click.label, error))
            } else {
                Ok(())
            };
        }
    }
    Ok(())
}

async fn perform_now(run: &Arc<Run>, step: &Step, gate: &mut StepGate) -> Result<StepOutput, ToolError> {
    let request = step.request.as_ref().map(|request| complete(&run.tabs, request)).transpose()?;
    gate.rules.is_approved = Box::pin(ask::before_step(run, step, request.as_ref())).await?;
    let Some(request) = request else {
        return evaluate::check_expectation(run, step).await.map(|()| StepOutput::default());
    };
    find_tab(run, &request).await?;
    // The broker checks `expect` where it can, since it can accept an expected error page. A read, or a step with an
    // `id`, is checked here.
    let is_checked_by_broker = !request.definition.is_read_only() && step.id.is_none();
    gate.rules.expect =
        step.expect.as_ref().filter(|_| is_checked_by_broker).map(|expect| expect.with(run.variables(&step.locals)));
    run.log.lock().current_label = Some(step.label.clone());
    gate.before_call(&request).await?;

    let is_click = request.definition.step_name() == Some("click");
    let shown_before = match step.next_target.as_ref().filter(|_| is_click) {
        Some(target) if conditional::is_shown(run, target).await => run.tabs.current().map(|tab| tab.page.status().url),
        _ => None,
    };
    let result = call_when_ready(run, &request, gate).await?;
    if !step.is_conditional && !request.targets().is_empty() {
        run.skipped.lock().note_step_done();
    }
    if shown_before.is_some()
        && shown_before == run.tabs.current().map(|tab| tab.page.status().url)
        && result.effect == Effect::NoWrite
    {
        let is_still_there = conditional::is_shown(run, request.targets().first().unwrap_or(&"")).await;
        *run.closed_by.lock() = is_still_there.then(|| step.clone());
    }
    if request.behavior.opens_page {
        run.tabs.set_on_page(true);
    }

    conclude(run, step, &result).await?;
    let mut reply = Reply::of(result);
    await_download(run, &mut reply.receipt).await?;
    let value = value_of(&request, &reply)?;
    if !is_checked_by_broker {
        set_value(run, step, &value);
        evaluate::check_expectation(run, step).await?;
    }
    Ok(StepOutput { value, receipt: Some(reply.receipt) })
}

/// Gives a path its origin, and a tab's index its tab.
fn complete(tabs: &RunTabs, given: &ToolCall) -> Result<ToolCall, ToolError> {
    let mut request = ToolCall { options: SubmitOptions::default(), ..given.clone() };
    request.scope.task = None;
    if let Some((name, address)) = given.definition.address.zip(given.address()) {
        request.arguments.insert(name.into(), tabs.whole_address(address).into());
    }
    if let Some(index) = given.behavior.tab_index {
        request.scope.tab = Some(tabs.name_at(index)?);
    }
    if let Some(name) = request.scope.tab.as_ref().filter(|name| !tabs.own().iter().any(|tab| tab.name() == **name)) {
        return Err(ToolError::refused(
            Code::NoTab,
            format!("this run has no tab {}.", Encoder::default().quote(name)),
        ));
    }
    Ok(request)
}

/// Nobody reads the result, so it shows no page.
async fn call(run: &Run, request: &ToolCall, gate: Option<&StepGate>) -> ToolResult {
    let caller = run.caller();
    *caller.pending_acks.lock() = std::mem::take(&mut run.pending_acks.lock());
    let gives_value = matches!(request.definition.step_value, StepValue::Read | StepValue::Output);
    let call = Call {
        budget: if gives_value { VALUE_BYTES } else { BUDGET_BYTES },
        shows_page: false,
        snapshot_may_be_stale: true,
        gate: gate.map(|gate| gate as &dyn SubmitGate),
        data_texts: data_texts(run, request, gate.and_then(|gate| gate.step.index)),
        ..Call::new(&run.runner.state, &run.runner.services, &caller, request.clone())
    };
    let result = tools::run(&call).await.unwrap_or_else(|error| ToolResult::of_error(call.tool(), error));
    let mut pending = std::mem::take(&mut *caller.pending_acks.lock());
    pending.retain(|ack| ack.is_unsettled.load(Ordering::Relaxed));
    run.runner.state.submits.awaiting_ack.lock().extend(pending.iter().map(|ack| ack.id));
    *run.pending_acks.lock() = pending;
    result
}

/// The texts among the arguments that the program's author did not write, or that the run's input has too.
fn data_texts(run: &Run, request: &ToolCall, step_index: Option<usize>) -> Vec<String> {
    let is_written = |text: &str| match (&run.loaded.program.body, step_index) {
        (Body::Steps { steps, .. }, Some(index)) => steps[index].arguments.fixed_texts().contains(&text),
        (Body::Steps { .. }, None) => true,
        (Body::Python(_), _) => run.loaded.python.as_ref().is_some_and(|(_, source)| source.contains(text)),
    };
    let is_data = |text: &&str| !is_written(text) || run.input.values().any(|value| holds_text(value, text));
    request.arguments.values().flat_map(paths::texts_in).filter(is_data).map(str::to_owned).collect()
}

/// A run is quicker than a page, so a control that is not there yet is waited for.
async fn call_when_ready(run: &Arc<Run>, request: &ToolCall, gate: &StepGate) -> Result<ToolResult, ToolError> {
    let mut wait = Wait::begin(run);
    let mut has_walked = false;
    loop {
        let mut result = Box::pin(call(run, request, Some(gate))).await;
        let Receipt { code, outcome, writes, .. } = &result.receipt;
        let may_pass = matches!(code, Some(Code::NotFound | Code::Ambiguous | Code::Stale | Code::NoOption));
        let can_restart = *outcome == Outcome::Refused
            || (*outcome == Outcome::Failed && request.behavior.is_restartable && !run.has_uncertain_commit());
        if !(may_pass || *code == Some(Code::Covered)) || !can_restart || main_writes(writes).next().is_some() {
            return Ok(result);
        }
        if !(may_pass && wait.next_change().await) {
            if !gate.is_admitted() && Box::pin(conditional::make_up(run)).await? {
                wait = Wait::begin(run);
                continue;
            }
            if *code == Some(Code::NotFound) && wait.has_timed_out().await {
                result.receipt.code = Some(Code::Timeout);
                result.receipt.summary =
                    format!("the page was still loading when the wait ended: {}", result.receipt.summary);
            }
            return Ok(result);
        }
        // Some closed shadow roots are found only by a walk of the page.
        if let Some(tab) = run.tabs.current().filter(|_| !std::mem::replace(&mut has_walked, true)) {
            _ = tab.page.snapshots.take().await;
        }
    }
}

/// Decides what became of the step's commit. A write whose answer was lost is no error once the site confirms it.
async fn conclude(run: &Run, step: &Step, result: &ToolResult) -> Result<(), ToolError> {
    let effect = result.effect;
    note_effect(run, step, result);
    let Receipt { outcome, code, summary, .. } = &result.receipt;
    if effect == Effect::Unknown && gate::ask_confirm(run).await && *outcome == Outcome::Uncertain {
        return evaluate::check_expectation(run, step).await;
    }
    let Some(code) = code.filter(|_| outcome.is_error()) else { return Ok(()) };
    let output: Vec<String> = result.output.iter().map(ToString::to_string).collect();
    let details = output.iter().flat_map(|part| part.lines()).take(MAX_DETAILS);
    Err(ToolError { outcome: *outcome, ..ToolError::failed(code, summary) }
        .with_details(details.map(|line| clip(line, 600).into_owned())))
}

fn note_effect(run: &Run, step: &Step, result: &ToolResult) {
    let commits = &mut *run.commits.lock();
    let had_success = commits.progress.uncertain.as_ref().map(|uncertain| uncertain.commit.had_success);
    commits.progress.conclude(result.effect);
    // A field that already has its value sends nothing, and is as it should be.
    let is_fill = step
        .request
        .as_ref()
        .is_some_and(|request| !request.behavior.always_submits && request.definition.step_role == StepRole::Fills);
    let is_declared = step.commit == Some(true);
    match (result.effect, had_success) {
        (Effect::NoWrite, Some(had_success)) if !is_fill && (is_declared || result.is_meant_to_send) => {
            commits.baseline.empty_commit = had_success.then(|| EmptyCommit { step: step.label.clone(), is_declared });
        }
        (Effect::Accepted | Effect::Unknown, _) => commits.baseline.empty_commit = None,
        _ => {}
    }
    if had_success.is_some() && result.effect != Effect::Refused {
        commits.gone_texts.clone_from(&result.gone_texts);
    }
    if matches!(result.effect, Effect::Accepted | Effect::Unknown) && had_success.is_some() {
        *run.skipped.lock() = Skipped::default();
    }
}

/// The broker waits for a download only briefly.
async fn await_download(run: &Run, receipt: &mut Receipt) -> Result<(), ToolError> {
    let Some((download, tab)) = receipt.evidence.download.as_mut().zip(run.tabs.current()) else { return Ok(()) };
    let until = Instant::now() + run.settings.navigation_timeout();
    while *download == Download::Running && Instant::now() < until && !run.cancel.is_cancelled() {
        tokio::time::sleep(DOWNLOAD_RECHECK).await;
        for event in tab.page.take_events() {
            if let TabEvent::Download(news) = event {
                *download = show::download_evidence(&news.state, &run.settings);
            }
        }
    }
    let message =
        "its download was cut short, could not be saved (--output-dir) or took too long (--timeout-navigation).";
    if matches!(download, Download::Saved(_)) { Ok(()) } else { Err(ToolError::failed(Code::FileError, message)) }
}

fn value_of(request: &ToolCall, reply: &Reply) -> Result<Value, ToolError> {
    let evidence = &reply.receipt.evidence;
    match (request.definition.step_value, &evidence.output) {
        (StepValue::Read, _) => {
            let whole = evidence.value.clone().filter(|_| evidence.next_offset.is_none());
            whole.ok_or_else(|| {
                ToolError::failed(
                    Code::RequestTooLarge,
                    format!("what the step read is over {} MiB. Give it a smaller target.", VALUE_BYTES >> 20),
                )
            })
        }
        (StepValue::ReplyText, _) => Ok(reply.text().into()),
        // A click on a form's button brings the output of that form's tool.
        (StepValue::Output | StepValue::Page, Some(output)) => {
            Ok(serde_json::from_str(output).unwrap_or_else(|_| output.as_str().into()))
        }
        (StepValue::Output | StepValue::Page, None) => {
            Ok(json!({ "url": reply.receipt.url, "download": evidence.download }))
        }
    }
}

/// Makes sure that the step has a tab of this run's, and never one that another client left.
async fn find_tab(run: &Run, request: &ToolCall) -> Result<(), ToolError> {
    let has_tab = run.tabs.current().is_some();
    if !has_tab {
        run.tabs.set_on_page(false);
    }
    match request.behavior {
        Behavior { opens_page: true, tab: TabRequirement::Any, .. } if !has_tab => {
            open_tab(run, request).await.map(drop)
        }
        Behavior { opens_page, .. } if opens_page || run.tabs.page().is_some() => Ok(()),
        _ => Err(evaluate::lost_page(run)),
    }
}

async fn open_tab(run: &Run, navigation: &ToolCall) -> Result<Arc<Tab>, ToolError> {
    let Runner { state, services, left_tabs, .. } = &*run.runner;
    let caller = run.caller();
    // Going to a fragment may load nothing, and so keep what the last run left on the page.
    let loads_anew = navigation.address().is_some_and(|url| !url.contains('#'));
    let tab = match loads_anew.then(|| left_tabs.take_spare(&run.tabs.profile)).flatten() {
        Some(tab) => {
            tab.page.take_events();
            tab.page.dialogs.set_accepts_leaving(true);
            let context = TabContext { tab, task: Some(Arc::clone(&run.task)) };
            services.leases.select(&caller, &context).map(|()| context.tab)?
        }
        None => {
            tab_choice::choose(&Call::new(state, services, &caller, navigation.clone()), TabRequirement::New).await?.tab
        }
    };
    tab.add_passwords(&run.loaded.program.redact_input(&run.input).1);
    Ok(tab)
}

/// A tab from which `origin` can be asked with the profile's cookies. It gives up the run's page.
pub async fn tab_on_origin(run: &Run, origin: &str, path: &str) -> Result<Arc<Tab>, ToolError> {
    let is_there = |tab: &Arc<Tab>| {
        let status = tab.page.status();
        let is_usable = status.load_error.is_none() && !status.is_loading && tab.page.check().is_ok();
        is_usable && origin_of(&status.url).is_some_and(|own| Some(own) == origin_of(origin))
    };
    run.tabs.set_on_page(false);
    let mut tab = run.tabs.current();
    // The front page may lead elsewhere, or not exist.
    for path in ["/", path] {
        if tab.as_ref().is_some_and(is_there) {
            break;
        }
        let request = ToolCall::of(&Navigate { url: run_tabs::joined(origin, path) });
        // Leaving a page could cut off the very write that is uncertain.
        if path == "/" && tab.as_ref().is_none_or(|tab| !tab.page.frames.is_blank()) {
            tab = Some(open_tab(run, &request).await?);
        }
        Box::pin(call(run, &request, None)).await;
    }
    let unreachable = || ToolError::failed(Code::NavigationFailed, format!("{origin} could not be reached"));
    tab.filter(is_there).ok_or_else(unreachable)
}
