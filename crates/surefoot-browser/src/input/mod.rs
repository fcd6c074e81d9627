//! Input. The tab's [`InputLock`] checks a target and makes an [`Action`], which sends its input and ends by settling.
//!
//! These two are the only public way to send input to a page.
//! Input that may submit also demands a [`SubmitPermit`].

mod adjust;
mod chord;
mod fields;
mod keyboard;
mod lock;
mod mac_keys;
mod navigate;
mod person;
mod pointer;
mod settle;

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;
use surefoot_core::permit::SubmitPermit;
use tokio::time::Instant;

pub use self::chord::{Chord, HarmlessChord, KeyError};
pub use self::lock::InputLock;
pub use self::navigate::Navigation;
pub use self::person::{PersonInput, Phase};
pub use self::pointer::Pointer;
pub use self::settle::ActionResult;
use self::settle::Settling;
use crate::cdp::page::HandleDialog;
use crate::model::settling::ActionClock;
use crate::page::World;
use crate::script::{Call, methods};
use crate::{Control, Error, Invocation, Limits, Page, PageTool, Result, Traffic};

/// An action whose target has passed its checks.
pub struct Action<'a> {
    pub control: Control,
    page: &'a Page,
    /// The target's document first, then those around it.
    worlds: Vec<World>,
    traffic: Arc<Traffic>,
    clock: ActionClock,
    /// The protocol's id for the target, if it is a file input.
    file_input: Option<u64>,
}

impl<'a> Action<'a> {
    fn new(page: &'a Page, mut control: Control, worlds: Vec<World>, traffic: &Arc<Traffic>) -> Self {
        if let Some(world) = worlds.first() {
            control.line.document = world.document;
        }
        let clock = ActionClock::new(page.frames.generation());
        Self { control, page, worlds, traffic: Arc::clone(traffic), clock, file_input: None }
    }

    /// Waits for the work that the action started, with no fixed sleep, and then reads the page.
    pub async fn settle(&mut self, limits: Limits) -> ActionResult {
        Settling::new(self.page, &mut self.worlds, &self.traffic, &mut self.clock, limits).run().await
    }

    /// Gives it all of its time again, after a wait for a person.
    pub fn renew_time(&mut self) {
        self.clock.began = Instant::now();
    }

    pub async fn accept_dialog(&mut self, text: Option<&str>, _permit: &SubmitPermit) -> Result<()> {
        self.answer_dialog(true, text).await
    }

    pub async fn dismiss_dialog(&mut self) -> Result<()> {
        self.answer_dialog(false, None).await
    }

    async fn answer_dialog(&mut self, accept: bool, text: Option<&str>) -> Result<()> {
        // The page script is still watching the action that the dialog interrupted, so it is told nothing.
        self.start();
        self.page.session.run(HandleDialog { accept, prompt_text: text.map(str::to_owned) }).await
    }

    pub fn call_tool(&mut self, tool: &PageTool, input: &Value, _permit: &SubmitPermit) -> Result<Invocation> {
        let world = self.world()?.clone();
        if world.frame != tool.frame || !self.page.scripts.is_current(&world) {
            return Err(Error::Replaced);
        }
        self.start();
        Ok(self.page.tool_calls.invoke(&world, tool, input))
    }

    /// From here on, what the tab sends is this action's.
    fn start(&mut self) {
        let page = self.page;
        self.clock.began = Instant::now();
        self.traffic.set_closed(false);
        page.network.begin_action(&self.traffic);
        page.held_writes.begin_action();
        page.dialogs.begin_action();
        page.errors.begin_action();
        page.popups.begin_action();
        page.downloads.begin_action();
        if !self.worlds.is_empty() {
            page.held_writes.note_input(self.clock.generation);
        }
    }

    /// The target's document.
    fn world(&self) -> Result<&World> {
        self.worlds.first().ok_or(Error::Replaced)
    }

    async fn ask<R: DeserializeOwned>(&self, call: Call<R>) -> Result<R> {
        self.page.scripts.ask(self.world()?, &call).await
    }
}

impl Drop for Action<'_> {
    fn drop(&mut self) {
        self.traffic.set_closed(true);
        self.page.http_cache.after_action();
        // An action that a dialog interrupted goes on when the dialog is answered.
        if self.page.check().is_ok() {
            for world in self.worlds.iter().filter(|world| self.page.scripts.is_current(world)) {
                world.tell(methods::finish());
            }
        }
    }
}
