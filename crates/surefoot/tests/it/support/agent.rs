//! A scripted agent: a real MCP client that knows only what the replies tell it.

use std::process::Stdio;

use regex::Regex;
use rmcp::model::{CallToolRequest, CallToolRequestParams, CallToolResult, ClientRequest, ServerResult};
use rmcp::service::{PeerRequestOptions, RequestHandle, RunningService};
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};
use tokio::process::{Child, Command};

use super::within;

pub struct Agent {
    pub client: RunningService<RoleClient, ()>,
    /// `None` over HTTP.
    server: Option<Child>,
}

/// A call that has been sent.
pub struct Call(RequestHandle<RoleClient>);

#[derive(Debug, Clone)]
pub struct Answer {
    pub text: String,
    pub is_error: bool,
    pub receipt: Value,
    /// Each picture's media type and base64.
    pub images: Vec<(String, String)>,
}

impl Agent {
    pub async fn start(mut command: Command) -> Self {
        let mut server = command.stderr(Stdio::inherit()).spawn().unwrap();
        let pipes = (server.stdout.take().unwrap(), server.stdin.take().unwrap());
        Self { client: within("the handshake", ().serve(pipes)).await.unwrap(), server: Some(server) }
    }

    pub fn over(client: RunningService<RoleClient, ()>) -> Self {
        Self { client, server: None }
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Answer {
        self.send(tool, arguments).await.answer().await
    }

    /// Sends a call without waiting for its answer.
    pub async fn send(&self, tool: &str, arguments: Value) -> Call {
        let Value::Object(arguments) = arguments else { panic!("arguments are an object") };
        let params = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        let request = ClientRequest::CallToolRequest(CallToolRequest::new(params));
        Call(self.client.send_cancellable_request(request, PeerRequestOptions::no_options()).await.unwrap())
    }

    /// Navigates, and fails the test if that fails.
    pub async fn open(&self, url: &str) -> Answer {
        self.call("browser_navigate", json!({ "url": url })).await.succeeds()
    }

    pub async fn snapshot(&self) -> Answer {
        self.call("browser_snapshot", json!({})).await
    }

    pub async fn click(&self, target: &str) -> Answer {
        self.call("browser_click", json!({ "target": target })).await
    }

    pub async fn type_into(&self, target: &str, text: &str) -> Answer {
        self.call("browser_type", json!({ "target": target, "text": text })).await
    }

    /// The ref on the first line of a fresh snapshot that matches the regular expression.
    pub async fn ref_of(&self, pattern: &str) -> String {
        self.snapshot().await.ref_of(pattern)
    }

    /// The `surefoot mcp` process.
    pub fn pid(&self) -> u32 {
        self.server.as_ref().and_then(Child::id).unwrap()
    }

    /// Hangs up as a well-behaved client does, and waits for the server to exit.
    pub async fn close(self) {
        within("the client to close", self.client.cancel()).await.unwrap();
        if let Some(mut server) = self.server {
            assert!(within("the server to exit", server.wait()).await.unwrap().success());
        }
    }

    /// Kills the `surefoot mcp` process, as a client's crash would.
    pub async fn kill(mut self) {
        self.server.as_mut().unwrap().kill().await.unwrap();
    }
}

impl Call {
    pub async fn answer(self) -> Answer {
        match within("a reply", self.0.await_response()).await.unwrap() {
            ServerResult::CallToolResult(result) => result.into(),
            other => panic!("no tool result: {other:?}"),
        }
    }

    /// Sends MCP's cancellation, whether or not the reply is already on its way.
    pub async fn cancel(self) {
        self.0.cancel(None).await.unwrap();
    }
}

impl From<CallToolResult> for Answer {
    fn from(result: CallToolResult) -> Self {
        let texts: Vec<&str> = result.content.iter().filter_map(|part| Some(part.as_text()?.text.as_str())).collect();
        let images = result.content.iter().filter_map(|part| part.as_image());
        Self {
            text: texts.join("\n"),
            is_error: result.is_error.unwrap_or_default(),
            images: images.map(|image| (image.mime_type.clone(), image.data.clone())).collect(),
            receipt: result.meta.and_then(|meta| meta.0.get("surefoot/receipt").cloned()).unwrap_or_default(),
        }
    }
}

/// The assertions return the answer, so that they chain.
impl Answer {
    pub fn outcome(&self) -> &str {
        self.receipt["outcome"].as_str().unwrap_or_default()
    }

    /// Empty for a success.
    pub fn code(&self) -> &str {
        self.receipt["code"].as_str().unwrap_or_default()
    }

    /// The receipt's id, such as `a41`.
    #[track_caller]
    pub fn id(&self) -> &str {
        self.receipt["id"].as_str().unwrap_or_else(|| panic!("no receipt id for:\n{}", self.text))
    }

    #[track_caller]
    pub fn ref_of(&self, pattern: &str) -> String {
        let first = refs_in(&self.text, pattern).into_iter().next();
        first.unwrap_or_else(|| panic!("no ref for {pattern} in:\n{}", self.text))
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert!(!self.is_error, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn is(self, outcome: &str) -> Self {
        assert_eq!(self.outcome(), outcome, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn has_code(self, code: &str) -> Self {
        assert_eq!(self.code(), code, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.text.contains(text), "no {text:?} in:\n{}", self.text);
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.text.contains(text) && !self.receipt.to_string().contains(text), "{text:?} in {self:#?}");
        self
    }
}

/// The first ref of each line that matches the regular expression.
pub fn refs_in(text: &str, pattern: &str) -> Vec<String> {
    let (wanted, reference) = (Regex::new(pattern).unwrap(), Regex::new(r"\[ref=(\w+)").unwrap());
    let first_ref = |text: &str| Some(reference.captures(text)?[1].to_owned());
    let in_line = |line: &str| -> Vec<String> {
        // A row's controls each stand in a part of their own.
        let in_parts: Vec<String> =
            line.split(" | ").filter(|part| wanted.is_match(part)).filter_map(first_ref).collect();
        if in_parts.is_empty() { Vec::from_iter(first_ref(line)) } else { in_parts }
    };
    text.lines().filter(|line| wanted.is_match(line)).flat_map(in_line).collect()
}
