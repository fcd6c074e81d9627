//! The MCP server, over either transport. Nothing outside this module knows the protocol's library.

mod approval;
pub mod http;
mod page_tools;
mod roots;
mod sse;
pub mod stdio;
mod tasks;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, CancelTaskParams, CancelledNotificationParam,
    ContentBlock, GetTaskParams, GetTaskResult, Implementation, InitializeRequestParams, InitializeResult,
    ListToolsResult, MetaObject, PaginatedRequestParams, ProgressNotificationParam, RequestId, ServerCapabilities,
    ServerConfig, ToolAnnotations, UpdateTaskParams,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Map, Value, json};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::settings::ImageResponses;
use surefoot_core::tool::{INSTRUCTIONS, Listing};
use surefoot_host::{Reply, catalog};

use self::approval::{AfterAnswer, Pending};
use crate::link::Link;
use crate::wire::lines::Unusable;
use crate::wire::{CallId, VERSION};

const RECEIPT_KEY: &str = "surefoot/receipt";
const HEARTBEAT: Duration = Duration::from_secs(1);
/// Longer than a call can run, plus the time for which the host heeds a late cancel.
const CALL_MEMORY: Duration = Duration::from_secs(70);

/// Answers one MCP client.
struct Server {
    page_tools: page_tools::PageTools,
    shared_link: Arc<Link>,
    /// An HTTP session is a client of its own. Requests with no session share one.
    session_link: OnceLock<Link>,
    /// Sessions share that one too.
    is_shared: bool,
    roots: Option<roots::Roots>,
    is_introduced: AtomicBool,
    /// Recent calls, answered ones too: the library forgets a request once it has its reply.
    calls: Mutex<HashMap<RequestId, (CallId, Instant)>>,
}

impl Server {
    fn new(shared_link: Arc<Link>) -> Self {
        Self {
            page_tools: Default::default(),
            shared_link,
            session_link: OnceLock::new(),
            is_shared: false,
            roots: None,
            is_introduced: AtomicBool::new(false),
            calls: Mutex::default(),
        }
    }

    fn link(&self) -> &Link {
        self.session_link.get().unwrap_or(&self.shared_link)
    }

    /// `began` is when the client's request came. All the calls that it leads to share its time.
    async fn call(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        began: Instant,
        context: &RequestContext<RoleServer>,
    ) -> Reply {
        let (id, reply) = self.link().call_after(began.elapsed(), tool, arguments);
        self.remember(context.id.clone(), id);
        let attend = async {
            tokio::select! {
                () = context.ct.cancelled() => {}
                () = http::stream_closed(&context.extensions) => {}
                () = report_progress(context, || self.link().progress(id)) => {}
            }
            self.link().cancel(id);
            std::future::pending().await
        };
        let mut reply = tokio::select! {
            biased;
            never = attend => never,
            reply = reply => reply,
        };
        if approval::takes_round_trips(context) {
            // From that revision on, the list of tools may not change as a side effect of calls.
            reply.receipt.evidence.page_tools = None;
        } else if self.page_tools.learn(&mut reply) {
            let _ = context.peer.notify_tool_list_changed().await;
        }
        reply
    }

    async fn after_answer(
        &self,
        pending: Pending,
        answer: Option<bool>,
        began: Instant,
        context: &RequestContext<RoleServer>,
    ) -> Reply {
        let Some(is_granted) = answer else { return pending.reply };
        match pending.pass_on(self.link(), is_granted).await {
            AfterAnswer::Reply(reply) => pending.with_events(*reply),
            AfterAnswer::Call(arguments) => {
                pending.with_calls(self.call(&pending.tool, arguments, began, context).await)
            }
        }
    }

    fn remember(&self, request: RequestId, call: CallId) {
        let mut calls = self.calls.lock();
        calls.retain(|_, (_, started)| started.elapsed() < CALL_MEMORY);
        calls.insert(request, (call, Instant::now()));
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_tasks().build())
            .with_server_info(Implementation::new("surefoot", VERSION))
            .with_instructions(INSTRUCTIONS)
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        if http::is_over_http(&context.extensions) && !self.is_shared {
            self.session_link.get_or_init(|| self.shared_link.sibling());
        }
        context.peer.set_peer_info(request.clone());
        let mut result = self.negotiate_initialize(&request)?;
        if let Some(tools) = result.capabilities.tools.as_mut().filter(|_| self.link().settings().list_page_tools) {
            tools.list_changed = Some(true);
        }
        Ok(result)
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let own = catalog::listed(self.link().settings()).into_iter().map(describe);
        Ok(ListToolsResult::with_all_items(own.chain(self.page_tools.describe()).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let began = Instant::now();
        if let Some(roots) = &self.roots {
            match roots.update_project(self.link(), &request, &context).await {
                Ok(None) => {}
                Ok(Some(question)) => return Ok(question.into()),
                Err(error) => {
                    let error = ToolError::refused(Code::InvalidConfig, format!("{error:#}"));
                    return Ok(present(Reply::of_error(&request.name, &error)).into());
                }
            }
        }
        if !self.is_introduced.swap(true, Ordering::Relaxed)
            && let Some(client) = context.client_info()
        {
            self.link().introduce(client.name);
        }
        let answered = approval::unpark(&request);
        let (tool, arguments) = self.page_tools.translate(&request.name, request.arguments.unwrap_or_default());
        let mut reply = match answered {
            Some((pending, answer)) => Box::pin(self.after_answer(pending, answer, began, &context)).await,
            None => self.call(tool, arguments.clone(), began, &context).await,
        };
        while let Some(question) = approval::question_in(&reply, &context) {
            let pending = Pending { tool: tool.to_owned(), arguments: arguments.clone(), reply, question };
            reply = if approval::takes_round_trips(&context) {
                match approval::park(pending) {
                    Ok(request) => return Ok(request.into()),
                    Err(reply) => *reply,
                }
            } else {
                let answer = Box::pin(approval::ask(self.link(), &pending.question, began.elapsed(), &context)).await;
                Box::pin(self.after_answer(pending, answer, began, &context)).await
            };
        }
        if tasks::is_unfinished(&reply)
            && context.client_capabilities().is_some_and(|capabilities| capabilities.supports_tasks())
            && let Some(task) = tasks::hand_over(self.link(), &reply).await
        {
            return Ok(task.into());
        }
        let drops_text = self.link().settings().image_responses == ImageResponses::Only && !reply.images.is_empty();
        let mut result = present(reply);
        if drops_text && tool != "batch" {
            result.content.remove(0);
        }
        Ok(result.into())
    }

    async fn get_task(
        &self,
        request: GetTaskParams,
        _context: RequestContext<RoleServer>,
    ) -> Result<GetTaskResult, ErrorData> {
        tasks::get(self.link(), &request.task_id).await.map(GetTaskResult::new)
    }

    /// No task asks for input, and answers to questions that were not asked are ignored.
    async fn update_task(
        &self,
        request: UpdateTaskParams,
        _context: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        tasks::get(self.link(), &request.task_id).await.map(drop)
    }

    async fn cancel_task(
        &self,
        request: CancelTaskParams,
        _context: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        tasks::cancel(self.link(), &request.task_id).await
    }

    async fn on_cancelled(&self, cancelled: CancelledNotificationParam, _context: NotificationContext<RoleServer>) {
        if let Some((id, _)) = cancelled.request_id.and_then(|request| self.calls.lock().remove(&request)) {
            self.link().cancel(id);
        }
    }
}

fn describe(tool: Listing) -> rmcp::model::Tool {
    let described = rmcp::model::Tool::new(tool.name, tool.summary, tool.schema);
    if tool.is_read_only { described.with_annotations(ToolAnnotations::new().read_only(true)) } else { described }
}

/// No `structuredContent`: some clients would show the model that in place of the text.
fn present(reply: Reply) -> CallToolResult {
    let mut content = vec![ContentBlock::text(reply.text())];
    content.extend(reply.images.into_iter().map(|image| ContentBlock::image(image.base64, image.mime_type)));
    let is_error = reply.receipt.outcome.is_error();
    let result = if is_error { CallToolResult::error(content) } else { CallToolResult::success(content) };
    let mut meta = MetaObject::new();
    meta.0.insert(RECEIPT_KEY.into(), serde_json::to_value(reply.receipt).unwrap_or_default());
    result.with_meta(Some(meta))
}

/// The JSON-RPC answer to a message that cannot be used: a tool result for a call, so that the model reads it.
fn refusal(unusable: &Unusable) -> Value {
    const PARSE_ERROR: i32 = -32700;
    const INVALID_REQUEST: i32 = -32600;
    let outline = &unusable.outline;
    let id = Some(&outline["id"]).filter(|id| id.is_string() || id.is_number());
    if id.is_some() && outline["method"] == "tools/call" {
        let reply = unusable.reply(outline["params"]["name"].as_str().unwrap_or_default());
        return json!({ "jsonrpc": "2.0", "id": id, "result": present(reply) });
    }
    let code = if outline.is_null() { PARSE_ERROR } else { INVALID_REQUEST };
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": unusable.message() } })
}

/// Never ends. Clients that asked for progress may use it to extend their deadline.
async fn report_progress(context: &RequestContext<RoleServer>, said: impl Fn() -> Option<String>) {
    let Some(token) = context.meta.get_progress_token() else { return std::future::pending().await };
    let started = Instant::now();
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        let seconds = started.elapsed().as_secs();
        let progress = ProgressNotificationParam::new(token.clone(), seconds as f64);
        let message = said().unwrap_or_else(|| format!("running for {seconds} s"));
        let _ = context.peer.notify_progress(progress.with_message(message)).await;
    }
}
