//! What has been entered in a tab that no submit has sent yet. Passwords and secrets are never among it.

use surefoot_core::encode::clip;
use surefoot_core::evidence::request::Request;
use surefoot_core::target::Ref;

const MAX_ENTRIES: usize = 200;
const MAX_TEXT_BYTES: usize = 10_000;

#[derive(Debug, Clone, Default)]
pub struct Entered {
    texts: Vec<String>,
    /// For each text, the field that it went into. A page tool's input has none.
    fields: Vec<Option<Ref>>,
    /// The names of the options and boxes that were clicked in controls which the page draws itself.
    pub choices: Vec<String>,
}

impl Entered {
    pub fn texts(&self) -> &[String] {
        &self.texts
    }

    pub fn fields(&self) -> impl Iterator<Item = Ref> {
        self.fields.iter().copied().flatten()
    }

    pub(super) fn is_carried_by(&self, request: &Request) -> bool {
        !request.carried(&self.texts).is_empty()
    }

    /// The text takes the place of what the field was given before.
    pub(crate) fn add(&mut self, field: Option<Ref>, text: &str) {
        let earlier = self.fields.iter().position(|other| field.is_some() && *other == field);
        if let Some(index) = earlier.or((self.texts.len() >= MAX_ENTRIES).then_some(0)) {
            self.texts.remove(index);
            self.fields.remove(index);
        }
        if !text.trim().is_empty() {
            self.texts.push(clip(text, MAX_TEXT_BYTES).into_owned());
            self.fields.push(field);
        }
    }

    pub(crate) fn add_choice(&mut self, name: &str) {
        if self.choices.len() < MAX_ENTRIES {
            self.choices.push(name.to_owned());
        }
    }
}
