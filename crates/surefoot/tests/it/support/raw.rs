//! JSON lines by hand, for what no client library would send.

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader, Lines};
use tokio::process::Child;

use super::within;

pub struct Raw {
    incoming: Lines<BufReader<Box<dyn AsyncRead + Send + Unpin>>>,
    outgoing: Box<dyn AsyncWrite + Send + Unpin>,
}

impl Raw {
    pub fn new(
        reader: impl AsyncRead + Send + Unpin + 'static,
        writer: impl AsyncWrite + Send + Unpin + 'static,
    ) -> Self {
        Self { incoming: BufReader::new(Box::new(reader) as Box<_>).lines(), outgoing: Box::new(writer) }
    }

    pub fn of(child: &mut Child) -> Self {
        Self::new(child.stdout.take().unwrap(), child.stdin.take().unwrap())
    }

    pub async fn send(&mut self, line: impl ToString) {
        within("a write", self.outgoing.write_all((line.to_string() + "\n").as_bytes())).await.unwrap();
    }

    /// `Null` at the end of the stream.
    pub async fn receive(&mut self) -> Value {
        let line = within("a line", self.incoming.next_line()).await.ok().flatten();
        line.map(|line| serde_json::from_str(&line).unwrap()).unwrap_or_default()
    }

    pub async fn exchange(&mut self, line: impl ToString) -> Value {
        self.send(line).await;
        self.receive().await
    }

    /// Sends an MCP request.
    pub async fn request(&mut self, id: u64, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })).await;
    }

    /// MCP's handshake. Gives the server's result.
    pub async fn initialize(&mut self, revision: &str) -> Value {
        let client = json!({ "name": "tests", "version": "1" });
        self.request(0, "initialize", json!({ "protocolVersion": revision, "capabilities": {}, "clientInfo": client }))
            .await;
        let result = self.receive().await["result"].take();
        self.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })).await;
        result
    }
}

/// What each request of the sessionless protocol carries in `_meta`.
pub fn modern_meta() -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": { "name": "tests", "version": "1" },
        "io.modelcontextprotocol/clientCapabilities": {},
    })
}
