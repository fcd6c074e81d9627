//! With `--list-page-tools`, the current tab's tools are listed as `webmcp_NAME`. Calling one is a call of `page_tool`.

use parking_lot::Mutex;
use serde_json::{Map, Value};
use surefoot_core::receipt::ListedPageTool;
use surefoot_host::Reply;

/// Many clients refuse a longer name, and add their own prefix to it.
const MAX_NAME_BYTES: usize = 60;

/// Each with the name that it is listed under.
#[derive(Default)]
pub struct PageTools(Mutex<Vec<(String, ListedPageTool)>>);

impl PageTools {
    /// Takes the tools out of a reply. Returns whether they have changed.
    pub fn learn(&self, reply: &mut Reply) -> bool {
        let Some(told) = reply.receipt.evidence.page_tools.take() else { return false };
        let mut named: Vec<(String, ListedPageTool)> = Vec::new();
        for tool in told {
            let plain = tool.name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
            let stem: String = "webmcp_".chars().chain(plain).take(MAX_NAME_BYTES).collect();
            let mut names = std::iter::once(stem.clone()).chain((2..).map(|count| format!("{stem}_{count}")));
            let free = names.find(|name| named.iter().all(|(taken, _)| taken != name));
            named.extend(free.map(|name| (name, tool)));
        }
        let mut known = self.0.lock();
        std::mem::replace(&mut *known, named) != *known
    }

    /// None is marked read-only, since that would be the page's own word and clients skip their prompts on it.
    pub fn describe(&self) -> Vec<rmcp::model::Tool> {
        let describe = |(name, tool): &(String, ListedPageTool)| {
            rmcp::model::Tool::new(name.clone(), tool.description.clone(), tool.schema.clone())
        };
        self.0.lock().iter().map(describe).collect()
    }

    /// The call as the host knows it.
    pub fn translate<'a>(&self, name: &'a str, arguments: Map<String, Value>) -> (&'a str, Map<String, Value>) {
        match self.0.lock().iter().find(|(listed, _)| listed == name) {
            Some((_, tool)) => {
                let call = [("name".into(), tool.name.clone().into()), ("input".into(), arguments.into())];
                ("page_tool", Map::from_iter(call))
            }
            None => (name, arguments),
        }
    }
}
