//! Finds what a chained target names, entering the frames that it says to.

use serde_json::json;
use surefoot_core::target::{Locator, Step, Words};

use super::{Matches, Page, World};
use crate::{Error, Result};

/// Where the last part of a chain is to be looked for.
enum Start {
    /// The chain names no document.
    Anywhere,
    In(World),
    /// It names no frame, or several.
    Lost(Matches),
}

impl Page {
    /// What matches in the top document is not looked for in its frames.
    pub(super) async fn locate_chain(&self, steps: &[Step]) -> Result<Matches> {
        let (start, last) = self.start_of(steps).await?;
        let arguments = json!([last, self.test_id_attributes()]);
        let found = match start {
            Start::Lost(found) => return Ok(found),
            Start::In(world) => vec![(world.document, self.ask_extra(&world, "locateChain", arguments).await?)],
            Start::Anywhere => self.ask_each::<Matches>("locateChain", arguments, true).await?,
        };
        let mut all = Matches::default();
        for (index, (document, found)) in found.into_iter().enumerate() {
            let found = in_document(found, document);
            if index == 0 && found.count > 0 {
                return Ok(found);
            }
            all.count += found.count;
            all.matches.extend(found.matches);
            all.near.extend(found.near);
        }
        Ok(all)
    }

    pub(super) async fn count_chain(&self, steps: &[Step]) -> Result<usize> {
        let (start, last) = self.start_of(steps).await?;
        let arguments = json!([last, self.test_id_attributes()]);
        match start {
            Start::Lost(_) => Ok(0),
            Start::In(world) => self.ask_extra(&world, "countChain", arguments).await,
            Start::Anywhere => {
                Ok(self.ask_each::<usize>("countChain", arguments, true).await?.iter().map(|(_, count)| count).sum())
            }
        }
    }

    async fn start_of<'a>(&self, steps: &'a [Step]) -> Result<(Start, &'a [Step])> {
        let mut parts: Vec<&[Step]> = steps.split(|step| *step == Step::EnterFrame).collect();
        let last = parts.pop().unwrap_or_default();
        let mut world = match steps.first() {
            Some(Step::Ref { document, .. }) => self.world_of(*document).await?,
            _ if parts.is_empty() => return Ok((Start::Anywhere, last)),
            _ => self.steadily(|| self.main_world()).await?,
        };
        for part in parts {
            self.introduce_frames(&world).await;
            let found: Matches =
                self.ask_extra(&world, "locateChain", json!([part, self.test_id_attributes()])).await?;
            let Some(owner) = found.matches.first().filter(|_| found.count == 1) else {
                return Ok((Start::Lost(in_document(found, world.document)), last));
            };
            match self.ask::<Option<String>>(&world, "frameOf", json!([owner.line.id])).await? {
                Some(frame) => world = self.world(&frame).await?,
                None => return Ok((Start::Lost(Matches::default()), last)),
            }
        }
        Ok((Start::In(world), last))
    }
}

fn in_document(mut found: Matches, document: u64) -> Matches {
    found.matches.iter_mut().chain(&mut found.near).for_each(|candidate| candidate.line.document = document);
    found
}

/// How Playwright would read a simple form. That finds more, such as `:has-text()` and a button's value.
pub(super) fn wider(locator: &Locator) -> Option<Vec<Step>> {
    match locator {
        Locator::Css { selector } => Some(vec![Step::Css { selector: selector.clone() }]),
        Locator::Text { text } => {
            Some(vec![Step::Text { text: Words::of(text, false) }, Step::Visible { wanted: true }])
        }
        Locator::Role { .. } | Locator::Chain { .. } => None,
    }
}

/// What is no selector may be a few words, which simply match nothing.
pub(super) fn unless_invalid<T: Default>(found: Result<T>) -> Result<T> {
    match found {
        Err(Error::Threw(message)) if message.starts_with("SyntaxError") => Ok(T::default()),
        found => found,
    }
}
