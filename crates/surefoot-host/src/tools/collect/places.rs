//! Finds the list and its pager again on each page. A ref names them only on the first.

use surefoot_browser::{Candidate, Error, List, ListLook, ListView};
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::evidence::words;
use surefoot_core::interpolation::escaped;
use surefoot_core::permit::SubmitPermit;
use surefoot_core::target::{Ref, Target};

use crate::action::context::ActionContext;
use crate::action::submit::Submit;
use crate::services::targets;
use crate::state::tab::Tab;

const GONE: &str = "the last page has no next";

pub struct ListTarget {
    /// Where it was last found.
    pub list: List,
    lasting: Option<String>,
}

pub enum Pager {
    /// The list has only the rows that are drawn.
    None,
    Scroll,
    /// A run's list has only one page today.
    Absent,
    Control(NextControl),
}

pub struct NextControl {
    pub permit: SubmitPermit,
    first: Ref,
    lasting: Option<String>,
    /// Without the counts that change from page to page.
    name: String,
    /// Its place among the controls that match, of which there may be one for each list.
    index: usize,
}

impl ListTarget {
    pub async fn find(cx: &ActionContext<'_>, given: &str) -> Result<Self, ToolError> {
        let found = targets::resolve(cx.tab, given).await?;
        let list = cx.tab.page.lists.open(found).await.map_err(|error| cx.explain(&error))?;
        let mut lasting = None;
        for candidate in lasting_targets(cx.tab, given, found).await {
            if lasting.is_none() && targets::resolve(cx.tab, &candidate).await == Ok(found) {
                lasting = Some(candidate);
            }
        }
        Ok(Self { list, lasting })
    }

    /// `None` if the page has no such list now.
    pub async fn view(&mut self, tab: &Tab, look: &ListLook) -> Result<Option<ListView>, ToolError> {
        let lists = &tab.page.lists;
        let viewed = async {
            if let Some(view) = lists.view(&self.list, look).await? {
                return Ok(Some(view));
            }
            let Some(lasting) = &self.lasting else { return Ok(None) };
            let Ok(found) = targets::resolve(tab, lasting).await else { return Ok(None) };
            self.list = lists.open(found).await?;
            lists.view(&self.list, look).await
        };
        match viewed.await {
            Err(Error::Replaced | Error::Problem(_)) => Ok(None),
            viewed => viewed.map_err(|error| tab.explain(&error)),
        }
    }
}

impl Pager {
    pub async fn find(cx: &mut ActionContext<'_>, given: Option<&str>, list: &ListTarget) -> Result<Self, ToolError> {
        let given = match given.map(str::trim) {
            None | Some("") => return Ok(Self::None),
            Some("scroll") => return Ok(Self::Scroll),
            Some(given) => given,
        };
        let tab = cx.tab;
        let first = match targets::resolve(tab, given).await {
            // The same link often stands above the list and below it.
            Err(error) if error.code == Code::Ambiguous => first_of_same_links(tab, given).await.ok_or(error)?,
            // An agent sees the page, so a control that is not there is its mistake, unless it is going on.
            Err(error) if error.code == Code::NotFound => {
                let is_going_on = tab.collection.lock().as_ref().is_some_and(|last| !last.has_reached_end);
                let may_lack = cx.call.is_run() || is_going_on;
                let is_renamed = !matches!(tab.page.lists.likely_pager(&list.list).await, Ok(None));
                return if may_lack && !is_renamed { Ok(Self::Absent) } else { Err(error) };
            }
            found => found?,
        };
        let control = tab.page.elements.inspect(first).await.map_err(|error| cx.explain(&error))?;
        // A link may act by GET, which no request would show.
        if words::split(&control.line.name)
            .first()
            .is_some_and(|verb| words::has_write_verb(std::slice::from_ref(verb)))
        {
            let label = control.line.label(&tab.encoder());
            let message = format!(
                "{label} seems to change something, so it was not pressed. As next, give the control for the next page."
            );
            return Err(ToolError::refused(Code::PagerWrites, message));
        }
        let mut lasting = None;
        let mut index = 0;
        for candidate in lasting_targets(tab, given, first).await {
            if let Some(at) = matches_of(tab, &candidate).await.iter().position(|each| each.line.reference() == first) {
                (lasting, index) = (Some(candidate), at);
                break;
            }
        }
        let permit = cx.begin_submit(Submit::with(&control, &["collect"])).await?;
        Ok(Self::Control(NextControl { permit, first, lasting, name: without_counts(&control.line.name), index }))
    }

    pub fn scrolls(&self) -> bool {
        matches!(self, Self::Scroll)
    }
}

impl NextControl {
    /// The control, or why there is none to press.
    pub async fn now(&self, tab: &Tab) -> Result<Result<Ref, &'static str>, ToolError> {
        let explain = |error| tab.explain(&error);
        let mut found = Vec::new();
        if let Some(Target::Query(locator)) = self.lasting.as_deref().map(targets::parse).transpose()? {
            found = tab.page.locators.locate(&locator).await.map_err(explain)?.matches;
        }
        let has_name = |each: &Candidate| without_counts(&each.line.name) == self.name;
        let is_named = found.iter().any(has_name);
        let mut controls: Vec<Ref> =
            found.iter().filter(|each| !is_named || has_name(each)).map(|each| each.line.reference()).collect();
        // "Load 20 more" may have become "Load 7 more".
        if controls.is_empty() && tab.page.frames.has_had_document(self.first.document) {
            controls.push(self.first);
        }
        let Some(control) = controls.get(self.index).or(controls.last()).copied() else { return Ok(Err(GONE)) };
        match tab.page.lists.pager_state(control).await {
            Ok(None) | Err(Error::Replaced | Error::Problem(_)) => Ok(Err(GONE)),
            Ok(Some(state)) if state.is_in_row && !is_named => Ok(Err(GONE)),
            Ok(Some(state)) if found.is_empty() && without_counts(&state.name) != self.name => Ok(Err(GONE)),
            Ok(Some(state)) if state.is_off => Ok(Err("next is disabled")),
            Ok(Some(_)) => Ok(Ok(control)),
            Err(error) => Err(explain(error)),
        }
    }
}

/// Targets that may name the element on another page too, the best first.
async fn lasting_targets(tab: &Tab, given: &str, found: Ref) -> Vec<String> {
    if !targets::is_ref(given) {
        return vec![given.to_owned()];
    }
    let Ok(element) = tab.page.elements.describe(found).await else { return Vec::new() };
    let name = escaped(&clip(&element.name, 300), '"');
    let is_container = words::is_in("table grid treegrid list listbox feed", &element.role);
    let by_role = match element.role.as_str() {
        // A table's name is often its caption, which may count the pages.
        role if is_container => vec![format!("role={role}"), format!("{role} \"{name}\"")],
        _ if name.is_empty() => Vec::new(),
        "generic" => vec![format!("text=\"{name}\"")],
        role => vec![format!("{role} \"{name}\"")],
    };
    [by_role, element.selectors, Vec::from_iter(tab.page.locators.locator_of(found).await.ok())].concat()
}

async fn matches_of(tab: &Tab, target: &str) -> Vec<Candidate> {
    let Ok(Target::Query(locator)) = targets::parse(target) else { return Vec::new() };
    tab.page.locators.locate(&locator).await.map(|found| found.matches).unwrap_or_default()
}

/// The first match, if all are links to one address.
async fn first_of_same_links(tab: &Tab, target: &str) -> Option<Ref> {
    let links = matches_of(tab, target).await;
    let mut addresses = Vec::new();
    for link in &links {
        addresses.push(tab.page.elements.attribute(link.line.reference(), "href").await.ok()??);
    }
    addresses.dedup();
    let is_one_page = matches!(&addresses[..], [only] if only.len() > 1 && !only.contains("void("));
    links.first().filter(|_| is_one_page).map(|link| link.line.reference())
}

fn without_counts(name: &str) -> String {
    name.chars().filter(|c| !c.is_numeric() && !c.is_whitespace()).collect()
}
