//! Our script in a tab's documents: installing it, finding it in a frame, and asking it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::join_all;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use surefoot_core::target::Ref;
use tokio::time::{Instant, timeout};

use super::frames::Frames;
use super::liveness::{ANSWER_TIMEOUT, FRAME_TIMEOUT, Liveness};
use super::{Position, World};
use crate::cdp::Session;
use crate::cdp::dom::GetFrameOwner;
use crate::cdp::page::{AddScript, CreateIsolatedWorld};
use crate::cdp::runtime::AddBinding;
use crate::script::{self, Bundle, Call, Point, Rectangle, methods};
use crate::{Error, Result};

const WORLD_NAME: &str = "surefoot";
const MAX_DOCUMENTS_REMEMBERED: usize = 100;
/// How many frames a question to all of them reaches.
const MAX_FRAMES: usize = 30;
const MAX_TRIES: usize = 5;

/// Gives out numbers for tabs and documents. They outlast the browser, so that an old name never finds a new thing.
pub trait Numbers: Send + Sync {
    fn tab(&self) -> u64;
    fn document(&self) -> u64;
}

pub struct Scripts {
    pub frames: Arc<Frames>,
    pub liveness: Arc<Liveness>,
    numbers: Arc<dyn Numbers>,
    /// The bundles that have been sent on demand, each with its document.
    sent_bundles: Mutex<Vec<(u64, Bundle)>>,
    holds_sockets: AtomicBool,
}

impl Scripts {
    pub(super) fn new(
        frames: &Arc<Frames>,
        liveness: &Arc<Liveness>,
        numbers: Arc<dyn Numbers>,
        holds_sockets: bool,
    ) -> Self {
        Self {
            frames: Arc::clone(frames),
            liveness: Arc::clone(liveness),
            numbers,
            sent_bundles: Mutex::default(),
            holds_sockets: AtomicBool::new(holds_sockets),
        }
    }

    pub(super) fn install(session: &Session) {
        for (source, world_name) in [(script::WORLD, Some(WORLD_NAME)), (script::PROBE, None), (script::WEBMCP, None)] {
            session.send(AddScript { source: source.into(), world_name, run_immediately: true });
        }
    }

    /// Whether each WebSocket message waits for our word, in the present documents and in later ones.
    pub(super) fn hold_sockets(&self, is_on: bool) {
        self.holds_sockets.store(is_on, Ordering::Relaxed);
        for frame in self.frames.read(|tree| tree.ids_where(|_, _| true)) {
            if let Some(world) = self.known_world(&frame) {
                world.tell(methods::hold_sockets(is_on));
            }
        }
    }

    pub async fn ask<R: DeserializeOwned>(&self, world: &World, call: &Call<R>) -> Result<R> {
        self.liveness.check()?;
        self.send_bundles(world, call);
        self.liveness.race(world.call(call)).await
    }

    /// Asks the document of a ref.
    pub async fn ask_about<R: DeserializeOwned>(&self, target: Ref, call: &Call<R>) -> Result<R> {
        self.ask(&self.world_of(target.document).await?, call).await
    }

    /// Asks the top document, and the next one if the page moves on meanwhile. Gives the one that answered.
    pub async fn ask_top<R: DeserializeOwned>(&self, call: &Call<R>) -> Result<(World, R)> {
        self.retry_if_replaced(|| async {
            let world = self.main_world().await?;
            let answer = self.ask(&world, call).await?;
            Ok((world, answer))
        })
        .await
    }

    /// Asks the top document and then every frame that is shown. Each answer comes with its document's number.
    pub async fn ask_all<R: DeserializeOwned>(&self, call: &Call<R>) -> Result<Vec<(u64, R)>> {
        let (top, answer) = self.ask_top(call).await?;
        let mut answers = vec![(top.document, answer)];
        answers.extend(self.ask_frames(top, call).await);
        Ok(answers)
    }

    /// Asks every frame under `top` that is shown. A frame that does not answer is left out.
    pub async fn ask_frames<R: DeserializeOwned>(&self, top: World, call: &Call<R>) -> Vec<(u64, R)> {
        let mut answers = Vec::new();
        let mut parents = vec![top];
        while !parents.is_empty() && answers.len() + 1 < MAX_FRAMES {
            let children = join_all(parents.iter().map(|parent| self.shown_children(parent))).await.concat();
            let asked = join_all(children.iter().map(|child| timeout(FRAME_TIMEOUT, self.ask(child, call)))).await;
            for (child, answer) in children.iter().zip(asked) {
                if let Ok(Ok(answer)) = answer {
                    answers.push((child.document, answer));
                }
            }
            parents = children;
        }
        answers
    }

    /// Waits for a top document, and reads again if the page moved on in the meantime.
    pub async fn retry_if_replaced<T, F: Future<Output = Result<T>>>(&self, read: impl Fn() -> F) -> Result<T> {
        let deadline = Instant::now() + ANSWER_TIMEOUT;
        for _ in 0..MAX_TRIES {
            self.liveness.wait_until(deadline, || !self.frames.is_between_documents()).await?;
            match read().await {
                Err(Error::Replaced) => {}
                result => return result,
            }
        }
        Err(Error::Replaced)
    }

    pub async fn main_world(&self) -> Result<World> {
        self.world(&self.frames.top).await
    }

    pub async fn world_of(&self, document: u64) -> Result<World> {
        self.liveness.check()?;
        let frame = self.frames.read(|tree| tree.frame_of_document(document).cloned()).ok_or(Error::Replaced)?;
        let world = self.world(&frame).await?;
        if world.document == document { Ok(world) } else { Err(Error::Replaced) }
    }

    pub async fn world_of_ref_or_top(&self, target: Option<Ref>) -> Result<World> {
        match target {
            Some(target) => self.world_of(target.document).await,
            None => self.main_world().await,
        }
    }

    /// `None` for the top document. The parent's script then knows the frame's iframe element.
    pub async fn parent_world(&self, world: &World) -> Result<Option<World>> {
        let parent = self.frames.read(|tree| tree.get(&world.frame).map(|frame| frame.parent.clone()));
        let Some(parent) = parent.ok_or(Error::Replaced)? else { return Ok(None) };
        let parent = self.world(&parent).await?;
        self.link_frames(&parent).await;
        Ok(Some(parent))
    }

    pub fn is_current(&self, world: &World) -> bool {
        self.frames.read(|tree| tree.has_document(&world.frame, world.document))
    }

    /// Our script in a frame's present document, if it has been called there before.
    pub fn known_world(&self, id: &str) -> Option<World> {
        self.frames.read(|tree| {
            let frame = tree.get(id)?;
            let session = self.frames.session.sibling(frame.session.clone()?);
            Some(World { frame: id.to_owned(), document: frame.document?, session, context: frame.context? })
        })
    }

    pub(super) fn world_of_context(&self, session: &Session, context: i64) -> Option<World> {
        self.known_world(&self.frames.read(|tree| tree.frame_of_context(&session.id, context).cloned())?)
    }

    /// Finds our script in a frame's present document, and gives that document its number.
    pub async fn world(&self, id: &str) -> Result<World> {
        self.liveness.check()?;
        if let Some(world) = self.known_world(id) {
            return Ok(world);
        }
        let numbered = self.frames.update(|tree| {
            let frame = tree.get_mut(id)?;
            Some((frame.session.clone()?, *frame.document.get_or_insert_with(|| self.numbers.document())))
        });
        let (session, document) = numbered.ok_or(Error::Replaced)?;
        let session = self.frames.session.sibling(session);
        let created = session.call(CreateIsolatedWorld { frame_id: id.to_owned(), world_name: WORLD_NAME });
        let context = self.liveness.race(created).await.map_err(Error::gone_as_replaced)?.execution_context_id;
        let world = World { frame: id.to_owned(), document, session, context };
        self.adopt(&world).await?;
        Ok(world)
    }

    async fn adopt(&self, world: &World) -> Result<()> {
        if !self.is_current(world) {
            return Err(Error::Replaced);
        }
        // Without the `Runtime` domain, a binding reaches only the documents that exist when it is added.
        world.session.send(AddBinding { name: script::BINDING, execution_context_name: WORLD_NAME });
        let mut adopted = self.ask(world, &methods::adopt()).await;
        if matches!(adopted, Err(Error::Replaced)) && self.is_current(world) {
            // A frame's first, empty document gets no script by itself.
            world.session.send(world.evaluation(script::WORLD));
            adopted = self.ask(world, &methods::adopt()).await;
        }
        adopted?;
        self.frames.update(|tree| {
            let frame = tree.get_mut(&world.frame).filter(|frame| frame.document == Some(world.document));
            frame.ok_or(Error::Replaced).map(|frame| frame.context = Some(world.context))
        })?;
        if self.holds_sockets.load(Ordering::Relaxed) {
            world.tell(methods::hold_sockets(true));
        }
        Ok(())
    }

    /// Tells a document's script which of its iframe elements has which frame. Returns whether any was new.
    pub async fn link_frames(&self, world: &World) -> bool {
        let new = self
            .frames
            .read(|tree| tree.ids_where(|_, frame| !frame.is_linked && frame.parent.as_ref() == Some(&world.frame)));
        if new.is_empty() {
            return false;
        }
        let link = async |id: &String| {
            let owner = world.session.call(GetFrameOwner { frame_id: id.clone() }).await?;
            world.call_with_node(owner.backend_node_id, methods::adopt_frame(id)).await
        };
        let results = join_all(new.iter().map(|id| self.liveness.race(link(id)))).await;
        world.release_objects();
        self.frames.update(|tree| {
            for (id, result) in new.iter().zip(results) {
                if let Some(frame) = tree.get_mut(id) {
                    frame.is_linked = !matches!(result, Err(Error::Dialog | Error::Unresponsive));
                }
            }
        });
        true
    }

    /// Carries a box out of a document's viewport into the top one's.
    pub async fn in_top_viewport(&self, world: &World, mut area: Rectangle) -> Result<Rectangle> {
        let mut inner = world.clone();
        while let Some(parent) = self.parent_world(&inner).await? {
            area = self.ask(&parent, &methods::box_through(&inner.frame, area)).await?;
            inner = parent;
        }
        Ok(area)
    }

    pub async fn point_in_top_viewport(&self, world: &World, Point { x, y }: Point) -> Result<Position> {
        self.in_top_viewport(world, Rectangle { x, y, ..Rectangle::default() }).await.map(|area| (area.x, area.y))
    }

    pub(super) async fn shown_children(&self, parent: &World) -> Vec<World> {
        let ids = self.frames.read(|tree| tree.children_of(&parent.frame));
        let child = async |id: &String| {
            self.link_frames(parent).await;
            self.ask(parent, &methods::is_shown(id)).await.ok().filter(|is_shown| *is_shown)?;
            self.world(id).await.ok()
        };
        let children = join_all(ids.iter().take(MAX_FRAMES).map(|id| timeout(FRAME_TIMEOUT, child(id)))).await;
        let mut children: Vec<World> = children.into_iter().filter_map(|child| child.ok()?).collect();
        children.sort_by_key(|child| child.document);
        children
    }

    /// A bundle goes just ahead of the first call that needs it, and so costs no round trip.
    pub(super) fn send_bundles<R>(&self, world: &World, call: &Call<R>) {
        let mut sent = self.sent_bundles.lock();
        for bundle in call.bundles {
            if !sent.contains(&(world.document, *bundle)) {
                if sent.len() >= MAX_DOCUMENTS_REMEMBERED {
                    sent.remove(0);
                }
                sent.push((world.document, *bundle));
                world.session.send(world.evaluation(bundle.source()));
            }
        }
    }
}
