//! A thin DevTools client: NUL-ended JSON over a pipe, replies routed by id, events handed over in order.

mod framing;
pub mod json;
pub mod socket;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};

use crate::{Error, Result};

/// A larger message is skipped, and the call that it answers runs into its deadline.
const MAX_MESSAGE_BYTES: usize = 96 << 20;
/// The backstop. Callers that know better wait less.
const CALL_DEADLINE: Duration = Duration::from_secs(40);

#[derive(Clone)]
pub struct Connection {
    calls: Arc<Mutex<Calls>>,
    outbox: mpsc::UnboundedSender<Vec<u8>>,
}

/// Commands for one target. The browser's own session has no id.
#[derive(Clone)]
pub struct Session {
    connection: Connection,
    pub id: Option<Arc<str>>,
}

pub struct Event<'a> {
    pub session: Option<&'a str>,
    pub method: &'a str,
    params: &'a str,
}

/// Runs on the reader's task, so it must not wait. It sees each event before any later reply is delivered.
pub trait Listener: Send + 'static {
    fn event(&self, event: &Event);
    fn closed(&self);
}

#[derive(Default)]
struct Calls {
    last_id: u64,
    is_closed: bool,
    waiting: HashMap<u64, Waiting>,
}

struct Waiting {
    session: Option<Arc<str>>,
    method: &'static str,
    reply: oneshot::Sender<Result<String>>,
}

/// Fields stay raw, so that no depth or spelling in them can spoil the message.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message<'a> {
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

impl Event<'_> {
    /// `None` if a field that we need is missing: the event is then ignored.
    pub fn params<T: DeserializeOwned>(&self) -> Option<T> {
        json::decode(self.params).inspect_err(|error| tracing::debug!(self.method, %error, "odd event")).ok()
    }
}

impl Connection {
    pub fn new(mut writer: impl AsyncWrite + Send + Unpin + 'static) -> Self {
        let (outbox, mut queued) = mpsc::unbounded_channel::<Vec<u8>>();
        tokio::spawn(async move {
            let mut messages = Vec::new();
            while queued.recv_many(&mut messages, 64).await > 0 {
                if writer.write_all(&messages.concat()).await.is_err() || writer.flush().await.is_err() {
                    break;
                }
                messages.clear();
            }
        });
        Self { calls: Arc::default(), outbox }
    }

    pub fn listen(&self, reader: impl AsyncRead + Send + Unpin + 'static, listener: impl Listener) {
        // Without the sender, so that dropping the last handle closes the pipe and ends the browser.
        let calls = Arc::clone(&self.calls);
        tokio::spawn(async move {
            let mut reader = BufReader::with_capacity(1 << 16, reader);
            while let Some(bytes) = framing::next_message(&mut reader, MAX_MESSAGE_BYTES).await {
                route(&String::from_utf8_lossy(&bytes), &calls, &listener);
            }
            listener.closed();
            let mut calls = calls.lock();
            calls.is_closed = true;
            calls.waiting.clear();
        });
    }

    pub fn session(&self, id: Option<&str>) -> Session {
        Session { connection: self.clone(), id: id.map(Arc::from) }
    }

    /// A detached session answers nothing more.
    pub fn abandon(&self, session: &str, error: &Error) {
        let mut calls = self.calls.lock();
        for (_, waiting) in calls.waiting.extract_if(|_, waiting| waiting.session.as_deref() == Some(session)) {
            _ = waiting.reply.send(Err(error.clone()));
        }
    }
}

fn route(text: &str, calls: &Mutex<Calls>, listener: &impl Listener) {
    #[derive(Default, Deserialize)]
    struct Failure {
        message: String,
    }
    let Ok(message) = serde_json::from_str::<Message>(text) else {
        return tracing::warn!(bytes = text.len(), "skipped a message from the browser");
    };
    if let Some(method) = message.method {
        tracing::trace!(method, "event");
        listener.event(&Event {
            session: message.session_id,
            method,
            params: message.params.map_or("{}", RawValue::get),
        });
    } else if let Some(Waiting { method, reply, .. }) = message.id.and_then(|id| calls.lock().waiting.remove(&id)) {
        tracing::trace!(method, "reply");
        _ = reply.send(match message.error {
            Some(error) => Err(Error::Protocol {
                method,
                message: json::decode::<Failure>(error.get()).unwrap_or_default().message,
            }),
            None => Ok(message.result.map_or("{}", RawValue::get).to_owned()),
        });
    }
}

impl Session {
    /// Another session on the same connection.
    pub fn sibling(&self, id: &str) -> Self {
        self.connection.session(Some(id))
    }

    /// Sends at once, not when awaited, so that several calls can share one round trip.
    pub fn call<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Result<T>> + use<T> {
        let (reply, answer) = oneshot::channel();
        self.write(method, params, Some(reply));
        async move {
            let answer = tokio::time::timeout(CALL_DEADLINE, answer).await.map_err(|_| Error::Unresponsive)?;
            json::decode(&answer.map_err(|_| Error::BrowserGone)??)
                .map_err(|error| Error::Protocol { method, message: format!("unexpected reply: {error}") })
        }
    }

    /// A call whose result says nothing.
    pub fn command(&self, method: &'static str, params: Value) -> impl Future<Output = Result<()>> + use<> {
        let call = self.call::<serde::de::IgnoredAny>(method, params);
        async move { call.await.map(drop) }
    }

    /// A call whose reply is not waited for.
    pub fn send(&self, method: &'static str, params: Value) {
        self.write(method, params, None);
    }

    fn write(&self, method: &'static str, params: Value, reply: Option<oneshot::Sender<Result<String>>>) {
        tracing::trace!(method, "send");
        let mut calls = self.connection.calls.lock();
        calls.last_id += 1;
        let id = calls.last_id;
        if let (Some(reply), false) = (reply, calls.is_closed) {
            calls.waiting.retain(|_, waiting| !waiting.reply.is_closed());
            calls.waiting.insert(id, Waiting { session: self.id.clone(), method, reply });
        }
        let mut message = json!({ "id": id, "method": method });
        message["params"] = params;
        if let Some(session) = &self.id {
            message["sessionId"] = session.as_ref().into();
        }
        let mut bytes = message.to_string().into_bytes();
        bytes.push(0);
        _ = self.connection.outbox.send(bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Listener for mpsc::UnboundedSender<String> {
        fn event(&self, event: &Event) {
            _ = self.send(event.method.to_owned());
        }

        fn closed(&self) {}
    }

    #[tokio::test]
    async fn odd_messages_never_end_the_connection() {
        #[derive(Deserialize)]
        struct Reply {
            text: String,
        }
        let (ours, mut theirs) = tokio::io::duplex(1 << 20);
        let (reader, writer) = tokio::io::split(ours);
        let (events, mut heard) = mpsc::unbounded_channel();
        let connection = Connection::new(writer);
        connection.listen(reader, events);
        let reply = connection.session(None).call::<Reply>("Any.call", json!({}));
        let orphan = connection.session(None).command("Any.call", json!({}));

        let deep = format!("{}{}", "[".repeat(5000), "]".repeat(5000));
        let odd = format!(
            "not json\0\0{{\"id\":99}}\0{{\"method\":\"New.event\",\"params\":{{\"deep\":{deep}}},\"novel\":1}}\0\
             {{\"id\":1,\"result\":{{\"deep\":{deep},\"kind\":\"unheardOf\",\"text\":\"a\\ud800\"}}}}\0"
        );
        theirs.write_all(&[b"\xff\xfe\0", odd.as_bytes()].concat()).await.unwrap();
        assert_eq!(reply.await.unwrap().text, "a\u{fffd}");
        assert_eq!(heard.recv().await.unwrap(), "New.event");

        drop(theirs);
        assert!(matches!(orphan.await, Err(Error::BrowserGone)));
    }
}
