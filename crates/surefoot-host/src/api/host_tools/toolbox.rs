//! toolbox: the tools that are not listed, and the whole schema of any tool.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::suggest;
use surefoot_core::tool::bundles::BUNDLES;
use surefoot_core::tool::{Definition, Tool, ToolKind};

use super::HostHandler;
use crate::action::call::Call;
use crate::api::catalog;
use crate::programs::discover;
use crate::programs::run::runner::Runner;
use crate::result::ToolResult;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Toolbox {
    /// A bundle or a tool, to get its schemas, or a program, to get its contracts.
    pub name: Option<String>,
}

impl Tool for Toolbox {
    const DEFINITION: Definition = Definition {
        command: Some("toolbox"),
        positionals: &["name"],
        examples: &["toolbox", "toolbox move"],
        ..Definition::new::<Self>(
            "toolbox",
            ToolKind::HostRead,
            "More tools (hover, drag, console...), callable through batch.",
        )
    };
}

impl HostHandler for Toolbox {
    async fn run(&self, call: &Call<'_>, runner: &Arc<Runner>) -> Result<ToolResult, ToolError> {
        let in_bundle = |name: &str| -> Vec<&Definition> {
            catalog::all()
                .iter()
                .copied()
                .filter(|tool| tool.bundle.is_some_and(|bundle| bundle.name == name))
                .collect()
        };
        let mut result = ToolResult::read(call.tool(), "toolbox");
        let Some(name) = self.name.as_deref() else {
            for bundle in BUNDLES {
                let tools = in_bundle(bundle.name).into_iter().filter(|tool| tool.refusal(call.settings).is_none());
                let names: Vec<&str> = tools.map(|tool| tool.name).collect();
                let names = if names.is_empty() { String::new() } else { format!(" ({})", names.join(", ")) };
                result.note(format!("{}: {}{names}", bundle.name, bundle.summary));
            }
            if let Some(names) = call.services.secrets.names_with_origins(call.settings) {
                result.note(format!("secrets, typed by name: {names}"));
            }
            result.print(
                "Call these through batch. toolbox with the name of a bundle, or of any tool, gives its arguments.",
            );
            discover::list(&runner.store, call, &mut result).await;
            return Ok(result);
        };

        let tools = catalog::named(name).map_or_else(|| in_bundle(name), |tool| vec![tool]);
        if runner.store.path_of(call.settings, name).is_some() {
            match discover::contracts(&runner.store, call, name).await {
                contracts if tools.is_empty() => return contracts,
                Ok(contracts) => result.append(contracts),
                Err(_) => {}
            }
        }
        if tools.is_empty() {
            let known = BUNDLES.iter().map(|bundle| bundle.name).chain(catalog::all().iter().map(|tool| tool.name));
            let shown = Encoder::default().quote(&clip(name, 80));
            let hint = suggest::hint(name, known);
            return Err(ToolError::refused(
                Code::NotFound,
                format!("there is no bundle or tool {shown}.{hint} Without a name, toolbox lists the bundles."),
            ));
        }
        for tool in &tools {
            // The arguments that all of a bundle's tools share are not worth repeating.
            let schema = if tools.len() == 1 { tool.schema() } else { tool.own_schema() };
            result.note(format!(
                "{}: {}\n  - inputSchema: {}",
                tool.name,
                tool.summary,
                serde_json::Value::from(schema)
            ));
        }
        Ok(result)
    }
}
