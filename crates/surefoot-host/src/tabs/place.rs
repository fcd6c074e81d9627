//! Which tab a call means: the one it names, the current one, an abandoned one or a new one.

use std::sync::Arc;

use surefoot_browser::Error;
use surefoot_core::encode::Encoder;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::lease::Claim;
use surefoot_core::operation::navigate::TabsAction;
use surefoot_core::operation::{Kind, Operation};
use surefoot_core::target::Target;

use super::{Tab, holder};
use crate::call::Call;
use crate::explain;
use crate::ledger::number_in;
use crate::profile::{Profile, attaching, starting};
use crate::tasks::{self, Task};

const MAX_TABS: usize = 200;

/// Where a call works.
#[derive(Clone)]
pub struct Place {
    pub tab: Arc<Tab>,
    pub task: Option<Arc<Task>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// A tab that is open already.
    Existing,
    /// One is opened if there is none.
    Any,
    New,
}

/// The profile that a call works in, and its task if that is known without a tab.
pub async fn setting(call: &Call<'_>) -> Result<(Arc<Profile>, Option<Arc<Task>>), Fault> {
    let task = match &call.request.scope.task {
        Some(id) => {
            let task = tasks::find(call, id).await?;
            if !is_onlooker(call, &task)? {
                tasks::join(call, &task);
            }
            Some(task)
        }
        None => tasks::implied(call),
    };
    let profile = call.host.profile(task.as_ref().map(|task| task.profile.as_str()), call.settings, call.session)?;
    starting::prepare(call, &profile).await?;
    Ok((profile, task))
}

/// Whether the call only reads in a task that is not the client's, which must leave the client where it is.
fn is_onlooker(call: &Call, task: &Task) -> Result<bool, Fault> {
    let is_list = matches!(&call.request.operation, Operation::Tabs(tabs) if tabs.action == TabsAction::List);
    if (call.request.definition.kind != Kind::Read && !is_list) || call.session.tasks.lock().contains(&task.id) {
        return Ok(false);
    }
    // A new client that has no tab yet picks up a task that was left in its own profile.
    let is_in_own_profile = call.host.profile(None, call.settings, call.session)?.name == task.profile;
    let is_left = task.run.run().is_none() && !tasks::is_attended(call, task.id);
    Ok(!(is_in_own_profile && is_left && call.session.current.lock().is_none()))
}

/// The tab named by `tab`, else by a ref among the arguments, else the task's or the client's current one.
pub async fn place(call: &Call<'_>, need: Need) -> Result<Place, Fault> {
    let (profile, task) = setting(call).await?;
    let mut reachable = call.host.tabs.of(&profile);
    for other in tasks::of_session(call).iter().filter(|other| other.profile != profile.name) {
        reachable.extend(call.host.tabs.of(&call.host.profile(Some(&other.profile), call.settings, call.session)?));
    }
    let named = if need == Need::New {
        None
    } else {
        named_tab(call, &reachable).map_err(|fault| elsewhere(call, task.as_ref(), fault))?
    };
    if let Some(tab) = named {
        let tab = attaching::entered(call.host, tab).await?;
        // A tab that one of this client's tasks holds implies that task.
        let holding = tab.state.lock().holder.and_then(|holder| holder.task);
        let own = tasks::of_session(call)
            .into_iter()
            .find(|own| Some(own.id) == holding && call.request.scope.task.is_none());
        return Ok(Place { tab, task: own.or(task) });
    }

    let slot = task.as_ref().map_or(&call.session.current, |task| &task.tab);
    let current = slot.lock().clone().filter(|tab| need != Need::New && Arc::ptr_eq(&tab.profile, &profile));
    let mut place = match current {
        Some(tab) if tab.is_open() => return Ok(Place { tab, task }),
        Some(gone) => successor(call, &gone, &reachable, need)
            .inspect_err(|_| *slot.lock() = None)?
            .map(|tab| Place { tab, task: task.clone() }),
        None => None,
    };
    if place.is_none() && need != Need::New {
        let (claimant, project) = (holder(call, task.as_ref()), call.settings.project_key());
        let is_free = |tab: &&Arc<Tab>| {
            let is_spare = need == Need::Existing || (!tab.page.is_busy() && tab.page.status().dialog.is_none());
            let is_ours = Arc::ptr_eq(&tab.profile, &profile) && tab.state.lock().project == project;
            // A client's own other tabs are open for a reason.
            let is_abandoned =
                need == Need::Existing || tab.state.lock().holder.is_none_or(|holder| holder.client != claimant.client);
            let has_logins = need == Need::Existing || tab.page.isolated_context().is_none();
            is_spare && has_logins && is_ours && is_abandoned && tab.standing_for(claimant) == Claim::Granted
        };
        let inherited = reachable.iter().filter(is_free).max_by_key(|tab| tab.state.lock().used_at);
        place = inherited.map(|tab| Place { tab: Arc::clone(tab), task: task.clone() });
    }
    if place.is_none() && need == Need::Existing && call.request.definition.kind == Kind::Read {
        place = attaching::in_front(call.host, &profile).await?.map(|tab| Place { tab, task: task.clone() });
    }
    let place = match place {
        Some(place) => place,
        None if need == Need::Existing => {
            return Err(Fault::refused(Code::NoTab, "no page is open. Open one with browser_navigate."));
        }
        None => Place {
            tab: open_tab(call, &profile, reachable.iter().filter(|tab| tab.page.is_connected()).count()).await?,
            task,
        },
    };
    if place.task.as_ref().is_none_or(|task| call.session.tasks.lock().contains(&task.id)) {
        select(call, &place)?;
    }
    call.host.tabs.write_record();
    Ok(place)
}

/// The tab that a call which names none would use.
pub fn current(call: &Call, task: Option<&Arc<Task>>, open: &[Arc<Tab>]) -> Option<Arc<Tab>> {
    let chosen = task.map_or(&call.session.current, |task| &task.tab).lock().clone().filter(|tab| tab.is_open());
    let own = open.iter().filter(|tab| tab.state.lock().holder == Some(holder(call, task)));
    chosen.or_else(|| own.max_by_key(|tab| tab.state.lock().used_at).cloned())
}

/// Takes the lease and makes it the current tab.
pub fn select(call: &Call, place: &Place) -> Result<(), Fault> {
    place.tab.claim(call, place.task.as_ref())?;
    *call.session.current.lock() = Some(Arc::clone(&place.tab));
    if let Some(task) = &place.task {
        *task.tab.lock() = Some(Arc::clone(&place.tab));
    }
    Ok(())
}

pub fn by_name(name: &str, tabs: &[Arc<Tab>]) -> Result<Arc<Tab>, Fault> {
    tabs.iter().find(|tab| Some(tab.page.number) == number_in(name, 't')).cloned().ok_or_else(|| {
        let name = Encoder::default().quote(&surefoot_core::encode::clip(name, 40));
        Fault::refused(Code::NoTab, format!("no tab {name} is open. browser_tabs lists those that are."))
    })
}

/// A tab that is open, but out of reach from the task's profile, is not said to be closed.
fn elsewhere(call: &Call, task: Option<&Arc<Task>>, fault: Fault) -> Fault {
    let usual = call.host.profile(None, call.settings, call.session).ok();
    let tab = usual
        .zip(call.request.scope.tab.as_ref())
        .and_then(|(usual, name)| by_name(name, &call.host.tabs.of(&usual)).ok());
    let (Some(tab), Some(task)) = (tab, task) else { return fault };
    let message = format!(
        "{} is in another profile than task r{}, which this client is working in. Finish or stop the task first.",
        tab.name(),
        task.id
    );
    Fault::refused(Code::NoTab, message)
}

fn named_tab(call: &Call, reachable: &[Arc<Tab>]) -> Result<Option<Arc<Tab>>, Fault> {
    if let Some(name) = &call.request.scope.tab {
        return by_name(name, reachable).map(Some);
    }
    let arguments = &call.request.arguments;
    let target = arguments
        .get("target")
        .or(arguments.get("startTarget"))
        .or_else(|| arguments.get("fields")?.get(0)?.get("target"));
    let Some(Ok(Target::Ref(found))) = target.and_then(|target| target.as_str()).map(Target::parse) else {
        return Ok(None);
    };
    Ok(reachable.iter().find(|tab| tab.page.frames.has_had_document(found.document)).cloned())
}

/// Says that the current tab has gone. Only a navigation goes on regardless; other calls were meant for that page.
fn successor(call: &Call, gone: &Tab, reachable: &[Arc<Tab>], need: Need) -> Result<Option<Arc<Tab>>, Fault> {
    let name = gone.name();
    let opener =
        gone.page.opener().and_then(|opener| reachable.iter().find(|tab| Arc::ptr_eq(&tab.page, &opener)).cloned());
    let is_read = call.request.definition.kind == Kind::Read;
    let loss = match gone.page.status().ended {
        Some(Error::BrowserGone) => {
            format!("the browser died, and {name} with it: its refs and anything typed and not sent are lost")
        }
        _ => format!("{name} has closed"),
    };
    match opener {
        Some(opener) if is_read || need == Need::Any => {
            call.session.tell(format!("{loss}; {} is the current tab again.", opener.name()));
            Ok(Some(opener))
        }
        None if need == Need::Any => {
            call.session.tell(format!("Since the last call, {loss}."));
            Ok(None)
        }
        _ => Err(Fault::refused(
            Code::NoTab,
            format!("{loss}. Open a page with browser_navigate, or choose one with browser_tabs."),
        )),
    }
}

async fn open_tab(call: &Call<'_>, profile: &Arc<Profile>, open: usize) -> Result<Arc<Tab>, Fault> {
    if open >= MAX_TABS {
        return Err(Fault::refused(
            Code::NotAllowed,
            format!("{MAX_TABS} tabs are open. Close some with browser_tabs."),
        ));
    }
    let mut is_last_try = false;
    loop {
        let browser = profile.browser(call.settings, &call.host.numbers).await?;
        let context = call.request.arguments.get("isolatedContext").and_then(|name| name.as_str());
        let opened = match context {
            Some(name) if !browser.isolated_contexts.has_room_for(name) => {
                let message = "there are 20 isolated contexts. Use one of their names, or end them with browser_close.";
                return Err(Fault::refused(Code::NotAllowed, message));
            }
            Some(name) => browser.new_isolated_page(name).await,
            None => browser.new_page().await,
        };
        match opened {
            Ok(page) => {
                crate::login::learn_once(profile, &browser);
                return by_name(&format!("t{}", page.number), &call.host.tabs.of(profile));
            }
            // It had died, and the news had not reached us yet.
            Err(Error::BrowserGone) if !is_last_try => is_last_try = true,
            Err(error) => return Err(explain::fault(&error, &Encoder::default())),
        }
    }
}
