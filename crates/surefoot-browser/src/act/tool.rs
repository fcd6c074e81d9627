//! Starting a page tool, which is input like any other.

use std::sync::Arc;

use futures_util::future::try_join_all;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use surefoot_core::permit::SubmitPermit;

use super::{Action, Control, Hands};
use crate::{Error, Invocation, Page, PageTool, Result, Traffic};

impl Hands<'_> {
    /// Starts to watch the tool's document and the top one. Nothing is sent.
    pub async fn prepare_tool(&self, tool: &PageTool, traffic: &Arc<Traffic>) -> Result<Action<'_>> {
        let mut worlds = vec![self.page.world(&tool.frame).await?];
        if tool.is_in_frame() {
            worlds.push(self.page.main_world().await?);
        }
        try_join_all(worlds.iter().map(|world| self.page.ask::<IgnoredAny>(world, "begin", json!([])))).await?;
        Ok(self.action(Control::default(), worlds, traffic))
    }
}

impl Action<'_> {
    /// `page` is this action's own, in a form that the call can keep.
    pub fn call_tool(
        &mut self,
        page: &Arc<Page>,
        tool: &PageTool,
        input: &Value,
        _permit: &SubmitPermit,
    ) -> Result<Invocation> {
        let world = self.world().ok().filter(|world| world.frame == tool.frame && page.is_current(world));
        let world = world.ok_or(Error::Replaced)?.clone();
        self.start();
        Ok(page.invoke(&world, tool, input))
    }
}
