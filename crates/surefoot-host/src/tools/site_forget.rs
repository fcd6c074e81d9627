//! site_forget.

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_core::error::ToolError;
use surefoot_core::lint::counted;
use surefoot_core::sites;
use surefoot_core::tool::{Definition, Tool, ToolKind, bundles};

use super::Handler;
use crate::action::call::Call;
use crate::result::ToolResult;
use crate::result::explain::invalid;
use crate::services::files;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct SiteForget {
    /// Any address of the site.
    pub url: Option<String>,
    /// Forget every site.
    pub all: Option<bool>,
}

impl Tool for SiteForget {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::SITES),
        ..Definition::new::<Self>("site_forget", ToolKind::HostAct, "Forget the tools that a site was seen to offer.")
    };
}

impl Handler for SiteForget {
    async fn run(&self, call: &Call<'_>) -> Result<ToolResult, ToolError> {
        let origin = match (&self.url, self.all == Some(true)) {
            (None, true) => None,
            (Some(url), false) => {
                let origin = sites::origin_of(&files::address(url, call.settings)?);
                Some(origin.ok_or_else(|| invalid("only http and https sites are remembered."))?)
            }
            _ => return Err(invalid("give either the address of a site, or all.")),
        };
        let of = origin.as_ref().map(|origin| format!(" of {origin}")).unwrap_or_default();
        let count = call.services.sites.forget(origin).await?;
        let mut result = ToolResult::read(call.tool(), format!("forgot {}{of}", counted(count, "page")));
        result.has_headline = true;
        result.add_evidence("pages", count);
        Ok(result)
    }
}
