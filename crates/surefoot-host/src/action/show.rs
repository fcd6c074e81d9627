//! Tells a client about a page: all of it on arrival, and afterwards only what changed since that client looked.

use surefoot_browser::{Download, DownloadState, Snapshot, TabEvent};
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::receipt;
use surefoot_core::settings::{Settings, SnapshotMode};
use surefoot_core::snapshot::{self, LineOrder, Node, Renderer, Reveal};

use super::call::Call;
use super::page_tools::offers;
use crate::result::{Event, Modal, PageFact, ToolResult, Tree, wording};
use crate::services::{files, origins};
use crate::state::tab::Tab;

/// A change of address with more changed lines than this is shown as a new page.
const NEW_PAGE_LINES: usize = 25;
const MAX_FOLDS: usize = 2000;
/// The most for a view that nobody asked for, which holds what is in sight and the outline.
const VIEW_BYTES: usize = 4500;
/// Such a view is filled up to this size with the rest, since a search for that would cost more.
const BRIEF_BYTES: usize = 1500;
/// The same, beside the hits of a search.
const NOTICES_BYTES: usize = 300;
/// Page tools come first, so on arrival at a page that offers them, its outline is enough.
const PAGE_WITH_TOOLS_BYTES: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Changes,
    /// Changes, with what came into reach on a long page.
    Scrolled,
    /// The whole page, with the parts that the previous page also had folded away.
    Arrival,
    /// Only messages and the like, since a search shows what the client wants.
    Notices,
    /// The page, assuming nothing.
    Whole {
        max_depth: usize,
    },
}

/// Returns whether there was anything to tell.
pub fn page(call: &Call, tab: &Tab, snapshot: Snapshot, style: Style, budget: usize, result: &mut ToolResult) -> bool {
    tab.add_passwords(&snapshot.passwords);
    let (before, has_folded) = call.with_view(tab, |view| (view.snapshot.take(), !view.folds.is_empty()));
    let is_whole = matches!(style, Style::Whole { .. });
    let same_document =
        before.as_ref().filter(|before| before.document == snapshot.document && !is_whole && style != Style::Arrival);
    let reveal = match style {
        Style::Scrolled if has_folded => Reveal::InView,
        Style::Scrolled => Reveal::Reached,
        _ => Reveal::Nothing,
    };
    let changes = same_document.and_then(|before| changes(before, &snapshot, reveal, style));
    if same_document.is_none_or(|before| before.url != snapshot.url) {
        heading(call, tab, &snapshot, same_document, result);
    }
    offers::announce(call, tab, is_whole, result);
    let is_quiet = call.settings.snapshot_mode == SnapshotMode::None && !is_whole;
    let has_untold = is_quiet && changes.as_ref().is_none_or(|changes| !changes.is_empty());
    let is_narrowed = style == Style::Notices && changes.is_some();
    let mut renderer = renderer(if is_narrowed { Style::Changes } else { style }, result.room(budget));
    match changes {
        _ if is_quiet => {}
        Some(changes) if changes.is_empty() => {}
        Some(changes) => result.changes.push(tree(call, tab, &changes, renderer)),
        None => {
            let mut nodes = snapshot.nodes.clone();
            if let Some(before) = before.filter(|_| !is_whole) {
                snapshot::fold_repeated(&mut nodes, &before.nodes);
            }
            if !is_whole && !call.settings.no_webmcp && !tab.page.tools.list().is_empty() {
                renderer.max_bytes = renderer.max_bytes.min(PAGE_WITH_TOOLS_BYTES);
            }
            result.snapshots.push(tree(call, tab, &nodes, renderer));
        }
    }
    call.with_view(tab, |view| view.snapshot = Some(snapshot));
    has_untold || result.shows_page()
}

/// `None` if the document has become another page.
fn changes(before: &Snapshot, now: &Snapshot, reveal: Reveal, style: Style) -> Option<Vec<Node>> {
    let changes = snapshot::diff(&before.nodes, &now.nodes, &|node| now.is_gone(node), reveal);
    if style == Style::Notices {
        return Some(snapshot::only_notices(changes, NOTICES_BYTES));
    }
    let has_moved = route(&before.url) != route(&now.url);
    let is_new_page = has_moved && changes.iter().flat_map(Node::walk).nth(NEW_PAGE_LINES).is_some();
    (!is_new_page).then_some(changes)
}

/// An address without its fragment, unless an application keeps its own path there.
fn route(url: &str) -> &str {
    url.split_once('#').filter(|(_, fragment)| !fragment.starts_with(['/', '!'])).map_or(url, |(page, _)| page)
}

fn renderer(style: Style, room: usize) -> Renderer {
    let full = Renderer::new(room, LineOrder::Importance);
    match style {
        Style::Whole { max_depth } => Renderer { max_depth, ..full },
        Style::Scrolled => full,
        Style::Changes | Style::Arrival => {
            Renderer { max_bytes: room.min(VIEW_BYTES), brief_bytes: BRIEF_BYTES, ..full }
        }
        Style::Notices => {
            Renderer { max_bytes: room.min(BRIEF_BYTES), brief_bytes: NOTICES_BYTES, is_only_notices: true, ..full }
        }
    }
}

/// `before` is what the client last saw of the same document.
fn heading(call: &Call, tab: &Tab, snapshot: &Snapshot, before: Option<&Snapshot>, result: &mut ToolResult) {
    let encoder = &tab.encoder();
    let status = tab.page.status();
    result.page.push(PageFact::Url(wording::address(&status.url, encoder)));
    if !snapshot.title.is_empty() && before.is_none_or(|before| before.title != snapshot.title) {
        result.page.push(PageFact::Title(encoder.inline(&snapshot.title)));
    }
    if let Some(code) = status.http_status.filter(|code| *code >= 400) {
        result.page.push(PageFact::HttpStatus(code));
    }
    if let Some(scroll) = &snapshot.scroll {
        result.page.push(PageFact::Scroll(scroll.replace('=', " ")));
    }
    result
        .page
        .extend(call.services.secrets.names_for_page(call.settings, tab, &snapshot.nodes).map(PageFact::Secrets));
}

/// Fits lines into a budget, and remembers the folds so that their refs can open them.
pub fn tree(call: &Call, tab: &Tab, nodes: &[Node], mut renderer: Renderer) -> Tree {
    renderer.max_bytes = renderer.max_bytes.saturating_sub(Tree::ADVICE_BYTES);
    let rendered = renderer.render(nodes, &tab.encoder());
    let has_folds = !rendered.folds.is_empty();
    let explains_folds = call.with_view(tab, |view| {
        if view.folds.len() > MAX_FOLDS {
            view.folds.clear();
        }
        view.folds.extend(rendered.folds);
        has_folds && !std::mem::replace(&mut view.knows_folds, true)
    });
    Tree { text: rendered.text, explains_folds, has_cut_text: rendered.has_cut_text }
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
    if !tab.is_held_by_other(call.session.id) {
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
        TabEvent::AppStopped => Event::AppStopped,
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
