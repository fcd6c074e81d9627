//! A front end's way to the host. It connects when first needed and again after a loss, and never repeats a call
//! that a host may have started.

pub mod connect;
pub mod runs;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value};
use surefoot_core::admin::AdminCommand;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::receipt::Receipt;
use surefoot_core::tool::Definition;
use surefoot_host::{Reply, catalog};
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::sync::{oneshot, watch};

use self::connect::HostSocket;
use crate::home::Home;
use crate::wire::{self, CallId, FromHost, Hello, ToHost};

/// The host answers within 45 s, and most MCP clients give up at 60 s.
const REPLY_WAIT: Duration = Duration::from_secs(55);
const MAX_TASKS_RESUMED: usize = 50;
/// The name under which the Python package connects.
const PYTHON_CLIENT: &str = "surefoot-python";

/// One client of the host. What is asked of it reaches the host in that order. Dropping it is hanging up.
pub struct Link {
    commands: UnboundedSender<Command>,
    next_id: AtomicU64,
    home: Home,
    hello: Hello,
    /// The latest call of which the host has said how far it has come.
    progress: watch::Receiver<Option<(CallId, String)>>,
}

enum Command {
    Call(CallId, Pending),
    Cancel(CallId),
    Acknowledge,
    UseSettings(Box<surefoot_core::settings::Settings>),
    Introduce(String),
    HangUp,
}

struct Pending {
    tool: String,
    request: Vec<u8>,
    is_sent: bool,
    is_cancelled: bool,
    reply: oneshot::Sender<Reply>,
}

impl Link {
    pub fn new(home: Home, hello: Hello) -> Self {
        let (commands, queue) = mpsc::unbounded_channel();
        let (reports, progress) = watch::channel(None);
        let pending = BTreeMap::new();
        tokio::spawn(
            ConnectionTask { home: home.clone(), hello: hello.clone(), commands: queue, pending, progress: reports }
                .run(),
        );
        Self { commands, next_id: AtomicU64::new(1), home, hello, progress }
    }

    /// How far the call has come, if its tool says.
    pub fn progress(&self, id: CallId) -> Option<String> {
        self.progress.borrow().clone().filter(|(call, _)| *call == id).map(|(_, text)| text)
    }

    pub fn settings(&self) -> &surefoot_core::settings::Settings {
        &self.hello.settings
    }

    /// Another client with the same settings.
    pub fn sibling(&self) -> Self {
        Self::new(self.home.clone(), self.hello.clone())
    }

    /// Sends the call now. The future gives its reply, whatever becomes of the host.
    pub fn call(&self, tool: &str, arguments: Map<String, Value>) -> (CallId, impl Future<Output = Reply> + use<'_>) {
        self.call_after(Duration::ZERO, tool, arguments)
    }

    /// For a request that has already `spent` some of the time in which it must be answered.
    pub fn call_after(
        &self,
        spent: Duration,
        tool: &str,
        arguments: Map<String, Value>,
    ) -> (CallId, impl Future<Output = Reply> + use<'_>) {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let call = ToHost::Call { id, tool: tool.to_owned(), arguments, spent_seconds: spent.as_secs() };
        (id, self.ask(id, tool.to_owned(), wire::encode(&call)))
    }

    /// The status of a run or a receipt. Unlike a call, it says nothing of what the model has read.
    pub async fn poll(&self, about: &str) -> Reply {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        self.ask(id, "run".into(), wire::encode(&ToHost::Poll { id, about: about.to_owned() })).await
    }

    pub async fn admin(&self, command: AdminCommand) -> Reply {
        self.send_admin(command).1.await
    }

    /// As [`Link::call`]. The MCP server uses it only to pass a person's answer on.
    pub fn send_admin(&self, command: AdminCommand) -> (CallId, impl Future<Output = Reply> + use<'_>) {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        (id, self.ask(id, command.tool().into(), wire::encode(&ToHost::Admin { id, command })))
    }

    pub async fn open_console(&self) -> Reply {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        self.ask(id, "console".into(), wire::encode(&ToHost::Console { id })).await
    }

    fn ask(&self, id: CallId, tool: String, request: Vec<u8>) -> impl Future<Output = Reply> + use<'_> {
        let (reply, answer) = oneshot::channel();
        let pending = Pending { tool: tool.clone(), request, is_sent: false, is_cancelled: false, reply };
        let _ = self.commands.send(Command::Call(id, pending));
        async move {
            match tokio::time::timeout(REPLY_WAIT, answer).await {
                Ok(Ok(reply)) => reply,
                Ok(Err(_)) => wire::unanswered(&tool, Code::Cancelled, "the client hung up during this call"),
                Err(_) => {
                    self.cancel(id);
                    wire::unanswered(&tool, Code::HostLost, "the host did not answer in time")
                }
            }
        }
    }

    /// Cancels the call or, after its reply, says that the reply did not reach its reader.
    pub fn cancel(&self, id: CallId) {
        let _ = self.commands.send(Command::Cancel(id));
    }

    pub fn acknowledge(&self) {
        let _ = self.commands.send(Command::Acknowledge);
    }

    /// Counts only before the first call.
    pub fn use_settings(&self, settings: surefoot_core::settings::Settings) {
        let _ = self.commands.send(Command::UseSettings(Box::new(settings)));
    }

    /// Says what a person knows this client by. Counts only before the first call.
    pub fn introduce(&self, label: String) {
        let _ = self.commands.send(Command::Introduce(label));
    }

    /// Ends the connection, which cancels the calls that are running.
    pub fn hang_up(&self) {
        let _ = self.commands.send(Command::HangUp);
    }

    /// Hangs up, and waits until all that came before has been written.
    pub async fn close(&self) {
        self.hang_up();
        let _ = tokio::time::timeout(Duration::from_secs(1), self.commands.closed()).await;
    }
}

/// The task behind a [`Link`]. `Break` means that the client has hung up.
struct ConnectionTask {
    home: Home,
    hello: Hello,
    commands: UnboundedReceiver<Command>,
    pending: BTreeMap<CallId, Pending>,
    progress: watch::Sender<Option<(CallId, String)>>,
}

impl ConnectionTask {
    async fn run(mut self) -> ControlFlow<()> {
        loop {
            let socket = self.connect().await?;
            self.exchange(socket).await?;
            for (_, call) in self.pending.extract_if(.., |_, call| call.is_sent || call.is_cancelled) {
                if call.is_sent {
                    let cause = "the host died during this call, and its tabs are gone";
                    let _ = call.reply.send(wire::unanswered(&call.tool, Code::HostLost, cause));
                } else {
                    call.withdraw();
                }
            }
        }
    }

    /// Waits until there is a call to make, and a host to make it to.
    async fn connect(&mut self) -> ControlFlow<(), HostSocket> {
        loop {
            while self.pending.is_empty() {
                let command = self.commands.recv().await;
                self.queue_command(command)?;
            }
            let home = self.home.clone();
            let settings = self.hello.settings.clone();
            let mut connecting = std::pin::pin!(connect::running_or_started(&home, &settings));
            let error = loop {
                tokio::select! {
                    biased;
                    command = self.commands.recv() => self.queue_command(command)?,
                    connected = &mut connecting => match connected {
                        Ok(socket) => return ControlFlow::Continue(socket),
                        Err(error) => break format!("{error:#}"),
                    },
                }
            };
            for call in std::mem::take(&mut self.pending).into_values() {
                call.refuse(Code::HostUnavailable, &error);
            }
        }
    }

    fn queue_command(&mut self, command: Option<Command>) -> ControlFlow<()> {
        match command {
            Some(Command::Call(id, call)) => drop(self.pending.insert(id, call)),
            Some(Command::Cancel(id)) => {
                if let Some(call) = self.pending.remove(&id) {
                    call.withdraw();
                }
            }
            Some(Command::Acknowledge) => {}
            Some(Command::UseSettings(settings)) => self.hello.settings = *settings,
            Some(Command::Introduce(name)) => {
                self.hello.is_script = name == PYTHON_CLIENT;
                self.hello.label = Some(name);
            }
            Some(Command::HangUp) | None => {
                for call in std::mem::take(&mut self.pending).into_values() {
                    call.withdraw();
                }
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
    }

    /// Returns when the connection ends. After a failed write, what the host had already said is still read.
    async fn exchange(&mut self, mut socket: HostSocket) -> ControlFlow<()> {
        let mut can_write = socket.send(&ToHost::Hello(Box::new(self.hello.clone()))).await.is_ok();
        loop {
            for call in self.pending.values_mut().filter(|call| !call.is_sent) {
                // The host ignores a line that lacks its end, so a write that failed started nothing.
                can_write = can_write && socket.outgoing.write_all(&call.request).await.is_ok();
                call.is_sent = can_write;
            }
            let message = tokio::select! {
                biased;
                incoming = socket.incoming.next_line() => match incoming {
                    Ok(Some(text)) if self.receive(&text).is_continue() => continue,
                    _ => return ControlFlow::Continue(()),
                },
                command = self.commands.recv(), if can_write => match command {
                    Some(Command::Call(id, call)) => {
                        self.pending.insert(id, call);
                        continue;
                    }
                    Some(Command::Cancel(id)) => {
                        self.pending.entry(id).and_modify(|call| call.is_cancelled = true);
                        ToHost::Cancel { id }
                    }
                    Some(Command::Acknowledge) => ToHost::Acknowledge,
                    Some(Command::UseSettings(_) | Command::Introduce(_)) => continue,
                    Some(Command::HangUp) | None => return ControlFlow::Break(()),
                },
            };
            can_write = socket.send(&message).await.is_ok();
        }
    }

    /// Keeps what the next host needs to know of this client, should there be one.
    fn remember(&mut self, reply: &Reply) {
        let tasks = self.hello.resumes.get_or_insert_default();
        let Receipt { task: Some(task), tool, evidence, .. } = &reply.receipt else { return };
        let is_read = tool == "run" || catalog::named(tool).is_some_and(Definition::is_read_only);
        // Forget a task that this client ended, or the next host would report that someone else stopped it.
        if evidence.status.is_some() {
            tasks.retain(|other| other != task);
        } else if !is_read && !tasks.contains(task) {
            tasks.push(task.clone());
            tasks.drain(..tasks.len().saturating_sub(MAX_TASKS_RESUMED));
        }
    }

    /// `Break` if the host is closing.
    fn receive(&mut self, text: &str) -> ControlFlow<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "snake_case")]
        enum Envelope {
            Reply { id: CallId },
        }

        match serde_json::from_str(text) {
            Ok(FromHost::Reply { id, reply }) => {
                if let Some(call) = self.pending.remove(&id) {
                    self.remember(&reply);
                    let _ = call.reply.send(*reply);
                }
            }
            Ok(FromHost::Closing) => {
                for call in self.pending.values_mut() {
                    call.is_sent = false;
                }
                return ControlFlow::Break(());
            }
            Ok(FromHost::Progress { id, text }) => _ = self.progress.send(Some((id, text))),
            Ok(FromHost::Status(_) | FromHost::Staying { .. } | FromHost::Error(_)) => {}
            Err(_) => {
                if let Ok(Envelope::Reply { id }) = serde_json::from_str(text)
                    && let Some(call) = self.pending.remove(&id)
                {
                    let cause = "this version of surefoot cannot read the host's reply (to replace the host, run `surefoot host stop`)";
                    let _ = call.reply.send(wire::unanswered(&call.tool, Code::InternalError, cause));
                }
            }
        }
        ControlFlow::Continue(())
    }
}

impl Pending {
    fn refuse(self, code: Code, message: &str) {
        let _ = self.reply.send(Reply::of_error(&self.tool, &ToolError::refused(code, message)));
    }

    fn withdraw(self) {
        self.refuse(Code::Cancelled, "the call was cancelled before it was sent.");
    }
}
