//! Why an element looks as it does: its box, its rules, what is in its way, and the components that made it.

mod places;
mod styles;

use std::sync::Arc;

use parking_lot::Mutex;
use surefoot_core::target::Ref;
use url::Url;

use self::places::Places;
pub use self::styles::{StyleNote, Styled};
use super::scripts::Scripts;
use super::{SourceMaps, World};
use crate::cdp::css::{self, Sheet};
use crate::cdp::runtime::CallFunctionOn;
use crate::cdp::{dom, json};
use crate::script::{self, ComponentHint, ElementFacts, Obstacle, methods};
use crate::{Place, Result};

const MAX_SHEETS: usize = 5000;
const MAX_COMPONENTS: usize = 4;

pub struct Inspector {
    scripts: Arc<Scripts>,
    /// The browser keeps one set of sheets and nodes for a session, so inspections take turns.
    turn: tokio::sync::Mutex<()>,
    /// Filled only during an inspection.
    sheets: Mutex<Vec<Sheet>>,
}

pub struct Inspection {
    /// Its obstacles are moved to the field of that name.
    pub facts: ElementFacts,
    pub origin: Origin,
    pub obstacles: Vec<(Obstacle, Origin)>,
}

/// Where an element and its style were written.
#[derive(Default)]
pub struct Origin {
    /// Those of the strongest rule first.
    pub declarations: Vec<Styled>,
    /// The one that wrote the element first, and then each that used the one before.
    pub components: Vec<Component>,
}

pub struct Component {
    pub name: String,
    pub place: Option<Place>,
}

/// The browser tracks sheets and nodes, which slows a page, only while this lives.
struct Tracking<'a> {
    inspector: &'a Inspector,
    world: &'a World,
}

impl Inspector {
    pub(super) fn new(scripts: &Arc<Scripts>) -> Self {
        Self { scripts: Arc::clone(scripts), turn: tokio::sync::Mutex::default(), sheets: Mutex::default() }
    }

    pub async fn inspect(&self, target: Ref, maps: &SourceMaps) -> Result<Inspection> {
        let _turn = self.turn.lock().await;
        let world = self.scripts.world_of(target.document).await?;
        let mut facts = self.scripts.ask(&world, &methods::inspect_element(target.element)).await?;
        let (_tracking, mut places) = self.track(&world, maps).await?;

        let origin = self.origin(&world, target.element, None, &mut places).await?;
        let mut obstacles = Vec::new();
        for obstacle in std::mem::take(&mut facts.obstacles) {
            let origin = match obstacle.by.element {
                Some(element) => self.origin(&world, element, Some(obstacle.cause.properties()), &mut places).await?,
                None => Origin::default(),
            };
            obstacles.push((obstacle, origin));
        }
        Ok(Inspection { facts, origin, obstacles })
    }

    /// Where elements of one document were written, each with the declarations that win for its properties.
    /// An element that has left the page has no origin.
    pub async fn origins(&self, document: u64, elements: &[(u64, &[&str])], maps: &SourceMaps) -> Result<Vec<Origin>> {
        let _turn = self.turn.lock().await;
        let world = self.scripts.world_of(document).await?;
        let (_tracking, mut places) = self.track(&world, maps).await?;
        let mut origins = Vec::new();
        for (element, properties) in elements {
            origins.push(self.origin(&world, *element, Some(properties), &mut places).await.unwrap_or_default());
        }
        Ok(origins)
    }

    pub(super) fn note_sheet(&self, sheet: Sheet) {
        let mut sheets = self.sheets.lock();
        if sheets.len() < MAX_SHEETS {
            sheets.push(sheet);
        }
    }

    async fn track<'a>(&'a self, world: &'a World, maps: &'a SourceMaps) -> Result<(Tracking<'a>, Places<'a>)> {
        let tracking = Tracking { inspector: self, world };
        world.session.send(dom::Enable {});
        world.session.send(dom::GetDocument { depth: 0 });
        self.scripts.liveness.race(world.session.run(css::Enable {})).await?;
        let page = self.scripts.frames.read(|tree| Url::parse(&tree.get(&world.frame)?.url).ok());
        Ok((tracking, Places::new(maps, world, page, self.sheets.lock().clone())))
    }

    /// With `only`, the declarations are those that win for these properties.
    async fn origin(
        &self,
        world: &World,
        element: u64,
        only: Option<&[&str]>,
        places: &mut Places<'_>,
    ) -> Result<Origin> {
        let liveness = &self.scripts.liveness;
        let object = liveness.race(world.element_in_page(element)).await?;
        let cascade = liveness.race(styles::read(&world.session, object.clone())).await?;
        let declarations = cascade.declarations(only, places).await;

        let call = CallFunctionOn { silent: true, ..CallFunctionOn::new(object, script::components_function()) };
        let told = liveness.race(world.session.call(call)).await?.result.into_string();
        let hints: Vec<ComponentHint> = told.and_then(|text| json::decode(&text).ok()).unwrap_or_default();
        let mut components = Vec::new();
        for hint in hints {
            let source = places.of_component(&hint).await;
            if source.as_ref().is_none_or(|source| !source.is_library) {
                components.push(Component { name: hint.name, place: source.map(|source| source.place) });
            }
            if components.len() == MAX_COMPONENTS {
                break;
            }
        }
        Ok(Origin { declarations, components })
    }
}

impl Drop for Tracking<'_> {
    fn drop(&mut self) {
        self.world.session.send(css::Disable {});
        self.world.session.send(dom::Disable {});
        self.world.release_objects();
        *self.inspector.sheets.lock() = Vec::new();
    }
}
