//! A tab's mouse: where it is, which buttons are down, and what it drags. Only an `Action` works it.
//!
//! A drag that the browser runs itself would enter the system's own loop, which no protocol input reaches. So it is
//! intercepted as it starts, and goes on as drag events.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use surefoot_core::tool::values::Button;
use tokio::time::Instant;

use super::World;
use super::scripts::Scripts;
use super::watched::{Changes, Watched};
use crate::Result;
use crate::cdp::Command;
use crate::cdp::input::{
    DragData, DragEvent, DragEventKind, MouseEvent, MouseEventKind, SetInterceptDrags, button_bit,
};
use crate::script::methods;

/// For the browser to hand over a drag that the page has started.
const INTERCEPT_TIMEOUT: Duration = Duration::from_secs(2);

/// In CSS pixels of the top viewport.
pub type Position = (f64, f64);

pub struct Mouse {
    scripts: Arc<Scripts>,
    state: Watched<State>,
}

#[derive(Default)]
struct State {
    position: Position,
    pressed: Vec<Button>,
    /// What the browser's own drag carries, while there is one.
    dragged: Option<DragData>,
    /// The document in which the left button went down.
    pressed_in: Option<World>,
}

impl Mouse {
    pub(super) fn new(scripts: &Arc<Scripts>, changes: &Changes) -> Self {
        Self { scripts: Arc::clone(scripts), state: Watched::new(State::default(), changes) }
    }

    pub fn position(&self) -> Position {
        self.state.read(|state| state.position)
    }

    /// Sends nothing.
    pub fn place_at(&self, position: Position) {
        self.state.update(|state| state.position = position);
    }

    /// The move, the presses and the releases go in one round trip.
    pub async fn click(&self, position: Position, button: Button, count: u8, modifiers: u8) -> Result<()> {
        self.state.update(|state| *state = State { position, ..State::default() });
        let mut events = vec![MouseEvent::at(MouseEventKind::Move, position)];
        for click_count in 1..=count {
            for (kind, buttons) in [(MouseEventKind::Press, button_bit(button)), (MouseEventKind::Release, 0)] {
                let button = Some(button.into());
                events.push(MouseEvent { button, buttons, click_count, modifiers, ..MouseEvent::at(kind, position) });
            }
        }
        let sent: Vec<_> = events.into_iter().map(|event| self.scripts.frames.session.run(event)).collect();
        self.scripts.liveness.race(try_join_all(sent)).await.map(drop)
    }

    /// A bare move that changes nothing here, to learn which document the browser routes it to.
    pub async fn probe(&self, position: Position) -> Result<()> {
        self.send(MouseEvent::at(MouseEventKind::Move, position)).await
    }

    pub async fn move_to(&self, position: Position) -> Result<()> {
        self.place_at(position);
        if let Some(data) = self.dragged() {
            return self.drag(DragEventKind::Over, &data).await;
        }
        let pressed_in = self.state.read(|state| state.pressed_in.clone().filter(|_| !state.pressed.is_empty()));
        let Some(world) = pressed_in.filter(|world| self.scripts.is_current(world)) else {
            return self.send(self.move_event()).await;
        };
        self.scripts.ask(&world, &methods::expect_drag(false)).await?;
        // Only for this move, since a person may drag in the same window.
        let session = &self.scripts.frames.session;
        session.send(SetInterceptDrags { enabled: true });
        let started = self.move_and_catch_drag(&world).await;
        session.send(SetInterceptDrags { enabled: false });
        match started? {
            Some(data) => self.drag(DragEventKind::Enter, &data).await,
            None => Ok(()),
        }
    }

    /// `world` is the document under the pointer.
    pub async fn press(&self, button: Button, count: u8, world: Option<&World>) -> Result<()> {
        self.state.update(|state| {
            state.pressed.retain(|other| *other != button);
            state.pressed.push(button);
            state.dragged = None;
            state.pressed_in = world.filter(|_| button == Button::Left).cloned();
        });
        self.send(self.button_event(MouseEventKind::Press, button, count)).await
    }

    pub async fn release(&self, button: Button, count: u8) -> Result<()> {
        let dragged = self.state.update(|state| {
            state.pressed.retain(|other| *other != button);
            state.dragged.take()
        });
        match dragged {
            Some(data) => self.drag(DragEventKind::Drop, &data).await,
            None => self.send(self.button_event(MouseEventKind::Release, button, count)).await,
        }
    }

    /// Lets go of every button, back at `start`, and drops nothing.
    pub async fn abandon(&self, start: Position) {
        let (pressed, dragged) = self.state.update(|state| (std::mem::take(&mut state.pressed), state.dragged.take()));
        if self.scripts.liveness.check().is_err() {
            return;
        }
        if let Some(data) = dragged {
            _ = self.drag(DragEventKind::Cancel, &data).await;
            return;
        }
        for button in pressed {
            _ = self.move_to(start).await;
            // With a count of 0 the release is no click.
            _ = self.send(self.button_event(MouseEventKind::Release, button, 0)).await;
        }
    }

    pub async fn turn_wheel(&self, distance: (f64, f64)) -> Result<()> {
        self.send(MouseEvent { buttons: self.buttons(), ..MouseEvent::wheel(self.position(), distance) }).await
    }

    pub async fn drag(&self, r#type: DragEventKind, data: &DragData) -> Result<()> {
        let (x, y) = self.position();
        self.send(DragEvent { r#type, x, y, data: data.clone() }).await
    }

    pub(super) fn drag_intercepted(&self, data: DragData) {
        self.state.update(|state| state.dragged = Some(data));
    }

    /// Gives what the drag carries, if the move began one of the browser's own.
    async fn move_and_catch_drag(&self, world: &World) -> Result<Option<DragData>> {
        self.send(self.move_event()).await?;
        if !self.scripts.ask(world, &methods::is_dragging()).await? {
            return Ok(None);
        }
        self.scripts.liveness.wait_until(Instant::now() + INTERCEPT_TIMEOUT, || self.dragged().is_some()).await?;
        Ok(self.dragged())
    }

    fn dragged(&self) -> Option<DragData> {
        self.state.read(|state| state.dragged.clone())
    }

    fn buttons(&self) -> u8 {
        self.state.read(|state| state.pressed.iter().fold(0, |bits, button| bits | button_bit(*button)))
    }

    fn move_event(&self) -> MouseEvent {
        let button = self.state.read(|state| state.pressed.last().map(|button| (*button).into()));
        MouseEvent { button, buttons: self.buttons(), ..MouseEvent::at(MouseEventKind::Move, self.position()) }
    }

    fn button_event(&self, kind: MouseEventKind, button: Button, click_count: u8) -> MouseEvent {
        let button = Some(button.into());
        MouseEvent { button, click_count, buttons: self.buttons(), ..MouseEvent::at(kind, self.position()) }
    }

    async fn send(&self, event: impl Command) -> Result<()> {
        self.scripts.liveness.race(self.scripts.frames.session.run(event)).await
    }
}
