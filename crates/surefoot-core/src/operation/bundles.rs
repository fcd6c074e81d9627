//! The bundles that hold Playwright MCP's tools beyond our default ones, and which of them a client is offered.

use serde_json::{Map, Value};

use super::{Bundle, Definition, Kind, Tool};
use crate::settings::{Evaluate, Settings, ToolList};

pub const WINDOW: Bundle = Bundle { name: "window", summary: "Resize, emulate media, close." };
pub const LOGS: Bundle = Bundle { name: "logs", summary: "The page's console and requests." };
pub const TESTING: Bundle = Bundle { name: "testing", summary: "Check what is shown; make a locator." };
pub const PDF: Bundle = Bundle { name: "pdf", summary: "Save the page as a PDF." };
pub const CONFIG: Bundle = Bundle { name: "config", summary: "The settings in effect." };
pub const VISION: Bundle = Bundle { name: "vision", summary: "The mouse, by coordinates. Needs --caps." };
pub const STORAGE: Bundle = Bundle { name: "storage", summary: "Cookies and web storage. Needs --caps." };
pub const NETWORK: Bundle = Bundle { name: "network", summary: "Mock requests; go offline. Needs --caps." };

/// Their tools get past freshness, show logins or fake the site, so they cannot be called without `--caps`.
pub const GUARDED: &[&str] = &[VISION.name, STORAGE.name, NETWORK.name];

/// Playwright MCP's default tools that are in the `move` bundle. All of `window` and `logs` are its defaults too.
const PLAYWRIGHT_MOVES: &[&str] = &["browser_hover", "browser_drag", "browser_drop", "browser_navigate_back"];

/// Accepted always, and listed only with `--tools playwright`, since the default list is paid for in every conversation.
const RARE_ARGUMENTS: &[(&str, &[&str])] = &[
    ("browser_snapshot", &["filename", "boxes"]),
    ("browser_find", &["filename"]),
    ("browser_evaluate", &["filename"]),
    ("browser_take_screenshot", &["scale"]),
    ("browser_tabs", &["isolatedContext"]),
];

pub const EVALUATE: &str = "browser_evaluate";
/// Where a receipt's evidence has the current tab's tools, with `--list-page-tools`.
pub const LISTED_PAGE_TOOLS: &str = "pageTools";

impl Definition {
    /// A bundle's tool with no command of its own.
    pub const fn bundled(bundle: &'static Bundle, kind: Kind, name: &'static str, summary: &'static str) -> Self {
        Self { name, summary, kind, bundle: Some(bundle), command: None, positionals: &[], examples: &[] }
    }

    pub const fn with_command(
        self,
        command: &'static str,
        positionals: &'static [&'static str],
        examples: &'static [&'static str],
    ) -> Self {
        Self { command: Some(command), positionals, examples, ..self }
    }

    /// The bundle that `--caps` would have to name before this tool can be called.
    pub fn missing_cap(&self, settings: &Settings) -> Option<&'static str> {
        let name = self.bundle?.name;
        (GUARDED.contains(&name) && !settings.caps.iter().any(|cap| cap == name)).then_some(name)
    }

    /// Whether it is `browser_evaluate` with the right to act.
    pub fn runs_script(&self, settings: &Settings) -> bool {
        self.name == EVALUATE && settings.evaluate == Evaluate::Full
    }
}

/// One entry of `tools/list`.
#[derive(Debug)]
pub struct Offer {
    pub name: &'static str,
    pub summary: &'static str,
    pub schema: Map<String, Value>,
    pub is_read_only: bool,
}

/// What `tools/list` gives a client with these settings.
pub fn offered(settings: &Settings) -> Vec<Offer> {
    let is_playwright = settings.tools == ToolList::Playwright;
    let is_listed = |tool: &&Tool| match tool.definition.bundle {
        None => tool.definition.name != "page_tool" || !settings.no_webmcp,
        Some(bundle) if settings.caps.iter().any(|cap| cap == bundle.name) => true,
        Some(bundle) => {
            is_playwright && ([&WINDOW, &LOGS].contains(&bundle) || PLAYWRIGHT_MOVES.contains(&tool.definition.name))
        }
    };
    let offer = |tool: &Tool| {
        let Definition { name, summary, .. } = *tool.definition;
        let mut schema = tool.listed_schema();
        let rare = RARE_ARGUMENTS.iter().find(|(owner, _)| *owner == name && !is_playwright);
        if let (Some((_, rare)), Some(Value::Object(properties))) = (rare, schema.get_mut("properties")) {
            properties.retain(|argument, _| !rare.contains(&argument.as_str()));
        }
        if tool.definition.runs_script(settings) {
            super::schema::extend::<super::Terms>(&mut schema);
            super::schema::drop_descriptions(&mut schema);
            return Offer { name, summary: "Run JavaScript. It counts as a submit.", schema, is_read_only: false };
        }
        Offer { name, summary, schema, is_read_only: tool.is_read_only() }
    };
    Tool::all().iter().filter(is_listed).map(offer).collect()
}
