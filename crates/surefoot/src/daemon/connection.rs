//! One client's connection, from the host's side: it runs the calls side by side and passes on their cancellations.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use surefoot_core::error::{Code, ToolError};
use surefoot_core::receipt::{Outcome, Receipt};
use surefoot_core::settings::Settings;
use surefoot_host::{Client, Reply};
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio_util::sync::CancellationToken;

use super::Daemon;
use crate::platform::{Reader, Writer};
use crate::wire::lines::{Lines, Unusable};
use crate::wire::{self, CallId, FromHost, Greeting, Hello, ToHost, VERSION};

const MAX_RUNNING_CALLS: usize = 256;
/// A cancel that crosses the reply on its way still has to reach the host.
const LATE_CANCEL_WINDOW: Duration = Duration::from_secs(10);
/// How long cancelled calls get to say how they ended when the host is exiting.
const LAST_REPLY_WAIT: Duration = Duration::from_secs(2);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);

struct Connection {
    daemon: Arc<Daemon>,
    client: Option<Arc<Client>>,
    outgoing: UnboundedSender<Vec<u8>>,
    finished: UnboundedSender<(CallId, Reply)>,
    running: HashMap<CallId, (String, CancellationToken)>,
    answered: HashMap<CallId, (Instant, CancellationToken)>,
}

pub(super) async fn serve(daemon: Arc<Daemon>, reader: Reader, writer: Writer) {
    let (outgoing, queue) = mpsc::unbounded_channel();
    let (finished, mut replies) = mpsc::unbounded_channel();
    let _ = outgoing.send(wire::encode(&Greeting { version: VERSION.into(), pid: std::process::id() }));
    let writing = tokio::spawn(write(writer, queue));
    let closing = daemon.closing.clone();
    let mut connection =
        Connection { daemon, client: None, outgoing, finished, running: HashMap::new(), answered: HashMap::new() };
    let mut lines = Lines::new(reader);
    loop {
        tokio::select! {
            biased;
            () = closing.cancelled() => break connection.close(&mut replies).await,
            Some((id, reply)) = replies.recv() => connection.answer(id, reply),
            line = lines.next() => match line {
                Ok(Some(Ok(message))) => connection.handle(message),
                Ok(Some(Err(unusable))) => connection.refuse(&unusable),
                Ok(None) | Err(_) => break,
            },
        }
    }
    drop(connection);
    let _ = writing.await;
}

async fn write(mut writer: Writer, mut queue: UnboundedReceiver<Vec<u8>>) {
    while let Some(line) = queue.recv().await
        && writer.write_all(&line).await.is_ok()
    {}
}

impl Connection {
    fn handle(&mut self, message: ToHost) {
        match message {
            ToHost::Hello(hello) => self.join(*hello),
            ToHost::Call { id, tool, arguments, spent_seconds } => {
                let outgoing = self.outgoing.downgrade();
                self.start(id, tool.clone(), |client, cancel| async move {
                    tokio::select! {
                        biased;
                        reply = client.call(&tool, arguments, Duration::from_secs(spent_seconds), cancel) => reply,
                        never = report_progress(&client, id, outgoing) => match never {},
                    }
                });
            }
            ToHost::Poll { id, about } => {
                self.start(id, "run".into(), |client, _| async move { client.poll(&about).await })
            }
            ToHost::Admin { id, command } => self
                .start(id, command.tool().into(), |client, cancel| async move { client.admin(command, cancel).await }),
            ToHost::Console { id } => {
                let daemon = Arc::clone(&self.daemon);
                self.start(id, "console".into(), |client, _| async move {
                    client.lend_settings_to_console();
                    console_reply(&daemon).await
                })
            }
            ToHost::Cancel { id } => {
                let running = self.running.get(&id).map(|(_, cancel)| cancel);
                if let Some(cancel) = running.or(self.answered.get(&id).map(|(_, cancel)| cancel)) {
                    cancel.cancel();
                }
            }
            ToHost::Acknowledge => {
                if let Some(client) = &self.client {
                    client.acknowledge();
                }
            }
            ToHost::Status => {
                self.send(&FromHost::Status(serde_json::to_value(self.daemon.host.status()).unwrap_or_default()));
            }
            ToHost::Retire => {
                self.daemon.state.lock().is_retiring = true;
                self.daemon.changed.notify_one();
                if self.daemon.has_tabs_in_use(&self.daemon.state.lock()) {
                    self.send(&FromHost::Staying { settings: serde_json::json!(Settings::default()) });
                }
            }
            ToHost::Stop => self.daemon.closing.cancel(),
        }
    }

    fn join(&mut self, hello: Hello) {
        if self.client.is_some() {
            return self.send(&FromHost::Error("a connection says hello only once".into()));
        }
        let client = self.daemon.host.connect(hello.settings, hello.name, hello.label, hello.is_script);
        if let Some(tasks) = hello.resumes {
            client.resume(tasks);
        }
        self.client = Some(Arc::new(client));
        let mut state = self.daemon.state.lock();
        state.clients += 1;
        state.last_needed = Instant::now();
        if let Some(milliseconds) = hello.idle_timeout {
            state.idle_timeout = Duration::from_millis(milliseconds);
            self.daemon.changed.notify_one();
        }
    }

    fn start<F>(&mut self, id: CallId, tool: String, work: impl FnOnce(Arc<Client>, CancellationToken) -> F)
    where
        F: Future<Output = Reply> + Send + 'static,
    {
        let refuse = |code, message: &str| self.reply(id, Reply::of_error(&tool, &ToolError::refused(code, message)));
        let Some(client) = self.client.clone() else {
            return refuse(
                Code::HostUnavailable,
                "the host could not read this client's settings, and may be of another version. Run `surefoot host stop`.",
            );
        };
        if self.running.contains_key(&id) {
            return self.send(&FromHost::Error(format!("call {id} is still running")));
        }
        if self.running.len() >= MAX_RUNNING_CALLS {
            return refuse(
                Code::TooManyCalls,
                &format!("{MAX_RUNNING_CALLS} calls are running. Wait for some to end."),
            );
        }
        let cancel = CancellationToken::new();
        self.running.insert(id, (tool.clone(), cancel.clone()));
        let daemon = self.daemon.clone();
        let finished = self.finished.clone();
        daemon.state.lock().calls += 1;
        let work = work(client, cancel.clone());
        tokio::spawn(async move {
            let reply = survive_panic(&tool, work).await;
            if finished.send((id, reply)).is_err() {
                cancel.cancel();
            }
            daemon.state.lock().calls -= 1;
        });
    }

    fn answer(&mut self, id: CallId, reply: Reply) {
        self.reply(id, reply);
        self.answered.retain(|_, (at, _)| at.elapsed() < LATE_CANCEL_WINDOW);
        if let Some((_, cancel)) = self.running.remove(&id) {
            self.answered.insert(id, (Instant::now(), cancel));
        }
    }

    fn refuse(&self, unusable: &Unusable) {
        let call = &unusable.outline["call"];
        match call["id"].as_u64() {
            Some(id) => self.reply(id, unusable.reply(call["tool"].as_str().unwrap_or_default())),
            None => self.send(&FromHost::Error(unusable.message())),
        }
    }

    /// Answers every call that was started, so that the client may take the others to the next host.
    async fn close(&mut self, replies: &mut UnboundedReceiver<(CallId, Reply)>) {
        for (_, cancel) in self.running.values() {
            cancel.cancel();
        }
        let deadline = tokio::time::Instant::now() + LAST_REPLY_WAIT;
        while !self.running.is_empty()
            && let Ok(Some((id, reply))) = tokio::time::timeout_at(deadline, replies.recv()).await
        {
            self.answer(id, reply);
        }
        for (id, (tool, _)) in &self.running {
            self.reply(*id, wire::unanswered(tool, Code::HostLost, "the host was stopped during this call"));
        }
        self.send(&FromHost::Closing);
    }

    fn reply(&self, id: CallId, reply: Reply) {
        self.send(&FromHost::Reply { id, reply: Box::new(reply) });
    }

    fn send(&self, message: &FromHost) {
        let _ = self.outgoing.send(wire::encode(message));
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        for (_, cancel) in self.running.values() {
            cancel.cancel();
        }
        if let Some(client) = &self.client {
            client.hang_up();
            self.daemon.state.lock().clients -= 1;
            self.daemon.changed.notify_one();
        }
    }
}

async fn report_progress(client: &Client, id: CallId, outgoing: mpsc::WeakUnboundedSender<Vec<u8>>) -> Infallible {
    loop {
        tokio::time::sleep(PROGRESS_INTERVAL).await;
        if let Some((text, outgoing)) = client.progress().zip(outgoing.upgrade()) {
            let _ = outgoing.send(wire::encode(&FromHost::Progress { id, text }));
        }
    }
}

async fn console_reply(daemon: &Daemon) -> Reply {
    let links = match daemon.console.links().await {
        Ok(links) => links,
        Err(error) => {
            return Reply::of_error("console", &ToolError::failed(Code::HostUnavailable, format!("{error:#}")));
        }
    };
    let mut receipt = Receipt::new("console", Outcome::Verified, "the console is served");
    receipt.evidence.console = Some(links);
    Reply::new(receipt, Vec::new())
}

async fn survive_panic(tool: &str, call: impl Future<Output = Reply>) -> Reply {
    let caught = futures_util::FutureExt::catch_unwind(std::panic::AssertUnwindSafe(call)).await;
    let cause = "a bug in surefoot ended this call (please report it, with host.log from surefoot's home)";
    caught.unwrap_or_else(|_| wire::unanswered(tool, Code::InternalError, cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_leaves_an_action_uncertain() {
        let receipt = survive_panic("browser_click", async { panic!("on purpose") }).await.receipt;
        assert_eq!((receipt.outcome, receipt.code), (Outcome::Uncertain, Some(Code::InternalError)));
    }
}
