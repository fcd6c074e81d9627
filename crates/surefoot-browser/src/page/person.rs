//! A person's side of a tab: what is under their pointer, and their gestures while they teach.

use std::sync::Arc;

use super::Position;
use super::scripts::Scripts;
use crate::Result;
use crate::script::{Gesture, GestureKind, Point, Spot, methods};

const MAX_FRAME_DEPTH: usize = 10;

pub struct Person {
    scripts: Arc<Scripts>,
}

impl Person {
    pub(super) fn new(scripts: &Arc<Scripts>) -> Self {
        Self { scripts: Arc::clone(scripts) }
    }

    /// In whichever frame. Its area is in the top viewport.
    pub async fn spot_at(&self, (x, y): Position) -> Result<Option<Spot>> {
        let scripts = &self.scripts;
        let mut world = scripts.main_world().await?;
        let mut point = Point { x, y };
        for _ in 0..MAX_FRAME_DEPTH {
            scripts.link_frames(&world).await;
            let Some(mut spot) = scripts.ask(&world, &methods::spot_at(point.x, point.y)).await? else { break };
            let Some((frame, inner)) = spot.inside.take() else {
                spot.line.document = world.document;
                spot.area = scripts.in_top_viewport(&world, spot.area).await?;
                return Ok(Some(spot));
            };
            (world, point) = (scripts.world(&frame).await?, inner);
        }
        Ok(None)
    }

    /// The gestures since the last call, in order, each with its document. The page goes on noting them for a few
    /// seconds. With `ends_typing`, the field that still has the focus counts too.
    pub async fn take_gestures(&self, ends_typing: bool) -> Result<Vec<(u64, Gesture)>> {
        let gestures = self.take_from_documents(ends_typing).await?;
        let is_kept = |what: &GestureKind| !matches!(what, GestureKind::Focused | GestureKind::Typed { .. });
        let Some(&(pressed_in, _)) = gestures.iter().find(|(_, gesture)| is_kept(&gesture.what)) else {
            return Ok(gestures);
        };
        // A press that is kept from the page moves no focus, so another frame's field has yet to be reported.
        let rest = self.take_from_documents(true).await.unwrap_or_default();
        let mut all = [gestures, rest].concat();
        all.sort_by_key(|(document, _)| *document == pressed_in);
        Ok(all)
    }

    async fn take_from_documents(&self, ends_typing: bool) -> Result<Vec<(u64, Gesture)>> {
        let documents = self.scripts.ask_all(&methods::take_gestures(ends_typing)).await?;
        let each = |(document, all): (u64, Vec<Gesture>)| all.into_iter().map(move |gesture| (document, gesture));
        Ok(documents.into_iter().flat_map(each).collect())
    }

    pub async fn stop_taking_gestures(&self) {
        _ = self.scripts.ask_all(&methods::stop_taking_gestures()).await;
    }
}
