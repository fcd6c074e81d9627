//! Origin policy as a client meets it. A tab is bound by the policy of whoever holds its lease.

use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::Operation;
use surefoot_core::operation::navigate::TabsAction;
use surefoot_core::origin::{self, Pattern, Policy, origin_of};
use surefoot_core::receipt::Receipt;
use surefoot_core::settings::Settings;

use crate::call::Call;
use crate::draft::{Draft, Section};
use crate::tabs::{Place, Tab};
use crate::tasks::Task;

const MAX_ORIGINS_SHOWN: usize = 5;
/// What leaves a page or its dialog, and so may be done in a tab that is somewhere it should not be.
const WAYS_OUT: &[&str] = &[
    "browser_navigate",
    "browser_navigate_back",
    "browser_navigate_forward",
    "browser_handle_dialog",
    "browser_close",
];

fn of(settings: &Settings, task: Option<&Task>) -> Policy {
    let own = Policy::new(&settings.allowed_origins, &settings.blocked_origins);
    own.and(&Policy::new(task.map_or(&[], |task| &task.origins), &[]))
}

/// The `origins` of a task or a program.
pub fn parse_origins(given: &[String]) -> Result<Vec<Pattern>, Fault> {
    Pattern::parse_all(given).map_err(|cause| Fault::refused(Code::InvalidArguments, format!("origins {cause}.")))
}

pub fn bind(tab: &Tab, settings: &Settings, task: Option<&Task>) {
    tab.profile.running().inspect(|browser| browser.set_policy(&tab.page, of(settings, task)));
}

/// Which rule keeps a call from `address`, if one does.
fn rule_against(address: &str, settings: &Settings, task: Option<&Task>) -> Option<String> {
    let leaves_out = |allowed: &[Pattern]| !Policy::new(allowed, &[]).allows(address);
    if !Policy::new(&[], &settings.blocked_origins).allows(address) {
        return Some("--blocked-origins has it. Only the user can change that".into());
    }
    if leaves_out(&settings.allowed_origins) {
        let allowed = origin::listed(&settings.allowed_origins);
        return Some(format!("--allowed-origins has only {allowed}. Only the user can change that"));
    }
    let task = task.filter(|task| leaves_out(&task.origins))?;
    Some(format!("the origins of r{} were fixed as {}. Work within those", task.id, origin::listed(&task.origins)))
}

/// Refuses an address that the policy would block.
pub fn check(address: &str, settings: &Settings, task: Option<&Task>) -> Result<(), Fault> {
    let Some(rule) = rule_against(address, settings, task) else { return Ok(()) };
    let message = format!("origin policy blocks {}: {rule}.", clip(&origin_of(address), 200));
    Err(Fault::refused(Code::OriginBlocked, message))
}

pub fn is_way_out(call: &Call) -> bool {
    match &call.request.operation {
        Operation::Tabs(tabs) => tabs.action != TabsAction::Select,
        _ => WAYS_OUT.contains(&call.tool()),
    }
}

/// Refuses to read or use a page that the caller could not have opened, such as another client's.
pub fn check_tab(call: &Call, place: &Place) -> Result<(), Fault> {
    if is_way_out(call) || place.tab.page.frames.is_blank() {
        return Ok(());
    }
    let url = place.tab.page.status().url;
    call.host.desk.check_address(&url)?;
    check(&url, call.settings, place.task.as_deref()).map_err(|fault| {
        let message = format!("{} is at an address where {} Go back, or navigate.", place.tab.name(), fault.message);
        Fault { message: place.tab.encoder().inline(&message), ..fault }
    })
}

/// Names the policy as the cause, where it is why a page did not load or a write was not accepted.
pub fn blame(call: &Call, place: &Place, receipt: &Receipt, fault: Fault) -> Fault {
    let blocked = place.tab.page.interception.blocked();
    let is_stopped = |error: &Option<String>| error.as_deref().is_some_and(|name| name.contains("BLOCKED_BY_CLIENT"));
    let cause = match fault.code {
        Code::NavigationFailed => blocked.iter().rfind(|each| each.is_page),
        Code::WriteRejected if receipt.writes.iter().any(|write| is_stopped(&write.error)) => {
            let is_written = |origin: &str| receipt.writes.iter().any(|write| origin_of(&write.url) == origin);
            blocked.iter().find(|each| is_written(&each.origin)).or(blocked.last())
        }
        _ => None,
    };
    match cause.and_then(|cause| check(&cause.origin, call.settings, place.task.as_deref()).err()) {
        Some(blocked) => {
            Fault { outcome: fault.outcome, message: place.tab.encoder().inline(&blocked.message), ..blocked }
        }
        None => fault,
    }
}

/// Tells of the requests that were stopped since the last reply about this tab.
pub fn report(tab: &Tab, draft: &mut Draft) {
    let (blocked, encoder) = (tab.page.interception.take_blocked(), tab.encoder());
    let mut origins: Vec<String> = blocked.iter().map(|each| encoder.inline(&clip(&each.origin, 200))).collect();
    origins.sort();
    origins.dedup();
    if origins.is_empty() {
        return;
    }
    let shown = origins[..origins.len().min(MAX_ORIGINS_SHOWN)].join(", ");
    let more = if origins.len() > MAX_ORIGINS_SHOWN { " and more" } else { "" };
    draft.add(Section::Events, format!("- Origin policy blocked requests to {shown}{more}."));
    draft.witness("blocked", origins);
}
