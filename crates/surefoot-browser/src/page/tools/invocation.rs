//! One call of a tool, from its start to its answer. A dialog or a waiting form makes it outlast its action.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Deserialize;
use serde_json::{Map, Value, json};
use surefoot_core::target::Ref;
use surefoot_core::view::Node;
use tokio::time::Instant;

use super::answer::{self, Answer};
use super::{PageTool, ToolAnswer};
use crate::page::frames::Frames;
use crate::page::script::Evaluated;
use crate::page::{Page, State, World};
use crate::{Error, Result};

#[derive(Clone)]
pub struct Invocation {
    pub tool: Arc<PageTool>,
    pub(super) number: u64,
    world: World,
    began: Instant,
    is_cancelled: Arc<AtomicBool>,
}

/// What a form shows of some input before it is filled. Mirrors `FormCheck` in the page script.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FormCheck {
    id: u64,
    #[serde(skip)]
    pub form: Option<Ref>,
    /// The values that are meant for password fields.
    pub passwords: Vec<String>,
    /// The parameters for which a disabled option was chosen.
    pub disabled_choices: Vec<String>,
}

impl FormCheck {
    fn in_document(self, document: u64) -> Self {
        Self { form: Some(Ref { document, element: self.id }), ..self }
    }
}

/// Mirrors `FormState` in the page script.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FormState {
    pub submit: Submit,
    /// What the fields that were given input hold.
    pub values: Map<String, Value>,
    /// Those of its password fields.
    pub secret_names: Vec<String>,
    /// The fields that would stop a submit, each with the reason as its text.
    pub invalid: Vec<Node>,
    pub button: Option<Node>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Submit {
    None,
    /// The page's script took it over.
    Handled,
    /// The browser is sending it.
    Sent,
}

impl Invocation {
    pub(super) fn has_lost_document(&self, frames: &Frames) -> bool {
        frames.get(&self.world.frame).is_none_or(|frame| frame.document != Some(self.world.document))
    }

    pub fn waits_for_submit(&self) -> bool {
        self.tool.form.is_some_and(|form| !form.autosubmits)
    }

    fn cancel_by_id(&self, id: &str) {
        self.world.session.send("WebMCP.cancelInvocation", json!({ "invocationId": id }));
    }
}

impl Page {
    /// Must come before a form tool's call. Nothing is sent.
    pub async fn watch_form(&self, tool: &PageTool, input: &Value) -> Result<FormCheck> {
        let (world, input) = (self.world(&tool.frame).await?, input.to_string());
        let check: Result<FormCheck> = match tool.node {
            None => self.ask(&world, "watchForm", json!([null, tool.name, input])).await,
            Some(node) => {
                let check = self.promptly(world.call_with_node("watchForm", node, json!([tool.name, input]))).await;
                world.release();
                check
            }
        };
        check.map(|check| check.in_document(world.document))
    }

    /// Sends at once. The answer is collected in the background, since a dialog can hold it up for any time.
    pub(crate) fn invoke(self: &Arc<Self>, world: &World, tool: &PageTool, input: &Value) -> Invocation {
        let invocation = {
            let calls = &mut self.state.lock().tools.calls;
            calls.last_number += 1;
            let (tool, number) = (Arc::new(tool.clone()), calls.last_number);
            let invocation =
                Invocation { tool, number, world: world.clone(), began: Instant::now(), is_cancelled: Arc::default() };
            calls.open(invocation.clone());
            invocation
        };
        let (page, number) = (Arc::clone(self), invocation.number);
        world.give_user_activation();
        if tool.is_served {
            let started = world.call("runTool", json!([number.to_string(), tool.name, input.to_string()]));
            let first = world.call("toolAnswer", json!([number.to_string()]));
            let world = world.clone();
            tokio::spawn(async move { page.hear_own_answer(number, &world, started, first).await });
        } else {
            let params = json!({ "frameId": tool.frame, "toolName": tool.name, "input": input });
            let (invoked, invocation) = (world.session.call("WebMCP.invokeTool", params), invocation.clone());
            tokio::spawn(async move { page.hear_id(&invocation, invoked.await) });
        }
        invocation
    }

    fn hear_id(&self, invocation: &Invocation, invoked: Result<Invoked>) -> Option<()> {
        let number = invocation.number;
        self.update(|State { tools, frames, .. }| match invoked {
            Ok(Invoked { invocation_id }) if invocation.is_cancelled.load(Ordering::SeqCst) => {
                invocation.cancel_by_id(&invocation_id);
                None
            }
            Ok(Invoked { invocation_id }) => tools.calls.name(number, invocation_id, frames),
            Err(Error::Protocol { message, .. })
                if message == "Tool not found" || message.starts_with("Invalid param") =>
            {
                tools.calls.get(number).map(|open| open.answer = Some(ToolAnswer::Unfit(message)))
            }
            Err(_) => tools.calls.get(number).map(|open| open.answer = Some(ToolAnswer::Lost)),
        })
    }

    async fn hear_own_answer(
        &self,
        number: u64,
        world: &World,
        started: impl Future<Output = Result<Started>>,
        first: impl Future<Output = Result<Option<Answer>>>,
    ) -> Option<()> {
        let started = started.await.unwrap_or_default();
        if started.is_leaving {
            self.state.lock().tools.calls.get(number)?.presumed.get_or_insert(ToolAnswer::Navigated(Value::Null));
        }
        let mut heard = if started.answer.is_some() { Ok(started.answer) } else { first.await };
        while let Ok(None) | Err(Error::Unresponsive) = heard {
            self.state.lock().tools.calls.get(number)?;
            heard = world.call("toolAnswer", json!([number.to_string()])).await;
        }
        let answer = heard.ok()??.into();
        self.update(|state| state.tools.calls.get(number).map(|open| open.answer = Some(answer)))
    }

    /// Waits until the tool has answered, or nothing but the page's settling or a submit can bring an answer.
    pub async fn follow_tool(&self, invocation: &Invocation, deadline: Instant) -> Result<()> {
        let is_over = || {
            self.until(|State { tools, frames, .. }| {
                let is_answered = tools.calls.get(invocation.number).is_none_or(|open| open.answer.is_some());
                (is_answered || invocation.has_lost_document(frames)).then_some(Ok(()))
            })
        };
        if invocation.tool.form.is_some() {
            let form = invocation.world.call::<FormState>("formState", json!([invocation.tool.name]));
            let asked = self.race(deadline, async {
                tokio::select! {
                    biased;
                    form = form => Ok(form.ok().map(|form| form.submit)),
                    _ = is_over() => Ok(None),
                }
            });
            match asked.await? {
                // The browser never answers for a submit that brings no page, such as one to a new tab.
                Some(Submit::Sent) => {
                    if let Some(open) = self.state.lock().tools.calls.get(invocation.number) {
                        open.presumed = Some(ToolAnswer::Submitted);
                    }
                    return Ok(());
                }
                Some(Submit::None) if invocation.waits_for_submit() => return Ok(()),
                _ => {}
            }
        }
        self.race(deadline, is_over()).await
    }

    /// For when the page has settled. With an answer the call is over. Without one it is held, until one comes.
    pub async fn conclude_tool(&self, invocation: &Invocation) -> Option<ToolAnswer> {
        let Invocation { tool, world, number, .. } = invocation;
        let has_lost_document = invocation.has_lost_document(&self.state.lock().frames);
        let is_sent = tool.form.is_some()
            && !has_lost_document
            && self.form_state(invocation).await.is_ok_and(|form| form.submit == Submit::Sent);
        let (answer, thrown) = {
            let mut state = self.state.lock();
            let is_gone = has_lost_document || state.has_crashed || state.ended.is_some();
            let open = state.tools.calls.get(*number)?;
            open.is_held = true;
            let presumed = open.presumed.clone().filter(|presumed| is_gone || *presumed == ToolAnswer::Submitted);
            let answer = open.answer.take().or(presumed).or(is_sent.then_some(ToolAnswer::Submitted));
            (answer.or(is_gone.then_some(ToolAnswer::Lost))?, state.tools.calls.close(*number)?.thrown)
        };
        Some(match answer {
            ToolAnswer::Completed(linked) if is_sent => ToolAnswer::Navigated(linked),
            ToolAnswer::Submitted | ToolAnswer::Navigated(_) if tool.is_served && has_lost_document => {
                ToolAnswer::Navigated(self.linked_data(tool).await.unwrap_or_default())
            }
            ToolAnswer::Threw(said) if tool.form.is_some() && said.starts_with("respondWith promise was rejected") => {
                ToolAnswer::Threw(self.ask(world, "formRejection", json!([])).await.unwrap_or(said))
            }
            ToolAnswer::Threw(said) => ToolAnswer::Threw(self.describe_thrown(world, thrown).await.unwrap_or(said)),
            answer => answer,
        })
    }

    pub async fn form_state(&self, invocation: &Invocation) -> Result<FormState> {
        let Invocation { tool, world, .. } = invocation;
        if self.state.lock().frames.get(&world.frame).is_some_and(|frame| frame.is_between_documents()) {
            return Err(Error::Replaced);
        }
        let mut form: FormState = self.ask(world, "formState", json!([tool.name])).await?;
        form.invalid.iter_mut().chain(&mut form.button).for_each(|line| line.document = world.document);
        Ok(form)
    }

    /// Like the browser, we take no result from another origin.
    async fn linked_data(&self, tool: &PageTool) -> Option<Value> {
        self.state.lock().frames.get(&tool.frame).filter(|frame| frame.origin == tool.origin)?;
        let text: String = self.ask(&self.world(&tool.frame).await.ok()?, "linkedData", json!([])).await.ok()?;
        Some(answer::output(&text))
    }

    async fn describe_thrown(&self, world: &World, object: Option<String>) -> Option<String> {
        let params =
            json!({ "objectId": object?, "functionDeclaration": "function () { return this }", "returnByValue": true });
        let copied: Evaluated = self.promptly(world.session.call("Runtime.callFunctionOn", params)).await.ok()?;
        Some(copied.result.value?.to_string())
    }

    /// Aborts the tool's signal. Only the tool itself can stop its work.
    pub fn cancel_tool(&self, invocation: &Invocation) {
        // The tool may be at work before the browser has given the call an id. Then `hear_id` cancels it.
        invocation.is_cancelled.store(true, Ordering::SeqCst);
        let Some(open) = self.state.lock().tools.calls.close(invocation.number) else { return };
        if invocation.tool.is_served {
            drop(invocation.world.call::<()>("cancelTool", json!([invocation.number.to_string()])));
        } else if let Some(id) = open.id {
            invocation.cancel_by_id(&id);
        }
    }

    /// The calls that wait for a dialog or a submit.
    pub fn held_tool_calls(&self) -> Vec<Invocation> {
        let state = self.state.lock();
        state.tools.calls.held().filter(|open| open.answer.is_none()).map(|open| open.invocation.clone()).collect()
    }

    /// The held calls that have been answered meanwhile.
    pub fn take_tool_answers(&self) -> Vec<(Invocation, ToolAnswer)> {
        let calls = &mut self.state.lock().tools.calls;
        let numbers: Vec<u64> =
            calls.held().filter(|open| open.answer.is_some()).map(|open| open.invocation.number).collect();
        numbers
            .into_iter()
            .filter_map(|number| calls.close(number).and_then(|open| Some((open.invocation, open.answer?))))
            .collect()
    }

    /// The HTTP status or else the network error of a frame that the call led to an error page.
    pub fn failed_frame(&self, invocation: &Invocation) -> Option<Result<u16, String>> {
        let state = self.state.lock();
        // A form may target any frame. The frames of a new page are not its doing.
        let is_any = invocation.tool.form.is_some() && !invocation.has_lost_document(&state.frames);
        let mut frames = state.frames.iter().filter(|(id, frame)| {
            let is_new = frame.parsed_at.is_some_and(|parsed| parsed >= invocation.began);
            **id != self.target
                && is_new
                && (is_any || (**id == invocation.world.frame && frame.document != Some(invocation.world.document)))
        });
        frames.find_map(|(_, frame)| {
            let load_error = frame.arrival.error.clone().filter(|_| frame.is_error_page);
            frame.arrival.status.filter(|status| *status >= 400).map(Ok).or(load_error.map(Err))
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Invoked {
    invocation_id: String,
}

/// What a tool of our own implementation did at once. Mirrors `Started` in the page script.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Started {
    answer: Option<Answer>,
    is_leaving: bool,
}
