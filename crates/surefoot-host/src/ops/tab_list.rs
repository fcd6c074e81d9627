//! browser_tabs.

use std::sync::Arc;

use serde_json::json;
use surefoot_browser::Error;
use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::lease::Claim;
use surefoot_core::operation::navigate::{Tabs, TabsAction};

use super::{invalid, navigate};
use crate::broker::{self, Act};
use crate::call::Call;
use crate::draft::{Draft, Section};
use crate::files;
use crate::show::{self, Style};
use crate::tabs::{self, Need, Place};

const MAX_LISTED: usize = 50;

pub async fn run(call: &Call<'_>, asked: &Tabs) -> Result<Draft, Fault> {
    if let Some(name) = &asked.isolated_context {
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || " -_.@".contains(c));
        if asked.action != TabsAction::New || !is_plain || !(1..=64).contains(&name.len()) {
            return Err(invalid("isolatedContext goes with new, and is a name of 1 to 64 letters, digits or dashes."));
        }
    }
    let mut draft = match asked.action {
        TabsAction::List => Draft::read(call.tool(), "list tabs"),
        TabsAction::New => {
            asked.url.as_deref().map(|url| files::address(url, call.settings)).transpose()?;
            broker::run(call, Need::New).await?
        }
        TabsAction::Select if asked.index.is_none() && call.request.scope.tab.is_none() => {
            return Err(invalid("select needs tab or index."));
        }
        TabsAction::Select | TabsAction::Close => broker::run_in(call, &chosen(call, asked).await?, None).await?,
    };
    let section = if asked.action == TabsAction::List { Section::Result } else { Section::OpenTabs };
    list(call, section, &mut draft).await?;
    Ok(draft)
}

async fn chosen(call: &Call<'_>, asked: &Tabs) -> Result<Place, Fault> {
    let Some(index) = asked.index.filter(|_| call.request.scope.tab.is_none()) else {
        return tabs::place(call, Need::Existing).await;
    };
    let (profile, task) = tabs::setting(call).await?;
    let open = call.host.tabs.of(&profile);
    let missing = || {
        Fault::refused(
            Code::NoTab,
            format!("there is no tab at index {index}: {} are open, counted from 0.", open.len()),
        )
    };
    let tab = Arc::clone(open.get(index).ok_or_else(missing)?);
    Ok(Place { tab: crate::profile::attaching::entered(call.host, tab).await?, task })
}

pub async fn act(act: &mut Act<'_>, asked: &Tabs) -> Result<(), Fault> {
    let (call, tab) = (act.call, act.tab());
    act.set_verified(true);
    match (asked.action, &asked.url) {
        (TabsAction::New, Some(url)) => return navigate::open(act, url).await,
        (TabsAction::New | TabsAction::List, _) => act.describe(format!("open {}", tab.name())),
        (TabsAction::Select, _) => {
            tabs::select(call, act.place)?;
            act.describe(format!("select {}", tab.name()));
            act.hands.bring_to_front();
            if let Ok(sight) = tab.page.snapshots.take().await {
                show::page(call, tab, sight, Style::Arrival, call.budget * 4 / 5, &mut act.draft);
            }
        }
        (TabsAction::Close, _) => {
            act.describe(format!("close {}", tab.name()));
            let hands = act.hands;
            let is_closed =
                act.send(hands.close()).await?.is_some() || matches!(tab.page.status().ended, Some(Error::Closed));
            act.set_verified(is_closed);
            if is_closed {
                // The next call inherits this client's most recent other tab.
                let slots = [Some(&call.session.current), act.place.task.as_ref().map(|task| &task.tab)];
                slots
                    .into_iter()
                    .flatten()
                    .for_each(|slot| _ = slot.lock().take_if(|current| current.page.number == tab.page.number));
                call.host.tabs.write_record();
            }
        }
    }
    Ok(())
}

async fn list(call: &Call<'_>, section: Section, draft: &mut Draft) -> Result<(), Fault> {
    let (profile, task) = tabs::setting(call).await?;
    let (open, claimant) = (call.host.tabs.of(&profile), tabs::holder(call, task.as_ref()));
    let current = tabs::current(call, task.as_ref(), &open).map(|tab| tab.page.number);
    let in_front = match profile.running().filter(|browser| !browser.options.headless) {
        Some(browser) => browser.page_in_front().await,
        None => None,
    };
    if open.is_empty() {
        draft.add(section, "No open tabs. Open one with browser_navigate.");
    }
    let mut listed = Vec::new();
    for (index, tab) in open.iter().enumerate().take(MAX_LISTED) {
        let (status, encoder, number) = (tab.page.status(), tab.encoder(), Some(tab.page.number));
        let mut marks: Vec<String> = Vec::new();
        marks.extend((number == current).then(|| "(current)".into()));
        marks.extend((number == in_front).then(|| "(in front)".into()));
        marks.extend(match tab.standing_for(claimant) {
            Claim::Granted => None,
            Claim::HeldByClient => Some("(another client's)".into()),
            Claim::TakenOver => Some("(taken over by a person)".into()),
            Claim::HeldByTask(id) => Some(format!("(task r{id})")),
        });
        marks.extend(tab.page.isolated_context().map(|name| format!("[isolatedContext: {name}]")));
        marks.extend(status.has_crashed.then(|| "[crashed]".into()));
        marks.extend(status.dialog.map(|_| "[dialog open]".into()));
        let (title, url) = (
            clip(&encoder.redact(&status.title), 60).into_owned(),
            clip(&encoder.redact(&status.url), 100).into_owned(),
        );
        marks.extend([encoder.quote(&title), encoder.inline(&url)]);
        draft.add(section, format!("- {index}: {} {}", tab.name(), marks.join(" ")));
        listed.push(json!({ "tab": tab.name(), "title": title, "url": url, "current": number == current }));
    }
    if open.len() > MAX_LISTED {
        draft.add(section, format!("- and {} more", open.len() - MAX_LISTED));
    }
    draft.witness("tabs", listed);
    Ok(())
}
