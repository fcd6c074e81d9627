//! Looks for what is wrong with a page, at several widths, and then puts the tab back as it was.

use std::time::Duration;

use surefoot_core::tool::values::{ImageType, Scale};
use tokio::time::Instant;

use super::capture::CaptureArea;
use super::{Page, World};
use crate::script::{Difference, Findings, Point, methods};
use crate::{Error, Result};

const MAX_FRAMES: usize = 5;
/// A wider screen is taken to be a computer's, whose scrollbars take room.
const TABLET_PIXELS: u32 = 1024;
/// What is kept of a call's time for all that follows axe-core.
const AFTER_AXE: Duration = Duration::from_secs(12);

/// A check that is under way. No action runs in the tab meanwhile.
pub struct Check<'a> {
    page: &'a Page,
    /// The top document, and then the shown frames of its origin.
    worlds: Vec<World>,
    /// How many shown frames it leaves out.
    pub skipped_frames: usize,
    /// Of the viewport, as the check began.
    pub size: (u32, u32),
    is_resized: bool,
    has_ended: bool,
    _input: tokio::sync::MutexGuard<'a, ()>,
}

impl Page {
    /// Reads the web vitals at once, since the check itself moves things.
    pub async fn begin_check(&self) -> Result<Check<'_>> {
        let input = self.input.lock().await;
        let (top, size) = self.scripts.ask_top(&methods::view_size()).await?;
        let size = self.emulation.size().unwrap_or(size);
        let origin_of =
            |world: &World| self.frames.read(|tree| tree.get(&world.frame).map(|frame| frame.origin.clone()));
        let mut check = Check {
            page: self,
            worlds: vec![top],
            skipped_frames: 0,
            size,
            is_resized: false,
            has_ended: false,
            _input: input,
        };
        let mut next = 0;
        while let Some(world) = check.worlds.get(next).cloned() {
            self.scripts.ask(&world, &methods::begin_check()).await?;
            for child in self.scripts.shown_children(&world).await {
                if origin_of(&child) == origin_of(&world) && check.worlds.len() <= MAX_FRAMES {
                    check.worlds.push(child);
                } else {
                    check.skipped_frames += 1;
                }
            }
            next += 1;
        }
        Ok(check)
    }
}

impl Check<'_> {
    /// The top document's number.
    pub fn document(&self) -> u64 {
        self.top().document
    }

    /// A PNG in base64, of the whole page or of what is in view, and its corner's place in the page.
    pub async fn picture(&mut self, is_whole: bool) -> Result<(String, Point)> {
        // Chromium draws a whole page without scrollbars, so it is measured without them.
        if is_whole {
            self.resize(self.size.0, false).await?;
        }
        let scripts = &self.page.scripts;
        let corner = scripts.ask(self.top(), &methods::prepare_picture(is_whole)).await?;
        let area = CaptureArea::aim(scripts, None, is_whole).await?;
        Ok((area.capture(ImageType::Png, Scale::default(), false).await?.original.base64, corner))
    }

    /// `None` if `baseline`, a PNG in base64, cannot be decoded.
    pub async fn compare(&mut self, baseline: &str, is_whole: bool) -> Result<Option<Difference>> {
        let (now, corner) = self.picture(is_whole).await?;
        self.page.scripts.ask(self.top(), &methods::compare_pictures(baseline, &now, corner)).await
    }

    /// Runs axe-core. A document for which there is no time left has no violations in its findings.
    pub async fn run_axe(&self, deadline: Instant) -> Result<()> {
        for world in &self.worlds {
            let left = deadline.saturating_duration_since(Instant::now() + AFTER_AXE);
            let call = methods::run_axe(left.as_millis() as u64);
            self.page.scripts.send_bundles(world, &call);
            self.ignore_lost_frame(world, self.page.liveness.race_until(deadline, world.call(&call)).await)?;
        }
        Ok(())
    }

    pub async fn lay_out_at(&mut self, width: u32) -> Result<()> {
        if width != self.size.0 || self.is_resized {
            self.resize(width, width == self.size.0 || width > TABLET_PIXELS).await?;
            self.page.scripts.ask(self.top(), &methods::next_frame()).await?;
        }
        Ok(())
    }

    pub async fn measure_at(&mut self, width: u32) -> Result<()> {
        let scripts = &self.page.scripts;
        self.lay_out_at(width).await?;
        for world in &self.worlds {
            self.ignore_lost_frame(world, scripts.ask(world, &methods::check_layout(width, self.is_resized)).await)?;
        }
        Ok(())
    }

    /// Each document's number and findings, the top one's first.
    pub async fn end(mut self) -> Result<Vec<(u64, Findings)>> {
        let Page { scripts, liveness, emulation, .. } = self.page;
        if self.is_resized {
            liveness.race(emulation.restore_scrollbars(self.size)).await?;
        }
        let mut all = Vec::new();
        for world in &self.worlds {
            let findings = scripts.ask(world, &methods::end_check(self.is_resized)).await;
            all.extend(self.ignore_lost_frame(world, findings)?.map(|findings| (world.document, findings)));
        }
        self.has_ended = true;
        Ok(all)
    }

    async fn resize(&mut self, width: u32, has_scrollbars: bool) -> Result<()> {
        self.is_resized = true;
        self.page.liveness.race(self.page.emulation.try_size((width, self.size.1), has_scrollbars)).await
    }

    fn top(&self) -> &World {
        &self.worlds[0]
    }

    /// A page may drop a frame at another width.
    fn ignore_lost_frame<T>(&self, world: &World, answer: Result<T>) -> Result<Option<T>> {
        match answer {
            Err(Error::Replaced) if world.document != self.document() => Ok(None),
            answer => answer.map(Some),
        }
    }
}

/// For a check that failed or was cancelled.
impl Drop for Check<'_> {
    fn drop(&mut self) {
        if self.has_ended {
            return;
        }
        if self.is_resized {
            drop(self.page.emulation.restore_size());
        }
        for world in &self.worlds {
            drop(world.call(&methods::end_check(self.is_resized)));
        }
    }
}
