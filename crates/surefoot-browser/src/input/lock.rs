//! The right to send input to a tab, and the ways to begin an action with it. No `prepare` method sends anything.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use surefoot_core::target::Ref;
use surefoot_core::tool::values::Direction;
use surefoot_core::tool::values::NewCookie;
use tokio::time::{Instant, timeout};

use super::navigate::STUCK_AFTER;
use super::{Action, Navigation, PersonInput};
use crate::cdp::dom::SetFileInputFiles;
use crate::cdp::page::{Close, GetNavigationHistory};
use crate::cdp::target::CloseTarget;
use crate::script::{Point, PointTarget, WheelTurn, methods};
use crate::{Control, Error, List, ListLook, Page, PageTool, Position, Purpose, Result, TabCookie, Traffic};

const MAX_FRAME_DEPTH: usize = 10;
const CLOSE_TIMEOUT: Duration = Duration::from_secs(3);

/// A tab has one, and the next taker waits for it.
pub struct InputLock<'a> {
    page: &'a Page,
    _turn: tokio::sync::MutexGuard<'a, ()>,
}

impl Page {
    pub async fn lock_input(&self) -> InputLock<'_> {
        InputLock { page: self, _turn: self.input.lock().await }
    }
}

impl InputLock<'_> {
    /// Checks that the target is fresh, enabled and reachable, once.
    pub async fn prepare(&self, target: Ref, purpose: Purpose, traffic: &Arc<Traffic>) -> Result<Action<'_>> {
        let scripts = &self.page.scripts;
        let world = scripts.world_of(target.document).await?;
        let control = scripts.ask(&world, &methods::prepare(target.element, purpose)).await?;
        let mut action = Action::new(self.page, control, vec![world], traffic);
        action.aim_through_frames(purpose).await?;
        Ok(action)
    }

    /// For a key, which goes to whatever has the focus, in whichever frame.
    pub async fn prepare_focused(&self, traffic: &Arc<Traffic>) -> Result<Action<'_>> {
        let scripts = &self.page.scripts;
        let mut worlds = vec![scripts.main_world().await?];
        loop {
            let control = scripts.ask(&worlds[0], &methods::prepare_focused()).await?;
            match &control.frame {
                Some(frame) if worlds.len() < MAX_FRAME_DEPTH => worlds.insert(0, scripts.world(frame).await?),
                _ => return Ok(Action::new(self.page, control, worlds, traffic)),
            }
        }
    }

    /// For whatever is at a point, in whichever frame. `None` if the point is outside the viewport.
    pub async fn prepare_at(&self, (x, y): Position, traffic: &Arc<Traffic>) -> Result<Option<Action<'_>>> {
        let scripts = &self.page.scripts;
        let mut worlds = vec![scripts.main_world().await?];
        let mut point = Point { x, y };
        let mut found = None;
        loop {
            scripts.link_frames(&worlds[0]).await;
            // A frame's border is outside its viewport, so there the iframe element itself is what was hit.
            let Some(spot) = scripts.ask(&worlds[0], &methods::prepare_at(point.x, point.y)).await? else {
                worlds.remove(0);
                break;
            };
            let next = spot.control.frame.clone().zip(spot.inner).filter(|_| worlds.len() < MAX_FRAME_DEPTH);
            found = Some(spot);
            let Some((frame, inner)) = next else { break };
            point = inner;
            worlds.insert(0, scripts.world(&frame).await?);
        }
        let Some(PointTarget { mut control, is_control, .. }) = found else { return Ok(None) };
        // On a canvas or a map, only the place tells one press from another.
        if !is_control {
            control.identity += &format!(" at {:.0},{:.0}", point.x, point.y);
        }
        Ok(Some(Action::new(self.page, control, worlds, traffic)))
    }

    /// For what must work while the page cannot answer: a dialog's answer, or a navigation.
    pub fn prepare_tab(&self, traffic: &Arc<Traffic>) -> Action<'_> {
        Action::new(self.page, Control::default(), Vec::new(), traffic)
    }

    /// Starts to watch the top document, and that of `target`, which must be fresh.
    pub async fn prepare_page(&self, target: Option<Ref>, traffic: &Arc<Traffic>) -> Result<Action<'_>> {
        let scripts = &self.page.scripts;
        let mut worlds = vec![scripts.main_world().await?];
        let mut control = Control::default();
        if let Some(target) = target {
            control = self.page.elements.inspect(target).await?;
            worlds.insert(0, scripts.world_of(target.document).await?);
            worlds.dedup_by_key(|world| world.document);
        }
        for world in &worlds {
            scripts.ask(world, &methods::begin()).await?;
        }
        Ok(Action::new(self.page, control, worlds, traffic))
    }

    /// Starts to watch the tool's document and the top one.
    pub async fn prepare_tool(&self, tool: &PageTool, traffic: &Arc<Traffic>) -> Result<Action<'_>> {
        let scripts = &self.page.scripts;
        let mut worlds = vec![scripts.world(&tool.frame).await?];
        if tool.is_in_frame() {
            worlds.push(scripts.main_world().await?);
        }
        let begin = methods::begin();
        try_join_all(worlds.iter().map(|world| scripts.ask(world, &begin))).await?;
        Ok(Action::new(self.page, Control::default(), worlds, traffic))
    }

    /// For the file input that `target` is or contains, or else the one whose chooser is open.
    pub async fn prepare_files(&self, target: Option<Ref>, traffic: &Arc<Traffic>) -> Result<Option<Action<'_>>> {
        let Page { scripts, liveness, dialogs, .. } = self.page;
        let (world, node) = match (target, dialogs.chooser()) {
            (Some(target), _) => {
                let world = scripts.world_of(target.document).await?;
                let node = liveness.race(world.node(methods::file_input(target.element))).await?;
                (world, node)
            }
            (None, Some(chooser)) => (scripts.world(&chooser.frame).await?, chooser.node),
            (None, None) => return Ok(None),
        };
        let control = liveness.race(world.call_with_node(node, methods::expect_files())).await?;
        world.release_objects();
        let Some(control) = control else { return Ok(None) };
        let mut action = Action::new(self.page, control, vec![world], traffic);
        action.file_input = Some(node);
        Ok(Some(action))
    }

    /// Prepares and scrolls in one call. [`Action::scrolled`] says how far it got.
    pub async fn scroll(
        &self,
        target: Option<Ref>,
        direction: Option<Direction>,
        screens: f64,
        traffic: &Arc<Traffic>,
    ) -> Result<Action<'_>> {
        let scripts = &self.page.scripts;
        let mut element = target.map(|target| target.element);
        let mut world = scripts.world_of_ref_or_top(target).await?;
        // To scroll an iframe element is to scroll its document.
        if let Some(id) = element
            && let Some(frame) = scripts.ask(&world, &methods::frame_of(id)).await?
        {
            world = scripts.world(&frame).await?;
            element = None;
        }
        let mut action = Action::new(self.page, Control::default(), vec![world], traffic);
        action.start();
        if let Some(WheelTurn { at, by }) = action.ask(methods::begin_scroll(element, direction, screens)).await? {
            action.move_to(scripts.point_in_top_viewport(action.world()?, at).await?).await?;
            action.turn_wheel((by.x, by.y)).await?;
            action.ask(methods::end_scroll()).await?;
        }
        Ok(action)
    }

    /// As [`InputLock::scroll`], for the options of a list that is open. `None` if it goes no further.
    pub async fn scroll_options(&self, list: Ref, to_top: bool, traffic: &Arc<Traffic>) -> Result<Option<Action<'_>>> {
        let world = self.page.scripts.world_of(list.document).await?;
        let mut action = Action::new(self.page, Control::default(), vec![world], traffic);
        action.start();
        Ok(action.ask(methods::scroll_options(list.element, to_top)).await?.then_some(action))
    }

    /// As [`InputLock::scroll`], to a list's top or on past its last row. Says whether it can be scrolled further.
    pub async fn scroll_list(
        &self,
        list: &List,
        look: &ListLook,
        to_top: bool,
        traffic: &Arc<Traffic>,
    ) -> Result<(Action<'_>, bool)> {
        let mut action = Action::new(self.page, Control::default(), vec![list.world.clone()], traffic);
        action.start();
        let can_go_on = action.ask(methods::scroll_list(list.element, look, to_top)).await?;
        Ok((action, can_go_on))
    }

    /// Moves the pointer onto what is around a control that may come on hover. False if there is no such place.
    pub async fn hover_around(&self, target: Ref, outward: usize) -> Result<bool> {
        let scripts = &self.page.scripts;
        let world = scripts.world_of(target.document).await?;
        let Some(point) = scripts.ask(&world, &methods::hover_point(target.element, outward)).await? else {
            return Ok(false);
        };
        self.page.mouse.move_to(scripts.point_in_top_viewport(&world, point).await?).await.map(|()| true)
    }

    pub fn pointer_position(&self) -> Position {
        self.page.mouse.position()
    }

    /// The history entry `steps` from the present one, with its address.
    pub async fn history_entry(&self, steps: isize) -> Result<Option<(Navigation<'static>, String)>> {
        let history = self.page.session.call(GetNavigationHistory {}).await?;
        let entry = history.current_index.checked_add_signed(steps).and_then(|index| history.entries.get(index));
        Ok(entry
            .filter(|entry| entry.url != "about:blank")
            .map(|entry| (Navigation::Entry(entry.id), entry.url.clone())))
    }

    /// Whether a reload would send a form again.
    pub fn came_by_post(&self) -> bool {
        self.page.frames.came_by_post()
    }

    /// The fingerprints of the submits that may have posted this page, newest first.
    pub fn submits_that_led_here(&self) -> Vec<String> {
        self.page.network.submits_that_led_here()
    }

    /// Returns whether a file chooser was open.
    pub fn dismiss_chooser(&self) -> bool {
        self.page.dialogs.dismiss_chooser()
    }

    /// The browser silently drops a cookie that breaks its rules, so read it back.
    pub async fn set_cookie(&self, cookie: &NewCookie, domain: &str, path: &str) -> Result<()> {
        self.page.cookies.set(cookie, domain, path).await
    }

    pub async fn delete_cookies(&self, cookies: &[TabCookie]) -> Result<()> {
        self.page.cookies.delete(cookies).await
    }

    pub async fn clear_cookies(&self) -> Result<()> {
        self.page.cookies.clear().await
    }

    pub async fn relay(&self, input: &PersonInput) -> Result<()> {
        input.relay(self.page).await
    }

    /// Gives a person's files to the chooser that is open, and closes it. Returns whether one was open.
    pub async fn relay_files(&self, files: Vec<String>) -> Result<bool> {
        let Page { scripts, liveness, dialogs, .. } = self.page;
        let Some(chooser) = dialogs.chooser() else { return Ok(false) };
        dialogs.dismiss_chooser();
        if !files.is_empty() {
            let session = scripts.world(&chooser.frame).await?.session;
            liveness.race(session.run(SetFileInputFiles { files, backend_node_id: chooser.node })).await?;
        }
        Ok(true)
    }

    /// Closes the tab, whatever state its script is in. Fails with [`Error::Dialog`] if the page asks whether to leave.
    pub async fn close(&self) -> Result<()> {
        let page = self.page;
        let has_closed = || page.liveness.has_ended();
        page.held_writes.fail_all();
        page.video.finish().await;
        if page.check().is_ok() {
            page.session.send(Close {});
            let closed = page.liveness.wait_until(Instant::now() + STUCK_AFTER, has_closed).await;
            if matches!(closed, Ok(()) | Err(Error::Dialog)) {
                return closed;
            }
        }
        page.root.send(CloseTarget { target_id: page.target.clone() });
        timeout(CLOSE_TIMEOUT, page.changes.until_true(has_closed)).await.map_err(|_| Error::Unresponsive)
    }
}
