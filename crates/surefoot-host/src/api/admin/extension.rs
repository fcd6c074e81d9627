//! `surefoot extension`.

use surefoot_core::admin::{ExtensionState, PairedProfile};
use surefoot_core::error::ToolError;

use crate::result::ToolResult;
use crate::state::profiles::Profiles;

pub async fn execute(profiles: &Profiles, forget: Option<&str>) -> Result<ToolResult, ToolError> {
    let extension = &profiles.extension;
    extension.listen().await?;
    if let Some(name) = forget {
        extension.forget(name)?;
        profiles.discard(&extension.pairings.folder_of(name)).await;
    }
    let in_use = profiles.all();
    let describe = |name: String| {
        let is_in_use = in_use.iter().any(|each| each.paired_name() == Some(&name) && each.running().is_some());
        PairedProfile { connected: is_in_use || extension.is_waiting(&name), name }
    };
    let profiles = extension.pairings.names().into_iter().map(describe).collect();
    let mut result = ToolResult::saying("extension", "Listening for the extension.");
    result.receipt.evidence.extension = Some(ExtensionState { folder: extension.folder.clone(), profiles });
    Ok(result)
}
