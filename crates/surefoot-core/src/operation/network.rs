//! Operations that stand between a client's tabs and the network.

use schemars::JsonSchema;
use serde::Deserialize;

use super::bundles::NETWORK;
use super::{Definition, Kind};

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct SetNetworkState {
    /// For all of this client's tabs.
    pub state: NetworkState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum NetworkState {
    Online,
    Offline,
}

impl SetNetworkState {
    pub const DEFINITION: Definition =
        Definition::bundled(&NETWORK, Kind::Act, "browser_network_state_set", "Go offline, or online again.");
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AddRoute {
    /// A glob for the whole address, such as **/api/users. * stops at a slash, ** does not, and {a,b} is either.
    pub pattern: String,
    /// Answer with this status. Default: 200, if body is given.
    pub status: Option<u16>,
    /// Answer with this text.
    pub body: Option<String>,
    /// The answer's media type.
    pub content_type: Option<String>,
    /// Each as "Name: Value": for the answer, or without status and body, for the request.
    #[serde(default)]
    pub headers: Vec<String>,
    /// Request headers to leave out, with commas between them.
    pub remove_headers: Option<String>,
}

impl AddRoute {
    pub const DEFINITION: Definition = Definition::bundled(
        &NETWORK,
        Kind::Act,
        "browser_route",
        "Answer requests that match a glob with status or body, or else edit their headers.",
    );
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct ListRoutes {}

impl ListRoutes {
    pub const DEFINITION: Definition =
        Definition::bundled(&NETWORK, Kind::HostRead, "browser_route_list", "List this client's routes.");
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct RemoveRoutes {
    /// As it was given to browser_route. Default: every route.
    pub pattern: Option<String>,
}

impl RemoveRoutes {
    pub const DEFINITION: Definition =
        Definition::bundled(&NETWORK, Kind::Act, "browser_unroute", "Remove the routes of one pattern, or all.");
}
