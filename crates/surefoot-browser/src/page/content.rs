//! Questions about a tab as a whole, which change nothing: what it says, and what to search.

use std::sync::Arc;
use std::time::Duration;

use surefoot_core::snapshot::Node;
use surefoot_core::target::Ref;
use surefoot_core::tool::values::Format;
use surefoot_core::tool::values::Item;

use super::evaluate;
use super::scripts::Scripts;
use crate::Result;
use crate::script::{Hit, Passages, methods};

const MAX_GET_CHARS: usize = 2_000_000;

pub struct Content {
    scripts: Arc<Scripts>,
}

impl Content {
    pub(super) fn new(scripts: &Arc<Scripts>) -> Self {
        Self { scripts: Arc::clone(scripts) }
    }

    /// At least `chars` characters if there are so many. Without a target, the page's main content.
    pub async fn read(&self, target: Option<Ref>, format: Format, chars: usize) -> Result<Option<String>> {
        let scripts = &self.scripts;
        let main_content = methods::read(None, format, chars);
        let Some(target) = target else { return Ok(scripts.ask_top(&main_content).await?.1) };
        match scripts.ask_about(target, &methods::frame_of(target.element)).await? {
            Some(frame) => scripts.ask(&scripts.world(&frame).await?, &main_content).await,
            None => scripts.ask_about(target, &methods::read(Some(target.element), format, chars)).await,
        }
    }

    pub async fn shows(&self, text: &str) -> Result<bool> {
        Ok(self.scripts.ask_all(&methods::shows(text)).await?.iter().any(|(_, shows)| *shows))
    }

    pub async fn passwords(&self) -> Result<Vec<String>> {
        Ok(self.scripts.ask_all(&methods::passwords()).await?.into_iter().flat_map(|(_, values)| values).collect())
    }

    /// Each document's passages, with its number.
    pub async fn passages(&self) -> Result<Vec<(u64, Passages)>> {
        self.scripts.ask_all(&methods::passages()).await
    }

    pub async fn describe_hits(&self, document: u64, passages: &[usize]) -> Result<Vec<Hit>> {
        let world = self.scripts.world_of(document).await?;
        let mut hits = self.scripts.ask(&world, &methods::describe_hits(passages)).await?;
        for hit in &mut hits {
            Node::normalize(hit.heading.as_mut_slice(), document);
            Node::normalize(&mut hit.lines, document);
        }
        Ok(hits)
    }

    /// Runs an agent's script that may only read. Gives its result as JSON, cut at `max_chars`. `None` is `undefined`.
    pub async fn evaluate(&self, source: &str, target: Option<Ref>, max_chars: usize) -> Result<Option<String>> {
        evaluate::without_side_effects(&self.scripts, source, target, max_chars).await
    }

    /// The body of an uncached GET on the tab's origin. `None` if there is no such thing.
    pub async fn get(&self, path: &str) -> Result<Option<String>> {
        self.scripts.ask(&self.scripts.main_world().await?, &methods::get(path, MAX_GET_CHARS)).await
    }

    /// The origins from which the top document took code and data.
    pub async fn sources(&self) -> Result<Vec<String>> {
        self.scripts.ask(&self.scripts.main_world().await?, &methods::sources()).await
    }

    /// Changes whenever the page's `localStorage` does.
    pub async fn storage_digest(&self) -> Result<u32> {
        self.scripts.ask(&self.scripts.main_world().await?, &methods::storage_digest()).await
    }

    /// The messages of the last action, and the short texts that it drew.
    pub async fn drawn_texts(&self) -> Result<Vec<crate::Shown>> {
        self.scripts.ask(&self.scripts.main_world().await?, &methods::drawn_texts()).await
    }

    /// Whether the page has yet to draw itself, or says that it is at work.
    pub async fn looks_unfinished(&self) -> Result<bool> {
        self.scripts.ask(&self.scripts.main_world().await?, &methods::looks_unfinished()).await
    }

    pub async fn storage_items(&self, item: Item<'_>, max_chars: usize) -> Result<Vec<(String, String)>> {
        Ok(self.scripts.ask_top(&methods::read_storage(item.area, item.key, max_chars)).await?.1)
    }

    /// Resolves when the top document changes, or after `timeout`.
    pub async fn next_change(&self, timeout: Duration) -> Result<()> {
        self.scripts.ask_top(&methods::next_change(timeout.as_millis() as u64)).await.map(drop)
    }
}
