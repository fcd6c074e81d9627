//! The mouse one step at a time: by coordinates, and through a drag.
//!
//! A drag that the browser runs itself would enter the system's own loop, which no protocol input reaches. So it is
//! intercepted as it starts, and goes on as drag events.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use surefoot_core::permit::SubmitPermit;
use surefoot_core::target::Ref;
use surefoot_core::tool::values::Button;
use tokio::time::Instant;

use super::{Action, Control, Hands};
use crate::page::{Rectangle, World};
use crate::{Error, Result, Traffic};

const MAX_FRAME_DEPTH: usize = 10;
/// Past the distance from which browsers and libraries take a move for a drag.
const NUDGE_PIXELS: f64 = 12.0;
const DRAG_STEPS: u8 = 4;
/// For the browser to hand over a drag that the page has started.
const INTERCEPT_DEADLINE: Duration = Duration::from_secs(2);

/// In CSS pixels of the top viewport.
pub type Position = (f64, f64);

#[derive(Default)]
pub(crate) struct Mouse {
    position: Position,
    held: Vec<Button>,
    /// What the browser's own drag carries, while there is one.
    pub dragged: Option<Value>,
    /// The document in which the left button went down.
    pressed_in: Option<World>,
}

/// Mirrors `Spot` in the page script.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spot {
    control: Control,
    is_control: bool,
    inner: Option<super::pointer::Point>,
}

impl Mouse {
    /// With no button held.
    pub(super) fn at(position: Position) -> Self {
        Self { position, ..Self::default() }
    }
}

pub(super) fn bit(button: Button) -> u8 {
    match button {
        Button::Left => 1,
        Button::Right => 2,
        Button::Middle => 4,
    }
}

impl Hands<'_> {
    pub fn pointer_position(&self) -> Position {
        self.page.state.lock().mouse.position
    }

    /// For whatever is at a point, in whichever frame. `None` if the point is outside the viewport.
    pub async fn prepare_at(&self, position: Position, traffic: &Arc<Traffic>) -> Result<Option<Action<'_>>> {
        let (mut worlds, (mut x, mut y)) = (vec![self.page.main_world().await?], position);
        let mut found = None;
        loop {
            self.page.introduce_frames(&worlds[0]).await;
            // A frame's border is outside its viewport, so there the frame itself is what was hit.
            let Some(spot) = self.page.ask_extra::<Option<Spot>>(&worlds[0], "prepareAt", json!([x, y])).await? else {
                worlds.remove(0);
                break;
            };
            let next = spot.control.frame.clone().zip(spot.inner).filter(|_| worlds.len() < MAX_FRAME_DEPTH);
            found = Some(spot);
            let Some((frame, inner)) = next else { break };
            (x, y) = (inner.x, inner.y);
            worlds.insert(0, self.page.world(&frame).await?);
        }
        Ok(found.map(|Spot { mut control, is_control, .. }| {
            // On a canvas or a map, only the place tells one press from another.
            if !is_control {
                control.identity += &format!(" at {x:.0},{y:.0}");
            }
            self.action(control, worlds, traffic)
        }))
    }
}

impl Action<'_> {
    /// Where the target was aimed at.
    pub fn aim(&self) -> Position {
        self.control.point.map_or((0.0, 0.0), |point| (point.x, point.y))
    }

    async fn mouse_event(&self, kind: &str, mut event: Value) -> Result<()> {
        {
            let mouse = &self.page.state.lock().mouse;
            (event["type"], event["x"], event["y"]) = (kind.into(), mouse.position.0.into(), mouse.position.1.into());
            event["buttons"] = mouse.held.iter().fold(0, |bits, button| bits | bit(*button)).into();
            if let Some(button) = mouse.held.last().filter(|_| kind == "mouseMoved") {
                event["button"] = json!(button);
            }
        }
        self.page.promptly(self.page.session.command("Input.dispatchMouseEvent", event)).await
    }

    async fn drag_event(&self, kind: &str, data: &Value) -> Result<()> {
        let (x, y) = self.page.state.lock().mouse.position;
        let event = json!({ "type": kind, "x": x, "y": y, "data": data });
        self.page.promptly(self.page.session.command("Input.dispatchDragEvent", event)).await
    }

    /// From here on, what the tab sends is this action's.
    pub fn begin_gesture(&mut self) {
        self.start();
    }

    pub async fn move_to(&self, position: Position) -> Result<()> {
        let page = self.page;
        let (dragged, pressed_in) = page.update(|state| {
            state.mouse.position = position;
            (state.mouse.dragged.clone(), state.mouse.pressed_in.clone().filter(|_| !state.mouse.held.is_empty()))
        });
        if let Some(data) = dragged {
            return self.drag_event("dragOver", &data).await;
        }
        let Some(world) = pressed_in.filter(|world| page.is_current(world)) else {
            return self.mouse_event("mouseMoved", json!({})).await;
        };
        // Only for this move, since a person may drag in the same window.
        let intercept = |enabled: bool| page.session.send("Input.setInterceptDrags", json!({ "enabled": enabled }));
        page.ask_extra::<IgnoredAny>(&world, "expectDrag", json!([false])).await?;
        intercept(true);
        let started = async {
            self.mouse_event("mouseMoved", json!({})).await?;
            if !page.ask::<bool>(&world, "isDragging", json!([])).await? {
                return Ok(None);
            }
            let handed_over = page.until(|state| state.mouse.dragged.clone().map(|data| Ok(Some(data))));
            page.race(Instant::now() + INTERCEPT_DEADLINE, handed_over).await
        };
        let started = started.await;
        intercept(false);
        match started? {
            Some(data) => self.drag_event("dragEnter", &data).await,
            None => Ok(()),
        }
    }

    pub async fn button_down(&self, button: Button, count: u8, _permit: &SubmitPermit) -> Result<()> {
        self.page.update(|state| {
            state.mouse.held.retain(|held| *held != button);
            state.mouse.held.push(button);
            state.mouse.dragged = None;
            state.mouse.pressed_in = self.worlds.first().filter(|_| button == Button::Left).cloned();
        });
        self.mouse_event("mousePressed", json!({ "button": button, "clickCount": count })).await
    }

    pub async fn button_up(&self, button: Button, count: u8, _permit: &SubmitPermit) -> Result<()> {
        let dragged = self.page.update(|state| {
            state.mouse.held.retain(|held| *held != button);
            state.mouse.dragged.take()
        });
        match dragged {
            Some(data) => self.drag_event("drop", &data).await,
            None => self.mouse_event("mouseReleased", json!({ "button": button, "clickCount": count })).await,
        }
    }

    /// Lets go of what a gesture that was cut short still holds, and drops nothing.
    pub async fn abandon_gesture(&self, start: Position) {
        let (held, dragged) =
            self.page.update(|state| (std::mem::take(&mut state.mouse.held), state.mouse.dragged.take()));
        if self.page.check().is_err() {
            return;
        }
        if let Some(data) = dragged {
            _ = self.drag_event("dragCancel", &data).await;
            return;
        }
        for button in held {
            _ = self.move_to(start).await;
            // A count of none makes no click of it.
            _ = self.mouse_event("mouseReleased", json!({ "button": button, "clickCount": 0 })).await;
        }
    }

    /// Presses at `start`, and moves just far enough for a drag to begin. A scroll after this cannot undo it.
    pub async fn pick_up(&self, start: Position, permit: &SubmitPermit) -> Result<()> {
        self.move_to(start).await?;
        self.button_down(Button::Left, 1, permit).await?;
        let way = if start.0 > NUDGE_PIXELS { -1.0 } else { 1.0 };
        self.move_to((start.0 + way * NUDGE_PIXELS, start.1)).await
    }

    /// Moves to `end` in a few steps, as lists that sort themselves need, and lets go.
    pub async fn put_down(&self, end: Position, permit: &SubmitPermit) -> Result<()> {
        let from = self.page.state.lock().mouse.position;
        // Many drop zones take only the second move over them.
        for step in (1..=DRAG_STEPS).chain([DRAG_STEPS]) {
            let share = f64::from(step) / f64::from(DRAG_STEPS);
            self.move_to((from.0 + (end.0 - from.0) * share, from.1 + (end.1 - from.1) * share)).await?;
        }
        self.button_up(Button::Left, 1, permit).await
    }

    /// The middle of an element, brought into view.
    pub async fn centre_of(&self, target: Ref) -> Result<Position> {
        let world = self.page.world_of(target.document).await?;
        let own: Rectangle = self.page.ask_extra(&world, "centreOf", json!([target.element])).await?;
        // Input reaches another process by where its frame was last drawn.
        if world.session.id != self.page.session.id {
            self.page.ask::<IgnoredAny>(&self.page.main_world().await?, "nextFrame", json!([])).await?;
        }
        self.page.in_top_viewport(&world, own).await.map(|centre| (centre.x, centre.y))
    }

    pub async fn turn_wheel(&self, (x, y): (f64, f64)) -> Result<()> {
        self.mouse_event("mouseWheel", json!({ "deltaX": x, "deltaY": y })).await?;
        // The scroll is drawn in one frame, and the page hears of it in the next.
        self.page.ask::<IgnoredAny>(self.world()?, "nextFrame", json!([])).await?;
        self.page.ask_extra::<IgnoredAny>(self.world()?, "expectFrame", json!([])).await.map(drop)
    }

    /// Drops files and texts on the target, as if from another window. False if it takes no drop, and got none.
    pub async fn drop_from_outside(
        &mut self,
        files: &[String],
        texts: &[(&str, &str)],
        _permit: &SubmitPermit,
    ) -> Result<bool> {
        const ANY_OPERATION: u8 = 1 | 2 | 16;
        let items: Vec<Value> = texts.iter().map(|(kind, text)| json!({ "mimeType": kind, "data": text })).collect();
        let data = json!({ "items": items, "files": files, "dragOperationsMask": ANY_OPERATION });
        let world = self.world()?.clone();
        self.page.ask_extra::<IgnoredAny>(&world, "expectDrag", json!([!files.is_empty()])).await?;
        self.start();
        self.page.state.lock().mouse.position = self.aim();
        self.drag_event("dragEnter", &data).await?;
        // A zone may answer the first by laying a cover over itself, which the second then enters.
        for _ in 0..2 {
            self.drag_event("dragOver", &data).await?;
        }
        let accepts: bool = self.page.ask(&world, "acceptsDrop", json!([])).await?;
        match self.drag_event(if accepts { "drop" } else { "dragCancel" }, &data).await {
            Err(Error::Protocol { .. }) if !accepts => Ok(false),
            sent => sent.map(|()| accepts),
        }
    }
}
