//! The client: NUL-ended JSON over a pipe, replies routed by id, events handed over in order.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};

use super::{Command, Event, MAX_MESSAGE_BYTES, ProtocolError, framing, json};
use crate::model::SessionId;
use crate::{Error, Result};

/// The longest that any call waits. Most callers wait less.
const CALL_TIMEOUT: Duration = Duration::from_secs(40);

#[derive(Clone)]
pub struct Connection {
    calls: Arc<Mutex<Calls>>,
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
}

/// Sends commands to one target: the browser itself, a tab, a frame or a worker.
#[derive(Clone)]
pub struct Session {
    connection: Connection,
    /// Empty for the browser's own session.
    pub id: SessionId,
}

/// Runs on the reader's task, so it must not wait. It sees each event before any later reply is delivered.
pub trait Listener: Send + 'static {
    fn event(&self, session: &str, event: Event);
    /// Gives the error for the calls that are still waiting.
    fn closed(&self) -> Error;
}

#[derive(Default)]
struct Calls {
    last_id: u64,
    is_closed: bool,
    waiting: HashMap<u64, WaitingCall>,
}

struct WaitingCall {
    session: SessionId,
    method: &'static str,
    reply: oneshot::Sender<Result<String>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Outgoing<'a> {
    id: u64,
    method: &'a str,
    params: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "str::is_empty")]
    session_id: &'a str,
}

/// Fields stay raw, so that no depth or spelling in them can spoil the message.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Incoming<'a> {
    id: Option<u64>,
    method: Option<&'a str>,
    session_id: Option<&'a str>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

impl Connection {
    pub fn new(mut writer: impl AsyncWrite + Send + Unpin + 'static) -> Self {
        let (outgoing, mut queued) = mpsc::unbounded_channel::<Vec<u8>>();
        tokio::spawn(async move {
            let mut messages = Vec::new();
            while queued.recv_many(&mut messages, 64).await > 0 {
                if writer.write_all(&messages.concat()).await.is_err() || writer.flush().await.is_err() {
                    break;
                }
                messages.clear();
            }
        });
        Self { calls: Arc::default(), outgoing }
    }

    pub fn listen(&self, reader: impl AsyncRead + Send + Unpin + 'static, listener: impl Listener) {
        // The task keeps no sender, so that dropping the last handle closes the pipe and ends the browser.
        let calls = Arc::clone(&self.calls);
        tokio::spawn(async move {
            let mut reader = BufReader::with_capacity(1 << 16, reader);
            while let Some(bytes) = framing::next_message(&mut reader, MAX_MESSAGE_BYTES).await {
                route(&String::from_utf8_lossy(&bytes), &calls, &listener);
            }
            let error = listener.closed();
            let mut calls = calls.lock();
            calls.is_closed = true;
            for (_, call) in calls.waiting.drain() {
                _ = call.reply.send(Err(error.clone()));
            }
        });
    }

    /// The browser's own session.
    pub fn root(&self) -> Session {
        Session { connection: self.clone(), id: SessionId::default() }
    }
}

fn route(text: &str, calls: &Mutex<Calls>, listener: &impl Listener) {
    let Ok(message) = serde_json::from_str::<Incoming>(text) else {
        return tracing::warn!(bytes = text.len(), "skipped a message from the browser");
    };
    if let Some(method) = message.method {
        tracing::trace!(method, "event");
        if let Some(event) = Event::decode(method, message.params.map_or("{}", RawValue::get)) {
            listener.event(message.session_id.unwrap_or_default(), event);
        }
    } else if let Some(WaitingCall { method, reply, .. }) = message.id.and_then(|id| calls.lock().waiting.remove(&id)) {
        tracing::trace!(method, "reply");
        _ = reply.send(match message.error {
            Some(error) => Err(ProtocolError::decode(method, error.get()).into()),
            None => Ok(message.result.map_or("{}", RawValue::get).to_owned()),
        });
    }
}

impl Session {
    /// Another session on the same connection.
    pub fn sibling(&self, id: impl Into<SessionId>) -> Self {
        Self { connection: self.connection.clone(), id: id.into() }
    }

    pub fn is_root(&self) -> bool {
        self.id.is_empty()
    }

    /// Sends at once, not when awaited, so that several calls can share one round trip.
    pub fn call<C: Command>(&self, command: C) -> impl Future<Output = Result<C::Reply>> + Send + use<C> {
        let method = command.method();
        let (reply, answer) = oneshot::channel();
        self.write(method, to_raw_value(&command).ok(), Some(reply));
        async move {
            let answer = tokio::time::timeout(CALL_TIMEOUT, answer).await.map_err(|_| Error::Unresponsive)?;
            let text = answer.map_err(|_| Error::BrowserGone)??;
            json::decode(&text)
                .map_err(|error| ProtocolError::other(method, format!("unexpected reply: {error}")).into())
        }
    }

    /// As [`Session::call`], for a command of which only the success matters.
    pub fn run<C: Command>(&self, command: C) -> impl Future<Output = Result<()>> + Send + use<C> {
        let call = self.call(command);
        async move { call.await.map(drop) }
    }

    /// Sends a command whose reply is not waited for.
    pub fn send(&self, command: impl Command) {
        self.write(command.method(), to_raw_value(&command).ok(), None);
    }

    /// Fails the calls that are waiting, since a detached session answers nothing more.
    pub fn abandon(&self, error: &Error) {
        let mut calls = self.connection.calls.lock();
        for (_, call) in calls.waiting.extract_if(|_, call| call.session == self.id) {
            _ = call.reply.send(Err(error.clone()));
        }
    }

    fn write(
        &self,
        method: &'static str,
        params: Option<Box<RawValue>>,
        reply: Option<oneshot::Sender<Result<String>>>,
    ) {
        tracing::trace!(method, "send");
        let mut calls = self.connection.calls.lock();
        calls.last_id += 1;
        let id = calls.last_id;
        if let Some(reply) = reply
            && !calls.is_closed
        {
            calls.waiting.retain(|_, call| !call.reply.is_closed());
            calls.waiting.insert(id, WaitingCall { session: self.id.clone(), method, reply });
        }
        let mut bytes = serde_json::to_vec(&Outgoing { id, method, params, session_id: &self.id }).unwrap_or_default();
        bytes.push(0);
        _ = self.connection.outgoing.send(bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cdp::browser::GetVersion;

    impl Listener for mpsc::UnboundedSender<Event> {
        fn event(&self, _session: &str, event: Event) {
            _ = self.send(event);
        }

        fn closed(&self) -> Error {
            Error::BrowserGone
        }
    }

    #[tokio::test]
    async fn odd_messages_never_end_the_connection() {
        let (ours, mut theirs) = tokio::io::duplex(1 << 20);
        let (reader, writer) = tokio::io::split(ours);
        let (events, mut heard) = mpsc::unbounded_channel();
        let connection = Connection::new(writer);
        connection.listen(reader, events);
        let reply = connection.root().call(GetVersion {});
        let orphan = connection.root().run(GetVersion {});

        let deep = format!("{}{}", "[".repeat(5000), "]".repeat(5000));
        let odd = format!(
            "not json\0\0{{\"id\":99}}\0{{\"method\":\"New.event\",\"params\":{{\"deep\":{deep}}},\"novel\":1}}\0\
             {{\"method\":\"Page.javascriptDialogClosed\",\"params\":{{\"deep\":{deep},\"result\":true}},\"novel\":1}}\0\
             {{\"id\":1,\"result\":{{\"deep\":{deep},\"kind\":\"unheardOf\",\"product\":\"a\\ud800\"}}}}\0"
        );
        theirs.write_all(&[b"\xff\xfe\0", odd.as_bytes()].concat()).await.unwrap();
        assert_eq!(reply.await.unwrap().product, "a\u{fffd}");
        assert!(matches!(heard.recv().await.unwrap(), Event::DialogClosed { is_accepted: true, .. }));

        drop(theirs);
        assert!(matches!(orphan.await, Err(Error::BrowserGone)));
    }
}
