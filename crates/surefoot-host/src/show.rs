//! Tells a client about a page: all of it on arrival, and afterwards only what changed since that client looked.

use std::collections::HashMap;

use surefoot_browser::{Download, DownloadState, PageTool, Snapshot, TabEvent};
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::settings::SnapshotMode;
use surefoot_core::target::Ref;
use surefoot_core::view::{self, Extent, Fit, Node, Order};

use crate::call::Call;
use crate::draft::{Draft, Section};
use crate::files;
use crate::ops::page_tool;
use crate::tabs::{Place, Tab};

/// A change of address with more changed lines than this is shown as a new page.
const NEW_PAGE_LINES: usize = 25;
const MAX_FOLDS: usize = 2000;
const NOTHING_SHOWN: &str = "The page shows nothing. If it may still be starting, use browser_wait_for.";
const FOLD_ADVICE: &str = "browser_snapshot opens a `more` line by its ref; browser_find searches all of the page.";

const CUT_ADVICE: &str = "A long text ends in … where it was cut; browser_read gives all of it.";
/// On arrival, a page that is several replies long gets this share of one: the agent will search it anyway.
const LONG_PAGE_PERCENT: usize = 60;
/// Page tools come first, so on arrival at a page that offers them, its outline is enough.
const PAGE_WITH_TOOLS_BYTES: usize = 2000;

/// What one client knows of one tab.
#[derive(Default)]
pub struct View {
    pub sight: Option<Snapshot>,
    pub folds: HashMap<Ref, Extent>,
    pub tools: Vec<PageTool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Changes,
    /// Changes, with what came into reach on a long page.
    Scrolled,
    /// The page, with what the last one had too folded.
    Arrival,
    /// The page, assuming nothing.
    Whole {
        max_depth: usize,
    },
}

pub fn with_view<T>(call: &Call, tab: &Tab, use_view: impl FnOnce(&mut View) -> T) -> T {
    let mut views = call.session.views.lock();
    if !views.contains_key(&tab.page.number) {
        let open = call.host.tabs.open_numbers();
        views.retain(|number, _| open.contains(number));
    }
    use_view(views.entry(tab.page.number).or_default())
}

/// Returns whether there was anything to tell.
pub fn page(call: &Call, tab: &Tab, sight: Snapshot, style: Style, budget: usize, draft: &mut Draft) -> bool {
    tab.hide(&sight.passwords);
    let encoder = tab.encoder();
    let before = with_view(call, tab, |view| view.sight.take());
    let same_page = before
        .as_ref()
        .filter(|before| before.document == sight.document && matches!(style, Style::Changes | Style::Scrolled));
    let changes = same_page.and_then(|before| {
        let changes = view::diff(&before.nodes, &sight.nodes, &|node| sight.is_gone(node), style == Style::Scrolled);
        let has_moved = before.url.split('#').next() != sight.url.split('#').next();
        let is_new_page = has_moved && changes.iter().flat_map(Node::walk).nth(NEW_PAGE_LINES).is_some();
        (!is_new_page).then_some(changes)
    });

    let told = same_page.filter(|_| changes.is_some());
    if told.is_none_or(|before| before.url != sight.url) {
        heading(tab, &sight, &encoder, draft);
        crate::secrets::announce(call, tab, &sight, draft);
    }
    page_tool::announce(call, tab, matches!(style, Style::Whole { .. }), draft);
    let is_quiet = call.settings.snapshot_mode == SnapshotMode::None && !matches!(style, Style::Whole { .. });
    let has_untold = is_quiet && changes.as_ref().is_none_or(|changes| !changes.is_empty());
    match changes {
        _ if is_quiet => {}
        Some(changes) if changes.is_empty() => {}
        Some(changes) => {
            lines(call, tab, &changes, Fit::new(draft.room(budget), Order::Importance), Section::Changes, draft)
        }
        None => {
            let mut nodes = sight.nodes.clone();
            let mut fit = Fit::new(draft.room(budget), Order::Importance);
            match (style, &before) {
                (Style::Whole { max_depth }, _) => fit.max_depth = max_depth,
                (_, Some(before)) => view::fold_familiar(&mut nodes, &before.nodes),
                (_, None) => {}
            }
            let is_long = sight.is_partial() || nodes.iter().map(Node::weight).sum::<usize>() > budget * 2;
            if is_long && !matches!(style, Style::Whole { .. }) {
                fit.max_bytes = draft.room(budget * LONG_PAGE_PERCENT / 100);
            }
            if !matches!(style, Style::Whole { .. }) && !call.settings.no_webmcp && !tab.page.tools.list().is_empty() {
                fit.max_bytes = fit.max_bytes.min(PAGE_WITH_TOOLS_BYTES);
            }
            lines(call, tab, &nodes, fit, Section::Snapshot, draft);
        }
    }
    with_view(call, tab, |view| view.sight = Some(sight));
    has_untold
        || [Section::Page, Section::Changes, Section::Snapshot, Section::PageTools]
            .into_iter()
            .any(|section| draft.has(section))
}

pub fn heading(tab: &Tab, sight: &Snapshot, encoder: &Encoder, draft: &mut Draft) {
    let status = tab.page.status();
    draft.add(Section::Page, format!("- Page URL: {}", address(&status.url, encoder)));
    if !sight.title.is_empty() {
        draft.add(Section::Page, format!("- Page Title: {}", encoder.inline(&sight.title)));
    }
    if let Some(code) = status.http_status.filter(|code| *code >= 400) {
        draft.add(Section::Page, format!("- HTTP status: {code}"));
    }
    if let Some(scroll) = &sight.scroll {
        draft.add(Section::Page, format!("- Page is {}", scroll.replace('=', " ")));
    }
}

pub fn address(url: &str, encoder: &Encoder) -> String {
    encoder.inline(&clip(&encoder.redact(url), 500))
}

/// Prints lines within a budget, and remembers the folds so that their refs can open them.
pub fn lines(call: &Call, tab: &Tab, nodes: &[Node], mut fit: Fit, section: Section, draft: &mut Draft) {
    fit.max_bytes = fit.max_bytes.saturating_sub(FOLD_ADVICE.len() + CUT_ADVICE.len());
    let rendered = fit.render(nodes, &tab.encoder());
    match section {
        Section::Snapshot if rendered.text.is_empty() => draft.add(section, NOTHING_SHOWN),
        Section::Snapshot => draft.add(section, format!("```yaml\n{}\n```", rendered.text)),
        _ => draft.add(section, rendered.text),
    }
    if !rendered.folds.is_empty() && section != Section::Result {
        draft.add(section, FOLD_ADVICE);
    }
    if rendered.has_cut_text && section != Section::Result {
        draft.add(section, CUT_ADVICE);
    }
    with_view(call, tab, |view| {
        if view.folds.len() > MAX_FOLDS {
            view.folds.clear();
        }
        view.folds.extend(rendered.folds);
    });
}

/// Fills in where a receipt was made.
pub fn locate(place: &Place, draft: &mut Draft) {
    let receipt = &mut draft.receipt;
    receipt.tab = Some(place.tab.name());
    receipt.url = Some(clip(&place.tab.encoder().redact(&place.tab.page.status().url), 2000).into_owned());
    receipt.profile = Some(place.tab.profile.name.clone());
    receipt.task = place.task.as_ref().map(|task| format!("r{}", task.id));
}

/// Its path once it is whole, null while it runs, and false if we have no file.
pub fn download_evidence(state: &DownloadState, settings: &surefoot_core::settings::Settings) -> serde_json::Value {
    match state {
        DownloadState::Running => serde_json::Value::Null,
        DownloadState::Saved { path, .. } => files::shown(path, settings).into(),
        DownloadState::CutShort | DownloadState::NotSaved(_) | DownloadState::LeftToBrowser => false.into(),
    }
}

/// Dialogs, choosers, popups and downloads. Returns whether there were any.
pub fn surroundings(call: &Call, tab: &Tab, draft: &mut Draft) -> bool {
    let (status, encoder) = (tab.page.status(), tab.encoder());
    if let Some(dialog) = &status.dialog {
        let (kind, message) =
            (encoder.quote(&dialog.kind), encoder.quote(&clip(&encoder.redact(&dialog.message), 1000)));
        draft.add(
            Section::Modal,
            format!("- [{kind} dialog with message {message}]: can be handled by browser_handle_dialog"),
        );
    }
    if status.has_chooser {
        draft.add(Section::Modal, "- [File chooser]: can be handled by browser_file_upload");
    }
    // News of a tab is for whoever works in it.
    let is_ours = tab.state.lock().holder.is_none_or(|holder| holder.client == call.session.id);
    if is_ours {
        crate::policy::report(tab, draft);
    }
    for event in if is_ours { tab.page.take_events() } else { Vec::new() } {
        let line = match event {
            TabEvent::PopupOpened(number) => {
                match call.host.tabs.of(&tab.profile).iter().find(|popup| popup.page.number == number) {
                    Some(popup) => format!(
                        "New tab t{number}: {}. Pass tab \"t{number}\" to work in it.",
                        address(&popup.page.status().url, &encoder)
                    ),
                    None => format!("New tab t{number} opened."),
                }
            }
            TabEvent::PopupClosed(number) => format!("Tab t{number} has closed."),
            TabEvent::Download(Download { name, state }) => {
                let name = encoder.quote(&name);
                draft.witness("download", download_evidence(&state, call.settings));
                match state {
                    DownloadState::Running => format!("Downloading file {name}; a later reply says when it is whole."),
                    DownloadState::Saved { path, bytes } => {
                        format!(
                            "Downloaded file {name} ({bytes} bytes) to {}",
                            encoder.quote(&files::shown(&path, call.settings))
                        )
                    }
                    DownloadState::CutShort => format!("The download of {name} was cut short, and nothing was kept."),
                    DownloadState::LeftToBrowser => {
                        format!("The user's browser is downloading {name} to its own folder.")
                    }
                    DownloadState::NotSaved(why) => {
                        format!("The download of {name} could not be saved: {why}. See --output-dir.")
                    }
                }
            }
        };
        draft.add(Section::Events, format!("- {line}"));
    }
    if is_ours {
        crate::ops::bundled::tell_console_news(call, tab, draft);
    }
    draft.has(Section::Modal) || draft.has(Section::Events)
}
