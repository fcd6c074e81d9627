//! Tells a client about a page: all of it on arrival, and afterwards only what changed since that client looked.

use surefoot_browser::{Download, DownloadState, Snapshot, TabEvent};
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::receipt;
use surefoot_core::settings::{Settings, SnapshotMode};
use surefoot_core::snapshot::{self, LineOrder, Node, Renderer};

use super::call::Call;
use super::page_tools::offers;
use crate::result::{Event, Modal, PageFact, ToolResult, Tree, wording};
use crate::services::{files, origins};
use crate::state::tab::Tab;

/// A change of address with more changed lines than this is shown as a new page.
const NEW_PAGE_LINES: usize = 25;
const MAX_FOLDS: usize = 2000;
/// On arrival, a page that is several replies long gets this share of one: the agent will search it anyway.
const LONG_PAGE_PERCENT: usize = 60;
/// Page tools come first, so on arrival at a page that offers them, its outline is enough.
const PAGE_WITH_TOOLS_BYTES: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Changes,
    /// Changes, with what came into reach on a long page.
    Scrolled,
    /// The whole page, with the parts that the previous page also had folded away.
    Arrival,
    /// The page, assuming nothing.
    Whole {
        max_depth: usize,
    },
}

/// Returns whether there was anything to tell.
pub fn page(call: &Call, tab: &Tab, snapshot: Snapshot, style: Style, budget: usize, result: &mut ToolResult) -> bool {
    tab.add_passwords(&snapshot.passwords);
    let encoder = tab.encoder();
    let before = call.with_view(tab, |view| view.snapshot.take());
    let same_page = before
        .as_ref()
        .filter(|before| before.document == snapshot.document && matches!(style, Style::Changes | Style::Scrolled));
    let changes = same_page.and_then(|before| {
        let changes =
            snapshot::diff(&before.nodes, &snapshot.nodes, &|node| snapshot.is_gone(node), style == Style::Scrolled);
        let has_moved = before.url.split('#').next() != snapshot.url.split('#').next();
        let is_new_page = has_moved && changes.iter().flat_map(Node::walk).nth(NEW_PAGE_LINES).is_some();
        (!is_new_page).then_some(changes)
    });

    let told = same_page.filter(|_| changes.is_some());
    if told.is_none_or(|before| before.url != snapshot.url) {
        heading(tab, &snapshot, &encoder, result);
        result
            .page
            .extend(call.services.secrets.names_for_page(call.settings, tab, &snapshot.nodes).map(PageFact::Secrets));
    }
    offers::announce(call, tab, matches!(style, Style::Whole { .. }), result);
    let is_quiet = call.settings.snapshot_mode == SnapshotMode::None && !matches!(style, Style::Whole { .. });
    let has_untold = is_quiet && changes.as_ref().is_none_or(|changes| !changes.is_empty());
    match changes {
        _ if is_quiet => {}
        Some(changes) if changes.is_empty() => {}
        Some(changes) => {
            let changes = tree(call, tab, &changes, Renderer::new(result.room(budget), LineOrder::Importance));
            result.changes.push(changes);
        }
        None => {
            let mut nodes = snapshot.nodes.clone();
            let mut renderer = Renderer::new(result.room(budget), LineOrder::Importance);
            match (style, &before) {
                (Style::Whole { max_depth }, _) => renderer.max_depth = max_depth,
                (_, Some(before)) => snapshot::fold_repeated(&mut nodes, &before.nodes),
                (_, None) => {}
            }
            let is_long = snapshot.is_partial() || nodes.iter().map(Node::printed_bytes).sum::<usize>() > budget * 2;
            if is_long && !matches!(style, Style::Whole { .. }) {
                renderer.max_bytes = result.room(budget * LONG_PAGE_PERCENT / 100);
            }
            if !matches!(style, Style::Whole { .. }) && !call.settings.no_webmcp && !tab.page.tools.list().is_empty() {
                renderer.max_bytes = renderer.max_bytes.min(PAGE_WITH_TOOLS_BYTES);
            }
            result.snapshots.push(tree(call, tab, &nodes, renderer));
        }
    }
    call.with_view(tab, |view| view.snapshot = Some(snapshot));
    has_untold || result.shows_page()
}

fn heading(tab: &Tab, snapshot: &Snapshot, encoder: &Encoder, result: &mut ToolResult) {
    let status = tab.page.status();
    result.page.push(PageFact::Url(wording::address(&status.url, encoder)));
    if !snapshot.title.is_empty() {
        result.page.push(PageFact::Title(encoder.inline(&snapshot.title)));
    }
    if let Some(code) = status.http_status.filter(|code| *code >= 400) {
        result.page.push(PageFact::HttpStatus(code));
    }
    if let Some(scroll) = &snapshot.scroll {
        result.page.push(PageFact::Scroll(scroll.replace('=', " ")));
    }
}

/// Fits lines into a budget, and remembers the folds so that their refs can open them.
pub fn tree(call: &Call, tab: &Tab, nodes: &[Node], mut renderer: Renderer) -> Tree {
    renderer.max_bytes = renderer.max_bytes.saturating_sub(Tree::ADVICE_BYTES);
    let rendered = renderer.render(nodes, &tab.encoder());
    let has_folds = !rendered.folds.is_empty();
    call.with_view(tab, |view| {
        if view.folds.len() > MAX_FOLDS {
            view.folds.clear();
        }
        view.folds.extend(rendered.folds);
    });
    Tree { text: rendered.text, has_folds, has_cut_text: rendered.has_cut_text }
}

/// Dialogs, choosers, popups and downloads. Returns whether there were any.
pub fn surroundings(call: &Call, tab: &Tab, result: &mut ToolResult) -> bool {
    let status = tab.page.status();
    let encoder = tab.encoder();
    if let Some(dialog) = &status.dialog {
        result.modals.push(Modal::Dialog {
            kind: encoder.quote(dialog.kind.name()),
            message: encoder.quote(&clip(&encoder.redact(&dialog.message), 1000)),
        });
    }
    if status.has_chooser {
        result.modals.push(Modal::FileChooser);
    }
    // News of a tab is for whoever works in it.
    if tab.holder().is_none_or(|holder| holder.client == call.session.id) {
        origins::report(tab, result);
        for event in tab.page.take_events() {
            if let TabEvent::Download(download) = &event {
                result.receipt.evidence.download = Some(download_evidence(&download.state, call.settings));
            }
            result.events.push(event_of(call, tab, event, &encoder));
        }
        let console_entries = call.settings.console_level.map_or(0, |level| tab.page.console.take_new_count(level));
        if console_entries > 0 {
            result.events.push(Event::ConsoleEntries(console_entries));
        }
    }
    result.shows_surroundings()
}

pub fn download_evidence(state: &DownloadState, settings: &Settings) -> receipt::Download {
    match state {
        DownloadState::Running => receipt::Download::Running,
        DownloadState::Saved { path, .. } => receipt::Download::Saved(files::shown(path, settings)),
        DownloadState::CutShort | DownloadState::NotSaved(_) | DownloadState::LeftToBrowser => {
            receipt::Download::NotKept
        }
    }
}

fn event_of(call: &Call, tab: &Tab, event: TabEvent, encoder: &Encoder) -> Event {
    match event {
        TabEvent::PopupOpened(number) => {
            let popup = call.state.tabs.of(&tab.profile).into_iter().find(|popup| popup.page.number == number);
            Event::TabOpened { number, url: popup.map(|popup| wording::address(&popup.page.status().url, encoder)) }
        }
        TabEvent::PopupClosed(number) => Event::TabClosed(number),
        TabEvent::Download(Download { name, state }) => {
            let name = encoder.quote(&name);
            match state {
                DownloadState::Running => Event::DownloadRunning { name },
                DownloadState::Saved { path, bytes } => {
                    Event::DownloadSaved { name, bytes, path: encoder.quote(&files::shown(&path, call.settings)) }
                }
                DownloadState::CutShort => Event::DownloadCutShort { name },
                DownloadState::LeftToBrowser => Event::DownloadLeftToBrowser { name },
                DownloadState::NotSaved(why) => Event::DownloadNotSaved { name, why },
            }
        }
    }
}
