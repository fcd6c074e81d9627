//! The pointer: aiming through frames, clicks, and the steps of a drag.

use surefoot_core::permit::SubmitPermit;
use surefoot_core::target::Ref;
use surefoot_core::tool::values::Button;

use super::{Action, Chord};
use crate::cdp::input::{DragData, DragEventKind};
use crate::script::{Point, methods};
use crate::{Error, Position, Problem, Purpose, Result, Scrolled};

/// How many frames the browser gets to start routing the pointer into another process.
const ROUTING_TRIES: usize = 12;
/// Past the distance from which browsers and libraries take a move for a drag.
const NUDGE_PIXELS: f64 = 12.0;
const DRAG_STEPS: u8 = 4;

#[derive(Debug, Clone, Default)]
pub struct Pointer {
    pub button: Button,
    pub is_double: bool,
    pub modifiers: Chord,
}

impl Action<'_> {
    /// Where the target was aimed at.
    pub fn aim(&self) -> Position {
        self.control.point.map_or((0.0, 0.0), |point| (point.x, point.y))
    }

    pub async fn hover(&mut self) -> Result<()> {
        self.start();
        self.move_to(self.aim()).await
    }

    /// The page script stops the click if its press lands on something else.
    pub async fn click(&mut self, pointer: &Pointer, _permit: &SubmitPermit) -> Result<()> {
        self.start();
        let is_drawn_choice = self.control.submitter.is_field && self.control.input_type.is_empty();
        if is_drawn_choice {
            self.page.network.change_entered(|entered| entered.add_choice(&self.control.line.name));
        }
        let count = if pointer.is_double { 2 } else { 1 };
        self.page.mouse.click(self.aim(), pointer.button, count, pointer.modifiers.modifier_bits()).await
    }

    /// Comes before the steps below. From here on, what the tab sends is this action's.
    pub fn begin_gesture(&mut self) {
        self.start();
    }

    pub async fn move_to(&self, position: Position) -> Result<()> {
        self.page.mouse.move_to(position).await
    }

    pub async fn button_down(&self, button: Button, count: u8, _permit: &SubmitPermit) -> Result<()> {
        self.page.mouse.press(button, count, self.worlds.first()).await
    }

    pub async fn button_up(&self, button: Button, count: u8, _permit: &SubmitPermit) -> Result<()> {
        self.page.mouse.release(button, count).await
    }

    /// Lets go of the buttons of a gesture that was cut short, and drops nothing.
    pub async fn abandon_gesture(&self, start: Position) {
        self.page.mouse.abandon(start).await
    }

    /// Presses at `start`, and moves just far enough for a drag to begin. A scroll after this cannot undo it.
    pub async fn pick_up(&self, start: Position, permit: &SubmitPermit) -> Result<()> {
        self.move_to(start).await?;
        self.button_down(Button::Left, 1, permit).await?;
        self.ask(methods::await_hold()).await?;
        let way = if start.0 > NUDGE_PIXELS { -1.0 } else { 1.0 };
        self.move_to((start.0 + way * NUDGE_PIXELS, start.1)).await
    }

    /// Moves to `end` in a few steps, as lists that sort themselves need, and lets go.
    pub async fn put_down(&self, end: Position, permit: &SubmitPermit) -> Result<()> {
        let from = self.page.mouse.position();
        // Many drop zones take only the second move over them.
        for step in (1..=DRAG_STEPS).chain([DRAG_STEPS]) {
            let share = f64::from(step) / f64::from(DRAG_STEPS);
            self.move_to((from.0 + (end.0 - from.0) * share, from.1 + (end.1 - from.1) * share)).await?;
            self.ask(methods::await_sorting()).await?;
        }
        self.button_up(Button::Left, 1, permit).await
    }

    /// The middle of an element, brought into view.
    pub async fn centre_of(&self, target: Ref) -> Result<Position> {
        let scripts = &self.page.scripts;
        let world = scripts.world_of(target.document).await?;
        let own = scripts.ask(&world, &methods::centre_of(target.element)).await?;
        // Input reaches another process by where its frame was last drawn.
        if world.session.id != self.page.session.id {
            scripts.ask(&scripts.main_world().await?, &methods::next_frame()).await?;
        }
        scripts.in_top_viewport(&world, own).await.map(|centre| (centre.x, centre.y))
    }

    /// Where a scroll has got to, once the page has answered it.
    pub async fn scrolled(&self) -> Result<Scrolled> {
        self.ask(methods::scrolled()).await
    }

    pub async fn turn_wheel(&self, distance: (f64, f64)) -> Result<()> {
        self.page.mouse.turn_wheel(distance).await?;
        // The scroll is drawn in one frame, and the page hears of it in the next.
        self.ask(methods::next_frame()).await?;
        self.ask(methods::expect_frame()).await
    }

    /// Drops files and texts on the target, as if from another window. False if it takes no drop, and got none.
    pub async fn drop_from_outside(
        &mut self,
        files: &[String],
        texts: &[(&str, &str)],
        _permit: &SubmitPermit,
    ) -> Result<bool> {
        let mouse = &self.page.mouse;
        let data = DragData::new(files, texts);
        self.ask(methods::expect_drag(!files.is_empty())).await?;
        self.start();
        mouse.place_at(self.aim());
        mouse.drag(DragEventKind::Enter, &data).await?;
        // A zone may answer the first by laying a cover over itself, which the second then enters.
        for _ in 0..2 {
            mouse.drag(DragEventKind::Over, &data).await?;
        }
        if self.ask(methods::accepts_drop()).await? {
            return mouse.drag(DragEventKind::Drop, &data).await.map(|()| true);
        }
        match mouse.drag(DragEventKind::Cancel, &data).await {
            Ok(()) | Err(Error::Protocol(_)) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Carries the point out to the top document, with a hit test in each one on the way.
    pub(super) async fn aim_through_frames(&mut self, purpose: Purpose) -> Result<()> {
        let scripts = &self.page.scripts;
        let Some(mut point) = self.control.point else { return Ok(()) };
        let mut outermost = self.world()?.clone();
        let mut has_scrolled = false;
        while let Some(parent) = scripts.parent_world(&outermost).await? {
            let aimed = scripts.ask(&parent, &methods::pass_through(&outermost.frame, point.x, point.y)).await?;
            point = Point { x: aimed.x, y: aimed.y };
            has_scrolled = aimed.has_scrolled;
            self.worlds.push(parent.clone());
            outermost = parent;
        }
        self.control.point = Some(point);
        if purpose == Purpose::Edit || self.world()?.session.id == self.page.session.id {
            return Ok(());
        }

        // Input reaches another process by where its frame was last drawn, which may be out of date.
        for attempt in 0..ROUTING_TRIES {
            if has_scrolled || attempt > 0 {
                scripts.ask(&outermost, &methods::next_frame()).await?;
            }
            if attempt == ROUTING_TRIES / 2 {
                self.page.screen.keep_drawing();
            }
            self.page.mouse.probe(self.aim()).await?;
            if self.ask(methods::has_pointer()).await? {
                return Ok(());
            }
        }
        Err(Problem::OutOfReach { line: self.control.line.clone(), why: None }.into())
    }
}
