//! A tab's console.
//!
//! The browser keeps a page's last 1,000 messages by itself, and repeats them when a session asks to hear of new ones.
//! So we listen only for the moment of a read: a page pays nothing for this, and one that floods its console floods
//! only itself. Keeping messages across pages does mean listening all the time, which pauses while they pour in.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use surefoot_core::encode::clip;
use surefoot_core::tool::values::Level;

use super::look::FRAME_DEADLINE;
use super::{Page, State};
use crate::Result;
use crate::cdp::{Event, Session};

const MAX_MESSAGES: usize = 1000;
const MAX_TEXT_BYTES: usize = 1000;
const MAX_ARGUMENTS: usize = 20;
/// Of the newest messages, how many objects are opened, and how many properties of each are shown.
const MAX_OBJECTS: usize = 50;
const MAX_PROPERTIES: usize = 8;
/// More than this in a second is a flood.
const FLOOD_MESSAGES: usize = 1500;

/// The texts are the page's.
#[derive(Clone)]
pub struct ConsoleMessage {
    pub level: Level,
    /// As the page called it: log, warning, assert and so on.
    pub kind: String,
    /// An address and a line, or empty.
    pub source: String,
    parts: Vec<Part>,
    /// Of the top document.
    generation: u64,
    time: f64,
}

#[derive(Clone)]
struct Part {
    text: String,
    /// An object whose properties have not been asked for yet.
    object: Option<(Session, String)>,
}

#[derive(Default)]
pub(crate) struct Console {
    messages: VecDeque<ConsoleMessage>,
    pub(super) is_kept: bool,
    is_listening: bool,
    is_reading: bool,
    /// The page whose flood made us stop listening.
    flooded: Option<u64>,
    /// When this second began, and how many messages it has had.
    pace: Option<(Instant, usize)>,
    /// How many of each level have come since a client was last told.
    news: [usize; 4],
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Notice {
    #[serde(rename = "type", alias = "level")]
    kind: String,
    text: Option<String>,
    args: Vec<Argument>,
    exception: Option<Argument>,
    url: String,
    line_number: u64,
    timestamp: f64,
    stack_trace: Option<Box<Notice>>,
    call_frames: Vec<Notice>,
    #[serde(alias = "exceptionDetails")]
    entry: Option<Box<Notice>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Argument {
    #[serde(rename = "type")]
    kind: String,
    subtype: String,
    value: Value,
    description: Option<String>,
    object_id: Option<String>,
}

impl Argument {
    fn text(&self) -> String {
        match (&self.description, &self.value) {
            (Some(text), _) | (None, Value::String(text)) => clip(text, MAX_TEXT_BYTES).into_owned(),
            _ if self.kind == "undefined" => self.kind.clone(),
            (None, value) => value.to_string(),
        }
    }
}

impl ConsoleMessage {
    pub fn text(&self) -> String {
        let parts: Vec<&str> = self.parts.iter().map(|part| part.text.as_str()).collect();
        parts.join(" ")
    }

    fn of(notice: Notice, session: &Session, generation: u64) -> Self {
        let mut time = notice.timestamp;
        let mut notice = match notice {
            Notice { entry: Some(entry), .. } => *entry,
            notice => notice,
        };
        time = time.max(notice.timestamp);
        let own_text = notice.text.take().map(|text| match notice.exception.take() {
            Some(thrown) => format!("{text} {}", thrown.text()),
            None => text,
        });
        let part = |argument: &Argument| {
            let is_plain = argument.kind == "object" && matches!(argument.subtype.as_str(), "" | "array");
            let object = argument.object_id.clone().filter(|_| is_plain).map(|id| (session.clone(), id));
            Part { text: argument.text(), object }
        };
        let mut room = MAX_TEXT_BYTES;
        let parts = match own_text {
            Some(text) => vec![Part { text: clip(&text, MAX_TEXT_BYTES).into_owned(), object: None }],
            None => (notice.args.iter().take(MAX_ARGUMENTS).map(part))
                .take_while(|part| {
                    let has_room = room > 0;
                    room = room.saturating_sub(part.text.len());
                    has_room
                })
                .collect(),
        };
        let frame = notice.stack_trace.as_ref().and_then(|stack| stack.call_frames.first());
        let place = frame.filter(|_| notice.url.is_empty()).unwrap_or(&notice);
        let source = match place.url.as_str() {
            "" => String::new(),
            url => format!("{}:{}", clip(url, 200), place.line_number.saturating_add(1)),
        };
        let kind = if notice.kind.is_empty() { "error".to_owned() } else { clip(&notice.kind, 20).into_owned() };
        let level = match kind.as_str() {
            "error" | "assert" => Level::Error,
            "warning" => Level::Warning,
            "log" | "info" | "count" | "dir" | "dirxml" | "table" | "time" | "timeEnd" => Level::Info,
            _ => Level::Debug,
        };
        Self { level, kind, source, parts, generation, time }
    }
}

impl State {
    pub(crate) fn sessions(&self) -> Vec<Session> {
        let mut sessions: Vec<Session> = self.frames.iter().filter_map(|(_, frame)| frame.session.clone()).collect();
        sessions.sort_by(|a, b| a.id.cmp(&b.id));
        sessions.dedup_by(|a, b| a.id == b.id);
        sessions
    }

    /// The browser then repeats the present page's messages, so those that we had are dropped.
    pub(super) fn listen_to_console(&mut self) {
        if !std::mem::replace(&mut self.console.is_listening, true) {
            let generation = self.frames.main().generation;
            self.console.messages.retain(|message| message.generation != generation);
            (self.console.flooded, self.console.pace) = (None, None);
            self.sessions().iter().for_each(|session| self.console.carry_to(session));
        }
    }

    pub(super) fn leave_console(&mut self) {
        if std::mem::take(&mut self.console.is_listening) {
            for session in self.sessions() {
                session.send("Runtime.disable", json!({}));
                session.send("Log.disable", json!({}));
            }
        }
    }

    pub(super) fn note_for_console(&mut self, event: &Event, session: &Session) -> Option<()> {
        if !self.console.is_listening && self.console.flooded.is_none() {
            return None;
        }
        let generation = self.frames.main().generation;
        if self.console.flooded.is_some_and(|flooded| flooded != generation) && self.console.is_kept {
            self.listen_to_console();
        }
        let console = &mut self.console;
        let is_message =
            matches!(event.method, "Runtime.consoleAPICalled" | "Runtime.exceptionThrown" | "Log.entryAdded");
        let message =
            ConsoleMessage::of((is_message && console.is_listening).then(|| event.params())??, session, generation);
        console.news[message.level as usize] += 1;
        console.messages.push_back(message);
        console.messages.drain(..console.messages.len().saturating_sub(MAX_MESSAGES));

        let pace = console.pace.filter(|(since, _)| since.elapsed() < Duration::from_secs(1));
        let (since, count) = pace.unwrap_or_else(|| (Instant::now(), 0));
        console.pace = Some((since, count + 1));
        if count > FLOOD_MESSAGES && !console.is_reading {
            console.flooded = Some(generation);
            self.leave_console();
        }
        Some(())
    }
}

impl Console {
    pub(super) fn carry_to(&self, session: &Session) {
        if self.is_listening {
            session.send("Runtime.enable", json!({}));
            session.send("Log.enable", json!({}));
        }
    }
}

/// Stops listening however the read ends.
struct Reading<'a>(&'a Page);

impl Drop for Reading<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        (state.console.is_reading, state.console.news) = (false, [0; 4]);
        if !state.console.is_kept {
            state.leave_console();
            state.console.messages = VecDeque::new();
        }
    }
}

impl Page {
    /// Oldest first. With `all`, earlier pages' too as far as they were kept, and from now on they are.
    pub async fn console(&self, all: bool) -> Result<Vec<ConsoleMessage>> {
        // Leaving the console ends the calls that an action is waiting on.
        let _hands = self.hands.lock().await;
        let _reading = Reading(self);
        let sessions = self.update(|state| {
            state.console.is_reading = true;
            state.console.is_kept |= all;
            state.listen_to_console();
            state.sessions()
        });
        // A session answers in order, so by then it has repeated its messages.
        let echo = |session: &Session| session.command("Runtime.evaluate", json!({ "expression": "0" }));
        let heard = self.promptly(echo(&self.session)).await;
        if heard.is_ok() {
            join_all(sessions.iter().map(|session| tokio::time::timeout(FRAME_DEADLINE, echo(session)))).await;
            self.open_objects().await;
        }
        let state = self.state.lock();
        let (kept, generation) = (&state.console.messages, state.frames.main().generation);
        let mut messages: Vec<_> = kept.iter().filter(|each| all || each.generation == generation).cloned().collect();
        messages.sort_by(|a, b| a.time.total_cmp(&b.time));
        // What was kept is worth having most of all when the page is stuck.
        heard.or_else(|error| if messages.is_empty() { Err(error) } else { Ok(()) }).map(|()| messages)
    }

    /// Whether messages outlast their page.
    pub fn keeps_console(&self) -> bool {
        self.state.lock().console.is_kept
    }

    /// How many messages of at least this level have come since this was last asked.
    pub fn take_console_news(&self, level: Level) -> usize {
        std::mem::take(&mut self.state.lock().console.news).iter().take(level as usize + 1).sum()
    }

    /// Turns `Object` into `{a: 1}`. No getter runs.
    async fn open_objects(&self) {
        let objects: Vec<(Session, String)> = {
            let state = self.state.lock();
            let parts = state.console.messages.iter().rev().flat_map(|message| &message.parts);
            parts.filter_map(|part| part.object.clone()).take(MAX_OBJECTS).collect()
        };
        let opened = objects.iter().map(|(session, id)| tokio::time::timeout(FRAME_DEADLINE, properties(session, id)));
        let opened = join_all(opened).await;
        let mut state = self.state.lock();
        for part in state.console.messages.iter_mut().flat_map(|message| &mut message.parts) {
            let Some((_, id)) = part.object.take() else { continue };
            let found = objects.iter().zip(&opened).find(|((_, other), _)| *other == id);
            if let Some((_, Ok(Some(text)))) = found {
                part.text.clone_from(text);
            }
        }
    }
}

async fn properties(session: &Session, object: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Described {
        result: Preview,
    }
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Preview {
        preview: Option<Box<Preview>>,
        subtype: String,
        overflow: bool,
        properties: Vec<Property>,
    }
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Property {
        name: String,
        value: String,
    }
    // The browser bounds a preview, which it does not do for a list of properties.
    let params = json!({
        "objectId": object,
        "functionDeclaration": "function () { return this }",
        "generatePreview": true,
        "objectGroup": "console",
    });
    let preview = session.call::<Described>("Runtime.callFunctionOn", params).await.ok()?.result.preview?;
    let is_list = preview.subtype == "array";
    let show = |Property { name, value }: &Property| if is_list { value.clone() } else { format!("{name}: {value}") };
    let mut shown: Vec<String> = preview.properties.iter().take(MAX_PROPERTIES).map(show).collect();
    shown.extend((preview.overflow || preview.properties.len() > MAX_PROPERTIES).then(|| "…".to_owned()));
    let shown = shown.join(", ");
    let shown = clip(&shown, MAX_TEXT_BYTES);
    Some(if is_list { format!("[{shown}]") } else { format!("{{{shown}}}") })
}
