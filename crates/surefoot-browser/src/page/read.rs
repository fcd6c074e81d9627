//! Questions that read a tab and change nothing: where a target is, what it says, and what to search.

use std::time::Duration;

use futures_util::future::join_all;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use surefoot_core::target::{Locator, Ref};
use surefoot_core::tool::values::Format;
use surefoot_core::view::Node;
use tokio::time::timeout;

use super::look::FRAME_DEADLINE;
use super::{Page, World, chain};
use crate::{Candidate, Result};

const MAX_FRAMES: usize = 30;
const MAX_GET_CHARS: usize = 2_000_000;

#[derive(Debug, Default, Deserialize)]
pub struct Matches {
    pub count: usize,
    /// The first few.
    pub matches: Vec<Candidate>,
    /// When nothing matches: elements that nearly do.
    pub near: Vec<Candidate>,
}

/// One document, cut up for ranking.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Passages {
    pub texts: Vec<String>,
    pub sections: Vec<usize>,
    /// The passages that are one control, in order.
    pub controls: Vec<usize>,
    pub headings: Vec<String>,
    pub is_cut: bool,
}

#[derive(Debug, Deserialize)]
pub struct Hit {
    pub heading: Option<Node>,
    pub lines: Vec<Node>,
}

impl Page {
    /// Asks the top document and every frame that is shown. A frame that does not answer is left out.
    async fn ask_all<T: DeserializeOwned>(&self, method: &str, arguments: Value) -> Result<Vec<(u64, T)>> {
        self.ask_each(method, arguments, false).await
    }

    pub(super) async fn ask_each<T: DeserializeOwned>(
        &self,
        method: &str,
        arguments: Value,
        is_extra: bool,
    ) -> Result<Vec<(u64, T)>> {
        let (main, answer) = self
            .steadily(|| async {
                let main = self.main_world().await?;
                if is_extra {
                    self.extend(&main);
                }
                let answer = self.ask(&main, method, arguments.clone()).await?;
                Ok((main, answer))
            })
            .await?;
        let mut answers = vec![(main.document, answer)];
        let mut parents = vec![main];
        while !parents.is_empty() && answers.len() < MAX_FRAMES {
            let children = join_all(parents.iter().map(|parent| self.shown_children(parent))).await.concat();
            children.iter().filter(|_| is_extra).for_each(|child| self.extend(child));
            let asked = join_all(
                children.iter().map(|child| timeout(FRAME_DEADLINE, self.ask(child, method, arguments.clone()))),
            )
            .await;
            answers.extend(
                children.iter().zip(asked).filter_map(|(child, answer)| Some((child.document, answer.ok()?.ok()?))),
            );
            parents = children;
        }
        Ok(answers)
    }

    async fn shown_children(&self, parent: &World) -> Vec<World> {
        let ids: Vec<String> = {
            let state = self.state.lock();
            state
                .frames
                .iter()
                .filter(|(_, frame)| frame.parent.as_ref() == Some(&parent.frame))
                .map(|(id, _)| id.clone())
                .collect()
        };
        let child = async |id: &String| {
            self.introduce_frames(parent).await;
            self.ask::<bool>(parent, "isShown", json!([id])).await.ok().filter(|is_shown| *is_shown)?;
            self.world(id).await.ok()
        };
        let children = join_all(ids.iter().take(MAX_FRAMES).map(|id| timeout(FRAME_DEADLINE, child(id)))).await;
        let mut children: Vec<World> = children.into_iter().filter_map(|child| child.ok()?).collect();
        children.sort_by_key(|child| child.document);
        children
    }

    async fn ask_about<T: DeserializeOwned>(&self, target: Ref, method: &str, more: Value) -> Result<T> {
        let arguments = std::iter::once(target.element.into()).chain(more.as_array().into_iter().flatten().cloned());
        self.ask(&self.world_of(target.document).await?, method, arguments.collect::<Vec<Value>>().into()).await
    }

    /// CSS that matches in the top document is not tried in its frames, where `main` or `h1` would match again.
    pub async fn locate(&self, locator: &Locator) -> Result<Matches> {
        if let Locator::Chain { steps } = locator {
            return self.locate_chain(steps).await;
        }
        let mut all = Matches::default();
        for (index, (document, mut found)) in
            self.ask_all::<Matches>("locate", json!([locator])).await?.into_iter().enumerate()
        {
            found.matches.iter_mut().chain(&mut found.near).for_each(|candidate| candidate.line.document = document);
            if index == 0 && found.count > 0 && matches!(locator, Locator::Css { .. }) {
                return Ok(found);
            }
            all.count += found.count;
            all.matches.extend(found.matches);
            all.near.extend(found.near);
        }
        match chain::wider(locator).filter(|_| all.count == 0) {
            Some(steps) => Ok(Matches { near: all.near, ..chain::unless_invalid(self.locate_chain(&steps).await)? }),
            None => Ok(all),
        }
    }

    pub async fn count(&self, locator: &Locator) -> Result<usize> {
        if let Locator::Chain { steps } = locator {
            return self.count_chain(steps).await;
        }
        let count = self.ask_all::<usize>("count", json!([locator])).await?.iter().map(|(_, count)| count).sum();
        match chain::wider(locator).filter(|_| count == 0) {
            Some(steps) => chain::unless_invalid(self.count_chain(&steps).await),
            None => Ok(count),
        }
    }

    pub async fn shows(&self, text: &str) -> Result<bool> {
        Ok(self.ask_all("shows", json!([text])).await?.iter().any(|(_, shows)| *shows))
    }

    pub async fn passwords(&self) -> Result<Vec<String>> {
        Ok(self
            .ask_all::<Vec<String>>("passwords", json!([]))
            .await?
            .into_iter()
            .flat_map(|(_, values)| values)
            .collect())
    }

    /// Each document's passages, with its number.
    pub async fn passages(&self) -> Result<Vec<(u64, Passages)>> {
        self.ask_all("passages", json!([])).await
    }

    pub async fn describe_hits(&self, document: u64, passages: &[usize]) -> Result<Vec<Hit>> {
        let mut hits: Vec<Hit> = self.ask(&self.world_of(document).await?, "describeHits", json!([passages])).await?;
        for hit in &mut hits {
            Node::adopt(hit.heading.as_mut_slice(), document);
            Node::adopt(&mut hit.lines, document);
        }
        Ok(hits)
    }

    /// At least `chars` characters if there are so many. Without a target, the page's main content.
    pub async fn read(&self, target: Option<Ref>, format: Format, chars: usize) -> Result<Option<String>> {
        let Some(target) = target else {
            return self
                .steadily(|| async { self.ask(&self.main_world().await?, "read", json!([null, format, chars])).await })
                .await;
        };
        match self.ask_about::<Option<String>>(target, "frameOf", json!([])).await? {
            Some(frame) => self.ask(&self.world(&frame).await?, "read", json!([null, format, chars])).await,
            None => self.ask_about(target, "read", json!([format, chars])).await,
        }
    }

    pub async fn attribute(&self, target: Ref, name: &str) -> Result<Option<String>> {
        self.ask_about(target, "attribute", json!([name])).await
    }

    /// A field's text, or whether a box is checked.
    pub async fn value(&self, target: Ref) -> Result<Value> {
        self.ask_about(target, "value", json!([])).await
    }

    /// The body of an uncached GET on the tab's origin. `None` if there is no such thing.
    pub async fn get(&self, path: &str) -> Result<Option<String>> {
        self.ask(&self.main_world().await?, "get", json!([path, MAX_GET_CHARS])).await
    }

    pub async fn has_webmcp(&self) -> Result<bool> {
        self.ask(&self.main_world().await?, "hasWebMcp", json!([])).await
    }

    /// Resolves when the top document changes, or after `at_most`.
    pub async fn next_change(&self, at_most: Duration) -> Result<()> {
        self.steadily(|| async {
            self.ask::<IgnoredAny>(&self.main_world().await?, "nextChange", json!([at_most.as_millis()])).await
        })
        .await
        .map(drop)
    }
}
