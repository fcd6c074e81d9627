//! The MCP server, over either transport. Nothing outside this module knows the protocol's library.

pub mod http;
pub mod stdio;
mod tasks;

use std::collections::HashMap;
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
use serde_json::{Value, json};
use surefoot_core::operation::{INSTRUCTIONS, Tool};
use surefoot_core::receipt::Reply;

use crate::link::Link;
use crate::wire::lines::Unusable;
use crate::wire::{CallId, VERSION};

const RECEIPT_KEY: &str = "surefoot/receipt";
const HEARTBEAT: Duration = Duration::from_secs(1);
/// Longer than a call can run, plus the time for which the host heeds a late cancel.
const CALL_MEMORY: Duration = Duration::from_secs(70);

/// Answers one MCP client.
struct Server {
    caps: Vec<String>,
    shared_link: Arc<Link>,
    /// An HTTP session is a client of its own. Requests with no session share one.
    session_link: OnceLock<Link>,
    /// Recent calls, answered ones too: the library forgets a request once it has its reply.
    calls: Mutex<HashMap<RequestId, (CallId, Instant)>>,
}

impl Server {
    fn new(caps: Vec<String>, shared_link: Arc<Link>) -> Self {
        Self { caps, shared_link, session_link: OnceLock::new(), calls: Mutex::default() }
    }

    fn link(&self) -> &Link {
        self.session_link.get().unwrap_or(&self.shared_link)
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
        if http::is_over_http(&context.extensions) {
            self.session_link.get_or_init(|| self.shared_link.sibling());
        }
        context.peer.set_peer_info(request.clone());
        self.negotiate_initialize(&request)
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(Tool::listed(&self.caps).map(describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (id, reply) = self.link().call(&request.name, request.arguments.unwrap_or_default());
        self.remember(context.id.clone(), id);
        let attend = async {
            tokio::select! {
                () = context.ct.cancelled() => {}
                () = http::stream_closed(&context.extensions) => {}
                () = report_progress(&context) => {}
            }
            self.link().cancel(id);
            std::future::pending().await
        };
        let reply = tokio::select! {
            biased;
            never = attend => never,
            reply = reply => reply,
        };
        if tasks::is_unfinished(&reply)
            && context.client_capabilities().is_some_and(|capabilities| capabilities.supports_tasks())
            && let Some(task) = tasks::hand_over(self.link(), &reply).await
        {
            return Ok(task.into());
        }
        Ok(present(reply).into())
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

fn describe(tool: &Tool) -> rmcp::model::Tool {
    let described = rmcp::model::Tool::new(tool.definition.name, tool.definition.summary, tool.listed_schema());
    if tool.is_read_only() { described.with_annotations(ToolAnnotations::new().read_only(true)) } else { described }
}

/// No `structuredContent`: some clients would show the model that in place of the text.
fn present(reply: Reply) -> CallToolResult {
    let mut content = vec![ContentBlock::text(reply.text)];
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
async fn report_progress(context: &RequestContext<RoleServer>) {
    let Some(token) = context.meta.get_progress_token() else { return std::future::pending().await };
    let started = Instant::now();
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        let seconds = started.elapsed().as_secs();
        let progress = ProgressNotificationParam::new(token.clone(), seconds as f64);
        let _ = context.peer.notify_progress(progress.with_message(format!("running for {seconds} s"))).await;
    }
}
