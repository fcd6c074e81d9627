//! What a tool implements to act on a tab or to read one.
//!
//! These traits do not use `#[async_trait]`. Its lifetime bounds make the compiler prove anew for every tool that all of
//! the host's state is `Send`, which takes minutes.

use futures_util::future::BoxFuture;
use surefoot_core::error::ToolError;

use super::call::Call;
use super::context::ActionContext;
use crate::result::ToolResult;
use crate::state::tab::Tab;

/// A tool that acts on a tab.
pub trait ActionHandler: Sync {
    /// Refuses what can be refused without starting a browser.
    fn check(&self, _call: &Call) -> Result<(), ToolError> {
        Ok(())
    }

    fn perform(&self, cx: &mut ActionContext<'_>) -> impl Future<Output = Result<(), ToolError>> + Send;
}

/// A tool that reads a tab.
pub trait ReadHandler: Sync {
    fn read(&self, call: &Call<'_>, tab: &Tab) -> impl Future<Output = Result<ToolResult, ToolError>> + Send;
}

/// An [`ActionHandler`] as a trait object, so that the broker is compiled once.
pub trait AnyAction: Sync {
    fn check_call(&self, call: &Call) -> Result<(), ToolError>;
    fn perform_boxed<'a>(&'a self, cx: &'a mut ActionContext<'_>) -> BoxFuture<'a, Result<(), ToolError>>;
}

/// A [`ReadHandler`] as a trait object.
pub trait AnyRead: Sync {
    fn read_boxed<'a>(&'a self, call: &'a Call<'_>, tab: &'a Tab) -> BoxFuture<'a, Result<ToolResult, ToolError>>;
}

impl<T: ActionHandler> AnyAction for T {
    fn check_call(&self, call: &Call) -> Result<(), ToolError> {
        self.check(call)
    }

    fn perform_boxed<'a>(&'a self, cx: &'a mut ActionContext<'_>) -> BoxFuture<'a, Result<(), ToolError>> {
        Box::pin(self.perform(cx))
    }
}

impl<T: ReadHandler> AnyRead for T {
    fn read_boxed<'a>(&'a self, call: &'a Call<'_>, tab: &'a Tab) -> BoxFuture<'a, Result<ToolResult, ToolError>> {
        Box::pin(self.read(call, tab))
    }
}
