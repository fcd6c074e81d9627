//! A snapshot of a tab: each frame's lines, joined into one tree.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use parking_lot::Mutex;
use surefoot_core::snapshot::{Extent, Node};
use surefoot_core::target::Ref;
use tokio::time::timeout;

use super::World;
use super::liveness::FRAME_TIMEOUT;
use super::scripts::Scripts;
use super::tools::Tools;
use crate::cdp::runtime::GetProperties;
use crate::script::{Call, DocumentSnapshot, Rectangle, methods};
use crate::{Result, wording};

const MAX_FRAMES_IN_ONE: usize = 12;
const MAX_FRAME_DEPTH: usize = 4;
/// Closed shadow roots are opened one level at a time.
const MAX_ROOT_DEPTH: usize = 5;

pub struct Snapshots {
    scripts: Arc<Scripts>,
    tools: Arc<Tools>,
    cached: Mutex<Option<CachedLines>>,
}

/// What a tab showed.
#[derive(Debug, Clone, Default)]
pub struct Snapshot {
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

/// The lines of a document that may stay as it is, so that it need not send them again.
pub(crate) struct CachedLines {
    document: u64,
    pub serial: u64,
    lines: Vec<Node>,
}

/// The parts that came with an action's reports, by document.
type ReadyParts = Mutex<HashMap<u64, DocumentSnapshot>>;

impl Snapshot {
    pub fn is_partial(&self) -> bool {
        self.partial.contains_key(&self.document)
    }

    /// Whether a line of an earlier snapshot that this one lacks has left the page.
    pub fn is_gone(&self, node: &Node) -> bool {
        self.partial.get(&node.document).is_none_or(|gone| gone.contains(&node.id))
    }
}

impl Snapshots {
    pub(super) fn new(scripts: &Arc<Scripts>, tools: &Arc<Tools>) -> Self {
        Self { scripts: Arc::clone(scripts), tools: Arc::clone(tools), cached: Mutex::default() }
    }

    pub async fn take(&self) -> Result<Snapshot> {
        self.complete(HashMap::new()).await
    }

    /// Of one element, a heading's section, or the fold that starts at `target`.
    pub async fn take_of(&self, target: Ref, fold: Option<Extent>) -> Result<Snapshot> {
        let world = self.scripts.world_of(target.document).await?;
        self.scripts.link_frames(&world).await;
        let part = self.through_closed_roots(&world, None, &methods::snapshot_of(target.element, fold)).await?;
        Ok(self.with_frames(&world, part, &ReadyParts::default(), 0).await)
    }

    /// Gives each line that has a ref the state `box=x,y,width,height`. A frame that does not answer gets none.
    pub async fn add_boxes(&self, nodes: &mut [Node]) {
        let refs: Vec<Ref> =
            nodes.iter().flat_map(Node::walk).filter(|node| node.has_ref).map(Node::reference).collect();
        let documents: std::collections::BTreeSet<u64> = refs.iter().map(|found| found.document).collect();
        let mut boxes = HashMap::new();
        for document in documents {
            let ids: Vec<u64> = refs.iter().filter(|found| found.document == document).map(|own| own.element).collect();
            let found = self.boxes_in(document, &ids).await.unwrap_or_default();
            boxes.extend(
                ids.into_iter().zip(found).filter_map(|(element, area)| Some((Ref { document, element }, area?))),
            );
        }
        let mut left: Vec<&mut Node> = nodes.iter_mut().collect();
        while let Some(node) = left.pop() {
            if let Some([x, y, width, height]) = boxes.get(&node.reference()).filter(|_| node.has_ref) {
                node.states.push(format!("box={x},{y},{width},{height}"));
            }
            left.extend(&mut node.children);
        }
    }

    /// Of the whole tab. Only the documents that have no part in `ready` are asked.
    pub(crate) async fn complete(&self, ready: HashMap<u64, DocumentSnapshot>) -> Result<Snapshot> {
        let ready = ReadyParts::new(ready);
        let frames = &self.scripts.frames;
        let snapshot = self.scripts.retry_if_replaced(|| self.of_frame(&frames.top, &ready, 0)).await?;
        frames.set_title(&snapshot.title);
        self.tools.refresh().await;
        Ok(snapshot)
    }

    /// Empties the cache, and gives its lines if they are that document's.
    pub(crate) fn take_cached(&self, document: u64) -> Option<CachedLines> {
        self.cached.lock().take().filter(|cached| cached.document == document)
    }

    /// Fills in the lines of a part that says it is as `offered`. Otherwise it caches the part's lines, if it may.
    pub(crate) fn update_cache(&self, part: &mut DocumentSnapshot, offered: Option<CachedLines>, document: u64) {
        *self.cached.lock() = match offered.filter(|_| part.is_cached) {
            Some(cached) => {
                part.lines.clone_from(&cached.lines);
                Some(cached)
            }
            None => part.serial.map(|serial| CachedLines { document, serial, lines: part.lines.clone() }),
        };
    }

    fn of_frame<'a>(&'a self, frame: &'a str, ready: &'a ReadyParts, depth: usize) -> BoxFuture<'a, Result<Snapshot>> {
        async move {
            let world = self.scripts.world(frame).await?;
            let has_new_frames = self.scripts.link_frames(&world).await;
            let part = ready.lock().remove(&world.document).filter(|_| !has_new_frames);
            let part = self.through_closed_roots(&world, part, &methods::snapshot()).await?;
            Ok(self.with_frames(&world, part, ready, depth).await)
        }
        .boxed()
    }

    /// Asks again for as long as the walk comes upon closed shadow roots.
    async fn through_closed_roots(
        &self,
        world: &World,
        ready: Option<DocumentSnapshot>,
        call: &Call<DocumentSnapshot>,
    ) -> Result<DocumentSnapshot> {
        let mut part = match ready {
            Some(part) => part,
            None => self.scripts.ask(world, call).await?,
        };
        for _ in 0..MAX_ROOT_DEPTH {
            if !part.may_have_closed_roots || !self.scripts.liveness.race(open_closed_roots(world)).await? {
                break;
            }
            part = self.scripts.ask(world, call).await?;
        }
        Ok(part)
    }

    /// Puts each frame's lines under the line of its iframe element.
    async fn with_frames(&self, world: &World, part: DocumentSnapshot, ready: &ReadyParts, depth: usize) -> Snapshot {
        let DocumentSnapshot { url, title, lines: mut nodes, scroll, mut passwords, extent, .. } = part;
        Node::normalize(&mut nodes, world.document);
        let mut partial = HashMap::new();
        if part.is_partial {
            partial.insert(world.document, part.gone.into_iter().collect());
        }
        let mut owners = Vec::new();
        collect_frame_owners(&mut nodes, &mut owners);
        let inner = join_all(owners.iter().enumerate().map(|(index, owner)| async move {
            let frame = owner.frame.as_deref().filter(|_| index < MAX_FRAMES_IN_ONE && depth < MAX_FRAME_DEPTH)?;
            Some(timeout(FRAME_TIMEOUT, self.of_frame(frame, ready, depth + 1)).await)
        }))
        .await;
        for (owner, inner) in owners.into_iter().zip(inner) {
            match inner {
                Some(Ok(Ok(snapshot))) => {
                    owner.children = snapshot.nodes;
                    owner.states.extend(snapshot.scroll);
                    partial.extend(snapshot.partial);
                    passwords.extend(snapshot.passwords);
                }
                Some(_) => owner.note = Some(wording::FRAME_NOT_ANSWERING),
                None => owner.note = Some(wording::FRAME_NOT_OPENED),
            }
        }
        let extent = extent.unwrap_or_default();
        Snapshot { document: world.document, url, title, nodes, scroll, passwords, extent, partial }
    }

    /// In the top viewport.
    async fn boxes_in(&self, document: u64, elements: &[u64]) -> Result<Vec<Option<[i64; 4]>>> {
        let world = self.scripts.world_of(document).await?;
        // A box one pixel wide at the document's corner gives its offset and its scale.
        let unit = self.scripts.in_top_viewport(&world, Rectangle { width: 1.0, ..Rectangle::default() }).await?;
        let scale = unit.width;
        let place = |own: Rectangle| {
            [unit.x + own.x * scale, unit.y + own.y * scale, own.width * scale, own.height * scale]
                .map(|pixels| pixels.round() as i64)
        };
        let found = self.scripts.ask(&world, &methods::boxes_of(elements)).await?;
        Ok(found.into_iter().map(|own| own.map(place)).collect())
    }
}

fn collect_frame_owners<'a>(nodes: &'a mut [Node], owners: &mut Vec<&'a mut Node>) {
    for node in nodes {
        if node.frame.is_some() { owners.push(node) } else { collect_frame_owners(&mut node.children, owners) }
    }
}

/// Hands our script the closed shadow roots of the elements that may have one. Returns whether there were any.
async fn open_closed_roots(world: &World) -> Result<bool> {
    let object_id = world.object(methods::take_closed_root_hosts()).await?;
    let hosts = world.session.call(GetProperties { object_id, own_properties: true }).await?.result;
    let open = async |host: String| {
        let root = world.describe(host).await.ok()?.closed_root()?;
        world.call_with_node(root, methods::adopt_closed_root()).await.ok()
    };
    let opened = join_all(hosts.into_iter().filter_map(|host| host.value.object_id).map(open)).await;
    world.release_objects();
    Ok(opened.iter().any(Option::is_some))
}
