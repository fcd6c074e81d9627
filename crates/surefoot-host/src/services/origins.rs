//! Origin policy as a client meets it. A tab is bound by the policy of whoever has its lease.

use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::origin::{self, Pattern, Policy, origin_of};
use surefoot_core::receipt::{Receipt, WriteError};
use surefoot_core::settings::Settings;

use crate::result::ToolResult;
use crate::state::tab::{Tab, TabContext};
use crate::state::task::Task;

const MAX_ORIGINS_SHOWN: usize = 5;

fn of(settings: &Settings, task: Option<&Task>) -> Policy {
    let own = Policy::new(&settings.allowed_origins, &settings.blocked_origins);
    own.and(&Policy::new(task.map_or(&[], |task| &task.origins), &[]))
}

pub fn bind(tab: &Tab, settings: &Settings, task: Option<&Task>) {
    if let Some(browser) = tab.profile.running() {
        browser.set_policy(&tab.page, of(settings, task));
    }
}

/// Which rule keeps a call from `address`, if one does.
fn rule_against(address: &str, settings: &Settings, task: Option<&Task>) -> Option<String> {
    let leaves_out = |allowed: &[Pattern]| !Policy::new(allowed, &[]).allows(address);
    if !Policy::new(&[], &settings.blocked_origins).allows(address) {
        return Some("it is in --blocked-origins. Only the user can change that".into());
    }
    if leaves_out(&settings.allowed_origins) {
        let allowed = origin::listed(&settings.allowed_origins);
        return Some(format!("--allowed-origins has only {allowed}. Only the user can change that"));
    }
    let task = task.filter(|task| leaves_out(&task.origins))?;
    Some(format!("r{} may reach only {}. Work within those origins", task.id, origin::listed(&task.origins)))
}

/// Refuses an address that the policy would block.
pub fn check(address: &str, settings: &Settings, task: Option<&Task>) -> Result<(), ToolError> {
    let Some(rule) = rule_against(address, settings, task) else { return Ok(()) };
    let message = format!("origin policy blocks {}: {rule}.", clip(&origin_of(address), 200));
    Err(ToolError::refused(Code::OriginBlocked, message))
}

/// Refuses a page that the caller could not have opened, such as another client's.
pub fn check_page(TabContext { tab, task }: &TabContext, settings: &Settings) -> Result<(), ToolError> {
    check(&tab.page.status().url, settings, task.as_deref()).map_err(|error| {
        let message =
            format!("{} is on a page that you may not use: {} Go back, or navigate.", tab.name(), error.message);
        ToolError { message: tab.encoder().inline(&message), ..error }
    })
}

/// Names the policy as the cause, where it is why a page did not load or a write was not accepted.
pub fn name_as_cause(settings: &Settings, context: &TabContext, receipt: &Receipt, error: ToolError) -> ToolError {
    let blocked = context.tab.page.interception.blocked();
    let cause = match error.code {
        Code::NavigationFailed => blocked.iter().rfind(|each| each.is_page),
        Code::WriteRejected if receipt.writes.iter().any(|write| write.error == Some(WriteError::Blocked)) => {
            let is_written = |origin: &str| receipt.writes.iter().any(|write| origin_of(&write.url) == origin);
            blocked.iter().find(|each| is_written(&each.origin)).or(blocked.last())
        }
        _ => None,
    };
    match cause.and_then(|cause| check(&cause.origin, settings, context.task.as_deref()).err()) {
        Some(blocked) => {
            ToolError { outcome: error.outcome, message: context.tab.encoder().inline(&blocked.message), ..blocked }
        }
        None => error,
    }
}

/// Tells of the requests that were stopped since the last reply about this tab.
pub fn report(tab: &Tab, result: &mut ToolResult) {
    let blocked = tab.page.interception.take_blocked();
    let encoder = tab.encoder();
    let mut origins: Vec<String> = blocked.iter().map(|each| encoder.inline(&clip(&each.origin, 200))).collect();
    origins.sort();
    origins.dedup();
    if origins.is_empty() {
        return;
    }
    let shown = origins[..origins.len().min(MAX_ORIGINS_SHOWN)].to_vec();
    result.events.push(crate::result::Event::Blocked { origins: shown, has_more: origins.len() > MAX_ORIGINS_SHOWN });
    result.add_evidence("blocked", origins);
}
