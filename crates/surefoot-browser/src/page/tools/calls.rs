//! One call of a tool, from its start to its answer. A dialog or a waiting form makes it outlast its action.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;
use tokio::time::Instant;

use super::answer::{self, OpenCall, OpenCalls, ReasonSource};
use super::{PageTool, ToolAnswer};
use crate::cdp::runtime::CallFunctionOn;
use crate::cdp::webmcp::{CancelInvocation, InvokeTool, Invoked, ToolResponse};
use crate::model::frames::{Frame, FrameTree};
use crate::page::World;
use crate::page::scripts::Scripts;
use crate::page::watched::{Changes, Watched};
use crate::script::{FormCheck, FormState, FormSubmission, PolyfillAnswer, ToolStart, methods};
use crate::{Error, NetError, ProtocolError, ProtocolErrorKind, Result};

pub struct ToolCalls {
    scripts: Arc<Scripts>,
    calls: Watched<OpenCalls>,
}

#[derive(Clone)]
pub struct Invocation {
    pub tool: Arc<PageTool>,
    pub(super) number: u64,
    world: World,
    began: Instant,
    is_cancelled: Arc<AtomicBool>,
}

/// Why a frame shows an error page.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FrameFailure {
    Http(u16),
    Network(NetError),
}

impl Invocation {
    pub fn waits_for_submit(&self) -> bool {
        self.tool.form.is_some_and(|form| !form.autosubmits)
    }

    pub(super) fn has_lost_document(&self, frames: &FrameTree) -> bool {
        !frames.has_document(&self.world.frame, self.world.document)
    }
}

impl ToolCalls {
    pub(in crate::page) fn new(scripts: &Arc<Scripts>, changes: &Changes) -> Self {
        Self { scripts: Arc::clone(scripts), calls: Watched::new(OpenCalls::default(), changes) }
    }

    /// Must come before a form tool's call. Nothing is sent.
    pub async fn watch_form(&self, tool: &PageTool, input: &Value) -> Result<FormCheck> {
        let world = self.scripts.world(&tool.frame).await?;
        let input = input.to_string();
        let check = match tool.node {
            None => self.scripts.ask(&world, &methods::watch_form_named(&tool.name, &input)).await,
            Some(node) => {
                let watched = world.call_with_node(node, methods::watch_form(&tool.name, &input));
                let check = self.scripts.liveness.race(watched).await;
                world.release_objects();
                check
            }
        };
        Ok(check?.in_document(world.document))
    }

    /// Waits until the tool has answered, or nothing but the page's settling or a submit can bring an answer.
    pub async fn await_answer(&self, invocation: &Invocation, deadline: Instant) -> Result<()> {
        let Invocation { tool, world, number, .. } = invocation;
        let is_over = || {
            let is_answered = self.calls.read(|calls| calls.get(*number).is_none_or(|call| call.answer.is_some()));
            is_answered || !self.scripts.is_current(world)
        };
        if tool.form.is_some() {
            let form = world.call(&methods::form_state(&tool.name));
            let submit = self.scripts.liveness.race_until(deadline, async {
                tokio::select! {
                    biased;
                    form = form => Ok(form.ok().map(|form| form.submit)),
                    () = self.calls.changes.until_true(is_over) => Ok(None),
                }
            });
            match submit.await? {
                // The browser never answers for a submit that brings no page, such as one to a new tab.
                Some(FormSubmission::Sent) => {
                    self.change(*number, |call| call.presumed = Some(ToolAnswer::Submitted));
                    return Ok(());
                }
                Some(FormSubmission::None) if invocation.waits_for_submit() => return Ok(()),
                _ => {}
            }
        }
        self.scripts.liveness.wait_until(deadline, is_over).await
    }

    /// For when the page has settled. With an answer the call is over. Without one it goes on waiting.
    pub async fn conclude(&self, invocation: &Invocation) -> Option<ToolAnswer> {
        let Invocation { tool, world, number, .. } = invocation;
        let has_lost_document = !self.scripts.is_current(world);
        let is_sent = tool.form.is_some()
            && !has_lost_document
            && self.form_state(invocation).await.is_ok_and(|form| form.submit == FormSubmission::Sent);
        let is_gone = has_lost_document || self.scripts.liveness.is_dead();
        let (answer, reason) = self.calls.update(|calls| {
            let call = calls.get_mut(*number)?;
            call.is_waiting = true;
            let presumed = call.presumed.clone().filter(|presumed| is_gone || *presumed == ToolAnswer::Submitted);
            let answer = call.answer.take().or(presumed).or(is_sent.then_some(ToolAnswer::Submitted));
            let answer = answer.or(is_gone.then_some(ToolAnswer::Lost))?;
            Some((answer, calls.close(*number)?.reason))
        })?;
        Some(match answer {
            ToolAnswer::Completed(linked) if is_sent => ToolAnswer::Navigated(linked),
            ToolAnswer::Submitted | ToolAnswer::Navigated(_) if tool.is_polyfilled && has_lost_document => {
                ToolAnswer::Navigated(self.linked_data(tool).await.unwrap_or_default())
            }
            ToolAnswer::Threw(said) => ToolAnswer::Threw(self.better_reason(invocation, reason).await.unwrap_or(said)),
            answer => answer,
        })
    }

    pub async fn form_state(&self, invocation: &Invocation) -> Result<FormState> {
        let Invocation { tool, world, .. } = invocation;
        if self.scripts.frames.read(|tree| tree.get(&world.frame).is_some_and(Frame::is_between_documents)) {
            return Err(Error::Replaced);
        }
        let mut form = self.scripts.ask(world, &methods::form_state(&tool.name)).await?;
        for line in form.invalid.iter_mut().chain(&mut form.button) {
            line.document = world.document;
        }
        Ok(form)
    }

    /// Aborts the tool's signal. Only the tool itself can stop its work.
    pub fn cancel(&self, invocation: &Invocation) {
        // The tool may be at work before the browser has given the call an id. Then `receive_id` cancels it.
        invocation.is_cancelled.store(true, Ordering::SeqCst);
        let Some(call) = self.calls.update(|calls| calls.close(invocation.number)) else { return };
        if invocation.tool.is_polyfilled {
            invocation.world.tell(methods::cancel_tool(&invocation.number.to_string()));
        } else if let Some(invocation_id) = call.id {
            invocation.world.session.send(CancelInvocation { invocation_id });
        }
    }

    /// The calls that wait for a dialog or a submit.
    pub fn waiting(&self) -> Vec<Invocation> {
        self.calls.read(OpenCalls::waiting)
    }

    /// The calls that were waiting, and have been answered meanwhile.
    pub fn take_late_answers(&self) -> Vec<(Invocation, ToolAnswer)> {
        self.calls.update(OpenCalls::take_late_answers)
    }

    /// Of a frame that the call led to an error page.
    pub fn failed_frame(&self, invocation: &Invocation) -> Option<FrameFailure> {
        self.scripts.frames.read(|tree| {
            let has_lost_document = invocation.has_lost_document(tree);
            let is_calls_doing = |id: &str, frame: &Frame| {
                let is_new = frame.parsed_at.is_some_and(|parsed| parsed >= invocation.began);
                // A form may target any frame. Once its own document has gone, the others are a new page's.
                let may_be_target =
                    if has_lost_document { id == invocation.world.frame } else { invocation.tool.form.is_some() };
                is_new && may_be_target && !tree.is_main(id)
            };
            tree.iter().filter(|(id, frame)| is_calls_doing(id, frame)).find_map(|(_, frame)| {
                match frame.fetch.status {
                    Some(status @ 400..) => Some(FrameFailure::Http(status)),
                    _ => frame.load_error().map(FrameFailure::Network),
                }
            })
        })
    }

    /// Sends at once. The answer is collected in the background, since a dialog can delay it for any time.
    pub(crate) fn invoke(self: &Arc<Self>, world: &World, tool: &PageTool, input: &Value) -> Invocation {
        let invocation = Invocation {
            tool: Arc::new(tool.clone()),
            number: self.calls.update(OpenCalls::next_number),
            world: world.clone(),
            began: Instant::now(),
            is_cancelled: Arc::default(),
        };
        self.calls.update(|calls| calls.open(invocation.clone()));
        world.give_user_activation();
        let calls = Arc::clone(self);
        let own = invocation.clone();
        if tool.is_polyfilled {
            let id = invocation.number.to_string();
            let start = world.call(&methods::run_tool(&id, &tool.name, &input.to_string()));
            let first_poll = world.call(&methods::tool_answer(&id));
            tokio::spawn(async move { calls.poll_polyfill(&own, start.await.unwrap_or_default(), first_poll).await });
        } else {
            let command =
                InvokeTool { frame_id: tool.frame.clone(), tool_name: tool.name.clone(), input: input.clone() };
            let invoked = world.session.call(command);
            tokio::spawn(async move { calls.receive_id(&own, invoked.await) });
        }
        invocation
    }

    pub(in crate::page) fn responded(&self, response: ToolResponse) {
        self.calls.update(|calls| self.scripts.frames.read(|tree| calls.responded(response, tree)));
    }

    pub(super) fn set_answer(&self, number: u64, answer: ToolAnswer) {
        self.change(number, |call| call.answer = Some(answer));
    }

    fn change(&self, number: u64, change: impl FnOnce(&mut OpenCall)) {
        self.calls.update(|calls| calls.get_mut(number).map(change));
    }

    fn receive_id(&self, invocation: &Invocation, invoked: Result<Invoked>) {
        use ProtocolErrorKind::{InvalidParameters, ToolNotFound};
        let number = invocation.number;
        match invoked {
            Ok(Invoked { invocation_id }) if invocation.is_cancelled.load(Ordering::SeqCst) => {
                invocation.world.session.send(CancelInvocation { invocation_id })
            }
            Ok(Invoked { invocation_id }) => {
                self.calls.update(|calls| self.scripts.frames.read(|tree| calls.set_id(number, invocation_id, tree)))
            }
            Err(Error::Protocol(ProtocolError { kind: ToolNotFound | InvalidParameters, message, .. })) => {
                self.set_answer(number, ToolAnswer::Unfit(message))
            }
            Err(_) => self.set_answer(number, ToolAnswer::Lost),
        }
    }

    async fn poll_polyfill(
        &self,
        Invocation { world, number, .. }: &Invocation,
        start: ToolStart,
        first_poll: impl Future<Output = Result<Option<PolyfillAnswer>>>,
    ) {
        if start.is_leaving {
            self.change(*number, |call| _ = call.presumed.get_or_insert(ToolAnswer::Navigated(Value::Null)));
        }
        let mut polled = if start.answer.is_some() { Ok(start.answer) } else { first_poll.await };
        while matches!(polled, Ok(None) | Err(Error::Unresponsive))
            && self.calls.read(|calls| calls.get(*number).is_some())
        {
            polled = world.call(&methods::tool_answer(&number.to_string())).await;
        }
        if let Ok(Some(answer)) = polled {
            self.set_answer(*number, answer.into());
        }
    }

    /// Like the browser, we take no result from another origin.
    async fn linked_data(&self, tool: &PageTool) -> Option<Value> {
        if self.scripts.frames.read(|tree| tree.get(&tool.frame).is_none_or(|frame| frame.origin != tool.origin)) {
            return None;
        }
        let world = self.scripts.world(&tool.frame).await.ok()?;
        Some(answer::output(&self.scripts.ask(&world, &methods::linked_data()).await.ok()?))
    }

    async fn better_reason(
        &self,
        Invocation { tool, world, .. }: &Invocation,
        source: Option<ReasonSource>,
    ) -> Option<String> {
        match source? {
            ReasonSource::FormRejection if tool.form.is_none() => None,
            ReasonSource::FormRejection => self.scripts.ask(world, &methods::form_rejection()).await.ok()?,
            ReasonSource::Object(id) => {
                let copy = world.session.call(CallFunctionOn { return_by_value: true, ..CallFunctionOn::identity(id) });
                Some(self.scripts.liveness.race(copy).await.ok()?.result.value?.to_string())
            }
        }
    }
}
