//! browser_tabs.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use surefoot_browser::Error;
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::lease::LeaseDecision;
use surefoot_core::tool::{Behavior, Definition, TabRequirement, Tool, ToolKind};

use super::Handler;
use super::common::navigation;
use crate::action::broker;
use crate::action::call::Call;
use crate::action::context::ActionContext;
use crate::action::handlers::ActionHandler;
use crate::action::show::{self, Style};
use crate::action::tab_choice;
use crate::result::explain::invalid;
use crate::result::{Line, ToolResult};
use crate::services::files;
use crate::state::tab::TabContext;

const MAX_LISTED: usize = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TabsAction {
    List,
    New,
    Close,
    Select,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct ManageTabs {
    /// What to do. close and select take tab or index; close defaults to the current tab.
    pub action: TabsAction,
    /// A tab's position in the list, from 0.
    pub index: Option<usize>,
    /// The address for a new tab.
    pub url: Option<String>,
    /// With new: a name. Tabs of one name share cookies and storage that no other tab has, and that are never saved.
    #[serde(rename = "isolatedContext")]
    pub isolated_context: Option<String>,
}

impl Tool for ManageTabs {
    const DEFINITION: Definition = Definition {
        command: Some("tabs"),
        positionals: &["action"],
        examples: &["tabs list", "tabs new --url example.com", "tabs select --tab t2"],
        rare_arguments: &["isolatedContext"],
        address: Some("url"),
        tidy_step: |arguments| _ = arguments.shift_remove("index"),
        ..Definition::new::<Self>("browser_tabs", ToolKind::Act, "List, open, close or select tabs.")
    };

    fn behavior(&self) -> Behavior {
        Behavior {
            tab: if self.action == TabsAction::New { TabRequirement::New } else { TabRequirement::Existing },
            tab_index: self.index,
            isolated_context: self.isolated_context.clone(),
            leaves_page: self.action != TabsAction::Select,
            shows_other_page: true,
            opens_page: self.action == TabsAction::New,
            only_lists: self.action == TabsAction::List,
            ..Behavior::default()
        }
    }
}

impl Handler for ManageTabs {
    async fn run(&self, call: &Call<'_>) -> Result<ToolResult, ToolError> {
        if let Some(name) = &self.isolated_context {
            let is_plain = name.chars().all(|c| c.is_alphanumeric() || " -_.@".contains(c));
            if self.action != TabsAction::New || !is_plain || !(1..=64).contains(&name.len()) {
                return Err(invalid(
                    "isolatedContext goes only with new, and must be a name of 1 to 64 letters, digits or dashes.",
                ));
            }
        }
        let mut result = match self.action {
            TabsAction::List => ToolResult::read(call.tool(), "list tabs"),
            TabsAction::New => {
                self.url.as_deref().map(|url| files::address(url, call.settings)).transpose()?;
                broker::perform(call, self).await?
            }
            TabsAction::Select if self.index.is_none() && call.request.scope.tab.is_none() => {
                return Err(invalid("select needs tab, such as t2, or index, counted from 0."));
            }
            TabsAction::Select | TabsAction::Close => {
                let context = chosen(call, self).await?;
                let mut result = broker::perform_in(call, &context, self, None).await?;
                call.services.sites.observe(&context.tab, call.session.id, &mut result).await;
                result
            }
        };
        let (lines, listed) = list(call).await?;
        if self.action == TabsAction::List {
            result.output = lines;
        } else {
            result.open_tabs = lines;
        }
        result.add_evidence("tabs", listed);
        Ok(result)
    }
}

impl ActionHandler for ManageTabs {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let call = cx.call;
        let tab = cx.tab;
        cx.set_verified(true);
        match (self.action, &self.url) {
            (TabsAction::New, Some(url)) => return navigation::open(cx, url).await,
            (TabsAction::New | TabsAction::List, _) => cx.describe(format!("open {}", tab.name())),
            (TabsAction::Select, _) => {
                call.services.leases.select(call, cx.context)?;
                cx.describe(format!("select {}", tab.name()));
                tab.page.screen.keep_drawing();
                if let Ok(snapshot) = tab.page.snapshots.take().await {
                    show::page(call, tab, snapshot, Style::Arrival, call.budget * 4 / 5, &mut cx.result);
                }
            }
            (TabsAction::Close, _) => {
                cx.describe(format!("close {}", tab.name()));
                let input_lock = cx.input_lock;
                let is_closed = cx.send(input_lock.close()).await?.is_some()
                    || matches!(tab.page.status().ended, Some(Error::Closed));
                cx.set_verified(is_closed);
                if is_closed {
                    // The next call inherits this client's most recent other tab.
                    let slots = [Some(&call.session.current), cx.context.task.as_ref().map(|task| &task.tab)];
                    for slot in slots.into_iter().flatten() {
                        _ = slot.lock().take_if(|current| current.page.number == tab.page.number);
                    }
                    call.state.tabs.save_list();
                }
            }
        }
        Ok(())
    }
}

async fn chosen(call: &Call<'_>, asked: &ManageTabs) -> Result<TabContext, ToolError> {
    let Some(index) = asked.index.filter(|_| call.request.scope.tab.is_none()) else {
        return tab_choice::choose(call, TabRequirement::Existing).await;
    };
    let (profile, task) = tab_choice::profile_and_task(call).await?;
    let open = call.state.tabs.of(&profile);
    let missing = || {
        ToolError::refused(
            Code::NoTab,
            format!(
                "there is no tab at index {index}. The first is 0, and the list has {}. browser_tabs shows it.",
                open.len()
            ),
        )
    };
    let tab = Arc::clone(open.get(index).ok_or_else(missing)?);
    Ok(TabContext { tab: call.services.leases.enter(tab).await?, task })
}

/// The open tabs, as lines and as evidence.
async fn list(call: &Call<'_>) -> Result<(Vec<Line>, Vec<Value>), ToolError> {
    let (profile, task) = tab_choice::profile_and_task(call).await?;
    let open = call.state.tabs.of(&profile);
    let claimant = call.holder(task.as_ref());
    let current = tab_choice::current(call, task.as_ref(), &open).map(|tab| tab.page.number);
    let in_front = match profile.running().filter(|browser| !browser.options.headless) {
        Some(browser) => browser.page_in_front().await,
        None => None,
    };
    let mut lines = Vec::new();
    if open.is_empty() {
        let opener = if call.session.is_command_line() { "`surefoot open URL`" } else { "browser_navigate" };
        lines.push(Line::Text(format!("No open tabs. Open one with {opener}.")));
    }
    let mut listed = Vec::new();
    for (index, tab) in open.iter().enumerate().take(MAX_LISTED) {
        let status = tab.page.status();
        let encoder = tab.encoder();
        let number = Some(tab.page.number);
        let mut marks: Vec<String> = Vec::new();
        marks.extend((number == current).then(|| "(current)".into()));
        marks.extend((number == in_front).then(|| "(in front)".into()));
        marks.extend(match tab.decide_lease(claimant) {
            LeaseDecision::Granted => None,
            LeaseDecision::HeldByClient => Some("(another client's)".into()),
            LeaseDecision::TakenOver => Some("(taken over by a person)".into()),
            LeaseDecision::HeldByTask(id) => Some(format!("(task r{id})")),
        });
        marks.extend(tab.page.isolated_context().map(|name| format!("[isolatedContext: {name}]")));
        marks.extend(status.has_crashed.then(|| "[crashed]".into()));
        marks.extend(status.dialog.map(|_| "[dialog open]".into()));
        let title = clip(&encoder.redact(&status.title), 60).into_owned();
        let url = clip(&encoder.redact(&status.url), 100).into_owned();
        marks.extend([encoder.quote(&title), encoder.inline(&url)]);
        lines.push(Line::Note(format!("{index}: {} {}", tab.name(), marks.join(" "))));
        listed.push(json!({ "tab": tab.name(), "title": title, "url": url, "current": number == current }));
    }
    if open.len() > MAX_LISTED {
        lines.push(Line::Note(format!("and {} more", open.len() - MAX_LISTED)));
    }
    Ok((lines, listed))
}
