//! The tools that work on the host itself. They start programs or call other tools, so they sit above both.

mod batch;
mod batch_entry;
pub mod run;
mod task;
mod toolbox;

use std::sync::Arc;

use futures_util::future::BoxFuture;
use surefoot_core::error::ToolError;
use surefoot_core::tool::{Definition, Tool};

use crate::action::call::Call;
use crate::programs::run::runner::Runner;
use crate::result::ToolResult;
use crate::tools;

trait HostHandler: Sync {
    fn run(&self, call: &Call<'_>, runner: &Arc<Runner>) -> impl Future<Output = Result<ToolResult, ToolError>> + Send;
}

type Running<'a> = BoxFuture<'a, Result<ToolResult, ToolError>>;

struct Registration {
    definition: &'static Definition,
    run: for<'a> fn(&'a Call<'a>, &'a Arc<Runner>) -> Running<'a>,
}

const TOOLS: &[Registration] = &[
    registration::<task::ManageTask>(),
    registration::<run::ManageRuns>(),
    registration::<toolbox::Toolbox>(),
    registration::<batch::Batch>(),
];

const fn registration<T: Tool + HostHandler + Send>() -> Registration {
    Registration {
        definition: const { &T::DEFINITION },
        run: |call, runner| {
            Box::pin(async {
                tools::check_allowed(call)?;
                call.request.typed::<T>()?.run(call, runner).await
            })
        },
    }
}

pub fn definitions() -> impl Iterator<Item = &'static Definition> {
    TOOLS.iter().map(|registration| registration.definition)
}

/// `None` if the call's tool is not one of these.
pub fn run<'a>(call: &'a Call<'a>, runner: &'a Arc<Runner>) -> Option<Running<'a>> {
    TOOLS
        .iter()
        .find(|registration| registration.definition.name == call.tool())
        .map(|registration| (registration.run)(call, runner))
}
