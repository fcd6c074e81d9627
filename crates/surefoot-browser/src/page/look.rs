//! A look at a tab: each frame's lines, stitched into one tree.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use surefoot_core::target::Ref;
use surefoot_core::view::{Extent, Node};
use tokio::time::{Instant, timeout};

use super::script::{ANSWER_DEADLINE, Remote};
use super::{Page, World};
use crate::{Error, Result};

/// A stuck advert must not hold up the page around it.
pub(super) const FRAME_DEADLINE: Duration = Duration::from_secs(2);
const MAX_FRAMES_IN_ONE: usize = 12;
const MAX_FRAME_DEPTH: usize = 4;
/// Closed shadow roots are opened one level at a time.
const MAX_ROOT_DEPTH: usize = 5;

/// What a tab showed.
#[derive(Debug, Clone, Default)]
pub struct Sight {
    pub document: u64,
    pub url: String,
    pub title: String,
    pub nodes: Vec<Node>,
    /// Such as `scrollable=down`, for the page itself.
    pub scroll: Option<String>,
    pub passwords: Vec<String>,
    /// Where its outermost lines end.
    pub extent: Extent,
    /// The documents that were walked only in part, each with the lines known to have gone.
    partial: HashMap<u64, HashSet<u64>>,
}

/// One document's part. Mirrors `Look` in the page script.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Look {
    url: String,
    title: String,
    lines: Vec<Node>,
    is_partial: bool,
    gone: Vec<u64>,
    scroll: Option<String>,
    has_suspects: bool,
    extent: Extent,
    passwords: Vec<String>,
    serial: Option<u64>,
    is_held: bool,
}

/// The lines of a document that may stay as it is, so that it need not send them again.
pub(crate) struct Held {
    pub document: u64,
    pub serial: u64,
    lines: Vec<Node>,
}

impl Look {
    /// Takes its lines from what was `held` when it was asked for. Gives what to hold from now on.
    pub(crate) fn trade_with(&mut self, held: Option<Held>, document: u64) -> Option<Held> {
        match held.filter(|_| self.is_held) {
            Some(held) => {
                self.lines.clone_from(&held.lines);
                Some(held)
            }
            None => Some(Held { document, serial: self.serial?, lines: self.lines.clone() }),
        }
    }
}

/// Looks that an action's report brought along, by document.
type Taken = parking_lot::Mutex<HashMap<u64, Look>>;

impl Sight {
    pub fn is_partial(&self) -> bool {
        self.partial.contains_key(&self.document)
    }

    /// Whether a line of an earlier sight that this one lacks has left the page.
    pub fn is_gone(&self, node: &Node) -> bool {
        self.partial.get(&node.document).is_none_or(|gone| gone.contains(&node.id))
    }
}

impl Page {
    pub async fn look(&self) -> Result<Sight> {
        self.look_with(HashMap::new()).await
    }

    /// One element, a heading's section, or the fold that starts at `target`.
    pub async fn look_at(&self, target: Ref, fold: Option<Extent>) -> Result<Sight> {
        let world = self.world_of(target.document).await?;
        self.introduce_frames(&world).await;
        let look = self.through_closed_roots(&world, None, "lookAt", json!([target.element, fold])).await?;
        Ok(self.stitch(&world, look, &Taken::default(), 0).await)
    }

    pub(crate) async fn look_with(&self, taken: HashMap<u64, Look>) -> Result<Sight> {
        let taken = Taken::new(taken);
        let sight = self.steadily(|| self.look_in(&self.target, &taken, 0)).await?;
        self.retitle(&sight.title);
        self.refresh_tools().await;
        Ok(sight)
    }

    /// Reads again if the page moved on in the meantime.
    pub(super) async fn steadily<T, F: Future<Output = Result<T>>>(&self, read: impl Fn() -> F) -> Result<T> {
        let deadline = Instant::now() + ANSWER_DEADLINE;
        for _ in 0..5 {
            self.race(deadline, self.until(|state| (!state.frames.main().is_between_documents()).then_some(Ok(()))))
                .await?;
            match read().await {
                Err(Error::Replaced) => {}
                result => return result,
            }
        }
        Err(Error::Replaced)
    }

    fn look_in<'a>(&'a self, frame: &'a str, taken: &'a Taken, depth: usize) -> BoxFuture<'a, Result<Sight>> {
        async move {
            let world = self.world(frame).await?;
            let has_new_frames = self.introduce_frames(&world).await;
            let ready = taken.lock().remove(&world.document).filter(|_| !has_new_frames);
            let look = self.through_closed_roots(&world, ready, "look", json!([])).await?;
            Ok(self.stitch(&world, look, taken, depth).await)
        }
        .boxed()
    }

    /// Looks again for as long as a look comes upon closed shadow roots.
    async fn through_closed_roots(
        &self,
        world: &World,
        ready: Option<Look>,
        method: &str,
        arguments: Value,
    ) -> Result<Look> {
        let mut look = match ready {
            Some(look) => look,
            None => self.ask(world, method, arguments.clone()).await?,
        };
        for _ in 0..MAX_ROOT_DEPTH {
            if !look.has_suspects || !self.promptly(open_closed_roots(world)).await? {
                break;
            }
            look = self.ask(world, method, arguments.clone()).await?;
        }
        Ok(look)
    }

    async fn stitch(&self, world: &World, look: Look, taken: &Taken, depth: usize) -> Sight {
        let Look { url, title, lines: mut nodes, scroll, mut passwords, extent, .. } = look;
        Node::adopt(&mut nodes, world.document);
        let mut partial = HashMap::new();
        if look.is_partial {
            partial.insert(world.document, look.gone.into_iter().collect());
        }
        let mut owners = Vec::new();
        frame_owners(&mut nodes, &mut owners);
        let inner = join_all(owners.iter().enumerate().map(|(index, owner)| async move {
            let frame = owner.frame.as_deref().filter(|_| index < MAX_FRAMES_IN_ONE && depth < MAX_FRAME_DEPTH)?;
            Some(timeout(FRAME_DEADLINE, self.look_in(frame, taken, depth + 1)).await)
        }))
        .await;
        for (owner, inner) in owners.into_iter().zip(inner) {
            match inner {
                Some(Ok(Ok(sight))) => {
                    owner.children = sight.nodes;
                    owner.states.extend(sight.scroll);
                    partial.extend(sight.partial);
                    passwords.extend(sight.passwords);
                }
                Some(_) => owner.note = Some("not answering"),
                None => owner.note = Some("not opened; browser_snapshot takes its ref"),
            }
        }
        Sight { document: world.document, url, title, nodes, scroll, passwords, extent, partial }
    }

    /// Tells the script which of its iframe elements holds which frame. Returns whether any was new.
    pub(crate) async fn introduce_frames(&self, world: &World) -> bool {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Owner {
            backend_node_id: u64,
        }
        let is_new = |frame: &super::frames::Frame| !frame.is_introduced && frame.parent.as_ref() == Some(&world.frame);
        let new: Vec<String> =
            self.state.lock().frames.iter().filter(|(_, frame)| is_new(frame)).map(|(id, _)| id.clone()).collect();
        if new.is_empty() {
            return false;
        }
        let introduce = async |id: &String| {
            let owner: Owner = world.session.call("DOM.getFrameOwner", json!({ "frameId": id })).await?;
            world.call_with_node::<IgnoredAny>("adoptFrame", owner.backend_node_id, json!([id])).await
        };
        let results = join_all(new.iter().map(|id| self.promptly(introduce(id)))).await;
        world.release();
        let mut state = self.state.lock();
        for (id, result) in new.iter().zip(results) {
            if let Some(frame) = state.frames.get_mut(id) {
                frame.is_introduced = !matches!(result, Err(Error::Dialog | Error::Unresponsive));
            }
        }
        true
    }
}

fn frame_owners<'a>(nodes: &'a mut [Node], owners: &mut Vec<&'a mut Node>) {
    for node in nodes {
        if node.frame.is_some() { owners.push(node) } else { frame_owners(&mut node.children, owners) }
    }
}

/// Hands our script the closed shadow roots of the elements that it suspects. Returns whether there were any.
async fn open_closed_roots(world: &World) -> Result<bool> {
    #[derive(Deserialize)]
    struct Properties {
        result: Vec<Property>,
    }
    #[derive(Deserialize)]
    struct Property {
        #[serde(default)]
        value: Remote,
    }
    let suspects = world.object("takeSuspects", json!([])).await?;
    let listed: Properties =
        world.session.call("Runtime.getProperties", json!({ "objectId": suspects, "ownProperties": true })).await?;
    let open = async |host: String| {
        let roots = world.describe(&host).await.ok()?.shadow_roots;
        let root = roots.iter().find(|root| root.shadow_root_type == "closed")?;
        world.call_with_node::<IgnoredAny>("adoptClosedRoot", root.backend_node_id, json!([])).await.ok()
    };
    let opened = join_all(listed.result.into_iter().filter_map(|property| property.value.object_id).map(open)).await;
    world.release();
    Ok(opened.iter().any(Option::is_some))
}
