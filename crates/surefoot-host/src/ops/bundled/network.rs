//! Routes, and going offline. They belong to a client, and apply to each tab for as long as it works there.

use std::sync::Arc;

use surefoot_browser::ClientOverrides;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::fault::Fault;
use surefoot_core::operation::network::{AddRoute, NetworkState, RemoveRoutes, SetNetworkState};
use surefoot_core::route::Route;

use crate::broker::Act;
use crate::call::Call;
use crate::draft::{Draft, Section};
use crate::ops::invalid;

const MAX_ROUTES: usize = 50;

/// What a tab is told as this client takes its lease.
pub fn wishes(call: &Call) -> ClientOverrides {
    ClientOverrides {
        keeps_console: call.settings.console_level.is_some(),
        test_id_attribute: call.settings.test_id_attribute.clone(),
        ..call.session.wishes.lock().clone()
    }
}

async fn change(act: &mut Act<'_>, change: impl FnOnce(&mut ClientOverrides)) -> Result<(), Fault> {
    let (call, own) = (act.call, act.tab());
    let tabs = call.host.tabs.of(&own.profile);
    let changed = async {
        change(&mut call.session.wishes.lock());
        for tab in tabs {
            if tab.state.lock().holder.is_some_and(|holder| holder.client == call.session.id) {
                tab.page.overrides.set(wishes(call));
            }
        }
        own.page.interception.confirm().await;
        Ok(())
    };
    act.send(changed).await?;
    act.set_verified(true);
    Ok(())
}

pub async fn set_state(act: &mut Act<'_>, asked: &SetNetworkState) -> Result<(), Fault> {
    let is_offline = asked.state == NetworkState::Offline;
    act.describe(if is_offline { "go offline" } else { "go online" }.into());
    // A page may send what it has queued as soon as it is online again.
    let action = act.hands.prepare_page(None, &act.traffic).await.ok();
    let mut action = action.unwrap_or_else(|| act.hands.prepare_tab(&act.traffic));
    action.begin_gesture();
    change(act, |wishes| wishes.is_offline = is_offline).await?;
    act.settle(action).await;
    Ok(())
}

pub async fn add_route(act: &mut Act<'_>, asked: &AddRoute) -> Result<(), Fault> {
    let route = Route::new(asked).map_err(invalid)?;
    if act.call.session.wishes.lock().routes.len() >= MAX_ROUTES {
        return Err(invalid(format!("there are {MAX_ROUTES} routes. Remove some with browser_unroute.")));
    }
    act.describe(format!("route {}", describe(&route)));
    change(act, |wishes| wishes.routes.push(Arc::new(route))).await
}

pub async fn remove_routes(act: &mut Act<'_>, asked: &RemoveRoutes) -> Result<(), Fault> {
    let is_meant = |route: &Arc<Route>| asked.pattern.as_ref().is_none_or(|pattern| *pattern == route.pattern);
    let count = act.call.session.wishes.lock().routes.iter().filter(|route| is_meant(route)).count();
    act.describe(format!("remove {count} route{}", if count == 1 { "" } else { "s" }));
    change(act, |wishes| wishes.routes.retain(|route| !is_meant(route))).await
}

pub fn list(call: &Call) -> Draft {
    let routes = call.session.wishes.lock().routes.clone();
    let mut draft = Draft::read(call.tool(), format!("{} routes", routes.len()));
    if routes.is_empty() {
        draft.add(Section::Result, "No active routes");
    }
    for (index, route) in routes.iter().enumerate() {
        draft.add(Section::Result, format!("{}. {}", index + 1, describe(route)));
    }
    draft
}

/// Without the headers' values, which may be credentials.
fn describe(route: &Route) -> String {
    let set = route.headers.iter().map(|(name, _)| format!("sets {name}"));
    let removed = route.removed_headers.iter().map(|name| format!("removes {name}"));
    let answer = route.answer.iter().map(|(status, body)| format!("answers {status} with {} bytes", body.len()));
    let effects: Vec<String> = answer.chain(set).chain(removed).collect();
    Encoder::default().inline(&format!("{} ({})", clip(&route.pattern, 100), clip(&effects.join(", "), 80)))
}
