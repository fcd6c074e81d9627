//! Questions for the part of our script that a document gets only when it is first needed.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use surefoot_core::target::Ref;
use surefoot_core::tool::values::Item;
use surefoot_core::view::Node;

use super::{Page, World};
use crate::Result;

const EXTRAS_SCRIPT: &str = include_str!("../../page/dist/extras.js");
const MAX_DOCUMENTS_REMEMBERED: usize = 100;

#[derive(Debug, Clone, Copy, Default, serde::Serialize, Deserialize)]
pub(crate) struct Rectangle {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Page {
    /// It is sent ahead of whatever is asked next, and so costs no round trip.
    pub(crate) fn extend(&self, world: &World) {
        let extended = &mut self.state.lock().extended;
        if !extended.contains(&world.document) {
            extended.push(world.document);
            extended.drain(..extended.len().saturating_sub(MAX_DOCUMENTS_REMEMBERED));
            world.session.send("Runtime.evaluate", json!({ "expression": EXTRAS_SCRIPT, "contextId": world.context }));
        }
    }

    pub(crate) async fn ask_extra<T: DeserializeOwned>(&self, world: &World, method: &str, more: Value) -> Result<T> {
        self.check()?;
        self.extend(world);
        self.ask(world, method, more).await
    }

    async fn ask_top<T: DeserializeOwned>(&self, method: &str, arguments: Value) -> Result<T> {
        self.steadily(|| async { self.ask_extra(&self.main_world().await?, method, arguments.clone()).await }).await
    }

    /// Carries a box out of a document's viewport into the top one's.
    pub(crate) async fn in_top_viewport(&self, world: &World, mut area: Rectangle) -> Result<Rectangle> {
        let mut inner = world.clone();
        while let Some(parent) = self.parent_world(&inner).await? {
            area = self.ask(&parent, "boxThrough", json!([inner.frame, area])).await?;
            inner = parent;
        }
        Ok(area)
    }

    pub async fn view_size(&self) -> Result<(u32, u32)> {
        self.ask_top("viewSize", json!([])).await
    }

    pub async fn storage_items(&self, item: Item<'_>, max_chars: usize) -> Result<Vec<(String, String)>> {
        self.ask_top("readStorage", json!([item.area, item.key, max_chars])).await
    }

    /// The values of a select's chosen options.
    pub async fn option_values(&self, target: Ref) -> Result<Vec<String>> {
        self.ask_extra(&self.world_of(target.document).await?, "optionValues", json!([target.element])).await
    }

    /// A Playwright locator for the element alone, through the frames around it.
    pub async fn locator_of(&self, target: Ref) -> Result<String> {
        let (mut world, test_ids) = (self.world_of(target.document).await?, self.test_id_attributes());
        let mut code: String = self.ask_extra(&world, "locatorOf", json!([target.element, test_ids])).await?;
        while let Some(parent) = self.parent_world(&world).await? {
            let owner: String = self.ask_extra(&parent, "locatorOfFrame", json!([world.frame, test_ids])).await?;
            (code, world) = (format!("{owner}.contentFrame().{code}"), parent);
        }
        Ok(code)
    }

    /// Gives each line that has a ref the state `box=x,y,width,height`. A frame that does not answer gets none.
    pub async fn add_boxes(&self, nodes: &mut [Node]) {
        let refs: Vec<Ref> =
            nodes.iter().flat_map(Node::walk).filter(|node| node.has_ref).map(Node::reference).collect();
        let documents: std::collections::BTreeSet<u64> = refs.iter().map(|found| found.document).collect();
        let mut boxes = std::collections::HashMap::new();
        for document in documents {
            let ids: Vec<u64> = refs.iter().filter(|found| found.document == document).map(|own| own.element).collect();
            let found = self.boxes_in(document, &ids).await.unwrap_or_default();
            boxes.extend(
                ids.into_iter().zip(found).filter_map(|(element, area)| Some((Ref { document, element }, area?))),
            );
        }
        let mut left: Vec<&mut Node> = nodes.iter_mut().collect();
        while let Some(node) = left.pop() {
            let area = boxes.get(&node.reference()).filter(|_| node.has_ref);
            node.states.extend(area.map(|[x, y, width, height]| format!("box={x},{y},{width},{height}")));
            left.extend(&mut node.children);
        }
    }

    async fn boxes_in(&self, document: u64, ids: &[u64]) -> Result<Vec<Option<[i64; 4]>>> {
        let world = self.world_of(document).await?;
        let unit = self.in_top_viewport(&world, Rectangle { width: 1.0, ..Rectangle::default() }).await?;
        let (scale, found): (f64, Vec<Option<Rectangle>>) =
            (unit.width, self.ask_extra(&world, "boxesOf", json!([ids])).await?);
        let place = |own: Rectangle| {
            [unit.x + own.x * scale, unit.y + own.y * scale, own.width * scale, own.height * scale]
                .map(|pixels| pixels.round() as i64)
        };
        Ok(found.into_iter().map(|own| own.map(place)).collect())
    }
}
