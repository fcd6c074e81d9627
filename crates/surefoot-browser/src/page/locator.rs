//! From a locator to the elements that it names, in whichever frame, and from an element back to a locator.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use surefoot_core::target::{Locator, Ref, Step, TextPattern};

use super::World;
use super::overrides::Overrides;
use super::scripts::Scripts;
use crate::Result;
use crate::script::{Call, HiddenMatch, Matches, methods};

pub struct Locators {
    scripts: Arc<Scripts>,
    overrides: Arc<Overrides>,
}

/// Where the last part of a chain is to be looked for.
enum Scope {
    /// The chain names no document.
    Everywhere,
    In(World),
    /// The part before it names no frame, or several. These are its matches.
    Nowhere(Matches),
}

impl Locators {
    pub(super) fn new(scripts: &Arc<Scripts>, overrides: &Arc<Overrides>) -> Self {
        Self { scripts: Arc::clone(scripts), overrides: Arc::clone(overrides) }
    }

    pub async fn locate(&self, locator: &Locator) -> Result<Matches> {
        if let Locator::Chain { steps } = locator {
            return self.locate_chain(steps).await;
        }
        let found = self.scripts.ask_all(&methods::locate(locator)).await?;
        // CSS such as `main` or `h1` would match again in every frame.
        let all = if matches!(locator, Locator::Css { .. }) { top_or_all(found) } else { all(found) };
        let Some(steps) = as_playwright_reads(locator).filter(|_| all.count == 0) else { return Ok(all) };
        let wider = self.ask_all_if_valid(&methods::locate_if_valid(&steps, &self.test_ids())).await?;
        Ok(Matches { near: all.near, ..top_or_all(wider) })
    }

    /// What a locator that finds nothing would find if it were shown.
    pub async fn locate_hidden(&self, locator: &Locator) -> Result<Vec<HiddenMatch>> {
        let by_document = match locator {
            Locator::Chain { steps } => self.locate_hidden_chain(steps.clone()).await?,
            _ => self.scripts.ask_all(&methods::locate_hidden(locator)).await?,
        };
        let mut all = Vec::new();
        for (document, matches) in by_document {
            for mut found in matches {
                for node in found.why.opener.iter_mut().chain([&mut found.line]) {
                    node.document = document;
                }
                all.push(found);
            }
        }
        Ok(all)
    }

    pub async fn count(&self, locator: &Locator) -> Result<usize> {
        if let Locator::Chain { steps } = locator {
            return self.count_chain(steps).await;
        }
        let count = sum(self.scripts.ask_all(&methods::count(locator)).await?);
        let Some(steps) = as_playwright_reads(locator).filter(|_| count == 0) else { return Ok(count) };
        Ok(sum(self.ask_all_if_valid(&methods::count_if_valid(&steps, &self.test_ids())).await?))
    }

    /// A Playwright locator for the element alone, through the frames around it.
    pub async fn locator_of(&self, target: Ref) -> Result<String> {
        let test_ids = self.test_ids();
        let mut world = self.scripts.world_of(target.document).await?;
        let mut code = self.scripts.ask(&world, &methods::locator_of(target.element, &test_ids)).await?;
        while let Some(parent) = self.scripts.parent_world(&world).await? {
            let owner = self.scripts.ask(&parent, &methods::locator_of_frame(&world.frame, &test_ids)).await?;
            code = format!("{owner}.contentFrame().{code}");
            world = parent;
        }
        Ok(code)
    }

    fn test_ids(&self) -> Vec<String> {
        self.overrides.test_id_attributes()
    }

    /// What is no selector may be a few words, which simply match nothing.
    async fn ask_all_if_valid<R: DeserializeOwned>(&self, call: &Call<Option<R>>) -> Result<Vec<(u64, R)>> {
        let (top, Some(answer)) = self.scripts.ask_top(call).await? else { return Ok(Vec::new()) };
        let mut answers = vec![(top.document, answer)];
        let in_frames = self.scripts.ask_frames(top, call).await;
        answers.extend(in_frames.into_iter().filter_map(|(document, answer)| Some((document, answer?))));
        Ok(answers)
    }

    async fn locate_chain(&self, steps: &[Step]) -> Result<Matches> {
        let (scope, last) = self.enter_frames(steps).await?;
        let call = methods::locate_chain(last, &self.test_ids());
        match scope {
            Scope::Nowhere(found) => Ok(found),
            Scope::In(world) => Ok(self.scripts.ask(&world, &call).await?.in_document(world.document)),
            Scope::Everywhere => Ok(top_or_all(self.scripts.ask_all(&call).await?)),
        }
    }

    /// Of Playwright's steps, only that by role passes over what is hidden.
    async fn locate_hidden_chain(&self, mut steps: Vec<Step>) -> Result<Vec<(u64, Vec<HiddenMatch>)>> {
        for step in &mut steps {
            if let Step::Role(query) = step {
                query.include_hidden = true;
            }
        }
        let mut all = Vec::new();
        for found in self.locate_chain(&steps).await?.matches {
            let target = found.line.reference();
            let hidden = self.scripts.ask_about(target, &methods::as_hidden(target.element)).await?;
            all.push((target.document, Vec::from_iter(hidden)));
        }
        Ok(all)
    }

    async fn count_chain(&self, steps: &[Step]) -> Result<usize> {
        let (scope, last) = self.enter_frames(steps).await?;
        let call = methods::count_chain(last, &self.test_ids());
        match scope {
            Scope::Nowhere(_) => Ok(0),
            Scope::In(world) => self.scripts.ask(&world, &call).await,
            Scope::Everywhere => Ok(sum(self.scripts.ask_all(&call).await?)),
        }
    }

    /// Follows a chain into the frames that it names. Gives the steps that are left.
    async fn enter_frames<'a>(&self, steps: &'a [Step]) -> Result<(Scope, &'a [Step])> {
        let scripts = &self.scripts;
        let mut parts: Vec<&[Step]> = steps.split(|step| *step == Step::EnterFrame).collect();
        let last = parts.pop().unwrap_or_default();
        let mut world = match steps.first() {
            Some(Step::Ref { document, .. }) => scripts.world_of(*document).await?,
            _ if parts.is_empty() => return Ok((Scope::Everywhere, last)),
            _ => scripts.retry_if_replaced(|| scripts.main_world()).await?,
        };
        for part in parts {
            scripts.link_frames(&world).await;
            let found = scripts.ask(&world, &methods::locate_chain(part, &self.test_ids())).await?;
            let Some(owner) = found.matches.first().filter(|_| found.count == 1) else {
                return Ok((Scope::Nowhere(found.in_document(world.document)), last));
            };
            match scripts.ask(&world, &methods::frame_of(owner.line.id)).await? {
                Some(frame) => world = scripts.world(&frame).await?,
                None => return Ok((Scope::Nowhere(Matches::default()), last)),
            }
        }
        Ok((Scope::In(world), last))
    }
}

fn all(by_document: Vec<(u64, Matches)>) -> Matches {
    let mut all = Matches::default();
    for (document, found) in by_document {
        let found = found.in_document(document);
        all.count += found.count;
        all.matches.extend(found.matches);
        all.near.extend(found.near);
    }
    all
}

/// The frames count only if nothing matches in the top document, which comes first.
fn top_or_all(mut by_document: Vec<(u64, Matches)>) -> Matches {
    if by_document.first().is_some_and(|(_, top)| top.count > 0) {
        by_document.truncate(1);
    }
    all(by_document)
}

fn sum(by_document: Vec<(u64, usize)>) -> usize {
    by_document.iter().map(|(_, count)| count).sum()
}

/// Playwright's reading of a simple locator finds more, such as `:has-text()` and a button's value.
fn as_playwright_reads(locator: &Locator) -> Option<Vec<Step>> {
    match locator {
        Locator::Css { selector } => Some(vec![Step::Css { selector: selector.clone() }]),
        Locator::Text { text } => {
            Some(vec![Step::Text { text: TextPattern::of(text, false) }, Step::Visible { wanted: true }])
        }
        Locator::Role { .. } | Locator::InRecord { .. } | Locator::Chain { .. } => None,
    }
}
