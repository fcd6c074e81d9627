//! What a page says around a submit: its messages, its marked fields and the version of its own code.

use std::sync::Arc;

use surefoot_core::evidence::code::{self, CodeVersion};
use surefoot_core::evidence::feedback::Feedback;
use surefoot_core::target::Ref;
use url::Url;

use super::World;
use super::code_version::CodeVersions;
use super::scripts::Scripts;
use crate::script::methods;

pub struct Submits {
    scripts: Arc<Scripts>,
    code_versions: Arc<CodeVersions>,
}

/// A page just before a submit.
#[derive(Debug, Default)]
pub struct BeforeSubmit {
    pub feedback: Feedback,
    /// Empty unless a developer is working on the page.
    pub code: CodeVersion,
    /// The label and value of each field that goes with the control.
    pub fields: Vec<(String, String)>,
    /// How often another tab has replaced a login in local storage since the page was loaded.
    pub login_replacements: u32,
    /// The frame of the control.
    frame: Option<String>,
}

impl Submits {
    pub(super) fn new(scripts: &Arc<Scripts>, code_versions: &Arc<CodeVersions>) -> Self {
        Self { scripts: Arc::clone(scripts), code_versions: Arc::clone(code_versions) }
    }

    /// What cannot be read is left empty. Without `wants_feedback`, only the code is read.
    pub async fn before(&self, control: Option<Ref>, wants_feedback: bool) -> BeforeSubmit {
        let frames = &self.scripts.frames;
        // The scripts of an error page are the browser's.
        let url = frames.main(|top| Url::parse(&top.url).ok().filter(|_| top.load_error().is_none()));
        let url_under_development = url.filter(code::is_under_development);
        let wants_code = url_under_development.is_some();
        let frame = control.and_then(|control| frames.read(|tree| tree.frame_of_document(control.document).cloned()));
        let mut before = BeforeSubmit { frame, code: self.code_versions.current(), ..BeforeSubmit::default() };
        let mut sources = Vec::new();
        for world in self.worlds_around(&before).await.iter().filter(|_| wants_code || wants_feedback) {
            let element = control.filter(|control| control.document == world.document).map(|control| control.element);
            let call = methods::before_submit(element, wants_feedback, wants_code);
            if let Ok(baseline) = self.scripts.ask(world, &call).await {
                before.feedback.extend(baseline.feedback);
                before.fields.extend(baseline.fields);
                before.login_replacements += baseline.login_replacements;
                sources.extend(baseline.sources);
            }
        }
        if let Some(url) = url_under_development.filter(|_| !sources.is_empty()) {
            before.code.add_inline(&url, &sources);
        }
        before
    }

    pub async fn feedback_since(&self, before: &BeforeSubmit) -> Feedback {
        let mut feedback = Feedback::default();
        for world in self.worlds_around(before).await {
            feedback.extend(self.scripts.ask(&world, &methods::feedback()).await.unwrap_or_default());
        }
        feedback
    }

    /// A form in a frame may have its messages shown by the top document.
    async fn worlds_around(&self, before: &BeforeSubmit) -> Vec<World> {
        let top = &self.scripts.frames.top;
        let mut worlds = Vec::new();
        for frame in before.frame.iter().filter(|frame| *frame != top).chain([top]) {
            worlds.extend(self.scripts.world(frame).await);
        }
        worlds
    }
}
