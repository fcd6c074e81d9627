//! Operations on the tools that sites offer: for those who build a site, and for finding one.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Bundle, Definition, Kind};

pub const SITES: Bundle = Bundle { name: "sites", summary: "Find sites with WebMCP tools; check a page's." };

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct SiteTools {
    /// The page, which is opened in a tab of its own and closed again. Default: the current tab.
    pub url: Option<String>,
    /// Seconds to wait for late tools once the page has settled, up to 20.
    pub wait: Option<f64>,
}

impl SiteTools {
    pub const DEFINITION: Definition = Definition {
        name: "site_tools",
        summary: "List a page's WebMCP tools. page-tool calls one in the current tab.",
        kind: Kind::HostAct,
        bundle: Some(&SITES),
        command: Some("tools"),
        positionals: &["url"],
        examples: &["tools", "tools localhost:3000 --save tools.json", "tools localhost:3000 --against tools.json"],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SiteLint {
    /// The page, which is opened in a tab of its own and closed again. Default: the current tab.
    pub url: Option<String>,
    /// Seconds to wait for late tools once the page has settled, up to 20.
    pub wait: Option<f64>,
    /// The mildest finding that fails the check. Default: error.
    pub fail_on: Option<FailOn>,
    /// Codes to leave out, such as missing_hints.
    pub ignore: Option<Vec<String>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    Error,
    Warning,
    Never,
}

impl SiteLint {
    pub const DEFINITION: Definition = Definition {
        name: "site_lint",
        summary: "Check a page's WebMCP tools, or say why it has none.",
        kind: Kind::HostAct,
        bundle: Some(&SITES),
        command: Some("lint"),
        positionals: &["url"],
        examples: &["lint localhost:3000", "lint localhost:3000 --fail-on warning --sarif lint.sarif"],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct SiteSearch {
    /// What the tool should do, or part of a site's name. Without it, every site is listed.
    pub query: Option<String>,
}

impl SiteSearch {
    pub const DEFINITION: Definition = Definition {
        name: "site_search",
        summary: "Search the tools that sites were seen to offer.",
        kind: Kind::HostRead,
        bundle: Some(&SITES),
        command: None,
        positionals: &[],
        examples: &[],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct SiteScan {
    /// The one page to visit.
    pub url: String,
    /// Seconds to wait for late tools once the page has settled, up to 20.
    pub wait: Option<f64>,
}

impl SiteScan {
    pub const DEFINITION: Definition = Definition {
        name: "site_scan",
        summary: "Visit one page logged out, if robots.txt allows: remember its tools and give its links.",
        kind: Kind::HostAct,
        bundle: Some(&SITES),
        command: None,
        positionals: &[],
        examples: &[],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct SiteForget {
    /// Any address of the site.
    pub url: Option<String>,
    /// Forget every site.
    pub all: Option<bool>,
}

impl SiteForget {
    pub const DEFINITION: Definition = Definition {
        name: "site_forget",
        summary: "Forget the tools that a site was seen to offer.",
        kind: Kind::HostAct,
        bundle: Some(&SITES),
        command: None,
        positionals: &[],
        examples: &[],
    };
}
