//! Screenshots: the original for a file, and a copy that a model will accept.

use serde::Deserialize;
use serde_json::{Value, json};
use surefoot_core::receipt::Image;
use surefoot_core::target::Ref;
use surefoot_core::tool::values::{ImageType, Scale};

use super::Page;
use crate::{Error, Result};

/// Models scale anything larger down, or refuse it.
const MAX_SIDE: f64 = 1568.0;
const MAX_INLINE_BASE64: usize = 900_000;
/// Below this, text cannot be read, so a taller picture is cropped instead.
const MIN_SCALE: f64 = 0.6;
/// The most that the compositor draws in one piece.
const MAX_ORIGINAL_SIDE: f64 = 16_384.0;

#[derive(Debug)]
pub struct Capture {
    pub original: Image,
    pub inline: Option<Image>,
    /// What was asked for, in CSS pixels.
    pub size: (u32, u32),
    /// How much of its height the original holds.
    pub original_height: u32,
    /// How much of its height the inline copy holds, and at what scale.
    pub inline_height: u32,
    pub inline_scale: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, Deserialize)]
struct Area {
    x: f64,
    y: f64,
    width: f64,
    height: f64,
}

impl Area {
    /// To within a pixel, since scroll positions are rounded.
    fn holds(self, other: Self) -> bool {
        let spans = |start: f64, length: f64, room: f64| start >= -1.0 && start + length <= room + 1.0;
        spans(other.x - self.x, other.width, self.width) && spans(other.y - self.y, other.height, self.height)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Measures {
    view: Area,
    #[serde(rename = "box")]
    element: Option<Area>,
    page_width: f64,
    page_height: f64,
    density: f64,
}

impl Page {
    pub async fn capture(
        &self,
        target: Option<Ref>,
        full_page: bool,
        kind: ImageType,
        pixels: Scale,
        wants_inline: bool,
    ) -> Result<Capture> {
        let element = match target {
            Some(target) => Some(self.area_in_view(target).await?),
            None => None,
        };
        let measures: Measures =
            self.steadily(|| async { self.ask(&self.main_world().await?, "measure", json!([null])).await }).await?;
        let view = measures.view;
        let area = match element {
            Some(area) => Area {
                x: area.x + view.x,
                y: area.y + view.y,
                width: area.width.max(1.0),
                height: area.height.max(1.0),
            },
            None if full_page => Area { x: 0.0, y: 0.0, width: measures.page_width, height: measures.page_height },
            None => view,
        };
        let shoot = async |area: Area, scale: f64, kind: ImageType, quality: u8| {
            #[derive(Deserialize)]
            struct Shot {
                data: String,
            }
            // Only if it must: that redraws the page at its full size, and does not wait for other processes' frames.
            let is_beyond = !view.holds(area);
            let mut params = json!({ "format": kind.as_str(), "clip": area, "captureBeyondViewport": is_beyond });
            params["clip"]["scale"] = Value::from(scale / measures.density.max(0.1));
            if kind != ImageType::Png {
                params["quality"] = quality.into();
            }
            let Shot { data } = self.promptly(self.session.call("Page.captureScreenshot", params)).await?;
            Ok::<_, Error>(Image { mime_type: format!("image/{}", kind.as_str()), base64: data })
        };

        let whole =
            Area { width: area.width.min(MAX_ORIGINAL_SIDE), height: area.height.min(MAX_ORIGINAL_SIDE), ..area };
        let original_scale = if pixels == Scale::Device { measures.density } else { 1.0 };
        let original = shoot(whole, original_scale, kind, 85).await?;
        let scale = (MAX_SIDE / whole.height).max(MIN_SCALE).min(MAX_SIDE / whole.width).min(1.0);
        let part = Area { height: whole.height.min(MAX_SIDE / scale), ..whole };
        let mut inline = None;
        if wants_inline {
            let mut image = if part == whole && scale == original_scale {
                original.clone()
            } else {
                shoot(part, scale, kind, 85).await?
            };
            for quality in [70, 30, 10] {
                if image.base64.len() > MAX_INLINE_BASE64 {
                    image = shoot(part, scale, ImageType::Jpeg, quality).await?;
                }
            }
            inline = Some(image);
        }
        Ok(Capture {
            original,
            inline,
            size: (area.width as u32, area.height as u32),
            original_height: whole.height as u32,
            inline_height: part.height as u32,
            inline_scale: scale,
        })
    }

    /// Brings an element into view, and gives its box in the top document's viewport.
    async fn area_in_view(&self, target: Ref) -> Result<Area> {
        let mut world = self.world_of(target.document).await?;
        let measures: Measures = self.ask(&world, "measure", json!([target.element])).await?;
        let mut area = measures.element.ok_or(Error::Replaced)?;
        while let Some(parent) = self.parent_world(&world).await? {
            self.ask::<bool>(&world, "isDrawn", json!([])).await?;
            self.ask::<serde::de::IgnoredAny>(&parent, "nextFrame", json!([])).await?;
            area = self.ask(&parent, "revealThrough", json!([world.frame, area])).await?;
            world = parent;
        }
        Ok(area)
    }

    pub(crate) async fn parent_world(&self, world: &super::World) -> Result<Option<super::World>> {
        let parent = self.state.lock().frames.get(&world.frame).ok_or(Error::Replaced)?.parent.clone();
        let Some(parent) = parent else { return Ok(None) };
        let parent = self.world(&parent).await?;
        self.introduce_frames(&parent).await;
        Ok(Some(parent))
    }
}
