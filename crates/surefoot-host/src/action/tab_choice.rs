//! Which tab a call means: the one it names, the current one, an abandoned one or a new one.

use std::sync::Arc;

use surefoot_browser::Error;
use surefoot_core::encode::Encoder;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::lease::{Holder, LeaseDecision};
use surefoot_core::target::Target;
use surefoot_core::tool::{TabRequirement, ToolCall};

use super::call::Call;
use crate::result::explain;
use crate::services::{attached, logins};
use crate::state::caller::Caller;
use crate::state::profile::Profile;
use crate::state::tab::{Tab, TabContext};
use crate::state::tabs::by_name;
use crate::state::task::Task;

const MAX_TABS: usize = 200;

/// The tab named by `tab`, else by a ref among the arguments, else the task's or the client's current one.
pub async fn choose(call: &Call<'_>, need: TabRequirement) -> Result<TabContext, ToolError> {
    let (profile, task) = profile_and_task(call).await?;
    let own_tasks = call.state.tasks.of_session(call.session);
    let mut reachable = call.state.tabs.of(&profile);
    for other in own_tasks.iter().filter(|other| other.profile != profile.name) {
        reachable.extend(call.state.tabs.of(&call.state.profiles.get(
            Some(&other.profile),
            call.settings,
            call.session,
        )?));
    }

    if need != TabRequirement::New
        && let Some(tab) =
            named_tab(&call.request, &reachable).map_err(|error| elsewhere(call, task.as_ref(), error))?
    {
        let tab = call.services.leases.enter(tab).await?;
        // A tab that one of this client's tasks has implies that task.
        let implied =
            own_tasks.into_iter().find(|own| Some(own.id) == tab.task_id() && call.request.scope.task.is_none());
        return Ok(TabContext { tab, task: implied.or(task) });
    }

    let slot = task.as_ref().map_or(&call.session.current, |task| &task.tab);
    let current = slot.lock().clone().filter(|tab| need != TabRequirement::New && Arc::ptr_eq(&tab.profile, &profile));
    let mut tab = match current {
        Some(tab) if tab.is_open() => return Ok(TabContext { tab, task }),
        // A repeated action would land in another tab, so it is refused until the agent has looked at one.
        Some(gone) => successor(call, &gone, &reachable, need).inspect_err(|_| {
            slot.lock().take_if(|_| call.request.definition.kind.reads_tab());
        })?,
        None => None,
    };
    if tab.is_none() && need != TabRequirement::New {
        tab = abandoned_tab(call, &call.state.tabs.of(&profile), task.as_ref(), need);
    }
    if tab.is_none()
        && need == TabRequirement::Existing
        && call.request.definition.kind.reads_tab()
        && let Some(in_front) = attached::in_front(&call.state.tabs, &profile).await
    {
        tab = Some(call.services.leases.enter(in_front).await?);
    }
    let tab = match tab {
        Some(tab) => tab,
        None if need == TabRequirement::Existing => {
            let share = ", or ask the user to share the tab that they are looking at, in the extension's menu";
            let share = if profile.paired_name().is_some() { share } else { "" };
            return Err(ToolError::refused(
                Code::NoTab,
                format!("no page is open. Open one with browser_navigate{share}."),
            ));
        }
        None => open_tab(call, &profile, reachable.iter().filter(|tab| tab.page.is_connected()).count()).await?,
    };

    let context = TabContext { tab, task };
    if context.task.as_ref().is_none_or(|task| call.session.tasks.lock().open.contains(&task.id)) {
        call.services.leases.select(call, &context)?;
    }
    call.state.tabs.save_list();
    Ok(context)
}

/// The profile that a call works in, and its task if that is known without a tab.
pub async fn profile_and_task(call: &Call<'_>) -> Result<(Arc<Profile>, Option<Arc<Task>>), ToolError> {
    let task = match &call.request.scope.task {
        Some(id) => {
            let task = call.state.tasks.find(call, id).await?;
            if !only_reads_in_others_task(call, &task)? {
                task.join(call.session);
            }
            Some(task)
        }
        None => call.state.tasks.implied(call.session),
    };
    let profile =
        call.state.profiles.get(task.as_ref().map(|task| task.profile.as_str()), call.settings, call.session)?;
    prepare_browser(call, &profile).await?;
    Ok((profile, task))
}

/// The tab that a call which names none would use.
pub fn current(caller: &Caller, task: Option<&Arc<Task>>, open: &[Arc<Tab>]) -> Option<Arc<Tab>> {
    let chosen = task.map_or(&caller.session.current, |task| &task.tab).lock().clone().filter(|tab| tab.is_open());
    let own = open.iter().filter(|tab| tab.holder() == Some(caller.holder(task)));
    chosen.or_else(|| own.max_by_key(|tab| tab.used_at()).cloned())
}

/// Whether the call only reads in a task that is not the client's, which must leave the client where it is.
fn only_reads_in_others_task(call: &Call, task: &Task) -> Result<bool, ToolError> {
    let only_reads = call.request.definition.kind.reads_tab() || call.request.behavior.only_lists;
    if !only_reads || call.session.tasks.lock().open.contains(&task.id) {
        return Ok(false);
    }
    // A new client that has no tab yet picks up a task that was left in its own profile.
    let is_in_own_profile = call.state.profiles.get(None, call.settings, call.session)?.name == task.profile;
    let is_left = task.program.is_none() && !task.is_attended();
    Ok(!(is_in_own_profile && is_left && call.session.current.lock().is_none()))
}

/// Connects to the user's own browser, whose tabs are there already.
///
/// A browser outlives its client, so one that runs with other options is closed if nobody is using it. If somebody is,
/// the client is told that its own options are not in force.
async fn prepare_browser(call: &Call<'_>, profile: &Arc<Profile>) -> Result<(), ToolError> {
    if profile.endpoint(call.settings).is_some() {
        call.cancellable(profile.browser(call.settings, &call.state.numbers)).await??;
    }
    let Some(browser) = profile.running().filter(|browser| !browser.options.suits(call.settings)) else {
        return Ok(());
    };
    let other_client = Holder { client: u64::MAX, task: None };
    // A tab that no client ever held is a person's.
    let is_abandoned = |tab: &Arc<Tab>| {
        let was_held = tab.holder().is_some();
        was_held && tab.decide_lease(other_client) == LeaseDecision::Granted
    };
    if !browser.is_attached() && call.state.tabs.of(profile).iter().all(is_abandoned) {
        profile.replace_browser(&browser).await;
    } else if surefoot_browser::LaunchOptions::are_named_in(call.settings)
        && profile.clients_told_of_options.lock().insert(call.session.id)
    {
        call.session.tell(
            "Your browser options were not applied, since this profile's browser is already running with others. \
             Use --isolated or another --profile, or run `surefoot host stop`."
                .into(),
        );
    }
    Ok(())
}

fn named_tab(request: &ToolCall, reachable: &[Arc<Tab>]) -> Result<Option<Arc<Tab>>, ToolError> {
    if let Some(name) = &request.scope.tab {
        return by_name(name, reachable).map(Some);
    }
    let Some(Ok(Target::Ref(found))) = request.targets().into_iter().next().map(Target::parse) else {
        return Ok(None);
    };
    Ok(reachable.iter().find(|tab| tab.page.frames.has_had_document(found.document)).cloned())
}

/// The project's most recently used tab that nobody else needs.
fn abandoned_tab(call: &Call, open: &[Arc<Tab>], task: Option<&Arc<Task>>, need: TabRequirement) -> Option<Arc<Tab>> {
    let claimant = call.holder(task);
    let project = call.settings.project_key();
    let can_be_reused = |tab: &Tab| {
        let is_idle = !tab.page.is_busy() && tab.page.status().dialog.is_none();
        // A client's own other tabs are open for a reason.
        let is_own = tab.holder().is_some_and(|holder| holder.client == claimant.client);
        is_idle && !is_own && tab.page.isolated_context().is_none()
    };
    let is_free = |tab: &&Arc<Tab>| {
        tab.project() == project
            && (need == TabRequirement::Existing || can_be_reused(tab))
            && tab.decide_lease(claimant) == LeaseDecision::Granted
    };
    open.iter().filter(is_free).max_by_key(|tab| tab.used_at()).cloned()
}

/// A tab that is open, but out of reach from the task's profile, is not said to be closed.
fn elsewhere(call: &Call, task: Option<&Arc<Task>>, error: ToolError) -> ToolError {
    let usual = call.state.profiles.get(None, call.settings, call.session).ok();
    let tab = usual
        .zip(call.request.scope.tab.as_ref())
        .and_then(|(usual, name)| by_name(name, &call.state.tabs.of(&usual)).ok());
    let (Some(tab), Some(task)) = (tab, task) else { return error };
    let message = format!(
        "{} is in another profile than task r{}, which this client is working in. Finish or stop the task first.",
        tab.name(),
        task.id
    );
    ToolError::refused(Code::NoTab, message)
}

/// Says that the current tab has gone. Only a navigation goes on regardless; other calls were meant for that page.
fn successor(
    call: &Call,
    gone: &Tab,
    reachable: &[Arc<Tab>],
    need: TabRequirement,
) -> Result<Option<Arc<Tab>>, ToolError> {
    let name = gone.name();
    let opener =
        gone.page.opener().and_then(|opener| reachable.iter().find(|tab| Arc::ptr_eq(&tab.page, &opener)).cloned());
    let is_read = call.request.definition.kind.reads_tab();
    let loss = match gone.page.status().ended {
        Some(Error::Disconnected(cause)) if need != TabRequirement::Any => {
            return Err(gone.explain(&Error::Disconnected(cause)));
        }
        Some(Error::Disconnected(_)) => format!("the extension has left {name}"),
        Some(Error::BrowserGone) => {
            format!("the browser died, and {name} with it: its refs and anything typed and not sent are lost")
        }
        _ => format!("{name} has closed"),
    };
    match opener {
        Some(opener) if is_read || need == TabRequirement::Any => {
            call.session.tell(format!("{loss}; {} is the current tab again.", opener.name()));
            Ok(Some(opener))
        }
        None if need == TabRequirement::Any => {
            call.session.tell(format!("Since the last call, {loss}."));
            Ok(None)
        }
        _ => Err(ToolError::refused(
            Code::NoTab,
            format!("{loss}. Open a page with browser_navigate, or choose one with browser_tabs."),
        )),
    }
}

async fn open_tab(call: &Call<'_>, profile: &Arc<Profile>, open: usize) -> Result<Arc<Tab>, ToolError> {
    if open >= MAX_TABS {
        return Err(ToolError::refused(
            Code::NotAllowed,
            format!("{MAX_TABS} tabs are open. Close some with browser_tabs."),
        ));
    }
    let mut is_last_try = false;
    loop {
        let browser = profile.browser(call.settings, &call.state.numbers).await?;
        let opened = match &call.request.behavior.isolated_context {
            Some(name) if !browser.isolated_contexts.has_room_for(name) => {
                let message = "20 isolated contexts are open, which is the limit. Use one of their names, or close them with browser_close.";
                return Err(ToolError::refused(Code::NotAllowed, message));
            }
            Some(name) => browser.new_isolated_page(name).await,
            None => browser.new_page().await,
        };
        match opened {
            Ok(page) => {
                logins::load_once(profile, &browser);
                return by_name(&format!("t{}", page.number), &call.state.tabs.of(profile));
            }
            // It had died, and the news had not reached us yet.
            Err(Error::BrowserGone) if !is_last_try => is_last_try = true,
            Err(error) => return Err(explain::browser_error(&error, &Encoder::default())),
        }
    }
}
