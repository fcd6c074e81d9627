//! Routes, and going offline. They belong to a client, and apply to each tab for as long as it works there.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_browser::ClientOverrides;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::ToolError;
use surefoot_core::route::Route;
use surefoot_core::tool::{Behavior, Definition, StepRole, TabRequirement, Tool, ToolKind, bundles};

use super::Handler;
use crate::action::call::Call;
use crate::action::context::ActionContext;
use crate::action::handlers::ActionHandler;
use crate::result::ToolResult;
use crate::result::explain::invalid;
use crate::services::leases;

const MAX_ROUTES: usize = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum NetworkState {
    Online,
    Offline,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct SetNetworkState {
    /// For all of this client's tabs.
    pub state: NetworkState,
}

impl Tool for SetNetworkState {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::NETWORK),
        step_role: StepRole::NeverRecorded,
        ..Definition::new::<Self>("browser_network_state_set", ToolKind::Act, "Go offline, or online again.")
    };

    fn behavior(&self) -> Behavior {
        Behavior { tab: TabRequirement::Any, ..Behavior::default() }
    }
}

impl ActionHandler for SetNetworkState {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let is_offline = self.state == NetworkState::Offline;
        cx.describe(if is_offline { "go offline" } else { "go online" }.into());
        // A page may send what it has queued as soon as it is online again.
        let action = cx.input_lock.prepare_page(None, &cx.traffic).await.ok();
        let mut action = action.unwrap_or_else(|| cx.input_lock.prepare_tab(&cx.traffic));
        action.begin_gesture();
        change(cx, |overrides| overrides.is_offline = is_offline).await?;
        cx.settle(action).await;
        Ok(())
    }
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

impl Tool for AddRoute {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::NETWORK),
        private_names: &["headers"],
        step_role: StepRole::NeverRecorded,
        ..Definition::new::<Self>(
            "browser_route",
            ToolKind::Act,
            "Answer requests that match a glob with status or body, or else edit their headers.",
        )
    };

    fn behavior(&self) -> Behavior {
        Behavior { tab: TabRequirement::Any, ..Behavior::default() }
    }
}

impl ActionHandler for AddRoute {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let route = self.route().map_err(invalid)?;
        if cx.call.session.overrides.lock().routes.len() >= MAX_ROUTES {
            return Err(invalid(format!("there are {MAX_ROUTES} routes. Remove some with browser_unroute.")));
        }
        cx.describe(format!("route {}", describe(&route)));
        change(cx, |overrides| overrides.routes.push(Arc::new(route))).await
    }
}

impl AddRoute {
    fn route(&self) -> Result<Route, &'static str> {
        let is_mock = self.status.is_some() || self.body.is_some();
        let answer = is_mock.then(|| (self.status.unwrap_or(200), self.body.clone().unwrap_or_default()));
        let mut headers = self.headers.clone();
        headers.extend(self.content_type.iter().filter(|_| is_mock).map(|kind| format!("Content-Type: {kind}")));
        let removed = self.remove_headers.iter().flat_map(|names| names.split(',')).map(str::trim);
        Route::new(
            &self.pattern,
            answer,
            &headers,
            removed.filter(|name| !name.is_empty()).map(str::to_owned).collect(),
        )
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct ListRoutes {}

impl Tool for ListRoutes {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::NETWORK),
        ..Definition::new::<Self>("browser_route_list", ToolKind::HostRead, "List this client's routes.")
    };
}

impl Handler for ListRoutes {
    async fn run(&self, call: &Call<'_>) -> Result<ToolResult, ToolError> {
        let routes = call.session.overrides.lock().routes.clone();
        let mut result = ToolResult::read(call.tool(), format!("{} routes", routes.len()));
        if routes.is_empty() {
            result.print("No active routes");
        }
        for (index, route) in routes.iter().enumerate() {
            result.print(format!("{}. {}", index + 1, describe(route)));
        }
        Ok(result)
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct RemoveRoutes {
    /// As it was given to browser_route. Default: every route.
    pub pattern: Option<String>,
}

impl Tool for RemoveRoutes {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::NETWORK),
        step_role: StepRole::NeverRecorded,
        ..Definition::new::<Self>("browser_unroute", ToolKind::Act, "Remove the routes of one pattern, or all.")
    };

    fn behavior(&self) -> Behavior {
        Behavior { tab: TabRequirement::Any, ..Behavior::default() }
    }
}

impl ActionHandler for RemoveRoutes {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let is_meant = |route: &Arc<Route>| self.pattern.as_ref().is_none_or(|pattern| *pattern == route.pattern);
        let count = cx.call.session.overrides.lock().routes.iter().filter(|route| is_meant(route)).count();
        cx.describe(format!("remove {count} route{}", if count == 1 { "" } else { "s" }));
        change(cx, |overrides| overrides.routes.retain(|route| !is_meant(route))).await
    }
}

async fn change(cx: &mut ActionContext<'_>, change: impl FnOnce(&mut ClientOverrides)) -> Result<(), ToolError> {
    let call = cx.call;
    let own = cx.tab;
    let tabs = call.state.tabs.of(&own.profile);
    let changed = async {
        change(&mut call.session.overrides.lock());
        for tab in tabs {
            if tab.holder().is_some_and(|holder| holder.client == call.session.id) {
                tab.page.overrides.set(leases::overrides_of(call));
            }
        }
        own.page.interception.await_applied().await;
        Ok(())
    };
    cx.send(changed).await?;
    cx.set_verified(true);
    Ok(())
}

/// Without the headers' values, which may be credentials.
fn describe(route: &Route) -> String {
    let set = route.headers.iter().map(|(name, _)| format!("sets {name}"));
    let removed = route.removed_headers.iter().map(|name| format!("removes {name}"));
    let answer = route.answer.iter().map(|(status, body)| format!("answers {status} with {} bytes", body.len()));
    let effects: Vec<String> = answer.chain(set).chain(removed).collect();
    Encoder::default().inline(&format!("{} ({})", clip(&route.pattern, 100), clip(&effects.join(", "), 80)))
}
