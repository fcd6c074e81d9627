//! Asks a page what it says around a submit: its messages, its marked fields and its own code.

use serde::Deserialize;
use serde_json::json;
use surefoot_core::evidence::code::{self, CodeVersion};
use surefoot_core::evidence::feedback::Feedback;
use surefoot_core::target::Ref;
use url::Url;

use super::{Page, World};

/// A page just before a submit.
#[derive(Debug, Default)]
pub struct BeforeSubmit {
    pub feedback: Feedback,
    /// Empty unless a developer is working on the page.
    pub code: CodeVersion,
    /// The frame of the control.
    frame: Option<String>,
}

/// Mirrors what `beforeSubmit` gives in the page script.
#[derive(Deserialize)]
struct Found {
    feedback: Feedback,
    sources: Vec<String>,
}

impl Page {
    /// What cannot be read is left empty. Without `wants_feedback`, only the code is.
    pub async fn before_submit(&self, control: Option<Ref>, wants_feedback: bool) -> BeforeSubmit {
        let status = self.status();
        // The scripts of an error page are the browser's.
        let own_url =
            Url::parse(&status.url).ok().filter(|url| code::is_under_development(url) && status.load_error.is_none());
        let wants_code = own_url.is_some();
        let mut before = {
            let state = self.state.lock();
            let frame = control.and_then(|control| state.frames.frame_of_document(control.document).cloned());
            BeforeSubmit { frame, code: state.scripts.version.clone(), ..BeforeSubmit::default() }
        };
        let mut sources = Vec::new();
        for world in self.worlds_around(&before).await.iter().filter(|_| wants_code || wants_feedback) {
            let element = control.filter(|control| control.document == world.document).map(|control| control.element);
            if let Ok(found) =
                self.ask::<Found>(world, "beforeSubmit", json!([element, wants_feedback, wants_code])).await
            {
                before.feedback.extend(found.feedback);
                sources.extend(found.sources);
            }
        }
        if let Some(url) = own_url.filter(|_| !sources.is_empty()) {
            before.code.add_inline(&url, &sources);
        }
        before
    }

    pub async fn feedback_since(&self, before: &BeforeSubmit) -> Feedback {
        let mut feedback = Feedback::default();
        for world in self.worlds_around(before).await {
            feedback.extend(self.ask(&world, "feedback", json!([])).await.unwrap_or_default());
        }
        feedback
    }

    /// A form in a frame may have its messages shown by the top document.
    async fn worlds_around(&self, before: &BeforeSubmit) -> Vec<World> {
        let mut worlds = Vec::new();
        for frame in before.frame.iter().filter(|frame| **frame != self.target).chain([&self.target]) {
            worlds.extend(self.world(frame).await);
        }
        worlds
    }
}
