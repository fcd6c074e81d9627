//! Joins a tool's definition to its handler, so that a tool which lacks either does not compile.

use futures_util::future::BoxFuture;
use surefoot_core::error::ToolError;
use surefoot_core::tool::{Definition, Tool};

use crate::action::broker;
use crate::action::call::Call;
use crate::action::handlers::{ActionHandler, ReadHandler};
use crate::result::ToolResult;

/// A tool that decides for itself whether and how it uses a tab. It reaches a page only through the broker.
pub trait Handler: Sync {
    fn run(&self, call: &Call<'_>) -> impl Future<Output = Result<ToolResult, ToolError>> + Send;
}

pub struct Registration {
    pub definition: &'static Definition,
    pub run: for<'a> fn(&'a Call<'a>) -> BoxFuture<'a, Result<ToolResult, ToolError>>,
}

impl Registration {
    pub const fn read<T: Tool + ReadHandler + Send>() -> Self {
        Self {
            definition: const { &T::DEFINITION },
            run: |call| Box::pin(async { broker::read(call, &call.request.typed::<T>()?).await }),
        }
    }

    pub const fn action<T: Tool + ActionHandler + Send>() -> Self {
        Self {
            definition: const { &T::DEFINITION },
            run: |call| Box::pin(async { broker::perform(call, &call.request.typed::<T>()?).await }),
        }
    }

    pub const fn custom<T: Tool + Handler + Send>() -> Self {
        Self {
            definition: const { &T::DEFINITION },
            run: |call| Box::pin(async { call.request.typed::<T>()?.run(call).await }),
        }
    }
}
