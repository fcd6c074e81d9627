//! MCP over standard input and output. The library's own transport has no way to answer a line that it cannot parse.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use super::{Server, refusal};
use crate::config::Config;
use crate::home::Home;
use crate::link::Link;
use crate::platform::{self, Reader, Writer};
use crate::wire;
use crate::wire::lines::Lines;

const FLUSH_WAIT: Duration = Duration::from_secs(1);

/// Serves until the input ends or the output breaks.
pub async fn serve(home: Home, config: Config) -> Result<()> {
    let roots = Some(super::roots::Roots::new(home.clone(), config.clone()));
    let link = Arc::new(Link::new(home, config.hello(None)));
    let (reader, writer) = platform::stdio_sockets().unwrap_or_else(|| {
        let (reader, writer) = rmcp::transport::io::stdio_pipes();
        (Box::new(reader), Box::new(writer))
    });
    let (outgoing, queue) = mpsc::unbounded_channel();
    let writing = tokio::spawn(write(writer, queue));
    let transport = Stdio { lines: Lines::new(reader), outgoing, link: link.clone(), has_asked: false };
    let served = match (Server { roots, ..Server::new(link) }).serve(transport).await {
        Ok(service) => service.waiting().await.map(drop).map_err(Into::into),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(error.into()),
    };
    let _ = tokio::time::timeout(FLUSH_WAIT, writing).await;
    served
}

async fn write(mut writer: Writer, mut queue: UnboundedReceiver<Vec<u8>>) -> io::Result<()> {
    while let Some(line) = queue.recv().await {
        writer.write_all(&line).await?;
        writer.flush().await?;
    }
    Ok(())
}

struct Stdio {
    lines: Lines<Reader>,
    outgoing: UnboundedSender<Vec<u8>>,
    link: Arc<Link>,
    has_asked: bool,
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.has_asked |= matches!(message, ServerJsonRpcMessage::Request(_));
        std::future::ready(self.outgoing.send(wire::encode(&message)).map_err(|_| io::ErrorKind::BrokenPipe.into()))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let line = tokio::select! {
                line = self.lines.next() => line.ok().flatten(),
                () = self.outgoing.closed() => None,
            };
            match line {
                // A stray response would end the library's handshake.
                Some(Ok(ClientJsonRpcMessage::Response(_) | ClientJsonRpcMessage::Error(_))) if !self.has_asked => {}
                Some(Ok(message)) => return Some(message),
                Some(Err(unusable)) if is_notification(&unusable.outline) => {}
                Some(Err(unusable)) => drop(self.outgoing.send(wire::encode(&refusal(&unusable)))),
                None => {
                    // The library would let running calls go on, and act for a client that has left.
                    self.link.hang_up();
                    return None;
                }
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn is_notification(outline: &Value) -> bool {
    outline["method"].is_string() && outline.get("id").is_none()
}
