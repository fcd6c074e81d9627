//! Screenshots: the original for a file, and a copy that a model will accept.

use surefoot_core::receipt::Image;
use surefoot_core::target::Ref;
use surefoot_core::tool::values::{ImageType, Scale};

use super::Page;
use super::scripts::Scripts;
use crate::cdp::page::{CaptureScreenshot, Clip};
use crate::script::{Rectangle, methods};
use crate::{Error, Result};

/// Models scale anything larger down, or refuse it.
const MAX_SIDE: f64 = 1568.0;
const MAX_INLINE_BASE64: usize = 900_000;
/// Below this, text cannot be read, so a taller picture is cropped instead.
const MIN_SCALE: f64 = 0.6;
/// The most that the compositor draws in one piece.
const MAX_ORIGINAL_SIDE: f64 = 16_384.0;
const QUALITY: u8 = 85;
/// Tried in turn while the inline copy is too large.
const LOWER_QUALITIES: [u8; 3] = [70, 30, 10];

#[derive(Debug)]
pub struct Capture {
    pub original: Image,
    pub inline: Option<Image>,
    /// What was asked for, in CSS pixels.
    pub size: (u32, u32),
    /// How much of that height the original shows.
    pub original_height: u32,
    /// How much of that height the inline copy shows, and at what scale.
    pub inline_height: u32,
    pub inline_scale: f64,
    /// Of a whole page: how much it leaves out, because that scrolls inside the page.
    pub hidden_height: u32,
}

/// A part of a page that has been measured, and brought into view if it is an element.
pub(super) struct CaptureArea<'a> {
    scripts: &'a Scripts,
    /// Both within the page.
    subject: Rectangle,
    view: Rectangle,
    density: f64,
    hidden_height: f64,
}

impl Page {
    /// Of an element, the whole page, or else the viewport.
    pub async fn screenshot(
        &self,
        target: Option<Ref>,
        full_page: bool,
        kind: ImageType,
        pixels: Scale,
        wants_inline: bool,
    ) -> Result<Capture> {
        let area = CaptureArea::aim(&self.scripts, target, full_page).await?;
        let capture = area.capture(kind, pixels, wants_inline).await?;
        if !encloses(area.view, area.subject) {
            let view = (area.view.width as u32, area.view.height as u32);
            self.liveness.race(self.emulation.restore_scrollbars(view)).await?;
        }
        Ok(capture)
    }
}

impl<'a> CaptureArea<'a> {
    pub async fn aim(scripts: &'a Scripts, target: Option<Ref>, full_page: bool) -> Result<Self> {
        let element = match target {
            Some(target) => Some(reveal(scripts, target).await?),
            None => None,
        };
        let (_, measures) = scripts.ask_top(&methods::measure(None)).await?;
        let view = measures.view;
        let subject = match element {
            Some(Rectangle { x, y, width, height }) => {
                Rectangle { x: x + view.x, y: y + view.y, width: width.max(1.0), height: height.max(1.0) }
            }
            None if full_page => Rectangle { x: 0.0, y: 0.0, width: measures.page_width, height: measures.page_height },
            None => view,
        };
        Ok(Self {
            scripts,
            subject,
            view,
            density: measures.density,
            hidden_height: if full_page { measures.hidden_height } else { 0.0 },
        })
    }

    pub async fn capture(&self, kind: ImageType, pixels: Scale, wants_inline: bool) -> Result<Capture> {
        let Rectangle { width, height, .. } = self.subject;
        let whole =
            Rectangle { width: width.min(MAX_ORIGINAL_SIDE), height: height.min(MAX_ORIGINAL_SIDE), ..self.subject };
        let original_scale = if pixels == Scale::Device { self.density } else { 1.0 };
        let original = self.shoot(whole, original_scale, kind, QUALITY).await?;

        let scale = (MAX_SIDE / whole.height).max(MIN_SCALE).min(MAX_SIDE / whole.width).min(1.0);
        let part = Rectangle { height: whole.height.min(MAX_SIDE / scale), ..whole };
        let mut inline = None;
        if wants_inline {
            let is_same = part == whole && scale == original_scale;
            let mut image = if is_same { original.clone() } else { self.shoot(part, scale, kind, QUALITY).await? };
            for quality in LOWER_QUALITIES {
                if image.base64.len() > MAX_INLINE_BASE64 {
                    image = self.shoot(part, scale, ImageType::Jpeg, quality).await?;
                }
            }
            inline = Some(image);
        }
        Ok(Capture {
            original,
            inline,
            size: (width as u32, height as u32),
            original_height: whole.height as u32,
            inline_height: part.height as u32,
            inline_scale: scale,
            hidden_height: self.hidden_height as u32,
        })
    }

    async fn shoot(&self, area: Rectangle, scale: f64, kind: ImageType, quality: u8) -> Result<Image> {
        let Rectangle { x, y, width, height } = area;
        let shot = self.scripts.frames.session.call(CaptureScreenshot {
            format: kind.as_str(),
            quality: (kind != ImageType::Png).then_some(quality),
            clip: Some(Clip { x, y, width, height, scale: scale / self.density.max(0.1) }),
            // Only if it must: that redraws the page at its full size, and does not wait for other processes' frames.
            capture_beyond_viewport: !encloses(self.view, area),
        });
        let base64 = self.scripts.liveness.race(shot).await?.data;
        Ok(Image { mime_type: format!("image/{}", kind.as_str()), base64 })
    }
}

/// To within a pixel, since scroll positions are rounded.
fn encloses(outer: Rectangle, inner: Rectangle) -> bool {
    let spans = |start: f64, length: f64, room: f64| start >= -1.0 && start + length <= room + 1.0;
    spans(inner.x - outer.x, inner.width, outer.width) && spans(inner.y - outer.y, inner.height, outer.height)
}

/// Brings an element into view, and gives its box in the top document's viewport.
async fn reveal(scripts: &Scripts, target: Ref) -> Result<Rectangle> {
    let mut world = scripts.world_of(target.document).await?;
    let mut area =
        scripts.ask(&world, &methods::measure(Some(target.element))).await?.element.ok_or(Error::Replaced)?;
    while let Some(parent) = scripts.parent_world(&world).await? {
        scripts.ask(&world, &methods::is_drawn()).await?;
        scripts.ask(&parent, &methods::next_frame()).await?;
        area = scripts.ask(&parent, &methods::reveal_through(&world.frame, area)).await?;
        world = parent;
    }
    Ok(area)
}
