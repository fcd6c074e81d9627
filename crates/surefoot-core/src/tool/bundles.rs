//! Groups of tools that can be called by name, and are listed only with `--caps`.

use crate::settings::Settings;

#[derive(Debug, PartialEq, Eq)]
pub struct Bundle {
    pub name: &'static str,
    pub summary: &'static str,
    /// Its tools get past freshness, show logins or fake the site, so they cannot be called without `--caps`.
    pub needs_caps: bool,
}

pub const MOVE: Bundle = Bundle::open("move", "Hover, scroll, drag, drop, back, forward and reload.");
pub const WINDOW: Bundle = Bundle::open("window", "Resize, emulate a phone or media, close.");
pub const LOGS: Bundle = Bundle::open("logs", "The page's console and requests.");
pub const TESTING: Bundle = Bundle::open("testing", "Check what is shown; make a locator.");
pub const PDF: Bundle = Bundle::open("pdf", "Save the page as a PDF.");
pub const DEVTOOLS: Bundle = Bundle::open("devtools", "Record a video.");
pub const CONFIG: Bundle = Bundle::open("config", "The settings in effect.");
pub const VISION: Bundle = Bundle::restricted("vision", "The mouse, by coordinates. Needs --caps.");
pub const STORAGE: Bundle = Bundle::restricted("storage", "Cookies and web storage. Needs --caps.");
pub const NETWORK: Bundle = Bundle::restricted("network", "Mock requests; go offline. Needs --caps.");
pub const SITES: Bundle = Bundle::open("sites", "Find sites with WebMCP tools; check a page's.");
pub const PERSON: Bundle = Bundle::open("person", "Ask a person to pass a login or a captcha, or to point.");

pub const BUNDLES: &[&Bundle] =
    &[&MOVE, &WINDOW, &LOGS, &TESTING, &PDF, &DEVTOOLS, &CONFIG, &VISION, &STORAGE, &NETWORK, &SITES, &PERSON];

impl Bundle {
    const fn open(name: &'static str, summary: &'static str) -> Self {
        Self { name, summary, needs_caps: false }
    }

    const fn restricted(name: &'static str, summary: &'static str) -> Self {
        Self { name, summary, needs_caps: true }
    }

    pub fn is_named_in(&self, settings: &Settings) -> bool {
        settings.caps.iter().any(|cap| cap == self.name)
    }
}
