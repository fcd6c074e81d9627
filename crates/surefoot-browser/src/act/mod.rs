//! Input. An [`Action`] is made by checking a target, is sent once, and ends by settling.

mod adjust;
mod committed;
mod keys;
mod mouse;
mod navigate;
mod options;
mod person;
mod pointer;
mod secret;
mod settle;
mod tool;
mod typing;

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use surefoot_core::evidence::control::Submitter;
use surefoot_core::permit::SubmitPermit;
use surefoot_core::target::Ref;
use surefoot_core::tool::values::Direction;
use surefoot_core::view::Node;
use tokio::time::Instant;

use crate::page::World;
use crate::{Error, Page, Problem, Result, Traffic};

pub use self::keys::Chord;
pub(crate) use self::mouse::Mouse;
pub use self::mouse::Position;
pub use self::navigate::Move;
pub use self::options::{Choice, Holds};
pub use self::person::PersonInput;
pub use self::pointer::Pointer;
pub use self::settle::{Aftermath, Delivery, Limits, Report};
pub use committed::{Checked, Chips, Committed};

/// The right to send input to a tab. There is one pair, and the next taker waits for it.
pub struct Hands<'a> {
    pub(crate) page: &'a Page,
    _turn: tokio::sync::MutexGuard<'a, ()>,
}

/// An action whose target has passed its checks.
pub struct Action<'a> {
    pub control: Control,
    page: &'a Page,
    /// The target's document first, then those around it.
    worlds: Vec<World>,
    traffic: Arc<Traffic>,
    began: Instant,
    /// Of the top document.
    generation: u64,
    /// When the page that it led to was last seen to show nothing.
    blank_at: Option<Instant>,
    /// When that page was last seen at work.
    busy_at: Option<Instant>,
    file_input: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    Click,
    Hover,
    Edit,
    /// To take the focus out of a field that has been filled.
    Leave,
}

/// Mirrors `Control` in the page script.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Control {
    pub line: Node,
    pub kind: Kind,
    pub input_type: String,
    pub is_password: bool,
    pub max_length: Option<usize>,
    pub checked: Checked,
    pub value: String,
    /// That of the language which the field is marked with.
    pub decimal_mark: Option<char>,
    pub multiple: bool,
    /// The year, month and day of a date that is drawn in parts, if this is one or a part of one.
    pub date_parts: Option<[u64; 3]>,
    /// What makes two submits equal: role, name, record and visible field values.
    pub identity: String,
    pub origin: String,
    /// Where the form is posted that a click on it, or Enter in it, submits.
    pub posts_to: Option<String>,
    pub submitter: Submitter,
    /// It is a search box, whose text is nothing that a site would store.
    pub is_for_search: bool,
    point: Option<pointer::Point>,
    frame: Option<String>,
}

/// How a value is put into a control.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Line,
    Area,
    Editor,
    Picker,
    Select,
    Check,
    Radio,
    File,
    #[default]
    Other,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Scrolled {
    pub has_moved: bool,
    /// In percent.
    pub position: u8,
}

impl Page {
    pub async fn hands(&self) -> Hands<'_> {
        Hands { page: self, _turn: self.hands.lock().await }
    }

    /// What a ref names, with no check that it can be used. A wrapper or label gives its field.
    pub async fn inspect(&self, target: Ref) -> Result<Control> {
        let world = self.world_of(target.document).await?;
        Ok(Control::in_world(self.ask(&world, "prepare", json!([target.element, "inspect"])).await?, &world))
    }
}

impl Control {
    fn in_world(mut self, world: &World) -> Self {
        self.line.document = world.document;
        self
    }
}

impl Hands<'_> {
    fn action(&self, control: Control, worlds: Vec<World>, traffic: &Arc<Traffic>) -> Action<'_> {
        let control = match worlds.first() {
            Some(world) => control.in_world(world),
            None => control,
        };
        let generation = self.page.state.lock().frames.main().generation;
        Action {
            control,
            page: self.page,
            worlds,
            traffic: Arc::clone(traffic),
            began: Instant::now(),
            blank_at: None,
            busy_at: None,
            generation,
            file_input: None,
        }
    }

    /// Checks that the target is fresh, enabled and reachable, once. Nothing is sent.
    pub async fn prepare(&self, target: Ref, purpose: Purpose, traffic: &Arc<Traffic>) -> Result<Action<'_>> {
        let world = self.page.world_of(target.document).await?;
        let control = self.page.ask(&world, "prepare", json!([target.element, purpose])).await?;
        let mut action = self.action(control, vec![world], traffic);
        action.aim_through_frames(purpose).await?;
        Ok(action)
    }

    /// For a key, which goes to whatever has the focus, in whichever frame.
    pub async fn prepare_focused(&self, traffic: &Arc<Traffic>) -> Result<Action<'_>> {
        let mut worlds = vec![self.page.main_world().await?];
        loop {
            let control: Control = self.page.ask(&worlds[0], "prepareFocused", json!([])).await?;
            match &control.frame {
                Some(frame) if worlds.len() < 10 => worlds.insert(0, self.page.world(frame).await?),
                _ => return Ok(self.action(control, worlds, traffic)),
            }
        }
    }

    /// For what must work while the page cannot answer: a dialog's answer, or a navigation.
    pub fn prepare_tab(&self, traffic: &Arc<Traffic>) -> Action<'_> {
        self.action(Control::default(), Vec::new(), traffic)
    }

    /// For the file input that `target` is or holds, or else the one whose chooser is open.
    pub async fn prepare_files(&self, target: Option<Ref>, traffic: &Arc<Traffic>) -> Result<Option<Action<'_>>> {
        let page = self.page;
        let (world, node) = match target {
            Some(target) => {
                let world = page.world_of(target.document).await?;
                let described =
                    async { world.describe(&world.object("fileInput", json!([target.element])).await?).await };
                let node = page.promptly(described).await?.backend_node_id;
                (world, node)
            }
            None => {
                let Some((frame, node)) = page.state.lock().chooser.clone() else { return Ok(None) };
                (page.world(&frame).await?, node)
            }
        };
        let control: Option<Control> = page.promptly(world.call_with_node("expectFiles", node, json!([]))).await?;
        world.release();
        let Some(control) = control else { return Ok(None) };
        let mut action = self.action(control, vec![world], traffic);
        action.file_input = Some(node);
        Ok(Some(action))
    }

    pub fn dismiss_chooser(&self) -> bool {
        self.page.update(|state| state.chooser.take()).is_some()
    }

    pub async fn scroll(
        &self,
        target: Option<Ref>,
        direction: Option<Direction>,
        screens: f64,
        traffic: &Arc<Traffic>,
    ) -> Result<(Action<'_>, Scrolled)> {
        let page = self.page;
        let mut element = target.map(|target| target.element);
        let mut world = match target {
            Some(target) => page.world_of(target.document).await?,
            None => page.main_world().await?,
        };
        if let Some(id) = element
            && let Some(frame) = page.ask::<Option<String>>(&world, "frameOf", json!([id])).await?
        {
            (world, element) = (page.world(&frame).await?, None);
        }
        let mut action = self.action(Control::default(), vec![world.clone()], traffic);
        action.start();
        let scrolled = page.ask(&world, "scroll", json!([element, direction, screens])).await?;
        Ok((action, scrolled))
    }
}

impl Action<'_> {
    /// From here on, what the tab sends is this action's.
    fn start(&mut self) {
        self.began = Instant::now();
        self.traffic.set_closed(false);
        self.page.update(|state| {
            state.network.current = Some(Arc::clone(&self.traffic));
            if !self.worlds.is_empty() {
                state.holding.input_in = Some(self.generation);
            }
            (state.has_stayed, state.holding.is_servant) = (false, false);
            state.chooser = None;
            state.popups.clear();
            state.frames.download_asked = None;
        });
    }

    /// Remembers what its field is given, so that the write which sends it can be known.
    fn note_entered(&self, text: &str) {
        let Control { line, is_password, is_for_search, .. } = &self.control;
        if !is_password && !is_for_search {
            self.page.state.lock().network.entered.add(Some(line.reference()), text);
        }
    }

    /// Gives it all of its time again, after a wait for a person.
    pub fn renew_time(&mut self) {
        self.began = Instant::now();
    }

    fn world(&self) -> Result<&World> {
        self.worlds.first().ok_or(Error::Replaced)
    }

    /// Sets a select's options. Returns what it should then show.
    pub async fn choose(&mut self, values: &[String], _permit: &SubmitPermit) -> Result<String> {
        self.start();
        self.page.ask(self.world()?, "choose", json!([values])).await
    }

    /// Returns the names and sizes that the input received.
    pub async fn give_files(&mut self, paths: &[String], _permit: &SubmitPermit) -> Result<Option<String>> {
        let node = self.file_input.ok_or(Problem::Unknown)?;
        self.start();
        let world = self.world()?;
        self.page
            .promptly(world.session.command("DOM.setFileInputFiles", json!({ "files": paths, "backendNodeId": node })))
            .await?;
        self.page.ask(world, "receivedFiles", json!([])).await
    }

    pub async fn accept_dialog(&mut self, text: Option<&str>, _permit: &SubmitPermit) -> Result<()> {
        self.answer_dialog(true, text).await
    }

    pub async fn dismiss_dialog(&mut self) -> Result<()> {
        self.answer_dialog(false, None).await
    }

    async fn answer_dialog(&mut self, accept: bool, text: Option<&str>) -> Result<()> {
        self.start();
        let mut params = json!({ "accept": accept });
        if let Some(text) = text {
            params["promptText"] = text.into();
        }
        // The page script is still watching the action that the dialog interrupted.
        self.page.session.command("Page.handleJavaScriptDialog", params).await
    }
}

impl Drop for Action<'_> {
    fn drop(&mut self) {
        self.traffic.set_closed(true);
        // An action that a dialog interrupted goes on when the dialog is answered.
        if self.page.check().is_ok() {
            self.worlds.iter().for_each(|world| world.tell("finish", json!([])));
        }
    }
}
