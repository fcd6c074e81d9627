//! Enters a secret from inside its document. Input sent through the browser goes to whichever frame has the focus by
//! then, and that may be another site's.

use serde::de::IgnoredAny;
use serde_json::json;

use super::Action;
use crate::{Page, Result};

impl Action<'_> {
    /// The origin whose rights the target's document has: a blank frame's parent's, and `null` in a sandbox.
    pub async fn true_origin(&self) -> Result<String> {
        self.page.ask(self.world()?, "trueOrigin", json!([])).await
    }

    pub async fn give_secret(&mut self, value: &str, append: bool, is_by_key: bool) -> Result<()> {
        self.start();
        let world = self.world()?;
        self.page.note_secret_in(|id, _| id == world.frame);
        self.page.ask::<IgnoredAny>(world, "giveSecret", json!([value, append, is_by_key])).await.map(drop)
    }
}

impl Page {
    /// Of all its frames.
    pub fn origins(&self) -> Vec<String> {
        self.state.lock().frames.iter().map(|(_, frame)| frame.origin.clone()).collect()
    }

    /// Whether one of its present documents was given a secret.
    pub fn holds_secret(&self) -> bool {
        self.state.lock().frames.iter().any(|(_, frame)| frame.given_secret == Some(frame.generation))
    }

    pub fn note_secret_for(&self, origin: &str) {
        self.note_secret_in(|_, own| own == origin);
    }

    /// `is_meant` gets each frame's id and origin.
    fn note_secret_in(&self, is_meant: impl Fn(&str, &str) -> bool) {
        let frames = &mut self.state.lock().frames;
        let ids: Vec<String> =
            frames.iter().filter(|(id, own)| is_meant(id, &own.origin)).map(|(id, _)| id.clone()).collect();
        for id in ids {
            if let Some(frame) = frames.get_mut(&id) {
                frame.given_secret = Some(frame.generation);
            }
        }
    }
}
