//! The `Debugger` domain, which alone knows the source map of a script that was evaluated and never fetched.

use serde::Deserialize;

use super::Session;
use super::command::Done;
use crate::Result;

commands! {
    Enable = "Debugger.enable" {} -> Done;
    Disable = "Debugger.disable" {} -> Done;
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ParsedScript {
    script_id: String,
    pub url: String,
    #[serde(default, rename = "sourceMapURL")]
    pub source_map_url: String,
}

impl ParsedScript {
    /// Higher for a later script.
    pub fn number(&self) -> u64 {
        self.script_id.parse().unwrap_or_default()
    }
}

/// Each script comes as an event before this resolves. The debugger goes off at once, so no `debugger` statement
/// can stop the page.
pub fn list_scripts(session: &Session) -> impl Future<Output = Result<()>> + use<> {
    session.send(Enable {});
    session.run(Disable {})
}
