//! The mouse: aiming through frames, and pressing.

use futures_util::future::try_join_all;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use surefoot_core::permit::SubmitPermit;
use surefoot_core::tool::values::Button;

use super::mouse::{Mouse, bit};
use super::{Action, Chord, Purpose};
use crate::{Problem, Result};

/// How many frames the browser gets to start routing the pointer into a frame.
const ROUTING_TRIES: usize = 12;

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Point {
    pub x: f64,
    pub y: f64,
    #[serde(default)]
    has_scrolled: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Pointer {
    pub button: Button,
    pub is_double: bool,
    pub modifiers: Chord,
}

impl Action<'_> {
    /// Carries the point out to the top document, with a hit test in each one on the way.
    pub(super) async fn aim_through_frames(&mut self, purpose: Purpose) -> Result<()> {
        let page = self.page;
        let Some(mut point) = self.control.point else { return Ok(()) };
        let mut inner = self.world()?.clone();
        while let Some(parent) = page.parent_world(&inner).await? {
            point = page.ask(&parent, "passThrough", json!([inner.frame, point.x, point.y])).await?;
            self.worlds.push(parent.clone());
            inner = parent;
        }
        self.control.point = Some(point);
        if purpose == Purpose::Edit || self.world()?.session.id == page.session.id {
            return Ok(());
        }

        // Input reaches another process by where its frame was last drawn, which may be out of date.
        for attempt in 0..ROUTING_TRIES {
            if point.has_scrolled || attempt > 0 {
                page.ask::<IgnoredAny>(&inner, "nextFrame", json!([])).await?;
            }
            if attempt == ROUTING_TRIES / 2 {
                page.session.send("Page.bringToFront", json!({}));
            }
            page.promptly(page.session.command("Input.dispatchMouseEvent", self.mouse("mouseMoved"))).await?;
            if page.ask(self.world()?, "hasPointer", json!([])).await? {
                return Ok(());
            }
        }
        Err(Problem::OutOfReach { line: self.control.line.clone() }.into())
    }

    fn mouse(&self, kind: &str) -> Value {
        let (x, y) = self.control.point.map_or((0.0, 0.0), |point| (point.x, point.y));
        json!({ "type": kind, "x": x, "y": y })
    }

    pub async fn hover(&mut self) -> Result<()> {
        self.start();
        self.move_to(self.aim()).await
    }

    /// The events go in one round trip. The page script stops them if the first lands on something else.
    pub async fn click(&mut self, pointer: &Pointer, _permit: &SubmitPermit) -> Result<()> {
        self.start();
        self.page.state.lock().mouse = Mouse::at(self.aim());
        if self.control.submitter.is_field && self.control.input_type.is_empty() {
            self.page.state.lock().network.entered.add_choice(&self.control.line.name);
        }
        let held = bit(pointer.button);
        let mut events = vec![self.mouse("mouseMoved")];
        for count in 1..=1 + u8::from(pointer.is_double) {
            for (kind, buttons) in [("mousePressed", held), ("mouseReleased", 0)] {
                let mut event = self.mouse(kind);
                (event["button"], event["buttons"], event["clickCount"]) =
                    (json!(pointer.button), buttons.into(), count.into());
                event["modifiers"] = pointer.modifiers.modifier_bits().into();
                events.push(event);
            }
        }
        let sent: Vec<_> =
            events.into_iter().map(|event| self.page.session.command("Input.dispatchMouseEvent", event)).collect();
        self.page.promptly(try_join_all(sent)).await.map(drop)
    }
}
