//! The `DOM` domain, for what a script cannot do: closed shadow roots, frames' owners and file inputs.

use serde::Deserialize;

use super::command::Done;
use super::runtime::RemoteObject;

commands! {
    Enable = "DOM.enable" {} -> Done;
    Disable = "DOM.disable" {} -> Done;
    /// No node has an id until this has been asked.
    GetDocument = "DOM.getDocument" { depth: u8 } -> Done;
    RequestNode = "DOM.requestNode" { object_id: String } -> Requested;
    DescribeNode = "DOM.describeNode" { object_id: String, depth: u8, pierce: bool } -> Described;
    ResolveNode = "DOM.resolveNode" { backend_node_id: u64, object_group: &'static str }
        optional { execution_context_id: Option<i64> } -> Resolved;
    GetFrameOwner = "DOM.getFrameOwner" { frame_id: String } -> DomNode;
    SetFileInputFiles = "DOM.setFileInputFiles" { files: Vec<String>, backend_node_id: u64 } -> Done;
}

#[derive(Deserialize)]
pub struct Described {
    pub node: DomNode,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Requested {
    pub node_id: u64,
}

#[derive(Deserialize)]
pub struct Resolved {
    pub object: RemoteObject,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DomNode {
    pub backend_node_id: u64,
    shadow_root_type: String,
    shadow_roots: Vec<DomNode>,
}

impl DomNode {
    pub fn closed_root(&self) -> Option<u64> {
        self.shadow_roots.iter().find(|root| root.shadow_root_type == "closed").map(|root| root.backend_node_id)
    }
}
