//! The wording and layout of each section.

use surefoot_core::error::Code;
use surefoot_core::receipt::Outcome;

use super::{Section, Sections};
use crate::result::{Event, Line, Modal, PageFact, ToolResult, Tree};

const NOTHING_SHOWN: &str = "The page shows nothing. If it may still be starting, use browser_wait_for.";

pub fn sections(result: &ToolResult) -> Sections {
    let headline = result.has_headline.then(|| result.receipt.headline());
    let events = result.events.iter().map(|each| format!("- {}", event(each)));
    // There is no point in waiting for a page that broke as it started.
    let is_worth_showing = |tree: &&Tree| !tree.text.is_empty() || result.receipt.code != Some(Code::PageError);
    Sections::from([
        (Section::Result, headline.into_iter().chain(result.output.iter().map(Line::to_string)).collect()),
        (Section::OpenTabs, result.open_tabs.iter().map(Line::to_string).collect()),
        (Section::Page, result.page.iter().map(page_fact).collect()),
        (Section::Modal, result.modals.iter().map(modal).collect()),
        (Section::PageTools, result.page_tools.iter().map(Line::to_string).collect()),
        (Section::Changes, result.changes.iter().flat_map(|tree| with_advice(tree.text.clone(), tree)).collect()),
        (Section::Snapshot, result.snapshots.iter().filter(is_worth_showing).flat_map(snapshot).collect()),
        (Section::Events, events.chain(result.pointed.iter().cloned()).collect()),
    ])
}

pub fn text(sections: &Sections, outcome: Outcome, has_result_heading: bool) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for (section, lines) in sections {
        if has_result_heading || *section != Section::Result {
            parts.push(heading(*section, outcome));
        }
        parts.extend(lines.iter().map(String::as_str));
    }
    parts.join("\n")
}

fn heading(section: Section, outcome: Outcome) -> &'static str {
    match section {
        Section::Result if outcome.is_error() => "### Error",
        Section::Result => "### Result",
        Section::OpenTabs => "### Open tabs",
        Section::Page => "### Page",
        Section::Modal => "### Modal state",
        Section::PageTools => "### Page tools",
        Section::Changes => "### Changes",
        Section::Snapshot => "### Snapshot",
        Section::Events => "### Events",
        Section::SinceThen => "### Since then",
    }
}

fn page_fact(fact: &PageFact) -> String {
    match fact {
        PageFact::Url(url) => format!("- Page URL: {url}"),
        PageFact::Title(title) => format!("- Page Title: {title}"),
        PageFact::HttpStatus(status) => format!("- HTTP status: {status}"),
        PageFact::Scroll(position) => format!("- Page is {position}"),
        PageFact::Secrets(names) => format!("- Secrets (type the name as the text): {names}"),
        PageFact::ToolsElsewhere(sentence) => format!("- {sentence}"),
        PageFact::Programs(lines) => {
            format!("- Programs for this site (run starts one):\n  - {}", lines.join("\n  - "))
        }
    }
}

fn modal(modal: &Modal) -> String {
    match modal {
        Modal::Dialog { kind, message } => {
            format!("- [{kind} dialog with message {message}]: can be handled by browser_handle_dialog")
        }
        Modal::FileChooser => "- [File chooser]: can be handled by browser_file_upload".into(),
    }
}

fn snapshot(tree: &Tree) -> impl Iterator<Item = String> {
    with_advice(if tree.text.is_empty() { NOTHING_SHOWN.into() } else { format!("```yaml\n{}\n```", tree.text) }, tree)
}

fn with_advice(text: String, tree: &Tree) -> impl Iterator<Item = String> {
    std::iter::once(text).chain(tree.advice().map(str::to_owned))
}

fn event(event: &Event) -> String {
    match event {
        Event::TabOpened { number, url: Some(url) } => {
            format!("New tab t{number}: {url}. Pass tab \"t{number}\" to work in it.")
        }
        Event::TabOpened { number, url: None } => format!("New tab t{number} opened."),
        Event::TabClosed(number) => format!("Tab t{number} has closed."),
        Event::DownloadRunning { name } => format!("Downloading file {name}; a later reply says when it is whole."),
        Event::DownloadSaved { name, bytes, path } => format!("Downloaded file {name} ({bytes} bytes) to {path}"),
        Event::DownloadCutShort { name } => format!("The download of {name} was cut short, and nothing was kept."),
        Event::DownloadLeftToBrowser { name } => format!("The user's browser is downloading {name} to its own folder."),
        Event::DownloadNotSaved { name, why } => {
            format!("The download of {name} could not be saved: {why}. See --output-dir.")
        }
        Event::Blocked { origins, has_more } => format!(
            "Origin policy blocked requests to {}{}.",
            origins.join(", "),
            if *has_more { " and more" } else { "" }
        ),
        Event::ConsoleEntries(count) => format!("New console entries: {count}; browser_console_messages shows them."),
        Event::AppStopped => format!("The site tried to {}.", surefoot_browser::BrowserPrompt::ExternalApp),
        Event::Notice(text) => text.clone(),
    }
}
