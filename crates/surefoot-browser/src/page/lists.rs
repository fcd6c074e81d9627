//! Reads a table or a list for a collection, a view at a time.

use std::sync::Arc;

use surefoot_core::target::Ref;

use super::World;
use super::scripts::Scripts;
use crate::Result;
use crate::script::{ListLook, ListView, PagerState, methods};

pub struct Lists {
    scripts: Arc<Scripts>,
}

/// A list in its document.
pub struct List {
    pub(crate) world: World,
    /// `None` for all of a frame's content.
    pub(crate) element: Option<u64>,
}

impl Lists {
    pub(super) fn new(scripts: &Arc<Scripts>) -> Self {
        Self { scripts: Arc::clone(scripts) }
    }

    /// The target must be fresh. An iframe element stands for its content.
    pub async fn open(&self, target: Ref) -> Result<List> {
        let scripts = &self.scripts;
        Ok(match scripts.ask_about(target, &methods::frame_of(target.element)).await? {
            Some(frame) => List { world: scripts.world(&frame).await?, element: None },
            None => List { world: scripts.world_of(target.document).await?, element: Some(target.element) },
        })
    }

    /// `None` if the list has gone.
    pub async fn view(&self, list: &List, look: &ListLook) -> Result<Option<ListView>> {
        if !self.scripts.is_current(&list.world) {
            return Ok(None);
        }
        self.scripts.ask(&list.world, &methods::view_list(list.element, look)).await
    }

    /// The cells of some of the last view's rows, from the one at this index on.
    pub async fn take_rows(&self, list: &List, from: usize) -> Result<Vec<Vec<String>>> {
        self.scripts.ask(&list.world, &methods::take_rows(from)).await
    }

    /// `None` if the control has gone.
    pub async fn pager_state(&self, control: Ref) -> Result<Option<PagerState>> {
        self.scripts.ask_about(control, &methods::pager_state(control.element)).await
    }

    /// The name of a control in the list's document that seems to lead to more rows.
    pub async fn likely_pager(&self, list: &List) -> Result<Option<String>> {
        self.scripts.ask(&list.world, &methods::likely_pager()).await
    }
}
