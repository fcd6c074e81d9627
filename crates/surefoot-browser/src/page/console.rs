//! A tab's console.
//!
//! The browser keeps a page's last 1,000 messages by itself, and repeats them when a session asks to hear of new ones.
//! So we listen only for the moment of a read: a page pays nothing for this, and one that floods its console floods
//! only itself. Keeping messages across pages does mean listening all the time, which pauses while they pour in.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use parking_lot::Mutex;
use surefoot_core::encode::clip;
use surefoot_core::tool::values::Level;
use tokio::time::timeout;

use super::frames::Frames;
use super::liveness::{FRAME_TIMEOUT, Liveness};
use crate::cdp::Session;
use crate::cdp::console::{self, ConsoleEntry};
use crate::cdp::runtime::{CallFunctionOn, Evaluate, PreviewProperty, RemoteObject};
use crate::{Place, Result};

const MAX_MESSAGES: usize = 1000;
const MAX_TEXT_BYTES: usize = 1000;
const MAX_ARGUMENTS: usize = 20;
/// Of the newest messages, how many objects are expanded, and how many properties of each are shown.
const MAX_OBJECTS: usize = 50;
const MAX_PROPERTIES: usize = 8;
/// More than this in a second is a flood.
const FLOOD_MESSAGES: usize = 1500;

pub struct Console {
    frames: Arc<Frames>,
    liveness: Arc<Liveness>,
    input: Arc<tokio::sync::Mutex<()>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    messages: VecDeque<ConsoleMessage>,
    /// Messages outlast their page.
    is_kept: bool,
    is_listening: bool,
    is_reading: bool,
    /// The present page's flood made us stop listening.
    is_flooded: bool,
    /// When this second began, and how many messages it has had.
    rate: Option<(Instant, usize)>,
    /// How many of each level have come since a client was last told.
    new_counts: [usize; 4],
}

/// The texts are the page's.
#[derive(Clone)]
pub struct ConsoleMessage {
    pub level: Level,
    /// As the page called it: log, warning, assert and so on.
    pub kind: String,
    /// Where its error was thrown, or else where it was logged, innermost first.
    pub stack: Vec<Place>,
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

/// Stops listening however a read ends.
struct Reading<'a>(&'a Console);

impl Console {
    pub(super) fn new(frames: &Arc<Frames>, liveness: &Arc<Liveness>, input: &Arc<tokio::sync::Mutex<()>>) -> Self {
        let frames = Arc::clone(frames);
        let liveness = Arc::clone(liveness);
        let input = Arc::clone(input);
        Self { frames, liveness, input, state: Mutex::default() }
    }

    /// Oldest first. With `all`, earlier pages' too as far as they were kept, and from now on they are.
    pub async fn read(&self, all: bool) -> Result<Vec<ConsoleMessage>> {
        // Turning console events off aborts the calls that an action waits on, so no action may be running.
        let _input = self.input.lock().await;
        let _reading = Reading::begin(self, all);
        let sessions = self.frames.sessions();
        let caught_up = self.liveness.race(self.frames.session.run(Evaluate::ping())).await;
        if caught_up.is_ok() {
            join_all(sessions.iter().map(|session| timeout(FRAME_TIMEOUT, session.run(Evaluate::ping())))).await;
            self.expand_objects().await;
        }
        let generation = self.frames.generation();
        let is_wanted = |message: &&ConsoleMessage| all || message.generation == generation;
        let mut messages: Vec<_> = self.state.lock().messages.iter().filter(is_wanted).cloned().collect();
        messages.sort_by(|a, b| a.time.total_cmp(&b.time));
        // What was kept is worth having most of all when the page is stuck.
        match caught_up {
            Err(error) if messages.is_empty() => Err(error),
            _ => Ok(messages),
        }
    }

    /// Whether messages outlast their page.
    pub fn is_kept(&self) -> bool {
        self.state.lock().is_kept
    }

    /// How many messages of at least this level have come since this was last asked.
    pub fn take_new_count(&self, level: Level) -> usize {
        std::mem::take(&mut self.state.lock().new_counts).iter().take(level as usize + 1).sum()
    }

    pub(super) fn set_kept(&self, is_kept: bool) {
        let mut state = self.state.lock();
        state.is_kept = is_kept;
        if is_kept { state.listen(&self.frames) } else { state.stop_listening(&self.frames) }
    }

    pub(super) fn set_up_frame(&self, session: &Session) {
        if self.state.lock().is_listening {
            console::listen(session);
        }
    }

    /// For when the page that flooded has gone.
    pub(super) fn resume_after_flood(&self) {
        let mut state = self.state.lock();
        if state.is_flooded && state.is_kept {
            state.listen(&self.frames);
        }
    }

    pub(super) fn record(&self, entry: ConsoleEntry, session: &Session) {
        let mut state = self.state.lock();
        if !state.is_listening {
            return;
        }
        state.new_counts[entry.level as usize] += 1;
        if state.messages.len() >= MAX_MESSAGES {
            state.messages.pop_front();
        }
        state.messages.push_back(ConsoleMessage::new(entry, session, self.frames.generation()));

        let this_second = state.rate.filter(|(since, _)| since.elapsed() < Duration::from_secs(1));
        let (since, count) = this_second.unwrap_or_else(|| (Instant::now(), 0));
        state.rate = Some((since, count + 1));
        if count > FLOOD_MESSAGES && !state.is_reading {
            state.is_flooded = true;
            state.stop_listening(&self.frames);
        }
    }

    /// Turns `Object` into `{a: 1}`.
    async fn expand_objects(&self) {
        let objects: Vec<(Session, String)> = {
            let state = self.state.lock();
            let parts = state.messages.iter().rev().flat_map(|message| &message.parts);
            parts.filter_map(|part| part.object.clone()).take(MAX_OBJECTS).collect()
        };
        let expanded = join_all(objects.iter().map(|(session, id)| timeout(FRAME_TIMEOUT, expand(session, id)))).await;
        for part in self.state.lock().messages.iter_mut().flat_map(|message| &mut message.parts) {
            let Some((_, id)) = part.object.take() else { continue };
            if let Some((_, Ok(Some(text)))) = objects.iter().zip(&expanded).find(|((_, other), _)| *other == id) {
                part.text.clone_from(text);
            }
        }
    }
}

impl State {
    /// The browser then repeats the present page's messages, so those that we had are dropped.
    fn listen(&mut self, frames: &Frames) {
        if std::mem::replace(&mut self.is_listening, true) {
            return;
        }
        let generation = frames.generation();
        self.messages.retain(|message| message.generation != generation);
        self.is_flooded = false;
        self.rate = None;
        for session in frames.sessions() {
            console::listen(&session);
        }
    }

    fn stop_listening(&mut self, frames: &Frames) {
        if std::mem::take(&mut self.is_listening) {
            for session in frames.sessions() {
                console::stop_listening(&session);
            }
        }
    }
}

impl<'a> Reading<'a> {
    fn begin(console: &'a Console, starts_keeping: bool) -> Self {
        let mut state = console.state.lock();
        state.is_reading = true;
        state.is_kept |= starts_keeping;
        state.listen(&console.frames);
        Self(console)
    }
}

impl Drop for Reading<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.is_reading = false;
        state.new_counts = [0; 4];
        if !state.is_kept {
            state.stop_listening(&self.0.frames);
            state.messages = VecDeque::new();
        }
    }
}

impl ConsoleMessage {
    pub fn text(&self) -> String {
        formatted(self.parts.iter().map(|part| part.text.as_str()))
    }

    /// Whether the browser may have dropped earlier messages.
    pub fn are_cut_short(messages: &[Self]) -> bool {
        messages.len() >= MAX_MESSAGES
    }

    fn new(entry: ConsoleEntry, session: &Session, generation: u64) -> Self {
        let thrown_at =
            entry.thrown.iter().chain(&entry.arguments).map(RemoteObject::stack).find(|stack| !stack.is_empty());
        let parts = match (entry.text, entry.thrown) {
            (Some(text), Some(thrown)) => vec![Part::text(&format!("{text} {}", Part::of(&thrown).text))],
            (Some(text), None) => vec![Part::text(&text)],
            (None, _) => Part::arguments(&entry.arguments, session),
        };
        Self {
            level: entry.level,
            kind: clip(&entry.kind, 20).into_owned(),
            stack: thrown_at.unwrap_or(entry.stack),
            parts,
            generation,
            time: entry.time,
        }
    }
}

impl Part {
    fn text(text: &str) -> Self {
        Self { text: clip(text, MAX_TEXT_BYTES).into_owned(), object: None }
    }

    /// An error is shown without its stack.
    fn of(value: &RemoteObject) -> Self {
        Self::text(&value.message().filter(|_| value.is_error()).unwrap_or_else(|| value.text()))
    }

    /// Formats a message's arguments, until the message's size limit is reached.
    fn arguments(arguments: &[RemoteObject], session: &Session) -> Vec<Self> {
        let mut parts = Vec::new();
        let mut bytes = 0;
        for argument in arguments.iter().take(MAX_ARGUMENTS) {
            if bytes >= MAX_TEXT_BYTES {
                break;
            }
            let object = argument.expandable_id().map(|id| (session.clone(), id.to_owned()));
            let part = Self { object, ..Self::of(argument) };
            bytes += part.text.len();
            parts.push(part);
        }
        parts
    }
}

/// Puts the later parts in the place of the first one's `%s` and the like, as a console does.
fn formatted<'a>(mut parts: impl Iterator<Item = &'a str>) -> String {
    let mut rest = parts.next().unwrap_or_default();
    let mut text = String::new();
    while let Some((before, after)) = rest.split_once('%') {
        text.push_str(before);
        match after.starts_with(['s', 'd', 'i', 'f', 'o', 'O', 'c']).then(|| parts.next()).flatten() {
            Some(part) => {
                text.push_str(if after.starts_with('c') { "" } else { part });
                rest = &after[1..];
            }
            None => {
                text.push('%');
                rest = after;
            }
        }
    }
    parts.fold(text + rest, |text, part| text + " " + part)
}

async fn expand(session: &Session, object: &str) -> Option<String> {
    let call = CallFunctionOn::identity(object.to_owned());
    let call = CallFunctionOn { generate_preview: true, object_group: Some("console"), ..call };
    let preview = session.call(call).await.ok()?.result.preview?;
    let is_array = preview.is_array();
    let show = |PreviewProperty { name, value }: &PreviewProperty| {
        if is_array { value.clone() } else { format!("{name}: {value}") }
    };
    let mut shown: Vec<String> = preview.properties.iter().take(MAX_PROPERTIES).map(show).collect();
    if preview.overflow || preview.properties.len() > MAX_PROPERTIES {
        shown.push("…".into());
    }
    let shown = shown.join(", ");
    let shown = clip(&shown, MAX_TEXT_BYTES);
    Some(if is_array { format!("[{shown}]") } else { format!("{{{shown}}}") })
}
